//! Clips from other files, and values that are measured in place of being written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mark, Named, Names};

/// A file whose clips join the model's, retargeted if its rig differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ClipFile {
    /// Its path, or that of a folder of such files.
    Path(String),
    /// Its path, and how to take its clips.
    Table(ClipFileTable),
}

impl From<&str> for ClipFile {
    fn from(path: &str) -> Self {
        Self::Path(path.into())
    }
}

/// A file of clips, written in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ClipFileTable {
    /// Its path, or that of a folder of such files.
    pub file: String,
    /// The clips to take. By default all.
    pub clips: Option<Names>,
    /// Goes before each clip's name. Without it, a clip replaces an earlier one of its name.
    #[serde(default)]
    pub prefix: String,
    /// The model's joint for each of the file's, where names and humanoid bones do not tell.
    #[serde(default)]
    pub joints: Named<String>,
    /// `true` if the joints of both rigs have the same axes, so that rest poses do not matter;
    /// `false` to correct for them. By default it is worked out.
    pub same_axes: Option<bool>,
}

/// The word that asks for a value to be measured from the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Auto {
    /// Measured from the model.
    #[default]
    Auto,
}

/// Named instants of a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Marks {
    /// These.
    Listed(Vec<Mark>),
    /// Where feet land: markers called `left` and `right`, or notifies called `step`.
    Auto(Auto),
}

impl Marks {
    /// Those that are listed.
    pub fn as_slice(&self) -> &[Mark] {
        match self {
            Self::Listed(marks) => marks,
            Self::Auto(_) => &[],
        }
    }
}

impl Default for Marks {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl From<Vec<Mark>> for Marks {
    fn from(marks: Vec<Mark>) -> Self {
        Self::Listed(marks)
    }
}

/// A value that changes over a clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[non_exhaustive]
pub enum ClipCurve {
    /// It runs in straight lines between `[time, value]` keys.
    Keys(Vec<[f32; 2]>),
    /// It follows a joint's motion.
    #[non_exhaustive]
    Motion {
        /// That joint.
        joint: String,
        /// What to measure of it.
        measure: Measure,
    },
}

impl ClipCurve {
    /// A curve that follows a `measure` of `joint`.
    pub fn motion(joint: impl Into<String>, measure: Measure) -> Self {
        Self::Motion { joint: joint.into(), measure }
    }

    /// Its keys, if they are written out.
    pub fn keys(&self) -> &[[f32; 2]] {
        match self {
            Self::Keys(keys) => keys,
            Self::Motion { .. } => &[],
        }
    }
}

impl From<Vec<[f32; 2]>> for ClipCurve {
    fn from(keys: Vec<[f32; 2]>) -> Self {
        Self::Keys(keys)
    }
}

/// Something about a joint's motion, in the model's space and units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measure {
    /// Its position to the character's left.
    X,
    /// Its position upward.
    Y,
    /// Its position forward.
    Z,
    /// Its height above its lowest in the clip.
    Height,
    /// 1 while it is in the lowest fifth of its range of height, and otherwise 0.
    Contact,
    /// How fast it moves, a second.
    Speed,
    /// How far it has moved over the ground since the clip began.
    Distance,
}
