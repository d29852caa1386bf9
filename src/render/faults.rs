//! Turns what wgpu reports through error scopes into the errors that the evaluator gives.

use wgpu::BufferUsages;

use super::gpu::Memory;
use super::wgpu;
use crate::{Error, Result};

/// Runs `work`, and fails if the device is lost, runs out of memory or refuses a call meanwhile.
/// `refused` makes the error for a refusal.
///
/// Without the scopes wgpu would panic. A lost device raises no error itself, but each object made
/// on it is invalid, so that the next use of one is refused.
pub(super) fn guarded<T>(
    memory: &Memory,
    what: &'static str,
    refused: impl Fn(wgpu::Error) -> Error + Copy + Send + 'static,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    match memory.scopes.catch(&memory.device, what, refused, work) {
        (result, None) => result,
        (_, Some(error @ Error::OutOfMemory(_))) => Err(error),
        (result, Some(error)) => {
            // Mapping a new buffer fails on a lost device.
            memory.constant("throng probe", BufferUsages::COPY_SRC, &[0_u32])?;
            result.and(Err(error))
        }
    }
}

/// [`guarded`], for work that a working device has no reason to refuse.
pub(super) fn checked<T>(
    memory: &Memory,
    what: &'static str,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let refused = move |error| Error::Gpu(format!("the device refuses {what}: {error}"));
    guarded(memory, what, refused, work)
}
