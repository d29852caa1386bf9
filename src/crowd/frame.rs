//! Writes each character's pose program into a frame.
//!
//! A frame remembers the program at each place of each block, under a key. So a sleeping character's
//! program is written once, and later frames add only its placement and its age.

use std::cell::RefCell;

use rayon::prelude::*;

use super::block::{BLOCK_SIZE, Block, CharacterRecord, LOOKAHEAD};
use super::detail::ViewCuller;
use super::held::HeldProgram;
use super::schedule::{PlaceList, Places, each, has, select};
use super::tiles::{by_kind, tile_length};
use super::{Character, Crowd, Detail, DetailLevel, Library, is_worth_sharing};
use crate::graph::expression::Reads;
use crate::graph::procedural::ProceduralLod;
use crate::program::{Batch, Frame, Instance, Program};
use crate::{Placement, Result};

thread_local! {
    pub(super) static PROGRAM: RefCell<Program> = RefCell::default();
}

impl Crowd {
    /// Describes to an evaluator the pose of every character that `detail` asks for, on all of
    /// rayon's threads.
    ///
    /// Use one frame again and again, or two in turn: only the programs that have changed since a
    /// frame was last written are written again.
    ///
    /// It can be skipped, or repeated, with no effect on any update or query. Only a character at a
    /// reduced rate depends on earlier calls: it keeps the first pose written since its turn came.
    pub fn write_frame(&self, detail: &Detail, frame: &mut Frame) -> Result<()> {
        let (culler, library) = (ViewCuller::new(detail)?, &self.library);
        frame.set_ground(library.ground.clone());
        let batches = frame.begin_kept(&library.assets, self.blocks.len());
        let write = |index: usize, batch: &mut Batch| {
            let block = &self.blocks[index];
            let free = block.schedule.occupied & !self.blocks.attachments.in_block(index);
            batch.set_owner(block.owner);
            PROGRAM.with_borrow_mut(|program| {
                let mut writer = BlockWriter { library, block, batch, program };
                match culler.is_plain() {
                    true => writer.write_all(free),
                    false => writer.write_seen(free, &culler),
                }
            })
        };
        let length = tile_length(self.blocks.len());
        let tile = |(tile, batches): (usize, &mut [Batch])| {
            let blocks = &self.blocks[tile * length..][..batches.len()];
            by_kind(blocks).try_for_each(|at| write(tile * length + at, &mut batches[at]))
        };
        match is_worth_sharing(self.blocks.len()) {
            true => batches.par_chunks_mut(length).enumerate().try_for_each(tile)?,
            false => batches.chunks_mut(length).enumerate().try_for_each(tile)?,
        }
        #[cfg(feature = "inspector")]
        if let Some(stand_in) = self.stand_in.upgrade() {
            return self.finish_with_stand_in(&stand_in, &culler, frame);
        }
        self.write_attached(&culler, frame)
    }
}

/// How finely one character is posed.
#[derive(Clone, Copy)]
struct Lod {
    level: DetailLevel,
    procedural: ProceduralLod,
}

impl Lod {
    const FULL: Self = Self { level: DetailLevel::new(0.0), procedural: ProceduralLod::ALL };

    /// Names a program among all that a place has had. It is never 0.
    #[inline(always)]
    fn key(&self, record: &CharacterRecord) -> u64 {
        // A float from 0 to 1 fits in 30 bits. No such float has them all set, so that means shared.
        let legs = if self.level.shared { (1 << 30) - 1 } else { self.procedural.legs.to_bits() };
        let lod =
            u64::from(legs) << 3 | u64::from(self.procedural.face) << 2 | self.level.joints as u64;
        1 << 63 | u64::from(record.version) << 33 | lod
    }
}

/// What can change about a sleeping character while its program is kept.
#[derive(Clone, Copy, PartialEq)]
enum Changes {
    Pose,
    /// Only where it is, as with a still character that is carried.
    Placement,
    Nothing,
}

pub(super) struct BlockWriter<'a> {
    pub library: &'a Library,
    pub block: &'a Block,
    pub batch: &'a mut Batch,
    pub program: &'a mut Program,
}

impl<'a> BlockWriter<'a> {
    /// Writes the programs that have changed, and then everyone's entries.
    #[inline(never)]
    fn write_all(&mut self, places: Places) -> Result<()> {
        let (block, leans) = (self.block, self.leans());
        let is_kept = |place: usize| self.batch.holds(place, Lod::FULL.key(&block.records[place]));
        let outdated = select(places & block.schedule.asleep(), |place| !is_kept(place));
        let changed = PlaceList::new(outdated | places & block.schedule.awake);

        changed.iter().take(LOOKAHEAD).for_each(|&place| self.prefetch(place.into()));
        for (nth, &place) in changed.iter().enumerate() {
            if let Some(&later) = changed.get(nth + LOOKAHEAD) {
                self.prefetch(later.into());
            }
            if let Some(&next) = changed.get(nth + 1) {
                block.prefetch_nodes(next.into());
                self.batch.prefetch_words(next.into());
            }
            self.write_program(place.into(), &Lod::FULL)?;
        }
        let any_asleep = places & block.schedule.asleep() != 0;
        each(places).for_each(|place| self.push(place, leans, any_asleep));
        Ok(())
    }

    #[inline(always)]
    fn prefetch(&self, place: usize) {
        self.block.prefetch_words(place);
        self.batch.prefetch_record(place);
    }

    fn write_seen(&mut self, places: Places, culler: &ViewCuller) -> Result<()> {
        let Self { library, block, .. } = *self;
        let (mut held, diagonal) = (block.held.lock(), library.assets[block.kind].diagonal());
        let (leans, resting) = (self.leans(), block.schedule.asleep() & block.schedule.still);
        for place in each(places) {
            let Placement { position, scale, .. } = upright(&block.records[place]);
            let sees = |radius| culler.sees(position, radius);
            if !(sees(0.0) || block.character(library, place).subject().may_be_seen(sees)) {
                continue;
            }
            let (level, procedural) = culler.level(position, diagonal * scale);
            if level.period == 1 || level.shared || has(resting, place) {
                let lod = Lod { level, procedural };
                let is_kept = self.batch.holds(place, lod.key(&block.records[place]));
                if !is_kept || has(block.schedule.awake, place) {
                    self.write_program(place, &lod)?;
                }
                self.push(place, leans, true);
                continue;
            }
            self.write_held(place, &block.records[place], &Lod { level, procedural }, &mut held)?;
        }
        Ok(())
    }

    /// Adds an attached character, if it is seen. `record` is its own, moved to where it is drawn.
    pub fn write_attached(
        &mut self,
        place: usize,
        record: &CharacterRecord,
        culler: &ViewCuller,
    ) -> Result<()> {
        let (block, character) = (self.block, self.character(place, record));
        let (graph, Placement { position, scale, .. }) = (&character.entry.graph, upright(record));
        let sees = |radius| culler.sees(position, radius);
        if !(sees(0.0) || character.subject().may_be_seen(sees)) {
            return Ok(());
        }
        let (level, procedural) = culler.level(position, graph.asset.diagonal() * scale);
        let (lod, is_still) = (Lod { level, procedural }, has(block.schedule.still, place));
        let can_keep = has(block.schedule.asleep(), place)
            && !graph.dependencies.appearance.intersects(Reads::PLACEMENT);
        let (key, changes) =
            (lod.key(record), if is_still { Changes::Placement } else { Changes::Pose });
        if level.period > 1 && !level.shared && !(can_keep && is_still) {
            self.write_held(place, record, &lod, &mut block.held.lock())
        } else if can_keep
            && (self.batch.holds(place, key) || self.keep(place, record, key, &lod, changes)?)
        {
            let age = if is_still { 0.0 } else { self.age(record) };
            self.batch.set_epoch(place, record.epoch);
            self.batch.push_kept(place, &character.drawn_placement(), age);
            Ok(())
        } else {
            self.write_for_one_frame(place, record, &lod)?;
            self.batch.push_kept(place, &character.drawn_placement(), 0.0);
            Ok(())
        }
    }

    #[inline(always)]
    fn character<'r>(&self, place: usize, record: &'r CharacterRecord) -> Character<'r>
    where
        'a: 'r,
    {
        Character { record, ..self.block.character(self.library, place) }
    }

    /// Seconds of a sleeping character's own time since its last update.
    #[inline(always)]
    fn age(&self, record: &CharacterRecord) -> f32 {
        (self.library.now.seconds_since(record.updated_at) * f64::from(record.time_scale)) as f32
    }

    /// Adds a character with the program from when its turn at a reduced rate last came.
    #[inline(always)]
    fn write_held(
        &mut self,
        place: usize,
        record: &CharacterRecord,
        lod: &Lod,
        held: &mut Vec<HeldProgram>,
    ) -> Result<()> {
        let character = self.character(place, record);
        let instance = Instance { held: true, ..character.instance(lod.level) };
        held.resize_with(BLOCK_SIZE, HeldProgram::new);
        let program = held[place].get(&character, lod.level.period, lod.procedural)?;
        self.batch.keep(place, 0, &instance, program)?;
        self.batch.push_kept(place, &character.drawn_placement(), 0.0);
        Ok(())
    }

    /// Whether the kind's drawn rotation can differ from its placement's.
    fn leans(&self) -> bool {
        self.library.entries[self.block.kind].graph.procedural.legs().any(|legs| legs.lean > 0.0)
    }

    /// Writes a character's program: one that lasts if it sleeps, or else one for this frame.
    #[inline(always)]
    fn write_program(&mut self, place: usize, lod: &Lod) -> Result<()> {
        let (schedule, record) = (&self.block.schedule, &self.block.records[place]);
        if !has(schedule.awake, place) {
            let changes = if has(schedule.still, place) { Changes::Nothing } else { Changes::Pose };
            if self.keep(place, record, lod.key(record), lod, changes)? {
                return Ok(());
            }
        }
        self.write_for_one_frame(place, record, lod)
    }

    /// Adds a character whose program the batch has.
    #[inline(always)]
    fn push(&mut self, place: usize, leans: bool, may_sleep: bool) {
        let record = &self.block.records[place];
        let placement = match leans {
            true => self.leaning(place),
            false => upright(record),
        };
        self.batch.push_kept(place, &placement, if may_sleep { self.age(record) } else { 0.0 });
    }

    #[inline(never)]
    fn leaning(&self, place: usize) -> Placement {
        self.block.character(self.library, place).drawn_placement()
    }

    #[inline(always)]
    fn write_for_one_frame(
        &mut self,
        place: usize,
        record: &CharacterRecord,
        lod: &Lod,
    ) -> Result<()> {
        let character = self.character(place, record);
        match lod.level.shared.then(|| character.subject().heaviest_clip()).flatten() {
            Some(clip) => self.program.write_shared(&character.entry.graph.asset, clip)?,
            None => character.write(lod.procedural, self.program)?,
        }
        self.batch.keep(place, 0, &character.instance(lod.level), self.program)
    }

    /// Writes the program that serves until a sleeping character wakes. Returns false if there is none.
    #[inline(never)]
    fn keep(
        &mut self,
        place: usize,
        record: &CharacterRecord,
        key: u64,
        lod: &Lod,
        changes: Changes,
    ) -> Result<bool> {
        if self.block.held.cannot_move(place, key) {
            return Ok(false);
        }
        let character = self.character(place, record);
        let (subject, has_field) =
            (character.subject().at_last_update(), self.library.ground.is_some());
        match lod.level.shared.then(|| subject.heaviest_clip()).flatten() {
            Some(clip) => self.program.write_shared(&subject.graph.asset, clip)?,
            None if changes != Changes::Pose => {
                subject.write_still_or_rest(lod.procedural, has_field, self.program)?
            }
            None if subject.write_moving(lod.procedural, has_field, self.program) => {}
            None => {
                self.block.held.set_cannot_move(place, key);
                return Ok(false);
            }
        }
        let instance =
            Instance { held: changes == Changes::Placement, ..character.instance(lod.level) };
        match changes {
            Changes::Nothing => {
                let instance = Instance { placement: character.drawn_placement(), ..instance };
                self.batch.keep_at_rest(place, key, &instance, self.program)?
            }
            _ => self.batch.keep(place, key, &instance, self.program)?,
        }
        Ok(true)
    }
}

/// A character's placement at its variant's size.
#[inline(always)]
fn upright(record: &CharacterRecord) -> Placement {
    let scale = (record.placement.scale * record.size).clamp(f32::MIN_POSITIVE, f32::MAX);
    Placement { scale, ..record.placement }
}

impl Character<'_> {
    /// Writes the program of its pose in full detail, which prints as text.
    #[inline]
    pub fn write_program(&self, program: &mut Program) -> Result<()> {
        self.subject().write_still(ProceduralLod::ALL, self.library.ground.is_some(), program)
    }

    /// Writes its pose as it is now, awake or not.
    #[inline(always)]
    pub(super) fn write(&self, lod: ProceduralLod, program: &mut Program) -> Result<()> {
        self.subject().write_still_or_rest(lod, self.library.ground.is_some(), program)
    }

    /// Its placement is upright. An entry has the one that is drawn.
    #[inline(always)]
    pub(super) fn instance(&self, level: DetailLevel) -> Instance {
        Instance {
            epoch: self.record.epoch,
            placement: upright(self.record),
            tint: self.look().tinted(self.tint),
            hidden_parts: self.hidden_parts(),
            detail: level.joints,
            ..Instance::new(self.record.id.index, self.entry.kind.index as usize)
        }
    }
}
