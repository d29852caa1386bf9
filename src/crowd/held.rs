//! The programs of characters that are posed at a reduced rate, kept from one frame to the next.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Character;
use crate::Result;
use crate::graph::procedural::Finery;
use crate::program::Program;

/// Room in a program at first, which few outgrow.
const PROGRAM_WORDS: usize = 128;

/// One block's held programs, by seat. It is only a cache, and empty until one is wanted.
#[derive(Debug, Default)]
pub(super) struct Held(Mutex<Vec<HeldProgram>>);

impl Held {
    /// Only one thread writes a block's batch, so this waits only for another frame.
    pub fn lock(&self) -> MutexGuard<'_, Vec<HeldProgram>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has a seat's program written afresh, as when its character has been replaced.
    pub fn forget(&self, seat: usize) {
        if let Some(held) = self.lock().get_mut(seat) {
            held.of = None;
        }
    }
}

#[derive(Debug)]
pub(super) struct HeldProgram {
    /// Whom and when it is of: the character's epoch, the period, and how many of those have passed.
    of: Option<[u32; 3]>,
    program: Program,
}

impl HeldProgram {
    pub fn new() -> Self {
        let mut program = Program::new();
        program.words.reserve(PROGRAM_WORDS);
        Self { of: None, program }
    }

    /// The character's program from when its turn last came, or from now if none was written since.
    pub fn of(&mut self, character: &Character, period: u32, finery: Finery) -> Result<&Program> {
        let (seat, asset) = (character.seat, &character.entry.graph.asset);
        let turn = seat.header.steps.wrapping_add(seat.id.index) / period;
        let wanted = Some([seat.epoch, period, turn]);
        // The pose that it was spawned with is only a stand-in until its first step.
        if self.of != wanted || self.program.asset != asset.id || seat.header.steps <= 1 {
            character.write(finery, &mut self.program)?;
            self.of = wanted;
        }
        Ok(&self.program)
    }
}
