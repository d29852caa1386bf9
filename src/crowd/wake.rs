//! What a change by the host does to a character that may be asleep.
//!
//! Each of these comes before the change itself, because the time that the character has slept
//! through belongs to its old inputs.

use super::CharacterMut;
use super::schedule::has;
use crate::Placement;
use crate::graph::expression::Reads;
use crate::graph::{self, Header, StateMut};

impl CharacterMut<'_> {
    #[inline]
    pub(super) fn header(&mut self) -> &mut Header {
        &mut self.block.states[self.place].header
    }

    #[inline]
    pub(super) fn words(&mut self) -> &mut [u32] {
        let words = self.block.words_of(self.place);
        &mut self.block.words[words]
    }

    /// Its header and its words, with its placement.
    #[inline]
    pub(super) fn state(&mut self) -> (StateMut<'_>, &Placement) {
        let words = self.block.words_of(self.place);
        let header = &mut self.block.states[self.place].header;
        let state = StateMut { header, words: &mut self.block.words[words], nodes: &[] };
        (state, &self.block.records[self.place].placement)
    }

    /// Has frames write its program and its looks again.
    #[inline]
    pub(super) fn redraw(&mut self) {
        self.block.records[self.place].touch();
    }

    /// Has the next update step it.
    #[inline]
    pub(super) fn wake(&mut self) {
        self.catch_up();
        self.block.schedule.wake(self.place);
    }

    #[inline]
    fn catch_up(&mut self) {
        let (graph, now) = (&self.entry.graph, self.library.now);
        if self.header().sleep.variables_at != now {
            let (state, placement) = self.state();
            graph::catch_up_variables(graph, state, placement, now);
        }
    }

    /// Whether it is at period 1 and the next update steps it anyway, so that no change needs noting.
    #[inline(always)]
    pub(super) fn is_always_stepped(&self) -> bool {
        let block = &*self.block;
        has(block.schedule.awake, self.place)
            && block.schedule.period(self.place) == 1
            && block.records[self.place].updated_at == self.library.now.ticks
    }

    /// Has it stepped at its next turn, since `inputs` are about to change.
    pub(super) fn wake_at_turn(&mut self, inputs: Reads) {
        let (place, now) = (self.place, self.library.now);
        if self.block.schedule.period(place) == 1 || !self.header().started {
            return self.wake();
        }
        // Later changes before the same turn count from the time of the first.
        if !self.header().sleep.has_new_floats {
            self.catch_up();
        }
        let dependencies = &self.entry.graph.dependencies;
        let (affected, steps) = (dependencies.downstream(inputs), self.header().steps_at(now));
        let sleep = &mut self.header().sleep;
        sleep.has_new_floats = true;
        sleep.changing |= affected;
        sleep.waiting |= affected & !dependencies.ambiguous;
        if sleep.changing.intersects(dependencies.appearance) {
            self.redraw();
        }
        self.block.schedule.request_turn(place, steps, true, now);
    }

    /// `placement` must be valid.
    #[inline]
    pub(super) fn move_to(&mut self, placement: Placement) {
        let before = &self.block.records[self.place].placement;
        if *before == placement {
            return;
        }
        if before.scale != placement.scale || has(self.block.watchful(self.library), self.place) {
            self.before_move();
        }
        self.block.records[self.place].placement = placement;
        self.block.grounded &= !(1 << self.place);
    }

    #[inline(never)]
    fn before_move(&mut self) {
        let (graph, place, now) = (&self.entry.graph, self.place, self.library.now);
        if self.is_always_stepped() {
            return;
        }
        if graph.vocabulary.reads.intersects(Reads::PLACEMENT) {
            self.wake_at_turn(Reads::PLACEMENT);
        } else if graph.dependencies.follows_placement {
            let steps = self.header().steps_at(now);
            self.block.schedule.request_turn(place, steps, false, now);
        }
        if has(self.block.schedule.still, place)
            || graph.dependencies.appearance.intersects(Reads::PLACEMENT)
        {
            self.redraw();
        }
    }

    #[inline]
    pub(super) fn change_period(&mut self, period: u16) {
        if self.block.schedule.period(self.place) != period {
            let now = self.library.now;
            let steps = self.header().steps_at(now);
            self.block.schedule.set_period(self.place, period, steps, now);
        }
    }
}
