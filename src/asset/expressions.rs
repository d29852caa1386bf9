//! Turns the weights of a model's expressions into weights of morph targets, by the rules of VRM 1.0.
//!
//! Clips and faces give an expression its weight as they do a morph target: an asset's *weights*
//! are those of its morph targets, and then those of its expressions.

use super::{Expression, ExpressionOverride, Geometry};

/// The expressions that each of the three overrides acts on.
const MOUTH: [&str; 5] = ["aa", "ih", "ou", "ee", "oh"];
pub(crate) const BLINK: [&str; 3] = ["blink", "blinkLeft", "blinkRight"];
const LOOK_AT: [&str; 4] = ["lookUp", "lookDown", "lookLeft", "lookRight"];

/// An [`Expression`] of an asset.
#[derive(Clone, Debug)]
pub(crate) struct PackedExpression {
    pub name: String,
    /// Indices into the asset's morph targets, each with its full weight.
    pub(super) targets: Vec<(usize, f32)>,
    is_binary: bool,
    /// What it does to the mouth, the blink and the gaze.
    overrides: [ExpressionOverride; 3],
    /// Which of those three it belongs to.
    group: Option<usize>,
}

impl PackedExpression {
    pub fn new(source: &Expression, geometry: &Geometry) -> Self {
        let groups = [&MOUTH[..], &BLINK, &LOOK_AT];
        let group = groups.iter().position(|names| names.contains(&&*source.name));
        let blink = match source.override_blink {
            ExpressionOverride::None if source.suppresses_blink => ExpressionOverride::Blend,
            given => given,
        };
        let mut overrides = [source.override_mouth, blink, source.override_look_at];
        // An expression cannot override its own group.
        group.into_iter().for_each(|own| overrides[own] = ExpressionOverride::None);
        let target = |&(node, index, weight)| Some((geometry.find_morph(node, index)?, weight));
        let targets = source.targets.iter().filter_map(target).collect();
        Self { name: source.name.clone(), targets, is_binary: source.is_binary, overrides, group }
    }

    fn shown(&self, weight: f32) -> f32 {
        if self.is_binary { f32::from(weight > 0.5) } else { weight.clamp(0.0, 1.0) }
    }
}

impl super::Asset {
    /// The name of each of its weights.
    pub(crate) fn weight_names(&self) -> impl Iterator<Item = &str> + Clone {
        let targets = self.morph_targets().iter().map(|target| target.name.as_str());
        targets.chain(self.expressions.iter().map(|expression| expression.name.as_str()))
    }
}

/// Adds to `morphs` what `expressions` give them at `weights`.
pub(crate) fn add_to_morphs(expressions: &[PackedExpression], weights: &[f32], morphs: &mut [f32]) {
    let shown = expressions.iter().zip(weights).map(|(own, &weight)| (own, own.shown(weight)));
    let shown = shown.filter(|&(_, weight)| weight > 0.0);
    let mut suppressed = [0.0_f32; 3];
    for (expression, weight) in shown.clone() {
        for (share, kind) in suppressed.iter_mut().zip(expression.overrides) {
            *share += match kind {
                ExpressionOverride::None => 0.0,
                ExpressionOverride::Block => 1.0,
                ExpressionOverride::Blend => weight,
            };
        }
    }
    for (expression, weight) in shown {
        let share = expression.group.map_or(0.0, |group| suppressed[group].min(1.0));
        let share = if expression.is_binary { share.ceil() } else { share };
        for &(target, full) in &expression.targets {
            morphs[target] += full * weight * (1.0 - share);
        }
    }
}
