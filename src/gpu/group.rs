//! How characters are packed into workgroups.

use super::kernel::{MOST_MEMBERS, Variant};
use crate::asset::{Asset, JointDetail};

/// A workgroup skins no more characters than make this many vertices, so that work spreads evenly.
const GROUP_VERTICES: usize = 8_192;

/// An asset has a shape for each joint detail, and then one for its characters with shared poses.
pub(super) const SHAPES_AN_ASSET: usize = SHARED_SHAPE + 1;
pub(super) const SHARED_SHAPE: usize = JointDetail::ALL.len();

/// How the characters of one asset at one detail fill workgroups.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupShape {
    pub members: usize,
    pub hops: u32,
    /// In the upload, for each workgroup.
    pub group_words: usize,
    /// Cells of scratch for each character: none, unless the rig is larger than a workgroup.
    pub cells: u64,
    pub matrices: u32,
    pub vertices: u64,
    pub asset: u64,
    /// Its characters point at shared palettes, so they are in no workgroup and have no palettes.
    pub is_shared: bool,
}

impl GroupShape {
    /// Those of an asset whose longest chain has `depth` joints.
    pub fn all_of(asset: &Asset, depth: u32, variant: &Variant) -> [Self; SHAPES_AN_ASSET] {
        let [full, medium, low] = JointDetail::ALL.map(|it| Self::new(asset, it, depth, variant));
        [full, medium, low, Self { is_shared: true, cells: 0, ..full }]
    }

    /// How many workgroups pose this many characters.
    pub fn groups_for(&self, characters: usize) -> usize {
        if self.is_shared { 0 } else { characters.div_ceil(self.members) }
    }

    /// The matrices that each character has to itself.
    pub fn own_matrices(&self) -> u32 {
        if self.is_shared { 0 } else { self.matrices }
    }

    fn new(asset: &Asset, detail: JointDetail, depth: u32, variant: &Variant) -> Self {
        let (joints, threads) = (asset.rig().posed_joints(detail) as u32, variant.tuning.threads);
        let vertices = if variant.outputs.vertices { asset.vertex_count() } else { 0 };
        // Skinning reads the palette from workgroup memory, where each thread leaves one matrix.
        let entries = if variant.outputs.vertices { asset.palette_len() as u32 } else { 0 };
        let lanes = joints.max(entries).clamp(threads.div_ceil(MOST_MEMBERS), threads);
        Self {
            members: ((threads / lanes) as usize).min((GROUP_VERTICES / vertices.max(1)).max(1)),
            hops: (depth - 1).checked_ilog(variant.tuning.radix).unwrap_or(0),
            group_words: variant.group_words(),
            cells: if joints > threads && !variant.given_palettes { joints.into() } else { 0 },
            matrices: asset.palette_len() as u32,
            vertices: vertices as u64,
            asset: asset.id,
            is_shared: false,
        }
    }
}
