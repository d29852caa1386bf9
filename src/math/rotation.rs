//! Blending rotations, and their Rodrigues parameters.

use glam::{Quat, Vec3, Vec4};

/// Whether a host's quaternion is near enough to unit length.
#[inline]
pub(crate) fn is_rotation(rotation: Quat) -> bool {
    (rotation.length_squared() - 1.0).abs() < 1e-2
}

/// Blends along the shorter arc.
pub(crate) fn nlerp(from: Quat, to: Quat, weight: f32) -> Quat {
    let signed = if from.dot(to) < 0.0 { -weight } else { weight };
    (from * (1.0 - weight) + to * signed).normalize()
}

/// The least dot product of two keys that [`interpolate_keys`] is for: about a quarter turn.
pub(crate) const FURTHEST_KEYS: f32 = 0.7;

/// The weight of slerp's far end, `sin(t * angle) / sin(angle)`, as the first terms of its series in
/// `1 - cos(angle)`. After Eberly, "A Fast and Accurate Algorithm for Computing SLERP".
#[inline(always)]
pub(crate) fn slerp_series(t: f32) -> [f32; 5] {
    let mut terms = [t; 5];
    for (index, n) in [1.0, 2.0, 3.0, 4.0].into_iter().enumerate() {
        terms[index + 1] = terms[index] * ((n * n - t * t) * (1.0 / (n * (2.0 * n + 1.0))));
    }
    terms
}

/// Slerps between neighbouring keys, with neither a square root nor a sine.
pub(crate) fn interpolate_keys(from: Quat, to: Quat, fraction: f32) -> Quat {
    let cosine = from.dot(to);
    let weight = |t| {
        slerp_series(t).into_iter().rev().fold(0.0, |sum, term| sum * (1.0 - cosine.abs()) + term)
    };
    from * weight(1.0 - fraction) + to * weight(fraction).copysign(cosine)
}

/// A rotation's modified Rodrigues parameters, `axis * tan(angle / 4)`, the shorter way round.
///
/// They lie in the unit ball, are nearly linear in the angle, and turn back into a quaternion with
/// one division, so they stand in for the logarithm in keys and in inertial offsets.
pub(crate) fn to_rodrigues(rotation: Quat) -> Vec3 {
    let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
    rotation.xyz() / (1.0 + rotation.w)
}

/// The inverse of [`to_rodrigues`], defined for every vector.
pub(crate) fn from_rodrigues(parameters: Vec3) -> Quat {
    let squared = parameters.length_squared();
    Quat::from_vec4(Vec4::from((parameters * 2.0, 1.0 - squared)) / (1.0 + squared))
}
