//! Shares a frame's characters out among chunks and workgroups.

use rayon::prelude::*;

use super::class::Class;
use super::inputs::{Inputs, is_worth_sharing};
use super::pages::Pages;
use super::survey::{Member, Run, Survey};
use crate::asset::packed::words_in;
use crate::cpu::SkinnedVertex;
use crate::error::{Error, Result};
use crate::program::PackedInstance;

/// The word at which a chunk's instances start, so that they can be bound alone.
pub(super) const FIRST_INSTANCE: usize = 64;
pub(super) const GROUP_WORDS: usize = 3;

/// How much of each limited thing a chunk uses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub characters: u64,
    pub groups: u64,
    pub program_words: u64,
    pub vertices: u64,
    pub cells: u64,
}

impl Usage {
    /// The word at which its groups start.
    pub fn first_group(&self) -> u64 {
        FIRST_INSTANCE as u64 + self.characters * words_in::<PackedInstance>() as u64
    }

    pub fn first_program(&self) -> u64 {
        self.first_group() + self.groups * GROUP_WORDS as u64
    }

    pub fn upload_bytes(&self) -> u64 {
        4 * (self.first_program() + self.program_words)
    }

    pub fn vertex_bytes(&self) -> u64 {
        self.vertices * size_of::<SkinnedVertex>() as u64
    }

    /// With a run added to the `alike` characters that it already has of that class.
    fn with(&self, run: &Run, class: &Class, alike: usize) -> Self {
        let count = run.members.len();
        let groups = (alike + count).div_ceil(class.members) - alike.div_ceil(class.members);
        Self {
            characters: self.characters + count as u64,
            groups: self.groups + groups as u64,
            program_words: self.program_words + run.words,
            vertices: self.vertices + count as u64 * class.vertices,
            cells: self.cells + count as u64 * class.cells,
        }
    }

    fn fits(&self, inputs: &Inputs) -> bool {
        let scratch_bytes = self.cells * inputs.variant.parked_bytes();
        self.upload_bytes().max(self.vertex_bytes()).max(scratch_bytes) <= inputs.binding_bytes
            && self.groups <= inputs.most_groups
    }
}

/// A run's place in a chunk.
#[derive(Clone, Debug)]
pub(super) struct PlacedRun {
    pub run: Run,
    /// What the runs before it use. Groups, which runs share, are not counted.
    pub before: Usage,
    /// Skinned for each member.
    vertices: u64,
}

impl PlacedRun {
    /// Its characters, each with its first skinned vertex.
    pub fn members<'a>(
        &self,
        surveys: &'a [Survey],
    ) -> impl Iterator<Item = (&'a Member, u32)> + use<'a> {
        let (first, each) = (self.before.vertices, self.vertices);
        let members = surveys[self.run.batch].members[self.run.members.clone()].iter();
        members.zip((0..).map(move |index| (first + index * each) as u32))
    }
}

/// The characters of one dispatch.
#[derive(Debug, Default)]
pub(super) struct ChunkPlan {
    pub page: usize,
    pub usage: Usage,
    /// How many it has of each class.
    pub counts: Vec<usize>,
    /// By class, and then in the frame's order.
    pub runs: Vec<PlacedRun>,
}

impl ChunkPlan {
    fn sort(&mut self, classes: &[Class]) {
        self.runs.sort_unstable_by_key(|PlacedRun { run, .. }| {
            (run.class, run.batch, run.members.start)
        });
        let mut before = Usage::default();
        for placed in &mut self.runs {
            placed.before = before;
            before = Usage { groups: 0, ..before.with(&placed.run, &classes[placed.run.class], 0) };
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// One for each batch, and then spare ones.
    pub surveys: Vec<Survey>,
    chunks: Chunks,
}

impl Plan {
    pub fn chunks(&self) -> &[ChunkPlan] {
        &self.chunks.plans[..self.chunks.used]
    }

    pub fn make(&mut self, inputs: &Inputs, pages: &mut Pages) -> Result<()> {
        let batches = inputs.frame.batches().len();
        self.surveys.resize_with(self.surveys.len().max(batches), Survey::default);
        let surveys = &mut self.surveys[..batches];
        let take = |(batch, survey): (usize, &mut Survey)| survey.take(inputs, pages, batch);
        match is_worth_sharing(inputs.frame.len() as u64) {
            true => surveys.par_iter_mut().enumerate().try_for_each(take)?,
            false => surveys.iter_mut().enumerate().try_for_each(take)?,
        }

        let (chunks, mut first) = (&mut self.chunks, 0);
        chunks.used = 0;
        chunks.filling.clear();
        for survey in surveys {
            survey.settle(inputs, pages)?;
            (survey.first, first) = (first, first + survey.members.len());
            survey.runs.iter().try_for_each(|run| chunks.admit(inputs, survey, run.clone()))?;
        }
        chunks.plans[..chunks.used].iter_mut().for_each(|chunk| chunk.sort(inputs.classes));
        Ok(())
    }
}

#[derive(Debug, Default)]
struct Chunks {
    /// Those past `used` wait, with their memory, for a larger frame.
    plans: Vec<ChunkPlan>,
    used: usize,
    /// For each page, the chunk that its characters are joining.
    filling: Vec<Option<usize>>,
}

impl Chunks {
    /// Adds as much of a run as fits to its page's chunk, and the rest to new ones.
    fn admit(&mut self, inputs: &Inputs, survey: &Survey, run: Run) -> Result<()> {
        let filling = self.filling.get(run.page).copied().flatten();
        let index = filling.unwrap_or_else(|| self.open(inputs, run.page));
        let (chunk, class) = (&mut self.plans[index], &inputs.classes[run.class]);
        let usage = chunk.usage.with(&run, class, chunk.counts[run.class]);
        if usage.fits(inputs) {
            chunk.usage = usage;
            chunk.counts[run.class] += run.members.len();
            chunk.runs.push(PlacedRun { run, before: Usage::default(), vertices: class.vertices });
            Ok(())
        } else if run.members.len() > 1 {
            let middle = run.members.start.midpoint(run.members.end);
            self.admit(inputs, survey, survey.run(run.members.start..middle))?;
            self.admit(inputs, survey, survey.run(middle..run.members.end))
        } else if chunk.runs.is_empty() {
            Err(Error::Gpu("one character alone is over the device's limit for a binding".into()))
        } else {
            self.open(inputs, run.page);
            self.admit(inputs, survey, run)
        }
    }

    fn open(&mut self, inputs: &Inputs, page: usize) -> usize {
        let index = self.used;
        self.used += 1;
        self.plans.resize_with(self.plans.len().max(self.used), ChunkPlan::default);
        let chunk = &mut self.plans[index];
        (chunk.page, chunk.usage) = (page, Usage::default());
        chunk.counts.clear();
        chunk.counts.resize(inputs.classes.len(), 0);
        chunk.runs.clear();
        self.filling.resize(self.filling.len().max(page + 1), None);
        self.filling[page] = Some(index);
        index
    }
}
