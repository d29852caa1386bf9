//! A compiled graph: a blueprint with every name resolved, which all characters of a kind share.
//!
//! The blueprint compiler produces it. Nodes hold no state, so one node serves every place that
//! refers to it. Indices are valid for one compilation only: handles and snapshots use names.

mod clips;
mod dependencies;
pub(crate) mod procedural;
mod requests;
mod reuse;
mod symbols;
mod warp;

use std::sync::Arc;

pub(crate) use clips::*;
pub(crate) use dependencies::Dependencies;
pub(crate) use requests::*;
pub(crate) use reuse::*;
pub(crate) use symbols::{Symbol, Symbols};
pub(crate) use warp::{Facing, RootPath, Warp};

use super::expression::{Condition, Formula, Vocabulary};
use super::nodes::{Node, NodeId};
use super::options::RootMotionMode;
use crate::asset::{Asset, MaskId};

/// Stands for no index.
pub(crate) const NONE: u16 = u16::MAX;

#[derive(Debug)]
pub(crate) struct Graph {
    pub asset: Arc<Asset>,
    pub vocabulary: Vocabulary,
    pub at_spawn: Vec<Assignment>,
    pub each_step: Vec<Assignment>,
    pub timelines: Vec<Timeline>,
    pub masks: Vec<Mask>,
    pub nodes: Vec<Node>,
    /// Each node's name in the blueprint. The versions that stances make of one share it.
    pub node_names: Vec<Symbol>,
    /// The top stack of layers.
    pub root: NodeId,
    pub sync_groups: Vec<Symbol>,
    pub slots: Vec<Slot>,
    pub montages: Vec<Montage>,
    pub automatic: Vec<Automatic>,
    /// Whether the condition of any of those holds, which is quicker than asking each.
    pub any_automatic: Condition,
    pub idle_breaks: Option<IdleBreaks>,
    pub linking: Option<Linking>,
    /// At least one.
    pub variants: Vec<Variant>,
    pub profiles: Vec<Symbol>,
    /// The parts that make up each set of meshes that can be hidden, by bit.
    pub mesh_sets: Vec<u64>,
    /// For each of the asset's meshes, its node's name or else its own.
    pub mesh_names: Vec<Symbol>,
    pub procedural: procedural::Procedural,
    pub root_motion: RootMotionMode,
    /// Whether any clip has root motion, or any montage warps.
    pub travels: bool,
    /// How many warps keep a record of how far they have gone.
    pub warp_records: usize,
    pub event_threshold: f32,
    pub max_blends: u16,
    pub time_scale: Formula,
    pub dependencies: Dependencies,
    /// A checksum of the blueprint and of its clips' timing. A sleeping character's deadline holds
    /// only in a graph with the same.
    pub fingerprint: u32,
}

impl Graph {
    /// Works out what the nodes read and fire, once the rest of the graph is complete.
    pub fn analyse(&mut self) {
        self.dependencies = Dependencies::of(self);
        let reads_curves = self.dependencies.reads_curves;
        for variants in self.nodes.iter_mut().filter_map(Node::clip_variants_mut) {
            let clips = variants.all.iter().map(|own| &self.timelines[usize::from(own.timeline)]);
            let has_sound = variants.all.iter().any(|variant| variant.sound != Symbol::EMPTY);
            variants.has_marks = has_sound
                || clips.clone().any(|clip| !(clip.marks.is_empty() && clip.windows.is_empty()));
            variants.has_effects = has_sound
                || clips.clone().any(|clip| {
                    clip.travels
                        || !clip.marks.is_empty()
                        || (reads_curves && !clip.curves.is_empty())
                });
        }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[usize::from(id)]
    }

    pub fn timeline(&self, id: TimelineId) -> &Timeline {
        &self.timelines[usize::from(id)]
    }

    /// Whether a clip with this weight fires its marks.
    #[inline]
    pub fn is_audible(&self, weight: f32) -> bool {
        weight > 0.0 && weight >= self.event_threshold
    }

    /// The mask with this index, unless it is [`NONE`].
    pub fn mask(&self, index: u16) -> Option<&Mask> {
        self.masks.get(usize::from(index))
    }
}

/// One line of the event graph.
#[derive(Debug)]
pub(crate) enum Assignment {
    Float(u16, Formula),
    /// An integer, a truth or a tag.
    Whole(u16, Formula),
    Vector(u16, Box<[Formula; 3]>),
    /// Fires the trigger with this bit if the condition holds.
    Trigger(u64, Condition),
}

/// A mask, and what it can hide.
///
/// Joints that every mask treats alike form a class, and each class has a bit. That makes "is this
/// clip fully covered by the layers above it" a few operations on words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mask {
    pub id: MaskId,
    pub name: Symbol,
    pub coverage: MaskCoverage,
}

/// The joint classes that a mask covers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MaskCoverage {
    /// The classes where it has some weight.
    pub touches: u64,
    /// The classes where it has full weight.
    pub fills: u64,
    /// Its weight at the joint that root motion comes from.
    pub root: f32,
}

impl MaskCoverage {
    pub const ALL: Self = Self { touches: u64::MAX, fills: u64::MAX, root: 1.0 };

    pub fn of(mask: Option<&Mask>) -> Self {
        mask.map_or(Self::ALL, |mask| mask.coverage)
    }
}
