//! Buffers that grow, and uploads that are recorded in the host's encoder.
//!
//! wgpu panics when memory runs out unless an error scope catches it, and so does its own staging
//! belt whatever the scope. Everything here returns an error instead.

use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages, BufferViewMut, CommandEncoder, Device, WriteOnly};

use super::scopes::Scopes;
use super::wgpu;
use crate::error::{Error, Result};

/// Large enough to bind as an array of any of the kernel's structs.
const LEAST_BYTES: u64 = 1024;
/// Staging buffers that wait for reuse. More than this are in flight only in a burst.
const MOST_SPARE_BUFFERS: usize = 64;

const STORAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);
pub(super) const STAGING: BufferUsages = BufferUsages::MAP_WRITE.union(BufferUsages::COPY_SRC);

/// The host's device, with what this module needs to allocate on it.
#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub device: Device,
    /// The most bytes that one storage binding can hold.
    pub binding_bytes: u64,
    pub scopes: Scopes,
    /// Mapped staging buffers whose copies have run.
    spare: Arc<Mutex<Vec<Buffer>>>,
}

impl Memory {
    pub fn new(device: &Device) -> Self {
        let limits = device.limits();
        // Shaders address words with 29 bits, and keep the other three for flags.
        let largest =
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31);
        Self {
            device: device.clone(),
            binding_bytes: largest & !255,
            scopes: Scopes::default(),
            spare: Arc::default(),
        }
    }

    pub fn create(
        &self,
        label: &'static str,
        size: u64,
        usage: BufferUsages,
        mapped: bool,
    ) -> Result<Buffer> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: mapped,
        });
        let no_memory = move |_| Error::OutOfMemory(format!("{size} bytes of {label} on the GPU"));
        self.scopes.pop(scope, no_memory).map_or(Ok(buffer), Err)
    }

    /// A storage buffer of at least `size` bytes that starts with `contents` whichever encoders run.
    pub fn filled(&self, label: &'static str, size: u64, contents: &[u8]) -> Result<Buffer> {
        self.check_fits(label, size)?;
        let buffer = self.create(label, size.max(LEAST_BYTES), STORAGE, !contents.is_empty())?;
        if !contents.is_empty() {
            view_of(&buffer, contents.len() as u64)?.copy_from_slice(contents);
            buffer.unmap();
        }
        Ok(buffer)
    }

    /// Makes `buffer` hold at least `size` bytes, with room to grow. Its contents may be lost.
    pub fn reserve<'a>(
        &self,
        buffer: &'a mut Option<Buffer>,
        label: &'static str,
        size: u64,
        usage: BufferUsages,
    ) -> Result<&'a Buffer> {
        self.check_fits(label, size)?;
        let kept = buffer.take().filter(|buffer| buffer.size() >= size);
        let made = kept
            .map_or_else(|| self.create(label, self.with_room(size), STORAGE | usage, false), Ok)?;
        Ok(buffer.insert(made))
    }

    /// A size from a ladder of four to each doubling, so that slow growth seldom reallocates.
    pub fn with_room(&self, size: u64) -> u64 {
        let size = size.max(LEAST_BYTES);
        size.next_multiple_of(size.next_power_of_two() / 8)
            .next_multiple_of(256)
            .min(self.binding_bytes.max(size))
    }

    fn check_fits(&self, label: &str, size: u64) -> Result<()> {
        if size > self.binding_bytes { Err(self.over_limit(label, size)) } else { Ok(()) }
    }

    pub fn over_limit(&self, what: &str, size: u64) -> Error {
        let limit = self.binding_bytes;
        Error::Gpu(format!(
            "{size} bytes of {what} are over the device's limit of {limit} for a binding"
        ))
    }

    /// A buffer that never changes. `contents` must be a whole number of words.
    pub fn constant<T: Pod>(
        &self,
        label: &'static str,
        usage: BufferUsages,
        contents: &[T],
    ) -> Result<Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(contents);
        let buffer = self.create(label, bytes.len() as u64, usage, !bytes.is_empty())?;
        if !bytes.is_empty() {
            view_of(&buffer, bytes.len() as u64)?.copy_from_slice(bytes);
            buffer.unmap();
        }
        Ok(buffer)
    }

    /// A staging buffer of at least `size` bytes, which `fill` writes, to copy from in `encoder`.
    /// It comes back for reuse once the encoder has run, and is freed if that is discarded.
    pub fn stage(
        &self,
        encoder: &CommandEncoder,
        size: u64,
        fill: impl FnOnce(Staged),
    ) -> Result<Buffer> {
        let reused = {
            let mut spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner);
            let fitting = (0..spare.len())
                .filter(|&index| (size..=4 * size + LEAST_BYTES).contains(&spare[index].size()));
            fitting.min_by_key(|&index| spare[index].size()).map(|index| spare.remove(index))
        };
        let buffer = reused.map_or_else(
            || self.create("throng staging", self.with_room(size), STAGING, true),
            Ok,
        )?;
        fill(Staged(view_of(&buffer, size)?.slice(..)));
        buffer.unmap();
        let (returned, spare) = (buffer.clone(), Arc::downgrade(&self.spare));
        let scopes = self.scopes.clone();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Write, .., move |mapped| {
            let Ok(()) = mapped else { return scopes.note_failed_mapping() };
            let Some(spare) = spare.upgrade() else { return };
            let mut spare = spare.lock().unwrap_or_else(PoisonError::into_inner);
            if spare.len() == MOST_SPARE_BUFFERS {
                spare.remove(0);
            }
            spare.push(returned);
        });
        Ok(buffer)
    }
}

/// The buffer was made mapped and large enough, so only a lost device refuses.
fn view_of(buffer: &Buffer, size: u64) -> Result<BufferViewMut> {
    buffer.get_mapped_range_mut(..size).map_err(|_| Error::DeviceLost)
}

/// A part of a staging buffer, which is written from its start.
pub(crate) struct Staged<'a>(WriteOnly<'a, [u8]>);

// SAFETY: a `WriteOnly` is an exclusive borrow, as `&mut [u8]` is. wgpu makes it `Send` for that
// reason, but only for sized contents.
unsafe impl Send for Staged<'_> {}

impl Staged<'_> {
    /// Takes the next `words`, to be written apart.
    #[inline]
    pub fn split_off(&mut self, words: usize) -> Self {
        Self(self.0.split_off(..4 * words).expect("an upload is as long as its plan"))
    }

    /// Writes `items` next, and returns how many words they took.
    #[inline]
    pub fn put<T: Pod>(&mut self, items: &[T]) -> u32 {
        let words = size_of_val(items) / 4;
        self.split_off(words).0.copy_from_slice(bytemuck::cast_slice(items));
        words as u32
    }
}
