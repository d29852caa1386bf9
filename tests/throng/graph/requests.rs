//! Competing requests, and who owns what.

use throng::EventKind::*;
use throng::blueprint::RootMotionPolicy;
use throng::{Error, Request};

use super::montages::slotted;
use super::*;

const THREE: &str = "
    one = { clip = 'B', slot = 'left' }
    two = { clip = 'D', slot = 'left', cause = 'melee' }
    high = { clip = 'E', slot = 'right', priority = 5 }
";

#[test]
fn a_request_s_id_and_cause_come_back_with_its_events() {
    let mut solo = slotted(THREE);
    let id = solo.request("two", |request| request.cause(42));
    let events: Vec<_> =
        solo.step(2.0).step.events().map(|event| (event.request, event.cause)).collect();
    assert_eq!(events, [(Some(id), 42); 6]);
    assert_ne!(solo.request("two", |request| request.cause(42)), id);
}

#[test]
fn a_request_says_where_it_plays_and_how_strongly() {
    let mut solo = slotted(THREE);
    let library = solo.crowd.library();
    let (right, arm) =
        (library.slot(solo.kind, "right").unwrap(), library.mask(solo.kind, "arm").unwrap());
    solo.request("two", |request| request.slot(right).weight(0.5));
    solo.step(0.1).assert_lifts([1.0, 4.5, 4.5, 4.5]);
    solo.request("two", |request| request.mask(arm).blend_in(0.2));
    solo.step(0.2).assert_lifts([1.0, 1.0, 1.0, 8.0]);
}

#[test]
fn the_higher_priority_wins_and_the_loser_is_reported() {
    let mut solo = slotted(THREE);
    assert_eq!(
        solo.play("one").play("high").step(0.1).events(),
        ["montage_started high", "request_refused one"]
    );
    assert_eq!(solo.play("one").step(0.1).event(RequestRefused).detail, "outranked");
    solo.request("one", |request| request.priority(5));
    assert!(solo.step(0.1).is_playing("one"));
}

#[test]
fn ties_go_to_the_earlier_montage_then_the_lower_id_whatever_the_order_of_calls() {
    assert!(slotted(THREE).play("one").play("two").step(0.1).is_playing("one"));
    assert!(slotted(THREE).play("two").play("one").step(0.1).is_playing("one"));
    for speeds in [[1.0, 2.0], [2.0, 1.0]] {
        let mut solo = slotted(THREE);
        let ids = speeds.map(|speed| solo.request("one", |request| request.speed(speed)));
        assert_eq!(solo.step(0.1).event(MontageStarted).request, ids.into_iter().min());
    }
}

#[test]
fn identical_requests_in_one_step_are_one() {
    assert_eq!(slotted(THREE).play("one").play("one").step(0.1).events(), ["montage_started one"]);
}

#[test]
fn stopping_and_playing_in_one_step_restarts_in_either_order() {
    let mut solo = slotted(THREE);
    assert_near(solo.play("one").step(0.5).stop("one").play("one").step(0.1).time("B"), 0.1);
    assert_near(solo.step(0.5).play("one").stop("one").step(0.1).time("B"), 0.1);
}

#[test]
fn a_montage_says_what_may_interrupt_it() {
    let cases = [
        ("'equal'", [true, true]),
        ("'higher'", [false, true]),
        ("'nothing'", [false, false]),
        ("['two']", [true, false]),
    ];
    for (rule, expected) in cases {
        let mut solo = slotted(&format!(
            "{THREE}own = {{ clip = 'B', slot = 'left', interrupted_by = {rule} }}"
        ));
        let found = ["two", "high"].map(|rival| {
            solo.respawn(0).play("own").step(0.1).play(rival).step(0.1).is_playing(rival)
        });
        assert_eq!(found, expected, "{rule}");
    }
}

#[test]
fn a_request_ends_after_its_duration() {
    let mut solo = slotted(
        "m = { clip = 'C', slot = 'left', looping = true, duration = 1.2, blend_out = 0.4 }",
    );
    assert_near(solo.play("m").run(1.0).weight("C"), 0.5);
    assert_eq!(solo.run(0.21).heard(MontageEnded), ["m"]);
}

#[test]
fn a_request_ends_when_its_condition_fails() {
    let mut solo = slotted(&format!(
        "{THREE}m = {{ clip = 'B', slot = 'left', while = 'count < 1', blend_out = 0.4 }}"
    ));
    assert_eq!(solo.play("m").run(0.5).set("count", 1).step(0.1).heard(MontageEnded), ["m"]);
    assert_near(solo.weight("B"), 0.75);
    let flag = solo.set("flag", true).variable("flag");
    solo.request("one", |request| request.during(flag));
    assert!(
        solo.run(0.5).is_playing("one") && !solo.set("flag", false).step(0.0).is_playing("one")
    );
}

#[test]
fn animation_changes_no_variable_of_the_host_s() {
    let mut solo = slotted("m = { clip = 'C', slot = 'left', when = 'flag' }");
    assert_eq!(solo.set("flag", true).run(1.0).heard(MontageEnded), ["m"]);
    assert!(solo.get::<bool>("flag"));
}

#[test]
fn at_the_cap_of_live_blends_a_request_waits_its_turn() {
    let mut solo = Solo::new(
        "settings.max_blends = 1
         layers = [{ slot = 's' }]
         montages = { a = { clip = 'B', slot = 's' }, b = { clip = 'D', slot = 's', blend_in = 0.5 },
                      c = { clip = 'E', slot = 's', blend_in = 0.5 } }",
    );
    solo.play("a").step(0.1).play("b").step(0.25).play("c").step(0.25);
    assert_eq!(solo.event(BlendDelayed).name, "c");
    assert!(solo.trace().requests[1].waiting && solo.step(0.1).is_playing("c"));
}

#[test]
fn the_trace_shows_requests_with_their_layers_masks_and_weights_and_who_owns_displacement() {
    let mut solo = Solo::new(
        "masks.upper.from = 'spine'
         clips.Rise.additive = {}
         layers = [{ name = 'locomotion', pose = 'A' }, { slot = 'attack', mask = 'upper' },
                   { slot = 'hit', blend = 'additive' }, { slot = 'cinematic' }]
         [montages]
         swing = { clip = 'B', slot = 'attack', blend_in = 0.2, cause = 'melee' }
         flinch = { clip = 'Rise', slot = 'hit', weight = 0.25 }
         scene = { clip = 'D', slot = 'cinematic', priority = 9 }",
    );
    let scene = solo
        .play("swing")
        .play("flinch")
        .request("scene", |own| own.root_motion(RootMotionPolicy::Own));
    let trace = solo.step(0.1).trace();
    let requests: Vec<_> = trace
        .requests
        .iter()
        .map(|own| (own.montage, own.layer, own.mask, own.weight, own.cause))
        .collect();
    let swing = ("swing", Some(1), Some("upper"), 0.5, "melee");
    assert_eq!(
        requests,
        [("scene", Some(3), None, 1.0, ""), swing, ("flinch", Some(2), None, 0.25, "")]
    );
    assert_eq!(trace.displacement_owner, Some(scene));
}

#[test]
fn a_request_that_makes_no_sense_is_an_error_and_changes_nothing() {
    let mut solo = slotted(THREE);
    let (plain, additive) = (
        Request::new(solo.montage("one")),
        solo.crowd.library().slot(solo.kind, "flinch").unwrap(),
    );
    let senseless = [
        plain.speed(f32::NAN),
        plain.weight(1.5),
        plain.start(-1.0),
        plain.repeat(0),
        plain.duration(f32::NAN),
        plain.blend_in(f32::INFINITY),
        plain.slot(additive),
    ];
    for request in senseless {
        assert!(
            matches!(solo.character_mut().play(request), Err(Error::Argument(_))),
            "{request:?}"
        );
    }
    assert!(solo.step(0.1).events().is_empty());
}

#[test]
fn requests_past_the_limit_are_refused_so_that_the_snapshot_restores() {
    let mut solo = Solo::new("layers = [{ slot = 's' }]\nmontages.m = { clip = 'A', slot = 's' }");
    let montage = solo.crowd.library().montage(solo.kind, "m").unwrap();
    for _ in 0..2 {
        let granted = (0..5_000).filter(|_| solo.character_mut().play(montage).is_ok());
        assert_eq!(granted.count(), throng::limits::REQUESTS);
        let snapshot = solo.crowd.snapshot();
        solo.crowd.restore(&snapshot).unwrap();
        assert!(solo.character_mut().play(montage).is_err());
        assert!(solo.step(0.1).events().contains(&"montage_started m".into()));
    }
}
