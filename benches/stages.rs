//! Each stage of a frame on one thread, for criterion.

use criterion::{Criterion, Throughput};
use throng::cpu::Evaluator;
use throng::program::{Frame, Outputs};
use throng::support::workload::Workload;
use throng::{Detail, Result, Step};

const COUNT: usize = 1_000;

fn stages(criterion: &mut Criterion, name: &str, mut workload: Workload) -> Result<()> {
    let (mut frame, mut step) = (Frame::new(), Step::new());
    workload.advance(&mut frame)?;
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(COUNT as u64));
    group.bench_function("update", |bench| {
        bench.iter(|| workload.crowd.update(1.0 / 60.0, &mut step))
    });
    group.bench_function("write_frame", |bench| {
        bench.iter(|| workload.crowd.write_frame(&Detail::default(), &mut frame))
    });
    let palettes = Outputs::default();
    let evaluations = [
        ("reference", Evaluator::reference(), palettes),
        ("evaluate", Evaluator::new(), palettes),
        ("evaluate_and_bound", Evaluator::new(), palettes.with_bounds()),
        ("evaluate_and_skin", Evaluator::new(), palettes.with_vertices()),
    ];
    for (stage, mut evaluator, outputs) in evaluations {
        group.bench_function(stage, |bench| {
            bench.iter(|| evaluator.evaluate(&frame, outputs).map(|poses| poses.len()))
        });
    }
    group.finish();
    Ok(())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let mut criterion = Criterion::default().configure_from_args();
    stages(&mut criterion, "single", Workload::single(COUNT)?)?;
    stages(&mut criterion, "combat", Workload::combat(COUNT)?)?;
    stages(&mut criterion, "deep", Workload::deep(COUNT)?)?;
    criterion.bench_function("compile_combat", |bench| bench.iter(|| Workload::combat(0)));
    criterion.final_summary();
    Ok(())
}
