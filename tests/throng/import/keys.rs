//! Keyframes of every kind, from the file to the pose.

use serde_json::json;
use throng::glam::{Quat, Vec3};

use super::builder::{Gltf, I8, assert_mentions};
use super::posed::assert_near;

fn one_track(path: &str, interpolation: &str, times: &[f32], values: &[f32]) -> Gltf {
    let mut file = Gltf::new(json!([{ "mesh": 0 }]));
    file.triangle();
    file.track(0, path, interpolation, times, values);
    file
}

fn turn(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

fn turning(interpolation: &str, keys: &[Quat]) -> Gltf {
    one_track("rotation", interpolation, &[0.0, 1.0], bytemuck::cast_slice(keys))
}

fn rising(interpolation: &str, times: &[f32], heights: &[f32]) -> Gltf {
    let values: Vec<f32> = heights.iter().flat_map(|&y| [0.0, y, 0.0]).collect();
    one_track("translation", interpolation, times, &values)
}

#[test]
fn opposite_signs_take_the_shorter_arc() {
    assert_near(
        turning("LINEAR", &[turn(0.0), -turn(60.0)]).at(0.5).vertex(0),
        turn(30.0) * Vec3::X,
    );
}

#[test]
fn keys_far_apart_turn_at_an_even_speed() {
    assert_near(
        turning("LINEAR", &[turn(0.0), turn(170.0)]).at(0.2).vertex(0),
        turn(34.0) * Vec3::X,
    );
}

#[test]
fn keys_that_are_not_unit_length_are_normalised() {
    let file = turning("LINEAR", &[turn(0.0) * 0.5, turn(90.0) * 3.0]);
    assert_near(file.at(0.5).vertex(0), turn(45.0) * Vec3::X);
}

#[test]
fn rotations_may_be_normalised_bytes() {
    let mut file = turning("LINEAR", &[Quat::IDENTITY; 2]);
    let output = file.normalized("VEC4", I8, &[0_i8, 0, 0, 127, 0, 0, -90, 90]);
    file.json["animations"][0]["samplers"][0]["output"] = output.into();
    assert_near(file.at(1.0).vertex(0), Vec3::NEG_Y);
}

#[test]
fn cubic_tangents_are_scaled_by_the_interval() {
    // Halfway, the leaving tangent adds an eighth of itself times the 4 seconds.
    let file = rising("CUBICSPLINE", &[0.0, 4.0], &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0]);
    assert_near(file.at(2.0).origin(0), [0.0, 1.0, 0.0]);
}

#[test]
fn cubic_rotations_keep_their_signs_and_are_normalised() {
    let flat = Quat::from_array([0.0; 4]);
    let file = turning("CUBICSPLINE", &[flat, turn(0.0), flat, flat, turn(270.0), flat]);
    assert_near(file.at(0.5).vertex(0), turn(135.0) * Vec3::X);
}

#[test]
fn steps_stay_steps_at_their_own_times() {
    let file = rising("STEP", &[0.0, 0.123, 0.131, 0.9], &[0.0, 1.0, 2.0, 3.0]);
    for (time, height) in
        [(0.1229, 0.0), (0.1231, 1.0), (0.1309, 1.0), (0.1311, 2.0), (0.899, 2.0), (0.9, 3.0)]
    {
        assert_near(file.at(time).origin(0), [0.0, height, 0.0]);
    }
}

#[test]
fn a_clip_starts_at_its_first_key_and_clamps_at_both_ends() {
    let file = rising("LINEAR", &[1.0, 3.0], &[1.0, 5.0]);
    for (time, height) in [(0.0, 1.0), (2.0, 3.0), (9.0, 5.0)] {
        assert_near(file.at(time).origin(0), [0.0, height, 0.0]);
    }
    assert_eq!(file.at(0.0).asset.clips().next().unwrap().1.duration(), 2.0);
}

#[test]
fn one_key_or_no_length_is_a_constant_pose() {
    for file in [rising("LINEAR", &[0.5], &[2.0]), rising("LINEAR", &[0.0, 0.0], &[2.0, 2.0])] {
        assert_near(file.at(7.0).origin(0), [0.0, 2.0, 0.0]);
    }
}

#[test]
fn a_constant_track_that_differs_from_rest_is_kept() {
    assert_near(rising("LINEAR", &[0.0, 1.0], &[2.0, 2.0]).at(0.5).origin(0), [0.0, 2.0, 0.0]);
}

#[test]
fn a_clip_thirty_years_long_loads_right() {
    assert_near(rising("LINEAR", &[0.0, 1e9], &[0.0, 2.0]).at(5e8).origin(0), [0.0, 1.0, 0.0]);
}

#[test]
fn pointers_to_nodes_animate_them_and_others_are_warned_of() {
    let mut file = rising("LINEAR", &[0.0, 1.0], &[0.0, 2.0]);
    let channel = |pointer| {
        let extensions = json!({ "KHR_animation_pointer": { "pointer": pointer } });
        json!({ "sampler": 0, "target": { "path": "pointer", "extensions": extensions } })
    };
    let channels = ["/nodes/0/translation", "/materials/0/emissiveFactor"].map(channel);
    file.json["animations"][0]["channels"] = json!(channels);
    let posed = file.at(0.5);
    assert_near(posed.origin(0), [0.0, 1.0, 0.0]);
    assert_mentions(&posed.warnings, &["animation 0", "1 of its channels"]);
}
