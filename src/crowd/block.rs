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
use crate::graph::{Command, Header, Inputs, RootMotion, State, StateMut, Stepper};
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

#[derive(Clone, Debug)]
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

    pub fn update(
        &mut self,
        graph: &Graph,
        ground: Option<&HeightField>,
        dt: f32,
        work: &mut Workspace,
        report: &mut Report,
    ) {
        let Workspace { stepper, tapes, commands, before } = work;
        tapes.clear();
        self.inbox.sort_unstable_by_key(|letter| letter.0);
        let mut inbox = self.inbox.drain(..).peekable();
        for (index, seat) in self.seats.iter_mut().enumerate().filter(|(_, seat)| seat.is_taken()) {
            commands.clear();
            while let Some((_, command)) = inbox.next_if(|letter| usize::from(letter.0) == index) {
                commands.push(command);
            }
            let (tape, start) = (seat.tape_in(&self.tapes), tapes.len());
            let words = &mut self.words[index * self.stride..][..self.stride];
            let fresh = !seat.header.started;
            let state = StateMut { header: &mut seat.header, words, tape };
            if graph.procedural.inertia.is_some() {
                before.remember(graph, state.as_ref());
            }
            let outcome = stepper.step(
                graph,
                state,
                Inputs { dt, placement: &seat.placement, commands },
                tapes,
            );
            seat.tape = start as u32..tapes.len() as u32;
            if !graph.procedural.fields.is_empty() {
                let placement = &seat.placement;
                if graph.procedural.inertia.is_some() {
                    let state = StateMut { header: &mut seat.header, words, tape: &tapes[start..] };
                    let stepped = Stepped { state, old_tape: tape, placement, outcome };
                    before.settle(graph, stepper, stepped, &mut self.inertia, index);
                }
                let passage = Passage { dt: outcome.dt, fresh, placement, ground };
                procedural::advance(graph, &seat.header, words, passage);
            }
            report.events.extend(stepper.events.iter().map(|&event| (seat.id, event)));
            if outcome.root_motion != RootMotion::default() {
                let mut motion = outcome.root_motion;
                motion.translation *= graph.variants[usize::from(seat.header.variant)].scale;
                report.root_motions.push((seat.id, motion));
            }
        }
        self.tapes.clear();
        self.tapes.extend_from_slice(tapes);
    }
}
