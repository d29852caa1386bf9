//! A frame: one program for each character to be posed, with everything those programs read.

use std::sync::Arc;

use super::encoding::{ActiveMorphs, Instructions};
use super::{Batch, Character, HeightField, Instance, RecordHeader, motion};
use crate::asset::Asset;

/// Everything that a pose depends on, for every character to be posed.
///
/// It owns its contents, so it can cross to a render thread, be kept, or be evaluated on a new
/// device. Two frames are equal if they have the same characters with the same bits.
///
/// [`Crowd::write_frame`](crate::Crowd::write_frame) fills one. A host with its own graph does so:
///
/// ```
/// # use std::sync::Arc;
/// use throng::program::{Frame, Instance, Program};
///
/// # fn fill(assets: &[Arc<throng::asset::Asset>], programs: &[Program]) -> throng::Result<()> {
/// let mut frame = Frame::new();
/// let batch = &mut frame.begin(assets, 1)[0];
/// for (slot, program) in (0..).zip(programs) {
///     batch.push(&Instance::new(slot, 0), program)?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Frame {
    assets: Vec<Arc<Asset>>,
    asset_ids: Arc<[u64]>,
    /// Those past `used` wait, with their memory, for a larger crowd.
    batches: Vec<Batch>,
    used: usize,
    ground: Option<Arc<HeightField>>,
}

impl Frame {
    /// A frame of nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empties it, and returns `batches` batches to fill, in parallel if need be.
    pub fn begin(&mut self, assets: &[Arc<Asset>], batches: usize) -> &mut [Batch] {
        let batches = self.begin_kept(assets, batches);
        batches.iter_mut().for_each(Batch::forget);
        batches
    }

    /// The same, but each batch keeps its records for its owner to use again.
    pub(crate) fn begin_kept(&mut self, assets: &[Arc<Asset>], batches: usize) -> &mut [Batch] {
        let ids = assets.iter().map(|asset| asset.id);
        if !ids.clone().eq(self.asset_ids.iter().copied()) {
            self.assets = assets.to_vec();
            self.asset_ids = ids.collect();
        }
        self.batches.resize_with(batches.max(self.batches.len()), Batch::default);
        self.used = batches;
        let batches = &mut self.batches[..batches];
        batches.iter_mut().for_each(|batch| batch.begin(&self.asset_ids));
        batches
    }

    /// Adds to its first batch a character for each pose of a shared program.
    #[cfg(any(feature = "gpu", feature = "gpu-31"))]
    pub(crate) fn push_shared_poses(
        &mut self,
        instance: &Instance,
        program: &super::Program,
    ) -> crate::Result<()> {
        let batch = &mut self.batches[0];
        batch.push(instance, program)?;
        let first = batch.entries[batch.entries.len() - 1];
        let poses = 1..=program.shared.map_or(0, |shared| shared.last_pose);
        batch.entries.extend(poses.map(|pose| super::Entry { age: pose.into(), ..first }));
        Ok(())
    }

    /// Sets the terrain that IK reads, for this frame and those after it.
    pub fn set_ground(&mut self, ground: Option<Arc<HeightField>>) {
        self.ground = ground;
    }

    /// The terrain that IK reads.
    pub fn ground(&self) -> Option<&Arc<HeightField>> {
        self.ground.as_ref()
    }

    /// The assets that its instances index.
    pub fn assets(&self) -> &[Arc<Asset>] {
        &self.assets
    }

    /// How many characters it poses.
    pub fn len(&self) -> usize {
        self.batches().iter().map(|batch| batch.entries.len()).sum()
    }

    /// Whether it poses nobody.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its characters, in the order that the CPU evaluator's results follow.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        let characters = self.batches().iter().flat_map(Batch::characters);
        characters.map(|(entry, record)| record.instance(entry))
    }

    /// Those of its characters that cost an evaluator a pose of their own, leaving out those that
    /// are at rest and those that show shared poses.
    pub fn posed_instances(&self) -> impl Iterator<Item = Instance> {
        let characters = self.batches().iter().flat_map(Batch::characters);
        let posed =
            characters.filter(|(_, record)| !record.is_at_rest() && record.shared.is_none());
        posed.map(|(entry, record)| record.instance(entry))
    }

    /// Drops the characters that `keep` refuses. It is asked in the order of [`instances`](Self::instances).
    pub fn retain(&mut self, mut keep: impl FnMut(&Instance) -> bool) {
        for batch in &mut self.batches[..self.used] {
            batch
                .entries
                .retain(|entry| keep(&batch.records[entry.record as usize].instance(entry)));
        }
    }

    pub(crate) fn batches(&self) -> &[Batch] {
        &self.batches[..self.used]
    }

    pub(crate) fn batches_mut(&mut self) -> &mut [Batch] {
        &mut self.batches[..self.used]
    }

    /// One of a batch's characters at the frame's time. A program that moves is copied to `scratch`.
    #[inline]
    pub(crate) fn character<'a>(
        &'a self,
        batch: &'a Batch,
        index: usize,
        scratch: &'a mut Vec<u32>,
    ) -> Character<'a> {
        let (entry, record) = batch.character(index);
        let words = self.program_words(batch, index, scratch);
        let (instructions, morphs) = words.split_at(record.instruction_words());
        Character {
            asset: &self.assets[record.asset as usize],
            instructions: Instructions::new(instructions),
            morphs: ActiveMorphs::new(morphs),
            offsets: record.offsets.as_ref().map(|(_, offsets)| &**offsets),
            placement: entry.placement(),
            ground: self.ground.as_deref(),
            detail: record.detail(),
            shears: record.header.flags & RecordHeader::SHEARS != 0,
            wanted: None,
            skips_feet: false,
        }
    }

    /// A character's instructions and morph targets at the frame's time.
    #[inline]
    fn program_words<'a>(
        &'a self,
        batch: &'a Batch,
        index: usize,
        scratch: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        let (entry, record) = batch.character(index);
        let (words, motions) = batch.words[record.words()].split_at(record.program_words());
        if motions.is_empty() {
            return words;
        }
        scratch.clear();
        scratch.extend_from_slice(words);
        let asset = &self.assets[record.asset as usize];
        let offsets = record.offsets.as_ref().map(|(_, offsets)| &**offsets);
        let instructions = &mut scratch[..record.instruction_words()];
        motion::apply(asset, offsets, motions, entry.age, instructions);
        scratch
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        fn characters(frame: &Frame) -> impl Iterator<Item = (&Batch, usize)> {
            let batches = frame.batches().iter();
            batches.flat_map(|batch| (0..batch.entries.len()).map(move |index| (batch, index)))
        }
        let (mut mine, mut theirs) = (Vec::new(), Vec::new());
        self.instances().eq(other.instances())
            && characters(self).zip(characters(other)).all(|(a, b)| {
                self.program_words(a.0, a.1, &mut mine)
                    == other.program_words(b.0, b.1, &mut theirs)
            })
    }
}
