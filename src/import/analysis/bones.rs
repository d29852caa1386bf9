//! Guesses a humanoid's bones from names and structure, in whatever pose the rig was saved.

use glam::Vec3;

use super::humanoid::{FINGERS, SIDES, finger_parts};
use super::names::{Side, bare_name};
use super::{Humanoid, Skeleton};

/// How the three bones of a limb are named: by VRM, and by riggers.
struct Limb {
    bones: [(&'static str, &'static [&'static str]); 3],
    /// What its top bone is called where nothing more exact is.
    plain: &'static [&'static str],
}

const ARM: Limb = Limb {
    bones: [
        ("UpperArm", &["upperarm", "uparm", "armupper", "bicep", "shldr"]),
        ("LowerArm", &["lowerarm", "forearm", "lowarm", "armlower", "elbow"]),
        ("Hand", &["hand", "wrist", "fist"]),
    ],
    plain: &["arm"],
};

const LEG: Limb = Limb {
    bones: [
        ("UpperLeg", &["upperleg", "upleg", "legupper", "thigh"]),
        ("LowerLeg", &["lowerleg", "lowleg", "leglower", "calf", "shin", "knee"]),
        ("Foot", &["foot", "ankle"]),
    ],
    plain: &["leg", "hip"],
};

/// For each of [`FINGERS`].
const FINGER_WORDS: [&[&str]; 5] =
    [&["thumb"], &["index"], &["middle", "mid"], &["ring"], &["little", "pinky", "pinkie"]];
const HIPS_WORDS: [&str; 3] = ["hips", "hip", "pelvis"];

pub(super) fn guess(skeleton: &Skeleton) -> Option<Humanoid> {
    // Rigify exports its controls under the names of the body, beside the `DEF-` bones.
    let deform_only = skeleton.bones().filter(|&node| is_deform(skeleton, node)).count() >= 8;
    let anywhere = Search { skeleton, side: None, deform_only };
    let mut found = Humanoid::default();
    for side in [Side::Left, Side::Right] {
        let search = Search { side: Some(side), ..anywhere };
        let hand = search.limb(&ARM, &mut found)?;
        let foot = search.limb(&LEG, &mut found)?;
        let toes =
            foot.and_then(|foot| search.first(skeleton.below(foot), &["toe", "toes", "ball"]));
        // A name such as `Toe0Nub` marks the tip of a toe whose joint is called something else.
        let toes = toes.map(|toes| {
            let joint = skeleton.parent(toes).filter(|&above| Some(above) != foot);
            joint.filter(|_| search.is_named(toes, &["nub", "end"])).unwrap_or(toes)
        });
        found.set(format!("{}Toes", side.name()), toes);
        hand.into_iter().for_each(|hand| anywhere.fingers(hand, side, &mut found));
    }
    anywhere.trunk(&mut found)?;
    for side in [Side::Left, Side::Right] {
        let shoulder = Search { side: Some(side), ..anywhere }.shoulder(&found);
        found.set(format!("{}Shoulder", side.name()), shoulder);
    }
    Some(if has_swapped_sides(skeleton, &found) { with_sides_swapped(found) } else { found })
}

fn is_deform(skeleton: &Skeleton, node: usize) -> bool {
    skeleton.words[node].iter().next() == Some("def")
}

/// Whether the feet point backward, if the side that is named left is the left.
fn has_swapped_sides(skeleton: &Skeleton, body: &Humanoid) -> bool {
    let Some([left, right]) = body.pair("UpperLeg") else { return false };
    let agreement = |side: &str| {
        let bone = |name: &str| body.bone(&format!("{side}{name}"));
        let (knee, ankle) = (bone("LowerLeg").or(bone("UpperLeg"))?, bone("Foot")?);
        let forward = match bone("Toes") {
            Some(toes) => skeleton.direction(ankle, toes),
            None => {
                let foot = skeleton.vertex_bounds(ankle)?;
                2.0 * (foot.min.midpoint(foot.max) - skeleton.position(ankle)) / foot.diagonal()
            }
        };
        // The ankle's hinge points to the left in any pose.
        Some(forward.cross(skeleton.direction(knee, ankle)).dot(skeleton.direction(right, left)))
    };
    SIDES.into_iter().all(|side| agreement(side).is_some_and(|agreement| agreement < -0.2))
}

fn with_sides_swapped(body: Humanoid) -> Humanoid {
    let swap = |name: String| match (name.strip_prefix("left"), name.strip_prefix("right")) {
        (Some(bone), _) => format!("right{bone}"),
        (_, Some(bone)) => format!("left{bone}"),
        _ => name,
    };
    Humanoid(body.0.into_iter().map(|(name, node)| (swap(name), node)).collect())
}

#[derive(Clone, Copy)]
struct Search<'a> {
    skeleton: &'a Skeleton<'a>,
    side: Option<Side>,
    deform_only: bool,
}

impl Search<'_> {
    fn all(&self, among: &[usize], words: &[&str]) -> impl Iterator<Item = usize> {
        among.iter().copied().filter(move |&node| {
            let (skeleton, name) = (self.skeleton, &self.skeleton.words[node]);
            let on_this_side = self.side.is_none() || name.side() == self.side;
            let is_bone = skeleton.is_bone(node) && skeleton.is_body(node);
            let may_deform = !self.deform_only || is_deform(skeleton, node);
            is_bone && may_deform && on_this_side && name.has(words)
        })
    }

    fn first(&self, among: &[usize], words: &[&str]) -> Option<usize> {
        self.all(among, words).next()
    }

    fn is_named(&self, node: usize, words: &[&str]) -> bool {
        self.skeleton.words[node].has(words)
    }

    /// Records a limb, if there is one, and returns its last bone, if it has one.
    fn limb(&self, limb: &Limb, found: &mut Humanoid) -> Option<Option<usize>> {
        let (skeleton, [upper, lower, end]) = (self.skeleton, limb.bones);
        // Motion capture often names joints for what they are: a collar, a shoulder, an elbow.
        let above_middle = || skeleton.parent(self.first(&skeleton.order, lower.1)?);
        let top = self.first(&skeleton.order, upper.1).or(self.first(&skeleton.order, limb.plain));
        let top = top.filter(|&top| !self.is_named(top, lower.1)).or_else(above_middle)?;
        let next = |node, words| self.first(skeleton.below(node), words);
        let child = |node| skeleton.main_child(node).filter(|&child| skeleton.is_bone(child));
        let middle = next(top, lower.1).or(child(top));
        // Rigs exported with their IK keep the foot outside the leg.
        let last = next(middle.unwrap_or(top), end.1).or(self.first(&skeleton.order, end.1));
        let middle = middle.filter(|&middle| Some(middle) != last);
        let last = last.or(middle.and_then(child));
        for ((name, _), node) in limb.bones.into_iter().zip([Some(top), middle, last]) {
            found.set(format!("{}{name}", self.side?.name()), node);
        }
        Some(last)
    }

    fn fingers(&self, hand: usize, side: Side, found: &mut Humanoid) {
        for (finger, words) in FINGERS.into_iter().zip(FINGER_WORDS) {
            let is_phalanx = |&node: &usize| {
                let in_palm = finger != "Thumb" && self.is_named(node, &["metacarpal", "palm"]);
                !in_palm && !self.is_named(node, &["end", "nub"])
            };
            let bones = self.all(self.skeleton.below(hand), words).filter(is_phalanx);
            for (part, node) in finger_parts(finger).into_iter().zip(bones) {
                found.set(format!("{}{finger}{part}", side.name()), Some(node));
            }
        }
    }

    /// The arm's parent, or where the arm hangs from the root, a bone of that name.
    fn shoulder(&self, found: &Humanoid) -> Option<usize> {
        let skeleton = self.skeleton;
        let arm = found.bone(&format!("{}UpperArm", self.side?.name()))?;
        let is_free = |&node: &usize| {
            let is_in_trunk = found.top_of_spine().is_some_and(|top| skeleton.is_under(top, node));
            !is_in_trunk && !skeleton.is_under(node, arm) && found.bone("neck") != Some(node)
        };
        let parent = skeleton.lineage(arm).skip(1).find(|&node| skeleton.is_body(node));
        let parent = parent.filter(|&node| !self.deform_only || is_deform(skeleton, node));
        let is_own = |&node: &usize| {
            found
                .pair("UpperArm")
                .is_some_and(|arms| !arms.iter().all(|&arm| skeleton.is_under(arm, node)))
        };
        let named = || self.all(&skeleton.order, &["shoulder", "clavicle", "collar"]).find(is_free);
        parent.filter(is_free).filter(is_own).or_else(named)
    }

    fn trunk(&self, found: &mut Humanoid) -> Option<()> {
        let skeleton = self.skeleton;
        let (arms, legs) = (found.pair("UpperArm")?, found.pair("UpperLeg")?);
        let arms_meet = skeleton.common_ancestor(arms[0], arms[1]);
        // In a whole Rigify rig, the arms hang from a copy of the spine that deforms nothing.
        let arms_meet = arms_meet.filter(|&node| !self.deform_only || is_deform(skeleton, node));
        let top = self.top_of_trunk(arms_meet)?;
        let hips = self.hips(top, legs, found.leg_length(skeleton).unwrap_or(0.0))?;
        let line = skeleton.chain(hips, top);
        let chest = match arms_meet.filter(|&node| node != hips && skeleton.is_under(node, hips)) {
            // In a 3ds Max Biped, the clavicles hang from the neck.
            Some(neck) if self.is_named(neck, &["neck"]) => skeleton.parent(neck)?,
            Some(chest) => chest,
            None => self.chest_by_height(&line, arms, legs).unwrap_or(hips),
        };
        let mut spine = skeleton.chain(hips, chest);
        spine.retain(|&node| skeleton.is_body(node) || node == chest);
        found.set("hips", Some(hips));
        found.set("spine", spine.first().copied());
        found.set("chest", spine.get(spine.len() / 2).copied().filter(|_| spine.len() > 1));
        found.set("upperChest", spine.last().copied().filter(|_| spine.len() > 2));

        // In Rigify the neck and the head are the last joints of the spine.
        let is_past_chest = |node: &&usize| **node != chest && skeleton.is_under(**node, chest);
        let rest: Vec<usize> = line.iter().filter(is_past_chest).copied().collect();
        let unnamed = if self.is_named(top, &["spine"]) { &rest[..] } else { &[] };
        let neck = self.first(skeleton.below(chest), &["neck"]);
        let neck = neck.or(unnamed.first().copied().filter(|_| unnamed.len() > 1));
        let head = self.first(skeleton.below(chest), &["head"]).or(unnamed.last().copied());
        let head = head.or_else(|| skeleton.main_child(neck?));
        found.set("neck", neck);
        found.set("head", head.or_else(|| self.first(&skeleton.order, &["head"])));
        Some(())
    }

    /// The highest joint that is known to be in the trunk: the head, or else what comes nearest.
    fn top_of_trunk(&self, arms_meet: Option<usize>) -> Option<usize> {
        let skeleton = self.skeleton;
        let among = arms_meet.map_or(&skeleton.order[..], |node| skeleton.below(node));
        let is_real = |&node: &usize| !self.is_named(node, &["end"]);
        let spine = self.all(among, &["spine"]).filter(is_real).last();
        let named = [spine, self.first(among, &["neck"]), self.first(among, &["head"])];
        let candidates = [arms_meet].into_iter().chain(named).flatten();
        let spine_holds = |&node: &usize| spine.is_none_or(|spine| skeleton.is_under(node, spine));
        candidates.filter(spine_holds).max_by_key(|&node| skeleton.lineage(node).count())
    }

    /// The joint where the legs and the trunk meet, unless that is a root far from the thighs.
    fn hips(&self, top: usize, legs: [usize; 2], leg_length: f32) -> Option<usize> {
        let skeleton = self.skeleton;
        let away = |node: usize| skeleton.position(node).distance(skeleton.midpoint(legs));
        let legs_meet = skeleton.common_ancestor(legs[0], legs[1]);
        let all_meet = legs_meet.and_then(|node| skeleton.common_ancestor(node, top));
        if let Some(node) = all_meet {
            // In a 3ds Max Biped, the thighs hang from the spine.
            let pelvis = skeleton.parent(node).filter(|&above| self.is_named(above, &HIPS_WORDS));
            if let Some(pelvis) = pelvis.filter(|_| self.is_named(node, &["spine"])) {
                return Some(pelvis);
            }
            if self.is_named(node, &HIPS_WORDS) || away(node) <= 0.35 * leg_length {
                return Some(node);
            }
        }
        let below = skeleton.lineage(top).take_while(|&node| Some(node) != all_meet);
        let below: Vec<usize> = below.filter(|&node| skeleton.is_body(node)).collect();
        let nearest = below.iter().rev().copied().min_by(|&a, &b| away(a).total_cmp(&away(b)));
        let is_nearer = |&node: &usize| all_meet.is_none_or(|root| away(node) < 0.5 * away(root));
        self.all(&below, &HIPS_WORDS).last().or(nearest.filter(is_nearer)).or(all_meet)
    }

    /// For arms that do not hang from the trunk: the last joint of `line` below the shoulders.
    fn chest_by_height(&self, line: &[usize], arms: [usize; 2], legs: [usize; 2]) -> Option<usize> {
        let skeleton = self.skeleton;
        let trunk: Vec3 = skeleton.midpoint(arms) - skeleton.midpoint(legs);
        let is_in_back = |&&node: &&usize| {
            let share = (skeleton.position(node) - skeleton.midpoint(legs)).dot(trunk);
            let is_rigify_neck = bare_name(skeleton.name(node)).ends_with("spine.004")
                && line.iter().any(|&node| skeleton.name(node).ends_with("spine.006"));
            share < 0.95 * trunk.length_squared()
                && !is_rigify_neck
                && !self.is_named(node, &["neck", "head"])
        };
        line.iter().take_while(is_in_back).last().copied()
    }
}
