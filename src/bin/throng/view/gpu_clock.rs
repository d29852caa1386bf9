//! Times stages on the GPU, where the device has timestamps, without ever waiting for it.

use std::sync::mpsc::{Receiver, channel};

use crate::adapter::Gpu;

/// The stages that are timed. A mark comes before each, and one after the last.
pub const STAGES: usize = 3;
const MARKS: u32 = STAGES as u32 + 1;
const BYTES: u64 = MARKS as u64 * wgpu::QUERY_SIZE as u64;

pub struct GpuClock {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    /// Tells whether `readable` was mapped. While it is awaited, frames go untimed.
    reading: Option<Receiver<bool>>,
    milliseconds_per_tick: f32,
}

impl GpuClock {
    pub fn new(gpu: &Gpu) -> Option<Self> {
        use wgpu::BufferUsages as Usage;
        let label = Some("timestamps");
        let buffer = |usage| {
            let descriptor =
                wgpu::BufferDescriptor { label, size: BYTES, usage, mapped_at_creation: false };
            gpu.device.create_buffer(&descriptor)
        };
        let queries =
            wgpu::QuerySetDescriptor { label, ty: wgpu::QueryType::Timestamp, count: MARKS };
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: gpu.device.create_query_set(&queries),
            resolved: buffer(Usage::QUERY_RESOLVE | Usage::COPY_SRC),
            readable: buffer(Usage::COPY_DST | Usage::MAP_READ),
            reading: None,
            milliseconds_per_tick: gpu.queue.get_timestamp_period() * 1e-6,
        })
    }

    /// Notes when the GPU gets this far. Mark `STAGES` is the last, and sends them all back.
    pub fn mark(&mut self, encoder: &mut wgpu::CommandEncoder, mark: usize) {
        if self.reading.is_some() {
            return;
        }
        // Only passes can write timestamps on every backend, so this is an empty one.
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("timestamp"),
            timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                query_set: &self.queries,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(mark as u32),
            }),
        });
        if mark == STAGES {
            encoder.resolve_query_set(&self.queries, 0..MARKS, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, BYTES);
            let (sender, receiver) = channel();
            encoder.map_buffer_on_submit(&self.readable, wgpu::MapMode::Read, .., move |mapped| {
                // Nobody listens once the window has closed.
                let _ = sender.send(mapped.is_ok());
            });
            self.reading = Some(receiver);
        }
    }

    /// Each stage's milliseconds in a recent frame, if one has come back since the last call.
    pub fn read(&mut self) -> Option<[f32; STAGES]> {
        let mapped = self.reading.as_ref()?.try_recv().ok()?;
        self.reading = None;
        let ticks: [u64; MARKS as usize] = bytemuck::pod_read_unaligned(
            &mapped.then(|| self.readable.get_mapped_range(..))?.ok()?,
        );
        self.readable.unmap();
        // Some drivers write zeros, or times that run backwards.
        (ticks[0] > 0 && ticks.is_sorted()).then(|| {
            std::array::from_fn(|i| (ticks[i + 1] - ticks[i]) as f32 * self.milliseconds_per_tick)
        })
    }
}
