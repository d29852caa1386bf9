//! One character's state: a header, words whose layout is the kind's, and node state.
//!
//! The words are its variables, its curves, a [`SyncGroupState`] for each sync group, a
//! [`TimeScale`] for each slot, a vector for each warp with a most distance, and those of its
//! procedural steps. All of it is plain data with no pointers.

use bytemuck::{Pod, Zeroable};

use super::compiled::{Graph, NONE};
use super::cursor::Cursor;
use super::expression::{Rng, Scope};
use super::lag::Instant;
use super::montage::MontageInstance;
use super::root_motion::Mover;
use super::sleep::Sleep;
use super::winding::{Arcs, BlendArc, MOST_ARCS};
use super::words::{self, words_in};
use crate::Placement;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub seed: u64,
    /// The triggers that have been fired for the next step.
    pub triggers: u64,
    pub state_tags: u64,
    pub montage_tags: u64,
    /// The montages that ended or were interrupted in the last step, for the event graph.
    pub endings: u64,
    /// The automatic montages whose condition held in the last step.
    pub conditions: u64,
    /// The slots that the host has slowed.
    pub scaled_slots: u64,
    pub sleep: Sleep,
    pub time_scale: TimeScale,
    /// Updates from its spawn until `sleep.nodes_at`. With the seed, this gives its random numbers.
    pub steps: u32,
    /// Time until its next idle break, or negative while it is not standing.
    pub idle_left: f32,
    /// The timeline of its last fidget, or `NONE`.
    pub last_fidget: u16,
    pub stance: u16,
    pub variant: u16,
    /// An index, or `NONE`.
    pub profile: u16,
    /// How many poses and montages are fading out.
    pub blends: u16,
    /// How many montage instances are at the end of the node state.
    pub montages: u16,
    /// How many [`BlendArc`]s follow those.
    pub arcs: u8,
    /// False until the first update. Until then the node state only gives the character a pose.
    pub started: bool,
}

impl Header {
    pub fn new(seed: u64, variant: u16, profile: u16, now: Instant) -> Self {
        Self {
            seed,
            triggers: 0,
            state_tags: 0,
            montage_tags: 0,
            endings: 0,
            conditions: 0,
            scaled_slots: 0,
            time_scale: TimeScale::NORMAL,
            sleep: Sleep::new(now),
            steps: 0,
            idle_left: -1.0,
            last_fidget: NONE,
            stance: 0,
            variant,
            profile,
            blends: 0,
            montages: 0,
            arcs: 0,
            started: false,
        }
    }

    /// Updates from the character's spawn until `now`, whether it slept through them or not.
    #[inline]
    pub fn steps_at(&self, now: Instant) -> u32 {
        self.steps.wrapping_add(now.minus(self.sleep.nodes_at).updates)
    }

    pub fn rng(&self, now: Instant) -> Rng {
        Rng::new(self.seed, self.steps_at(now))
    }

    /// Splits node state into the root node's state and the montage instances.
    #[inline]
    pub(super) fn split<'a>(&self, nodes: &'a [u32]) -> (Cursor<'a>, &'a [MontageInstance]) {
        let nodes = &nodes[..self.first_arc(nodes)];
        let montages = usize::from(self.montages) * words_in::<MontageInstance>();
        let (root, montages) = nodes.split_at(nodes.len() - montages);
        (Cursor::new(root), bytemuck::cast_slice(montages))
    }

    /// Where the arcs start in `nodes`. Only movers come after them.
    #[inline]
    fn first_arc(&self, nodes: &[u32]) -> usize {
        let movers = usize::from(self.sleep.movers) * words_in::<Mover>();
        nodes.len() - movers - usize::from(self.arcs) * words_in::<BlendArc>()
    }

    /// The arcs in `nodes`, followed by unused ones.
    #[inline]
    pub(super) fn arcs_in(&self, nodes: &[u32]) -> Arcs {
        let (mut arcs, length) = (Arcs::zeroed(), usize::from(self.arcs) * words_in::<BlendArc>());
        bytemuck::cast_slice_mut(&mut arcs)[..length]
            .copy_from_slice(&nodes[self.first_arc(nodes)..][..length]);
        arcs
    }

    /// Appends the used ones of `arcs` to node state that ends with its montage instances.
    pub(super) fn append_arcs(&mut self, arcs: &[BlendArc], nodes: &mut Vec<u32>) {
        for arc in arcs.iter().filter(|arc| arc.is_used()).take(MOST_ARCS) {
            nodes.extend_from_slice(bytemuck::cast_slice(std::slice::from_ref(arc)));
            self.arcs += 1;
        }
    }

    /// What expressions see outside a step.
    #[inline]
    pub fn scope<'a>(&self, words: &'a [u32], placement: &'a Placement) -> Scope<'a> {
        Scope {
            words,
            placement,
            triggers: self.triggers,
            tags: self.state_tags | self.montage_tags,
            endings: self.endings,
            seed: self.seed,
            steps: self.steps,
            dt: 0.0,
            state_time: 0.0,
            time_left: 0.0,
        }
    }
}

/// Time running at another rate for a while.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TimeScale {
    pub scale: f32,
    /// Unscaled seconds for which the scale lasts. May be infinite.
    pub left: f32,
}

impl TimeScale {
    pub const NORMAL: Self = Self { scale: 1.0, left: 0.0 };

    /// Counts `dt` unscaled seconds off, and returns the scaled time that passed.
    #[inline]
    pub fn pass(&mut self, dt: f32) -> f32 {
        let slowed = dt.min(self.left);
        self.left -= slowed;
        slowed * self.scale + (dt - slowed)
    }
}

/// Where a sync group's leader was after the last step, for players that join the group.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct SyncGroupState {
    pub time: f64,
    /// Seconds of the clip a second. Known only while the character sleeps, as is `looping`.
    pub rate: f64,
    pub timeline: u16,
    pub looping: u8,
    /// Not 0 if the group had a member.
    pub live: u8,
}

impl SyncGroupState {
    pub const EMPTY: Self = Self { time: 0.0, rate: 0.0, timeline: 0, looping: 0, live: 0 };
}

/// `dt` at a time scale. Time never runs backwards, and stays finite.
pub(super) fn scaled(dt: f32, scale: f32) -> f32 {
    (dt.min(f32::MAX) * scale.max(0.0)).min(f32::MAX)
}

impl Graph {
    /// Gives `words` the values that a character of this variant starts with.
    pub(crate) fn first_words(&self, variant: u16, words: &mut [u32]) {
        words.fill(0);
        words[..self.vocabulary.words.len()].copy_from_slice(&self.vocabulary.words);
        for &(word, value) in &self.variants[usize::from(variant)].style {
            words[usize::from(word)] = value;
        }
    }

    pub(crate) fn sync_group_word(&self, group: usize) -> usize {
        self.vocabulary.curve_word(self.vocabulary.curves.len())
            + group * words_in::<SyncGroupState>()
    }

    pub(crate) fn slot_scale_word(&self, slot: usize) -> usize {
        self.sync_group_word(self.sync_groups.len()) + slot * words_in::<TimeScale>()
    }

    pub(crate) fn warp_word(&self, record: usize) -> usize {
        self.slot_scale_word(self.slots.len()) + record * words_in::<glam::Vec3>()
    }

    pub(crate) fn procedural_word(&self) -> usize {
        self.warp_word(self.warp_records)
    }

    /// How many words each character has.
    pub(crate) fn words(&self) -> usize {
        self.procedural_word() + self.procedural.words()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct State<'a> {
    pub header: &'a Header,
    pub words: &'a [u32],
    /// The root node's state, the montage instances, and a sleeping character's movers.
    pub nodes: &'a [u32],
    /// The moment to read the state at. It is later than the state if the character has slept.
    pub now: Instant,
}

impl<'a> State<'a> {
    /// A state to be read as its last update left it.
    #[inline]
    pub fn new(header: &'a Header, words: &'a [u32], nodes: &'a [u32]) -> Self {
        Self { header, words, nodes, now: header.sleep.nodes_at }
    }

    /// Seconds of the character's own time since its last update.
    #[inline]
    pub fn age(self) -> f64 {
        let sleep = &self.header.sleep;
        match self.now.ticks == sleep.nodes_at.ticks {
            true => 0.0,
            false => self.now.seconds_since(sleep.nodes_at.ticks) * f64::from(sleep.time_scale),
        }
    }

    pub(super) fn movers(self) -> &'a [Mover] {
        let length = usize::from(self.header.sleep.movers) * words_in::<Mover>();
        bytemuck::cast_slice(&self.nodes[self.nodes.len() - length..])
    }

    /// The root node's state, and the montage instances.
    #[inline]
    pub(super) fn split(self) -> (Cursor<'a>, &'a [MontageInstance]) {
        self.header.split(self.nodes)
    }

    pub fn montages(self) -> &'a [MontageInstance] {
        self.split().1
    }
}

/// A state whose header and words can change in place. New node state is written elsewhere.
pub(crate) struct StateMut<'a> {
    pub header: &'a mut Header,
    pub words: &'a mut [u32],
    pub nodes: &'a [u32],
}

impl StateMut<'_> {
    #[inline]
    pub fn reborrow(&mut self) -> StateMut<'_> {
        StateMut { header: self.header, words: self.words, nodes: self.nodes }
    }

    pub fn as_ref(&self) -> State<'_> {
        State::new(self.header, self.words, self.nodes)
    }

    pub fn set_slot_time_scale(&mut self, graph: &Graph, slot: usize, time_scale: TimeScale) {
        words::write(self.words, graph.slot_scale_word(slot), time_scale);
        self.header.scaled_slots |= 1 << slot;
    }
}
