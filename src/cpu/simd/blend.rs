//! Combines whole poses, block by block.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::lanes::{Plane, Quats, Vectors, is_masked_out, load, toward};
use crate::asset::Space;
use crate::math::PoseBlock;
use crate::program::encoding::{Combine, Layer, PackedDecay};
use crate::program::{InertialOffsets, OFFSET_PLANES};

/// Blends `upper` onto `base`. A mesh-space layer's rotations are left to the caller.
#[inline(always)]
pub(super) fn combine<S: Simd>(
    simd: S,
    layer: Layer,
    mask: Option<&[Plane]>,
    base: &mut [PoseBlock],
    upper: &[PoseBlock],
) {
    for (number, (base, upper)) in base.iter_mut().zip(upper).enumerate() {
        if is_masked_out(simd, mask, number) {
            continue;
        }
        let weight = match mask {
            Some(mask) => load(simd, &mask[number]) * layer.weight,
            None => f32x8::splat(simd, layer.weight),
        };
        let kept = 1.0 - weight;
        for axis in 0..3 {
            let (translation, scale) =
                (load(simd, &base.translation[axis]), load(simd, &base.scale[axis]));
            let (moved, scaled) =
                (load(simd, &upper.translation[axis]), load(simd, &upper.scale[axis]));
            (base.translation[axis], base.scale[axis]) = if layer.combine == Combine::Cover {
                (
                    (moved - translation).mul_add(weight, translation).into(),
                    (scaled - scale).mul_add(weight, scale).into(),
                )
            } else {
                (
                    moved.mul_add(weight, translation).into(),
                    (scale * scaled.mul_add(weight, kept)).into(),
                )
            };
        }
        if layer.space == Space::Mesh {
            continue;
        }
        let (below, above) =
            (Quats::load(simd, &base.rotation), Quats::load(simd, &upper.rotation));
        let blended = if layer.combine == Combine::Cover {
            below.scaled(kept).add_scaled(above, toward(weight, below.dot(above)))
        } else {
            let part = above.scaled(toward(weight, above.w));
            below.times(Quats { w: part.w + kept, ..part })
        };
        blended.normalized().store(&mut base.rotation);
    }
}

/// Adds what is left of `offsets` to `pose`.
#[inline(always)]
pub(super) fn inertialize<S: Simd>(
    simd: S,
    offsets: &InertialOffsets,
    decay: &PackedDecay,
    pose: &mut [PoseBlock],
) {
    let planes: &[Plane] = offsets.planes.as_chunks().0;
    let stride = planes.len() / (2 * OFFSET_PLANES);
    for (number, block) in pose.iter_mut().enumerate() {
        let mut left = [f32x8::splat(simd, 0.0); OFFSET_PLANES];
        for (plane, left) in left.iter_mut().enumerate() {
            let rate =
                load(simd, &planes[(plane + OFFSET_PLANES) * stride + number]) * decay.rate_weight;
            *left = load(simd, &planes[plane * stride + number]).mul_add(decay.offset_weight, rate);
        }
        for axis in 0..3 {
            block.translation[axis] = (load(simd, &block.translation[axis]) + left[axis]).into();
            block.scale[axis] = (load(simd, &block.scale[axis]) + left[6 + axis]).into();
        }
        let v = Vectors { x: left[3], y: left[4], z: left[5] };
        let unit = 2.0 / (v.dot(v) + 1.0);
        let turn = Quats { v: v.scaled(unit), w: unit - 1.0 };
        turn.times(Quats::load(simd, &block.rotation)).store(&mut block.rotation);
    }
}
