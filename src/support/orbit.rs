//! A camera that circles a point.

use glam::{BVec3, EulerRot, Quat, Vec2, Vec3};

use crate::Bounds;
use crate::program::HeightField;
use crate::render::Camera;

/// Where the camera is, as seen from what it looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// What it looks at.
    pub target: Vec3,
    /// In degrees about +Y. At 0 the camera is on the target's +Z side, facing a character's front.
    pub yaw: f32,
    /// In degrees above the horizontal.
    pub pitch: f32,
    /// From the camera to its target.
    pub distance: f32,
}

impl Orbit {
    /// The camera for a picture of `size` pixels, kept clear of the ground.
    pub fn camera(&self, size: Vec2, ground: &HeightField) -> Camera {
        let mut eye = self.target + self.rotation() * Vec3::Z * self.distance;
        let clearance = (self.distance * 0.03).min(0.5);
        eye.y = eye.y.max(ground.height_at(eye.x, eye.z) + clearance);
        Camera::new(eye, self.target, size)
    }

    /// The same direction of view, from just far enough to show all of `bounds` in a picture of
    /// `size` pixels.
    pub fn framing(self, bounds: Bounds, size: Vec2) -> Self {
        let target = bounds.min.midpoint(bounds.max);
        let half_view = Camera::new(Vec3::Z, Vec3::ZERO, size).field_of_view * 0.5;
        let slopes = size / size.y * half_view.tan();
        let needed = |corner: u8| {
            let high = BVec3::new(corner & 1 > 0, corner & 2 > 0, corner & 4 > 0);
            let seen =
                self.rotation().inverse() * (Vec3::select(high, bounds.max, bounds.min) - target);
            seen.z + (seen.truncate().abs() / slopes).max_element()
        };
        Self { target, distance: (0..8).map(needed).fold(0.1, f32::max), ..self }
    }

    /// Circles the target by so many degrees of yaw and of pitch.
    pub fn turn(&mut self, degrees: Vec2) {
        self.yaw = (self.yaw + degrees.x).rem_euclid(360.0);
        self.pitch = (self.pitch + degrees.y).clamp(-30.0, 89.0);
    }

    /// Moves the target over the ground, to the camera's right and forwards, in multiples of the
    /// distance.
    pub fn pan(&mut self, by: Vec2, ground: &HeightField) {
        let altitude = self.target.y - ground.height_at(self.target.x, self.target.z);
        let heading = Quat::from_rotation_y(self.yaw.to_radians());
        self.target += heading * Vec3::new(by.x, 0.0, -by.y) * self.distance;
        self.target.y = ground.height_at(self.target.x, self.target.z) + altitude;
    }

    /// Comes `factor` times nearer.
    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance / factor).clamp(0.3, 5000.0);
    }

    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw.to_radians(), -self.pitch.to_radians(), 0.0)
    }
}
