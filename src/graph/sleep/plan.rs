//! Decides, just after an update, whether a character can sleep and what must wake it.

use glam::Vec2;

use super::players::find_rates;
use super::{BlendRamps, Forecast};
use crate::Placement;
use crate::graph::active::Group;
use crate::graph::compiled::Graph;
use crate::graph::context::Scratch;
use crate::graph::event_graph::UpdateStart;
use crate::graph::expression::{Reads, Scope};
use crate::graph::nodes::SampleState;
use crate::graph::root_motion::{self, Mover};
use crate::graph::state::{Header, SyncGroupState, TimeScale};
use crate::graph::update::Outcome;
use crate::graph::{MontageInstance, montage, procedural, words};

/// After a shorter step than this, in seconds, a value that did not change may still be moving.
const SHORTEST_STEP: f32 = 1e-3;
/// A procedural angle that moves by more radians than this in an update would be seen to jump.
const NOTICEABLE_TURN: f32 = 2e-4;

/// What planning needs to know of the update that has just ended.
pub(crate) struct PlanInputs<'a> {
    pub time: &'a UpdateStart,
    pub outcome: &'a Outcome,
    pub placement: &'a Placement,
    /// What [`procedural::advance`] returned.
    pub procedural_change: f32,
    /// Whether the character's period is 1, so that it sleeps only while its pose is still.
    pub only_if_still: bool,
}

/// The terms on which a character sleeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// Seconds of the crowd's time until it needs an update. May be infinite.
    pub deadline: f32,
    /// Whether some value is still moving, so that it needs an update at its next turn.
    pub wants_turn: bool,
    /// Whether its pose cannot change.
    pub is_still: bool,
    /// Its root motion along X and Z, in the model's units a second of the crowd's time. This is
    /// zero if the motion is not steady, and then the node state ends in [`Mover`]s.
    pub velocity: Vec2,
}

/// Working memory.
#[derive(Default)]
pub(in crate::graph) struct Planner {
    rates: Vec<[f64; 3]>,
    ramps: Vec<BlendRamps>,
    movers: Vec<Mover>,
}

impl Planner {
    /// Returns `None` if the character needs the next update. `nodes` holds only its node state.
    #[inline(never)]
    pub fn plan(
        &mut self,
        graph: &Graph,
        work: &mut Scratch,
        header: &mut Header,
        words: &mut [u32],
        nodes: &mut Vec<u32>,
        inputs: &PlanInputs,
    ) -> Option<Plan> {
        let changing = changing_variables(graph, words, inputs.time);
        header.sleep.changing |= changing;
        if needs_next_update(graph, header, inputs) {
            return None;
        }
        plan_montages(graph, work, header, &header.scope(words, inputs.placement), nodes);
        let work = &*work;
        let rate_changes = find_rates(graph, &work.players, &work.montages, &mut self.rates);
        self.store_rates(graph, work, words, nodes);

        let scope = Scope { dt: inputs.time.dt, ..header.scope(words, inputs.placement) };
        let moved = work.montages.iter().filter(|active| active.is_active());
        self.ramps.clear();
        let mut forecast = Forecast {
            graph,
            scope,
            stance: header.stance,
            players: &work.players,
            montages: &work.montages,
            rates: &self.rates,
            ramps: &mut self.ramps,
            busy_slots: moved.fold(0, |slots, active| slots | 1 << active.instance.slot),
            waiting: header.sleep.waiting,
            deadline: rate_changes.visible,
            decisions: graph.dependencies.always | graph.dependencies.discrete,
            timing: Reads::NONE,
            shown: Reads::NONE,
            is_smoothing: false,
            has_fades: false,
            in_timed_state: false,
            is_gliding: false,
        };
        montage::forecast(&mut forecast, header);
        forecast.wake_within(procedural::deadline(graph, header, words).into());
        forecast.node(graph.root, &mut header.split(nodes).0, &BlendRamps::WHOLE);
        forecast.wake_for_marks();
        if forecast.has_fades {
            forecast.wake_for_leaders();
        }
        if graph.dependencies.reads_curves {
            forecast.wake_for_curves(forecast.has_fades);
        }

        let time_scale = time_scale(graph, header, &scope);
        let is_frozen = time_scale == 0.0;
        let is_still = is_frozen
            || !(forecast.has_fades
                || forecast.is_gliding
                || forecast.has_visible_motion()
                || procedural::moves(graph, &scope, words));
        let is_settling = forecast.is_smoothing || inputs.procedural_change > 0.0;
        let needed = forecast.decisions | forecast.shown;
        let is_at_rest = is_still
            && !is_settling
            && !changing.intersects(needed | !graph.dependencies.converging);
        if !is_at_rest {
            forecast.wake_within(rate_changes.hidden);
        }
        // A changing variable that affects events or root motion needs every update, unless it is
        // changing because the host set a float.
        let prompt = if is_at_rest { Reads::NONE } else { changing & !header.sleep.waiting };
        let is_urgent = (forecast.decisions | forecast.timing).intersects(prompt | Reads::VOLATILE);
        let (deadline, is_smoothing) = (forecast.deadline, forecast.is_smoothing);

        let sleep = &mut header.sleep;
        sleep.changing = if is_smoothing { changing | Reads::SMOOTHED_AXES } else { changing };
        if !(changing.intersects(sleep.waiting) || is_smoothing) {
            sleep.waiting = Reads::NONE;
        }
        let wants_turn = !is_at_rest && (is_settling || !changing.is_empty());
        if is_urgent
            || deadline <= 0.0
            || inputs.only_if_still && (wants_turn || !is_still)
            || !is_frozen && deadline < f64::from(inputs.time.dt)
        {
            return None;
        }
        let velocity = root_motion::plan(graph, work, &self.rates, &self.ramps, &mut self.movers)?;
        let velocity = Some(velocity * time_scale).filter(|velocity| velocity.is_finite())?;
        nodes.extend_from_slice(bytemuck::cast_slice(&self.movers));
        sleep.movers = self.movers.len() as u16;
        sleep.time_scale = time_scale;
        sleep.has_drifted = is_at_rest && rate_changes.hidden.is_finite();
        let mut deadline = (deadline / f64::from(time_scale)) as f32;
        if header.time_scale.left > 0.0 {
            deadline = deadline.min(header.time_scale.left);
        }
        Some(Plan { deadline, wants_turn, is_still, velocity })
    }

    fn store_rates(&self, graph: &Graph, work: &Scratch, own: &mut [u32], nodes: &mut [u32]) {
        for (index, (player, rates)) in work.players.iter().zip(&self.rates).enumerate() {
            if player.group == Group::MONTAGE {
                continue;
            }
            let states = words::records_mut::<SampleState>(nodes, player.at, player.count);
            states.iter_mut().zip(rates).for_each(|(state, &rate)| state.rate = rate);
            if player.group.is_sync_group() && player.leader == index {
                let word = graph.sync_group_word(player.group.index());
                let (rate, looping) = (rates[player.heaviest], player.lead().looping.into());
                words::write(own, word, SyncGroupState { rate, looping, ..words::read(own, word) });
            }
        }
    }
}

/// Records each montage's time scale, in `work` and in its copy at the end of `nodes`.
fn plan_montages(
    graph: &Graph,
    work: &mut Scratch,
    header: &Header,
    scope: &Scope,
    nodes: &mut [u32],
) {
    let count = usize::from(header.montages);
    let start = nodes.len() - count * words::words_in::<MontageInstance>();
    let all = work.montages.iter_mut().map(|active| &mut active.instance);
    let kept = all.filter(|instance| instance.status <= MontageInstance::LEAVING);
    for (instance, stored) in kept.zip(words::records_mut(nodes, start, count)) {
        instance.plan(graph, header, scope);
        *stored = *instance;
    }
}

/// The variables that the event graph would change again if it ran with the same inputs.
fn changing_variables(graph: &Graph, words: &[u32], time: &UpdateStart) -> Reads {
    let dependencies = &graph.dependencies;
    let from_dt = dependencies.from_dt.iter().filter(|&&word| words[usize::from(word)] << 1 != 0);
    let from_dt: Reads = from_dt.map(|&word| Reads::word(word)).collect();
    dependencies.downstream((time.changed & dependencies.carried) | dependencies.random | from_dt)
}

/// Whether the update changed something that expressions see only in the next one, or says too
/// little about the next one to plan from.
fn needs_next_update(graph: &Graph, header: &Header, inputs: &PlanInputs) -> bool {
    let (time, outcome, dependencies) = (inputs.time, inputs.outcome, &graph.dependencies);
    let is_too_short = time.dt < SHORTEST_STEP && !time.is_frozen;
    is_too_short
        || time.is_first
        || time.triggers | time.endings | header.triggers | header.endings != 0
        || time.tags != header.state_tags | header.montage_tags
        || time.changed.intersects(dependencies.carried & dependencies.discrete)
        || outcome.inertialize > 0.0
        || outcome.follows_arcs
        || outcome.curves_changed && dependencies.reads_curves
        || inputs.procedural_change > NOTICEABLE_TURN
}

fn time_scale(graph: &Graph, header: &Header, scope: &Scope) -> f32 {
    let TimeScale { scale, left } = header.time_scale;
    let own = graph.time_scale.number(scope).max(0.0);
    (if left > 0.0 { scale * own } else { own }).min(f32::MAX)
}
