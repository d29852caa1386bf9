//! What several test modules share.

pub mod allocations;
pub mod alone;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod random;
#[path = "../../../src/bin/throng/bench/workload/mod.rs"]
pub mod workload;
