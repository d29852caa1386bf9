//! The humanoid map and the expressions of VRM 0.x, VRM 1.0 and `.vrma`, under their 1.0 names.
//!
//! Exporters fill these extensions loosely, so a bind to a missing morph target is only a warning.

use std::collections::HashMap;

use serde_json::Value;

use super::schema::{Document, index};
use crate::asset::{Expression, ExpressionOverride, Model, Track, Values};
use crate::error::Diagnostic;
use crate::import::Loaded;

/// The presets of 0.x whose names changed.
const RENAMED: [(&str, &str); 14] = [
    ("joy", "happy"),
    ("sorrow", "sad"),
    ("fun", "relaxed"),
    ("a", "aa"),
    ("i", "ih"),
    ("u", "ou"),
    ("e", "ee"),
    ("o", "oh"),
    ("blink_l", "blinkLeft"),
    ("blink_r", "blinkRight"),
    ("lookup", "lookUp"),
    ("lookdown", "lookDown"),
    ("lookleft", "lookLeft"),
    ("lookright", "lookRight"),
];

pub(super) fn import(document: &Document, loaded: &mut Loaded) {
    let extension = |name| document.extensions.get(name);
    let model = &mut loaded.model;
    if let Some(clip) = extension("VRMC_vrm_animation") {
        model.humanoid = bones(clip);
        expression_tracks(clip, model);
    } else if let Some(vrm) = extension("VRMC_vrm") {
        model.humanoid = bones(vrm);
        model.expressions = expressions(vrm).map(|(name, json)| expression(name, json)).collect();
        drop_broken_binds(loaded);
    } else if let Some(vrm) = extension("VRM") {
        model.humanoid = list(&vrm["humanoid"]["humanBones"]).filter_map(old_bone).collect();
        let nodes = document.nodes.iter().enumerate().rev();
        let node_of_mesh = nodes.filter_map(|(index, node)| Some((node.mesh?.0, index))).collect();
        let groups = list(&vrm["blendShapeMaster"]["blendShapeGroups"]);
        model.expressions = groups.map(|group| old_expression(group, &node_of_mesh)).collect();
        drop_broken_binds(loaded);
    }
}

/// Warns of what would move the model's joints in a VRM viewer, and does not here.
pub(super) fn warn_of_unevaluated(document: &Document, warnings: &mut Vec<Diagnostic>) {
    let extensions = &document.extensions;
    let springs = [
        &extensions["VRMC_springBone"]["springs"],
        &extensions["VRM"]["secondaryAnimation"]["boneGroups"],
    ];
    if springs.into_iter().any(|groups| list(groups).next().is_some()) {
        let cause = "they are not evaluated, so hair and clothes move rigidly";
        warnings.push(Diagnostic::new("spring bones", cause));
    }
    let constrained = document.nodes.iter().filter(|node| node.extensions.constraint.is_some());
    if let count @ 1.. = constrained.count() {
        let cause = format!("they are not evaluated, so {count} nodes only follow their parents");
        warnings.push(Diagnostic::new("node constraints", cause));
    }
}

fn list(json: &Value) -> impl Iterator<Item = &Value> {
    json.as_array().into_iter().flatten()
}

fn entries(json: &Value) -> impl Iterator<Item = (&String, &Value)> {
    json.as_object().into_iter().flatten()
}

fn bones(vrm: &Value) -> Vec<(String, usize)> {
    let bones = entries(&vrm["humanoid"]["humanBones"]);
    bones.filter_map(|(name, bone)| Some((name.clone(), index(&bone["node"])?.0))).collect()
}

fn old_bone(bone: &Value) -> Option<(String, usize)> {
    let name = bone["bone"].as_str()?.replace("ThumbProximal", "ThumbMetacarpal");
    Some((name.replace("ThumbIntermediate", "ThumbProximal"), index(&bone["node"])?.0))
}

fn expressions(vrm: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(&vrm["expressions"]["preset"]).chain(entries(&vrm["expressions"]["custom"]))
}

fn expression(name: &str, json: &Value) -> Expression {
    let bind = |bind: &Value| {
        let weight = bind["weight"].as_f64()? as f32;
        Some((index(&bind["node"])?.0, index(&bind["index"])?.0, weight))
    };
    let overrides = |key: &str| match json[key].as_str() {
        Some("block") => ExpressionOverride::Block,
        Some("blend") => ExpressionOverride::Blend,
        _ => ExpressionOverride::None,
    };
    Expression {
        name: name.to_owned(),
        targets: list(&json["morphTargetBinds"]).filter_map(bind).collect(),
        suppresses_blink: overrides("overrideBlink") != ExpressionOverride::None,
        is_binary: json["isBinary"] == true,
        override_mouth: overrides("overrideMouth"),
        override_blink: overrides("overrideBlink"),
        override_look_at: overrides("overrideLookAt"),
    }
}

/// 0.x binds a mesh, not a node, and weighs in percent.
fn old_expression(group: &Value, node_of_mesh: &HashMap<usize, usize>) -> Expression {
    let preset = group["presetName"].as_str().filter(|name| !["", "unknown"].contains(name));
    let renamed = |old| RENAMED.iter().find(|pair| pair.0 == old).map_or(old, |pair| pair.1);
    let bind = |bind: &Value| {
        let node = node_of_mesh.get(&index(&bind["mesh"])?.0).copied().unwrap_or(usize::MAX);
        Some((node, index(&bind["index"])?.0, bind["weight"].as_f64()? as f32 / 100.0))
    };
    let name = match preset.map(renamed).or(group["name"].as_str()).unwrap_or_default() {
        // VRoid wrote it as a custom group before 1.0 made it a preset.
        "Surprised" => "surprised",
        name => name,
    };
    Expression {
        name: name.to_owned(),
        targets: list(&group["binds"]).filter_map(bind).collect(),
        is_binary: group["isBinary"] == true,
        ..Expression::default()
    }
}

fn drop_broken_binds(Loaded { model, warnings, .. }: &mut Loaded) {
    let mut targets = vec![0; model.nodes.len()];
    for mesh in &model.meshes {
        targets[mesh.node] = mesh.morph_targets.len().max(targets[mesh.node]);
    }
    for Expression { name, targets: binds, .. } in &mut model.expressions {
        let before = binds.len();
        binds.retain(|&(node, target, _)| targets.get(node).is_some_and(|&count| target < count));
        if binds.len() < before {
            let cause = "it binds a morph target that does not exist";
            warnings.push(Diagnostic::new(format!("expression \"{name}\""), cause));
        }
    }
}

/// A `.vrma` keys an expression's weight as a node's x. That also becomes the node's morph weight.
fn expression_tracks(clip: &Value, model: &mut Model) {
    let mut is_expression = vec![false; model.nodes.len()];
    for (name, json) in expressions(clip) {
        let Some(node) = index(&json["node"]) else { continue };
        is_expression.get_mut(node.0).into_iter().for_each(|flag| *flag = true);
        let targets = vec![(node.0, 0, 1.0)];
        model.expressions.push(Expression { name: name.clone(), targets, ..Expression::default() });
    }
    let weight = |track: &Track| match &track.values {
        Values::Translation(keys) if is_expression[track.node] => {
            let values = Values::Morph(0, keys.iter().map(|key| key.x).collect());
            Some(Track::new(track.node, track.interpolation, track.times.clone(), values))
        }
        _ => None,
    };
    for animation in &mut model.animations {
        let weights: Vec<Track> = animation.tracks.iter().filter_map(weight).collect();
        animation.tracks.extend(weights);
    }
}
