//! What the `throng` program, the inspector, the web page, the tests and the benches share: the battle
//! and how it is drawn, benchmark workloads, terrain, seeded random numbers and replays, a measure of
//! pose error, and the handling of text and files.
//!
//! This module is not part of the public API, and may change in any release.

#[cfg(all(feature = "render", feature = "bestiary"))]
pub mod battle;
mod deviation;
#[cfg(feature = "inspector")]
pub mod files;
#[cfg(feature = "render")]
pub mod gpu_clock;
pub mod hills;
#[cfg(feature = "render")]
pub mod orbit;
#[cfg(feature = "render")]
pub mod picture;
pub mod random;
pub mod replay;
#[cfg(feature = "inspector")]
pub mod starter_files;
#[cfg(feature = "render")]
pub mod timestamps;
pub mod transitions;
pub mod workload;

pub use deviation::deviation;

pub use crate::blueprint::auto::Starter;
pub use crate::error::is_unprintable;
pub use crate::import::encoding::{Encoding, unix_lines};
pub use crate::import::retarget::{RestPose, Retargeted};

/// Which joint drives which, for each of a source's files of clips.
pub fn retargeted(source: &crate::blueprint::Source) -> &[Retargeted] {
    &source.retargeted
}
