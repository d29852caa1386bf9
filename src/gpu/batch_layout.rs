//! What a plan needs to know of one batch: each character's palette, group shape and size.
//!
//! Batches are laid out in parallel. That leaves the plan a few runs of each to place, so no step
//! on one thread visits every character.

use std::ops::Range;

use super::heap::{Contents, KeptRecord, RecordHeap};
use super::inputs::{Inputs, Sharing};
use super::pages::{Allocation, Pages};
use super::upload::{RECORD_WORDS, TILTED_WORDS, UPRIGHT_WORDS};
use crate::error::Result;
use crate::program::{Batch, Entry, Record};

/// One workgroup expands a run, with a thread to a character.
pub(super) const MOST_IN_A_RUN: usize = 32;

/// One character of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Member {
    /// Among the batch's entries.
    pub index: u32,
    pub slot: u32,
    shape: u32,
    /// Its own palette, or the first of its clip's shared ones.
    pub allocation: Allocation,
    /// Of its record and whatever comes with that. 0 if the device has the record.
    pub record_words: u32,
    program_words: u16,
    /// Of its entry. 0 if it is at rest.
    pub entry_words: u8,
    /// It was posed, where it is now, in the evaluator's last frame.
    pub continues: bool,
    /// Its record is in the heap, or is to be copied there.
    pub is_kept: bool,
}

/// Characters of one batch, group shape and page.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub batch: usize,
    /// Among the layout's members.
    pub members: Range<usize>,
    pub shape: usize,
    pub page: usize,
    pub program_words: u64,
    pub entry_words: u64,
    pub record_words: u64,
    /// The entries that it needs in the slot table, or 0 if there is no table.
    pub slots: u64,
}

#[derive(Debug, Default)]
pub(super) struct BatchLayout {
    batch: usize,
    /// How many characters the frame has before this batch.
    pub first: usize,
    pub members: Vec<Member>,
    pub runs: Vec<Run>,
    /// For each of the batch's records.
    pub kept: Vec<KeptRecord>,
    /// The heap that `kept` is of, and the owner of the batch whose keys it has.
    heap: u64,
    owner: u64,
    has_slot_table: bool,
    /// Members that have no palette yet.
    unallocated: Vec<usize>,
    /// Records that need more room in the heap, each with its words.
    outgrown: Vec<(u32, u32)>,
}

impl BatchLayout {
    /// Does all that needs no new room in the pages or the heap. [`finish`](Self::finish) does the rest.
    pub fn start(&mut self, inputs: &Inputs, pages: &Pages, heap: u64, index: usize) -> Result<()> {
        let batch = &inputs.frame.batches()[index];
        self.batch = index;
        self.has_slot_table = inputs.variant.outputs.slot_table && inputs.sharing != Sharing::Write;
        self.follow(batch, heap);
        self.members.clear();
        self.members.reserve(batch.entries.len());
        self.unallocated.clear();
        self.outgrown.clear();
        for (index, (entry, record)) in batch.characters().enumerate() {
            let shape = inputs.shape_of(record);
            let mut member = Member {
                index: index as u32,
                slot: record.header.slot,
                shape: shape as u32,
                program_words: record.program_words() as u16,
                entry_words: entry_words(entry, record) as u8,
                ..Member::default()
            };
            if let Some((allocation, continues)) =
                find_palette(inputs, pages, shape, entry, record)?
            {
                (member.allocation, member.continues) = (allocation, continues);
                self.plan_record(inputs, entry, record, &mut member);
            } else {
                self.unallocated.push(index);
            }
            self.members.push(member);
        }
        if self.unallocated.is_empty() {
            self.sort_into_runs();
        }
        Ok(())
    }

    /// Allocates palettes and room in the heap, which only one thread at a time can do.
    pub fn finish(
        &mut self,
        inputs: &Inputs,
        pages: &mut Pages,
        heap: &mut RecordHeap,
    ) -> Result<()> {
        let batch = &inputs.frame.batches()[self.batch];
        for at in 0..self.unallocated.len() {
            let index = self.unallocated[at];
            let (entry, record) = batch.character(index);
            let mut member = self.members[index];
            member.allocation = allocate_palette(inputs, pages, member.shape as usize, record)?;
            self.plan_record(inputs, entry, record, &mut member);
            self.members[index] = member;
        }
        if !self.unallocated.is_empty() {
            self.sort_into_runs();
        }
        for &(record, words) in &self.outgrown {
            heap.grow(&mut self.kept[record as usize], words);
        }
        Ok(())
    }

    /// Forgets whatever was kept in another heap or for another owner.
    fn follow(&mut self, batch: &Batch, heap: u64) {
        if std::mem::replace(&mut self.heap, heap) != heap {
            self.kept.clear();
        }
        if std::mem::replace(&mut self.owner, batch.owner) != batch.owner {
            self.kept.iter_mut().for_each(KeptRecord::forget);
        }
        if batch.keeps_records && self.kept.len() < batch.records.len() {
            self.kept.resize(batch.records.len(), KeptRecord::default());
        }
    }

    /// Decides whether a member's record is uploaded, and whether the device keeps it.
    #[inline]
    fn plan_record(
        &mut self,
        inputs: &Inputs,
        entry: &Entry,
        record: &Record,
        member: &mut Member,
    ) {
        let offsets = inputs.offsets(record);
        let attached = inputs.attached_words(member.shape as usize, offsets);
        let resting = if record.is_at_rest() { TILTED_WORDS } else { 0 };
        let words = (RECORD_WORDS + record.words().len() + resting) as u32;
        member.record_words = words + attached as u32;
        member.is_kept = record.key != 0 && attached == 0;
        if !member.is_kept {
            return;
        }
        let contents = Contents {
            key: record.key,
            scale: record.header.scale.to_bits(),
            palette: member.allocation.palette,
            bounds: member.allocation.record,
            offsets: offsets.and_then(|(_, address)| address).unwrap_or(0),
        };
        let kept = &mut self.kept[entry.record as usize];
        if words > kept.capacity {
            kept.forget();
            self.outgrown.push((entry.record, words));
        }
        if kept.holds(contents, inputs.progress) {
            member.record_words = 0;
        }
    }

    fn sort_into_runs(&mut self) {
        let key =
            |member: &Member| u64::from(member.allocation.page) << 32 | u64::from(member.shape);
        self.members.sort_unstable_by_key(|member| (key(member), member.index));
        self.runs.clear();
        let mut start = 0;
        for alike in self.members.chunk_by(|a, b| key(a) == key(b)) {
            for length in alike.chunks(MOST_IN_A_RUN).map(<[_]>::len) {
                self.runs.push(self.run(start..start + length));
                start += length;
            }
        }
    }

    /// The run of these members, which must be alike and at least one.
    pub fn run(&self, range: Range<usize>) -> Run {
        let members = &self.members[range.clone()];
        let mut run = Run {
            batch: self.batch,
            members: range,
            shape: members[0].shape as usize,
            page: members[0].allocation.page as usize,
            program_words: 0,
            entry_words: 0,
            record_words: 0,
            slots: 0,
        };
        if self.has_slot_table {
            run.slots = members.iter().map(|member| u64::from(member.slot) + 1).fold(0, u64::max);
        }
        for member in members {
            run.program_words += u64::from(member.program_words);
            run.entry_words += u64::from(member.entry_words);
            run.record_words += u64::from(member.record_words);
        }
        run
    }
}

#[inline]
fn entry_words(entry: &Entry, record: &Record) -> usize {
    let [x, _, z, _] = entry.rotation;
    match x == 0.0 && z == 0.0 && entry.scale == record.header.scale {
        _ if record.is_at_rest() => 0,
        true => UPRIGHT_WORDS,
        false => TILTED_WORDS,
    }
}

/// The palette that a character already has, and whether it was posed there in the last frame.
#[inline]
fn find_palette(
    inputs: &Inputs,
    pages: &Pages,
    shape: usize,
    entry: &Entry,
    record: &Record,
) -> Result<Option<(Allocation, bool)>> {
    let shape = &inputs.shapes[shape];
    let shared = inputs.shared(record).map(|shared| pages.shared.find(record.asset, shared.clip));
    if inputs.sharing == Sharing::Write {
        return Ok(shared
            .flatten()
            .map(|first| (first.after(entry.age as u32, shape.matrices), false)));
    }
    let Some(owner) = pages.owner(record.header.slot, shape) else { return Ok(None) };
    let Some(allocation) = shared.unwrap_or(Some(owner.allocation)) else { return Ok(None) };
    let continues = owner.visit(record.header.slot, record.epoch, inputs.progress.serial)?;
    Ok(Some((allocation, continues)))
}

fn allocate_palette(
    inputs: &Inputs,
    pages: &mut Pages,
    shape: usize,
    record: &Record,
) -> Result<Allocation> {
    let shape = &inputs.shapes[shape];
    let owner = pages.assign(record.header.slot, shape)?;
    owner.visit(record.header.slot, record.epoch, inputs.progress.serial)?;
    let own = owner.allocation;
    Ok(inputs.shared(record).map_or(own, |shared| pages.share(record.asset, shared, shape)))
}
