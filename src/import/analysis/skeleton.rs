//! A model's hierarchy at rest, arranged for questions about it.

use glam::{Affine3A, Quat, Vec3};

use super::names::{Words, bare_name};
use crate::asset::Model;
use crate::import::blocky;
use crate::math::Bounds;

pub(crate) struct Skeleton<'a> {
    pub model: &'a Model,
    /// The nodes depth first, so that each subtree is a run.
    pub order: Vec<usize>,
    /// In scene space.
    pub rest: Vec<Affine3A>,
    /// In scene space: the product of rotations, ignoring scale.
    pub rest_rotations: Vec<Quat>,
    pub(super) words: Vec<Words>,
    /// Each node's run of `order`.
    runs: Vec<std::ops::Range<usize>>,
    is_bone: Vec<bool>,
}

impl<'a> Skeleton<'a> {
    /// `model` must have passed its checks.
    pub fn new(model: &'a Model) -> Self {
        let (nodes, order) = (&model.nodes, model.parents_first());
        let locals: Vec<_> = nodes.iter().map(|node| node.rest).collect();
        let mut rest_rotations: Vec<_> = locals.iter().map(|local| local.rotation).collect();
        let mut runs = vec![0..0; nodes.len()];
        for (place, &node) in order.iter().enumerate() {
            runs[node] = place..place + 1;
            if let Some(parent) = nodes[node].parent {
                rest_rotations[node] = (rest_rotations[parent] * rest_rotations[node]).normalize();
            }
        }
        for &node in order.iter().rev() {
            if let Some(parent) = nodes[node].parent {
                runs[parent].end = runs[parent].end.max(runs[node].end);
            }
        }
        // Without a skin, any node may be a bone. With one, its joints are.
        let unskinned = model.skins.is_empty();
        let mut is_bone: Vec<_> =
            nodes.iter().map(|n| unskinned && !blocky::carries_shape(&n.name)).collect();
        model
            .skins
            .iter()
            .flat_map(|skin| &skin.joints)
            .for_each(|&(node, _)| is_bone[node] = true);
        for track in model.animations.iter().flat_map(|animation| &animation.tracks) {
            is_bone[track.node] |= !blocky::carries_shape(&nodes[track.node].name);
        }
        let words = nodes.iter().map(|node| Words::new(bare_name(&node.name))).collect();
        Self {
            model,
            order,
            rest: model.scene_matrices(&locals),
            rest_rotations,
            words,
            runs,
            is_bone,
        }
    }

    pub fn name(&self, node: usize) -> &'a str {
        &self.model.nodes[node].name
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.model.nodes[node].parent
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.rest[node].translation.into()
    }

    pub fn distance(&self, from: usize, to: usize) -> f32 {
        self.position(from).distance(self.position(to))
    }

    /// From its lowest bone to its highest.
    pub fn height(&self) -> f32 {
        let bones = self.order.iter().filter(|&&node| self.is_bone[node]);
        let bounds = Bounds::around(bones.map(|&node| self.position(node)));
        (bounds.max.y - bounds.min.y).max(0.0)
    }

    /// Whether a skin or a clip uses it. Meshes and empties that hang from the rig are not bones.
    pub fn is_bone(&self, node: usize) -> bool {
        self.is_bone[node]
    }

    /// Whether it could be part of the body, and not rigging machinery or a blocky shape.
    pub(super) fn is_body(&self, node: usize) -> bool {
        !self.words[node].is_machinery() && !blocky::carries_shape(self.name(node))
    }

    /// `node` and everything above it, nearest first.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.parent(node))
    }

    /// Everything below `node`, parents first.
    pub fn below(&self, node: usize) -> &[usize] {
        &self.order[self.runs[node].clone()][1..]
    }

    /// Whether `node` is `top` or lies below it.
    pub fn is_under(&self, node: usize, top: usize) -> bool {
        self.runs[top].contains(&self.runs[node].start)
    }

    /// The lowest node that has both under it.
    pub fn fork(&self, a: usize, b: usize) -> Option<usize> {
        self.lineage(a).find(|&top| self.is_under(b, top))
    }

    /// The nodes from just below `top` down to `node`.
    pub fn chain(&self, top: usize, node: usize) -> Vec<usize> {
        let mut chain: Vec<_> = self.lineage(node).take_while(|&above| above != top).collect();
        chain.reverse();
        chain
    }

    /// The child that carries a limb on: the one with most below it.
    pub(super) fn main_child(&self, node: usize) -> Option<usize> {
        let carries_on = |&child: &usize| {
            self.parent(child) == Some(node)
                && self.is_body(child)
                && self.distance(node, child) > 0.0
        };
        let children = self.below(node).iter().rev().copied().filter(carries_on);
        children.max_by_key(|&child| (self.is_bone[child], self.below(child).len()))
    }
}
