//! Finds, at load, the joints that two of an asset's clips can hold half a turn apart.

use std::f32::consts::PI;

use glam::{Quat, Vec4};

use crate::asset::cooked::MeasuredWinding;
use crate::asset::{Asset, Clip, JointId};

/// Only this many joints are followed: those that move the most of the model.
pub(super) const MOST_JOINTS: usize = u8::BITS as usize;
/// A longer clip is measured at this many evenly spread moments.
const MOST_MOMENTS: u32 = 1_024;
/// Radians between the rotations that stand for all of a joint's, unless that takes too many.
const SPACING: f32 = 0.1;
const MOST_LANDMARKS: usize = 512;

/// The joints of a kind whose blends can change sides, and the clips that can make them.
#[derive(Debug)]
pub(crate) struct WindingJoints {
    /// Parents first.
    pub(super) joints: Vec<JointId>,
    /// For each clip, and last for the rest pose.
    pub(super) poses: Vec<Spread>,
}

/// Where one clip turns each of those joints, by bit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spread {
    /// Half a turn from where some clip can turn it.
    opposed: u8,
    /// A quarter turn or more from its usual rotation, as one of two opposed rotations must be.
    far: u8,
}

impl Spread {
    /// The joints that it and `other` may hold half a turn apart.
    pub fn opposed_to(self, other: Self) -> u8 {
        self.opposed & other.opposed & (self.far | other.far)
    }

    pub fn union(self, other: Self) -> Self {
        Self { opposed: self.opposed | other.opposed, far: self.far | other.far }
    }
}

impl WindingJoints {
    pub(super) fn measured(&self) -> MeasuredWinding {
        (self.joints.clone(), self.poses.iter().map(|own| [own.opposed, own.far]).collect())
    }

    pub(super) fn of_measured((joints, poses): &MeasuredWinding) -> Self {
        let poses = poses.iter().map(|&[opposed, far]| Spread { opposed, far });
        Self { joints: joints.clone(), poses: poses.collect() }
    }

    /// None if the asset has no such joint.
    pub fn find(asset: &Asset) -> Option<Self> {
        let rig = asset.rig();
        let mut by_reach: Vec<JointId> = rig.joints().collect();
        by_reach.sort_by(|a, b| rig.reach[b.index()].total_cmp(&rig.reach[a.index()]));
        let spreads =
            by_reach.into_iter().filter_map(|joint| Some((joint, spreads(asset, joint)?)));
        let mut found: Vec<_> = spreads.take(MOST_JOINTS).collect();
        found.sort_by_key(|own| own.0);
        let mut poses = vec![Spread::default(); asset.clips.len() + 1];
        for (bit, (_, spreads)) in found.iter().enumerate() {
            for (all, own) in poses.iter_mut().zip(spreads) {
                *all = all.union(Spread { opposed: own.opposed << bit, far: own.far << bit });
            }
        }
        let joints: Vec<JointId> = found.into_iter().map(|own| own.0).collect();
        (!joints.is_empty()).then_some(Self { joints, poses })
    }
}

/// One joint's spread in each clip and then at rest, unless no two of its rotations are opposed.
fn spreads(asset: &Asset, joint: JointId) -> Option<Vec<Spread>> {
    let rest = asset.rig().rest(joint).rotation;
    let mut poses: Vec<Vec<Quat>> =
        (0..).zip(&asset.clips).map(|(index, clip)| rotations(asset, index, clip, joint)).collect();
    poses.push(vec![rest]);
    let firsts = poses.iter().filter_map(|own| own.first());
    let sum: Vec4 = firsts.map(|&own| Vec4::from(own) * own.dot(rest).signum()).sum();
    let usual = Quat::from_vec4(sum.normalize_or(rest.into()));
    let least_far = cosine(PI / 2.0 - SPACING);
    let is_far = |own: &Quat| own.dot(usual).abs() < least_far;
    if !poses.iter().flatten().any(is_far) {
        return None;
    }
    let mut spacings = std::iter::successors(Some(SPACING), |spacing| Some(spacing * 2.0));
    let (landmarks, spacing) = spacings.find_map(|own| Some((landmarks(&poses, own)?, own)))?;
    // A pose between two moments is further from a landmark than either is.
    let least_opposed = cosine(PI - spacing - SPACING);
    let is_opposed =
        |own: &Quat| landmarks.iter().any(|other| own.dot(*other).abs() < least_opposed);
    let spread = |rotations: &Vec<Quat>| Spread {
        opposed: rotations.iter().any(is_opposed).into(),
        far: rotations.iter().any(is_far).into(),
    };
    let spreads: Vec<Spread> = poses.iter().map(spread).collect();
    spreads.iter().any(|own| own.opposed != 0).then_some(spreads)
}

/// The dot product of two rotations that are `angle` apart.
fn cosine(angle: f32) -> f32 {
    libm::cosf(angle / 2.0)
}

/// A joint's rotations through a plain clip, close enough together that none is passed over.
fn rotations(asset: &Asset, index: u32, clip: &Clip, joint: JointId) -> Vec<Quat> {
    let (packed, frames) = (asset.packed_clip(index), clip.duration() * clip.rate);
    let moments = (packed.header.last_interval + 1).clamp(8, MOST_MOMENTS);
    let (mut rotations, near) = (Vec::<Quat>::new(), cosine(SPACING));
    for moment in (0..=moments).filter(|_| clip.additive().is_none()) {
        let at = packed.interval(frames * moment as f32 / moments as f32);
        let next = packed.sample(asset.rig(), joint, at).rotation.normalize();
        if let Some(&last) = rotations.last().filter(|last| last.dot(next).abs() < near) {
            let parts = (2.0 * libm::acosf(last.dot(next).abs()) / SPACING).ceil();
            let between = (1..parts as u32).map(|part| part as f32 / parts);
            rotations.extend(between.map(|share| crate::math::nlerp(last, next, share)));
        }
        rotations.push(next);
    }
    rotations
}

/// Some of the rotations, so that each of the others is within `spacing` of one. None if that takes
/// too many.
fn landmarks(poses: &[Vec<Quat>], spacing: f32) -> Option<Vec<Quat>> {
    let (mut landmarks, near) = (Vec::<Quat>::new(), cosine(spacing));
    for &rotation in poses.iter().flatten() {
        if !landmarks.iter().rev().any(|known| known.dot(rotation).abs() >= near) {
            landmarks.push(rotation);
        }
        if landmarks.len() > MOST_LANDMARKS {
            return None;
        }
    }
    Some(landmarks)
}
