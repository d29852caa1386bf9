//! The choices that blueprints and the runtime share. `blueprint` re-exports them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a fade's weight follows its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Curve {
    /// At an even rate.
    #[default]
    Linear,
    /// Slowly at both ends: `3t² - 2t³`.
    Smooth,
    /// Slowly at first: `t²`.
    EaseIn,
    /// Slowly at last: `1 - (1 - t)²`.
    EaseOut,
}

/// The priority that a request needs to take a playing montage's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interruption {
    /// The same or higher.
    Equal,
    /// Higher.
    Higher,
    /// None is enough.
    Nothing,
}

/// What a request does with root motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RootMotionPolicy {
    /// Its travel is mixed with that of the other visible clips, by weight.
    #[default]
    Blend,
    /// Its travel alone moves the character, whatever its weight and mask.
    Own,
    /// The character moves as if it were not playing.
    Ignore,
}

/// Whose travel is published as root motion. The rest plays in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RootMotionMode {
    /// Nobody's.
    None,
    /// That of montages.
    Montages,
    /// That of every visible clip.
    #[default]
    Everything,
}

/// The space of an override's transform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OverrideSpace {
    /// Position and rotation in the world, as a physics engine has them.
    #[default]
    World,
    /// Position and rotation in the model's space.
    Mesh,
    /// The whole transform, in the space of the joint's parent.
    Local,
}
