//! Finds the real rest pose of each rig.
//!
//! Retargeting carries over each joint's difference from rest. Many exporters leave a frame of a
//! clip in the nodes, and a BVH's nodes hold no pose at all, so the nodes cannot be taken on trust.

mod bind;
mod estimate;
mod frames;
mod shared;

use glam::{Quat, Vec3};

use super::pairing::Pairing;
use crate::import::analysis::humanoid::is_declared;
use crate::import::analysis::{Humanoid, Pose, Skeleton};
use crate::math::Transform;
use bind::Bind;
pub(crate) use bind::split;
use frames::Frames;

/// Where the rest pose of a file of clips was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestPose {
    /// The transforms of its nodes.
    Nodes,
    /// The inverse bind matrices of its skin.
    Skin,
    /// The model's own, since the joints of both rigs have the same axes.
    Model,
    /// The first frame of one of its clips, which is a T or an A pose.
    FirstFrame,
    /// Worked out from how its bones lie and bend in its clips.
    Estimated,
}

/// The rest poses that were put in a [`Pairing`].
pub(super) struct Rest {
    pub found_in: RestPose,
    /// From where the source faces to where the target does.
    pub turn: Quat,
}

/// The local transforms that a rig's skins were bound in, if its nodes were saved in another pose.
pub(crate) fn bind_pose(rig: &Skeleton) -> Option<Vec<Transform>> {
    Bind::of(rig)?.if_posed(rig)
}

/// Whether a model is a humanoid that stands upright, in its nodes or as its skin was bound.
pub(super) fn stands_upright(rig: &Skeleton, body: &Humanoid) -> bool {
    body.is_upright(rig) || (!body.is_symmetric(rig) && bound_humanoid(rig, body).is_some())
}

/// Gives both skeletons their real rest pose. `same_axes` is the blueprint's key.
pub(super) fn restore(pairing: &mut Pairing, same_axes: Option<bool>) -> Rest {
    // Two exports of one rig that were saved alike need no other rest pose, whatever that one is.
    let tolerance = 0.005 * pairing.to.height();
    let is_alike = |(node, source)| {
        pairing.to.position(node).distance(pairing.from.position(source)) < tolerance
    };
    if pairing.by_name && same_axes != Some(true) && pairing.pairs().all(is_alike) {
        return Rest { found_in: RestPose::Nodes, turn: Quat::IDENTITY };
    }
    let Some([theirs, ours]) = pairing.bodies.clone() else {
        return restore_creature(pairing, same_axes);
    };
    restore_target(pairing, &ours);
    let facing = ours.facing(&pairing.to);
    let frames = Frames::upright(&mut pairing.from, &theirs);
    let mut found_in = own_rest(&mut pairing.from, &theirs, frames.as_ref());
    let their_facing = match (found_in, &frames) {
        (None, Some(frames)) => frames.facing(&pairing.from),
        _ => theirs.facing(&pairing.from),
    };
    let turn = facing * their_facing.inverse();
    if same_axes.unwrap_or_else(|| shared::differs_only_in_pose(pairing, turn, found_in.is_none()))
    {
        let is_same_size = shared::take_rest_of_target(pairing, turn);
        if let Some(frames) = frames.filter(|_| !is_same_size) {
            frames.stand(&mut pairing.from, &theirs, false);
        }
        return Rest { found_in: RestPose::Model, turn };
    }
    if let Some(frames) = &frames {
        let is_own = found_in.is_some();
        let from = &mut pairing.from;
        found_in = found_in.or_else(|| first_frame(from, &theirs)).or_else(|| {
            estimate::estimate(from, &theirs, frames, their_facing);
            Some(RestPose::Estimated)
        });
        frames.stand(from, &theirs, is_own);
    }
    let turn = facing * theirs.facing(&pairing.from).inverse();
    Rest { found_in: found_in.unwrap_or(RestPose::Nodes), turn }
}

fn restore_creature(pairing: &mut Pairing, same_axes: Option<bool>) -> Rest {
    let mut found_in = RestPose::Nodes;
    // Where both were saved in a pose, it may well be the same one.
    if let Some(locals) = bind_pose(&pairing.from).filter(|_| bind_pose(&pairing.to).is_none()) {
        pairing.from.set_rest(locals);
        found_in = RestPose::Skin;
    }
    let turn = shared::turn_of_armature(pairing);
    if same_axes.unwrap_or_else(|| shared::differs_only_in_pose(pairing, turn, false)) {
        shared::take_rest_of_target(pairing, turn);
        found_in = RestPose::Model;
    }
    Rest { found_in, turn }
}

/// A model that was saved in a pose takes its skin's, in the joints that clips will drive.
fn restore_target(pairing: &mut Pairing, body: &Humanoid) {
    let to = &pairing.to;
    let Some(bound) = bound_humanoid(to, body).filter(|_| !is_standing(to, body)) else { return };
    let mut driven = vec![false; to.order.len()];
    body.bones().for_each(|(_, node)| driven[node] = true);
    to.mark_ancestors(&mut driven);
    let local = |node: usize| match driven[node] || pairing.sources[node].is_some() {
        true => bound.locals[node],
        false => to.locals[node],
    };
    let locals = (0..to.order.len()).map(local).collect();
    pairing.to.set_rest(locals);
}

/// Gives a source the rest pose that its skin or its nodes hold, if either holds one.
fn own_rest(rig: &mut Skeleton, body: &Humanoid, frames: Option<&Frames>) -> Option<RestPose> {
    let Some(frames) = frames.filter(|_| !is_declared(rig)) else { return Some(RestPose::Nodes) };
    let bind = Bind::of(rig);
    // A mesh is modelled in a rest pose, however bent. A skin with no mesh may be bound anyhow.
    let has_mesh = bind.as_ref().is_some_and(|bind| bind.covers(body))
        && body.bones().any(|(_, node)| rig.vertex_bounds(node).is_some());
    let is_rest = |rig: &Skeleton| {
        is_standing(rig, body) || (has_mesh && body.is_symmetric(rig) && body.is_upright(rig))
    };
    match bind.filter(|bind| !bind.matches_nodes(rig)) {
        None => is_rest(rig).then_some(RestPose::Nodes),
        Some(bind) => match bind.upright(rig, body, frames.left()).filter(|own| is_rest(&own.0)) {
            Some((bound, is_placed)) => {
                *rig = bound;
                if !is_placed {
                    frames.stand(rig, body, false);
                }
                Some(RestPose::Skin)
            }
            None => is_standing(rig, body).then_some(RestPose::Nodes),
        },
    }
}

/// A humanoid as its skin was bound, if that is a rest pose and differs from its nodes.
fn bound_humanoid<'a>(rig: &Skeleton<'a>, body: &Humanoid) -> Option<Skeleton<'a>> {
    let bind = Bind::of(rig).filter(|bind| !bind.matches_nodes(rig))?;
    let [left, right] = body.pair("UpperLeg")?;
    let (bound, _) = bind.upright(rig, body, rig.direction(right, left))?;
    // A quadruped's bind space may be turned so that its back is upright, but not its legs too.
    let has_legs_down = bound.direction(left, body.bone("leftFoot")?).y < -0.7;
    (has_legs_down && body.is_symmetric(&bound)).then_some(bound)
}

/// Takes the first frame of a clip as the rest pose, if it is a T or an A pose.
fn first_frame(rig: &mut Skeleton, body: &Humanoid) -> Option<RestPose> {
    let (arm, elbow) = (body.bone("leftUpperArm")?, body.bone("leftLowerArm")?);
    let saved = rig.locals.clone();
    for clip in rig.model.animations.iter().take(frames::CLIPS) {
        rig.set_rest(clip.local_pose(&rig.model.nodes, clip.span().0));
        if is_standing(rig, body) && rig.direction(arm, elbow).y > -0.8 {
            return Some(RestPose::FirstFrame);
        }
    }
    rig.set_rest(saved);
    None
}

/// Whether a humanoid is symmetric, with its back upright, its legs straight down, and its arms
/// fairly straight at its sides.
fn is_standing(rig: &Skeleton, body: &Humanoid) -> bool {
    let bone = |from: &str, to: &str| {
        let direction = rig.direction(body.bone(from)?, body.bone(to)?);
        (direction != Vec3::ZERO).then_some(direction)
    };
    let forward = body.facing(rig) * Vec3::Z;
    let leg = [bone("leftUpperLeg", "leftLowerLeg"), bone("leftLowerLeg", "leftFoot")];
    let [arm, forearm] = [bone("leftUpperArm", "leftLowerArm"), bone("leftLowerArm", "leftHand")];
    body.is_symmetric(rig)
        && body.trunk(rig).is_some_and(|trunk| trunk.normalize_or_zero().y > 0.97)
        && leg.into_iter().flatten().all(|direction| direction.y < -0.97)
        && arm.is_none_or(|arm| arm.dot(forward).abs() < 0.5)
        && arm.zip(forearm).is_none_or(|(arm, forearm)| arm.dot(forearm) > 0.7)
}

/// A rotation and a position in scene space.
type Placement = (Quat, Vec3);

/// The local transforms that put some nodes at a placement. The others stay under their parents.
fn placed(rig: &Skeleton, placement: impl Fn(usize) -> Option<Placement>) -> Vec<Transform> {
    let mut pose = Pose::rest(rig);
    for &node in &rig.order {
        match placement(node).filter(|own| own.0.is_finite() && own.1.is_finite()) {
            Some((rotation, position)) => {
                pose.turn_to(node, rotation);
                pose.move_to(node, position);
            }
            None => pose.place(node),
        }
    }
    pose.locals
}
