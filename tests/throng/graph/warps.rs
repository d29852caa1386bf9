//! Motion warping, and what a montage has left.

use std::f32::consts::{FRAC_PI_2, PI};

use throng::asset::{Animation, Values};
use throng::blueprint::{Blueprint, Layer, Montage, Source, Variable, Warp};
use throng::glam::Vec3;
use throng::{Crowd, Placement, Spawn};

use super::*;

const GOAL: Vec3 = Vec3::new(3.0, 0.0, 4.0);

/// `Lunge` stands for 0.25 s, goes 1 along +Z in 0.5 s, and stands again. `Leap` rises 1 as it goes 2.
/// `Overshoot` goes 2, and comes back to 1.5.
fn blueprint(montage: &str) -> Source {
    let mut model = model();
    let places =
        |places: &[[f32; 3]]| Values::Translation(places.iter().map(|&own| own.into()).collect());
    let lunge = places(&[[0.0; 3], [0.0; 3], [0.0, 0.0, 1.0], [0.0, 0.0, 1.0]]);
    let leap = places(&[[0.0; 3], [0.0, 1.0, 2.0]]);
    model
        .animations
        .push(Animation::new("Lunge", vec![model::track(0, &[0.0, 0.25, 0.75, 1.0], lunge)]));
    model.animations.push(Animation::new("Leap", vec![model::track(0, &[0.0, 1.0], leap)]));
    let overshoot = places(&[[0.0; 3], [0.0, 0.0, 2.0], [0.0, 0.0, 1.5]]);
    let overshoot = model::track(0, &[0.0, 0.5, 1.0], overshoot);
    model.animations.push(Animation::new("Overshoot", vec![overshoot]));
    let text = format!(
        "format = 1\nroot_motion.joint = 'root'\nclips.Leap.root_motion.vertical = true
         variables = {{ goal = [3, 0, 4], foe = [0, 0, 0] }}\nvariants = {{ plain = {{}}, big.scale = 2 }}
         layers = [{{ pose = 'A' }}, {{ slot = 's' }}]\nmontages.go = {{ slot = 's', {montage} }}"
    );
    Source::new("test", Blueprint::parse(&text, "test.toml").unwrap(), model).unwrap()
}

/// One character that is moved by its root motion, and has been asked to play `go`.
fn going(montage: &str, period: u32) -> Solo {
    let mut crowd = Crowd::new();
    let kind = crowd.add(blueprint(montage)).unwrap_or_else(|error| panic!("{error}"));
    let mut solo = Solo::of(crowd, kind, Spawn::default().update_period(period));
    solo.run(0.1).play("go");
    solo
}

fn follow(solo: &mut Solo, steps: u32, dt: f32) -> Placement {
    for _ in 0..steps {
        solo.step(dt);
        solo.crowd.apply_root_motion(&solo.step);
    }
    solo.character().placement()
}

#[track_caller]
fn assert_at(found: Placement, position: impl Into<Vec3>, yaw: f32) {
    let expected = Placement::new(position.into(), yaw);
    let is_near = found.position.abs_diff_eq(expected.position, 1e-3)
        && (found.rotation * Vec3::Z).abs_diff_eq(expected.rotation * Vec3::Z, 1e-3);
    assert!(is_near, "{found:?} is not {expected:?}");
}

#[test]
fn it_ends_on_the_target_at_any_step_and_period() {
    let cases = [
        ("clip = 'Stride', blend_in = 0.3, blend_out = 0.3", 0.0),
        ("clip = 'Arc'", FRAC_PI_2),
        ("clip = 'Arc', speed = -1.5", -FRAC_PI_2),
        ("clip = 'Arc', repeat = 2, speed = 2", PI),
        ("clip = 'Arc', start = 0.5, hold = true", FRAC_PI_2 / 2.0),
        ("clip = 'Arc', looping = true, duration = 1.5", 1.5 * FRAC_PI_2),
        ("clip = 'Lunge', inertialize = 0.2", 0.0),
        ("clip = 'B'", 0.0),
    ];
    for (keys, yaw) in cases {
        for (steps, period) in [(1, 1), (3, 20), (7, 1), (150, 1), (150, 20)] {
            let mut solo = going(&format!("{keys}, warp.target = 'goal'"), period);
            assert_at(follow(&mut solo, steps, 2.5 / steps as f32), GOAL, yaw);
        }
    }
}

#[test]
fn the_way_there_is_the_same_at_any_step() {
    for steps in [1, 2, 50] {
        let mut solo = going("clip = 'Arc', warp = { target = 'goal', facing = 0 }", 1);
        // Turned by -90 degrees and laid back from the goal, the arc starts at (5, 2) and is at
        // (5 - sqrt 2, 4 - sqrt 2) halfway. Half of the first gap of (5, 2) is left.
        let root = 2_f32.sqrt();
        assert_at(follow(&mut solo, steps, 0.5 / steps as f32), [2.5 - root, 0.0, 3.0 - root], 0.0);
    }
}

#[test]
fn it_moves_only_while_its_clip_does() {
    let mut solo = going("clip = 'Lunge', warp.target = 'goal'", 1);
    for share in [0.0, 0.5, 1.0, 1.0] {
        assert_at(follow(&mut solo, 10, 0.025), GOAL * share, 0.0);
    }
}

#[test]
fn it_follows_a_target_that_moves_and_makes_up_for_a_host_that_holds_it_back() {
    for (clip, period) in [("Stride", 1), ("Lunge", 30)] {
        let mut solo = going(&format!("clip = '{clip}', warp.target = 'goal'"), period);
        solo.step(0.05).step(0.05);
        for step in 3..=20 {
            solo.set("goal", GOAL - Vec3::X * 0.1 * step as f32);
            let from = solo.character().placement().position;
            assert!(
                follow(&mut solo, 1, 0.05).position.distance(from) < 0.6,
                "it jumps in step {step}"
            );
        }
        assert_at(follow(&mut solo, 5, 0.05), [1.0, 0.0, 4.0], 0.0);
    }
}

#[test]
fn the_target_is_in_the_world_whatever_the_placement_and_size() {
    let mut solo = going("clip = 'Arc', warp = { target = 'goal', facing = 'foe' }", 1);
    let big = solo.crowd.library().variant(solo.kind, "big").unwrap();
    let start = Placement { scale: 1.5, ..Placement::new(Vec3::new(-5.0, 7.0, 1.0), 2.0) };
    solo.character_mut().set_variant(big).unwrap();
    solo.character_mut().teleport(start).unwrap();
    solo.set("foe", GOAL - Vec3::X);
    assert_at(follow(&mut solo, 11, 0.1), GOAL.with_y(7.0), -FRAC_PI_2);
}

#[test]
fn it_can_face_its_own_target() {
    for steps in [1, 40] {
        let mut solo = going("clip = 'Lunge', warp = { target = 'goal', facing = 'goal' }", 1);
        assert_at(follow(&mut solo, steps, 1.0 / steps as f32), GOAL, 3_f32.atan2(4.0));
    }
}

#[test]
fn passing_the_target_that_it_faces_does_not_turn_it_round() {
    let mut solo = going("clip = 'Overshoot', warp = { target = 'goal', facing = 'goal' }", 1);
    solo.set("goal", Vec3::Z * 1.5);
    assert_at(follow(&mut solo, 20, 0.025), [0.0, 0.0, 2.0], 0.0);
    assert_at(follow(&mut solo, 10, 0.025), [0.0, 0.0, 1.75], 0.0);
    assert_at(follow(&mut solo, 20, 0.025), [0.0, 0.0, 1.5], 0.0);
}

#[test]
fn a_loop_that_ends_on_a_whole_repeat_bends_that_repeat_at_any_step() {
    // After arriving halfway through its last repeat, the clip goes 1 further.
    let cases = [
        ("from = 0.5", 1, 0.0),
        ("to = 0.5", 1, 1.0),
        ("to = 0.5", -1, 0.0),
        ("from = 0.5", -1, -1.0),
    ];
    for (stretch, speed, beyond) in cases {
        for rate in [4, 30, 50, 60, 144] {
            let keys = format!(
                "clip = 'Stride', looping = true, duration = 2, speed = {speed}, warp = {{ target = 'goal', {stretch} }}"
            );
            let end = follow(&mut going(&keys, 1), 3 * rate, 1.0 / rate as f32);
            assert_at(end, GOAL + Vec3::Z * beyond, 0.0);
        }
    }
}

#[test]
fn a_stretch_that_never_plays_is_warned_of() {
    let cases = [
        ("start = 0.5", "to = 0.4", true),
        ("duration = 0.25", "from = 0.3", true),
        ("looping = true, duration = 2.25", "from = 0.3", true),
        ("speed = -1, duration = 0.25", "to = 0.7", true),
        ("start = 0.5, repeat = 2", "to = 0.4", false),
        ("looping = true, duration = 2", "from = 0.3", false),
    ];
    for (keys, stretch, is_warned) in cases {
        let (mut crowd, warp) = (Crowd::new(), format!("{{ target = 'goal', {stretch} }}"));
        let kind =
            crowd.add(blueprint(&format!("clip = 'Stride', {keys}, warp = {warp}"))).unwrap();
        let mut warnings = crowd.library().info(kind).unwrap().warnings.iter();
        assert_eq!(
            warnings.any(|own| own.to_string().contains("nothing is bent")),
            is_warned,
            "{keys}"
        );
    }
}

#[test]
fn height_is_warped_only_for_vertical_root_motion() {
    for (clip, height) in [("Leap", 2.5), ("Stride", 0.0)] {
        let mut solo = going(&format!("clip = '{clip}', warp.target = 'goal + vec(0, 2.5, 0)'"), 1);
        assert_at(follow(&mut solo, 4, 0.3), GOAL.with_y(height), 0.0);
    }
}

#[test]
fn outside_its_stretch_the_clip_is_as_it_was_made() {
    let keys = "clip = 'Stride', warp = { target = 'goal', facing = 90, from = 0.25, to = 0.75 }";
    let mut solo = going(keys, 8);
    assert_at(follow(&mut solo, 5, 0.05), [0.0, 0.0, 0.5], 0.0);
    assert_at(follow(&mut solo, 10, 0.05), GOAL, FRAC_PI_2);
    assert_at(follow(&mut solo, 10, 0.05), GOAL + Vec3::X * 0.5, FRAC_PI_2);
    assert_at(follow(&mut going(keys, 1), 1, 1.0), GOAL + Vec3::X * 0.5, FRAC_PI_2);
    let backwards = format!("{keys}, speed = -1");
    assert_at(follow(&mut going(&backwards, 1), 4, 0.3), GOAL - Vec3::X * 0.5, FRAC_PI_2);
}

#[test]
fn it_goes_no_further_than_its_most_distance_through_a_snapshot_and_a_reload() {
    let keys = "clip = 'Stride', warp = { target = 'goal', max_distance = 2.5 }";
    let mut solo = going(keys, 4);
    follow(&mut solo, 4, 0.1);
    let snapshot = solo.crowd.snapshot();
    let straight = follow(&mut solo, 7, 0.1);
    assert_at(straight, GOAL / 2.0, 0.0);
    solo.crowd.restore(&snapshot).unwrap();
    assert_eq!(follow(&mut solo, 7, 0.1), straight);
    solo.crowd.restore(&snapshot).unwrap();
    solo.crowd.reload(solo.kind, blueprint(keys)).unwrap();
    assert_at(follow(&mut solo, 7, 0.1), GOAL / 2.0, 0.0);
    assert_at(follow(solo.play("go"), 11, 0.1), GOAL, 0.0);
    let far = follow(solo.set("goal", Vec3::X * 1e37).play("go"), 11, 0.1);
    assert_at(far, GOAL + Vec3::X * 2.5, 0.0);
}

#[test]
fn an_interrupted_warp_stops_where_it_is() {
    let mut solo = going("clip = 'Stride', warp.target = 'goal'", 1);
    follow(&mut solo, 5, 0.1);
    assert_at(follow(solo.stop("go"), 10, 0.1), GOAL / 2.0, 0.0);
}

#[test]
fn a_warp_can_be_built_in_code() {
    let (mut blueprint, mut montage, mut layer) = <(Blueprint, Montage, Layer)>::default();
    (montage.clip, montage.slot, montage.warp) = ("A".into(), "s".into(), Some(Warp::new("goal")));
    layer.slot = Some("s".into());
    blueprint.layers.push(layer);
    blueprint.montages.insert("go".into(), montage);
    blueprint.variables.insert("goal".into(), Variable::Vector(GOAL.into()));
    let mut crowd = Crowd::new();
    let kind = crowd.add(Source::new("test", blueprint, model()).unwrap()).unwrap();
    assert_at(follow(Solo::of(crowd, kind, Spawn::default()).play("go"), 1, 0.25), GOAL / 4.0, 0.0);
}

#[test]
fn time_and_travel_left_are_read_awake_or_asleep() {
    let left = |keys: &str, period| {
        let mut solo = going(keys, period);
        assert_eq!(solo.character().progress(solo.montage("go")).unwrap(), None);
        let placement = follow(&mut solo, 25, 0.01);
        assert_eq!(solo.step.stepped(), usize::from(period == 1 || keys.contains("warp")));
        let progress = solo.character().progress(solo.montage("go")).unwrap().unwrap();
        assert_eq!(solo.trace().requests[0].progress, Some(progress));
        (progress.time, progress.time_left, progress.travel_left.apply(placement))
    };
    for period in [1, 100] {
        let (time, time_left, end) = left("clip = 'Arc', speed = 2, repeat = 2", period);
        assert_near(time, 0.5);
        assert_near(time_left, 0.75);
        assert_at(end, [4.0, 0.0, 0.0], PI);

        let (_, time_left, end) = left("clip = 'Stride', looping = true", period);
        assert_eq!(time_left, f32::INFINITY);
        assert_at(end, [0.0, 0.0, 2.0], 0.0);

        let (_, time_left, end) =
            left("clip = 'Stride', duration = 0.5, warp.target = 'goal'", period);
        assert_near(time_left, 0.25);
        assert_at(end, GOAL, 0.0);
    }
}

#[test]
fn mistakes_in_a_warp_are_told() {
    let mistakes = [
        ("warp.target = 'gaol'", "`goal`"),
        ("warp.target = '1'", "montages.go.warp.target"),
        ("warp = { target = 'goal', facing = 'true' }", "montages.go.warp.facing"),
        ("warp = { target = 'goal', to = 2 }", "outside the clip"),
        ("warp = { target = 'goal', from = 0.5, to = 0.5 }", "covers no time"),
        ("warp = { target = 'goal', max_distance = -1 }", "more than 0"),
        ("warp.target = 'goal', looping = true", "never arrives"),
        ("warp.target = 'goal', root_motion = 'ignore'", "ignores root motion"),
    ];
    for (keys, wanted) in mistakes {
        let error = Crowd::new().add(blueprint(&format!("clip = 'Stride', {keys}"))).unwrap_err();
        assert!(error.to_string().contains(wanted), "{keys}: {error}");
    }
}
