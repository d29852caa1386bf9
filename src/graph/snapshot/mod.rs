//! Describes one character's state by the names in its blueprint, and rebuilds a state from that.
//!
//! ```text
//!          save               wire
//! State --------> saved <------------> bytes
//!   ^               |
//!   +--- restore ---+
//! ```
//!
//! Each node saves and restores its own state, with the helpers of [`Saver`] and [`Restorer`].

mod restore;
mod restore_montages;
mod restore_procedural;
mod save;
mod save_procedural;
pub(crate) mod saved;
pub(crate) mod wire;

pub(crate) use restore::{Restored, restore};
pub(super) use restore::{Restorer, Resume};
pub(super) use save::Saver;
pub(crate) use save::save;
