//! Fading out, which is how every crossfade is made.
//!
//! Each leaving pose has its own fade, which starts from the weight that the pose had. The current
//! pose has the remaining weight. So weights sum to 1, and an interruption makes none of them jump.

use bytemuck::{Pod, Zeroable};

use super::options::Curve;
use super::ramp::Ramp;

/// Seconds. A sum of `f32` time steps misses a round number by about this much.
pub(super) const TIME_EPSILON: f32 = 1e-6;

const CURVES: [Curve; 4] = [Curve::Linear, Curve::Smooth, Curve::EaseIn, Curve::EaseOut];

impl Curve {
    /// How far a fade has got after `elapsed` of its `duration`.
    #[inline]
    pub(super) fn progress(self, elapsed: f32, duration: f32) -> f32 {
        // A long fade is a sum of many steps, and misses by more.
        if elapsed + TIME_EPSILON >= duration * (1.0 - 10.0 * TIME_EPSILON) {
            return 1.0;
        }
        let t = elapsed / duration;
        match self {
            Self::Linear => t,
            Self::Smooth => t * t * (3.0 - 2.0 * t),
            Self::EaseIn => t * t,
            Self::EaseOut => t * (2.0 - t),
        }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Fade {
    /// The weight that it starts from.
    pub from: f32,
    pub elapsed: f32,
    pub duration: f32,
    curve: u16,
    /// For a switch, the branch that is leaving.
    pub branch: u16,
}

impl Fade {
    pub fn new(from: f32, duration: f32, curve: Curve, branch: u16) -> Self {
        Self { from, elapsed: 0.0, duration, curve: curve as u16, branch }
    }

    pub fn curve(&self) -> Curve {
        CURVES[usize::from(self.curve)]
    }

    pub fn weight(&self) -> f32 {
        self.from * (1.0 - self.curve().progress(self.elapsed, self.duration))
    }

    #[inline]
    pub(super) fn ramp(&self) -> Ramp {
        let Self { from, elapsed, duration, .. } = *self;
        Ramp { from, to: 0.0, elapsed, duration, curve: self.curve() }
    }

    /// Makes it end within `duration`, so that nothing outlasts a newer fade.
    pub fn hasten(&mut self, duration: f32, curve: Curve) {
        if self.duration - self.elapsed > duration {
            *self = Self::new(self.weight(), duration, curve, self.branch);
        }
    }
}
