//! Ways for one graph to serve many monsters: stances, weapons, variants and profiles.
//!
//! A tag is held while a tag variable has that value, a boolean variable of that name is true, or
//! a state or montage that lists it is playing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Curve, Named, Names};

/// Supplies the graph's linked poses. Whatever it leaves unsaid comes from its parent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[doc(alias("LinkedAnimLayer", "AnimatorOverrideController"))]
pub struct Stance {
    /// The stance that it differs from.
    pub parent: Option<String>,
    /// The pose for each `"@name"`. One that no ancestor gives comes from the default stance.
    pub poses: Named<String>,
    /// Clips and nodes to swap for others, wherever its poses use them.
    pub replace: Named<String>,
    /// Clips that montages play while it is linked, by the montage's name.
    pub montages: Named<Names>,
    /// Clips for idle breaks.
    pub fidgets: Names,
}

/// The stances that go with a weapon. The one with the most style tags, all held, is linked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weapon {
    /// While it is in hand.
    pub drawn: Vec<StanceChoice>,
    /// While it is put away.
    pub stowed: Vec<StanceChoice>,
}

/// A stance that a weapon offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[non_exhaustive]
pub enum StanceChoice {
    /// A stance for any style.
    Any(String),
    /// A stance for characters of one style.
    #[non_exhaustive]
    Styled {
        /// The stance.
        stance: String,
        /// Tags that must all be held.
        style: Names,
    },
}

impl StanceChoice {
    /// `stance`, for characters that hold every tag of `style`.
    pub fn styled(stance: impl Into<String>, style: impl Into<Names>) -> Self {
        Self::Styled { stance: stance.into(), style: style.into() }
    }
}

/// How a stance is chosen and blended in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Linking {
    /// The stance that plays when none is linked. By default the first.
    pub default: Option<String>,
    /// A tag variable whose value names one of the `weapons`, or a stance to link directly.
    pub weapon: Option<String>,
    /// The condition under which the weapon is in hand. By default always.
    pub drawn: Option<String>,
    /// How long a change of stance blends for. By default 0.2.
    pub crossfade: Option<f32>,
    /// The crossfade's shape.
    pub curve: Curve,
    /// Switches at once, and lets the difference in pose die away over this time.
    pub inertialize: Option<f32>,
}

/// One look of a monster. A mesh that any variant lists shows only where it is listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Variant {
    /// Meshes that it always shows.
    pub meshes: Names,
    /// Meshes by style tag. Those of the first tag held show, or else those of `default`.
    pub bodies: Named<Names>,
    /// Meshes that show while a tag or condition holds, such as a weapon in hand.
    pub attachments: Named<Names>,
    /// Linear RGB from 0 to 1, which multiplies its colours.
    pub tint: [f32; 3],
    /// Multiplies its size, and so its root motion.
    pub scale: f32,
    /// Tags that its characters start with: values of tag variables, or names of booleans.
    pub style: Names,
    /// The profile of characters that are given none.
    pub profile: Option<String>,
}

impl Default for Variant {
    fn default() -> Self {
        Self {
            meshes: Names::default(),
            bodies: Named::new(),
            attachments: Named::new(),
            tint: [1.0; 3],
            scale: 1.0,
            style: Names::default(),
            profile: None,
        }
    }
}

/// One character's own clips.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    /// Clips by the name of a montage, a set or a clip node. An empty one keeps the shared clip.
    pub clips: Named<Names>,
    /// Clips for idle breaks with no weapon in hand.
    pub fidgets: Names,
    /// Clips for idle breaks with a weapon in hand.
    pub armed_fidgets: Names,
    /// Expressions that it wears by turns at rest.
    pub faces: Names,
    /// Other expressions at rest, such as in company. The first that holds takes the place of `faces`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faces_when: Vec<FacesWhen>,
}

/// The expressions that a profile wears at rest while a condition holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FacesWhen {
    /// A tag or a condition.
    pub when: String,
    /// What it wears by turns. With none, its face is blank.
    pub faces: Names,
}

/// Fidgeting while left standing. The clip comes from the profile, else the stance, else `clips`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct IdleBreaks {
    /// Where fidgets play. Any other montage of its group interrupts one.
    pub slot: String,
    /// The condition that means standing. When it fails, a fidget is cancelled.
    #[serde(rename = "while")]
    pub during: Option<String>,
    /// The least time between fidgets.
    pub wait: f32,
    /// The most that is added to it at random.
    pub spread: f32,
    /// How long a fidget fades in for.
    pub blend_in: f32,
    /// How long a fidget fades out for.
    pub blend_out: f32,
    /// The condition that means armed. By default, that a weapon is in hand.
    pub armed: Option<String>,
    /// Clips for characters whose profile and stance have none.
    pub clips: Names,
}

impl Default for IdleBreaks {
    fn default() -> Self {
        Self {
            slot: String::new(),
            during: None,
            wait: 8.0,
            spread: 6.0,
            blend_in: 0.25,
            blend_out: 0.25,
            armed: None,
            clips: Names::default(),
        }
    }
}
