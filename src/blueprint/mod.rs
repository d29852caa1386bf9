//! Blueprints: the file format that describes a kind of character, its checks and its compiler.
//!
//! A blueprint is TOML that deserialises into a [`Blueprint`]. Every type here has public fields
//! and a default or a constructor, so one can also be built in code:
//!
//! ```
//! use throng::blueprint::{Blueprint, Layer, Variable};
//!
//! let mut wave = Layer::default();
//! wave.pose = Some("Wave".into());
//! wave.weight = "greeting".into();
//!
//! let mut blueprint = Blueprint::default();
//! blueprint.variables.insert("greeting".into(), Variable::Float(0.0));
//! blueprint.layers.push(wave);
//! ```

mod auto;
mod compile;
pub(crate) mod compiled;
pub(crate) mod expression;
mod file;
mod format;
mod info;
mod load;
mod report;
mod shape;

pub use auto::starter;
pub(crate) use compile::{Compiled, compile};
pub use expression::{VariableInfo, VariableType};
pub use format::*;
pub use info::{AnimationUse, KindInfo, MontageInfo};
pub use load::Source;
pub(crate) use report::suggestion;
