//! Times the device itself: a compute pass by timestamp queries, and its memory by copies.

use std::time::Instant;

use throng::gpu::Evaluator;
use wgpu::BufferUsages;

use crate::adapter::Gpu;
use crate::failure::Outcome;

/// Larger than any GPU's cache, counting source and destination.
const COPY_BYTES: u64 = 128 << 20;
/// Copies are repeated until they take this many seconds, so that submitting them counts for little.
const LEAST_COPY_SECONDS: f64 = 0.1;

fn buffer(gpu: &Gpu, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("bench"),
        size,
        usage,
        mapped_at_creation: false,
    })
}

pub struct PassClock {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    tick_nanoseconds: f64,
}

impl PassClock {
    /// None if the device has no timestamps.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor {
            label: Some("bench"),
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        };
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved: buffer(gpu, 16, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(gpu, 16, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            tick_nanoseconds: gpu.queue.get_timestamp_period().into(),
        })
    }

    pub fn time(&self, evaluator: &mut Evaluator) {
        evaluator.time_next_frame(&self.queries, 0);
    }

    pub fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, 16);
        encoder.map_buffer_on_submit(&self.readable, wgpu::MapMode::Read, .., drop);
    }

    /// The pass's time, unless the driver's answer is impossible: nothing, or longer than the CPU waited.
    pub fn milliseconds(&self, waited: f64) -> Option<f64> {
        let [start, end] =
            bytemuck::pod_read_unaligned::<[u64; 2]>(&self.readable.get_mapped_range(..).ok()?);
        self.readable.unmap();
        Some(end.checked_sub(start)? as f64 * self.tick_nanoseconds / 1e6)
            .filter(|&time| time > 0.0 && time <= waited)
    }
}

/// Bytes a second through the device's memory, counting what a copy reads and what it writes.
pub fn bandwidth(gpu: &Gpu) -> Outcome<f64> {
    let buffers =
        [(); 2].map(|()| buffer(gpu, COPY_BYTES, BufferUsages::COPY_SRC | BufferUsages::COPY_DST));
    let time = |copies: usize| -> Outcome<f64> {
        let mut encoder = gpu.encoder();
        (0..copies).for_each(|copy| {
            encoder.copy_buffer_to_buffer(
                &buffers[copy % 2],
                0,
                &buffers[1 - copy % 2],
                0,
                COPY_BYTES,
            )
        });
        let start = Instant::now();
        gpu.run(encoder)?;
        Ok(start.elapsed().as_secs_f64())
    };
    // The first use of a buffer also clears it.
    let mut copies = 2;
    time(copies)?;
    loop {
        let seconds = time(copies)?;
        if seconds >= LEAST_COPY_SECONDS || copies >= 4096 {
            return Ok(2.0 * (copies as u64 * COPY_BYTES) as f64 / seconds);
        }
        copies *= 4;
    }
}
