//! Clips laid out for `shaders/sample.wgsl`, which finds a joint's keys with one load.
//!
//! Each clip has a channel for each joint. Its keys are padded to 8 bytes, frame after frame, and
//! the last frame is there twice, so that every moment has a frame after it.

use super::{Geometry, Quad, quad};
use crate::asset::packed::{ClipTrack, PackedClip, ROTATION_UNIT, RotationKeys, decode_rotation};
use crate::asset::{Asset, JointId, Rig};
use crate::math::slerp_bulge;

/// Three stored numbers. In a rotation, the fourth is the bulge of slerp toward the next key.
pub(super) type Key = [i16; 4];

/// In a channel's flags: unkeyed values are the identity's, and not the rest pose's.
pub(in crate::gpu) const ADDITIVE: u32 = 1 << 16;
/// Marks the address of a track that keeps its own times.
pub(in crate::gpu) const TIMED: u32 = 1 << 31;

/// Appends the asset's clips, and returns where their channels start.
pub(super) fn add(geometry: &mut Geometry, keys: &mut Vec<Key>, asset: &Asset) -> u32 {
    let mut channels = Vec::new();
    for index in 0..asset.clips.len() as u32 {
        channels.extend(add_clip(geometry, keys, asset.packed_clip(index), asset.rig()));
    }
    geometry.add(channels)
}

/// Appends a clip's keys and tracks, and returns its channels.
fn add_clip(
    geometry: &mut Geometry,
    keys: &mut Vec<Key>,
    clip: PackedClip,
    rig: &Rig,
) -> Vec<Quad> {
    let first_frame = keys.len() as u32;
    add_frames(keys, clip, rig);
    let stride = clip.header.stride / 3;

    let (flags, start) = (u32::from(clip.is_additive()) * ADDITIVE, clip.interval(0.0));
    let mut next_moving = first_frame;
    let channel = |joint| match clip.rotation_keys(joint, start) {
        RotationKeys::Moving(_) => {
            next_moving += 1;
            [next_moving - 1, flags | stride, 0, 0]
        }
        RotationKeys::Constant(key) => {
            keys.push(rotation_key(key, key));
            [keys.len() as u32 - 1, flags, 0, 0]
        }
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
fn add_frames(keys: &mut Vec<Key>, clip: PackedClip, rig: &Rig) {
    let last_interval = clip.header.last_interval;
    let rotation_keys = 3 * clip.header.moving as usize;
    for frame in 0..last_interval + 3 {
        let at = clip.interval(frame.min(last_interval) as f32);
        let side = usize::from(frame > last_interval);
        let rotation = |joint: JointId| match clip.rotation_keys(joint, at) {
            RotationKeys::Moving(pair) => Some(rotation_key(pair[side], pair[1])),
            RotationKeys::Constant(_) => None,
        };
        keys.extend(rig.joints().filter_map(rotation));
        let (vectors, _) = at.frames[side][rotation_keys..clip.header.stride as usize].as_chunks();
        keys.extend(vectors.iter().map(|&[x, y, z]| [x, y, z, 0]));
    }
}

/// A rotation key with the bulge toward `next`, which is negative if `next` is on the far side.
fn rotation_key(key: [i16; 3], next: [i16; 3]) -> Key {
    let cosine = decode_rotation(key).dot(decode_rotation(next));
    let bulge = (slerp_bulge(1.0 - cosine.abs()) * ROTATION_UNIT).round().max(1.0);
    [key[0], key[1], key[2], bulge.copysign(cosine) as i16]
}

fn add_timed_track(geometry: &mut Geometry, clip: PackedClip, track: &ClipTrack) -> u32 {
    let (times, values) = clip.own_keys(track);
    let header = [times.len() as u32, u32::from(track.storage == ClipTrack::STEP), 0, 0];
    let start = geometry.add([header]);
    geometry.add(values.iter().map(|value| value.map(f32::to_bits)));
    geometry.add_words(bytemuck::cast_slice(times));
    start
}
