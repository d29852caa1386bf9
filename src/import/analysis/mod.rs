//! What can be told about a rig and its clips by looking: its bones, its legs, and its gaits.

mod gait;
mod humanoid;
mod legs;
mod names;
mod skeleton;

pub(crate) use gait::{Gait, Path};
pub(crate) use humanoid::Humanoid;
pub(crate) use legs::{Leg, legs};
pub(crate) use names::{Words, bare_name};
pub(crate) use skeleton::Skeleton;
