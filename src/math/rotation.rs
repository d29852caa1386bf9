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

/// Between keys with a dot product over this, [`interpolate_keys`] needs no normalising.
pub(crate) const NEAR_KEYS: f32 = 0.95;

/// The coefficients of `gap`, `gap²` and `gap³` in [`slerp_bulge`].
pub(crate) const BULGE_SERIES: [f32; 3] = [1.0 / 3.0, 1.0 / 8.0, 5.0 / 96.0];

/// How much slerp's weights exceed lerp's, for keys whose dot product is `1 - gap` in size.
///
/// Slerp weighs its far end by about `t + t (1 - t) (1 + t) * bulge`. That is the first term of the
/// series in Eberly, "A Fast and Accurate Algorithm for Computing SLERP", with `bulge` chosen to
/// make it exact halfway.
pub(crate) fn slerp_bulge(gap: f32) -> f32 {
    let [first, second, third] = BULGE_SERIES;
    gap * (first + gap * (second + gap * third))
}

/// Slerps between neighbouring keys, with neither a square root nor a sine. The result's length is
/// within 3e-4 of 1 for the furthest keys, and within 1e-5 for near ones.
pub(crate) fn interpolate_keys(from: Quat, to: Quat, fraction: f32) -> Quat {
    let cosine = from.dot(to);
    let excess = fraction * (1.0 - fraction) * slerp_bulge(1.0 - cosine.abs());
    let weight = |t: f32| excess + t * (1.0 + excess);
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
