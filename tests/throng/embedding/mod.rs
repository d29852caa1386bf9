//! What a host relies on: snapshots, hot reload, faults, scale, and memory that stays flat.

#[cfg(feature = "gpu")]
mod buffers;
mod checkpoints;
pub mod cooked;
#[cfg(feature = "cli")]
mod cooked_commands;
mod damage;
#[cfg(feature = "gpu")]
mod device;
mod drawing;
mod dressed;
mod extremes;
mod faults;
mod fixtures;
#[cfg(feature = "gpu")]
mod kept_programs;
mod kinds;
mod proxies;
mod puppet;
mod refusals;
mod reload;
mod replay;
#[cfg(feature = "gpu")]
mod reserved;
mod scale;
#[cfg(feature = "gpu")]
mod soak;
mod threads;

use throng::support::replay as driver;

use crate::support::crowds::frame_of;
