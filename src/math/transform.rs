//! Where joints and characters are, and the boxes around them.

use glam::{Affine3A, Mat3A, Mat4, Quat, Vec3, Vec4};

use super::{is_rotation, nlerp, rotation_about};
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
        Self { position, rotation: rotation_about(Vec3::Y, yaw), scale: 1.0 }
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

/// The rotation that takes Z along a matrix's Z, and Y as near to its Y as can be. None if those two
/// have collapsed.
pub(crate) fn rotation_of(matrix: &Affine3A) -> Option<Quat> {
    let z = matrix.z_axis.try_normalize()?;
    let x = matrix.y_axis.try_normalize()?.cross(z).try_normalize()?;
    Some(Quat::from_mat3a(&Mat3A::from_cols(x, z.cross(x), z)).normalize())
}

/// The three rows of a matrix, each with its translation last.
pub(crate) fn to_rows(matrix: Affine3A) -> [Vec4; 3] {
    [0, 1, 2].map(|row| Mat4::from(matrix).row(row))
}
