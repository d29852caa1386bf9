//! What a plan needs to know of one batch: each character's allocation, shape and size.
//!
//! Batches are surveyed in parallel. That leaves the plan a few runs of each to place, so no step
//! on one thread visits every character.

use std::ops::Range;

use super::inputs::Inputs;
use super::pages::{Allocation, Pages};
use crate::error::Result;

/// One thread writes a run, so even a frame of one batch is shared out.
const MOST_IN_A_RUN: usize = 256;

/// One character of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member {
    /// Among the batch's instances.
    pub index: u32,
    pub slot: u32,
    shape: u32,
    pub allocation: Allocation,
    /// Of its program and whatever comes with that.
    words: u32,
    /// It was posed, where it is now, in the evaluator's last frame.
    pub continues: bool,
}

/// Characters of one batch, shape and page.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub batch: usize,
    /// Among the layout's members.
    pub members: Range<usize>,
    pub shape: usize,
    pub page: usize,
    pub words: u64,
}

#[derive(Debug, Default)]
pub(super) struct BatchLayout {
    batch: usize,
    /// How many characters the frame has before this batch.
    pub first: usize,
    pub members: Vec<Member>,
    /// Members whose slots have no allocation for their asset yet.
    unallocated: Vec<usize>,
    pub runs: Vec<Run>,
}

impl BatchLayout {
    /// Finds every allocation but the unallocated', which [`allocate`](Self::allocate) builds.
    pub fn take(&mut self, inputs: &Inputs, pages: &Pages, index: usize) -> Result<()> {
        let batch = &inputs.frame.batches()[index];
        self.batch = index;
        self.members.clear();
        self.members.reserve(batch.instances.len());
        self.unallocated.clear();
        for (index, (instance, &epoch)) in batch.instances.iter().zip(&batch.epochs).enumerate() {
            let (shape, slot) = (Inputs::shape_of(instance), instance.slot);
            let words = instance.words().len() + inputs.words_before(batch, instance);
            let mut member = Member {
                index: index as u32,
                slot,
                shape: shape as u32,
                words: words as u32,
                ..Member::default()
            };
            if let Some(owner) = pages.owner(slot, &inputs.shapes[shape]) {
                member.allocation = owner.allocation;
                member.continues = owner.visit(slot, epoch, inputs.serial)?;
            } else {
                self.unallocated.push(index);
            }
            self.members.push(member);
        }
        if self.unallocated.is_empty() {
            self.sort_into_runs();
        }
        Ok(())
    }

    /// Houses the unallocated, which only one thread at a time can do.
    pub fn allocate(&mut self, inputs: &Inputs, pages: &mut Pages) -> Result<()> {
        let epochs = &inputs.frame.batches()[self.batch].epochs;
        for &index in &self.unallocated {
            let member = &mut self.members[index];
            let owner = pages.assign(member.slot, &inputs.shapes[member.shape as usize])?;
            member.allocation = owner.allocation;
            owner.visit(member.slot, epochs[index], inputs.serial)?;
        }
        if !self.unallocated.is_empty() {
            self.sort_into_runs();
        }
        Ok(())
    }

    fn sort_into_runs(&mut self) {
        let key =
            |member: &Member| u64::from(member.allocation.page) << 32 | u64::from(member.shape);
        self.members.sort_unstable_by_key(|member| (key(member), member.index));
        self.runs.clear();
        let mut start = 0;
        for alike in self.members.chunk_by(|a, b| key(a) == key(b)) {
            for length in alike.chunks(MOST_IN_A_RUN).map(<[_]>::len) {
                self.runs.push(self.run(start..start + length));
                start += length;
            }
        }
    }

    /// The run of these members, which must be alike and at least one.
    pub fn run(&self, range: Range<usize>) -> Run {
        let members = &self.members[range.clone()];
        Run {
            batch: self.batch,
            members: range,
            shape: members[0].shape as usize,
            page: members[0].allocation.page as usize,
            words: members.iter().map(|member| u64::from(member.words)).sum(),
        }
    }
}
