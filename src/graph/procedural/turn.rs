//! Twists and gazes: a yaw and a pitch for each joint of a chain, which follow a goal.
//!
//! Angles count from the placement's facing and are added to the animated pose, so the clips'
//! own sway is kept and no pose is needed to work them out.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::TickContext;
use crate::asset::JointId;
use crate::graph::compiled::procedural::{Goal, Turn};
use crate::graph::expression::{Formula, Scope, vector, wrap};
use crate::graph::words;
use crate::math::rotation_about;
use crate::program::ProgramBuilder;
use crate::{Placement, limits};

/// A joint this near to its goal, in radians, is there. That lets a turn end, and cost nothing.
const ARRIVED: f32 = 1e-5;

/// Moves each joint toward its share of `goal`. Returns the most that any turned, in radians.
#[inline]
pub(super) fn advance(turn: &Turn, goal: Vec2, own: &mut [u32], tick: TickContext) -> f32 {
    let mut change = 0.0_f32;
    for joint in &turn.joints {
        let (angles, wanted): (Vec2, _) = (words::read(own, joint.at), goal * joint.share);
        if angles != wanted {
            let left = (wanted - angles) * (1.0 - tick.damping(joint.half_life));
            let left = if left.abs().max_element() < ARRIVED { Vec2::ZERO } else { left };
            words::write(own, joint.at, wanted - left);
            change = change.max((wanted - left - angles).abs().max_element());
        }
    }
    change
}

/// The yaw and pitch of the whole chain, once earlier turns are subtracted and limits applied.
pub(super) fn goal(turn: &Turn, scope: &Scope, own: &[u32], drawn: Placement) -> Vec2 {
    let angles = match &turn.goal {
        Goal::Angles(own) => angles(own, scope),
        Goal::Point(axes) => {
            let to = drawn.rotation.conjugate() * (vector(axes, scope) - drawn.position);
            let to = to - turn.origin * drawn.scale;
            Vec2::new(libm::atan2f(0.0 - to.x, to.z), libm::atan2f(to.y, to.xz().length()))
        }
    };
    let left = angles - sum(turn.earlier.iter().copied(), own);
    let left = Vec2::new(wrap(left.x, TAU), left.y);
    let follows = left.x.abs() <= turn.give_up + ARRIVED && left.is_finite();
    if follows { left.clamp(turn.least, turn.most) } else { Vec2::ZERO }
}

/// The point in world space that a turn is asked to face. For angles, one `distance` from `from`.
pub(crate) fn aim(turn: &Turn, scope: &Scope, drawn: Placement, from: Vec3, distance: f32) -> Vec3 {
    match &turn.goal {
        Goal::Point(axes) => vector(axes, scope),
        Goal::Angles(own) => {
            from + drawn.rotation * rotation(angles(own, scope)) * Vec3::Z * distance
        }
    }
}

fn angles(degrees: &[Formula; 2], scope: &Scope) -> Vec2 {
    degrees.each_ref().map(|angle| angle.number(scope).to_radians()).into()
}

pub(super) fn sum(joints: impl Iterator<Item = usize>, own: &[u32]) -> Vec2 {
    joints.map(|at| words::read::<Vec2>(own, at)).sum()
}

pub(super) fn emit(turn: &Turn, own: &[u32], pose: &mut ProgramBuilder) {
    if turn.joints.iter().all(|joint| words::read::<Vec2>(own, joint.at) == Vec2::ZERO) {
        return;
    }
    // Each joint ends pitched and then yawed by the sum so far, so that a head never rolls.
    let mut total = sum(turn.earlier.iter().copied(), own);
    let (undo_earlier, mut above) = (rotation(total).conjugate(), Quat::IDENTITY);
    let mut turns = [(JointId(0), Quat::IDENTITY); limits::TURN_JOINTS];
    for (slot, joint) in turns.iter_mut().zip(&turn.joints) {
        total += words::read::<Vec2>(own, joint.at);
        let whole = rotation(total) * undo_earlier;
        (*slot, above) = ((joint.joint, above.conjugate() * whole), whole);
    }
    pose.turn(&turns[..turn.joints.len()]);
}

/// A character that faces +Z has -X on its right.
fn rotation(angles: Vec2) -> Quat {
    let yaw = rotation_about(Vec3::Y, -angles.x);
    if angles.y == 0.0 { yaw } else { yaw * rotation_about(Vec3::X, -angles.y) }
}
