//! Blends the clips' curves by the very program that blends their poses.
//!
//! A clip without some curve counts as 0 there. A masked layer changes only the curves that its
//! own clips have, so that an arm's gesture does not silence the legs' curves.

use super::compiled::Graph;
use super::emit::{Below, Playhead, PoseStack, emit};
use super::state::State;
use crate::program::{Blend, BlendMode};

/// One curve of one pose.
#[derive(Clone, Copy, Default)]
struct Level {
    value: f32,
    /// The share of the pose that comes from clips with this curve.
    presence: f32,
}

/// Working memory: a level for each curve, for each pose on the stack.
#[derive(Default)]
pub(super) struct CurveStack(Vec<Level>);

impl CurveStack {
    /// Sets each curve's word, and returns whether any changed. With no state, no playing clip has
    /// a curve.
    pub fn mix(&mut self, graph: &Graph, state: Option<State>, values: &mut [u32]) -> bool {
        let mut changed = false;
        let Some(state) = state else {
            values.iter_mut().for_each(|word| changed |= std::mem::take(word) != 0);
            return changed;
        };
        self.0.clear();
        emit(graph, state, &mut Mixer { graph, curves: values.len(), levels: &mut self.0 });
        for (word, level) in values.iter_mut().zip(&self.0) {
            changed |= std::mem::replace(word, level.value.to_bits()) != *word;
        }
        changed
    }
}

struct Mixer<'a> {
    graph: &'a Graph,
    curves: usize,
    levels: &'a mut Vec<Level>,
}

impl PoseStack for Mixer<'_> {
    type Weight = f32;

    fn depth(&self) -> usize {
        self.levels.len() / self.curves
    }

    fn push_below(&mut self, below: Below) {
        match below {
            Below::Pose(index) => {
                self.levels.extend_from_within(index * self.curves..(index + 1) * self.curves)
            }
            _ => self.levels.resize(self.levels.len() + self.curves, Level::default()),
        }
    }

    fn sample<const N: usize>(&mut self, samples: [Playhead<f32>; N]) {
        let top = self.levels.len();
        self.push_below(Below::Rest);
        for sample in samples {
            for (curve, keys) in &self.graph.timelines[sample.clip.index()].curves {
                self.levels[top + curve].value += sample.weight * value_at(keys, sample.time);
                self.levels[top + curve].presence += sample.weight;
            }
        }
    }

    fn blend(&mut self, blend: Blend, weight: f32) {
        let top = self.levels.len() - self.curves;
        let (under, over) = self.levels[top - self.curves..].split_at_mut(self.curves);
        for (under, over) in under.iter_mut().zip(over) {
            let kept = match (blend.mode, blend.mask) {
                (BlendMode::Additive, _) => 1.0,
                (BlendMode::Override, None) => 1.0 - weight,
                (BlendMode::Override, Some(_)) => 1.0 - weight * over.presence,
            };
            under.value = under.value * kept + over.value * weight;
            under.presence = (under.presence * kept + over.presence * weight).min(1.0);
        }
        self.levels.truncate(top);
    }
}

fn value_at(keys: &[[f32; 2]], time: f32) -> f32 {
    let next = keys.partition_point(|key| key[0] <= time);
    let ([start, from], [end, to]) = (keys[next.saturating_sub(1)], keys[next.min(keys.len() - 1)]);
    if end > start { from + (to - from) * (time - start) / (end - start) } else { to }
}
