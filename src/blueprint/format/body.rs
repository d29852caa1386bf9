//! Places on a body: parts that hide, sockets, what is attached to them, and hit capsules.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Layer, Names};

/// Meshes that the host can hide, such as an armour plate. Rays pass through a hidden part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Part {
    /// By their own name or their node's. By default those with the part's name.
    pub meshes: Option<Names>,
    /// A condition that also hides it.
    pub hidden: Option<String>,
    /// Its own layer, which is always additive and goes on top of `layers`.
    pub layer: Option<Layer>,
}

/// A place that follows a joint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Socket {
    /// The joint, or any other node of the model.
    pub joint: String,
    /// Its position in the joint's space.
    #[serde(default)]
    pub at: [f32; 3],
    /// Turns about the joint's X, Y and Z axes, in that order.
    #[serde(default)]
    pub rotation: [f32; 3],
}

/// Rigid meshes that follow a socket. Parts and variants know them by the attachment's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Attachment {
    /// A socket, or a joint.
    pub socket: String,
    /// The file that the meshes come from, relative to the blueprint. By default the kind's model.
    pub model: Option<String>,
    /// The mesh to copy, which is placed by its node's origin. By default the whole file.
    pub mesh: Option<String>,
    /// Multiplies its size. By default 1.
    pub scale: Option<f32>,
}

/// Skinned meshes of another file, bound to the kind's rig by joint name. Parts and variants know
/// them by the outfit's name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Outfit {
    /// The file that the meshes come from, relative to the blueprint.
    pub model: String,
    /// The meshes to take, by their own name or their node's. By default all.
    pub meshes: Option<Names>,
}

/// A shape that rays hit: every point within `radius` of a segment that follows a joint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Capsule {
    /// The joint that it follows, and that a hit names.
    pub joint: String,
    /// One end, in the joint's space. By default the joint itself.
    #[serde(default)]
    pub from: [f32; 3],
    /// The other end. With none it is a sphere.
    pub to: Option<CapsuleEnd>,
    /// In the model's units.
    pub radius: f32,
    /// The part that it belongs to, and hides with.
    pub part: Option<String>,
}

/// The far end of a capsule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum CapsuleEnd {
    /// Where another joint is at rest.
    Joint(String),
    /// A point in the space of the capsule's joint.
    Point([f32; 3]),
}
