//! Seeded randomness, the same on every run.

use std::ops::Range;

use throng::glam::{Quat, Vec3};

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x2545_f491_4f6c_dd1d))
    }

    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    pub fn range(&mut self, range: Range<f32>) -> f32 {
        range.start + (range.end - range.start) * (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    pub fn chance(&mut self, probability: f32) -> bool {
        self.range(0.0..1.0) < probability
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// In a cube of this half-width.
    pub fn vector(&mut self, size: f32) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.range(-size..size)))
    }

    /// By up to `angle` radians, about any axis.
    pub fn rotation(&mut self, angle: f32) -> Quat {
        Quat::from_axis_angle(self.vector(1.0).normalize_or(Vec3::X), self.range(0.0..angle))
    }
}
