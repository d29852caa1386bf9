//! What several test modules share.

#[cfg(feature = "gpu")]
pub mod gpu;
pub mod random;
