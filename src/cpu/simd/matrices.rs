//! From a local pose to the matrices of the joints that a query wants.
//!
//! Nothing here is fused or estimated, so every instruction set gives the same bits.

use fearless_simd::{Level, Simd, dispatch};
use glam::{Affine3A, Vec3A};

use super::lanes::{Plane, Quats, Vectors};
use crate::asset::Rig;
use crate::math::{BLOCK, PoseBlock};

/// Sets the entry of `matrices` for each joint that is `wanted`, as its ancestors must be. Roots
/// are placed by `root`.
pub(in crate::cpu) fn joint_matrices(
    rig: &Rig,
    pose: &[PoseBlock],
    wanted: &[bool],
    root: &Affine3A,
    matrices: &mut [Affine3A],
) {
    dispatch!(Level::new(), simd => climb(simd, rig, pose, wanted, root, matrices));
}

#[inline(always)]
fn climb<S: Simd>(
    simd: S,
    rig: &Rig,
    pose: &[PoseBlock],
    wanted: &[bool],
    root: &Affine3A,
    matrices: &mut [Affine3A],
) {
    let (parents, matrices) = (&rig.parents[..wanted.len()], &mut matrices[..wanted.len()]);
    for (number, block) in pose[..wanted.len().div_ceil(BLOCK)].iter().enumerate() {
        let [x, y, z] = axes(simd, block);
        for joint in number * BLOCK..wanted.len().min((number + 1) * BLOCK) {
            if !wanted[joint] {
                continue;
            }
            let above = match parents[joint] {
                Some(parent) => matrices[parent.index()],
                None => *root,
            };
            let lane = joint % BLOCK;
            matrices[joint] = Affine3A::from_cols(
                turned(&above, &x, lane),
                turned(&above, &y, lane),
                turned(&above, &z, lane),
                turned(&above, &block.translation, lane) + above.translation,
            );
        }
    }
}

#[inline(always)]
fn turned(matrix: &Affine3A, [x, y, z]: &[Plane; 3], lane: usize) -> Vec3A {
    matrix.matrix3.x_axis * x[lane]
        + matrix.matrix3.y_axis * y[lane]
        + matrix.matrix3.z_axis * z[lane]
}

/// The three scaled axes of each joint, in its parent's space.
#[inline(always)]
fn axes<S: Simd>(simd: S, block: &PoseBlock) -> [[Plane; 3]; 3] {
    let Quats { v: Vectors { x, y, z }, w } = Quats::load(simd, &block.rotation);
    let scale = Vectors::load(simd, &block.scale);
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xx, yy, zz) = (x * x2, y * y2, z * z2);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    [
        Vectors { x: 1.0 - (yy + zz), y: xy + wz, z: xz - wy }.scaled(scale.x).to_planes(),
        Vectors { x: xy - wz, y: 1.0 - (xx + zz), z: yz + wx }.scaled(scale.y).to_planes(),
        Vectors { x: xz + wy, y: yz - wx, z: 1.0 - (xx + yy) }.scaled(scale.z).to_planes(),
    ]
}
