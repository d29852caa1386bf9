//! One character's state: a header, words whose layout is the kind's, and a tape.
//!
//! The words are its variables, its curves, an [`Echo`] for each sync group, a [`Pace`] for
//! each slot, and those of its procedural steps. All of it is plain data with no pointers.

use bytemuck::{Pod, Zeroable};

use super::montages::Play;
use super::tape::{self, Reader, words_in};
use crate::Placement;
use crate::blueprint::compiled::{Graph, NONE};
use crate::blueprint::expression::{Dice, Scope};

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
    pub paced_slots: u64,
    pub pace: Pace,
    /// How many steps it has taken, which is all that its dice need besides the seed.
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
    /// How many montages end the tape.
    pub plays: u16,
    /// Until its first step, its tape only serves to give it a pose.
    pub started: bool,
}

impl Header {
    pub fn new(seed: u64, variant: u16, profile: u16) -> Self {
        Self {
            seed,
            triggers: 0,
            state_tags: 0,
            montage_tags: 0,
            endings: 0,
            conditions: 0,
            paced_slots: 0,
            pace: Pace::NORMAL,
            steps: 0,
            idle_left: -1.0,
            last_fidget: NONE,
            stance: 0,
            variant,
            profile,
            blends: 0,
            plays: 0,
            started: false,
        }
    }

    pub fn dice(&self) -> Dice {
        Dice::new(self.seed, self.steps)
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
pub(crate) struct Pace {
    pub scale: f32,
    /// In the time outside it. May be infinite.
    pub left: f32,
}

impl Pace {
    pub const NORMAL: Self = Self { scale: 1.0, left: 0.0 };

    /// How much time passes inside while `dt` passes outside.
    #[inline]
    pub fn pass(&mut self, dt: f32) -> f32 {
        let slowed = dt.min(self.left);
        self.left -= slowed;
        slowed * self.scale + (dt - slowed)
    }
}

/// Where a sync group's leader was after the last step, for whoever joins or takes over.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Echo {
    pub time: f64,
    pub timeline: u16,
    /// Not 0 if the group had a member.
    pub live: u16,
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

    pub(crate) fn echo_word(&self, group: usize) -> usize {
        self.vocabulary.curve_word(self.vocabulary.curves.len()) + group * words_in::<Echo>()
    }

    pub(crate) fn pace_word(&self, slot: usize) -> usize {
        self.echo_word(self.sync_groups.len()) + slot * words_in::<Pace>()
    }

    pub(crate) fn procedural_word(&self) -> usize {
        self.pace_word(self.slots.len())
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
    pub tape: &'a [u32],
}

impl<'a> State<'a> {
    /// The records of the root node, and the montages.
    #[inline]
    pub fn split(self) -> (Reader<'a>, &'a [Play]) {
        tape::split(self.tape, self.header.plays)
    }
}

/// A state whose header and words can change in place. Only a step writes a tape.
pub(crate) struct StateMut<'a> {
    pub header: &'a mut Header,
    pub words: &'a mut [u32],
    pub tape: &'a [u32],
}

impl StateMut<'_> {
    pub fn as_ref(&self) -> State<'_> {
        State { header: self.header, words: self.words, tape: self.tape }
    }

    pub fn set_slot_pace(&mut self, graph: &Graph, slot: usize, pace: Pace) {
        tape::write(self.words, graph.pace_word(slot), pace);
        self.header.paced_slots |= 1 << slot;
    }
}
