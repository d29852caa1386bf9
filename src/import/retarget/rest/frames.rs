//! A humanoid's bones at times spread over its clips, which tell where up, front and floor are.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};

use super::{Placement, placed};
use crate::import::analysis::{Humanoid, Pose, Skeleton};
use crate::math::rotation_about;

/// How many of a file's clips are looked at.
pub(super) const CLIPS: usize = 64;
/// About how many frames are taken from them in all.
const FRAMES: usize = 192;
/// How far from y = 0, in leg lengths, toes and ankles can be while they stand on a floor there.
const TOES_ON_FLOOR: f32 = 0.12;
const ANKLES_ON_FLOOR: f32 = 0.4;

/// The placement of each bone.
pub(super) struct Frame(HashMap<usize, Placement>);

impl Frame {
    pub fn rotation(&self, node: usize) -> Quat {
        self.0[&node].0
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.0[&node].1
    }

    /// A unit vector, or zero if the two bones coincide.
    pub fn direction(&self, from: usize, to: usize) -> Vec3 {
        (self.position(to) - self.position(from)).normalize_or_zero()
    }
}

pub(super) struct Frames {
    /// There is at least one. The first is where the first clip starts.
    pub all: Vec<Frame>,
    pub leg_length: f32,
    /// How many of `all` belong to each clip.
    per_clip: usize,
    pub thighs: [usize; 2],
    pub arms: [usize; 2],
    ankles: [usize; 2],
}

impl Frames {
    /// Takes the frames, and first turns the skeleton so that +Y is up if its file has Z up.
    pub fn upright(rig: &mut Skeleton, body: &Humanoid) -> Option<Self> {
        let frames = Self::of(rig, body)?;
        let Some(up) = [Vec3::Z, Vec3::NEG_Z].into_iter().find(|&up| frames.stands_along(up))
        else {
            return Some(frames);
        };
        rig.base = Quat::from_rotation_arc(up, Vec3::Y);
        rig.set_rest(rig.locals.clone());
        Self::of(rig, body)
    }

    fn of(rig: &Skeleton, body: &Humanoid) -> Option<Self> {
        let leg_length = body.leg_length(rig).filter(|length| length.is_normal())?;
        let [thighs, arms, ankles] = ["UpperLeg", "UpperArm", "Foot"].map(|name| body.pair(name));
        let clips: Vec<_> = rig.model.animations.iter().take(CLIPS).collect();
        let per_clip = FRAMES.checked_div(clips.len())?.min(64);
        let mut all = Vec::new();
        for clip in clips {
            let (start, end) = clip.span();
            for step in 0..per_clip {
                let time = start + (end - start) * step as f32 / per_clip as f32;
                let pose = Pose::of_clip(rig, clip, time);
                let placement = |node| (node, (pose.rotations[node], pose.position(node)));
                all.push(Frame(body.bones().map(|(_, node)| placement(node)).collect()));
            }
        }
        Some(Self { all, leg_length, per_clip, thighs: thighs?, arms: arms?, ankles: ankles? })
    }

    fn trunk(&self, frame: &Frame) -> Vec3 {
        let sides = [0, 1].map(|side| frame.direction(self.thighs[side], self.arms[side]));
        (sides[0] + sides[1]).normalize_or_zero()
    }

    /// Whether it nearly always has its back along `up`, and a foot on the plane across it. A
    /// swimmer's back may lie so too, but its feet are far behind the origin.
    fn stands_along(&self, up: Vec3) -> bool {
        let stands = |frame: &&Frame| {
            let [left, right] = self.ankles.map(|ankle| frame.position(ankle).dot(up));
            self.trunk(frame).dot(up) > 0.7 && left.min(right) > -0.15 * self.leg_length
        };
        self.all.iter().filter(stands).count() * 10 >= self.all.len() * 9
    }

    /// Where its left side points at the start of its clips.
    pub fn left(&self) -> Vec3 {
        let across = |frame: &Frame, [left, right]: [usize; 2]| frame.direction(right, left);
        let starts = self.all.iter().step_by(self.per_clip);
        let sum: Vec3 = starts.map(|own| across(own, self.thighs) + across(own, self.arms)).sum();
        sum.with_y(0.0).normalize_or(Vec3::X)
    }

    /// The turn from +Z to where it faces, in whole quarters from the axes of its armature.
    pub fn facing(&self, rig: &Skeleton) -> Quat {
        // A stance or a strafe turns the body far, so facing sideways needs more evidence.
        const FAVOUR_Z: f32 = 0.5;
        let is_still = |&node: &usize| {
            let mut tracks = rig.model.animations.iter().flat_map(|clip| &clip.tracks);
            !tracks.any(|track| track.node == node)
        };
        let armature = rig.lineage(self.thighs[0]).skip(2).take(8).find(is_still);
        let side = armature.map_or(Vec3::X, |node| rig.rest_rotations[node] * Vec3::X);
        let start = if side.y.abs() < 0.01 { libm::atan2f(-side.z, side.x) } else { 0.0 };
        let turns =
            (0..4).map(|quarter| rotation_about(Vec3::Y, start + quarter as f32 * FRAC_PI_2));
        let left = self.left();
        let score =
            |turn: &Quat| (*turn * Vec3::X).dot(left) + FAVOUR_Z * (*turn * Vec3::Z).z.abs();
        turns.max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default()
    }

    /// Raises or lowers a rest pose, so that its feet are where the clips plant them. One that
    /// `is_own`, the file's own, stays where it is if that is likely to be the floor.
    pub fn stand(&self, rig: &mut Skeleton, body: &Humanoid, is_own: bool) {
        let toes = body.pair("Toes");
        let near = self.leg_length * if toes.is_some() { TOES_ON_FLOOR } else { ANKLES_ON_FLOOR };
        let soles: Vec<usize> = self.ankles.into_iter().chain(toes.into_iter().flatten()).collect();
        let lowest = soles.iter().map(|&node| rig.position(node).y).fold(f32::MAX, f32::min);
        let lift = |frame: &Frame| {
            let lifts = soles.iter().map(|&node| frame.position(node).y - rig.position(node).y);
            lifts.fold(f32::MAX, f32::min)
        };
        let upright = self.all.iter().filter(|frame| self.trunk(frame).y > 0.5);
        let mut lifts: Vec<f32> = upright.map(lift).collect();
        lifts.sort_by(f32::total_cmp);
        // A foot may dip through the floor for a moment, so the very lowest are passed over.
        let planted = lifts.get(lifts.len() / 8).copied();
        let is_on_floor = (-0.05 * self.leg_length..=near).contains(&lowest)
            || planted.is_some_and(|lift| lift.abs() < 0.15 * self.leg_length);
        if is_own && is_on_floor {
            return;
        }
        // Clips that never come down say nothing, and then the floor is at 0.
        let typical = self.leg_length * if toes.is_some() { 0.02 } else { 0.1 };
        let rise = planted.filter(|lift| lowest + lift <= near).unwrap_or(typical - lowest);
        let mut moved = vec![false; rig.order.len()];
        body.bones().for_each(|(name, node)| moved[node] = name != "root");
        let raised = |node: usize| (rig.rest_rotations[node], rig.position(node) + Vec3::Y * rise);
        rig.set_rest(placed(rig, |node| moved[node].then(|| raised(node))));
    }
}
