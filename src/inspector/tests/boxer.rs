//! A character with two hands, whose drawn pose is easy to work out.

use serde_json::json;

use super::*;
use crate::Detail;
use crate::program::{Frame, Outputs};

pub const BOXER: &str = r#"# A boxer.
format = 1
model = "boxer.gltf"
layers = [{ pose = "Guard" }]

[clips.Guard]   # hands up
sounds = [{ name = "breath", at = 0.5 }]
"#;

/// The hands rest at x = 0.5 and -0.5, a metre up. `Guard` lasts 1 s, and holds both 0.25 higher.
/// `Jab` lasts 2 s. In it the left hand goes forward by half a metre a second, and the morph target
/// that raises its second vertex by 1 gains 0.1 a second.
fn write_boxer(folder: &std::path::Path) {
    let arrays: [(&[f32], usize); 8] = [
        (&[0.0, 0.0, 0.0, 0.0, 0.1, 0.0, 0.0, 0.0, 0.1], 3),
        (&[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0], 3),
        (&[0.0, 1.0], 1),
        (&[0.0, 2.0], 1),
        (&[0.5, 1.25, 0.0, 0.5, 1.25, 0.0], 3),
        (&[-0.5, 1.25, 0.0, -0.5, 1.25, 0.0], 3),
        (&[0.5, 1.0, 0.0, 0.5, 1.0, 1.0], 3),
        (&[0.0, 0.2], 1),
    ];
    let mut numbers = Vec::<f32>::new();
    let accessors = arrays.map(|(own, width)| {
        numbers.extend(own);
        let (start, shape) = ((numbers.len() - own.len()) * 4, if width == 3 { "VEC3" } else { "SCALAR" });
        json!({ "bufferView": 0, "byteOffset": start, "componentType": 5126, "count": own.len() / width, "type": shape })
    });
    let clip = |name: &str, times: usize, tracks: [(usize, &str, usize); 2]| {
        let samplers = tracks.map(|(_, _, values)| json!({ "input": times, "output": values }));
        let channels = [0, 1].map(
            |at| json!({ "sampler": at, "target": { "node": tracks[at].0, "path": tracks[at].1 } }),
        );
        json!({ "name": name, "samplers": samplers, "channels": channels })
    };
    let model = json!({
        "asset": { "version": "2.0" },
        "nodes": [
            { "name": "root", "children": [1, 2] },
            { "name": "hand_l", "mesh": 0, "translation": [0.5, 1, 0] },
            { "name": "hand_r", "mesh": 0, "translation": [-0.5, 1, 0] },
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "targets": [{ "POSITION": 1 }] }] }],
        "animations": [
            clip("Guard", 2, [(1, "translation", 4), (2, "translation", 5)]),
            clip("Jab", 3, [(1, "translation", 6), (1, "weights", 7)]),
        ],
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": numbers.len() * 4 }],
        "buffers": [{ "uri": "boxer.bin", "byteLength": numbers.len() * 4 }],
    });
    fs::write(folder.join("boxer.bin"), bytemuck::cast_slice::<f32, u8>(&numbers)).unwrap();
    fs::write(folder.join("boxer.gltf"), model.to_string()).unwrap();
}

pub fn boxer_files(blueprint: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("boxer.toml");
    write_boxer(folder.path());
    fs::write(&path, blueprint).unwrap();
    (folder, path)
}

impl Session {
    /// Two boxers, of whom the first is selected.
    pub fn boxers(blueprint: &str) -> Self {
        let (folder, path) = boxer_files(blueprint);
        Self::crowd(folder, path, 2).alone()
    }

    pub fn open_clip(&mut self, clip: &str) {
        self.click("Clips");
        self.choose("Clip", clip);
    }

    /// The model-space vertices that a frame draws of the `nth` character: three for each hand.
    pub fn drawn(&self, nth: usize) -> Vec<Vec3> {
        let (mut frame, mut evaluator) = (Frame::new(), crate::cpu::Evaluator::new());
        self.window.state().crowd.write_frame(&Detail::default(), &mut frame).unwrap();
        let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
        let (pose, meshes) = (poses.iter().nth(nth).unwrap(), frame.assets()[0].meshes());
        let of_mesh = |mesh: &crate::asset::AssetMesh| &pose.vertices()[mesh.first_vertex..][..3];
        meshes.iter().flat_map(of_mesh).map(|vertex| vertex.position).collect()
    }

    /// Checks how far the `nth` character's hands are drawn from their rest: up, and forward.
    #[track_caller]
    pub fn assert_hands(&self, nth: usize, left: [f32; 2], right: [f32; 2]) {
        let drawn = self.drawn(nth);
        for (found, x, [up, forward]) in [(drawn[0], 0.5, left), (drawn[3], -0.5, right)] {
            assert!(found.abs_diff_eq(Vec3::new(x, 1.0 + up, forward), 2e-3), "{drawn:?}");
        }
    }
}
