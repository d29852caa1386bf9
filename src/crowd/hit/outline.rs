//! Boxes around a character's capsules, and how to find them without solving its legs.
//!
//! Leg IK is most of the cost of a pose, and moves all but the legs only downwards. Most characters
//! that a ray comes near are clear of it by more than that.

use glam::{Affine3A, Vec2, Vec3A, Vec3Swizzles};

use super::shapes::Capsule;
use crate::asset::{DEEPEST_SINK, PackedLeg, STRAIGHTEST_LEG};
use crate::graph::compiled::procedural::{Capsules, REGIONS, Region};
use crate::program::Character;
use crate::program::encoding::{Feet, Instruction, PackedFooting, Step};

/// What is left between IK's ankle and its target by folding the knee no further, or by unlocking
/// it, as a share of the leg's length.
const MISS: f32 = 0.05;

/// The lowest and highest corner of a box for each [`Region`], along the world's axes and relative
/// to the character's position.
#[derive(Clone, Copy, Debug)]
pub(in crate::crowd) struct Outline(pub(super) [[Vec3A; 2]; REGIONS]);

impl Outline {
    const EMPTY: Self = Self([[Vec3A::MAX, Vec3A::MIN]; REGIONS]);

    #[inline(always)]
    fn add(&mut self, region: Region, [from, to]: [Vec3A; 2], radius: f32) {
        let [min, max] = &mut self.0[region as usize];
        *min = min.min(from.min(to) - radius);
        *max = max.max(from.max(to) + radius);
    }

    /// The boxes around the `posed` capsules of a kind.
    pub(super) fn around(capsules: &Capsules, posed: &[Capsule]) -> Self {
        let mut outline = Self::EMPTY;
        for (capsule, posed) in capsules.all.iter().zip(posed).filter(|own| own.1.radius > 0.0) {
            outline.add(capsule.region, [posed.from.into(), posed.to.into()], posed.radius);
        }
        outline
    }

    /// The character's feet step, if [`Self::before_planting`] can stand in for it.
    pub fn feet_to_skip<'a>(capsules: &Capsules, character: &Character<'a>) -> Option<Feet<'a>> {
        let rotation = character.placement.rotation;
        if !capsules.legs_are_separate || character.shears || rotation.x != 0.0 || rotation.z != 0.0
        {
            return None;
        }
        character.instructions.clone().fold(None, |found, instruction| match instruction {
            Instruction::Step(Step::Feet(feet)) => Some(feet),
            Instruction::Step(Step::Turn(_)) => found,
            _ => None,
        })
    }

    /// Boxes that hold the capsules once `feet` is applied, from the joints' `matrices` without it.
    pub fn before_planting(
        capsules: &Capsules,
        character: &Character,
        feet: Feet,
        matrices: &[Affine3A],
    ) -> Self {
        // How far capsules reach from the thighs and shins, and then from the ankles.
        let (mut outline, mut reach) = (Self::EMPTY, [0.0_f32; 2]);
        for capsule in &capsules.all {
            let matrix = &matrices[capsule.joint.index()];
            let [from, to] = capsule.ends;
            let ends = [matrix.transform_point3a(from.into()), matrix.transform_point3a(to.into())];
            // Nothing shears, so all axes are alike.
            let radius = capsule.radius * matrix.x_axis.length();
            let Some([upper, lower]) = capsule.leg_bone else {
                outline.add(capsule.region, ends, radius);
                continue;
            };
            let bone = [matrices[upper.index()].translation, matrices[lower.index()].translation];
            let furthest = squared_distance(ends[0], bone).max(squared_distance(ends[1], bone));
            let reach = &mut reach[usize::from(upper == lower)];
            *reach = reach.max(furthest.sqrt() + radius);
        }
        let mut sink = 0.0_f32;
        for (index, leg) in character.asset.legs_of(&character.asset.legs[0]).iter().enumerate() {
            let [hip, knee, ankle] = leg.joints();
            let joints = [hip, knee, ankle].map(|joint| matrices[joint.index()].translation);
            let target = highest_target(character, feet, index, leg, joints[2]);
            sink = sink.max(DEEPEST_SINK * outline.add_leg(joints, target, reach));
        }
        outline.0.iter_mut().for_each(|[min, _]| min.y -= sink);
        outline
    }

    /// Adds wherever a leg can be when it reaches for `target`, or for a point under that. Returns
    /// its length.
    fn add_leg(&mut self, [hip, knee, ankle]: [Vec3A; 3], target: Vec3A, reach: [f32; 2]) -> f32 {
        let (thigh, shin) = (hip.distance(knee), knee.distance(ankle));
        let length = thigh + shin;
        let miss = (thigh - shin).abs() + MISS * length;
        // An ankle that falls short is at the end of a nearly straight leg.
        let sideways = (target - hip).xz().length_squared();
        let drop = ((STRAIGHTEST_LEG * length).powi(2) - sideways).max(0.0).sqrt();
        let highest_ankle = target.y.max(hip.y - drop).min(hip.y + length);
        let highest_knee = (hip.y + thigh).min(highest_ankle + miss + shin).max(hip.y);
        let knees = [hip - thigh, (hip + thigh).with_y(highest_knee)];
        self.add(Region::Legs, knees, reach[0]);
        let ankles = [hip.with_y(hip.y - length), target.with_y(highest_ankle)];
        self.add(Region::Legs, ankles, miss + reach[0].max(reach[1]));
        length
    }
}

fn squared_distance(point: Vec3A, [from, to]: [Vec3A; 2]) -> f32 {
    let (offset, axis) = (point - from, to - from);
    let share = offset.dot(axis) / axis.length_squared();
    (offset - axis * if share > 0.0 { share.min(1.0) } else { 0.0 }).length_squared()
}

/// Where IK sends an upright character's ankle, or a point above that.
fn highest_target(
    character: &Character,
    feet: Feet,
    index: usize,
    leg: &PackedLeg,
    ankle: Vec3A,
) -> Vec3A {
    let placement = character.placement;
    let shift = feet.shifts.get(index).copied().unwrap_or(Vec2::ZERO) * placement.scale;
    let stepped = ankle + placement.rotation * Vec3A::new(shift.x, 0.0, shift.y);
    let under = placement.position + glam::Vec3::from(stepped).with_y(0.0);
    let height = match (feet.footing.ground, character.ground) {
        (PackedFooting::PLANES, _) => {
            let plane = feet.planes[index];
            (plane.point - under).dot(plane.normal) / plane.normal.y.max(0.05)
        }
        (PackedFooting::FIELD, Some(field)) => field.height_at(under.x, under.z) - under.y,
        _ => 0.0,
    };
    // A foot is lifted most on the steepest slope that it takes, of 45 degrees.
    let lift = (std::f32::consts::SQRT_2 - 1.0) * leg.foot_height.max(0.0) * placement.scale;
    stepped + Vec3A::Y * (height.max(0.0) + lift)
}
