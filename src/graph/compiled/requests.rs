//! Compiled slots and montages.

use super::{ClipVariants, Symbol, Warp};
use crate::asset::Space;
use crate::graph::expression::{Condition, Formula};
use crate::graph::options::{Curve, Interruption, RootMotionPolicy};

#[derive(Debug)]
pub(crate) struct Slot {
    pub name: Symbol,
    /// The index of the first slot of its group.
    pub group: u8,
    /// The space that its clips are added in, if they are additive.
    pub additive: Option<Space>,
    pub time_scale: Formula,
}

/// A montage, an animation set played on request, or the idle breaks.
#[derive(Debug)]
pub(crate) struct Montage {
    pub name: Symbol,
    pub role: Role,
    pub clip_variants: ClipVariants,
    pub params: MontageParams,
    pub hold: bool,
    pub curve: Curve,
    pub inertialize: f32,
    pub interrupted_by: InterruptRule,
    pub blocked: Option<Condition>,
    pub during: Option<Condition>,
    pub tags: u64,
    pub warp: Option<Box<Warp>>,
    /// The bits that tell rules of its end and of its interruption.
    pub ended: u64,
    pub interrupted: u64,
    /// The blueprint's label for what the montage stems from, which traces show.
    pub cause: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Montage,
    /// An animation set that is played on request.
    Set,
    IdleBreak,
}

/// What a request can change about a montage. `None` uses the default of the clip variant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MontageParams {
    pub slot: u8,
    /// An index, or `NONE`.
    pub mask: u16,
    pub weight: f32,
    pub speed: f32,
    pub start: f32,
    /// `u32::MAX` is for ever.
    pub repeat: Option<u32>,
    pub blend_in: Option<f32>,
    pub blend_out: Option<f32>,
    pub duration: f32,
    pub priority: i16,
    pub root_motion: RootMotionPolicy,
}

#[derive(Debug)]
pub(crate) enum InterruptRule {
    Rank(Interruption),
    Montages(Vec<u16>),
}

/// A montage that the blueprint itself requests.
#[derive(Debug)]
pub(crate) struct Automatic {
    pub montage: u16,
    pub when: Condition,
}

#[derive(Debug)]
pub(crate) struct IdleBreaks {
    /// Its clip variants have two ranges for each profile: unarmed, then armed.
    pub montage: u16,
    pub wait: f32,
    pub spread: f32,
    /// With none, it is armed while it has a weapon drawn.
    pub armed: Option<Condition>,
    pub salt: u32,
}
