//! Animation sets, and the ready state machine.

use throng::EventKind::{MontageEnded, MontageStarted, Sound, StateEntered};

use super::*;

/// Sets of one entry each, which loop unless their name ends in `!`.
fn standard(names: &[&str]) -> Solo {
    let set = |name: &&str| {
        let (own, looping) = (name.trim_end_matches('!'), !name.ends_with('!'));
        format!("sets.{own}.Animations = [{{ Animation = 'C', Looping = {looping} }}]\n")
    };
    Solo::new(&names.iter().map(set).collect::<String>())
}

/// The state that it settles in with these flags, which `speed` may be among.
fn settled<'a>(solo: &'a mut Solo, flags: &str) -> &'a str {
    solo.respawn(0);
    for flag in flags.split_whitespace() {
        if flag == "speed" {
            solo.set("speed", 1.0)
        } else {
            solo.set(flag, true)
        };
    }
    solo.run(0.1).state()
}

#[test]
fn an_entry_loops_at_speed_1_with_no_fade_unless_it_says_otherwise() {
    let mut solo = Solo::new(
        "sets.Plain.Animations = [{ Animation = 'C' }]
         sets.Own.Animations = [{ Animation = 'B', Speed = 2, BlendingDuration = 0.4, Looping = false }]",
    );
    assert_eq!(solo.play("Plain").step(0.01).weight("C"), 1.0);
    assert_near(solo.run(1.1).time("C"), 0.11);
    assert_near(solo.play("Own").run(0.1).weight("B"), 0.25);
    assert_near(solo.time("B"), 0.2);
    assert_eq!(solo.run(0.91).heard(MontageEnded), ["Own"]);
}

#[test]
fn playing_a_set_picks_an_entry_by_weight() {
    let entries =
        "{ Animation = 'A' }, { Animation = 'B', Weight = 3 }, { Animation = 'C', Weight = 0 }";
    let mut solo = Solo::new(&format!("sets.Wave.Animations = [{entries}]"));
    let picks: String = (0..1000)
        .map(|_| solo.play("Wave").step(0.01).event(MontageStarted).detail.to_owned())
        .collect();
    assert!((700..800).contains(&picks.matches('B').count()) && !picks.contains('C'));
}

#[test]
fn an_entry_s_sound_fires_on_each_play_and_each_loop() {
    let entry = "Animations = [{ Animation = 'C', SoundEventId = 'hum', BlendingDuration = 0.3 }]";
    assert_eq!(Solo::new(&format!("sets.Idle.{entry}")).run(1.2).heard(Sound), ["hum"; 3]);
    let mut solo = Solo::new(&format!("sets.Chant.{entry}"));
    assert_eq!(solo.play("Chant").run(0.7).play("Chant").run(0.1).heard(Sound), ["hum"; 3]);
}

#[test]
fn a_set_can_be_a_pose_or_play_in_a_slot_of_the_blueprint_s() {
    let mut solo = Solo::new(
        "masks.arm.from = 'arm'
         sets = { Loaf.Animations = [{ Animation = 'B' }], Wave = { Animations = [{ Animation = 'D' }], slot = 'arms' } }
         layers = [{ pose = 'Loaf' }, { slot = 'arms', mask = 'arm' }]",
    );
    solo.play("Wave").step(0.1).assert_lifts([2.0, 2.0, 2.0, 8.0]);
}

const LASTING: [(&str, &str); 19] = [
    ("Idle", ""),
    ("Walk", "speed"),
    ("WalkBackward", "speed backward"),
    ("Run", "speed running"),
    ("Crouch", "crouching"),
    ("CrouchWalk", "crouching speed"),
    ("CrouchWalkBackward", "crouching speed backward"),
    ("Jump", "jumping"),
    ("JumpWalk", "jumping speed"),
    ("JumpRun", "jumping speed running"),
    ("Fall", "falling"),
    ("SwimIdle", "swimming"),
    ("Swim", "swimming speed"),
    ("SwimFast", "swimming speed running"),
    ("SwimBackward", "swimming speed backward"),
    ("FlyIdle", "flying"),
    ("Fly", "flying speed"),
    ("FlyFast", "flying speed running"),
    ("FlyBackward", "flying speed backward"),
];

#[test]
fn the_standard_names_get_a_ready_state_machine() {
    let mut solo = standard(&LASTING.map(|(name, _)| name));
    assert_eq!(solo.crowd.library().info(solo.kind).unwrap().warnings, []);
    for (name, flags) in LASTING {
        assert_eq!(settled(&mut solo, flags), name);
    }
    assert_near(solo.run(0.2).time("C"), 0.3);
}

#[test]
fn the_ready_machine_falls_back_where_a_set_is_missing() {
    let mut solo = standard(&["Idle", "Walk", "Swim"]);
    let cases = [
        ("speed running", "Walk"),
        ("crouching", "Idle"),
        ("swimming", "Swim"),
        ("flying speed backward", "Walk"),
        ("falling dead sleeping", "Idle"),
    ];
    cases
        .iter()
        .for_each(|(flags, state)| assert_eq!(settled(&mut solo, flags), *state, "{flags}"));
    assert_eq!(settled(&mut standard(&["Fly"]), ""), "Fly");
}

#[test]
fn the_ready_machine_fades_by_the_entry_s_blending_duration() {
    let mut solo = Solo::new(
        "sets.Idle.Animations = [{ Animation = 'A' }]
         sets.Walk.Animations = [{ Animation = 'B', BlendingDuration = 0.4 }]",
    );
    assert_near(solo.step(0.1).set("speed", 1.0).run(0.1).weight("B"), 0.25);
}

#[test]
fn the_ready_machine_spawns_gestures_sleeps_wakes_and_dies() {
    let once =
        ["Spawn!", "Hurt!", "Alerted!", "Roar!", "Search!", "Eat!", "Laydown!", "Wake!", "Death!"];
    let mut solo = standard(&[&["Idle", "Sleep"], &once[..]].concat());
    assert_eq!(solo.run(1.0).heard(StateEntered), ["Spawn", "Idle"]);
    for gesture in ["Hurt", "Alerted", "Roar", "Search", "Eat"] {
        assert_eq!(
            solo.fire(&gesture.to_lowercase()).run(1.0).heard(StateEntered),
            [gesture, "Idle"]
        );
    }
    assert_eq!(solo.set("sleeping", true).run(2.0).heard(StateEntered), ["Laydown", "Sleep"]);
    assert_eq!(solo.set("sleeping", false).run(2.0).heard(StateEntered), ["Wake", "Idle"]);
    assert_eq!(
        solo.set("dead", true).run(1.0).fire("hurt").run(1.0).heard(StateEntered),
        ["Death"]
    );
    assert_near(solo.time("C"), 0.5);
}

#[test]
fn other_names_are_played_on_request() {
    let mut solo = standard(&["Idle", "Dance!"]);
    assert_eq!(
        solo.play("Dance").run(1.0).events(),
        ["montage_started Dance", "state_entered Idle", "montage_ended Dance"]
    );
}
