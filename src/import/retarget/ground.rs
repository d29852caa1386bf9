//! Keeps a retargeted humanoid's feet on the ground, whatever its thighs, shins and feet measure.

use glam::Affine3A;

use super::bulk::Bulk;
use super::pairing::Pairing;
use crate::import::analysis::{Humanoid, Skeleton};

/// The correction fades out as the source's lower foot rises to this share of its hips' height.
const AIRBORNE: f32 = 0.5;

pub(super) struct Ground {
    /// The target's.
    pub hips: usize,
    /// Ankles and toes with their heights at rest, in the source and in the target.
    soles: [Vec<(usize, f32)>; 2],
    /// How far the source's hips rest above its ankles.
    stature: f32,
    bulk: Bulk,
}

impl Ground {
    pub fn new(pairing: &Pairing, bodies @ [theirs, ours]: &[Humanoid; 2]) -> Option<Self> {
        let Pairing { from, to, .. } = pairing;
        let both_have = |name: &&str| theirs.pair(name).is_some() && ours.pair(name).is_some();
        let soles = |rig: &Skeleton, body: &Humanoid| {
            let pairs = ["Foot", "Toes"].into_iter().filter(both_have).filter_map(|n| body.pair(n));
            pairs.flatten().map(|node| (node, rig.position(node).y)).collect::<Vec<_>>()
        };
        let soles = [soles(from, theirs), soles(to, ours)];
        let stature = from.position(theirs.bone("hips")?).y - soles[0].first()?.1;
        let hips = ours.bone("hips").filter(|&hips| pairing.sources[hips].is_some())?;
        (stature > 0.0).then(|| Self { hips, soles, stature, bulk: Bulk::new(pairing, bodies) })
    }

    /// How far to raise the target's hips, so that its lowest sole is lifted as the source's is,
    /// unless that would bury its trunk.
    pub fn correction(&self, source: &[Affine3A], target: &[Affine3A], ratio: f32) -> f32 {
        let lift = |soles: &[(usize, f32)], pose: &[Affine3A]| {
            soles
                .iter()
                .map(|&(node, rest)| pose[node].translation.y - rest)
                .fold(f32::MAX, f32::min)
        };
        let (theirs, ours) = (lift(&self.soles[0], source), lift(&self.soles[1], target));
        let grounded = (2.0 - 2.0 * theirs / (AIRBORNE * self.stature)).clamp(0.0, 1.0);
        ((theirs * ratio - ours) * grounded).max(-self.bulk.clearance(source, target, ratio))
    }
}
