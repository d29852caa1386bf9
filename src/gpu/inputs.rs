//! What one frame's plan and upload are both made from.

use super::group::GroupShape;
use super::kernel::Variant;
use super::resident::ResidentCache;
use crate::asset::JointDetail;
use crate::asset::packed::words_in;
use crate::cpu::{PaletteMatrix, Poses};
use crate::program::{Batch, Frame, PackedInstance, UsedOffsets};

/// Fewer characters than this are not worth handing to another thread.
const CHARACTERS_A_JOB: u64 = 1_024;

pub(super) struct Inputs<'a> {
    pub frame: &'a Frame,
    /// The palettes, if the CPU has made them.
    pub poses: Option<&'a Poses>,
    /// For each asset, one for each detail.
    pub shapes: &'a [GroupShape],
    pub resident: &'a ResidentCache,
    pub variant: Variant,
    pub serial: u32,
    pub binding_bytes: u64,
    pub most_groups: u64,
}

impl Inputs<'_> {
    #[inline]
    pub fn shape_of(instance: &PackedInstance) -> usize {
        instance.asset as usize * JointDetail::ALL.len() + instance.detail() as usize
    }

    /// The inertial offsets that the kernel will read for `instance`, and their address if they
    /// found room in the resident cache.
    #[inline]
    pub fn offsets<'a>(
        &self,
        batch: &'a Batch,
        instance: &PackedInstance,
    ) -> Option<(&'a UsedOffsets, Option<u32>)> {
        let index = batch.offsets_in(instance.words()).filter(|_| self.poses.is_none())?;
        let used = &batch.offsets[index];
        Some((used, self.resident.address(&used.offsets)))
    }

    /// The words that go before its program: its palette, or offsets that found no room in the resident cache.
    #[inline]
    pub fn words_before(&self, batch: &Batch, instance: &PackedInstance) -> usize {
        match self.offsets(batch, instance) {
            Some((used, None)) => used.offsets.planes.len(),
            None if self.poses.is_some() => {
                words_in::<PaletteMatrix>()
                    * self.shapes[Self::shape_of(instance)].matrices as usize
            }
            _ => 0,
        }
    }
}

/// Whether work on this many characters should go to rayon's threads, or stay on the caller's.
pub(super) fn is_worth_sharing(characters: u64) -> bool {
    characters >= 2 * CHARACTERS_A_JOB && rayon::current_num_threads() > 1
}
