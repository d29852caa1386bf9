//! Inputs that outlast a frame: the ground, and inertial offsets, which upload once.
//!
//! It is only a cache. Frames carry both, and whatever is missing is uploaded again.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wgpu::{Buffer, CommandEncoder};

use super::memory::{Memory, write_words};
use crate::error::Result;
use crate::program::{Frame, InertialOffsets};

#[derive(Debug)]
struct Resident {
    address: usize,
    words: usize,
    /// The frame that last needed it.
    serial: u32,
    /// Set once the encoder with its upload has run. Until then that may yet be discarded.
    arrived: Arc<AtomicBool>,
}

#[derive(Debug)]
pub(super) struct Lasting {
    pub buffer: Buffer,
    ground: Option<u64>,
    /// Words in use from the start, counting vacant ones.
    end: usize,
    /// By the digest of their contents.
    residents: HashMap<u64, Resident>,
    /// Addresses that were left, by their size.
    vacant: HashMap<usize, Vec<usize>>,
    uploads: Vec<(usize, Arc<InertialOffsets>)>,
}

impl Lasting {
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
            residents: HashMap::new(),
            vacant: HashMap::new(),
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
        serial: u32,
    ) -> Result<u64> {
        for offsets in used_offsets(frame) {
            if let Some(resident) = self.residents.get_mut(&offsets.digest) {
                resident.serial = serial;
            }
        }
        self.residents.retain(|_, resident| {
            let keep = resident.serial == serial && resident.arrived.load(Ordering::Relaxed);
            if !keep {
                self.vacant.entry(resident.words).or_default().push(resident.address);
            }
            keep
        });
        let mut arrived: Option<Arc<AtomicBool>> = None;
        self.uploads.clear();
        for offsets in used_offsets(frame) {
            let words = offsets.planes.len();
            if !self.residents.contains_key(&offsets.digest)
                && let Some(address) = self.allocate(words)
            {
                let arrived = Arc::clone(arrived.get_or_insert_default());
                self.residents.insert(offsets.digest, Resident { address, words, serial, arrived });
                self.uploads.push((address, Arc::clone(offsets)));
            }
        }
        let Some(arrived) = arrived else { return Ok(0) };
        let bytes = self.upload(memory, encoder)?;
        encoder.on_submitted_work_done(move || arrived.store(true, Ordering::Relaxed));
        Ok(bytes)
    }

    /// Where the offsets are, if they fitted.
    pub fn address(&self, offsets: &InertialOffsets) -> Option<u32> {
        self.residents.get(&offsets.digest).map(|resident| resident.address as u32)
    }

    fn allocate(&mut self, words: usize) -> Option<usize> {
        self.vacant.get_mut(&words).and_then(Vec::pop).or_else(|| {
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
        let staging = memory.stage(encoder, bytes_of(&self.uploads), |view| {
            self.uploads.iter().fold(0, |at, (_, offsets)| {
                write_words(view, at, bytemuck::cast_slice(&offsets.planes));
                at + offsets.planes.len()
            });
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
    frame.batches().iter().flat_map(|batch| &batch.offsets).map(|used| &used.offsets)
}

fn offset_bytes(frame: &Frame) -> u64 {
    used_offsets(frame).map(|offsets| 4 * offsets.planes.len() as u64).sum()
}
