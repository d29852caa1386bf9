//! Joints that the host places itself.

use glam::{Quat, Vec3};

use super::Subject;
use crate::asset::{Extent, Extents, JointId, Space};
use crate::graph::compiled::Graph;
use crate::graph::compiled::procedural::{Action, OverrideState, Overrides};
use crate::graph::options::OverrideSpace;
use crate::graph::words;
use crate::limits::{OVERRIDE_DISTANCE, OVERRIDE_SCALE, OVERRIDES};
use crate::program::ProgramBuilder;
use crate::{Placement, Transform};

/// Sets where a joint goes, in the step with this index among the overrides or else in the first
/// that lists the joint. An error is the cause of the refusal.
pub(crate) fn place(
    graph: &Graph,
    own: &mut [u32],
    (step, joint): (Option<usize>, JointId),
    to: Transform,
    weight: f32,
) -> Result<(), String> {
    let steps = graph.procedural.overrides().enumerate();
    let mut steps = steps.filter(|&(index, _)| step.is_none_or(|step| step == index));
    let listed = steps.find_map(|(_, step)| {
        step.joints.iter().find(|listed| listed.0 == joint).map(|&(_, at)| (step.space, at))
    });
    let Some((space, at)) = listed else {
        let steps =
            if step.is_some() { "the step does not list" } else { "no `override` step lists" };
        return Err(format!("{steps} a joint `{}`", graph.asset.rig().name(joint)));
    };
    let Transform { translation, rotation, scale } = to;
    if space != OverrideSpace::World && translation.abs().max_element() > OVERRIDE_DISTANCE {
        return Err(format!(
            "an override's translation is over the limit of {OVERRIDE_DISTANCE:e}"
        ));
    }
    let before: OverrideState = words::read(own, at);
    let state = match weight > 0.0 || graph.procedural.inertia.is_none() {
        true => OverrideState { weight, translation, rotation: rotation.to_array(), scale },
        false => OverrideState { weight: 0.0 - before.weight.abs(), ..before },
    };
    words::write(own, at, state);
    let grows = growth(graph, joint, scale) > 1.0;
    if scale.abs().max_element()
        > OVERRIDE_SCALE * graph.asset.ranges[joint.index()].scale().max(1.0)
        || (grows && space == OverrideSpace::Local && greatest_growth(graph, own) > OVERRIDE_SCALE)
    {
        words::write(own, at, before);
        return Err(format!(
            "overrides may scale a joint by {OVERRIDE_SCALE:e} at most, all together"
        ));
    }
    Ok(())
}

/// The weight that the host has given each joint, which is negative if it has just been let go.
pub(super) fn weights(step: &Overrides, own: &[u32]) -> impl Iterator<Item = f32> {
    step.joints.iter().map(|&(_, at)| words::read::<OverrideState>(own, at).weight)
}

/// Changes the negative weight of each joint that has just been let go.
pub(super) fn change_released(step: &Overrides, own: &mut [u32], change: impl Fn(f32) -> f32) {
    for &(_, at) in &step.joints {
        let state: OverrideState = words::read(own, at);
        if state.weight < 0.0 {
            words::write(own, at, OverrideState { weight: change(state.weight), ..state });
        }
    }
}

/// How many times larger than in its clips, or than 1, a local `scale` makes a joint.
fn growth(graph: &Graph, joint: JointId, scale: Vec3) -> f32 {
    (scale.abs().max_element() / graph.asset.ranges[joint.index()].scale().max(1.0)).max(1.0)
}

/// The greatest product of the growths of local overrides along any chain of joints.
fn greatest_growth(graph: &Graph, own: &[u32]) -> f32 {
    let local = || graph.procedural.overrides().filter(|step| step.space == OverrideSpace::Local);
    let grown = || {
        let states = local().flat_map(|step| &step.joints);
        let states = states.map(|&(joint, at)| (joint, words::read::<OverrideState>(own, at)));
        let active = states.filter(|(_, state)| state.weight > 0.0);
        active
            .map(|(joint, state)| (joint, growth(graph, joint, state.scale)))
            .filter(|own| own.1 > 1.0)
    };
    let down_to = |(joint, _): (JointId, f32)| {
        let above = grown().filter(|other| graph.asset.rig().is_under(joint, other.0));
        above.map(|(_, growth)| growth).product()
    };
    grown().map(down_to).fold(1.0, f32::max)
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
        // A character can be moved any distance away from a target in world space.
        let translation = translation.map(|part| part.clamp(-OVERRIDE_DISTANCE, OVERRIDE_DISTANCE));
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
    let placed =
        targets(step, own, drawn).map(|(joint, target, own)| (joint, target, weight * own));
    let mut placed = placed.peekable();
    if step.space == OverrideSpace::Local {
        placed
            .for_each(|(joint, target, own)| pose.override_joint(joint, target, Space::Local, own));
    } else if let Some(&first) = placed.peek() {
        let mut all = [first; OVERRIDES];
        let count = all.iter_mut().zip(placed).map(|(slot, own)| *slot = own).count();
        pose.override_joints(&all[..count]);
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
    let rig = graph.asset.rig();
    for pose_step in &graph.procedural.steps {
        let Action::Override(step) = &pose_step.action else { continue };
        let step_weight = super::weight(pose_step, own);
        if step_weight == 0.0 {
            continue;
        }
        let before = so_far.unwrap_or_default().distance;
        // On the way to their targets, carried joints swing about each other. No chain of them is
        // longer than the ways from the first target to each other one, there and back.
        let (mut spread, mut first, mut is_partial) = (0.0, None, false);
        for (joint, target, weight) in targets(step, own, drawn) {
            let (sum, distance) = (so_far.get_or_insert_default(), target.translation.length());
            if step.space == OverrideSpace::Local {
                let usual = graph.asset.ranges[joint.index()].scale();
                sum.scale *= (target.scale.abs().max_element() / usual).max(1.0);
                sum.distance += distance * extents.above(rig, joint).scale;
                continue;
            }
            sum.distance = sum.distance.max(before + distance);
            spread += target.translation.distance(*first.get_or_insert(target.translation));
            let weight = weight * step_weight;
            is_partial |= weight > 0.0 && weight < 1.0;
        }
        if let Some(sum) = so_far.as_mut().filter(|_| is_partial) {
            sum.distance += 2.0 * spread;
        }
    }
    so_far
}
