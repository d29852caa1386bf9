//! What stays fixed between two paired rigs: their facing, their size, and each joint's axes.
//!
//! In scene space, a target joint's rotation is `turn * source rotation * offset`.

use glam::{Mat3, Quat, Vec3};

use super::attach::attachments;
use super::ground::Ground;
use super::pairing::Pairing;
use super::rest::{Rest, RestPose};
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
/// A pair with more source nodes than this below the pair above it is resampled.
const LONGEST_DIRECT_PATH: usize = 8;

/// How a target joint's translation is found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Translation {
    /// It stays at rest, which keeps the target's proportions.
    Rest,
    /// It moves from rest in its parent's space as the source does, in proportion.
    Local,
    /// It moves through the scene as the source does, in proportion.
    Scene,
    /// It stays on this bone, which is not above it in the hierarchy.
    Attached(usize),
}

pub(super) struct Fit<'a> {
    pub pairing: &'a Pairing<'a>,
    pub turn: Quat,
    /// The target's size over the source's.
    pub ratio: f32,
    /// For each target node.
    pub offsets: Vec<Quat>,
    pub translations: Vec<Translation>,
    /// For each target node, whether it is posed frame by frame. The others keep their keys.
    pub is_resampled: Vec<bool>,
    /// The resampled target nodes, each after its parent and the bone that it is attached to.
    pub order: Vec<usize>,
    pub ground: Option<Ground>,
}

impl<'a> Fit<'a> {
    pub fn new(pairing: &'a Pairing, &Rest { found_in, turn }: &Rest) -> Self {
        let Pairing { from, to, bodies, .. } = pairing;
        let translations = translations(pairing);
        let is_resampled = resampled(pairing, &translations);
        let order = posing_order(to, &translations, &is_resampled);
        let same_axes = found_in == RestPose::Model;
        let mut offsets = vec![Quat::IDENTITY; to.order.len()];
        if !same_axes {
            let swings = match bodies {
                Some([_, ours]) => swings(pairing, ours, turn, &translations, &order),
                None => offsets.clone(),
            };
            for (node, source) in pairing.pairs() {
                let theirs = turn * from.rest_rotations[source];
                offsets[node] = theirs.inverse() * swings[node] * to.rest_rotations[node];
            }
        }
        let ground = bodies.as_ref().and_then(|bodies| Ground::new(pairing, bodies, !same_axes));
        let ratio = size_ratio(pairing);
        Self { pairing, turn, ratio, offsets, translations, is_resampled, order, ground }
    }

    /// A paired target node's scale, when its source has `scale`. Only rigs of one design share it.
    pub fn scale(&self, node: usize, source: usize, scale: Vec3) -> Vec3 {
        let grown = scale / self.pairing.from.locals[source].scale - 1.0;
        let axes = Mat3::from_quat(self.offsets[node]);
        let along = [axes.x_axis, axes.y_axis, axes.z_axis].map(|axis| grown.dot(axis * axis));
        let is_shared = self.pairing.by_name && grown.is_finite();
        self.pairing.to.locals[node].scale
            * if is_shared { Vec3::from(along) + 1.0 } else { Vec3::ONE }
    }
}

fn translations(pairing: &Pairing) -> Vec<Translation> {
    let to = &pairing.to;
    let body = pairing.bodies.as_ref().map(|[_, ours]| ours);
    let hips = body.and_then(|body| body.bone("hips"));
    let mut translations = vec![Translation::Rest; to.order.len()];
    for (node, _) in pairing.pairs() {
        let is_top = pairing.anchors[node].is_none();
        if hips.map_or(is_top, |hips| to.is_under(hips, node)) {
            translations[node] = Translation::Scene;
        } else if hips.is_none() || (pairing.by_name && (is_top || pairing.hangs_alike(node))) {
            translations[node] = Translation::Local;
        }
    }
    let attached = body.map(|body| attachments(pairing, body)).unwrap_or_default();
    for (translation, bone) in translations.iter_mut().zip(attached) {
        *translation = bone.map_or(*translation, Translation::Attached);
    }
    translations
}

/// A humanoid's bones are resampled, with each node that depends on more than the pair above it.
fn resampled(pairing: &Pairing, translations: &[Translation]) -> Vec<bool> {
    let is_attached = |node: usize| matches!(translations[node], Translation::Attached(_));
    let mut marks: Vec<bool> = (0..translations.len()).map(is_attached).collect();
    // Whether an attached node lies between a node and the pair above it.
    let mut is_cut_off = marks.clone();
    for &node in &pairing.to.order {
        let parent = pairing.to.parent(node).filter(|&up| pairing.sources[up].is_none());
        is_cut_off[node] |= parent.is_some_and(|parent| is_cut_off[parent]);
    }
    for (node, source) in pairing.pairs() {
        let above = pairing.anchors[node].and_then(|anchor| pairing.sources[anchor]);
        let mut path = pairing.from.lineage(source).skip(1).take(LONGEST_DIRECT_PATH);
        let is_direct =
            path.any(|up| Some(up) == above) && translations[node] != Translation::Scene;
        marks[node] |= !is_direct || is_cut_off[node];
    }
    for (_, node) in pairing.bodies.iter().flat_map(|[_, ours]| ours.bones()) {
        marks[node] = true;
    }
    pairing.to.mark_ancestors(&mut marks);
    marks
}

fn posing_order(rig: &Skeleton, translations: &[Translation], is_resampled: &[bool]) -> Vec<usize> {
    let mut waiting: Vec<usize> = rig.order.iter().copied().filter(|&n| is_resampled[n]).collect();
    let (mut order, mut is_done) = (Vec::new(), vec![false; is_resampled.len()]);
    // Each pass settles at least one more bone of a body, or else the rest form a cycle.
    loop {
        let settled = order.len();
        waiting.retain(|&node| {
            let bone = match translations[node] {
                Translation::Attached(bone) => Some(bone),
                _ => None,
            };
            is_done[node] = rig.parent(node).into_iter().chain(bone).all(|other| is_done[other]);
            order.extend(is_done[node].then_some(node));
            !is_done[node]
        });
        if order.len() == settled {
            return [order, waiting].concat();
        }
    }
}

/// The target's size over the source's: by the legs, which set the stride, or else by all bones.
pub(super) fn size_ratio(pairing: &Pairing) -> f32 {
    let Pairing { from, to, bodies, sources, .. } = pairing;
    let by_legs = bodies
        .as_ref()
        .and_then(|[theirs, ours]| Some(ours.leg_length(to)? / theirs.leg_length(from)?));
    let lengths = |(node, source): (usize, usize)| {
        let parent = to.parent(node)?;
        Some((to.distance(parent, node), from.distance(sources[parent]?, source)))
    };
    let bones = pairing.pairs().filter_map(lengths);
    let (ours, theirs) = bones.fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    by_legs.into_iter().chain([ours / theirs]).find(|ratio| ratio.is_normal()).unwrap_or(1.0)
}

/// For each target node, the scene-space swing from its own rest pose to the source's.
fn swings(
    pairing: &Pairing,
    body: &Humanoid,
    turn: Quat,
    translations: &[Translation],
    order: &[usize],
) -> Vec<Quat> {
    let Pairing { from, to, sources, .. } = pairing;
    let mut aims = vec![None; to.order.len()];
    for (bones, ends) in LIMBS.iter().filter_map(|(bone, end)| body.pair(bone).zip(body.pair(end)))
    {
        bones.into_iter().zip(ends).for_each(|(bone, end)| aims[bone] = Some(end));
    }
    let feet = body.pair("Foot");
    let mut swings = vec![Quat::IDENTITY; to.order.len()];
    // The bones come first, in an order that suits attached ones, and then what hangs from them.
    for &node in order.iter().chain(&to.order) {
        if feet.is_some_and(|feet| feet.contains(&node)) {
            continue;
        }
        let above = match translations[node] {
            Translation::Attached(bone) => Some(bone),
            _ => to.parent(node),
        };
        let inherited = above.map_or(Quat::IDENTITY, |above| swings[above]);
        let own = aims[node].and_then(|end| {
            let theirs = (turn * from.direction(sources[node]?, sources[end]?)).try_normalize()?;
            let ours = (inherited * to.direction(node, end)).try_normalize()?;
            Some(Quat::from_rotation_arc(ours, theirs))
        });
        swings[node] = (own.unwrap_or(Quat::IDENTITY) * inherited).normalize();
    }
    swings
}
