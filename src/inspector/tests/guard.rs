//! A small character to inspect. The viewer's tests use it too.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;

pub const GUARD: &str = r#"# A guard.
format = 1
model = "guard.gltf"
layers = [{ pose = "brain" }, { slot = "arm", mask = "top" }]

[variables]
speed = 0.0   # metres a second
doubled = 0.0

[event_graph]
update = ["doubled = speed * 2"]

[masks]
top = { from = "head" }

[clips.Swing]
windows = [{ name = "damage", from = 0.1, to = 0.9 }]

[nodes.move]
type = "blend_space"
axes = [{ input = "speed" }]
samples = [
  { clip = "Walk", at = 1.0 },  # a stroll
  { clip = "Run",  at = 5.0 },
]

[nodes.brain]
type = "state_machine"
states = { idle = "Idle", move = "move" }
transitions = [
  # Setting off.
  { from = "idle", to = "move", when = "speed > 0.2", crossfade = 0.5 },
  { from = "move", to = "idle", when = "speed <= 0.2" },
]

[montages]
swing = { clip = "Swing", slot = "arm" }
"#;

/// Writes a square on two joints, with four clips of one length that raise the upper joint.
pub fn write_model(folder: &Path, seconds: f32) {
    let corners = [
        -0.5, 0.0, 0.0, 0.5, 0.0, 0.0, -0.5, 1.0, 0.0, 0.5, 0.0, 0.0, 0.5, 1.0, 0.0, -0.5, 1.0, 0.0,
    ];
    let numbers = [&corners[..], &[0.0, seconds], &[0.0, 0.0, 0.0, 0.0, 0.1, 0.0]].concat();
    let accessor = |first: usize, count: usize, shape| json!({ "bufferView": 0, "byteOffset": first * 4, "componentType": 5126, "count": count, "type": shape });
    let clips = ["Idle", "Walk", "Run", "Swing"].map(|name| {
        let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "translation" } });
        json!({ "name": name, "samplers": [{ "input": 1, "output": 2 }], "channels": [channel] })
    });
    let model = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "name": "root", "children": [1] }, { "name": "head", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "animations": clips,
        "accessors": [accessor(0, 6, "VEC3"), accessor(18, 2, "SCALAR"), accessor(20, 2, "VEC3")],
        "bufferViews": [{ "buffer": 0, "byteLength": numbers.len() * 4 }],
        "buffers": [{ "uri": "guard.bin", "byteLength": numbers.len() * 4 }],
    });
    fs::write(folder.join("guard.bin"), bytemuck::cast_slice::<f32, u8>(&numbers)).unwrap();
    if !folder.join("guard.gltf").exists() {
        fs::write(folder.join("guard.gltf"), model.to_string()).unwrap();
    }
}

/// Writes the model and a blueprint into a new folder, and gives the blueprint's path.
pub fn write_guard(blueprint: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("guard.toml");
    write_model(folder.path(), 1.0);
    fs::write(&path, blueprint).unwrap();
    (folder, path)
}

/// [`GUARD`] with these replacements, each of which must find its place.
pub fn guard_with(replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(GUARD.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    })
}
