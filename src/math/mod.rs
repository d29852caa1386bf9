//! Transforms, and the rotation algebra that every evaluator shares.
//!
//! Y is up and characters face +Z, as in glTF. No blend calls a transcendental function, so
//! results have the same bits on every CPU and a GPU can match them.

mod block;
mod portable;
mod rotation;
mod transform;

pub(crate) use block::{BLOCK, PoseBlock};
pub(crate) use portable::{rotation_about, rotation_from_degrees, slerp, unit_at};
#[cfg(any(feature = "gpu", feature = "gpu-31"))]
pub(crate) use rotation::slerp_bulge;
pub(crate) use rotation::{
    BULGE_SERIES, FURTHEST_KEYS, NEAR_KEYS, from_rodrigues, interpolate_keys, is_rotation, nlerp,
    to_rodrigues,
};
pub use transform::{Bounds, Placement, Transform};
pub(crate) use transform::{rotation_of, to_rows};
