//! What a blueprint says about a clip. Its times count from the clip's first key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::is_default;
use super::{ClipCurve, Marks, Named};

/// Marks, curves and options of one animation, whichever node plays it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Clip {
    /// The animation that this entry stands for, if not the one of its own name. This lets one
    /// animation be used in two ways. `"#3"` names an animation by its index.
    pub animation: Option<String>,
    /// Swaps left and right, in its pose, its root motion and the names of its markers.
    #[serde(skip_serializing_if = "is_default")]
    pub mirror: bool,
    /// Makes it a difference from a reference pose, for additive layers.
    pub additive: Option<Additive>,
    /// `false` leaves this clip's travel in its pose; a table takes it out in its own way.
    pub root_motion: Option<ClipRootMotion>,
    /// Instants that fire a `notify` event.
    pub notifies: Marks,
    /// Instants that fire a `sound` event.
    pub sounds: Vec<Mark>,
    /// Spans that fire `window_begin` and `window_end`.
    pub windows: Vec<Window>,
    /// Instants that line up with those of the same name in clips that play in step.
    pub markers: Marks,
    /// Values that change over the clip: `[time, value]` keys, or a joint's motion.
    pub curves: Named<ClipCurve>,
}

/// The name of the animation that the clip `name` stands for, and whether the clip mirrors it.
pub(in crate::blueprint) fn animation_of<'a>(
    clips: &'a Named<Clip>,
    name: &'a str,
) -> (&'a str, bool) {
    clips
        .get(name)
        .map_or((name, false), |clip| (clip.animation.as_deref().unwrap_or(name), clip.mirror))
}

/// A named instant of a clip.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mark {
    /// Several marks may share it.
    pub name: String,
    /// Its time.
    pub at: f32,
}

impl Mark {
    /// A mark called `name` at a time.
    pub fn new(name: impl Into<String>, at: f32) -> Self {
        Self { name: name.into(), at }
    }
}

/// A named span of a clip.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Window {
    /// Several windows may share it.
    pub name: String,
    /// When it begins.
    pub from: f32,
    /// When it ends.
    pub to: f32,
}

/// How a clip becomes a difference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Additive {
    /// The pose that is subtracted.
    pub reference: Reference,
}

/// The pose that an additive clip is a difference from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", from = "Written", into = "Written")]
#[non_exhaustive]
pub enum Reference {
    /// The clip's own first frame.
    #[default]
    FirstFrame,
    /// The rig's rest pose.
    Rest,
    /// A frame of another clip.
    #[non_exhaustive]
    Pose {
        /// That clip.
        clip: String,
        /// The frame's time.
        at: f32,
    },
}

impl Reference {
    /// The frame of `clip` at a time.
    pub fn pose(clip: impl Into<String>, at: f32) -> Self {
        Self::Pose { clip: clip.into(), at }
    }
}

/// `"first_frame"`, `"rest"`, or a frame of another clip.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[schemars(inline)]
enum Written {
    Word(Word),
    Pose {
        clip: String,
        #[serde(default)]
        at: f32,
    },
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Word {
    FirstFrame,
    Rest,
}

impl From<Written> for Reference {
    fn from(written: Written) -> Self {
        match written {
            Written::Word(Word::FirstFrame) => Self::FirstFrame,
            Written::Word(Word::Rest) => Self::Rest,
            Written::Pose { clip, at } => Self::Pose { clip, at },
        }
    }
}

impl From<Reference> for Written {
    fn from(reference: Reference) -> Self {
        match reference {
            Reference::FirstFrame => Self::Word(Word::FirstFrame),
            Reference::Rest => Self::Word(Word::Rest),
            Reference::Pose { clip, at } => Self::Pose { clip, at },
        }
    }
}

/// One clip's own root motion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[non_exhaustive]
pub enum ClipRootMotion {
    /// Whether the blueprint's `root_motion` applies to this clip.
    Enabled(bool),
    /// Takes a joint's travel out of this clip. What it leaves unsaid is as in the blueprint's
    /// `root_motion`.
    #[non_exhaustive]
    From {
        /// That joint.
        #[serde(default)]
        joint: String,
        /// Whether its change of height is taken out too.
        #[serde(skip_serializing_if = "is_default")]
        vertical: Option<bool>,
        /// Whether the clip starts at the origin, facing +Z.
        #[serde(skip_serializing_if = "is_default")]
        recenter: Option<bool>,
    },
}

impl ClipRootMotion {
    /// Takes the travel of `joint` out of the clip.
    pub fn from_joint(joint: impl Into<String>) -> Self {
        Self::From { joint: joint.into(), vertical: None, recenter: None }
    }
}
