//! How far one evaluated pose is from another.

use crate::asset::Asset;
use crate::cpu::Pose;
use glam::{Affine3A, Vec3};

/// The worst distance, as a share of the diagonal, over the skinned vertices and over where each
/// matrix puts the origin and a point on each axis.
pub fn deviation(asset: &Asset, found: Pose, expected: Pose) -> f32 {
    let probes = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z].map(|axis| axis * asset.diagonal() / 2.0);
    let matrices =
        found.palette().iter().zip(expected.palette()).map(|(&a, &b)| [a, b].map(Affine3A::from));
    let probed = matrices
        .flat_map(|pair| probes.map(|probe| pair.map(|matrix| matrix.transform_point3(probe))));
    let skinned =
        found.vertices().iter().zip(expected.vertices()).map(|(a, b)| [a.position, b.position]);
    // A NaN without its sign sorts above every number, so it is not lost.
    let distances = probed.chain(skinned).map(|[a, b]| a.distance(b).abs());
    distances.max_by(f32::total_cmp).unwrap_or(0.0) / asset.diagonal()
}
