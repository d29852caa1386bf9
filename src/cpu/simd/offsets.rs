//! Measures inertial offsets, eight joints at a time.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::lanes::{Plane, Quats, Vectors, load, toward};
use crate::asset::Asset;
use crate::cpu::Moments;
use crate::math::PoseBlock;
use crate::program::OFFSET_PLANES;

/// An offset that changes faster than this has met a step key, not a motion. In Rodrigues units (a
/// quarter of a radian), diagonals, or multiples of the rest scale, each a second.
pub(in crate::cpu) const FASTEST_RATE: f32 = 40.0;

/// Fills the `planes` of inertial offsets from the displayed and incoming poses now, then from
/// both a moment ahead.
pub(in crate::cpu) fn measure_offsets(asset: &Asset, poses: [&[PoseBlock]; 4], planes: &mut [f32]) {
    super::exactly!(simd => measure(simd, asset, poses, planes.as_chunks_mut().0));
}

#[inline(always)]
fn measure<S: Simd>(simd: S, asset: &Asset, poses: [&[PoseBlock]; 4], planes: &mut [Plane]) {
    let [shown, incoming, shown_ahead, incoming_ahead] = poses;
    let blocks = asset.offset_units.len();
    for (block, units) in asset.offset_units.iter().enumerate() {
        let (turn, now) = offset(simd, &shown[block], &incoming[block], None);
        let (_, ahead) = offset(simd, &shown_ahead[block], &incoming_ahead[block], Some(turn));
        let one = f32x8::splat(simd, 1.0);
        let units = [load(simd, &units.diagonal), one, load(simd, &units.rest_scale)];
        for channel in 0..3 {
            let rate = ahead[channel].add_scaled(now[channel], -one).scaled(one / Moments::AHEAD);
            let fastest = units[channel] * FASTEST_RATE;
            let is_motion = rate.dot(rate).simd_le(fastest * fastest);
            let offsets = now[channel].to_planes();
            for (axis, rate) in [rate.x, rate.y, rate.z].into_iter().enumerate() {
                let plane = 3 * channel + axis;
                planes[plane * blocks + block] = offsets[axis];
                planes[(OFFSET_PLANES + plane) * blocks + block] =
                    is_motion.select(rate, f32x8::splat(simd, 0.0)).into();
            }
        }
    }
}

/// The turn from `incoming` to `shown`, on the side of `side` or else of the identity, and the
/// offsets of translation, rotation and scale.
#[inline(always)]
fn offset<S: Simd>(
    simd: S,
    shown: &PoseBlock,
    incoming: &PoseBlock,
    side: Option<Quats<S>>,
) -> (Quats<S>, [Vectors<S>; 3]) {
    let one = f32x8::splat(simd, 1.0);
    let from = Quats::load(simd, &incoming.rotation);
    let turn = Quats::load(simd, &shown.rotation).times(Quats { v: from.v.scaled(-one), ..from });
    let side = match side {
        Some(side) => turn.dot(side),
        None => turn.w,
    };
    let turn = turn.scaled(toward(one, side));
    let translation = Vectors::load(simd, &shown.translation)
        .add_scaled(Vectors::load(simd, &incoming.translation), -one);
    let scale =
        Vectors::load(simd, &shown.scale).add_scaled(Vectors::load(simd, &incoming.scale), -one);
    (turn, [translation, turn.v.scaled(one / (turn.w + 1.0).max(0.25)), scale])
}
