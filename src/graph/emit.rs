//! Turns a character's state into a pose program. It reads no variable and changes nothing.
//!
//! A node that lets the pose below show through, such as a montage that is fading in, pushes only
//! its own pose and returns its opacity. The pose below is copied only for a state or montage with
//! a mask of its own. A node that is not visible pushes nothing.

use super::compiled::{Graph, Mask};
use super::cursor::Cursor;
use super::montage::MontageInstance;
use super::nodes::NodeId;
use super::state::State;
use crate::program::{Blend, ProgramBuilder, Sample};

/// A stack of poses, or of anything else that blends with their weights.
pub(crate) trait PoseStack {
    fn depth(&self) -> usize;
    fn push_below(&mut self, below: Below);
    fn sample<const N: usize>(&mut self, samples: [Sample; N]);
    fn blend(&mut self, blend: Blend);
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
    fn sample<const N: usize>(&mut self, samples: [Sample; N]) {
        self.sample_unchecked(samples);
    }

    #[inline(always)]
    fn blend(&mut self, blend: Blend) {
        self.blend_unchecked(blend);
    }
}

/// Pushes the character's composed pose. Procedural steps can follow it.
#[inline]
pub(crate) fn emit(graph: &Graph, state: State, stack: &mut impl PoseStack) {
    let (mut cursor, montages) = state.split();
    let visible = montages.iter().filter(|instance| instance.visible != 0);
    let busy_slots = visible.fold(0, |slots, instance| slots | 1 << instance.slot);
    let mut emitter = Emitter { graph, montages, busy_slots, stack };
    let opacity = emitter.node(graph.root, &mut cursor, Below::Rest);
    emitter.make_opaque(opacity, Below::Rest);
}

/// How much of a pushed pose shows over the pose below. `None` means that nothing was pushed.
pub(super) type Opacity = Option<f32>;

/// One character's program being written.
pub(super) struct Emitter<'a, S> {
    pub graph: &'a Graph,
    pub montages: &'a [MontageInstance],
    /// The slots that have a visible montage, by bit.
    pub busy_slots: u64,
    pub stack: &'a mut S,
}

impl<S: PoseStack> Emitter<'_, S> {
    #[inline(always)]
    pub fn node(&mut self, id: NodeId, state: &mut Cursor, below: Below) -> Opacity {
        self.graph.node(id).emit(self, state, below)
    }

    /// Emits `pose`. With a mask, the pose is blended over a copy of `below`.
    #[inline]
    pub fn masked(
        &mut self,
        mask: Option<&Mask>,
        below: Below,
        pose: impl FnOnce(&mut Self) -> Opacity,
    ) -> Opacity {
        let Some(mask) = mask else { return pose(self) };
        self.stack.push_below(below);
        if let Some(weight) = pose(self) {
            self.stack.blend(Blend { mask: Some(mask.id), weight, ..Blend::default() });
        }
        Some(1.0)
    }

    /// Blends the `part` that was just pushed into the `mix` under it, in proportion to their
    /// opacities. Returns the opacity of the result.
    #[inline]
    pub fn mixed(&mut self, mix: Opacity, part: Opacity) -> Opacity {
        let (Some(before), Some(part)) = (mix, part) else { return mix.or(part) };
        let weight = if part > 0.0 { part / (before + part) } else { 0.0 };
        self.stack.blend(Blend { weight, ..Blend::default() });
        Some(before + part)
    }

    /// Blends `below` into the top pose wherever the top pose is transparent.
    #[inline]
    pub fn make_opaque(&mut self, opacity: Opacity, below: Below) {
        match opacity {
            None => self.stack.push_below(below),
            Some(opacity) if opacity < 1.0 - 1e-6 => {
                self.stack.push_below(below);
                self.stack.blend(Blend { weight: 1.0 - opacity, ..Blend::default() });
            }
            Some(_) => {}
        }
    }
}
