//! What the `throng` program, the tests and the benches share: benchmark workloads, terrain, seeded
//! random numbers, a measure of pose error, and the handling of text.
//!
//! This module is not part of the public API, and may change in any release.

mod deviation;
pub mod hills;
pub mod random;
pub mod workload;

pub use deviation::deviation;

pub use crate::error::is_unprintable;
pub use crate::import::encoding::{Encoding, unix_lines};
