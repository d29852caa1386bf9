//! Procedural steps, which change the pose after its layers have been folded.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Names, Number, OverrideSpace};

/// A change to the folded pose. Steps apply in the order that they are listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum PoseStep {
    /// Plants feet on the ground, and stretches their stride.
    Legs(Legs),
    /// Turns the spine, so that the chest aims at a target.
    Twist(Turn),
    /// Turns neck and head toward a target, by what earlier steps have left.
    Gaze(Turn),
    /// Lets the host place joints itself, which is how a ragdoll takes over.
    Override(Overrides),
    /// Puts the end of a two-bone limb on a point of the world, or on a socket.
    Reach(Reach),
}

/// Leg IK and stride warping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Legs {
    /// What traces call it. By default its type.
    pub name: Option<String>,
    /// The hip, knee and ankle of each leg. By default they are found from the rig's shape.
    pub legs: Option<Vec<[String; 3]>>,
    /// The joint that sinks to keep feet in reach. By default the lowest one above every hip.
    pub pelvis: Option<String>,
    /// From 0 to 1, or a condition. It also falls to 0 while the character is off the ground.
    pub weight: Number,
    /// The least time in which its weight goes from 0 to 1, or back.
    pub fade: f32,
    /// How far the whole body tilts with the slope, from 0 to 1. By default 1 for a first such
    /// step with more than two legs, and otherwise 0.
    pub lean: Option<f32>,
    /// Multiplies the ground that the feet cover, as in `"stride_scale(speed, 1.4)"`.
    pub stride: Option<Number>,
    /// The direction that the stride stretches in, against facing. Right is positive.
    pub direction: Number,
}

impl Default for Legs {
    fn default() -> Self {
        Self {
            name: None,
            legs: None,
            pelvis: None,
            weight: Number::ONE,
            fade: 0.2,
            lean: None,
            stride: None,
            direction: Number::default(),
        }
    }
}

/// A turn that is spread over a chain of joints. It has a `target`, or `yaw` and `pitch`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Turn {
    /// What traces call it. By default its type.
    pub name: Option<String>,
    /// Each below the last. By default a humanoid's spine, or its neck and head.
    pub joints: Vec<TurnJoint>,
    /// A vector expression: the point to turn toward, in world space.
    pub target: Option<String>,
    /// The angle to turn by, against facing. Right is positive.
    pub yaw: Option<Number>,
    /// The angle to tip by. Up is positive.
    pub pitch: Option<Number>,
    /// From 0 to 1, or a condition. At 0 the joints return forward.
    pub weight: Number,
    /// Tags or conditions, any of which returns the joints forward.
    pub blocked_by: Names,
    /// The time in which a joint covers half of its way.
    pub smooth: f32,
    /// The most that it turns to either side.
    pub limit: f32,
    /// The most that it tips up. By default 0 for a twist and 30 for a gaze.
    pub up: Option<f32>,
    /// The most that it tips down. By default 0 for a twist and 25 for a gaze.
    pub down: Option<f32>,
    /// Past this yaw it returns forward. By default 180 for a twist and 125 for a gaze.
    pub give_up: Option<f32>,
}

impl Default for Turn {
    fn default() -> Self {
        Self {
            name: None,
            joints: Vec::new(),
            target: None,
            yaw: None,
            pitch: None,
            weight: Number::ONE,
            blocked_by: Names::default(),
            smooth: 0.1,
            limit: 70.0,
            up: None,
            down: None,
            give_up: None,
        }
    }
}

/// One joint of a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[non_exhaustive]
pub enum TurnJoint {
    /// A joint with the usual share and speed.
    Plain(String),
    /// A joint with its own.
    #[non_exhaustive]
    Tuned {
        /// The joint.
        joint: String,
        /// Its part of the turn, from 0 to 1. Joints with none split what is left, except that a
        /// gaze's last joint takes half of that.
        share: Option<f32>,
        /// The time in which it covers half of its way. By default the step's, which a gaze's last
        /// joint halves so that it leads.
        smooth: Option<f32>,
    },
}

impl TurnJoint {
    /// `joint`, with its own share of the turn, its own smoothing, or both.
    pub fn tuned(joint: impl Into<String>, share: Option<f32>, smooth: Option<f32>) -> Self {
        Self::Tuned { joint: joint.into(), share, smooth }
    }
}

/// Joints that the host can place itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Overrides {
    /// What traces call it. By default its type.
    pub name: Option<String>,
    /// The joints, in any order.
    pub joints: Names,
    /// The space that the host gives transforms in.
    pub space: OverrideSpace,
    /// From 0 to 1, or a condition. It multiplies the weight that the host gives each joint.
    pub weight: Number,
    /// The least time in which its weight goes from 0 to 1, or back.
    pub fade: f32,
}

impl Default for Overrides {
    fn default() -> Self {
        Self {
            name: None,
            joints: Names::default(),
            space: OverrideSpace::World,
            weight: Number::ONE,
            fade: 0.0,
        }
    }
}

/// Two-bone IK for any limb. It has a `target` or a `socket`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Reach {
    /// What traces call it. By default its type.
    pub name: Option<String>,
    /// The shoulder, the elbow and the wrist.
    pub joints: [String; 3],
    /// A vector expression: the point to put the wrist on, in world space.
    pub target: Option<String>,
    /// The character's own socket or joint to put the wrist on.
    pub socket: Option<String>,
    /// Moves the goal from the socket, in the socket's space.
    pub at: Option<[f32; 3]>,
    /// How the wrist is turned, against the axes of the world or of the socket.
    #[serde(default)]
    pub rotation: ReachRotation,
    /// From 0 to 1, or a condition.
    #[serde(default = "Reach::usual_weight")]
    pub weight: Number,
    /// The least time in which its weight goes from 0 to 1, or back.
    #[serde(default = "Reach::usual_fade")]
    pub fade: f32,
}

impl Reach {
    /// The limb of this shoulder, elbow and wrist, which has still to be given its goal.
    pub fn new(joints: [impl Into<String>; 3]) -> Self {
        Self {
            name: None,
            joints: joints.map(Into::into),
            target: None,
            socket: None,
            at: None,
            rotation: ReachRotation::default(),
            weight: Self::usual_weight(),
            fade: Self::usual_fade(),
        }
    }

    fn usual_weight() -> Number {
        Number::ONE
    }

    fn usual_fade() -> f32 {
        0.2
    }
}

/// How a reach turns its wrist.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ReachRotation {
    /// Whether the wrist takes the axes of the socket or the world. If not, it turns with its limb.
    Aligned(bool),
    /// Turns about the X, Y and Z of those axes, in that order.
    Angles([f32; 3]),
    /// A vector expression for the same angles.
    Expression(String),
}

impl Default for ReachRotation {
    fn default() -> Self {
        Self::Aligned(false)
    }
}
