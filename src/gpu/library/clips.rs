//! Clips laid out for `shaders/sample.wgsl`, which finds a joint's keys with one load.
//!
//! Each clip has a channel for each joint. Its keys are padded to 8 bytes, frame after frame, and
//! the last frame is there twice, so that every moment has a frame after it.

use super::arena::Table;
use super::{Quad, quad};
use crate::asset::packed::{ClipTrack, PackedClip, ROTATION_UNIT, RotationKeys, decode_rotation};
use crate::asset::{JointId, Rig};
use crate::math::slerp_bulge;

/// Three stored numbers. In a rotation, the fourth is the bulge of slerp toward the next key.
pub(super) type Key = [i16; 4];

/// In a channel's flags: unkeyed values are the identity's, and not the rest pose's.
pub(in super::super) const ADDITIVE: u32 = 1 << 16;
/// Marks the address of a track that keeps its own times.
pub(in super::super) const TIMED: u32 = 1 << 31;

/// How many keys [`add`] appends.
pub(super) fn key_count(clip: PackedClip, rig: &Rig) -> usize {
    let frames = clip.header.last_interval as usize + 3;
    frames * (clip.header.stride as usize / 3) + rig.len() - clip.header.moving as usize
}

/// How many quads it appends.
pub(super) fn track_quads(clip: PackedClip) -> usize {
    let quads = |track: &ClipTrack| match track.storage {
        ClipTrack::FRAMED => 2,
        _ => {
            let keys = clip.own_keys(track).0.len();
            1 + keys + keys.div_ceil(4)
        }
    };
    clip.tracks.iter().map(quads).sum()
}

/// Appends a clip's keys and tracks, and returns its channels.
pub(super) fn add(
    geometry: &mut Table<Quad>,
    keys: &mut Table<Key>,
    clip: PackedClip,
    rig: &Rig,
) -> Vec<Quad> {
    let first_frame = keys.next_address();
    add_frames(keys, clip, rig);
    let stride = clip.header.stride / 3;

    let (flags, start) = (u32::from(clip.is_additive()) * ADDITIVE, clip.interval(0.0));
    let mut next_moving = first_frame;
    let channel = |joint| match clip.rotation_keys(joint, start) {
        RotationKeys::Moving(_) => {
            next_moving += 1;
            [next_moving - 1, flags | stride, 0, 0]
        }
        RotationKeys::Constant(key) => [keys.add([rotation_key(key, key)]), flags, 0, 0],
    };
    let mut channels: Vec<Quad> = rig.joints().map(channel).collect();

    for track in clip.tracks {
        let address = if track.storage == ClipTrack::FRAMED {
            // A constant track has no step, so any key will do for it.
            let (first, stride) =
                if moves(track) { (first_frame + track.keys / 3, stride) } else { (0, 0) };
            geometry.add([quad(track.origin, first), quad(track.step, stride)])
        } else {
            add_timed_track(geometry, clip, track) | TIMED
        };
        let word = match track.channel {
            ClipTrack::ROTATION => 0,
            ClipTrack::TRANSLATION => 2,
            _ => 3,
        };
        channels[usize::from(track.joint)][word] = address;
    }
    channels
}

fn moves(track: &ClipTrack) -> bool {
    track.step != glam::Vec3::ZERO
}

/// Appends each frame's moving rotations and then its vectors, in the order they are stored.
fn add_frames(keys: &mut Table<Key>, clip: PackedClip, rig: &Rig) {
    let last_interval = clip.header.last_interval;
    let rotation_keys = 3 * clip.header.moving as usize;
    // A clip with no framed channel may still claim many frames.
    let frames = if clip.header.stride == 0 { 0 } else { last_interval + 3 };
    for frame in 0..frames {
        let at = clip.interval(frame.min(last_interval) as f32);
        let side = usize::from(frame > last_interval);
        let rotation = |joint: JointId| match clip.rotation_keys(joint, at) {
            RotationKeys::Moving(pair) => Some(rotation_key(pair[side], pair[1])),
            RotationKeys::Constant(_) => None,
        };
        keys.add(rig.joints().filter_map(rotation));
        let (vectors, _) = at.frames[side][rotation_keys..clip.header.stride as usize].as_chunks();
        keys.add(vectors.iter().map(|&[x, y, z]| [x, y, z, 0]));
    }
}

/// A rotation key with the bulge toward `next`, which is negative if `next` is on the far side.
fn rotation_key(key: [i16; 3], next: [i16; 3]) -> Key {
    let cosine = decode_rotation(key).dot(decode_rotation(next));
    let bulge = (slerp_bulge(1.0 - cosine.abs()) * ROTATION_UNIT).round().max(1.0);
    [key[0], key[1], key[2], bulge.copysign(cosine) as i16]
}

fn add_timed_track(geometry: &mut Table<Quad>, clip: PackedClip, track: &ClipTrack) -> u32 {
    let (times, values) = clip.own_keys(track);
    let header = [times.len() as u32, u32::from(track.storage == ClipTrack::STEP), 0, 0];
    let start = geometry.add([header]);
    geometry.add(values.iter().map(|value| value.map(f32::to_bits)));
    geometry.add_words(bytemuck::cast_slice(times));
    start
}
