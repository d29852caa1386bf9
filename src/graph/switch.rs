//! Switches: machines, selections and linked poses, which all crossfade in the same way.

use super::EventKind;
use super::fade::Fade;
use super::step::Run;
use super::tape::{self, Clock, Head, Reader};
use super::walk::{Cover, Flow};
use crate::blueprint::compiled::{Branch, Change, Chooser, Driver, Node, Reach, Switch, Symbol};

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

impl Mixed {
    const NOTHING: Self = Self { cover: Cover::NO_PARTS, weight: 0.0, fades: 0 };
}

impl Run<'_> {
    #[inline(never)]
    pub fn switch(&mut self, switch: &Switch, old: &mut Reader, flow: Flow) -> Cover {
        // Most switches, in most steps, show one branch and go on showing it.
        let mut rest = *old;
        let Some(head @ Head { branch, fades: 0 }) = rest.take() else {
            return self.changing(switch, old, flow);
        };
        let head_at = self.tape.len();
        match &switch.driver {
            Driver::Machine(machine) => match rest.take() {
                Some(clock) if self.stays(machine, branch, clock) => {
                    tape::push(self.tape, head);
                    self.tick(clock);
                }
                _ => return self.changing(switch, old, flow),
            },
            Driver::Choice(chooser, _) if self.wanted(chooser) == branch => {
                tape::push(self.tape, head)
            }
            Driver::Choice(..) => return self.changing(switch, old, flow),
        }
        *old = rest;
        let mut mixed = Mixed::NOTHING;
        self.current(switch, branch, head_at, old, flow, &mut mixed);
        mixed.cover
    }

    /// A switch that starts, may turn, or has branches that are fading out.
    #[inline(never)]
    fn changing(&mut self, switch: &Switch, old: &mut Reader, flow: Flow) -> Cover {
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
            self.tick(clock);
        }
        let mut mixed = Mixed::NOTHING;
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
        self.current(switch, current, head_at, records, flow, &mut mixed);
        mixed.cover
    }

    #[inline(always)]
    fn tick(&mut self, clock: Clock) {
        let state_time = clock.state_time + f64::from(self.scope.dt);
        tape::push(self.tape, Clock { state_time, ..clock });
    }

    /// Walks the branch that has whatever weight the fades have left.
    #[inline(always)]
    fn current(
        &mut self,
        switch: &Switch,
        index: u16,
        head_at: usize,
        old: &mut Reader,
        flow: Flow,
        mixed: &mut Mixed,
    ) {
        let (first, branch) = (self.work.chords.count(), &switch.branches[usize::from(index)]);
        self.branch(branch, (1.0 - mixed.weight).max(0.0), old, flow, mixed);
        if !self.fading_out {
            self.header.state_tags |= branch.tags;
        }
        if let Driver::Machine(machine) = &switch.driver
            && machine.reads_time_left[usize::from(index)]
        {
            self.work.clocks.push((head_at + 1, first..self.work.chords.count()));
        }
    }

    /// The branch that a selection or a linked pose should show.
    #[inline(always)]
    fn wanted(&self, chooser: &Chooser) -> u16 {
        match chooser {
            Chooser::Stance { branch_of } => branch_of[usize::from(self.header.stance)],
            Chooser::Value { input, cases } => {
                let value = input.whole(&self.scope);
                cases.iter().position(|&case| case == value).unwrap_or(cases.len()) as u16
            }
        }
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
        let (wanted, change) = match (&switch.driver, before) {
            (_, Some(head)) if !self.decides => return (head.branch, None),
            (Driver::Machine(machine), _) => {
                return self.run_machine(switch, machine, before, clock, is_fading);
            }
            (Driver::Choice(chooser, change), _) => (self.wanted(chooser), change),
        };
        let current = before.map_or(wanted, |head| head.branch);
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
        let (branch, weight) = (&switch.branches[usize::from(fade.branch)], fade.weight());
        if weight <= 0.0 {
            return self.retire(branch.node, old);
        }
        tape::push(self.tape, fade);
        let length_at = self.tape.len();
        self.tape.push(0);
        let was_fading_out = std::mem::replace(&mut self.fading_out, true);
        self.branch(branch, weight, old, flow, mixed);
        self.fading_out = was_fading_out;
        self.tape[length_at] = (self.tape.len() - length_at - 1) as u32;
        mixed.fades += 1;
        self.header.blends += 1;
    }

    #[inline(always)]
    fn branch(
        &mut self,
        branch: &Branch,
        share: f32,
        old: &mut Reader,
        flow: Flow,
        mixed: &mut Mixed,
    ) {
        let reach = Reach::of(branch.mask.as_ref());
        let cover = self.walk(branch.node, old, flow.part(share, reach));
        mixed.cover.mix(cover, share, reach);
        mixed.weight += share;
    }
}
