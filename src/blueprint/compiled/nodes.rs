//! The nodes of a compiled graph.

use glam::Vec2;

use super::{Mask, Mix, Simplices, Symbol, Takes, TimelineId};
use crate::asset::Space;
use crate::blueprint::Curve;
use crate::blueprint::expression::{Condition, Formula};
use crate::program::BlendMode;

pub(crate) type NodeId = u16;

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Node {
    /// Lets the pose below show.
    Empty,
    Clip(Box<ClipNode>),
    Space(Box<SpaceNode>),
    Switch(Box<Switch>),
    Layers(Box<[Layer]>),
    /// Shows the montages of the slot with this index.
    Slot(u8),
}

impl Node {
    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Self::Switch(switch) => switch.branches.iter().map(|branch| branch.node).collect(),
            Self::Layers(layers) => layers.iter().map(|layer| layer.node).collect(),
            _ => Vec::new(),
        }
    }

    /// The clips that it plays itself.
    pub fn timelines(&self) -> Vec<TimelineId> {
        self.takes().iter().flat_map(|takes| &takes.all).map(|take| take.timeline).collect()
    }

    pub fn takes(&self) -> Option<&Takes> {
        match self {
            Self::Clip(node) => Some(&node.takes),
            Self::Space(node) => Some(&node.takes),
            _ => None,
        }
    }
}

/// How a node moves through its clips.
#[derive(Debug)]
pub(crate) struct Playback {
    pub speed: Formula,
    pub start: Start,
    /// The index of its sync group, or `NONE`.
    pub sync: u16,
    /// For its random pick. The next one is for its random start.
    pub salt: u32,
}

#[derive(Debug)]
pub(crate) enum Start {
    /// The beginning, or in reverse the end.
    Edge,
    Random,
    At(Formula),
}

#[derive(Debug)]
pub(crate) struct ClipNode {
    pub takes: Takes,
    pub playback: Playback,
}

#[derive(Debug)]
pub(crate) struct SpaceNode {
    /// One for each sample.
    pub takes: Takes,
    pub playback: Playback,
    pub axes: Vec<Axis>,
    pub simplices: Simplices,
    /// One for each sample.
    pub tempos: Vec<Tempo>,
}

impl SpaceNode {
    /// The samples that play at a place, which is in the axes' own units.
    #[inline(always)]
    pub fn mix_at(&self, at: [f32; 2]) -> Mix {
        let along =
            |index: usize| self.axes.get(index).map_or(0.0, |axis| axis.normalised(at[index]));
        self.simplices.mix_at(Vec2::new(along(0), along(1)))
    }
}

/// What a sample brings to the pace of its blend space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tempo {
    /// Seconds of its clip: in all, and on average from marker to marker, which is 0 with none.
    pub seconds: [f64; 2],
    /// The inverse of its speed, or 0 if it is a single pose.
    pub slowness: f64,
}

#[derive(Debug)]
pub(crate) struct Axis {
    pub input: Formula,
    pub half_life: f32,
    /// The value that becomes 0 on the normalised axis.
    pub least: f32,
    /// The span that becomes 1, and the period if the axis wraps.
    pub span: f32,
    pub wraps: bool,
}

impl Axis {
    #[inline]
    pub fn normalised(&self, value: f32) -> f32 {
        let along = (value - self.least) / self.span;
        match along {
            _ if !self.wraps => along,
            // Within a period of its range, which is nearly always, this takes no call.
            -1.0..1.0 => along + f32::from(along < 0.0),
            _ => along - along.floor(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Layer {
    pub name: Symbol,
    pub node: NodeId,
    /// The bit of its slot, or 0 if it has a pose.
    pub slot: u64,
    pub weight: Weight,
    pub mask: Option<Mask>,
    pub mode: BlendMode,
    pub space: Space,
}

impl Layer {
    /// Whether it is an idle slot with no weight to keep up, so that a walk can pass it by.
    #[inline]
    pub fn is_dormant(&self, busy_slots: u64) -> bool {
        self.slot & !busy_slots != 0 && matches!(self.weight, Weight::Fixed(_))
    }

    /// Whether it treats all joints alike, so that it can start a stack with nothing below it.
    pub fn is_plain(&self) -> bool {
        self.mask.is_none() && self.mode == BlendMode::Override && self.space == Space::Local
    }
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Weight {
    Fixed(f32),
    Driven {
        target: Formula,
        /// The least time from 0 to 1.
        fade: f32,
    },
}

/// Shows one of its branches, and fades out those it showed before.
#[derive(Debug)]
pub(crate) struct Switch {
    pub name: Symbol,
    pub branches: Vec<Branch>,
    pub driver: Driver,
}

#[derive(Debug)]
pub(crate) struct Branch {
    /// A state, a case, or the first stance that supplies the pose.
    pub name: Symbol,
    pub node: NodeId,
    pub mask: Option<Mask>,
    pub tags: u64,
}

/// What chooses a switch's branch.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Driver {
    Choice(Chooser, Change),
    Machine(Machine),
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Chooser {
    /// Branch `i` is for `cases[i]`, and the one after those for any other value.
    Value {
        input: Formula,
        cases: Vec<i32>,
    },
    Stance {
        branch_of: Vec<u16>,
    },
}

/// How one pose gives way to another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Change {
    /// With none, the new pose's own fade serves.
    pub crossfade: Option<f32>,
    pub curve: Curve,
    pub inertialize: f32,
    pub restart: bool,
}

/// States and conduits are numbered together, the states first.
#[derive(Debug)]
pub(crate) struct Machine {
    pub entry: u16,
    pub transitions: Vec<Transition>,
    /// The transitions out of each state and conduit, the winner first.
    pub exits: Vec<Vec<u16>>,
    /// The rule of each conduit, and the triggers that it reads.
    pub conduits: Vec<(Condition, u64)>,
    pub max_transitions: u32,
    /// For each state, whether a way out of it asks how long its clip has left.
    pub reads_time_left: Vec<bool>,
}

#[derive(Debug)]
pub(crate) struct Transition {
    pub to: u16,
    pub rule: Condition,
    /// The triggers that firing it uses up, for the rest of its machine's step.
    pub triggers: u64,
    pub change: Change,
}
