//! Guesses the joints at the top of a part of the body, from the part's name.

use crate::import::analysis::humanoid::SIDES;
use crate::import::analysis::{Humanoid, Skeleton, Words, legs};
use crate::limits;

/// Names that a blueprint can use. Empty if the rig has no such part that can be named.
pub(super) fn tops(skeleton: &Skeleton, part: &str) -> Vec<String> {
    let words = Words::new(part);
    let side = SIDES.into_iter().find(|side| words.has(&[side])).unwrap_or("");
    let body = Humanoid::of(skeleton).unwrap_or_default();
    let called = |wanted: &[&str]| -> Vec<usize> {
        let fits = |&node: &usize| {
            let name = &skeleton.words[node];
            name.has(wanted) && (side.is_empty() || name.has(&[side, &side[..1]]))
        };
        skeleton.bones().filter(fits).collect()
    };
    // Any bone of a limb may hang from the root, so each is listed.
    let bones = |names: &[&str]| -> Vec<usize> {
        let sides = SIDES.into_iter().filter(|own| own.contains(side));
        let names = sides.flat_map(|side| names.iter().map(move |name| format!("{side}{name}")));
        names.filter_map(|name| body.bone(&name)).collect()
    };
    let arms = || bones(&["Shoulder", "UpperArm", "LowerArm", "Hand"]);
    let head = || {
        let known: Vec<usize> =
            ["neck", "head"].iter().filter_map(|name| body.bone(name)).collect();
        if known.is_empty() { called(&["neck", "head"]) } else { known }
    };
    let mut nodes: Vec<usize> = if words.has(&["arm", "arms"]) {
        arms()
    } else if words.has(&["lower", "leg", "legs"]) {
        let legs = legs(skeleton).into_iter().filter(|leg| leg.name.contains(side));
        legs.flat_map(|leg| [leg.hip, leg.ankle]).collect()
    } else if words.has(&["upper", "torso"]) && body.bone("hips").is_some() {
        // Thighs may hang beside the hips, or as in a 3ds Max Biped, from the first spine joint.
        let holds_no_leg =
            |&top: &usize| !bones(&["UpperLeg"]).iter().any(|&leg| skeleton.is_under(leg, top));
        let spine = ["spine", "chest", "upperChest"].into_iter().filter_map(|name| body.bone(name));
        let holds_arms = |&top: &usize| arms().iter().all(|&arm| skeleton.is_under(arm, top));
        let spine = body.bone("hips").filter(holds_arms).into_iter().chain(spine);
        spine.filter(holds_no_leg).chain(head()).chain(arms()).collect()
    } else if words.has(&["upper", "torso"]) {
        [head(), called(&["arm", "upperarm"])].concat()
    } else if words.has(&["head", "neck"]) {
        head()
    } else {
        let singular =
            words.iter().filter(|word| *word != side).map(|word| word.trim_end_matches('s'));
        called(&singular.collect::<Vec<_>>())
    };
    nodes.retain(|&node| skeleton.is_joint(node));
    let mut tops = Vec::<usize>::new();
    for node in nodes {
        if tops.len() < 2 * limits::LEGS && !tops.iter().any(|&top| skeleton.is_under(node, top)) {
            tops.push(node);
        }
    }
    tops.iter().map(|&node| joint_name(skeleton, node)).collect::<Option<_>>().unwrap_or_default()
}

/// The joint that a name stands for in a blueprint, unless there is none or there are several.
pub(super) fn joint(skeleton: &Skeleton, name: &str) -> Option<usize> {
    let mut named = skeleton
        .order
        .iter()
        .copied()
        .filter(|&node| skeleton.name(node) == name && skeleton.is_joint(node));
    named.next().filter(|_| named.next().is_none())
}

pub(super) fn joint_name(skeleton: &Skeleton, node: usize) -> Option<String> {
    let name = skeleton.name(node);
    (joint(skeleton, name) == Some(node) && !name.is_empty()).then(|| name.to_owned())
}
