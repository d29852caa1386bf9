//! VRM expressions by the specification, from clips and from the face.

use serde_json::{Value, json};
use throng::glam::Vec3;
use throng::program::{Frame, Outputs};
use throng::{Crowd, Detail, Spawn, Step, cpu};

use super::builder::{Gltf, assert_mentions};
use super::posed::assert_near;
use super::retarget::project;

/// A VRM whose morph targets move its first vertex along X, Y and Z. The third is called `happy`.
/// Each expression is given with the target that it binds, and its other keys.
fn avatar(expressions: &[(&str, usize, Value)]) -> Gltf {
    let mut file = Gltf::new(json!([{ "name": "hips", "children": [1] }, { "mesh": 0 }]));
    let positions = file.floats("VEC3", &[0.0; 9]);
    let targets = Vec3::AXES
        .map(|axis| json!({ "POSITION": file.floats("VEC3", &axis.to_array().repeat(3)) }));
    let primitive = json!({ "attributes": { "POSITION": positions }, "targets": targets });
    file.push(
        "meshes",
        json!({ "primitives": [primitive], "extras": { "targetNames": ["x", "y", "happy"] } }),
    );
    let expression = |(name, target, keys): &(&str, usize, Value)| {
        let mut keys = keys.clone();
        keys["morphTargetBinds"] = json!([{ "node": 1, "index": target, "weight": 1 }]);
        (name.to_string(), keys)
    };
    let presets: Value = expressions.iter().map(expression).collect();
    let bones = json!({ "humanBones": { "hips": { "node": 0 } } });
    file.json["extensions"] =
        json!({ "VRMC_vrm": { "humanoid": bones, "expressions": { "preset": presets } } });
    file
}

/// The first vertex, with some weights keyed by a `.vrma` and others set by the face.
fn vertex(model: &Gltf, keyed: &[(&str, f32)], by_face: &[(&str, f32)]) -> Vec3 {
    let (mut clips, mut presets) = (Gltf::new(json!([{ "name": "hips" }])), json!({}));
    clips.slide(0, Vec3::ZERO, Vec3::ZERO);
    for &(name, weight) in keyed {
        let node = clips.push("nodes", json!({}));
        clips.slide(node, Vec3::X * weight, Vec3::X * weight);
        presets[name] = json!({ "node": node });
    }
    let bones = json!({ "humanBones": { "hips": { "node": 0 } } });
    clips.json["extensions"] = json!({ "VRMC_vrm_animation": { "humanoid": bones, "expressions": { "preset": presets } } });
    let weights: String =
        by_face.iter().map(|(name, weight)| format!("weights.{name} = {weight}\n")).collect();
    let text = format!(
        "clip_files = ['clips']\nlayers = [{{ pose = 'Wave' }}]\n[face]\nblink.expression = []\n{weights}"
    );
    let folder = project(model, &clips, &text);
    let (mut crowd, mut frame, mut evaluator) = (Crowd::new(), Frame::new(), cpu::Evaluator::new());
    let kind = crowd.load(folder.path().join("a.toml")).unwrap();
    crowd.spawn(kind, Spawn::default()).unwrap();
    crowd.update(0.5, &mut Step::new()).unwrap();
    crowd.write_frame(&Detail::default(), &mut frame).unwrap();
    let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
    poses.get(0).unwrap().vertices()[0].position
}

/// Checks two weights, whichever of the clip and the face gives each.
#[track_caller]
fn assert_shows(model: &Gltf, weights: [(&str, f32); 2], wanted: [f32; 3]) {
    for split in 0..=2 {
        assert_near(vertex(model, &weights[..split], &weights[split..]), wanted);
    }
}

#[test]
fn expressions_add_up_on_a_shared_target_and_win_over_a_target_of_their_name() {
    let model = avatar(&[("happy", 0, json!({})), ("sad", 0, json!({}))]);
    assert_shows(&model, [("happy", 0.6), ("sad", 0.1)], [0.7, 0.0, 0.0]);
}

#[test]
fn an_expressions_weight_is_clamped() {
    let model = avatar(&[("happy", 0, json!({})), ("sad", 1, json!({}))]);
    assert_near(vertex(&model, &[("happy", 1.5), ("sad", -0.5)], &[]), [1.0, 0.0, 0.0]);
    assert_near(vertex(&model, &[("happy", 0.75)], &[("happy", 0.75)]), [1.0, 0.0, 0.0]);
}

#[test]
fn a_binary_expression_shows_fully_above_a_half() {
    let model = avatar(&[
        ("happy", 0, json!({ "isBinary": true })),
        ("sad", 1, json!({ "isBinary": true })),
    ]);
    assert_shows(&model, [("happy", 0.3), ("sad", 0.6)], [0.0, 1.0, 0.0]);
}

#[test]
fn overrides_block_or_fade_their_own_group() {
    for (key, name) in
        [("overrideMouth", "aa"), ("overrideBlink", "blinkLeft"), ("overrideLookAt", "lookUp")]
    {
        for (kind, left) in [("none", 0.8), ("block", 0.0), ("blend", 0.6)] {
            let model = avatar(&[("happy", 0, json!({ key: kind })), (name, 1, json!({}))]);
            assert_shows(&model, [("happy", 0.25), (name, 0.8)], [0.25, left, 0.0]);
        }
    }
    let model = avatar(&[
        ("happy", 0, json!({ "overrideBlink": "block" })),
        ("aa", 1, json!({ "overrideMouth": "block" })),
    ]);
    assert_shows(&model, [("happy", 1.0), ("aa", 1.0)], [1.0, 1.0, 0.0]);
}

#[test]
fn binary_expressions_override_and_are_overridden_wholly() {
    let blend = json!({ "overrideBlink": "blend" });
    let model = avatar(&[("happy", 0, blend), ("blink", 1, json!({ "isBinary": true }))]);
    assert_shows(&model, [("happy", 0.1), ("blink", 1.0)], [0.1, 0.0, 0.0]);
    let model = avatar(&[
        ("happy", 0, json!({ "overrideBlink": "block", "isBinary": true })),
        ("blink", 1, json!({})),
    ]);
    assert_shows(&model, [("happy", 0.4), ("blink", 1.0)], [0.0, 1.0, 0.0]);
}

#[test]
fn spring_bones_and_constraints_are_warned_of() {
    let mut model = avatar(&[]);
    assert_eq!(model.load().warnings, []);
    model.json["extensions"]["VRMC_springBone"] = json!({ "springs": [{}] });
    model.json["nodes"][1]["extensions"] = json!({ "VRMC_node_constraint": {} });
    assert_mentions(
        &model.at(0.0).warnings,
        &["spring bones", "node constraints", "not evaluated"],
    );
}
