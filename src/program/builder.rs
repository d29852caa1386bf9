//! Writes and checks the sampling and blending instructions of a program.

use bytemuck::{Pod, Zeroable};

use super::encoding::{Head, PackedSample};
use super::{Needs, Program, Rounds};
use crate::asset::{Asset, ClipId, JointDetail, MaskId, Space};
use crate::error::{Error, Result};
use crate::limits;

/// One clip of a mix.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// What to sample.
    pub clip: ClipId,
    /// Seconds from the clip's first key, clamped to the clip.
    pub time: f32,
    /// Its share of the mix, relative to the others. Not negative.
    pub weight: f32,
}

impl Sample {
    /// `clip` at `time`, with `weight` as its share.
    pub fn new(clip: ClipId, time: f32, weight: f32) -> Self {
        Self { clip, time, weight }
    }
}

/// How a pose joins the one below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlendMode {
    /// Replaces it: translation and scale lerp, and rotation nlerps along the shorter arc.
    #[default]
    Override,
    /// Is a difference to add to it.
    Additive,
}

/// One blend of two poses.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blend {
    /// Whether the upper pose replaces the lower or adds to it.
    pub mode: BlendMode,
    /// Where rotations blend. Translation and scale are always local.
    pub space: Space,
    /// Multiplies `weight` joint by joint.
    pub mask: Option<MaskId>,
    /// Clamped to between 0 and 1.
    pub weight: f32,
}

impl Blend {
    /// A blend of every joint, in local space.
    pub fn new(mode: BlendMode, weight: f32) -> Self {
        Self { mode, weight, ..Self::default() }
    }

    /// The same under a mask.
    #[must_use]
    pub fn with_mask(self, mask: impl Into<Option<MaskId>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// The same in `space`.
    #[must_use]
    pub fn with_space(self, space: Space) -> Self {
        Self { space, ..self }
    }
}

impl Default for Blend {
    /// A full, local override.
    fn default() -> Self {
        Self { mode: BlendMode::Override, space: Space::Local, mask: None, weight: 1.0 }
    }
}

/// Writes a [`Program`] for a stack of poses. The first mistake is reported by [`finish`](Self::finish).
///
/// ```
/// # use throng::asset::{Asset, ClipId, MaskId};
/// use throng::program::{Blend, Program, Sample};
///
/// # fn write(asset: &Asset, walk: ClipId, chop: ClipId, upper: MaskId) -> throng::Result<()> {
/// let mut program = Program::new();
/// let mut pose = program.begin(asset);
/// pose.sample(&[Sample::new(walk, 0.3, 1.0)]);
/// pose.sample(&[Sample::new(chop, 0.1, 1.0)]);
/// pose.blend(Blend::default().with_mask(upper));
/// pose.finish()
/// # }
/// ```
#[derive(Debug)]
#[must_use = "a program is not usable until it is finished"]
pub struct ProgramBuilder<'a> {
    pub(super) program: &'a mut Program,
    pub(super) asset: &'a Asset,
    depth: usize,
    /// Where the last instruction starts, if it is a push that a blend can fuse with.
    open_push: Option<usize>,
    mistake: Option<&'static str>,
}

impl<'a> ProgramBuilder<'a> {
    #[inline(always)]
    pub(super) fn new(program: &'a mut Program, asset: &'a Asset) -> Self {
        program.words.clear();
        program.motions.clear();
        program.shared = None;
        program.morph_stack.begin(asset);
        program.offsets = None;
        (program.asset, program.length) = (0, 0);
        program.rounds = Rounds::default();
        program.least_detail = JointDetail::Low;
        program.needs = Needs::of(asset);
        program.reads_placement = false;
        program.shears = asset.shears;
        Self { program, asset, depth: 0, open_push: None, mistake: None }
    }

    /// How many poses are on the stack.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Pushes the rest pose.
    pub fn rest(&mut self) {
        self.push(Head::FROM_REST, 0);
        self.program.morph_stack.push_unkeyed(self.asset, false);
    }

    /// Pushes the difference that adds nothing.
    pub fn identity(&mut self) {
        self.push(Head::FROM_IDENTITY, 0);
        self.program.morph_stack.push_unkeyed(self.asset, true);
    }

    /// Pushes a copy of the pose at `index`, counted from the bottom of the stack.
    pub fn copy(&mut self, index: usize) {
        if self.require(index < self.depth, "a copy names a pose that is not on the stack") {
            self.push(Head::FROM_COPY, self.depth - 1 - index);
            self.program.morph_stack.push_copy(index);
        }
    }

    /// Pushes the weighted mix of `samples`, which must be all additive or all not.
    #[inline]
    pub fn sample(&mut self, samples: &[Sample]) {
        let clips = &self.asset.clips;
        let (mut total, mut count, mut additive, mut usable) = (0.0, 0, 0, true);
        for sample in samples {
            let Some(clip) = clips.get(sample.clip.index()) else {
                return self.fail("a clip is not of this asset");
            };
            usable &= sample.time.is_finite() && sample.weight >= 0.0;
            total += sample.weight;
            count += usize::from(sample.weight > 0.0);
            additive += usize::from(clip.additive().is_some());
        }
        let valid = self.require(
            usable && f32::is_normal(total),
            "a mix needs finite times, and weights with a positive sum",
        ) && self.require(
            additive == 0 || additive == samples.len(),
            "a mix has both additive and plain clips",
        ) && self
            .require(count <= Head::MOST_COUNT as usize, "a mix is over the limit of 1023 samples");
        if !valid {
            return;
        }
        self.push_samples(
            samples.iter().copied().filter(|sample| sample.weight > 0.0),
            total.recip(),
        );
    }

    /// The same for a compiled graph's samples, whose weights sum to about 1.
    #[inline(always)]
    pub(crate) fn sample_unchecked<const N: usize>(&mut self, samples: [Sample; N]) {
        let share = samples.iter().map(|sample| sample.weight).sum::<f32>().recip();
        let mut packed = [PackedSample::zeroed(); N];
        for (packed, sample) in packed.iter_mut().zip(&samples) {
            *packed = pack(self.asset, sample, share);
        }
        self.push(Head::FROM_SAMPLES, N);
        self.operands(&packed);
        self.program.morph_stack.push_mix(self.asset, samples.into_iter(), share);
    }

    /// Pushes the mix of at least one sample. `share` scales their weights to sum to 1.
    #[inline(always)]
    pub(super) fn push_samples(
        &mut self,
        samples: impl Iterator<Item = Sample> + Clone,
        share: f32,
    ) {
        self.push(Head::FROM_SAMPLES, samples.clone().count());
        for sample in samples.clone() {
            self.operands(&[pack(self.asset, &sample, share)]);
        }
        self.program.morph_stack.push_mix(self.asset, samples, share);
    }

    /// Pops the top pose and blends it onto the one below.
    #[inline]
    pub fn blend(&mut self, blend: Blend) {
        let valid = self.require(self.depth >= 2, "a blend needs two poses")
            && self.require(blend.weight.is_finite(), "a blend's weight is not finite")
            && self.require(
                blend.mask.is_none_or(|mask| self.asset.has_mask(mask)),
                "a mask is not of this asset",
            );
        if valid {
            self.blend_unchecked(blend);
        }
    }

    /// The same for a compiled graph, which always has two poses and its own masks. Returns the
    /// word that has its weight.
    #[inline(always)]
    pub(crate) fn blend_unchecked(&mut self, blend: Blend) -> usize {
        let weight = if blend.weight > 0.0 { blend.weight.clamp(0.0, 1.0) } else { 0.0 };
        let blend = Blend { weight, ..blend };
        let start = self.open_push.take().unwrap_or_else(|| {
            self.program.words.extend([Head::LAYER | Head::FROM_POP, 0]);
            self.program.words.len() - 2
        });
        let mut bits = if blend.mode == BlendMode::Override { Head::COVER } else { Head::ADD };
        if blend.space == Space::Mesh {
            bits |= Head::MESH_SPACE;
            self.program.needs.features |= Needs::MESH_SPACE;
            self.program.rounds.add(Needs::MESH_SPACE);
        }
        self.program.words[start] |=
            Head::word(bits, 0, blend.mask.map_or(0, |mask| usize::from(mask.0) + 1));
        self.program.words[start + 1] = blend.weight.to_bits();
        self.depth -= 1;
        self.program.morph_stack.blend(blend);
        start + 1
    }

    /// Ends the program, which must have left exactly one pose.
    #[inline(always)]
    pub fn finish(mut self) -> Result<()> {
        self.finish_in_place()
    }

    /// The same without moving the builder. Copying fields that were just stored stalls a CPU.
    #[inline(always)]
    pub(crate) fn finish_in_place(&mut self) -> Result<()> {
        self.close_push();
        self.require(self.depth == 1, "it must leave exactly one pose");
        let Program { words, length, morph_stack, .. } = &mut *self.program;
        *length = words.len();
        let finite = morph_stack.is_empty() || morph_stack.write_active(self.asset, words);
        self.require(finite, "a morph weight is not finite");
        self.require(
            self.program.words.len() <= limits::PROGRAM_WORDS,
            "it is over the limit of 256 KiB",
        );
        self.require(
            self.program.rounds.total() <= limits::PROGRAM_STEPS,
            "it is over the limit of 255 mesh-space blends and steps",
        );
        if let Some(mistake) = self.mistake {
            return Err(self.abandon(mistake));
        }
        self.program.asset = self.asset.id;
        Ok(())
    }

    #[cold]
    fn abandon(&mut self, mistake: &str) -> Error {
        (self.program.length, self.program.offsets) = (0, None);
        self.program.words.clear();
        self.program.motions.clear();
        Error::Program(mistake.into())
    }

    #[inline(always)]
    fn push(&mut self, source: u32, count: usize) {
        self.close_push();
        self.open_push = Some(self.program.words.len());
        self.operands(&[
            Head::word(Head::LAYER | Head::PUSH | source, count, 0),
            1.0_f32.to_bits(),
        ]);
        self.depth += 1;
    }

    /// Counts the last push, which no blend has fused with, against the stack.
    #[inline]
    pub(super) fn close_push(&mut self) {
        if self.open_push.take().is_some()
            && self.require(
                self.depth <= limits::POSE_STACK,
                "it is over the limit of 8 poses at once",
            )
        {
            self.program.needs.depth = self.program.needs.depth.max(self.depth as u32);
        }
    }

    #[inline(always)]
    pub(super) fn operands<T: Pod>(&mut self, operands: &[T]) {
        self.program.words.extend_from_slice(bytemuck::cast_slice(operands));
    }

    #[inline]
    pub(super) fn require(&mut self, holds: bool, mistake: &'static str) -> bool {
        if !holds {
            self.fail(mistake);
        }
        holds
    }

    #[cold]
    pub(super) fn fail(&mut self, mistake: &'static str) {
        self.mistake.get_or_insert(mistake);
    }
}

#[inline(always)]
fn pack(asset: &Asset, sample: &Sample, share: f32) -> PackedSample {
    let clip = &asset.clips[sample.clip.index()];
    // Unlike `clamp`, these are one instruction each.
    let time = if sample.time > 0.0 { sample.time } else { 0.0 };
    let time = if time < clip.duration() { time } else { clip.duration() };
    PackedSample {
        clip: sample.clip.0.into(),
        position: time * clip.rate,
        weight: sample.weight * share,
    }
}
