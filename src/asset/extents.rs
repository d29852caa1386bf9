//! How far from the model's origin joints can get in any blend of an asset's clips.
//!
//! Rotations are left free, so each bound is that of the bones at their longest, laid end to end.

use glam::Vec3;

use super::clip::Baked;
use super::expressions::PackedExpression;
use super::packed::read_slice;
use super::{Asset, AssetMorph, Binding, Hull, JointId, PackedLeg, Rig};
use crate::math::BLOCK;

/// The longest translation and the largest scale of one joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointRange {
    /// At rest, or in any plain clip.
    posed: (f32, f32),
    /// In any additive clip.
    added: (f32, f32),
}

impl JointRange {
    pub(super) fn of_all(rig: &Rig, clips: &[Baked]) -> Vec<Self> {
        let of_joint = |joint: JointId| {
            let rest = rig.rest(joint);
            let posed = (rest.translation.length(), rest.scale.abs().max_element());
            let mut range = Self { posed, added: (0.0, 1.0) };
            for baked in clips {
                let (length, scale) = baked.extremes[joint.index()];
                let is_additive = baked.clip.additive().is_some();
                let most = if is_additive { &mut range.added } else { &mut range.posed };
                *most = (most.0.max(length), most.1.max(scale));
            }
            range
        };
        rig.joints().map(of_joint).collect()
    }

    /// The largest scale that a plain clip gives the joint.
    pub fn scale(&self) -> f32 {
        self.posed.1
    }
}

/// The most that a joint's model-space matrix can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extent {
    /// How far it can put the joint from the origin.
    pub distance: f32,
    /// How much it can lengthen a vector.
    pub scale: f32,
}

impl Default for Extent {
    /// That of the identity.
    fn default() -> Self {
        Self { distance: 0.0, scale: 1.0 }
    }
}

/// The [`Extent`] of each joint of a rig.
#[derive(Clone, Debug)]
pub(crate) struct Extents(pub Vec<Extent>);

impl Extents {
    /// For poses with up to `additives` additive clips on top of each other.
    pub fn new(rig: &Rig, ranges: &[JointRange], additives: u32) -> Self {
        Self::with_least_distances(rig, ranges, additives, &[])
    }

    /// The same once legs are planted, leaving out how far the pelvis sinks. `loose_limbs` are the
    /// other limbs that IK solves whose ends do not hang from them.
    pub fn planted(
        asset: &Asset,
        additives: u32,
        loose_limbs: impl Iterator<Item = [JointId; 3]>,
    ) -> Self {
        let unplanted = Self::new(asset.rig(), &asset.ranges, additives);
        // An ankle that does not hang from its knee is moved to the end of the leg.
        let loose = asset.all_legs().filter(|leg| leg.ankle_mount != PackedLeg::ANKLE_ON_KNEE);
        let least: Vec<(JointId, f32)> = (loose.map(PackedLeg::joints).chain(loose_limbs))
            .map(|[_, knee, ankle]| {
                (ankle, 2.0 * unplanted.of(knee).distance + unplanted.of(ankle).distance)
            })
            .collect();
        Self::with_least_distances(asset.rig(), &asset.ranges, additives, &least)
    }

    fn with_least_distances(
        rig: &Rig,
        ranges: &[JointRange],
        additives: u32,
        least: &[(JointId, f32)],
    ) -> Self {
        let mut extents = Self(Vec::with_capacity(rig.len()));
        for (joint, JointRange { posed, added }) in rig.joints().zip(ranges) {
            let above = extents.above(rig, joint);
            let distance = above.distance + above.scale * (posed.0 + added.0 * additives as f32);
            let own_least = least.iter().filter(|least| least.0 == joint).map(|least| least.1);
            extents.0.push(Extent {
                distance: own_least.fold(distance, most),
                scale: (0..additives).fold(above.scale * posed.1, |scale, _| scale * added.1),
            });
        }
        extents
    }

    pub fn of(&self, joint: JointId) -> Extent {
        self.0[joint.index()]
    }

    /// The extent of a joint's parent, or of the model itself.
    pub fn above(&self, rig: &Rig, joint: JointId) -> Extent {
        rig.parent(joint).map_or(Extent::default(), |parent| self.of(parent))
    }

    /// The longest that a leg's thigh and shin can be together.
    pub fn leg_length(&self, leg: &PackedLeg) -> f32 {
        let [hip, knee, ankle] = leg.joints().map(|joint| self.of(joint).distance);
        if leg.ankle_mount == PackedLeg::ANKLE_ON_KNEE {
            ankle - hip
        } else {
            2.0 * knee - hip + ankle
        }
    }

    /// How far a ball in a joint's space can reach.
    pub fn of_ball(&self, joint: JointId, center: Vec3, radius: f32) -> f32 {
        let Extent { distance, scale } = self.of(joint);
        distance + scale * (center.length() + radius)
    }

    /// How far any joint or vertex can get, if morph targets move vertices by up to `morph_reach`
    /// along each axis. It is infinite if scales overflow.
    pub fn of_meshes(&self, bindings: &[Binding], hulls: &[Hull], morph_reach: f32) -> f32 {
        let entries = bindings.iter().zip(hulls).filter(|(_, hull)| !hull.is_empty());
        let vertices = entries.map(|(binding, hull)| {
            let radius = hull.grown(morph_reach).furthest(&binding.offset);
            self.of_ball(binding.joint, Vec3::ZERO, radius)
        });
        // An infinite scale counts even on a bone of no length.
        let joints = self.0.iter().map(|extent| extent.distance + extent.scale * 0.0);
        vertices.chain(joints).fold(0.0, most)
    }

    /// How much further a vertex can get for each unit of morph reach.
    pub fn per_morph_reach(&self, bindings: &[Binding], hulls: &[Hull]) -> f32 {
        let entries = bindings.iter().zip(hulls).filter(|(_, hull)| hull.morphs);
        let growth = |(binding, _): (&Binding, _)| {
            let spread = binding.offset.matrix3.abs() * Vec3::ONE;
            self.of(binding.joint).scale * spread.length()
        };
        entries.map(growth).fold(0.0, most)
    }
}

/// The greater of two bounds. A NaN comes from an overflow, so it counts as infinite.
pub(crate) fn most(a: f32, b: f32) -> f32 {
    if a.is_nan() || b.is_nan() { f32::INFINITY } else { a.max(b) }
}

/// The most that morph targets move a vertex along any axis: at rest or in a plain clip, and then
/// in an additive one. The first counts every expression in full, which none can exceed.
pub(super) fn morph_reach(
    morphs: &[AssetMorph],
    expressions: &[PackedExpression],
    clips: &[Baked],
) -> [f32; 2] {
    let mut heaviest: Vec<[f32; 2]> =
        morphs.iter().map(|own| [own.rest_weight.abs(), 0.0]).collect();
    for Baked { clip, .. } in clips {
        for (morph, weight) in clip.heaviest_morph_weights().filter(|own| own.0 < morphs.len()) {
            let most = &mut heaviest[morph][usize::from(clip.additive().is_some())];
            *most = most.max(weight);
        }
    }
    for &(morph, full) in expressions.iter().flat_map(|expression| &expression.targets) {
        heaviest[morph][0] += full.abs();
    }
    [0, 1].map(|kind| morphs.iter().zip(&heaviest).map(|(own, most)| own.extent * most[kind]).sum())
}

/// What inertial offsets are measured against, for one block of joints. Padding is 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OffsetUnits {
    /// The model's diagonal in the units of each joint's translation, at rest.
    pub diagonal: [f32; BLOCK],
    /// The largest part of each joint's scale at rest.
    pub rest_scale: [f32; BLOCK],
    /// The largest scale that plain clips give the joint's parent in model space.
    pub parent_scale: [f32; BLOCK],
    /// The inverse of [`JointRange::scale`], kept finite.
    pub inverse_scale: [f32; BLOCK],
}

impl OffsetUnits {
    pub(super) fn of_all(rig: &Rig, ranges: &[JointRange]) -> Vec<Self> {
        let (mut blocks, extents) =
            (vec![Self::default(); rig.blocks()], Extents::new(rig, ranges, 0));
        for joint in rig.joints() {
            let (block, lane) = (&mut blocks[joint.index() / BLOCK], joint.index() % BLOCK);
            block.diagonal[lane] = rig.diagonal / rig.parent_scale(joint);
            block.rest_scale[lane] = rig.rest(joint).scale.abs().max_element();
            block.parent_scale[lane] = extents.above(rig, joint).scale;
            block.inverse_scale[lane] = ranges[joint.index()].scale().recip().min(f32::MAX);
        }
        blocks
    }
}

impl Asset {
    /// The legs of one of its sets.
    pub(crate) fn legs_of(&self, set: &super::Legs) -> &[PackedLeg] {
        read_slice(&self.words[set.address as usize..], set.count)
    }

    pub(crate) fn all_legs(&self) -> impl Iterator<Item = &PackedLeg> {
        self.legs.iter().flat_map(|set| self.legs_of(set))
    }
}
