//! A rig as a cooked file holds it.

use glam::Affine3A;

use super::Rig;
use crate::asset::Model;
use crate::asset::cooked::{Check, require};
use crate::limits;
use crate::math::Transform;

/// What a [`Rig`] takes from a model's vertices and keys, which a cooked file's outline lacks.
#[derive(Debug)]
pub(crate) struct StoredRig {
    /// Each joint's node.
    pub nodes: Vec<usize>,
    pub reach: Vec<f32>,
    pub posed: [usize; 3],
    pub diagonal: f32,
}

impl Rig {
    pub(crate) fn stored(&self) -> StoredRig {
        let Self { nodes, reach, posed, diagonal, .. } = self.clone();
        StoredRig { nodes, reach, posed, diagonal }
    }

    /// Undoes [`stored`](Self::stored), and checks it. The model must have passed its checks.
    pub(crate) fn of_stored(model: &Model, stored: StoredRig) -> Check<Self> {
        let StoredRig { nodes, reach, posed: [full, medium, low], diagonal } = &stored;
        let are_nested = [1, *low, *medium, *full, limits::JOINTS].is_sorted();
        require(
            are_nested && [nodes.len(), reach.len()] == [*full; 2],
            "its counts of joints are impossible",
        )?;
        let mut is_joint = vec![false; model.nodes.len()];
        for (joint, &node) in nodes.iter().enumerate() {
            let own = model.nodes.get(node).ok_or("a joint's node does not exist")?;
            // Every detail poses the roots.
            let is_placed = own.parent.map_or(joint < *low, |parent| is_joint[parent]);
            require(is_placed && !is_joint[node], "its joints are out of order")?;
            is_joint[node] = true;
        }
        let locals: Vec<Transform> = model.nodes.iter().map(|node| node.rest).collect();
        let matrices = model.scene_matrices(&locals);
        let are_sound = locals.iter().all(|local| local.rotation.is_normalized())
            && matrices.iter().all(Affine3A::is_finite)
            && reach.iter().all(|&reach| reach >= 0.0)
            && diagonal.is_finite()
            && *diagonal > 0.0;
        require(are_sound, "its rest pose is impossible")?;
        Ok(Self::assemble(model, &model.parents_first(), &matrices, stored))
    }
}
