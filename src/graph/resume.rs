//! What carrying a character over to another graph needs from the stepper.

use super::state::{State, StateMut};
use super::step::{Inputs, Run, Stepper};
use super::tape::Reader;
use super::walk::Flow;
use crate::Placement;
use crate::blueprint::compiled::{Graph, NodeId};

impl Stepper {
    /// Appends the records of one node that starts now, and fires the states that it enters.
    pub fn start(
        &mut self,
        graph: &Graph,
        node: NodeId,
        state: State,
        placement: &Placement,
        tape: &mut Vec<u32>,
    ) {
        self.events.clear();
        self.plays.clear();
        self.chords.clear();
        self.clocks.clear();
        let mut header = *state.header;
        let mut run = Run {
            graph,
            scope: header.scope(state.words, placement),
            header: &mut header,
            memory: &mut [],
            tape,
            work: self,
            decides: false,
            fading_out: false,
            busy_slots: 0,
            blends: 0,
            inertialize: 0.0,
        };
        run.walk(node, &mut Reader::default(), Flow::WHOLE);
    }

    /// Works out what shows and the curves, with no time passing, and fires the windows that this
    /// begins or ends.
    pub fn settle(
        &mut self,
        graph: &Graph,
        state: StateMut,
        placement: &Placement,
        tape: &mut Vec<u32>,
    ) {
        self.events.clear();
        let StateMut { header, words, tape: old } = state;
        let (endings, inputs) = (header.endings, Inputs { dt: 0.0, placement, commands: &[] });
        self.run(graph, StateMut { header: &mut *header, words, tape: old }, inputs, false, tape);
        header.endings |= endings;
    }
}
