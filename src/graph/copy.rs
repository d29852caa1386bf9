//! A copy of a character's state, which can be advanced without changing the character.

use super::compiled::Graph;
use super::event_graph::{own_time, run_event_graph};
use super::lag::{Instant, Lag};
use super::montage::Command;
use super::procedural::{self, TickContext, inertia};
use super::sleep::catch_up;
use super::state::{Header, State, StateMut};
use super::update::{Inputs, Updater};
use crate::Placement;

#[derive(Debug, Default)]
pub(crate) struct StateCopy {
    header: Option<Header>,
    pub(super) words: Vec<u32>,
    nodes: Vec<u32>,
    next_nodes: Vec<u32>,
    now: Instant,
    /// How far the nodes are behind the header and the words.
    pub(super) lag: Lag,
}

impl StateCopy {
    #[inline]
    pub fn copy(&mut self, state: State) {
        self.header = Some(*state.header);
        self.words.clear();
        self.words.extend_from_slice(state.words);
        self.nodes.clear();
        self.nodes.extend_from_slice(state.nodes);
        self.now = state.now;
        self.lag = Lag::NONE;
    }

    /// It must have copied a state.
    pub fn state(&self) -> State<'_> {
        let header = self.header.as_ref().expect("a state is copied before it is read");
        State { header, words: &self.words, nodes: &self.nodes, now: self.now }
    }

    /// Brings only the derived floats of a sleeping character up to date.
    pub fn catch_up_variables(&mut self, graph: &Graph, placement: &Placement) {
        let Some(header) = &mut self.header else { return };
        let state = StateMut { header, words: &mut self.words, nodes: &[] };
        catch_up::variables(graph, state, placement, self.now);
    }

    /// Brings all of a sleeping character's state up to date.
    pub fn catch_up(&mut self, graph: &Graph, updater: &mut Updater, placement: &Placement) {
        self.catch_up_variables(graph, placement);
        let Some(header) = &mut self.header else { return };
        let state = &mut StateMut { header, words: &mut self.words, nodes: &[] };
        self.lag = catch_up::timers(graph, state, self.now);
        if !self.lag.is_none() {
            self.extrapolate(graph, updater, placement, 0.0);
        }
    }

    /// Advances clips, fades and inertial offsets by `dt` of the character's own time, and decides
    /// nothing.
    pub fn extrapolate(
        &mut self,
        graph: &Graph,
        updater: &mut Updater,
        placement: &Placement,
        dt: f32,
    ) {
        let Some(header) = &mut self.header else { return };
        let state = StateMut { header, words: &mut self.words, nodes: &self.nodes };
        self.next_nodes.clear();
        let lag = std::mem::take(&mut self.lag);
        updater.extrapolate(graph, state, placement, lag, dt, &mut self.next_nodes);
        std::mem::swap(&mut self.nodes, &mut self.next_nodes);
        let left = inertia::time_left(graph, &self.words) - dt;
        inertia::set_time_left(graph, &mut self.words, left);
    }

    /// Runs the next update of the graph, so that `updater` can tell what it will decide.
    pub fn try_update(
        &mut self,
        graph: &Graph,
        updater: &mut Updater,
        placement: &Placement,
        dt: f32,
        commands: &[Command],
    ) {
        let Some(header) = &mut self.header else { return };
        let mut state = StateMut { header, words: &mut self.words, nodes: &self.nodes };
        let time = &run_event_graph(graph, state.reborrow(), placement, self.now, dt);
        self.now = self.now.next(dt);
        let inputs =
            Inputs { time, end: self.now, turn_length: 0.0, loop_marks: 0, placement, commands };
        self.next_nodes.clear();
        updater.update(graph, state, inputs, &mut self.next_nodes);
        std::mem::swap(&mut self.nodes, &mut self.next_nodes);
    }

    /// Advances the steps and the face too, by `tick.dt` of the crowd's time.
    pub fn look_ahead(&mut self, graph: &Graph, updater: &mut Updater, tick: TickContext) {
        self.catch_up(graph, updater, tick.placement);
        let Some(header) = &mut self.header else { return };
        let state = &mut StateMut { header, words: &mut self.words, nodes: &[] };
        let dt = own_time(graph, state, tick.placement, tick.dt);
        procedural::advance(graph, state.header, state.words, TickContext { dt, ..tick });
        self.extrapolate(graph, updater, tick.placement, dt);
    }
}
