//! What one frame's plan and upload are both made from.

use super::group::{GroupShape, SHAPES_AN_ASSET, SHARED_SHAPE};
use super::kernel::Variant;
use super::library::Library;
use super::progress::Progress;
use super::resident::ResidentCache;
use crate::asset::packed::words_in;
use crate::cpu::{PaletteMatrix, Poses};
use crate::program::{Frame, InertialOffsets, Record, SharedSample};

/// Fewer characters than this are not worth handing to another thread.
const CHARACTERS_A_JOB: u64 = 1_024;

/// What becomes of characters whose programs show shared poses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    /// Each is posed by itself, because it needs vertices of its own or comes with its palette.
    Off,
    /// They point at the shared palettes, and are not posed.
    Read,
    /// They are the shared poses themselves.
    Write,
}

#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub frame: &'a Frame,
    /// The palettes, if the CPU has made them.
    pub poses: Option<&'a Poses>,
    /// [`SHAPES_AN_ASSET`] for each asset.
    pub shapes: &'a [GroupShape],
    pub library: &'a Library,
    pub resident: &'a ResidentCache,
    pub variant: Variant,
    pub sharing: Sharing,
    pub progress: Progress,
    pub binding_bytes: u64,
    pub page_matrices: u64,
    pub most_groups: u64,
}

impl Inputs<'_> {
    /// The clip whose shared palettes the record uses, if they fit in one page.
    #[inline]
    pub fn shared(&self, record: &Record) -> Option<SharedSample> {
        let shared = record.shared.filter(|_| self.sharing != Sharing::Off)?;
        let matrices = self.shapes[record.asset as usize * SHAPES_AN_ASSET].matrices;
        let poses = u64::from(shared.last_pose) + 1;
        (poses * u64::from(matrices) <= self.page_matrices).then_some(shared)
    }

    /// An index into `shapes`.
    #[inline]
    pub fn shape_of(&self, record: &Record) -> usize {
        let is_shared = self.sharing == Sharing::Read && self.shared(record).is_some();
        let own = if is_shared { SHARED_SHAPE } else { record.detail() as usize };
        record.asset as usize * SHAPES_AN_ASSET + own
    }

    /// The inertial offsets that the kernel will read for a record, and their address if they found
    /// room in the resident cache.
    #[inline]
    pub fn offsets<'a>(&self, record: &'a Record) -> Option<(&'a InertialOffsets, Option<u32>)> {
        let (_, offsets) = record.offsets.as_ref().filter(|_| self.poses.is_none())?;
        Some((offsets, self.resident.address(offsets)))
    }

    /// How many words come with a record whose offsets are these: its palette from the CPU, or
    /// offsets that found no room in the resident cache.
    #[inline]
    pub fn attached_words(
        &self,
        shape: usize,
        offsets: Option<(&InertialOffsets, Option<u32>)>,
    ) -> usize {
        match offsets {
            Some((offsets, None)) => offsets.planes.len(),
            None if self.poses.is_some() => {
                words_in::<PaletteMatrix>() * self.shapes[shape].matrices as usize
            }
            _ => 0,
        }
    }
}

/// Whether work on this many characters should go to rayon's threads, or stay on the caller's.
pub(super) fn is_worth_sharing(characters: u64) -> bool {
    characters >= 2 * CHARACTERS_A_JOB && rayon::current_num_threads() > 1
}

#[cfg(not(target_arch = "wasm32"))]
pub(super) use rayon::join;

/// In a browser, the buffers that [`Inputs`] refers to cannot be shared with another thread.
#[cfg(target_arch = "wasm32")]
pub(super) fn join(first: impl FnOnce(), second: impl FnOnce()) {
    first();
    second();
}
