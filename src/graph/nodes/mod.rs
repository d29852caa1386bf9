//! The nodes of a compiled graph, one to a file.
//!
//! A node is immutable and shared. Its file holds its definition, the layout of its per-character
//! state, and an implementation of [`NodeType`], which has every pass over that state.

mod blend_space;
mod clip;
mod glide;
mod layers;
mod machine;
mod sample;
mod simplices;
mod slot;
mod switch;

pub(crate) use blend_space::{Axis, BlendSpaceNode, SampleTiming};
pub(crate) use clip::ClipNode;
pub(crate) use layers::{Layer, Weight};
pub(crate) use machine::{Clock, Exits, Machine, Transition, TransitionBlend};
pub(crate) use sample::{Playback, SampleState, Start};
pub(crate) use simplices::Simplices;
pub(crate) use slot::SlotNode;
pub(crate) use switch::{Branch, Chooser, Driver, Switch};

use super::blend::{BlendContext, Occlusion};
use super::compiled::{ClipVariants, TimelineId};
use super::context::UpdateContext;
use super::cursor::Cursor;
use super::emit::{Below, Emitter, Opacity, PoseStack};
use super::ramp::Ramp;
use super::sleep::{BlendRamps, Forecast};
use super::snapshot::{Restorer, Resume, Saver, saved};
use super::visit::{Site, Visitor};

pub(crate) type NodeId = u16;

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Node {
    /// Lets the pose below show.
    Empty,
    Clip(Box<ClipNode>),
    Space(Box<BlendSpaceNode>),
    Switch(Box<Switch>),
    Layers(Box<[Layer]>),
    Slot(SlotNode),
}

/// Evaluates `$call` with `$own` bound to the node's definition, or `$empty` for [`Node::Empty`].
macro_rules! dispatch {
    ($node:expr, $own:ident => $call:expr, $empty:expr) => {
        match $node {
            Node::Empty => $empty,
            Node::Clip($own) => $call,
            Node::Space($own) => $call,
            Node::Switch($own) => $call,
            Node::Layers($own) => $call,
            Node::Slot($own) => $call,
        }
    };
}

/// The passes over one node's state. Each must leave its cursor just past that state.
trait NodeType {
    /// Reads the node's `old` state, which is empty if the node starts now, and appends the new
    /// state to `context.nodes`. The old state is behind by `context.time.lag`.
    ///
    /// - A child that starts is given an empty cursor. One that stops is passed to `end_node`.
    /// - A node that plays clips adds one active player, whose `at` is the first of up to three
    ///   consecutive [`SampleState`]s. Outside a sync group the node advances that player itself,
    ///   and stores the new times.
    /// - While `context.decides` is false, the node only advances time.
    fn update(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion;

    /// Pushes the node's pose.
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        below: Below,
    ) -> Opacity<S>;

    /// Says what the node reads, when it next needs an update, and how the weights of its players
    /// will change until then. Returns how much of the root motion below it will replace.
    ///
    /// It notes the same players as `update` added, in the same order.
    fn forecast(&self, forecast: &mut Forecast, state: &mut Cursor, blend: &BlendRamps) -> Ramp;

    /// Reports what is running in the node, for traces and to end a node that stops.
    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, state: &mut Cursor);

    /// Describes the node's state by names. `None` means that it has no state.
    fn save<'a>(&self, saver: &Saver<'a>, state: &mut Cursor) -> Option<saved::Node<'a>>;

    /// Appends the state that `saved` describes. `saved` may come from another blueprint.
    fn restore(&self, restorer: &mut Restorer, saved: &saved::Node) -> Resume;
}

impl Node {
    #[inline(always)]
    pub(super) fn update(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        dispatch!(self, node => node.update(context, old, blend), Occlusion::NONE)
    }

    #[inline(always)]
    pub(super) fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        below: Below,
    ) -> Opacity<S> {
        dispatch!(self, node => node.emit(emitter, state, below), None)
    }

    #[inline(always)]
    pub(super) fn forecast(
        &self,
        forecast: &mut Forecast,
        state: &mut Cursor,
        blend: &BlendRamps,
    ) -> Ramp {
        dispatch!(self, node => node.forecast(forecast, state, blend), Ramp::ZERO)
    }

    pub(super) fn visit<'a>(
        &'a self,
        visitor: &mut Visitor<'a, '_>,
        site: Site,
        state: &mut Cursor,
    ) {
        dispatch!(self, node => node.visit(visitor, site, state), ())
    }

    pub(super) fn save<'a>(&self, saver: &Saver<'a>, state: &mut Cursor) -> saved::Node<'a> {
        dispatch!(self, node => node.save(saver, state), None).unwrap_or(saved::Node::Still)
    }

    pub(super) fn restore(&self, restorer: &mut Restorer, saved: &saved::Node) -> Resume {
        dispatch!(self, node => node.restore(restorer, saved), Resume::stateless(saved))
    }

    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Self::Switch(switch) => switch.branches.iter().map(|branch| branch.node).collect(),
            Self::Layers(layers) => layers.iter().map(|layer| layer.node).collect(),
            Self::Empty | Self::Clip(_) | Self::Space(_) | Self::Slot(_) => Vec::new(),
        }
    }

    /// The clips that the node plays itself.
    pub fn timelines(&self) -> Vec<TimelineId> {
        let variants = self.clip_variants().into_iter().flat_map(|variants| &variants.all);
        variants.map(|variant| variant.timeline).collect()
    }

    pub(super) fn clip_variants_mut(&mut self) -> Option<&mut ClipVariants> {
        match self {
            Self::Clip(node) => Some(&mut node.clip_variants),
            Self::Space(node) => Some(&mut node.clip_variants),
            Self::Empty | Self::Switch(_) | Self::Layers(_) | Self::Slot(_) => None,
        }
    }

    pub fn clip_variants(&self) -> Option<&ClipVariants> {
        match self {
            Self::Clip(node) => Some(&node.clip_variants),
            Self::Space(node) => Some(&node.clip_variants),
            Self::Empty | Self::Switch(_) | Self::Layers(_) | Self::Slot(_) => None,
        }
    }
}
