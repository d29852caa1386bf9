//! Fits a saved character to a graph, which may not be the one that it was saved from.
//!
//! What the graph has gained starts afresh. What it has lost is ended with its events, and noted as a
//! *misfit*: a restore refuses that, and a reload carries on.

mod nodes;
mod plays;
mod procedural;

use std::sync::Arc;

use super::saved::{self, Nth, Value};
use crate::Placement;
use crate::blueprint::VariableType;
use crate::blueprint::compiled::{Graph, NONE, Symbol, Symbols};
use crate::crowd::block::WORKSPACE;
use crate::graph::{Command, Echo, Fired, Header, Pace, State, StateMut, Stepper, tape};
use crate::program::InertialOffsets;

/// A character's state, ready to be given a seat.
pub(super) struct Fitted {
    pub placement: Placement,
    pub tint: [u8; 3],
    pub header: Header,
    pub words: Vec<u32>,
    pub tape: Vec<u32>,
    pub commands: Vec<Command>,
    pub offsets: Option<Arc<InertialOffsets>>,
    /// What fitting it has ended and begun.
    pub events: Vec<Fired>,
    /// The first thing that it had and the graph has not.
    pub misfit: Option<String>,
}

impl Fitted {
    pub fn state(&self) -> State<'_> {
        State { header: &self.header, words: &self.words, tape: &self.tape }
    }
}

/// `is_reload` says that the graph is known to have changed, even if all names fit.
pub(super) fn fit(
    graph: &Graph,
    symbols: &Symbols,
    saved: &saved::Character,
    is_reload: bool,
) -> Fitted {
    let new = Fitted {
        placement: saved.placement.restored(),
        tint: saved.shade.map(|channel| !channel),
        header: Header::new(saved.seed, 0, NONE),
        words: vec![0; graph.words()],
        tape: Vec::new(),
        commands: Vec::new(),
        offsets: None,
        events: Vec::new(),
        misfit: None,
    };
    WORKSPACE.with_borrow_mut(|work| {
        let stepper = &mut work.stepper;
        let mut fit = Fit { graph, symbols, stepper, new, blends: 0, has_changed: is_reload };
        fit.looks(saved);
        fit.variables(&saved.variables);
        fit.signals(saved);
        fit.timing(saved);
        fit.stance(saved.stance);
        fit.procedural(&saved.procedural);
        fit.node(graph.root, &saved.root);
        fit.plays(&saved.plays);
        fit.settle();
        fit.commands(&saved.requests, &saved.stops);
        fit.new
    })
}

/// A fit in progress. Its methods are spread over this module.
struct Fit<'a> {
    graph: &'a Graph,
    symbols: &'a Symbols,
    stepper: &'a mut Stepper,
    new: Fitted,
    /// How many poses and montages are fading out.
    blends: usize,
    /// Whether what is running differs from what was saved.
    has_changed: bool,
}

impl Fit<'_> {
    fn misfit(&mut self, what: &str, name: &str) {
        self.new.misfit.get_or_insert_with(|| format!("{what} `{name}`"));
        self.has_changed = true;
    }

    /// Where `name` is among `names`.
    fn find(&self, names: impl Iterator<Item = Symbol>, (name, earlier): Nth) -> Option<usize> {
        saved::position(names, (self.symbols.find(name)?, earlier))
    }

    /// The same for a name that must be there.
    fn require(
        &mut self,
        what: &str,
        names: impl Iterator<Item = Symbol>,
        name: Nth,
    ) -> Option<usize> {
        let found = self.find(names, name);
        if found.is_none() {
            self.misfit(what, name.0);
        }
        found
    }

    fn looks(&mut self, saved: &saved::Character) {
        let graph = self.graph;
        let variants = graph.variants.iter().map(|variant| variant.name);
        // A kind with no variants has one of this name, which the first real one replaces.
        let variant = match saved.variant {
            "default" => self.find(variants, (saved.variant, 0)),
            name => self.require("variant", variants, (name, 0)),
        };
        let profiles = graph.profiles.iter().copied();
        let profile = saved.profile.and_then(|name| self.require("profile", profiles, (name, 0)));
        let header = &mut self.new.header;
        header.variant = variant.unwrap_or(0) as u16;
        let usual = graph.variants[usize::from(header.variant)].profile;
        header.profile = profile.map_or(usual, |index| index as u16);
    }

    fn variables(&mut self, saved: &[(&str, Value)]) {
        let graph = self.graph;
        graph.first_words(self.new.header.variant, &mut self.new.words);
        if self.assign(saved) >= graph.vocabulary.variables.len() {
            return;
        }
        // New variables get what a spawn would give them, but the old ones keep their values.
        let Fitted { mut header, placement, ref mut words, .. } = self.new;
        let state = StateMut { header: &mut header, words, tape: &[] };
        self.stepper.spawn(graph, state, &placement, &mut Vec::new());
        words[graph.vocabulary.curve_word(0)..].fill(0);
        self.assign(saved);
    }

    /// Gives how many of them fit.
    fn assign(&mut self, saved: &[(&str, Value)]) -> usize {
        let mut assigned = 0;
        for (name, value) in saved {
            match self.assign_one(name, value) {
                Some(()) => assigned += 1,
                None => self.misfit(value.description(), name),
            }
        }
        assigned
    }

    fn assign_one(&mut self, name: &str, value: &Value) -> Option<()> {
        let variable = self.graph.vocabulary.variables.get(name)?;
        let (words, at) = (&mut self.new.words, usize::from(variable.at));
        match (value, variable.info.ty) {
            (&Value::Float(number), VariableType::Float) => tape::write(words, at, number),
            (&Value::Int(number), VariableType::Int) => tape::write(words, at, number),
            (&Value::Vector(axes), VariableType::Vector) => tape::write(words, at, axes),
            (&Value::Bool(truth), VariableType::Bool) => words[at] = truth.into(),
            (&Value::Tag(tag), VariableType::Tag) => {
                words[at] = variable.info.tags.iter().position(|known| known == tag)? as u32;
            }
            (&Value::Trigger(fired), VariableType::Trigger) => {
                self.new.header.triggers |= u64::from(fired) << at;
            }
            _ => return None,
        }
        Some(())
    }

    /// What the last step left for the next one's expressions. None of it matters if nothing reads it.
    fn signals(&mut self, saved: &saved::Character) {
        let (graph, vocabulary) = (self.graph, &self.graph.vocabulary);
        for &(name, value) in &saved.curves {
            if let Some(curve) = vocabulary.curves.get_index_of(name) {
                self.new.words[vocabulary.curve_word(curve)] = value.to_bits();
            }
        }
        let automatic =
            || graph.automatic.iter().map(|own| graph.montages[usize::from(own.montage)].name);
        let conditions =
            saved.conditions.iter().filter_map(|&name| self.find(automatic(), (name, 0)));
        let conditions = conditions.fold(0, |bits, bit| bits | 1 << bit);
        let tags = saved.tags.iter().filter_map(|&tag| vocabulary.held_tags.get_index_of(tag));
        let endings = saved.endings.iter().map(|&(name, cut)| vocabulary.ending(name, cut));
        let header = &mut self.new.header;
        header.conditions = conditions;
        header.state_tags = tags.fold(0, |bits, bit| bits | 1 << bit);
        header.endings = endings.fold(0, |bits, ending| bits | ending);
    }

    fn timing(&mut self, saved: &saved::Character) {
        let graph = self.graph;
        let pace = |&saved::Pace { scale, left }: &_| Pace { scale, left };
        for (name, own) in &saved.slot_paces {
            if let Some(slot) =
                self.require("slot", graph.slots.iter().map(|slot| slot.name), (name, 0))
            {
                let Fitted { header, words, .. } = &mut self.new;
                StateMut { header, words, tape: &[] }.set_slot_pace(graph, slot, pace(own));
            }
        }
        for echo in &saved.echoes {
            let group = self.find(graph.sync_groups.iter().copied(), (echo.group, 0));
            let clip = self.find(graph.timelines.iter().map(|clip| clip.name), (echo.clip, 0));
            if let Some((group, clip)) = group.zip(clip) {
                let time = echo.time.min(graph.timelines[clip].duration);
                let echo = Echo { time, timeline: clip as u16, live: 1 };
                tape::write(&mut self.new.words, graph.echo_word(group), echo);
            }
        }
        let last_fidget = saved.last_fidget.and_then(|name| self.fidget(name));
        let header = &mut self.new.header;
        (header.steps, header.started) = (saved.steps, saved.started);
        header.pace = saved.pace.as_ref().map_or(Pace::NORMAL, pace);
        header.idle_left = saved.idle_left.unwrap_or(header.idle_left);
        header.last_fidget = last_fidget.unwrap_or(NONE);
    }

    /// The timeline of the idle break with this name.
    fn fidget(&self, name: &str) -> Option<u16> {
        let montage = self.graph.idle_breaks.as_ref()?.montage;
        let takes = &self.graph.montages[usize::from(montage)].takes;
        Some(takes.all[self.take(takes, (name, 0))?].timeline)
    }

    fn stance(&mut self, saved: Option<&str>) {
        let linking = self.graph.linking.as_ref();
        let stances = linking.iter().flat_map(|linking| &linking.stances).copied();
        let kept = saved.and_then(|name| self.require("stance", stances, (name, 0)));
        let Fitted { header, words, placement, .. } = &mut self.new;
        let wanted =
            || linking.map_or(0, |linking| linking.stance(&header.scope(words, placement)));
        header.stance = kept.map_or_else(wanted, |index| index as u16);
    }

    /// Works out again what shows, unless nothing has changed.
    fn settle(&mut self) {
        if self.blends > saved::MOST_BLENDS {
            return self.misfit("room for this many fades:", &self.blends.to_string());
        }
        let Fitted { header, words, tape, placement, events, .. } = &mut self.new;
        header.blends = self.blends as u16;
        if self.has_changed {
            let old = std::mem::take(tape);
            let state = StateMut { header, words, tape: &old };
            self.stepper.settle(self.graph, state, placement, tape);
            events.append(&mut self.stepper.events);
        }
        // Its first step starts the graph anew, and tells of it then.
        if !header.started {
            events.clear();
        }
    }
}

impl Value<'_> {
    fn description(&self) -> &'static str {
        match self {
            Self::Bool(_) => "boolean variable",
            Self::Float(_) => "float variable",
            Self::Int(_) => "integer variable",
            Self::Vector(_) => "vector variable",
            Self::Tag(_) => "such value of the tag variable",
            Self::Trigger(_) => "trigger",
        }
    }
}
