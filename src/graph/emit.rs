//! Turns a character's state into a pose program. It reads no variable and changes nothing.
//!
//! A node that lets the pose below show through, such as a montage that is fading in, pushes only
//! its own pose and returns its opacity. The pose below is copied only for a state or montage with
//! a mask of its own. A node that is not visible pushes nothing.
//!
//! The same code writes two kinds of program. With `f32` weights it gives the pose at one moment.
//! With [`Ramp`] weights it gives a program that moves by itself while the character sleeps.

use std::ops::{Add, Mul, Sub};

use super::blend::OPAQUE;
use super::compiled::{ClipVariant, Graph, Mask};
use super::cursor::Cursor;
use super::montage::MontageInstance;
use super::nodes::NodeId;
use super::ramp::Ramp;
use super::state::State;
use super::time_range::TimeRange;
use crate::asset::ClipId;
use crate::program::{Blend, ProgramBuilder, Sample};

/// A weight in a program: a number, or a function of the program's age.
pub(crate) trait Weight:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    fn constant(value: f32) -> Self;
    /// A weight that was `last` at the last update, `age` seconds ago, and follows `ramp` from there.
    fn changing(last: f32, age: f64, ramp: impl FnOnce() -> Ramp) -> Self;
    /// `self / total`, or 0 where `self` is 0.
    fn share_of(self, total: Self) -> Self;
    fn clamped(self) -> Self;
    fn is_opaque(self) -> bool;
}

impl Weight for f32 {
    #[inline(always)]
    fn constant(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn changing(last: f32, age: f64, ramp: impl FnOnce() -> Ramp) -> Self {
        if age == 0.0 { last } else { ramp().at(age as f32) }
    }

    #[inline(always)]
    fn share_of(self, total: Self) -> Self {
        if self > 0.0 { self / total } else { 0.0 }
    }

    #[inline(always)]
    fn clamped(self) -> Self {
        self.clamp(0.0, 1.0)
    }

    #[inline(always)]
    fn is_opaque(self) -> bool {
        self >= OPAQUE
    }
}

impl Weight for Ramp {
    #[inline(always)]
    fn constant(value: f32) -> Self {
        Self::constant(value)
    }

    #[inline(always)]
    fn changing(_: f32, _: f64, ramp: impl FnOnce() -> Ramp) -> Self {
        ramp()
    }

    #[inline]
    fn share_of(self, total: Self) -> Self {
        match total.is_constant() {
            _ if self.is_zero() => self,
            true => self.scaled(total.to.recip()),
            false => Self::UNKNOWN,
        }
    }

    #[inline(always)]
    fn clamped(self) -> Self {
        self.clamped()
    }

    #[inline(always)]
    fn is_opaque(self) -> bool {
        self.to >= OPAQUE && self.at(0.0) >= OPAQUE
    }
}

/// A playing clip, with its weight in a mix.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Playhead<W> {
    pub clip: ClipId,
    pub time: f32,
    /// Seconds of the clip a second. It is known only while the character sleeps.
    pub rate: f32,
    pub looping: bool,
    pub weight: W,
}

impl Playhead<f32> {
    #[inline(always)]
    fn sample(self) -> Sample {
        Sample::new(self.clip, self.time, self.weight)
    }
}

/// A stack of poses, or of anything else that blends with their weights.
pub(crate) trait PoseStack {
    type Weight: Weight;

    fn depth(&self) -> usize;
    fn push_below(&mut self, below: Below);
    /// Pushes a mix, whose weights sum to 1.
    fn sample<const N: usize>(&mut self, samples: [Playhead<Self::Weight>; N]);
    /// Pops a pose, and blends it by `weight` in place of the weight in `blend`.
    fn blend(&mut self, blend: Blend, weight: Self::Weight);
}

/// The pose that shows wherever a node is transparent.
#[derive(Clone, Copy)]
pub(crate) enum Below {
    Rest,
    /// The additive pose that adds nothing.
    Identity,
    /// The pose at this index of the stack.
    Pose(usize),
}

impl PoseStack for ProgramBuilder<'_> {
    type Weight = f32;

    #[inline]
    fn depth(&self) -> usize {
        self.depth()
    }

    fn push_below(&mut self, below: Below) {
        match below {
            Below::Rest => self.rest(),
            Below::Identity => self.identity(),
            Below::Pose(index) => self.copy(index),
        }
    }

    #[inline(always)]
    fn sample<const N: usize>(&mut self, samples: [Playhead<f32>; N]) {
        self.sample_unchecked(samples.map(Playhead::sample));
    }

    #[inline(always)]
    fn blend(&mut self, blend: Blend, weight: f32) {
        self.blend_unchecked(Blend { weight, ..blend });
    }
}

/// Pushes the character's composed pose as it is at `state.now`. Procedural steps can follow it.
#[inline(always)]
pub(crate) fn emit<S: PoseStack>(graph: &Graph, state: State, stack: &mut S) {
    let (mut cursor, montages) = state.split();
    let visible = montages.iter().filter(|instance| instance.visible != 0);
    let busy_slots = visible.fold(0, |slots, instance| slots | 1 << instance.slot);
    let mut emitter = Emitter { graph, montages, busy_slots, age: state.age(), stack };
    let opacity = emitter.node(graph.root, &mut cursor, Below::Rest);
    emitter.make_opaque(opacity, Below::Rest);
}

/// How much of a pushed pose shows over the pose below. `None` means that nothing was pushed.
pub(super) type Opacity<S> = Option<<S as PoseStack>::Weight>;

/// One character's program being written.
pub(super) struct Emitter<'a, S> {
    pub graph: &'a Graph,
    pub montages: &'a [MontageInstance],
    /// The slots that have a visible montage, by bit.
    pub busy_slots: u64,
    /// Seconds of the character's own time since its last update.
    pub age: f64,
    pub stack: &'a mut S,
}

impl<S: PoseStack> Emitter<'_, S> {
    #[inline(always)]
    pub fn node(&mut self, id: NodeId, state: &mut Cursor, below: Below) -> Opacity<S> {
        self.graph.node(id).emit(self, state, below)
    }

    /// Where a clip is now, given its `time` at the last update.
    #[inline(always)]
    pub fn playhead(
        &self,
        variant: &ClipVariant,
        mut time: f64,
        rate: f64,
        looping: bool,
        weight: S::Weight,
    ) -> Playhead<S::Weight> {
        if self.age != 0.0 {
            let duration = self.graph.timeline(variant.timeline).duration;
            time = TimeRange::new(time, rate * self.age, duration, looping).to;
        }
        Playhead { clip: variant.clip(), time: time as f32, rate: rate as f32, looping, weight }
    }

    /// Emits `pose`. With a mask, the pose is blended over a copy of `below`.
    #[inline]
    pub fn masked(
        &mut self,
        mask: Option<&Mask>,
        below: Below,
        pose: impl FnOnce(&mut Self) -> Opacity<S>,
    ) -> Opacity<S> {
        let Some(mask) = mask else { return pose(self) };
        self.stack.push_below(below);
        if let Some(weight) = pose(self) {
            self.stack.blend(Blend::default().with_mask(mask.id), weight);
        }
        Some(Weight::constant(1.0))
    }

    /// Blends the `part` that was just pushed into the `mix` under it, in proportion to their
    /// opacities. Returns the opacity of the result.
    #[inline]
    pub fn mixed(&mut self, mix: Opacity<S>, part: Opacity<S>) -> Opacity<S> {
        let (Some(before), Some(part)) = (mix, part) else { return mix.or(part) };
        let total = before + part;
        self.stack.blend(Blend::default(), part.share_of(total));
        Some(total)
    }

    /// Blends `below` into the top pose wherever the top pose is transparent.
    #[inline(always)]
    pub fn make_opaque(&mut self, opacity: Opacity<S>, below: Below) {
        if !opacity.is_some_and(Weight::is_opaque) {
            self.fill_in(opacity, below);
        }
    }

    #[inline(never)]
    fn fill_in(&mut self, opacity: Opacity<S>, below: Below) {
        self.stack.push_below(below);
        if let Some(opacity) = opacity {
            self.stack.blend(Blend::default(), S::Weight::constant(1.0) - opacity);
        }
    }
}
