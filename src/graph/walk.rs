//! The walk down the running part of the graph, and the stacks of layers and slots on its way.

use super::chords::{Group, Voice};
use super::step::Run;
use super::tape::{self, Reader};
use super::visit;
use crate::blueprint::RootMotionPolicy;
use crate::blueprint::compiled::{Layer, Node, NodeId, Reach, Weight};
use crate::program::{BlendMode, Space};

/// Weights this near to 1 hide what is below.
const OPAQUE: f32 = 1.0 - 1e-6;

/// What a node's surroundings make of it. It is small enough to pass in registers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flow {
    /// The product of the weights of the layers and branches that it is in.
    pub weight: f32,
    /// Its share of root motion.
    pub root: f32,
    /// The classes of joints where it can show.
    pub shows: u64,
}

impl Flow {
    pub const WHOLE: Self = Self { weight: 1.0, root: 1.0, shows: u64::MAX };

    #[inline]
    pub fn part(self, share: f32, reach: Reach) -> Self {
        let weight = self.weight * share;
        let shows = if weight > 0.0 { self.shows & reach.touches } else { 0 };
        Self { weight, root: self.root * share * reach.root, shows }
    }
}

/// How much of the pose below a node hides.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cover {
    /// The classes of joints that it hides entirely.
    pub fills: u64,
    /// How far it replaces the root motion below, from 0 to 1.
    pub root: f32,
}

impl Cover {
    pub const NONE: Self = Self { fills: 0, root: 0.0 };
    pub const FULL: Self = Self { fills: u64::MAX, root: 1.0 };
    /// What a mix starts from.
    pub const NO_PARTS: Self = Self { fills: u64::MAX, root: 0.0 };

    /// Adds a part to a mix, which hides only what all its parts hide.
    #[inline]
    pub fn mix(&mut self, part: Self, share: f32, reach: Reach) {
        self.fills &= if share > 0.0 { part.fills & reach.fills } else { u64::MAX };
        self.root += part.root * share * reach.root;
    }
}

impl Run<'_> {
    /// Reads a node's records from `old`, and writes its new ones.
    #[inline(always)]
    pub fn walk(&mut self, id: NodeId, old: &mut Reader, flow: Flow) -> Cover {
        match self.graph.node(id) {
            Node::Empty => Cover::NONE,
            Node::Clip(node) => self.clip(node, old, flow),
            Node::Space(node) => self.blend_space(node, old, flow),
            Node::Switch(switch) => self.switch(switch, old, flow),
            Node::Layers(layers) => self.layers(layers, old, flow),
            Node::Slot(slot) => self.slot(*slot, flow),
        }
    }

    /// Reads past a node that has stopped running, and ends whatever it had begun.
    pub fn retire(&mut self, id: NodeId, old: &mut Reader) {
        visit::end_node(self.graph, id, old, &mut self.work.events);
    }

    #[inline(never)]
    fn layers(&mut self, layers: &[Layer], old: &mut Reader, flow: Flow) -> Cover {
        let first = self.work.chords.count();
        let mut cover = Cover::NONE;
        // The chords under the last mesh-space layer, and the joints where that layer still shows.
        let mut under_mesh_space = (first, 0);
        let busy_slots = self.busy_slots;
        for layer in layers.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let (was_running, weight) = self.layer_weight(layer, old);
            if weight <= 0.0 || layer.slot & !busy_slots != 0 {
                if was_running && layer.slot == 0 {
                    self.retire(layer.node, old);
                }
                continue;
            }
            let (below, reach) = (self.work.chords.count(), Reach::of(layer.mask.as_ref()));
            let old = if was_running { &mut *old } else { &mut Reader::default() };
            let own = self.walk(layer.node, old, flow.part(weight, reach));
            if layer.mode == BlendMode::Override {
                let fills = if weight >= OPAQUE { own.fills & reach.fills } else { 0 };
                let root = own.root * weight * reach.root;
                // A mesh-space layer reads the joints above its own, whatever covers those later.
                under_mesh_space.1 &= !fills;
                let spared = if under_mesh_space.1 == 0 { first } else { under_mesh_space.0 };
                for (index, chord) in (first..).zip(&mut self.work.chords[first..below]) {
                    chord.flow.shows &= if index < spared { u64::MAX } else { !fills };
                    chord.flow.root *= 1.0 - root;
                }
                cover =
                    Cover { fills: cover.fills | fills, root: cover.root * (1.0 - root) + root };
            }
            if layer.space == Space::Mesh {
                under_mesh_space = (below, under_mesh_space.1 | reach.touches);
            }
        }
        cover
    }

    /// Whether the layer has old records, and its new weight.
    #[inline]
    fn layer_weight(&mut self, layer: &Layer, old: &mut Reader) -> (bool, f32) {
        let (target, fade) = match &layer.weight {
            Weight::Fixed(weight) => return (*weight > 0.0, *weight),
            Weight::Driven { target, fade } => (target, *fade),
        };
        let before = old.take::<f32>();
        let target = || target.number(&self.scope).clamp(0.0, 1.0);
        let weight = match before {
            Some(before) if !self.decides => before,
            Some(before) if fade > 0.0 => {
                let reach = self.scope.dt / fade;
                let target = target();
                let arrives = (target - before).abs() <= reach + (1.0 - OPAQUE);
                if arrives { target } else { before + reach.copysign(target - before) }
            }
            _ => target(),
        };
        tape::push(self.tape, weight);
        (before.is_some_and(|before| before > 0.0), weight)
    }

    #[inline(never)]
    fn slot(&mut self, slot: u8, flow: Flow) -> Cover {
        let plays = &self.work.plays;
        let in_slot = || plays.iter().enumerate().filter(|(_, playing)| playing.is_in(slot));
        let total: f32 = in_slot().map(|(_, playing)| playing.play.shown).sum();
        let mut cover = Cover::NO_PARTS;
        for (index, playing) in in_slot() {
            let (play, reach) = (&playing.play, Reach::of(self.graph.mask(playing.play.mask)));
            let share = play.shown / total.max(1.0);
            let moves = play.root_motion() != RootMotionPolicy::Ignore;
            let root = if moves { playing.root_share / total.max(1.0) } else { 0.0 };
            cover.mix(Cover { root: 0.0, ..Cover::FULL }, share, reach);
            cover.root += root * reach.root * playing.lasted;
            let heard = flow.part(playing.peak, reach);
            let fading_out = self.fading_out || playing.fading_out;
            let flow = Flow { root: flow.root * root * reach.root, ..heard };
            let chord = self.work.chords.add(flow, Group::MONTAGE, index, false, fading_out);
            chord.voices[0] =
                Voice { looping: true, ..Voice::new(play.take(self.graph), playing.span, 1.0) };
            chord.rate = play.speed.into();
        }
        Cover { fills: if total >= OPAQUE { cover.fills } else { 0 }, root: cover.root.min(1.0) }
    }
}
