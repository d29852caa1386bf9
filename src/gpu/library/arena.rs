//! A storage buffer whose ranges are written once and freed one by one.
//!
//! The host may discard any encoder. So each copy into the buffer is recorded again in every frame,
//! from a source that is already on the device, until one of those frames is known to have run.

use std::ops::Range;

use bytemuck::Pod;
use range_alloc::RangeAllocator;
use wgpu::{Buffer, CommandEncoder};

use super::super::memory::{Memory, STAGING};
use super::super::progress::{Delivery, Progress};
use super::wgpu;
use crate::error::Result;

/// Gaps of fewer bytes than this in all are not worth closing.
const SMALL_GAPS: usize = 256 << 10;

#[derive(Debug)]
struct PendingCopy {
    source: Buffer,
    target: Buffer,
    /// Bytes of the source, and the byte of the target that they start at.
    pieces: Vec<(Range<u64>, u64)>,
    delivery: Delivery,
}

/// Addresses and lengths count items of `T`.
#[derive(Debug)]
pub(super) struct Arena<T> {
    label: &'static str,
    pub buffer: Buffer,
    ranges: RangeAllocator<u32>,
    used: u32,
    /// What has been written since the last flush, and the ranges that it is for, in order.
    staged: Vec<T>,
    written: Vec<Range<u32>>,
    /// In the order that they must run in.
    pending: Vec<PendingCopy>,
}

impl<T: Pod> Arena<T> {
    /// An empty one, which can grow as large as a binding may be.
    pub fn new(memory: &Memory, label: &'static str) -> Result<Self> {
        Ok(Self {
            label,
            buffer: memory.filled(label, 0, &[])?,
            ranges: RangeAllocator::new(0..(memory.binding_bytes / size_of::<T>() as u64) as u32),
            used: 0,
            staged: Vec::new(),
            written: Vec::new(),
            pending: Vec::new(),
        })
    }

    /// Whether ranges of this length in all are sure to fit.
    pub fn has_room(&mut self, length: usize) -> bool {
        let range = self.try_allocate(length);
        range.map(|range| self.free(&range)).is_some()
    }

    /// Whether they would fit if it had no gaps.
    pub fn has_room_in_all(&self, length: usize) -> bool {
        length <= self.ranges.total_available() as usize
    }

    /// The caller has made sure that there is room.
    pub fn allocate(&mut self, length: usize) -> Range<u32> {
        self.try_allocate(length).expect("a page was chosen for its room")
    }

    fn try_allocate(&mut self, length: usize) -> Option<Range<u32>> {
        let range = match u32::try_from(length).ok()? {
            0 => 0..0,
            length => self.ranges.allocate_range(length).ok()?,
        };
        self.used += range.len() as u32;
        Some(range)
    }

    pub fn free(&mut self, range: &Range<u32>) {
        if !range.is_empty() {
            self.used -= range.len() as u32;
            self.ranges.free_range(range.clone());
        }
    }

    /// If more than half of it is gaps, the address that all its contents could fit under.
    pub fn compact_end(&self) -> Option<u32> {
        let gaps = (self.end() - self.used) as usize;
        (gaps > self.used as usize && gaps * size_of::<T>() > SMALL_GAPS).then_some(self.used)
    }

    fn end(&self) -> u32 {
        self.ranges.allocated_ranges().last().map_or(0, |range| range.end)
    }

    /// Has `fill` write the whole of `range`.
    pub fn write<R>(&mut self, range: &Range<u32>, fill: impl FnOnce(&mut Table<T>) -> R) -> R {
        let before = self.staged.len();
        self.staged.reserve(range.len());
        let mut table = Table { items: &mut self.staged, before, start: range.start };
        let result = fill(&mut table);
        assert_eq!(table.next_address(), range.end, "a table is as long as its plan");
        match self.written.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.written.push(range.clone()),
        }
        result
    }

    /// Resizes the buffer to suit its ranges, and queues the copies of what has been written.
    pub fn flush(&mut self, memory: &Memory) -> Result<()> {
        let bytes = |items: u32| u64::from(items) * size_of::<T>() as u64;
        let (needed, size) = (bytes(self.end()), self.buffer.size());
        if needed > size || 2 * memory.with_room(needed) <= size {
            let new = memory.filled(self.label, memory.with_room(needed), &[])?;
            let old = std::mem::replace(&mut self.buffer, new);
            self.queue(old, vec![(0..needed.min(size), 0)]);
        }
        if !self.written.is_empty() {
            let staged = std::mem::take(&mut self.staged);
            let source = memory.constant(self.label, STAGING, &staged)?;
            let mut end = 0;
            let pieces = self.written.drain(..).map(|range| {
                let start = end;
                end += bytes(range.len() as u32);
                (start..end, bytes(range.start))
            });
            let pieces = pieces.collect();
            self.queue(source, pieces);
        }
        Ok(())
    }

    fn queue(&mut self, source: Buffer, pieces: Vec<(Range<u64>, u64)>) {
        let target = self.buffer.clone();
        self.pending.push(PendingCopy { source, target, pieces, delivery: Delivery::default() });
    }

    /// Records the copies that may not have run.
    pub fn record(&mut self, encoder: &mut CommandEncoder, progress: Progress) {
        self.pending.retain_mut(|copy| !copy.delivery.has_arrived(progress));
        for PendingCopy { source, target, pieces, .. } in &self.pending {
            for (from, to) in pieces {
                encoder.copy_buffer_to_buffer(
                    source,
                    from.start,
                    target,
                    *to,
                    from.end - from.start,
                );
            }
        }
    }
}

/// One range of an arena, which is written from its start.
pub(super) struct Table<'a, T> {
    items: &'a mut Vec<T>,
    /// How many of the items belong to other ranges.
    before: usize,
    start: u32,
}

impl<T> Table<'_, T> {
    /// How many items `fill` writes.
    pub fn measure<R>(fill: impl FnOnce(&mut Table<T>) -> R) -> usize {
        let mut items = Vec::new();
        fill(&mut Table { items: &mut items, before: 0, start: 0 });
        items.len()
    }

    pub fn next_address(&self) -> u32 {
        self.start + (self.items.len() - self.before) as u32
    }

    /// Appends items, and returns the address of the first.
    pub fn add(&mut self, items: impl IntoIterator<Item = T>) -> u32 {
        let address = self.next_address();
        self.items.extend(items);
        address
    }
}

impl Table<'_, [u32; 4]> {
    /// Appends words, four to a quad, and returns where they start.
    pub fn add_words(&mut self, words: &[u32]) -> u32 {
        let padded = |four: &[u32]| std::array::from_fn(|at| four.get(at).copied().unwrap_or(0));
        self.add(words.chunks(4).map(padded))
    }
}
