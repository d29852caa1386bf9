//! A model's hierarchy in its rest pose, arranged for questions about it.

use std::cell::OnceCell;
use std::collections::HashMap;

use glam::{Affine3A, Quat, Vec3};

use super::names::{GEOMETRY_HELPER, SCALE_HELPER, Words, bare_name};
use crate::asset::{Model, Values};
use crate::import::blocky;
use crate::math::{Bounds, Transform};

#[derive(Clone)]
pub(crate) struct Skeleton<'a> {
    pub model: &'a Model,
    /// The nodes depth first, so that each subtree is a run.
    pub order: Vec<usize>,
    /// Turns the whole model into scene space. It is the identity unless +Y is not up in the file.
    pub base: Quat,
    /// Each node at rest, in its parent's space. At first these are the model's own.
    pub locals: Vec<Transform>,
    /// In scene space.
    pub rest: Vec<Affine3A>,
    /// In scene space: the product of rotations, ignoring scale.
    pub rest_rotations: Vec<Quat>,
    pub words: Vec<Words>,
    /// Each node's run of `order`.
    runs: Vec<std::ops::Range<usize>>,
    is_bone: Vec<bool>,
    is_joint: OnceCell<Vec<bool>>,
    vertex_bounds: OnceCell<HashMap<usize, Bounds>>,
}

impl<'a> Skeleton<'a> {
    /// `model` must have passed its checks.
    pub fn new(model: &'a Model) -> Self {
        let (nodes, order) = (&model.nodes, model.parents_first());
        let mut runs = vec![0..0; nodes.len()];
        for (place, &node) in order.iter().enumerate() {
            runs[node] = place..place + 1;
        }
        for &node in order.iter().rev() {
            if let Some(parent) = nodes[node].parent {
                runs[parent].end = runs[parent].end.max(runs[node].end);
            }
        }
        let mut skeleton = Self {
            model,
            base: Quat::IDENTITY,
            locals: Vec::new(),
            rest: vec![Affine3A::IDENTITY; nodes.len()],
            rest_rotations: vec![Quat::IDENTITY; nodes.len()],
            words: nodes.iter().map(|node| Words::new(bare_name(&node.name))).collect(),
            runs,
            is_bone: find_bones(model, &order),
            order,
            is_joint: OnceCell::new(),
            vertex_bounds: OnceCell::new(),
        };
        skeleton.set_rest(nodes.iter().map(|node| node.rest).collect());
        skeleton
    }

    /// Takes `locals` as the rest pose.
    pub fn set_rest(&mut self, locals: Vec<Transform>) {
        for &node in &self.order {
            let (matrix, rotation) = self.above(node);
            self.rest[node] = matrix * locals[node].to_affine();
            self.rest_rotations[node] = (rotation * locals[node].rotation).normalize();
        }
        self.locals = locals;
        self.vertex_bounds.take();
    }

    /// The matrix and the rotation of a node's parent, at rest in scene space.
    pub fn above(&self, node: usize) -> (Affine3A, Quat) {
        match self.parent(node) {
            Some(parent) => (self.rest[parent], self.rest_rotations[parent]),
            None => (Affine3A::from_quat(self.base), self.base),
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

    pub fn midpoint(&self, [a, b]: [usize; 2]) -> Vec3 {
        self.position(a).midpoint(self.position(b))
    }

    pub fn distance(&self, from: usize, to: usize) -> f32 {
        self.position(from).distance(self.position(to))
    }

    /// A unit vector, or zero if the two nodes coincide.
    pub fn direction(&self, from: usize, to: usize) -> Vec3 {
        (self.position(to) - self.position(from)).normalize_or_zero()
    }

    /// From its lowest bone to its highest.
    pub fn height(&self) -> f32 {
        let bounds = Bounds::around(self.bones().map(|node| self.position(node)));
        (bounds.max.y - bounds.min.y).max(0.0)
    }

    /// Whether a skin or a clip uses it. Meshes and empties that hang from the rig are not bones.
    pub fn is_bone(&self, node: usize) -> bool {
        self.is_bone[node]
    }

    /// Whether it will be in the packed rig, where a blueprint can name it.
    pub fn is_joint(&self, node: usize) -> bool {
        self.is_joint.get_or_init(|| self.model.joints())[node]
    }

    /// Parents first.
    pub fn bones(&self) -> impl Iterator<Item = usize> + Clone {
        self.order.iter().copied().filter(|&node| self.is_bone[node])
    }

    /// Whether it could be part of the body, and is no rigging control or node added on import.
    pub fn is_body(&self, node: usize) -> bool {
        let name = self.name(node);
        let is_helper = name.ends_with(SCALE_HELPER) || name.ends_with(GEOMETRY_HELPER);
        !self.words[node].is_control() && !blocky::carries_shape(name) && !is_helper
    }

    /// At rest, the box around the vertices that this node moves more than any other does.
    pub fn vertex_bounds(&self, node: usize) -> Option<Bounds> {
        self.vertex_bounds.get_or_init(|| self.measure_vertex_bounds()).get(&node).copied()
    }

    /// Every node's [`vertex_bounds`](Self::vertex_bounds).
    pub fn measure_vertex_bounds(&self) -> HashMap<usize, Bounds> {
        if let Some(cooked) = &self.model.cooked {
            return cooked.vertex_bounds.clone();
        }
        let mut boxes = HashMap::new();
        for mesh in &self.model.meshes {
            let Some(skin) = mesh.skin.map(|skin| &self.model.skins[skin]) else { continue };
            for (vertex, &position) in mesh.positions.iter().enumerate() {
                let weighted = mesh.influences_of(vertex).iter().filter(|own| own.1 > 0.0);
                let Some(&(joint, _)) = weighted.max_by(|a, b| a.1.total_cmp(&b.1)) else {
                    continue;
                };
                let (node, inverse_bind) = skin.joints[usize::from(joint)];
                let point =
                    self.rest[node].transform_point3(inverse_bind.transform_point3(position));
                let bounds = boxes.entry(scaled_bone(self.model, node)).or_insert(Bounds::EMPTY);
                *bounds = bounds.with(point);
            }
        }
        boxes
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
    pub fn common_ancestor(&self, a: usize, b: usize) -> Option<usize> {
        self.lineage(a).find(|&top| self.is_under(b, top))
    }

    /// The nodes from just below `top` down to `node`.
    pub fn chain(&self, top: usize, node: usize) -> Vec<usize> {
        let mut chain: Vec<_> = self.lineage(node).take_while(|&above| above != top).collect();
        chain.reverse();
        chain
    }

    /// Also marks the ancestors of each marked node.
    pub fn mark_ancestors(&self, marks: &mut [bool]) {
        for &node in self.order.iter().rev() {
            if let Some(parent) = self.parent(node) {
                marks[parent] |= marks[node];
            }
        }
    }

    /// The child that continues a limb: the one with most below it.
    pub(super) fn main_child(&self, node: usize) -> Option<usize> {
        let continues = |&child: &usize| {
            self.parent(child).map(|parent| scaled_bone(self.model, parent)) == Some(node)
                && self.is_body(child)
                && self.distance(node, child) > 0.0
        };
        let children = self.below(node).iter().rev().copied().filter(continues);
        children.max_by_key(|&child| (self.is_bone[child], self.below(child).len()))
    }
}

/// The bone whose scale `node` holds, or else `node` itself.
fn scaled_bone(model: &Model, node: usize) -> usize {
    let own = &model.nodes[node];
    own.parent.filter(|_| own.name.ends_with(SCALE_HELPER)).unwrap_or(node)
}

/// Without a skin, any node may be a bone. With one, its joints and the nodes between them are, and
/// so is any node that a clip moves.
fn find_bones(model: &Model, order: &[usize]) -> Vec<bool> {
    let nodes = &model.nodes;
    let mut under_joint = vec![false; nodes.len()];
    for &(node, _) in model.skins.iter().flat_map(|skin| &skin.joints) {
        under_joint[node] = true;
        under_joint[scaled_bone(model, node)] = true;
    }
    let mut over_joint = under_joint.clone();
    for (&down, &up) in order.iter().zip(order.iter().rev()) {
        under_joint[down] |= nodes[down].parent.is_some_and(|parent| under_joint[parent]);
        if let Some(parent) = nodes[up].parent {
            over_joint[parent] |= over_joint[up];
        }
    }
    let may_be_bone = |node: usize| !blocky::carries_shape(&nodes[node].name);
    let mut is_bone: Vec<bool> = (0..nodes.len())
        .map(|node| match model.skins.is_empty() {
            true => may_be_bone(node),
            false => under_joint[node] && over_joint[node],
        })
        .collect();
    for track in model.animations.iter().flat_map(|animation| &animation.tracks) {
        is_bone[track.node] |=
            may_be_bone(track.node) && !matches!(track.values, Values::Expression(..));
    }
    is_bone
}
