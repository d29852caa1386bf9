//! Guesses the joints at the top of a part of the body, from the part's name.

use crate::import::analysis::{Humanoid, Skeleton, Words, bare_name, legs};
use crate::limits;

/// Names that a blueprint can use. Empty if the rig has no such part that can be named.
pub(super) fn tops(skeleton: &Skeleton, part: &str) -> Vec<String> {
    let words = Words::new(part);
    let side = ["left", "right"].into_iter().find(|side| words.has(&[side])).unwrap_or("");
    let body = Humanoid::of(skeleton).unwrap_or_default();
    let called = |wanted: &[&str]| -> Vec<usize> {
        let fits = |&node: &usize| {
            let name = Words::new(bare_name(skeleton.name(node)));
            skeleton.is_bone(node)
                && name.has(wanted)
                && (side.is_empty() || name.has(&[side, &side[..1]]))
        };
        skeleton.order.iter().copied().filter(fits).collect()
    };
    let mut nodes: Vec<usize> = if words.has(&["arm", "arms"]) {
        let arms = ["left", "right"].into_iter().filter(|arm| arm.contains(side));
        let top =
            |arm| body.bone(&format!("{arm}Shoulder")).or(body.bone(&format!("{arm}UpperArm")));
        arms.filter_map(top).collect()
    } else if words.has(&["lower", "leg", "legs"]) {
        let legs = legs(skeleton).into_iter().filter(|leg| leg.name.contains(side));
        legs.flat_map(|leg| [leg.hip, leg.ankle]).collect()
    } else if words.has(&["upper", "torso"]) && body.bone("spine").is_some() {
        body.bone("spine").into_iter().collect()
    } else if words.has(&["upper", "torso", "head", "neck"]) {
        let declared = body.bone("neck").or(body.bone("head"));
        declared.map_or_else(|| called(&["neck", "head"]), |top| vec![top])
    } else {
        let singular =
            words.iter().filter(|word| *word != side).map(|word| word.trim_end_matches('s'));
        called(&singular.collect::<Vec<_>>())
    };
    // Parents come first, so each joint under another follows it.
    nodes.dedup_by(|&mut later, &mut top| skeleton.is_under(later, top));
    nodes.truncate(2 * limits::LEGS);
    nodes.iter().map(|&node| joint_name(skeleton, node)).collect::<Option<_>>().unwrap_or_default()
}

/// The joint that a name stands for in a blueprint, unless there is none or there are several.
pub(super) fn joint(skeleton: &Skeleton, name: &str) -> Option<usize> {
    let in_rig = |node: usize| {
        skeleton.is_bone(node) || skeleton.below(node).iter().any(|&n| skeleton.is_bone(n))
    };
    let mut named =
        skeleton.order.iter().copied().filter(|&node| skeleton.name(node) == name && in_rig(node));
    named.next().filter(|_| named.next().is_none())
}

pub(super) fn joint_name(skeleton: &Skeleton, node: usize) -> Option<String> {
    let name = skeleton.name(node);
    (joint(skeleton, name) == Some(node) && !name.is_empty()).then(|| name.to_owned())
}
