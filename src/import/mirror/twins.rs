//! Pairs each node of a model with its twin: the one in the same place on the other side.
//!
//! Names decide where they can. The rest are paired by where they lie, from the roots down.

use std::collections::HashMap;

use glam::Vec3;

use super::{other_side, reflected};
use crate::import::analysis::Skeleton;
use crate::math::Bounds;

/// Twins lie within this share of the rig's diagonal from each other's image.
const NEAR: f32 = 0.05;
/// More children of one node than this are paired only by name, since the cost is their square.
const MOST_SIBLINGS: usize = 512;

pub(super) struct Twins {
    /// By node. One in the middle is its own twin, and one that only one side has has none.
    pub of: Vec<Option<usize>>,
    /// The x of the plane between the sides.
    pub middle: f32,
    /// The diagonal of the box around the bones.
    pub size: f32,
}

impl Twins {
    pub fn new(rig: &Skeleton) -> Self {
        let mut of = by_name(rig);
        let bounds = Bounds::around(rig.bones().map(|node| rig.position(node)));
        let named = rig.bones().filter(|&node| of[node].is_some());
        let (count, sum) =
            named.fold((0.0, 0.0), |(count, sum), node| (count + 1.0, sum + rig.position(node).x));
        let is_aside = !bounds.is_empty() && !(bounds.min.x..=bounds.max.x).contains(&0.0);
        let middle = match (count > 0.0, is_aside) {
            (true, _) => sum / count,
            (false, true) => bounds.min.x.midpoint(bounds.max.x),
            (false, false) => 0.0,
        };
        let size = bounds.diagonal();
        Places::new(rig, middle, NEAR * size).pair(&mut of);
        Self { of, middle, size }
    }

    /// Whether the twin of a node's parent is the parent of the node's twin.
    pub fn is_regular(&self, rig: &Skeleton, node: usize) -> bool {
        self.of[node].is_none_or(|twin| match rig.parent(node) {
            Some(parent) => self.of[parent].is_some_and(|own| rig.parent(twin) == Some(own)),
            None => rig.parent(twin).is_none(),
        })
    }

    /// The bone that lies furthest from its twin's image, and that distance.
    pub fn worst(&self, rig: &Skeleton) -> Option<(usize, f32)> {
        let centered = |node: usize| rig.position(node) - Vec3::X * self.middle;
        let gap = |node: usize| {
            Some((node, centered(node).distance(reflected(centered(self.of[node]?)))))
        };
        rig.bones()
            .filter(|&node| rig.is_body(node))
            .filter_map(gap)
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The pairs of a VRM's humanoid bones, and then those of names that only one node has.
fn by_name(rig: &Skeleton) -> Vec<Option<usize>> {
    let mut twins = vec![None; rig.order.len()];
    let humanoid = rig.model.humanoid.iter().map(|(name, node)| (name.as_str(), *node));
    let bones = rig.bones().map(|node| (rig.name(node), node));
    let all = rig.order.iter().map(|&node| (rig.name(node), node));
    // Exporters often give a mesh's node the name of its bone, so bones are tried alone first.
    for named in [Vec::from_iter(humanoid), bones.collect(), all.collect()] {
        let mut only = HashMap::<&str, Option<usize>>::new();
        for &(name, node) in &named {
            only.entry(name).and_modify(|own| *own = None).or_insert(Some(node));
        }
        for &(name, node) in named.iter().filter(|own| only[own.0].is_some()) {
            if let Some(&Some(other)) = only.get(other_side(name).as_str())
                && other != node
                && twins[node].or(twins[other]).is_none()
            {
                (twins[node], twins[other]) = (Some(other), Some(node));
            }
        }
    }
    twins
}

struct Places<'a> {
    rig: &'a Skeleton<'a>,
    /// Each node's position and the mean of its subtree's, from the plane between the sides. The
    /// second tells apart nodes that start at one point, as collar bones may.
    points: Vec<[Vec3; 2]>,
    tolerance: f32,
}

impl<'a> Places<'a> {
    fn new(rig: &'a Skeleton<'a>, middle: f32, tolerance: f32) -> Self {
        let centered = |node: usize| [rig.position(node) - Vec3::X * middle; 2];
        let mut points: Vec<_> = (0..rig.order.len()).map(centered).collect();
        for &node in rig.order.iter().rev() {
            let sum = points[node][1];
            if let Some(parent) = rig.parent(node) {
                points[parent][1] += sum;
            }
            points[node][1] = sum / (rig.below(node).len() + 1) as f32;
        }
        Self { rig, points, tolerance }
    }

    fn pair(&self, twins: &mut [Option<usize>]) {
        let rig = self.rig;
        let mut children = HashMap::<Option<usize>, Vec<usize>>::new();
        for &node in rig.order.iter().filter(|&&node| twins[node].is_none()) {
            children.entry(rig.parent(node)).or_default().push(node);
        }
        // A node that has both of a named pair under it is in the middle, wherever it lies.
        let mut named_below = twins.to_vec();
        for &node in rig.order.iter().rev() {
            if let Some(parent) = rig.parent(node).filter(|&own| named_below[own].is_none()) {
                named_below[parent] = named_below[node];
            }
        }
        let is_fork = |node: usize| named_below[node].is_some_and(|twin| rig.is_under(twin, node));
        for parent in [None].into_iter().chain(rig.order.iter().copied().map(Some)) {
            let Some(twin) = parent.map_or(Some(None), |own| twins[own].map(Some)) else {
                continue;
            };
            let Some((ours, theirs)) = children.get(&parent).zip(children.get(&twin)) else {
                continue;
            };
            if ours.len().max(theirs.len()) <= MOST_SIBLINGS {
                self.pair_nearest(ours, theirs, twins);
            }
            for &node in ours.iter().filter(|_| parent == twin) {
                if twins[node].is_none() && (is_fork(node) || self.is_in_middle(node)) {
                    twins[node] = Some(node);
                }
            }
        }
    }

    /// Pairs the best matches first.
    fn pair_nearest(&self, ours: &[usize], theirs: &[usize], twins: &mut [Option<usize>]) {
        let all = ours.iter().flat_map(|&node| theirs.iter().map(move |&other| (node, other)));
        let mut matches: Vec<_> = all.filter_map(|(a, b)| Some((self.gap(a, b)?, a, b))).collect();
        matches.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, node, other) in matches {
            if twins[node].or(twins[other]).is_none() {
                (twins[node], twins[other]) = (Some(other), Some(node));
            }
        }
    }

    /// How far one node is from the other's image, if they can be twins.
    fn gap(&self, node: usize, other: usize) -> Option<f32> {
        let distance = |map: fn(Vec3) -> Vec3| {
            [0, 1].map(|which| self.points[node][which].distance(map(self.points[other][which])))
        };
        let ([gap, mean_gap], [apart, mean_apart]) = (distance(reflected), distance(|point| point));
        // Siblings that are as near to each other as to each other's image are both in the middle.
        let are_opposite = self.rig.parent(node) != self.rig.parent(other)
            || 4.0 * (gap + mean_gap) + 0.01 * self.tolerance < apart + mean_apart;
        let is_alike = self.rig.words[node].is_control() == self.rig.words[other].is_control();
        (node != other && gap <= self.tolerance && are_opposite && is_alike)
            .then_some(gap + mean_gap)
    }

    fn is_in_middle(&self, node: usize) -> bool {
        let (name, x) = (self.rig.name(node), |node: usize| self.points[node][0].x);
        let aside = self
            .rig
            .parent(node)
            .map_or(0.0, |parent| (x(node) - x(parent)).abs().min(x(node).abs()));
        aside <= self.tolerance && other_side(name) == name
    }
}
