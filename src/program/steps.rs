//! Writes and checks the procedural instructions of a program. Each changes the top pose.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::encoding::{Head, Instructions, PackedDecay, PackedFooting, PackedTurn};
use super::inertia::decay_weights;
use super::{InertialOffsets, Needs, Plane, ProgramBuilder, mixed_strides};
use crate::asset::{JointId, LegsId};
use crate::math::is_rotation;

/// What feet are planted on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Ground<'a> {
    /// The model's own ground plane, as its clips assume.
    #[default]
    Flat,
    /// The frame's [`HeightField`](super::HeightField). Flat if it has none.
    Field,
    /// A plane for each leg, in the order the legs were given.
    Planes(&'a [Plane]),
}

/// How one IK step places the feet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Footing<'a> {
    /// What they stand on.
    pub ground: Ground<'a>,
    /// How far they adapt to it, from 0 to 1.
    pub weight: f32,
    /// Multiplies the ground that they cover along `heading`. Any but 1 needs
    /// [`AssetBuilder::measure_strides`](crate::asset::AssetBuilder::measure_strides).
    pub stride_scale: f32,
    /// The direction of travel in model space. Its height is ignored.
    pub heading: Vec3,
}

impl<'a> Footing<'a> {
    /// Fully on `ground`, with the stride as animated.
    pub fn on(ground: Ground<'a>) -> Self {
        Self { ground, weight: 1.0, stride_scale: 1.0, heading: Vec3::Z }
    }
}

impl ProgramBuilder<'_> {
    /// Adds what is left of `offsets`, `elapsed` seconds after the switch. At most once a program.
    pub fn inertialize(&mut self, offsets: &Arc<InertialOffsets>, elapsed: f32) {
        let valid = self
            .require(offsets.asset == self.asset.id, "inertial offsets are not of this asset")
            && self.require(elapsed >= 0.0, "the time since a switch is negative or NaN")
            && self.require(self.program.offsets.is_none(), "it inertializes twice");
        if valid
            && elapsed < offsets.duration()
            && self.begin_step(Head::INERTIALIZE, Needs::INERTIA, None)
        {
            if offsets.scales {
                self.program.needs.features |= Needs::SCALES;
            }
            self.program.offsets = Some((self.program.words.len(), Arc::clone(offsets)));
            let [offset_weight, rate_weight] = decay_weights(elapsed, offsets.duration());
            self.program.morph_stack.add_offsets(&offsets.weights, offset_weight, rate_weight);
            self.operands(&[PackedDecay {
                offsets: offsets.digest as u32,
                offset_weight,
                rate_weight,
            }]);
        }
    }

    /// Turns each joint, with all below it, by a rotation about the model's axes.
    ///
    /// Along a chain the turns compound from the parent down: a joint under turns `a` and then `b`
    /// ends with the mesh rotation `a * b * before`.
    pub fn turn(&mut self, turns: &[(JointId, Quat)]) {
        let valid = self.require(
            turns.iter().all(|(_, turn)| is_rotation(*turn)),
            "a turn is not a unit quaternion",
        ) && self.require(
            turns.len() <= Head::MOST_COUNT as usize,
            "a step is over the limit of 1023 turns",
        );
        let last = turns.iter().map(|(joint, _)| *joint).max();
        if valid
            && last.is_some()
            && self.begin_step(Head::word(Head::TURN, turns.len(), 0), Needs::JOINT_STEPS, last)
        {
            let start = self.program.words.len();
            for &(joint, turn) in turns {
                self.operands(&[PackedTurn {
                    joint: joint.0.into(),
                    rotation: turn.normalize().to_array(),
                }]);
            }
            let packed: &mut [PackedTurn] =
                bytemuck::cast_slice_mut(&mut self.program.words[start..]);
            packed.sort_unstable_by_key(|turn| Reverse(turn.joint));
        }
    }

    /// Stretches the stride, and puts each ankle as high above the ground as it was animated.
    ///
    /// The pelvis sinks until every ankle is in reach, knees keep their planes, and soles take the
    /// ground's slope. The model's ground plane is y = 0.
    pub fn plant_feet(&mut self, legs: LegsId, footing: Footing) {
        let Some(&legs) = self.asset.legs.get(usize::from(legs.0)) else {
            return self.fail("legs are not of this asset");
        };
        let (ground, planes) = match footing.ground {
            Ground::Flat => (PackedFooting::FLAT, &[][..]),
            Ground::Field => (PackedFooting::FIELD, &[][..]),
            Ground::Planes(planes) => (PackedFooting::PLANES, planes),
        };
        let usable = footing.weight.is_finite()
            && (0.0..=100.0).contains(&footing.stride_scale)
            && footing.heading.is_finite();
        let (stretch, written) = (footing.stride_scale - 1.0, self.program.words.len());
        let head = Head::word(Head::FEET, legs.count, legs.pelvis.index());
        if self.require(usable, "a footing is not finite, or its stride scale is outside 0 to 100")
            && self.require(planes.iter().all(Plane::is_valid), "a foot's plane is not finite")
            && self.require(
                ground != PackedFooting::PLANES || planes.len() == legs.count,
                "each leg needs one plane",
            )
            && self.require(
                stretch == 0.0 || legs.strides.is_some(),
                "it scales the stride of legs whose strides were not measured",
            )
            && self.begin_step(head, Needs::FEET, Some(legs.last_joint))
        {
            self.program.reads_placement |= ground != PackedFooting::FLAT;
            self.operands(&[PackedFooting {
                legs: legs.address,
                ground,
                weight: footing.weight.clamp(0.0, 1.0),
                stretch,
            }]);
            self.operands(planes);
            if let Some(first) = legs.strides.filter(|_| stretch != 0.0) {
                self.shift_feet(first..first + legs.count, written, stretch, footing.heading);
            }
        }
    }

    /// Writes each leg's shift, for the pose that the first `written` words leave.
    fn shift_feet(&mut self, legs: Range<usize>, written: usize, stretch: f32, heading: Vec3) {
        let heading = heading.xz().normalize_or(Vec2::ZERO);
        // Legs nearly always come in pairs, which share a reading of the program.
        for leg in legs.clone().step_by(2) {
            let count = (legs.end - leg).min(2);
            let offsets = self.program.offsets.as_ref().map(|(_, offsets)| &**offsets);
            let instructions = Instructions::new(&self.program.words[..written]);
            let strides = mixed_strides(self.asset, [leg, leg + count - 1], instructions, offsets);
            let shifts = strides.map(|stride| heading * heading.dot(stride.shift(stretch)));
            for (leg, shift) in (leg..).zip(&shifts[..count]) {
                if self.program.moves() {
                    self.add_stride_motion(self.program.words.len(), leg, stretch, heading);
                }
                self.operands(&[*shift]);
            }
        }
    }

    /// Adds `weight` to what the clips give one of [`Asset::morph_targets`](crate::asset::Asset::morph_targets).
    pub fn morph(&mut self, target: usize, weight: f32) {
        let is_target = target < self.asset.morph_targets().len();
        self.add_weight(if is_target { target } else { usize::MAX }, weight);
    }

    /// The same for an index that counts on through the asset's expressions.
    pub(crate) fn add_weight(&mut self, index: usize, weight: f32) {
        let known = self.program.morph_stack.add(index, weight);
        self.require(known, "a morph target is not of this asset");
    }

    /// Writes a step's head. One that names joints reads their ancestors, which takes a round.
    pub(super) fn begin_step(
        &mut self,
        head: u32,
        feature: u8,
        last_joint: Option<JointId>,
    ) -> bool {
        self.close_push();
        let known = last_joint.is_none_or(|joint| joint.index() < self.asset.rig().len());
        let valid = self.require(self.depth() > 0, "a step needs a pose")
            && self.require(known, "a joint is not of this asset");
        if valid {
            self.program.words.push(head);
            self.program.needs.features |= feature;
            if let Some(joint) = last_joint {
                self.program.rounds.add(feature);
                self.program.least_detail =
                    self.program.least_detail.min(self.asset.rig().least_detail(joint));
            }
        }
        valid
    }
}
