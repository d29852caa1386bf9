//! Pose programs, and the frames that carry them to an evaluator.
//!
//! A character's pose is a pure function of a short postfix [`Program`]. A [`Crowd`](crate::Crowd)
//! writes them from blueprints, and a host with a graph of its own writes them through a
//! [`ProgramBuilder`] and collects them in a [`Frame`].
//!
//! ```text
//! sample Walk 0.31 x0.60, Run 0.22 x0.40     the stack holds one pose
//! sample Chop 0.10                           two
//! override x1.00 mask 0                      one: Chop over the upper body
//! sample Flinch 0.05                         two
//! add x0.50                                  one, which is the result
//! ```

mod batch;
mod builder;
mod display;
pub(crate) mod encoding;
mod frame;
mod ground;
mod inertia;
mod instance;
mod limb;
mod morphs;
mod motion;
mod overrides;
mod reach;
mod shared;
mod steps;
mod strides;

use std::sync::Arc;

pub use batch::Batch;
#[cfg(any(feature = "gpu", feature = "gpu-31"))]
pub(crate) use batch::{Entry, Record};
pub(crate) use batch::{RecordHeader, new_owner};
pub use builder::{Blend, BlendMode, ProgramBuilder, Sample};
pub use frame::Frame;
pub use ground::{HeightField, Plane};
pub use inertia::InertialOffsets;
pub(crate) use inertia::{OFFSET_PLANES, WeightOffset};
pub(crate) use instance::Character;
pub use instance::{Instance, Outputs};
pub(crate) use limb::LOCKED_ELBOW;
pub use limb::Limb;
#[cfg(all(test, any(feature = "gpu", feature = "gpu-31")))]
pub(crate) use motion::MotionHead;
pub(crate) use motion::{Easing, MovingSample, Ramp};
pub use reach::Reach;
pub(crate) use shared::SharedSample;
pub use steps::{Footing, Ground};
pub(crate) use strides::mixed_strides;

pub(crate) use crate::asset::Space;
use crate::asset::{Asset, JointDetail};
use crate::error::Error;

/// How to compute one character's pose. Its bytes are private, and it prints as text.
///
/// Keep one and write it again each frame: it allocates only while it grows.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The asset that it was finished for, or 0.
    pub(crate) asset: u64,
    /// The instructions, then the active morph targets.
    pub(crate) words: Vec<u32>,
    /// How many of `words` are instructions.
    pub(crate) length: usize,
    /// How its operands change with its age.
    pub(crate) motions: Vec<u32>,
    /// The clip that it shows, if it is one whose poses are shared.
    pub(crate) shared: Option<SharedSample>,
    pub(crate) needs: Needs,
    pub(crate) rounds: Rounds,
    /// The lowest detail that still poses every joint that its steps name.
    pub(crate) least_detail: JointDetail,
    /// Its inertial offsets, and the word that says where an evaluator keeps them.
    pub(crate) offsets: Option<(usize, Arc<InertialOffsets>)>,
    /// Whether its pose depends on where the character is, as on the ground or in a reach.
    pub(crate) reads_placement: bool,
    pub(crate) shears: bool,
    morph_stack: morphs::MorphStack,
}

impl Program {
    /// An empty program, which no evaluator accepts until it has been written.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts writing it anew, for a character of `asset`.
    #[inline(always)]
    pub fn begin<'a>(&'a mut self, asset: &'a Asset) -> ProgramBuilder<'a> {
        ProgramBuilder::new(self, asset)
    }

    pub(crate) fn instructions(&self) -> encoding::Instructions<'_> {
        encoding::Instructions::new(&self.words[..self.length])
    }

    /// The weights that its clips and inertial offsets give morph targets, and then expressions.
    pub(crate) fn keyed_weights(&self) -> impl Iterator<Item = f32> {
        self.morph_stack.keyed_weights()
    }

    #[cold]
    fn unfit() -> Error {
        Error::Program("it is unfinished, or was written for another asset".into())
    }
}

/// What programs ask of an evaluator, so that a kernel can leave the rest out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Needs {
    /// The most poses held at once. A byte would be loaded as a word, which stalls after a store.
    pub depth: u32,
    pub features: u8,
}

impl Needs {
    pub const MESH_SPACE: u8 = 1;
    pub const INERTIA: u8 = 2;
    /// Turns and overrides of single joints.
    pub const JOINT_STEPS: u8 = 4;
    pub const FEET: u8 = 8;
    /// Some joint can have a scale other than 1.
    pub const SCALES: u8 = 16;
    /// Some track keeps its own times.
    pub const TIMED_KEYS: u8 = 32;
    pub const REACH: u8 = 64;

    /// What any program of `asset` needs.
    fn of(asset: &Asset) -> Self {
        let scales = u8::from(asset.scales) * Self::SCALES;
        Self { depth: 0, features: scales | (u8::from(asset.timed_keys) * Self::TIMED_KEYS) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { depth: self.depth.max(other.depth), features: self.features | other.features }
    }
}

/// How many of a program's instructions read other joints. Each costs a GPU workgroup barriers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rounds {
    /// Mesh-space layers and other steps before the first feet instruction.
    before_feet: u32,
    feet: u32,
    /// Those after it.
    after_feet: u32,
}

impl Rounds {
    /// Counts an instruction that needs `feature`.
    fn add(&mut self, feature: u8) {
        match (feature, self.feet) {
            (Needs::FEET, _) => self.feet += 1,
            (_, 0) => self.before_feet += 1,
            _ => self.after_feet += 1,
        }
    }

    fn total(self) -> usize {
        (self.before_feet + self.feet + self.after_feet) as usize
    }

    /// A byte for each count, which the limit on steps makes enough.
    fn packed(self) -> u32 {
        self.before_feet | self.feet << 8 | self.after_feet << 16
    }
}
