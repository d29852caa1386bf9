//! Montages and slots.

use std::collections::HashSet;

use throng::EventKind::*;

use super::*;

/// A rig of slots over A: `left` and `right` share a group. `montages` are entries of that table.
pub fn slotted(montages: &str) -> Solo {
    Solo::new(&format!(
        "variables = {{ flag = false, count = {{ int = 0 }}, hit = 'trigger', weapon = ['rifle', 'pistol'] }}
         masks = {{ upper.from = 'spine', arm.from = 'arm' }}
         clips.Rise.additive = {{}}
         clips.D.windows = [{{ name = 'early', from = 0.1, to = 0.4 }}, {{ name = 'late', from = 0.5, to = 0.9 }}]
         clips.C.notifies = [{{ name = 'c', at = 0.25 }}]
         slots = {{ left.group = 'hands', right.group = 'hands' }}
         layers = [{{ pose = 'A' }}, {{ slot = 'left' }}, {{ slot = 'right', mask = 'upper' }},
                   {{ slot = 'flinch', blend = 'additive' }}]
         [montages]
         {montages}"
    ))
}

#[test]
fn a_montage_fades_in_and_its_fade_out_ends_at_the_clip_s_end() {
    let mut solo = slotted("m = { clip = 'E', slot = 'right', blend_in = 0.2, blend_out = 0.4 }");
    solo.play("m").run(0.1).assert_lifts([1.0, 8.5, 8.5, 8.5]);
    assert_near(solo.run(0.5).weight("E"), 1.0);
    assert_near(solo.run(0.3).weight("E"), 0.25);
    assert_eq!(solo.run(0.09).events(), ["montage_started m"]);
    assert_eq!(solo.run(0.01).events(), ["montage_ended m"]);
    assert_eq!(solo.clips(), ["A"]);
}

#[test]
fn it_can_be_sped_up_started_part_way_and_reversed() {
    let mut solo =
        slotted("m = { clip = 'B', slot = 'left', speed = 2, start = 0.5, blend_out = 0.5 }");
    assert_near(solo.play("m").run(0.5).time("B"), 1.5);
    assert_near(solo.weight("B"), 0.5);
    assert!(!solo.run(0.25).is_playing("m"));
    solo.request("m", |request| request.speed(-1.0).start(0.25));
    assert_near(solo.run(0.5).time("B"), 1.25);
    assert_eq!(solo.run(1.25).heard(MontageEnded), ["m", "m"]);
}

#[test]
fn it_repeats_a_number_of_times_whatever_the_step() {
    let expected = ["montage_started m", "notify c", "notify c", "notify c", "montage_ended m"];
    let text = "m = { clip = 'C', slot = 'left', repeat = 3, blend_in = 0.1, blend_out = 0.1 }";
    assert_eq!(slotted(text).play("m").run(1.5).events(), expected);
    assert_eq!(slotted(text).play("m").step(60.0).events(), expected);
}

#[test]
fn it_can_loop_or_hold_its_last_frame_until_it_is_stopped() {
    for (key, time) in [("looping", 0.25), ("hold", 0.5)] {
        let mut solo =
            slotted(&format!("m = {{ clip = 'C', slot = 'left', {key} = true, blend_out = 0.2 }}"));
        assert_near(solo.play("m").step(100.25).time("C"), time);
        assert_near(solo.stop("m").step(0.05).weight("C"), 0.75);
        assert_eq!(solo.run(1.0).heard(MontageInterrupted), ["m"]);
    }
}

#[test]
fn it_picks_at_random_from_several_clips() {
    let mut solo = slotted("m = { clip = ['B', 'C', 'E'], slot = 'left' }");
    let picks: HashSet<String> =
        (0..30).map(|_| solo.play("m").step(0.01).event(MontageStarted).detail.into()).collect();
    assert_eq!(picks.len(), 3);
}

const RIVALS: &str = "
    chop = { clip = 'D', slot = 'left', blend_out = 0.9 }
    stab = { clip = 'E', slot = 'right', blend_in = 0.5 }
    flinch = { clip = 'Rise', slot = 'flinch' }
";

#[test]
fn a_newcomer_interrupts_its_slot_group_over_its_own_blend_in() {
    let mut solo = slotted(RIVALS);
    solo.play("chop").run(0.05).play("stab").step(0.125);
    assert_eq!(solo.event(MontageInterrupted).detail, "stab");
    assert_eq!((solo.weight("D"), solo.weight("E")), (0.75, 0.25));
}

#[test]
fn two_montages_in_one_slot_crossfade_without_showing_what_is_below() {
    let mut solo = slotted(
        "one = { clip = 'D', slot = 'left' }\ntwo = { clip = 'E', slot = 'left', blend_in = 0.4 }",
    );
    solo.play("one").step(0.1).play("two").step(0.1).assert_lifts([10.0; 4]);
    assert!(!solo.program().contains("sample A"));
}

#[test]
fn an_additive_flinch_never_cuts_a_swing() {
    let mut solo = slotted(
        "chop = { clip = 'B', slot = 'left' }\nflinch = { clip = 'Rise', slot = 'flinch' }",
    );
    solo.play("chop").step(0.1).play("flinch").step(0.5).assert_lifts([3.0; 4]);
    assert_eq!(solo.run(2.0).heard(MontageEnded), ["flinch", "chop"]);
}

#[test]
fn an_interrupted_montage_ends_its_window_and_opens_no_new_one() {
    let mut solo = slotted(RIVALS);
    solo.play("chop").run(0.2).events();
    let events = solo.play("stab").run(2.0).events();
    assert_eq!(
        events,
        [
            "window_end early",
            "montage_interrupted chop",
            "montage_started stab",
            "montage_ended stab"
        ]
    );
}

#[test]
fn despawning_interrupts_what_plays_and_refuses_what_was_asked() {
    let mut solo = slotted(RIVALS);
    solo.play("chop").run(0.2).play("flinch").events();
    solo.crowd.despawn(solo.id).unwrap();
    assert_eq!(
        solo.step(0.1).events(),
        ["window_end early", "montage_interrupted chop", "request_refused flinch"]
    );
}

#[test]
fn the_blueprint_s_own_rules_see_each_ending_once() {
    let mut solo = Solo::new(
        "variables = { ends = { int = 0 }, cuts = { int = 0 } }
         event_graph.update = [\"ends = ends + (ended('m') ? 1 : 0)\", \"cuts = cuts + (interrupted('m') ? 1 : 0)\"]
         montages.m = { clip = 'C', slot = 's' }
         layers = [{ pose = 'machine' }, { slot = 's' }]
         [nodes.machine]
         type = 'state_machine'
         states = { idle = 'A', busy = 'A', done = 'A', cut = 'A' }
         transitions = [{ from = '*', to = 'busy', when = \"playing('m')\" },
                        { from = 'busy', to = 'done', when = \"ended('m')\" },
                        { from = 'busy', to = 'cut', when = \"interrupted('m')\" }]",
    );
    assert_eq!(solo.play("m").run(0.49).state(), "busy");
    assert_eq!(solo.run(0.01).state(), "done");
    assert_eq!(solo.play("m").run(0.1).stop("m").run(0.01).state(), "cut");
    assert_eq!((solo.run(1.0).get("ends"), solo.get("cuts")), (1, 1));
}

#[test]
fn a_montage_can_follow_another_s_end_or_interruption() {
    let text = "m = { clip = 'C', slot = 'left' }
         after = { clip = 'E', slot = 'left', when = \"ended('m')\" }
         instead = { clip = 'A', slot = 'right', when = \"interrupted('m')\" }";
    assert_eq!(slotted(text).play("m").run(3.0).heard(MontageStarted), ["m", "after"]);

    let mut solo = slotted(text);
    assert_eq!(solo.play("m").run(0.1).stop("m").run(3.0).heard(MontageStarted), ["m", "instead"]);
}

#[test]
fn tags_block_a_montage() {
    let mut solo = slotted(
        "draw = { clip = 'C', slot = 'left', tags = 'drawing' }
         flinch = { clip = 'Rise', slot = 'flinch', blocked_by = ['drawing', 'flag', 'pistol', 'count > 3'] }",
    );
    assert_eq!(solo.play("flinch").play("draw").step(0.1).event(RequestRefused).detail, "blocked");
    assert!(!solo.run(0.5).set("flag", true).play("flinch").step(0.1).is_playing("flinch"));
    assert!(
        !solo
            .set("flag", false)
            .set_tag("weapon", "pistol")
            .play("flinch")
            .step(0.1)
            .is_playing("flinch")
    );
    assert!(
        !solo
            .set_tag("weapon", "rifle")
            .set("count", 4)
            .play("flinch")
            .step(0.1)
            .is_playing("flinch")
    );
    assert!(solo.set("count", 3).play("flinch").step(0.1).is_playing("flinch"));
}

#[test]
fn a_state_holds_its_tags() {
    let mut solo = Solo::new(
        "nodes.n = { type = 'state_machine', states.down = { pose = 'A', tags = 'prone' } }
         montages.m = { clip = 'C', slot = 's', blocked_by = 'prone' }
         layers = [{ pose = 'n' }, { slot = 's' }]",
    );
    assert_eq!(solo.play("m").step(0.1).heard(RequestRefused), ["m"]);
    assert_eq!(solo.trace().tags, ["prone"]);
}

#[test]
fn a_slot_can_sit_anywhere_so_a_masked_layer_above_takes_the_arms_back() {
    let mut solo = Solo::new(
        "masks.arm.from = 'arm'
         montages.m = { clip = 'D', slot = 's' }
         nodes.stack = { type = 'layers', layers = [{ pose = 'A' }, { slot = 's' }] }
         nodes.machine = { type = 'state_machine', states.only = 'stack' }
         layers = [{ pose = 'machine' }, { pose = 'B', mask = 'arm' }]",
    );
    solo.play("m").step(0.1).assert_lifts([8.0, 8.0, 8.0, 2.0]);
}

#[test]
fn a_montage_whose_slot_is_not_running_is_silent_but_still_ends() {
    let mut solo = Solo::new(
        "clips.C.notifies = [{ name = 'c', at = 0.25 }]
         montages.m = { clip = 'C', slot = 's' }
         layers = [{ pose = 'A' }, { slot = 's', weight = '0' }]",
    );
    assert_eq!(solo.play("m").run(1.0).events(), ["montage_started m", "montage_ended m"]);
}

#[test]
fn the_blueprint_requests_a_montage_when_its_condition_becomes_true() {
    let mut solo = slotted("m = { clip = 'B', slot = 'left', when = 'flag || hit' }");
    assert_eq!(solo.set("flag", true).run(3.0).heard(MontageStarted).len(), 1);
    solo.set("flag", false).step(0.1);
    assert_eq!(solo.fire("hit").step(0.1).fire("hit").run(0.5).heard(MontageStarted).len(), 2);
}

#[test]
fn an_inertialized_montage_starts_and_stops_at_once() {
    let mut solo = slotted("m = { clip = 'B', slot = 'left', inertialize = 0.3 }");
    assert_eq!(solo.play("m").step(0.01).weight("B"), 1.0);
    assert_eq!(solo.stop("m").step(0.01).clips(), ["A"]);
}
