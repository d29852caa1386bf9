//! A biped's ragdoll, which stands in for a game's physics engine.
//!
//! It is points that fall, with a rigid trunk and two bones to each limb (Müller et al., "Position
//! Based Dynamics"). It starts from the joints that the crowd reports, and gives them back as overrides.

use glam::{Mat3, Quat, Vec3};

use super::handles::Handle;
use super::kinds::GRAVITY;
use crate::program::HeightField;
use crate::{CharacterMut, Kind, Library, Result, Socket, Transform};

/// The trunk's joints, then the elbows and knees, then the ends of the limbs.
const NAMES: [&str; 14] = [
    "pelvis",
    "spine3",
    "upperarm_l",
    "upperarm_r",
    "thigh_l",
    "thigh_r",
    "forearm_l",
    "forearm_r",
    "shin_l",
    "shin_r",
    "hand_l",
    "hand_r",
    "foot_l",
    "foot_r",
];
const TRUNK: usize = 6;
/// The ends of the limbs are left to the animation.
const OVERRIDDEN: usize = 10;
/// Each limb's joints, and whether its middle one points forwards or backwards.
const LIMBS: [([usize; 3], f32); 4] =
    [([2, 6, 10], -1.0), ([3, 7, 11], -1.0), ([4, 8, 12], 1.0), ([5, 9, 13], 1.0)];
/// How far the trunk's joints and the limbs' stay above the ground, in metres.
const CLEARANCE: [f32; 2] = [0.18, 0.09];
/// In seconds. A longer update is cut into steps.
const LONGEST_STEP: f32 = 1.0 / 60.0;

type Points = [Vec3; NAMES.len()];

/// The joints of one kind's ragdolls.
pub struct RagdollJoints([Socket; NAMES.len()]);

impl Handle for RagdollJoints {
    fn find(library: &Library, kind: Kind, _: &str) -> Result<Self> {
        let mut joints = [library.socket(kind, NAMES[0])?; NAMES.len()];
        for (joint, name) in joints.iter_mut().zip(NAMES) {
            *joint = library.socket(kind, name)?;
        }
        Ok(Self(joints))
    }
}

pub struct Ragdoll {
    /// In world space.
    points: Points,
    velocities: Points,
    /// The pose that it started in, about the trunk's center and along its axes.
    start: [Transform; NAMES.len()],
    /// Seconds since it started.
    pub age: f32,
}

impl Ragdoll {
    /// Takes over a character's pose. `push` is the velocity that its shoulders start with.
    pub fn new(joints: &RagdollJoints, body: &CharacterMut, push: Vec3) -> Result<Self> {
        let mut start = [Transform::IDENTITY; NAMES.len()];
        for (own, &joint) in start.iter_mut().zip(&joints.0) {
            let matrix = body.as_ref().socket(joint)?;
            (_, own.rotation, own.translation) = matrix.to_scale_rotation_translation();
        }
        let points = start.map(|own| own.translation);
        let (center, axes) = trunk_of(&points);
        for own in &mut start {
            own.translation = axes.conjugate() * (own.translation - center);
            own.rotation = axes.conjugate() * own.rotation;
        }
        let velocities = start.map(|own| push * (0.85 + 0.6 * own.translation.y) + Vec3::Y * 2.0);
        Ok(Self { points, velocities, start, age: 0.0 })
    }

    pub fn pelvis(&self) -> Vec3 {
        self.points[0]
    }

    /// The trunk's rotation: +Y is toward the head, and +Z out of the chest.
    pub fn rotation(&self) -> Quat {
        trunk_of(&self.points).1
    }

    /// Moves it on, over ground that is `depth` lower than `ground`.
    pub fn advance(&mut self, ground: &HeightField, depth: f32, dt: f32) {
        self.age += dt;
        let steps = (dt / LONGEST_STEP).ceil().min(16.0);
        (0..steps as u32).for_each(|_| self.step(ground, depth, (dt / steps).min(LONGEST_STEP)));
    }

    fn step(&mut self, ground: &HeightField, depth: f32, dt: f32) {
        let before = self.points;
        for (point, velocity) in self.points.iter_mut().zip(self.velocities) {
            *point += (velocity - Vec3::Y * GRAVITY * dt) * dt;
        }
        for _ in 0..4 {
            for (index, (point, before)) in self.points.iter_mut().zip(before).enumerate() {
                let clearance = CLEARANCE[usize::from(index >= TRUNK)];
                let floor = ground.height_at(point.x, point.z) - depth + clearance;
                if point.y < floor {
                    // Friction takes away no more than the ground has to push back.
                    *point =
                        point.with_y(floor).move_towards(before.with_y(floor), floor - point.y);
                }
            }
            self.hold_together();
        }
        self.velocities = std::array::from_fn(|index| (self.points[index] - before[index]) / dt);
    }

    fn hold_together(&mut self) {
        let left = self.rotation() * Vec3::X;
        let points = &mut self.points;
        for ([root, middle, end], way) in LIMBS {
            // Knees and elbows bend only one way.
            let side = (points[end] - points[root]).cross(left).normalize_or_zero() * way;
            let bend = (points[middle] - points[root].midpoint(points[end])).dot(side);
            let lacking = side * (0.06 - bend).max(0.0) / 3.0;
            points[middle] += 2.0 * lacking;
            points[root] -= lacking;
            points[end] -= lacking;
            for [from, to] in [[root, middle], [middle, end]] {
                let length = self.start[from].translation.distance(self.start[to].translation);
                let bone = points[to] - points[from];
                let excess = (bone - bone.normalize_or_zero() * length) / 2.0;
                points[from] += excess;
                points[to] -= excess;
            }
        }
        let (center, axes) = trunk_of(points);
        for (point, start) in points.iter_mut().zip(&self.start).take(TRUNK) {
            *point = center + axes * start.translation;
        }
    }

    /// Has the character show it.
    pub fn show(&self, joints: &RagdollJoints, body: &mut CharacterMut) -> Result<()> {
        let (center, axes) = trunk_of(&self.points);
        let mut targets = self.start.map(|own| Transform {
            translation: center + axes * own.translation,
            rotation: axes * own.rotation,
            ..own
        });
        for ([root, middle, end], _) in LIMBS {
            let mut turn = axes;
            for [from, to] in [[root, middle], [middle, end]] {
                let bone = self.start[to].translation - self.start[from].translation;
                let way = (self.points[to] - self.points[from]).normalize_or(Vec3::Y);
                turn = Quat::from_rotation_arc((turn * bone).normalize_or(way), way) * turn;
                targets[from].rotation = turn * self.start[from].rotation;
                targets[to].translation = targets[from].translation + turn * bone;
            }
        }
        let mut overridden = joints.0.into_iter().zip(targets).take(OVERRIDDEN);
        overridden.try_for_each(|(joint, target)| body.override_joint(joint, target, 1.0))
    }
}

/// The trunk's center and axes.
fn trunk_of(points: &Points) -> (Vec3, Quat) {
    let [_, _, shoulder_l, shoulder_r, hip_l, hip_r, ..] = *points;
    let up = (shoulder_l + shoulder_r - hip_l - hip_r).normalize_or(Vec3::Y);
    let left = shoulder_l - shoulder_r + hip_l - hip_r;
    let forward = left.cross(up).normalize_or(up.any_orthonormal_vector());
    let axes = Quat::from_mat3(&Mat3::from_cols(up.cross(forward), up, forward));
    (points[..TRUNK].iter().sum::<Vec3>() / TRUNK as f32, axes.normalize())
}
