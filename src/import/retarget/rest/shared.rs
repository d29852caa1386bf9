//! For a source whose joints have the same axes as the target's, and which can share its rest pose.

use glam::{Quat, Vec3};

use crate::asset::Values;
use crate::import::analysis::{Pose, Skeleton};
use crate::import::retarget::fit::size_ratio;
use crate::import::retarget::pairing::Pairing;

/// A bone that both rigs have, as its two ends in each.
struct Bone {
    theirs: [usize; 2],
    ours: [usize; 2],
}

/// The bones that keep their length in the source's clips. The others may be saved at any length.
fn rigid_bones(pairing: &Pairing) -> Vec<Bone> {
    let slides = sliding(&pairing.from);
    let bone = |(node, source): (usize, usize)| {
        let above = pairing.anchors[node].filter(|_| pairing.hangs_alike(node))?;
        Some(Bone { theirs: [pairing.sources[above]?, source], ours: [above, node] })
    };
    let hips = pairing.bodies.as_ref().and_then(|[_, ours]| ours.bone("hips"));
    let is_rigid = |&(node, source): &(usize, usize)| {
        !slides[source] && hips.is_none_or(|hips| !pairing.to.is_under(hips, node))
    };
    pairing.pairs().filter(is_rigid).filter_map(bone).collect()
}

/// For each node, whether a clip moves it from where it was saved.
fn sliding(rig: &Skeleton) -> Vec<bool> {
    let mut slides = vec![false; rig.order.len()];
    for track in rig.model.animations.iter().flat_map(|clip| &clip.tracks) {
        let Values::Translation(keys) = &track.values else { continue };
        let saved = rig.model.nodes[track.node].rest.translation;
        let is_moved = |&time| track.sample(keys, time).distance(saved) > 1e-3 * saved.length();
        slides[track.node] |= track.times.iter().any(is_moved);
    }
    slides
}

/// Whether bones lie the same way in their joints' axes, but not in the scene after `turn`. A clip
/// exported without its skin is like that. A source that `is_posed` need not differ in the scene.
pub(super) fn differs_only_in_pose(pairing: &Pairing, turn: Quat, mut is_posed: bool) -> bool {
    let Pairing { from, to, .. } = pairing;
    let mut count = 0;
    for Bone { theirs, ours } in rigid_bones(pairing) {
        let (a, b) = (from.direction(theirs[0], theirs[1]), to.direction(ours[0], ours[1]));
        if a == Vec3::ZERO || b == Vec3::ZERO {
            continue;
        }
        let local = from.rest_rotations[theirs[0]].inverse() * a;
        if local.dot(to.rest_rotations[ours[0]].inverse() * b) <= 0.9995 {
            return false;
        }
        is_posed |= (turn * a).dot(b) < 0.999;
        count += 1;
    }
    pairing.by_name && is_posed && count > 0
}

/// The turn between the nodes above the two rigs, if it lays the source's bones along the target's.
pub(super) fn turn_of_armature(pairing: &Pairing) -> Quat {
    let Pairing { from, to, .. } = pairing;
    let bones = rigid_bones(pairing);
    let agreement = |turn: Quat| -> f32 {
        let along = |Bone { theirs, ours }: &Bone| {
            (turn * from.direction(theirs[0], theirs[1])).dot(to.direction(ours[0], ours[1]))
        };
        bones.iter().map(along).sum::<f32>() / bones.len().max(1) as f32
    };
    // An armature is a pair itself where a file has no skin.
    let mut is_keyed = vec![false; from.order.len()];
    let tracks = from.model.animations.iter().flat_map(|clip| &clip.tracks);
    tracks.for_each(|track| is_keyed[track.node] = true);
    let top = pairing.pairs().find(|&(_, source)| is_keyed[source]);
    let turn = top.map(|(node, source)| to.above(node).1 * from.above(source).1.inverse());
    let is_better = |&turn: &Quat| agreement(turn) > (agreement(Quat::IDENTITY) + 0.01).max(0.7);
    turn.filter(is_better).unwrap_or_default()
}

/// Gives the source the target's rest pose, with its own bone lengths. Returns whether those are
/// the target's too, after scaling.
pub(super) fn take_rest_of_target(pairing: &mut Pairing, turn: Quat) -> bool {
    let Pairing { from, to, .. } = &*pairing;
    let (bones, back) = (rigid_bones(pairing), turn.inverse());
    let lengths = |bone: &Bone| {
        [from.distance(bone.theirs[0], bone.theirs[1]), to.distance(bone.ours[0], bone.ours[1])]
    };
    let [theirs, ours] = [0, 1].map(|side| bones.iter().map(|own| lengths(own)[side]).sum::<f32>());
    let overall = ours / theirs;
    let is_alike = |[theirs, ours]: [f32; 2]| (theirs * overall - ours).abs() <= 0.01 * ours;
    let is_same_size = overall.is_normal() && bones.iter().map(lengths).all(is_alike);
    let ratio = if is_same_size { overall } else { size_ratio(pairing) };

    let mut is_rigid = vec![false; from.order.len()];
    bones.iter().for_each(|bone| is_rigid[bone.theirs[1]] = true);
    let (targets, mut pose) = (pairing.targets(), Pose::rest(from));
    for &source in &from.order {
        let Some(&node) = targets[source].last() else {
            pose.place(source);
            continue;
        };
        pose.turn_to(source, back * to.rest_rotations[node]);
        if !is_rigid[source] {
            let above = pairing.anchors[node].filter(|_| pairing.hangs_alike(node));
            let above = above.and_then(|above| Some((above, pairing.sources[above]?)));
            let (ours, theirs) = above.map_or((Vec3::ZERO, Vec3::ZERO), |(above, source)| {
                (to.position(above), pose.position(source))
            });
            pose.move_to(source, theirs + back * (to.position(node) - ours) / ratio);
        }
    }
    let locals = pose.locals;
    pairing.from.set_rest(locals);
    is_same_size
}
