//! Switches: machines, selections and linked poses, which all crossfade in the same way.

use super::EventKind;
use super::fade::Fade;
use super::step::Run;
use super::tape::{self, Clock, Head, Reader};
use super::walk::{Cover, Flow};
use crate::blueprint::compiled::{Change, Driver, Node, Reach, Switch, Symbol};

/// A switch's decision to show a branch.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub to: u16,
    pub change: Change,
    /// The triggers that it used up.
    pub triggers: u64,
}

/// What the branches walked so far add up to.
struct Mixed {
    cover: Cover,
    weight: f32,
    fades: u16,
}

impl Run<'_> {
    pub fn switch(&mut self, switch: &Switch, old: &mut Reader, flow: Flow) -> Cover {
        let before = old.take::<Head>();
        let machine =
            if let Driver::Machine(machine) = &switch.driver { Some(machine) } else { None };
        let mut clock = machine.and_then(|_| old.take()).unwrap_or(Clock::ENTERED);
        let fades = old.take_fades(before.map_or(0, |head| head.fades));
        let is_fading = |branch| fades.clone().any(|(fade, _)| fade.branch == branch);
        let (mut current, turn) = self.decide(switch, before, &mut clock, is_fading);

        let head_at = self.tape.len();
        tape::push(self.tape, Head { branch: current, fades: 0 });
        if machine.is_some() {
            tape::push(
                self.tape,
                Clock { state_time: clock.state_time + f64::from(self.scope.dt), ..clock },
            );
        }
        let mut mixed = Mixed { cover: Cover::NO_PARTS, weight: 0.0, fades: 0 };
        let mut resumed = None;
        let mut left_weight = 1.0;
        for (mut fade, mut records) in fades {
            left_weight -= fade.weight();
            if let Some(Turn { to, change, .. }) = turn {
                if fade.branch == to && !change.restart && resumed.is_none() {
                    resumed = Some(records);
                    continue;
                }
                fade.hasten(change.crossfade.unwrap_or(0.0), change.curve);
            }
            self.fade_out(switch, fade, &mut records, flow, &mut mixed);
        }
        let mut entered = resumed.unwrap_or_default();
        let mut records = old;
        if let Some(Turn { to, change, .. }) = turn {
            let fade =
                Fade::new(left_weight, change.crossfade.unwrap_or(0.0), change.curve, current);
            self.fade_out(switch, fade, records, flow, &mut mixed);
            (current, records) = (to, &mut entered);
        }
        if turn.is_some() || mixed.fades > 0 {
            tape::write(self.tape, head_at, Head { branch: current, fades: mixed.fades });
        }

        let first_voice = self.work.voices.len();
        self.branch(switch, current, (1.0 - mixed.weight).max(0.0), records, flow, &mut mixed);
        if !flow.fading_out {
            self.header.state_tags |= switch.branches[usize::from(current)].tags;
        }
        if machine.is_some_and(|machine| machine.reads_time_left) {
            self.work.clocks.push((head_at + 1, first_voice..self.work.voices.len()));
        }
        mixed.cover
    }

    /// The branch that the switch shows, and the turn that it takes from there.
    #[inline]
    fn decide(
        &mut self,
        switch: &Switch,
        before: Option<Head>,
        clock: &mut Clock,
        is_fading: impl Fn(u16) -> bool,
    ) -> (u16, Option<Turn>) {
        let (current, wanted, change) = match (&switch.driver, before) {
            (_, Some(head)) if !self.decides => return (head.branch, None),
            (Driver::Machine(machine), _) => {
                return self.run_machine(switch, machine, before, clock, is_fading);
            }
            (Driver::Stance { branch_of, change }, _) => {
                (before, branch_of[usize::from(self.header.stance)], change)
            }
            (Driver::Value { input, cases, change }, _) => {
                let value = input.whole(&self.scope);
                (
                    before,
                    cases.iter().position(|&case| case == value).unwrap_or(cases.len()) as u16,
                    change,
                )
            }
        };
        let current = current.map_or(wanted, |head| head.branch);
        if wanted == current {
            return (current, None);
        }
        let turn = self.admit(switch, Turn { to: wanted, change: *change, triggers: 0 }, is_fading);
        if turn.is_none() {
            self.fire(EventKind::BlendDelayed, switch.name, Symbol::EMPTY);
        }
        (current, turn)
    }

    /// Settles how long a turn fades for, unless it must wait for room to fade in.
    pub fn admit(
        &mut self,
        switch: &Switch,
        mut turn: Turn,
        is_fading: impl Fn(u16) -> bool,
    ) -> Option<Turn> {
        let own_fade = || match self.graph.node(switch.branches[usize::from(turn.to)].node) {
            Node::Clip(node) => node.takes.all[self.pick(node)].fade,
            _ => 0.0,
        };
        let crossfade = *turn.change.crossfade.get_or_insert_with(own_fade);
        let trades_places = !turn.change.restart && is_fading(turn.to);
        if crossfade > 0.0 && !trades_places && !self.reserve_blend() {
            self.header.triggers |= turn.triggers;
            return None;
        }
        self.inertialize = self.inertialize.max(turn.change.inertialize);
        Some(turn)
    }

    fn fade_out(
        &mut self,
        switch: &Switch,
        mut fade: Fade,
        old: &mut Reader,
        flow: Flow,
        mixed: &mut Mixed,
    ) {
        fade.elapsed += self.scope.dt;
        let weight = fade.weight();
        if weight <= 0.0 {
            return self.retire(switch.branches[usize::from(fade.branch)].node, old);
        }
        tape::push(self.tape, fade);
        let length_at = self.tape.len();
        self.tape.push(0);
        self.branch(switch, fade.branch, weight, old, Flow { fading_out: true, ..flow }, mixed);
        self.tape[length_at] = (self.tape.len() - length_at - 1) as u32;
        mixed.fades += 1;
        self.header.blends += 1;
    }

    #[inline]
    fn branch(
        &mut self,
        switch: &Switch,
        index: u16,
        share: f32,
        old: &mut Reader,
        flow: Flow,
        mixed: &mut Mixed,
    ) {
        let branch = &switch.branches[usize::from(index)];
        let reach = Reach::of(branch.mask.as_ref());
        let cover = self.walk(branch.node, old, flow.part(share, reach));
        mixed.cover.mix(cover, share, reach);
        mixed.weight += share;
    }
}
