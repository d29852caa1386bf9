//! The node that stacks layers, each of which overrides or adds to those below it.
//!
//! Its state has, for each layer, the weight if an expression drives it, and then the state of the
//! layer's pose unless the weight is 0.

use super::{NodeId, NodeType};
use crate::graph::blend::{BlendContext, OPAQUE, Occlusion};
use crate::graph::compiled::{Mask, MaskCoverage, Symbol};
use crate::graph::context::UpdateContext;
use crate::graph::cursor::Cursor;
use crate::graph::emit::{Below, Emitter, Opacity, PoseStack};
use crate::graph::expression::Formula;
use crate::graph::snapshot::{Restorer, Resume, Saver, saved};
use crate::graph::visit::{self, Seen, Site, Visitor};
use crate::graph::words;
use crate::program::{Blend, BlendMode, Space};

#[derive(Debug)]
pub(crate) struct Layer {
    pub name: Symbol,
    pub node: NodeId,
    /// The bit of the layer's slot, or 0 if the layer has a pose.
    pub slot: u64,
    pub weight: Weight,
    pub mask: Option<Mask>,
    pub mode: BlendMode,
    pub space: Space,
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Weight {
    Fixed(f32),
    Driven {
        target: Formula,
        /// The least time from 0 to 1, in seconds.
        fade: f32,
    },
}

impl Layer {
    /// Whether the layer treats all joints alike, so that it can be the base of a stack.
    pub fn is_plain(&self) -> bool {
        self.mask.is_none() && self.mode == BlendMode::Override && self.space == Space::Local
    }

    /// Whether the layer is an idle slot with a fixed weight, which has no state and shows nothing.
    #[inline]
    fn is_dormant(&self, busy_slots: u64) -> bool {
        self.slot & !busy_slots != 0 && matches!(self.weight, Weight::Fixed(_))
    }

    /// The layer's weight, or `None` if it is driven and has no state yet.
    #[inline(always)]
    fn read(&self, state: &mut Cursor) -> Option<f32> {
        match self.weight {
            Weight::Fixed(weight) => Some(weight),
            Weight::Driven { .. } => state.read(),
        }
    }

    /// Returns the layer's new weight, and appends it to the node state if it is driven.
    #[inline]
    fn update_weight(&self, context: &mut UpdateContext, before: Option<f32>) -> f32 {
        let (target, fade) = match &self.weight {
            Weight::Fixed(weight) => return *weight,
            Weight::Driven { target, fade } => (target, *fade),
        };
        let target = || target.number(&context.scope).clamp(0.0, 1.0);
        let weight = match before {
            Some(before) if !context.decides => before,
            Some(before) if fade > 0.0 => {
                let reach = context.scope.dt / fade;
                let target = target();
                let arrives = (target - before).abs() <= reach + (1.0 - OPAQUE);
                if arrives { target } else { before + reach.copysign(target - before) }
            }
            _ => target(),
        };
        words::push(context.nodes, weight);
        weight
    }

    fn restore_weight(&self, restorer: &mut Restorer, saved: Option<f32>) -> f32 {
        match &self.weight {
            Weight::Fixed(weight) => *weight,
            Weight::Driven { target, .. } => {
                let weight =
                    saved.unwrap_or_else(|| target.number(&restorer.new.scope()).clamp(0.0, 1.0));
                words::push(&mut restorer.new.nodes, weight);
                weight
            }
        }
    }
}

impl NodeType for [Layer] {
    #[inline(never)]
    fn update(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        let (graph, busy_slots) = (context.graph, context.busy_slots);
        let first = context.work.players.count();
        let mut occlusion = Occlusion::NONE;
        // The players under the last mesh-space layer end here, and that layer shows at these joints.
        let (mut mesh_space_start, mut mesh_space_shows) = (first, 0);
        for layer in self.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let before = layer.read(old);
            let was_running = before.is_some_and(|before| before > 0.0);
            let weight = layer.update_weight(context, before);
            if weight <= 0.0 || layer.slot & !busy_slots != 0 {
                if was_running && layer.slot == 0 {
                    visit::end_node(graph, layer.node, old, &mut context.work.events);
                }
                continue;
            }
            let start = context.work.players.count();
            let coverage = MaskCoverage::of(layer.mask.as_ref());
            let old = if was_running { &mut *old } else { &mut Cursor::default() };
            let own = graph.node(layer.node).update(context, old, blend.part(weight, coverage));
            if layer.mode == BlendMode::Override {
                let fills = if weight >= OPAQUE { own.fills & coverage.fills } else { 0 };
                let root = own.root * weight * coverage.root;
                // A mesh-space layer reads its joints' ancestors, even where later layers hide them.
                mesh_space_shows &= !fills;
                let spared = if mesh_space_shows == 0 { first } else { mesh_space_start };
                for (index, player) in (first..).zip(&mut context.work.players[first..start]) {
                    player.blend.shows &= if index < spared { u64::MAX } else { !fills };
                    player.blend.root *= 1.0 - root;
                }
                occlusion.fills |= fills;
                occlusion.root = occlusion.root * (1.0 - root) + root;
            }
            if layer.space == Space::Mesh {
                mesh_space_start = start;
                mesh_space_shows |= coverage.touches;
            }
        }
        occlusion
    }

    #[inline(never)]
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        below: Below,
    ) -> Opacity {
        let mut base = None;
        let busy_slots = emitter.busy_slots;
        for layer in self.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let weight = layer.read(state).unwrap_or(0.0);
            if weight <= 0.0 || layer.slot & !busy_slots != 0 {
                continue;
            }
            if base.is_none() && layer.is_plain() {
                base = emitter.node(layer.node, state, below).map(|opacity| opacity * weight);
                continue;
            }
            emitter.make_opaque(base.replace(1.0), below);
            let under = match layer.mode {
                BlendMode::Override => Below::Pose(emitter.stack.depth() - 1),
                BlendMode::Additive => Below::Identity,
            };
            if let Some(opacity) = emitter.node(layer.node, state, under) {
                emitter.stack.blend(Blend {
                    mode: layer.mode,
                    space: layer.space,
                    mask: layer.mask.map(|mask| mask.id),
                    weight: weight * opacity,
                });
            }
        }
        base
    }

    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, state: &mut Cursor) {
        for (index, layer) in self.iter().enumerate() {
            let weight = layer.read(state).unwrap_or(0.0);
            let top_layer = if site.depth == 0 { index } else { site.layer };
            let site = Site { layer: top_layer, ..site.part(weight) };
            (visitor.see)(site, Seen::Layer(layer, weight));
            if weight > 0.0 {
                visitor.child(site, layer.node, state);
            }
        }
    }

    fn save<'a>(&self, saver: &Saver<'a>, state: &mut Cursor) -> Option<saved::Node<'a>> {
        let running = self.iter().enumerate().filter_map(|(index, layer)| {
            let weight = layer.read(state).unwrap_or(0.0);
            let node =
                if weight > 0.0 { saver.node(layer.node, state) } else { saved::Node::Still };
            let weight = matches!(layer.weight, Weight::Driven { .. }).then_some(weight);
            (weight.is_some() || !matches!(node, saved::Node::Still)).then(|| {
                let name = saver.nth(self.iter().map(|layer| layer.name), index);
                saved::Layer { name, weight, node }
            })
        });
        Some(saved::Node::Layers(running.collect()))
    }

    fn restore(&self, restorer: &mut Restorer, saved: &saved::Node) -> Resume {
        let saved::Node::Layers(saved) = saved else { return Resume::WrongType };
        let mut matched = vec![None; self.len()];
        for own in saved {
            match restorer.find(self.iter().map(|layer| layer.name), own.name) {
                Some(index) if matched[index].is_none() => matched[index] = Some(own),
                _ if matches!(own.node, saved::Node::Still) => {}
                _ => {
                    restorer.mismatch("layer", own.name.0);
                    restorer.end_node(&own.node);
                }
            }
        }
        for (layer, own) in self.iter().zip(matched) {
            let node = own.map_or(&saved::Node::Still, |own| &own.node);
            match layer.restore_weight(restorer, own.and_then(|own| own.weight)) > 0.0 {
                true => restorer.node(layer.node, node),
                false => restorer.end_node(node),
            }
        }
        Resume::Done
    }
}
