//! Keeps a falling body out of the ground.
//!
//! A recipe poses the trunk and the limbs, and knows nothing of packs, capes, tails and weapons. So
//! each frame is pushed up out of the ground as a jointed body would be: a light part swings aside,
//! and a heavy one lifts the whole. A frame starts from most of the last one's correction, which
//! keeps the motion smooth.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec3};
use indexmap::IndexMap;

use super::sculpt::Body;
use super::skeleton::{Limb, PELVIS, ROOT, Skeleton};
use super::surface::Point;
use crate::math::{Transform, from_rodrigues, nlerp};

/// How far a point may be under the ground, as a share of the pelvis's height at rest.
const SLACK: f32 = 0.01;
/// The share of a frame's correction that the next one lets go of.
const EASE: f32 = 0.2;
/// That share falls to 0 over this many frames at a clip's end, so that the body comes to rest.
const STILLING: f32 = 8.0;
/// How much faster than that each joint of a raised limb swings back down.
const SAG: f32 = 2.0;
/// How much harder it is to lift the body than its weight alone makes it.
const HEAVINESS: f32 = 4.0;
/// How often a frame's contacts are found, and how often each is then pushed.
const PASSES: usize = 4;
const PUSHES: usize = 8;
/// The most that one pass turns a joint, in radians.
const FURTHEST_TURN: f32 = 0.25;

/// What the ground meets of a body.
pub(super) struct Hull<'a> {
    skeleton: &'a Skeleton,
    /// Its points, in groups that have much the same weights. Each group makes one contact.
    patches: Vec<Vec<&'a Point>>,
    /// How easily each joint turns: the inverse of the moment of inertia of all that it moves.
    mobility: Vec<f32>,
    /// The same for lifting the whole body.
    lightness: f32,
}

/// A point that is under the ground, or near it.
struct Contact {
    depth: f32,
    /// Each joint that moves it, with how fast turning that joint about each axis raises it.
    levers: Vec<(usize, Vec3)>,
    /// How hard the ground pushes it.
    force: f32,
}

/// What has been done to a pose.
struct Correction {
    /// By joint, in its parent's space.
    turns: Vec<Quat>,
    lift: f32,
}

impl<'a> Hull<'a> {
    pub fn new(body: &'a Body) -> Self {
        let skeleton = &body.skeleton;
        let mut patches = IndexMap::<Vec<(usize, u8)>, Vec<&Point>>::new();
        let (mut inertia, mut mass) = (vec![0.0; skeleton.joints.len()], 0.0);
        for point in body.shapes.iter().flat_map(|shape| &shape.surface.points) {
            let mut weights = BTreeMap::<usize, f32>::new();
            shares(point).for_each(|(joint, weight)| *weights.entry(joint).or_default() += weight);
            let quarters =
                weights.into_iter().map(|(joint, own)| (joint, (4.0 * own).round() as u8));
            patches.entry(quarters.collect()).or_default().push(point);
            for (joint, weight) in shares(point)
                .flat_map(|(own, weight)| skeleton.lineage(own).map(move |joint| (joint, weight)))
            {
                inertia[joint] +=
                    weight * point.position.distance_squared(skeleton.joints[joint].position);
            }
            mass += 1.0;
        }
        // Without a least inertia, a finger would spin sooner than its hand would rise.
        let least = 1e-3 * inertia[PELVIS];
        Self {
            skeleton,
            patches: patches.into_values().collect(),
            mobility: inertia.iter().map(|own| 1.0 / (own + least)).collect(),
            lightness: 1.0 / (HEAVINESS * mass),
        }
    }

    /// Changes the local poses of a clip's frames so that none reaches under the ground.
    pub fn rest(&self, poses: &mut [Vec<Transform>]) {
        let joints = self.skeleton.joints.len();
        let mut correction = Correction { turns: vec![Quat::IDENTITY; joints], lift: 0.0 };
        let frames = poses.len();
        for (frame, pose) in poses.iter_mut().enumerate() {
            let ease = ((frames - 1 - frame) as f32 / STILLING).min(1.0) * EASE;
            correction.lift *= 1.0 - ease;
            correction.turns.iter_mut().for_each(|turn| *turn = nlerp(*turn, Quat::IDENTITY, ease));
            self.lower_limbs(pose, SAG * ease, &mut correction);
            for _ in 0..PASSES {
                let placed = self.placed(&correction.applied(pose));
                let mut contacts: Vec<_> =
                    self.patches.iter().filter_map(|own| self.contact(own, &placed)).collect();
                if contacts.iter().all(|contact| contact.depth <= 0.0) {
                    break;
                }
                self.push(&mut contacts, &placed, &mut correction);
            }
            *pose = correction.applied(pose);
        }
    }

    /// Swings each limb that has risen with the trunk a `share` of the way back down to the height
    /// that `pose` gives its end.
    fn lower_limbs(&self, pose: &[Transform], share: f32, correction: &mut Correction) {
        let (wanted, placed) = (self.placed(pose), self.placed(&correction.applied(pose)));
        for &Limb { joints: [upper, middle, end], .. } in
            self.skeleton.legs.iter().chain(&self.skeleton.arms)
        {
            let excess = (placed[end].translation.y - wanted[end].translation.y).max(0.0);
            for joint in [upper, middle] {
                let span = Vec3::from(placed[end].translation - placed[joint].translation);
                let turn = Vec3::Y.cross(span) * (share * excess / span.length_squared());
                self.turn(joint, turn, &placed, correction);
            }
        }
    }

    /// Adds a turn about an axis of model space, whose length is the angle.
    fn turn(&self, joint: usize, turn: Vec3, placed: &[Affine3A], correction: &mut Correction) {
        if let Some(parent) = self.skeleton.joints[joint].parent.filter(|_| turn != Vec3::ZERO) {
            let axis = (placed[parent].matrix3.transpose() * turn).normalize_or_zero();
            let turn = from_rodrigues(axis * turn.length().min(FURTHEST_TURN) / 4.0);
            correction.turns[joint] = (turn * correction.turns[joint]).normalize();
        }
    }

    /// Each joint's matrix in model space.
    fn placed(&self, pose: &[Transform]) -> Vec<Affine3A> {
        let mut placed: Vec<Affine3A> = Vec::with_capacity(pose.len());
        for (local, joint) in pose.iter().zip(&self.skeleton.joints) {
            placed.push(
                joint.parent.map_or(Affine3A::IDENTITY, |parent| placed[parent])
                    * local.to_affine(),
            );
        }
        placed
    }

    /// The lowest point of a patch, if it is near the ground.
    fn contact(&self, patch: &[&Point], placed: &[Affine3A]) -> Option<Contact> {
        let joints = &self.skeleton.joints;
        let moved = |point: &Point, joint: usize| {
            placed[joint].transform_point3(point.position - joints[joint].position)
        };
        let slack = SLACK * joints[PELVIS].position.y;
        let depth = |point: &Point| {
            let height: f32 =
                shares(point).map(|(joint, weight)| moved(point, joint).y * weight).sum();
            -slack - height
        };
        let (depth, point) =
            patch.iter().map(|&own| (depth(own), own)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        if depth < -10.0 * slack {
            return None;
        }
        let mut levers = IndexMap::<usize, Vec3>::new();
        for (own, weight) in shares(point) {
            for joint in self.skeleton.lineage(own).filter(|&joint| joint != ROOT) {
                let arm = moved(point, own) - Vec3::from(placed[joint].translation);
                *levers.entry(joint).or_default() += arm.cross(Vec3::Y) * weight;
            }
        }
        Some(Contact { depth, levers: levers.into_iter().collect(), force: 0.0 })
    }

    /// Adds the least movement that brings all of `contacts` up, by projected Gauss-Seidel.
    fn push(&self, contacts: &mut [Contact], placed: &[Affine3A], correction: &mut Correction) {
        let (mut turns, mut lift) = (vec![Vec3::ZERO; placed.len()], 0.0);
        for _ in 0..PUSHES {
            for Contact { depth, levers, force } in &mut *contacts {
                let (mut risen, mut ease) = (lift, self.lightness);
                for &(joint, lever) in &*levers {
                    risen += turns[joint].dot(lever);
                    ease += self.mobility[joint] * lever.length_squared();
                }
                let more = ((*depth - risen) / ease).max(-*force);
                *force += more;
                lift += more * self.lightness;
                levers.iter().for_each(|&(joint, lever)| {
                    turns[joint] += lever * more * self.mobility[joint]
                });
            }
        }
        correction.lift += lift;
        for (joint, turn) in turns.into_iter().enumerate() {
            self.turn(joint, turn, placed, correction);
        }
    }
}

impl Correction {
    fn applied(&self, pose: &[Transform]) -> Vec<Transform> {
        let turned = |(local, &turn): (&Transform, &Quat)| Transform {
            rotation: turn * local.rotation,
            ..*local
        };
        let mut pose: Vec<Transform> = pose.iter().zip(&self.turns).map(turned).collect();
        pose[PELVIS].translation.y += self.lift;
        pose
    }
}

/// A point's joints, with weights that sum to 1.
fn shares(point: &Point) -> impl Iterator<Item = (usize, f32)> {
    let total: f32 = point.weights.iter().map(|own| own.1).sum();
    point.weights.iter().map(move |&(joint, weight)| (joint, weight / total))
}
