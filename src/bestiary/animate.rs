//! Plays a clip's motifs frame by frame, and keeps the result as keyframes.

use glam::{Quat, Vec3};

use super::controls::{Channel, Controls};
use super::gait::Path;
use super::ground::Hull;
use super::motif::{Motif, MotionSet};
use super::skeleton::{ROOT, Skeleton};
use super::solve;
use crate::asset::{Animation, Interpolation, Track, Values};
use crate::math::Transform;

const FRAMES_A_SECOND: f32 = 30.0;
/// Metres, or parts of a quaternion, below which a channel counts as not moving.
const STILL: f32 = 1e-4;

pub(super) fn animate(
    skeleton: &Skeleton,
    hull: &Hull,
    motions: &MotionSet,
    clip: &Motif,
) -> Animation {
    let last = (clip.seconds * FRAMES_A_SECOND).round() as usize;
    let time = |frame: usize| frame as f32 / last.max(1) as f32;
    let controls = |frame| {
        let mut controls = Controls::at_rest(skeleton);
        motions.apply(clip, time(frame), 1.0, false, &mut controls);
        controls
    };
    let frames: Vec<Controls> = (0..=last).map(controls).collect();
    let path = Path::new(&frames, 1.0 / FRAMES_A_SECOND);
    let pose = |(frame, controls): (usize, &Controls)| {
        let legs = skeleton.legs.iter();
        let feet: Vec<_> =
            legs.map(|l| path.footfall(l.joints[2], time(frame), controls)).collect();
        let bends = bends(skeleton, &frames, frame, clip.loops);
        let mut pose = solve::pose(skeleton, controls, &bends, &feet);
        let root = path.at(time(frame));
        pose[ROOT].translation = root.position;
        pose[ROOT].rotation = root.rotation() * pose[ROOT].rotation;
        pose
    };
    let mut poses: Vec<_> = frames.iter().enumerate().map(pose).collect();
    if clip.falls {
        hull.rest(&mut poses);
    }
    let joints = 0..skeleton.joints.len();
    Animation::new(&clip.name, joints.flat_map(|joint| tracks(skeleton, joint, &poses)).collect())
}

/// Each joint's share of its chain's bend. Later links read earlier frames, which is what makes a
/// tail whip and a cape follow through.
fn bends(skeleton: &Skeleton, frames: &[Controls], frame: usize, loops: bool) -> Vec<Vec3> {
    let last = frames.len() - 1;
    let mut bends = vec![Vec3::ZERO; skeleton.joints.len()];
    for (handle, chain) in (skeleton.joints.len()..).zip(&skeleton.chains) {
        for (link, &joint) in chain.joints.iter().enumerate() {
            let lag = chain.lag * link as f32 * FRAMES_A_SECOND;
            let place = if loops {
                (frame as f32 - lag).rem_euclid(last as f32)
            } else {
                // The lag runs out toward the end, so that the clip finishes on its last pose.
                (frame as f32 - lag.min((last - frame) as f32)).max(0.0)
            };
            let bend = |at: usize| frames[at.min(last)].get(handle, Channel::Turn);
            let whole = bend(place as usize).lerp(bend(place as usize + 1), place.fract());
            bends[joint] = whole / chain.joints.len() as f32;
        }
    }
    bends
}

/// A channel that stays at rest has no track, and one that stays anywhere else has one key. The
/// root always has its keys, which give the clip its length.
fn tracks(skeleton: &Skeleton, joint: usize, poses: &[Vec<Transform>]) -> Vec<Track> {
    let locals = || poses.iter().map(|pose| pose[joint]);
    let near = |a: Vec3, b: Vec3| a.abs_diff_eq(b, STILL);
    let translations: Vec<Vec3> = locals().map(|local| local.translation).collect();
    let translations = match joint {
        ROOT => Some(translations),
        _ => needed(translations, skeleton.offset(joint), near),
    };
    let rotations = locals().scan(Quat::IDENTITY, |last, Transform { rotation, .. }| {
        *last = if last.dot(rotation) < 0.0 { -rotation } else { rotation };
        Some(*last)
    });
    let rotations = needed(rotations.collect(), Quat::IDENTITY, |a, b| a.abs_diff_eq(b, STILL));
    let scales = needed(locals().map(|local| local.scale).collect(), Vec3::ONE, near);
    let channels = [
        translations.map(|keys| (keys.len(), Values::Translation(keys))),
        rotations.map(|keys| (keys.len(), Values::Rotation(keys))),
        scales.map(|keys| (keys.len(), Values::Scale(keys))),
    ];
    let track = |(count, values): (usize, Values)| {
        let times = (0..count).map(|frame| frame as f32 / FRAMES_A_SECOND).collect();
        Track::new(joint, Interpolation::Linear, times, values)
    };
    channels.into_iter().flatten().map(track).collect()
}

fn needed<K: Copy>(keys: Vec<K>, rest: K, near: impl Fn(K, K) -> bool) -> Option<Vec<K>> {
    if keys.iter().any(|&key| !near(key, keys[0])) {
        return Some(keys);
    }
    (!near(keys[0], rest)).then(|| vec![keys[0]])
}
