//! Decodes clips straight into a weighted mix.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x8, u8x16};
use glam::Quat;

use super::lanes::{Plane, Quats, Vectors, is_masked_out, toward};
use crate::asset::Asset;
use crate::asset::packed::{ClipBlock, ClipHeader, ClipTrack, Interval, PackedClip, ROTATION_UNIT};
use crate::math::{BLOCK, PoseBlock};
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

/// Writes the mix of `samples` to the blocks of `pose` that `mask` does not leave out.
#[inline(always)]
pub(super) fn mix<S: Simd>(
    simd: S,
    asset: &Asset,
    samples: &[PackedSample],
    mask: Option<&[Plane]>,
    spare: &mut Vec<PoseBlock>,
    pose: &mut [PoseBlock],
) {
    for (index, sample) in samples.iter().enumerate() {
        let clip = PackedClip::new(&asset.words, sample.clip, asset.rig());
        let at = clip.interval(sample.position);
        if index == 0 && clip.is_additive() {
            pose.iter_mut().for_each(|block| {
                (block.translation, block.scale) =
                    (PoseBlock::IDENTITY.translation, PoseBlock::IDENTITY.scale)
            });
        } else if index == 0 {
            pose.iter_mut().zip(&asset.rig().rest_blocks).for_each(|(block, rest)| {
                (block.translation, block.scale) = (rest.translation, rest.scale)
            });
        }
        add_vector_tracks(&clip, at, sample.weight, pose);

        let patched = clip.header.flags & ClipHeader::ROTATION_TRACKS != 0;
        if patched {
            decode_with_tracks(simd, &clip, at, spare);
        }
        let keys = Keys::new(simd, &clip, at);
        let weight = f32x8::splat(simd, if samples.len() == 1 { 1.0 } else { sample.weight });
        for (number, (block, stored)) in pose.iter_mut().zip(clip.blocks).enumerate() {
            if is_masked_out(simd, mask, number) {
                continue;
            }
            let (rotations, unit) = if patched {
                (Quats::load(simd, &spare[number].rotation), f32x8::splat(simd, 1.0))
            } else {
                keys.rotations(stored)
            };
            let sum = if index == 0 {
                rotations.scaled(unit * weight)
            } else {
                let sum = Quats::load(simd, &block.rotation);
                sum.add_scaled(rotations, toward(unit * weight, sum.dot(rotations)))
            };
            sum.store(&mut block.rotation);
        }
    }
    // In a pass of its own, where the blocks' long square roots overlap.
    for (number, block) in pose.iter_mut().enumerate() {
        if samples.len() > 1 && !is_masked_out(simd, mask, number) {
            Quats::load(simd, &block.rotation).normalized().store(&mut block.rotation);
        }
    }
}

#[inline(always)]
fn add_vector_tracks(clip: &PackedClip, at: Interval, weight: f32, pose: &mut [PoseBlock]) {
    for track in clip.tracks {
        let joint = usize::from(track.joint);
        let Some(block) = pose.get_mut(joint / BLOCK) else { break };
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

/// Decodes every rotation of a clip that keeps some in tracks of their own.
#[inline(always)]
fn decode_with_tracks<S: Simd>(
    simd: S,
    clip: &PackedClip,
    at: Interval,
    pose: &mut Vec<PoseBlock>,
) {
    pose.resize(clip.blocks.len(), PoseBlock::IDENTITY);
    let keys = Keys::new(simd, clip, at);
    for (block, stored) in pose.iter_mut().zip(clip.blocks) {
        let (rotations, unit) = keys.rotations(stored);
        rotations.scaled(unit).store(&mut block.rotation);
    }
    for track in clip.tracks.iter().filter(|track| track.channel == ClipTrack::ROTATION) {
        let joint = usize::from(track.joint);
        pose[joint / BLOCK]
            .set_rotation(joint % BLOCK, Quat::from_vec4(clip.track_value(track, at)));
    }
}

/// The rotation keys on either side of one moment of a clip.
struct Keys<'a, S: Simd> {
    simd: S,
    /// The x, y and z planes of the earlier frame and of the later, all of one length.
    planes: [[&'a [i16]; 3]; 2],
    fraction: f32x8<S>,
    /// The part of the correction toward slerp that all joints share.
    bend: f32x8<S>,
}

impl<'a, S: Simd> Keys<'a, S> {
    #[inline(always)]
    fn new(simd: S, clip: &PackedClip, at: Interval<'a>) -> Self {
        let (moving, [from, to], t) = (clip.header.moving as usize, at.frames, at.fraction);
        let plane = |frame: &'a [i16], axis: usize| &frame[axis * moving..][..moving + BLOCK];
        Self {
            simd,
            planes: [
                [plane(from, 0), plane(from, 1), plane(from, 2)],
                [plane(to, 0), plane(to, 1), plane(to, 2)],
            ],
            fraction: f32x8::splat(simd, t),
            bend: f32x8::splat(simd, t * (t - 0.5) * (t - 1.0)),
        }
    }

    /// A block's rotations, and the factors that bring them to unit length.
    #[inline(always)]
    fn rotations(&self, block: &ClipBlock) -> (Quats<S>, f32x8<S>) {
        let (from, from_unit) = self.decode(block, 0);
        let (to, to_unit) = self.decode(block, 1);
        let cosine = from.dot(to) * (from_unit * to_unit);
        let gap = 1.0 - cosine.abs();
        let t = (self.bend * gap).mul_add(gap.mul_add(0.16, 2.0 / 3.0), self.fraction);
        let s = 1.0 - t;
        let length_squared = (s * t).mul_add(gap * -2.0, 1.0);
        (
            from.scaled(s * from_unit).add_scaled(to, toward(t * to_unit, cosine)),
            length_squared.sqrt().recip(),
        )
    }

    /// One frame's rotations, and the factors that bring them to unit length.
    #[inline(always)]
    fn decode(&self, block: &ClipBlock, frame: usize) -> (Quats<S>, f32x8<S>) {
        let v = Vectors {
            x: self.parameters(block, frame, 0),
            y: self.parameters(block, frame, 1),
            z: self.parameters(block, frame, 2),
        };
        // The Rodrigues formula, multiplied through by half the unit so that keys need no scaling.
        let squared = v.dot(v);
        let w = squared.mul_add(-0.5 / ROTATION_UNIT, 0.5 * ROTATION_UNIT);
        (Quats { v, w }, (ROTATION_UNIT - w).recip())
    }

    #[inline(always)]
    fn parameters(&self, block: &ClipBlock, frame: usize, axis: usize) -> f32x8<S> {
        let packed = i16x8::from_slice(
            self.simd,
            &self.planes[frame][axis][block.first_key.into()..][..BLOCK],
        );
        let spread = u8x16::load_array_ref(self.simd, &SPREAD[usize::from(block.moving as u8)]);
        let keys = packed.swizzle_dyn_precise(spread)
            | i16x8::load_array_ref(self.simd, &block.constant[axis]);
        keys.combine(keys).widen().0.to_float()
    }
}
