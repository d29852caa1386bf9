//! One update of one character, from its variables to its new node state.

use super::active::ActiveSample;
use super::blend::BlendContext;
use super::compiled::{Graph, Symbol};
use super::context::{Scratch, UpdateContext};
use super::cursor::Cursor;
use super::curves::CurveStack;
use super::event_graph::{Assignments, UpdateStart, assign};
use super::expression::Scope;
use super::lag::{Instant, Lag};
use super::montage::{self, ActiveMontage, Command};
use super::nodes::NodeId;
use super::sleep::{Plan, PlanInputs, Planner};
use super::state::{Header, State, StateMut};
use super::{EventKind, GraphEvent, RootMotion, advance, root_motion};
use crate::Placement;

/// The most seconds over which a weight glides to a value that has waited for a turn.
const LONGEST_SMOOTHING: f32 = 0.5;

/// What an update is given besides the state.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub time: &'a UpdateStart,
    /// The moment at which the update ends.
    pub end: Instant,
    /// Seconds from one of the character's turns to the next, or 0 at period 1.
    pub turn_length: f32,
    /// The most marks that the loops of one clip may fire.
    pub loop_marks: usize,
    pub placement: &'a Placement,
    /// In any order.
    pub commands: &'a [Command],
}

impl<'a> Inputs<'a> {
    /// The inputs of a pass that decides nothing.
    fn passive(time: &'a UpdateStart, placement: &'a Placement) -> Self {
        Self {
            time,
            end: Instant::default(),
            turn_length: 0.0,
            loop_marks: 0,
            placement,
            commands: &[],
        }
    }
}

/// What an update returns besides the state and the events.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// In the model's units.
    pub root_motion: RootMotion,
    /// Seconds of the longest inertialization that a switch asked for, or 0.
    pub inertialize: f32,
    pub curves_changed: bool,
    /// Whether a blend may pass half a turn, which only an update in every frame can follow.
    pub follows_arcs: bool,
}

/// Updates characters. It holds only working memory, which stops growing after a few updates.
#[derive(Default)]
pub(crate) struct Updater {
    work: Scratch,
    curves: CurveStack,
    planner: Planner,
}

impl Updater {
    /// The events of the last call, in order.
    #[inline]
    pub fn events(&mut self) -> &mut Vec<GraphEvent> {
        &mut self.work.events
    }

    /// Whether the last update started a request or left it playing, if only until its own end.
    /// Otherwise, the reason that it was refused for.
    pub fn outcome_of(&self, request: u32) -> Result<(), Symbol> {
        use super::MontageInstance as Instance;
        let mut all = self.work.montages.iter().map(|active| &active.instance);
        if all.any(|own| {
            own.id == request && matches!(own.status, Instance::PLAYING | Instance::ENDING)
        }) {
            return Ok(());
        }
        let mut refusals =
            self.work.events.iter().filter(|own| own.kind == EventKind::RequestRefused);
        Err(refusals.find(|own| own.request == request).map_or(Symbol::BLOCKED, |own| own.detail))
    }

    /// Gives a new character its first variables, and node state that shows its first pose.
    pub fn spawn(
        &mut self,
        graph: &Graph,
        mut state: StateMut,
        placement: &Placement,
        nodes: &mut Vec<u32>,
    ) {
        assign(&graph.at_spawn, &mut state, placement, 0.0, Assignments::All);
        if let Some(linking) = &graph.linking {
            state.header.stance = linking.stance(&state.header.scope(state.words, placement));
        }
        self.extrapolate(graph, state, placement, Lag::NONE, 0.0, nodes);
    }

    /// Updates a character after its event graph has run, and appends its new node state to `nodes`.
    #[inline(always)]
    pub fn update(
        &mut self,
        graph: &Graph,
        mut state: StateMut,
        inputs: Inputs,
        nodes: &mut Vec<u32>,
    ) -> Outcome {
        self.work.events.clear();
        if !state.header.started {
            state.nodes = &[];
            state.header.arcs = 0;
            state.words[graph.sync_group_word(0)..graph.slot_scale_word(0)].fill(0);
        }
        let outcome = self.run(graph, state.reborrow(), inputs, true, nodes);
        state.header.steps = state.header.steps.wrapping_add(1);
        state.header.started = true;
        let sleep = &mut state.header.sleep;
        sleep.nodes_at = inputs.end;
        sleep.variables_at = inputs.end;
        sleep.has_new_floats = false;
        outcome
    }

    /// Whether a visible clip moved in the last update. At period 1, that rules out sleep.
    #[inline(always)]
    pub fn is_moving(&self) -> bool {
        let mut visible = self.work.players.iter().filter(|player| player.blend.shows != 0);
        visible.any(|player| player.lead().range.from != player.lead().range.to)
    }

    /// Decides whether the character that was just updated can sleep. `nodes` holds its new node
    /// state and nothing else.
    #[inline(always)]
    pub fn plan(
        &mut self,
        graph: &Graph,
        header: &mut Header,
        words: &mut [u32],
        nodes: &mut Vec<u32>,
        inputs: &PlanInputs,
    ) -> Option<Plan> {
        self.planner.plan(graph, &mut self.work, header, words, nodes, inputs)
    }

    /// Advances clips and fades by `lag` and then `dt` of the character's own time, and decides nothing: no
    /// machine, selection, layer weight or blend position changes, no request starts, and no
    /// montage makes an inertialized end. On a copy of a state, this looks ahead.
    pub fn extrapolate(
        &mut self,
        graph: &Graph,
        state: StateMut,
        placement: &Placement,
        lag: Lag,
        dt: f32,
        nodes: &mut Vec<u32>,
    ) {
        let time = UpdateStart { dt, input_dt: dt, lag, ..UpdateStart::default() };
        let fired = self.work.events.len();
        self.run_passively(graph, state, Inputs::passive(&time, placement), nodes);
        self.work.events.truncate(fired);
    }

    /// Appends the state of one node that starts now, and fires the states that it enters.
    pub fn start_node(
        &mut self,
        graph: &Graph,
        node: NodeId,
        state: State,
        placement: &Placement,
        nodes: &mut Vec<u32>,
    ) {
        self.work.events.clear();
        self.begin(graph, &[], Lag::NONE);
        let mut header = *state.header;
        let mut context = UpdateContext {
            graph,
            scope: header.scope(state.words, placement),
            header: &mut header,
            time: &UpdateStart::default(),
            smoothing: 0.0,
            own_words: &mut [],
            nodes,
            work: &mut self.work,
            decides: false,
            fading_out: false,
            full_weight: 1.0,
            busy_slots: 0,
            blends: 0,
            inertialize: 0.0,
        };
        graph.node(node).update(&mut context, &mut Cursor::default(), BlendContext::WHOLE);
    }

    /// Recomputes visibility and curves with no time passing, and fires the windows that this
    /// begins or ends.
    pub fn refresh(
        &mut self,
        graph: &Graph,
        mut state: StateMut,
        placement: &Placement,
        nodes: &mut Vec<u32>,
    ) {
        self.work.events.clear();
        let endings = state.header.endings;
        let time = UpdateStart::default();
        let inputs = Inputs::passive(&time, placement);
        self.run_passively(graph, state.reborrow(), inputs, nodes);
        state.header.endings |= endings;
    }

    #[inline(always)]
    fn begin(&mut self, graph: &Graph, montages: &[super::MontageInstance], lag: Lag) {
        self.work.montages.clear();
        for &instance in montages {
            self.work.montages.push(ActiveMontage::new(instance));
        }
        if !lag.is_none() {
            self.work.montages.iter_mut().for_each(|own| own.instance.catch_up(graph, lag));
        }
        self.work.players.clear();
        self.work.clocks.clear();
    }

    /// A pass that decides nothing. It is apart so that an update can have its own copy of `run`.
    #[inline(never)]
    fn run_passively(
        &mut self,
        graph: &Graph,
        state: StateMut,
        inputs: Inputs,
        nodes: &mut Vec<u32>,
    ) {
        self.run(graph, state, inputs, false, nodes);
    }

    #[inline(always)]
    fn run(
        &mut self,
        graph: &Graph,
        state: StateMut,
        inputs: Inputs,
        decides: bool,
        nodes: &mut Vec<u32>,
    ) -> Outcome {
        let StateMut { header, words, nodes: old } = state;
        let old_arcs = (header.arcs > 0).then(|| header.arcs_in(old));
        let (old, montages) = header.split(old);
        header.arcs = 0;
        self.begin(graph, montages, inputs.time.lag);
        self.work.loop_marks = inputs.loop_marks;
        header.sleep.movers = 0;

        let (readable, own_words) = words.split_at_mut(graph.sync_group_word(0));
        let scope =
            Scope { dt: inputs.time.dt, endings: 0, ..header.scope(readable, inputs.placement) };
        let start = nodes.len();
        let blends = std::mem::take(&mut header.blends);
        let mut context = UpdateContext {
            graph,
            header,
            scope,
            time: inputs.time,
            smoothing: match inputs.time.lag.is_none() {
                true => 0.0,
                false => inputs.turn_length.min(LONGEST_SMOOTHING),
            },
            own_words,
            nodes,
            work: &mut self.work,
            decides,
            fading_out: false,
            full_weight: 1.0,
            busy_slots: 0,
            blends,
            inertialize: 0.0,
        };
        let mut outcome = run_stages(&mut context, old, inputs.commands);
        header.sleep.has_drifted = false;
        if !graph.vocabulary.curves.is_empty() {
            let values = &mut words[graph.vocabulary.curve_word(0)..graph.sync_group_word(0)];
            let has_curves =
                |sample: &ActiveSample| !graph.timeline(sample.timeline).curves.is_empty();
            let any = self.work.players.iter().any(|own| own.samples().iter().any(has_curves));
            let state = any.then(|| State::new(header, &[], &nodes[start..]));
            outcome.curves_changed = self.curves.mix(graph, state, values);
        }
        if let Some(winding) = &graph.procedural.winding {
            let state = State::new(header, &[], &nodes[start..]);
            if let Some(arcs) = winding.follow(graph, &self.work.players, state, old_arcs) {
                header.append_arcs(&arcs, nodes);
                outcome.follows_arcs = true;
            }
        }
        outcome
    }
}

#[inline(always)]
fn run_stages(context: &mut UpdateContext, mut old: Cursor, commands: &[Command]) -> Outcome {
    if context.decides {
        context.header.triggers = 0;
        // Requests come before this update's endings are known, so they see the last update's.
        context.scope.endings = std::mem::take(&mut context.header.endings);
        link_stance(context);
        montage::take_requests(context, commands);
        context.scope.endings = context.header.endings;
    }
    montage::advance(context);
    context.header.state_tags = 0;
    let graph = context.graph;
    graph.node(graph.root).update(context, &mut old, BlendContext::WHOLE);
    advance::advance_players(context);
    montage::finish(context);
    context.header.endings = context.scope.endings;
    let root_motion = root_motion::mix(context);
    Outcome { root_motion, inertialize: context.inertialize, ..Outcome::default() }
}

fn link_stance(context: &mut UpdateContext) {
    let Some(linking) = &context.graph.linking else { return };
    let stance = linking.stance(&context.scope);
    if std::mem::replace(&mut context.header.stance, stance) != stance {
        context.fire(EventKind::StanceLinked, linking.stances[usize::from(stance)], Symbol::EMPTY);
    }
}
