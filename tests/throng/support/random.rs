//! The program's seeded generator, with what only tests need of it.

#[path = "../../../src/bin/throng/scene/random.rs"]
mod generator;

pub use generator::Random;
use throng::glam::{Quat, Vec3};

impl Random {
    /// By up to `angle` radians, about any axis.
    pub fn rotation(&mut self, angle: f32) -> Quat {
        Quat::from_axis_angle(self.vector(1.0).normalize_or(Vec3::X), self.range(0.0..angle))
    }
}
