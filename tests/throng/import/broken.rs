//! Broken files are refused, naming the file and the part.

use serde_json::{Value, json};
use throng::import;

use super::builder::{F32, Gltf, assert_mentions};

/// Sets the value at a JSON pointer of a good file. The message must mention `wanted`.
#[track_caller]
fn refused(pointer: &str, value: Value, wanted: &[&str]) {
    let mut file = Gltf::rising();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    file.json.pointer_mut(parent).unwrap()[key] = value;
    assert_mentions(&file.refusal(), &[&["test.glb"], wanted].concat());
}

#[test]
fn cycles_and_shared_children() {
    refused("/nodes/1/children", json!([0]), &["node 0", "cycle"]);
    refused("/nodes/2/children", json!([2]), &["node 2", "cycle"]);
    refused("/nodes/2/children", json!([1]), &["node 1", "both"]);
}

#[test]
fn indices_out_of_range() {
    refused("/nodes/0/children", json!([9]), &["node 0", "child 9"]);
    refused("/nodes/2/mesh", json!(9), &["node 2", "mesh 9"]);
    refused("/nodes/2/skin", json!(9), &["node 2", "skin 9"]);
    refused("/nodes/2/skin", json!(-1), &["nodes[2].skin", "-1"]);
    refused("/skins/0/joints", json!([0, 9]), &["skin 0", "node 9"]);
    refused("/skins/0/joints", json!([0]), &["node 2", "joint 1"]);
    refused(
        "/meshes/0/primitives/0/attributes/POSITION",
        json!(99),
        &["primitive 0", "accessor 99"],
    );
    refused("/meshes/0/primitives/0/material", json!(9), &["primitive 0", "material 9"]);
    refused("/animations/0/channels/0/target/node", json!(9), &["channel 0", "node 9"]);
    refused("/animations/0/channels/0/sampler", json!(9), &["channel 0", "sampler 9"]);
    refused("/accessors/0/bufferView", json!(99), &["accessor 0", "buffer view 99"]);
    refused("/bufferViews/0/buffer", json!(9), &["buffer view 0", "buffer 9"]);
    refused("/scenes", json!([{ "nodes": [9] }]), &["scene 0", "node 9"]);
}

#[test]
fn wrong_types_and_counts() {
    refused("/accessors/0/componentType", json!(5124), &["accessor 0", "5124"]);
    refused("/accessors/0/type", json!("VEC2"), &["POSITION", "VEC2"]);
    refused("/meshes/0/primitives/0/indices", json!(3), &["accessor 3", "unsigned"]);
    refused("/accessors/3/count", json!(0), &["animation 0", "no keys"]);
    refused("/accessors/4/count", json!(1), &["animation 0", "1 values"]);
    refused("/accessors/2/count", json!(2), &["2 WEIGHTS_0"]);
    refused("/animations/0/samplers/0/interpolation", json!("CUBICSPLINE"), &["need 6"]);
    refused("/bufferViews/0/byteStride", json!(4), &["accessor 0", "stride"]);
    refused("/asset/version", json!("1.0"), &["glTF 1.0"]);
}

#[test]
fn counts_of_four_billion() {
    let many = 4_000_000_000_u32;
    refused("/accessors/0/count", json!(many), &["accessor 0", "limit"]);
    refused("/accessors/3/count", json!(many), &["accessor 3", "pass the end"]);
    refused("/bufferViews/0/byteLength", json!(many), &["buffer view 0", "cut off"]);
    let mut file = Gltf::rising();
    file.json["accessors"][3] = json!({ "componentType": F32, "count": many, "type": "SCALAR" });
    assert_mentions(&file.refusal(), &["accessor 3", "limit"]);
}

#[test]
fn one_array_used_over_and_over_cannot_exhaust_memory() {
    let mut file = Gltf::rising();
    file.json["accessors"][4] = json!({ "componentType": F32, "count": 4_000_000, "type": "VEC3" });
    let channel = file.json["animations"][0]["channels"][0].clone();
    file.json["animations"][0]["channels"] = json!(vec![channel; 1000]);
    assert_mentions(&file.refusal(), &["accessor 4", "times its size"]);
}

#[test]
fn morph_targets_with_no_data_cannot_exhaust_memory() {
    let mut file = Gltf::new(json!([{ "mesh": 0 }]));
    file.triangle();
    file.json["accessors"][0] = json!({ "componentType": F32, "count": 300_000, "type": "VEC3" });
    file.primitive()["targets"] = json!(vec![json!({}); 256]);
    assert_mentions(&file.refusal(), &["morph target", "times its size"]);
}

#[test]
fn keys_out_of_order_and_numbers_that_are_not_finite() {
    let cases = [
        ([1.0, 0.5], 0.0, "out of order"),
        ([0.0, f32::NAN], 0.0, "NaN"),
        ([0.0, 1.0], f32::INFINITY, "inf"),
    ];
    for (times, value, wanted) in cases {
        let mut file = Gltf::rising();
        file.track(0, "scale", "LINEAR", &times, &[value; 6]);
        assert_mentions(&file.refusal(), &["animation 0 \"clip\", track 1", wanted]);
    }
    refused("/nodes/0/rotation", json!([1e60, 0, 0, 1]), &["node 0", "finite"]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let glb = Gltf::rising().glb();
    for length in 0..glb.len() {
        let message =
            import::from_glb(&glb[..length], "cut.glb").map(drop).unwrap_err().to_string();
        assert_mentions(&message, &["cut.glb", if length < 4 { "" } else { "cut off" }]);
    }
}

#[test]
fn a_declared_length_is_never_trusted() {
    for (at, length) in [(8, 4), (8, u32::MAX), (12, u32::MAX)] {
        let mut glb = Gltf::rising().glb();
        glb[at..at + 4].copy_from_slice(&length.to_le_bytes());
        assert_mentions(
            &import::from_glb(&glb, "a.glb").map(drop).unwrap_err().to_string(),
            &["GLB"],
        );
    }
}
