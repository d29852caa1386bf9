//! Skins, weights and normals.

use serde_json::json;
use throng::glam::{Mat4, Vec3};

use super::builder::{Gltf, U8, assert_mentions};
use super::posed::assert_near;

/// Joint `n` stands at y = `n`.
fn ladder(sets: &[([u8; 4], [f32; 4])]) -> Gltf {
    let mut file = Gltf::new((0..12).map(|n| json!({ "translation": [0, n, 0] })).collect());
    file.push("nodes", json!({ "mesh": 0, "skin": 0 }));
    file.push("skins", json!({ "joints": (0..12).collect::<Vec<_>>() }));
    file.skinned_triangle(sets);
    file
}

#[test]
fn one_mesh_under_two_skins_uses_each_skins_inverse_binds() {
    let mut file = Gltf::rising();
    let binds = [Mat4::IDENTITY, Mat4::from_translation(Vec3::NEG_Z)].map(|m| m.to_cols_array());
    let binds = file.floats("MAT4", binds.as_flattened());
    file.push("skins", json!({ "joints": [0, 1], "inverseBindMatrices": binds }));
    file.push("nodes", json!({ "mesh": 0, "skin": 1 }));
    let posed = file.at(0.5);
    assert_near(posed.vertex(0), [1.0, 1.0, 0.0]);
    assert_near(posed.vertex(3), [1.0, 1.0, -1.0]);
}

#[test]
fn missing_inverse_binds_are_the_identity() {
    assert_near(ladder(&[([3, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])]).at(0.0).vertex(0), [1.0, 3.0, 0.0]);
}

#[test]
fn eight_influences_are_all_used() {
    let posed = ladder(&[([0, 1, 2, 3], [0.125; 4]), ([4, 5, 6, 7], [0.125; 4])]).at(0.0);
    assert_near(posed.vertex(0), [1.0, 3.5, 0.0]);
    assert_eq!(posed.warnings, "");
}

#[test]
fn past_eight_influences_the_heaviest_are_kept_with_a_warning() {
    let sets = [([0, 1, 2, 3], [0.01; 4]), ([4, 5, 6, 7], [0.12; 4]), ([8, 9, 10, 11], [0.12; 4])];
    let posed = ladder(&sets).at(0.0);
    assert_near(posed.vertex(0), [1.0, 7.5, 0.0]);
    assert_mentions(&posed.warnings, &["node 12", "8"]);
}

#[test]
fn weights_are_divided_by_their_sum() {
    for scale in [0.1, 3.0] {
        let file = ladder(&[([0, 4, 0, 0], [scale, 3.0 * scale, 0.0, 0.0])]);
        assert_near(file.at(0.0).vertex(0), [1.0, 3.0, 0.0]);
    }
}

#[test]
fn quantised_thirds_still_sum_to_one() {
    let mut file = ladder(&[([1, 2, 3, 0], [0.0; 4])]);
    let weights = file.normalized("VEC4", U8, &[84_u8, 84, 84, 0].repeat(3));
    file.primitive()["attributes"]["WEIGHTS_0"] = weights.into();
    (1..4).for_each(|node| file.json["nodes"][node]["translation"] = json!([0, 1000, 0]));
    assert_near(file.at(0.0).vertex(0), [1.0, 1000.0, 0.0]);
}

#[test]
fn zero_or_nan_weights_bind_to_the_first_joint_with_a_warning() {
    for weight in [0.0, f32::NAN] {
        let posed = ladder(&[([5, 1, 2, 3], [weight; 4])]).at(0.0);
        assert_near(posed.vertex(0), [1.0, 5.0, 0.0]);
        assert_mentions(&posed.warnings, &["node 12", "weight"]);
    }
}

#[test]
fn normals_stay_perpendicular_and_outward_under_any_scale() {
    // The triangle lies in x + y + z = 1, so scaled it lies in x/a + y/b + z/c = 1.
    for scale in [Vec3::new(2.0, 1.0, 0.5), Vec3::new(-1.0, 2.0, 1.0)] {
        let mut file = Gltf::rising();
        file.track(1, "scale", "LINEAR", &[0.0, 1.0], [[1.0; 3], scale.to_array()].as_flattened());
        assert_near(file.at(1.0).vertices[0].normal, scale.recip().normalize());
    }
}

#[test]
fn a_joint_scaled_to_nothing_gives_no_nan() {
    let mut file = Gltf::rising();
    file.track(1, "scale", "LINEAR", &[0.0, 1.0], &[1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    let posed = file.at(1.0);
    assert_near(posed.vertex(0), [0.0, 2.0, 0.0]);
    assert!(posed.vertices[0].normal.is_normalized());
}

#[test]
fn cubic_morph_weights_apply_before_skinning() {
    let mut file = Gltf::rising();
    file.json["nodes"][1]["scale"] = json!([2, 2, 2]);
    let targets = [Vec3::X, Vec3::Z]
        .map(|by| json!({ "POSITION": file.floats("VEC3", &by.to_array().repeat(3)) }));
    file.primitive()["targets"] = json!(targets);
    let keys = [[0.0, 0.0], [0.0, 1.0], [0.0, 0.0], [0.0, 0.0], [1.0, 1.0], [0.0, 0.0]];
    file.track(2, "weights", "CUBICSPLINE", &[0.0, 1.0], keys.as_flattened());
    // The first weight is 3t² - 2t³ = 0.15625, and the second stays at 1.
    assert_near(file.at(0.25).vertex(0), [2.3125, 0.5, 2.0]);
}

#[test]
fn strips_and_fans_become_triangles() {
    for (mode, wanted) in [(5, vec![0, 1, 2, 1, 3, 2]), (6, vec![1, 2, 0, 2, 3, 0]), (1, vec![])] {
        let mut file = Gltf::new(json!([{ "mesh": 0 }]));
        let positions = file.floats("VEC3", &[0.0; 12]);
        file.push(
            "meshes",
            json!({ "primitives": [{ "attributes": { "POSITION": positions }, "mode": mode }] }),
        );
        assert_eq!(file.load().model.meshes[0].indices, wanted);
    }
}
