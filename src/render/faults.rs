//! Turns what wgpu reports through error scopes into the errors that the evaluator gives.

use wgpu::{BufferUsages, ErrorFilter};

use crate::gpu::{Memory, caught};
use crate::{Error, Result};

/// Runs `work`, and fails if the device is lost, runs out of memory or refuses a call meanwhile.
/// `refused` makes the error for a refusal.
///
/// Without the scopes wgpu would panic. A lost device raises no error itself, but each object made
/// on it is invalid, so that the next use of one is refused.
pub(super) fn guarded<T>(
    memory: &Memory,
    what: &str,
    refused: impl FnOnce(wgpu::Error) -> Error,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let [invalid, internal, no_memory] =
        filters.map(|filter| memory.device.push_error_scope(filter));
    let result = work();
    let [no_memory, internal, invalid] = [no_memory, internal, invalid].map(caught);
    if no_memory.is_some() {
        return Err(Error::OutOfMemory(format!("{what} on the GPU")));
    }
    let Some(error) = internal.or(invalid) else { return result };
    // Mapping a new buffer fails on a lost device.
    memory.constant("throng probe", BufferUsages::COPY_SRC, &[0_u32])?;
    result.and_then(|_| Err(refused(error)))
}

/// [`guarded`], for work that a working device has no reason to refuse.
pub(super) fn checked<T>(
    memory: &Memory,
    what: &str,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    guarded(memory, what, |error| Error::Gpu(format!("the device refuses {what}: {error}")), work)
}
