//! The node that shows the montages of one slot.
//!
//! It has no state of its own: montage instances follow the root's node state.

use super::NodeType;
use crate::graph::active::{ActiveSample, Group};
use crate::graph::blend::{BlendContext, OPAQUE, Occlusion};
use crate::graph::compiled::MaskCoverage;
use crate::graph::context::UpdateContext;
use crate::graph::cursor::Cursor;
use crate::graph::emit::{Below, Emitter, Opacity, PoseStack, Weight};
use crate::graph::options::RootMotionPolicy;
use crate::graph::ramp::Ramp;
use crate::graph::sleep::{BlendRamps, Forecast};
use crate::graph::snapshot::{Restorer, Resume, Saver, saved};
use crate::graph::visit::{Seen, Site, Visitor};

/// The index of a slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotNode(pub u8);

impl NodeType for SlotNode {
    #[inline(never)]
    fn update(
        &self,
        context: &mut UpdateContext,
        _: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        let (graph, montages) = (context.graph, &context.work.montages);
        let in_slot = || montages.iter().enumerate().filter(|(_, active)| active.is_in(self.0));
        let total: f32 = in_slot().map(|(_, active)| active.instance.shown).sum();
        let mut occlusion = Occlusion::NO_PARTS;
        for (index, active) in in_slot() {
            let instance = &active.instance;
            let coverage = MaskCoverage::of(graph.mask(instance.mask));
            let share = instance.shown / total.max(1.0);
            let moves = instance.root_motion() != RootMotionPolicy::Ignore;
            let root = if moves { active.root_share / total.max(1.0) } else { 0.0 };
            occlusion.mix(Occlusion { root: 0.0, ..Occlusion::FULL }, share, coverage);
            occlusion.root += root * coverage.root * active.lasted;
            let root = blend.root * root * coverage.root;
            let blend = BlendContext { root, ..blend.part(active.peak, coverage) };
            let fading_out = context.fading_out || active.fading_out;
            let player = context.work.players.add(
                blend,
                Group::MONTAGE,
                index,
                false,
                fading_out,
                context.full_weight * instance.weight,
            );
            let sample = ActiveSample::new(instance.variant(graph), active.range, 1.0);
            player.samples[0] = ActiveSample { looping: true, ..sample };
            player.rate = instance.speed.into();
        }
        let fills = if total >= OPAQUE { occlusion.fills } else { 0 };
        Occlusion { fills, root: occlusion.root.min(1.0) }
    }

    #[inline(never)]
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        _: &mut Cursor,
        below: Below,
    ) -> Opacity<S> {
        let (graph, montages) = (emitter.graph, emitter.montages);
        let mut mix = None;
        for instance in montages.iter().filter(|own| own.slot == self.0 && own.visible != 0) {
            let whole = Weight::constant(1.0);
            // Only a character that has been to sleep has a time scale here.
            let rate = if instance.time_scale > 0.0 { instance.rate(graph) } else { 0.0 };
            let looping = instance.loops_for_ever();
            let sample =
                emitter.playhead(instance.variant(graph), instance.time, rate, looping, whole);
            emitter.masked(graph.mask(instance.mask), below, |emitter| {
                emitter.stack.sample([sample]);
                Some(whole)
            });
            let shown = Weight::changing(instance.shown, emitter.age, || instance.ramp(graph));
            mix = emitter.mixed(mix, Some(shown));
        }
        mix.map(Weight::clamped)
    }

    fn forecast(&self, forecast: &mut Forecast, _: &mut Cursor, blend: &BlendRamps) -> Ramp {
        let (graph, montages) = (forecast.graph, forecast.montages);
        let in_slot = || montages.iter().filter(|own| own.is_in(self.0)).map(|own| &own.instance);
        let total = in_slot().fold(Ramp::ZERO, |total, instance| total + instance.ramp(graph));
        if !total.is_constant() && !total.clamped().is_known() {
            // The slot may start or stop hiding what is below it at any time.
            forecast.wake_next_update();
        }
        let normalise = total.at(0.0).max(1.0).recip();
        let mut occlusion = Ramp::ZERO;
        for instance in in_slot() {
            let weight = instance.ramp(graph);
            let moves = instance.root_motion() != RootMotionPolicy::Ignore;
            let coverage = MaskCoverage::of(graph.mask(instance.mask));
            let root = weight.scaled(if moves { normalise * coverage.root } else { 0.0 });
            occlusion = occlusion + root;
            forecast
                .ramps
                .push(BlendRamps { weight: blend.weight * weight, root: blend.root * root });
        }
        occlusion.clamped()
    }

    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, _: &mut Cursor) {
        (visitor.see)(site, Seen::Slot(self.0));
    }

    fn save<'a>(&self, _: &Saver<'a>, _: &mut Cursor) -> Option<saved::Node<'a>> {
        None
    }

    fn restore(&self, _: &mut Restorer, saved: &saved::Node) -> Resume {
        Resume::stateless(saved)
    }
}
