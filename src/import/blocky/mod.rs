//! `.blockymodel`, `.blockyanim`, and the server model JSON that ties them together.
//!
//! A shape's stretch and visibility are not inherited, so each shape hangs from two nodes of its
//! own: `NAME:stretch`, at its centre, and under it `NAME:shape`, whose scale is 1 or 0.

mod clip;
mod curve;
mod model;
mod neighbours;
mod pack;
mod schema;
mod shape;

pub(super) use clip::{bind_clip, import_clip};
pub(super) use neighbours::import_model;
pub(super) use pack::import_server_model;
pub(crate) use pack::{AnimationSet, SetEntry};

const STRETCH: &str = ":stretch";
const SHAPE: &str = ":shape";

/// Whether a node of this name only carries a shape: one that import adds, or the exporter's `NAME--C1`.
pub(super) fn carries_shape(name: &str) -> bool {
    name.ends_with(STRETCH) || name.ends_with(SHAPE) || name.contains("--C")
}
