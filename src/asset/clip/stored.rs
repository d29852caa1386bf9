//! A clip as a list of channels, which is how a cooked file holds it.
//!
//! The keys are those of the packed clip, bit for bit. The layout is not stored: loading checks the
//! channels and packs them again, so no file can give an evaluator a bad address.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::fit::{MOST_FRAMES, frame_rate};
use super::packed::{ClipHeader, ClipTrack, PackedClip, RotationKeys};
use super::root::RootTrack;
use super::writer::Writer;
use super::{Baked, Clip, ClipOptions, share_keys};
use crate::asset::check::check_track;
use crate::asset::cooked::{Check, are_usable, require};
use crate::asset::{Animation, Rig, Shared, Track};

/// One channel of one joint that is not at rest.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StoredChannel {
    pub joint: u16,
    /// 0 for translation, 1 for rotation and 2 for scale.
    pub property: u8,
    /// 0 for a constant or a key in each frame. With times of its own, 1 for linear and 2 for steps.
    pub timing: u8,
    /// How many keys it has. A constant rotation has one, and a constant vector none.
    pub count: u32,
    /// A vector with no times of its own differs from rest by `origin + key * step`.
    pub origin: Vec3,
    pub step: Vec3,
}

// The codes above are part of the cooked format.
const _: () =
    assert!(ClipTrack::TRANSLATION == 0 && ClipTrack::ROTATION == 1 && ClipTrack::SCALE == 2);
const _: () = assert!(ClipTrack::FRAMED == 0 && ClipTrack::LINEAR == 1 && ClipTrack::STEP == 2);

#[derive(Debug, Default)]
pub(crate) struct StoredClip {
    pub animation: usize,
    pub options: ClipOptions,
    /// One fewer than its frames.
    pub intervals: usize,
    pub far_keys: bool,
    pub shears: bool,
    pub max_error: f32,
    /// Sorted by joint and then by property.
    pub channels: Vec<StoredChannel>,
    /// The keys of the channels with no times of their own, channel after channel.
    pub keys: Vec<[i16; 3]>,
    /// The times, in frames, and the values of the others.
    pub times: Vec<f32>,
    pub values: Vec<[f32; 4]>,
    /// Of x, z, yaw and time.
    pub root_keys: Vec<Vec4>,
    pub root_heights: Vec<f32>,
    pub morph_tracks: Vec<(usize, Track)>,
}

impl StoredClip {
    pub fn of(clip: &Clip, rig: &Rig) -> Self {
        let (packed, (root_keys, root_heights)) = (clip.packed(rig), clip.root.keys());
        let mut stored = Self {
            animation: clip.animation,
            options: clip.options,
            intervals: packed.header.last_interval as usize + 1,
            far_keys: packed.header.flags & ClipHeader::FAR_KEYS != 0,
            shears: clip.shears,
            max_error: clip.max_error,
            root_keys: root_keys.to_vec(),
            root_heights: root_heights.to_vec(),
            morph_tracks: clip.morph_tracks.to_vec(),
            ..Self::default()
        };
        let mut tracks = packed.tracks.iter().peekable();
        for joint in rig.joints() {
            for property in [ClipTrack::TRANSLATION, ClipTrack::ROTATION, ClipTrack::SCALE] {
                let channel =
                    StoredChannel { joint: joint.0, property, ..StoredChannel::default() };
                if let Some(track) =
                    tracks.next_if(|own| (own.joint, own.channel) == (joint.0, property))
                {
                    stored.add_track(channel, packed, track);
                } else if property == ClipTrack::ROTATION {
                    let keys = match packed.rotation_keys(joint, packed.interval(0.0)) {
                        RotationKeys::Constant([0, 0, 0]) => continue,
                        RotationKeys::Constant(key) => vec![key],
                        RotationKeys::Moving(_) => packed.rotation_frames(joint).collect(),
                    };
                    stored.channels.push(StoredChannel { count: keys.len() as u32, ..channel });
                    stored.keys.extend(keys);
                }
            }
        }
        stored
    }

    fn add_track(&mut self, channel: StoredChannel, packed: PackedClip, track: &ClipTrack) {
        let before = self.keys.len() + self.times.len();
        if track.storage == ClipTrack::FRAMED {
            self.keys.extend(packed.vector_frames(track));
        } else {
            let (times, values) = packed.own_keys(track);
            self.times.extend(times);
            self.values.extend(values);
        }
        let count = (self.keys.len() + self.times.len() - before) as u32;
        let ClipTrack { storage: timing, origin, step, .. } = *track;
        self.channels.push(StoredChannel { timing, count, origin, step, ..channel });
    }

    /// Checks it and packs it. `weights` counts the model's morph targets and expressions.
    pub fn pack(self, rig: &Rig, animations: &[Animation], weights: usize) -> Check<Baked> {
        let animation = animations.get(self.animation).ok_or("its animation does not exist")?;
        require((1..=MOST_FRAMES).contains(&self.intervals), "its number of frames is impossible")?;
        require(self.max_error >= 0.0, "its error is impossible")?;
        let morphs = self.morph_tracks.iter().map(|(morph, _)| *morph);
        require(
            morphs.chain([weights]).is_sorted_by(|a, b| a < b),
            "it keys a weight that does not exist",
        )?;
        let is_sound = |(_, track): &(usize, Track)| check_track(track, usize::MAX).is_ok();
        require(self.morph_tracks.iter().all(is_sound), "the keys of a weight are impossible")?;

        let (start, duration) = (animation.span().0, animation.duration());
        let (rate, additive) = (frame_rate(self.intervals, duration), self.options.additive);
        let words = self.write_channels(rig, rate)?.finish(self.intervals, additive.is_some());
        let clip = Clip {
            name: animation.name.clone(),
            animation: self.animation,
            options: self.options,
            additive: additive.map(|additive| additive.space),
            bytes: size_of_val(&words[..]),
            max_error: self.max_error,
            root: RootTrack::of_keys(self.root_keys, self.root_heights)?,
            keys: share_keys(words),
            morph_tracks: Shared::new(self.morph_tracks),
            shears: self.shears,
            start,
            duration,
            rate,
        };
        Ok(Baked::new(clip, rig))
    }

    fn write_channels(&self, rig: &Rig, rate: f32) -> Check<Writer> {
        const SHORT: &str = "its channels have more keys than it holds";
        let order = self.channels.iter().map(|own| (usize::from(own.joint), own.property));
        let is_ordered = order.chain([(rig.len(), 0)]).is_sorted_by(|a, b| a < b);
        require(is_ordered, "its channels are out of order, or name a joint that does not exist")?;

        let (mut writer, mut channels) =
            (Writer::new(rig.blocks(), rate), self.channels.iter().peekable());
        let (mut keys, mut times, mut values) = (&self.keys[..], &self.times[..], &self.values[..]);
        writer.far_keys = self.far_keys;
        for joint in rig.joints() {
            writer.start_joint(joint.0);
            while let Some(channel) = channels.next_if(|own| own.joint == joint.0) {
                let count = channel.count as usize;
                require(channel.property <= ClipTrack::SCALE, "a channel is of no known property")?;
                if channel.timing == ClipTrack::FRAMED {
                    let keys = keys.split_off(..count).ok_or(SHORT)?;
                    channel.write_frames(&mut writer, keys, self.intervals + 1)?;
                } else {
                    let own = times.split_off(..count).zip(values.split_off(..count));
                    channel.write_own_keys(&mut writer, own.ok_or(SHORT)?)?;
                }
            }
        }
        require(keys.len() + times.len() + values.len() == 0, "it holds keys of no channel")?;
        Ok(writer)
    }
}

impl StoredChannel {
    fn write_frames(&self, writer: &mut Writer, keys: &[[i16; 3]], frames: usize) -> Check {
        let Self { property, origin, step, .. } = *self;
        require(are_usable(&[origin, step]), "a channel's range is impossible")?;
        match (property, keys) {
            (ClipTrack::ROTATION, &[key]) => writer.constant_rotation(key),
            (ClipTrack::ROTATION, _) if keys.len() == frames => {
                writer.moving_rotation(keys.to_vec())
            }
            (ClipTrack::ROTATION, _) => return Err("a rotation has the wrong number of keys"),
            _ if keys.len() == if step == Vec3::ZERO { 0 } else { frames } => {
                writer.framed_vector(property, origin, step, keys.to_vec());
            }
            _ => return Err("a channel has the wrong number of keys"),
        }
        Ok(())
    }

    fn write_own_keys(&self, writer: &mut Writer, (times, values): (&[f32], &[[f32; 4]])) -> Check {
        require(self.timing <= ClipTrack::STEP, "a channel has no known timing")?;
        require(
            !times.is_empty() && are_usable(times) && times.is_sorted(),
            "a channel's times are impossible",
        )?;
        let is_unit = |value: &[f32; 4]| (Vec4::from(*value).length_squared() - 1.0).abs() < 0.01;
        let are_sound = self.property != ClipTrack::ROTATION || values.iter().all(is_unit);
        require(are_usable(values) && are_sound, "a channel's values are impossible")?;
        writer.timed_track(self.property, self.timing, times, values);
        Ok(())
    }
}
