//! Operands that change with a program's age, so that the program stays right between updates.
//!
//! A program's words hold its operands at age 0. Each *motion* names one word and says how it moves.
//! An evaluator copies the words and applies the motions in order, and then runs a plain program.
//! `shaders/motion.wgsl` is the twin of [`apply`].
//!
//! A motion is a [`MotionHead`] and then floats:
//!
//! | kind | operands | sets |
//! | --- | --- | --- |
//! | `PLAY`, `LOOP` | frames a second, the clip's frames | a sample's position |
//! | `RAMP` | first value, change, progress at age 0, progress a second | a weight |
//! | `DECAY` | seconds since the switch at age 0, duration | both weights of an inertialization |
//! | `STRIDE` | leg, stretch, heading's x and z, then any inertial offset and rate | a foot's shift |

use std::sync::Arc;

use glam::{Vec2, Vec4};

use super::encoding::{Instructions, PackedSample};
use super::inertia::decay_weights;
use super::{Blend, InertialOffsets, Program, ProgramBuilder, Sample, mixed_strides};
use crate::asset::packed::words_in;
use crate::asset::{Asset, ClipId};

/// From the low bit: the word that moves (16 bits), kind (4), easing (4), count of operands (8).
pub(crate) struct MotionHead;

impl MotionHead {
    pub const WORD: u32 = 0xffff;

    pub const PLAY: u32 = 0;
    pub const LOOP: u32 = 1 << 16;
    pub const RAMP: u32 = 2 << 16;
    pub const DECAY: u32 = 3 << 16;
    pub const STRIDE: u32 = 4 << 16;
    pub const KIND: u32 = 15 << 16;

    pub const EASING_SHIFT: u32 = 20;
    pub const OPERANDS_SHIFT: u32 = 24;
}

/// The shape of a [`Ramp`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Easing {
    #[default]
    Linear,
    Smooth,
    EaseIn,
    EaseOut,
}

impl Easing {
    const ALL: [Self; 4] = [Self::Linear, Self::Smooth, Self::EaseIn, Self::EaseOut];

    #[inline]
    fn of(self, progress: f32) -> f32 {
        let t = progress.clamp(0.0, 1.0);
        match self {
            Self::Linear => t,
            Self::Smooth => t * t * (3.0 - 2.0 * t),
            Self::EaseIn => t * t,
            Self::EaseOut => t * (2.0 - t),
        }
    }
}

/// A weight that goes from one value to another, and then stays there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ramp {
    pub from: f32,
    pub to: f32,
    /// Seconds since it began, at age 0.
    pub elapsed: f32,
    pub duration: f32,
    pub easing: Easing,
}

impl Ramp {
    pub const fn constant(value: f32) -> Self {
        Self { from: value, to: value, elapsed: 0.0, duration: 0.0, easing: Easing::Linear }
    }

    #[inline]
    pub fn moves(&self) -> bool {
        self.from != self.to && self.elapsed < self.duration && self.duration.is_normal()
    }

    /// Its value at age 0.
    #[inline]
    pub fn now(&self) -> f32 {
        match self.moves() {
            true => {
                self.from + (self.to - self.from) * self.easing.of(self.elapsed / self.duration)
            }
            false => self.to,
        }
    }
}

/// One clip of a mix, which plays on as the program ages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MovingSample {
    pub clip: ClipId,
    /// Seconds from the clip's first key, at age 0.
    pub time: f32,
    /// Seconds of the clip for each second of age.
    pub rate: f32,
    /// Whether it wraps at the clip's ends. Otherwise it stops there.
    pub looping: bool,
    /// Those of one mix sum to 1 at every age.
    pub weight: Ramp,
}

impl Program {
    /// Whether its pose depends on its age.
    pub(crate) fn moves(&self) -> bool {
        !self.motions.is_empty()
    }

    /// Whether it is right at every age. Morph weights that clips key are right only at age 0.
    pub(crate) fn follows_age(&self) -> bool {
        !(self.moves() && self.morph_stack.is_keyed)
    }
}

impl ProgramBuilder<'_> {
    /// Pushes the mix of a compiled graph's samples, of which there is at least one.
    #[inline]
    pub(crate) fn sample_moving(&mut self, samples: &[MovingSample]) {
        let now =
            |sample: &MovingSample| Sample::new(sample.clip, sample.time, sample.weight.now());
        self.push_samples(samples.iter().map(now), 1.0);
        let first = self.program.words.len() - samples.len() * words_in::<PackedSample>();
        for (sample, at) in samples.iter().zip((first..).step_by(words_in::<PackedSample>())) {
            let clip = self.asset.own_clip(sample.clip);
            let has_ended = !sample.looping
                && if sample.rate > 0.0 {
                    sample.time >= clip.duration()
                } else {
                    sample.time <= 0.0
                };
            if sample.rate != 0.0 && clip.duration() > 0.0 && !has_ended {
                let kind = if sample.looping { MotionHead::LOOP } else { MotionHead::PLAY };
                // A rate this high is noise at any age, and a higher one could overflow.
                let rate = (sample.rate * clip.rate).clamp(-1e12, 1e12);
                self.add_motion(kind, at + 1, &[rate, clip.duration() * clip.rate]);
            }
            self.add_ramp(at + 2, sample.weight);
        }
    }

    /// Blends a compiled graph's top pose, by `weight` in place of the blend's own.
    #[inline]
    pub(crate) fn blend_moving(&mut self, blend: Blend, weight: Ramp) {
        let word = self.blend_unchecked(Blend { weight: weight.now(), ..blend });
        self.add_ramp(word, weight);
    }

    /// Like [`inertialize`](Self::inertialize), with offsets that go on decaying.
    pub(crate) fn inertialize_moving(&mut self, offsets: &Arc<InertialOffsets>, elapsed: f32) {
        self.inertialize(offsets, elapsed);
        if let Some((word, _)) = self.program.offsets {
            self.add_motion(MotionHead::DECAY, word + 1, &[elapsed, offsets.duration()]);
        }
    }

    /// Has the shift at `word` follow the strides of the moving layers, which all come before it.
    pub(super) fn add_stride_motion(
        &mut self,
        word: usize,
        leg: usize,
        stretch: f32,
        heading: Vec2,
    ) {
        let offsets = self.program.offsets.as_ref().map(|(_, offsets)| offsets.strides[leg]);
        let [offset, rate] = offsets.unwrap_or_default();
        let operands = [Vec4::new(leg as f32, stretch, heading.x, heading.y), offset, rate];
        let used = if offsets.is_some() { &operands[..] } else { &operands[..1] };
        self.add_motion(MotionHead::STRIDE, word, bytemuck::cast_slice(used));
    }

    #[inline]
    fn add_ramp(&mut self, word: usize, ramp: Ramp) {
        if ramp.moves() {
            let kind = MotionHead::RAMP | (ramp.easing as u32) << MotionHead::EASING_SHIFT;
            let speed = ramp.duration.recip();
            self.add_motion(
                kind,
                word,
                &[ramp.from, ramp.to - ramp.from, ramp.elapsed * speed, speed],
            );
        }
    }

    #[inline]
    pub(super) fn add_motion(&mut self, kind: u32, word: usize, operands: &[f32]) {
        let motions = &mut self.program.motions;
        motions.push(kind | word as u32 | (operands.len() as u32) << MotionHead::OPERANDS_SHIFT);
        motions.extend_from_slice(bytemuck::cast_slice(operands));
    }
}

/// Moves the operands among a program's `instructions` from age 0 to `age`, in seconds.
pub(super) fn apply(
    asset: &Asset,
    offsets: Option<&InertialOffsets>,
    mut motions: &[u32],
    age: f32,
    instructions: &mut [u32],
) {
    while let Some(&head) = motions.split_off_first() {
        let (operands, rest) = motions.split_at((head >> MotionHead::OPERANDS_SHIFT) as usize);
        motions = rest;
        let operands: &[f32] = bytemuck::cast_slice(operands);
        let word = (head & MotionHead::WORD) as usize;
        let set = |values: &[f32], instructions: &mut [u32]| {
            instructions[word..][..values.len()].copy_from_slice(bytemuck::cast_slice(values));
        };
        match head & MotionHead::KIND {
            kind @ (MotionHead::PLAY | MotionHead::LOOP) => {
                let position = f32::from_bits(instructions[word]) + operands[0] * age;
                set(&[within(position, operands[1], kind == MotionHead::LOOP)], instructions);
            }
            MotionHead::RAMP => {
                let easing = Easing::ALL[(head >> MotionHead::EASING_SHIFT) as usize % 4];
                let weight = operands[0] + operands[1] * easing.of(operands[2] + operands[3] * age);
                set(&[weight.clamp(0.0, 1.0)], instructions);
            }
            MotionHead::DECAY => set(&decay_weights(operands[0] + age, operands[1]), instructions),
            _ => {
                let (leg, heading) = (operands[0] as usize, Vec2::from_slice(&operands[2..]));
                let [stride] =
                    mixed_strides(asset, [leg], Instructions::new(instructions), offsets);
                set(&(heading * heading.dot(stride.shift(operands[1]))).to_array(), instructions);
            }
        }
    }
}

/// `position` wrapped or clamped to between 0 and `length`.
#[inline]
pub(super) fn within(position: f32, length: f32, wraps: bool) -> f32 {
    let outside = wraps && !(0.0..=length).contains(&position);
    let wrapped = if outside { position - (position / length).floor() * length } else { position };
    wrapped.max(0.0).min(length)
}
