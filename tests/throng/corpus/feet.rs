//! Leg IK on real rigs: a humanoid, a stubby knight, and a wolf whose paws are IK controls.

use throng::import;

use super::folder;
use crate::procedural::Actor;
use crate::procedural::feet::{Walker, slope};

fn walkers() -> Option<Vec<Walker>> {
    let folder = folder()?;
    let walker = |file: &str, clip, legs: &[[&str; 3]], sides: [&str; 2]| {
        let both = |leg: &[&str; 3]| sides.map(|side| leg.map(|joint| format!("{joint}.{side}")));
        let model = import::load(folder.join(file), &Default::default()).unwrap().model;
        Walker { model, clip, legs: legs.iter().flat_map(both).collect() }
    };
    let paws = [
        ["FrontUpperLeg", "FrontLowerLeg", "IKFrontLeg"],
        ["BackUpperLeg", "BackLowerLeg", "IKBackLeg"],
    ];
    Some(vec![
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
    ])
}

#[test]
fn feet_rest_on_slopes_and_steps_and_warping_keeps_the_share_that_they_slide() {
    let measure = |walker: Walker| {
        let (gaps, [authored, warped]) =
            ([walker.gap_on_slopes(), walker.gap_on_steps()], walker.slides());
        println!("{}: gaps {gaps:?}, slides {authored} and {warped}", walker.clip);
        // The solver's softened knee leaves an ankle about a thousandth of a leg off its target.
        gaps.iter().all(|&gap| gap < 0.01) && warped <= authored * 1.01
    };
    let passes: Vec<bool> = walkers().into_iter().flatten().map(measure).collect();
    assert!(!passes.contains(&false), "{passes:?}");
}

#[test]
fn the_ankles_are_found_with_no_help() {
    for Walker { model, legs, .. } in walkers().into_iter().flatten() {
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
