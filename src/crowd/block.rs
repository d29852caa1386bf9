//! Characters are kept in blocks of one kind. A block is the work that one thread takes at a time.

use std::cell::RefCell;
use std::ops::Range;

use super::held::Held;
use super::step::Report;
use super::{Character, CharacterId, CharacterMut, Library};
use crate::Placement;
use crate::graph::compiled::Graph;
use crate::graph::procedural::{self, Inertia, InertiaCapture, TickContext, Updated};
use crate::graph::{self, Command, Header, Inputs, RootMotion, State, StateMut, Updater};
use crate::program::HeightField;

pub(super) const BLOCK_SIZE: usize = 128;
/// Room for each character's node state at first, which few graphs outgrow.
const NODE_STATE_WORDS: usize = 96;

#[derive(Debug)]
pub(super) struct Block {
    /// An index into the library.
    pub kind: usize,
    pub records: Vec<CharacterRecord>,
    /// How many words each character has.
    pub stride: usize,
    pub words: Vec<u32>,
    /// Every character's node state, end to end. A step closes the gaps that despawning leaves.
    pub node_states: Vec<u32>,
    /// What the host has asked since the last step, with the place of each command's character.
    pub commands: Vec<(u8, Command)>,
    pub inertia: Inertia,
    pub held: Held,
}

#[derive(Debug)]
pub(super) struct CharacterRecord {
    pub placement: Placement,
    pub header: Header,
    pub id: CharacterId,
    pub nodes: Range<u32>,
    /// Changes whenever last frame's pose is to be forgotten.
    pub epoch: u32,
    /// Its own, which multiplies its variant's.
    pub tint: [u8; 3],
}

impl CharacterRecord {
    pub fn is_taken(&self) -> bool {
        self.id.generation % 2 == 1
    }

    #[inline]
    fn nodes_in<'a>(&self, node_states: &'a [u32]) -> &'a [u32] {
        &node_states[self.nodes.start as usize..self.nodes.end as usize]
    }
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Workspace {
    pub updater: Updater,
    node_states: Vec<u32>,
    commands: Vec<Command>,
    before: InertiaCapture,
}

thread_local! {
    pub(super) static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

impl Block {
    pub fn new(kind: usize, graph: &Graph) -> Self {
        Self {
            kind,
            records: Vec::with_capacity(BLOCK_SIZE),
            stride: graph.words(),
            words: Vec::with_capacity(BLOCK_SIZE * graph.words()),
            node_states: Vec::with_capacity(BLOCK_SIZE * NODE_STATE_WORDS),
            commands: Vec::with_capacity(BLOCK_SIZE),
            inertia: Inertia::default(),
            held: Held::default(),
        }
    }

    #[inline]
    pub fn words_of(&self, place: usize) -> Range<usize> {
        place * self.stride..(place + 1) * self.stride
    }

    #[inline]
    pub fn character<'a>(&'a self, library: &'a Library, index: usize) -> Character<'a> {
        let record = &self.records[index];
        let state = State {
            header: &record.header,
            words: &self.words[self.words_of(index)],
            nodes: record.nodes_in(&self.node_states),
        };
        Character {
            library,
            entry: &library.entries[self.kind],
            record,
            state,
            offsets: self.inertia.of(index),
        }
    }

    #[inline]
    pub fn character_mut<'a>(&'a mut self, library: &'a Library, index: usize) -> CharacterMut<'a> {
        let words = self.words_of(index);
        let record = &mut self.records[index];
        let (words, nodes, commands) =
            (&mut self.words[words], record.nodes_in(&self.node_states), &mut self.commands);
        CharacterMut {
            library,
            entry: &library.entries[self.kind],
            record,
            words,
            nodes,
            commands,
            offsets: self.inertia.of(index),
            index: index as u8,
        }
    }

    pub fn characters<'a>(&'a self, library: &'a Library) -> impl Iterator<Item = Character<'a>> {
        let taken = (0..self.records.len()).filter(|&place| self.records[place].is_taken());
        taken.map(move |place| self.character(library, place))
    }

    /// Each stage goes through the whole block, so that its code and tables stay in cache.
    pub fn update(
        &mut self,
        graph: &Graph,
        ground: Option<&HeightField>,
        dt: f32,
        work: &mut Workspace,
        report: &mut Report,
    ) {
        let mut ticks = [(0.0, false); BLOCK_SIZE];
        for (index, record, words) in taken(&mut self.records, &mut self.words, self.stride) {
            let fresh = !record.header.started;
            let state = StateMut { header: &mut record.header, words, nodes: &[] };
            ticks[index] = (graph::run_event_graph(graph, state, &record.placement, dt), fresh);
        }
        self.step(graph, &ticks, work, report);
        if graph.procedural.fields.is_empty() {
            return;
        }
        for (index, record, words) in taken(&mut self.records, &mut self.words, self.stride) {
            let (dt, fresh) = ticks[index];
            let tick = TickContext { dt, fresh, placement: &record.placement, ground };
            procedural::advance(graph, &record.header, words, tick);
        }
    }

    #[inline(never)]
    fn step(
        &mut self,
        graph: &Graph,
        ticks: &[(f32, bool); BLOCK_SIZE],
        work: &mut Workspace,
        report: &mut Report,
    ) {
        let Workspace { updater, node_states, commands, before } = work;
        node_states.clear();
        self.commands.sort_unstable_by_key(|entry| entry.0);
        let (mut queue, inertializes) = (&self.commands[..], graph.procedural.inertia.is_some());
        for (index, record, words) in taken(&mut self.records, &mut self.words, self.stride) {
            commands.clear();
            while let [(to, command), rest @ ..] = queue
                && usize::from(*to) == index
            {
                commands.push(*command);
                queue = rest;
            }
            let (nodes, start, dt) =
                (record.nodes_in(&self.node_states), node_states.len(), ticks[index].0);
            let (state, placement) =
                (StateMut { header: &mut record.header, words, nodes }, &record.placement);
            if inertializes {
                before.remember(graph, state.as_ref());
            }
            let outcome =
                updater.update(graph, state, Inputs { dt, placement, commands }, node_states);
            record.nodes = start as u32..node_states.len() as u32;
            let inertialize = outcome.inertialize;
            if inertializes && (inertialize > 0.0 || self.inertia.of(index).is_some()) {
                let state =
                    StateMut { header: &mut record.header, words, nodes: &node_states[start..] };
                let updated = Updated { state, old_nodes: nodes, placement, dt, inertialize };
                before.settle(graph, updater, updated, &mut self.inertia, index);
            }
            for &event in updater.events().iter() {
                report.events.push((record.id, event));
            }
            if outcome.root_motion != RootMotion::default() {
                let mut motion = outcome.root_motion;
                motion.translation *= graph.variants[usize::from(record.header.variant)].scale;
                report.root_motions.push((record.id, motion));
            }
        }
        self.commands.clear();
        self.node_states.clear();
        self.node_states.extend_from_slice(node_states);
    }
}

/// Each record that holds a character, with its index and its words.
#[inline]
fn taken<'a>(
    records: &'a mut [CharacterRecord],
    mut words: &'a mut [u32],
    stride: usize,
) -> impl Iterator<Item = (usize, &'a mut CharacterRecord, &'a mut [u32])> {
    records.iter_mut().enumerate().filter_map(move |(index, record)| {
        let own = words.split_off_mut(..stride)?;
        record.is_taken().then_some((index, record, own))
    })
}
