//! How far an evaluator's results are from the reference evaluator's.

use throng::asset::Asset;
use throng::cpu::{Evaluator, Pose, Poses};
use throng::glam::{Affine3A, Vec3};
use throng::program::{Frame, Outputs};

use crate::failure::Outcome;

/// At least this many characters are compared, spread over the crowd.
const SAMPLE: usize = 256;

/// The worst distance, as a share of the model's diagonal, over a sample that includes `slots`.
pub fn max_error(frame: &Frame, poses: &Poses, outputs: Outputs, slots: &[u32]) -> Outcome<f32> {
    let (stride, last) = ((frame.len() / SAMPLE).max(1), frame.len().saturating_sub(1));
    let (mut sample, mut indices, mut next) = (frame.clone(), Vec::new(), 0..);
    sample.retain(|instance| {
        let index = next.next().filter(|&index: &usize| {
            index.is_multiple_of(stride) || index == last || slots.contains(&instance.slot)
        });
        indices.extend(index);
        index.is_some()
    });
    let mut reference = Evaluator::reference();
    let pairs = indices
        .into_iter()
        .filter_map(|index| poses.get(index))
        .zip(reference.evaluate(&sample, outputs)?.iter());
    let errors = sample.instances().zip(pairs).map(|(instance, (found, expected))| {
        error(&frame.assets()[instance.asset], found, expected)
    });
    Ok(errors.max_by(f32::total_cmp).unwrap_or(0.0))
}

/// Over the skinned vertices, and over where each matrix puts the origin and a point on each axis.
fn error(asset: &Asset, found: Pose, expected: Pose) -> f32 {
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
