//! Blueprints and crowds, through the public API, on a model whose poses can be read at a glance.

mod blend_spaces;
mod bulk;
mod clips;
#[cfg(feature = "cli")]
mod commands;
mod crowd;
mod docs;
mod expressions;
pub mod generate;
mod idle_breaks;
mod layers;
mod machines;
mod mistakes;
mod model;
mod montages;
mod pairs;
mod periods;
mod properties;
mod requests;
mod rest;
mod reuse;
mod root_motion;
mod sets;
mod solo;
mod sync;
mod time;
mod warps;
mod wiring;

pub use model::model;
pub use solo::{Solo, add};

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: f64) {
    let found = found.into();
    assert!((found - expected).abs() < 2e-3, "found {found}, expected {expected}");
}
