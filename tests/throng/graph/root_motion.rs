//! Root motion.

use std::f32::consts::TAU;

use throng::asset::{Animation, AssetBuilder, ClipOptions, Values};
use throng::glam::{Quat, Vec3};
use throng::{Crowd, Placement, Spawn};

use super::*;

fn travelling(mode: &str, rest: &str) -> Solo {
    Solo::new(&format!(
        "root_motion = {{ joint = 'root', mode = '{mode}' }}\nmasks.upper.from = 'spine'\n{rest}"
    ))
}

#[track_caller]
fn assert_at(solo: &Solo, x: f32, z: f32) {
    let found = solo.placement.position;
    assert!(found.abs_diff_eq(Vec3::new(x, 0.0, z), 3e-3), "it is at {found}, not at {x}, {z}");
}

#[test]
fn travel_is_published_and_taken_out_of_the_pose() {
    let mut solo = travelling("everything", "layers = [{ pose = 'Arc' }]");
    assert_at(solo.run(0.5), 2.0 - 2_f32.sqrt(), 2_f32.sqrt());
    assert_near((solo.placement.rotation * Vec3::Z).x, 0.5_f64.sqrt());
    assert!(solo.joint("root").abs_diff_eq(Default::default(), 1e-3));
    assert_eq!(solo.character().placement(), Default::default(), "only the host moves it");
}

#[test]
fn without_root_motion_travel_stays_in_the_pose() {
    let opted_out = "root_motion.joint = 'root'\nclips.Stride.root_motion = false\n";
    for keys in ["", opted_out] {
        let mut solo = Solo::new(&format!("{keys}layers = [{{ pose = 'Stride' }}]"));
        assert_at(solo.run(0.5), 0.0, 0.0);
        assert_near(solo.joint("root").translation.z, 1.0);
    }
    assert_at(
        Solo::new("clips.Stride.root_motion.joint = 'root'\nlayers = [{ pose = 'Stride' }]")
            .run(0.5),
        0.0,
        1.0,
    );
}

#[test]
fn it_is_the_weighted_mix_of_the_visible_clips() {
    let moved = |top: &str| {
        let mut solo = travelling(
            "everything",
            &format!("layers = [{{ pose = 'Stride' }}, {{ pose = 'Side', {top} }}]"),
        );
        solo.run(1.0);
        solo
    };
    assert_at(&moved("weight = 0.25"), 0.5, 1.5);
    assert_at(&moved("weight = 1"), 2.0, 0.0);
    assert_at(&moved("mask = 'upper'"), 0.0, 2.0);
}

#[test]
fn it_is_exact_across_wraps_several_loops_in_a_step_and_reverse_play() {
    let arc = |speed: f32| {
        let node = format!(
            "nodes.n = {{ type = 'clip', clip = 'Arc', speed = {speed} }}\nlayers = [{{ pose = 'n' }}]"
        );
        travelling("everything", &node)
    };
    // Four loops are a full circle about (2, 0).
    assert_at(arc(1.0).run(2.0), 4.0, 0.0);
    assert_at(arc(1.0).step(0.3).step(6.7), 2.0, -2.0);
    assert_at(arc(-1.0).run(1.0), 2.0, -2.0);
    assert_at(arc(-1.0).step(0.3).step(6.7), 2.0, 2.0);
}

#[test]
fn straight_travel_follows_its_keys_at_a_steady_speed_or_not() {
    // A clip of one second, whose root is at these places along +Z at these times.
    let going = |times: &[f32], places: &[f32], speed: f32| {
        let mut model = model();
        let places = Values::Translation(places.iter().map(|&z| Vec3::Z * z).collect());
        model.animations[0].tracks.push(model::track(0, times, places));
        let text = format!(
            "root_motion.joint = 'root'\nlayers = [{{ pose = 'n' }}]
             nodes.n = {{ type = 'clip', clip = 'A', speed = {speed} }}"
        );
        let mut crowd = Crowd::new();
        let kind = crate::support::crowds::add(&mut crowd, &text, model).unwrap();
        Solo::of(crowd, kind, Spawn::at(Placement::IDENTITY))
    };
    assert_at(going(&[0.0, 0.5, 1.0], &[0.0, 1.0, 2.0], 1.0).step(0.3).step(2.95), 0.0, 6.5);
    assert_at(going(&[0.0, 0.5, 1.0], &[0.0, 1.0, 2.0], -1.0).step(0.3).step(2.95), 0.0, -6.5);
    assert_at(going(&[0.0, 0.5, 1.0], &[0.0, 0.5, 2.0], 1.0).step(0.3).step(2.95), 0.0, 6.25);
    assert_at(going(&[0.0, 0.5], &[0.0, 2.0], 1.0).step(0.3).step(2.95), 0.0, 7.0);
}

const OVER_A_STRIDE: &str = "layers = [{ pose = 'Stride' }, { slot = 's', weight = 0.5 }, { slot = 'arms', mask = 'upper' }]
    [montages]
    blend = { clip = 'Side', slot = 's' }
    own = { clip = 'Side', slot = 'arms', root_motion = 'own', blend_in = 0.4 }
    ignore = { clip = 'Side', slot = 's', root_motion = 'ignore' }";

#[test]
fn the_setting_is_none_montages_only_or_everything() {
    for (mode, x, z) in [("none", 0.0, 0.0), ("montages", 0.5, 0.0), ("everything", 0.5, 1.5)] {
        assert_at(travelling(mode, OVER_A_STRIDE).play("blend").run(1.0), x, z);
    }
}

#[test]
fn a_request_can_own_blend_or_ignore_it() {
    for (montage, x, z) in [("own", 1.0, 0.0), ("blend", 0.5, 0.5), ("ignore", 0.0, 1.0)] {
        assert_at(travelling("everything", OVER_A_STRIDE).play(montage).run(0.5), x, z);
    }
}

#[test]
fn a_montage_travels_its_whole_way_in_a_step_longer_than_it() {
    assert_at(travelling("montages", OVER_A_STRIDE).play("blend").step(2.0), 0.5, 0.0);
    assert_at(travelling("everything", OVER_A_STRIDE).play("blend").step(2.0), 0.5, 3.5);
}

#[test]
fn the_animation_does_not_care_how_much_of_it_the_host_applies() {
    let [mut free, mut blocked] =
        [(); 2].map(|()| travelling("everything", "layers = [{ pose = 'Arc' }]"));
    for _ in 0..50 {
        let placement = free.step(0.03).placement;
        free.character_mut().set_placement(placement).unwrap();
        assert!(blocked.step(0.03).step.root_motions().eq(free.step.root_motions()));
    }
    assert_eq!(free.program(), blocked.program());
}

#[test]
fn a_roll_over_the_shoulder_keeps_its_heading() {
    let times: Vec<f32> = (0..=30).map(|frame| frame as f32 / 30.0).collect();
    // A whole turn about an axis this far from level, or three fifths of one.
    for (slant, turns) in [(0.0, 1.0), (10.0, 1.0), (-25.0, 1.0), (15.0, 0.6)] {
        let axis = Quat::from_rotation_z(f32::to_radians(slant)) * Vec3::X;
        let roll = times.iter().map(|time| Quat::from_axis_angle(axis, time * turns * TAU));
        let mut model = model::model();
        let tracks = vec![
            model::track(0, &times, Values::Rotation(roll.collect())),
            model::track(0, &[0.0, 1.0], Values::Translation(vec![Vec3::ZERO, Vec3::Z * 3.0])),
        ];
        model.animations.push(Animation::new("Roll", tracks));
        let mut builder = AssetBuilder::new(model).unwrap();
        let mut options = ClipOptions::default();
        options.root_motion = builder.rig().find("root");
        let roll = builder.add_clip(builder.model().animations.len() - 1, options).unwrap();
        let asset = builder.build().unwrap();
        let yaw =
            |step: u8| asset.clip(roll).unwrap().root_at(f32::from(step) / 60.0).yaw.to_degrees();
        for step in 0..60 {
            let turn = yaw(step + 1) - yaw(step);
            assert!(turn.abs() < 4.0, "{turn} degrees in step {step} at a slant of {slant}");
        }
        assert!(turns < 1.0 || yaw(60).abs() < 0.01, "it ends {} degrees off", yaw(60));
    }
}

/// The root goes straight between two places in a second, at a fixed yaw. `keys` is TOML.
fn take(from: Vec3, to: Vec3, yaw: f32, keys: &str, spawn: Spawn) -> Solo {
    let mut model = model();
    let tracks = vec![
        model::track(0, &[0.0, 1.0], Values::Translation(vec![from, to])),
        model::track(0, &[0.0, 1.0], Values::Rotation(vec![Quat::from_rotation_y(yaw); 2])),
    ];
    model.animations.push(Animation::new("Take", tracks));
    let (mut crowd, text) = (Crowd::new(), format!("layers = [{{ pose = 'Take' }}]\n{keys}"));
    let kind = crate::support::crowds::add(&mut crowd, &text, model).unwrap();
    Solo::of(crowd, kind, spawn)
}

#[track_caller]
fn assert_close(found: impl Into<Vec3>, expected: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(expected.into(), 3e-3), "found {found}, expected {expected:?}");
}

#[test]
fn vertical_root_motion_climbs_on_through_loops_at_any_period_and_step() {
    let ways = [
        "root_motion = { joint = 'root', vertical = true }",
        "root_motion.joint = 'root'\nclips.Take.root_motion.vertical = true",
        "clips.Take.root_motion = { joint = 'root', vertical = true }",
    ];
    for (keys, period) in ways.into_iter().zip([1, 7, 60]) {
        let spawn = Spawn::default().update_period(period);
        let mut solo = take(Vec3::ZERO, Vec3::new(0.0, 0.6, 0.2), 0.0, keys, spawn);
        assert_close(solo.run(2.5).placement.position, [0.0, 1.5, 0.5]);
        assert_close(solo.joint("root").translation, [0.0; 3]);
        assert_close(solo.step(3.25).placement.position, [0.0, 3.45, 1.15]);
    }
    let opted_out = format!("{}\nclips.Take.root_motion.vertical = false", ways[0]);
    let mut solo = take(Vec3::ZERO, Vec3::new(0.0, 0.6, 0.2), 0.0, &opted_out, Spawn::default());
    assert_close(solo.run(2.5).placement.position, [0.0, 0.0, 0.5]);
    assert_close(solo.joint("root").translation, [0.0, 0.3, 0.0]);
}

#[test]
fn a_recentered_take_starts_at_the_origin_and_faces_forward() {
    let (from, keys) =
        (Vec3::new(3.0, 2.0, -1.0), "root_motion = { joint = 'root', recenter = true }");
    // It faces +X, so it goes 1 forward and 0.5 to its right.
    let mut solo = take(from, from + Vec3::new(1.0, 0.0, 0.5), TAU / 4.0, keys, Spawn::default());
    assert_close(solo.run(1.5).placement.position, [-0.75, 0.0, 1.5]);
    assert_close(solo.joint("root").translation, [0.0, 2.0, 0.0]);
    assert_close(solo.joint("root").z_axis, [0.0, 0.0, 1.0]);

    let keys = "root_motion = { joint = 'root', recenter = true, vertical = true }";
    let mut standing = take(from, from, 2.5, keys, Spawn::default());
    assert_close(standing.run(0.5).placement.position, [0.0; 3]);
    assert!(standing.joint("root").abs_diff_eq(Default::default(), 1e-3));
}

#[test]
fn a_mirrored_clip_travels_and_turns_the_other_way() {
    let text = "clips.right = { animation = 'Arc', mirror = true }\nlayers = [{ pose = 'right' }]";
    let mut solo = travelling("everything", text);
    assert_at(solo.run(1.0), -2.0, 2.0);
    assert_close(solo.placement.rotation * Vec3::Z, [-1.0, 0.0, 0.0]);
}
