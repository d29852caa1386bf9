//! One [`Mesh`] for each material of each mesh under each node, with its skin.

use std::collections::HashMap;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::shapes::{self, Channel};
use super::{index, matrix, owner, vector};
use crate::asset::{Mesh, Skin, within_limit};
use crate::error::{Diagnostic, Result};
use crate::import::budget::Budget;
use crate::import::{Loaded, fault};
use crate::limits;

/// About what a corner of a triangle costs while its mesh is built.
const CORNER_BYTES: usize = 128;

/// Returns the blend channels of the meshes.
pub(super) fn import(
    scene: &ufbx::Scene,
    budget: &Budget,
    loaded: &mut Loaded,
) -> Result<Vec<Channel>> {
    let (mut channels, mut vertices) = (Vec::new(), 0);
    let mut shown = vec![true; scene.nodes.len()];
    for node in &scene.nodes {
        // Parents come first.
        shown[index(node)] = node
            .parent
            .as_deref()
            .is_none_or(|parent| shown[index(parent)] && !is_coarser_level(node, parent));
        let Some(mesh) = node.mesh.as_deref() else { continue };
        let place = format!("mesh \"{}\"", owner(node).element.name);
        if !shown[index(node)] || !owner(node).visible {
            let cause = "it is left out: it is hidden, or a coarser level of detail";
            loaded.warnings.push(Diagnostic::new(place, cause));
            continue;
        }
        if let Some(cause) = skinning_warning(mesh) {
            loaded.warnings.push(Diagnostic::new(&place, cause));
        }
        let instance = Instance { node, mesh, budget };
        let added = instance.add(loaded, &mut vertices).map_err(|cause| fault(place, cause))?;
        channels.extend(added);
    }
    Ok(channels)
}

fn is_coarser_level(node: &ufbx::Node, parent: &ufbx::Node) -> bool {
    let finest = parent.children.first().map(|child| index(child));
    parent.attrib_type == ufbx::ElementType::LodGroup && finest != Some(index(node))
}

fn skinning_warning(mesh: &ufbx::Mesh) -> Option<&'static str> {
    if mesh.skin_deformers.len() > 1 {
        return Some("only the first of its skins is used");
    }
    let is_dual = mesh.skin_deformers.first()?.vertices.iter().any(|own| own.dq_weight > 0.0);
    is_dual.then_some("it asks for dual quaternion skinning, and is skinned linearly")
}

/// A mesh under one node.
struct Instance<'a> {
    node: &'a ufbx::Node,
    mesh: &'a ufbx::Mesh,
    budget: &'a Budget,
}

impl Instance<'_> {
    /// `vertices` counts those of the whole model.
    fn add(&self, loaded: &mut Loaded, vertices: &mut usize) -> Result<Vec<Channel>, String> {
        let deformer = self.mesh.skin_deformers.first().filter(|skin| !skin.clusters.is_empty());
        let skin = deformer.map(|deformer| self.skin(deformer)).transpose()?;
        let skin = skin.map(|skin| {
            loaded.model.skins.push(skin);
            loaded.model.skins.len() - 1
        });
        let shapes = shapes::Shapes::new(self.mesh, index(self.node), self.budget)?;
        let parts = self.mesh.material_parts.iter().filter(|part| part.num_triangles > 0);
        for (primitive, part) in parts.enumerate() {
            let (mut mesh, points) = self.triangles(part)?;
            *vertices += points.len();
            within_limit("vertices", *vertices, limits::VERTICES)?;
            if let Some(deformer) = deformer {
                mesh.influences = self.influences(deformer, &points)?;
            }
            let material = owner(self.node).materials.get(part.index as usize);
            let material = material.or(self.mesh.materials.get(part.index as usize));
            let name = &owner(self.node).element.name;
            self.budget.spend(1, size_of::<Mesh>() + name.len())?;
            loaded.model.meshes.push(Mesh {
                name: name.to_string(),
                node: index(self.node),
                primitive,
                skin,
                material: material.map(|material| material.element.typed_id as usize),
                morph_targets: shapes.targets(&points, self.budget)?,
                ..mesh
            });
        }
        Ok(shapes.channels)
    }

    /// A joint for each cluster. Points that no cluster weighs follow the mesh's node, which is
    /// then a last joint.
    fn skin(&self, deformer: &ufbx::SkinDeformer) -> Result<Skin, String> {
        within_limit("joints", deformer.clusters.len(), limits::PALETTE)?;
        self.budget.spend(deformer.clusters.len() + deformer.vertices.len(), 64)?;
        let own = (index(self.node), Affine3A::IDENTITY);
        let joint = |cluster: &ufbx::SkinCluster| match &cluster.bone_node {
            Some(bone) => (index(bone), matrix(&cluster.geometry_to_bone)),
            None => own,
        };
        let mut joints: Vec<_> = (&deformer.clusters).into_iter().map(joint).collect();
        if (0..self.mesh.num_vertices).any(|point| weights(deformer, point).is_empty()) {
            joints.push(own);
        }
        Ok(Skin { joints })
    }

    fn influences(
        &self,
        deformer: &ufbx::SkinDeformer,
        points: &[u32],
    ) -> Result<Vec<(u16, f32)>, String> {
        // One more than is used, so that packing can warn of what it leaves out.
        let slots = deformer.max_weights_per_vertex.clamp(1, limits::INFLUENCES + 1);
        self.budget.spend(points.len() * slots, size_of::<(u16, f32)>())?;
        let mut influences = vec![(0, 0.0); points.len() * slots];
        for (slots, &point) in influences.chunks_exact_mut(slots).zip(points) {
            slots[0] = (deformer.clusters.len() as u16, 1.0);
            for (slot, given) in slots.iter_mut().zip(weights(deformer, point as usize)) {
                *slot = (given.cluster_index as u16, given.weight as f32);
            }
        }
        Ok(influences)
    }

    /// The faces of one material, and the file's control point for each of their vertices.
    fn triangles(&self, part: &ufbx::MeshPart) -> Result<(Mesh, Vec<u32>), String> {
        let source = self.mesh;
        self.budget.spend(3 * part.num_triangles, CORNER_BYTES)?;
        let (mut mesh, mut points) = (Mesh::default(), Vec::new());
        let mut known = HashMap::new();
        let mut corners = vec![0; 3 * source.max_face_triangles.min(part.num_triangles)];
        for &face in &part.face_indices {
            let face = source.faces[face as usize];
            if face.num_indices < 3 {
                continue;
            }
            let triangles = source.triangulate_face(&mut corners, face) as usize;
            for &corner in &corners[..3 * triangles] {
                let vertex = Vertex::at(source, corner as usize);
                let number = *known.entry(vertex.key()).or_insert_with(|| {
                    points.push(vertex.point);
                    mesh.positions.push(vector(source.vertex_position[corner as usize]));
                    mesh.normals.extend(vertex.normal);
                    mesh.tangents.extend(vertex.tangent);
                    mesh.uvs.extend(vertex.uvs[0]);
                    mesh.second_uvs.extend(vertex.uvs[1]);
                    mesh.colors.extend(vertex.color.map(<[f32; 4]>::from));
                    points.len() as u32 - 1
                });
                mesh.indices.push(number);
            }
        }
        Ok((mesh, points))
    }
}

/// The weights of a control point, heaviest first.
fn weights(deformer: &ufbx::SkinDeformer, point: usize) -> &[ufbx::SkinWeight] {
    let run = deformer.vertices.get(point).and_then(|vertex| {
        deformer.weights.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
    });
    run.unwrap_or_default()
}

/// What FBX stores for each corner of a face. Corners that agree in all of it share a vertex.
struct Vertex {
    point: u32,
    normal: Option<Vec3>,
    tangent: Option<Vec4>,
    uvs: [Option<Vec2>; 2],
    color: Option<Vec4>,
}

impl Vertex {
    fn at(mesh: &ufbx::Mesh, corner: usize) -> Self {
        // Exporters leave NaN on degenerate faces, which is no reason to refuse a model.
        let direction =
            |of: &ufbx::VertexVec3| of.exists.then(|| vector(of[corner]).normalize_or_zero());
        let uv = |set: usize| {
            let uvs = &mesh.uv_sets.get(set)?.vertex_uv;
            let uv = uvs.exists.then(|| uvs[corner])?;
            let uv = Vec2::new(uv.x as f32, 1.0 - uv.y as f32);
            Some(if uv.is_finite() { uv } else { Vec2::ZERO })
        };
        let normal = direction(&mesh.vertex_normal);
        let tangent = || {
            let tangent = direction(&mesh.vertex_tangent)?;
            let side = normal?.cross(tangent).dot(direction(&mesh.vertex_bitangent)?);
            Some(tangent.extend(if side < 0.0 { -1.0 } else { 1.0 }))
        };
        let color = mesh.vertex_color.exists.then(|| {
            let ufbx::Vec4 { x, y, z, w } = mesh.vertex_color[corner];
            Vec4::from([x, y, z, w].map(|part| part as f32))
        });
        let point = mesh.vertex_indices[corner];
        Self { point, normal, tangent: tangent(), uvs: [uv(0), uv(1)], color }
    }

    fn key(&self) -> (u32, [[u32; 4]; 4]) {
        let [first, second] = self.uvs.map(Option::unwrap_or_default);
        let parts = [
            self.normal.unwrap_or_default().extend(0.0),
            self.tangent.unwrap_or_default(),
            Vec4::from((first, second)),
            self.color.unwrap_or_default(),
        ];
        (self.point, parts.map(|part| part.to_array().map(f32::to_bits)))
    }
}
