//! Simplifies meshes into detail levels, which share the full mesh's vertices.

use glam::{Affine3A, Vec3};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use crate::asset::{Asset, Influences};

pub(super) const LEVELS: usize = 5;
/// How far each level after the first may stray, as a share of the model's diagonal.
pub(super) const ERRORS: [f32; LEVELS - 1] = [1.0 / 400.0, 1.0 / 160.0, 1.0 / 70.0, 1.0 / 30.0];

/// What the simplifier keeps besides shape: normal, colour, texture coordinates and skinning.
type Attributes = [f32; 10];
const ATTRIBUTE_WEIGHTS: Attributes = [0.1, 0.1, 0.1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.3, 0.3];

/// An asset's vertices in its rest pose, which puts all its meshes in one space.
pub(super) struct RestShape {
    positions: Vec<Vec3>,
    attributes: Vec<Attributes>,
    /// Of each vertex's matrix: negative where it mirrors, and 0 where it collapses.
    determinants: Vec<f32>,
    diagonal: f32,
}

impl RestShape {
    /// `colors` has each vertex's colour as drawn.
    pub fn new(asset: &Asset, colors: &[Vec3]) -> Self {
        let palette: Vec<Affine3A> = (asset.bindings[0].iter())
            .map(|binding| asset.rig().rest_matrix(binding.joint) * binding.offset)
            .collect();
        let mut shape = Self {
            positions: Vec::new(),
            attributes: Vec::new(),
            determinants: Vec::new(),
            diagonal: asset.diagonal(),
        };
        for mesh in asset.meshes() {
            for (index, &position) in mesh.source.positions.iter().enumerate() {
                let vertex = mesh.first_vertex + index;
                let influences = &asset.geometry.influences[vertex];
                let moved =
                    influences.iter().map(|(i, w)| palette[i].transform_point3(position) * w);
                let heaviest = palette[usize::from(influences.entries[0])];
                let n = heaviest.transform_vector3(mesh.source.normals[index]).normalize_or_zero();
                let uv = mesh.source.uvs.get(index).copied().unwrap_or_default();
                let (color, [s, t]) = (colors[vertex], skinning_signature(influences));
                shape.positions.push(moved.sum());
                shape.attributes.push([n.x, n.y, n.z, color.x, color.y, color.z, uv.x, uv.y, s, t]);
                shape.determinants.push(heaviest.matrix3.determinant());
            }
        }
        shape
    }

    /// Whether a vertex is mirrored, which turns its triangles' winding round.
    pub fn is_mirrored(&self, vertex: u32) -> bool {
        self.determinants[vertex as usize] < 0.0
    }

    /// The triangles of each level, starting with `indices` themselves.
    pub fn levels(&self, indices: &[u32]) -> [Vec<u32>; LEVELS] {
        // A prop that is scaled to nothing until a clip shows it has no shape at rest to go by.
        let has_shape = |&vertex: &u32| {
            let vertex = vertex as usize;
            self.determinants[vertex] != 0.0 && self.positions[vertex].is_finite()
        };
        let can_simplify = self.diagonal.is_normal() && indices.iter().all(has_shape);
        std::array::from_fn(|level| match level.checked_sub(1) {
            Some(level) if can_simplify => self.simplify(indices, ERRORS[level] * self.diagonal),
            _ => indices.to_vec(),
        })
    }

    fn simplify(&self, indices: &[u32], error: f32) -> Vec<u32> {
        let bytes = bytemuck::cast_slice(&self.positions);
        let positions = VertexDataAdapter::new(bytes, size_of::<Vec3>(), 0)
            .expect("the stride divides the positions' bytes");
        // Being permissive lets it cross the seams that make up all of a flat-shaded mesh.
        let options = SimplifyOptions::Sparse
            | SimplifyOptions::ErrorAbsolute
            | SimplifyOptions::Prune
            | SimplifyOptions::Permissive;
        meshopt::simplify_with_attributes_and_locks(
            indices,
            &positions,
            self.attributes.as_flattened(),
            &ATTRIBUTE_WEIGHTS,
            size_of::<Attributes>(),
            &vec![false; self.positions.len()],
            0,
            error,
            options,
            None,
        )
    }
}

/// Two numbers that differ between vertices that follow different joints, so that a limb that is
/// straight at rest keeps the vertices it bends at.
fn skinning_signature(influences: &Influences) -> [f32; 2] {
    [0.754_877_7, 0.569_840_3].map(|step: f32| {
        influences.iter().map(|(entry, weight)| (entry as f32 * step).fract() * weight).sum()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Transform;
    use crate::asset::{AssetBuilder, Mesh, Model, Node};

    /// The triangle count of each level of a rippled sheet of 3,200, under a node at `scale`.
    fn triangles(scale: f32) -> [usize; LEVELS] {
        let point = |i: u32| {
            let (x, z) = ((i % 41) as f32, (i / 41) as f32);
            Vec3::new(x, (x * 0.3).sin() * (z * 0.3).sin() * 3.0, z)
        };
        let cells = (0..40 * 41).filter(|cell| cell % 41 < 40);
        let indices: Vec<u32> =
            cells.flat_map(|at| [0, 41, 1, 1, 41, 42].map(|step| at + step)).collect();
        let positions = (0..41 * 41).map(point).collect();
        let rest = Transform { scale: Vec3::splat(scale), ..Transform::IDENTITY };
        let model = Model {
            nodes: vec![Node::new("", None, rest)],
            meshes: vec![Mesh { positions, indices: indices.clone(), ..Mesh::default() }],
            ..Model::default()
        };
        let asset = AssetBuilder::new(model).unwrap().build().unwrap();
        RestShape::new(&asset, &[Vec3::ONE; 41 * 41]).levels(&indices).map(|level| level.len() / 3)
    }

    #[test]
    fn each_level_has_fewer_triangles_whatever_the_units() {
        for counts in [1.0, 0.01, 100.0].map(triangles) {
            assert!(counts[0] == 3200 && counts.is_sorted_by(|a, b| a > b), "{counts:?}");
            assert!((1..200).contains(&counts[LEVELS - 1]), "{counts:?}");
        }
    }

    #[test]
    fn a_mesh_that_is_scaled_to_nothing_at_rest_is_kept_whole() {
        assert_eq!(triangles(0.0), [3200; LEVELS]);
    }
}
