//! Writes each character's pose program into a frame.

use std::cell::RefCell;

use rayon::prelude::*;

use super::block::Block;
use super::{Character, Crowd, is_worth_sharing};
use crate::Result;
use crate::graph::emit;
use crate::program::{Batch, Frame, Instance, Program};

/// Who is posed, and how finely. The default poses everyone in full.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Detail {}

thread_local! {
    pub(super) static PROGRAM: RefCell<Program> = RefCell::default();
}

impl Crowd {
    /// Describes every character's pose to an evaluator, on all of rayon's threads.
    ///
    /// This only reads the crowd, so it can be skipped, or repeated, with no effect on what follows.
    pub fn write_frame(&self, _detail: &Detail, frame: &mut Frame) -> Result<()> {
        let batches = frame.begin(&self.library.assets, self.blocks.len());
        let write = |(block, batch): (&Block, &mut Batch)| {
            PROGRAM.with_borrow_mut(|program| {
                block.characters(&self.library).try_for_each(|character| {
                    character.write_program(program)?;
                    batch.push(&character.instance(), program)
                })
            })
        };
        match is_worth_sharing(self.blocks.len()) {
            true => self.blocks.par_iter().zip(batches).try_for_each(write),
            false => self.blocks.iter().zip(batches).try_for_each(write),
        }
    }
}

impl Character<'_> {
    /// Writes the program of its pose, which prints as text.
    #[inline]
    pub fn write_program(&self, program: &mut Program) -> Result<()> {
        let graph = &self.entry.graph;
        let mut pose = program.begin(&graph.asset);
        emit(graph, self.state, &mut pose);
        pose.finish()
    }

    #[inline]
    fn instance(&self) -> Instance {
        Instance {
            epoch: self.seat.epoch,
            placement: self.drawn_placement(),
            tint: self.variant().tinted(self.seat.tint),
            hidden_parts: self.variant().hidden_parts(&self.entry.graph.mesh_sets, &self.scope()),
            ..Instance::new(self.seat.id.index, self.entry.kind.index as usize)
        }
    }
}
