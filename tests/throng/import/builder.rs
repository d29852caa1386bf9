//! Builds small glTF files.

use serde_json::{Value, json};
use throng::import::{self, Loaded};

use super::posed::Posed;

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const F32: u32 = 5126;

/// The corners of the mesh that [`Gltf::triangle`] adds.
pub const TRIANGLE: [f32; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
pub const QUARTER_TURN_Z: [f32; 4] = {
    let half = std::f32::consts::FRAC_1_SQRT_2;
    [0.0, 0.0, half, half]
};

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Gltf {
    pub fn new(nodes: Value) -> Self {
        Self { json: json!({ "asset": { "version": "2.0" }, "nodes": nodes }), bin: Vec::new() }
    }

    /// Two joints and a triangle on the second, which rises by 2 in a second.
    pub fn rising() -> Self {
        let mut file = Self::new(json!([{ "children": [1] }, {}, { "mesh": 0, "skin": 0 }]));
        file.skinned_triangle(&[([1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])]);
        file.push("skins", json!({ "joints": [0, 1] }));
        file.track(1, "translation", "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 2.0, 0.0]);
        file
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        append(&mut self.json[list], item)
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len() });
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        shape: &str,
        component: u32,
        numbers: &[T],
    ) -> usize {
        let width = match shape {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        let (view, count) = (self.view(bytemuck::cast_slice(numbers)), numbers.len() / width);
        let accessor = json!({ "bufferView": view, "componentType": component, "count": count, "type": shape });
        self.push("accessors", accessor)
    }

    pub fn normalized<T: bytemuck::Pod>(
        &mut self,
        shape: &str,
        component: u32,
        numbers: &[T],
    ) -> usize {
        let accessor = self.accessor(shape, component, numbers);
        self.json["accessors"][accessor]["normalized"] = true.into();
        accessor
    }

    pub fn floats(&mut self, shape: &str, numbers: &[f32]) -> usize {
        self.accessor(shape, F32, numbers)
    }

    pub fn triangle(&mut self) {
        let positions = self.floats("VEC3", &TRIANGLE);
        self.push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": positions } }] }));
    }

    /// Every corner gets the same sets of joints and weights.
    pub fn skinned_triangle(&mut self, sets: &[([u8; 4], [f32; 4])]) {
        self.triangle();
        for (set, (joints, weights)) in sets.iter().enumerate() {
            let joints = self.accessor("VEC4", U8, &joints.repeat(3));
            let weights = self.floats("VEC4", &weights.repeat(3));
            self.primitive()["attributes"][format!("JOINTS_{set}")] = joints.into();
            self.primitive()["attributes"][format!("WEIGHTS_{set}")] = weights.into();
        }
    }

    /// That of the last mesh.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"].as_array_mut().unwrap().last_mut().unwrap()["primitives"][0]
    }

    pub fn clip(&mut self, name: &str) {
        self.push("animations", json!({ "name": name }));
    }

    /// Adds a channel to the last animation.
    pub fn track(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        times: &[f32],
        values: &[f32],
    ) {
        if self.json["animations"].is_null() {
            self.clip("clip");
        }
        let shape = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        let (input, output) = (self.floats("SCALAR", times), self.floats(shape, values));
        let clip = self.json["animations"].as_array_mut().unwrap().last_mut().unwrap();
        let sampler = json!({ "input": input, "output": output, "interpolation": interpolation });
        let sampler = append(&mut clip["samplers"], sampler);
        append(
            &mut clip["channels"],
            json!({ "sampler": sampler, "target": { "node": node, "path": path } }),
        );
    }

    /// The JSON, with its buffer at `uri`.
    pub fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.bin.len(), "uri": uri }]);
        format!("{json:#}")
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.text(None).into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header =
            [*b"glTF", word(2), word(28 + json.len() + self.bin.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), &json, &word(self.bin.len()), b"BIN\0", &self.bin].concat()
    }

    pub fn load(&self) -> Loaded {
        import::from_glb(&self.glb(), "test.glb").unwrap()
    }

    /// The message that it is refused with.
    pub fn refusal(&self) -> String {
        import::from_glb(&self.glb(), "test.glb").map(drop).unwrap_err().to_string()
    }

    /// In its first clip, or at rest if it has none.
    pub fn at(&self, time: f32) -> Posed {
        Posed::first_clip(self.load(), time)
    }
}

fn append(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}

/// A one-colour image in a format such as `png`.
pub fn image(format: &str, [width, height]: [u32; 2], color: [u8; 3]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let format = image::ImageFormat::from_extension(format).unwrap();
    image::RgbImage::from_pixel(width, height, color.into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Writes a file, and the folders above it.
pub fn write(
    folder: &tempfile::TempDir,
    path: &str,
    bytes: impl AsRef<[u8]>,
) -> std::path::PathBuf {
    let path = folder.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

#[track_caller]
pub fn assert_mentions(message: &str, wanted: &[&str]) {
    assert!(
        wanted.iter().all(|part| message.contains(part)),
        "{wanted:?} are not all in: {message}"
    );
}
