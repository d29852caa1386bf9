//! The types that a blueprint file deserialises into. Their comments are also the schema's.

mod body;
mod clips;
mod face;
mod nodes;
mod requests;
mod reuse;
mod sources;
mod steps;
mod values;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::origin::Origin;
pub use crate::graph::options::*;
pub use body::*;
pub use clips::*;
pub use face::*;
pub use nodes::*;
pub use requests::*;
pub use reuse::*;
pub use sources::*;
pub use steps::*;
pub use values::*;

/// Things by name, in the order of the file.
pub type Named<T> = IndexMap<String, T>;

/// A kind of character: its model, its variables, its graph and what the game can ask of it.
///
/// Times are seconds and angles degrees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("AnimBlueprint", "AnimatorController", "AnimationGraph"))]
pub struct Blueprint {
    /// The version of the format, which is 1.
    pub format: FormatVersion,
    /// The model's file, relative to the blueprint.
    pub model: Option<String>,
    /// Another folder that the model's own files may lie under. For a server model, it is the
    /// pack's `Common` folder.
    pub assets: Option<String>,
    /// Files, or folders of them, whose clips join the model's.
    pub clip_files: Vec<ClipFile>,
    /// Turns the model about +Y, so that it faces +Z.
    pub turn: f32,
    /// Meshes to leave out, by their own name or their node's.
    pub hide: Names,
    /// Takes a joint's ground-plane travel and yaw out of every clip, and publishes it.
    pub root_motion: Option<RootMotion>,
    /// Caps and thresholds.
    pub settings: Settings,
    /// What the host sets and the graph reads.
    pub variables: Named<Variable>,
    /// Assignments that derive variables from what the host set.
    pub event_graph: EventGraph,
    /// Weights for joints.
    pub masks: Named<Mask>,
    /// Marks, curves and options of the model's animations. A clip with none needs no entry.
    pub clips: Named<Clip>,
    /// Poses that layers, states and stances refer to.
    pub nodes: Named<Node>,
    /// The final pose, folded from first to last.
    pub layers: Vec<Layer>,
    /// Changes to the folded pose, applied from first to last.
    pub steps: Vec<PoseStep>,
    /// What moves its morph targets.
    pub face: Option<Face>,
    /// Meshes that the host can hide.
    pub parts: Named<Part>,
    /// Places that follow joints.
    pub sockets: Named<Socket>,
    /// Rigid meshes that follow sockets.
    pub attachments: Named<Attachment>,
    /// Skinned meshes from other files, bound to the rig by joint name.
    #[serde(skip_serializing_if = "is_default")]
    pub outfits: Named<Outfit>,
    /// What rays hit. With none, they are fitted to the mesh.
    pub capsules: Vec<Capsule>,
    /// Options of the slots that layers name. A slot with none needs no entry.
    pub slots: Named<Slot>,
    /// Clips that the game can lay over the pose.
    pub montages: Named<Montage>,
    /// Animation sets. With no `layers`, those with standard names get a ready state machine.
    pub sets: Named<AnimationSet>,
    /// What supplies the linked poses, which the graph calls as `"@name"`.
    pub stances: Named<Stance>,
    /// The stances of each weapon.
    pub weapons: Named<Weapon>,
    /// How a stance is chosen and blended in.
    pub linking: Option<Linking>,
    /// Looks that share every clip and the graph. The first is the default.
    pub variants: Named<Variant>,
    /// Clips that a single character has in place of the shared ones.
    pub profiles: Named<Profile>,
    /// Fidgeting while left standing.
    pub idle_breaks: Option<IdleBreaks>,
    /// Where the editor draws boxes and cards, by page. It has no effect on characters.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) layout: Named<Named<[f32; 2]>>,
    #[serde(skip)]
    pub(crate) origin: Origin,
}

/// The version of the blueprint format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct FormatVersion(pub(crate) u32);

impl Default for FormatVersion {
    fn default() -> Self {
        Self(1)
    }
}

/// Caps and thresholds of the whole graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// A clip with less weight than this fires no events.
    pub event_threshold: f32,
    /// How many poses and montages of one character may be fading out at once. A change that
    /// would pass it waits.
    pub max_blends: u32,
    /// How fast the character's time runs. 0 holds it.
    pub time_scale: Number,
}

impl Default for Settings {
    fn default() -> Self {
        Self { event_threshold: 0.001, max_blends: 16, time_scale: Number::ONE }
    }
}

/// Two lists of assignments, each written `"variable = expression"` and run in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EventGraph {
    /// Run once, when a character is spawned.
    pub spawn: Vec<String>,
    /// Run at the start of each step.
    pub update: Vec<String>,
}

/// A weight from 0 to 1 for each joint. Its keys apply in the order below.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Mask {
    /// Joints that are taken with all below them. A mask with only `exclude` starts from all.
    /// `"auto"` finds the part of the body that the mask is named after, such as `upper`.
    pub from: Names,
    /// Joints that are taken alone.
    pub joints: Names,
    /// The two ends of a chain. Weight rises in equal steps to 1 at the second, and whatever
    /// hangs from a joint of the chain takes that joint's weight.
    pub ramp: Option<[String; 2]>,
    /// Weights of single joints.
    pub weights: Named<f32>,
    /// Joints that are left out with all below them.
    pub exclude: Names,
}

/// Where root motion comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RootMotion {
    /// The joint whose travel is taken out of the pose.
    pub joint: String,
    /// Whose travel is published.
    #[serde(default)]
    pub mode: RootMotionMode,
    /// Takes the joint's change of height out too, for ladders and leaps.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vertical: bool,
    /// Starts each clip at the origin, facing +Z, wherever it was recorded.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recenter: bool,
}
