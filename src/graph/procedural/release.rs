//! Hands the pose of a ragdoll that is let go over to an inertialized switch.
//!
//! Offsets are added before the steps, so a switch usually leaves the steps out of what it measures.
//! When an override ends in the same update, every step up to that one is measured too, and those
//! steps then start again from nothing. So the first pose after the switch is the last one shown.

use glam::Vec2;

use super::{overrides, own, own_mut, weight};
use crate::graph::compiled::Graph;
use crate::graph::compiled::procedural::{Action, PoseStep};
use crate::graph::expression::Scope;
use crate::graph::words;

/// The overrides that end in one update.
#[derive(Clone, Copy, Default)]
pub(super) struct Release {
    /// How many of the first steps hold them all. 0 if there are none.
    pub steps: usize,
    /// The longest that any would have taken to fade out.
    pub seconds: f32,
    /// The steps whose weights are on their way to 0, by bit.
    fading: u32,
}

const _: () = assert!(crate::limits::STEPS <= u32::BITS as usize);

impl Release {
    /// `scope` is that of a character whose steps have still to advance in this update.
    pub fn find(graph: &Graph, scope: &Scope) -> Self {
        let (own, mut release) = (own(graph, scope.words), Self::default());
        for (index, step) in graph.procedural.steps.iter().enumerate() {
            let Action::Override(joints) = &step.action else { continue };
            let shown = weight(step, own);
            let weights = || overrides::weights(joints, own).filter(|_| shown > 0.0);
            if weights().any(|weight| weight > 0.0) && step.weight.number(scope) <= 0.0 {
                release.fading |= 1 << index;
                release.seconds = release.seconds.max(shown * step.fade);
            } else if !weights().any(|weight| weight < 0.0) {
                continue;
            }
            release.steps = index + 1;
        }
        release
    }

    fn covered(self, graph: &Graph) -> &[PoseStep] {
        &graph.procedural.steps[..self.steps]
    }

    /// Takes the released joints up again, in a copy of the state that stands for the pose shown.
    pub fn undo(self, graph: &Graph, words: &mut [u32]) {
        for step in self.covered(graph) {
            if let Action::Override(joints) = &step.action {
                overrides::change_released(joints, own_mut(graph, words), f32::abs);
            }
        }
    }

    /// Ends the steps whose work the offsets now hold. Those that can will fade in again.
    pub fn finish(self, graph: &Graph, words: &mut [u32]) {
        let own = own_mut(graph, words);
        for (index, step) in self.covered(graph).iter().enumerate() {
            let ends = match &step.action {
                Action::Override(_) => self.fading >> index & 1 != 0,
                Action::Legs(_) | Action::Reach(_) => step.fade > 0.0,
                Action::Turn(turn) => {
                    for joint in turn.joints.iter().filter(|joint| joint.half_life > 0.0) {
                        words::write(own, joint.at, Vec2::ZERO);
                    }
                    false
                }
            };
            if ends {
                words::write(own, step.at, 0.0_f32);
            }
        }
    }
}
