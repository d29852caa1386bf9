//! A share of a frame's characters, and the programs that it keeps from one frame to the next.
//!
//! A character is a [`Record`], which changes only when its graph decides something, and an
//! [`Entry`], which is written in every frame. A crowd keeps each record at a numbered place under a
//! key, so a frame that is used again needs only the records whose keys have changed.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::encoding::digest;
use super::{InertialOffsets, Instance, Needs, Program, SharedSample};
use crate::asset::JointDetail;
use crate::error::{Error, Result};
use crate::limits;
use crate::math::Placement;
use crate::prefetch::{prefetch_at, prefetch_range};

/// A number for [`Batch::set_owner`] that no other caller in this process gets.
pub(crate) fn new_owner() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// What changes in every frame: where a character is, and how old its program is.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    pub position: Vec3,
    /// In seconds, or for a shared program the number of its pose.
    pub age: f32,
    pub rotation: [f32; 4],
    pub scale: f32,
    /// An index into its batch's records.
    pub record: u32,
}

impl Entry {
    #[inline]
    fn new(record: usize, placement: &Placement, age: f32) -> Self {
        let Placement { position, rotation, scale } = *placement;
        Self { position, age, rotation: rotation.to_array(), scale, record: record as u32 }
    }

    pub fn placement(&self) -> Placement {
        let rotation = Quat::from_array(self.rotation);
        Placement { position: self.position, rotation, scale: self.scale }
    }
}

/// The part of a record that shaders read as it is.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RecordHeader {
    pub hidden_parts: [u32; 2],
    pub tint: u32,
    pub slot: u32,
    /// The words of its instructions in the low half, and those of its morph targets in the high.
    pub lengths: u32,
    /// A [`JointDetail`] in the low bits, then the constants below.
    pub flags: u32,
    /// A digest of all that a held pose depends on but the ground, and otherwise 0.
    pub stamp: u32,
    /// Its placement's scale when it was written.
    pub scale: f32,
    pub motion_words: u32,
}

impl RecordHeader {
    pub const DETAIL: u32 = 3;
    /// Its normals need cofactors.
    pub const SHEARS: u32 = 4;
    /// Its entry is the same for as long as the record is.
    pub const AT_REST: u32 = 16;
    /// The packed [`Rounds`](super::Rounds) of its program are in the bits from here up.
    pub const ROUNDS_SHIFT: u32 = 8;
}

/// A character's program, and all of its [`Instance`] but the placement.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub header: RecordHeader,
    pub epoch: u32,
    /// Names its contents among those of its batch's owner. 0 if it is for one frame only.
    pub key: u64,
    pub asset: u32,
    /// Its room among its batch's words.
    start: u32,
    capacity: u32,
    /// Its inertial offsets, and the word of its program that says where an evaluator keeps them.
    pub offsets: Option<(usize, Arc<InertialOffsets>)>,
    pub shared: Option<SharedSample>,
}

impl Record {
    pub fn detail(&self) -> JointDetail {
        JointDetail::ALL[(self.header.flags & RecordHeader::DETAIL) as usize]
    }

    pub fn is_at_rest(&self) -> bool {
        self.header.flags & RecordHeader::AT_REST != 0
    }

    pub fn instruction_words(&self) -> usize {
        (self.header.lengths & 0xffff) as usize
    }

    /// How many words its instructions and its morph targets take.
    pub fn program_words(&self) -> usize {
        self.instruction_words() + (self.header.lengths >> 16) as usize
    }

    /// Its instructions, morph targets and motions, among its batch's words.
    pub fn words(&self) -> Range<usize> {
        let start = self.start as usize;
        start..start + self.program_words() + self.header.motion_words as usize
    }

    pub fn instance(&self, entry: &Entry) -> Instance {
        let [low, high] = self.header.hidden_parts.map(u64::from);
        Instance {
            slot: self.header.slot,
            epoch: self.epoch,
            asset: self.asset as usize,
            placement: entry.placement(),
            tint: self.header.tint.to_le_bytes(),
            hidden_parts: low | high << 32,
            detail: self.detail(),
            held: self.header.stamp != 0,
        }
    }
}

/// What is read of a record in every frame, apart from the rest so that it stays in cache.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    key: u64,
    /// Whether its record has inertial offsets or shared poses.
    is_special: bool,
    is_at_rest: bool,
}

/// A share of a frame's characters, which one thread fills.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The id of each of its frame's assets.
    asset_ids: Arc<[u64]>,
    /// Whose keys its records have, or 0 if it keeps none.
    pub(crate) owner: u64,
    /// Whether any record has had a key since it last forgot them.
    pub(crate) keeps_records: bool,
    places: Vec<Place>,
    pub(crate) records: Vec<Record>,
    pub(crate) words: Vec<u32>,
    pub(crate) needs: Needs,
    /// This frame's characters.
    pub(crate) entries: Vec<Entry>,
    /// The records of those that have inertial offsets.
    inertialized: Vec<u32>,
}

impl Batch {
    /// Adds a character, with a copy of its finished program.
    #[inline]
    pub fn push(&mut self, instance: &Instance, program: &Program) -> Result<()> {
        if !instance.placement.is_valid() || instance.slot as usize >= limits::CHARACTERS {
            return Err(refusal(instance));
        }
        let place = self.records.len();
        self.keep(place, 0, instance, program)?;
        self.push_kept(place, &instance.placement, 0.0);
        Ok(())
    }

    /// Empties it of characters. Its records stay, since an owner's are all of one asset.
    pub(super) fn begin(&mut self, asset_ids: &Arc<[u64]>) {
        if !Arc::ptr_eq(&self.asset_ids, asset_ids) {
            self.asset_ids = Arc::clone(asset_ids);
        }
        self.entries.clear();
        self.inertialized.clear();
    }

    pub(super) fn forget(&mut self) {
        self.owner = 0;
        self.keeps_records = false;
        self.places.clear();
        self.records.clear();
        self.words.clear();
        self.needs = Needs::default();
    }

    /// Forgets every place unless `owner`, which is from [`new_owner`], filled them.
    #[inline]
    pub(crate) fn set_owner(&mut self, owner: u64) {
        if self.owner != owner {
            self.forget();
            self.owner = owner;
        }
    }

    /// Whether `place` has the record that was kept under `key`.
    #[inline]
    pub(crate) fn holds(&self, place: usize, key: u64) -> bool {
        key != 0 && self.places.get(place).is_some_and(|place| place.key == key)
    }

    /// Starts to load the record at `place`.
    #[inline(always)]
    pub(crate) fn prefetch_record(&self, place: usize) {
        prefetch_at(&self.records, place);
        prefetch_at(&self.places, place);
    }

    /// The same for that record's words.
    #[inline(always)]
    pub(crate) fn prefetch_words(&self, place: usize) {
        if let Some(record) = self.records.get(place) {
            prefetch_range(&self.words, record.words());
        }
    }

    /// Starts to load the entry three characters after `index`, the record two after, and the next
    /// program. Each says where to find the one that follows it.
    #[inline(always)]
    pub(crate) fn prefetch_after(&self, index: usize) {
        prefetch_at(&self.entries, index + 3);
        if let Some([next, after]) = self.entries.get(index + 1..index + 3) {
            prefetch_at(&self.records, after.record as usize);
            self.prefetch_words(next.record as usize);
        }
    }

    /// Keeps a record at `place`. An owner changes the key whenever more than the placement changes.
    #[inline(always)]
    pub(crate) fn keep(
        &mut self,
        place: usize,
        key: u64,
        instance: &Instance,
        program: &Program,
    ) -> Result<()> {
        if self.asset_ids.get(instance.asset) != Some(&program.asset) {
            return Err(Program::unfit());
        }
        if place >= self.records.len() {
            self.add_places(place + 1);
        }
        self.needs = self.needs.union(program.needs);
        self.keeps_records |= key != 0;
        let detail = instance.detail.min(program.least_detail);
        let held = instance.held && !program.reads_placement && !program.moves();
        let record = &mut self.records[place];
        record.header = RecordHeader {
            hidden_parts: [instance.hidden_parts as u32, (instance.hidden_parts >> 32) as u32],
            tint: u32::from_le_bytes(instance.tint),
            slot: instance.slot,
            lengths: (program.length | (program.words.len() - program.length) << 16) as u32,
            flags: detail as u32
                | (u32::from(program.shears) * RecordHeader::SHEARS)
                | program.rounds.packed() << RecordHeader::ROUNDS_SHIFT,
            stamp: if held { stamp(program, detail, 0) } else { 0 },
            scale: instance.placement.scale,
            motion_words: program.motions.len() as u32,
        };
        record.epoch = instance.epoch;
        record.key = key;
        record.asset = instance.asset as u32;
        let is_special = program.offsets.is_some() || program.shared.is_some();
        // In most records both are `None`, and stay so.
        if is_special || self.places[place].is_special {
            record.offsets.clone_from(&program.offsets);
            record.shared = program.shared;
        }
        store_words(&mut self.words, record, program, self.owner != 0);
        self.places[place] = Place { key, is_special, is_at_rest: false };
        Ok(())
    }

    fn add_places(&mut self, count: usize) {
        self.records.resize_with(count, Record::default);
        self.places.resize(count, Place::default());
    }

    /// Adds the character that is kept at `place`, whose program is `age` seconds old. One that is
    /// for a single frame, or at rest, has no age.
    #[inline(always)]
    pub(crate) fn push_kept(&mut self, place: usize, placement: &Placement, age: f32) {
        let Place { key, is_special, is_at_rest } = self.places[place];
        let mut entry =
            Entry::new(place, placement, if key == 0 || is_at_rest { 0.0 } else { age });
        if is_special {
            entry.age = self.note_special(place, entry.age);
        }
        self.entries.push(entry);
    }

    /// Lists a record's inertial offsets as used. Returns its entry's age, or its shared pose.
    fn note_special(&mut self, place: usize, age: f32) -> f32 {
        let record = &self.records[place];
        self.inertialized.extend(record.offsets.as_ref().map(|_| place as u32));
        record.shared.map_or(age, |shared| shared.pose_at(age))
    }

    /// Keeps a character that stays as it is at age 0, where it is, for as long as its key does.
    pub(crate) fn keep_at_rest(
        &mut self,
        place: usize,
        key: u64,
        instance: &Instance,
        program: &Program,
    ) -> Result<()> {
        self.keep(place, key, instance, program)?;
        let age = program.shared.map_or(0.0, |shared| shared.pose_at(0.0));
        let entry = Entry::new(0, &instance.placement, age);
        let record = &mut self.records[place];
        record.header.flags |= RecordHeader::AT_REST;
        let placed = digest(bytemuck::cast_slice(&[entry]));
        record.header.stamp = stamp(program, record.detail(), placed);
        self.places[place].is_at_rest = true;
        Ok(())
    }

    /// Changes the epoch of the record at `place`, which only the CPU reads, and so needs no new key.
    pub(crate) fn set_epoch(&mut self, place: usize, epoch: u32) {
        self.records[place].epoch = epoch;
    }

    pub(crate) fn sort_by_place(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.record);
    }

    /// The index of the character that is kept at `place`. They must be sorted by place.
    pub(crate) fn find(&self, place: usize) -> Option<usize> {
        self.entries.binary_search_by_key(&place, |entry| entry.record as usize).ok()
    }

    /// Its characters, in order.
    #[inline]
    pub(crate) fn characters(&self) -> impl ExactSizeIterator<Item = (&Entry, &Record)> {
        self.entries.iter().map(|entry| (entry, &self.records[entry.record as usize]))
    }

    #[inline]
    pub(crate) fn character(&self, index: usize) -> (&Entry, &Record) {
        let entry = &self.entries[index];
        (entry, &self.records[entry.record as usize])
    }

    /// The inertial offsets that its characters read.
    #[cfg(any(feature = "gpu", feature = "gpu-31"))]
    pub(crate) fn used_offsets(&self) -> impl Iterator<Item = &Arc<InertialOffsets>> {
        let records = self.inertialized.iter().map(|&record| &self.records[record as usize]);
        records.filter_map(|record| Some(&record.offsets.as_ref()?.1))
    }
}

/// Copies a program into its record's room, which moves to the end of `words` if it is too small.
#[inline(always)]
fn store_words(words: &mut Vec<u32>, record: &mut Record, program: &Program, may_grow: bool) {
    let length = program.words.len() + program.motions.len();
    if length > record.capacity as usize {
        // Doubling keeps the room that records have left behind smaller than the room in use.
        let roomy = (length + length / 4).max(2 * record.capacity as usize);
        record.start = words.len() as u32;
        record.capacity = if may_grow { roomy } else { length } as u32;
        words.resize(words.len() + record.capacity as usize, 0);
    }
    let (own, motions) = words[record.words()].split_at_mut(program.words.len());
    own.copy_from_slice(&program.words);
    if !motions.is_empty() {
        motions.copy_from_slice(&program.motions);
    }
}

/// A digest of a program at a detail and of `more`, which is never 0.
fn stamp(program: &Program, detail: JointDetail, more: u64) -> u32 {
    (digest(&program.words) ^ more ^ program.asset << 3 ^ (detail as u64) << 1) as u32 | 1
}

#[cold]
fn refusal(instance: &Instance) -> Error {
    let (slot, limit) = (instance.slot, limits::CHARACTERS);
    Error::Argument(if slot as usize >= limit {
        format!("slot {slot} is over the limit of {limit} characters")
    } else {
        format!("slot {slot} needs a finite placement with a unit rotation and a positive scale")
    })
}
