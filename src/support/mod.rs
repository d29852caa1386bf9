//! What the `throng` program, the inspector, the tests and the benches share: benchmark workloads,
//! terrain, seeded random numbers, a measure of pose error, and the handling of text and files.
//!
//! This module is not part of the public API, and may change in any release.

mod deviation;
#[cfg(feature = "inspector")]
pub mod files;
pub mod hills;
pub mod random;
#[cfg(feature = "inspector")]
pub mod starter_files;
pub mod transitions;
pub mod workload;

pub use deviation::deviation;

pub use crate::error::is_unprintable;
pub use crate::import::encoding::{Encoding, unix_lines};
