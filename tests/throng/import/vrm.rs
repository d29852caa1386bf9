//! VRM's humanoid maps and expressions.

use serde_json::{Value, json};

use super::builder::{Gltf, assert_mentions};

fn with_a_morph(extensions: Value) -> Gltf {
    let mut file = Gltf::rising();
    file.primitive()["targets"] =
        json!([{ "POSITION": 0, "NORMAL": -1, "extra": { "name": "x" } }]);
    file.json["extensions"] = extensions;
    file
}

#[test]
fn vrm_0_gets_the_names_and_units_of_1() {
    let bones = json!([{ "bone": "hips", "node": 0 }, { "bone": "leftThumbProximal", "node": 1 }, { "bone": "jaw", "node": -1 }]);
    let groups = json!([
        { "name": "Joy", "presetName": "joy", "binds": [{ "mesh": 0, "index": 0, "weight": 50 }] },
        { "name": "Wink", "presetName": "unknown", "binds": [{ "mesh": 0, "index": 7, "weight": 50 }] },
    ]);
    let vrm = json!({ "humanoid": { "humanBones": bones }, "blendShapeMaster": { "blendShapeGroups": groups } });
    let loaded = with_a_morph(json!({ "VRM": vrm })).load();
    assert_eq!(loaded.model.humanoid, [("hips".into(), 0), ("leftThumbMetacarpal".into(), 1)]);
    let expressions: Vec<_> =
        loaded.model.expressions.iter().map(|e| (&*e.name, &*e.targets)).collect();
    assert_eq!(expressions, [("happy", &[(2, 0, 0.5)][..]), ("Wink", &[])]);
    assert_mentions(&loaded.warnings[0].to_string(), &["Wink", "does not exist"]);
}

#[test]
fn vrm_1_has_presets_custom_expressions_and_blink_overrides() {
    let binds = json!([{ "node": 2, "index": 0, "weight": 0.75 }]);
    let expressions = json!({
        "preset": { "happy": { "morphTargetBinds": binds, "overrideBlink": "block" } },
        "custom": { "smirk": { "morphTargetBinds": binds } },
    });
    let vrm = json!({ "humanoid": { "humanBones": { "hips": { "node": 1 } } }, "expressions": expressions });
    let model = with_a_morph(json!({ "VRMC_vrm": vrm })).load().model;
    assert_eq!(model.humanoid, [("hips".into(), 1)]);
    let found: Vec<_> =
        model.expressions.iter().map(|e| (&*e.name, e.targets[0], e.suppresses_blink)).collect();
    assert_eq!(found, [("happy", (2, 0, 0.75), true), ("smirk", (2, 0, 0.75), false)]);
}
