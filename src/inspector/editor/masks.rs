//! Changes a mask by the weights that its joints should have, and keeps as much as it can of how the
//! mask is written.

use super::joints::nameable;
use super::references::change_names;
use crate::asset::{JointId, Rig};
use crate::blueprint::{Blueprint, Mask, MaskJoints, Names};

/// The mask called `name`, with `"auto"` as it was measured for the `running` blueprint.
pub fn resolved(blueprint: &Blueprint, running: &Blueprint, name: &str) -> Option<Mask> {
    let mut mask = blueprint.masks.get(name)?.clone();
    if let Some(measured) = running.masks.get(name).filter(|_| mask.from.as_slice() == ["auto"]) {
        mask.from = measured.from.clone();
    }
    Some(mask)
}

/// Each joint's weight. Names that the rig lacks count for nothing.
pub fn weights(rig: &Rig, mask: &Mask) -> Vec<f32> {
    let find = |names: &[String]| names.iter().filter_map(|name| rig.find(name)).collect();
    let single = mask.weights.iter().filter_map(|(name, &weight)| Some((rig.find(name)?, weight)));
    let joints = MaskJoints {
        from: find(mask.from.as_slice()),
        alone: find(mask.joints.as_slice()),
        ends: find(mask.ramp.as_ref().map_or(&[], |ends| ends)),
        single: single.collect(),
        excluded: find(mask.exclude.as_slice()),
    };
    joints.weights(rig).0
}

/// Gives `joint` a weight, and with `is_branch`, all below it too.
pub fn set_weight(rig: &Rig, mask: &mut Mask, joint: JointId, is_branch: bool, weight: f32) {
    let is_set =
        |other: JointId| if is_branch { rig.is_under(other, joint) } else { other == joint };
    let mut wanted = weights(rig, mask);
    rig.joints().filter(|&own| is_set(own)).for_each(|own| wanted[own.index()] = weight);

    let stays = |name: &String| !rig.find(name).is_some_and(is_set);
    let mut cleared = mask.clone();
    change_names(&mut cleared.joints, |names| names.retain(stays));
    cleared.weights.retain(|name, _| stays(name));
    if is_branch {
        change_names(&mut cleared.from, |names| names.retain(stays));
        change_names(&mut cleared.exclude, |names| names.retain(stays));
        cleared.ramp.take_if(|[first, _]| !stays(first));
    }
    let (mut added, name) = (cleared.clone(), rig.name(joint).to_owned());
    let add = |names: &mut Names| change_names(names, |names| names.push(name.clone()));
    match (is_branch, weight) {
        _ if nameable(rig).all(|own| own != joint) => {}
        (true, 1.0) => add(&mut added.from),
        (true, 0.0) => add(&mut added.exclude),
        (false, 1.0) => add(&mut added.joints),
        _ => drop(added.weights.insert(name.clone(), weight)),
    }
    let fitting = [cleared, added].into_iter().find(|mask| weights(rig, mask) == wanted);
    *mask = fitting.unwrap_or_else(|| spelt_out(rig, &wanted));
}

/// Makes weight rise along the chain between two joints, which may be given in either order. Says
/// whether they are the ends of one.
pub fn set_ramp(rig: &Rig, mask: &mut Mask, mut ends: [JointId; 2]) -> bool {
    // Parents come first in a rig.
    ends.sort();
    let is_chain = rig.is_under(ends[1], ends[0])
        && nameable(rig).filter(|own| ends.contains(own)).count() == 2;
    if is_chain {
        // A mask with only `exclude` starts from the whole rig, which it would not with a ramp.
        if *mask == (Mask { exclude: mask.exclude.clone(), ..Mask::default() }) {
            *mask = spelt_out(rig, &weights(rig, mask));
        }
        let stays = |name: &String| !rig.find(name).is_some_and(|own| rig.is_under(ends[1], own));
        // An excluded joint on the chain or above it would hide the ramp.
        change_names(&mut mask.exclude, |names| names.retain(stays));
        mask.ramp = Some(ends.map(|end| rig.name(end).to_owned()));
    }
    is_chain
}

/// A mask with these weights that names whole branches where it can.
fn spelt_out(rig: &Rig, weights: &[f32]) -> Mask {
    let mut is_full: Vec<bool> = weights.iter().map(|&weight| weight == 1.0).collect();
    for joint in rig.joints().rev() {
        if let Some(parent) = rig.parent(joint) {
            is_full[parent.index()] &= is_full[joint.index()];
        }
    }
    let (mut mask, mut from, mut alone) = (Mask::default(), Vec::<JointId>::new(), Vec::new());
    for joint in nameable(rig) {
        match weights[joint.index()] {
            _ if from.iter().any(|&top| rig.is_under(joint, top)) => {}
            _ if is_full[joint.index()] => from.push(joint),
            1.0 => alone.push(joint),
            0.0 => {}
            weight => drop(mask.weights.insert(rig.name(joint).into(), weight)),
        }
    }
    for (names, joints) in [(&mut mask.from, from), (&mut mask.joints, alone)] {
        change_names(names, |names| names.extend(joints.iter().map(|&own| rig.name(own).into())));
    }
    mask
}
