//! One update of one character, from its variables to its new node state.

use super::active::ActiveSample;
use super::blend::BlendContext;
use super::compiled::{Assignment, Graph, Symbol};
use super::context::{Scratch, UpdateContext};
use super::cursor::Cursor;
use super::curves::CurveStack;
use super::expression::Scope;
use super::montage::{self, ActiveMontage, Command};
use super::nodes::NodeId;
use super::state::{State, StateMut, scaled};
use super::{EventKind, GraphEvent, RootMotion, advance, root_motion, words};
use crate::Placement;

/// What an update is given besides the state.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    /// Seconds of the character's own time.
    pub dt: f32,
    pub placement: &'a Placement,
    /// In any order.
    pub commands: &'a [Command],
}

/// What an update returns besides the state and the events.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// In the model's units.
    pub root_motion: RootMotion,
    /// Seconds of the longest inertialization that a switch asked for, or 0.
    pub inertialize: f32,
}

/// Updates characters. It holds only working memory, which stops growing after a few updates.
#[derive(Default)]
pub(crate) struct Updater {
    work: Scratch,
    curves: CurveStack,
}

impl Updater {
    /// The events of the last call, in order.
    #[inline]
    pub fn events(&mut self) -> &mut Vec<GraphEvent> {
        &mut self.work.events
    }

    /// Gives a new character its first variables, and node state that shows its first pose.
    pub fn spawn(
        &mut self,
        graph: &Graph,
        mut state: StateMut,
        placement: &Placement,
        nodes: &mut Vec<u32>,
    ) {
        assign(&graph.at_spawn, &mut state, placement, 0.0);
        if let Some(linking) = &graph.linking {
            state.header.stance = linking.stance(&state.header.scope(state.words, placement));
        }
        self.extrapolate(graph, state, placement, 0.0, nodes);
    }

    /// Updates a character after [`run_event_graph`], and appends its new node state to `nodes`.
    #[inline]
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
            state.words[graph.sync_group_word(0)..graph.slot_scale_word(0)].fill(0);
        }
        let outcome = self.run(graph, state.reborrow(), inputs, true, nodes);
        state.header.steps = state.header.steps.wrapping_add(1);
        state.header.started = true;
        outcome
    }

    /// Advances clips and fades by `dt` of the character's own time, and decides nothing: no
    /// machine, selection, layer weight or blend position changes, no request starts, and no
    /// montage makes an inertialized end. On a copy of a state, this looks ahead.
    pub fn extrapolate(
        &mut self,
        graph: &Graph,
        state: StateMut,
        placement: &Placement,
        dt: f32,
        nodes: &mut Vec<u32>,
    ) {
        let fired = self.work.events.len();
        self.run(graph, state, Inputs { dt, placement, commands: &[] }, false, nodes);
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
        self.begin(&[]);
        let mut header = *state.header;
        let mut context = UpdateContext {
            graph,
            scope: header.scope(state.words, placement),
            header: &mut header,
            own_words: &mut [],
            nodes,
            work: &mut self.work,
            decides: false,
            fading_out: false,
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
        let inputs = Inputs { dt: 0.0, placement, commands: &[] };
        self.run(graph, state.reborrow(), inputs, false, nodes);
        state.header.endings |= endings;
    }

    #[inline]
    fn begin(&mut self, montages: &[super::MontageInstance]) {
        self.work.montages.clear();
        for &instance in montages {
            self.work.montages.push(ActiveMontage::new(instance));
        }
        self.work.players.clear();
        self.work.clocks.clear();
    }

    #[inline]
    fn run(
        &mut self,
        graph: &Graph,
        state: StateMut,
        inputs: Inputs,
        decides: bool,
        nodes: &mut Vec<u32>,
    ) -> Outcome {
        let StateMut { header, words, nodes: old } = state;
        let (old, montages) = header.split(old);
        self.begin(montages);

        let (readable, own_words) = words.split_at_mut(graph.sync_group_word(0));
        let scope = Scope { dt: inputs.dt, endings: 0, ..header.scope(readable, inputs.placement) };
        let start = nodes.len();
        let blends = std::mem::take(&mut header.blends);
        let mut context = UpdateContext {
            graph,
            header,
            scope,
            own_words,
            nodes,
            work: &mut self.work,
            decides,
            fading_out: false,
            busy_slots: 0,
            blends,
            inertialize: 0.0,
        };
        let outcome = run_stages(&mut context, old, inputs.commands);
        if !graph.vocabulary.curves.is_empty() {
            let values = &mut words[graph.vocabulary.curve_word(0)..graph.sync_group_word(0)];
            let has_curves =
                |sample: &ActiveSample| !graph.timeline(sample.timeline).curves.is_empty();
            let any = self.work.players.iter().any(|own| own.samples().iter().any(has_curves));
            let state = any.then(|| State { header, words: &[], nodes: &nodes[start..] });
            self.curves.mix(graph, state, values);
        }
        outcome
    }
}

#[inline]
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
    Outcome { root_motion: root_motion::mix(context), inertialize: context.inertialize }
}

fn link_stance(context: &mut UpdateContext) {
    let Some(linking) = &context.graph.linking else { return };
    let stance = linking.stance(&context.scope);
    if std::mem::replace(&mut context.header.stance, stance) != stance {
        context.fire(EventKind::StanceLinked, linking.stances[usize::from(stance)], Symbol::EMPTY);
    }
}

/// Begins an update of `dt` seconds of the crowd's time. Returns the character's own `dt`.
#[inline]
pub(crate) fn run_event_graph(
    graph: &Graph,
    mut state: StateMut,
    placement: &Placement,
    dt: f32,
) -> f32 {
    let dt = own_time(graph, &mut state, placement, dt);
    assign(&graph.each_step, &mut state, placement, dt);
    dt
}

/// How much time passes for the character while `dt` passes for the crowd.
#[inline]
pub(super) fn own_time(graph: &Graph, state: &mut StateMut, placement: &Placement, dt: f32) -> f32 {
    let scale = graph
        .time_scale
        .constant()
        .unwrap_or_else(|| graph.time_scale.number(&state.header.scope(state.words, placement)));
    scaled(state.header.time_scale.pass(dt), scale)
}

#[inline]
fn assign(assignments: &[Assignment], state: &mut StateMut, placement: &Placement, dt: f32) {
    if assignments.is_empty() {
        return;
    }
    let outer = Scope { dt, ..state.header.scope(&[], placement) };
    for assignment in assignments {
        let scope = Scope { words: state.words, triggers: state.header.triggers, ..outer };
        match assignment {
            Assignment::Float(word, value) => {
                state.words[usize::from(*word)] = value.number(&scope).to_bits()
            }
            Assignment::Whole(word, value) => {
                state.words[usize::from(*word)] = value.whole(&scope) as u32
            }
            Assignment::Trigger(bit, value) => {
                state.header.triggers |= bit * u64::from(value.holds(&scope))
            }
            Assignment::Vector(word, axes) => {
                let axes = axes.each_ref().map(|axis| axis.number(&scope));
                words::write(state.words, usize::from(*word), axes);
            }
        }
    }
}
