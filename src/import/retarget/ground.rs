//! Keeps a retargeted humanoid's feet on the ground, and its trunk and head out of it, whatever
//! its proportions.

use glam::{Affine3A, Vec3};

use super::pairing::Pairing;
use crate::import::analysis::humanoid::TRUNK;
use crate::import::analysis::{Humanoid, Skeleton};
use crate::math::Bounds;

/// The correction fades out as the source's lower foot rises to this share of its hips' height.
const AIRBORNE: f32 = 0.5;
/// A sphere's radius as a share of the least width of its bone's vertices. It is under a half, so
/// that a body may press into the floor a little.
const RADIUS_SHARE: f32 = 0.2;

pub(super) struct Ground {
    /// The target's.
    pub hips: usize,
    /// Ankles and toes with their heights at rest, in the source and in the target.
    soles: [Vec<(usize, f32)>; 2],
    /// How far the source's hips rest above its ankles.
    hip_height: f32,
    spheres: Vec<Sphere>,
    /// The source's trunk.
    trunk: Vec<usize>,
}

/// The core of the vertices of one bone of the target's trunk.
struct Sphere {
    node: usize,
    /// In the node's space.
    centre: Vec3,
    radius: f32,
}

impl Ground {
    /// The trunk is only watched if the target is `of_another_build` than the clips were made for.
    pub fn new(
        pairing: &Pairing,
        [theirs, ours]: &[Humanoid; 2],
        of_another_build: bool,
    ) -> Option<Self> {
        let Pairing { from, to, .. } = pairing;
        let both_have = |name: &&str| theirs.pair(name).is_some() && ours.pair(name).is_some();
        let soles = |rig: &Skeleton, body: &Humanoid| {
            let pairs = ["Foot", "Toes"].into_iter().filter(both_have).filter_map(|n| body.pair(n));
            pairs.flatten().map(|node| (node, rig.position(node).y)).collect::<Vec<_>>()
        };
        let soles = [soles(from, theirs), soles(to, ours)];
        let hip_height = from.position(theirs.bone("leftUpperLeg")?).y - soles[0].first()?.1;
        let hips = ours.bone("hips").filter(|&hips| pairing.sources[hips].is_some())?;
        let sphere = |node: usize| {
            let Bounds { min, max } = to.vertex_bounds(node).filter(|_| of_another_build)?;
            let (middle, radius) = (min.midpoint(max), RADIUS_SHARE * (max - min).min_element());
            let centre = to.rest[node].inverse().transform_point3(middle);
            (centre.is_finite() && middle.y > radius).then_some(Sphere { node, centre, radius })
        };
        let spheres = TRUNK.iter().filter_map(|name| sphere(ours.bone(name)?)).collect();
        let trunk = TRUNK.iter().filter_map(|name| theirs.bone(name)).collect();
        (hip_height > 0.0).then_some(Self { hips, soles, hip_height, spheres, trunk })
    }

    /// How far to raise the target's hips, so that its lowest sole is lifted as the source's is,
    /// unless that would bury its trunk.
    pub fn correction(&self, source: &[Affine3A], target: &[Affine3A], ratio: f32) -> f32 {
        let lift = |soles: &[(usize, f32)], pose: &[Affine3A]| {
            let lifts = soles.iter().map(|&(node, rest)| pose[node].translation.y - rest);
            lifts.fold(f32::MAX, f32::min)
        };
        let (theirs, ours) = (lift(&self.soles[0], source), lift(&self.soles[1], target));
        let grounded = (2.0 - 2.0 * theirs / (AIRBORNE * self.hip_height)).clamp(0.0, 1.0);
        ((theirs * ratio - ours) * grounded).max(-self.clearance(source, target, ratio))
    }

    /// How far the target's trunk is above the floor. Where the source's own dips below, as in
    /// swimming, the floor is that much lower.
    fn clearance(&self, source: &[Affine3A], target: &[Affine3A], ratio: f32) -> f32 {
        let dip = self.trunk.iter().map(|&node| source[node].translation.y).fold(0.0, f32::min);
        let bottom = |own: &Sphere| target[own.node].transform_point3(own.centre).y - own.radius;
        self.spheres.iter().map(bottom).fold(f32::MAX, f32::min) - dip * ratio
    }
}
