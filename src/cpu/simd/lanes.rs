//! Vectors and quaternions of eight lanes.
//!
//! Closures and `array::map` may stay out of line, where they would lose the instruction set, so
//! components are written out.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};
use glam::Quat;

use crate::asset::JointId;
use crate::cpu::steps::Locals;
use crate::math::{BLOCK, PoseBlock, Transform};

/// One number for each joint or vertex of a block.
pub(super) type Plane = [f32; BLOCK];

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, plane: &Plane) -> f32x8<S> {
    f32x8::load_array_ref(simd, plane)
}

/// `value`, negated in the lanes where `side` is negative.
#[inline(always)]
pub(super) fn toward<S: Simd>(value: f32x8<S>, side: f32x8<S>) -> f32x8<S> {
    let sign = side.bitcast::<u32x8<S>>() & 0x8000_0000;
    (value.bitcast::<u32x8<S>>() ^ sign).bitcast()
}

/// Within a few roundings of `1 / sqrt(value)`, for a positive, normal `value`.
#[inline(always)]
pub(super) fn inverse_sqrt<S: Simd>(value: f32x8<S>) -> f32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if size_of::<S::f32s>() >= size_of::<Plane>()
        && let Some(avx2) = value.simd.level().as_avx2()
    {
        let rough = f32x8::load_array(value.simd, estimate_inverse_sqrt(avx2, value.into()));
        // One step of Newton's method.
        return (value * rough).mul_add(rough, -3.0) * (rough * -0.5);
    }
    value.sqrt().recip()
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn estimate_inverse_sqrt(avx2: Avx2, value: Plane) -> Plane {
        bytemuck::cast(std::arch::x86_64::_mm256_rsqrt_ps(bytemuck::cast(value)))
    }
);

/// Whether a mask leaves out this whole block.
#[inline(always)]
pub(super) fn is_masked_out<S: Simd>(simd: S, mask: Option<&[Plane]>, block: usize) -> bool {
    match mask {
        Some(mask) => !load(simd, &mask[block]).simd_gt(0.0).any_true(),
        None => false,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Vectors<S: Simd> {
    pub x: f32x8<S>,
    pub y: f32x8<S>,
    pub z: f32x8<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[Plane; 3]) -> Self {
        Self { x: load(simd, x), y: load(simd, y), z: load(simd, z) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub fn to_planes(self) -> [Plane; 3] {
        [self.x.into(), self.y.into(), self.z.into()]
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y.mul_sub(other.z, self.z * other.y),
            y: self.z.mul_sub(other.x, self.x * other.z),
            z: self.x.mul_sub(other.y, self.y * other.x),
        }
    }

    #[inline(always)]
    pub fn scaled(self, factor: f32x8<S>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }

    /// `self + other * factor`.
    #[inline(always)]
    pub fn add_scaled(self, other: Self, factor: f32x8<S>) -> Self {
        Self {
            x: other.x.mul_add(factor, self.x),
            y: other.y.mul_add(factor, self.y),
            z: other.z.mul_add(factor, self.z),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Quats<S: Simd> {
    pub v: Vectors<S>,
    pub w: f32x8<S>,
}

impl<S: Simd> Quats<S> {
    #[inline(always)]
    pub fn load(simd: S, [x, y, z, w]: &[Plane; 4]) -> Self {
        Self {
            v: Vectors { x: load(simd, x), y: load(simd, y), z: load(simd, z) },
            w: load(simd, w),
        }
    }

    #[inline(always)]
    pub fn store(self, planes: &mut [Plane; 4]) {
        *planes = [self.v.x.into(), self.v.y.into(), self.v.z.into(), self.w.into()];
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.v.x.mul_add(other.v.x, self.v.y * other.v.y)
            + self.v.z.mul_add(other.v.z, self.w * other.w)
    }

    #[inline(always)]
    pub fn scaled(self, factor: f32x8<S>) -> Self {
        Self { v: self.v.scaled(factor), w: self.w * factor }
    }

    /// `self + other * factor`.
    #[inline(always)]
    pub fn add_scaled(self, other: Self, factor: f32x8<S>) -> Self {
        Self { v: self.v.add_scaled(other.v, factor), w: other.w.mul_add(factor, self.w) }
    }

    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(inverse_sqrt(self.dot(self)))
    }

    /// The rotation `self` after `other`.
    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let v = self.v.cross(other.v).add_scaled(other.v, self.w).add_scaled(self.v, other.w);
        Self { v, w: self.w.mul_sub(other.w, self.v.dot(other.v)) }
    }
}

impl Locals for [PoseBlock] {
    #[inline(always)]
    fn local(&self, joint: JointId) -> Transform {
        self[joint.index() / BLOCK].get(joint.index() % BLOCK)
    }

    #[inline(always)]
    fn set_local(&mut self, joint: JointId, local: Transform) {
        self[joint.index() / BLOCK].set(joint.index() % BLOCK, local);
    }

    #[inline(always)]
    fn rotation(&self, joint: JointId) -> Quat {
        self[joint.index() / BLOCK].rotation(joint.index() % BLOCK)
    }

    #[inline(always)]
    fn set_rotation(&mut self, joint: JointId, rotation: Quat) {
        self[joint.index() / BLOCK].set_rotation(joint.index() % BLOCK, rotation);
    }
}
