//! Two-bone IK for any limb. `shaders/reach.wgsl` is its twin.
//!
//! The elbow bends until the limb is as long as the way to the target, and then the shoulder swings
//! it there. Each turn is worked out in the space of its joint's parent, so that scaled and mirrored
//! ancestors change nothing.

use glam::{Affine3A, Quat, Vec3};

use super::steps::{Locals, TINY, arc, direction, into_space};
use crate::asset::{JointId, Rig};
use crate::math::{Placement, nlerp};
use crate::program::encoding::Reaching;
use crate::program::{Character, LOCKED_ELBOW};

/// The cosine of 2 degrees. An elbow stays that far from straight and from shut, where rounding
/// would shake it.
const STRAIGHTEST_ELBOW: f32 = 0.9994;
/// A target within this share of the limb's length from the shoulder has hardly any direction, so
/// the swing toward it fades out.
const NEAR_SHOULDER: f32 = 0.2;
/// The cosine of about 75 degrees. A longer swing goes by way of the middle of the limb's range.
const DIRECT_SWING: f32 = 0.25;
/// A target is brought this near along each axis, in the model's units, so that nothing overflows.
const FURTHEST_TARGET: f32 = 1e9;

/// A joint's space, as seen from an ancestor's.
struct JointSpace {
    matrix: Affine3A,
    /// The product of the rotations alone.
    rotation: Quat,
}

impl JointSpace {
    /// `None` stands for the model's space.
    fn between(
        rig: &Rig,
        pose: &(impl Locals + ?Sized),
        joint: Option<JointId>,
        ancestor: Option<JointId>,
    ) -> Self {
        let mut space = Self { matrix: Affine3A::IDENTITY, rotation: Quat::IDENTITY };
        for above in rig.lineage(joint).take_while(|&above| Some(above) != ancestor) {
            let local = pose.local(above);
            space.matrix = local.to_affine() * space.matrix;
            space.rotation = local.rotation * space.rotation;
        }
        space
    }

    fn point_out(&self, point: Vec3) -> Vec3 {
        self.matrix.transform_point3(point)
    }

    fn vector_out(&self, vector: Vec3) -> Vec3 {
        self.matrix.transform_vector3(vector)
    }

    fn point_in(&self, point: Vec3) -> Vec3 {
        self.vector_in(point - Vec3::from(self.matrix.translation))
    }

    fn vector_in(&self, vector: Vec3) -> Vec3 {
        into_space(&self.matrix, vector)
    }
}

pub(super) fn apply(step: Reaching, character: &Character, pose: &mut (impl Locals + ?Sized)) {
    let (rig, reach) = (character.asset.rig(), step.reach);
    let [shoulder, elbow, wrist] = step.joints();
    let between = |joint, ancestor| JointSpace::between(rig, pose, joint, ancestor);
    // The spaces that the shoulder, the elbow and the wrist turn in.
    let trunk = between(rig.parent(shoulder), reach.above_all());
    let arm = between(rig.parent(elbow), rig.parent(shoulder));
    let above_wrist = if step.is_loose { reach.above_all() } else { rig.parent(elbow) };
    let forearm = between(rig.parent(wrist), above_wrist);

    let rotation = Quat::from_array(reach.rotation);
    let (goal, goal_rotation) = match reach.anchor() {
        Some(anchor) => {
            let space = between(Some(anchor), reach.above_all());
            let position =
                reach.position / (reach.position.abs() / FURTHEST_TARGET).max_element().max(1.0);
            (space.point_out(position), space.rotation * rotation)
        }
        None => {
            let placement = character.placement;
            (in_model(placement, reach.position), placement.rotation.conjugate() * rotation)
        }
    };
    let [at_shoulder, at_elbow, mut at_wrist] = step.joints().map(|joint| pose.local(joint));
    let goal = trunk.point_in(goal) - at_shoulder.translation;
    let upper = arm.point_out(at_elbow.translation) - at_shoulder.translation;
    let end = forearm.point_out(at_wrist.translation);
    let lower = if step.is_loose { arm.point_in(trunk.point_in(end)) } else { end };
    let lower = lower - at_elbow.translation;
    let (upper_length, lower_length) = (upper.length(), arm.vector_out(lower).length());
    if upper_length * lower_length < TINY {
        return;
    }

    let cosine =
        (goal.length_squared() - upper_length * upper_length - lower_length * lower_length)
            / (2.0 * upper_length * lower_length);
    let bend = bend_elbow(arm.vector_in(upper), lower, reach.fold, cosine);
    let swing = swing_shoulder(upper + arm.vector_out(bend * lower), goal, reach.middle);
    let clearance = (goal.length() / (NEAR_SHOULDER * (upper_length + lower_length))).min(1.0);
    let bend = part_of(bend, reach.weight);
    let swing = part_of(swing, reach.weight * clearance);

    let bent = trunk.rotation * swing * arm.rotation * bend;
    let mut parent = bent * forearm.rotation;
    if step.is_loose {
        let reached = at_shoulder.translation + swing * (upper + arm.vector_out(bend * lower));
        at_wrist.translation += forearm.vector_in(trunk.point_out(reached) - end);
        let turn = bent * (trunk.rotation * arm.rotation).conjugate();
        parent = forearm.rotation;
        at_wrist.rotation = parent.conjugate() * turn * parent * at_wrist.rotation;
    }
    at_wrist.rotation =
        nlerp(at_wrist.rotation, parent.conjugate() * goal_rotation, reach.rotation_weight);
    pose.set_rotation(shoulder, (swing * at_shoulder.rotation).normalize());
    pose.set_rotation(elbow, (bend * at_elbow.rotation).normalize());
    pose.set_local(wrist, at_wrist);
}

/// A point of the world in model space. Halves keep the difference of any two finite points finite.
fn in_model(placement: Placement, point: Vec3) -> Vec3 {
    let half = point * 0.5 - placement.position * 0.5;
    let unit = (placement.scale * 0.5).max(half.abs().max_element() / FURTHEST_TARGET).max(1e-30);
    placement.rotation.conjugate() * (half / unit)
}

/// The turn that leaves the `lower` bone at an angle with this `cosine` to the `upper`.
///
/// It stays in the plane that it is animated in. A nearly straight limb has none, and takes `fold`'s.
fn bend_elbow(upper: Vec3, lower: Vec3, fold: Vec3, cosine: f32) -> Quat {
    let (upper, lower) = (direction(upper, Vec3::ZERO), direction(lower, Vec3::ZERO));
    let across = |vector: Vec3| vector - upper * upper.dot(vector);
    let (flex, fold) = (across(lower), direction(across(fold), Vec3::ZERO));
    let side = direction(flex + fold * (2.0 * LOCKED_ELBOW - flex.length()).max(0.0), fold);
    let cosine = cosine.clamp(-STRAIGHTEST_ELBOW, STRAIGHTEST_ELBOW);
    let bent = upper * cosine + side * (1.0 - cosine * cosine).sqrt();
    // Neither leg of the way through a half-bent elbow comes near half a turn.
    arc(upper + side, bent) * arc(lower, upper + side)
}

/// The turn from the direction of `span` to that of `goal`.
///
/// No choice of turns is continuous for every goal. The shortest spins the elbow about a goal that
/// is opposite to `span`, which a limb may well reach for. So a long swing goes by way of `middle`,
/// which moves that exception to opposite the middle: across the body and behind it.
fn swing_shoulder(span: Vec3, goal: Vec3, middle: Vec3) -> Quat {
    let start = direction(span, Vec3::ZERO);
    let end = direction(goal, start);
    let nearness = start.dot(middle);
    // The detour is whole for a swing that is long enough to end opposite the middle.
    let detour = (DIRECT_SWING - start.dot(end)) / (DIRECT_SWING + nearness.max(DIRECT_SWING));
    let aside = middle - start * nearness.min(0.0);
    let by_way_of = direction(start.lerp(aside, detour.clamp(0.0, 1.0)), start);
    arc(by_way_of, end) * arc(start, by_way_of)
}

/// A share of a turn, the same way round even if that is the longer.
fn part_of(turn: Quat, share: f32) -> Quat {
    (Quat::IDENTITY * (1.0 - share) + turn * share).normalize()
}
