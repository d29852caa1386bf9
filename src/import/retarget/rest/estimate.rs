//! Builds a T pose for a humanoid whose file holds no rest pose.
//!
//! Whatever the pose, a bone points the same way in its own axes, and so does the hinge of a knee
//! or an elbow. Those two directions are averaged over the clips and turned to where a T pose has
//! them. Most rigs lay each bone's axes along them, and then the nearest axis removes the noise.

use std::collections::HashMap;

use glam::{Mat3, Quat, Vec3};

use super::frames::{Frame, Frames};
use super::placed;
use crate::import::analysis::humanoid::{FINGERS, SIDES, TRUNK, finger_parts};
use crate::import::analysis::{Humanoid, Skeleton};

/// Cosines of how far a direction is drawn to an axis: 45, 20 and 8 degrees.
const FAR: f32 = 0.7;
const NEAR: f32 = 0.94;
const VERY_NEAR: f32 = 0.99;
/// What a guess at a hinge counts for, beside a measured bend whose sine is 1.
const GUESS: f32 = 0.05;

/// Gives `rig` a T pose that faces by `facing` from +Z, at no particular height.
pub(super) fn estimate(rig: &mut Skeleton, body: &Humanoid, frames: &Frames, facing: Quat) {
    let Some(hips) = body.bone("hips") else { return };
    let mut estimate =
        Estimate { body, frames, has_aligned_axes: false, rotations: HashMap::new() };
    estimate.has_aligned_axes = estimate.finds_aligned_axes(hips);
    estimate.trunk();
    for (side, outward) in SIDES.into_iter().zip([Vec3::X, Vec3::NEG_X]) {
        estimate.leg(side, hips);
        estimate.arm(side, outward);
    }

    // Motion capture starts wherever the actor stood, and that then counts as the origin.
    let start = frames.all[0].position(hips).with_y(0.0);
    let start = if start.length() > frames.leg_length { start } else { Vec3::ZERO };
    let mut placements = HashMap::from([(hips, (facing * estimate.rotation(hips), start))]);
    for (node, above) in body.joins() {
        let Some(&(rotation, position)) = placements.get(&above) else { continue };
        let offset = estimate.mean(above, |frame| frame.position(node) - frame.position(above));
        let own = estimate.rotations.get(&node).copied();
        let own = own.unwrap_or_else(|| estimate.following(node, above, &frames.all));
        estimate.rotations.insert(node, own);
        placements.insert(node, (facing * own, position + rotation * offset));
    }
    if let Some(root) = body.bone("root") {
        placements.insert(root, (frames.all[0].rotation(root), frames.all[0].position(root)));
    }
    rig.set_rest(placed(rig, |node| placements.get(&node).copied()));
}

struct Estimate<'a> {
    body: &'a Humanoid,
    frames: &'a Frames,
    /// Whether the bones' axes lie along and across them.
    has_aligned_axes: bool,
    /// In a T pose that faces +Z.
    rotations: HashMap<usize, Quat>,
}

impl Estimate<'_> {
    fn rotation(&self, node: usize) -> Quat {
        self.rotations.get(&node).copied().unwrap_or_default()
    }

    /// The mean of a vector in scene space, in a bone's own axes.
    fn mean(&self, node: usize, vector: impl Fn(&Frame) -> Vec3) -> Vec3 {
        mean_over(&self.frames.all, node, vector)
    }

    /// Where a frame has the direction that is `in_t_pose` on a bone that has been estimated.
    fn carried(&self, node: usize, frame: &Frame, in_t_pose: Vec3) -> Vec3 {
        frame.rotation(node) * self.rotation(node).inverse() * in_t_pose
    }

    /// The rotation that leaves a bone as it lies on the bone `above` in `frames`, on average.
    fn following<'f>(
        &self,
        node: usize,
        above: usize,
        frames: impl IntoIterator<Item = &'f Frame> + Clone,
    ) -> Quat {
        let axis = |axis| mean_over(frames.clone(), node, |frame| self.carried(above, frame, axis));
        turning([axis(Vec3::Y), axis(Vec3::X)], [Vec3::Y, Vec3::X])
    }

    fn finds_aligned_axes(&self, hips: usize) -> bool {
        let [left, right] = self.frames.thighs;
        let across = self.mean(hips, |frame| frame.direction(right, left));
        let (arm, elbow) = (self.frames.arms[0], self.body.bone("leftLowerArm"));
        let along = elbow.map(|elbow| self.mean(arm, |frame| frame.direction(arm, elbow)));
        let is_axis =
            |vector: Vec3, cosine| vector.normalize_or_zero().abs().max_element() > cosine;
        is_axis(across, VERY_NEAR) && along.is_none_or(|along| is_axis(along, NEAR))
    }

    /// The nearest axis, if the rig's axes mean something and its cosine is over `cosine`.
    fn snapped(&self, direction: Vec3, cosine: f32) -> Vec3 {
        let unit = direction.normalize_or_zero();
        let axis = unit.abs().max_position();
        let is_near = self.has_aligned_axes && unit[axis].abs() > cosine;
        if is_near { Vec3::AXES[axis] * unit[axis].signum() } else { unit }
    }

    fn trunk(&mut self) {
        let bones: Vec<usize> = TRUNK.iter().filter_map(|name| self.body.bone(name)).collect();
        let top = bones.iter().position(|&node| Some(node) == self.body.top_of_spine());
        let Frames { thighs, arms, leg_length, .. } = *self.frames;
        for (place, &node) in bones.iter().enumerate() {
            let share = (place as f32 / top.unwrap_or(0).max(1) as f32).min(1.0);
            let left = self.mean(node, |frame| {
                frame.direction(thighs[1], thighs[0]).lerp(frame.direction(arms[1], arms[0]), share)
            });
            let toward = |next| self.mean(node, |own| own.position(next) - own.position(node));
            let mut next = bones[place + 1..].iter().map(|&next| toward(next));
            let up = next.find(|offset| offset.length() > 0.05 * leg_length).unwrap_or_else(|| {
                self.mean(node, |frame| match place.checked_sub(1) {
                    Some(below) => self.carried(bones[below], frame, Vec3::Y),
                    None => {
                        frame.direction(thighs[0], arms[0]) + frame.direction(thighs[1], arms[1])
                    }
                })
            });
            let axes = [self.snapped(up, FAR), self.snapped(left, FAR)];
            self.rotations.insert(node, turning(axes, [Vec3::Y, Vec3::X]));
        }
    }

    /// Points the two bones of a limb along `along`, with the hinge between them along `hinge`.
    fn limb(&mut self, [upper, lower, end]: [usize; 3], above: usize, along: Vec3, hinge: Vec3) {
        let bend = |frame: &Frame| {
            let own = frame.direction(upper, lower);
            // A limb that stays straight is taken to have swung there without twisting.
            let swing = Quat::from_rotation_arc(self.carried(above, frame, along), own);
            own.cross(frame.direction(lower, end))
                + GUESS * (swing * self.carried(above, frame, hinge))
        };
        let [first, second] = [upper, lower].map(|node| self.mean(node, bend).normalize_or_zero());
        // Two bones of a limb mostly share their axes, and then each is evidence for the other.
        let is_shared = self.has_aligned_axes && first.dot(second) > 0.25;
        let hinges = if is_shared { [first + second; 2] } else { [first, second] };
        let rotations =
            [(upper, lower, hinges[0]), (lower, end, hinges[1])].map(|(node, next, own)| {
                let bone = self.mean(node, |frame| frame.direction(node, next));
                (node, turning([bone, self.snapped(own, FAR)], [along, hinge]))
            });
        self.rotations.extend(rotations);
    }

    fn leg(&mut self, side: &str, hips: usize) -> Option<()> {
        let bone = |name: &str| self.body.bone(&format!("{side}{name}"));
        let (thigh, ankle, toes) = (bone("UpperLeg")?, bone("Foot")?, bone("Toes"));
        let knee = bone("LowerLeg")?;
        self.limb([thigh, knee, ankle], hips, Vec3::NEG_Y, Vec3::X);

        // A foot is flat where its ankle and its toes are lowest together, under an upright shin.
        let height =
            |frame: &Frame| frame.position(ankle).y + frame.position(toes.unwrap_or(ankle)).y;
        let standing = || self.frames.all.iter().filter(|own| own.direction(ankle, knee).y > 0.7);
        let lowest = standing().map(height).fold(f32::MAX, f32::min);
        let leg_length = self.frames.leg_length;
        let flat: Vec<&Frame> =
            standing().filter(|own| height(own) < lowest + 0.02 * leg_length).collect();
        let up = match flat.is_empty() || lowest > 0.7 * leg_length {
            true => self.mean(ankle, |frame| frame.direction(ankle, knee)),
            false => mean_over(flat.iter().copied(), ankle, |_| Vec3::Y),
        };
        let left = self.mean(ankle, |frame| self.carried(knee, frame, Vec3::X));
        let axes = [self.snapped(up, VERY_NEAR), self.snapped(left, FAR)];
        self.rotations.insert(ankle, turning(axes, [Vec3::Y, Vec3::X]));
        let toes = toes.filter(|_| !flat.is_empty())?;
        self.rotations.insert(toes, self.following(toes, ankle, flat));
        Some(())
    }

    fn arm(&mut self, side: &str, outward: Vec3) -> Option<()> {
        let body = self.body;
        let bone = |name: &str| body.bone(&format!("{side}{name}"));
        let (arm, elbow, hand) = (bone("UpperArm")?, bone("LowerArm")?, bone("Hand")?);
        // With the palms down, elbows bend forward.
        let hinge = outward.cross(Vec3::Z);
        self.limb([arm, elbow, hand], body.top_of_spine()?, outward, hinge);

        let along = match bone("MiddleProximal") {
            Some(knuckle) => self.mean(hand, |frame| frame.direction(hand, knuckle)),
            None => self.snapped(self.mean(hand, |frame| frame.direction(elbow, hand)), FAR),
        };
        let forward = match bone("IndexProximal").zip(bone("LittleProximal")) {
            Some((index, little)) => self.mean(hand, |frame| frame.direction(little, index)),
            None => self.mean(hand, |frame| self.carried(elbow, frame, Vec3::Z)),
        };
        let axes = [along, self.snapped(forward, FAR)];
        self.rotations.insert(hand, turning(axes, [outward, Vec3::Z]));
        for finger in FINGERS {
            let bones = finger_parts(finger).map(|part| bone(&format!("{finger}{part}")));
            let bones: Vec<usize> = bones.into_iter().flatten().collect();
            self.finger(&bones, hand, (finger != "Thumb").then_some(outward));
        }
        Some(())
    }

    /// Straightens a finger along `direction`, or else along its first bone as that lies.
    fn finger(&mut self, bones: &[usize], mut above: usize, mut direction: Option<Vec3>) {
        let mut along = None;
        for (place, &node) in bones.iter().enumerate() {
            // The last bone points at no joint, but has the axes of the one before it.
            let next = bones.get(place + 1);
            along = (next.map(|&next| self.mean(node, |frame| frame.direction(node, next))))
                .or(along.filter(|_| self.has_aligned_axes))
                .and_then(Vec3::try_normalize);
            let mut rotation = self.following(node, above, &self.frames.all);
            if let Some(lies) = along.map(|along| rotation * along) {
                rotation = Quat::from_rotation_arc(lies, *direction.get_or_insert(lies)) * rotation;
            }
            self.rotations.insert(node, rotation);
            above = node;
        }
    }
}

fn mean_over<'f>(
    frames: impl IntoIterator<Item = &'f Frame>,
    node: usize,
    vector: impl Fn(&Frame) -> Vec3,
) -> Vec3 {
    let own = frames.into_iter().map(|frame| frame.rotation(node).inverse() * vector(frame));
    let (sum, count) = own.fold((Vec3::ZERO, 0.0), |(sum, count), own| (sum + own, count + 1.0));
    sum / count
}

/// The rotation that takes the first of `from` to the first of `to`, and the second as near to the
/// second as it then can.
fn turning(from: [Vec3; 2], to: [Vec3; 2]) -> Quat {
    let axes = |[first, second]: [Vec3; 2]| {
        let first = first.normalize_or(Vec3::Y);
        let second =
            second.reject_from_normalized(first).normalize_or(first.any_orthonormal_vector());
        Mat3::from_cols(first, second, first.cross(second))
    };
    Quat::from_mat3(&(axes(to) * axes(from).transpose())).normalize()
}
