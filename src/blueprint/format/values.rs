//! Variables, and the small values that have a short and a long way to be written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A number known at run time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Number {
    /// Always the same.
    Constant(f32),
    /// An expression over the variables.
    Expression(String),
}

impl Number {
    pub(crate) const ONE: Self = Self::Constant(1.0);

    pub(crate) fn one() -> Self {
        Self::ONE
    }
}

impl Default for Number {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl From<f32> for Number {
    fn from(constant: f32) -> Self {
        Self::Constant(constant)
    }
}

impl From<&str> for Number {
    fn from(expression: &str) -> Self {
        Self::Expression(expression.into())
    }
}

/// One name, or a list of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Names {
    /// Stands for a list of one.
    One(String),
    /// Any number.
    Many(Vec<String>),
}

impl Names {
    /// The names, however they were written.
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

impl Default for Names {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl From<&str> for Names {
    fn from(name: &str) -> Self {
        Self::One(name.into())
    }
}

impl<S: Into<String>> FromIterator<S> for Names {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self::Many(names.into_iter().map(Into::into).collect())
    }
}

/// A variable, declared by its first value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Variable {
    /// `dead = false`
    Bool(bool),
    /// `speed = 0.0`, and `speed = 0` too.
    Float(f32),
    /// `velocity = [0, 0, 0]`
    Vector([f32; 3]),
    /// `weapon = ["rifle", "pistol"]` holds one of these tags, to begin with the first.
    Tag(Vec<String>),
    /// `jump = "trigger"` is true for one step after it is set.
    Trigger(Trigger),
    /// `ammo = { int = 30 }`
    Int(Integer),
}

/// The word that declares a trigger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trigger {
    /// True for one step after it is set.
    #[default]
    Trigger,
}

/// The declaration of an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Integer {
    /// Its first value.
    pub int: i32,
}

impl From<i32> for Variable {
    fn from(int: i32) -> Self {
        Self::Int(Integer { int })
    }
}

pub(super) fn one() -> f32 {
    1.0
}

/// Whether a key is left out when a blueprint is serialised. Keys that are newer than the format
/// are, so that a blueprint without them keeps the fingerprint that its snapshots hold.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(super) fn yes() -> bool {
    true
}
