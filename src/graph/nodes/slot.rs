//! The node that shows the montages of one slot.
//!
//! It has no state of its own: montage instances follow the root's node state.

use super::NodeType;
use crate::graph::active::{ActiveSample, Group};
use crate::graph::blend::{BlendContext, OPAQUE, Occlusion};
use crate::graph::compiled::MaskCoverage;
use crate::graph::context::UpdateContext;
use crate::graph::cursor::Cursor;
use crate::graph::emit::{Below, Emitter, Opacity, PoseStack};
use crate::graph::options::RootMotionPolicy;
use crate::graph::snapshot::{Restorer, Resume, Saver, saved};
use crate::graph::visit::{Seen, Site, Visitor};
use crate::program::Sample;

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
            let player = context.work.players.add(blend, Group::MONTAGE, index, false, fading_out);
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
    ) -> Opacity {
        let (graph, montages) = (emitter.graph, emitter.montages);
        let mut mix = None;
        for instance in montages.iter().filter(|own| own.slot == self.0 && own.visible != 0) {
            let sample = Sample::new(instance.variant(graph).clip(), instance.time as f32, 1.0);
            emitter.masked(graph.mask(instance.mask), below, |emitter| {
                emitter.stack.sample([sample]);
                Some(1.0)
            });
            mix = emitter.mixed(mix, Some(instance.shown));
        }
        mix.map(|total| total.min(1.0))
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
