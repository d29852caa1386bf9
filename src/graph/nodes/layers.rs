//! The node that stacks layers, each of which overrides or adds to those below it.
//!
//! Its state has, for each layer, a [`LayerState`] if an expression drives its weight, and then the state of the
//! layer's pose unless the weight is 0.

use super::{NodeId, NodeType};
use crate::graph::blend::{BlendContext, OPAQUE, Occlusion};
use crate::graph::compiled::{Mask, MaskCoverage, Symbol};
use crate::graph::context::UpdateContext;
use crate::graph::cursor::Cursor;
use crate::graph::emit::{self, Below, Emitter, Opacity, PoseStack};
use crate::graph::expression::Formula;
use crate::graph::lag::Lag;
use crate::graph::ramp::Ramp;
use crate::graph::sleep::{BlendRamps, Forecast};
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
    /// The same if its weight is fixed, and otherwise 0.
    pub stateless_slot: u64,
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

/// A layer's weight, and where it is heading.
#[derive(Clone, Copy, Debug)]
struct LayerState {
    weight: f32,
    target: f32,
    /// Seconds that the weight would take from 0 to 1. Unused once it is at its target.
    fade: f32,
}

impl LayerState {
    #[inline(always)]
    const fn settled(weight: f32) -> Self {
        Self { weight, target: weight, fade: 0.0 }
    }

    /// A settled weight takes one word. A moving one has its sign bit set, and two more words.
    #[inline(always)]
    fn read(state: &mut Cursor) -> Option<Self> {
        let weight: f32 = state.read()?;
        if weight.is_sign_positive() {
            return Some(Self::settled(weight));
        }
        let [target, fade] = state.read()?;
        Some(Self { weight: -weight, target, fade })
    }

    #[inline(always)]
    fn write(self, nodes: &mut Vec<u32>) {
        match self.weight == self.target {
            true => words::push(nodes, self.weight.abs()),
            false => words::push(nodes, [-self.weight.abs(), self.target, self.fade]),
        }
    }

    #[inline(always)]
    fn ramp(self) -> Ramp {
        Ramp::linear(self.weight, self.target, (self.target - self.weight).abs() * self.fade)
    }

    /// The state after updates that were slept through.
    #[inline(always)]
    fn after(self, lag: Lag) -> Self {
        if lag.is_none() || self.weight == self.target {
            return self;
        }
        let gap = self.target - self.weight;
        let moved = lag.accumulate(self.weight, |dt| (dt / self.fade).copysign(gap));
        let weight = if gap > 0.0 { moved.min(self.target) } else { moved.max(self.target) };
        Self { weight, ..self }
    }
}

impl Layer {
    /// Whether the layer treats all joints alike, so that it can be the base of a stack.
    pub fn is_plain(&self) -> bool {
        self.mask.is_none() && self.mode == BlendMode::Override && self.space == Space::Local
    }

    /// Whether the layer always shows its pose in full, so that a stack of it alone is that pose.
    #[inline(always)]
    fn is_whole(&self) -> bool {
        matches!(self.weight, Weight::Fixed(1.0)) && self.slot == 0 && self.is_plain()
    }

    /// Whether the layer is an idle slot with a fixed weight, which has no state and shows nothing.
    #[inline]
    fn is_dormant(&self, busy_slots: u64) -> bool {
        self.stateless_slot & !busy_slots != 0
    }

    /// The layer's weight, or `None` if it is driven and has no state yet.
    #[inline(always)]
    fn read(&self, state: &mut Cursor) -> Option<LayerState> {
        match self.weight {
            Weight::Fixed(weight) => Some(LayerState::settled(weight)),
            Weight::Driven { .. } => LayerState::read(state),
        }
    }

    /// Whether the layer's node has state and a player.
    #[inline(always)]
    fn is_running(&self, state: &LayerState, busy_slots: u64) -> bool {
        state.weight > 0.0 && self.slot & !busy_slots == 0
    }

    /// Returns the layer's new weight, and appends its state if the weight is driven.
    #[inline]
    fn update_weight(&self, context: &mut UpdateContext, before: Option<LayerState>) -> LayerState {
        let (formula, mut fade) = match &self.weight {
            Weight::Fixed(weight) => return LayerState::settled(*weight),
            Weight::Driven { target, fade } => (target, *fade),
        };
        let target = || formula.number(&context.scope).clamp(0.0, 1.0);
        let state = match before.map(|before| before.after(context.time.lag)) {
            None => LayerState::settled(target()),
            Some(before) if !context.decides => before,
            Some(before) => {
                let target = target();
                let gap = target - before.weight;
                if fade == 0.0 && gap != 0.0 {
                    fade = glide(context, formula, before, target);
                }
                let reach = || context.scope.dt / fade;
                match gap != 0.0 && fade > 0.0 && gap.abs() > reach() + (1.0 - OPAQUE) {
                    true => {
                        LayerState { weight: before.weight + reach().copysign(gap), target, fade }
                    }
                    false => LayerState::settled(target),
                }
            }
        };
        state.write(context.nodes);
        state
    }

    fn restore_weight(&self, restorer: &mut Restorer, saved: Option<&saved::Layer>) -> f32 {
        let formula = match &self.weight {
            Weight::Fixed(weight) => return *weight,
            Weight::Driven { target, .. } => target,
        };
        let state = match saved.and_then(|saved| Some((saved.weight?, saved.moving))) {
            Some((weight, Some((target, fade)))) => LayerState { weight, target, fade },
            Some((weight, None)) => LayerState::settled(weight),
            None => LayerState::settled(formula.number(&restorer.new.scope()).clamp(0.0, 1.0)),
        };
        state.write(&mut restorer.new.nodes);
        state.weight
    }
}

/// The fade of a layer that has none of its own. It is 0, unless the target follows a variable that
/// has waited for the character's turn: then the weight glides there, so that the pose does not jump.
#[inline]
fn glide(context: &UpdateContext, formula: &Formula, before: LayerState, target: f32) -> f32 {
    let has_waited = context.time.stale.intersects(formula.reads());
    if has_waited && context.smoothing > 0.0 {
        (context.smoothing / (target - before.weight).abs()).min(f32::MAX)
    } else if before.weight != before.target && (has_waited || target == before.target) {
        before.fade
    } else {
        0.0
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
        if let [only] = self
            && only.is_whole()
        {
            return graph.node(only.node).update(context, old, blend);
        }
        let first = context.work.players.count();
        let (mut occlusion, full_weight) = (Occlusion::NONE, context.full_weight);
        // The players under the last mesh-space layer end here, and that layer shows at these joints.
        let (mut mesh_space_start, mut mesh_space_shows) = (first, 0);
        for layer in self.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let before = layer.read(old);
            let was_running = before.is_some_and(|before| before.weight > 0.0);
            let LayerState { weight, target, .. } = layer.update_weight(context, before);
            if weight <= 0.0 || layer.slot & !busy_slots != 0 {
                if was_running && layer.slot == 0 {
                    visit::end_node(graph, layer.node, old, &mut context.work.events);
                }
                continue;
            }
            let start = context.work.players.count();
            let coverage = MaskCoverage::of(layer.mask.as_ref());
            let old = if was_running { &mut *old } else { &mut Cursor::default() };
            context.full_weight = if target >= weight { full_weight * target } else { 0.0 };
            let own = graph.node(layer.node).update(context, old, blend.part(weight, coverage));
            if layer.mode == BlendMode::Override {
                let fills = if weight >= OPAQUE { own.fills & coverage.fills } else { 0 };
                let root = own.root * weight * coverage.root;
                // A mesh-space layer reads its joints' ancestors, even where later layers hide them.
                mesh_space_shows &= !fills;
                let spared = if mesh_space_shows == 0 { first } else { mesh_space_start };
                if fills != 0 || root != 0.0 {
                    for (index, player) in (first..).zip(&mut context.work.players[first..start]) {
                        player.blend.shows &= if index < spared { u64::MAX } else { !fills };
                        player.blend.root *= 1.0 - root;
                    }
                }
                occlusion.fills |= fills;
                occlusion.root = occlusion.root * (1.0 - root) + root;
            }
            if layer.space == Space::Mesh {
                mesh_space_start = start;
                mesh_space_shows |= coverage.touches;
            }
        }
        context.full_weight = full_weight;
        occlusion
    }

    #[inline(never)]
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        below: Below,
    ) -> Opacity<S> {
        if let [only] = self
            && only.is_whole()
        {
            return emitter.node(only.node, state, below);
        }
        let mut base = None;
        let busy_slots = emitter.busy_slots;
        for layer in self.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let Some(own) = layer.read(state).filter(|own| layer.is_running(own, busy_slots))
            else {
                continue;
            };
            let weight: S::Weight = emit::Weight::changing(own.weight, emitter.age, || own.ramp());
            if base.is_none() && layer.is_plain() {
                base = emitter.node(layer.node, state, below).map(|opacity| opacity * weight);
                continue;
            }
            emitter.make_opaque(base.replace(emit::Weight::constant(1.0)), below);
            let under = match layer.mode {
                BlendMode::Override => Below::Pose(emitter.stack.depth() - 1),
                BlendMode::Additive => Below::Identity,
            };
            if let Some(opacity) = emitter.node(layer.node, state, under) {
                let mask = layer.mask.map(|mask| mask.id);
                let blend = Blend { mode: layer.mode, space: layer.space, mask, weight: 1.0 };
                emitter.stack.blend(blend, weight * opacity);
            }
        }
        base
    }

    fn forecast(&self, forecast: &mut Forecast, state: &mut Cursor, blend: &BlendRamps) -> Ramp {
        let (first, busy_slots) = (forecast.ramps.len(), forecast.busy_slots);
        let mut occlusion = Ramp::ZERO;
        for layer in self.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let Some(own) = layer.read(state) else { continue };
            let weight = own.ramp();
            if let Weight::Driven { target, fade } = &layer.weight {
                forecast.decisions |= target.reads();
                if *fade > 0.0 || own.weight <= 0.0 {
                    forecast.fade(weight);
                } else {
                    // The end of a glide can wait for the next update that is needed anyway.
                    forecast.has_fades |= !weight.is_constant();
                }
            }
            if !layer.is_running(&own, busy_slots) {
                continue;
            }
            let start = forecast.ramps.len();
            let coverage = MaskCoverage::of(layer.mask.as_ref());
            let root = forecast.node(layer.node, state, &blend.part(weight, coverage));
            if layer.mode == BlendMode::Override && coverage.root != 0.0 {
                let root = root * weight.scaled(coverage.root);
                let kept = Ramp::ONE - root;
                forecast.ramps[first..start].iter_mut().for_each(|own| own.root = own.root * kept);
                occlusion = occlusion * kept + root;
            }
        }
        occlusion
    }

    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, state: &mut Cursor) {
        for (index, layer) in self.iter().enumerate() {
            let weight = layer.read(state).map_or(0.0, |own| own.weight);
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
            let LayerState { weight, target, fade } =
                layer.read(state).unwrap_or(LayerState::settled(0.0));
            let moving = (weight != target).then_some((target, fade));
            let node =
                if weight > 0.0 { saver.node(layer.node, state) } else { saved::Node::Still };
            let weight = matches!(layer.weight, Weight::Driven { .. }).then_some(weight);
            (weight.is_some() || !matches!(node, saved::Node::Still)).then(|| {
                let name = saver.nth(self.iter().map(|layer| layer.name), index);
                saved::Layer { name, weight, node, moving }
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
            match layer.restore_weight(restorer, own) > 0.0 {
                true => restorer.node(layer.node, node),
                false => restorer.end_node(node),
            }
        }
        Resume::Done
    }
}
