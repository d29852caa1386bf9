//! Inputs that outlast a frame: the ground, and inertial offsets, which upload once.
//!
//! It is only a cache. Frames carry both, and whatever is missing is uploaded again.

use std::collections::HashMap;
use std::sync::Arc;

use wgpu::{Buffer, CommandEncoder};

use super::memory::Memory;
use super::progress::{Delivery, Progress};
use super::wgpu;
use crate::error::Result;
use crate::program::{Batch, Frame, InertialOffsets};

/// The inertial offsets of one switch.
#[derive(Debug)]
struct CachedOffsets {
    address: usize,
    words: usize,
    delivery: Delivery,
    /// The serial number of the last frame that used them.
    last_used: u32,
}

#[derive(Debug)]
pub(super) struct ResidentCache {
    pub buffer: Buffer,
    ground: Option<u64>,
    /// Words in use from the start, counting free ones.
    end: usize,
    /// By the digest of their contents.
    entries: HashMap<u64, CachedOffsets>,
    /// Addresses that were left, by their size.
    free: HashMap<usize, Vec<usize>>,
    missing: Vec<Arc<InertialOffsets>>,
    uploads: Vec<(usize, Arc<InertialOffsets>)>,
}

impl ResidentCache {
    /// Holds the frame's ground, and has room for twice its offsets if the device does.
    pub fn new(memory: &Memory, frame: &Frame) -> Result<Self> {
        let heights: &[u8] =
            bytemuck::cast_slice(frame.ground().map_or(&[], |ground| ground.heights()));
        let size = (heights.len() as u64 + 2 * offset_bytes(frame))
            .min(memory.binding_bytes)
            .max(heights.len() as u64);
        Ok(Self {
            buffer: memory.filled("throng ground and offsets", size, heights)?,
            ground: frame.ground().map(|ground| ground.id),
            end: heights.len() / 4,
            entries: HashMap::new(),
            free: HashMap::new(),
            missing: Vec::new(),
            uploads: Vec::new(),
        })
    }

    /// Whether it has the frame's ground, and as much room for its offsets as it could have.
    pub fn suits(&self, memory: &Memory, frame: &Frame) -> bool {
        let heights = frame.ground().map_or(0, |ground| size_of_val(ground.heights()) as u64);
        let wanted = (heights + offset_bytes(frame) * 5 / 4).min(memory.binding_bytes);
        self.ground == frame.ground().map(|ground| ground.id) && self.buffer.size() >= wanted
    }

    /// Drops the offsets that `frame` does not use, and uploads those that are missing and fit.
    /// Returns the bytes uploaded.
    pub fn update(
        &mut self,
        memory: &Memory,
        encoder: &mut CommandEncoder,
        frame: &Frame,
        progress: Progress,
    ) -> Result<u64> {
        let now = progress.serial;
        self.uploads.clear();
        for offsets in used_offsets(frame) {
            let Some(cached) = self.entries.get_mut(&offsets.digest) else {
                self.missing.push(Arc::clone(offsets));
                continue;
            };
            let is_first_use = std::mem::replace(&mut cached.last_used, now) != now;
            if is_first_use && !cached.delivery.has_arrived(progress) {
                self.uploads.push((cached.address, Arc::clone(offsets)));
            }
        }
        for (_, unused) in self.entries.extract_if(|_, cached| cached.last_used != now) {
            self.free.entry(unused.words).or_default().push(unused.address);
        }
        let mut missing = std::mem::take(&mut self.missing);
        for offsets in missing.drain(..) {
            let words = offsets.planes.len();
            if !self.entries.contains_key(&offsets.digest)
                && let Some(address) = self.allocate(words)
            {
                let delivery = Delivery::starting(progress);
                let cached = CachedOffsets { address, words, delivery, last_used: now };
                self.entries.insert(offsets.digest, cached);
                self.uploads.push((address, offsets));
            }
        }
        self.missing = missing;
        if self.uploads.is_empty() { Ok(0) } else { self.upload(memory, encoder) }
    }

    /// Where the offsets are, if they fitted.
    pub fn address(&self, offsets: &InertialOffsets) -> Option<u32> {
        self.entries.get(&offsets.digest).map(|entry| entry.address as u32)
    }

    fn allocate(&mut self, words: usize) -> Option<usize> {
        self.free.get_mut(&words).and_then(Vec::pop).or_else(|| {
            let (start, end) = (self.end, self.end + words);
            (4 * end as u64 <= self.buffer.size()).then(|| {
                self.end = end;
                start
            })
        })
    }

    fn upload(&mut self, memory: &Memory, encoder: &mut CommandEncoder) -> Result<u64> {
        self.uploads.sort_unstable_by_key(|(address, _)| *address);
        let bytes_of = |uploads: &[(usize, Arc<InertialOffsets>)]| {
            uploads.iter().map(|(_, offsets)| 4 * offsets.planes.len() as u64).sum()
        };
        let staging = memory.stage(encoder, bytes_of(&self.uploads), |mut out| {
            self.uploads.iter().for_each(|(_, offsets)| _ = out.put(&offsets.planes));
        })?;
        let mut copied = 0;
        for run in self
            .uploads
            .chunk_by(|(address, offsets), (next, _)| address + offsets.planes.len() == *next)
        {
            let bytes: u64 = bytes_of(run);
            encoder.copy_buffer_to_buffer(
                &staging,
                copied,
                &self.buffer,
                4 * run[0].0 as u64,
                bytes,
            );
            copied += bytes;
        }
        self.uploads.clear();
        Ok(copied)
    }
}

fn used_offsets(frame: &Frame) -> impl Iterator<Item = &Arc<InertialOffsets>> {
    frame.batches().iter().flat_map(Batch::used_offsets)
}

fn offset_bytes(frame: &Frame) -> u64 {
    used_offsets(frame).map(|offsets| 4 * offsets.planes.len() as u64).sum()
}
