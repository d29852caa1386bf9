//! From a local pose to the palette.
//!
//! A matrix product needs one factor as vectors and the other as single numbers, which a CPU can
//! broadcast as it loads them. So local matrices stay in planes, model matrices are made in columns
//! and palette matrices in rows, and nothing is ever transposed.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::lanes::{Plane, Quats, Vectors};
use super::stream::Stream;
use crate::math::{BLOCK, PoseBlock};
use crate::program::Character;

/// Four columns, of which the last lane means nothing.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Columns([[f32; 4]; 4]);

const IDENTITY: Columns =
    Columns([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0; 4]]);

/// The four columns of a block of matrices, each as its x, y and z.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct MatrixBlock([[Plane; 3]; 4]);

#[derive(Default)]
pub(super) struct Hierarchy {
    locals: Vec<MatrixBlock>,
    /// The identity, which is every root's parent, and then each joint.
    models: Vec<Columns>,
}

impl Hierarchy {
    #[inline(always)]
    pub fn write_palette<S: Simd>(
        &mut self,
        simd: S,
        character: &Character,
        pose: &[PoseBlock],
        palette: &mut Stream,
    ) {
        let rig = character.asset.rig();
        let parents = &rig.parents[..rig.posed_joints(character.detail)];
        self.locals.resize(parents.len().div_ceil(BLOCK), MatrixBlock::default());
        self.models.resize(self.models.len().max(parents.len() + 1), IDENTITY);
        for (matrices, block) in self.locals.iter_mut().zip(pose) {
            *matrices = local_matrices(simd, block);
        }

        let models = &mut self.models[..=parents.len()];
        for (joint, parent) in parents.iter().enumerate() {
            let [x, y, z, origin] = &models[parent.map_or(0, |parent| parent.index() + 1)].0;
            let axes = [
                f32x4::load_array_ref(simd, x),
                f32x4::load_array_ref(simd, y),
                f32x4::load_array_ref(simd, z),
            ];
            let origin = f32x4::load_array_ref(simd, origin);
            let (local, lane) = (&self.locals[joint / BLOCK].0, joint % BLOCK);
            for (column, [x, y, z]) in local.iter().enumerate() {
                let first =
                    if column == 3 { axes[0].mul_add(x[lane], origin) } else { axes[0] * x[lane] };
                models[joint + 1].0[column] =
                    axes[2].mul_add(z[lane], axes[1].mul_add(y[lane], first)).into();
            }
        }

        let last = f32x4::load_array(simd, [0.0, 0.0, 0.0, 1.0]);
        for binding in &character.asset.bindings[character.detail as usize] {
            let ([x, y, z, origin], [a, b, c]) =
                (&models[binding.joint.index() + 1].0, &binding.rows);
            let offset = [
                f32x4::load_array_ref(simd, a.as_ref()),
                f32x4::load_array_ref(simd, b.as_ref()),
                f32x4::load_array_ref(simd, c.as_ref()),
            ];
            let mut rows = [[0.0; 4]; 3];
            for (row, result) in rows.iter_mut().enumerate() {
                let sum = offset[2].mul_add(
                    z[row],
                    offset[1].mul_add(y[row], offset[0].mul_add(x[row], last * origin[row])),
                );
                sum.store_array(result);
            }
            palette.write(rows);
        }
    }
}

#[inline(always)]
fn local_matrices<S: Simd>(simd: S, block: &PoseBlock) -> MatrixBlock {
    let (Quats { v: Vectors { x, y, z }, w }, scale) =
        (Quats::load(simd, &block.rotation), Vectors::load(simd, &block.scale));
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xx, yy, zz, wx, wy, wz) = (x * x2, y * y2, z * z2, w * x2, w * y2, w * z2);
    let right =
        Vectors { x: 1.0 - (yy + zz), y: x.mul_add(y2, wz), z: x.mul_sub(z2, wy) }.scaled(scale.x);
    let up =
        Vectors { x: x.mul_sub(y2, wz), y: 1.0 - (xx + zz), z: y.mul_add(z2, wx) }.scaled(scale.y);
    let ahead =
        Vectors { x: x.mul_add(z2, wy), y: y.mul_sub(z2, wx), z: 1.0 - (xx + yy) }.scaled(scale.z);
    MatrixBlock([right.to_planes(), up.to_planes(), ahead.to_planes(), block.translation])
}
