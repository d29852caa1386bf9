//! The stored form of a clip, and its plain decoder. `gpu/library/clips.rs` lays it out for a GPU.
//!
//! ```text
//! ClipHeader
//! ClipBlock  for each 8 joints: which of their rotations move, and the keys of those that do not
//! ClipTrack  for each other channel that is not at rest, sorted by joint
//! frames     16-bit keys: x of every moving rotation, then y, then z, then each framed track's x y z
//! own keys   for each track with times of its own: the times, then 4 floats for each
//! ```
//!
//! A rotation key is three Rodrigues parameters in 48 bits. Translations and scales are stored as
//! offsets from rest, so a channel at rest costs nothing. Time is counted in frames.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3, Vec4};

use crate::asset::{JointId, Rig};
use crate::math::{BLOCK, Transform, from_rodrigues, interpolate_keys, to_rodrigues};
use crate::prefetch::{prefetch, prefetch_range};

/// The stored value of a Rodrigues parameter of 1.
pub(crate) const ROTATION_UNIT: f32 = i16::MAX as f32;

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipHeader {
    /// Words from the header to the first frame.
    pub frames: u32,
    /// 16-bit keys in a frame.
    pub stride: u32,
    /// How many rotations move.
    pub moving: u32,
    /// The last frame that has another after it.
    pub last_interval: u32,
    pub tracks: u32,
    pub flags: u32,
}

impl ClipHeader {
    /// Unkeyed channels are the identity, not the rest pose.
    pub const ADDITIVE: u32 = 1;
    /// Some rotation is in a [`ClipTrack`].
    pub const ROTATION_TRACKS: u32 = 2;
    /// Some neighbouring rotation keys are so far apart that what lies between needs normalising.
    pub const FAR_KEYS: u32 = 4;
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipBlock {
    /// A bit for each joint whose rotation is in the frames.
    pub moving: u16,
    /// The place of the first such rotation in a frame.
    pub first_key: u16,
    /// A bit for each joint that has tracks.
    pub tracked: u16,
    pub first_track: u16,
    /// x, y and z of each rotation that does not move, and 0 for the others.
    pub constant: [[i16; BLOCK]; 3],
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipTrack {
    pub joint: u16,
    /// [`Self::TRANSLATION`], [`Self::ROTATION`] or [`Self::SCALE`].
    pub channel: u8,
    /// [`Self::FRAMED`], [`Self::LINEAR`] or [`Self::STEP`].
    pub storage: u8,
    /// Framed: the place of its keys in a frame. Otherwise words from the header to its key count.
    pub keys: u32,
    /// A framed value is `origin + key * step`, and a constant one has no step.
    pub origin: Vec3,
    pub step: Vec3,
}

impl ClipTrack {
    pub const TRANSLATION: u8 = 0;
    pub const ROTATION: u8 = 1;
    pub const SCALE: u8 = 2;

    pub const FRAMED: u8 = 0;
    pub const LINEAR: u8 = 1;
    pub const STEP: u8 = 2;
}

/// How many words a packed struct takes.
pub(crate) const fn words_in<T>() -> usize {
    size_of::<T>() / 4
}

/// The `count` packed structs at the start of `words`.
#[inline(always)]
pub(crate) fn read_slice<T: Pod>(words: &[u32], count: usize) -> &[T] {
    bytemuck::cast_slice(&words[..count * words_in::<T>()])
}

pub(super) fn encode_rotation(rotation: Quat) -> [i16; 3] {
    (to_rodrigues(rotation) * ROTATION_UNIT).round().to_array().map(|part| part as i16)
}

pub(crate) fn decode_rotation(key: [i16; 3]) -> Quat {
    from_rodrigues(Vec3::from_array(key.map(f32::from)) / ROTATION_UNIT)
}

/// A view of one clip's words.
#[derive(Clone, Copy)]
pub(crate) struct PackedClip<'a> {
    pub header: &'a ClipHeader,
    pub blocks: &'a [ClipBlock],
    pub tracks: &'a [ClipTrack],
    /// From the header on.
    words: &'a [u32],
}

/// The two frames around a moment, each running on to the end of the words.
#[derive(Clone, Copy)]
pub(crate) struct Interval<'a> {
    pub frames: [&'a [i16]; 2],
    pub fraction: f32,
    /// The moment itself, in frames.
    pub position: f32,
}

/// The stored keys of one joint's rotation around a moment.
pub(crate) enum RotationKeys {
    Constant([i16; 3]),
    Moving([[i16; 3]; 2]),
}

impl<'a> PackedClip<'a> {
    #[inline(always)]
    pub fn new(words: &'a [u32], rig: &Rig) -> Self {
        let header = &read_slice::<ClipHeader>(words, 1)[0];
        let (blocks, tracks) =
            words[words_in::<ClipHeader>()..].split_at(rig.blocks() * words_in::<ClipBlock>());
        Self {
            header,
            blocks: bytemuck::cast_slice(blocks),
            tracks: read_slice(tracks, header.tracks as usize),
            words,
        }
    }

    #[inline(always)]
    pub fn interval(&self, position: f32) -> Interval<'a> {
        let frame = (position as u32).min(self.header.last_interval);
        let stride = self.header.stride as usize;
        let keys: &[i16] = bytemuck::cast_slice(&self.words[self.header.frames as usize..]);
        let first = &keys[frame as usize * stride..];
        Interval { frames: [first, &first[stride..]], fraction: position - frame as f32, position }
    }

    /// Starts to load what sampling every joint at `position` reads.
    #[inline(always)]
    pub fn prefetch(&self, position: f32) {
        prefetch_range(self.interval(position).frames[0], 0..2 * self.header.stride as usize);
        prefetch(self.blocks);
        prefetch(self.tracks);
    }

    pub fn is_additive(&self) -> bool {
        self.header.flags & ClipHeader::ADDITIVE != 0
    }

    /// A joint's rotation key in each of two frames, if it moves, and otherwise its constant key.
    pub fn rotation_keys(&self, joint: JointId, at: Interval) -> RotationKeys {
        let (block, lane) = (&self.blocks[joint.index() / BLOCK], joint.index() % BLOCK);
        if block.moving >> lane & 1 == 0 {
            return RotationKeys::Constant(block.constant.map(|plane| plane[lane]));
        }
        let key =
            usize::from(block.first_key) + (block.moving & ((1 << lane) - 1)).count_ones() as usize;
        let plane = self.header.moving as usize;
        RotationKeys::Moving(at.frames.map(|frame| [0, 1, 2].map(|axis| frame[key + axis * plane])))
    }

    /// One joint's local transform, or its difference if the clip is additive. The rotation is as
    /// near to unit length as [`interpolate_keys`] leaves it.
    pub fn sample(&self, rig: &Rig, joint: JointId, at: Interval) -> Transform {
        let (block, lane) = (&self.blocks[joint.index() / BLOCK], joint.index() % BLOCK);
        let mut local = if self.is_additive() { Transform::IDENTITY } else { rig.rest(joint) };
        local.rotation = match self.rotation_keys(joint, at) {
            RotationKeys::Constant(key) => decode_rotation(key),
            RotationKeys::Moving([from, to]) => {
                interpolate_keys(decode_rotation(from), decode_rotation(to), at.fraction)
            }
        };
        if block.tracked >> lane & 1 == 0 {
            return local;
        }
        let tracks = self.tracks[block.first_track.into()..]
            .iter()
            .skip_while(|track| track.joint < joint.0);
        for track in tracks.take_while(|track| track.joint == joint.0) {
            let value = self.track_value(track, at);
            match track.channel {
                ClipTrack::TRANSLATION => local.translation += value.truncate(),
                ClipTrack::SCALE => local.scale += value.truncate(),
                _ => local.rotation = Quat::from_vec4(value),
            }
        }
        local
    }

    /// A track's offset from rest, or its rotation.
    #[inline(always)]
    pub fn track_value(&self, track: &ClipTrack, at: Interval) -> Vec4 {
        if track.storage != ClipTrack::FRAMED {
            return self.own_key_value(track, at.position);
        }
        if track.step == Vec3::ZERO {
            return track.origin.extend(0.0);
        }
        let key = |frame: &[i16]| {
            let key = &frame[track.keys as usize..][..3];
            Vec4::new(key[0].into(), key[1].into(), key[2].into(), 0.0)
        };
        let (from, to) = (key(at.frames[0]), key(at.frames[1]));
        track.origin.extend(0.0) + (from + (to - from) * at.fraction) * track.step.extend(0.0)
    }

    /// The keys of each frame, running on to the end of the words.
    fn frames(self) -> impl Iterator<Item = &'a [i16]> {
        let keys: &[i16] = bytemuck::cast_slice(&self.words[self.header.frames as usize..]);
        let stride = self.header.stride as usize;
        (0..self.header.last_interval as usize + 2).map(move |frame| &keys[frame * stride..])
    }

    /// A joint's rotation key in each frame.
    pub fn rotation_frames(self, joint: JointId) -> impl Iterator<Item = [i16; 3]> {
        self.frames().map(move |frame| {
            let at = Interval { frames: [frame; 2], fraction: 0.0, position: 0.0 };
            let (RotationKeys::Constant(key) | RotationKeys::Moving([key, _])) =
                self.rotation_keys(joint, at);
            key
        })
    }

    /// A framed track's key in each frame. A constant one has none.
    pub fn vector_frames(self, track: &ClipTrack) -> impl Iterator<Item = [i16; 3]> {
        let (moves, at) = (track.step != Vec3::ZERO, track.keys as usize);
        self.frames()
            .take_while(move |_| moves)
            .map(move |frame| [frame[at], frame[at + 1], frame[at + 2]])
    }

    /// Each joint's longest translation and largest scale.
    pub fn extremes(self, rig: &Rig) -> Vec<(f32, f32)> {
        let unkeyed =
            |joint| if self.is_additive() { Transform::IDENTITY } else { rig.rest(joint) };
        let largest = |scale: Vec3| scale.abs().max_element();
        let of_joint = |own: Transform| (own.translation.length(), largest(own.scale));
        let mut extremes: Vec<_> = rig.joints().map(unkeyed).map(of_joint).collect();
        for track in self.tracks.iter().filter(|track| track.channel != ClipTrack::ROTATION) {
            let (rest, most) =
                (unkeyed(JointId(track.joint)), &mut extremes[usize::from(track.joint)]);
            match track.channel {
                ClipTrack::SCALE => most.1 = self.most(track, |by| largest(rest.scale + by)),
                _ => most.0 = self.most(track, |by| (rest.translation + by).length()),
            }
        }
        extremes
    }

    /// The most that `measure` gives for any of a vector track's offsets from rest.
    fn most(self, track: &ClipTrack, measure: impl Fn(Vec3) -> f32) -> f32 {
        let decode = |key: [i16; 3]| track.origin + Vec3::from(key.map(f32::from)) * track.step;
        let most = match track.storage {
            ClipTrack::FRAMED => {
                self.vector_frames(track).map(decode).map(&measure).reduce(f32::max)
            }
            _ => self
                .own_keys(track)
                .1
                .iter()
                .map(|own| measure(Vec3::from_slice(own)))
                .reduce(f32::max),
        };
        most.unwrap_or_else(|| measure(track.origin))
    }

    /// The times, in frames, and the values of a track that keeps its own times.
    pub fn own_keys(&self, track: &ClipTrack) -> (&'a [f32], &'a [[f32; 4]]) {
        let count = self.words[track.keys as usize] as usize;
        let keys = &self.words[track.keys as usize + 1..];
        (read_slice(keys, count), read_slice(&keys[count..], count))
    }

    fn own_key_value(&self, track: &ClipTrack, position: f32) -> Vec4 {
        let (times, values) = self.own_keys(track);
        let next = times.partition_point(|&time| time <= position);
        let from = Vec4::from_array(values[next.saturating_sub(1)]);
        if next == 0 || next == times.len() || track.storage == ClipTrack::STEP {
            return from;
        }
        let to = Vec4::from_array(values[next]);
        let fraction = (position - times[next - 1]) / (times[next] - times[next - 1]);
        match track.channel {
            ClipTrack::ROTATION => {
                interpolate_keys(Quat::from_vec4(from), Quat::from_vec4(to), fraction).into()
            }
            _ => from + (to - from) * fraction,
        }
    }
}
