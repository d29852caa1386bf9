//! Sync groups.

use throng::EventKind::Notify;

use super::*;

/// B's left foot lands at 0.5 and its right at 1. A's land at 0.6 and 0.1, and D has two strides.
const FEET: &str = "
    variables = { w = 0.25, go = false }
    clips.A.markers = [{ name = 'right', at = 0.1 }, { name = 'left', at = 0.6 }]
    clips.A.notifies = [{ name = 'right', at = 0.1 }, { name = 'left', at = 0.6 }]
    clips.B.markers = [{ name = 'left', at = 0.5 }, { name = 'right', at = 1.0 }]
    clips.B.notifies = [{ name = 'left', at = 0.5 }, { name = 'right', at = 1.0 }]
    clips.D.markers = [{ name = 'left', at = 0 }, { name = 'right', at = 0.25 },
                       { name = 'left', at = 0.5 }, { name = 'right', at = 0.75 }]
    clips.E.markers = [{ name = 'flap', at = 0.3 }]
";

/// Two clips in one group, the first with weight `1 - w` and the second `w`.
fn pair(first: &str, second: &str) -> Solo {
    Solo::new(&format!(
        "{FEET}nodes.one = {{ type = 'clip', clip = '{first}', sync = 'feet' }}
         nodes.two = {{ type = 'clip', clip = '{second}', sync = 'feet' }}
         layers = [{{ pose = 'one', weight = '1 - w' }}, {{ pose = 'two', weight = 'w' }}]"
    ))
}

#[test]
fn the_heaviest_clip_leads_at_its_own_speed() {
    assert_near(pair("C", "B").run(0.25).time("B"), 1.0);
    assert_near(pair("C", "B").set("w", 0.75).run(0.25).time("B"), 0.25);
}

#[test]
fn a_follower_sits_at_the_same_fraction_between_the_same_two_markers() {
    let mut solo = pair("A", "B");
    // Halfway from right to left, which in B runs from 1.0 round to 0.5.
    assert_near(solo.run(0.35).time("B"), 1.75);
    // A fifth of the way from left to right.
    assert_near(solo.run(0.35).time("B"), 0.6);
}

#[test]
fn a_follower_with_no_shared_markers_sits_at_the_same_fraction_of_its_length() {
    assert_near(pair("B", "C").run(1.5).time("C"), 0.375);
    assert_near(pair("B", "E").run(1.5).time("E"), 0.75);
}

#[test]
fn a_follower_with_two_strides_plays_both() {
    let mut solo = pair("A", "D");
    let (first, second) = (solo.run(0.85).time("D"), solo.run(1.0).time("D"));
    assert_near(first % 0.5, 0.125);
    assert_near((second - first).abs(), 0.5);
}

#[test]
fn only_the_leader_fires_and_a_change_of_leader_loses_no_step() {
    let mut solo = pair("A", "B");
    for tick in 0..1000 {
        solo.set("w", if tick / 7 % 2 == 0 { 0.3 } else { 0.7 }).step(0.01);
    }
    let steps = solo.heard(Notify);
    assert!(steps.len() > 12 && steps.windows(2).all(|pair| pair[0] != pair[1]), "{steps:?}");
}

#[test]
fn a_change_of_leader_makes_no_jump_even_where_only_some_share_markers() {
    let mut solo = Solo::new(&format!(
        "{FEET}nodes = {{ a = {{ type = 'clip', clip = 'A', sync = 'g' }}, b = {{ type = 'clip', clip = 'B', sync = 'g' }},
                          e = {{ type = 'clip', clip = 'E', sync = 'g' }} }}
         layers = [{{ pose = 'a', weight = 0.5 }}, {{ pose = 'b', weight = 0.1 }}, {{ pose = 'e', weight = 'w' }}]"
    ));
    let mut before = solo.step(0.0).time("B");
    for tick in 0..600 {
        let now = solo.set("w", if tick / 150 % 2 == 0 { 0.3 } else { 0.7 }).step(0.01).time("B");
        assert!((now - before).rem_euclid(2.0) < 0.05, "B went from {before} to {now}");
        before = now;
    }
    assert_near(solo.time("B") / 2.0, solo.time("E"));
}

#[test]
fn feet_stay_in_step_through_a_transition_of_any_kind() {
    for blend in ["crossfade = 0.5", "crossfade = 0", "inertialize = 0.2"] {
        let mut solo = Solo::new(&format!(
            "{FEET}layers = [{{ pose = 'machine' }}]
             nodes.walk = {{ type = 'clip', clip = 'A', sync = 'feet' }}
             nodes.run = {{ type = 'blend_space', axes = [{{ input = 0 }}], samples = [{{ clip = 'B', at = 0 }}], sync = 'feet' }}
             [nodes.machine]
             type = 'state_machine'
             states = {{ walk = 'walk', run = 'run' }}
             transitions = [{{ from = 'walk', to = 'run', when = 'go', {blend} }}]"
        ));
        assert_near(solo.run(0.7).set("go", true).step(0.0).time("B"), 0.6);
        assert_eq!(solo.run(1.0).heard(Notify), ["right", "left", "right"], "{blend}");
    }
}
