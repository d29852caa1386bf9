//! Shares blocks out among threads a few neighbours at a time, and orders those by kind.
//!
//! Kinds lie in the order of spawning. Running one kind's blocks one after another keeps its tables
//! in cache and its branches predictable.

use super::block::Block;

const LONGEST_TILE: usize = 32;
/// With this many tiles each, threads finish at about the same time.
const TILES_A_THREAD: usize = 8;

/// How many of this many blocks make a tile.
pub(super) fn tile_length(blocks: usize) -> usize {
    match super::is_worth_sharing(blocks) {
        true => (blocks / (TILES_A_THREAD * rayon::current_num_threads())).clamp(1, LONGEST_TILE),
        false => LONGEST_TILE,
    }
}

/// The indices of a tile's blocks, kind by kind.
pub(super) fn by_kind(tile: &[Block]) -> impl Iterator<Item = usize> + use<> {
    let mut order: [u8; LONGEST_TILE] = std::array::from_fn(|at| at as u8);
    order[..tile.len()].sort_unstable_by_key(|&at| (tile[usize::from(at)].kind, at));
    order.into_iter().take(tile.len()).map(usize::from)
}
