//! One [`Mesh`] for each primitive under each node of the scene.

use bytemuck::Pod;
use glam::{Affine2, Vec2, Vec3, Vec4};
use serde_json::Value;

use super::buffers::Buffers;
use super::materials::UvSets;
use super::{draco, item, materials, nodes, schema};
use crate::asset::{Mesh, MorphTarget, within_limit};
use crate::error::{Diagnostic, Result};
use crate::import::text::Whole;
use crate::import::{Loaded, fault};
use crate::limits;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

pub(super) fn import(buffers: &Buffers, loaded: &mut Loaded) -> Result<()> {
    let document = buffers.document;
    let shown = nodes::shown(document, &loaded.model.nodes)?;
    let visible = nodes::visible(document, &loaded.model);
    let mut vertices = 0;
    for (index, node) in document.nodes.iter().enumerate() {
        let Some(mesh) = node.mesh else { continue };
        let place = format!("node {index}");
        let mesh = item("mesh", &document.meshes, mesh).map_err(|cause| fault(&place, cause))?;
        if !shown[index] {
            loaded
                .warnings
                .push(Diagnostic::new(place, "its mesh is left out: it is not in the scene"));
            continue;
        }
        if !visible[index] {
            let cause = "its mesh is left out: KHR_node_visibility hides it";
            loaded.warnings.push(Diagnostic::new(place, cause));
            continue;
        }
        if node.extensions.instancing.is_some() {
            let cause = "EXT_mesh_gpu_instancing is ignored, so its mesh shows once";
            loaded.warnings.push(Diagnostic::new(&place, cause));
        }
        for (number, json) in mesh.primitives.iter().enumerate() {
            let place = || format!("{place}, primitive {number}");
            let read =
                Primitive::new(json, buffers, &mut vertices).and_then(|p| p.read(node, mesh));
            let read = read.map_err(|cause| fault(place(), cause))?;
            if read.indices.is_empty() {
                loaded.warnings.push(Diagnostic::new(place(), "it has no triangles to draw"));
            }
            if !read.positions.is_empty() {
                loaded.model.meshes.push(Mesh { node: index, primitive: number, ..read });
            }
        }
    }
    Ok(())
}

/// An attribute that shapes and motion do not depend on is dropped if it is broken.
fn optional<T>(attribute: Result<Vec<T>, String>, vertices: usize) -> Vec<T> {
    attribute.ok().filter(|values| values.len() == vertices).unwrap_or_default()
}

struct Primitive<'a> {
    json: &'a schema::Primitive,
    buffers: &'a Buffers<'a>,
    draco: Option<draco::Decoded<'a>>,
}

impl<'a> Primitive<'a> {
    /// Adds its vertices to the model's `total`, so that too many are refused before any is read.
    fn new(
        json: &'a schema::Primitive,
        buffers: &'a Buffers<'a>,
        total: &mut usize,
    ) -> Result<Self, String> {
        if let Some(&positions) = json.attributes.get("POSITION") {
            *total = total.saturating_add(buffers.accessor(positions)?.count.0);
            within_limit("vertices", *total, limits::VERTICES)
                .map_err(|cause| format!("accessor {}: {cause}", positions.0))?;
        }
        let draco = json.extensions.draco.as_ref().map(|draco| draco::Decoded::new(draco, buffers));
        Ok(Self { json, buffers, draco: draco.transpose()? })
    }

    fn read(&self, node: &schema::Node, mesh: &schema::Mesh) -> Result<Mesh, String> {
        // An empty primitive still costs time and a warning, for each node that shows it.
        self.buffers.budget.spend(1, 4096 + mesh.name.len())?;
        let positions: Vec<Vec3> = self.attribute("POSITION")?;
        let influences =
            if node.skin.is_some() { self.influences(positions.len())? } else { vec![] };
        let normals: Vec<Vec3> = self.attribute("NORMAL")?;
        let materials = &self.buffers.document.materials;
        let material = self.json.material.and_then(|index| materials.get(index.0));
        let sets = UvSets::of(material.unwrap_or(&schema::Material::default()));
        // glTF has tangents ignored where there are no normals.
        let tangents = if normals.is_empty() { Vec::new() } else { self.tangents(normals.len()) };
        Ok(Mesh {
            name: mesh.name.clone(),
            skin: node.skin.filter(|_| !influences.is_empty()).map(|skin| skin.0),
            material: self.json.material.map(|material| material.0),
            flat_shaded: normals.is_empty(),
            normals,
            tangents,
            uvs: self.uvs(sets.first, sets.transform)?,
            second_uvs: optional(self.uvs(sets.second, Affine2::IDENTITY), positions.len()),
            colors: self.colors()?,
            indices: self.triangles(positions.len())?,
            morph_targets: self.morph_targets(node, mesh, positions.len())?,
            positions,
            influences,
            ..Mesh::default()
        })
    }

    /// Empty if the primitive lacks it.
    fn attribute<T: Pod>(&self, name: &str) -> Result<Vec<T>, String> {
        let Some(&index) = self.json.attributes.get(name) else { return Ok(Vec::new()) };
        let read = || match self.draco.as_ref().filter(|draco| draco.holds(name)) {
            None => self.buffers.read(index),
            Some(draco) => {
                let (accessor, width) = (self.buffers.accessor(index)?, size_of::<T>() / 4);
                let numbers = draco.floats(name, accessor, width, self.buffers)?;
                Ok(bytemuck::pod_collect_to_vec(&numbers))
            }
        };
        read().map_err(|cause: String| format!("{name}: {cause}"))
    }

    fn tangents(&self, vertices: usize) -> Vec<Vec4> {
        // Exporters leave NaN on degenerate triangles.
        let mend = |tangent: Vec4| {
            tangent.truncate().normalize_or(Vec3::X).extend(if tangent.w < 0.0 {
                -1.0
            } else {
                1.0
            })
        };
        optional(self.attribute("TANGENT"), vertices).into_iter().map(mend).collect()
    }

    fn uvs(&self, set: usize, transform: Affine2) -> Result<Vec<Vec2>, String> {
        let uvs: Vec<Vec2> = self.attribute(&format!("TEXCOORD_{set}"))?;
        // Unwrapping leaves NaN on degenerate triangles, which is no reason to refuse a model.
        let finite = |uv: Vec2| if uv.is_finite() { uv } else { Vec2::ZERO };
        Ok(uvs.into_iter().map(|uv| transform.transform_point2(finite(uv))).collect())
    }

    fn colors(&self) -> Result<Vec<[f32; 4]>, String> {
        let Some(&index) = self.json.attributes.get("COLOR_0") else { return Ok(Vec::new()) };
        if self.json.material.is_some_and(|own| materials::is_mtoon(self.buffers.document, own)) {
            return Ok(Vec::new());
        }
        if self.buffers.accessor(index)?.shape != "VEC3" {
            return self.attribute("COLOR_0");
        }
        Ok(self
            .attribute("COLOR_0")?
            .into_iter()
            .map(|[r, g, b]: [f32; 3]| [r, g, b, 1.0])
            .collect())
    }

    /// Every set of joints and weights, interleaved vertex by vertex.
    fn influences(&self, vertices: usize) -> Result<Vec<(u16, f32)>, String> {
        let mut sets = Vec::new();
        loop {
            let set = sets.len();
            let joints: Vec<[f32; 4]> = self.attribute(&format!("JOINTS_{set}"))?;
            let weights: Vec<[f32; 4]> = self.attribute(&format!("WEIGHTS_{set}"))?;
            match (joints.len(), weights.len()) {
                (0, 0) => break,
                counts if counts == (vertices, vertices) => sets.push((joints, weights)),
                (joints, weights) => {
                    return Err(format!(
                        "it has {joints} JOINTS_{set} and {weights} WEIGHTS_{set} for {vertices} \
                         vertices"
                    ));
                }
            }
        }
        let mut influences = Vec::with_capacity(vertices * sets.len() * 4);
        for vertex in 0..vertices {
            for (joints, weights) in &sets {
                let joints = joints[vertex].map(|j| if j >= 0.0 { j as u16 } else { u16::MAX });
                influences.extend(joints.into_iter().zip(weights[vertex]));
            }
        }
        Ok(influences)
    }

    fn triangles(&self, vertices: usize) -> Result<Vec<u32>, String> {
        let corners = match (&self.draco, self.json.indices) {
            (Some(draco), _) => return Ok(draco.indices()),
            (None, Some(accessor)) => self.buffers.indices(accessor)?,
            (None, None) => (0..vertices as u32).collect(),
        };
        let runs = corners.windows(3);
        Ok(match self.json.mode.map_or(TRIANGLES, |mode| mode.0) {
            TRIANGLES => corners,
            STRIP => runs
                .enumerate()
                .flat_map(|(i, run)| [run[0], run[1 + i % 2], run[2 - i % 2]])
                .collect(),
            FAN => runs.flat_map(|run| [run[1], run[2], corners[0]]).collect(),
            0..TRIANGLES => Vec::new(),
            mode => return Err(format!("{mode} is no primitive mode")),
        })
    }

    fn morph_targets(
        &self,
        node: &schema::Node,
        mesh: &schema::Mesh,
        vertices: usize,
    ) -> Result<Vec<MorphTarget>, String> {
        within_limit("morph targets", self.json.targets.len(), limits::MORPH_TARGETS)?;
        let weights = node.weights.as_ref().unwrap_or(&mesh.weights);
        let read = |(index, target): (usize, &std::collections::BTreeMap<String, Value>)| {
            let name = [&mesh.extras, &self.json.extras]
                .into_iter()
                .find_map(|extras| extras["targetNames"][index].as_str())
                .unwrap_or_default();
            let offsets = |name| self.offsets(target.get(name).and_then(schema::index), vertices);
            let read = || {
                self.buffers.budget.spend(1, size_of::<MorphTarget>() + name.len())?;
                Ok(MorphTarget {
                    name: name.to_owned(),
                    rest_weight: weights.get(index).copied().unwrap_or(0.0),
                    positions: offsets("POSITION")?,
                    normals: offsets("NORMAL")?,
                })
            };
            read().map_err(|cause: String| format!("morph target {index}: {cause}"))
        };
        self.json.targets.iter().enumerate().map(read).collect()
    }

    /// Empty where a target moves nothing, as most of a face's targets do on most primitives.
    fn offsets(&self, accessor: Option<Whole>, vertices: usize) -> Result<Vec<Vec3>, String> {
        let Some(accessor) = accessor else {
            // An asset stores them all the same, as zeros.
            return self.buffers.budget.spend(vertices, size_of::<Vec3>()).map(|()| Vec::new());
        };
        let offsets: Vec<Vec3> = self.buffers.read(accessor)?;
        Ok(if offsets.iter().all(|&offset| offset == Vec3::ZERO) { Vec::new() } else { offsets })
    }
}
