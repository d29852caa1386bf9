//! How characters are packed into workgroups.

use super::kernel::{MOST_MEMBERS, Variant};
use crate::asset::{Asset, JointDetail};

/// A workgroup skins no more characters than make this many vertices, so that work spreads evenly.
const GROUP_VERTICES: usize = 8_192;

/// How the characters of one asset at one detail fill workgroups.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupShape {
    pub lanes: u32,
    pub members: usize,
    pub hops: u32,
    /// Cells of scratch for each character: none, unless the rig is larger than a workgroup.
    pub cells: u64,
    pub matrices: u32,
    pub vertices: u64,
    pub asset: u64,
}

impl GroupShape {
    pub fn new(asset: &Asset, detail: JointDetail, depth: u32, variant: &Variant) -> Self {
        let (joints, threads) = (asset.rig().posed_joints(detail) as u32, variant.tuning.threads);
        let vertices = if variant.outputs.vertices { asset.vertex_count() } else { 0 };
        // Skinning reads the palette from workgroup memory, where each thread leaves one matrix.
        let entries = if variant.outputs.vertices { asset.palette_len() as u32 } else { 0 };
        let lanes = joints.max(entries).clamp(threads.div_ceil(MOST_MEMBERS), threads);
        Self {
            lanes,
            members: ((threads / lanes) as usize).min((GROUP_VERTICES / vertices.max(1)).max(1)),
            hops: (depth - 1).checked_ilog(variant.tuning.radix).unwrap_or(0),
            cells: if joints > threads && !variant.given_palettes { joints.into() } else { 0 },
            matrices: asset.palette_len() as u32,
            vertices: vertices as u64,
            asset: asset.id,
        }
    }
}
