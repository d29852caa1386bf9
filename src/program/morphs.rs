//! Blends morph weights while a program is written, so that evaluators get only the active targets.

use super::encoding::PackedMorph;
use super::{Blend, BlendMode, Sample, WeightOffset};
use crate::asset::{Asset, expressions};

/// A weight this small moves nothing visibly, and costs a pass over the vertices.
const NEGLIGIBLE: f32 = 1e-5;

#[derive(Clone, Copy, Debug)]
struct Weight {
    value: f32,
    /// The share of the pose whose clips key it. Masks name no targets, so this serves instead.
    keyed: f32,
}

/// The weights of each pose on the stack: of the asset's morph targets, and then of its expressions.
#[derive(Clone, Debug, Default)]
pub(super) struct MorphStack {
    /// Weights in a pose. 0 if no clip keys any, and then the stack costs nothing.
    width: usize,
    stack: Vec<Weight>,
    /// What is added on top, for each weight.
    added: Vec<f32>,
    /// Whether a clip that was sampled keys any weight, or an inertial offset moves one.
    pub is_keyed: bool,
}

/// An expression's is 0.
fn rest_weight(asset: &Asset, index: usize) -> f32 {
    asset.morph_targets().get(index).map_or(0.0, |target| target.rest_weight)
}

impl MorphStack {
    #[inline]
    pub fn begin(&mut self, asset: &Asset) {
        self.is_keyed = false;
        self.width = if asset.keys_morphs { asset.weights } else { 0 };
        self.stack.clear();
        self.added.clear();
        self.added.resize(asset.weights, 0.0);
    }

    /// Whether the asset has no morph target and no expression.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.added.is_empty()
    }

    /// Leaves every target at its rest weight, whatever the clips key.
    pub fn ignore_keys(&mut self) {
        self.width = 0;
    }

    pub fn push_unkeyed(&mut self, asset: &Asset, additive: bool) {
        self.stack.extend((0..self.width).map(|index| Weight {
            value: if additive { 0.0 } else { rest_weight(asset, index) },
            keyed: 0.0,
        }));
    }

    pub fn push_copy(&mut self, index: usize) {
        self.stack.extend_from_within(index * self.width..(index + 1) * self.width);
    }

    /// `share` scales the samples' weights to sum to 1.
    #[inline(always)]
    pub fn push_mix(&mut self, asset: &Asset, samples: impl Iterator<Item = Sample>, share: f32) {
        if self.width > 0 {
            self.push_keyed(asset, samples, share);
        }
    }

    fn push_keyed(&mut self, asset: &Asset, samples: impl Iterator<Item = Sample>, share: f32) {
        let (top, mut samples) = (self.stack.len(), samples.peekable());
        let additive =
            samples.peek().is_some_and(|it| asset.own_clip(it.clip).additive().is_some());
        self.push_unkeyed(asset, additive);
        for sample in samples {
            for (target, value) in asset.own_clip(sample.clip).morph_weights(sample.time) {
                self.is_keyed = true;
                let unkeyed = if additive { 0.0 } else { rest_weight(asset, target) };
                self.stack[top + target].value += (value - unkeyed) * sample.weight * share;
                self.stack[top + target].keyed += sample.weight * share;
            }
        }
    }

    #[inline(always)]
    pub fn blend(&mut self, blend: Blend) {
        if self.width > 0 {
            self.blend_keyed(blend);
        }
    }

    fn blend_keyed(&mut self, blend: Blend) {
        let top = self.stack.len() - self.width;
        let (lower, upper) = self.stack[top - self.width..].split_at_mut(self.width);
        for (below, above) in lower.iter_mut().zip(upper) {
            let weight = blend.weight * if blend.mask.is_some() { above.keyed } else { 1.0 };
            match blend.mode {
                BlendMode::Override => {
                    below.value += (above.value - below.value) * weight;
                    below.keyed += (above.keyed - below.keyed) * weight;
                }
                BlendMode::Additive => below.value += above.value * blend.weight,
            }
        }
        self.stack.truncate(top);
    }

    /// Adds what is left of an inertialized switch's `offsets` to the top pose.
    pub fn add_offsets(&mut self, offsets: &[WeightOffset], offset_weight: f32, rate_weight: f32) {
        let top = self.stack.len() - self.width;
        for (weight, offset) in self.stack[top..].iter_mut().zip(offsets) {
            weight.value += offset.offset * offset_weight + offset.rate * rate_weight;
            self.is_keyed = true;
        }
    }

    /// Those of the bottom pose, or none if no clip keys any.
    pub fn keyed_weights(&self) -> impl Iterator<Item = f32> {
        self.stack.iter().take(self.width).map(|weight| weight.value)
    }

    /// Returns whether the weight exists.
    pub fn add(&mut self, target: usize, weight: f32) -> bool {
        self.added.get_mut(target).map(|added| *added += weight).is_some()
    }

    fn add_expressions(&mut self, asset: &Asset) {
        let (morphs, weights) = self.added.split_at_mut(asset.morph_targets().len());
        for (weight, keyed) in weights.iter_mut().zip(self.stack.iter().skip(morphs.len())) {
            *weight += keyed.value;
        }
        expressions::add_to_morphs(&asset.expressions, weights, morphs);
    }

    /// Appends the active targets, if there are any. Returns whether all are finite.
    pub fn write_active(&mut self, asset: &Asset, words: &mut Vec<u32>) -> bool {
        if !asset.expressions.is_empty() {
            self.add_expressions(asset);
        }
        let (start, mut reach) = (words.len(), 0.0);
        for (index, (target, added)) in asset.morph_targets().iter().zip(&self.added).enumerate() {
            let weight =
                self.stack.get(index).map_or(target.rest_weight, |weight| weight.value) + added;
            reach += weight.abs() * target.extent;
            if weight.abs() > NEGLIGIBLE {
                words.extend(bytemuck::cast::<_, [u32; 2]>(PackedMorph {
                    morph: index as u32,
                    weight,
                }));
            }
        }
        if words.len() > start {
            words.insert(start, f32::to_bits(reach));
        }
        reach.is_finite()
    }
}
