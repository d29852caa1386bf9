//! What procedural steps of all types have in common, and the smallest useful step of each type.

use super::joints::nameable;
use super::references::fresh_name;
use crate::asset::Rig;
use crate::blueprint::{Blueprint, Legs, Number, Overrides, PoseStep, Reach, Turn};

pub fn type_name(step: &PoseStep) -> &'static str {
    match step {
        PoseStep::Legs(_) => "legs",
        PoseStep::Twist(_) => "twist",
        PoseStep::Gaze(_) => "gaze",
        PoseStep::Override(_) => "override",
        PoseStep::Reach(_) => "reach",
    }
}

pub fn name(step: &PoseStep) -> &str {
    let (PoseStep::Legs(Legs { name, .. })
    | PoseStep::Twist(Turn { name, .. })
    | PoseStep::Gaze(Turn { name, .. })
    | PoseStep::Override(Overrides { name, .. })
    | PoseStep::Reach(Reach { name, .. })) = step;
    name.as_deref().unwrap_or(type_name(step))
}

pub fn rename(step: &mut PoseStep, new: &str) {
    let own = (new != type_name(step)).then(|| new.to_owned());
    let (PoseStep::Legs(Legs { name, .. })
    | PoseStep::Twist(Turn { name, .. })
    | PoseStep::Gaze(Turn { name, .. })
    | PoseStep::Override(Overrides { name, .. })
    | PoseStep::Reach(Reach { name, .. })) = step;
    *name = own;
}

/// What the layout calls a step's card.
pub fn key(name: &str) -> String {
    format!("@step {name}")
}

/// A few words on what it does.
pub fn summary(step: &PoseStep) -> String {
    match step {
        PoseStep::Legs(legs) if legs.stride.is_some() => "ground and stride".into(),
        PoseStep::Legs(_) => "ground".into(),
        PoseStep::Twist(turn) | PoseStep::Gaze(turn) => {
            turn.target.as_ref().map_or("by angles".into(), |target| format!("to {target}"))
        }
        PoseStep::Override(own) => own.joints.as_slice().join(", "),
        PoseStep::Reach(reach) => {
            format!(
                "to {}",
                reach.socket.as_ref().or(reach.target.as_ref()).map_or("", |goal| goal)
            )
        }
    }
}

/// Three joints in a chain. It ends in one that is called `end`, if the rig has such a joint.
pub fn some_limb(rig: &Rig, end: &str) -> [String; 3] {
    let ends = || nameable(rig).filter(|&joint| rig.lineage(Some(joint)).nth(2).is_some());
    let is_called = |&joint: &_| rig.name(joint).to_lowercase().contains(end);
    let mut chain = rig.lineage(ends().find(is_called).or_else(|| ends().last()));
    let mut limb = [(); 3].map(|()| chain.next().map_or("", |joint| rig.name(joint)).to_owned());
    limb.reverse();
    limb
}

/// One of each type. `point` is an expression for a point of the world.
pub fn starters(rig: &Rig, point: String) -> [PoseStep; 5] {
    let turn = Turn { yaw: Some(Number::default()), ..Turn::default() };
    let joints = nameable(rig).next().map(|joint| rig.name(joint).into()).unwrap_or_default();
    [
        PoseStep::Legs(Legs::default()),
        PoseStep::Twist(turn.clone()),
        PoseStep::Gaze(turn),
        PoseStep::Reach(Reach { target: Some(point), ..Reach::new(some_limb(rig, "hand")) }),
        PoseStep::Override(Overrides { joints, ..Overrides::default() }),
    ]
}

/// Adds a step last, under a name that no other has, and gives its index.
pub fn add(blueprint: &mut Blueprint, mut step: PoseStep) -> usize {
    let is_taken = |new: &str| blueprint.steps.iter().any(|other| name(other) == new);
    let new = fresh_name(type_name(&step), is_taken);
    rename(&mut step, &new);
    blueprint.steps.push(step);
    blueprint.steps.len() - 1
}
