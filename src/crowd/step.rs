//! Updating the crowd, and the results of an update.

use std::sync::Arc;

use rayon::prelude::*;

use super::block::{BLOCK_SIZE, Block};
use super::library::KindEntry;
use super::schedule::Places;
use super::tiles::{by_kind, tile_length};
use super::update::Tick;
use super::{CharacterId, Crowd, PendingEvent, RequestId, is_worth_sharing};
use crate::graph::compiled::Symbols;
use crate::graph::{EventKind, GraphEvent, RootMotion};
use crate::{Error, Result, limits};

/// The events and root motion of one [`Crowd::update`].
///
/// The host owns it, so the crowd can be changed while it is read. Use one again and again: it
/// allocates only while it grows.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// What happened since the update before.
    pending: Vec<PendingEvent>,
    /// One for each block.
    reports: Vec<Report>,
    /// The library's, at the update.
    pub(super) revision: u64,
}

/// What one block has to report.
#[derive(Clone, Debug, Default)]
pub(super) struct Report {
    pub events: Vec<(CharacterId, GraphEvent)>,
    /// Each with its character's place in the block.
    pub root_motions: Vec<(CharacterId, RootMotion, u8)>,
    /// The places that may have root motion.
    pub moved: Places,
    pub stepped: usize,
    /// The names in its events.
    symbols: Option<Arc<Symbols>>,
}

/// Something that happened to a character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("AnimNotify", "AnimationEvent"))]
pub struct Event<'a> {
    /// Whom it happened to. The character may have been despawned.
    pub character: CharacterId,
    /// What happened.
    pub kind: EventKind,
    /// The notify, sound, window, montage, state or stance.
    pub name: &'a str,
    /// More about it, as its [`EventKind`] says. May be empty.
    pub detail: &'a str,
    /// The weight of the clip or montage that it came from.
    pub weight: f32,
    /// Whether that was on its way out.
    pub fading_out: bool,
    /// The request that it stems from.
    pub request: Option<RequestId>,
    /// That request's [cause](super::Request::cause), or 0.
    pub cause: u32,
}

impl<'a> Event<'a> {
    fn new(character: CharacterId, fired: &GraphEvent, symbols: &'a Symbols) -> Self {
        Self {
            character,
            kind: fired.kind,
            name: symbols.name(fired.name),
            detail: symbols.name(fired.detail),
            weight: fired.weight,
            fading_out: fired.fading_out,
            request: (fired.request != 0).then_some(RequestId(fired.request)),
            cause: fired.cause,
        }
    }
}

impl Step {
    /// A step in which nothing happened.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every event, character by character. Their order is the same on any number of threads.
    pub fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let pending =
            self.pending.iter().map(|own| Event::new(own.character, &own.fired, &own.symbols));
        let named =
            self.reports.iter().filter_map(|own| Some((&own.events, own.symbols.as_ref()?)));
        pending.chain(named.flat_map(|(events, symbols)| {
            events.iter().map(|(character, fired)| Event::new(*character, fired, symbols))
        }))
    }

    /// The root motion of each character that has any.
    pub fn root_motions(&self) -> impl Iterator<Item = (CharacterId, RootMotion)> {
        self.reports.iter().flat_map(|report| &report.root_motions).map(|own| (own.0, own.1))
    }

    /// How many characters ran their graphs. The others were between turns, or at rest.
    pub fn stepped(&self) -> usize {
        self.reports.iter().map(|report| report.stepped).sum()
    }

    pub(super) fn root_motions_of(&self, block: usize) -> &[(CharacterId, RootMotion, u8)] {
        self.reports.get(block).map_or(&[], |report| &report.root_motions)
    }

    pub(super) fn moved_in(&self, block: usize) -> Places {
        self.reports.get(block).map_or(0, |report| report.moved)
    }
}

impl Report {
    /// Empties it, with room for a usual update.
    #[inline]
    fn begin(&mut self, symbols: &Arc<Symbols>) {
        if !self.symbols.as_ref().is_some_and(|own| Arc::ptr_eq(own, symbols)) {
            self.symbols = Some(Arc::clone(symbols));
        }
        self.events.clear();
        self.events.reserve(4 * BLOCK_SIZE);
        self.root_motions.clear();
        self.root_motions.reserve(BLOCK_SIZE);
    }
}

impl Crowd {
    /// Moves every character on by `dt` seconds, on all of rayon's threads, and fills `step`.
    ///
    /// The same inputs and seeds give the same results, bit for bit, on any number of threads.
    #[doc(alias("tick", "NativeUpdateAnimation"))]
    pub fn update(&mut self, dt: f32, step: &mut Step) -> Result<()> {
        if !(dt.is_finite() && dt >= 0.0) {
            return Err(Error::Argument(format!(
                "a step of {dt} s: it must be finite and not negative"
            )));
        }
        self.follow_sockets_for_update();
        self.decide_pairs(dt);
        step.reports.resize_with(self.blocks.len(), Report::default);
        step.revision = self.library.revision;
        step.pending.clear();
        step.pending.reserve(4 * BLOCK_SIZE);
        if self.pending_events.is_empty() {
            // Gives back what a mass despawn took.
            self.pending_events.shrink_to(32 * BLOCK_SIZE);
        }
        step.pending.append(&mut self.pending_events);
        let start = self.library.now;
        let end = start.next(dt);
        self.library.now = end;
        let loop_marks = (limits::LOOP_EVENTS_A_STEP / self.len().max(1)).min(limits::LOOPS_A_STEP);
        let (entries, reports) = (&self.library.entries, &mut step.reports[..]);
        let ground = self.library.ground.as_deref();
        let update = |block: &mut Block, report: &mut Report| {
            let KindEntry { graph, symbols, .. } = &entries[block.kind];
            if block.schedule.occupied != 0 {
                report.begin(symbols);
                return block.update(&Tick { graph, ground, start, end, dt, loop_marks }, report);
            }
            *report = Report::default();
            if !block.records.is_empty() {
                block.release(graph);
            }
        };
        let tile = |(blocks, reports): (&mut [Block], &mut [Report])| {
            by_kind(blocks).for_each(|at| update(&mut blocks[at], &mut reports[at]));
        };
        let (length, blocks) = (tile_length(self.blocks.len()), &mut self.blocks[..]);
        match is_worth_sharing(blocks.len()) {
            true => {
                blocks.par_chunks_mut(length).zip(reports.par_chunks_mut(length)).for_each(tile)
            }
            false => blocks.chunks_mut(length).zip(reports.chunks_mut(length)).for_each(tile),
        }
        self.forget_ended_pairs();
        Ok(())
    }
}
