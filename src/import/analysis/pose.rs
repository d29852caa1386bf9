//! A skeleton in one pose: each node in its parent's space and in the scene's.

use glam::{Affine3A, Quat, Vec3};

use super::Skeleton;
use crate::asset::Animation;
use crate::math::Transform;

pub(crate) struct Pose<'a> {
    pub rig: &'a Skeleton<'a>,
    pub locals: Vec<Transform>,
    pub matrices: Vec<Affine3A>,
    /// The product of rotations, ignoring scale.
    pub rotations: Vec<Quat>,
}

impl<'a> Pose<'a> {
    pub fn rest(rig: &'a Skeleton) -> Self {
        let (matrices, rotations) = (rig.rest.clone(), rig.rest_rotations.clone());
        Self { rig, locals: rig.locals.clone(), matrices, rotations }
    }

    pub fn of_clip(rig: &'a Skeleton, clip: &Animation, time: f32) -> Self {
        let mut pose = Self { locals: clip.local_pose(&rig.model.nodes, time), ..Self::rest(rig) };
        rig.order.iter().for_each(|&node| pose.place(node));
        pose
    }

    /// The matrix and the rotation of a node's parent.
    pub fn above(&self, node: usize) -> (Affine3A, Quat) {
        match self.rig.parent(node) {
            Some(parent) => (self.matrices[parent], self.rotations[parent]),
            None => self.rig.above(node),
        }
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.matrices[node].translation.into()
    }

    /// Updates a node in scene space from its local transform. Its parent must be placed.
    pub fn place(&mut self, node: usize) {
        let ((matrix, rotation), local) = (self.above(node), self.locals[node]);
        self.matrices[node] = matrix * local.to_affine();
        self.rotations[node] = rotation * local.rotation;
    }

    /// Gives a node a rotation in scene space, and places it.
    pub fn turn_to(&mut self, node: usize, rotation: Quat) {
        self.locals[node].rotation = (self.above(node).1.inverse() * rotation).normalize();
        self.place(node);
    }

    /// Moves a placed node in scene space, unless its parent is scaled to nothing.
    pub fn move_to(&mut self, node: usize, position: Vec3) {
        let local = self.above(node).0.matrix3.inverse() * (position - self.position(node));
        if local.is_finite() {
            self.locals[node].translation += local;
            self.place(node);
        }
    }
}
