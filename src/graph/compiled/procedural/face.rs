//! A compiled face, in which every expression has become weights of morph targets.

use bytemuck::{Pod, Zeroable};

use crate::graph::compiled::Symbol;
use crate::graph::expression::{Condition, Formula};

/// The mouth shapes that a host can give weights for.
pub(crate) const VISEMES: [&str; 5] = ["aa", "ih", "ou", "ee", "oh"];

/// Weights by index, which counts the asset's morph targets and then its expressions.
pub(crate) type Morphs = Vec<(usize, f32)>;

/// Expressions are given as indices into `expressions`.
#[derive(Debug)]
pub(crate) struct Face {
    /// The table's rows, then each curve that is no row.
    pub expressions: Vec<Expression>,
    pub rules: Vec<(Condition, usize)>,
    /// The expressions at rest: with each profile, then with none.
    pub rest: Vec<RestFaces>,
    pub weights: Vec<(Formula, usize)>,
    pub fade: f32,
    pub blink: Blink,
    pub talk: Option<Talk>,
    pub visemes: [Option<usize>; VISEMES.len()],
    /// A [`FaceState`], then an [`ExpressionState`] for each expression.
    pub at: usize,
}

/// The expressions that a character wears by turns when nothing else picks one.
#[derive(Debug)]
pub(crate) struct RestFaces {
    /// The first that holds takes the place of `otherwise`.
    pub cases: Vec<(Condition, Vec<usize>)>,
    pub otherwise: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Expression {
    pub name: Symbol,
    pub morphs: Morphs,
    pub suppresses_blink: bool,
    /// What is added at the top of each pulse.
    pub pulse: Morphs,
    pub pulse_rate: f32,
}

#[derive(Debug)]
pub(crate) struct Blink {
    pub expressions: Vec<usize>,
    pub wait: f32,
    pub spread: f32,
    pub duration: f32,
}

#[derive(Debug)]
pub(crate) struct Talk {
    pub during: Condition,
    pub expression: usize,
    pub rate: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct FaceState {
    /// Seconds that pulses and flaps go by. Each character's starts somewhere else.
    pub clock: f64,
    /// Until the next blink is over.
    pub blink_left: f32,
    /// From 0 to 1, which picks among the expressions at rest.
    pub mood: f32,
    pub mood_left: f32,
    /// How widely the mouth flaps.
    pub talking: f32,
    pub visemes: [f32; VISEMES.len()],
    /// The weight that a scripted expression fades to.
    pub scripted_weight: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ExpressionState {
    pub weight: f32,
    /// Seconds for which the host has scripted it.
    pub scripted: f32,
}
