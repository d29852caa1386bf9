//! Idle breaks.

use throng::EventKind::{MontageInterrupted, MontageStarted};

use super::*;

const STANDING: &str = "
    variables = { speed = 0, weapon = ['none', 'sword'] }
    layers = [{ pose = 'A' }, { slot = 's' }]
    montages.wave = { clip = 'B', slot = 's' }
    idle_breaks = { slot = 's', while = 'speed < 0.2' }
    linking.weapon = 'weapon'
    weapons.sword.drawn = ['armed']
    stances = { plain.fidgets = ['C', 'D', 'E'], armed.parent = 'plain' }
    profiles = { own = { fidgets = ['Rise'], armed_fidgets = ['Kick'] }, half.armed_fidgets = ['Kick'] }
";

/// How long it is until the next fidget, and its clip.
fn next_fidget(solo: &mut Solo) -> Option<(f32, String)> {
    (1..=300).find_map(|tick| {
        let started = solo.step(0.1).step.events().find(|event| event.kind == MontageStarted)?;
        Some((tick as f32 * 0.1, started.detail.to_owned()))
    })
}

#[test]
fn the_wait_is_8_seconds_and_up_to_6_more_so_neighbours_differ() {
    let mut solo = Solo::new(STANDING);
    let waits: Vec<f32> = (0..50).map(|seed| next_fidget(solo.respawn(seed)).unwrap().0).collect();
    assert!(waits.iter().all(|wait| (8.0..=14.1).contains(wait)), "{waits:?}");
    assert!(waits.iter().any(|&wait| wait < 9.0) && waits.iter().any(|&wait| wait > 13.0));
}

#[test]
fn the_clip_comes_from_the_profile_armed_or_unarmed_else_from_the_stance() {
    let fidget = |profile: &str, weapon: &str| {
        let mut solo = Solo::spawned(STANDING, |library, kind, spawn| {
            spawn.profile(library.profile(kind, profile).unwrap())
        });
        next_fidget(solo.set_tag("weapon", weapon)).unwrap().1
    };
    assert_eq!([fidget("own", "none"), fidget("own", "sword")], ["Rise", "Kick"]);
    assert!("CDE".contains(&fidget("half", "none")));
}

#[test]
fn a_fidget_differs_from_the_last_where_it_can() {
    let mut solo = Solo::new(STANDING);
    let clips: Vec<String> = (0..30).map(|_| next_fidget(&mut solo).unwrap().1).collect();
    assert!(clips.windows(2).all(|pair| pair[0] != pair[1]), "{clips:?}");
    let mut only_one = Solo::new(&STANDING.replace("['C', 'D', 'E']", "['C']"));
    assert_eq!([(); 2].map(|()| next_fidget(&mut only_one).unwrap().1), ["C", "C"]);
}

#[test]
fn with_no_clip_it_never_fidgets() {
    let mut solo = Solo::new(&STANDING.replace("['C', 'D', 'E']", "[]"));
    assert_eq!((next_fidget(&mut solo), solo.events()), (None, Vec::new()));
}

#[test]
fn a_fidget_blends_in_and_out_and_moving_cancels_it() {
    let mut solo = Solo::seeded(&STANDING.replace("['C', 'D', 'E']", "['B']"), 3);
    next_fidget(&mut solo).unwrap();
    assert_near(solo.weight("B"), 0.4);
    assert_near(solo.run(0.5).set("speed", 1.0).step(0.1).weight("B"), 0.6);
    assert_eq!(solo.event(MontageInterrupted).name, "idle_break");
    assert_eq!(next_fidget(&mut solo), None);
    assert!(next_fidget(solo.set("speed", 0.0)).unwrap().0 >= 8.0);
}

#[test]
fn any_montage_takes_a_fidget_s_place() {
    let mut solo = Solo::new(STANDING);
    next_fidget(&mut solo).unwrap();
    assert!(solo.play("wave").step(0.1).is_playing("wave"));
}
