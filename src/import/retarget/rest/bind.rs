//! The pose that a rig's skins were bound in.
//!
//! Inverse bind matrices give it in the space of the mesh's vertices, which exporters turn, scale
//! and shift as they please, so that space must be found first.

use std::cmp::Reverse;
use std::collections::HashMap;

use glam::{Affine3A, Mat3, Quat, Vec3};

use crate::asset::Track;
use crate::import::analysis::{Humanoid, Pose, Skeleton};
use crate::math::{Bounds, Transform};

/// In radians. Bind spaces differ by quarter turns, so a pose is taken to turn its top joint less.
const FURTHEST_POSED_TURN: f32 = 0.75;

pub(super) struct Bind {
    /// The joints that a skin has, in the space of the largest skin's vertices.
    matrices: HashMap<usize, Affine3A>,
    /// The first of those joints, parents first.
    top: usize,
    /// Scene units in one unit of that space.
    scale: f32,
}

impl Bind {
    /// `None` unless the skins' bones are as long as the rig's, which those with no inverse bind
    /// matrices are not.
    pub fn of(rig: &Skeleton) -> Option<Self> {
        let matrices = merged_skins(rig);
        let joints = || rig.order.iter().filter_map(|node| Some((*node, *matrices.get(node)?)));
        let mut scales: Vec<f32> =
            joints().map(|(node, bound)| size(rig.rest[node]) / size(bound)).collect();
        scales.sort_by(f32::total_cmp);
        let scale = scales.get(scales.len() / 2).copied().filter(|scale| scale.is_normal())?;
        let (mut bones, mut alike) = (0, 0);
        for (node, bound) in joints() {
            let above = rig.parent(node).and_then(|up| Some((up, matrices.get(&up)?)));
            let Some((parent, above)) = above else { continue };
            let length = scale * bound.translation.distance(above.translation);
            let wanted = rig.distance(parent, node);
            bones += usize::from(wanted > 0.0);
            alike += usize::from(wanted > 0.0 && (length - wanted).abs() < 0.05 * wanted);
        }
        let top = joints().next()?.0;
        (2 * alike > bones).then_some(Self { matrices, top, scale })
    }

    /// Whether a skin has each of a humanoid's limbs.
    pub fn covers(&self, body: &Humanoid) -> bool {
        let limbs = ["UpperArm", "LowerArm", "UpperLeg", "LowerLeg"];
        let mut nodes = limbs.into_iter().filter_map(|name| body.pair(name)).flatten();
        nodes.all(|node| self.matrices.contains_key(&node))
    }

    /// From bind space to scene space, if the top joint was saved where it was bound.
    fn top_as_saved(&self, rig: &Skeleton) -> Affine3A {
        rig.rest[self.top] * self.matrices[&self.top].inverse()
    }

    /// Whether a clip takes the top joint from where it was saved.
    fn is_top_moved(&self, rig: &Skeleton) -> bool {
        let saved = rig.model.nodes[self.top].rest;
        let moves = |track: &Track| {
            track.times.iter().any(|&time| {
                let mut local = saved;
                track.apply(time, &mut local);
                !local.to_affine().abs_diff_eq(saved.to_affine(), 1e-5)
            })
        };
        let tracks = rig.model.animations.iter().flat_map(|clip| &clip.tracks);
        tracks.filter(|track| track.node == self.top).any(moves)
    }

    /// The spaces that exporters bind in: the scene's, a skinned mesh's, and those of the nodes
    /// above the joints. Each comes with whether it has the right scale, and those come first.
    fn likely_spaces(&self, rig: &Skeleton) -> Vec<(Affine3A, bool)> {
        let mesh = rig.model.meshes.iter().find(|mesh| mesh.skin.is_some()).map(|mesh| mesh.node);
        let nodes = mesh.into_iter().chain(rig.lineage(self.top).skip(1).take(4));
        let spaces = [Affine3A::from_quat(rig.base)].into_iter().chain(nodes.map(|n| rig.rest[n]));
        let mut spaces: Vec<(Affine3A, bool)> =
            spaces.map(|space| (space, (size(space) / self.scale - 1.0).abs() < 0.01)).collect();
        spaces.sort_by_key(|&(_, is_to_scale)| !is_to_scale);
        spaces
    }

    /// The local transforms of this pose in any rig, unless its nodes hold them already. A top joint
    /// that clips move may have been saved anywhere, so then the nearest likely space is taken.
    pub fn if_posed(&self, rig: &Skeleton) -> Option<Vec<Transform>> {
        let saved = self.top_as_saved(rig);
        let is_moved = self.is_top_moved(rig);
        let turn = |space: &Affine3A| {
            let [a, b] = [space, &saved].map(|own| own.to_scale_rotation_translation().1);
            a.angle_between(b)
        };
        let shift = |space: &Affine3A| space.translation.distance(saved.translation);
        let spaces = self.likely_spaces(rig).into_iter().filter(|own| own.1 && is_moved);
        let near = spaces.map(|own| own.0).filter(|space| turn(space) < FURTHEST_POSED_TURN);
        let nearest = near.min_by(|a, b| shift(a).total_cmp(&shift(b))).unwrap_or(saved);
        (!self.matches_nodes_in(rig, nearest)).then(|| self.locals(rig, nearest))
    }

    /// Whether the nodes hold this same pose, wherever its top joint is.
    pub fn matches_nodes(&self, rig: &Skeleton) -> bool {
        self.matches_nodes_in(rig, self.top_as_saved(rig))
    }

    fn matches_nodes_in(&self, rig: &Skeleton, space: Affine3A) -> bool {
        let bones = Bounds::around(self.matrices.keys().map(|&node| rig.position(node)));
        let tolerance = 2e-3 * bones.diagonal();
        self.matrices.iter().all(|(&node, &bound)| {
            let (bound, saved) = (space * bound, rig.rest[node]);
            bound.matrix3.abs_diff_eq(saved.matrix3, 1e-2 * size(saved))
                && bound.translation.abs_diff_eq(saved.translation, tolerance)
        })
    }

    /// The local transforms of this pose, given the matrix from bind space to scene space.
    fn locals(&self, rig: &Skeleton, space: Affine3A) -> Vec<Transform> {
        let mut pose = Pose::rest(rig);
        for &node in &rig.order {
            let bound = self.matrices.get(&node);
            let local = bound.map(|&bound| pose.above(node).0.inverse() * space * bound);
            if let Some(local) = local.and_then(|local| split(local, rig.locals[node].scale)) {
                pose.locals[node] = local;
            }
            pose.place(node);
        }
        pose.locals
    }

    /// A humanoid in this pose, upright, and with its left side as near to `left` as the likely
    /// bind spaces allow. Also tells whether its position is known, and no guess.
    pub fn upright<'a>(
        &self,
        rig: &Skeleton<'a>,
        body: &Humanoid,
        left: Vec3,
    ) -> Option<(Skeleton<'a>, bool)> {
        let (thighs, hips) = (body.pair("UpperLeg")?, body.bone("hips")?);
        let mut spaces = self.likely_spaces(rig);
        // A root that no clip moves was saved where it was bound.
        if self.top != hips && !self.is_top_moved(rig) {
            spaces.insert(0, (self.top_as_saved(rig), true));
        }
        spaces.push((self.top_as_saved(rig), false));
        let lowest = |rig: &Skeleton| {
            let feet = body.pair("Foot").unwrap_or(thighs);
            rig.position(feet[0]).y.min(rig.position(feet[1]).y)
        };

        let mut best: Option<(f32, Skeleton, bool)> = None;
        for (number, &(space, is_to_scale)) in spaces.iter().enumerate() {
            let mut space = space * Affine3A::from_scale(Vec3::splat(self.scale / size(space)));
            let mut bound = rig.clone();
            bound.set_rest(self.locals(rig, space));
            // A space of another scale, as a quantised mesh has, is also shifted. The body then
            // stands over the origin, as low as it was saved.
            if !is_to_scale {
                let shift = bound.position(hips).with_y(lowest(&bound) - lowest(rig));
                space.translation -= glam::Vec3A::from(shift);
                bound.set_rest(self.locals(rig, space));
            }
            let agreement = bound.direction(thighs[1], thighs[0]).dot(left);
            let is_last_resort = number + 1 == spaces.len();
            let is_better = best.as_ref().is_none_or(|best| {
                // The top joint may be posed itself, so it counts only against a space that is far off.
                agreement > best.0 + if is_last_resort { 0.9 } else { 0.05 }
            });
            if body.is_upright(&bound) && is_better {
                best = Some((agreement, bound, is_to_scale));
            }
        }
        best.map(|(_, bound, is_placed)| (bound, is_placed))
    }
}

/// Each skin may have a bind space of its own. A joint that two share tells how they lie.
fn merged_skins(rig: &Skeleton) -> HashMap<usize, Affine3A> {
    let mut skins: Vec<_> = rig.model.skins.iter().collect();
    // A skin with no inverse bind matrices says nothing of a pose.
    skins.retain(|skin| skin.joints.iter().any(|joint| joint.1 != Affine3A::IDENTITY));
    skins.sort_by_key(|skin| Reverse(skin.joints.len()));
    let mut matrices = HashMap::<usize, Affine3A>::new();
    for skin in skins {
        let shared = skin.joints.iter().find_map(|&(node, own)| Some(*matrices.get(&node)? * own));
        let Some(space) = shared.or(matrices.is_empty().then_some(Affine3A::IDENTITY)) else {
            continue;
        };
        for &(node, inverse_bind) in &skin.joints {
            let bound = space * inverse_bind.inverse();
            if bound.is_finite() {
                matrices.entry(node).or_insert(bound);
            }
        }
    }
    matrices
}

/// How much a matrix scales lengths, on average.
fn size(matrix: Affine3A) -> f32 {
    libm::cbrtf(matrix.matrix3.determinant().abs())
}

/// Splits a matrix into a transform whose scale has the signs of `like`.
pub(crate) fn split(matrix: Affine3A, like: Vec3) -> Option<Transform> {
    let axes = Mat3::from(matrix.matrix3);
    let lengths = Vec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
    let scale = lengths * like.signum();
    let turn = axes * Mat3::from_diagonal(scale.recip());
    let rotation = Quat::from_mat3(&turn).normalize();
    let local = Transform { translation: matrix.translation.into(), rotation, scale };
    (local.is_finite() && turn.determinant() > 0.0).then_some(local)
}
