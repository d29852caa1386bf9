//! Blueprints: the file format that describes a kind of character, its checks and its compiler.
//!
//! A blueprint is TOML that deserialises into a [`Blueprint`]. Every type here has a default and
//! public fields, so one can also be built in code. `docs/blueprint.md` is the reference.

mod format;

pub use format::*;
