//! Times one evaluator on one crowd.

use std::time::Instant;

use throng::cpu::{self, PaletteMatrix, SkinnedVertex};
use throng::gpu::{self, Tuning};
use throng::program::Frame;
use throng::support::timestamps::Timestamps;

use super::accuracy;
use super::report::{Kernel, Measurement, Stages};
use super::subject::{Running, Subject};
use crate::adapter::Gpu;
use crate::failure::{Failure, Outcome};

/// Untimed frames, in which pipelines compile and buffers grow.
const WARM_UP_FRAMES: usize = 2;

pub enum Candidate<'a> {
    /// With the default kernel, or another.
    Gpu(&'a Gpu, Option<Tuning>),
    Cpu,
    Reference,
}

impl Candidate<'_> {
    pub fn backend(&self) -> &'static str {
        match self {
            Self::Gpu(..) => "gpu",
            Self::Cpu => "cpu",
            Self::Reference => "reference",
        }
    }

    pub fn measure(
        &self,
        subject: &Subject,
        running: &mut Running,
        count: usize,
        frames: usize,
    ) -> Outcome<Measurement> {
        let blank = Measurement {
            workload: subject.label(),
            count,
            backend: self.backend(),
            skinned: subject.skin,
            average: if subject.is_uneven() { "mean" } else { "median" },
            threads: rayon::current_num_threads(),
            ..Measurement::default()
        };
        let mut timed_run =
            TimedRun { subject, running, frames, frame: Frame::new(), result: blank };
        match *self {
            Self::Gpu(gpu, tuning) => timed_run.on_gpu(gpu, tuning)?,
            Self::Cpu => timed_run.on_cpu(cpu::Evaluator::new())?,
            Self::Reference => timed_run.on_cpu(cpu::Evaluator::reference())?,
        }
        Ok(Measurement {
            written_bytes: written_bytes(&timed_run.frame, subject.skin),
            ..timed_run.result
        })
    }
}

struct TimedRun<'a> {
    subject: &'a Subject,
    running: &'a mut Running,
    frames: usize,
    frame: Frame,
    result: Measurement,
}

impl TimedRun<'_> {
    /// Runs the frames. `evaluate` gives the milliseconds of its upload and of its evaluation.
    fn time(
        &mut self,
        mut evaluate: impl FnMut(&Frame, &mut Measurement) -> Outcome<[f64; 2]>,
    ) -> Outcome {
        let mut rows = Vec::new();
        for _ in 0..WARM_UP_FRAMES.saturating_add(self.frames) {
            let update = self.running.advance(&mut self.frame)?.as_secs_f64() * 1e3;
            let start = Instant::now();
            let [upload, evaluate] = evaluate(&self.frame, &mut self.result)?;
            let (frame, bytes) =
                (update + milliseconds_since(start), self.result.upload_bytes as f64);
            rows.push([update, upload, evaluate, frame, bytes, self.running.stepped()]);
        }
        let column = |index: usize| rows[WARM_UP_FRAMES..].iter().map(|row| row[index]).collect();
        let average = if self.subject.is_uneven() { mean } else { median };
        let [update, upload, evaluate, frame] = [0, 1, 2, 3].map(column).map(average);
        self.result.ms = Stages { update, upload, evaluate, frame };
        self.result.stepped = mean(column(5));
        if self.subject.is_uneven() {
            self.result.upload_bytes = mean(column(4)).round() as u64;
        }
        Ok(())
    }

    fn on_cpu(&mut self, mut evaluator: cpu::Evaluator) -> Outcome {
        let outputs = self.subject.outputs();
        self.time(|frame, _| {
            let start = Instant::now();
            evaluator.evaluate(frame, outputs)?;
            Ok([0.0, milliseconds_since(start)])
        })?;
        self.result.max_error = accuracy::max_error(
            &self.frame,
            evaluator.evaluate(&self.frame, outputs)?,
            outputs,
            &[],
        )?;
        Ok(())
    }

    fn on_gpu(&mut self, gpu: &Gpu, tuning: Option<Tuning>) -> Outcome {
        let mut evaluator = gpu::Evaluator::with_tuning(&gpu.device, tuning.unwrap_or_default())?;
        let (outputs, clock) =
            (self.subject.outputs(), Timestamps::<2>::new(&gpu.device, &gpu.queue));
        self.result.kernel = tuning.map(|Tuning { threads, radix, .. }| Kernel { threads, radix });
        self.time(|frame, result| {
            let (start, mut encoder) = (Instant::now(), gpu.encoder());
            clock.iter().for_each(|clock| evaluator.time_next_frame(&clock.queries, 0));
            let output = evaluator.encode(&mut encoder, frame, outputs)?;
            (result.dispatches, result.upload_bytes) =
                (output.chunks().len(), output.upload_bytes());
            let (upload, submitted) = (milliseconds_since(start), Instant::now());
            clock.iter().for_each(|clock| clock.send(&mut encoder, || ()));
            gpu.run(encoder)?;
            let waited = milliseconds_since(submitted);
            let timed = clock.as_ref().and_then(Timestamps::take).map(|[_, end]| end);
            // A driver's answer may be impossible: nothing, or longer than the CPU waited.
            let timed = timed.filter(|&time| time > 0.0 && time <= waited);
            result.timestamps = timed.is_some();
            Ok([upload, timed.unwrap_or(waited)])
        })?;

        let mut encoder = gpu.encoder();
        let output = evaluator.encode(&mut encoder, &self.frame, outputs)?;
        let ends: Vec<u32> = output
            .chunks()
            .flat_map(|chunk| [chunk.slots().next(), chunk.slots().last()])
            .flatten()
            .collect();
        self.result.kernel_instructions =
            output.kernel_instructions().map(str::to_lowercase).collect();
        let mut palettes: Vec<_> = output.chunks().map(|chunk| chunk.palettes().buffer).collect();
        palettes.sort_unstable();
        palettes.dedup();
        self.result.palette_bytes = palettes.iter().map(|buffer| buffer.size()).sum();
        let mut read_back = output.read_back(&mut encoder)?;
        gpu.run(encoder)?;
        let poses = read_back
            .poses()?
            .ok_or_else(|| Failure::Run("the GPU's results did not arrive".into()))?;
        self.result.max_error = accuracy::max_error(&self.frame, &poses, outputs, &ends)?;
        Ok(())
    }
}

fn mean(values: Vec<f64>) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

fn written_bytes(frame: &Frame, skin: bool) -> u64 {
    let assets = frame.posed_instances().map(|instance| &frame.assets()[instance.asset]);
    let vertex_bytes = if skin { size_of::<SkinnedVertex>() } else { 0 };
    assets
        .map(|asset| {
            (asset.palette_len() * size_of::<PaletteMatrix>() + asset.vertex_count() * vertex_bytes)
                as u64
        })
        .sum()
}
