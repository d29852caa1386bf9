//! Characters are kept in blocks of one kind. A block is the work that one thread takes at a time.

use std::cell::RefCell;
use std::ops::Range;

use super::held::Held;
use super::spheres::SphereCache;
use super::step::Report;
use super::{Character, CharacterId, CharacterMut, Library};
use crate::Placement;
use crate::blueprint::compiled::Graph;
use crate::graph::procedural::{self, Before, Inertia, Passage, Stepped};
use crate::graph::{self, Command, Header, Inputs, RootMotion, State, StateMut, Stepper};
use crate::program::HeightField;

pub(super) const SEATS: usize = 128;
/// Room for each character's tape at first, which few graphs outgrow.
const TAPE_WORDS: usize = 96;

#[derive(Debug)]
pub(super) struct Block {
    /// An index into the library.
    pub kind: usize,
    pub seats: Vec<Seat>,
    /// How many words each seat has.
    pub stride: usize,
    pub words: Vec<u32>,
    /// Every seat's tape, end to end. A step closes the gaps that despawning leaves.
    pub tapes: Vec<u32>,
    /// What the host has asked since the last step, with the seat that it asked it of.
    pub inbox: Vec<(u8, Command)>,
    pub inertia: Inertia,
    pub held: Held,
    pub spheres: SphereCache,
}

#[derive(Debug)]
pub(super) struct Seat {
    pub placement: Placement,
    pub header: Header,
    pub id: CharacterId,
    pub tape: Range<u32>,
    /// Changes whenever last frame's pose is to be forgotten.
    pub epoch: u32,
    /// Its own, which multiplies its variant's.
    pub tint: [u8; 3],
}

impl Seat {
    pub fn is_taken(&self) -> bool {
        self.id.generation % 2 == 1
    }

    #[inline]
    fn tape_in<'a>(&self, tapes: &'a [u32]) -> &'a [u32] {
        &tapes[self.tape.start as usize..self.tape.end as usize]
    }
}

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Workspace {
    pub stepper: Stepper,
    tapes: Vec<u32>,
    commands: Vec<Command>,
    before: Before,
}

thread_local! {
    pub(super) static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

impl Block {
    pub fn new(kind: usize, graph: &Graph) -> Self {
        Self {
            kind,
            seats: Vec::with_capacity(SEATS),
            stride: graph.words(),
            words: Vec::with_capacity(SEATS * graph.words()),
            tapes: Vec::with_capacity(SEATS * TAPE_WORDS),
            inbox: Vec::with_capacity(SEATS),
            inertia: Inertia::default(),
            held: Held::default(),
            spheres: SphereCache::default(),
        }
    }

    #[inline]
    pub fn words_of(&self, seat: usize) -> Range<usize> {
        seat * self.stride..(seat + 1) * self.stride
    }

    #[inline]
    pub fn character<'a>(&'a self, library: &'a Library, index: usize) -> Character<'a> {
        let seat = &self.seats[index];
        let state = State {
            header: &seat.header,
            words: &self.words[self.words_of(index)],
            tape: seat.tape_in(&self.tapes),
        };
        Character {
            library,
            entry: &library.entries[self.kind],
            seat,
            state,
            offsets: self.inertia.of(index),
        }
    }

    #[inline]
    pub fn character_mut<'a>(&'a mut self, library: &'a Library, index: usize) -> CharacterMut<'a> {
        self.spheres.forget();
        let words = self.words_of(index);
        let seat = &mut self.seats[index];
        let (words, tape, inbox) =
            (&mut self.words[words], seat.tape_in(&self.tapes), &mut self.inbox);
        CharacterMut {
            library,
            entry: &library.entries[self.kind],
            seat,
            words,
            tape,
            inbox,
            offsets: self.inertia.of(index),
            index: index as u8,
        }
    }

    pub fn characters<'a>(&'a self, library: &'a Library) -> impl Iterator<Item = Character<'a>> {
        let taken = (0..self.seats.len()).filter(|&seat| self.seats[seat].is_taken());
        taken.map(move |seat| self.character(library, seat))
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
        let mut passages = [(0.0, false); SEATS];
        for (index, seat, words) in taken(&mut self.seats, &mut self.words, self.stride) {
            let fresh = !seat.header.started;
            let state = StateMut { header: &mut seat.header, words, tape: &[] };
            passages[index] = (graph::begin(graph, state, &seat.placement, dt), fresh);
        }
        self.step(graph, &passages, work, report);
        if graph.procedural.fields.is_empty() {
            return;
        }
        for (index, seat, words) in taken(&mut self.seats, &mut self.words, self.stride) {
            let (dt, fresh) = passages[index];
            let passage = Passage { dt, fresh, placement: &seat.placement, ground };
            procedural::advance(graph, &seat.header, words, passage);
        }
    }

    #[inline(never)]
    fn step(
        &mut self,
        graph: &Graph,
        passages: &[(f32, bool); SEATS],
        work: &mut Workspace,
        report: &mut Report,
    ) {
        let Workspace { stepper, tapes, commands, before } = work;
        tapes.clear();
        self.inbox.sort_unstable_by_key(|letter| letter.0);
        let (mut inbox, inertializes) = (&self.inbox[..], graph.procedural.inertia.is_some());
        for (index, seat, words) in taken(&mut self.seats, &mut self.words, self.stride) {
            commands.clear();
            while let [(to, command), rest @ ..] = inbox
                && usize::from(*to) == index
            {
                commands.push(*command);
                inbox = rest;
            }
            let (tape, start, dt) = (seat.tape_in(&self.tapes), tapes.len(), passages[index].0);
            let (state, placement) =
                (StateMut { header: &mut seat.header, words, tape }, &seat.placement);
            if inertializes {
                before.remember(graph, state.as_ref());
            }
            let outcome = stepper.step(graph, state, Inputs { dt, placement, commands }, tapes);
            seat.tape = start as u32..tapes.len() as u32;
            let inertialize = outcome.inertialize;
            if inertializes && (inertialize > 0.0 || self.inertia.of(index).is_some()) {
                let state = StateMut { header: &mut seat.header, words, tape: &tapes[start..] };
                let stepped = Stepped { state, old_tape: tape, placement, dt, inertialize };
                before.settle(graph, stepper, stepped, &mut self.inertia, index);
            }
            for &event in &stepper.events {
                report.events.push((seat.id, event));
            }
            if outcome.root_motion != RootMotion::default() {
                let mut motion = outcome.root_motion;
                motion.translation *= graph.variants[usize::from(seat.header.variant)].scale;
                report.root_motions.push((seat.id, motion));
            }
        }
        self.inbox.clear();
        self.tapes.clear();
        self.tapes.extend_from_slice(tapes);
    }
}

/// Each seat that has a character, with its index and its words.
#[inline]
fn taken<'a>(
    seats: &'a mut [Seat],
    mut words: &'a mut [u32],
    stride: usize,
) -> impl Iterator<Item = (usize, &'a mut Seat, &'a mut [u32])> {
    seats.iter_mut().enumerate().filter_map(move |(index, seat)| {
        let own = words.split_off_mut(..stride)?;
        seat.is_taken().then_some((index, seat, own))
    })
}
