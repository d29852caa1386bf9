//! Finds a humanoid's bones: from the file's VRM map, or else from names and structure.

use std::f32::consts::FRAC_PI_2;

use glam::Quat;
use indexmap::IndexMap;

use super::Skeleton;
use super::names::Side;

/// How the three bones of a limb are named: by VRM, and by riggers.
struct Limb {
    bones: [(&'static str, &'static [&'static str]); 3],
    /// What its top bone is called where nothing more exact is.
    plain: &'static [&'static str],
}

const ARM: Limb = Limb {
    bones: [
        ("UpperArm", &["upperarm", "uparm", "armupper", "bicep"]),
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

const FINGERS: [(&str, &[&str]); 5] = [
    ("Thumb", &["thumb"]),
    ("Index", &["index"]),
    ("Middle", &["middle", "mid"]),
    ("Ring", &["ring"]),
    ("Little", &["little", "pinky", "pinkie"]),
];

/// Nodes by their VRM 1.0 bone names, with `root` for a bone above the hips.
#[derive(Clone, Default)]
pub(crate) struct Humanoid(IndexMap<String, usize>);

impl Humanoid {
    /// `None` unless the rig stands upright on two legs and has two arms.
    pub fn of(skeleton: &Skeleton) -> Option<Self> {
        let declared = Self(skeleton.model.humanoid.iter().cloned().collect());
        let mut found = if declared.bone("hips").is_some() { declared } else { guess(skeleton)? };
        let above = skeleton.parent(found.bone("hips")?).filter(|&node| skeleton.is_bone(node));
        found.set("root", above);
        Some(found)
    }

    pub fn bone(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied()
    }

    /// The left and the right of a bone such as `UpperLeg`.
    pub fn pair(&self, name: &str) -> Option<[usize; 2]> {
        Some([self.bone(&format!("left{name}"))?, self.bone(&format!("right{name}"))?])
    }

    pub fn bones(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().map(|(name, &node)| (name.as_str(), node))
    }

    /// The turn from +Z to where it faces, in whole quarters.
    pub fn facing(&self, skeleton: &Skeleton) -> Quat {
        let Some([left, right]) = self.pair("UpperLeg") else { return Quat::IDENTITY };
        let across = skeleton.position(left) - skeleton.position(right);
        Quat::from_rotation_y((f32::atan2(-across.z, across.x) / FRAC_PI_2).round() * FRAC_PI_2)
    }

    fn set(&mut self, name: impl Into<String>, node: Option<usize>) {
        self.0.extend(node.map(|node| (name.into(), node)));
    }
}

fn guess(skeleton: &Skeleton) -> Option<Humanoid> {
    let mut found = Humanoid::default();
    for side in [Side::Left, Side::Right] {
        let search = Search { skeleton, side: Some(side) };
        let hand = search.limb(&ARM, &mut found)?;
        let foot = search.limb(&LEG, &mut found)?;
        let toes =
            foot.and_then(|foot| search.first(skeleton.below(foot), &["toe", "toes", "ball"]));
        found.set(format!("{}Toes", side.name()), toes);
        hand.into_iter().for_each(|hand| search.fingers(hand, side, &mut found));
    }
    let (arms, legs) = (found.pair("UpperArm")?, found.pair("UpperLeg")?);
    let chest = skeleton.fork(arms[0], arms[1])?;
    let hips = skeleton.fork(chest, skeleton.fork(legs[0], legs[1])?)?;
    let middle = |[a, b]: [usize; 2]| skeleton.position(a).midpoint(skeleton.position(b));
    if (middle(arms) - middle(legs)).normalize_or_zero().y < 0.7 {
        return None;
    }
    found.set("hips", Some(hips));
    for (side, arm) in ["left", "right"].into_iter().zip(arms) {
        found.set(format!("{side}Shoulder"), skeleton.parent(arm).filter(|&above| above != chest));
    }
    trunk(skeleton, hips, chest, &mut found);
    Some(found)
}

fn trunk(skeleton: &Skeleton, hips: usize, chest: usize, found: &mut Humanoid) {
    let spine = skeleton.chain(hips, chest);
    found.set("spine", spine.first().copied());
    found.set("chest", spine.get(spine.len() / 2).copied().filter(|_| spine.len() > 1));
    found.set("upperChest", spine.last().copied().filter(|_| spine.len() > 2));
    let search = Search { skeleton, side: None };
    let neck = search.first(skeleton.below(chest), &["neck"]);
    let head = search.first(skeleton.below(chest), &["head"]);
    found.set("neck", neck);
    found.set("head", head.or_else(|| skeleton.main_child(neck?)));
}

struct Search<'a> {
    skeleton: &'a Skeleton<'a>,
    side: Option<Side>,
}

impl Search<'_> {
    fn all(&self, among: &[usize], words: &[&str]) -> impl Iterator<Item = usize> {
        among.iter().copied().filter(move |&node| {
            let name = &self.skeleton.words[node];
            let on_this_side = self.side.is_none() || name.side() == self.side;
            let is_bone = self.skeleton.is_bone(node) && self.skeleton.is_body(node);
            is_bone && name.has(words) && on_this_side
        })
    }

    fn first(&self, among: &[usize], words: &[&str]) -> Option<usize> {
        self.all(among, words).next()
    }

    /// Records a limb, if there is one, and returns its last bone, if it has one.
    fn limb(&self, limb: &Limb, found: &mut Humanoid) -> Option<Option<usize>> {
        let (skeleton, [upper, lower, end]) = (self.skeleton, limb.bones);
        let top =
            self.first(&skeleton.order, upper.1).or(self.first(&skeleton.order, limb.plain))?;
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
        let either = Search { side: None, ..*self };
        for (finger, words) in FINGERS {
            let thumb = finger == "Thumb";
            let parts = match thumb {
                true => ["Metacarpal", "Proximal", "Distal"],
                false => ["Proximal", "Intermediate", "Distal"],
            };
            let in_palm = |&node: &usize| self.skeleton.words[node].has(&["metacarpal", "palm"]);
            let bones =
                either.all(self.skeleton.below(hand), words).filter(|n| thumb || !in_palm(n));
            for (part, node) in parts.into_iter().zip(bones) {
                found.set(format!("{}{finger}{part}", side.name()), Some(node));
            }
        }
    }
}
