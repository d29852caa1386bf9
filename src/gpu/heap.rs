//! The records that stay on the device, so that a character uploads one only when it changes.
//!
//! It is only a cache. Frames carry every record, and whatever is missing is uploaded again.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use wgpu::Buffer;

use super::memory::Memory;
use super::progress::{Delivery, Progress};
use super::upload::{RECORD_WORDS, TILTED_WORDS};
use super::wgpu;
use crate::error::Result;
use crate::program::{Batch, Frame};

/// Room is given out in multiples of this many words, so that records can grow a little.
const GRAIN: u32 = 32;

/// All that the words of an uploaded record depend on, given its batch's owner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Contents {
    pub key: u64,
    /// The bits of its scale, which two frames may have written at different times.
    pub scale: u32,
    pub palette: u32,
    pub bounds: u32,
    /// The address of its inertial offsets.
    pub offsets: u32,
}

/// The room in the heap of one place of a batch, and what is there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KeptRecord {
    contents: Contents,
    delivery: Delivery,
    pub address: u32,
    /// In words. 0 if it has no room.
    pub capacity: u32,
}

impl KeptRecord {
    /// Whether the device has these contents. If not, this frame must upload them.
    #[inline]
    pub fn holds(&mut self, contents: Contents, progress: Progress) -> bool {
        if self.contents != contents {
            self.contents = contents;
            self.delivery = Delivery::default();
        }
        self.delivery.has_arrived(progress)
    }

    /// Keeps its room, but trusts nothing that is there.
    pub fn forget(&mut self) {
        self.contents = Contents::default();
    }
}

#[derive(Debug)]
pub(super) struct RecordHeap {
    pub buffer: Buffer,
    /// Unique in this process, so that addresses in an earlier heap are not mistaken for its own.
    pub id: u64,
    /// Words in use from the start, counting free ones.
    end: u32,
    /// Addresses that were left, by their capacity.
    free: HashMap<u32, Vec<u32>>,
    has_overflowed: bool,
}

impl RecordHeap {
    /// `old` if it is large enough for `frame`, and otherwise an empty heap with room to spare.
    pub fn for_frame(old: Option<Self>, memory: &Memory, frame: &Frame) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let words_of =
            |batch: &Batch| batch.words.len() + batch.records.len() * (RECORD_WORDS + TILTED_WORDS);
        let keeping = frame.batches().iter().filter(|batch| batch.keeps_records);
        let mut needed = 4 * keeping.map(words_of).sum::<usize>() as u64;
        if let Some(old) = old {
            needed = needed.max(if old.has_overflowed { old.buffer.size() + 1 } else { 0 });
            if old.buffer.size() >= needed.min(memory.binding_bytes) {
                return Ok(old);
            }
        }
        let size = (2 * needed).next_multiple_of(256).min(memory.binding_bytes);
        Ok(Self {
            buffer: memory.filled("throng kept programs", size, &[])?,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            end: 0,
            free: HashMap::new(),
            has_overflowed: false,
        })
    }

    /// Moves a record to room for `words`. If the heap is full, the record is left with none.
    pub fn grow(&mut self, kept: &mut KeptRecord, words: u32) {
        if kept.capacity > 0 {
            self.free.entry(kept.capacity).or_default().push(kept.address);
        }
        let capacity = (words + GRAIN / 4).next_multiple_of(GRAIN);
        let address = self.free.get_mut(&capacity).and_then(Vec::pop).or_else(|| {
            let start = self.end;
            (4 * u64::from(start + capacity) <= self.buffer.size()).then(|| {
                self.end += capacity;
                start
            })
        });
        self.has_overflowed |= address.is_none();
        *kept = address.map_or_else(KeptRecord::default, |address| KeptRecord {
            address,
            capacity,
            ..*kept
        });
    }
}
