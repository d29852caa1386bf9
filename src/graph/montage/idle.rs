//! Idle breaks: a character that is left standing requests a fidget now and then.

use super::instance::{ActiveMontage, MontageInstance};
use crate::graph::compiled::{ClipVariants, Graph, IdleBreaks};
use crate::graph::context::UpdateContext;
use crate::graph::expression::Scope;
use crate::graph::fade::TIME_EPSILON;

/// Whether the character is standing, with nothing in the slot group of its idle breaks.
#[inline]
pub(super) fn is_idle(
    graph: &Graph,
    breaks: &IdleBreaks,
    scope: &Scope,
    montages: &[ActiveMontage],
) -> bool {
    let montage = &graph.montages[usize::from(breaks.montage)];
    let group = graph.slots[usize::from(montage.params.slot)].group;
    let occupies = |instance: &MontageInstance| {
        instance.status <= MontageInstance::PLAYING && instance.group(graph) == group
    };
    montage.during.as_ref().is_none_or(|standing| standing.holds(scope))
        && !montages.iter().any(|active| occupies(&active.instance))
}

/// Runs the idle timer. When it expires, returns the montage and the clip variant to request.
#[inline(always)]
pub(super) fn due_idle_break(context: &mut UpdateContext) -> Option<(u16, u16)> {
    let graph = context.graph;
    let breaks = graph.idle_breaks.as_ref()?;
    let montage = &graph.montages[usize::from(breaks.montage)];
    if !is_idle(graph, breaks, &context.scope, &context.work.montages) {
        context.header.idle_left = -1.0;
        return None;
    }
    if context.header.idle_left < 0.0 {
        context.header.idle_left =
            breaks.wait + breaks.spread * context.scope.rng().unit(breaks.salt);
    }
    context.header.idle_left -= context.scope.dt;
    if context.header.idle_left > TIME_EPSILON {
        return None;
    }
    context.header.idle_left = -1.0;
    Some((breaks.montage, pick_fidget(context, breaks, &montage.clip_variants)?))
}

/// Picks a clip other than the last one played, if there is another.
#[cold]
fn pick_fidget(
    context: &mut UpdateContext,
    breaks: &IdleBreaks,
    variants: &ClipVariants,
) -> Option<u16> {
    let is_armed = match (&breaks.armed, &context.graph.linking) {
        (Some(armed), _) => armed.holds(&context.scope),
        (None, linking) => linking.as_ref().is_some_and(|linking| linking.is_armed(&context.scope)),
    };
    let list = 2 * usize::from(context.header.profile) + usize::from(is_armed);
    let candidates = variants.candidates(list, context.header.stance.into());
    let others = candidates
        .clone()
        .filter(|&variant| variants.all[variant].timeline != context.header.last_fidget);
    let roll = context.scope.rng().with(1).unit(breaks.salt);
    let variant = variants.pick(others, roll).or_else(|| variants.pick(candidates, roll))?;
    context.header.last_fidget = variants.all[variant].timeline;
    Some(variant as u16)
}
