//! Instructions as words, and their decoder. `shaders/encoding.wgsl` describes the same words.
//!
//! Every instruction is a [`Head`] and then its operands:
//!
//! | opcode | count | target | operands |
//! | --- | --- | --- | --- |
//! | `LAYER` | samples, or depth to copy | mask + 1 | weight, then each [`PackedSample`] |
//! | `INERTIALIZE` | | | [`PackedDecay`] |
//! | `TURN` | turns | | each [`PackedTurn`], children first |
//! | `OVERRIDE` | carriers: 0 or 1 | joint | [`PackedOverride`], then any [`PackedCarrier`] |
//! | `FEET` | legs | pelvis | [`PackedFooting`], then for each leg a [`Plane`], then for each a shift, if it asks for them |
//! | `REACH` | 1 if the wrist is outside the limb | shoulder | [`PackedReach`] |
//!
//! Active morph targets follow the last instruction: their reach, then each [`PackedMorph`].

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec2, Vec3};

use super::Plane;
use crate::asset::packed::{read_slice, words_in};
use crate::asset::{JointId, MaskId, Space};
use crate::math::Transform;

/// From the low bit: opcode (3 bits), combine (2), mesh space (1), source (3), count (10), target (13).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head(pub u32);

impl Head {
    pub const LAYER: u32 = 0;
    pub const INERTIALIZE: u32 = 1;
    pub const TURN: u32 = 2;
    pub const OVERRIDE: u32 = 3;
    pub const FEET: u32 = 4;
    pub const REACH: u32 = 5;
    pub const OPCODE: u32 = 7;

    pub const PUSH: u32 = 0;
    pub const COVER: u32 = 1 << 3;
    pub const ADD: u32 = 2 << 3;
    pub const COMBINE: u32 = 3 << 3;

    pub const MESH_SPACE: u32 = 1 << 5;

    pub const FROM_SAMPLES: u32 = 0;
    pub const FROM_REST: u32 = 1 << 6;
    pub const FROM_IDENTITY: u32 = 2 << 6;
    pub const FROM_POP: u32 = 3 << 6;
    pub const FROM_COPY: u32 = 4 << 6;
    pub const SOURCE: u32 = 7 << 6;

    pub const COUNT_SHIFT: u32 = 9;
    pub const MOST_COUNT: u32 = 1023;
    pub const TARGET_SHIFT: u32 = 19;

    pub fn word(bits: u32, count: usize, target: usize) -> u32 {
        bits | (count as u32) << Self::COUNT_SHIFT | (target as u32) << Self::TARGET_SHIFT
    }

    fn count(self) -> usize {
        (self.0 >> Self::COUNT_SHIFT & Self::MOST_COUNT) as usize
    }

    fn target(self) -> u16 {
        (self.0 >> Self::TARGET_SHIFT) as u16
    }

    fn space(self) -> Space {
        if self.0 & Self::MESH_SPACE == 0 { Space::Local } else { Space::Mesh }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedSample {
    /// An index into its asset's clips.
    pub clip: u32,
    /// In frames.
    pub position: f32,
    /// Those of one instruction sum to 1.
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedDecay {
    /// A digest of the offsets, which a GPU evaluator replaces with their address.
    pub offsets: u32,
    pub offset_weight: f32,
    /// In seconds.
    pub rate_weight: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedTurn {
    pub joint: u32,
    pub rotation: [f32; 4],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedOverride {
    pub weight: f32,
    pub translation: Vec3,
    pub rotation: [f32; 4],
    pub scale: Vec3,
}

impl PackedOverride {
    pub fn transform(&self) -> Transform {
        Transform {
            translation: self.translation,
            rotation: Quat::from_array(self.rotation),
            scale: self.scale,
        }
    }
}

/// An overridden ancestor, which carries a mesh-space override's target along with it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedCarrier {
    pub joint: u32,
    /// How far the target goes from where it is carried to where it was given, from 0 to 1.
    pub freedom: f32,
    /// The target, along the ancestor's axes and in the model's units.
    pub translation: Vec3,
    pub rotation: [f32; 4],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedFooting {
    /// The legs' address among their asset's words.
    pub legs: u32,
    /// [`Self::FLAT`], [`Self::FIELD`] or [`Self::PLANES`].
    pub ground: u32,
    pub weight: f32,
    /// The stride scale less 1. Unless it is 0, each foot has a shift.
    pub stretch: f32,
}

impl PackedFooting {
    pub const FLAT: u32 = 0;
    pub const FIELD: u32 = 1;
    pub const PLANES: u32 = 2;
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedReach {
    pub elbow: u32,
    pub wrist: u32,
    /// The joint whose space the goal is in, or [`Self::NO_JOINT`] for the world's.
    pub anchor: u32,
    /// The lowest joint above both the limb and its anchor, if any. No ancestor of it matters.
    pub above_all: u32,
    pub weight: f32,
    pub rotation_weight: f32,
    pub position: Vec3,
    pub rotation: [f32; 4],
    /// These two are the [`Limb`](super::Limb)'s.
    pub fold: Vec3,
    pub middle: Vec3,
}

impl PackedReach {
    pub const NO_JOINT: u32 = u32::MAX;

    pub fn anchor(&self) -> Option<JointId> {
        self.anchor.try_into().ok().map(JointId)
    }

    pub fn above_all(&self) -> Option<JointId> {
        self.above_all.try_into().ok().map(JointId)
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedMorph {
    /// An index among the asset's morph targets.
    pub morph: u32,
    pub weight: f32,
}

/// The active morph targets that follow a program's instructions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ActiveMorphs<'a> {
    /// The most that they move any vertex along any axis.
    pub reach: f32,
    pub targets: &'a [PackedMorph],
}

impl<'a> ActiveMorphs<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        match words.split_first() {
            Some((&reach, targets)) => {
                Self { reach: f32::from_bits(reach), targets: bytemuck::cast_slice(targets) }
            }
            None => Self::default(),
        }
    }
}

/// Where a layer's pose comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    Samples(&'a [PackedSample]),
    Rest,
    Identity,
    Pop,
    /// The pose this many below the top.
    Copy(usize),
}

/// What becomes of a layer's pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combine {
    Push,
    Cover,
    Add,
}

/// Makes a pose and pushes it, or blends it onto the top one without its ever being on the stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layer<'a> {
    pub source: Source<'a>,
    pub combine: Combine,
    pub space: Space,
    pub mask: Option<MaskId>,
    pub weight: f32,
}

/// A change to a few joints of the top pose, which reads their ancestors.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Step<'a> {
    Turn(&'a [PackedTurn]),
    Override(JointId, Space, &'a PackedOverride, Option<&'a PackedCarrier>),
    Feet(Feet<'a>),
    Reach(Reaching<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reaching<'a> {
    pub shoulder: JointId,
    /// Whether the wrist is outside the limb.
    pub is_loose: bool,
    pub reach: &'a PackedReach,
}

impl Reaching<'_> {
    /// Its shoulder, elbow and wrist.
    pub fn joints(&self) -> [JointId; 3] {
        [self.shoulder, JointId(self.reach.elbow as u16), JointId(self.reach.wrist as u16)]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Feet<'a> {
    pub pelvis: JointId,
    pub legs: usize,
    pub footing: &'a PackedFooting,
    pub planes: &'a [Plane],
    /// How far the warped stride moves each foot, as model-space x and z.
    pub shifts: &'a [Vec2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction<'a> {
    Layer(Layer<'a>),
    Inertialize(&'a PackedDecay),
    Step(Step<'a>),
}

/// Decodes what a builder wrote.
#[derive(Clone)]
pub(crate) struct Instructions<'a>(&'a [u32]);

impl<'a> Instructions<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        Self(words)
    }

    #[inline(always)]
    fn operands<T: Pod>(&mut self, count: usize) -> &'a [T] {
        let (operands, rest) = self.0.split_at(count * words_in::<T>());
        self.0 = rest;
        read_slice(operands, count)
    }

    #[inline(always)]
    fn layer(&mut self, head: Head) -> Layer<'a> {
        Layer {
            weight: self.operands::<f32>(1)[0],
            source: match head.0 & Head::SOURCE {
                Head::FROM_SAMPLES => Source::Samples(self.operands(head.count())),
                Head::FROM_REST => Source::Rest,
                Head::FROM_IDENTITY => Source::Identity,
                Head::FROM_POP => Source::Pop,
                _ => Source::Copy(head.count()),
            },
            combine: match head.0 & Head::COMBINE {
                Head::PUSH => Combine::Push,
                Head::COVER => Combine::Cover,
                _ => Combine::Add,
            },
            space: head.space(),
            mask: head.target().checked_sub(1).map(MaskId),
        }
    }

    fn step(&mut self, head: Head) -> Step<'a> {
        match head.0 & Head::OPCODE {
            Head::TURN => Step::Turn(self.operands(head.count())),
            Head::OVERRIDE => {
                let target = &self.operands(1)[0];
                let carrier = self.operands(head.count()).first();
                Step::Override(JointId(head.target()), head.space(), target, carrier)
            }
            Head::REACH => Step::Reach(Reaching {
                shoulder: JointId(head.target()),
                is_loose: head.count() != 0,
                reach: &self.operands(1)[0],
            }),
            _ => {
                let footing: &PackedFooting = &self.operands(1)[0];
                let planes = self.operands(if footing.ground == PackedFooting::PLANES {
                    head.count()
                } else {
                    0
                });
                let shifts = self.operands(if footing.stretch == 0.0 { 0 } else { head.count() });
                Step::Feet(Feet {
                    pelvis: JointId(head.target()),
                    legs: head.count(),
                    footing,
                    planes,
                    shifts,
                })
            }
        }
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Instruction<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let head = Head(*self.0.split_off_first()?);
        Some(match head.0 & Head::OPCODE {
            Head::LAYER => Instruction::Layer(self.layer(head)),
            Head::INERTIALIZE => Instruction::Inertialize(&self.operands(1)[0]),
            _ => Instruction::Step(self.step(head)),
        })
    }
}

/// A quick hash that is the same on every run.
pub(super) fn digest(words: &[u32]) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let seed = 0x243f_6a88_85a3_08d3 ^ words.len() as u64;
    let pair = |&[low, high]: &[u32; 2]| u64::from(low) | u64::from(high) << 32;
    let (pairs, last) = words.as_chunks::<2>();
    // Each mix waits for the one before, so long inputs go through four chains at once.
    let (fours, pairs) = pairs.as_chunks::<4>();
    let mut chains = [0, 1, 2, 3].map(|chain| seed + chain);
    for four in fours {
        chains.iter_mut().zip(four).for_each(|(hash, own)| *hash = mix(*hash, pair(own)));
    }
    let hash = chains.into_iter().fold(seed.rotate_left(32), mix);
    last.iter().map(|&word| word.into()).fold(pairs.iter().map(pair).fold(hash, mix), mix)
}
