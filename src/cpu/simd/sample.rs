//! Decodes clips into a weighted mix.
//!
//! A clip takes two passes, one to decode keys and one to interpolate them. In a single pass each
//! block is one long chain of dependent instructions, and the CPU cannot overlap enough of them.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x8, u8x16};

use super::lanes::{Plane, Quats, Vectors, is_masked_out, load, toward};
use crate::asset::Asset;
use crate::asset::packed::{ClipBlock, ClipHeader, ClipTrack, Interval, PackedClip, ROTATION_UNIT};
use crate::math::{BLOCK, BULGE_SERIES, PoseBlock};
use crate::program::encoding::PackedSample;

/// For each set of moving joints, the byte shuffle that spreads their keys to their lanes.
static SPREAD: [[u8; 16]; 256] = {
    let mut table = [[0x80; 16]; 256];
    let mut entry = 0;
    while entry < 256 * BLOCK {
        let (moving, lane) = (entry / BLOCK, entry % BLOCK);
        if moving >> lane & 1 == 1 {
            let key = (moving & ((1 << lane) - 1)).count_ones() as u8;
            (table[moving][2 * lane], table[moving][2 * lane + 1]) = (2 * key, 2 * key + 1);
        }
        entry += 1;
    }
    table
};

/// A block's rotation keys on either side of a moment.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(super) struct KeyPairs {
    rotations: [[Plane; 4]; 2],
    /// The factors that bring them to unit length.
    units: [Plane; 2],
    /// Their dot product at unit length.
    cosine: Plane,
}

/// Writes the mix of `samples` to the blocks of `pose` that `mask` does not leave out.
#[inline(always)]
pub(super) fn mix<S: Simd>(
    simd: S,
    asset: &Asset,
    samples: &[PackedSample],
    mask: Option<&[Plane]>,
    pairs: &mut [KeyPairs],
    pose: &mut [PoseBlock],
) {
    let Range { start, end } = masked_span(simd, mask, pose.len());
    let mut is_unit = samples.len() == 1;
    for sample in samples {
        asset.packed_clip(sample.clip).prefetch(sample.position);
    }
    for (index, sample) in samples.iter().enumerate() {
        let clip = asset.packed_clip(sample.clip);
        let at = clip.interval(sample.position);
        if index == 0 {
            for (block, rest) in pose[start..end].iter_mut().zip(&asset.rig().rest_blocks[start..])
            {
                let unkeyed = if clip.is_additive() { &PoseBlock::IDENTITY } else { rest };
                (block.translation, block.scale) = (unkeyed.translation, unkeyed.scale);
            }
        }
        add_vector_tracks(&clip, at, sample.weight, start, &mut pose[start..end]);
        decode(simd, &clip, at, &clip.blocks[start..end], &mut pairs[start..end]);
        if clip.header.flags & ClipHeader::ROTATION_TRACKS != 0 {
            patch_rotation_tracks(&clip, at, pairs);
        }

        is_unit &= clip.header.flags & ClipHeader::FAR_KEYS == 0;
        let (early, late) = (1.0 - at.fraction, at.fraction);
        let [first, second, third] = BULGE_SERIES;
        let series = [first * early * late, second * early * late, third * early * late];
        for (block, pair) in pose[start..end].iter_mut().zip(&pairs[start..end]) {
            let (cosine, [from, to]) = (load(simd, &pair.cosine), &pair.rotations);
            // The weights of `interpolate_keys`, times the factors that make the keys unit.
            let gap = 1.0 - cosine.abs();
            let excess = gap.mul_add(series[2], series[1]).mul_add(gap, series[0]) * gap;
            let from_weight = excess.mul_add(1.0 + early, early) * load(simd, &pair.units[0]);
            let to_weight = excess.mul_add(1.0 + late, late) * load(simd, &pair.units[1]);
            let rotations = Quats::load(simd, from)
                .scaled(from_weight)
                .add_scaled(Quats::load(simd, to), toward(to_weight, cosine));
            let weight = f32x8::splat(simd, sample.weight);
            let sum = if index == 0 {
                rotations.scaled(weight)
            } else {
                let sum = Quats::load(simd, &block.rotation);
                sum.add_scaled(rotations, toward(weight, sum.dot(rotations)))
            };
            sum.store(&mut block.rotation);
        }
    }
    if !is_unit {
        for block in &mut pose[start..end] {
            Quats::load(simd, &block.rotation).normalized().store(&mut block.rotation);
        }
    }
}

/// From the first block that a mask takes to the last.
#[inline(always)]
fn masked_span<S: Simd>(simd: S, mask: Option<&[Plane]>, blocks: usize) -> Range<usize> {
    let mut span = 0..blocks;
    while !span.is_empty() && is_masked_out(simd, mask, span.start) {
        span.start += 1;
    }
    while !span.is_empty() && is_masked_out(simd, mask, span.end - 1) {
        span.end -= 1;
    }
    span
}

/// `pose` starts at `first_block`.
#[inline(always)]
fn add_vector_tracks(
    clip: &PackedClip,
    at: Interval,
    weight: f32,
    first_block: usize,
    pose: &mut [PoseBlock],
) {
    for track in clip.tracks {
        let joint = usize::from(track.joint);
        let Some(block) = pose.get_mut((joint / BLOCK).wrapping_sub(first_block)) else { continue };
        let planes = match track.channel {
            ClipTrack::TRANSLATION => &mut block.translation,
            ClipTrack::SCALE => &mut block.scale,
            _ => continue,
        };
        let offset = clip.track_value(track, at) * weight;
        planes
            .iter_mut()
            .zip(offset.to_array())
            .for_each(|(plane, part)| plane[joint % BLOCK] += part);
    }
}

/// Puts the value of each rotation that has a track of its own in place of both its keys.
fn patch_rotation_tracks(clip: &PackedClip, at: Interval, pairs: &mut [KeyPairs]) {
    for track in clip.tracks.iter().filter(|track| track.channel == ClipTrack::ROTATION) {
        let (block, lane) = (usize::from(track.joint) / BLOCK, usize::from(track.joint) % BLOCK);
        let Some(pair) = pairs.get_mut(block) else { break };
        let parts = clip.track_value(track, at).to_array();
        pair.rotations
            .as_flattened_mut()
            .iter_mut()
            .zip(parts.iter().cycle())
            .for_each(|(plane, &part)| plane[lane] = part);
        (pair.units[0][lane], pair.units[1][lane], pair.cosine[lane]) = (1.0, 1.0, 1.0);
    }
}

#[inline(always)]
fn decode<S: Simd>(
    simd: S,
    clip: &PackedClip,
    at: Interval,
    blocks: &[ClipBlock],
    pairs: &mut [KeyPairs],
) {
    let moving = clip.header.moving as usize;
    let (early, late) = (planes(at.frames[0], moving), planes(at.frames[1], moving));
    for (block, pair) in blocks.iter().zip(pairs) {
        let (from, from_length) = decode_frame(simd, early, block);
        let (to, to_length) = decode_frame(simd, late, block);
        let both_units = (from_length * to_length).recip();
        from.store(&mut pair.rotations[0]);
        to.store(&mut pair.rotations[1]);
        pair.units = [(to_length * both_units).into(), (from_length * both_units).into()];
        pair.cosine = (from.dot(to) * both_units).into();
    }
}

/// The x, y and z of a frame's rotations. Being of one length, they share one bounds check.
#[inline(always)]
fn planes(frame: &[i16], moving: usize) -> [&[i16]; 3] {
    let length = moving + BLOCK;
    [&frame[..length], &frame[moving..][..length], &frame[2 * moving..][..length]]
}

/// One frame's rotations, and their lengths.
#[inline(always)]
fn decode_frame<S: Simd>(
    simd: S,
    [x, y, z]: [&[i16]; 3],
    block: &ClipBlock,
) -> (Quats<S>, f32x8<S>) {
    let v = Vectors {
        x: parameters(simd, x, block, 0),
        y: parameters(simd, y, block, 1),
        z: parameters(simd, z, block, 2),
    };
    // The Rodrigues formula, multiplied through by half the unit so that keys need no scaling.
    let w = v.dot(v).mul_add(-0.5 / ROTATION_UNIT, 0.5 * ROTATION_UNIT);
    (Quats { v, w }, ROTATION_UNIT - w)
}

#[inline(always)]
fn parameters<S: Simd>(simd: S, plane: &[i16], block: &ClipBlock, axis: usize) -> f32x8<S> {
    let packed = i16x8::from_slice(simd, &plane[block.first_key.into()..][..BLOCK]);
    let spread = u8x16::load_array_ref(simd, &SPREAD[usize::from(block.moving as u8)]);
    let keys =
        packed.swizzle_dyn_precise(spread) | i16x8::load_array_ref(simd, &block.constant[axis]);
    keys.combine(keys).widen().0.to_float()
}
