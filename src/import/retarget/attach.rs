//! Finds the joints of a humanoid that do not hang from the bone that they belong to.
//!
//! Rigs exported with their IK keep the feet under the root, and Rigify's may keep every limb
//! there. Their own clips key those joints into place, and so must a retargeted one.

use glam::Vec3;

use super::pairing::Pairing;
use crate::import::analysis::{Humanoid, Skeleton};

/// A joint further than this share of the rig's height from every bone is a prop, and is left.
const REACH: f32 = 0.15;

/// For each target node, the bone that it must stay on, if its parents do not keep it there.
pub(super) fn attachments(pairing: &Pairing, body: &Humanoid) -> Vec<Option<usize>> {
    let to = &pairing.to;
    let mut is_bone = vec![false; to.order.len()];
    body.bones().for_each(|(name, node)| is_bone[node] = name != "root");
    let mut over_bone = is_bone.clone();
    to.mark_ancestors(&mut over_bone);

    let joins = body.joins();
    let mut attached = vec![None; to.order.len()];
    for &(node, above) in &joins {
        let hangs_from = to.lineage(node).skip(1).find(|&up| is_bone[up]);
        if hangs_from != Some(above) && !to.is_under(above, node) {
            attached[node] = Some(above);
        }
    }
    let (mut is_carried, height) = (is_bone, to.height());
    for &node in &to.order {
        is_carried[node] |= to.parent(node).is_some_and(|parent| is_carried[parent]);
        if !is_carried[node] && !over_bone[node] && pairing.sources[node].is_none() {
            attached[node] = nearest_bone(to, body, &joins, node, height);
            is_carried[node] = attached[node].is_some();
        }
    }
    attached
}

/// The bone that a loose joint lies on, if the joint is part of the body.
fn nearest_bone(
    rig: &Skeleton,
    body: &Humanoid,
    joins: &[(usize, usize)],
    node: usize,
    height: f32,
) -> Option<usize> {
    let point = rig.position(node);
    let has_vertices = rig.is_bone(node) && rig.vertex_bounds(node).is_some();
    let is_foot = rig.words[node].has(&["foot", "toe", "toes", "heel"])
        && (has_vertices || (rig.is_bone(node) && rig.is_body(node)));
    let whole = |bone: usize| (bone, rig.position(bone), rig.position(bone));
    let segments: Vec<(usize, Vec3, Vec3)> = if is_foot {
        body.pair("Foot")?.map(whole).into()
    } else if has_vertices && point.y > REACH * height {
        let head = body.bone("head");
        let skull =
            head.map(whole).map(|(head, base, _)| (head, base, base + Vec3::Y * 0.1 * height));
        // A face lies nearer to the neck than to the skull in places.
        let between =
            joins.iter().filter(|join| head.is_none() || body.bone("neck") != Some(join.1));
        let between = between.map(|&(end, bone)| (bone, rig.position(bone), rig.position(end)));
        let hands = body.pair("Hand").into_iter().flatten().map(whole);
        skull.into_iter().chain(hands).chain(between).collect()
    } else {
        return None;
    };
    let distance = |&(_, start, end): &(usize, Vec3, Vec3)| {
        let share =
            (point - start).dot(end - start) / start.distance_squared(end).max(f32::MIN_POSITIVE);
        point.distance(start.lerp(end, share.clamp(0.0, 1.0)))
    };
    let nearest = segments.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    (distance(nearest) < REACH * height).then_some(nearest.0)
}
