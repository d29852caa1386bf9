//! The nodes that switch between poses: state machines and selections.

use std::cmp::Reverse;

use indexmap::IndexSet;

use super::Compiler;
use super::nodes::Context;
use crate::blueprint::expression::Checker;
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, Curve, Select, State, StateMachine};
use crate::graph::expression::{Expr, VariableType};
use crate::graph::nodes::{
    Branch, Chooser, Driver, Exits, Machine, Node, Switch, Transition, TransitionBlend,
};
use crate::limits;

impl Compiler<'_> {
    pub(super) fn change(
        &mut self,
        place: &str,
        crossfade: Option<f32>,
        curve: Curve,
        inertialize: Option<f32>,
    ) -> TransitionBlend {
        if crossfade.is_some() && inertialize.is_some() {
            self.report.error(place, "it has both `crossfade` and `inertialize`", "keep one");
        }
        let mut seconds = |key, time| self.report.not_negative(&child(place, key), time);
        let inertialize = inertialize.map(|time| seconds("inertialize", time));
        let crossfade =
            crossfade.map(|time| seconds("crossfade", time)).or(inertialize.and(Some(0.0)));
        TransitionBlend {
            crossfade,
            curve,
            inertialize: inertialize.unwrap_or(0.0),
            restart: false,
        }
    }

    pub(super) fn branch(
        &mut self,
        place: &str,
        name: &str,
        pose: &str,
        context: Context,
    ) -> Branch {
        let node = self.pose(place, pose, context);
        Branch { name: self.symbols.intern(name), node, mask: None, tags: 0 }
    }

    pub(super) fn switch(&mut self, name: &str, branches: Vec<Branch>, driver: Driver) -> Node {
        Node::Switch(Box::new(Switch { name: self.symbols.intern(name), branches, driver }))
    }

    pub(super) fn select(
        &mut self,
        place: &str,
        name: &str,
        select: &Select,
        context: Context,
    ) -> Node {
        let input_place = child(place, "input");
        let input = self.checker(&input_place).typed(&select.input);
        if !self.report.within(place, "cases", select.cases.len(), limits::ENTRIES) {
            return Node::Empty;
        }
        let (mut cases, mut branches) = (Vec::new(), Vec::new());
        for (case, pose) in &select.cases {
            let place = child(&child(place, "cases"), case);
            let value =
                input.as_ref().and_then(|input| self.case(&place, case, input.ty, &input.tags));
            cases.push(value.unwrap_or(0));
            branches.push(self.branch(&place, case, pose, context));
        }
        let default = select.default.as_deref().unwrap_or("");
        branches.push(self.branch(&child(place, "default"), "default", default, context));
        let change = self.change(place, select.crossfade, select.curve, select.inertialize);
        let Some(input) = input else { return Node::Empty };
        match input.ty {
            VariableType::Bool if cases.len() + usize::from(select.default.is_some()) < 2 => {
                let mend = "write `cases = { true = \"...\", false = \"...\" }`; \"\" is no pose";
                self.report.error(place, "a selection on a boolean needs both branches", mend);
            }
            VariableType::Float | VariableType::Vector => {
                let cause = "type error: a selection needs a condition, a whole number or a tag";
                self.report.error(
                    &input_place,
                    cause,
                    "declare it as `{ int = 0 }`, or use `round(x)`",
                );
            }
            VariableType::Int => {
                let ends = [cases.iter().min(), cases.iter().max()];
                self.vocabulary
                    .note_range(&input.axis(0), ends.map(|end| end.map_or(0.0, |&end| end as f32)));
            }
            _ => {}
        }
        self.switch(
            name,
            branches,
            Driver::Choice(Chooser::Value { input: input.axis(0).into(), cases }, change),
        )
    }

    fn case(&mut self, place: &str, case: &str, ty: VariableType, tags: &[String]) -> Option<i32> {
        match ty {
            VariableType::Bool => {
                Some(self.report.find(place, "case", case, ["false", "true"])? as i32)
            }
            VariableType::Tag => Some(self.report.find(place, "tag", case, tags)? as i32),
            VariableType::Int => {
                let cause = format!("`{case}` is not a whole number");
                case.parse()
                    .map_err(|_| self.report.error(place, cause, "write one such as 0"))
                    .ok()
            }
            _ => None,
        }
    }

    pub(super) fn machine(
        &mut self,
        place: &str,
        name: &str,
        machine: &StateMachine,
        context: Context,
    ) -> Node {
        if machine.states.is_empty() {
            self.report.error(place, "the machine has no states", "add one under `states`");
            return Node::Empty;
        }
        if !(self.report.within(place, "states", machine.states.len(), limits::ENTRIES)
            && self.report.within(place, "transitions", machine.transitions.len(), limits::ENTRIES)
            && self.report.within(place, "conduits", machine.conduits.len(), limits::SIGNALS))
        {
            return Node::Empty;
        }
        let states = machine.states.iter();
        let branches =
            states.map(|(name, state)| self.state(place, name, state, context)).collect();
        let rules = self.rules(place, machine);
        self.switch(name, branches, Driver::Machine(rules))
    }

    fn state(&mut self, place: &str, name: &str, state: &State, context: Context) -> Branch {
        let place = child(&child(place, "states"), name);
        match state {
            State::Pose(pose) => self.branch(&place, name, pose, context),
            State::Table(table) => Branch {
                mask: self.mask(&place, table.mask.as_ref()),
                tags: self.held(&table.tags),
                ..self.branch(&child(&place, "pose"), name, &table.pose, context)
            },
        }
    }

    fn rule(&mut self, place: &str, text: &str) -> Expr {
        Checker { in_rule: true, ..self.checker(place) }.condition(text)
    }

    fn rules(&mut self, place: &str, machine: &StateMachine) -> Machine {
        let stops = self.stops(place, machine);
        let entry = machine.entry.as_ref().map_or(Some(0), |entry| {
            self.report.find(&child(place, "entry"), "state", entry, machine.states.keys())
        });
        let (mut transitions, mut lists) = (Vec::new(), ExitLists::new(machine, &stops));
        let mut are_timed = Vec::new();
        let mut ranked: Vec<_> = machine.transitions.iter().enumerate().collect();
        ranked.sort_by_key(|(_, transition)| Reverse(transition.priority));
        for (index, written) in ranked {
            let place = item(place, "transitions", index);
            let to = (stops.get_index_of(&written.to))
                .or_else(|| self.report.find(&child(&place, "to"), "state", &written.to, &stops));
            let sources = self.sources(&child(&place, "from"), written, machine, &stops);
            let rule = written
                .when
                .as_ref()
                .map_or(Expr::TRUE, |when| self.rule(&child(&place, "when"), when));
            let change = self.change(&place, written.crossfade, written.curve, written.inertialize);
            let Some(to) = to else { continue };
            lists.add(&sources, to, transitions.len() as u16);
            let change = TransitionBlend { restart: written.restart, ..change };
            are_timed.push(rule.reads_time_left());
            let triggers = rule.triggers();
            transitions.push(Transition { to: to as u16, triggers, rule: rule.into(), change });
        }
        let conduits = machine.conduits.iter();
        let conduits =
            conduits.map(|(name, rule)| self.rule(&format!("{place}.conduits.{name}"), rule));
        let conduits: Vec<Expr> = conduits.collect();
        // Conduits can lead to one another, so a way into any counts as a way through all.
        let (states, ExitLists { exits, groups, .. }) = (machine.states.len(), lists);
        let in_conduits = conduits.iter().any(Expr::reads_time_left)
            || exits
                .iter()
                .skip(states)
                .flat_map(|own| &own.own)
                .any(|&exit| are_timed[usize::from(exit)]);
        let is_timed = |&exit: &u16| {
            let to_conduit = usize::from(transitions[usize::from(exit)].to) >= states;
            are_timed[usize::from(exit)] || (to_conduit && in_conduits)
        };
        let timed_groups: Vec<bool> = groups.iter().map(|own| own.iter().any(is_timed)).collect();
        let any_timed = |Exits { own, groups }: &Exits| {
            own.iter().any(is_timed) || groups.iter().any(|&group| timed_groups[group as usize])
        };
        let reads_time_left = exits.iter().take(states).map(any_timed).collect();
        let max_transitions = self.cap(&child(place, "max_transitions"), machine.max_transitions);
        let compiled = Machine {
            entry: entry.unwrap_or(0) as u16,
            transitions,
            exits,
            groups,
            conduits: conduits.iter().map(|rule| (rule.into(), rule.triggers())).collect(),
            max_transitions,
            reads_time_left,
        };
        if entry.is_some() && compiled.transitions.len() == machine.transitions.len() {
            self.check_reach(place, &compiled, &stops, machine.states.len());
        }
        compiled
    }

    /// The names of the states, then of the conduits.
    fn stops<'m>(&mut self, place: &str, machine: &'m StateMachine) -> IndexSet<&'m String> {
        let mut stops: IndexSet<&String> = machine.states.keys().collect();
        let taken = "a state or conduit already has this name";
        for name in machine.conduits.keys().filter(|name| !stops.insert(name)) {
            self.report.error(&format!("{place}.conduits.{name}"), taken, "rename one");
        }
        for (alias, members) in &machine.aliases {
            let place = format!("{place}.aliases.{alias}");
            if stops.contains(alias) {
                self.report.error(&place, taken, "rename one");
            }
            for member in members.iter().filter(|&own| !machine.states.contains_key(own)) {
                self.report.find(&place, "state", member, machine.states.keys());
            }
        }
        stops
    }

    /// What a transition leaves.
    fn sources(
        &mut self,
        place: &str,
        transition: &format::Transition,
        machine: &StateMachine,
        stops: &IndexSet<&String>,
    ) -> Vec<Source> {
        let mut sources = Vec::new();
        for name in transition.from.as_slice() {
            match (stops.get_index_of(name), machine.aliases.get_index_of(name)) {
                (Some(stop), _) => sources.push(Source::Stop(stop)),
                (_, Some(alias)) => sources.push(Source::Group(alias)),
                _ if name == "*" => sources.push(Source::Group(machine.aliases.len())),
                _ => {
                    let known = stops.iter().copied().chain(machine.aliases.keys());
                    self.report.unknown(place, "state", name, known);
                }
            }
        }
        sources
    }

    fn check_reach(
        &mut self,
        place: &str,
        machine: &Machine,
        stops: &IndexSet<&String>,
        states: usize,
    ) {
        let reached = reach(machine, machine.entry.into(), |_| true);
        for (stop, name) in stops.iter().enumerate() {
            let (table, what) =
                if stop < states { ("states", "state") } else { ("conduits", "conduit") };
            let place = format!("{place}.{table}.{name}");
            if !reached[stop] && stop != usize::from(machine.entry) {
                let mend = "add a transition to it, or remove it";
                self.report.warn(&place, format!("the {what} `{name}` is unreachable"), mend);
            } else if stop >= states && machine.exits[stop].own.is_empty() {
                self.report.warn(&place, "the conduit cannot be left", "add a transition from it");
            }
            if stop >= states && reach(machine, stop, |next| next >= states)[stop] {
                self.report.error(
                    &place,
                    "a cycle of conduits",
                    "lead one of them to a state instead",
                );
            }
        }
    }
}

/// One name in a transition's `from`.
enum Source {
    /// A state or a conduit.
    Stop(usize),
    /// An alias, or after the last of those, `*`.
    Group(usize),
}

/// Sorts a machine's transitions by what they leave.
struct ExitLists {
    exits: Vec<Exits>,
    groups: Vec<Vec<u16>>,
    /// The states of each group.
    members: Vec<Vec<usize>>,
}

impl ExitLists {
    /// Each state of a group up to this size has its own copy of the group's transitions.
    const SMALL_GROUP: usize = 64;

    fn new(machine: &StateMachine, stops: &IndexSet<&String>) -> Self {
        let states = |names: &Vec<String>| {
            let known = names.iter().filter_map(|name| machine.states.get_index_of(name));
            known.collect::<IndexSet<_>>().into_iter().collect()
        };
        let mut members: Vec<Vec<usize>> = machine.aliases.values().map(states).collect();
        members.push((0..machine.states.len()).collect());
        let mut exits = vec![Exits::default(); stops.len()];
        for (group, members) in (0..).zip(&members).filter(|own| own.1.len() > Self::SMALL_GROUP) {
            members.iter().for_each(|&state| exits[state].groups.push(group));
        }
        Self { exits, groups: vec![Vec::new(); members.len()], members }
    }

    /// Only a transition that names a state can lead back into it.
    fn add(&mut self, sources: &[Source], to: usize, transition: u16) {
        let add = |list: &mut Vec<u16>| {
            list.extend((list.last() != Some(&transition)).then_some(transition))
        };
        for source in sources {
            match *source {
                Source::Stop(stop) => add(&mut self.exits[stop].own),
                Source::Group(group) if self.members[group].len() > Self::SMALL_GROUP => {
                    add(&mut self.groups[group])
                }
                Source::Group(group) => {
                    let others = self.members[group].iter().filter(|&&state| state != to);
                    others.for_each(|&state| add(&mut self.exits[state].own));
                }
            }
        }
    }
}

/// The stops that transitions lead to from `start`, going on only through those that `passes`.
fn reach(machine: &Machine, start: usize, passes: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut reached = vec![false; machine.exits.len()];
    let mut pending = vec![start];
    let mut is_searched = vec![false; machine.groups.len()];
    while let Some(stop) = pending.pop() {
        let Exits { own, groups } = &machine.exits[stop];
        let groups = groups.iter().map(|&group| group as usize);
        let groups = groups.filter(|&group| !std::mem::replace(&mut is_searched[group], true));
        for &exit in groups.flat_map(|group| &machine.groups[group]).chain(own) {
            let next = usize::from(machine.transitions[usize::from(exit)].to);
            if !std::mem::replace(&mut reached[next], true) && passes(next) {
                pending.push(next);
            }
        }
    }
    reached
}
