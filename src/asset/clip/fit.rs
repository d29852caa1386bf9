//! Chooses a clip's frame rate and how each channel is stored.

use glam::{Quat, Vec3};

use super::channels::{Channels, Curve};
use super::packed::{ClipTrack, decode_rotation, encode_rotation};
use super::writer::{KeyRange, Stored, Writer};
use crate::asset::{Interpolation, JointId, Key, Rig};
use crate::math::{FURTHEST_KEYS, Transform, interpolate_keys};

/// Past this a float's fraction of a frame is too coarse, and channels keep their own times.
pub(super) const MOST_FRAMES: usize = 1 << 16;
const FRAMED_KEY_BYTES: usize = 6;
/// An own key takes 20 bytes, but counts for more because finding it takes a search.
const OWN_KEY_COST: usize = 40;
/// Even a joint that moves no vertex may carry a socket this far out, as a share of the diagonal.
const LEAST_REACH: f32 = 0.05;

pub(super) struct Fitted {
    pub words: Vec<u32>,
    /// Frames a second.
    pub rate: f32,
}

/// What fitting needs to know of a channel's values.
trait Fit: Key {
    /// In radians, or in the channel's own units.
    fn distance_to(self, other: Self) -> f32;
    /// Interpolates as the evaluators do.
    fn decode_between(self, to: Self, fraction: f32) -> Self;
    /// Whether the two are near enough to be neighbouring keys.
    fn can_precede(self, _next: Self) -> bool {
        true
    }
    /// Each of `values` as it comes back from 48 bits.
    fn quantised(values: &[Self]) -> Vec<Self>;
}

impl Fit for Vec3 {
    fn distance_to(self, other: Self) -> f32 {
        self.distance(other)
    }

    fn decode_between(self, to: Self, fraction: f32) -> Self {
        self.lerp(to, fraction)
    }

    fn quantised(values: &[Self]) -> Vec<Self> {
        let range = KeyRange::around(values);
        let decode =
            |key: [i16; 3]| range.origin + Vec3::from_array(key.map(f32::from)) * range.step;
        values.iter().map(|&value| decode(range.encode(value))).collect()
    }
}

impl Fit for Quat {
    fn distance_to(self, other: Self) -> f32 {
        2.0 * (self - other).length_squared().min((self + other).length_squared()).sqrt()
    }

    fn decode_between(self, to: Self, fraction: f32) -> Self {
        interpolate_keys(self, to, fraction).normalize()
    }

    fn can_precede(self, next: Self) -> bool {
        self.dot(next).abs() >= FURTHEST_KEYS
    }

    fn quantised(values: &[Self]) -> Vec<Self> {
        values.iter().map(|&value| decode_rotation(encode_rotation(value))).collect()
    }
}

/// One curve with the error it may have, in its own units.
struct Channel<'a, K> {
    curve: &'a Curve<K>,
    tolerance: f32,
    moves: bool,
}

impl<'a, K: Fit> Channel<'a, K> {
    fn new(curve: &'a Curve<K>, tolerance: f32) -> Self {
        let first = curve.at(0.0);
        Self {
            curve,
            tolerance,
            moves: curve.outline().any(|value| value.distance_to(first) > tolerance / 4.0),
        }
    }

    fn key_times(&self) -> Option<&'a [f32]> {
        (self.moves && self.curve.interpolation != Interpolation::Step).then_some(&self.curve.times)
    }

    fn store(&self, intervals: Option<usize>, duration: f32) -> Stored<K> {
        let first = self.curve.at(0.0);
        if !self.moves && K::quantised(&[first])[0].distance_to(first) <= self.tolerance {
            return Stored::Constant(first);
        }
        let framed = intervals.filter(|_| self.key_times().is_some());
        framed
            .and_then(|intervals| self.frames(intervals, duration))
            .map_or_else(|| self.own_keys(), Stored::Framed)
    }

    /// Its value at each frame, if those come near enough to the curve everywhere.
    fn frames(&self, intervals: usize, duration: f32) -> Option<Vec<K>> {
        let interval = duration / intervals as f32;
        let frames: Vec<K> =
            (0..=intervals).map(|frame| self.curve.at(frame as f32 * interval)).collect();
        let stored = K::quantised(&frames);
        let near = |time: f32, exact: K| {
            let frame = ((time / interval) as usize).min(intervals - 1);
            let value =
                stored[frame].decode_between(stored[frame + 1], time / interval - frame as f32);
            value.distance_to(exact) <= self.tolerance
        };
        let near_at = |time: f32| near(time, self.curve.at(time));
        let fractions: &[f32] = if self.curve.interpolation == Interpolation::Cubic {
            &[0.2, 0.5, 0.8]
        } else {
            &[0.2]
        };
        let at_keys = (0..)
            .zip(&self.curve.times)
            .all(|(key, &time)| near(time, self.curve.after_key(key, 0.0)));
        let between = |frame: usize| {
            fractions.iter().all(|fraction| near_at((frame as f32 + fraction) * interval))
        };
        (at_keys
            && frames.is_sorted_by(|key, next| key.can_precede(*next))
            && (0..intervals).all(between))
        .then_some(frames)
    }

    fn own_keys(&self) -> Stored<K> {
        let count = if self.moves { self.curve.times.len() } else { 1 };
        let steps = self.curve.interpolation == Interpolation::Step;
        // However wild the curve, a long one grows by little and a short one stays small.
        let depth = (MOST_FRAMES / count).max(4).ilog2().min(8);
        let mut keys = Vec::new();
        for key in 0..count {
            keys.push((self.curve.times[key], self.curve.after_key(key, 0.0)));
            if !steps && key + 1 < count {
                self.subdivide(key, [0.0, 1.0], depth, &mut keys);
            }
        }
        Stored::Own(keys, steps)
    }

    /// Adds keys strictly between two fractions of a source interval until they follow the curve.
    fn subdivide(&self, key: usize, [from, to]: [f32; 2], depth: u32, keys: &mut Vec<(f32, K)>) {
        let exact = |part: f32| self.curve.after_key(key, from + (to - from) * part);
        let (start, end) = (exact(0.0), exact(1.0));
        let near = |part: f32| {
            start.decode_between(end, part).distance_to(exact(part)) <= self.tolerance / 2.0
        };
        if depth == 0 || (start.can_precede(end) && [0.2, 0.5, 0.8].into_iter().all(near)) {
            return;
        }
        let (middle, times) = ((from + to) / 2.0, &self.curve.times);
        self.subdivide(key, [from, middle], depth - 1, keys);
        keys.push((times[key] + (times[key + 1] - times[key]) * middle, exact(0.5)));
        self.subdivide(key, [middle, to], depth - 1, keys);
    }
}

impl<K> Stored<K> {
    fn cost(&self) -> usize {
        match self {
            Self::Constant(_) => 0,
            Self::Framed(frames) => frames.len() * FRAMED_KEY_BYTES,
            Self::Own(keys, _) => keys.len() * OWN_KEY_COST,
        }
    }
}

type JointChannels<'a> = (Channel<'a, Vec3>, Channel<'a, Quat>, Channel<'a, Vec3>);
type JointStorage = (Stored<Vec3>, Stored<Quat>, Stored<Vec3>);

/// Stores `source` so that no channel alone moves the mesh by more than `tolerance` of the diagonal.
pub(super) fn fit(rig: &Rig, source: &Channels, tolerance: f32) -> Fitted {
    let allowed = tolerance * rig.diagonal;
    let channels_of = |joint: JointId| {
        let curves = &source.joints[joint.index()];
        let angle = allowed / rig.reach[joint.index()].max(LEAST_REACH * rig.diagonal);
        let size =
            if source.additive { 1.0 } else { rig.rest(joint).scale.abs().max_element().max(1e-6) };
        let length = (allowed / rig.parent_scale(joint)).min(f32::MAX);
        (
            Channel::new(&curves.translation, length),
            Channel::new(&curves.rotation, angle),
            Channel::new(&curves.scale, angle * size),
        )
    };
    let joints: Vec<JointChannels> = rig.joints().map(channels_of).collect();
    let (intervals, storage) = cheapest_storage(&joints, source.duration);
    let rate = frame_rate(intervals, source.duration);

    let mut writer = Writer::new(rig.blocks(), rate);
    for ((joint, stored), channels) in rig.joints().zip(storage).zip(&joints) {
        let rest = if source.additive { Transform::IDENTITY } else { rig.rest(joint) };
        writer.start_joint(joint.0);
        writer.vector(ClipTrack::TRANSLATION, stored.0, rest.translation, channels.0.tolerance);
        writer.rotation(stored.1);
        writer.vector(ClipTrack::SCALE, stored.2, rest.scale, channels.2.tolerance);
    }
    Fitted { words: writer.finish(intervals, source.additive), rate }
}

pub(super) fn frame_rate(intervals: usize, duration: f32) -> f32 {
    if duration > 1e-9 { intervals as f32 / duration } else { 1.0 }
}

/// Tries the source's own rate, then higher ones if some channel misses it.
fn cheapest_storage(joints: &[JointChannels], duration: f32) -> (usize, Vec<JointStorage>) {
    let timings = joints.iter().flat_map(|(t, r, s)| [t.key_times(), r.key_times(), s.key_times()]);
    let timings: Vec<&[f32]> = timings.flatten().collect();
    let attempt = |intervals: Option<usize>| {
        let store = |(t, r, s): &JointChannels| {
            (
                t.store(intervals, duration),
                r.store(intervals, duration),
                s.store(intervals, duration),
            )
        };
        let storage: Vec<JointStorage> = joints.iter().map(store).collect();
        let cost: usize = storage.iter().map(|(t, r, s)| t.cost() + r.cost() + s.cost()).sum();
        (cost, intervals.unwrap_or(1), storage)
    };
    let source_keys: usize = timings.iter().map(|times| times.len()).sum();
    let mut best = None;
    for intervals in candidate_intervals(&timings, duration) {
        let least_cost = timings.len() * (intervals + 1) * FRAMED_KEY_BYTES;
        let to_beat = best.as_ref().map_or(16 * source_keys * OWN_KEY_COST, |(cost, _, _)| *cost);
        if least_cost < to_beat {
            best =
                best.into_iter().chain([attempt(Some(intervals))]).min_by_key(|(cost, _, _)| *cost);
        }
    }
    let (_, intervals, storage) = best.unwrap_or_else(|| attempt(None));
    (intervals, storage)
}

/// Counts of intervals that may put a frame on every key, smallest first.
fn candidate_intervals(timings: &[&[f32]], duration: f32) -> Vec<usize> {
    let gaps = timings.iter().flat_map(|times| times.windows(2).map(|pair| pair[1] - pair[0]));
    let mut gaps: Vec<f32> = gaps.filter(|&gap| gap > 1e-4).collect();
    let Some(shortest) = gaps.iter().copied().reduce(f32::min) else { return Vec::new() };
    let middle = gaps.len() / 2;
    let usual = *gaps.select_nth_unstable_by(middle, f32::total_cmp).1;
    // A gap carries the rounding of its two keys, which a long clip would multiply.
    let count = |gap: f32| {
        let rate = if (gap.recip().round() * gap - 1.0).abs() < 1e-3 {
            gap.recip().round()
        } else {
            gap.recip()
        };
        ((duration * rate).round() as usize).clamp(1, MOST_FRAMES + 1)
    };
    let (usual, finest) = (count(usual), count(shortest));
    let mut counts = vec![
        usual,
        finest,
        2 * finest,
        4 * finest,
        8 * finest,
        count(1.0 / 30.0),
        count(1.0 / 60.0),
    ];
    counts.retain(|&count| (usual..=MOST_FRAMES).contains(&count));
    counts.sort_unstable();
    counts.dedup();
    counts
}
