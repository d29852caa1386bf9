//! A few readings of the GPU's own clock, and their way back to the CPU.

use wgpu::BufferUsages;

/// A query set, and the buffers that bring it back.
#[derive(Debug)]
pub struct Timestamps<const COUNT: usize> {
    /// For passes to write.
    pub queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    tick_nanoseconds: f64,
}

impl<const COUNT: usize> Timestamps<COUNT> {
    const BYTES: u64 = COUNT as u64 * wgpu::QUERY_SIZE as u64;

    /// None if the device has no timestamps.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        let (label, ty) = (Some("timestamps"), wgpu::QueryType::Timestamp);
        let descriptor = wgpu::QuerySetDescriptor { label, ty, count: COUNT as u32 };
        let buffer = |usage| {
            let (size, mapped_at_creation) = (Self::BYTES, false);
            device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation })
        };
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.create_query_set(&descriptor),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            tick_nanoseconds: queue.get_timestamp_period().into(),
        })
    }

    /// Sends them back once `encoder` has run, and then calls `arrived`, even if that failed.
    pub fn send(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        arrived: impl FnOnce() + Send + 'static,
    ) {
        encoder.resolve_query_set(&self.queries, 0..COUNT as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, Self::BYTES);
        encoder.map_buffer_on_submit(&self.readable, wgpu::MapMode::Read, .., |_| arrived());
    }

    /// Each one's milliseconds since the first, if they have arrived and make sense.
    pub fn take(&self) -> Option<[f64; COUNT]> {
        let ticks: [u64; COUNT] =
            bytemuck::pod_read_unaligned(&self.readable.get_mapped_range(..).ok()?);
        self.readable.unmap();
        // Some drivers write zeros, or times that run backwards.
        (ticks[0] > 0 && ticks.is_sorted())
            .then(|| ticks.map(|tick| (tick - ticks[0]) as f64 * self.tick_nanoseconds / 1e6))
    }
}
