//! Solves a moment's controls into a pose: the trunk by rotations, the limbs by two-bone IK.

use glam::{Mat3, Quat, Vec3};

use super::controls::{Channel, Controls};
use super::gait::Footfall;
use super::recipe::rotation;
use super::skeleton::{Limb, PELVIS, ROOT, Skeleton};
use crate::math::{Transform, rotation_about};

/// A limb stops just short of straight, where its middle joint would snap.
const REACH: f32 = 0.995;
/// The lowest a wrist goes, so that a fallen body's hands lie on the ground.
const WRIST_CLEARANCE: f32 = 0.06;

/// Each joint's local transform, with the root at the origin.
///
/// `bends` has an extra pitch, yaw and roll for each joint, and `footfalls` an entry for each leg.
pub(super) fn pose(
    skeleton: &Skeleton,
    controls: &Controls,
    bends: &[Vec3],
    footfalls: &[Footfall],
) -> Vec<Transform> {
    let local = |(joint, bend): (usize, &Vec3)| Transform {
        translation: skeleton.offset(joint) + controls.get(joint, Channel::Move),
        rotation: rotation(controls.get(joint, Channel::Turn) + *bend),
        scale: Vec3::splat(1.0 + controls.get(joint, Channel::Grow).x),
    };
    let mut locals: Vec<Transform> = bends.iter().enumerate().map(local).collect();
    // Turning the root tilts the ground along with the body, so it comes after the feet are placed.
    let tilt = std::mem::take(&mut locals[ROOT]);
    let mut solver = Solver { skeleton, controls, locals };
    solver.stand(footfalls);
    for arm in &skeleton.arms {
        solver.place_hand(arm);
    }
    solver.locals[ROOT] = tilt;
    solver.locals
}

struct Solver<'a> {
    skeleton: &'a Skeleton,
    controls: &'a Controls,
    locals: Vec<Transform>,
}

impl Solver<'_> {
    fn rest(&self, joint: usize) -> Vec3 {
        self.skeleton.joints[joint].position
    }

    /// A joint's rotation and position in model space.
    fn placed(&self, joint: usize) -> (Quat, Vec3) {
        let (turn, origin) = self.parent_placed(joint);
        (turn * self.locals[joint].rotation, origin + turn * self.locals[joint].translation)
    }

    fn parent_placed(&self, joint: usize) -> (Quat, Vec3) {
        let parent = self.skeleton.joints[joint].parent;
        parent.map_or((Quat::IDENTITY, Vec3::ZERO), |parent| self.placed(parent))
    }

    fn orient(&mut self, joint: usize, in_model: Quat) {
        self.locals[joint].rotation =
            (self.parent_placed(joint).0.inverse() * in_model).normalize();
    }

    fn lengths(&self, limb: &Limb) -> [f32; 2] {
        [1, 2].map(|bone| self.skeleton.offset(limb.joints[bone]).length())
    }

    /// Lowers the body until each planted foot is within reach, then bends the legs.
    fn stand(&mut self, footfalls: &[Footfall]) {
        let legs = || self.skeleton.legs.iter().zip(footfalls);
        let ankles: Vec<_> = legs().map(|(leg, footfall)| self.ankle(leg, footfall)).collect();
        let shortfall = |((leg, footfall), &(_, ankle)): ((&Limb, &Footfall), &(Quat, Vec3))| {
            let span = self.placed(leg.joints[0]).1 - ankle;
            let reach = REACH * self.lengths(leg).iter().sum::<f32>();
            let upright = (reach * reach - span.with_y(0.0).length_squared()).max(0.0).sqrt();
            (span.y - upright) * footfall.contact
        };
        let sink = legs().zip(&ankles).map(shortfall).fold(0.0, f32::max);
        self.locals[PELVIS].translation.y -= sink;
        for ((leg, footfall), (sole, ankle)) in legs().zip(ankles) {
            // The knee points where the toes do.
            let toes = self.parent_placed(leg.joints[0]).0.inverse() * sole * Vec3::X;
            self.reach(leg, ankle, -0.7 * toes.z);
            self.orient(leg.joints[2], sole);
            let pitch = footfall.pitch + self.controls.get(leg.joints[2], Channel::Turn).x;
            let pressed = (1.0 - footfall.height / 0.08).max(0.0);
            self.locals[leg.anchor].rotation *=
                rotation(Vec3::X * -pitch.clamp(0.0, 60.0) * pressed);
        }
    }

    /// A foot pitches around its toe as the heel lifts, and around its heel as the toe does.
    fn ankle(&self, leg: &Limb, footfall: &Footfall) -> (Quat, Vec3) {
        let (joint, rest) = (leg.joints[2], self.rest(leg.joints[2]));
        let angles = self.controls.get(joint, Channel::Turn) + Vec3::X * footfall.pitch;
        let pivot = if angles.x > 0.0 { self.rest(leg.anchor) } else { rest.with_y(0.0) } - rest;
        let (sole, flat) = (rotation(angles), rotation(angles.with_x(0.0)));
        let home = rest + self.controls.get(joint, Channel::Move) + flat * pivot - sole * pivot;
        let spot = footfall.spot;
        (spot.rotation() * sole, spot.position + spot.rotation() * home + Vec3::Y * footfall.height)
    }

    fn place_hand(&mut self, arm: &Limb) {
        let wrist = arm.joints[2];
        let get = |channel| self.controls.get(wrist, channel);
        let (chest, chest_at) = self.placed(arm.anchor);
        let own =
            chest_at + chest * (self.rest(wrist) - self.rest(arm.anchor) + get(Channel::Move));
        let (other, other_at) = self.placed(self.skeleton.opposite(wrist));
        let (grip, level, turn) = (get(Channel::Grip).x, get(Channel::Level).x, get(Channel::Turn));
        let target = own.lerp(other_at + other * get(Channel::Hold), grip);
        self.reach(arm, target.with_y(target.y.max(WRIST_CLEARANCE)), 0.0);
        let frame = self.parent_placed(wrist).0.lerp(chest, level).lerp(other, grip);
        self.orient(wrist, frame * rotation(turn));
    }

    /// Bends a limb so that its end meets `target`, in the plane that it swings into from rest.
    fn reach(&mut self, limb: &Limb, target: Vec3, swivel: f32) {
        let [upper, middle, end] = limb.joints;
        let (bones, [a, b]) = ([middle, end].map(|j| self.skeleton.offset(j)), self.lengths(limb));
        let rest_hinge = bones[0].cross(bones[1]).normalize();
        let (parent, span) = (self.parent_placed(upper).0, target - self.placed(upper).1);
        let along = span.normalize();
        let swing = Quat::from_rotation_arc(parent * (bones[0] + bones[1]).normalize(), along);
        let swivel = swivel + self.controls.get(middle, Channel::Turn).y.to_radians();
        let hinge = rotation_about(along, -swivel) * swing * parent * rest_hinge;
        let distance = span.length().clamp((a - b).abs() + 0.1 * a, REACH * (a + b));
        let run = (distance * distance + a * a - b * b) / (2.0 * distance);
        let knee = along * run + along.cross(hinge) * (a * a - run * run).max(0.0).sqrt();
        let basis = |bone: Vec3, hinge: Vec3| {
            let bone = bone.normalize();
            Quat::from_mat3(&Mat3::from_cols(bone, hinge, bone.cross(hinge)))
        };
        self.orient(upper, basis(knee, hinge) * basis(bones[0], rest_hinge).inverse());
        let lower = basis(along * distance - knee, hinge);
        self.orient(middle, lower * basis(bones[1], rest_hinge).inverse());
        self.locals[end].translation = bones[1];
    }
}
