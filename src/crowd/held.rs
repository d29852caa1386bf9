//! The programs of characters that are posed at a reduced rate, kept from one frame to the next.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::Character;
use super::block::BLOCK_SIZE;
use crate::Result;
use crate::graph::procedural::ProceduralLod;
use crate::program::Program;

/// Room in a program at first, which few outgrow.
const PROGRAM_WORDS: usize = 128;

/// One block's held programs, by place. It is only a cache, and empty until one is wanted.
#[derive(Debug, Default)]
pub(super) struct Held {
    programs: Mutex<Vec<HeldProgram>>,
    /// For each place, the last key under which no moving program could be written.
    cannot_move: OnceLock<Box<[AtomicU64; BLOCK_SIZE]>>,
}

impl Held {
    /// Only one thread writes a block's batch, so this waits only for another frame.
    pub fn lock(&self) -> MutexGuard<'_, Vec<HeldProgram>> {
        self.programs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn cannot_move(&self, place: usize, key: u64) -> bool {
        self.cannot_move.get().is_some_and(|keys| keys[place].load(Relaxed) == key)
    }

    /// Spares later frames the attempt to write a moving program under this key.
    pub fn set_cannot_move(&self, place: usize, key: u64) {
        let keys =
            self.cannot_move.get_or_init(|| Box::new([const { AtomicU64::new(0) }; BLOCK_SIZE]));
        keys[place].store(key, Relaxed);
    }

    /// Has a place's program written afresh, as when its character has been replaced.
    pub fn forget(&self, place: usize) {
        if let Some(held) = self.lock().get_mut(place) {
            held.key = None;
        }
    }

    pub fn forget_all(&self) {
        self.lock().iter_mut().for_each(|held| held.key = None);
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
        let steps = character.state.header.steps_at(character.state.now);
        let turn = steps.wrapping_add(record.id.index) / period;
        let wanted = Some([record.epoch, period, turn]);
        // The pose that it was spawned with is only a stand-in until its first step.
        if self.key != wanted || self.program.asset != asset.id || steps <= 1 {
            character.write(lod, &mut self.program)?;
            self.key = wanted;
        }
        Ok(&self.program)
    }
}
