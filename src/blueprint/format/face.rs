//! Faces: curves drive morph targets, and expressions mix curves.
//!
//! Every named morph target is a curve, and so is each expression of a VRM model. Where an
//! expression is expected, a name that is no row of the table plays the curve of that name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{one, yes};
use super::{Named, Names, Number};

/// What moves a character's morph targets, on top of its clips.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Face {
    /// More curves, each with its weight for some morph targets.
    pub curves: Named<Named<f32>>,
    /// The table of expressions.
    pub expressions: Named<Expression>,
    /// The first that holds picks the expression.
    pub rules: Vec<FaceRule>,
    /// Expressions that it wears by turns when no rule holds, unless its profile has `faces`.
    pub rest: Names,
    /// How long a change of expression takes.
    pub fade: f32,
    /// Expressions or curves that follow the variables, on top of everything else.
    pub weights: Named<Number>,
    /// How it blinks.
    pub blink: Blink,
    /// How its mouth flaps.
    pub talk: Option<Talk>,
}

impl Default for Face {
    fn default() -> Self {
        Self {
            curves: Named::new(),
            expressions: Named::new(),
            rules: Vec::new(),
            rest: Names::default(),
            fade: 0.2,
            weights: Named::new(),
            blink: Blink::default(),
            talk: None,
        }
    }
}

/// A row of the table of expressions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expression {
    /// The weight of each curve in it.
    #[serde(default)]
    pub curves: Named<f32>,
    /// Whether the eyes go on blinking while it shows.
    #[serde(default = "yes")]
    pub blink: bool,
    /// A curve that swells and fades while it shows.
    pub pulse: Option<Pulse>,
}

impl Default for Expression {
    fn default() -> Self {
        Self { curves: Named::new(), blink: true, pulse: None }
    }
}

/// A curve that goes from 0 to a weight and back, again and again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Pulse {
    /// The curve.
    pub curve: String,
    /// Its highest value.
    #[serde(default = "one")]
    pub weight: f32,
    /// Times a second.
    pub rate: f32,
}

impl Default for Pulse {
    fn default() -> Self {
        Self { curve: String::new(), weight: one(), rate: 0.0 }
    }
}

/// Picks an expression.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FaceRule {
    /// A tag or a condition.
    pub when: String,
    /// What shows while it holds.
    pub expression: String,
}

/// Blinking, which each character times for itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Blink {
    /// What shuts the eyes, or `[]` for nothing. By default `blink`, or else `blinkLeft` and
    /// `blinkRight`, if the face has them.
    pub expression: Option<Names>,
    /// The least time between blinks.
    pub wait: f32,
    /// The most that is added to it at random.
    pub spread: f32,
    /// How long one takes.
    pub duration: f32,
}

impl Default for Blink {
    fn default() -> Self {
        Self { expression: None, wait: 2.0, spread: 4.0, duration: 0.18 }
    }
}

/// A mouth that flaps, unless the host gives visemes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Talk {
    /// The tag or condition that means talking.
    #[serde(rename = "while")]
    pub during: String,
    /// What opens the mouth.
    pub expression: String,
    /// Flaps a second.
    pub rate: f32,
}

impl Default for Talk {
    fn default() -> Self {
        Self { during: "talking".into(), expression: "aa".into(), rate: 4.5 }
    }
}
