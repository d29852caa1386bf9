//! Characters at rest, and blocks with nobody in them, cost nothing.

use throng::program::Frame;
use throng::{Crowd, Detail, EventKind, Placement, Spawn, Step};

use super::*;
use crate::support::allocations::live_bytes;
use crate::support::alone::alone;

/// `breath` takes minutes to settle, and drives only a layer that death hides.
const MORTAL: &str = "variables = { dead = false, speed = 0.0, pace = 0.0, breath = 1.0 }
event_graph.update = ['pace = damp(pace, speed, 0.02)', 'breath = damp(breath, pace, 5)']
layers = [{ pose = 'legs' }, { pose = 'chest', mask = 'upper' }, { slot = 'death' }]
masks.upper.from = 'spine'
nodes.chest = { type = 'blend_space', axes = [{ input = 'breath' }], samples = [{ clip = 'D', at = 0 }, { clip = 'E', at = 1 }] }
nodes.legs = { type = 'state_machine', states = { stand = 'A', walk = 'B' }, transitions = [{ from = 'stand', to = 'walk', when = 'pace > 1' }] }
montages.die = { clip = 'Rise', slot = 'death', blend_in = 0.1, hold = true, when = 'dead', while = 'dead' }";

/// How many of the next `updates` step the character.
fn steps_in(solo: &mut Solo, updates: usize) -> usize {
    (0..updates).map(|_| solo.step(0.01).step.stepped()).sum()
}

#[test]
fn a_corpse_is_not_stepped_and_gets_up_as_if_it_had_been() {
    let mut solo = Solo::new(MORTAL);
    assert_eq!(steps_in(solo.set("dead", true), 90), 90);
    assert_eq!(steps_in(solo.run(0.35), 875), 0);
    assert_near(solo.get::<f32>("breath"), 0.25);
    assert_near(solo.lift("arm"), 3.0);

    // The time at rest belongs to the old speed, and the hidden clip has played on.
    solo.run(0.3).set("speed", 1.2).set("dead", false).step(0.02);
    assert_near(solo.get::<f32>("pace"), 0.6);
    assert_near(solo.time("A"), 0.32);
    assert_near(solo.trace().states[0].time, 10.32);
    assert_eq!(steps_in(&mut solo, 10), 10);
}

#[test]
fn setting_what_a_character_already_has_is_no_change() {
    let mut solo = Solo::new(MORTAL);
    let mut frame = Frame::new();
    solo.set("dead", true).run(2.0).crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    let before = frame.clone();
    solo.set("dead", true)
        .set("speed", 0.0)
        .character_mut()
        .set_placement(Placement::IDENTITY)
        .unwrap();
    assert_eq!(steps_in(&mut solo, 1), 0);
    solo.crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    assert!(frame == before && frame.instances().all(|instance| instance.held));
}

#[test]
fn a_frame_shows_what_the_host_does_to_a_character_at_rest() {
    let mut solo = Solo::new(MORTAL);
    let mut frame = Frame::new();
    let mut instance = |solo: &Solo| {
        solo.crowd.write_frame(&Detail::default(), &mut frame).unwrap();
        frame.instances().next().unwrap()
    };
    instance(solo.set("dead", true).run(2.0));
    let moved = Placement::new(throng::glam::Vec3::X, 1.0);
    solo.character_mut().set_placement(moved).unwrap();
    assert_eq!(instance(&solo).placement, moved);
    solo.character_mut().set_tint([1.0, 0.0, 0.0]).unwrap();
    assert_eq!(instance(&solo).tint, [255, 0, 0, 255]);
    assert_eq!(steps_in(&mut solo, 1), 0);
}

#[test]
fn a_timer_under_a_still_pose_fires_on_time() {
    let mut solo = Solo::new(
        "layers = [{ pose = 'm' }]
        nodes.m = { type = 'state_machine', states = { wait = 'Pose', go = 'A' }, transitions = [{ from = 'wait', to = 'go', when = 'state_time > 19.995' }] }",
    );
    assert!(steps_in(&mut solo, 2000) < 10);
    assert_eq!(solo.heard(EventKind::StateEntered), ["wait"]);
    assert_eq!(solo.step(0.01).heard(EventKind::StateEntered), ["go"]);
}

#[test]
fn a_rule_that_cannot_be_foreseen_is_asked_in_every_update() {
    for rule in ["random() > 2", "state_time * state_time > 400", "clock > 20"] {
        let mut solo = Solo::new(&format!(
            "variables.clock = 0.0
            event_graph.update = ['clock = {}']
            layers = [{{ pose = 'm' }}]
            nodes.m = {{ type = 'state_machine', states = {{ wait = 'Pose', go = 'A' }}, transitions = [{{ from = 'wait', to = 'go', when = '{rule}' }}] }}",
            if rule.contains("clock") { "clock + dt" } else { "0" }
        ));
        solo.character_mut().set_update_period(20).unwrap();
        assert_eq!(steps_in(&mut solo, 100), 100, "{rule}");
    }
}

#[test]
fn emptied_blocks_give_their_memory_back_and_can_be_filled_again() {
    alone("emptied_blocks_give_their_memory_back_and_can_be_filled_again", || {
        let (mut crowd, mut step) = (Crowd::new(), Step::new());
        let kind = add(&mut crowd, MORTAL).unwrap();
        let empty = live_bytes();
        let ids: Vec<_> =
            (0..5_000).map(|_| crowd.spawn(kind, Spawn::default()).unwrap()).collect();
        crowd.update(0.01, &mut step).unwrap();
        let full = live_bytes() - empty;
        ids[1..].iter().for_each(|&id| crowd.despawn(id).unwrap());
        (0..2).for_each(|_| crowd.update(0.01, &mut step).unwrap());
        // The host's own step keeps room for the events of all those despawns.
        step = Step::new();
        crowd.update(0.01, &mut step).unwrap();
        let left = live_bytes() - empty;
        assert!(left < full / 10 && step.stepped() == 1, "{left} of {full} bytes are left");

        let snapshot = crowd.snapshot();
        crowd.restore(&snapshot).unwrap();
        assert!(crowd.snapshot() == snapshot);
        (0..300).for_each(|_| _ = crowd.spawn(kind, Spawn::default()).unwrap());
        crowd.update(0.01, &mut step).unwrap();
        assert_eq!((step.stepped(), crowd.characters().count()), (301, 301));
    });
}
