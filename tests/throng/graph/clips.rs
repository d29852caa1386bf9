//! Clip players, and the marks and curves of clips.

use throng::EventKind::{Notify, Sound, WindowBegin, WindowEnd};

use super::*;

const MARKED: &str = "
    clips.A.notifies = [{ name = 'late', at = 0.75 }, { name = 'early', at = 0.25 }]
    clips.B.notifies = [{ name = 'b', at = 0.25 }]
    clips.D.windows = [{ name = 'w', from = 0.25, to = 0.75 }]
    variables = { rate = 1.0, w = 1.0, on = true }
    masks = { upper.from = 'spine', arm.from = 'arm' }
";

fn player(keys: &str) -> Solo {
    Solo::new(&format!(
        "{MARKED}nodes.n = {{ type = 'clip', {keys} }}\nlayers = [{{ pose = 'n', weight = 'w' }}]"
    ))
}

#[test]
fn a_clip_named_as_a_pose_loops_at_speed_1() {
    assert_near(Solo::new("layers = [{ pose = 'C' }]").run(1.2).time("C"), 0.2);
}

#[test]
fn marks_belong_to_the_clip_whichever_node_plays_it() {
    let text = format!(
        "{MARKED}layers = [{{ pose = 'A' }}, {{ slot = 's', mask = 'arm' }}]\nmontages.m = {{ clip = 'A', slot = 's' }}"
    );
    assert_eq!(Solo::new(&text).play("m").step(0.3).heard(Notify), ["early", "early"]);
}

#[test]
fn a_player_has_a_speed_a_start_and_can_hold_its_end() {
    assert_near(player("clip = 'B', speed = 'rate * 2', start = 0.5").step(0.25).time("B"), 1.0);
    assert_near(player("clip = 'B', speed = -1").step(0.25).time("B"), 1.75);
    assert_near(player("clip = 'B', looping = false").step(5.0).time("B"), 2.0);
    assert_near(player("clip = 'B', looping = false, speed = -1").step(5.0).time("B"), 0.0);
}

#[test]
fn a_random_start_differs_between_characters_and_repeats_with_the_seed() {
    let mut solo = player("clip = 'B', start = 'random'");
    let starts: Vec<f64> = (0..40).map(|seed| solo.respawn(seed).step(0.0).time("B")).collect();
    assert!(starts.iter().any(|&time| time < 0.4) && starts.iter().any(|&time| time > 1.6));
    assert_eq!(solo.respawn(7).time("B"), starts[7]);
}

#[test]
fn a_clip_of_no_length_holds_its_pose() {
    Solo::new("layers = [{ pose = 'Pose' }]").run(0.1).assert_lifts([32.0; 4]);
}

#[test]
fn a_notify_fires_once_a_crossing_in_order_across_wraps() {
    assert_eq!(
        player("clip = 'A'").run(2.3).heard(Notify),
        ["early", "late", "early", "late", "early"]
    );
}

#[test]
fn notifies_fire_in_reverse() {
    assert_eq!(player("clip = 'A', speed = -1").run(1.3).heard(Notify), ["late", "early", "late"]);
}

#[test]
fn a_step_longer_than_the_clip_fires_every_crossing() {
    assert_eq!(
        player("clip = 'A'").step(2.3).heard(Notify),
        ["early", "late", "early", "late", "early"]
    );
}

#[test]
fn a_notify_that_a_step_lands_on_fires_once_even_if_the_clip_turns_back() {
    let mut solo = player("clip = 'A', speed = 'rate'");
    assert_eq!(solo.step(0.25).step(0.0).heard(Notify), ["early"]);
    assert!(solo.set("rate", -1.0).step(0.125).heard(Notify).is_empty());
}

#[test]
fn marks_at_a_clip_s_very_ends_fire() {
    let ends = "clips.C = { notifies = [{ name = 'first', at = 0 }], sounds = [{ name = 'last', at = 0.5 }] }\n";
    let mut looping = Solo::new(&format!("{ends}layers = [{{ pose = 'C' }}]"));
    assert_eq!(
        looping.step(0.25).step(0.25).step(0.25).events(),
        ["notify first", "sound last", "notify first"]
    );
    let once = format!(
        "{ends}nodes.n = {{ type = 'clip', clip = 'C', looping = false }}\nlayers = [{{ pose = 'n' }}]"
    );
    assert_eq!(Solo::new(&once).run(2.0).heard(Sound), ["last"]);
}

#[test]
fn a_clip_under_the_weight_threshold_is_silent() {
    let text = format!(
        "{MARKED}settings.event_threshold = 0.3\nlayers = [{{ pose = 'A', weight = 'w' }}]"
    );
    assert!(Solo::new(&text).set("w", 0.29).run(1.0).heard(Notify).is_empty());
    assert_eq!(Solo::new(&text).set("w", 0.31).run(1.0).heard(Notify).len(), 2);
}

#[test]
fn a_clip_that_layers_above_fully_cover_is_silent_but_plays_on() {
    let heard = |under: &str, over: &str| {
        let text = format!("{MARKED}layers = [{{ pose = 'B' {under} }}, {{ pose = 'C' {over} }}]");
        let mut solo = Solo::new(&text);
        assert_near(solo.run(0.5).time("B"), 0.5);
        solo.heard(Notify).len()
    };
    assert_eq!(heard("", ""), 0);
    assert_eq!(heard(", mask = 'arm'", ", mask = 'upper'"), 0);
    assert_eq!(heard(", mask = 'upper'", ", mask = 'arm'"), 1);
    assert_eq!(heard("", ", weight = 0.9"), 1);
}

#[test]
fn an_event_carries_its_weight_and_whether_its_source_is_fading_out() {
    let mut solo = Solo::new(&format!(
        "{MARKED}nodes.n = {{ type = 'select', input = 'on', cases = {{ true = 'A', false = 'B' }}, crossfade = 1 }}
         layers = [{{ pose = 'n' }}]"
    ));
    solo.step(0.0).set("on", false).step(0.25);
    let events: Vec<_> = solo
        .step
        .events()
        .map(|event| (event.name, event.detail, event.weight, event.fading_out))
        .collect();
    assert_eq!(events, [("early", "A", 0.75, true), ("b", "B", 0.25, false)]);
}

#[test]
fn a_window_begins_and_ends_in_either_direction_and_within_one_step() {
    for mut solo in [player("clip = 'D'"), player("clip = 'D', speed = -1")] {
        assert_eq!(solo.run(0.5).events(), ["window_begin w"]);
        assert_eq!(solo.step(1.4).events(), ["window_end w", "window_begin w", "window_end w"]);
    }
}

#[test]
fn a_clip_that_starts_inside_a_window_begins_it() {
    assert_eq!(
        player("clip = 'D', start = 0.5").step(0.4).events(),
        ["window_begin w", "window_end w"]
    );
}

#[test]
fn a_window_ends_when_its_clip_leaves_the_pose() {
    let mut solo = player("clip = 'D'");
    assert_eq!(solo.run(0.5).heard(WindowBegin), ["w"]);
    assert_eq!(solo.set("w", 0.0).run(1.0).events(), ["window_end w"]);
}

#[test]
fn a_window_ends_on_despawn() {
    let mut solo = player("clip = 'D'");
    let id = solo.run(0.5).id;
    solo.crowd.despawn(id).unwrap();
    assert_eq!(solo.step(0.0).event(WindowEnd).character, id);
    assert_eq!(solo.step(0.0).heard(WindowEnd), ["w"]);
}

const CURVED: &str = "
    clips.A.curves = { plant = [[0, 0], [1, 8]], lean = [[0, 2]] }
    clips.B.curves.plant = [[0, 1]]
    clips.Rise = { additive = {}, curves.lean = [[0, 10]] }
    masks.arm.from = 'arm'
";

#[test]
fn curves_blend_with_the_pose_s_weights() {
    let curves = |top: &str| {
        let mut solo =
            Solo::new(&format!("{CURVED}layers = [{{ pose = 'A' }}, {{ weight = 0.25, {top} }}]"));
        solo.step(0.5);
        [solo.curve("plant"), solo.curve("lean")]
    };
    assert_eq!(curves("pose = 'B'"), [3.25, 1.5]);
    assert_eq!(curves("pose = 'B', mask = 'arm'"), [3.25, 2.0]);
    assert_eq!(curves("pose = 'Rise', blend = 'additive'"), [4.0, 4.5]);
}

#[test]
fn expressions_read_the_curves_of_the_step_before() {
    let text = format!(
        "{CURVED}layers = [{{ pose = 'A' }}, {{ pose = 'C', mask = 'arm', weight = \"curve('plant') / 8\" }}]"
    );
    assert_near(Solo::new(&text).step(0.5).step(0.1).weight("C"), 0.5);
}

#[test]
fn an_index_comes_before_a_name_that_looks_like_one() {
    for (pose, lift) in [("#0", 1.0), ("#1", 2.0)] {
        let mut model = model();
        (model.animations[0].name, model.animations[1].name) = ("#1".into(), "#0".into());
        let text = format!("layers = [{{ pose = '{pose}' }}]");
        let mut crowd = throng::Crowd::new();
        let kind = crate::support::crowds::add(&mut crowd, &text, model).unwrap();
        Solo::of(crowd, kind, Default::default()).step(0.1).assert_lifts([lift; 4]);
    }
}

#[test]
fn the_first_marks_of_a_clip_that_fades_in_fire_at_any_frame_rate() {
    let preamble = "variables.go = false\nsettings.event_threshold = 0.2
        clips.D.notifies = [{ name = 'first', at = 0 }, { name = 'early', at = 0.03 }]
        clips.D.windows = [{ name = 'w', from = 0, to = 0.05 }]\n";
    let graphs = [
        "layers = [{ pose = 'n' }]
        nodes.n = { type = 'select', input = 'go', cases = { false = 'A', true = 'D' }, crossfade = 0.4, curve = 'smooth' }",
        "layers = [{ pose = 'A' }, { pose = 'D', weight = 'go', fade = 0.4 }]",
        "layers = [{ pose = 'A' }, { slot = 's' }]
        montages.m = { clip = 'D', slot = 's', when = 'go', blend_in = 0.4, curve = 'ease_in' }",
    ];
    for graph in graphs {
        // An update of no time, as in a paused game, may be the one that starts the fade.
        for (first, rate) in
            [(0.1, 10), (1.0 / 60.0, 60), (1.0 / 144.0, 144), (0.001, 1_000), (0.0, 60)]
        {
            let mut solo = Solo::new(&format!("{preamble}{graph}"));
            solo.step(0.1).set("go", true).step(first);
            (0..rate / 2).for_each(|_| _ = solo.step(1.0 / rate as f32));
            let mut heard = solo.events();
            heard.retain(|event| event.starts_with("notify") || event.starts_with("window"));
            heard.sort();
            let expected = ["notify early", "notify first", "window_begin w", "window_end w"];
            assert_eq!(heard, expected, "at {rate} Hz in {graph}");
        }
    }
}

#[test]
fn a_step_of_a_billion_loops_fires_only_two_and_keeps_windows_paired() {
    let text =
        "clips.A.windows = [{ name = 'w', from = 0.2, to = 0.7 }]\nlayers = [{ pose = 'A' }]";
    let mut solo = Solo::new(text);
    assert_eq!(solo.step(1_000.5).heard(WindowBegin).len(), 1_001);
    let events = solo.step(1e9).events();
    assert_eq!(events.len(), 4);
    assert!(events.chunks(2).all(|pair| pair == ["window_end w", "window_begin w"]));
    for _ in 0..5_000 {
        solo.crowd.spawn(solo.kind, throng::Spawn::default()).unwrap();
    }
    // A thousand loops are now more than a character's share of the crowd's limit.
    solo.crowd.update(1_000.0, &mut solo.step).unwrap();
    assert_eq!(solo.step.events().count(), 4 * 5_001);
}
