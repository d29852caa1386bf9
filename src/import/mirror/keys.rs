//! The linear maps that turn the keys of one node into those of its twin.

use glam::{Mat3, Quat, Vec3};

use super::FLIP;
use crate::asset::{Interpolation, Key, Values, largest_scale, map_keys};
use crate::import::analysis::Skeleton;
use crate::math::Transform;

/// The directions of a node's axes in scene space, which may be left-handed, and their length.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    axes: Mat3,
    size: f32,
}

impl Frame {
    pub const SCENE: Self = Self { axes: Mat3::IDENTITY, size: 1.0 };

    pub fn of_all(rig: &Skeleton) -> Vec<Self> {
        let mut frames = vec![Self::SCENE; rig.order.len()];
        for &node in &rig.order {
            let above = rig.parent(node).map_or(Mat3::IDENTITY, |parent| frames[parent].axes);
            let Transform { rotation, scale, .. } = rig.locals[node];
            let axes = above
                * Mat3::from_quat(rotation.normalized())
                * Mat3::from_diagonal(scale.signum());
            frames[node] = Self { axes, size: largest_scale(&rig.rest[node]) };
        }
        frames
    }
}

/// Turns the keys of a node's twin into its own. The twin's rest pose becomes its own.
pub(super) struct KeyMap {
    /// From the space of the twin's parent to that of its own.
    shift: Mat3,
    /// The twin's translation at rest, and its own.
    rests: [Vec3; 2],
    /// What a rotation is multiplied by on the left and on the right.
    turns: [Quat; 2],
    pub scale: Mat3,
}

impl KeyMap {
    /// Takes the parent's frame and the rest transform of the twin, and then of the node.
    pub fn new([(their_parent, theirs), (parent, own)]: [(Frame, Transform); 2]) -> Self {
        let between = parent.axes.transpose() * Mat3::from_diagonal(FLIP) * their_parent.axes;
        let ratio = Some(their_parent.size / parent.size).filter(|ratio| ratio.is_normal());
        // A reflection is the negative of a rotation, and the signs on both sides of a key cancel.
        let before = Quat::from_mat3(&(between * between.determinant().signum())).normalize();
        let after = (before * theirs.rotation.normalized()).conjugate() * own.rotation.normalized();

        // Each axis takes the scale of those of the twin's that lie along it.
        let along = Mat3::from_quat(after.conjugate());
        let shares = Mat3::from_cols_array(&along.to_cols_array().map(|cosine| cosine * cosine));
        let gain = own.scale / (shares * theirs.scale.abs());
        let gain =
            if gain.is_finite() && own.scale != Vec3::ZERO { gain } else { own.scale.signum() };
        Self {
            shift: between * ratio.unwrap_or(1.0),
            rests: [theirs.translation, own.translation],
            turns: [before, after],
            scale: Mat3::from_diagonal(gain) * shares * Mat3::from_diagonal(theirs.scale.signum()),
        }
    }

    pub fn translation(&self, key: Vec3) -> Vec3 {
        self.rests[1] + self.shift * (key - self.rests[0])
    }

    pub fn rotation(&self, key: Quat) -> Quat {
        self.turns[0] * key * self.turns[1]
    }

    pub fn keys(&self, values: &mut Values, interpolation: Interpolation) {
        match values {
            Values::Translation(keys) => {
                map_keys(
                    interpolation,
                    keys,
                    |key| self.translation(key),
                    |slope| self.shift * slope,
                );
            }
            Values::Rotation(keys) => keys.iter_mut().for_each(|key| *key = self.rotation(*key)),
            Values::Scale(keys) => keys.iter_mut().for_each(|key| *key = self.scale * *key),
            Values::Morph(..) | Values::Expression(..) => {}
        }
    }
}
