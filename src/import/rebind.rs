//! Binds a skin of one model to the joints of another, which are found by name.
//!
//! An inverse bind matrix is in its own joint's axes and units. Where the other model's differ, as
//! after a trip through another format, the bind poses of the two tell how.

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, Quat, Vec3};

use super::analysis::{Skeleton, bare_name};
use super::bind_pose;
use crate::asset::{Model, largest_scale};
use crate::math::{Bounds, rotation_about};

/// Joints within this share of the rig's diagonal from each other are in the same place.
const SAME_PLACE: f32 = 0.005;
/// Joints that are further apart than this share are on different bodies.
const MISFIT: f32 = 0.05;

pub(crate) struct Rebinding<'a> {
    /// Both are in their bind poses.
    from: Skeleton<'a>,
    to: Skeleton<'a>,
    /// For each node of `from`, the node of `to` with its name.
    namesakes: Vec<Option<usize>>,
    /// From the scene of `from` to that of `to`. None if their joints have the same axes.
    alignment: Option<Affine3A>,
    /// A joint of `from` that the alignment leaves far from its namesake.
    misfit: Option<usize>,
}

impl<'a> Rebinding<'a> {
    /// Both models must have passed their checks.
    pub fn new(from: &'a Model, to: &'a Model) -> Self {
        let [from, to] = [from, to].map(|model| {
            let mut rig = Skeleton::new(model);
            if let Some(locals) = bind_pose(&rig) {
                rig.set_rest(locals);
            }
            rig
        });
        let namesakes = namesakes(&from, &to);
        let mut rebinding = Self { from, to, namesakes, alignment: None, misfit: None };
        rebinding.align();
        rebinding
    }

    /// Whether the other model has a node of this one's name.
    pub fn has(&self, node: usize) -> bool {
        self.namesakes[node].is_some()
    }

    /// The name of a joint that shows that the two models are not one body in one pose.
    pub fn misfit(&self) -> Option<&str> {
        self.misfit.map(|node| self.from.name(node))
    }

    /// A joint of a skin, as one of the other model. One that it lacks follows the nearest above.
    pub fn joint(&self, node: usize, mut inverse_bind: Affine3A) -> Option<(usize, Affine3A)> {
        let (own, namesake) =
            self.from.lineage(node).find_map(|own| Some((own, self.namesakes[own]?)))?;
        for below in self.from.lineage(node).take_while(|&below| below != own) {
            inverse_bind = self.from.locals[below].to_affine() * inverse_bind;
        }
        let correction = self.alignment.map(|alignment| {
            let placed = alignment * self.from.rest[own];
            Affine3A::from_mat3((self.to.rest[namesake].matrix3.inverse() * placed.matrix3).into())
        });
        let matters =
            |own: &Affine3A| own.is_finite() && !own.abs_diff_eq(Affine3A::IDENTITY, 1e-4);
        Some((namesake, correction.filter(matters).map_or(inverse_bind, |own| own * inverse_bind)))
    }

    fn align(&mut self) {
        let (from, to) = (&self.from, &self.to);
        let paired = from.bones().filter_map(|node| Some((node, self.namesakes[node]?)));
        let pairs: Vec<(usize, usize)> = paired.filter(|&(_, theirs)| to.is_bone(theirs)).collect();
        let size = Bounds::around(to.bones().map(|node| to.position(node))).diagonal();
        let worst = |alignment: Affine3A| {
            let gap = |&(node, theirs): &(usize, usize)| {
                (
                    node,
                    alignment.transform_point3(from.position(node)).distance(to.position(theirs)),
                )
            };
            pairs.iter().map(gap).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
        };
        if self.is_bound_alike() {
            return;
        }
        let fitted = best_fit(pairs.iter().map(|own| [from.position(own.0), to.position(own.1)]));
        let is_exact = |&alignment: &Affine3A| worst(alignment).1 <= SAME_PLACE * size;
        let exact = [Affine3A::IDENTITY, fitted].into_iter().find(is_exact);
        // A lone joint fits anywhere, so its own axes are the better guess.
        if exact == Some(Affine3A::IDENTITY) || (exact.is_some() && pairs.len() > 2) {
            self.alignment = exact;
        } else if !pairs.iter().all(|&pair| self.has_same_axes(pair, SAME_PLACE * size)) {
            let (node, gap) = worst(fitted);
            (self.alignment, self.misfit) = (Some(fitted), (gap > MISFIT * size).then_some(node));
        }
    }

    /// Whether the skins of both have the same matrices, as two exports of one rig do.
    fn is_bound_alike(&self) -> bool {
        let joints = |rig: &Skeleton<'a>| rig.model.skins.iter().flat_map(|skin| &skin.joints);
        let key = |node: usize, matrix: &Affine3A| (node, matrix.to_cols_array().map(f32::to_bits));
        let bound = joints(&self.to).filter(|own| own.1 != Affine3A::IDENTITY);
        let theirs: HashSet<_> = bound.map(|(node, matrix)| key(*node, matrix)).collect();
        let ours =
            joints(&self.from).filter_map(|(node, own)| Some(key(self.namesakes[*node]?, own)));
        let mut ours = ours.peekable();
        ours.peek().is_some() && ours.all(|own| theirs.contains(&own))
    }

    /// Whether a joint lies the same way from its parent in both models, in much the same units.
    fn has_same_axes(&self, (node, theirs): (usize, usize), shortest: f32) -> bool {
        let parent = self.from.parent(node).filter(|&own| self.from.is_bone(own));
        let parent = parent.and_then(|own| self.namesakes[own]);
        let Some(parent) = parent.filter(|&own| self.to.parent(theirs) == Some(own)) else {
            return true;
        };
        let [own, other] =
            [self.from.locals[node], self.to.locals[theirs]].map(|own| own.translation);
        let is_too_short = other.length() * largest_scale(&self.to.rest[parent]) <= 4.0 * shortest;
        is_too_short || own.distance(other) <= 0.5 * own.length().max(other.length())
    }
}

/// For each node of `from`, the node of `to` with its name, or else with that name but for its case
/// and an exporter's prefix. Of several, a bone comes first.
fn namesakes(from: &Skeleton, to: &Skeleton) -> Vec<Option<usize>> {
    let loose = |name: &str| bare_name(name).to_lowercase();
    let (mut exact, mut alike) = (HashMap::new(), HashMap::new());
    let joints = to.order.iter().copied().filter(|&node| to.is_joint(node));
    for node in to.bones().chain(joints).filter(|&node| !to.name(node).is_empty()) {
        exact.entry(to.name(node)).or_insert(node);
        alike.entry(loose(to.name(node))).or_insert(node);
    }
    let find = |node| exact.get(from.name(node)).or_else(|| alike.get(&loose(from.name(node))));
    (0..from.order.len()).map(|node| find(node).copied()).collect()
}

/// The shift, turn about +Y and even scale that best take the first of each pair to the second.
fn best_fit(pairs: impl ExactSizeIterator<Item = [Vec3; 2]> + Clone) -> Affine3A {
    let count = pairs.len() as f32;
    let [from, to] = [0, 1].map(|side| pairs.clone().map(|pair| pair[side]).sum::<Vec3>() / count);
    let (mut along, mut across, mut spreads) = (0.0, 0.0, [0.0; 2]);
    for [a, b] in pairs.map(|[a, b]| [a - from, b - to]) {
        along += a.x * b.x + a.z * b.z;
        across += a.z * b.x - a.x * b.z;
        spreads = [spreads[0] + a.length_squared(), spreads[1] + b.length_squared()];
    }
    let scale = Some((spreads[1] / spreads[0]).sqrt()).filter(|scale| scale.is_normal());
    // Joints that stand above each other say nothing of a turn.
    let is_upright = along.abs() + across.abs() <= 1e-3 * (spreads[0] * spreads[1]).sqrt();
    let turn = if is_upright {
        Quat::IDENTITY
    } else {
        rotation_about(Vec3::Y, libm::atan2f(across, along))
    };
    Affine3A::from_scale_rotation_translation(Vec3::splat(scale.unwrap_or(1.0)), turn, to)
        * Affine3A::from_translation(-from)
}
