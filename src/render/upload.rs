//! Buffers that are filled anew for each picture, by copies recorded in the host's encoder.

use bytemuck::Pod;
use wgpu::BufferUsages;
use wgpu::util::{DeviceExt, StagingBelt};

/// A buffer that grows by doubling. Its contents do not survive growth.
pub(super) struct Growing {
    label: &'static str,
    pub buffer: wgpu::Buffer,
}

impl Growing {
    pub fn new(device: &wgpu::Device, label: &'static str, usage: BufferUsages) -> Self {
        Self::with_size(device, label, usage | BufferUsages::COPY_DST, 1024)
    }

    fn with_size(
        device: &wgpu::Device,
        label: &'static str,
        usage: BufferUsages,
        size: u64,
    ) -> Self {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        Self { label, buffer: device.create_buffer(&descriptor) }
    }

    /// Makes room for `bytes`, which must fit in a storage binding.
    pub fn reserve(&mut self, device: &wgpu::Device, bytes: u64) {
        if bytes > self.buffer.size() {
            let size = bytes.next_power_of_two().min(largest_binding(device));
            *self = Self::with_size(device, self.label, self.buffer.usage(), size);
        }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }
}

/// The most bytes that one storage binding can hold.
pub(super) fn largest_binding(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

/// A buffer that never changes.
pub(super) fn constant<T: Pod>(
    device: &wgpu::Device,
    label: &str,
    usage: BufferUsages,
    contents: &[T],
) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(contents);
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some(label),
        contents,
        usage,
    })
}

/// One picture's uploads. They are ordered with its other commands, so several pictures can share
/// a submit.
pub(super) struct Uploads<'a> {
    pub device: &'a wgpu::Device,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub belt: &'a mut StagingBelt,
}

impl Uploads<'_> {
    pub fn write<T: Pod>(&mut self, target: &mut Growing, contents: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(contents);
        if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
            target.reserve(self.device, size.get());
            self.belt.write_buffer(self.encoder, &target.buffer, 0, size).copy_from_slice(bytes);
        }
    }
}

impl Drop for Uploads<'_> {
    fn drop(&mut self) {
        self.belt.finish_and_recall_on_submit(self.encoder);
    }
}
