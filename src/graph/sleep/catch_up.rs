//! Brings the header and the words of a character that has slept up to date. Nodes and montages
//! catch up as they are next updated.

use crate::Placement;
use crate::graph::compiled::Graph;
use crate::graph::event_graph::{self, Assignments};
use crate::graph::lag::{Instant, Lag};
use crate::graph::state::{StateMut, SyncGroupState, TimeScale};
use crate::graph::time_range::TimeRange;
use crate::graph::{procedural, words};

/// Runs the timers up to `now`. Returns the lag in the character's own time, which the caller must
/// pass to the next update of the nodes.
#[inline(always)]
pub(in crate::graph) fn timers(graph: &Graph, state: &mut StateMut, now: Instant) -> Lag {
    let sleep = &mut state.header.sleep;
    if sleep.nodes_at.updates == now.updates {
        return Lag::NONE;
    }
    let lag = now.since(sleep.nodes_at).scaled(sleep.time_scale);
    sleep.nodes_at = now;
    state.header.steps = state.header.steps.wrapping_add(lag.updates);
    state.header.idle_left = lag.count_down(state.header.idle_left);
    for word in (0..graph.sync_groups.len()).map(|group| graph.sync_group_word(group)) {
        let group: SyncGroupState = words::read(state.words, word);
        if group.live != 0 {
            let duration = graph.timeline(group.timeline).duration;
            let range =
                TimeRange::new(group.time, group.rate * lag.seconds, duration, group.looping != 0);
            words::write(state.words, word, SyncGroupState { time: range.to, ..group });
        }
    }
    procedural::catch_up(graph, state.words, lag);
    lag
}

/// Runs the host's time scales up to `now`. Returns the seconds of the character's own time that
/// the event graph has still to cover.
#[inline(always)]
pub(in crate::graph) fn time_scales(graph: &Graph, state: &mut StateMut, now: Instant) -> f32 {
    let header = &mut *state.header;
    if header.sleep.variables_at.updates == now.updates {
        return 0.0;
    }
    let lag = now.since(std::mem::replace(&mut header.sleep.variables_at, now));
    let own = lag.scaled(header.sleep.time_scale);
    header.time_scale.left = lag.count_down(header.time_scale.left);
    for slot in (0..graph.slots.len()).filter(|slot| header.scaled_slots >> slot & 1 != 0) {
        let mut scale: TimeScale = words::read(state.words, graph.slot_scale_word(slot));
        scale.left = own.count_down(scale.left);
        words::write(state.words, graph.slot_scale_word(slot), scale);
    }
    if header.sleep.changing.is_empty() { 0.0 } else { own.seconds as f32 }
}

/// Brings derived floats and time scales up to `now`. This must come before the host changes an
/// input, since the time that has passed belongs to the old value.
pub(crate) fn variables(graph: &Graph, mut state: StateMut, placement: &Placement, now: Instant) {
    let dt = time_scales(graph, &mut state, now);
    if dt > 0.0 {
        event_graph::assign(&graph.each_step, &mut state, placement, dt, Assignments::Floats);
    }
}
