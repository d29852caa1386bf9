//! Leg IK and stride warping, in model space. `shaders/feet.wgsl` is its twin.

use glam::{Affine3A, Quat, Vec3, Vec3Swizzles};

use super::steps::{
    Locals, TINY, arc, direction, into_space, mesh_rotation, model_matrix, turned_under,
};
use crate::asset::packed::read_slice;
use crate::asset::{DEEPEST_SINK, JointId, LOCKED_KNEE, PackedLeg, Rig, STRAIGHTEST_LEG};
use crate::limits;
use crate::math::nlerp;
use crate::program::Character;
use crate::program::encoding::{Feet, PackedFooting};

/// A knee nearer than this share of the thigh to the line from hip to ankle leans toward its pole.
const NEARLY_STRAIGHT: f32 = 0.05;
/// Keeps the knee's square root away from zero, where rounding would shake it. A share of the thigh.
const KNEE_SOFTNESS: f32 = 0.003;
/// Ground that is further away, in the model's units, would overflow the solve and is ignored.
const FURTHEST_GROUND: f32 = 1e9;

/// A joint in model space. Legs are followed down from the pelvis, each joint from its parent.
#[derive(Clone, Copy)]
struct ModelJoint {
    joint: Option<JointId>,
    matrix: Affine3A,
    /// The product of the rotations alone.
    rotation: Quat,
}

impl ModelJoint {
    const ORIGIN: Self = Self { joint: None, matrix: Affine3A::IDENTITY, rotation: Quat::IDENTITY };

    /// The parent of `joint`. Usually that is `self`, and otherwise it is found from the root.
    #[inline(always)]
    fn parent_of(&self, joint: JointId, rig: &Rig, pose: &(impl Locals + ?Sized)) -> Self {
        match rig.parent(joint) {
            joint if joint == self.joint => *self,
            joint => Self {
                joint,
                matrix: model_matrix(rig, pose, joint),
                rotation: mesh_rotation(rig, pose, joint),
            },
        }
    }

    #[inline(always)]
    fn child(&self, joint: JointId, pose: &(impl Locals + ?Sized)) -> Self {
        let local = pose.local(joint);
        let (matrix, rotation) = (self.matrix * local.to_affine(), self.rotation * local.rotation);
        Self { joint: Some(joint), matrix, rotation }
    }
}

/// One leg as it was animated, and where its ankle should go.
#[derive(Clone, Copy, Default)]
struct Stance {
    hip: Vec3,
    knee: Vec3,
    ankle: Vec3,
    target: Vec3,
    /// From level to the ground's slope.
    tilt: Quat,
    /// The way that its knee bends.
    pole: Vec3,
    /// The mesh rotations of the parents of hip, knee and ankle.
    parents: [Quat; 3],
}

impl Stance {
    fn lengths(&self) -> (f32, f32) {
        (self.knee.distance(self.hip), self.ankle.distance(self.knee))
    }

    fn reach(&self) -> f32 {
        let (thigh, shin) = self.lengths();
        self.ankle.distance(self.hip).max(STRAIGHTEST_LEG * (thigh + shin))
    }

    /// How far the hip must come down to reach the target.
    fn sink(&self) -> f32 {
        let (span, reach) = (self.hip - self.target, self.reach());
        let height = (reach * reach - span.xz().length_squared()).max(0.0).sqrt();
        // A clip may hold a foot level with the hip or above it, which is no reason to sink.
        let asked_for = 4.0 * self.target.distance(self.ankle);
        (span.y - height).min(asked_for).min(DEEPEST_SINK * reach)
    }

    /// The turns of thigh and shin that bring the ankle to the target from a hip `sink` lower.
    fn solve(&self, sink: f32) -> (Quat, Quat) {
        let (thigh, shin) = self.lengths();
        let (old_span, new_span) = (self.ankle - self.hip, self.target - self.hip + Vec3::Y * sink);
        if thigh * shin < TINY || old_span.length_squared() < 1e-6 * thigh * shin {
            return (Quat::IDENTITY, Quat::IDENTITY);
        }
        let old_axis = old_span.normalize();
        let new_axis = direction(new_span, old_axis);
        let folded = ((thigh - shin).abs() + 0.02 * (thigh + shin)).min(old_span.length());
        let distance = new_span.length().min(self.reach()).max(folded);

        // The knee's place along the axis, and off it. Both start from the animated ones, so that a
        // leg with nothing to do stays exactly as it is.
        let upper = self.knee - self.hip;
        let (old_along, bend) = (upper.dot(old_axis), upper.reject_from_normalized(old_axis));
        let advance = (distance - old_span.length())
            * (1.0 - (thigh * thigh - shin * shin) / (distance * old_span.length()))
            / 2.0;
        let soft = KNEE_SOFTNESS * thigh;
        let off = ((bend.length() + soft).powi(2) - advance * (2.0 * old_along + advance))
            .max(soft * soft)
            .sqrt()
            - soft;
        // A knee that is locked past straight goes over to its pole's side as the leg folds.
        let pole = direction(self.pole.reject_from_normalized(old_axis), Vec3::ZERO);
        let behind = -bend.dot(pole);
        let unlock = if behind < LOCKED_KNEE * thigh { 2.0 * behind.max(0.0) } else { 0.0 };
        let lean = (NEARLY_STRAIGHT * thigh - bend.length()).max(0.0);
        let kept = ((bend.length() + soft) / (off + soft)).min(1.0).powi(2);
        let folded_side = direction(bend + pole * (unlock + lean), Vec3::ZERO);
        let side = folded_side.lerp(direction(bend, folded_side), kept * kept);

        let swing = arc(old_axis, new_axis);
        let new_upper = new_axis * (old_along + advance) + swing * side * off;
        let hip_turn = arc(swing * upper, new_upper) * swing;
        (
            hip_turn,
            arc(hip_turn * (self.ankle - self.knee), new_axis * distance - hip_turn * upper)
                * hip_turn,
        )
    }
}

pub(super) fn plant(feet: Feet, character: &Character, pose: &mut (impl Locals + ?Sized)) {
    if character.skips_feet {
        return;
    }
    let rig = character.asset.rig();
    let legs: &[PackedLeg] =
        read_slice(&character.asset.words[feet.footing.legs as usize..], feet.legs);
    let above_pelvis = ModelJoint::ORIGIN.parent_of(feet.pelvis, rig, pose);
    let pelvis = above_pelvis.child(feet.pelvis, pose);
    let mut stances = [Stance::default(); limits::LEGS];
    for (index, (stance, leg)) in stances.iter_mut().zip(legs).enumerate() {
        *stance = find_stance(feet, character, pose, &pelvis, index, leg);
    }
    let sink = stances[..legs.len()].iter().map(Stance::sink).fold(0.0, f32::max);

    // Every joint is worked out from the pose as it was, which is all that a GPU thread can see.
    let shift =
        |joint: JointId, by: Vec3| into_space(&model_matrix(rig, pose, rig.parent(joint)), by);
    let pelvis_shift = into_space(&above_pelvis.matrix, Vec3::NEG_Y * sink);
    let mut changes = [([Quat::IDENTITY; 3], Vec3::ZERO); limits::LEGS];
    let is_wanted = |leg: &PackedLeg| {
        character.wanted.is_none_or(|wanted| leg.joints().iter().any(|joint| wanted[joint.index()]))
    };
    for ((change, stance), leg) in changes.iter_mut().zip(&stances).zip(legs) {
        if !is_wanted(leg) {
            continue;
        }
        let [hip, knee, ankle] = leg.joints();
        let (hip_turn, knee_turn) = stance.solve(sink);
        let moved = || {
            stance.hip - stance.ankle
                + hip_turn * (stance.knee - stance.hip)
                + knee_turn * (stance.ankle - stance.knee)
        };
        let (ankle_turn, ankle_shift) = match leg.ankle_mount {
            PackedLeg::ANKLE_ON_KNEE => (knee_turn.conjugate() * stance.tilt, Vec3::ZERO),
            PackedLeg::ANKLE_ON_PELVIS => (stance.tilt, shift(ankle, moved())),
            _ => (stance.tilt, shift(ankle, moved() - Vec3::Y * sink)),
        };
        let [above_hip, above_knee, above_ankle] = stance.parents;
        let rotations = [
            turned_under(above_hip, pose.rotation(hip), hip_turn),
            turned_under(above_knee, pose.rotation(knee), hip_turn.conjugate() * knee_turn),
            turned_under(above_ankle, pose.rotation(ankle), ankle_turn),
        ];
        *change = (rotations, ankle_shift);
    }
    translate(pose, feet.pelvis, pelvis_shift);
    for (&(rotations, ankle_shift), leg) in changes.iter().zip(legs).filter(|own| is_wanted(own.1))
    {
        let joints = leg.joints();
        joints
            .into_iter()
            .zip(rotations)
            .for_each(|(joint, rotation)| pose.set_rotation(joint, rotation));
        translate(pose, joints[2], ankle_shift);
    }
}

fn translate(pose: &mut (impl Locals + ?Sized), joint: JointId, by: Vec3) {
    let mut local = pose.local(joint);
    local.translation += by;
    pose.set_local(joint, local);
}

#[inline(always)]
fn find_stance(
    feet: Feet,
    character: &Character,
    pose: &(impl Locals + ?Sized),
    pelvis: &ModelJoint,
    index: usize,
    leg: &PackedLeg,
) -> Stance {
    let (rig, [hip, knee, ankle]) = (character.asset.rig(), leg.joints());
    let above_hip = pelvis.parent_of(hip, rig, pose);
    let hip = above_hip.child(hip, pose);
    let above_knee = hip.parent_of(knee, rig, pose);
    let knee = above_knee.child(knee, pose);
    let above_ankle = knee.parent_of(ankle, rig, pose);
    let ankle = above_ankle.matrix.transform_point3(pose.local(ankle).translation);

    let (weight, shift) =
        (feet.footing.weight, feet.shifts.get(index).copied().unwrap_or_default());
    let stepped = ankle + Vec3::new(shift.x, 0.0, shift.y);
    let (height, up) = ground_under(feet, character, index, stepped.with_y(0.0));

    // A tilted foot reaches less far down than it is tall. Nothing is taken as steeper than 45°.
    let slope = Vec3::new(up.x, 0.0, up.z) / up.y.max(up.xz().length()).max(1e-6);
    let foot_height = ankle.y.min(leg.foot_height).max(0.0);
    let rise = height + foot_height * ((1.0 + slope.length_squared()).sqrt() - 1.0);
    let tilt = nlerp(Quat::IDENTITY, arc(Vec3::Y, slope + Vec3::Y), weight);
    Stance {
        hip: hip.matrix.translation.into(),
        knee: knee.matrix.translation.into(),
        ankle,
        target: stepped + Vec3::Y * (rise * weight),
        tilt,
        pole: hip.rotation * leg.pole,
        parents: [above_hip.rotation, above_knee.rotation, above_ankle.rotation],
    }
}

/// The ground's height and normal in model space, at a point of the model's ground plane.
#[inline(always)]
fn ground_under(feet: Feet, character: &Character, leg: usize, point: Vec3) -> (f32, Vec3) {
    let placement = character.placement;
    let (to_model, offset) =
        (placement.rotation.conjugate(), placement.rotation * point * placement.scale);
    let (to_ground, normal) = match (feet.footing.ground, character.ground) {
        (PackedFooting::PLANES, _) => {
            (feet.planes[leg].point - placement.position - offset, feet.planes[leg].normal)
        }
        (PackedFooting::FIELD, Some(field)) => {
            let at = placement.position + offset;
            (Vec3::Y * (field.height_at(at.x, at.z) - at.y), field.normal_at(at.x, at.z))
        }
        _ => return (0.0, Vec3::Y),
    };
    let up = direction(to_model * normal, Vec3::Y);
    let height = (to_model * to_ground).dot(up) / (up.y.max(0.05) * placement.scale);
    (if height.abs() <= FURTHEST_GROUND { height } else { 0.0 }, up)
}
