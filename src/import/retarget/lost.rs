//! Warns of motion that finds no joint in the target.

use super::pairing::Pairing;
use crate::error::Diagnostic;
use crate::import::analysis::{Humanoid, Skeleton};
use crate::import::listed;

pub(super) const MEND: &str = "pair them with `joints = { theirs = \"ours\" }`";

/// A part without which a clip looks wrong at a glance.
struct Part {
    name: &'static str,
    /// Its VRM bones.
    bones: &'static [&'static str],
    /// What names it in a rig that is not known as a humanoid.
    words: &'static [&'static str],
}

const PARTS: [Part; 3] = [
    Part { name: "hips", bones: &["hips"], words: &["hips", "pelvis"] },
    Part { name: "spine", bones: &["spine", "chest", "upperChest"], words: &["spine"] },
    Part { name: "head", bones: &["head"], words: &["head"] },
];

impl Part {
    fn nodes(&self, rig: &Skeleton, body: Option<&Humanoid>) -> Vec<usize> {
        let is_named = |&node: &usize| rig.words[node].has(self.words) && rig.is_body(node);
        match body {
            Some(body) => self.bones.iter().filter_map(|name| body.bone(name)).collect(),
            None => rig.bones().filter(is_named).collect(),
        }
    }
}

/// One warning for each of the hips, the spine and the head that is lost, and one for the rest.
/// `unpaired` tells for each source node whether it has tracks that drive no target node.
pub(super) fn warnings(pairing: &Pairing, unpaired: &[bool]) -> Vec<Diagnostic> {
    let Pairing { from, to, sources, .. } = pairing;
    let (theirs, ours) = (Humanoid::in_any_pose(from), Humanoid::in_any_pose(to));
    let (targets, carried) = (pairing.targets(), pairing.carried());
    // An unpaired joint above a paired one, such as a spine's fourth, still turns what is below.
    let mut lost: Vec<bool> = (0..unpaired.len())
        .map(|n| unpaired[n] && (!carried[n] || !targets[n].is_empty()))
        .collect();
    let is_driven = |nodes: &[usize]| nodes.iter().any(|&node| sources[node].is_some());
    let limbs = ["UpperArm", "UpperLeg"].map(|name| ours.as_ref()?.pair(name));
    let moves_whole_body = limbs.iter().all(|pair| pair.is_some_and(|pair| is_driven(&pair)));
    let names = |rig: &Skeleton, nodes: &[usize]| {
        listed(&nodes.iter().map(|&node| rig.name(node)).collect::<Vec<_>>())
    };

    let mut warnings = Vec::new();
    for part in &PARTS {
        let (own, model) = (part.nodes(from, theirs.as_ref()), part.nodes(to, ours.as_ref()));
        let drives_nothing = own.iter().all(|&node| targets[node].is_empty());
        let cause = if drives_nothing && own.iter().any(|&node| unpaired[node]) {
            own.iter().for_each(|&node| lost[node] = false);
            format!(
                "the motion of its {}, {}, finds no joint in the model",
                part.name,
                names(from, &own)
            )
        } else if moves_whole_body && !model.is_empty() && !is_driven(&model) {
            format!("nothing in it drives the model's {}, {}", part.name, names(to, &model))
        } else {
            continue;
        };
        warnings.push(Diagnostic::new("", cause).with_mend(MEND));
    }
    let rest: Vec<usize> = (0..lost.len()).filter(|&node| lost[node]).collect();
    if !rest.is_empty() {
        let cause = format!("the model has no joint for its tracks of {}", names(from, &rest));
        warnings.push(Diagnostic::new("", cause));
    }
    warnings
}
