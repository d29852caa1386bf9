//! What several test modules share.

pub mod allocations;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod random;
