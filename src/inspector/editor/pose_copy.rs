//! Carries a pose from one asset to another of the same model, whatever clips the two have.

use std::sync::Arc;

use glam::Vec3;

use crate::asset::{Asset, JointId};
use crate::cpu::ReferenceMachine;
use crate::math::to_rodrigues;
use crate::program::{Character, InertialOffsets, Program, ProgramBuilder};

/// Begins a program for `asset` that has the joints and morph weights of `from`.
///
/// The pose is the rest pose with inertial offsets that have not begun to decay, so any evaluator
/// can draw it, for any number of joints.
pub fn begin_with<'a>(
    program: &'a mut Program,
    asset: &'a Asset,
    from: &Character,
) -> ProgramBuilder<'a> {
    let (rig, source) = (asset.rig(), from.asset.rig());
    let mut machine = ReferenceMachine::default();
    let locals = machine.run(from, &source.joints().collect::<Vec<_>>());
    // Joints are ordered by how much they move, which differs with the clips. Nodes are not.
    let twin = |joint: JointId| {
        let (twin, _) = source.anchor(rig.node(joint))?;
        (source.node(twin) == rig.node(joint) && source.name(twin) == rig.name(joint))
            .then_some(twin)
    };
    let joints = rig.joints().map(|joint| {
        let rest = rig.rest(joint);
        let local = twin(joint).map_or(rest, |twin| locals[twin.index()]);
        let turn = to_rodrigues((local.rotation * rest.rotation.inverse()).normalize());
        [
            local.translation - rest.translation,
            turn,
            local.scale - rest.scale,
            Vec3::ZERO,
            Vec3::ZERO,
            Vec3::ZERO,
        ]
    });
    let mut offsets = InertialOffsets::default();
    offsets.set(asset, 1.0, joints);

    let mut builder = program.begin(asset);
    builder.rest();
    builder.inertialize(&Arc::new(offsets), 0.0);
    let weights = from.morphs.targets.iter().map(|active| {
        let target = &from.asset.morph_targets()[active.morph as usize];
        ((target.node, target.index), active.weight)
    });
    let weights: rustc_hash::FxHashMap<_, _> = weights.collect();
    for (index, target) in asset.morph_targets().iter().enumerate() {
        let weight = weights.get(&(target.node, target.index)).copied().unwrap_or(0.0);
        builder.morph(index, weight - target.rest_weight);
    }
    builder
}
