//! What several test modules share.

pub mod allocations;
pub mod alone;
#[cfg(feature = "cli")]
pub mod cli;
pub mod crowds;
#[path = "../../../src/bin/throng/bench/deviation.rs"]
pub mod deviation;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod ledger;
pub mod random;
#[path = "../../../src/bin/throng/bench/workload/mod.rs"]
pub mod workload;
