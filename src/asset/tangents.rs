//! Makes the tangents that a normal map needs, where a mesh has none.
//!
//! They are MikkTSpace's (Mikkelsen, "Simulation of Wrinkled Surfaces Revisited", 2008), which glTF
//! prescribes and which normal maps are baked against.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec4};

use super::{Mesh, Model, TextureMap};
use crate::error::Diagnostic;

/// MikkTSpace compares each pair of triangles that meet at a point. A mesh with more pairs than
/// this for each corner, on top of [`SPARE_PAIRS`], gets no tangents.
const PAIRS_A_CORNER: u64 = 64;
const SPARE_PAIRS: u64 = 1 << 20;

impl Model {
    /// Gives tangents to each mesh that has a normal map and none. The model must have passed its
    /// checks.
    pub(crate) fn add_missing_tangents(&mut self, warnings: &mut Vec<Diagnostic>) {
        for mesh in self.meshes.iter_mut().filter(|mesh| mesh.tangents.is_empty()) {
            let map = mesh.material.and_then(|index| self.materials[index].normal_map);
            if let Some(Err(cause)) = map.map(|map| add_tangents(mesh, map)) {
                let place = format!("node {}, primitive {}", mesh.node, mesh.primitive);
                let cause = format!("its normal map has no effect: {cause}");
                warnings.push(Diagnostic::new(place, cause));
            }
        }
    }
}

fn add_tangents(mesh: &mut Mesh, map: TextureMap) -> Result<(), &'static str> {
    let uvs = if map.uses_second_uvs { &mesh.second_uvs } else { &mesh.uvs };
    if uvs.is_empty() {
        return Err("it has no texture coordinates");
    }
    if has_too_many_pairs(mesh) {
        return Err("too many triangles meet at one point to make tangents; export them with it");
    }
    let mut corners = Corners {
        mesh,
        uvs: uvs.iter().map(|&uv| map.transform.transform_point2(uv)).collect(),
        tangents: vec![Vec4::new(1.0, 0.0, 0.0, 1.0); mesh.indices.len()],
    };
    bevy_mikktspace::generate_tangents(&mut corners).map_err(|_| "no tangents could be made")?;
    let tangents = corners.tangents;
    assign_to_vertices(mesh, &tangents);
    Ok(())
}

fn has_too_many_pairs(mesh: &Mesh) -> bool {
    let mut meeting = HashMap::<[u32; 3], u64>::new();
    for &vertex in &mesh.indices {
        let point = (mesh.positions[vertex as usize] + 0.0).to_array().map(f32::to_bits);
        *meeting.entry(point).or_default() += 1;
    }
    let pairs: u64 = meeting.values().map(|count| count * count).sum();
    pairs > PAIRS_A_CORNER * mesh.indices.len() as u64 + SPARE_PAIRS
}

/// Stores each corner's tangent on its vertex. Where the corners of a vertex disagree, as on the
/// seam of a mirrored texture, the vertex is copied to the end, so the others keep their numbers.
fn assign_to_vertices(mesh: &mut Mesh, corners: &[Vec4]) {
    let mut tangents: Vec<Option<Vec4>> = vec![None; mesh.positions.len()];
    let mut copies = HashMap::<(u32, [u32; 4]), u32>::new();
    let mut originals = Vec::new();
    for (index, &tangent) in mesh.indices.iter_mut().zip(corners) {
        if tangents[*index as usize].get_or_insert(tangent).abs_diff_eq(tangent, 1e-3) {
            continue;
        }
        *index =
            *copies.entry((*index, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
                originals.push(*index as usize);
                tangents.push(Some(tangent));
                tangents.len() as u32 - 1
            });
    }
    copy_vertices(mesh, &originals);
    let unused = Vec4::new(1.0, 0.0, 0.0, 1.0);
    mesh.tangents = tangents.into_iter().map(|tangent| tangent.unwrap_or(unused)).collect();
}

fn copy_vertices(mesh: &mut Mesh, originals: &[usize]) {
    fn copy<T: Copy>(items: &mut Vec<T>, vertices: usize, originals: &[usize]) {
        let each = items.len() / vertices;
        for vertex in originals {
            items.extend_from_within(vertex * each..(vertex + 1) * each);
        }
    }
    let vertices = mesh.positions.len();
    copy(&mut mesh.positions, vertices, originals);
    copy(&mut mesh.normals, vertices, originals);
    copy(&mut mesh.uvs, vertices, originals);
    copy(&mut mesh.second_uvs, vertices, originals);
    copy(&mut mesh.colors, vertices, originals);
    copy(&mut mesh.influences, vertices, originals);
    for target in &mut mesh.morph_targets {
        copy(&mut target.positions, vertices, originals);
        copy(&mut target.normals, vertices, originals);
    }
}

/// A mesh's triangles as MikkTSpace reads them, and the tangent that it gives each corner.
struct Corners<'a> {
    mesh: &'a Mesh,
    /// Of the normal map, for each vertex.
    uvs: Vec<Vec2>,
    tangents: Vec<Vec4>,
}

impl Corners<'_> {
    fn vertex(&self, triangle: usize, corner: usize) -> usize {
        self.mesh.indices[3 * triangle + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, triangle: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(triangle, corner)].into()
    }

    fn normal(&self, triangle: usize, corner: usize) -> [f32; 3] {
        let given = self.mesh.normals.get(self.vertex(triangle, corner));
        let flat = || {
            let [a, b, c] = [0, 1, 2].map(|corner| Vec3::from(self.position(triangle, corner)));
            (b - a).cross(c - a).normalize_or(Vec3::Y)
        };
        given.and_then(|normal| normal.try_normalize()).unwrap_or_else(flat).into()
    }

    /// MikkTSpace has its origin at the bottom left.
    fn tex_coord(&self, triangle: usize, corner: usize) -> [f32; 2] {
        let uv = self.uvs[self.vertex(triangle, corner)];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(
        &mut self,
        space: Option<bevy_mikktspace::TangentSpace>,
        triangle: usize,
        corner: usize,
    ) {
        let tangent = space.map(|space| Vec4::from(space.tangent_encoded()));
        if let Some(tangent) = tangent.filter(|tangent| tangent.is_finite()) {
            self.tangents[3 * triangle + corner] = tangent;
        }
    }
}
