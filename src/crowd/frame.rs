//! Writes each character's pose program into a frame.

use std::cell::RefCell;

use rayon::prelude::*;

use super::block::{BLOCK_SIZE, Block};
use super::detail::ViewCuller;
use super::held::HeldProgram;
use super::{Character, Crowd, Detail, Library, is_worth_sharing};
use crate::Result;
use crate::graph::emit;
use crate::graph::procedural::{self, ProceduralLod};
use crate::program::{Batch, Frame, Instance, Program};

thread_local! {
    pub(super) static PROGRAM: RefCell<Program> = RefCell::default();
}

impl Crowd {
    /// Describes to an evaluator the pose of every character that `detail` asks for, on all of
    /// rayon's threads.
    ///
    /// It can be skipped, or repeated, with no effect on any update or query. Only a character at a
    /// reduced rate depends on earlier calls: it keeps the first pose written since its turn came.
    pub fn write_frame(&self, detail: &Detail, frame: &mut Frame) -> Result<()> {
        let (culler, library) = (ViewCuller::new(detail)?, &self.library);
        frame.set_ground(library.ground.clone());
        let batches = frame.begin(&library.assets, self.blocks.len());
        let write = |(block, batch): (&Block, &mut Batch)| {
            PROGRAM.with_borrow_mut(|program| match culler.is_plain() {
                true => block.write_all(library, program, batch),
                false => block.write_seen(library, &culler, program, batch),
            })
        };
        match is_worth_sharing(self.blocks.len()) {
            true => self.blocks.par_iter().zip(batches).try_for_each(write),
            false => self.blocks.iter().zip(batches).try_for_each(write),
        }
    }
}

impl Block {
    fn write_all(&self, library: &Library, program: &mut Program, batch: &mut Batch) -> Result<()> {
        self.characters(library).try_for_each(|character| {
            character.write_program(program)?;
            batch.push(&character.instance(), program)
        })
    }

    fn write_seen(
        &self,
        library: &Library,
        culler: &ViewCuller,
        program: &mut Program,
        batch: &mut Batch,
    ) -> Result<()> {
        let (mut held, diagonal) = (self.held.lock(), library.assets[self.kind].diagonal());
        for place in (0..self.records.len()).filter(|&place| self.records[place].is_taken()) {
            let character = self.character(library, place);
            let position = character.record.placement.position;
            if !character.subject().may_be_seen(|radius| culler.sees(position, radius)) {
                continue;
            }
            let mut instance = character.instance();
            let (level, lod) =
                culler.level(instance.placement.position, diagonal * instance.placement.scale);
            (instance.detail, instance.held) = (level.joints, level.period > 1);
            if instance.held {
                held.resize_with(BLOCK_SIZE, HeldProgram::new);
                batch.push(&instance, held[place].get(&character, level.period, lod)?)?;
            } else {
                character.write(lod, program)?;
                batch.push(&instance, program)?;
            }
        }
        Ok(())
    }
}

impl Character<'_> {
    /// Writes the program of its pose in full detail, which prints as text.
    #[inline]
    pub fn write_program(&self, program: &mut Program) -> Result<()> {
        self.write(ProceduralLod::ALL, program)
    }

    #[inline]
    pub(super) fn write(&self, lod: ProceduralLod, program: &mut Program) -> Result<()> {
        let graph = &self.entry.graph;
        let mut pose = program.begin(&graph.asset);
        emit(graph, self.state, &mut pose);
        procedural::finish(self.subject(), lod, self.library.ground.is_some(), &mut pose);
        pose.finish()
    }

    #[inline]
    fn instance(&self) -> Instance {
        Instance {
            epoch: self.record.epoch,
            placement: self.drawn_placement(),
            tint: self.variant().tinted(self.record.tint),
            hidden_parts: self.hidden_parts(),
            ..Instance::new(self.record.id.index, self.entry.kind.index as usize)
        }
    }
}
