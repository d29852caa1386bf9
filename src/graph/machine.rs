//! Finds the transitions that a state machine takes in one step.

use super::EventKind;
use super::step::Run;
use super::switch::Turn;
use super::tape::{Clock, Head};
use crate::blueprint::compiled::{Change, Machine, Switch, Symbol};
use crate::blueprint::expression::Scope;

impl Run<'_> {
    /// Whether no rule out of `state` holds, as is so in nearly every step.
    #[inline(always)]
    pub fn stays(&mut self, machine: &Machine, state: u16, clock: Clock) -> bool {
        // Only rules can read these, so there is no need to put them back.
        (self.scope.state_time, self.scope.time_left) = (clock.state_time as f32, clock.time_left);
        let exits = &machine.exits[usize::from(state)];
        !exits.iter().any(|&exit| machine.transitions[usize::from(exit)].rule.holds(&self.scope))
    }

    /// The state that the machine shows, and the turn that it takes from there.
    #[inline]
    pub fn run_machine(
        &mut self,
        switch: &Switch,
        machine: &Machine,
        before: Option<Head>,
        clock: &mut Clock,
        is_fading: impl Fn(u16) -> bool,
    ) -> (u16, Option<Turn>) {
        let current = before.map_or(machine.entry, |head| head.branch);
        if before.is_none() {
            self.fire(
                EventKind::StateEntered,
                switch.branches[usize::from(current)].name,
                switch.name,
            );
        }
        let fired = self.work.events.len();
        let Some(turn) =
            self.decides.then(|| self.transitions(switch, machine, current, *clock)).flatten()
        else {
            return (current, None);
        };
        // A machine that starts under another's fade has never shown its entry, so it skips it.
        let is_unseen = before.is_none() && self.header.started;
        if is_unseen || (turn.to == current && !turn.change.restart) {
            *clock = Clock::ENTERED;
            return (turn.to, None);
        }
        let turn = self.admit(switch, turn, is_fading);
        if turn.is_some() {
            *clock = Clock::ENTERED;
        } else {
            self.work.events.truncate(fired);
            self.fire(EventKind::BlendDelayed, switch.name, Symbol::EMPTY);
        }
        (current, turn)
    }

    /// Follows transitions up to the cap. States passed through never show, so the last one's
    /// blend serves for all.
    #[inline]
    fn transitions(
        &mut self,
        switch: &Switch,
        machine: &Machine,
        mut state: u16,
        clock: Clock,
    ) -> Option<Turn> {
        let mut scope =
            Scope { state_time: clock.state_time as f32, time_left: clock.time_left, ..self.scope };
        let mut last: Option<Turn> = None;
        for _ in 0..machine.max_transitions {
            let Some(mut turn) = way_out(machine, state, &scope, &mut 0) else { break };
            self.fire(
                EventKind::StateExited,
                switch.branches[usize::from(state)].name,
                switch.name,
            );
            self.fire(
                EventKind::StateEntered,
                switch.branches[usize::from(turn.to)].name,
                switch.name,
            );
            let repeats = turn.to == state;
            turn.change.restart |= repeats;
            turn.triggers |= last.map_or(0, |earlier| earlier.triggers);
            (state, last) = (turn.to, Some(turn));
            scope = Scope {
                triggers: scope.triggers & !turn.triggers,
                state_time: 0.0,
                time_left: f32::MAX,
                ..scope
            };
            if repeats {
                break;
            }
        }
        last
    }
}

/// The first way from a state or conduit that ends in a state. `tried` has a bit for each conduit
/// that has been found closed.
fn way_out(machine: &Machine, from: u16, scope: &Scope, tried: &mut u64) -> Option<Turn> {
    let states = machine.exits.len() - machine.conduits.len();
    machine.exits[usize::from(from)].iter().find_map(|&exit| {
        let transition = &machine.transitions[usize::from(exit)];
        if !transition.rule.holds(scope) {
            return None;
        }
        let (to, change, triggers) = (transition.to, transition.change, transition.triggers);
        let Some(conduit) = usize::from(to).checked_sub(states) else {
            return Some(Turn { to, change, triggers });
        };
        let (rule, conduit_triggers) = &machine.conduits[conduit];
        if std::mem::replace(tried, *tried | 1 << conduit) >> conduit & 1 != 0 || !rule.holds(scope)
        {
            return None;
        }
        let onward = way_out(machine, to, scope, tried)?;
        let restart = change.restart || onward.change.restart;
        // A conduit that leads back says to stay.
        if onward.to == from && !restart {
            return None;
        }
        let change = if onward.change.crossfade.is_some() { onward.change } else { change };
        let triggers = triggers | conduit_triggers | onward.triggers;
        Some(Turn { to: onward.to, change: Change { restart, ..change }, triggers })
    })
}
