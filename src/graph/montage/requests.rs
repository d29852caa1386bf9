//! Decides which of a step's requests play.
//!
//! Stops come first, and apply to what was requested before this step. Requests are then taken by
//! priority, then by their montage's place in the blueprint, then by id. None of these depends on
//! the order in which they were made.

use std::cmp::Reverse;

use super::advance::update_tags;
use super::idle::due_idle_break;
use super::instance::{ActiveMontage, MontageInstance};
use crate::graph::EventKind;
use crate::graph::compiled::{InterruptRule, NONE, Role, Symbol};
use crate::graph::context::UpdateContext;
use crate::graph::expression::Scope;
use crate::graph::fade::Fade;
use crate::graph::options::Interruption;

/// What the host has asked of a character since its last step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Command {
    Play(MontageInstance),
    /// Stops the montage with this index.
    Stop(u16),
    /// Interrupts the request with this id, whose partner in a paired move has been interrupted. It
    /// is made and taken within one update, after the step's other requests are decided.
    EndPair(u32),
}

#[inline(always)]
pub(in crate::graph) fn take_requests(context: &mut UpdateContext, commands: &[Command]) {
    for index in 0..context.work.montages.len() {
        check_stop(context, index, commands);
    }
    for command in commands {
        if let Command::Play(instance) = command {
            context.work.montages.push(ActiveMontage::new(*instance));
        }
    }
    request_automatic(context);
    if let Some((montage, variant)) = due_idle_break(context) {
        request(context, montage, variant);
    }
    if context.work.montages.iter().any(|active| active.instance.status == MontageInstance::WAITING)
    {
        arbitrate(context);
    }
    for command in commands {
        if let Command::EndPair(id) = *command {
            end_pair(context, id);
        }
    }
}

#[cold]
fn end_pair(context: &mut UpdateContext, id: u32) {
    let mut all = context.work.montages.iter().map(|active| &active.instance);
    if let Some(index) = all.position(|own| own.id == id && own.status == MontageInstance::PLAYING)
    {
        blend_out(context, index, EventKind::MontageInterrupted, Symbol::PARTNER);
    }
}

fn check_stop(context: &mut UpdateContext, index: usize, commands: &[Command]) {
    let instance = &context.work.montages[index].instance;
    let is_stopped = commands
        .iter()
        .any(|command| matches!(command, Command::Stop(m) if *m == instance.montage));
    let is_cancelled = instance.montage(context.graph).role == Role::IdleBreak;
    let kind = match instance.status {
        MontageInstance::WAITING if is_stopped => return refuse(context, index, Symbol::STOPPED),
        MontageInstance::PLAYING if is_stopped => EventKind::MontageInterrupted,
        MontageInstance::PLAYING if may_go_on(context, instance) => return,
        MontageInstance::PLAYING if is_cancelled => EventKind::MontageInterrupted,
        MontageInstance::PLAYING => EventKind::MontageEnded,
        _ => return,
    };
    blend_out(context, index, kind, Symbol::EMPTY);
}

/// Ends a playing montage, which fades in its own way.
fn blend_out(context: &mut UpdateContext, index: usize, kind: EventKind, detail: Symbol) {
    let instance = &context.work.montages[index].instance;
    let fade =
        Fade::new(instance.shown, instance.blend_out, instance.montage(context.graph).curve, 0);
    context.inertialize = context.inertialize.max(instance.montage(context.graph).inertialize);
    context.blends += u16::from(fade.duration > 0.0);
    dismiss(context, index, kind, detail, fade);
}

fn may_go_on(context: &UpdateContext, instance: &MontageInstance) -> bool {
    let own = instance.montage(context.graph).during.as_ref();
    own.is_none_or(|condition| condition.holds(&context.scope))
        && (instance.during == NONE || context.scope.words[usize::from(instance.during)] != 0)
}

/// Ends a montage before its time.
fn dismiss(context: &mut UpdateContext, index: usize, kind: EventKind, detail: Symbol, fade: Fade) {
    let instance = &mut context.work.montages[index].instance;
    instance.end(context.graph, kind, detail, &mut context.work.events);
    (instance.status, instance.fade) = (MontageInstance::LEAVING, fade);
    let montage = instance.montage(context.graph);
    context.header.endings |=
        if kind == EventKind::MontageEnded { montage.ended } else { montage.interrupted };
    update_tags(context);
}

fn refuse(context: &mut UpdateContext, index: usize, reason: Symbol) {
    let instance = &mut context.work.montages[index].instance;
    instance.status = MontageInstance::GONE;
    context.work.events.push(instance.event(context.graph, EventKind::RequestRefused, reason));
}

#[inline(always)]
fn request_automatic(context: &mut UpdateContext) {
    if !context.graph.any_automatic.holds(&context.scope) {
        context.header.conditions = 0;
        return;
    }
    for (bit, automatic) in context.graph.automatic.iter().enumerate() {
        let holds = automatic.when.holds(&context.scope);
        if holds && context.header.conditions >> bit & 1 == 0 {
            request(context, automatic.montage, NONE);
        }
        // A trigger or an ending is a new occasion each time, even in two steps running.
        let lasting = Scope { triggers: 0, endings: 0, ..context.scope };
        let lasts = holds && automatic.when.holds(&lasting);
        context.header.conditions =
            context.header.conditions & !(1 << bit) | u64::from(lasts) << bit;
    }
}

/// The blueprint's own request for a montage.
fn request(context: &mut UpdateContext, montage: u16, variant: u16) {
    let params = context.graph.montages[usize::from(montage)].params;
    let mut instance = MontageInstance::request(montage, params, NONE, 0, context.scope.rng());
    instance.variant = variant;
    context.work.montages.push(ActiveMontage::new(instance));
}

#[inline(never)]
fn arbitrate(context: &mut UpdateContext) {
    // Those that have started stay in front, in the order they started.
    let montages = &mut context.work.montages;
    let mut started = 0;
    for index in 0..montages.len() {
        if montages[index].instance.status != MontageInstance::WAITING {
            montages[started..=index].rotate_right(1);
            started += 1;
        }
    }
    montages[started..].sort_unstable_by_key(|ActiveMontage { instance, .. }| {
        (Reverse(instance.priority), instance.montage, instance.id)
    });
    montages.dedup_by_key(|active| (active.instance.id, active.instance.status));
    let mut claimed_groups = 0_u64;
    for index in started..context.work.montages.len() {
        let group = 1 << context.work.montages[index].instance.group(context.graph);
        match consider(context, index) {
            Err(reason) => refuse(context, index, reason),
            Ok(_) if claimed_groups & group != 0 => refuse(context, index, Symbol::OUTRANKED),
            Ok(instance) => {
                claimed_groups |= group;
                start(context, index, instance);
            }
        }
    }
}

/// The montage that is playing in the group of `instance`.
fn incumbent(context: &UpdateContext, instance: &MontageInstance) -> Option<usize> {
    let rivals = |other: &MontageInstance| {
        other.status == MontageInstance::PLAYING
            && other.group(context.graph) == instance.group(context.graph)
    };
    context.work.montages.iter().position(|other| rivals(&other.instance))
}

/// The request as it would start, or why it cannot.
fn consider(context: &UpdateContext, index: usize) -> Result<MontageInstance, Symbol> {
    let mut instance = context.work.montages[index].instance;
    let montage = instance.montage(context.graph);
    if montage.blocked.as_ref().is_some_and(|blocked| blocked.holds(&context.scope))
        || !may_go_on(context, &instance)
    {
        return Err(Symbol::BLOCKED);
    }
    if instance.variant == NONE {
        let candidates = montage
            .clip_variants
            .candidates(context.header.profile.into(), context.header.stance.into());
        instance.variant = montage
            .clip_variants
            .pick(candidates, context.scope.rng().unit(instance.id))
            .ok_or(Symbol::NO_CLIP)? as u16;
    }
    if incumbent(context, &instance)
        .is_some_and(|other| !gives_way(context, &context.work.montages[other].instance, &instance))
    {
        return Err(Symbol::OUTRANKED);
    }
    let variant = instance.variant(context.graph);
    let duration = context.graph.timeline(variant.timeline).duration;
    instance.speed = (instance.speed * variant.speed).clamp(f32::MIN, f32::MAX);
    instance.time = if instance.speed < 0.0 {
        (duration - instance.time).max(0.0)
    } else {
        instance.time.min(duration)
    };
    if instance.repeat == 0 {
        instance.repeat = if variant.looping { u32::MAX } else { 1 };
    }
    for blend in [&mut instance.blend_in, &mut instance.blend_out] {
        *blend = if *blend < 0.0 { variant.fade } else { *blend };
    }
    instance.status = MontageInstance::PLAYING;
    Ok(instance)
}

fn gives_way(
    context: &UpdateContext,
    active: &MontageInstance,
    newcomer: &MontageInstance,
) -> bool {
    match &active.montage(context.graph).interrupted_by {
        InterruptRule::Rank(Interruption::Equal) => newcomer.priority >= active.priority,
        InterruptRule::Rank(Interruption::Higher) => newcomer.priority > active.priority,
        InterruptRule::Rank(Interruption::Nothing) => false,
        InterruptRule::Montages(montages) => montages.contains(&newcomer.montage),
    }
}

/// Starts `instance`, unless it must wait for room to fade out what it interrupts.
fn start(context: &mut UpdateContext, index: usize, instance: MontageInstance) {
    let (graph, incumbent) = (context.graph, incumbent(context, &instance));
    let montage = instance.montage(graph);
    let in_group = |other: &MontageInstance| {
        other.status == MontageInstance::LEAVING && other.group(graph) == instance.group(graph)
    };
    let crowds =
        incumbent.is_some() || context.work.montages.iter().any(|other| in_group(&other.instance));
    if crowds && instance.blend_in > 0.0 && !context.reserve_blend() {
        return context.work.events.push(instance.event(
            graph,
            EventKind::BlendDelayed,
            Symbol::EMPTY,
        ));
    }
    for other in context.work.montages.iter_mut().filter(|other| in_group(&other.instance)) {
        other.instance.fade.hasten(instance.blend_in, montage.curve);
    }
    if let Some(other) = incumbent {
        let fade = Fade::new(
            context.work.montages[other].instance.shown,
            instance.blend_in,
            montage.curve,
            0,
        );
        dismiss(context, other, EventKind::MontageInterrupted, montage.name, fade);
        // With no fade from the newcomer, one that stops inertialized does so here too.
        let own = context.work.montages[other].instance.montage(graph).inertialize;
        context.inertialize =
            context.inertialize.max(if instance.blend_in > 0.0 { 0.0 } else { own });
    }
    context.work.montages[index] = ActiveMontage { fresh: true, ..ActiveMontage::new(instance) };
    if let Some(word) = instance.warp_word(graph) {
        context.write_word(word, glam::Vec3::ZERO);
    }
    context.inertialize = context.inertialize.max(montage.inertialize);
    let clip = graph.timeline(instance.variant(graph).timeline).name;
    context.work.events.push(instance.event(graph, EventKind::MontageStarted, clip));
    update_tags(context);
}
