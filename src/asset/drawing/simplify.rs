//! Removes triangles from a mesh in its rest pose, with meshoptimizer.

use glam::{Affine3A, Vec3};
use meshoptimizer_rs::{
    Limits, Positions, SimplifyOptions, SimplifySettings, VertexFlags, Workspace,
};

use crate::asset::{Asset, Influences};

/// What the simplifier keeps besides shape: normal, colour, texture coordinates, skinning and
/// morph offsets.
type Attributes = [f32; 13];
const ATTRIBUTE_WEIGHTS: Attributes =
    [0.1, 0.1, 0.1, 0.5, 0.5, 0.5, 0.5, 0.5, 0.3, 0.3, 1.0, 1.0, 1.0];
/// The share of its morph offsets by which a vertex is moved at rest. The simplifier drops every
/// triangle with two corners in one place, even one that a morph target opens.
const MORPH_NUDGE: f32 = 1e-4;

/// The vertices that one morph target moves, each with its offset in the rest pose.
pub(super) type MorphOffsets = Vec<(u32, Vec3)>;

/// An asset's vertices in its rest pose, which puts all its meshes in one space.
pub(super) struct RestShape {
    pub positions: Vec<Vec3>,
    /// For each of the asset's morph targets.
    pub morphs: Vec<MorphOffsets>,
    attributes: Vec<Attributes>,
    /// Of each vertex's matrix: negative where it mirrors, and 0 where it collapses.
    determinants: Vec<f32>,
}

impl RestShape {
    /// `colors` has each vertex's colour as drawn.
    pub fn new(asset: &Asset, colors: &[Vec3]) -> Self {
        let palette: Vec<Affine3A> = (asset.bindings[0].iter())
            .map(|binding| asset.rig().rest_matrix(binding.joint) * binding.offset)
            .collect();
        let skin = |vertex: usize, transform: &dyn Fn(&Affine3A) -> Vec3| -> Vec3 {
            let influences = asset.geometry.influences[vertex].iter();
            influences.map(|(entry, weight)| transform(&palette[entry]) * weight).sum()
        };
        let mut shape = Self {
            positions: Vec::new(),
            morphs: vec![Vec::new(); asset.morph_targets().len()],
            attributes: Vec::new(),
            determinants: Vec::new(),
        };
        for mesh in asset.meshes() {
            for (index, &position) in mesh.source.positions.iter().enumerate() {
                let vertex = mesh.first_vertex + index;
                let influences = &asset.geometry.influences[vertex];
                let heaviest = palette[usize::from(influences.entries[0])];
                let n = heaviest.transform_vector3(mesh.source.normals[index]).normalize_or_zero();
                let uv = mesh.source.uvs.get(index).copied().unwrap_or_default();
                let ([r, g, b], [s, t]) = (colors[vertex].into(), skinning_signature(influences));
                shape.positions.push(skin(vertex, &|matrix| matrix.transform_point3(position)));
                shape.attributes.push([n.x, n.y, n.z, r, g, b, uv.x, uv.y, s, t, 0.0, 0.0, 0.0]);
                shape.determinants.push(heaviest.matrix3.determinant());
            }
            for (morph, index, offset) in position_offsets(mesh) {
                let vertex = mesh.first_vertex + index;
                let offset = skin(vertex, &|matrix| matrix.transform_vector3(offset));
                shape.morphs[morph].push((vertex as u32, offset));
            }
        }
        shape.mix_in_morphs(asset.diagonal());
        shape
    }

    /// Sets the last three attributes to a mix of each vertex's offsets, which differs between
    /// vertices that morph differently.
    fn mix_in_morphs(&mut self, diagonal: f32) {
        for (morph, offsets) in self.morphs.iter().enumerate() {
            // Each target has its own weight, so that opposite targets do not cancel.
            let weight = 1.0 - 0.5 * (morph as f32 * 0.618_034).fract();
            for &(vertex, offset) in offsets {
                let mixed = &mut self.attributes[vertex as usize][10..];
                (Vec3::from_slice(mixed) + offset * weight / diagonal).write_to_slice(mixed);
                self.positions[vertex as usize] += offset * weight * MORPH_NUDGE;
            }
        }
    }

    /// Whether a vertex is mirrored, which reverses its triangles' winding.
    pub fn is_mirrored(&self, vertex: u32) -> bool {
        self.determinants[vertex as usize] < 0.0
    }

    /// False for a prop that is scaled to nothing until a clip shows it.
    pub fn has_shape(&self, vertex: u32) -> bool {
        let vertex = vertex as usize;
        self.determinants[vertex] != 0.0 && self.positions[vertex].is_finite()
    }

    pub fn area(&self, indices: &[u32]) -> f32 {
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| self.positions[vertex as usize]);
            (b - a).cross(c - a).length() / 2.0
        };
        indices.as_chunks().0.iter().map(area).sum()
    }

    /// The fewest triangles within `error` of `indices`, in model units, that keep the `locked`
    /// vertices.
    pub fn simplify(&self, indices: &[u32], error: f32, locked: &[u32]) -> Vec<u32> {
        let mut locks = vec![VertexFlags::EMPTY; self.positions.len()];
        locked.iter().for_each(|&vertex| locks[vertex as usize] = VertexFlags::LOCK);
        // Pruning removes small islands whole, even ones that a morph target makes large.
        let prune = if locked.is_empty() { SimplifyOptions::PRUNE } else { SimplifyOptions::EMPTY };
        let attributes = (self.attributes.as_flattened(), &ATTRIBUTE_WEIGHTS[..]);
        collapse_edges(indices, &self.positions, attributes, &locks, error, prune)
    }
}

/// Simplifies `indices` as far as `error` allows. Each vertex has an attribute for each weight.
/// Triangles that the simplifier refuses, as it does if their numbers overflow, are all kept.
pub(super) fn collapse_edges(
    indices: &[u32],
    positions: &[Vec3],
    (attributes, weights): (&[f32], &[f32]),
    locks: &[VertexFlags],
    error: f32,
    options: SimplifyOptions,
) -> Vec<u32> {
    // `PERMISSIVE` lets the simplifier cross seams, which is every edge of a flat-shaded mesh.
    let options = options
        | SimplifyOptions::SPARSE
        | SimplifyOptions::ERROR_ABSOLUTE
        | SimplifyOptions::PERMISSIVE;
    let settings = SimplifySettings { target_index_count: 0, target_error: error, options };
    let (count, each) = (positions.len(), weights.len());
    let simplified = meshoptimizer_rs::Attributes::from_interleaved(
        attributes, count, each, each, 0,
    )
    .and_then(|attributes| {
        meshoptimizer_rs::simplify_with_attributes(
            indices,
            Positions::from_packed(bytemuck::cast_slice(positions)),
            attributes,
            weights,
            Some(locks),
            settings,
            &mut workspace(),
        )
    });
    simplified.map_or_else(|_| indices.to_vec(), |simplified| simplified.indices)
}

/// The limit on a model's vertices already bounds the simplifier's work.
pub(super) fn workspace() -> Workspace {
    Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX })
}

/// Each offset of a position that is not zero: its morph target, its vertex and its value.
fn position_offsets(mesh: &crate::asset::AssetMesh) -> impl Iterator<Item = (usize, usize, Vec3)> {
    mesh.morphs.clone().zip(&mesh.morph_offsets).flat_map(|(morph, offsets)| {
        let moved = offsets.iter().filter(|offset| offset.position != Vec3::ZERO);
        moved.map(move |offset| (morph, offset.vertex as usize, offset.position))
    })
}

/// Two numbers that differ between vertices that follow different joints, so that a limb that is
/// straight at rest keeps the vertices it bends at.
fn skinning_signature(influences: &Influences) -> [f32; 2] {
    [0.754_877_7, 0.569_840_3].map(|step: f32| {
        influences.iter().map(|(entry, weight)| (entry as f32 * step).fract() * weight).sum()
    })
}
