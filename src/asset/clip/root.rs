//! Root motion: a joint's travel and yaw, moved out of a clip into a track of its own.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::ClipOptions;
use super::channels::{Channels, Curve, merge_times};
use crate::asset::cooked::{Check, are_usable, require};
use crate::asset::{JointId, Rig};
use crate::math::rotation_about;

/// Squared cosines of half the root's tilt from how it began. Past 120 degrees it is upside down,
/// where its twist about +Y swings wildly. Within 60 degrees it is upright.
const UPSIDE_DOWN: f32 = 0.25;
const UPRIGHT: f32 = 0.75;

/// A joint that rests within this share of the model's diagonal from the ground is on it.
const ON_GROUND: f32 = 0.01;

/// How far a clip has carried the model's origin since time 0, in model space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RootPose {
    /// Along +X.
    pub x: f32,
    /// Along +Y. It is 0 unless the clip's root motion is [`vertical`](ClipOptions::vertical).
    pub y: f32,
    /// Along +Z.
    pub z: f32,
    /// Radians about +Y, running on past a full turn.
    pub yaw: f32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct RootTrack {
    /// Of x, z, yaw and time. None if it stays where it is.
    keys: Vec<Vec4>,
    /// The y of each key. None if the height stays in the pose, or never changes.
    heights: Vec<f32>,
    /// Keys are nearly always evenly spaced, so this finds the right one with no search.
    keys_a_second: f32,
}

impl RootTrack {
    /// Its keys and its heights, for a cooked file.
    pub fn keys(&self) -> (&[Vec4], &[f32]) {
        (&self.keys, &self.heights)
    }

    /// Undoes [`keys`](Self::keys), and checks them.
    pub fn of_keys(keys: Vec<Vec4>, heights: Vec<f32>) -> Check<Self> {
        let is_ordered = keys.is_sorted_by(|a, b| a.w < b.w) && keys.iter().all(|key| key.w >= 0.0);
        let fits = heights.is_empty() || heights.len() == keys.len();
        require(
            is_ordered && fits && are_usable(&keys) && are_usable(&heights),
            "its root motion is impossible",
        )?;
        let keys_a_second = keys.last().map_or(0.0, |last| (keys.len() - 1) as f32 / last.w);
        Ok(Self { keys, heights, keys_a_second })
    }

    pub fn moves(&self) -> bool {
        !self.keys.is_empty()
    }

    pub fn times(&self) -> impl Iterator<Item = f32> {
        self.keys.iter().map(|key| key.w)
    }

    /// Along X and Z, if for all of `duration` it goes straight at one speed and never turns.
    pub fn steady_velocity(&self, duration: f32) -> Option<Vec2> {
        let last = self.keys.last().filter(|last| last.w == duration && duration > 0.0)?;
        let velocity = last.xy() / duration;
        let rounding = 1e-6 * last.xy().length();
        let is_on_line =
            |key: &Vec4| key.z == 0.0 && key.xy().abs_diff_eq(velocity * key.w, rounding);
        (self.heights.is_empty() && self.keys.iter().all(is_on_line)).then_some(velocity)
    }

    #[inline(always)]
    pub fn at(&self, time: f32) -> RootPose {
        let guess = (time * self.keys_a_second) as u32 as usize;
        let pose = match self.keys.get(guess..) {
            Some(&[from, to, ..]) if from.w <= time && time < to.w => between(from, to, time),
            _ => self.search(time),
        };
        let y = if self.heights.is_empty() { 0.0 } else { self.height_at(time) };
        RootPose { x: pose.x, y, z: pose.y, yaw: pose.z }
    }

    #[inline(never)]
    fn height_at(&self, time: f32) -> f32 {
        let key = |index: usize| self.keys[index].with_x(self.heights[index]);
        match self.keys.partition_point(|key| key.w <= time) {
            0 => key(0).x,
            next if next == self.keys.len() => key(next - 1).x,
            next => between(key(next - 1), key(next), time).x,
        }
    }

    #[cold]
    fn search(&self, time: f32) -> Vec4 {
        let (before, after) = self.keys.split_at(self.keys.partition_point(|key| key.w <= time));
        match (before.last(), after.first()) {
            (Some(&from), Some(&to)) => between(from, to, time),
            (last, first) => last.or(first).copied().unwrap_or_default(),
        }
    }

    /// Rewrites `joint`'s curves so that it stays above its starting point, facing as it began.
    pub fn extract(
        rig: &Rig,
        channels: &mut Channels,
        joint: JointId,
        options: ClipOptions,
    ) -> Self {
        let mut times = vec![0.0];
        for above in rig.lineage(Some(joint)) {
            let curves = &channels.joints[above.index()];
            curves.translation.add_sample_times(1, &mut times);
            curves.rotation.add_sample_times(1, &mut times);
        }
        merge_times(&mut times);

        let (start, start_rotation) = in_model_space(rig, channels, Some(joint), 0.0);
        let start = Vec3::from(start.translation);
        let (home, heading) = match options.recenter {
            true => recentered(rig, joint, start, start_rotation, options.vertical),
            false => (start, 0.0),
        };
        let mut heights = Vec::new();
        let (mut travels, mut translations, mut rotations) = (Vec::new(), Vec::new(), Vec::new());
        let turn_at = |&time: &f32| {
            in_model_space(rig, channels, Some(joint), time).1 * start_rotation.conjugate()
        };
        let yaws = headings(&times, &times.iter().map(turn_at).collect::<Vec<_>>());
        for (&time, yaw) in times.iter().zip(yaws) {
            let (parent, parent_rotation) = in_model_space(rig, channels, rig.parent(joint), time);
            let local = channels.joints[joint.index()].at(time);
            let position = parent.transform_point3(local.translation);
            let turn = rotation_about(Vec3::Y, yaw);
            let moved = match options.recenter {
                true => home + rotation_about(Vec3::Y, -heading) * (position - start),
                false => position,
            };
            let travel = moved - turn * home.with_y(0.0);
            travels.push(Vec3::new(travel.x, travel.z, yaw));
            heights.extend(options.vertical.then_some(position.y - start.y));
            let in_place = if options.vertical { home } else { home.with_y(position.y) };
            let in_place = parent.inverse().transform_point3(in_place);
            translations.push(if in_place.is_finite() { in_place } else { local.translation });
            let turn = rotation_about(Vec3::Y, yaw + heading);
            rotations.push(
                parent_rotation.conjugate() * turn.conjugate() * parent_rotation * local.rotation,
            );
        }
        if heights.iter().all(|height| height.abs() <= 1e-6) {
            heights = Vec::new();
        }
        let stays =
            heights.is_empty() && travels.iter().all(|travel| travel.abs_diff_eq(Vec3::ZERO, 1e-6));
        if stays && home == start && heading == 0.0 {
            return Self::default();
        }
        let curves = &mut channels.joints[joint.index()];
        curves.translation = Curve::linear(times.clone(), translations);
        let keys = travels.iter().zip(&times).map(|(travel, &time)| travel.extend(time)).collect();
        let keys_a_second = (times.len() - 1) as f32 / times[times.len() - 1];
        curves.rotation = Curve::linear(times, rotations);
        if stays { Self::default() } else { Self { keys, heights, keys_a_second } }
    }
}

/// Where a joint that starts a take at `start` belongs in the pose, and the yaw of its `rotation`
/// from how it faces at rest.
fn recentered(
    rig: &Rig,
    joint: JointId,
    start: Vec3,
    rotation: Quat,
    vertical: bool,
) -> (Vec3, f32) {
    let rest = Vec3::from(rig.rest_matrix(joint).translation);
    let at_rest = rig
        .lineage(Some(joint))
        .fold(Quat::IDENTITY, |below, above| rig.rest(above).rotation * below);
    let turn = rotation * at_rest.conjugate();
    let heading =
        if uprightness(turn) < UPSIDE_DOWN { 0.0 } else { 2.0 * libm::atan2f(turn.y, turn.w) };
    // The first height of a joint such as the hips is part of the pose: a crouch must stay one.
    let is_on_ground = vertical && rest.y.abs() <= ON_GROUND * rig.diagonal;
    (if is_on_ground { rest } else { rest.with_y(start.y) }, heading)
}

/// The squared cosine of half of a turn's tilt.
fn uprightness(turn: Quat) -> f32 {
    turn.y * turn.y + turn.w * turn.w
}

#[inline(always)]
fn between(from: Vec4, to: Vec4, time: f32) -> Vec4 {
    from + (to - from) * ((time - from.w) / (to.w - from.w))
}

fn in_model_space(
    rig: &Rig,
    channels: &Channels,
    joint: Option<JointId>,
    time: f32,
) -> (Affine3A, Quat) {
    rig.lineage(joint).fold((Affine3A::IDENTITY, Quat::IDENTITY), |(matrix, rotation), above| {
        let local = channels.joints[above.index()].at(time);
        (local.to_affine() * matrix, local.rotation * rotation)
    })
}

/// The yaw at each of `times`, from how the root has turned by then: its twist about +Y. Through a
/// roll it goes evenly from the last upright key to the next, and after a roll that never ends it
/// stays.
fn headings(times: &[f32], turns: &[Quat]) -> Vec<f32> {
    let uprightness = |key: usize| uprightness(turns[key]);
    let nearest_twist = |key: usize, previous: f32| {
        let change = 2.0 * libm::atan2f(turns[key].y, turns[key].w) - previous;
        previous + (change + PI).rem_euclid(TAU) - PI
    };
    let mut yaws = vec![0.0];
    while yaws.len() < times.len() {
        let (from, start) = (yaws.len() - 1, yaws[yaws.len() - 1]);
        let to = (from + 1..times.len()).find(|&key| uprightness(key) >= UPRIGHT);
        let to = to.unwrap_or(times.len() - 1);
        let rolls = (from + 1..=to).any(|key| uprightness(key) < UPSIDE_DOWN);
        let end = if uprightness(to) < UPSIDE_DOWN { start } else { nearest_twist(to, start) };
        for key in from + 1..=to {
            let share = (times[key] - times[from]) / (times[to] - times[from]);
            yaws.push(if rolls {
                start + (end - start) * share
            } else {
                nearest_twist(key, yaws[key - 1])
            });
        }
    }
    yaws
}
