//! `throng doctor`: checks that this machine's GPU computes what the reference evaluator does.

mod cases;
mod compare;
mod report;
mod rig;

use std::sync::Arc;
use std::time::Instant;

use throng::program::{Frame, Outputs};
use throng::support::workload::{Horde, HordeOptions};
use throng::{cpu, gpu};

use crate::adapter::Gpu;
use crate::bench;
use crate::failure::{Failure, Outcome};
use cases::Case;
use compare::Evaluated;
use report::{Adapter, Check, Report};

/// Checks the GPU's results against the reference, and times it. Run this first on a new card
#[derive(clap::Args)]
pub struct Args {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Outcome {
    let gpu = Gpu::open()?;
    let mut report = Report::new(Adapter::of(&gpu));
    if !args.json {
        // This comes first, so that it shows even if the driver then hangs or crashes.
        report.print_adapter()?;
    }
    let cases = cases::all()?;
    check_kernels(&gpu, &cases, &mut report)?;
    report.add(Check::new("moving, shared, resting", check_running_crowd(&gpu)));
    report
        .add(Check::new("general kernel", check_general_kernel(&gpu, &cases[cases::MIXED].frame)));
    if report.ok {
        match bench::short(&gpu) {
            Ok(benchmark) => report.add_benchmark(benchmark),
            Err(failure) => report.add(Check::new("benchmark", Err(failure))),
        }
    }
    let printed = report.print(args.json);
    match report.failures() {
        0 => printed,
        failures => Err(Failure::Run(format!(
            "{failures} of {} checks failed on this adapter; `--backend cpu` poses without it",
            report.checks.len()
        ))),
    }
}

/// Runs every case, each on the smallest kernel that has all the instructions so far.
fn check_kernels(gpu: &Gpu, cases: &[Case], report: &mut Report) -> Outcome {
    let mut evaluator = gpu::Evaluator::new(&gpu.device)?;
    let mut last: Option<&Frame> = None;
    for Case { name, frame } in cases {
        let last =
            last.replace(frame).filter(|last| Arc::ptr_eq(&last.assets()[0], &frame.assets()[0]));
        report.add(Check::new(name, compare::evaluate(gpu, &mut evaluator, frame, None, last)));
    }
    if let Some(frame) = last {
        let mut on_cpu = cpu::Evaluator::new();
        let poses = on_cpu.evaluate(frame, Outputs::default())?;
        let errors = compare::evaluate(gpu, &mut evaluator, frame, Some(poses), None);
        report.add(Check::new("palettes from the CPU", errors));
    }
    Ok(())
}

/// Runs `frame` on the kernel that a host compiles ahead.
fn check_general_kernel(gpu: &Gpu, frame: &Frame) -> Outcome<Evaluated> {
    let mut evaluator = gpu::Evaluator::new(&gpu.device)?;
    let start = Instant::now();
    evaluator.compile_ahead(compare::all_outputs()).run()?;
    let compile_ms = start.elapsed().as_secs_f64() * 1e3;
    let evaluated = compare::evaluate(gpu, &mut evaluator, frame, None, None)?;
    Ok(Evaluated { compile_ms: compile_ms + evaluated.compile_ms, ..evaluated })
}

/// Runs a few frames of a crowd whose programs stay on the GPU and move there by themselves.
fn check_running_crowd(gpu: &Gpu) -> Outcome<Evaluated> {
    let (mut evaluator, mut frame) = (gpu::Evaluator::new(&gpu.device)?, Frame::new());
    let mut total = Evaluated::default();
    for shared in [false, true] {
        let mut horde = Horde::new(100, HordeOptions { shared, ..HordeOptions::default() })?;
        for _ in 0..3 {
            horde.advance(&mut frame)?;
            let Evaluated { errors, compile_ms } =
                compare::evaluate(gpu, &mut evaluator, &frame, None, None)?;
            total = Evaluated {
                errors: total.errors.max(errors),
                compile_ms: total.compile_ms.max(compile_ms),
            };
        }
    }
    Ok(total)
}
