//! Joints that the host places itself.

use glam::Quat;

use super::Subject;
use crate::asset::{Extent, Extents, JointId, Space};
use crate::graph::compiled::Graph;
use crate::graph::compiled::procedural::{OverrideState, Overrides};
use crate::graph::options::OverrideSpace;
use crate::graph::words;
use crate::program::ProgramBuilder;
use crate::{Placement, Transform};

/// Returns whether some step lets the host place `joint`.
pub(crate) fn place(
    graph: &Graph,
    own: &mut [u32],
    joint: JointId,
    to: Transform,
    weight: f32,
) -> bool {
    let Transform { translation, rotation, scale } = to;
    let placed = OverrideState { weight, translation, rotation: rotation.to_array(), scale };
    let mut listed = graph.procedural.overrides().flat_map(|step| &step.joints);
    listed.find(|listed| listed.0 == joint).map(|&(_, at)| words::write(own, at, placed)).is_some()
}

/// Each joint that has weight, with its target in the model's or its parent's space.
fn targets(
    step: &Overrides,
    own: &[u32],
    drawn: Placement,
) -> impl Iterator<Item = (JointId, Transform, f32)> {
    let placed =
        step.joints.iter().map(|&(joint, at)| (joint, words::read::<OverrideState>(own, at)));
    placed.filter(|(_, placed)| placed.weight > 0.0).filter_map(move |(joint, placed)| {
        let OverrideState { weight, mut translation, rotation, scale } = placed;
        let mut rotation = Quat::from_array(rotation);
        if step.space == OverrideSpace::World {
            translation = drawn.rotation.conjugate() * (translation - drawn.position) / drawn.scale;
            rotation = drawn.rotation.conjugate() * rotation;
        }
        let target = Transform { translation, rotation: rotation.normalize(), scale };
        target.is_finite().then_some((joint, target, weight))
    })
}

pub(super) fn emit(
    step: &Overrides,
    own: &[u32],
    weight: f32,
    drawn: Placement,
    pose: &mut ProgramBuilder,
) {
    let space = if step.space == OverrideSpace::Local { Space::Local } else { Space::Mesh };
    for (joint, target, own_weight) in targets(step, own, drawn) {
        pose.override_joint(joint, target, space, weight * own_weight);
    }
}

/// Adds to `so_far` how far overridden joints can take a character beyond its `extents`.
pub(crate) fn override_overshoot(
    subject: &Subject,
    extents: &Extents,
    mut so_far: Option<Extent>,
) -> Option<Extent> {
    let Subject { graph, state, placement, .. } = *subject;
    let (own, drawn) = (super::own(graph, state.words), super::drawn(graph, state, placement));
    for step in graph.procedural.overrides() {
        let before = so_far.unwrap_or_default().distance;
        for (joint, target, _) in targets(step, own, drawn) {
            let (sum, distance) = (so_far.get_or_insert_default(), target.translation.length());
            if step.space == OverrideSpace::Local {
                let usual = graph.asset.ranges[joint.index()].scale();
                sum.scale *= (target.scale.abs().max_element() / usual).max(1.0);
                sum.distance += distance * extents.above(graph.asset.rig(), joint).scale;
            } else {
                sum.distance = sum.distance.max(before + distance);
            }
        }
    }
    so_far
}
