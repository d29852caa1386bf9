//! Watches the battle's blows through the crowd alone.

use throng::{Character, EventKind};

use crate::scene::{Scene, SceneLayout};
use crate::scenes;

/// Whether one of the legion stands straight ahead of `attacker`, where its scythe reaches.
fn has_foe_in_reach(scene: &Scene, attacker: Character) -> bool {
    let (library, own) = (scene.crowd.library(), attacker.placement());
    scene.crowd.characters().any(|other| {
        let (ahead, aside) = match &*library.info(other.kind()).unwrap().name {
            "infantry" | "officer" => (0.8..1.7, 0.3),
            "titan" => (4.0..7.0, 1.0),
            _ => return false,
        };
        let seen = own.rotation.conjugate() * (other.placement().position - own.position);
        ahead.contains(&seen.z) && seen.x.abs() < aside
    })
}

#[test]
fn pounces_and_mauls_end_in_front_of_a_foe_and_a_maul_has_both_halves() {
    let mut scene = scenes::scene(&[], SceneLayout { count: 240, seed: 3, relief: 1.0 }).unwrap();
    // Of pounces and then of mauls, those that miss and those that land.
    let mut blows = [[0; 2]; 2];
    for _ in 0..20 * 30 {
        scene.advance(1.0 / 30.0).unwrap();
        let started = |name| {
            let events = scene.step.events();
            events.filter(|own| (own.kind, own.name) == (EventKind::MontageStarted, name)).count()
        };
        assert_eq!(started("maul"), started("mauled"));
        for event in scene.step.events().filter(|own| !own.fading_out) {
            let blow = match (event.kind, event.name) {
                (EventKind::WindowBegin, "damage") if event.detail.ends_with("pounce") => 0,
                (EventKind::Notify, "impale") => 1,
                _ => continue,
            };
            let attacker = scene.crowd.character(event.character).unwrap();
            blows[blow][usize::from(has_foe_in_reach(&scene, attacker))] += 1;
        }
    }
    println!("missed and landed: {blows:?}");
    // A foe may be hurled away at the last moment.
    assert!(blows.iter().all(|&[missed, landed]| landed >= 2 && 5 * missed <= landed));
}
