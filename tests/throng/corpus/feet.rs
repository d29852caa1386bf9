//! Leg IK and stride warping on real rigs: a humanoid, a stubby knight, and a wolf whose paws are IK controls.

use throng::import;

use super::folder;
use crate::procedural::Actor;
use crate::procedural::feet::{Walker, slope};
use crate::procedural::strides::Walk;

fn walkers() -> Vec<Walker> {
    let folder = folder();
    let walker = |file: &str, clip, legs: &[[&str; 3]], sides: [&str; 2]| {
        let both = |leg: &[&str; 3]| sides.map(|side| leg.map(|joint| format!("{joint}.{side}")));
        let model = import::load(folder.join(file), &Default::default()).unwrap().model;
        Walker { model, clip, legs: legs.iter().flat_map(both).collect() }
    };
    let paws = [
        ["FrontUpperLeg", "FrontLowerLeg", "IKFrontLeg"],
        ["BackUpperLeg", "BackLowerLeg", "IKBackLeg"],
    ];
    vec![
        walker(
            "quaternius-animation-library/AnimationLibrary_Godot_Standard.gltf",
            "Walk_Loop",
            &[["DEF-thigh", "DEF-shin", "DEF-foot"]],
            ["L", "R"],
        ),
        walker(
            "kaykit-adventurers/Knight.glb",
            "Walking_A",
            &[["upperleg", "lowerleg", "foot"]],
            ["l", "r"],
        ),
        walker("quaternius-animals/Wolf.glb", "AnimalArmature|Walk", &paws, ["L", "R"]),
    ]
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn feet_rest_on_slopes_and_steps() {
    for walker in walkers() {
        assert!(walker.gap_on_slopes() < 0.01 && walker.gap_on_steps() < 0.01, "{}", walker.clip);
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn at_one_and_a_half_times_the_speed_no_planted_foot_slides_more_than_in_the_clip() {
    // Each rig's toes, and the speed that its starter blueprint gives its walk.
    let more: [(&[&str], f32); 3] = [
        (&["DEF-toe.L", "DEF-toe.R"], 1.05),
        (&["toes.l", "toes.r"], 0.782),
        (&["FF.L", "FF.R", "FFB.L", "FFB.R"], 2.53),
    ];
    for (Walker { model, clip, legs }, (toes, speed)) in walkers().into_iter().zip(more) {
        let ankles = legs.iter().map(|leg| leg[2].as_str());
        let points: Vec<&str> = ankles.chain(toes.iter().copied()).collect();
        let text = format!("layers = [{{ pose = {clip:?} }}]");
        let walk = Walk {
            model: &model,
            text: &text,
            legs: &legs,
            points: &points,
            band: 0.02,
            course: 0.0,
            speed,
        };
        walk.assert_slides_no_more(1.5);
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn the_ankles_are_found_with_no_help() {
    for Walker { model, legs, .. } in walkers() {
        let mut actor = Actor::of("layers = [{ pose = '' }]\nsteps = [{ type = 'legs' }]", model);
        actor.crowd.set_ground(Some(slope(10.0)));
        let mut targets = Vec::new();
        actor.character().targets(&mut targets).unwrap();
        assert_eq!(targets.len(), legs.len());
        for [.., ankle] in &legs {
            assert!(
                targets.iter().any(|target| target.from.distance(actor.position(ankle)) < 1e-5),
                "{ankle}"
            );
        }
    }
}
