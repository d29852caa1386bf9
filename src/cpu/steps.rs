//! The instructions that read a joint's ancestors. Both CPU evaluators run this code, and
//! `shaders/steps.wgsl` is its twin.

use glam::{Affine3A, Quat, Vec3};

use super::{feet, reach};
use crate::asset::{Asset, JointId, Rig, Space};
use crate::math::{Transform, nlerp};
use crate::program::Character;
use crate::program::encoding::{Combine, Layer, PackedCarrier, Step};

/// Squared lengths under this have no direction.
pub(super) const TINY: f32 = 1e-24;

/// A local pose, however it is laid out.
pub(super) trait Locals {
    fn local(&self, joint: JointId) -> Transform;
    fn set_local(&mut self, joint: JointId, local: Transform);
    fn rotation(&self, joint: JointId) -> Quat;
    fn set_rotation(&mut self, joint: JointId, rotation: Quat);
}

impl Locals for [Transform] {
    fn local(&self, joint: JointId) -> Transform {
        self[joint.index()]
    }

    fn set_local(&mut self, joint: JointId, local: Transform) {
        self[joint.index()] = local;
    }

    fn rotation(&self, joint: JointId) -> Quat {
        self[joint.index()].rotation
    }

    fn set_rotation(&mut self, joint: JointId, rotation: Quat) {
        self[joint.index()].rotation = rotation;
    }
}

pub(super) fn apply(step: Step, character: &Character, pose: &mut (impl Locals + ?Sized)) {
    let rig = character.asset.rig();
    match step {
        Step::Feet(feet) => feet::plant(feet, character, pose),
        Step::Reach(step) => reach::apply(step, character, pose),
        // Children come first, so each turn sees its ancestors as they were.
        Step::Turn(turns) => {
            for turn in turns {
                let joint = JointId(turn.joint as u16);
                pose.set_rotation(joint, turned(rig, pose, joint, Quat::from_array(turn.rotation)));
            }
        }
        Step::Override(joint, space, packed, carrier) => {
            let (local, mut target) = (pose.local(joint), packed.transform());
            if let Some(carrier) = carrier {
                target = carried(rig, pose, carrier).lerp(target, carrier.freedom);
            }
            if space == Space::Mesh {
                let parent = model_matrix(rig, pose, rig.parent(joint));
                target = Transform {
                    translation: into_space(
                        &parent,
                        target.translation - Vec3::from(parent.translation),
                    ),
                    rotation: mesh_rotation(rig, pose, rig.parent(joint)).conjugate()
                        * target.rotation,
                    scale: local.scale,
                };
            }
            let mut blended = local.lerp(target, packed.weight);
            if carrier.is_some() {
                let [from, to] = [local, target].map(|own| own.translation.length());
                let length = from + (to - from) * packed.weight;
                blended.translation = lengthened(blended.translation, length);
            }
            pose.set_local(joint, blended);
        }
    }
}

/// Where an override's target is in model space, if it goes with its carrier.
fn carried(rig: &Rig, pose: &(impl Locals + ?Sized), carrier: &PackedCarrier) -> Transform {
    let joint = Some(JointId(carrier.joint as u16));
    let (position, rotation) =
        (model_matrix(rig, pose, joint).translation, mesh_rotation(rig, pose, joint));
    Transform {
        translation: Vec3::from(position) + rotation * carrier.translation,
        rotation: rotation * Quat::from_array(carrier.rotation),
        scale: Vec3::ONE,
    }
}

/// A blend of two bones, brought back to `length`. It is at most doubled, so that a blend of
/// opposite bones does not jump as it passes through nothing.
fn lengthened(bone: Vec3, length: f32) -> Vec3 {
    let own = bone.length();
    bone * if length < 2.0 * own { length / own } else { 2.0 }
}

/// The product of a joint's ancestors' rotations and its own.
pub(super) fn mesh_rotation(
    rig: &Rig,
    pose: &(impl Locals + ?Sized),
    joint: Option<JointId>,
) -> Quat {
    rig.lineage(joint).fold(Quat::IDENTITY, |below, above| pose.rotation(above) * below)
}

pub(super) fn model_matrix(
    rig: &Rig,
    pose: &(impl Locals + ?Sized),
    joint: Option<JointId>,
) -> Affine3A {
    rig.lineage(joint)
        .fold(Affine3A::IDENTITY, |below, above| pose.local(above).to_affine() * below)
}

/// The local rotation that turns `joint` by `turn` about the model's axes.
fn turned(rig: &Rig, pose: &(impl Locals + ?Sized), joint: JointId, turn: Quat) -> Quat {
    turned_under(mesh_rotation(rig, pose, rig.parent(joint)), pose.rotation(joint), turn)
}

/// The same for a `local` rotation whose parent's mesh rotation is known.
#[inline(always)]
pub(super) fn turned_under(parent: Quat, local: Quat, turn: Quat) -> Quat {
    (parent.conjugate() * turn * parent * local).normalize()
}

/// A model-space vector in the axes of `space`, or zero if those have collapsed.
pub(super) fn into_space(space: &Affine3A, vector: Vec3) -> Vec3 {
    let [x, y, z] = [space.x_axis, space.y_axis, space.z_axis].map(Vec3::from);
    let determinant = x.dot(y.cross(z));
    let longest = x.length_squared().max(y.length_squared()).max(z.length_squared());
    if determinant.abs() <= 1e-6 * longest * longest.sqrt() + 1e-30 {
        return Vec3::ZERO;
    }
    Vec3::new(y.cross(z).dot(vector), z.cross(x).dot(vector), x.cross(y).dot(vector)) / determinant
}

pub(super) fn direction(vector: Vec3, otherwise: Vec3) -> Vec3 {
    if vector.length_squared() > TINY { vector.normalize() } else { otherwise }
}

/// The shortest turn from one direction to another, or none if they are opposite or undefined.
pub(super) fn arc(from: Vec3, to: Vec3) -> Quat {
    let (from, to) = (direction(from, Vec3::ZERO), direction(to, Vec3::ZERO));
    let turn = from.cross(to).extend(1.0 + from.dot(to));
    if turn.length_squared() > 1e-8 { Quat::from_vec4(turn.normalize()) } else { Quat::IDENTITY }
}

/// Each joint's mesh rotation in the base pose, in the layer, and in the result.
#[derive(Clone, Debug, Default)]
pub(super) struct MeshRotations(Vec<[Quat; 3]>);

impl MeshRotations {
    /// Blends the rotations of `upper` onto `base` in mesh space. `joints` come parents first.
    pub fn blend<P: Locals + ?Sized>(
        &mut self,
        asset: &Asset,
        layer: Layer,
        joints: impl Iterator<Item = JointId>,
        base: &mut P,
        upper: &P,
    ) {
        let (rig, mask) = (asset.rig(), layer.mask.map(|mask| asset.mask(mask)));
        self.0.resize(self.0.len().max(rig.len()), [Quat::IDENTITY; 3]);
        for joint in joints {
            let parent =
                rig.parent(joint).map_or([Quat::IDENTITY; 3], |parent| self.0[parent.index()]);
            let (local, masked) =
                (base.rotation(joint), mask.map_or(1.0, |mask| mask[joint.index()]));
            let before = parent[0] * local;
            // An additive clip's differences are in mesh space already.
            let above = if layer.combine == Combine::Cover {
                parent[1] * upper.rotation(joint)
            } else {
                upper.rotation(joint)
            };
            let after = match layer.combine {
                _ if masked == 0.0 => parent[2] * local,
                Combine::Cover => nlerp(before, above, layer.weight * masked),
                _ => nlerp(Quat::IDENTITY, above, layer.weight * masked) * before,
            };
            if masked > 0.0 {
                base.set_rotation(joint, (parent[2].conjugate() * after).normalize());
            }
            self.0[joint.index()] = [before, above, after];
        }
    }
}
