//! What the game can ask a character to play: montages and animation sets, and their slots.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{is_default, one, yes};
use super::{Curve, Interruption, Names, Number, RootMotionPolicy};

/// Options of a slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Slot {
    /// One montage plays in a group at a time. By default a slot is a group of its own.
    pub group: Option<String>,
    /// How fast time runs for its montages. 0 holds them.
    pub time_scale: Number,
}

impl Default for Slot {
    fn default() -> Self {
        Self { group: None, time_scale: Number::ONE }
    }
}

/// A clip that the game can lay over the pose, and the defaults of a request to play it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Montage {
    /// The clip, or several to pick from at random. With none, stances or profiles supply it.
    pub clip: Names,
    /// Where it plays.
    pub slot: String,
    /// Narrows the mask of its slot's layer.
    pub mask: Option<String>,
    /// How strongly it shows, from 0 to 1.
    pub weight: f32,
    /// Negative plays backwards.
    pub speed: f32,
    /// How far into the clip it starts.
    pub start: f32,
    /// How many times it plays.
    pub repeat: u32,
    /// Repeats until something ends it.
    pub looping: bool,
    /// Keeps its last frame until something ends it.
    pub hold: bool,
    /// How long it fades in for, and whatever it interrupts fades out.
    pub blend_in: f32,
    /// How long it fades out for. The fade ends at the clip's end.
    pub blend_out: f32,
    /// The shape of both fades.
    pub curve: Curve,
    /// Starts and stops at once, and lets the difference in pose die away over this time.
    pub inertialize: Option<f32>,
    /// Of the requests for one slot group, the highest wins.
    pub priority: i16,
    /// What may take its place while it plays.
    pub interrupted_by: InterruptedBy,
    /// Tags or conditions, any of which refuses it.
    pub blocked_by: Names,
    /// Tags that the character holds while it plays.
    pub tags: Names,
    /// The blueprint itself requests it, whenever this condition becomes true.
    pub when: Option<String>,
    /// It is refused, or ends, when this condition fails.
    #[serde(rename = "while")]
    pub during: Option<String>,
    /// It ends after this long, if its clip has not ended first.
    pub duration: Option<f32>,
    /// What it does with root motion.
    pub root_motion: RootMotionPolicy,
    /// The gameplay state or event that it stems from, for traces.
    pub cause: Option<String>,
    /// Bends its root motion so that it ends on a point of the world. It then owns root motion.
    #[serde(skip_serializing_if = "is_default")]
    pub warp: Option<Warp>,
}

impl Default for Montage {
    fn default() -> Self {
        Self {
            clip: Names::default(),
            slot: String::new(),
            mask: None,
            weight: 1.0,
            speed: 1.0,
            start: 0.0,
            repeat: 1,
            looping: false,
            hold: false,
            blend_in: 0.0,
            blend_out: 0.0,
            curve: Curve::Linear,
            inertialize: None,
            priority: 0,
            interrupted_by: InterruptedBy::default(),
            blocked_by: Names::default(),
            tags: Names::default(),
            when: None,
            during: None,
            duration: None,
            root_motion: RootMotionPolicy::Blend,
            cause: None,
            warp: None,
        }
    }
}

/// Where a montage's root motion ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("MotionWarping", "MatchTarget"))]
pub struct Warp {
    /// A vector: the point of the world to end on. Its height counts only for a clip whose root
    /// motion is `vertical`.
    pub target: String,
    /// How it ends up facing: a vector is a point of the world, and a number is a yaw about +Y
    /// from +Z. By default it turns as its clip does.
    pub facing: Option<Number>,
    /// The time in the clip from which it is bent. By default where it starts.
    pub from: Option<f32>,
    /// The time in the clip at which it arrives. By default where it ends.
    pub to: Option<f32>,
    /// The furthest that it goes toward the target, in the world's units.
    pub max_distance: Option<f32>,
}

impl Warp {
    /// A warp of the whole montage, which ends on `target`.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }
}

/// What may take a playing montage's place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum InterruptedBy {
    /// Requests, by their priority.
    Rank(Interruption),
    /// These montages only, whatever their priority.
    Montages(Vec<String>),
}

impl Default for InterruptedBy {
    fn default() -> Self {
        Self::Rank(Interruption::Equal)
    }
}

/// Animations of which one is picked at random. Its keys are those of a server model file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AnimationSet {
    /// The entries.
    #[serde(rename = "Animations")]
    pub animations: Vec<SetEntry>,
    /// Where it plays on request. By default the slot `sets`, which is put on top of the layers
    /// unless one of them names it.
    pub slot: Option<String>,
}

/// One entry of an animation set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct SetEntry {
    /// The clip.
    pub animation: String,
    /// Scales the clip's own rate.
    #[serde(default = "one")]
    pub speed: f32,
    /// How long the fade into it lasts, and on request the fade out of it too.
    #[serde(default)]
    pub blending_duration: f32,
    /// Whether it starts over at its end.
    #[serde(default = "yes")]
    pub looping: bool,
    /// A sound that fires on each play and each loop.
    pub sound_event_id: Option<String>,
    /// Its share of the picks.
    #[serde(default = "one")]
    pub weight: f32,
}

impl SetEntry {
    /// An entry that loops `animation` at its own rate.
    pub fn new(animation: impl Into<String>) -> Self {
        Self {
            animation: animation.into(),
            speed: 1.0,
            blending_duration: 0.0,
            looping: true,
            sound_event_id: None,
            weight: 1.0,
        }
    }
}
