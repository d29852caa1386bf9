//! Joints side by side, as SIMD loads them.

use glam::{Quat, Vec3};

use super::Transform;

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
