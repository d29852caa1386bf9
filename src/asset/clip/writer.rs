//! Writes fitted channels in the layout of [`packed`](super::packed).

use glam::{Quat, Vec3, Vec4};

use super::packed::{ClipBlock, ClipHeader, ClipTrack, encode_rotation, words_in};
use crate::math::{BLOCK, Bounds, NEAR_KEYS};

/// Spreads 16 bits over the values that a vector channel takes.
pub(super) struct KeyRange {
    pub origin: Vec3,
    pub step: Vec3,
}

impl KeyRange {
    pub fn around(values: &[Vec3]) -> Self {
        let Bounds { min, max } = Bounds::around(values.iter().copied());
        Self { origin: (min + max) * 0.5, step: (max - min) / (2.0 * f32::from(i16::MAX)) }
    }

    pub fn encode(&self, value: Vec3) -> [i16; 3] {
        // An axis that does not move gives NaN, which casts to 0.
        ((value - self.origin) / self.step).round().to_array().map(|part| part as i16)
    }
}

/// How one channel is kept.
pub(super) enum Stored<K> {
    Constant(K),
    Framed(Vec<K>),
    /// Times in seconds, and whether the keys are steps.
    Own(Vec<(f32, K)>, bool),
}

/// Collects stored channels joint by joint, and lays them out.
#[derive(Default)]
pub(super) struct Writer {
    rate: f32,
    joint: u16,
    blocks: Vec<ClipBlock>,
    tracks: Vec<ClipTrack>,
    /// The keys of each framed channel, frame by frame.
    rotations: Vec<Vec<[i16; 3]>>,
    vectors: Vec<Vec<[i16; 3]>>,
    own_keys: Vec<u32>,
    pub far_keys: bool,
}

impl Writer {
    pub fn new(blocks: usize, rate: f32) -> Self {
        Self { rate, blocks: vec![ClipBlock::default(); blocks], ..Self::default() }
    }

    pub fn start_joint(&mut self, joint: u16) {
        self.joint = joint;
        let (first_key, first_track) = (self.rotations.len() as u16, self.tracks.len() as u16);
        if let (block, 0) = self.block() {
            (block.first_key, block.first_track) = (first_key, first_track);
        }
    }

    fn block(&mut self) -> (&mut ClipBlock, usize) {
        let joint = usize::from(self.joint);
        (&mut self.blocks[joint / BLOCK], joint % BLOCK)
    }

    pub fn rotation(&mut self, stored: Stored<Quat>) {
        match stored {
            Stored::Constant(value) => self.constant_rotation(encode_rotation(value)),
            Stored::Framed(frames) => {
                self.far_keys |=
                    frames.windows(2).any(|pair| pair[0].dot(pair[1]).abs() < NEAR_KEYS);
                self.moving_rotation(frames.into_iter().map(encode_rotation).collect());
            }
            Stored::Own(keys, steps) => {
                self.own_track(ClipTrack::ROTATION, &keys, steps, Vec4::from)
            }
        }
    }

    pub fn constant_rotation(&mut self, key: [i16; 3]) {
        let (block, lane) = self.block();
        block.constant.iter_mut().zip(key).for_each(|(plane, key)| plane[lane] = key);
    }

    pub fn moving_rotation(&mut self, frames: Vec<[i16; 3]>) {
        let (block, lane) = self.block();
        block.moving |= 1 << lane;
        self.rotations.push(frames);
    }

    pub fn vector(&mut self, channel: u8, stored: Stored<Vec3>, rest: Vec3, tolerance: f32) {
        match stored {
            Stored::Constant(value) if value.distance(rest) <= tolerance / 16.0 => {}
            Stored::Constant(value) => {
                self.framed_vector(channel, value - rest, Vec3::ZERO, Vec::new())
            }
            Stored::Framed(frames) => {
                let range = KeyRange::around(&frames);
                let keys = frames.into_iter().map(|value| range.encode(value)).collect();
                self.framed_vector(channel, range.origin - rest, range.step, keys);
            }
            Stored::Own(keys, steps) => {
                self.own_track(channel, &keys, steps, |value| (value - rest).extend(0.0))
            }
        }
    }

    /// A channel with no `step` is constant, and its `frames` are not kept.
    pub fn framed_vector(&mut self, channel: u8, origin: Vec3, step: Vec3, frames: Vec<[i16; 3]>) {
        let mut track =
            ClipTrack { channel, storage: ClipTrack::FRAMED, origin, step, ..ClipTrack::default() };
        if step != Vec3::ZERO {
            track.keys = 3 * self.vectors.len() as u32;
            self.vectors.push(frames);
        }
        self.track(track);
    }

    fn own_track<K: Copy>(
        &mut self,
        channel: u8,
        keys: &[(f32, K)],
        steps: bool,
        widen: impl Fn(K) -> Vec4,
    ) {
        let storage = if steps { ClipTrack::STEP } else { ClipTrack::LINEAR };
        let in_frames = |&(time, value): &(f32, K)| (time * self.rate, widen(value).to_array());
        let (times, values): (Vec<_>, Vec<_>) = keys.iter().map(in_frames).unzip();
        self.timed_track(channel, storage, &times, &values);
    }

    /// `times` are in frames.
    pub fn timed_track(&mut self, channel: u8, storage: u8, times: &[f32], values: &[[f32; 4]]) {
        let keys = self.own_keys.len() as u32;
        self.track(ClipTrack { channel, storage, keys, ..ClipTrack::default() });
        self.own_keys.push(times.len() as u32);
        self.own_keys.extend_from_slice(bytemuck::cast_slice(times));
        self.own_keys.extend_from_slice(bytemuck::cast_slice(values));
    }

    fn track(&mut self, track: ClipTrack) {
        let (block, lane) = self.block();
        block.tracked |= 1 << lane;
        self.tracks.push(ClipTrack { joint: self.joint, ..track });
    }

    pub fn finish(mut self, intervals: usize, additive: bool) -> Vec<u32> {
        let mut keys: Vec<i16> = Vec::new();
        let has_frames = !(self.rotations.is_empty() && self.vectors.is_empty());
        for frame in 0..if has_frames { intervals + 1 } else { 0 } {
            for axis in 0..3 {
                keys.extend(self.rotations.iter().map(|frames| frames[frame][axis]));
            }
            keys.extend(self.vectors.iter().flat_map(|frames| frames[frame]));
        }
        keys.resize(keys.len().next_multiple_of(2), 0);

        let frames = words_in::<ClipHeader>()
            + self.blocks.len() * words_in::<ClipBlock>()
            + self.tracks.len() * words_in::<ClipTrack>();
        let (rotation_keys, own_keys) = (3 * self.rotations.len(), frames + keys.len() / 2);
        for track in &mut self.tracks {
            track.keys +=
                if track.storage == ClipTrack::FRAMED { rotation_keys } else { own_keys } as u32;
        }
        let rotation_tracks = self.tracks.iter().any(|track| track.channel == ClipTrack::ROTATION);
        let header = ClipHeader {
            frames: frames as u32,
            stride: (rotation_keys + 3 * self.vectors.len()) as u32,
            moving: self.rotations.len() as u32,
            last_interval: intervals as u32 - 1,
            tracks: self.tracks.len() as u32,
            flags: (u32::from(additive) * ClipHeader::ADDITIVE)
                | (u32::from(rotation_tracks) * ClipHeader::ROTATION_TRACKS)
                | (u32::from(self.far_keys || rotation_tracks) * ClipHeader::FAR_KEYS),
        };
        let parts: [&[u8]; 5] = [
            bytemuck::bytes_of(&header),
            bytemuck::cast_slice(&self.blocks),
            bytemuck::cast_slice(&self.tracks),
            bytemuck::cast_slice(&keys),
            bytemuck::cast_slice(&self.own_keys),
        ];
        bytemuck::pod_collect_to_vec(&parts.concat())
    }
}
