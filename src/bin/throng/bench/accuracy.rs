//! How far an evaluator's results are from the reference evaluator's.

use throng::cpu::{Evaluator, Poses};
use throng::program::{Frame, Outputs};
use throng::support::deviation;

use crate::failure::{Failure, Outcome};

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
    let found: Option<Vec<_>> = indices.into_iter().map(|index| poses.get(index)).collect();
    let found = found.ok_or_else(|| Failure::Run("a character was left without a pose".into()))?;
    let mut reference = Evaluator::reference();
    let pairs = found.into_iter().zip(reference.evaluate(&sample, outputs)?.iter());
    let errors = sample.instances().zip(pairs).map(|(instance, (found, expected))| {
        deviation(&frame.assets()[instance.asset], found, expected)
    });
    Ok(errors.max_by(f32::total_cmp).unwrap_or(0.0))
}
