//! Times the device's memory, by copies.

use std::time::Instant;

use wgpu::BufferUsages;

use crate::adapter::Gpu;
use crate::failure::Outcome;

/// Larger than any GPU's cache, counting source and destination.
const COPY_BYTES: u64 = 128 << 20;
/// Copies are repeated until they take this many seconds, so that submitting them counts for little.
const LEAST_COPY_SECONDS: f64 = 0.1;

/// Bytes a second through the device's memory, counting what a copy reads and what it writes.
pub fn measure(gpu: &Gpu) -> Outcome<f64> {
    let buffers =
        [(); 2].map(|()| gpu.buffer(COPY_BYTES, BufferUsages::COPY_SRC | BufferUsages::COPY_DST));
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
