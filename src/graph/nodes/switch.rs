//! The node that shows one of its branches and crossfades between them. State machines, selections
//! and linked poses are all switches, and differ only in their [`Driver`].
//!
//! Its state is a [`Head`]; a machine's [`Clock`]; for each branch that is fading out, a [`Fade`]
//! and a [`Section`] with the branch's state; and last the state of the current branch.

use bytemuck::{Pod, Zeroable};

use super::machine::{Clock, Decision, Machine, TransitionBlend};
use super::{Node, NodeId, NodeType};
use crate::graph::blend::{BlendContext, Occlusion};
use crate::graph::compiled::{Mask, MaskCoverage, Symbol};
use crate::graph::context::UpdateContext;
use crate::graph::cursor::{Cursor, Section};
use crate::graph::emit::{Below, Emitter, Opacity, PoseStack, Weight};
use crate::graph::expression::{Formula, Scope};
use crate::graph::fade::Fade;
use crate::graph::ramp::Ramp;
use crate::graph::sleep::{BlendRamps, Forecast};
use crate::graph::snapshot::{Restorer, Resume, Saver, saved};
use crate::graph::visit::{self, Seen, Site, Visitor};
use crate::graph::words::{self, words_in};
use crate::graph::{EventKind, GraphEvent};

#[derive(Debug)]
pub(crate) struct Switch {
    pub name: Symbol,
    pub branches: Vec<Branch>,
    pub driver: Driver,
}

#[derive(Debug)]
pub(crate) struct Branch {
    /// A state, a case, or the first stance that supplies the pose.
    pub name: Symbol,
    pub node: NodeId,
    pub mask: Option<Mask>,
    pub tags: u64,
}

/// What chooses a switch's branch.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Driver {
    Choice(Chooser, TransitionBlend),
    Machine(Machine),
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Chooser {
    /// Branch `i` is for `cases[i]`, and the branch after those is for any other value.
    Value {
        input: Formula,
        cases: Vec<i32>,
    },
    Stance {
        branch_of: Vec<u16>,
    },
}

impl Chooser {
    #[inline(always)]
    fn wanted(&self, scope: &Scope, stance: u16) -> u16 {
        match self {
            Self::Stance { branch_of } => branch_of[usize::from(stance)],
            Self::Value { input, cases } => {
                let value = input.whole(scope);
                cases.iter().position(|&case| case == value).unwrap_or(cases.len()) as u16
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
struct Head {
    /// The index of the current branch.
    branch: u16,
    /// How many branches are fading out.
    fades: u16,
}

/// A switch's state, up to that of its current branch.
#[derive(Clone, Copy)]
struct SwitchState<'a> {
    current: u16,
    /// Only a machine has one.
    clock: Option<Clock>,
    leaving: Leaving<'a>,
}

/// The branches that are fading out, oldest first, each with its state.
#[derive(Clone, Copy, Default)]
struct Leaving<'a> {
    count: u16,
    state: Cursor<'a>,
}

impl<'a> Iterator for Leaving<'a> {
    type Item = (Fade, Cursor<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        Some((self.state.read()?, self.state.read_section()?))
    }
}

/// The sum of the branches updated so far.
struct Total {
    occlusion: Occlusion,
    weight: f32,
    fades: u16,
}

impl Total {
    const NOTHING: Self = Self { occlusion: Occlusion::NO_PARTS, weight: 0.0, fades: 0 };
}

impl Switch {
    /// Leaves `state` at the state of the current branch.
    #[inline(always)]
    fn read<'a>(&self, state: &mut Cursor<'a>) -> Option<SwitchState<'a>> {
        let head: Head = state.read()?;
        let clock = self.machine().and_then(|_| state.read());
        let leaving = Leaving { count: head.fades, state: *state };
        let mut skipped = leaving;
        while skipped.next().is_some() {}
        *state = skipped.state;
        Some(SwitchState { current: head.branch, clock, leaving })
    }

    /// Appends a head with no fades and a machine's clock. Returns where the head is.
    #[inline(always)]
    fn write(&self, nodes: &mut Vec<u32>, branch: u16, clock: Option<Clock>) -> usize {
        let head_at = nodes.len();
        words::push(nodes, Head { branch, fades: 0 });
        if let Some(clock) = clock {
            words::push(nodes, clock);
        }
        head_at
    }

    #[inline(always)]
    fn machine(&self) -> Option<&Machine> {
        if let Driver::Machine(machine) = &self.driver { Some(machine) } else { None }
    }

    #[inline(always)]
    fn branch(&self, index: u16) -> &Branch {
        &self.branches[usize::from(index)]
    }

    /// Updates a switch that starts, may change branch, or has branches that are fading out.
    #[inline(never)]
    fn update_changing(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        let before = self.read(old);
        let leaving = before.map(|state| state.leaving).unwrap_or_default();
        let lag = context.time.lag;
        let clock = before.and_then(|state| state.clock);
        let mut clock = clock.map_or(Clock::ENTERED, |clock| clock.after(lag.seconds));
        let (mut current, decision) =
            self.decide(context, before.map(|state| state.current), &mut clock, leaving);
        let clock = self.machine().map(|_| clock.after(context.scope.dt.into()));
        let head_at = self.write(context.nodes, current, clock);

        let mut total = Total::NOTHING;
        let mut resumed = None;
        let mut current_weight = 1.0;
        for (mut fade, mut state) in leaving {
            if !lag.is_none() {
                fade.elapsed = lag.count_up(fade.elapsed);
            }
            current_weight -= fade.weight();
            if let Some(Decision { to, change, .. }) = decision {
                if fade.branch == to && !change.restart && resumed.is_none() {
                    resumed = Some(state);
                    continue;
                }
                fade.hasten(change.crossfade.unwrap_or(0.0), change.curve);
            }
            self.fade_out(context, fade, &mut state, blend, &mut total);
        }
        let mut entered = resumed.unwrap_or_default();
        let mut state = old;
        if let Some(Decision { to, change, .. }) = decision {
            let duration = change.crossfade.unwrap_or(0.0);
            let fade = Fade::new(current_weight, duration, change.curve, current);
            self.fade_out(context, fade, state, blend, &mut total);
            current = to;
            state = &mut entered;
        }
        words::write(context.nodes, head_at, Head { branch: current, fades: total.fades });
        self.update_current(context, current, head_at, state, blend, &mut total);
        total.occlusion
    }

    /// Returns the branch that the switch is on, and its decision to leave that branch.
    #[inline]
    fn decide(
        &self,
        context: &mut UpdateContext,
        before: Option<u16>,
        clock: &mut Clock,
        leaving: Leaving,
    ) -> (u16, Option<Decision>) {
        let (wanted, change) = match (&self.driver, before) {
            (_, Some(current)) if !context.decides => return (current, None),
            (Driver::Machine(machine), _) => {
                return self.run_machine(context, machine, before, clock, leaving);
            }
            (Driver::Choice(chooser, change), _) => {
                (chooser.wanted(&context.scope, context.header.stance), *change)
            }
        };
        let current = before.unwrap_or(wanted);
        if wanted == current {
            return (current, None);
        }
        let decision = self.admit(context, Decision { to: wanted, change, triggers: 0 }, leaving);
        if decision.is_none() {
            context.fire(EventKind::BlendDelayed, self.name, Symbol::EMPTY);
        }
        (current, decision)
    }

    #[inline]
    fn run_machine(
        &self,
        context: &mut UpdateContext,
        machine: &Machine,
        before: Option<u16>,
        clock: &mut Clock,
        leaving: Leaving,
    ) -> (u16, Option<Decision>) {
        let event = |kind, state| GraphEvent::new(kind, self.branch(state).name, self.name);
        let current = before.unwrap_or(machine.entry);
        let events = &mut context.work.events;
        if before.is_none() {
            events.push(event(EventKind::StateEntered, current));
        }
        if !context.decides {
            return (current, None);
        }
        let fired = events.len();
        let pass = |from, to| {
            events.extend([event(EventKind::StateExited, from), event(EventKind::StateEntered, to)])
        };
        let Some(decision) = machine.decide(&context.scope, current, *clock, pass) else {
            return (current, None);
        };
        // A machine that starts inside a running graph has never shown its entry, so needs no fade.
        let is_unseen = before.is_none() && context.header.started;
        if is_unseen || (decision.to == current && !decision.change.restart) {
            *clock = Clock::ENTERED;
            return (decision.to, None);
        }
        let decision = self.admit(context, decision, leaving);
        if decision.is_some() {
            *clock = Clock::ENTERED;
        } else {
            context.work.events.truncate(fired);
            context.fire(EventKind::BlendDelayed, self.name, Symbol::EMPTY);
        }
        (current, decision)
    }

    /// Fills in a decision's crossfade time. Returns `None` if the cap on blends makes it wait.
    fn admit(
        &self,
        context: &mut UpdateContext,
        mut decision: Decision,
        mut leaving: Leaving,
    ) -> Option<Decision> {
        let own_fade = || match context.graph.node(self.branch(decision.to).node) {
            Node::Clip(node) => node.clip_variants.all[node.pick(context)].fade,
            _ => 0.0,
        };
        let crossfade = *decision.change.crossfade.get_or_insert_with(own_fade);
        let resumes =
            !decision.change.restart && leaving.any(|(fade, _)| fade.branch == decision.to);
        if crossfade > 0.0 && !resumes && !context.reserve_blend() {
            context.header.triggers |= decision.triggers;
            return None;
        }
        context.inertialize = context.inertialize.max(decision.change.inertialize);
        Some(decision)
    }

    fn fade_out(
        &self,
        context: &mut UpdateContext,
        mut fade: Fade,
        old: &mut Cursor,
        blend: BlendContext,
        total: &mut Total,
    ) {
        fade.elapsed += context.scope.dt;
        let branch = self.branch(fade.branch);
        let weight = fade.weight();
        if weight <= 0.0 {
            return visit::end_node(context.graph, branch.node, old, &mut context.work.events);
        }
        words::push(context.nodes, fade);
        let section = Section::begin(context.nodes);
        let was_fading_out = std::mem::replace(&mut context.fading_out, true);
        branch.update(context, weight, old, blend, total);
        context.fading_out = was_fading_out;
        section.end(context.nodes);
        total.fades += 1;
        context.header.blends += 1;
    }

    /// Updates the current branch, which has the weight that the fades leave.
    #[inline(always)]
    fn update_current(
        &self,
        context: &mut UpdateContext,
        index: u16,
        head_at: usize,
        old: &mut Cursor,
        blend: BlendContext,
        total: &mut Total,
    ) {
        let first = context.work.players.count();
        let branch = self.branch(index);
        branch.update(context, (1.0 - total.weight).max(0.0), old, blend, total);
        if !context.fading_out {
            context.header.state_tags |= branch.tags;
        }
        if self.machine().is_some_and(|machine| machine.reads_time_left[usize::from(index)]) {
            let players = first..context.work.players.count();
            context.work.clocks.push((head_at + words_in::<Head>(), players));
        }
    }

    #[inline(never)]
    fn emit_crossfade<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        own: SwitchState,
        state: &mut Cursor,
        below: Below,
    ) -> Opacity<S> {
        let age = emitter.age;
        let mut mix = None;
        let mut add = |index: u16, share: S::Weight, state: &mut Cursor| {
            let branch = self.branch(index);
            let opacity = emitter.masked(branch.mask.as_ref(), below, |emitter| {
                emitter.node(branch.node, state, below)
            });
            mix = emitter.mixed(mix, opacity.map(|opacity| opacity * share));
        };
        let mut left = S::Weight::constant(1.0);
        for (fade, mut state) in own.leaving {
            let share = Weight::changing(fade.weight(), age, || fade.ramp());
            add(fade.branch, share, &mut state);
            left = left - share;
        }
        add(own.current, left.clamped(), state);
        mix
    }

    /// The index of the saved branch with this name.
    fn find_branch(&self, restorer: &mut Restorer, name: saved::Nth) -> Option<u16> {
        // Stances share branches, and which of them names a branch depends on their order.
        if let (Driver::Choice(Chooser::Stance { branch_of }, _), Some(linking)) =
            (&self.driver, &restorer.graph.linking)
        {
            let stance = restorer.require("stance", linking.stances.iter().copied(), name)?;
            return Some(branch_of[stance]);
        }
        let names = self.branches.iter().map(|branch| branch.name);
        restorer.require("state or case", names, name).map(|index| index as u16)
    }
}

impl Branch {
    #[inline(always)]
    fn update(
        &self,
        context: &mut UpdateContext,
        share: f32,
        old: &mut Cursor,
        blend: BlendContext,
        total: &mut Total,
    ) {
        let coverage = MaskCoverage::of(self.mask.as_ref());
        let node = context.graph.node(self.node);
        let occlusion = node.update(context, old, blend.part(share, coverage));
        total.occlusion.mix(occlusion, share, coverage);
        total.weight += share;
    }
}

impl NodeType for Switch {
    #[inline(never)]
    fn update(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        // Most switches, in most updates, show one branch and stay on it.
        let mut rest = *old;
        let caught_up =
            |own: SwitchState<'_>| own.clock.map(|clock| clock.after(context.time.lag.seconds));
        let before = self.read(&mut rest);
        let clock = before.and_then(caught_up);
        let steady = before.filter(|own| {
            own.leaving.count == 0
                && match (&self.driver, clock) {
                    (Driver::Choice(chooser, _), _) => {
                        chooser.wanted(&context.scope, context.header.stance) == own.current
                    }
                    (Driver::Machine(machine), clock) => clock
                        .is_some_and(|clock| machine.stays(&mut context.scope, own.current, clock)),
                }
        });
        let Some(own) = steady else { return self.update_changing(context, old, blend) };
        *old = rest;
        let clock = clock.map(|clock| clock.after(context.scope.dt.into()));
        let head_at = self.write(context.nodes, own.current, clock);
        let mut total = Total::NOTHING;
        self.update_current(context, own.current, head_at, old, blend, &mut total);
        total.occlusion
    }

    #[inline(never)]
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        below: Below,
    ) -> Opacity<S> {
        let own = self.read(state)?;
        let current = self.branch(own.current);
        match (own.leaving.count, &current.mask) {
            (0, None) => emitter.node(current.node, state, below),
            _ => self.emit_crossfade(emitter, own, state, below),
        }
    }

    fn forecast(&self, forecast: &mut Forecast, state: &mut Cursor, blend: &BlendRamps) -> Ramp {
        let Some(own) = self.read(state) else { return Ramp::ZERO };
        let branch = |forecast: &mut Forecast, index: u16, share: Ramp, state: &mut Cursor| {
            let branch = self.branch(index);
            let coverage = MaskCoverage::of(branch.mask.as_ref());
            forecast.node(branch.node, state, &blend.part(share, coverage))
                * share.scaled(coverage.root)
        };
        let mut occlusion = Ramp::ZERO;
        let mut left = Ramp::ONE;
        for (fade, mut state) in own.leaving {
            let share = forecast.fade(fade.ramp());
            occlusion = occlusion + branch(forecast, fade.branch, share, &mut state);
            left = left - share;
        }
        let first = forecast.ramps.len();
        let was_timed = forecast.in_timed_state;
        forecast.in_timed_state |=
            self.machine().is_some_and(|machine| machine.reads_time_left[usize::from(own.current)]);
        occlusion = occlusion + branch(forecast, own.current, left, state);
        forecast.in_timed_state = was_timed;
        match &self.driver {
            Driver::Machine(machine) => {
                machine.forecast(forecast, own.current, own.clock.unwrap_or(Clock::ENTERED), first)
            }
            Driver::Choice(chooser, _) => {
                if let Chooser::Value { input, .. } = chooser {
                    forecast.decisions |= input.reads();
                }
                if chooser.wanted(&forecast.scope, forecast.stance) != own.current {
                    forecast.wake_next_update();
                }
            }
        }
        occlusion
    }

    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, state: &mut Cursor) {
        let Some(own) = self.read(state) else { return };
        let mut branch = |site: Site, index: u16, fade, clock, state: &mut Cursor| {
            (visitor.see)(site, Seen::Branch(self, index, fade, clock));
            visitor.child(site, self.branch(index).node, state);
        };
        let mut left = 1.0_f32;
        for (fade, mut state) in own.leaving {
            let site = Site { fading_out: true, ..site.part(fade.weight()) };
            branch(site, fade.branch, Some(fade), None, &mut state);
            left -= fade.weight();
        }
        branch(site.part(left.max(0.0)), own.current, None, own.clock, state);
    }

    fn save<'a>(&self, saver: &Saver<'a>, state: &mut Cursor) -> Option<saved::Node<'a>> {
        let own = self.read(state)?;
        let branch = |index: u16, state: &mut Cursor| saved::Branch {
            name: saver.nth(self.branches.iter().map(|branch| branch.name), index.into()),
            node: saver.node(self.branch(index).node, state),
        };
        let leaving =
            own.leaving.map(|(fade, mut state)| (fade.into(), branch(fade.branch, &mut state)));
        Some(saved::Node::Switch(Box::new(saved::Switch {
            name: saver.name(self.name),
            clock: own.clock.map(|Clock { state_time, time_left }| saved::Clock {
                state_time,
                time_left: (time_left < f32::MAX).then_some(time_left),
            }),
            leaving: leaving.collect(),
            current: branch(own.current, state),
        })))
    }

    fn restore(&self, restorer: &mut Restorer, saved: &saved::Node) -> Resume {
        let saved::Node::Switch(saved) = saved else { return Resume::WrongType };
        let is_machine = self.machine().is_some();
        if restorer.symbols.name(self.name) != saved.name || is_machine != saved.clock.is_some() {
            restorer.mismatch("such use of the node", saved.name);
            return Resume::Restart;
        }
        let Some(current) = self.find_branch(restorer, saved.current.name) else {
            return Resume::Restart;
        };
        let clock = saved.clock.as_ref().map(|&saved::Clock { state_time, time_left }| Clock {
            state_time,
            time_left: time_left.unwrap_or(Clock::ENTERED.time_left),
        });
        let head_at = self.write(&mut restorer.new.nodes, current, clock);
        let mut fades = 0;
        for (fade, leaving) in &saved.leaving {
            restorer.blends += 1;
            let has_room = restorer.blends <= saved::MOST_BLENDS;
            let Some(branch) = self.find_branch(restorer, leaving.name).filter(|_| has_room) else {
                restorer.end_node(&leaving.node);
                continue;
            };
            words::push(&mut restorer.new.nodes, fade.restored(branch));
            let section = Section::begin(&mut restorer.new.nodes);
            restorer.node(self.branch(branch).node, &leaving.node);
            section.end(&mut restorer.new.nodes);
            fades += 1;
        }
        words::write(&mut restorer.new.nodes, head_at, Head { branch: current, fades });
        restorer.node(self.branch(current).node, &saved.current.node);
        Resume::Done
    }
}
