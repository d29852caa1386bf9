//! Slowing, holding, and long runs.

use throng::EventKind::{MontageEnded, Notify};

use super::*;

const TICKING: &str = "
    variables = { pace = 1, slot_pace = 1 }
    settings.time_scale = 'pace'
    slots.s.time_scale = 'slot_pace'
    masks.arm.from = 'arm'
    clips = { A.notifies = [{ name = 'a', at = 0.5 }], B.notifies = [{ name = 'b', at = 0.5 }] }
    montages.m = { clip = 'B', slot = 's' }
    layers = [{ pose = 'A' }, { slot = 's', mask = 'arm' }]
";

#[test]
fn a_character_can_be_slowed_while_the_others_run() {
    let mut solo = Solo::new(TICKING);
    let other = solo.crowd.spawn(solo.kind, Default::default()).unwrap();
    solo.character_mut().slow(0.5, 0.4).unwrap();
    assert_near(solo.run(0.2).time("A"), 0.1);
    assert_near(solo.step(0.4).time("A"), 0.4);
    assert_near(solo.crowd.character(other).unwrap().trace().clips[0].time, 0.6);
}

#[test]
fn a_slot_can_be_held_while_the_rest_of_the_character_runs() {
    let mut solo = Solo::new(TICKING);
    let slot = solo.crowd.library().slot(solo.kind, "s").unwrap();
    solo.play("m").step(0.1).character_mut().slow_slot(slot, 0.0, 0.25).unwrap();
    assert_near(solo.run(0.2).time("B"), 0.1);
    assert_near(solo.step(0.2).step(0.1).time("B"), 0.35);
    assert_near(solo.time("A"), 0.6);
}

#[test]
fn the_blueprint_can_slow_the_character_or_a_slot() {
    let mut solo = Solo::new(TICKING);
    solo.set("pace", 0.5).set("slot_pace", 0.5).play("m").step(0.8);
    assert_near(solo.time("A"), 0.4);
    assert_near(solo.time("B"), 0.2);
    assert_near(solo.set("pace", -1.0).step(1.0).time("A"), 0.4);
}

#[test]
fn holding_loses_and_repeats_no_event() {
    let mut solo = Solo::new(TICKING);
    solo.play("m").step(0.5).character_mut().slow(0.0, f32::INFINITY).unwrap();
    assert_eq!(solo.run(3.0).heard(Notify), ["a", "b"]);
    solo.character_mut().slow(1.0, 0.0).unwrap();
    assert_eq!(solo.run(1.6).events(), ["notify a", "montage_ended m"]);
    assert!(solo.run(1.0).heard(MontageEnded).is_empty());
}

#[test]
fn phase_and_event_counts_are_right_after_a_week() {
    let mut solo = Solo::new(
        "masks.arm.from = 'arm'
         clips.A = { notifies = [{ name = 'a', at = 0.5 }], markers = [{ name = 'l', at = 0.1 }, { name = 'r', at = 0.7 }] }
         clips.B.markers = [{ name = 'l', at = 0.2 }, { name = 'r', at = 1.4 }]
         clips.C.notifies = [{ name = 'c', at = 0.1 }]
         nodes.a = { type = 'clip', clip = 'A', sync = 'g' }
         nodes.b = { type = 'clip', clip = 'B', sync = 'g' }
         montages.m = { clip = 'C', slot = 's', looping = true }
         layers = [{ pose = 'a' }, { pose = 'b', weight = 0.25 }, { slot = 's', mask = 'arm' }]",
    );
    // A step that no power of two divides, so that rounding has every chance to build up.
    let (dt, steps) = (0.7_f32, 864_000);
    solo.play("m");
    let mut counts = [0.0; 2];
    for _ in 0..steps {
        solo.crowd.update(dt, &mut solo.step).unwrap();
        let notifies = solo.step.events().filter(|event| event.kind == Notify);
        notifies.for_each(|event| counts[usize::from(event.name == "c")] += 1.0);
    }
    let week = f64::from(dt) * f64::from(steps);
    assert_eq!(counts, [(week + 0.5).floor(), ((week + 0.4) / 0.5).floor()]);
    for (clip, expected) in [("A", week % 1.0), ("B", week % 1.0 * 2.0), ("C", week % 0.5)] {
        assert!(
            (solo.time(clip) - expected).abs() < 1e-6,
            "{clip} is at {}, not {expected}",
            solo.time(clip)
        );
    }
}

#[test]
fn one_step_can_be_a_week_long() {
    let mut solo = Solo::new(TICKING);
    solo.crowd.update(604_800.25, &mut solo.step).unwrap();
    assert_eq!((solo.step.events().count(), solo.time("A")), (604_800, 0.25));
}
