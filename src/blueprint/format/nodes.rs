//! The pose graph.
//!
//! Where a pose is expected, a name means a node, or else a clip, which loops at speed 1, or else
//! an animation set. `"@name"` is a linked pose, which the stance supplies. `""` is no pose: what
//! lies below shows through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{one, yes};
use super::{Auto, Curve, Named, Names, Number};

/// Something that gives a pose. Each place that refers to a node runs its own instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Node {
    /// Plays a clip.
    Clip(Player),
    /// Plays an entry of an animation set.
    Set(SetPlayer),
    /// Mixes clips by one or two inputs.
    BlendSpace(BlendSpace),
    /// Shows one of several poses, by a value.
    Select(Select),
    /// Shows one of several poses, by rules for going from one to another.
    StateMachine(StateMachine),
    /// Folds a stack of layers.
    Layers(Layers),
}

/// Plays a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("SequencePlayer"))]
pub struct Player {
    /// The clip, or several, of which one is picked at random each time the node starts.
    pub clip: Names,
    /// Negative plays backwards.
    #[serde(default = "Number::one")]
    pub speed: Number,
    /// Whether it starts over at its end, or holds its last frame.
    #[serde(default = "yes")]
    pub looping: bool,
    /// The time it starts from, or `"random"`. By default its beginning, or in reverse its end.
    pub start: Option<Number>,
    /// The sync group that it plays in step with.
    pub sync: Option<String>,
}

impl Default for Player {
    fn default() -> Self {
        Self { clip: Names::default(), speed: Number::ONE, looping: true, start: None, sync: None }
    }
}

/// Plays an entry of an animation set, picked at random each time the node starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SetPlayer {
    /// The set.
    pub set: String,
    /// The sync group that it plays in step with.
    pub sync: Option<String>,
}

/// Mixes clips by where its inputs lie among them. The clips play in step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("BlendTree", "AimOffset"))]
pub struct BlendSpace {
    /// One or two.
    pub axes: Vec<Axis>,
    /// At least one. Additive clips make an aim offset.
    pub samples: Vec<Sample>,
    /// Negative plays backwards.
    #[serde(default = "Number::one")]
    pub speed: Number,
    /// Whether the clips start over at their end.
    #[serde(default = "yes")]
    pub looping: bool,
    /// The time that the leading clip starts from, or `"random"`.
    pub start: Option<Number>,
    /// The sync group that it plays in step with.
    pub sync: Option<String>,
}

impl Default for BlendSpace {
    fn default() -> Self {
        let Player { speed, looping, start, sync, .. } = Player::default();
        Self { axes: Vec::new(), samples: Vec::new(), speed, looping, start, sync }
    }
}

/// One input of a blend space.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Axis {
    /// Where on the axis the character is.
    pub input: Number,
    /// Two ends that are the same place, as -180 and 180 are for a direction.
    pub wrap: Option<[f32; 2]>,
    /// The time in which the position closes half of its gap to the input.
    #[serde(default)]
    pub smooth: f32,
}

/// One clip of a blend space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sample {
    /// The clip.
    pub clip: String,
    /// Where it has all the weight.
    pub at: Position,
    /// Scales the clip's own rate.
    #[serde(default = "one")]
    pub speed: f32,
}

impl Sample {
    /// `clip` at a position with a number for each axis.
    pub fn new(clip: impl Into<String>, at: &[f32]) -> Self {
        Self { clip: clip.into(), at: Position::Axes(at.to_vec()), speed: 1.0 }
    }
}

/// A place in a blend space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Position {
    /// On the only axis.
    Along(f32),
    /// A number for each axis.
    Axes(Vec<f32>),
    /// At the clip's measured direction on an axis that wraps, and its speed on any other.
    Auto(Auto),
}

/// Shows the pose that a boolean, an integer or a tag variable names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("BlendPosesByEnum", "BlendPosesByBool"))]
pub struct Select {
    /// An expression, or a tag variable.
    pub input: String,
    /// A pose for each value: `true` and `false`, whole numbers, or tags.
    pub cases: Named<String>,
    /// The pose for any other value. Without one, nothing shows.
    pub default: Option<String>,
    /// How long a change blends for.
    pub crossfade: Option<f32>,
    /// The crossfade's shape.
    #[serde(default)]
    pub curve: Curve,
    /// Switches at once, and lets the difference in pose die away over this time.
    pub inertialize: Option<f32>,
}

/// States, and rules for going between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("AnimatorStateMachine"))]
pub struct StateMachine {
    /// The state it starts in. By default the first.
    pub entry: Option<String>,
    /// Each state's pose.
    pub states: Named<State>,
    /// Junctions with a rule and no pose. One is entered only if it can be left at once.
    #[serde(default)]
    pub conduits: Named<String>,
    /// Names for sets of states, to use in `from`.
    #[serde(default)]
    pub aliases: Named<Vec<String>>,
    /// Of those whose rule holds, the highest priority fires, then the earliest.
    #[serde(default)]
    pub transitions: Vec<Transition>,
    /// How many transitions can fire in one step.
    #[serde(default = "three")]
    pub max_transitions: u32,
}

fn three() -> u32 {
    3
}

impl Default for StateMachine {
    fn default() -> Self {
        Self {
            entry: None,
            states: Named::new(),
            conduits: Named::new(),
            aliases: Named::new(),
            transitions: Vec::new(),
            max_transitions: three(),
        }
    }
}

/// A state: its pose, or a table that says more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum State {
    /// Its pose.
    Pose(String),
    /// Its pose, with a mask or tags.
    Table(StateTable),
}

impl From<&str> for State {
    fn from(pose: &str) -> Self {
        Self::Pose(pose.into())
    }
}

/// A state written in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StateTable {
    /// Its pose.
    pub pose: String,
    /// Outside this mask, what lies below the machine shows through.
    pub mask: Option<String>,
    /// Tags that the character holds while in this state.
    pub tags: Names,
}

/// A way from one state to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Transition {
    /// States, aliases or conduits. `"*"` is every state but `to`, which an alias leaves out too.
    pub from: Names,
    /// A state or a conduit.
    pub to: String,
    /// The rule, which can also read `state_time` and `time_left`. By default always.
    pub when: Option<String>,
    /// The higher wins.
    #[serde(default)]
    pub priority: i32,
    /// How long both states blend for.
    pub crossfade: Option<f32>,
    /// The crossfade's shape.
    #[serde(default)]
    pub curve: Curve,
    /// Switches at once, and lets the difference in pose die away over this time.
    pub inertialize: Option<f32>,
    /// Starts the state afresh even if it is still fading out, in place of picking it up again.
    #[serde(default)]
    pub restart: bool,
}

/// A stack of layers inside the graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Layers {
    /// Folded from first to last.
    pub layers: Vec<Layer>,
}

/// A pose or a slot, laid over the layers before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("LayeredBlendPerBone", "AnimatorControllerLayer"))]
pub struct Layer {
    /// What traces and the inspector call it. By default its pose or slot.
    pub name: Option<String>,
    /// What it shows. A layer has this or `slot`.
    pub pose: Option<String>,
    /// The slot whose montages it shows.
    pub slot: Option<String>,
    /// Outside this mask it changes nothing.
    pub mask: Option<String>,
    /// From 0 to 1, or a condition. At 0 its pose stops running, and later starts afresh.
    pub weight: Number,
    /// The least time in which its weight goes from 0 to 1, or back.
    pub fade: f32,
    /// How it joins the pose below.
    pub blend: LayerBlend,
    /// The space in which its rotations blend.
    pub space: LayerSpace,
}

impl Default for Layer {
    fn default() -> Self {
        Self {
            name: None,
            pose: None,
            slot: None,
            mask: None,
            weight: Number::ONE,
            fade: 0.0,
            blend: LayerBlend::Override,
            space: LayerSpace::Local,
        }
    }
}

/// How a layer joins the pose below it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LayerBlend {
    /// Replaces it, by the layer's weight.
    #[default]
    Override,
    /// Adds to it. The layer's clips must be additive.
    Additive,
}

/// The space in which a layer's rotations blend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LayerSpace {
    /// Each joint's parent's.
    #[default]
    Local,
    /// The model's, so that a swaying pelvis does not swing the aim.
    Mesh,
}
