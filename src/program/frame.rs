//! A frame: one program for each character to be posed, with everything those programs read.

use std::sync::Arc;

use bytemuck::Zeroable;

use super::encoding::{ActiveMorphs, Instructions, digest};
use super::{Character, HeightField, InertialOffsets, Instance, Needs, PackedInstance, Program};
use crate::asset::Asset;
use crate::error::{Error, Result};
use crate::limits;

/// Inertial offsets that one program of a batch reads.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UsedOffsets {
    /// The word of the batch that names them.
    pub word: usize,
    pub offsets: Arc<InertialOffsets>,
}

/// A share of a frame's characters, which one thread fills.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    asset_ids: Vec<u64>,
    pub(crate) instances: Vec<PackedInstance>,
    pub(crate) epochs: Vec<u32>,
    pub(crate) words: Vec<u32>,
    pub(crate) offsets: Vec<UsedOffsets>,
    pub(crate) needs: Needs,
}

impl Batch {
    /// Adds a character, with a copy of its finished program.
    #[inline]
    pub fn push(&mut self, instance: &Instance, program: &Program) -> Result<()> {
        if self.asset_ids.get(instance.asset) != Some(&program.asset) {
            return Err(Program::unfit());
        }
        if !instance.placement.is_valid() || instance.slot as usize >= limits::CHARACTERS {
            return Err(refusal(instance));
        }
        let detail = instance.detail.min(program.least_detail);
        // On the ground the same program gives another pose wherever the character goes.
        let held = instance.held && !program.reads_ground;
        let stamp =
            || (digest(&program.words) ^ program.asset << 3 ^ (detail as u64) << 1) as u32 | 1;
        if let Some((word, offsets)) = &program.offsets {
            self.offsets
                .push(UsedOffsets { word: self.words.len() + word, offsets: Arc::clone(offsets) });
        }
        self.instances.push(PackedInstance {
            position: instance.placement.position,
            scale: instance.placement.scale,
            rotation: instance.placement.rotation.to_array(),
            hidden_parts: [instance.hidden_parts as u32, (instance.hidden_parts >> 32) as u32],
            tint: u32::from_le_bytes(instance.tint),
            asset: instance.asset as u32,
            slot: instance.slot,
            program: self.words.len() as u32,
            lengths: (program.length | (program.words.len() - program.length) << 16) as u32,
            flags: detail as u32
                | (u32::from(program.shears) * PackedInstance::SHEARS)
                | program.rounds.packed() << PackedInstance::ROUNDS_SHIFT,
            stamp: if held { stamp() } else { 0 },
            ..Zeroable::zeroed()
        });
        self.epochs.push(instance.epoch);
        self.words.extend_from_slice(&program.words);
        self.needs = self.needs.union(program.needs);
        Ok(())
    }

    /// Which of its offsets the program in `words` reads, if any.
    #[inline]
    pub(crate) fn offsets_in(&self, words: std::ops::Range<usize>) -> Option<usize> {
        let first = self.offsets.partition_point(|used| used.word < words.start);
        self.offsets.get(first).is_some_and(|used| used.word < words.end).then_some(first)
    }
}

#[cold]
fn refusal(instance: &Instance) -> Error {
    let (slot, limit) = (instance.slot, limits::CHARACTERS);
    Error::Argument(if slot as usize >= limit {
        format!("slot {slot} is over the limit of {limit} characters")
    } else {
        format!("slot {slot} needs a finite placement with a unit rotation and a positive scale")
    })
}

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
        self.assets.clear();
        self.assets.extend_from_slice(assets);
        self.batches.resize_with(batches.max(self.batches.len()), Batch::default);
        for batch in &mut self.batches {
            batch.asset_ids.clear();
            batch.asset_ids.extend(assets.iter().map(|asset| asset.id));
            batch.instances.clear();
            batch.epochs.clear();
            batch.words.clear();
            batch.offsets.clear();
            batch.needs = Needs::default();
        }
        self.used = batches;
        &mut self.batches[..batches]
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
        self.batches().iter().map(|batch| batch.instances.len()).sum()
    }

    /// Whether it poses nobody.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its characters, in the order that the CPU evaluator's results follow.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        let packed =
            self.batches().iter().flat_map(|batch| batch.instances.iter().zip(&batch.epochs));
        packed.map(|(packed, &epoch)| packed.unpack(epoch))
    }

    /// Drops the characters that `keep` refuses. It is asked in the order of [`instances`](Self::instances).
    pub fn retain(&mut self, mut keep: impl FnMut(&Instance) -> bool) {
        for batch in &mut self.batches[..self.used] {
            let mut kept = 0;
            for index in 0..batch.instances.len() {
                if keep(&batch.instances[index].unpack(batch.epochs[index])) {
                    (batch.instances[kept], batch.epochs[kept]) =
                        (batch.instances[index], batch.epochs[index]);
                    kept += 1;
                }
            }
            batch.instances.truncate(kept);
            batch.epochs.truncate(kept);
        }
    }

    pub(crate) fn batches(&self) -> &[Batch] {
        &self.batches[..self.used]
    }

    #[inline]
    pub(crate) fn character<'a>(&'a self, batch: &'a Batch, index: usize) -> Character<'a> {
        let instance = &batch.instances[index];
        let words = instance.words();
        let (instructions, morphs) =
            batch.words[words.clone()].split_at(instance.instruction_words());
        Character {
            asset: &self.assets[instance.asset as usize],
            instructions: Instructions::new(instructions),
            morphs: ActiveMorphs::new(morphs),
            offsets: batch.offsets_in(words).map(|used| &*batch.offsets[used].offsets),
            placement: instance.placement(),
            ground: self.ground.as_deref(),
            detail: instance.detail(),
            shears: instance.flags & PackedInstance::SHEARS != 0,
            wanted: None,
        }
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        fn programs(frame: &Frame) -> impl Iterator<Item = &u32> {
            frame.batches().iter().flat_map(|batch| {
                batch.instances.iter().flat_map(|instance| &batch.words[instance.words()])
            })
        }
        self.instances().eq(other.instances()) && programs(self).eq(programs(other))
    }
}
