//! The first stage of an update: time scales, and the assignments that derive variables.

use super::compiled::{Assignment, Graph};
use super::expression::{Reads, Scope};
use super::lag::{Instant, Lag};
use super::sleep::catch_up;
use super::state::{StateMut, scaled};
use super::words;
use crate::Placement;

/// What the first stage of an update hands to the later ones.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct UpdateStart {
    /// Seconds of the character's own time in this update.
    pub dt: f32,
    /// `dt`, plus the time for which variables that were moving have waited.
    pub input_dt: f32,
    /// The updates slept through, in the character's own time.
    pub lag: Lag,
    /// The variables that were moving, or that the host changed, during the sleep.
    pub stale: Reads,
    /// The variables that the event graph changed.
    pub changed: Reads,
    /// The signals as the event graph left them.
    pub triggers: u64,
    pub endings: u64,
    pub tags: u64,
    pub is_first: bool,
    /// Whether the crowd's time passes and the character's does not, as in a hit-stop.
    pub is_frozen: bool,
}

/// Begins the update that goes on for `dt` seconds from `now`.
#[inline(always)]
pub(crate) fn run_event_graph(
    graph: &Graph,
    mut state: StateMut,
    placement: &Placement,
    now: Instant,
    dt: f32,
) -> UpdateStart {
    let lag = catch_up::timers(graph, &mut state, now);
    let waited = catch_up::time_scales(graph, &mut state, now);
    let own_dt = own_time(graph, &mut state, placement, dt);
    let input_dt = (own_dt + waited).min(f32::MAX);
    let changed = assign(&graph.each_step, &mut state, placement, input_dt, Assignments::All);
    let header = state.header;
    let is_frozen = own_dt == 0.0 && dt > 0.0;
    UpdateStart {
        dt: own_dt,
        input_dt,
        lag,
        stale: std::mem::take(&mut header.sleep.changing),
        changed,
        triggers: header.triggers,
        endings: header.endings,
        tags: header.state_tags | header.montage_tags,
        is_first: !header.started,
        is_frozen: is_frozen && is_stopped(graph, header, state.words, placement),
    }
}

/// Whether the next update's time scale is 0 too.
#[cold]
fn is_stopped(graph: &Graph, header: &super::Header, words: &[u32], placement: &Placement) -> bool {
    (header.time_scale.scale == 0.0 && header.time_scale.left > 0.0)
        || graph.time_scale.number(&header.scope(words, placement)) <= 0.0
}

/// How much time passes for the character while `dt` passes for the crowd.
#[inline(always)]
pub(super) fn own_time(graph: &Graph, state: &mut StateMut, placement: &Placement, dt: f32) -> f32 {
    let scale = match graph.time_scale.constant() {
        Some(1.0) if state.header.time_scale.left == 0.0 => return dt,
        Some(scale) => scale,
        None => graph.time_scale.number(&state.header.scope(state.words, placement)),
    };
    scaled(state.header.time_scale.pass(dt), scale)
}

/// Which assignments to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Assignments {
    All,
    /// Only those to floats and vectors. The others change only in updates, where nodes see them.
    Floats,
}

/// Runs assignments in order. Returns the variables whose values changed.
#[inline(always)]
pub(super) fn assign(
    assignments: &[Assignment],
    state: &mut StateMut,
    placement: &Placement,
    dt: f32,
    which: Assignments,
) -> Reads {
    let mut changed = Reads::NONE;
    if assignments.is_empty() {
        return changed;
    }
    let outer = Scope { dt, ..state.header.scope(&[], placement) };
    for assignment in assignments {
        let scope = Scope { words: state.words, triggers: state.header.triggers, ..outer };
        let (word, bits) = match assignment {
            Assignment::Float(word, value) => (*word, value.number(&scope).to_bits()),
            Assignment::Vector(word, axes) => {
                let axes = axes.each_ref().map(|axis| axis.number(&scope).to_bits());
                if axes != words::read::<[u32; 3]>(state.words, usize::from(*word)) {
                    changed |= assignment.target();
                }
                words::write(state.words, usize::from(*word), axes);
                continue;
            }
            _ if which == Assignments::Floats => continue,
            Assignment::Whole(word, value) => (*word, value.whole(&scope) as u32),
            Assignment::Trigger(bit, value) => {
                state.header.triggers |= bit * u64::from(value.holds(&scope));
                continue;
            }
        };
        let old = std::mem::replace(&mut state.words[usize::from(word)], bits);
        changed |= Reads(Reads::word(word).0 * u64::from(old != bits));
    }
    changed
}
