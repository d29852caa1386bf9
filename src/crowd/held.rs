//! The programs of characters that are posed at a reduced rate, kept from one frame to the next.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Character;
use crate::Result;
use crate::graph::procedural::ProceduralLod;
use crate::program::Program;

/// Room in a program at first, which few outgrow.
const PROGRAM_WORDS: usize = 128;

/// One block's held programs, by record. It is only a cache, and empty until one is wanted.
#[derive(Debug, Default)]
pub(super) struct Held(Mutex<Vec<HeldProgram>>);

impl Held {
    /// Only one thread writes a block's batch, so this waits only for another frame.
    pub fn lock(&self) -> MutexGuard<'_, Vec<HeldProgram>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has a place's program written afresh, as when its character has been replaced.
    pub fn forget(&self, place: usize) {
        if let Some(held) = self.lock().get_mut(place) {
            held.key = None;
        }
    }
}

#[derive(Debug)]
pub(super) struct HeldProgram {
    /// Cache key: epoch, period and turn.
    key: Option<[u32; 3]>,
    program: Program,
}

impl HeldProgram {
    pub fn new() -> Self {
        let mut program = Program::new();
        program.words.reserve(PROGRAM_WORDS);
        Self { key: None, program }
    }

    /// The character's program from when its turn last came, or from now if none was written since.
    pub fn get(
        &mut self,
        character: &Character,
        period: u32,
        lod: ProceduralLod,
    ) -> Result<&Program> {
        let (record, asset) = (character.record, &character.entry.graph.asset);
        let turn = record.header.steps.wrapping_add(record.id.index) / period;
        let wanted = Some([record.epoch, period, turn]);
        // The pose that it was spawned with is only a stand-in until its first step.
        if self.key != wanted || self.program.asset != asset.id || record.header.steps <= 1 {
            character.write(lod, &mut self.program)?;
            self.key = wanted;
        }
        Ok(&self.program)
    }
}
