//! Morph targets laid out sparsely, for `shaders/skinning.wgsl`.
//!
//! Only the vertices that a target moves have an offset, of one quad: the position's three floats,
//! then the normal as three signed 10-bit numbers. To find it, a mesh has an index with a quad for
//! each block of 32 vertices and each target:
//!
//! ```text
//! a bit for each vertex of the block that the target moves
//! the address of the first such vertex's offset
//! what one step of their normals is worth
//! ```

use super::arena::Table;
use super::{Quad, quad};
use crate::asset::{AssetMesh, MorphOffset};

const BLOCK_VERTICES: u32 = 32;
const NORMAL_BITS: u32 = 10;
const MOST_NORMAL_STEPS: f32 = ((1 << (NORMAL_BITS - 1)) - 1) as f32;

/// How many quads [`add`] appends.
pub(super) fn quads(mesh: &AssetMesh) -> usize {
    mesh.morph_offsets.iter().map(|offsets| blocks(mesh) + offsets.len()).sum()
}

fn blocks(mesh: &AssetMesh) -> usize {
    mesh.source.positions.len().div_ceil(BLOCK_VERTICES as usize)
}

/// Appends a mesh's offsets and index, and returns the quad that finds them.
pub(super) fn add(geometry: &mut Table<Quad>, mesh: &AssetMesh) -> Quad {
    let targets = mesh.morph_offsets.len();
    let block_of = |offset: &MorphOffset| (offset.vertex / BLOCK_VERTICES) as usize;
    let mut index = vec![[0; 4]; blocks(mesh) * targets];
    for (target, offsets) in mesh.morph_offsets.iter().enumerate() {
        for block in offsets.chunk_by(|a, b| block_of(a) == block_of(b)) {
            index[block_of(&block[0]) * targets + target] = add_block(geometry, block);
        }
    }
    [mesh.morphs.start as u32, targets as u32, geometry.add(index), mesh.first_vertex as u32]
}

/// Appends one target's offsets in one block, and returns their quad of the index.
fn add_block(geometry: &mut Table<Quad>, offsets: &[MorphOffset]) -> Quad {
    let largest =
        offsets.iter().map(|offset| offset.normal.abs().max_element()).fold(0.0, f32::max);
    let step = largest / MOST_NORMAL_STEPS;
    let pack = |offset: &MorphOffset| {
        // With no step the quotient is NaN, which casts to 0.
        let steps = (offset.normal / step).round().to_array();
        let [x, y, z] = steps.map(|steps| steps as i32 as u32 % (1 << NORMAL_BITS));
        quad(offset.position, x | y << NORMAL_BITS | z << (2 * NORMAL_BITS))
    };
    let moved = offsets.iter().fold(0, |bits, offset| bits | 1 << (offset.vertex % BLOCK_VERTICES));
    [moved, geometry.add(offsets.iter().map(pack)), step.to_bits(), 0]
}
