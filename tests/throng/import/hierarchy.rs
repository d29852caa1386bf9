//! Nodes and scenes as exporters arrange them.

use serde_json::json;
use throng::glam::{Mat4, Quat, Vec3};

use super::builder::{Gltf, QUARTER_TURN_Z, assert_mentions};
use super::posed::{Stage, assert_near};

#[test]
fn ancestors_that_are_not_joints_are_evaluated() {
    let mut file = Gltf::rising();
    file.json["nodes"][0]["children"] = json!([4]);
    file.push(
        "nodes",
        json!({ "children": [0], "rotation": QUARTER_TURN_Z, "scale": [100, 100, 100] }),
    );
    file.push("nodes", json!({ "children": [1], "scale": [0.01, 0.01, 0.01] }));
    // (1, 0, 0) rises to (1, 1, 0), and is turned a quarter.
    assert_near(file.at(0.5).vertex(0), [-1.0, 1.0, 0.0]);
}

#[test]
fn the_transform_of_a_skinned_mesh_is_ignored() {
    let mut file = Gltf::rising();
    file.json["nodes"][2]["translation"] = json!([50, 0, 0]);
    assert_near(file.at(0.5).vertex(0), [1.0, 1.0, 0.0]);
}

#[test]
fn children_may_come_first_under_several_roots() {
    let mut file = Gltf::new(json!([
        { "translation": [0, 1, 0] },
        { "translation": [0, 0, 4] },
        { "translation": [2, 0, 0], "children": [0] },
        { "mesh": 0, "skin": 0 },
    ]));
    file.skinned_triangle(&[([0, 1, 0, 0], [0.5, 0.5, 0.0, 0.0])]);
    file.push("skins", json!({ "joints": [0, 1, 2] }));
    assert_near(file.at(0.0).vertex(0), [2.0, 0.5, 2.0]);
}

fn two_scenes() -> Gltf {
    let mut file = Gltf::new(json!([{ "mesh": 0 }, { "mesh": 0, "translation": [5, 0, 0] }, {}]));
    file.triangle();
    file.json["scenes"] = json!([{ "nodes": [2] }, { "nodes": [0] }, { "nodes": [1] }]);
    file
}

#[test]
fn only_the_default_scene_is_shown() {
    let mut file = two_scenes();
    file.json["scene"] = 2.into();
    let posed = file.at(0.0);
    assert_eq!(posed.vertices.len(), 3);
    assert_near(posed.vertex(0), [6.0, 0.0, 0.0]);
    assert_mentions(&posed.warnings, &["node 0", "not in the scene"]);
}

#[test]
fn with_no_default_scene_the_first_with_a_mesh_is_shown() {
    assert_near(two_scenes().at(0.0).vertex(0), [1.0, 0.0, 0.0]);
}

#[test]
fn a_scene_without_nodes_shows_everything() {
    let mut file = two_scenes();
    file.json["scenes"] = json!([{}]);
    assert_eq!(file.at(0.0).vertices.len(), 6);
}

#[test]
fn a_rigid_mesh_follows_its_joint() {
    let mut file = Gltf::rising();
    file.triangle();
    file.json["nodes"][1]["children"] = json!([3]);
    file.push("nodes", json!({ "mesh": 1, "translation": [0, 0, 3] }));
    assert_near(file.at(0.5).vertex(3), [1.0, 1.0, 3.0]);
}

#[test]
fn joint_attributes_without_a_skin_follow_their_node() {
    let mut file = Gltf::rising();
    file.json["nodes"][2] = json!({ "mesh": 0, "translation": [0, 0, 3] });
    assert_near(file.at(0.5).vertex(0), [1.0, 0.0, 3.0]);
}

#[test]
fn matrices_with_zero_or_negative_scale_are_split_exactly() {
    let rotation = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 1.0);
    for scale in
        [[0.0, 2.0, 3.0], [1.0, 0.0, 0.0], [0.0, 0.0, 2.0], [0.0; 3], [-1.0, 2.0, 3.0], [-1.0; 3]]
    {
        let matrix = Mat4::from_scale_rotation_translation(scale.into(), rotation, Vec3::Y);
        let mut file = Gltf::new(json!([{ "mesh": 0, "matrix": matrix.to_cols_array() }]));
        file.triangle();
        let posed = file.at(0.0);
        for (corner, axis) in Vec3::AXES.into_iter().enumerate() {
            assert_near(posed.vertex(corner), matrix.transform_point3(axis));
            assert!(posed.vertices[corner].normal.is_normalized());
        }
        assert_eq!(posed.warnings, "");
    }
}

#[test]
fn shear_in_a_matrix_is_warned_of() {
    let file = Gltf::new(json!([{ "matrix": [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1] }]));
    assert_mentions(&file.load().warnings[0].to_string(), &["test.glb", "node 0", "shear"]);
}

#[test]
fn tracks_bind_by_index_whatever_the_names() {
    let mut file = Gltf::rising();
    file.json["nodes"][0]["name"] = "bone".into();
    file.json["nodes"][1]["name"] = "bone".into();
    file.json["nodes"][2]["name"] = json!(null);
    let posed = file.at(0.5);
    assert_near(posed.origin(0), [0.0; 3]);
    assert_near(posed.origin(1), [0.0, 1.0, 0.0]);
}

#[test]
fn a_file_of_clips_needs_no_skin_or_mesh() {
    let mut file = Gltf::new(json!([{}]));
    file.track(0, "translation", "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 4.0, 0.0, 0.0]);
    assert_near(file.at(0.25).origin(0), [1.0, 0.0, 0.0]);
}

#[test]
fn scales_that_overflow_are_refused_even_on_bones_of_no_length() {
    let chain = (1..5).map(|child| json!({ "children": [child] }));
    let mut file = Gltf::new(chain.chain([json!({ "mesh": 0 })]).collect());
    file.triangle();
    for node in 0..5 {
        file.track(node, "scale", "LINEAR", &[0.0], &[1e11; 3]);
    }
    let refusal = Stage::new(file.load().model, [0]).map(drop).unwrap_err();
    assert_mentions(&refusal.to_string(), &["more than a float holds"]);
}
