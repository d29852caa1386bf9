//! Rebuilds a character's state from a saved one, which may come from another version of its graph.
//!
//! What the graph has gained starts afresh. What it has lost is ended with its events, and noted as a
//! *mismatch*: a snapshot with one is refused, and a reload carries on.

use std::sync::Arc;

use super::saved::{self, Nth, Value};
use crate::Placement;
use crate::graph::compiled::{ClipVariant, ClipVariants, Graph, NONE, Symbol, Symbols};
use crate::graph::expression::Reads;
use crate::graph::expression::{Scope, VariableType};
use crate::graph::fade::Fade;
use crate::graph::lag::Instant;
use crate::graph::nodes::NodeId;
use crate::graph::root_motion::Mover;
use crate::graph::state::SyncGroupState;
use crate::graph::{
    Command, EventKind, GraphEvent, Header, State, StateMut, TimeScale, Updater, words,
};
use crate::program::InertialOffsets;

/// A character's state, ready to be put in a block.
pub(crate) struct Restored {
    pub placement: Placement,
    pub tint: [u8; 3],
    pub header: Header,
    pub words: Vec<u32>,
    pub nodes: Vec<u32>,
    pub commands: Vec<Command>,
    pub offsets: Option<Arc<InertialOffsets>>,
    /// The events of whatever the restore ended or began.
    pub events: Vec<GraphEvent>,
    /// The first thing in the saved state that the graph lacks.
    pub mismatch: Option<String>,
    /// Whether the saved deadline still holds, so that the character need not be woken.
    pub may_sleep: bool,
    pub schedule: saved::Schedule,
}

impl Restored {
    pub fn scope(&self) -> Scope<'_> {
        self.header.scope(&self.words, &self.placement)
    }

    pub fn state(&self) -> State<'_> {
        State::new(&self.header, &self.words, &self.nodes)
    }
}

/// `is_reload` says that the graph is known to have changed, even if all names match.
pub(crate) fn restore(
    graph: &Graph,
    symbols: &Symbols,
    saved: &saved::Character,
    now: Instant,
    is_reload: bool,
    updater: &mut Updater,
) -> Restored {
    let new = Restored {
        placement: saved.placement.restored(),
        tint: saved.shade.map(|channel| !channel),
        header: Header::new(saved.seed, 0, NONE, now),
        words: vec![0; graph.words()],
        nodes: Vec::new(),
        commands: Vec::new(),
        offsets: None,
        events: Vec::new(),
        mismatch: None,
        may_sleep: false,
        schedule: saved.schedule,
    };
    let mut restorer = Restorer { graph, symbols, updater, new, blends: 0, has_changed: is_reload };
    restorer.looks(saved);
    restorer.variables(&saved.variables);
    restorer.signals(saved);
    restorer.timing(saved);
    restorer.stance(saved.stance);
    restorer.procedural(&saved.procedural);
    restorer.node(graph.root, &saved.root);
    restorer.montages(&saved.plays);
    restorer.arcs(&saved.procedural.arcs);
    restorer.refresh();
    restorer.commands(&saved.requests, &saved.stops);
    restorer.sleep(&saved.sleep, now);
    restorer.new
}

/// What became of a node's saved state.
pub(in crate::graph) enum Resume {
    /// The node has appended its state.
    Done,
    /// The saved state is of the node's type, but names something that the node lacks.
    Restart,
    /// The saved state is of another type of node.
    WrongType,
}

impl Resume {
    /// The result for a node that has no state.
    pub fn stateless(saved: &saved::Node) -> Self {
        if matches!(saved, saved::Node::Still) { Self::Done } else { Self::WrongType }
    }
}

/// One character's restore in progress.
pub(in crate::graph) struct Restorer<'a> {
    pub graph: &'a Graph,
    pub symbols: &'a Symbols,
    updater: &'a mut Updater,
    pub new: Restored,
    /// How many poses and montages are fading out.
    pub blends: usize,
    /// Whether what is running differs from what was saved.
    pub has_changed: bool,
}

impl Restorer<'_> {
    /// Notes that the graph has no `what` of this name.
    pub fn mismatch(&mut self, what: &str, name: &str) {
        self.new.mismatch.get_or_insert_with(|| format!("{what} `{name}`"));
        self.has_changed = true;
    }

    /// The index of `name` among `names`.
    pub fn find(&self, names: impl Iterator<Item = Symbol>, (name, earlier): Nth) -> Option<usize> {
        saved::position(names, (self.symbols.find(name)?, earlier))
    }

    /// Like [`find`](Self::find), but a missing name is a mismatch.
    pub fn require(
        &mut self,
        what: &str,
        names: impl Iterator<Item = Symbol>,
        name: Nth,
    ) -> Option<usize> {
        let found = self.find(names, name);
        if found.is_none() {
            self.mismatch(what, name.0);
        }
        found
    }

    pub fn required_variant(&mut self, variants: &ClipVariants, clip: Nth) -> Option<usize> {
        let graph = self.graph;
        let names = variants.all.iter().map(|variant| graph.timeline(variant.timeline).name);
        self.require("such use of the clip", names, clip)
    }

    /// Appends a node's state. A node that cannot resume from `saved` starts afresh.
    pub fn node(&mut self, id: NodeId, saved: &saved::Node) {
        match self.graph.node(id).restore(self, saved) {
            Resume::Done => return,
            Resume::WrongType if !matches!(saved, saved::Node::Still) => {
                let name = self.symbols.name(self.graph.node_names[usize::from(id)]);
                self.mismatch("node of the saved type in the place of", name);
            }
            _ => {}
        }
        self.end_node(saved);
        let Restored { header, words, nodes, placement, events, .. } = &mut self.new;
        let state = State::new(header, words, &[]);
        self.updater.start_node(self.graph, id, state, placement, nodes);
        events.append(self.updater.events());
        self.has_changed = true;
    }

    /// The time and the open windows of a clip that resumes. A window that the clip no longer has
    /// ends, with an event made from `source`.
    pub fn resume(
        &mut self,
        variant: &ClipVariant,
        saved: &saved::Player,
        source: GraphEvent,
    ) -> (f64, u16) {
        let timeline = self.graph.timeline(variant.timeline);
        let mut open = 0;
        for &window in &saved.windows {
            match self.require("window", timeline.windows.iter().map(|own| own.name), window) {
                Some(index) if open >> index & 1 == 0 => open |= 1 << index,
                _ => self.fire(source, EventKind::WindowEnd, window.0, saved.clip.0),
            }
        }
        (saved.time.min(timeline.duration), open)
    }

    /// Ends the windows and states of a saved node that stops running.
    pub fn end_node(&mut self, saved: &saved::Node) {
        self.has_changed |= !matches!(saved, saved::Node::Still);
        saved.each_running(&mut |running| match running {
            saved::Running::Player(player) => self.end_windows(player, GraphEvent::GONE),
            saved::Running::State { machine, state } => {
                let source = GraphEvent::new(EventKind::StateExited, Symbol::EMPTY, Symbol::EMPTY);
                self.fire(source, source.kind, state, machine);
            }
        });
    }

    pub fn end_windows(&mut self, player: &saved::Player, source: GraphEvent) {
        for window in &player.windows {
            self.fire(source, EventKind::WindowEnd, window.0, player.clip.0);
        }
    }

    /// A crowd never forgets a name, so it knows all those of a graph that it has run.
    pub(super) fn fire(&mut self, source: GraphEvent, kind: EventKind, name: &str, detail: &str) {
        let [name, detail] =
            [name, detail].map(|name| self.symbols.find(name).unwrap_or(Symbol::EMPTY));
        self.new.events.push(GraphEvent { kind, name, detail, ..source });
    }

    fn sleep(&mut self, saved: &saved::Sleep, now: Instant) {
        let graph = self.graph;
        let mover = |saved: &saved::Mover| {
            let timeline = self.find(graph.timelines.iter().map(|clip| clip.name), saved.clip)?;
            Some(Mover {
                time: saved.time.min(graph.timelines[timeline].duration),
                rate: saved.rate,
                share: saved.share,
                fade: saved.fade.restored(0),
                timeline: timeline as u16,
                looping: saved.looping.into(),
            })
        };
        let movers: Option<Vec<Mover>> = saved.movers.iter().map(mover).collect();
        let is_same = saved.fingerprint == graph.fingerprint;
        let Restored { header, nodes, may_sleep, .. } = &mut self.new;
        *may_sleep = is_same && header.started && !self.has_changed && movers.is_some();
        let sleep = &mut header.sleep;
        let before = |(ticks, updates)| now.minus(Instant { ticks, updates });
        sleep.nodes_at = before(saved.nodes);
        sleep.variables_at = before(saved.variables);
        sleep.time_scale = saved.time_scale.unwrap_or(1.0);
        // In another graph the bits may stand for other variables.
        let known = |bits| Reads(if is_same || bits == 0 { bits } else { u64::MAX });
        sleep.changing = known(saved.changing);
        sleep.waiting = known(saved.waiting);
        sleep.has_new_floats = saved.has_new_floats;
        sleep.has_drifted = saved.has_drifted;
        if let Some(movers) = movers.filter(|_| *may_sleep) {
            nodes.extend_from_slice(bytemuck::cast_slice(&movers));
            sleep.movers = movers.len() as u16;
        }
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
        let Restored { mut header, placement, ref mut words, .. } = self.new;
        let state = StateMut { header: &mut header, words, nodes: &[] };
        self.updater.spawn(graph, state, &placement, &mut Vec::new());
        words[graph.vocabulary.curve_word(0)..].fill(0);
        self.assign(saved);
    }

    /// Gives how many of them match.
    fn assign(&mut self, saved: &[(&str, Value)]) -> usize {
        let mut assigned = 0;
        for (name, value) in saved {
            match self.assign_one(name, value) {
                Some(()) => assigned += 1,
                None => self.mismatch(value.description(), name),
            }
        }
        assigned
    }

    fn assign_one(&mut self, name: &str, value: &Value) -> Option<()> {
        let variable = self.graph.vocabulary.variables.get(name)?;
        let (words, at) = (&mut self.new.words, usize::from(variable.at));
        match (value, variable.info.ty) {
            (&Value::Float(number), VariableType::Float) => words::write(words, at, number),
            (&Value::Int(number), VariableType::Int) => words::write(words, at, number),
            (&Value::Vector(axes), VariableType::Vector) => words::write(words, at, axes),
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
        let pace = |&saved::TimeScale { scale, left }: &_| TimeScale { scale, left };
        for (name, own) in &saved.slot_paces {
            if let Some(slot) =
                self.require("slot", graph.slots.iter().map(|slot| slot.name), (name, 0))
            {
                let Restored { header, words, .. } = &mut self.new;
                StateMut { header, words, nodes: &[] }.set_slot_time_scale(graph, slot, pace(own));
            }
        }
        for sync_state in &saved.echoes {
            let group = self.find(graph.sync_groups.iter().copied(), (sync_state.group, 0));
            let clip =
                self.find(graph.timelines.iter().map(|clip| clip.name), (sync_state.clip, 0));
            if let Some((group, clip)) = group.zip(clip) {
                let time = sync_state.time.min(graph.timelines[clip].duration);
                let (rate, looping) = (sync_state.rate, sync_state.looping.into());
                let sync_state =
                    SyncGroupState { time, rate, timeline: clip as u16, looping, live: 1 };
                words::write(&mut self.new.words, graph.sync_group_word(group), sync_state);
            }
        }
        let last_fidget = saved.last_fidget.and_then(|name| self.fidget(name));
        let header = &mut self.new.header;
        (header.steps, header.started) = (saved.steps, saved.started);
        header.time_scale = saved.pace.as_ref().map_or(TimeScale::NORMAL, pace);
        header.idle_left = saved.idle_left.unwrap_or(header.idle_left);
        header.last_fidget = last_fidget.unwrap_or(NONE);
    }

    /// The timeline of the idle break with this name.
    fn fidget(&self, name: &str) -> Option<u16> {
        let montage = self.graph.idle_breaks.as_ref()?.montage;
        let variants = &self.graph.montages[usize::from(montage)].clip_variants;
        let names = variants.all.iter().map(|variant| self.graph.timeline(variant.timeline).name);
        Some(variants.all[self.find(names, (name, 0))?].timeline)
    }

    fn stance(&mut self, saved: Option<&str>) {
        let linking = self.graph.linking.as_ref();
        let stances = linking.iter().flat_map(|linking| &linking.stances).copied();
        let kept = saved.and_then(|name| self.require("stance", stances, (name, 0)));
        let Restored { header, words, placement, .. } = &mut self.new;
        let wanted =
            || linking.map_or(0, |linking| linking.stance(&header.scope(words, placement)));
        header.stance = kept.map_or_else(wanted, |index| index as u16);
    }

    /// Works out again what shows, unless nothing has changed.
    fn refresh(&mut self) {
        if self.blends > saved::MOST_BLENDS {
            return self.mismatch("room for this many fades:", &self.blends.to_string());
        }
        let Restored { header, words, nodes, placement, events, .. } = &mut self.new;
        header.blends = self.blends as u16;
        if self.has_changed {
            let old = std::mem::take(nodes);
            let state = StateMut { header, words, nodes: &old };
            self.updater.refresh(self.graph, state, placement, nodes);
            events.append(self.updater.events());
        }
        // The first update starts the graph anew, and fires these events then.
        if !header.started {
            events.clear();
        }
    }
}

impl saved::Fade {
    pub(in crate::graph) fn restored(&self, branch: u16) -> Fade {
        let mut fade = Fade::new(self.from, self.duration, self.curve, branch);
        fade.elapsed = self.elapsed;
        fade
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
