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

impl Bone {
    fn lengths(&self, Pairing { from, to, .. }: &Pairing) -> [f32; 2] {
        [from.distance(self.theirs[0], self.theirs[1]), to.distance(self.ours[0], self.ours[1])]
    }
}

/// Each bone below the hips, or below the top joints of a creature.
fn bones(pairing: &Pairing) -> Vec<Bone> {
    let bone = |(node, source): (usize, usize)| {
        let above = pairing.anchors[node].filter(|_| pairing.hangs_alike(node))?;
        Some(Bone { theirs: [pairing.sources[above]?, source], ours: [above, node] })
    };
    let hips = pairing.bodies.as_ref().and_then(|[_, ours]| ours.bone("hips"));
    let is_below =
        |&(node, _): &(usize, usize)| hips.is_none_or(|hips| !pairing.to.is_under(hips, node));
    pairing.pairs().filter(is_below).filter_map(bone).collect()
}

/// The bones that keep their length in the source's clips. The others may be saved at any length.
fn rigid_bones(pairing: &Pairing) -> Vec<Bone> {
    let slides = sliding(&pairing.from);
    bones(pairing).into_iter().filter(|bone| !slides[bone.theirs[1]]).collect()
}

/// The target's size over the source's, if it is the same for all these bones.
fn common_ratio(pairing: &Pairing, bones: &[Bone]) -> Option<f32> {
    let lengths = || bones.iter().map(|bone| bone.lengths(pairing));
    let [theirs, ours] = [0, 1].map(|side| lengths().map(|own| own[side]).sum::<f32>());
    let ratio = ours / theirs;
    let is_alike = |[theirs, ours]: [f32; 2]| (theirs * ratio - ours).abs() <= 0.01 * ours;
    (ratio.is_normal() && lengths().all(is_alike)).then_some(ratio)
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
pub(super) fn differs_only_in_pose(pairing: &Pairing, turn: Quat, is_posed: bool) -> bool {
    let Pairing { from, to, .. } = pairing;
    let lie_alike = |bones: &[Bone]| {
        let (mut count, mut is_posed) = (0, is_posed);
        for Bone { theirs, ours } in bones {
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
        is_posed && count > 0
    };
    // Without the bones that slide, any two rigs whose bones lie along Y could agree, so their
    // proportions must then agree too.
    let rigid = rigid_bones(pairing);
    let is_same_build = common_ratio(pairing, &rigid).is_some();
    pairing.by_name && (lie_alike(&bones(pairing)) || (is_same_build && lie_alike(&rigid)))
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
    let common = common_ratio(pairing, &bones);
    let ratio = common.unwrap_or_else(|| size_ratio(pairing));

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
    common.is_some()
}
