//! Where each character's palette lives.
//!
//! A slot keeps its place from frame to frame, whoever else is posed. That is what lets the kernel
//! skip a held character and find last frame's palette. A page is as large as a binding may be.

use std::collections::HashMap;

use wgpu::{Buffer, BufferUsages, CommandEncoder};

use super::memory::Memory;
use crate::error::{Error, Result};

pub(super) const MATRIX_BYTES: u64 = 48;
pub(super) const RECORD_BYTES: u64 = 32;
/// This many matrices make a multiple of the strictest alignment of a binding.
const ALIGNED_MATRICES: u64 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Home {
    pub page: u32,
    pub palette: u32,
    pub record: u32,
}

/// Who last used a slot.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tenant {
    pub home: Home,
    /// 0 if the slot has no home yet.
    matrices: u32,
    pub epoch: u32,
    pub asset: u32,
    /// The frame that it was last posed in.
    pub serial: u32,
}

#[derive(Debug, Default)]
struct Page {
    matrices: u64,
    homes: u64,
    /// The palettes, then last frame's if they are kept.
    palettes: Option<Buffer>,
    /// Each home's bounds, and what the kernel last wrote there.
    records: Option<Buffer>,
}

#[derive(Debug, Default)]
pub(super) struct Pages {
    pub keeps_previous: bool,
    page_matrices: u64,
    pages: Vec<Page>,
    tenants: Vec<Tenant>,
    /// Homes that were left, by their size.
    vacant: HashMap<u32, Vec<Home>>,
}

impl Pages {
    pub fn new(memory: &Memory, keeps_previous: bool) -> Self {
        let page_matrices = matrices_in(memory.binding_bytes, keeps_previous);
        Self { keeps_previous, page_matrices, ..Self::default() }
    }

    /// The slot's tenant, with a home of this many matrices.
    #[inline]
    pub fn tenant(&mut self, slot: u32, matrices: u32) -> Result<&mut Tenant> {
        if self.tenants.get(slot as usize).is_none_or(|tenant| tenant.matrices != matrices) {
            self.move_in(slot as usize, matrices)?;
        }
        Ok(&mut self.tenants[slot as usize])
    }

    #[cold]
    fn move_in(&mut self, slot: usize, matrices: u32) -> Result<()> {
        if u64::from(matrices) > self.page_matrices {
            return Err(Error::Gpu(format!(
                "one palette of {matrices} matrices is over the device's limit for a binding"
            )));
        }
        let home = self
            .vacant
            .get_mut(&matrices)
            .and_then(Vec::pop)
            .unwrap_or_else(|| self.build(matrices.into()));
        self.tenants.resize(self.tenants.len().max(slot + 1), Tenant::default());
        let tenant = &mut self.tenants[slot];
        if tenant.matrices > 0 {
            self.vacant.entry(tenant.matrices).or_default().push(tenant.home);
        }
        (tenant.home, tenant.matrices) = (home, matrices);
        Ok(())
    }

    fn build(&mut self, matrices: u64) -> Home {
        if self.pages.last().is_none_or(|page| page.matrices + matrices > self.page_matrices) {
            self.pages.push(Page::default());
        }
        let index = self.pages.len() - 1;
        let page = &mut self.pages[index];
        let home =
            Home { page: index as u32, palette: page.matrices as u32, record: page.homes as u32 };
        (page.matrices, page.homes) = (page.matrices + matrices, page.homes + 1);
        home
    }

    /// Grows each page's buffers to hold its homes, keeping what they hold.
    pub fn reserve(&mut self, memory: &Memory, encoder: &mut CommandEncoder) -> Result<()> {
        let copies = 1 + u64::from(self.keeps_previous);
        for page in &mut self.pages {
            let old = [page.palettes.clone(), page.records.clone()];
            let size = page.matrices.next_multiple_of(ALIGNED_MATRICES) * MATRIX_BYTES * copies;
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
                    page.homes * RECORD_BYTES,
                    BufferUsages::empty(),
                )?,
            ];
            if old.iter().zip(new).any(|(old, new)| old.as_ref() != Some(new)) {
                page.replace(memory, encoder, old)?;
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
    /// Copies into grown buffers. Records vouch for palettes, so they start afresh along with
    /// them: if the encoder is discarded, nothing claims to be held.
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

fn matrices_in(bytes: u64, keeps_previous: bool) -> u64 {
    bytes / (MATRIX_BYTES * (1 + u64::from(keeps_previous))) / ALIGNED_MATRICES * ALIGNED_MATRICES
}
