//! Characters are stored in blocks of one kind. A block is the work that one thread takes at a time.

use std::ops::Range;

use super::held::Held;
use super::schedule::{Alarm, Places, Schedule};
use super::{Character, CharacterId, CharacterMut, Library};
use crate::Placement;
use crate::graph::compiled::Graph;
use crate::graph::procedural::Inertia;
use crate::graph::{Command, Header, Instant, State};
use crate::prefetch::{prefetch, prefetch_at, prefetch_range};
use crate::program::new_owner;

pub(super) const BLOCK_SIZE: usize = Places::BITS as usize;
/// How many characters ahead a pass fetches memory, which covers the time that a fetch takes.
pub(super) const LOOKAHEAD: usize = 4;
/// Room for each character's node state at first, in words, which few graphs outgrow.
const NODE_STATE_WORDS: usize = 192;
/// The words that the movers of most characters fit in.
const MOVER_WORDS: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Block {
    /// An index into the library.
    pub kind: usize,
    /// How many places have ever been used. A block that has been emptied remembers only this.
    pub places: usize,
    pub schedule: Schedule,
    /// By place, as are `states` and `words`.
    pub records: Vec<CharacterRecord>,
    pub states: Vec<CharacterState>,
    /// How many words each character has.
    pub stride: usize,
    pub words: Vec<u32>,
    /// Every character's node state, with gaps and in any order, so passes prefetch it.
    pub node_states: Vec<u32>,
    /// What the host has asked since the last update, with the place of each command's character.
    pub commands: Vec<(u8, Command)>,
    /// The characters that have not moved since they were stood on the ground.
    pub grounded: Places,
    pub inertia: Inertia,
    pub held: Held,
    /// Tells a frame whose programs it has kept.
    pub owner: u64,
}

/// What every frame reads of a character, awake or not. It is one cache line.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(super) struct CharacterRecord {
    pub placement: Placement,
    pub id: CharacterId,
    /// Copies of the tick of its last update, and of its time scale since, which give its age.
    pub updated_at: u64,
    pub time_scale: f32,
    /// Its variant's scale.
    pub size: f32,
    /// Changes whenever a frame must write its program again.
    pub version: u32,
    /// Changes whenever last frame's pose is to be forgotten.
    pub epoch: u32,
}

impl CharacterRecord {
    const VACANT: Self = Self {
        placement: Placement::IDENTITY,
        id: CharacterId { index: 0, generation: 0 },
        updated_at: 0,
        time_scale: 1.0,
        size: 1.0,
        version: 0,
        epoch: 0,
    };

    pub fn is_taken(&self) -> bool {
        self.id.generation % 2 == 1
    }

    #[inline]
    pub fn touch(&mut self) {
        self.version = self.version.wrapping_add(1);
    }

    /// Notes that `header` has been updated or replaced.
    #[inline]
    pub fn follow(&mut self, header: &Header) {
        self.updated_at = header.sleep.nodes_at.ticks;
        self.time_scale = header.sleep.time_scale;
        self.touch();
    }
}

/// The rest of a character but its words, which is read only when it is updated or written.
#[derive(Clone, Debug)]
pub(super) struct CharacterState {
    /// Its node state, among its block's.
    pub nodes: Range<u32>,
    /// Where the room for that ends.
    room: u32,
    /// Its own, which multiplies its variant's.
    pub tint: [u8; 3],
    /// How many of its block's commands are its requests.
    pub requests: u16,
    pub header: Header,
}

impl CharacterState {
    #[inline]
    pub fn nodes_in<'a>(&self, node_states: &'a [u32]) -> &'a [u32] {
        &node_states[self.nodes.start as usize..self.nodes.end as usize]
    }
}

/// A character that is about to be put in a block.
pub(super) struct Arrival<'a> {
    pub id: CharacterId,
    pub epoch: u32,
    pub placement: Placement,
    pub tint: [u8; 3],
    pub header: Header,
    pub words: &'a [u32],
    pub nodes: &'a [u32],
}

impl Block {
    /// A block with no characters, which holds no memory.
    pub fn new(kind: usize, graph: &Graph) -> Self {
        Self { kind, stride: graph.words(), owner: new_owner(), ..Self::default() }
    }

    /// Gives back the memory of a block that has no characters.
    #[cold]
    pub fn release(&mut self, graph: &Graph) {
        *self = Self { places: self.places, ..Self::new(self.kind, graph) };
    }

    /// Replaces whatever is at a place. The caller adds the character to the schedule.
    pub fn insert(&mut self, graph: &Graph, place: usize, arrival: Arrival) {
        let Arrival { id, epoch, placement, tint, header, words, nodes } = arrival;
        if self.records.is_empty() {
            self.allocate();
        }
        self.places = self.places.max(place + 1);
        let size = graph.variants[usize::from(header.variant)].scale;
        let record = &mut self.records[place];
        *record = CharacterRecord { placement, id, size, epoch, ..*record };
        record.follow(&header);
        self.states[place].header = header;
        self.states[place].tint = tint;
        self.states[place].requests = 0;
        let own = self.words_of(place);
        self.words[own].copy_from_slice(words);
        self.store_nodes(place, nodes);
        self.grounded &= !(1 << place);
        self.held.forget(place);
    }

    fn allocate(&mut self) {
        let header = Header::new(0, 0, 0, Instant::default());
        let vacant = CharacterState { nodes: 0..0, room: 0, tint: [0; 3], requests: 0, header };
        self.records = vec![CharacterRecord::VACANT; BLOCK_SIZE];
        self.states = vec![vacant; BLOCK_SIZE];
        self.schedule.alarms = vec![Alarm::default(); BLOCK_SIZE];
        self.words = vec![0; BLOCK_SIZE * self.stride];
        self.node_states = Vec::with_capacity(BLOCK_SIZE * NODE_STATE_WORDS);
        self.commands = Vec::with_capacity(BLOCK_SIZE);
    }

    /// Replaces a character's node state, which stays where it is unless it outgrows its room.
    #[inline(always)]
    pub fn store_nodes(&mut self, place: usize, nodes: &[u32]) {
        let state = &self.states[place];
        if nodes.len() > (state.room - state.nodes.start) as usize {
            self.make_room(place, room_for(nodes.len()));
        }
        let own = &mut self.states[place].nodes;
        own.end = own.start + nodes.len() as u32;
        self.node_states[own.start as usize..own.end as usize].copy_from_slice(nodes);
    }

    #[cold]
    fn make_room(&mut self, place: usize, words: usize) {
        if self.node_states.len() + words > self.node_states.capacity() {
            self.close_gaps(place);
            // A third stays free, so that gaps are closed seldom.
            self.node_states.reserve(words + self.node_states.len() / 2);
        }
        let start = self.node_states.len() as u32;
        self.node_states.resize(start as usize + words, 0);
        self.states[place].nodes = start..start;
        self.states[place].room = start + words as u32;
    }

    /// Packs the node states together, and drops those of vacant places and of `replaced`.
    fn close_gaps(&mut self, replaced: usize) {
        let mut order: [usize; BLOCK_SIZE] = std::array::from_fn(|place| place);
        order.sort_unstable_by_key(|&place| self.states[place].nodes.start);
        let mut end = 0;
        for place in order {
            let state = &mut self.states[place];
            let is_kept = place != replaced && self.records[place].is_taken();
            let Range { start, end: old_end } = if is_kept { state.nodes.clone() } else { 0..0 };
            let length = old_end - start;
            let room = (room_for(length as usize) as u32).min(state.room - state.nodes.start);
            self.node_states.copy_within(start as usize..old_end as usize, end as usize);
            state.nodes = end..end + length;
            end += if is_kept { room } else { 0 };
            state.room = end;
        }
        self.node_states.truncate(end as usize);
    }

    /// Starts to load all of a character but its node state.
    #[inline(always)]
    pub fn prefetch_words(&self, place: usize) {
        prefetch_at(&self.records, place);
        prefetch_at(&self.states, place);
        prefetch_range(&self.words, self.words_of(place));
    }

    /// Starts to load a character's node state. It reads what [`Self::prefetch_words`] loads.
    #[inline(always)]
    pub fn prefetch_nodes(&self, place: usize) {
        let nodes = &self.states[place].nodes;
        prefetch_range(&self.node_states, nodes.start as usize..nodes.end as usize);
    }

    /// Starts to load a sleeping character's movers, which are at the end of its node state.
    #[inline(always)]
    pub fn prefetch_movers(&self, place: usize) {
        let nodes = self.states[place].nodes_in(&self.node_states);
        prefetch(&nodes[nodes.len().saturating_sub(MOVER_WORDS)..]);
    }

    #[inline]
    pub fn words_of(&self, place: usize) -> Range<usize> {
        place * self.stride..(place + 1) * self.stride
    }

    #[inline(always)]
    pub fn state(&self, place: usize, now: Instant) -> State<'_> {
        let own = &self.states[place];
        let (words, nodes) = (&self.words[self.words_of(place)], own.nodes_in(&self.node_states));
        State { header: &own.header, words, nodes, now }
    }

    #[inline(always)]
    pub fn character<'a>(&'a self, library: &'a Library, place: usize) -> Character<'a> {
        Character {
            library,
            entry: &library.entries[self.kind],
            record: &self.records[place],
            state: self.state(place, library.now),
            offsets: self.inertia.of(place),
            tint: self.states[place].tint,
            period: self.schedule.period(place),
        }
    }

    #[inline]
    pub fn character_mut<'a>(&'a mut self, library: &'a Library, place: usize) -> CharacterMut<'a> {
        CharacterMut { library, entry: &library.entries[self.kind], block: self, place }
    }
}

/// The words to set aside for a node state of this length, so that a small growth does not move it.
fn room_for(length: usize) -> usize {
    length + length / 4 + 16
}
