//! What stays fixed between two paired rigs: their facing, their size, and each joint's axes.
//!
//! In scene space, a target joint's rotation is `turn * source rotation * offset`.

use glam::{Quat, Vec3};

use super::ground::Ground;
use super::pairing::Pairing;
use crate::import::analysis::{Humanoid, Skeleton};

/// Bones that are swung to point as the source's do at rest, each with the bone it points at.
/// So an A pose follows a T pose. The trunk and the feet are upright and flat in any rest pose.
const LIMBS: [(&str, &str); 5] = [
    ("UpperArm", "LowerArm"),
    ("LowerArm", "Hand"),
    ("Hand", "MiddleProximal"),
    ("UpperLeg", "LowerLeg"),
    ("LowerLeg", "Foot"),
];

/// How a target joint's translation is found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Travel {
    /// It stays at rest, keeping the target's proportions.
    None,
    /// It strays from rest as the source does, in proportion.
    Strays,
    /// It moves through the scene as the source does, in proportion.
    Carries,
    /// It stays on the end of this node, as a foot that is not its shin's child must.
    Follows(usize),
}

pub(super) struct Fit<'a> {
    pub pairing: &'a Pairing<'a>,
    pub turn: Quat,
    /// The target's size over the source's.
    pub ratio: f32,
    /// Whether the rest poses are ignored.
    pub same_axes: bool,
    /// For each target node.
    pub offsets: Vec<Quat>,
    pub travels: Vec<Travel>,
    pub ground: Option<Ground>,
}

impl<'a> Fit<'a> {
    pub fn new(pairing: &'a Pairing, same_axes: Option<bool>) -> Self {
        let Pairing { from, to, bodies, .. } = pairing;
        let travels = travels(pairing);
        let same_axes = same_axes.unwrap_or_else(|| differs_only_in_pose(pairing, &travels));
        let bodies = bodies.as_ref().filter(|_| !same_axes);
        let turn = bodies.map_or(Quat::IDENTITY, |[theirs, ours]| {
            ours.facing(to) * theirs.facing(from).inverse()
        });
        let mut offsets = vec![Quat::IDENTITY; to.order.len()];
        if !same_axes {
            let swings = bodies.map_or(offsets.clone(), |[_, ours]| swings(pairing, ours, turn));
            for (node, source) in pairing.pairs() {
                let theirs = turn * from.rest_rotations[source];
                offsets[node] = theirs.inverse() * swings[node] * to.rest_rotations[node];
            }
        }
        let ground = bodies.and_then(|bodies| Ground::new(pairing, bodies));
        Self { pairing, turn, ratio: ratio(pairing, &travels), same_axes, offsets, travels, ground }
    }
}

fn travels(pairing: &Pairing) -> Vec<Travel> {
    let to = pairing.to;
    let body = pairing.bodies.as_ref().map(|[_, ours]| ours);
    let hips = body.and_then(|body| body.bone("hips"));
    let mut travels = vec![Travel::None; to.order.len()];
    let mut under_pair = vec![false; to.order.len()];
    for &node in &to.order {
        under_pair[node] =
            to.parent(node).is_some_and(|p| under_pair[p] || pairing.sources[p].is_some());
    }
    for (node, _) in pairing.pairs() {
        if hips.map_or(!under_pair[node], |hips| to.is_under(hips, node)) {
            travels[node] = Travel::Carries;
        } else if pairing.by_name || hips.is_none() {
            travels[node] = Travel::Strays;
        }
    }
    let ends = |end, limb| Some(body?.pair(end)?.into_iter().zip(body?.pair(limb)?));
    for (end, limb) in
        ends("Foot", "LowerLeg").into_iter().chain(ends("Hand", "LowerArm")).flatten()
    {
        if !pairing.by_name && !to.is_under(end, limb) {
            travels[end] = Travel::Follows(limb);
        }
    }
    travels
}

/// Each bone that both rigs have, as its two ends in the source and in the target.
fn bones<'a>(pairing: &'a Pairing, travels: &'a [Travel]) -> impl Iterator<Item = [[usize; 2]; 2]> {
    pairing.pairs().filter(|&(node, _)| travels[node] != Travel::Carries).filter_map(
        |(node, source)| {
            let parent = pairing.to.parent(node)?;
            Some([[pairing.sources[parent]?, source], [parent, node]])
        },
    )
}

fn direction(rig: &Skeleton, [from, to]: [usize; 2]) -> Option<Vec3> {
    (rig.position(to) - rig.position(from)).try_normalize()
}

/// Whether bones lie the same way in their joints' frames but not in the scene. A clip exported
/// without its skin is like that: it often rests in its first frame.
fn differs_only_in_pose(pairing: &Pairing, travels: &[Travel]) -> bool {
    let Pairing { from, to, .. } = pairing;
    let (mut posed, mut count, mut agreeing) = (false, 0, 0);
    for [theirs, ours] in bones(pairing, travels) {
        let (Some(a), Some(b)) = (direction(from, theirs), direction(to, ours)) else { continue };
        let local = from.rest_rotations[theirs[0]].inverse() * a;
        agreeing += usize::from(local.dot(to.rest_rotations[ours[0]].inverse() * b) > 0.9995);
        posed |= a.dot(b) < 0.999;
        count += 1;
    }
    pairing.by_name && posed && agreeing == count
}

/// By the legs, which set the stride, or else by all the bones.
fn ratio(pairing: &Pairing, travels: &[Travel]) -> f32 {
    let Pairing { from, to, bodies, .. } = pairing;
    let leg = |rig: &Skeleton, body: &Humanoid| {
        let (hip, ankle) = (body.bone("leftUpperLeg")?, body.bone("leftFoot")?);
        let knee = body.bone("leftLowerLeg").unwrap_or(hip);
        Some(rig.distance(hip, knee) + rig.distance(knee, ankle))
    };
    let by_legs =
        bodies.as_ref().and_then(|[theirs, ours]| Some(leg(to, ours)? / leg(from, theirs)?));
    let total = |rig: &Skeleton, side: usize| -> f32 {
        bones(pairing, travels).map(|ends| rig.distance(ends[side][0], ends[side][1])).sum()
    };
    let ratios = by_legs.into_iter().chain([total(to, 1) / total(from, 0)]);
    ratios.into_iter().find(|ratio| ratio.is_normal()).unwrap_or(1.0)
}

/// For each target node, the scene-space swing from its own rest pose to the source's.
fn swings(pairing: &Pairing, body: &Humanoid, turn: Quat) -> Vec<Quat> {
    let Pairing { from, to, sources, .. } = pairing;
    let mut aims = vec![None; to.order.len()];
    for (bones, ends) in LIMBS.iter().filter_map(|(bone, end)| body.pair(bone).zip(body.pair(end)))
    {
        bones.into_iter().zip(ends).for_each(|(bone, end)| aims[bone] = Some(end));
    }
    let feet = body.pair("Foot");
    let mut swings = vec![Quat::IDENTITY; to.order.len()];
    for &node in to.order.iter().filter(|node| !feet.is_some_and(|feet| feet.contains(node))) {
        let inherited = to.parent(node).map_or(Quat::IDENTITY, |parent| swings[parent]);
        let own = aims[node].and_then(|end| {
            let theirs = turn * direction(from, [sources[node]?, sources[end]?])?;
            Some(Quat::from_rotation_arc(inherited * direction(to, [node, end])?, theirs))
        });
        swings[node] = (own.unwrap_or(Quat::IDENTITY) * inherited).normalize();
    }
    swings
}
