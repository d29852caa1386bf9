//! Rotations from angles, with the same bits on every platform.
//!
//! The standard library's `sin`, `atan2` and their like, and so glam's, call the platform's own,
//! which differ in their last bits. Whatever can reach a crowd's state, events, root motion or
//! queries takes them from `libm`, directly or through this module.

use glam::{Quat, Vec2, Vec3};

/// The unit vector at `angle` radians from +X.
#[inline]
pub(crate) fn unit_at(angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    Vec2::new(cos, sin)
}

/// The turn by `angle` radians about a unit `axis`.
#[inline]
pub(crate) fn rotation_about(axis: Vec3, angle: f32) -> Quat {
    let (sin, cos) = libm::sincosf(angle * 0.5);
    // Adding zero clears the sign of a -0.
    Quat::from_vec4((axis * sin + 0.0).extend(cos))
}

/// Turns by `degrees` about X, then about Y, then about Z.
pub(crate) fn rotation_from_degrees(degrees: Vec3) -> Quat {
    let [x, y, z] = degrees.to_array().map(f32::to_radians);
    rotation_about(Vec3::Z, z) * rotation_about(Vec3::Y, y) * rotation_about(Vec3::X, x)
}

/// Blends at an even speed along the shorter arc.
pub(crate) fn slerp(from: Quat, to: Quat, weight: f32) -> Quat {
    let to = if from.dot(to) < 0.0 { -to } else { to };
    let angle = 2.0 * libm::atan2f((from - to).length(), (from + to).length());
    if angle < 1e-3 {
        return super::nlerp(from, to, weight);
    }
    (from * libm::sinf(angle * (1.0 - weight)) + to * libm::sinf(angle * weight)).normalize()
}
