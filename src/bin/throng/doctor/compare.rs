//! Measures each output of the GPU evaluator against the reference evaluator.

use std::time::Instant;

use serde::Serialize;
use throng::cpu::{self, PaletteMatrix, Poses};
use throng::glam::Affine3A;
use throng::gpu;
use throng::program::{Frame, Outputs};
use throng::support::deviation;

use crate::adapter::Gpu;
use crate::failure::{Failure, Outcome};

/// The most that a result may differ by, as a share of the model's diagonal.
pub const TOLERANCE: f32 = 1e-4;
/// Normals have a length of 1 whatever the model's size, so their errors count for this much.
const NORMAL_WEIGHT: f32 = 0.01;
/// `ThrongInstance::palette`, in words from the start of the struct.
const PALETTE_WORD: usize = 12;

/// The worst error in each output. A missing or NaN result counts as infinitely wrong.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Errors {
    /// Palettes, and the positions of skinned vertices.
    pub poses: f32,
    pub normals: f32,
    pub bounds: f32,
    pub previous_palettes: f32,
}

impl Errors {
    pub fn worst(self) -> f32 {
        worst([self.poses, self.normals, self.bounds, self.previous_palettes])
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            poses: self.poses.max(other.poses),
            normals: self.normals.max(other.normals),
            bounds: self.bounds.max(other.bounds),
            previous_palettes: self.previous_palettes.max(other.previous_palettes),
        }
    }
}

fn worst(errors: impl IntoIterator<Item = f32>) -> f32 {
    errors
        .into_iter()
        .map(|error| if error.is_nan() { f32::INFINITY } else { error })
        .fold(0.0, f32::max)
}

/// The outcome of one frame on the GPU.
#[derive(Default)]
pub struct Evaluated {
    pub errors: Errors,
    /// The time until the results arrived, which is mostly that of compiling any new kernel. Some
    /// drivers compile only when a kernel first runs.
    pub compile_ms: f64,
}

pub fn all_outputs() -> Outputs {
    Outputs::default().with_vertices().with_bounds().with_previous_palettes()
}

/// How far `found` is from the reference evaluator's results for `frame`.
pub fn against_reference(frame: &Frame, found: &Poses) -> Outcome<Errors> {
    let mut reference = cpu::Evaluator::reference();
    let expected = reference.evaluate(frame, all_outputs())?;
    let mut errors = Errors::default();
    for (index, (instance, expected)) in frame.instances().zip(expected.iter()).enumerate() {
        let asset = &frame.assets()[instance.asset];
        let sizes = |pose: &cpu::Pose| (pose.palette().len(), pose.vertices().len());
        let Some(found) = found.get(index).filter(|found| sizes(found) == sizes(&expected)) else {
            return Ok(Errors { poses: f32::INFINITY, ..errors });
        };
        let vertices = found.vertices().iter().zip(expected.vertices());
        let boxes = found.bounds().zip(expected.bounds());
        let corners = boxes
            .map_or([f32::INFINITY; 2], |(a, b)| [a.min.distance(b.min), a.max.distance(b.max)]);
        errors = errors.max(Errors {
            poses: worst([deviation(asset, found, expected)]),
            normals: worst(vertices.map(|(a, b)| a.normal.distance(b.normal))) * NORMAL_WEIGHT,
            bounds: worst(corners) / asset.diagonal(),
            previous_palettes: 0.0,
        });
    }
    Ok(errors)
}

/// Evaluates `frame` on the GPU and compares the results. `given` has palettes to upload in place
/// of posing, and `last` is the evaluator's last frame if that had the same characters.
pub fn evaluate(
    gpu: &Gpu,
    evaluator: &mut gpu::Evaluator,
    frame: &Frame,
    given: Option<&Poses>,
    last: Option<&Frame>,
) -> Outcome<Evaluated> {
    let mut encoder = gpu.encoder();
    let start = Instant::now();
    let output = match given {
        Some(poses) => evaluator.upload(&mut encoder, frame, poses, all_outputs())?,
        None => evaluator.encode(&mut encoder, frame, all_outputs())?,
    };
    let mut read_back = output.read_back(&mut encoder)?;
    gpu.run(encoder)?;
    let compile_ms = start.elapsed().as_secs_f64() * 1e3;
    let found = read_back.poses()?.ok_or_else(did_not_arrive)?;
    let previous_palettes = last.map_or(Ok(0.0), |last| previous_error(gpu, &output, last))?;
    let errors = Errors { previous_palettes, ..against_reference(frame, &found)? };
    Ok(Evaluated { errors, compile_ms })
}

/// Reads the previous palettes as a host's shader would, through each instance's `palette`.
fn previous_error(gpu: &Gpu, output: &gpu::Output, last: &Frame) -> Outcome<f32> {
    let mut reference = cpu::Evaluator::reference();
    let expected = reference.evaluate(last, Outputs::default())?;
    let mut errors = Vec::new();
    for chunk in output.chunks() {
        let Some(binding) = chunk.previous_palettes() else { return Ok(f32::INFINITY) };
        let palettes: Vec<PaletteMatrix> = read(gpu, binding)?;
        let words: Vec<u32> = read(gpu, chunk.instances())?;
        for (slot, instance) in chunk.slots().zip(words.chunks(words.len() / chunk.len())) {
            let before = last.instances().zip(expected.iter()).find(|(it, _)| it.slot == slot);
            let Some((before, pose)) = before else { continue };
            let first = instance[PALETTE_WORD] as usize;
            let Some(found) = palettes.get(first..first + pose.palette().len()) else {
                return Ok(f32::INFINITY);
            };
            let origin = |&matrix: &PaletteMatrix| Affine3A::from(matrix).translation;
            let distances =
                found.iter().zip(pose.palette()).map(|(a, b)| origin(a).distance(origin(b)));
            errors.push(worst(distances) / last.assets()[before.asset].diagonal());
        }
    }
    Ok(worst(errors))
}

fn read<T: bytemuck::Pod>(gpu: &Gpu, binding: wgpu::BufferBinding) -> Outcome<Vec<T>> {
    let size = binding.size.map_or(binding.buffer.size() - binding.offset, u64::from);
    let copy = gpu.buffer(size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let mut encoder = gpu.encoder();
    encoder.copy_buffer_to_buffer(binding.buffer, binding.offset, &copy, 0, size);
    encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., drop);
    gpu.run(encoder)?;
    Ok(bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).map_err(|_| did_not_arrive())?))
}

fn did_not_arrive() -> Failure {
    Failure::Run("the GPU's results did not arrive".into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::doctor::cases;

    #[test]
    fn wrong_missing_and_nan_poses_fail() {
        let (cases, mut evaluator) = (cases::all().unwrap(), cpu::Evaluator::new());
        let [first, second] = [&cases[0].frame, &cases[1].frame];
        let poses = evaluator.evaluate(first, all_outputs()).unwrap();
        assert!(against_reference(first, poses).unwrap().worst() < TOLERANCE);
        let wrong = against_reference(second, poses).unwrap();
        assert!([wrong.poses, wrong.normals, wrong.bounds].iter().all(|&error| error > TOLERANCE));
        assert_eq!(against_reference(first, &Poses::default()).unwrap().worst(), f32::INFINITY);
        assert_eq!(worst([0.0, f32::NAN]), f32::INFINITY);
    }
}
