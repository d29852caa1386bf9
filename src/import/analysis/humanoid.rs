//! A humanoid's bones under their VRM 1.0 names, and what its rest pose is like.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use indexmap::IndexMap;

use super::{Skeleton, bones};
use crate::math::rotation_about;

pub(crate) const SIDES: [&str; 2] = ["left", "right"];
/// From the bottom up.
pub(crate) const TRUNK: [&str; 6] = ["hips", "spine", "chest", "upperChest", "neck", "head"];
pub(crate) const FINGERS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Little"];

/// The names of a finger's bones, from the hand outward.
pub(crate) fn finger_parts(finger: &str) -> [&'static str; 3] {
    match finger {
        "Thumb" => ["Metacarpal", "Proximal", "Distal"],
        _ => ["Proximal", "Intermediate", "Distal"],
    }
}

/// Nodes by their VRM 1.0 bone names, with `root` for a bone above the hips.
#[derive(Clone, Default)]
pub(crate) struct Humanoid(pub(super) IndexMap<String, usize>);

impl Humanoid {
    /// `None` unless the rig stands upright on two legs and has two arms.
    pub fn of(skeleton: &Skeleton) -> Option<Self> {
        Self::in_any_pose(skeleton).filter(|body| body.is_upright(skeleton))
    }

    /// The bones of the file's VRM map, or else those that names and structure suggest.
    pub fn in_any_pose(skeleton: &Skeleton) -> Option<Self> {
        let declared = Self(skeleton.model.humanoid.iter().cloned().collect());
        let mut found = if is_declared(skeleton) { declared } else { bones::guess(skeleton)? };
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

    /// The top of the spine, or the hips if there is no spine.
    pub fn top_of_spine(&self) -> Option<usize> {
        TRUNK[..4].iter().rev().find_map(|name| self.bone(name))
    }

    /// Each bone below the hips with the bone that it is joined to in a body, joined ones first.
    /// The rig's own hierarchy may differ: Rigify's limbs can hang from the root.
    pub fn joins(&self) -> Vec<(usize, usize)> {
        let mut joins = Vec::new();
        let mut add = |mut above: Option<usize>, prefix: &str, names: &[&str]| {
            for node in names.iter().filter_map(|name| self.bone(&format!("{prefix}{name}"))) {
                joins.extend(above.filter(|&above| above != node).map(|above| (node, above)));
                above = Some(node);
            }
            above
        };
        add(None, "", &TRUNK);
        for side in SIDES {
            add(self.bone("hips"), side, &["UpperLeg", "LowerLeg", "Foot", "Toes"]);
            let hand =
                add(self.top_of_spine(), side, &["Shoulder", "UpperArm", "LowerArm", "Hand"]);
            for finger in FINGERS {
                add(hand, &format!("{side}{finger}"), &finger_parts(finger));
            }
        }
        joins
    }

    /// From the left hip through the knee to the ankle.
    pub fn leg_length(&self, skeleton: &Skeleton) -> Option<f32> {
        let (hip, ankle) = (self.bone("leftUpperLeg")?, self.bone("leftFoot")?);
        let knee = self.bone("leftLowerLeg").unwrap_or(hip);
        Some(skeleton.distance(hip, knee) + skeleton.distance(knee, ankle))
    }

    /// From between the thighs to between the arms.
    pub fn trunk(&self, skeleton: &Skeleton) -> Option<Vec3> {
        Some(skeleton.midpoint(self.pair("UpperArm")?) - skeleton.midpoint(self.pair("UpperLeg")?))
    }

    /// A VRM is taken at its word.
    pub fn is_upright(&self, skeleton: &Skeleton) -> bool {
        let is_vertical = |trunk: Vec3| trunk.normalize_or_zero().y >= 0.7;
        is_declared(skeleton) || self.trunk(skeleton).is_some_and(is_vertical)
    }

    /// Whether its left side mirrors its right, as in a rest pose and in few frames of a clip.
    pub fn is_symmetric(&self, skeleton: &Skeleton) -> bool {
        let Some((thighs, trunk)) = self.pair("UpperLeg").zip(self.trunk(skeleton)) else {
            return false;
        };
        let tolerance = 0.04 * (trunk.length() + self.leg_length(skeleton).unwrap_or(0.0));
        let (left, middle) = (skeleton.direction(thighs[1], thighs[0]), skeleton.midpoint(thighs));
        let mirrors = |[a, b]: [usize; 2]| {
            let point = skeleton.position(a);
            let mirrored = point - 2.0 * (point - middle).dot(left) * left;
            mirrored.distance(skeleton.position(b)) < tolerance
        };
        let limbs = ["UpperArm", "LowerArm", "Hand", "LowerLeg", "Foot"];
        let pairs = limbs.into_iter().filter_map(|name| self.pair(name));
        pairs.chain(self.bone("head").map(|head| [head; 2])).all(mirrors)
    }

    /// The turn from +Z to where it faces. That is in whole quarters unless it is symmetric, since
    /// a pose may turn the hips.
    pub fn facing(&self, skeleton: &Skeleton) -> Quat {
        let Some([left, right]) = self.pair("UpperLeg") else { return Quat::IDENTITY };
        let across = skeleton.position(left) - skeleton.position(right);
        let angle = libm::atan2f(-across.z, across.x);
        let rounded = (angle / FRAC_PI_2).round() * FRAC_PI_2;
        let is_exact = (angle - rounded).abs() > 0.1 && self.is_symmetric(skeleton);
        rotation_about(Vec3::Y, if is_exact { angle } else { rounded })
    }

    pub(super) fn set(&mut self, name: impl Into<String>, node: Option<usize>) {
        self.0.extend(node.map(|node| (name.into(), node)));
    }
}

/// Whether the file names its bones, as a VRM does.
pub(crate) fn is_declared(skeleton: &Skeleton) -> bool {
    skeleton.model.humanoid.iter().any(|(name, _)| name == "hips")
}
