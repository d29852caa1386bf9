//! Stored clips against what their keys mean.

use std::f32::consts::{FRAC_PI_2, TAU};

use throng::asset::*;

use super::*;

fn baked(tracks: Vec<Track>, root_motion: bool) -> Arc<Asset> {
    let mut model = chain(2);
    model.animations.push(Animation::new("clip", tracks));
    let mut builder = AssetBuilder::new(model).unwrap();
    let mut options = ClipOptions::default();
    options.root_motion = builder.rig().find("j0").filter(|_| root_motion);
    builder.add_clip(0, options).unwrap();
    let asset = builder.build().unwrap();
    assert!(clip(&asset).max_error() < 3e-4, "{}", clip(&asset).max_error());
    asset
}

fn clip(asset: &Asset) -> &Clip {
    asset.clips().next().unwrap().1
}

/// The second joint's position.
fn tip(asset: &Asset, time: f32) -> Vec3 {
    matrices(asset, &program(asset, |pose| pose.sample(&at(asset, 0, time))))[1].translation.into()
}

fn along_x(values: &[f32]) -> Values {
    Values::Translation(values.iter().map(|&x| Vec3::X * x).collect())
}

#[test]
fn far_apart_keys_of_any_sign_and_length_turn_at_an_even_speed_the_short_way() {
    let asset = baked(
        vec![linear(0, &[0.0, 1.0], Values::Rotation(vec![Quat::IDENTITY * 2.0, -about_z(170.0)]))],
        false,
    );
    for time in [0.1_f32, 0.25, 0.5, 0.8] {
        let angle = (170.0 * time).to_radians();
        assert_near(tip(&asset, time), [-angle.sin(), angle.cos(), 0.0]);
    }
}

#[test]
fn steps_at_uneven_times_stay_steps() {
    let asset = baked(
        vec![Track::new(
            0,
            Interpolation::Step,
            vec![0.0, 0.137, 0.9, 1.0],
            along_x(&[0.0, 1.0, 5.0, 2.0]),
        )],
        false,
    );
    for (time, x) in [(0.1369, 0.0), (0.137, 1.0), (0.8999, 1.0), (0.9, 5.0), (1.0, 2.0)] {
        assert_near(tip(&asset, time), [x, 1.0, 0.0]);
    }
}

#[test]
fn cubic_tangents_are_scaled_by_the_key_interval() {
    // From 0 at a slope of 3 to 0 at rest, over 2 s: x = 6 u (1 - u)².
    let asset = baked(
        vec![Track::new(
            0,
            Interpolation::Cubic,
            vec![0.0, 2.0],
            along_x(&[0.0, 0.0, 3.0, 0.0, 0.0, 0.0]),
        )],
        false,
    );
    for u in [0.1_f32, 0.33, 0.5, 0.87] {
        assert_near(tip(&asset, 2.0 * u), [6.0 * u * (1.0 - u).powi(2), 1.0, 0.0]);
    }
}

#[test]
fn time_runs_from_the_first_key_and_clamps_at_both_ends() {
    let asset = baked(vec![linear(0, &[0.5, 1.5], along_x(&[1.0, 3.0]))], false);
    assert_eq!((clip(&asset).start(), clip(&asset).duration()), (0.5, 1.0));
    for (time, x) in [(-4.0, 1.0), (0.25, 1.5), (9.0, 3.0)] {
        assert_near(tip(&asset, time), [x, 1.0, 0.0]);
    }
}

#[test]
fn one_key_that_differs_from_rest_is_a_constant_pose_of_no_length() {
    let asset = baked(vec![linear(0, &[0.7], along_x(&[2.0]))], false);
    assert_eq!(clip(&asset).duration(), 0.0);
    assert_near(tip(&asset, 3.0), [2.0, 1.0, 0.0]);
}

#[test]
fn a_clip_thirty_years_long_is_small_and_keeps_its_first_second() {
    let asset = baked(vec![linear(0, &[0.0, 0.5, 1e9], along_x(&[0.0, 1.0, 3.0]))], false);
    assert!(clip(&asset).bytes() < 1024);
    assert_near(tip(&asset, 0.25), [0.5, 1.0, 0.0]);
    assert_near(tip(&asset, 5e8), [2.0, 1.0, 0.0]);
}

#[test]
fn travel_too_long_for_sixteen_bits_keeps_its_precision() {
    let times: Vec<f32> = (0..=30).map(|frame| frame as f32 / 30.0).collect();
    let asset = baked(
        vec![linear(
            0,
            &times,
            along_x(&times.iter().map(|time| 200.0 * time * time).collect::<Vec<_>>()),
        )],
        false,
    );
    assert_near(tip(&asset, 0.1), [2.0, 1.0, 0.0]);
}

#[test]
fn a_moving_rotation_costs_six_bytes_a_frame_and_a_still_one_nothing() {
    let bytes = |frames: usize| {
        let times: Vec<f32> = (0..frames).map(|frame| frame as f32 / 30.0).collect();
        let turning = Values::Rotation(times.iter().map(|&time| about_z(40.0 * time)).collect());
        let tracks = vec![
            linear(0, &times, turning),
            linear(1, &times, Values::Rotation(vec![about_z(10.0); frames])),
        ];
        clip(&baked(tracks, false)).bytes()
    };
    assert_eq!(bytes(60) - bytes(30), 6 * 30);
}

#[test]
fn root_motion_leaves_height_in_the_pose_and_counts_yaw_past_a_full_turn() {
    let times: Vec<f32> = (0..=5).map(|key| key as f32).collect();
    let spin = Values::Rotation(
        times.iter().map(|time| Quat::from_rotation_y(time * FRAC_PI_2)).collect(),
    );
    let travel = Values::Translation(
        times.iter().map(|&time| Vec3::new(time, 0.1 * time, 2.0 * time)).collect(),
    );
    let asset = baked(vec![linear(0, &times, spin), linear(0, &times, travel)], true);
    let end = clip(&asset).root_at(5.0);
    assert_near([end.x, end.z, end.yaw], [5.0, 10.0, TAU + FRAC_PI_2]);
    let root = matrices(&asset, &program(&asset, |pose| pose.sample(&at(&asset, 0, 2.5))))[0];
    assert_near(root.translation, [0.0, 0.25, 0.0]);
    assert_near(root.z_axis, [0.0, 0.0, 1.0]);
}
