//! Buffers that are allocated ahead, so that a host can bind them once.

use std::sync::Arc;

use wgpu::Buffer;

use super::library::Library;
use super::pages::palette_bytes;
use super::plan::FIRST_INSTANCE;
use super::{Evaluator, wgpu};
use crate::asset::Asset;
use crate::error::{Error, Result};
use crate::limits;
use crate::program::Outputs;

/// The room for each character in the buffer of programs: its instance, its place in the slot table,
/// and a program both as it is uploaded and as it is run.
const BYTES_A_CHARACTER: u64 = 2_048;

/// The three buffers that [`SKINNING_WGSL`](super::SKINNING_WGSL) reads. Bind each whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reserved {
    /// For `throng_geometry`.
    pub geometry: Buffer,
    /// For `throng_programs`.
    pub programs: Buffer,
    /// For `throng_palettes`.
    pub palettes: Buffer,
}

impl Evaluator {
    /// Makes room for this many `characters` of any of `assets`, and returns the buffers that frames
    /// of those assets and `outputs` will use.
    ///
    /// The buffers stay put however characters come and go. Each character has room for the largest
    /// palette and for a program of about 200 words, and shared poses count against the palettes.
    /// A frame that needs more in all replaces buffers, as it does when none are reserved.
    ///
    /// Call it again when the assets or the outputs change. It fails with [`Error::Gpu`] if the room
    /// is more than a binding can hold.
    ///
    /// ```no_run
    /// # use throng::{gpu, program::{Frame, Outputs}};
    /// # fn bind(evaluator: &mut gpu::Evaluator, frame: &Frame) -> throng::Result<()> {
    /// let outputs = Outputs::default().with_slot_table();
    /// let reserved = evaluator.reserve(frame.assets(), 10_000, outputs)?;
    /// let bindings = [&reserved.geometry, &reserved.programs, &reserved.palettes];
    /// # Ok(()) }
    /// ```
    pub fn reserve(
        &mut self,
        assets: &[Arc<Asset>],
        characters: usize,
        outputs: Outputs,
    ) -> Result<Reserved> {
        if characters > limits::CHARACTERS {
            let limit = limits::CHARACTERS;
            return Err(Error::Argument(format!("a frame has a limit of {limit} characters")));
        }
        let largest = assets.iter().map(|asset| asset.palette_len()).max().unwrap_or(0);
        let matrices = characters as u64 * largest as u64;
        let program_bytes = 4 * FIRST_INSTANCE as u64 + characters as u64 * BYTES_A_CHARACTER;
        let most_bytes = palette_bytes(matrices, outputs.previous_palettes).max(program_bytes);
        if most_bytes > self.memory.binding_bytes {
            let what = format!("room for {characters} characters");
            return Err(self.memory.over_limit(&what, most_bytes));
        }
        self.follow(assets, outputs);
        let library = Library::holding(self.library.take(), &self.memory, assets)?;
        Ok(Reserved {
            geometry: self.library.insert(library).geometry(0).clone(),
            programs: self.dispatches.reserve_first(&self.memory, program_bytes)?.clone(),
            palettes: self.pages.reserve_first(&self.memory, matrices)?,
        })
    }
}
