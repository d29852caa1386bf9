//! Writes and checks the instructions that blend joints toward transforms from the host.

use glam::Vec3;

use super::encoding::{Head, PackedCarrier, PackedOverride};
use super::{Needs, ProgramBuilder};
use crate::asset::{JointId, Space};
use crate::math::{Transform, is_rotation};

impl ProgramBuilder<'_> {
    /// Blends one joint toward `target`, which is how a ragdoll takes over.
    ///
    /// In mesh space the target's translation and rotation are in model space and its scale is
    /// ignored; give parents before their children. To blend several joints of one body part of the
    /// way, use [`override_joints`](Self::override_joints).
    pub fn override_joint(&mut self, joint: JointId, target: Transform, space: Space, weight: f32) {
        self.write_override(joint, target, space, weight, None);
    }

    /// Blends joints toward targets in model space, each by its weight, and keeps the bones between
    /// them at their lengths on the way. They must be sorted by joint.
    ///
    /// A joint blends toward the place that its target has on the nearest of these joints above it.
    /// One with more weight than that ancestor is drawn on to its own target, and is there at 1.
    pub fn override_joints(&mut self, targets: &[(JointId, Transform, f32)]) {
        let rig = self.asset.rig();
        let is_sorted = targets.is_sorted_by(|a, b| a.0 < b.0);
        let is_known = targets.last().is_none_or(|last| last.0.index() < rig.len());
        if !(self.require(is_sorted, "overridden joints are not sorted, or one is given twice")
            && self.require(is_known, "a joint is not of this asset"))
        {
            return;
        }
        for &(joint, target, weight) in targets {
            let placed = |above| {
                let found = targets.binary_search_by_key(&above, |own| own.0).ok()?;
                Some(&targets[found]).filter(|own| own.2 > 0.0)
            };
            let ancestor = rig.lineage(rig.parent(joint).filter(|_| weight < 1.0)).find_map(placed);
            let carrier = ancestor.map(|&(ancestor, above, carried)| {
                let to_ancestor = above.rotation.normalize().conjugate();
                PackedCarrier {
                    joint: ancestor.0.into(),
                    freedom: if weight > carried {
                        (weight - carried) / (1.0 - carried)
                    } else {
                        0.0
                    },
                    translation: to_ancestor * (target.translation - above.translation),
                    rotation: (to_ancestor * target.rotation).normalize().to_array(),
                }
            });
            let carrier = carrier.filter(|carrier| carrier.translation.is_finite());
            self.write_override(joint, target, Space::Mesh, weight, carrier);
        }
    }

    fn write_override(
        &mut self,
        joint: JointId,
        target: Transform,
        space: Space,
        weight: f32,
        carrier: Option<PackedCarrier>,
    ) {
        let usable = target.is_finite() && is_rotation(target.rotation) && weight.is_finite();
        let bits = Head::OVERRIDE | if space == Space::Mesh { Head::MESH_SPACE } else { 0 };
        let head = Head::word(bits, carrier.is_some().into(), joint.index());
        if self
            .require(usable, "an override is not finite, or its rotation is not a unit quaternion")
            && self.begin_step(head, Needs::JOINT_STEPS, Some(joint))
        {
            let Transform { translation, rotation, scale } = target;
            self.program.shears |=
                space == Space::Local && (scale != Vec3::splat(scale.x) || scale.x <= 0.0);
            if space == Space::Local && scale != Vec3::ONE {
                self.program.needs.features |= Needs::SCALES;
            }
            let (weight, rotation) = (weight.clamp(0.0, 1.0), rotation.normalize().to_array());
            self.operands(&[PackedOverride { weight, translation, rotation, scale }]);
            self.operands(carrier.as_slice());
        }
    }
}
