//! Writes a generated model as a GLB file. It covers what the generator makes and no more: one
//! skin, vertex colours, morph targets, and linear tracks of joints.

use std::collections::HashMap;

use bytemuck::{Pod, cast_slice};
use glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::asset::{Animation, Mesh, Model, Values};
use crate::math::Bounds;

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;

pub(super) fn write(model: &Model) -> Vec<u8> {
    let mut writer = Writer::default();
    // Thousands of tracks are quicker written as text than built as JSON values.
    let animations: Vec<String> = model.animations.iter().map(|a| writer.animation(a)).collect();
    writer.close_view();
    let scene = writer.scene(model).to_string();
    let json = format!(
        r#"{},"buffers":[{{"byteLength":{}}}],"bufferViews":[{}],"accessors":[{}],"animations":[{}]}}"#,
        &scene[..scene.len() - 1],
        writer.binary.len(),
        writer.views.join(","),
        writer.accessors.join(","),
        animations.join(","),
    );
    container(json.into_bytes(), &writer.binary)
}

fn container(mut json: Vec<u8>, binary: &[u8]) -> Vec<u8> {
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |value: usize| (value as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + json.len() + binary.len())];
    let (json_header, binary_header) =
        ([word(json.len()), *b"JSON"], [word(binary.len()), *b"BIN\0"]);
    [header.as_flattened(), json_header.as_flattened(), &json, binary_header.as_flattened(), binary]
        .concat()
}

#[derive(Default)]
struct Writer<'a> {
    binary: Vec<u8>,
    views: Vec<String>,
    /// Where in `binary` the buffer view being filled starts.
    view_start: usize,
    accessors: Vec<String>,
    /// The accessor of each run of keys written so far, since clips have many in common.
    keys: HashMap<(&'static str, &'a [u8]), usize>,
}

impl<'a> Writer<'a> {
    fn accessor<T: Pod>(&mut self, items: &[T], shape: &str, component: u32, extra: &str) -> usize {
        let (view, offset) = (self.views.len(), self.binary.len() - self.view_start);
        self.binary.extend_from_slice(cast_slice(items));
        self.accessors.push(format!(
            r#"{{"bufferView":{view},"byteOffset":{offset},"componentType":{component},"count":{},"type":"{shape}"{extra}}}"#,
            items.len()
        ));
        self.accessors.len() - 1
    }

    fn close_view(&mut self) {
        let (offset, length) = (self.view_start, self.binary.len() - self.view_start);
        self.views.push(format!(r#"{{"buffer":0,"byteOffset":{offset},"byteLength":{length}}}"#));
        self.view_start = self.binary.len();
    }

    /// An accessor with a buffer view to itself.
    fn array<T: Pod>(&mut self, items: &[T], shape: &str, component: u32) -> usize {
        let accessor = self.accessor(items, shape, component, "");
        self.close_view();
        accessor
    }

    fn positions(&mut self, positions: &[Vec3]) -> usize {
        let Bounds { min, max } = Bounds::around(positions.iter().copied());
        let range = format!(r#","min":{},"max":{}"#, json!(min.to_array()), json!(max.to_array()));
        let accessor = self.accessor(positions, "VEC3", FLOAT, &range);
        self.close_view();
        accessor
    }

    fn keys<T: Pod>(
        &mut self,
        keys: &'a [T],
        shape: &'static str,
        extra: impl Fn() -> String,
    ) -> usize {
        if let Some(&accessor) = self.keys.get(&(shape, cast_slice(keys))) {
            return accessor;
        }
        let accessor = self.accessor(keys, shape, FLOAT, &extra());
        self.keys.insert((shape, cast_slice(keys)), accessor);
        accessor
    }

    fn animation(&mut self, animation: &'a Animation) -> String {
        let (mut samplers, mut channels) = (Vec::new(), Vec::new());
        for track in &animation.tracks {
            let (path, output) = match &track.values {
                Values::Translation(keys) => ("translation", self.keys(keys, "VEC3", String::new)),
                Values::Rotation(keys) => ("rotation", self.keys(keys, "VEC4", String::new)),
                Values::Scale(keys) => ("scale", self.keys(keys, "VEC3", String::new)),
                Values::Morph(..) | Values::Expression(..) => continue,
            };
            let range = || format!(r#","min":[0],"max":[{}]"#, json!(track.times.last()));
            let input = self.keys(&track.times, "SCALAR", range);
            let (sampler, node) = (samplers.len(), track.node);
            samplers.push(format!(r#"{{"input":{input},"output":{output}}}"#));
            channels.push(format!(
                r#"{{"sampler":{sampler},"target":{{"node":{node},"path":"{path}"}}}}"#
            ));
        }
        let (name, samplers, channels) =
            (json!(animation.name), samplers.join(","), channels.join(","));
        format!(r#"{{"name":{name},"samplers":[{samplers}],"channels":[{channels}]}}"#)
    }

    fn primitive(&mut self, mesh: &Mesh) -> Value {
        let (joints, weights): (Vec<u16>, Vec<f32>) = mesh.influences.iter().copied().unzip();
        let mut primitive = json!({
            "attributes": {
                "POSITION": self.positions(&mesh.positions),
                "NORMAL": self.array(&mesh.normals, "VEC3", FLOAT),
                "COLOR_0": self.array(&mesh.colors, "VEC4", FLOAT),
                "JOINTS_0": self.array(joints.as_chunks::<4>().0, "VEC4", UNSIGNED_SHORT),
                "WEIGHTS_0": self.array(weights.as_chunks::<4>().0, "VEC4", FLOAT),
            },
            "indices": self.array(&mesh.indices, "SCALAR", UNSIGNED_INT),
            "material": mesh.material,
        });
        if !mesh.morph_targets.is_empty() {
            let targets = mesh.morph_targets.iter();
            primitive["targets"] =
                targets.map(|t| json!({"POSITION": self.positions(&t.positions)})).collect();
        }
        primitive
    }

    fn mesh(&mut self, primitives: &[Mesh]) -> Value {
        let names: Vec<_> = primitives[0].morph_targets.iter().map(|target| &target.name).collect();
        json!({
            "name": primitives[0].name,
            "primitives": primitives.iter().map(|mesh| self.primitive(mesh)).collect::<Value>(),
            "extras": {"targetNames": names},
        })
    }

    /// Everything but the animations and the lists that describe the binary chunk.
    fn scene(&mut self, model: &Model) -> Value {
        let under =
            |parent| (0..model.nodes.len()).filter(move |&n| model.nodes[n].parent == parent);
        let mut nodes = Vec::new();
        for (index, node) in model.nodes.iter().enumerate() {
            nodes.push(json!({"name": node.name, "translation": node.rest.translation.to_array()}));
            if under(Some(index)).next().is_some() {
                nodes[index]["children"] = under(Some(index)).collect();
            }
        }
        let mut meshes = Vec::new();
        for primitives in model.meshes.chunk_by(|a, b| a.node == b.node) {
            let name = &primitives[0].name;
            nodes[primitives[0].node] = json!({"name": name, "mesh": meshes.len(), "skin": 0});
            meshes.push(self.mesh(primitives));
        }
        let (joints, binds): (Vec<usize>, Vec<Mat4>) =
            model.skins[0].joints.iter().map(|&(joint, bind)| (joint, Mat4::from(bind))).unzip();
        let material = |unlit: bool| {
            let extensions = if unlit { json!({"KHR_materials_unlit": {}}) } else { json!({}) };
            let surface = json!({"metallicFactor": 0.0, "roughnessFactor": 0.7});
            json!({"pbrMetallicRoughness": surface, "extensions": extensions})
        };
        json!({
            "asset": {"version": "2.0", "generator": "Throng bestiary"},
            "extensionsUsed": ["KHR_materials_unlit"],
            "scene": 0,
            "scenes": [{"nodes": under(None).collect::<Value>()}],
            "nodes": nodes,
            "skins": [{"joints": joints, "inverseBindMatrices": self.array(&binds, "MAT4", FLOAT)}],
            "meshes": meshes,
            "materials": model.materials.iter().map(|m| material(m.unlit)).collect::<Value>(),
        })
    }
}
