//! Where each character's palette lives.
//!
//! A slot keeps its place from frame to frame, whoever else is posed. That is what lets the kernel
//! skip a held character and find last frame's palette. A page is as large as a binding may be.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashSet;
use wgpu::{Buffer, BufferUsages, CommandEncoder};

use super::group::GroupShape;
use super::memory::Memory;
use super::shared::SharedPoses;
use super::wgpu;
use crate::asset::Asset;
use crate::error::{Error, Result};
use crate::program::SharedSample;

pub(super) const MATRIX_BYTES: u64 = 48;
pub(super) const RECORD_BYTES: u64 = 32;
/// This many matrices make a multiple of the strictest alignment of a binding.
const ALIGNED_MATRICES: u64 = 16;

/// Where one palette is, and the record of its bounds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allocation {
    pub page: u32,
    pub palette: u32,
    pub record: u32,
}

impl Allocation {
    /// The one that is `count` further on, in a row of palettes of this many `matrices`.
    pub fn after(self, count: u32, matrices: u32) -> Self {
        Self { palette: self.palette + count * matrices, record: self.record + count, ..self }
    }
}

/// The size of a row of palettes that are allocated as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RowSize {
    palettes: u32,
    matrices_each: u32,
}

impl RowSize {
    fn single(matrices_each: u32) -> Self {
        Self { palettes: 1, matrices_each }
    }

    fn matrices(self) -> u64 {
        u64::from(self.palettes) * u64::from(self.matrices_each)
    }
}

/// The character that last used a slot.
#[derive(Debug, Default)]
pub(super) struct SlotOwner {
    pub allocation: Allocation,
    /// 0 if the slot has no palette of its own.
    matrices: u32,
    asset: u64,
    /// The frame that it was last posed in, in the high half, and its epoch then in the low.
    seen: AtomicU64,
}

impl SlotOwner {
    /// Notes that it is in frame `serial`. Returns whether it was in the one before, in this epoch.
    #[inline]
    pub fn visit(&self, slot: u32, epoch: u32, serial: u32) -> Result<bool> {
        let seen_in = |serial: u32| u64::from(serial) << 32 | u64::from(epoch);
        let before = self.seen.swap(seen_in(serial), Ordering::Relaxed);
        if before >> 32 == u64::from(serial) {
            return Err(Error::Argument(format!("slot {slot} is in the frame twice")));
        }
        Ok(before == seen_in(serial - 1))
    }
}

#[derive(Debug, Default)]
struct Page {
    matrices: u64,
    allocations: u64,
    /// The palettes, then last frame's if they are kept.
    palettes: Option<Buffer>,
    /// Each allocation's bounds, and what the kernel last wrote there.
    records: Option<Buffer>,
}

#[derive(Debug, Default)]
pub(super) struct Pages {
    pub keeps_previous: bool,
    pub page_matrices: u64,
    pub shared: SharedPoses,
    pages: Vec<Page>,
    owners: Vec<SlotOwner>,
    /// Allocations that were left, by their size.
    free: HashMap<RowSize, Vec<Allocation>>,
    /// The id of each of the last frame's assets.
    assets: Vec<u64>,
    /// The first page's palette buffer, if the host has reserved one that is still large enough.
    reserved: Option<Buffer>,
}

impl Pages {
    pub fn new(memory: &Memory, keeps_previous: bool) -> Self {
        let page_matrices = matrices_in(memory.binding_bytes, keeps_previous);
        Self { keeps_previous, page_matrices, ..Self::default() }
    }

    /// Forgets every palette.
    pub fn clear(&mut self) {
        let Self { keeps_previous, page_matrices, .. } = *self;
        let assets = std::mem::take(&mut self.assets);
        let reserved = self.reserved.take();
        *self = Self { keeps_previous, page_matrices, assets, reserved, ..Self::default() };
    }

    /// Gives the first page a buffer of at least this many `matrices`, which outlasts [`Self::clear`].
    pub fn reserve_first(&mut self, memory: &Memory, matrices: u64) -> Result<Buffer> {
        let current = self.pages.first().and_then(|page| page.palettes.clone());
        let mut buffer = current.clone().or_else(|| self.reserved.clone());
        let size = palette_bytes(matrices, self.keeps_previous);
        let buffer = memory.reserve(&mut buffer, "throng palettes", size, BufferUsages::empty())?;
        if current.as_ref() != Some(buffer) {
            self.clear();
        }
        Ok(self.reserved.insert(buffer.clone()).clone())
    }

    /// Whether there is a reserved buffer, and the allocations do not fit in it.
    pub fn outgrow_reservation(&self) -> bool {
        self.reserved.as_ref().is_some_and(|buffer| {
            let matrices: u64 = self.pages.iter().map(|page| page.matrices).sum();
            matrices > matrices_in(buffer.size(), self.keeps_previous)
        })
    }

    /// Frees the palettes of whatever is no longer among a frame's `assets`.
    pub fn follow(&mut self, assets: &[Arc<Asset>]) {
        let ids = assets.iter().map(|asset| asset.id);
        if ids.clone().eq(self.assets.iter().copied()) {
            return;
        }
        let old = std::mem::replace(&mut self.assets, ids.collect());
        for index in (0..old.len()).filter(|&index| self.assets.get(index) != Some(&old[index])) {
            for (size, allocation) in self.shared.remove(index) {
                self.free.entry(size).or_default().push(allocation);
            }
        }
        let kept: FxHashSet<u64> = self.assets.iter().copied().collect();
        if old.iter().all(|id| kept.contains(id)) {
            return;
        }
        for owner in self.owners.iter_mut().filter(|owner| !kept.contains(&owner.asset)) {
            let SlotOwner { allocation, matrices, .. } = std::mem::take(owner);
            if matrices > 0 {
                self.free.entry(RowSize::single(matrices)).or_default().push(allocation);
            }
        }
        // What is free may be of sizes that nobody wants again.
        let free = self.free.iter().map(|(size, rows)| size.matrices() * rows.len() as u64);
        if 2 * free.sum::<u64>() > self.pages.iter().map(|page| page.matrices).sum() {
            self.clear();
        }
    }

    /// The slot's owner, if it has this shape's asset and the palette that the shape needs.
    #[inline]
    pub fn owner(&self, slot: u32, shape: &GroupShape) -> Option<&SlotOwner> {
        let owner = self.owners.get(slot as usize)?;
        (owner.asset == shape.asset && owner.matrices == shape.own_matrices()).then_some(owner)
    }

    /// Gives the slot to this shape's asset, with a palette if the shape has its own.
    pub fn assign(&mut self, slot: u32, shape: &GroupShape) -> Result<&SlotOwner> {
        let (slot, matrices) = (slot as usize, shape.own_matrices());
        if u64::from(matrices) > self.page_matrices {
            return Err(Error::Gpu(format!(
                "one palette of {matrices} matrices is over the device's limit for a binding"
            )));
        }
        self.owners.resize_with(self.owners.len().max(slot + 1), SlotOwner::default);
        let SlotOwner { mut allocation, matrices: had, .. } = self.owners[slot];
        if had != matrices {
            if had > 0 {
                self.free.entry(RowSize::single(had)).or_default().push(allocation);
            }
            if matrices > 0 {
                allocation = self.allocate(RowSize::single(matrices));
            }
        }
        let owner = &mut self.owners[slot];
        (owner.allocation, owner.matrices, owner.asset) = (allocation, matrices, shape.asset);
        Ok(owner)
    }

    /// The first of a clip's shared palettes, which are allocated if they have not been.
    pub fn share(&mut self, asset: u32, sample: SharedSample, shape: &GroupShape) -> Allocation {
        self.shared.find(asset, sample.clip).unwrap_or_else(|| {
            let size = RowSize {
                palettes: u32::from(sample.last_pose) + 1,
                matrices_each: shape.matrices,
            };
            let first = self.allocate(size);
            self.shared.insert(asset, sample.clip, size, first);
            first
        })
    }

    /// Finds room for a row of palettes, and returns the first.
    fn allocate(&mut self, size: RowSize) -> Allocation {
        if let Some(free) = self.free.get_mut(&size).and_then(Vec::pop) {
            return free;
        }
        let matrices = size.matrices();
        if self.pages.last().is_none_or(|page| page.matrices + matrices > self.page_matrices) {
            let palettes = self.reserved.clone().filter(|_| self.pages.is_empty());
            self.pages.push(Page { palettes, ..Page::default() });
        }
        let index = self.pages.len() - 1;
        let page = &mut self.pages[index];
        let allocation = Allocation {
            page: index as u32,
            palette: page.matrices as u32,
            record: page.allocations as u32,
        };
        page.matrices += matrices;
        page.allocations += u64::from(size.palettes);
        allocation
    }

    /// Grows each page's buffers to hold its allocations, keeping what they hold.
    pub fn reserve(&mut self, memory: &Memory, encoder: &mut CommandEncoder) -> Result<()> {
        if self.outgrow_reservation() {
            self.reserved = None;
        }
        for page in &mut self.pages {
            let old = [page.palettes.clone(), page.records.clone()];
            let size = palette_bytes(page.matrices, self.keeps_previous);
            let new = [
                memory.reserve(
                    &mut page.palettes,
                    "throng palettes",
                    size,
                    BufferUsages::empty(),
                )?,
                memory.reserve(
                    &mut page.records,
                    "throng bounds",
                    page.allocations * RECORD_BYTES,
                    BufferUsages::empty(),
                )?,
            ];
            if old.iter().zip(new).any(|(old, new)| old.as_ref() != Some(new)) {
                page.replace(memory, encoder, old)?;
                self.shared.forget_poses();
            }
        }
        Ok(())
    }

    /// A page's palettes and records, once they are reserved.
    pub fn buffers(&self, page: usize) -> (&Buffer, &Buffer) {
        let Page { palettes, records, .. } = &self.pages[page];
        palettes.as_ref().zip(records.as_ref()).expect("pages are reserved before they are bound")
    }

    /// Matrices from a palette to last frame's in this buffer, or 0 if those are not kept.
    pub fn previous_offset(&self, palettes: &Buffer) -> u64 {
        if self.keeps_previous { matrices_in(palettes.size(), true) } else { 0 }
    }
}

impl Page {
    /// Copies into grown buffers. A record says which held pose its palette has, so records are
    /// replaced whenever palettes are: if the encoder is discarded, both are blank.
    fn replace(
        &mut self,
        memory: &Memory,
        encoder: &mut CommandEncoder,
        old: [Option<Buffer>; 2],
    ) -> Result<()> {
        if self.records == old[1] {
            self.records = None;
            let size = old[1].as_ref().map_or(0, Buffer::size);
            memory.reserve(&mut self.records, "throng bounds", size, BufferUsages::empty())?;
        }
        for (old, new) in old.iter().zip([&self.palettes, &self.records]) {
            if let (Some(old), Some(new)) = (old, new)
                && old != new
            {
                encoder.copy_buffer_to_buffer(old, 0, new, 0, old.size());
            }
        }
        Ok(())
    }
}

/// The size of a buffer for this many `matrices`.
pub(super) fn palette_bytes(matrices: u64, keeps_previous: bool) -> u64 {
    matrices.next_multiple_of(ALIGNED_MATRICES) * MATRIX_BYTES * (1 + u64::from(keeps_previous))
}

fn matrices_in(bytes: u64, keeps_previous: bool) -> u64 {
    bytes / (MATRIX_BYTES * (1 + u64::from(keeps_previous))) / ALIGNED_MATRICES * ALIGNED_MATRICES
}
