//! Transforms, and the rotation algebra that every evaluator shares.
//!
//! Y is up and characters face +Z, as in glTF. Nothing here calls a transcendental function, so
//! results have the same bits on every CPU and a GPU can match them.

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use crate::error::{Error, Result};

/// A joint's place in its parent's space: scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In the parent's units.
    pub translation: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// Along the joint's own axes. May be non-uniform, negative or zero.
    pub scale: Vec3,
}

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A pure translation.
    pub const fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// The same transform as a matrix.
    pub fn to_affine(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    pub(crate) fn is_finite(self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// The override blend: `self` at 0, `other` at 1.
    pub(crate) fn lerp(self, other: Self, weight: f32) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, weight),
            rotation: nlerp(self.rotation, other.rotation, weight),
            scale: self.scale.lerp(other.scale, weight),
        }
    }

    /// The additive blend: `weight` of `delta` on top of `self`.
    pub(crate) fn add(self, delta: Self, weight: f32) -> Self {
        Self {
            translation: self.translation + delta.translation * weight,
            rotation: self.rotation * nlerp(Quat::IDENTITY, delta.rotation, weight),
            scale: self.scale * Vec3::ONE.lerp(delta.scale, weight),
        }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Where a character stands in the world: uniform scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The model's origin, in world space.
    pub position: Vec3,
    /// Of unit length.
    pub rotation: Quat,
    /// World units in one of the model's. Positive.
    pub scale: f32,
}

impl Placement {
    /// At the origin, facing +Z, at the model's own size.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: 1.0 };

    /// At `position`, turned by `yaw` radians about +Y.
    pub fn new(position: Vec3, yaw: f32) -> Self {
        Self { position, rotation: Quat::from_rotation_y(yaw), scale: 1.0 }
    }

    /// The matrix from model space to world space.
    pub fn to_affine(self) -> Affine3A {
        let scale = Vec3::splat(self.scale);
        Affine3A::from_scale_rotation_translation(scale, self.rotation, self.position)
    }

    pub(crate) fn is_valid(self) -> bool {
        self.position.is_finite()
            && is_rotation(self.rotation)
            && self.scale.is_finite()
            && self.scale > 0.0
    }

    #[inline]
    pub(crate) fn check(self) -> Result<()> {
        if self.is_valid() {
            return Ok(());
        }
        let cause = "a placement must be finite, with a unit rotation and a positive scale";
        Err(Error::Argument(cause.into()))
    }
}

impl Default for Placement {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// A box along the axes of the space it is given in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// Contains nothing, and grows to whatever joins it.
    pub(crate) const EMPTY: Self = Self { min: Vec3::MAX, max: Vec3::MIN };

    pub(crate) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }

    pub(crate) fn with(self, point: Vec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    /// The distance between opposite corners.
    pub fn diagonal(self) -> f32 {
        if self.is_empty() { 0.0 } else { self.min.distance(self.max) }
    }
}

/// The three rows of a matrix, each with its translation last.
pub(crate) fn to_rows(matrix: Affine3A) -> [Vec4; 3] {
    [0, 1, 2].map(|row| Mat4::from(matrix).row(row))
}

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

/// Joints are stored, and posed on the CPU, in blocks of this many.
pub(crate) const BLOCK: usize = 8;

/// The transforms of one block of joints, component by component.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct PoseBlock {
    pub translation: [[f32; BLOCK]; 3],
    pub scale: [[f32; BLOCK]; 3],
    pub rotation: [[f32; BLOCK]; 4],
}

impl PoseBlock {
    pub const IDENTITY: Self = Self {
        translation: [[0.0; BLOCK]; 3],
        scale: [[1.0; BLOCK]; 3],
        rotation: [[0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK], [1.0; BLOCK]],
    };

    /// A block of at most [`BLOCK`] transforms, padded with the identity.
    pub fn new(locals: &[Transform]) -> Self {
        let mut block = Self::IDENTITY;
        locals.iter().enumerate().for_each(|(lane, &local)| block.set(lane, local));
        block
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Transform {
        let vector = |[x, y, z]: &[[f32; BLOCK]; 3]| Vec3::new(x[lane], y[lane], z[lane]);
        Transform {
            translation: vector(&self.translation),
            rotation: self.rotation(lane),
            scale: vector(&self.scale),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, local: Transform) {
        for axis in 0..3 {
            self.translation[axis][lane] = local.translation[axis];
            self.scale[axis][lane] = local.scale[axis];
        }
        self.set_rotation(lane, local.rotation);
    }

    #[inline(always)]
    pub fn rotation(&self, lane: usize) -> Quat {
        let [x, y, z, w] = &self.rotation;
        Quat::from_xyzw(x[lane], y[lane], z[lane], w[lane])
    }

    #[inline(always)]
    pub fn set_rotation(&mut self, lane: usize, rotation: Quat) {
        self.rotation
            .iter_mut()
            .zip(rotation.to_array())
            .for_each(|(plane, part)| plane[lane] = part);
    }
}
