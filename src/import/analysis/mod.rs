//! What can be told about a rig and its clips by looking: its bones, its legs, and its gaits.

mod bones;
mod gait;
pub(crate) mod humanoid;
mod legs;
mod names;
mod pose;
mod skeleton;

pub(crate) use gait::{Gait, Path};
pub(crate) use humanoid::Humanoid;
pub(crate) use legs::{Leg, legs};
#[cfg(feature = "fbx")]
pub(crate) use names::{GEOMETRY_HELPER, SCALE_HELPER};
pub(crate) use names::{Words, bare_name};
pub(crate) use pose::Pose;
pub(crate) use skeleton::Skeleton;
