//! Restores that end what they drop and begin what they add.

use crate::graph::Solo;

const ATTACKER: &str = "variables.go = false
layers = [{ pose = 'm' }, { slot = 'all' }]
nodes.m = { type = 'state_machine', states = { a = 'A', b = 'B' }, transitions = [{ from = 'a', to = 'b', when = 'go' }] }
clips.D.windows = [{ name = 'damage', from = 0.2, to = 0.8 }]
montages.chop = { clip = 'D', slot = 'all' }";

const BEGINS: [&str; 2] = ["montage_started chop", "window_begin damage"];
const ENDS: [&str; 2] = ["window_end damage", "montage_interrupted chop"];

#[test]
fn a_restore_can_end_and_begin_windows_montages_and_states() {
    let mut solo = Solo::new(ATTACKER);
    let save = |solo: &mut Solo| {
        solo.events();
        solo.crowd.snapshot_character(solo.id).unwrap()
    };
    let idle = save(solo.run(0.1));
    let chopping = save(solo.play("chop").run(0.3));
    let later = save(solo.set("go", true).run(0.2));
    let mut restore = |snapshot: &[u8]| {
        solo.crowd.restore_character_with_events(solo.id, snapshot).unwrap();
        solo.step(0.0).events()
    };
    assert_eq!(restore(&chopping), ["state_exited b", "state_entered a"]);
    assert_eq!(restore(&idle), ENDS);
    assert_eq!(restore(&chopping), BEGINS);
    assert!(restore(&chopping).is_empty());

    solo.crowd.restore_character(solo.id, &idle).unwrap();
    assert!(solo.step(0.0).events().is_empty(), "a plain restore is silent");
    solo.play("chop");
    solo.crowd.restore_character_with_events(solo.id, &idle).unwrap();
    assert_eq!(solo.step(0.0).events(), ["request_refused chop"]);
    solo.crowd.restore_character(solo.id, &later).unwrap();
    assert_eq!(solo.run(1.0).events(), ["window_end damage", "montage_ended chop"]);
}

#[test]
fn a_restore_of_the_whole_crowd_does_so_for_characters_that_leave_and_return() {
    let mut solo = Solo::new(ATTACKER);
    solo.play("chop").run(0.3).events();
    let chopping = solo.crowd.snapshot();
    solo.crowd.despawn(solo.id).unwrap();
    let empty = solo.crowd.snapshot();
    let mut step = throng::Step::new();
    let mut restore = |snapshot: &[u8]| {
        solo.crowd.restore_with_events(snapshot).unwrap();
        solo.crowd.update(0.0, &mut step).unwrap();
        step.events().map(|own| format!("{} {}", own.kind.as_str(), own.name)).collect::<Vec<_>>()
    };
    let gone = [&["state_exited a"][..], &ENDS].concat();
    assert_eq!(restore(&chopping), [&gone[..], &["state_entered a"], &BEGINS].concat());
    assert_eq!(restore(&empty), gone);
}
