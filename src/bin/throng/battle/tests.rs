//! Plays the battle, and watches it through the crowd alone.

use std::collections::BTreeSet;

use throng::asset::Node;
use throng::glam::Vec3;
use throng::{EventKind, Transform, bestiary};

use super::Battle;
use crate::scene::{Scene, SceneLayout};
use crate::scenes;

fn battle(count: usize) -> Scene {
    scenes::scene(&[], SceneLayout { count, seed: 3, relief: 1.0 }).unwrap()
}

fn positions(scene: &Scene) -> Vec<Vec3> {
    scene.crowd.characters().map(|character| character.placement().position).collect()
}

#[test]
fn a_seed_gives_the_same_battle_every_time() {
    let [first, again] = [(); 2].map(|()| {
        let mut scene = battle(90);
        scene.play(8.0).unwrap();
        positions(&scene)
    });
    assert!(first == again);
}

#[test]
fn every_monster_fights_and_the_fallen_are_replaced() {
    const COUNT: usize = 600;
    let mut scene = battle(COUNT);
    let library = scene.crowd.library();
    let titan = library.kinds().find(|&kind| library.info(kind).unwrap().name == "titan").unwrap();
    let plate = library.part(titan, "fore_armour_l").unwrap();
    let (mut seen, mut plate_lost) = (BTreeSet::new(), false);
    for _ in 0..60 * 20 {
        scene.advance(0.05).unwrap();
        for event in scene.step.events().filter(|event| event.kind != EventKind::RequestRefused) {
            // An event's character may have been replaced in the same step.
            let Ok(character) = scene.crowd.character(event.character) else { continue };
            seen.insert(format!(
                "{} {}",
                scene.crowd.library().info(character.kind()).unwrap().name,
                event.name
            ));
        }
        plate_lost |= scene
            .crowd
            .characters()
            .any(|character| matches!(character.is_hidden(plate), Ok(true)));
    }
    assert!(plate_lost);
    let expected = [
        (
            "infantry",
            "shot flame release reload stow draw flinch melee air arrive get_up die_head die_left_leg",
        ),
        ("officer", "rally order shot die"),
        (
            "corrupted",
            "shot damage pounce hesitate arrive die_chest die_head die_belly die_left_leg die_right_leg",
        ),
        ("charger", "wind_up accelerate gallop impact damage"),
        ("flyer", "shot flinch"),
        ("titan", "shot flinch"),
    ];
    let expected = expected
        .iter()
        .flat_map(|(kind, events)| events.split(' ').map(move |e| format!("{kind} {e}")));
    assert_eq!(expected.filter(|event| !seen.contains(event)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(scene.crowd.len(), COUNT);
    let furthest = positions(&scene).iter().map(|at| at.abs().max_element()).fold(0.0, f32::max);
    assert!(furthest < 1.5 * Battle::radius(COUNT), "someone strayed {furthest} m");
}

#[test]
fn a_monster_that_is_reloaded_with_more_joints_can_still_be_shot() {
    let mut scene = battle(90);
    let library = scene.crowd.library();
    let kind = library.kinds().find(|&it| library.info(it).unwrap().name == "corrupted").unwrap();
    let joints = library.asset(kind).unwrap().rig().len();
    // With as many again above its root, every joint's number is past the old rig's last.
    let mut source = bestiary::source("corrupted").unwrap();
    let nodes = &mut source.model.nodes;
    for _ in 0..joints {
        let top = nodes.len();
        nodes.iter_mut().for_each(|node| node.parent = node.parent.or(Some(top)));
        nodes.push(Node::new(format!("above{top}"), None, Transform::IDENTITY));
    }
    scene.crowd.reload(kind, source).unwrap();
    scene.follow_reload().unwrap();
    let mut flinched = false;
    for _ in 0..15 * 20 {
        scene.advance(0.05).unwrap();
        flinched |= scene.step.events().any(|event| {
            let character = scene.crowd.character(event.character);
            event.name == "flinch" && character.is_ok_and(|it| it.kind() == kind)
        });
    }
    assert!(flinched);
}

#[test]
fn only_those_far_from_the_observer_are_updated_less_often() {
    let mut scene = battle(90);
    let mut periods = |observer: Option<Vec3>| {
        scene.observer = observer;
        scene.play(0.1).unwrap();
        scene.crowd.characters().map(|character| character.update_period()).collect::<BTreeSet<_>>()
    };
    assert_eq!(periods(None), [1].into());
    assert_eq!(periods(Some(Vec3::Y * 500.0)), [20].into());
    assert_eq!(periods(Some(Vec3::ZERO)).first(), Some(&1));
}
