//! The montages' stages of an update: they advance before the nodes, and fire their marks after.

use super::instance::{ActiveMontage, MontageInstance};
use crate::graph::active::{ActivePlayer, Group};
use crate::graph::compiled::Symbol;
use crate::graph::context::UpdateContext;
use crate::graph::marks::Crossing;
use crate::graph::state::{TimeScale, scaled};
use crate::graph::{EventKind, GraphEvent, words};

#[inline(always)]
pub(in crate::graph) fn advance(context: &mut UpdateContext) {
    let graph = context.graph;
    for index in 0..context.work.montages.len() {
        if !context.work.montages[index].is_active() {
            continue;
        }
        let slot = context.work.montages[index].instance.slot;
        let dt = slot_time(context, slot.into());
        let active = &mut context.work.montages[index];
        active.advance(graph, dt, context.decides);
        context.busy_slots |= u64::from(active.is_active()) << slot;
        if active.instance.status == MontageInstance::ENDING {
            let montage = active.instance.montage(graph);
            context.scope.endings |= montage.ended;
            context.inertialize = context.inertialize.max(montage.inertialize);
        }
    }
    update_tags(context);
    let mut slots = context.header.scaled_slots;
    while slots != 0 {
        let slot = slots.trailing_zeros() as usize;
        let mut scale: TimeScale = context.read_word(graph.slot_scale_word(slot));
        scale.pass(context.scope.dt);
        context.write_word(graph.slot_scale_word(slot), scale);
        context.header.scaled_slots ^= u64::from(scale.left == 0.0) << slot;
        slots &= slots - 1;
    }
}

/// How much time passes in a slot in this update.
fn slot_time(context: &UpdateContext, slot: usize) -> f32 {
    let mut dt = context.scope.dt;
    if context.header.scaled_slots >> slot & 1 != 0 {
        dt = context.read_word::<TimeScale>(context.graph.slot_scale_word(slot)).pass(dt);
    }
    scaled(dt, context.graph.slots[slot].time_scale.number(&context.scope))
}

/// Recomputes the tags that playing montages hold.
#[inline(always)]
pub(super) fn update_tags(context: &mut UpdateContext) {
    let instances = context.work.montages.iter().map(|active| &active.instance);
    let playing = instances.filter(|instance| instance.status == MontageInstance::PLAYING);
    context.header.montage_tags =
        playing.fold(0, |tags, instance| tags | instance.montage(context.graph).tags);
    context.scope.tags = context.header.state_tags | context.header.montage_tags;
}

/// Fires each montage's marks, now that its visibility is known, and appends the instances that
/// go on to the node state.
#[inline(always)]
pub(in crate::graph) fn finish(context: &mut UpdateContext) {
    context.header.montages = 0;
    for index in 0..context.work.montages.len() {
        if context.work.montages[index].is_active() {
            fire_marks(context, index);
        }
        let instance = &mut context.work.montages[index].instance;
        match instance.status {
            MontageInstance::ENDING => {
                let events = &mut context.work.events;
                instance.end(context.graph, EventKind::MontageEnded, Symbol::EMPTY, events)
            }
            MontageInstance::GONE => {}
            status => {
                words::push(context.nodes, *instance);
                context.header.montages += 1;
                context.header.blends += u16::from(status == MontageInstance::LEAVING);
            }
        }
    }
}

fn fire_marks(context: &mut UpdateContext, index: usize) {
    let (graph, work) = (context.graph, &mut *context.work);
    let ActiveMontage { instance, range, fresh, fading_out, .. } = &mut work.montages[index];
    let own = work.players.iter().filter(|own| own.group == Group::MONTAGE && own.at == index);
    let weight_for_events = own.clone().map(ActivePlayer::weight_for_events).sum();
    let visible = own.filter(|player| player.blend.shows != 0);
    let weight: f32 = visible.clone().map(|player| player.blend.weight).sum();
    instance.visible = (weight > 0.0 && instance.shown > 0.0).into();
    let variant = instance.variant(graph);
    let fading_out = *fading_out || (weight > 0.0 && visible.clone().all(|own| own.fading_out));
    let crossing = Crossing {
        range: *range,
        reverse: instance.speed < 0.0,
        from_start: *fresh,
        audible: graph.is_audible(weight_for_events),
        loop_marks: work.loop_marks,
        opens_windows: instance.status != MontageInstance::LEAVING,
        sound_at_start: if *fresh { variant.sound } else { Symbol::EMPTY },
        sound_at_loop: variant.sound,
        source: GraphEvent {
            weight,
            fading_out,
            ..instance.event(graph, EventKind::Notify, Symbol::EMPTY)
        },
    };
    crossing.fire(graph.timeline(variant.timeline), &mut instance.windows, &mut work.events);
}
