//! The renderer's buffers, and the copies that fill them in the host's encoder.

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::gpu::Memory;
use super::wgpu;
use crate::Result;

/// A buffer that grows by doubling. Its contents do not survive growth.
pub(super) struct DynamicBuffer {
    label: &'static str,
    pub buffer: wgpu::Buffer,
}

impl DynamicBuffer {
    pub fn new(memory: &Memory, label: &'static str, usage: BufferUsages) -> Result<Self> {
        let buffer = memory.create(label, 1024, usage | BufferUsages::COPY_DST, false)?;
        Ok(Self { label, buffer })
    }

    /// Makes room for `bytes`, which must fit in a storage binding.
    pub fn reserve(&mut self, memory: &Memory, bytes: u64) -> Result<()> {
        if bytes > self.buffer.size() {
            let size = bytes.next_power_of_two().min(memory.binding_bytes);
            self.buffer = memory.create(self.label, size, self.buffer.usage(), false)?;
        }
        Ok(())
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }
}

/// One picture's uploads. They are ordered with its other commands, so several pictures can share
/// a submit.
pub(super) struct Uploads<'a> {
    pub memory: &'a Memory,
    pub encoder: &'a mut wgpu::CommandEncoder,
}

impl Uploads<'_> {
    pub fn write<T: Pod>(&mut self, target: &mut DynamicBuffer, contents: &[T]) -> Result<()> {
        let size = size_of_val(contents) as u64;
        if size > 0 {
            target.reserve(self.memory, size)?;
            let staging =
                self.memory.stage(self.encoder, size, |mut staged| _ = staged.put(contents))?;
            self.encoder.copy_buffer_to_buffer(&staging, 0, &target.buffer, 0, size);
        }
        Ok(())
    }
}
