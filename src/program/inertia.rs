//! What an inertialized switch remembers: how the old pose differed from the new one.

use glam::{Vec3, Vec4};

use super::encoding::{PackedDecay, digest};
use crate::asset::{Asset, Extent, JointId, UNIT_SCALE_TOLERANCE};
use crate::math::{BLOCK, Transform, from_rodrigues};

/// The x, y and z of translation, rotation and scale. As many planes of rates follow.
pub(crate) const OFFSET_PLANES: usize = 9;

/// For each joint, the displayed pose's offset from the incoming one at a switch, and its rate.
///
/// [`Poser::capture`](crate::cpu::Poser::capture) measures them, and
/// [`ProgramBuilder::inertialize`](super::ProgramBuilder::inertialize) decays them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InertialOffsets {
    pub(crate) asset: u64,
    /// Of the contents, so that an evaluator knows which offsets it holds.
    pub(crate) digest: u64,
    duration: f32,
    /// Whether they change any joint's scale by more than rounding does.
    pub(crate) scales: bool,
    /// Planes of one number for each joint, padded to whole blocks. Rotations are Rodrigues parameters.
    pub(crate) planes: Vec<f32>,
    /// The offset and rate of each of the asset's strides.
    pub(crate) strides: Vec<[Vec4; 2]>,
    /// For each of the asset's morph targets and then its expressions, or empty if none has one.
    pub(crate) weights: Vec<WeightOffset>,
    /// The same for each of a graph's curves that moves morph targets.
    pub(crate) curves: Vec<WeightOffset>,
    /// How far they can take a pose beyond its clips: a distance to add, then a factor.
    pub(crate) overshoot: Extent,
}

/// How one morph weight differed across a switch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct WeightOffset {
    pub offset: f32,
    /// Its change a second.
    pub rate: f32,
}

impl WeightOffset {
    /// No morph target means anything past this weight.
    pub const LARGEST: f32 = 100.0;
    /// A weight that changes faster than this has met a step key, not a motion.
    const FASTEST: f32 = 40.0;

    /// Replaces `offsets` with one for each weight, or with none if all would be 0. A weight is given
    /// as displayed and as incoming, and then both again `ahead` seconds later.
    pub fn measure(weights: impl Iterator<Item = [f32; 4]>, ahead: f32, offsets: &mut Vec<Self>) {
        let within = |value: f32, most: f32| if value.abs() <= most { value } else { 0.0 };
        offsets.clear();
        offsets.extend(weights.map(|[shown, incoming, shown_ahead, incoming_ahead]| {
            let offset = shown - incoming;
            let rate = (shown_ahead - incoming_ahead - offset) / ahead;
            Self { offset: within(offset, Self::LARGEST), rate: within(rate, Self::FASTEST) }
        }));
        if offsets.iter().all(|own| *own == Self::default()) {
            offsets.clear();
        }
    }

    /// What is left of it `elapsed` seconds after a switch that lasts `duration`.
    pub fn left(self, elapsed: f32, duration: f32) -> f32 {
        let [offset_weight, rate_weight] = decay_weights(elapsed, duration);
        self.offset * offset_weight + self.rate * rate_weight
    }
}

impl InertialOffsets {
    /// Seconds until nothing is left of them.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Replaces them with each joint's offsets of translation, rotation and scale, then their rates.
    /// Strides and morph weights are left with no offset.
    pub(crate) fn set(
        &mut self,
        asset: &Asset,
        duration: f32,
        joints: impl Iterator<Item = [Vec3; 6]>,
    ) {
        self.fill(asset, duration, |planes| {
            let stride = planes.len() / (2 * OFFSET_PLANES);
            planes.fill(0.0);
            for (joint, vectors) in joints.take(stride).enumerate() {
                for (plane, &number) in bytemuck::cast_slice::<_, f32>(&vectors).iter().enumerate()
                {
                    planes[plane * stride + joint] = number;
                }
            }
        });
    }

    /// The same with what `write` leaves in every one of the planes.
    pub(crate) fn fill(&mut self, asset: &Asset, duration: f32, write: impl FnOnce(&mut [f32])) {
        self.planes.resize(2 * OFFSET_PLANES * asset.rig().blocks() * BLOCK, 0.0);
        write(&mut self.planes);
        self.weights.clear();
        self.curves.clear();
        self.strides.clear();
        self.strides.resize(asset.strides.len(), [Vec4::ZERO; 2]);
        (self.asset, self.duration) = (asset.id, duration);
        let stride = self.planes.len() / (2 * OFFSET_PLANES);
        let scale_planes = |first: usize| &self.planes[first * stride..][..3 * stride];
        let exceed = |planes: &[f32], most: f32| {
            planes.iter().fold(false, |any, part| any | (part.abs() > most))
        };
        self.scales = exceed(scale_planes(6), UNIT_SCALE_TOLERANCE)
            || exceed(scale_planes(OFFSET_PLANES + 6), UNIT_SCALE_TOLERANCE / duration);
        self.digest = digest(bytemuck::cast_slice(&self.planes));
        self.overshoot = self.measure_overshoot(asset);
    }

    fn measure_overshoot(&self, asset: &Asset) -> Extent {
        let planes: &[[f32; 4]] = self.planes.as_chunks().0;
        let stride = planes.len() / (2 * OFFSET_PLANES);
        // The Hermite curve weighs an offset by at most 1, and a rate by 4/27 of the duration.
        let rate_weight = self.duration * (4.0 / 27.0);
        let (mut distance, mut scale) = (Vec4::ZERO, Vec4::ONE);
        for quad in 0..stride {
            let part = |plane: usize| Vec4::from(planes[plane * stride + quad]).abs();
            let most = |plane: usize| part(plane) + part(OFFSET_PLANES + plane) * rate_weight;
            let (units, lanes) = (&asset.offset_units[4 * quad / BLOCK], 4 * quad % BLOCK..);
            let parent_scale = Vec4::from_slice(&units.parent_scale[lanes.clone()]);
            distance += (most(0) + most(1) + most(2)) * parent_scale;
            scale *= 1.0
                + most(6).max(most(7)).max(most(8)) * Vec4::from_slice(&units.inverse_scale[lanes]);
        }
        Extent { distance: distance.element_sum(), scale: scale.element_product() }
    }

    /// One joint's six vectors, as [`set`](Self::set) took them.
    pub(crate) fn joint(&self, joint: JointId) -> [Vec3; 6] {
        let stride = self.planes.len() / (2 * OFFSET_PLANES);
        std::array::from_fn(|vector| {
            Vec3::from_array(
                [0, 1, 2].map(|axis| self.planes[(3 * vector + axis) * stride + joint.index()]),
            )
        })
    }

    /// `local` with what is left of the joint's offset.
    pub(crate) fn apply(&self, joint: JointId, decay: &PackedDecay, local: Transform) -> Transform {
        let vectors = self.joint(joint);
        let left = |channel: usize| {
            vectors[channel] * decay.offset_weight + vectors[channel + 3] * decay.rate_weight
        };
        Transform {
            translation: local.translation + left(0),
            rotation: from_rodrigues(left(1)) * local.rotation,
            scale: local.scale + left(2),
        }
    }
}

/// How much of an offset and of its rate is left `elapsed` seconds after a switch. It is the Hermite
/// basis for an end where both are 0.
pub(super) fn decay_weights(elapsed: f32, duration: f32) -> [f32; 2] {
    let elapsed = elapsed.min(duration);
    let done = elapsed / duration;
    let left = (1.0 - done) * (1.0 - done);
    [left * (1.0 + 2.0 * done), left * elapsed]
}
