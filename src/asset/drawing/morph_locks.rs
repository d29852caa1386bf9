//! Finds the vertices that each detail level must keep for its morph targets to hold their shape.
//!
//! A part that is flat at rest may be a crest or a smile when it is morphed. So the triangles that a
//! target moves are also simplified in the morphed shape, and the vertices left there are locked.

use glam::Vec3;
use meshoptimizer_rs::{SimplifyOptions, VertexFlags};
use rayon::prelude::*;

use super::simplify::{MorphOffsets, RestShape, collapse_edges};

/// For each of `errors`, which must rise, the vertices of `indices` to keep.
pub(super) fn find<const N: usize>(
    shape: &RestShape,
    indices: &[u32],
    errors: [f32; N],
) -> [Vec<u32>; N] {
    let none = || std::array::from_fn(|_| Vec::new());
    let mut is_used = vec![false; shape.positions.len()];
    indices.iter().for_each(|&vertex| is_used[vertex as usize] = true);
    let of_target = |offsets: &MorphOffsets| {
        let used = offsets.iter().filter(|(vertex, _)| is_used[*vertex as usize]);
        let reach = used.map(|(_, offset)| offset.length()).fold(0.0, f32::max);
        let mut locked = none();
        // A target that moves nothing as far as the error cannot show at that level.
        let levels = errors.partition_point(|&error| error < reach);
        if levels > 0 {
            let mut region = Region::new(shape, indices, offsets);
            for (locked, &error) in locked.iter_mut().zip(&errors).take(levels) {
                *locked = region.simplify(error);
            }
        }
        locked
    };
    shape.morphs.par_iter().map(of_target).reduce(none, |mut all: [Vec<u32>; N], more| {
        all.iter_mut().zip(more).for_each(|(all, more)| all.extend(more));
        all
    })
}

/// The triangles that one morph target moves, at its full weight.
struct Region {
    indices: Vec<u32>,
    positions: Vec<Vec3>,
    /// Each vertex that stays put is locked. Those of the region are its rim, which joins it to the rest.
    locks: Vec<VertexFlags>,
}

impl Region {
    fn new(shape: &RestShape, indices: &[u32], offsets: &MorphOffsets) -> Self {
        let mut positions = shape.positions.clone();
        let mut locks = vec![VertexFlags::LOCK; positions.len()];
        for &(vertex, offset) in offsets {
            positions[vertex as usize] += offset;
            locks[vertex as usize] = VertexFlags::EMPTY;
        }
        let moves = |triangle: &&[u32]| {
            triangle.iter().any(|&vertex| locks[vertex as usize] == VertexFlags::EMPTY)
        };
        let indices = indices.chunks_exact(3).filter(moves).flatten().copied().collect();
        Self { indices, positions, locks }
    }

    /// Simplifies the region further, and returns the vertices that are left.
    fn simplify(&mut self, error: f32) -> Vec<u32> {
        let (no_attributes, options) = ((&[][..], &[][..]), SimplifyOptions::EMPTY);
        self.indices = collapse_edges(
            &self.indices,
            &self.positions,
            no_attributes,
            &self.locks,
            error,
            options,
        );
        let mut vertices = self.indices.clone();
        vertices.sort_unstable();
        vertices.dedup();
        vertices
    }
}
