//! Shares a frame's characters out among chunks and workgroups.

#[cfg(not(target_arch = "wasm32"))]
use rayon::prelude::*;

use super::batch_layout::{BatchLayout, Member, Run};
use super::group::{GroupShape, SHAPES_AN_ASSET};
use super::heap::RecordHeap;
use super::inputs::{Inputs, is_worth_sharing};
use super::pages::Pages;
use crate::cpu::SkinnedVertex;
use crate::error::{Error, Result};

/// The word at which a chunk's instances start, so that they can be bound alone.
pub(super) const FIRST_INSTANCE: usize = 64;
pub(super) const INSTANCE_WORDS: usize = 20;
pub(super) const RUN_WORDS: usize = 9;

/// How much of each limited thing a chunk uses. `upload.rs` shows the order of its buffer's parts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub characters: u64,
    pub groups: u64,
    pub group_words: u64,
    pub runs: u64,
    pub program_words: u64,
    pub stream_words: u64,
    pub slots: u64,
    pub vertices: u64,
    pub cells: u64,
}

impl Usage {
    /// The word at which its programs start.
    pub fn first_program(&self) -> u64 {
        FIRST_INSTANCE as u64 + self.characters * INSTANCE_WORDS as u64
    }

    pub fn first_group(&self) -> u64 {
        self.first_program() + self.program_words
    }

    pub fn first_run(&self) -> u64 {
        self.first_group() + self.group_words
    }

    pub fn first_stream(&self) -> u64 {
        self.first_run() + self.runs * RUN_WORDS as u64
    }

    pub fn first_slot(&self) -> u64 {
        self.first_stream() + self.stream_words
    }

    pub fn buffer_bytes(&self) -> u64 {
        4 * (self.first_slot() + self.slots)
    }

    /// Of its header, and of all from its groups to its streams.
    pub fn upload_bytes(&self) -> u64 {
        4 * (FIRST_INSTANCE as u64 + self.first_slot() - self.first_group())
    }

    pub fn vertex_bytes(&self) -> u64 {
        self.vertices * size_of::<SkinnedVertex>() as u64
    }

    /// With a run added to the `alike` characters that it already has of that shape.
    fn with(&self, run: &Run, shape: &GroupShape, alike: usize) -> Self {
        let count = run.members.len();
        let groups = shape.groups_for(alike + count) - shape.groups_for(alike);
        Self {
            characters: self.characters + count as u64,
            groups: self.groups + groups as u64,
            group_words: self.group_words + (groups * shape.group_words) as u64,
            runs: self.runs + 1,
            program_words: self.program_words + run.program_words,
            stream_words: self.stream_words + count as u64 + run.entry_words + run.record_words,
            slots: self.slots.max(run.slots),
            vertices: self.vertices + count as u64 * shape.vertices,
            cells: self.cells + count as u64 * shape.cells,
        }
    }

    fn fits(&self, inputs: &Inputs) -> bool {
        let scratch_bytes = self.cells * inputs.variant.scratch_joint_bytes();
        self.buffer_bytes().max(self.vertex_bytes()).max(scratch_bytes) <= inputs.binding_bytes
            && self.groups.max(self.runs) <= inputs.most_groups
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
        layouts: &'a [BatchLayout],
    ) -> impl Iterator<Item = (&'a Member, u32)> + use<'a> {
        let (first, each) = (self.before.vertices, self.vertices);
        let members = layouts[self.run.batch].members[self.run.members.clone()].iter();
        members.zip((0..).map(move |index| (first + index * each) as u32))
    }
}

/// The characters of one dispatch.
#[derive(Debug, Default)]
pub(super) struct ChunkPlan {
    /// Where its palettes are, and where its assets are.
    pub page: usize,
    pub library_page: usize,
    pub usage: Usage,
    /// How many it has of each shape.
    pub counts: Vec<usize>,
    /// By shape, and then in the frame's order.
    pub runs: Vec<PlacedRun>,
}

impl ChunkPlan {
    fn sort(&mut self, shapes: &[GroupShape]) {
        self.runs.sort_unstable_by_key(|PlacedRun { run, .. }| {
            (run.shape, run.batch, run.members.start)
        });
        let mut before = Usage::default();
        for placed in &mut self.runs {
            placed.before = before;
            before = Usage { groups: 0, ..before.with(&placed.run, &shapes[placed.run.shape], 0) };
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// One for each batch, and then spare ones.
    pub layouts: Vec<BatchLayout>,
    chunks: Chunks,
}

impl Plan {
    pub fn chunks(&self) -> &[ChunkPlan] {
        &self.chunks.plans[..self.chunks.used]
    }

    pub fn make(
        &mut self,
        inputs: &Inputs,
        pages: &mut Pages,
        heap: &mut RecordHeap,
    ) -> Result<()> {
        let batches = inputs.frame.batches().len();
        self.layouts.resize_with(self.layouts.len().max(batches), BatchLayout::default);
        let layouts = &mut self.layouts[..batches];
        let start = |(batch, layout): (usize, &mut BatchLayout)| {
            layout.start(inputs, pages, heap.id, batch)
        };
        match is_worth_sharing(inputs.frame.len() as u64) {
            #[cfg(not(target_arch = "wasm32"))]
            true => layouts.par_iter_mut().enumerate().try_for_each(start)?,
            _ => layouts.iter_mut().enumerate().try_for_each(start)?,
        }

        let (chunks, mut first) = (&mut self.chunks, 0);
        chunks.used = 0;
        chunks.filling.clear();
        for layout in layouts {
            layout.finish(inputs, pages, heap)?;
            (layout.first, first) = (first, first + layout.members.len());
            layout.runs.iter().try_for_each(|run| chunks.admit(inputs, layout, run.clone()))?;
        }
        chunks.plans[..chunks.used].iter_mut().for_each(|chunk| chunk.sort(inputs.shapes));
        Ok(())
    }
}

#[derive(Debug, Default)]
struct Chunks {
    /// Those past `used` wait, with their memory, for a larger frame.
    plans: Vec<ChunkPlan>,
    used: usize,
    /// For each pair of a page and a library page, the chunk that its characters are joining.
    filling: Vec<Option<usize>>,
}

impl Chunks {
    /// Adds as much of a run as fits to the chunk of its pages, and the rest to new ones.
    fn admit(&mut self, inputs: &Inputs, layout: &BatchLayout, run: Run) -> Result<()> {
        let library_page = inputs.library.assets[run.shape / SHAPES_AN_ASSET].page;
        let pair = run.page * inputs.library.page_count() + library_page;
        self.filling.resize(self.filling.len().max(pair + 1), None);
        let index = self.filling[pair].unwrap_or_else(|| self.open(inputs, run.page, library_page));
        self.filling[pair] = Some(index);
        let (chunk, shape) = (&mut self.plans[index], &inputs.shapes[run.shape]);
        let usage = chunk.usage.with(&run, shape, chunk.counts[run.shape]);
        if usage.fits(inputs) {
            chunk.usage = usage;
            chunk.counts[run.shape] += run.members.len();
            chunk.runs.push(PlacedRun { run, before: Usage::default(), vertices: shape.vertices });
            Ok(())
        } else if run.members.len() > 1 {
            let middle = run.members.start.midpoint(run.members.end);
            self.admit(inputs, layout, layout.run(run.members.start..middle))?;
            self.admit(inputs, layout, layout.run(middle..run.members.end))
        } else if chunk.runs.is_empty() {
            Err(Error::Gpu("one character alone is over the device's limit for a binding".into()))
        } else {
            self.filling[pair] = None;
            self.admit(inputs, layout, run)
        }
    }

    fn open(&mut self, inputs: &Inputs, page: usize, library_page: usize) -> usize {
        let index = self.used;
        self.used += 1;
        self.plans.resize_with(self.plans.len().max(self.used), ChunkPlan::default);
        let chunk = &mut self.plans[index];
        (chunk.page, chunk.library_page) = (page, library_page);
        chunk.usage = Usage::default();
        chunk.counts.clear();
        chunk.counts.resize(inputs.shapes.len(), 0);
        chunk.runs.clear();
        index
    }
}
