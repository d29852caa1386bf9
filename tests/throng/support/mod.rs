//! What several test modules share.

pub mod allocations;
pub mod alone;
#[cfg(feature = "cli")]
pub mod cli;
pub mod crowds;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod ledger;

pub use throng::support::{deviation, random, workload};
