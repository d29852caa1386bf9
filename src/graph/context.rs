//! What the stages and nodes of one character's update share.

use std::ops::Range;

use super::active::ActivePlayers;
use super::compiled::{Graph, Symbol};
use super::event_graph::UpdateStart;
use super::expression::Scope;
use super::montage::ActiveMontage;
use super::state::Header;
use super::{EventKind, GraphEvent, words};

/// The lists that an update fills. They are reused from character to character.
#[derive(Default)]
pub(super) struct Scratch {
    /// The events fired so far, in order.
    pub events: Vec<GraphEvent>,
    pub players: ActivePlayers,
    pub montages: Vec<ActiveMontage>,
    /// Each machine whose rules read `time_left`: where its clock is in the new node state, and
    /// which players belong to its current state.
    pub clocks: Vec<(usize, Range<usize>)>,
    /// The most marks that the loops of one clip may fire.
    pub loop_marks: usize,
}

/// One character's update in progress.
pub(super) struct UpdateContext<'a> {
    pub graph: &'a Graph,
    pub header: &'a mut Header,
    /// What expressions read: variables, curves, tags and `dt`.
    pub scope: Scope<'a>,
    /// The time that the update covers.
    pub time: &'a UpdateStart,
    /// Seconds over which weights should glide to values that have waited for this turn, or 0.
    pub smoothing: f32,
    /// The character's words after those of `scope`: sync group states and slot time scales.
    pub own_words: &'a mut [u32],
    /// The new node state, which each node appends to.
    pub nodes: &'a mut Vec<u32>,
    pub work: &'a mut Scratch,
    /// If false, clips and fades advance but nothing starts, stops or changes its target.
    pub decides: bool,
    /// Whether the node being updated is inside a branch that is fading out.
    pub fading_out: bool,
    /// The weight that the node being updated will have once its layers have faded in, or 0 if one
    /// of them is fading down.
    pub full_weight: f32,
    /// The slots that have a montage showing, by bit.
    pub busy_slots: u64,
    /// The fades that were live after the last update, plus those begun in this one.
    pub blends: u16,
    /// The longest inertialization asked for in this update, in seconds.
    pub inertialize: f32,
}

impl UpdateContext<'_> {
    pub fn fire(&mut self, kind: EventKind, name: Symbol, detail: Symbol) {
        self.work.events.push(GraphEvent::new(kind, name, detail));
    }

    /// Counts a new fade against the blueprint's cap. Returns false if the cap is reached.
    pub fn reserve_blend(&mut self) -> bool {
        let has_room = self.blends < self.graph.max_blends;
        self.blends += u16::from(has_room);
        has_room
    }

    /// Reads the record at index `word` of the character's words. It must lie after the curves.
    pub fn read_word<T: bytemuck::Pod>(&self, word: usize) -> T {
        words::read(self.own_words, word - self.scope.words.len())
    }

    pub fn write_word<T: bytemuck::Pod>(&mut self, word: usize, record: T) {
        words::write(self.own_words, word - self.scope.words.len(), record);
    }
}
