//! Root motion: a joint's ground-plane travel and yaw, moved out of a clip into a track of its own.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::channels::{Channels, Curve, merge_times};
use crate::asset::{JointId, Rig};

/// How far a clip has carried the model's origin since time 0, in model space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RootPose {
    /// Along +X.
    pub x: f32,
    /// Along +Z.
    pub z: f32,
    /// Radians about +Y, running on past a full turn.
    pub yaw: f32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct RootTrack {
    /// Of x, z, yaw and time. None if it stays where it is.
    keys: Vec<Vec4>,
    /// Keys are nearly always evenly spaced, so this finds the right one with no search.
    keys_a_second: f32,
}

impl RootTrack {
    pub fn moves(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Along X and Z, if for all of `duration` it goes straight at one speed and never turns.
    pub fn steady_velocity(&self, duration: f32) -> Option<Vec2> {
        let last = self.keys.last().filter(|last| last.w == duration && duration > 0.0)?;
        let velocity = last.xy() / duration;
        let rounding = 1e-6 * last.xy().length();
        let is_on_line =
            |key: &Vec4| key.z == 0.0 && key.xy().abs_diff_eq(velocity * key.w, rounding);
        self.keys.iter().all(is_on_line).then_some(velocity)
    }

    #[inline(always)]
    pub fn at(&self, time: f32) -> RootPose {
        let guess = (time * self.keys_a_second) as u32 as usize;
        let pose = match self.keys.get(guess..) {
            Some(&[from, to, ..]) if from.w <= time && time < to.w => between(from, to, time),
            _ => self.search(time),
        };
        RootPose { x: pose.x, z: pose.y, yaw: pose.z }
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
    pub fn extract(rig: &Rig, channels: &mut Channels, joint: JointId) -> Self {
        let mut times = vec![0.0];
        for above in rig.lineage(Some(joint)) {
            let curves = &channels.joints[above.index()];
            curves.translation.add_sample_times(1, &mut times);
            curves.rotation.add_sample_times(1, &mut times);
        }
        merge_times(&mut times);

        let (start, start_rotation) = in_model_space(rig, channels, Some(joint), 0.0);
        let start = Vec3::from(start.translation).with_y(0.0);
        let (mut travels, mut translations, mut rotations) = (Vec::new(), Vec::new(), Vec::new());
        let mut yaw = 0.0;
        for &time in &times {
            let (parent, parent_rotation) = in_model_space(rig, channels, rig.parent(joint), time);
            let local = channels.joints[joint.index()].at(time);
            let position = parent.transform_point3(local.translation);
            yaw = follow_yaw(yaw, parent_rotation * local.rotation * start_rotation.conjugate());
            let turn = Quat::from_rotation_y(yaw);
            let travel = position - turn * start;
            travels.push(Vec3::new(travel.x, travel.z, yaw));
            let in_place = parent.inverse().transform_point3(start.with_y(position.y));
            translations.push(if in_place.is_finite() { in_place } else { local.translation });
            rotations.push(
                parent_rotation.conjugate() * turn.conjugate() * parent_rotation * local.rotation,
            );
        }
        if travels.iter().all(|travel| travel.abs_diff_eq(Vec3::ZERO, 1e-6)) {
            return Self::default();
        }
        let curves = &mut channels.joints[joint.index()];
        curves.translation = Curve::linear(times.clone(), translations);
        let keys = travels.iter().zip(&times).map(|(travel, &time)| travel.extend(time)).collect();
        let keys_a_second = (times.len() - 1) as f32 / times[times.len() - 1];
        curves.rotation = Curve::linear(times, rotations);
        Self { keys, keys_a_second }
    }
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

/// The twist of `turn` about +Y that is nearest to `previous`.
fn follow_yaw(previous: f32, turn: Quat) -> f32 {
    let upside_down = turn.y * turn.y + turn.w * turn.w < 0.1;
    if upside_down {
        return previous;
    }
    let change = 2.0 * turn.y.atan2(turn.w) - previous;
    previous + (change + PI).rem_euclid(TAU) - PI
}
