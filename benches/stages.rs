//! Each stage of a frame on one thread, for criterion.

use std::hint::black_box;
use std::time::Instant;

use criterion::{Criterion, Throughput};
use throng::cpu::Evaluator;
use throng::program::{Frame, Outputs};
use throng::support::random::Random;
use throng::support::workload::Workload;
use throng::{Checkpoint, Detail, Placement, Ray, Result, Step};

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
    let mut history: [Checkpoint; 8] = Default::default();
    history.iter_mut().for_each(|checkpoint| workload.crowd.save_checkpoint(checkpoint));
    group.bench_function("save_and_restore_checkpoint", |bench| {
        bench.iter(|| {
            history.rotate_left(1);
            workload.crowd.save_checkpoint(&mut history[7]);
            workload.crowd.restore_checkpoint(&history[0])
        })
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

/// Rays into a horde that stands 1.2 m apart in no order. Each batch is the first after an update,
/// so it pays for the tree and for every pose.
fn hit_tests(criterion: &mut Criterion, mut workload: Workload) -> Result<()> {
    let mut random = Random::new(1);
    let side = 0.6 * (workload.crowd.len() as f32).sqrt();
    for id in workload.crowd.characters().map(|own| own.id()).collect::<Vec<_>>() {
        let placement = Placement::new(random.vector(side).with_y(0.0), random.range(0.0..6.3));
        workload.crowd.character_mut(id)?.teleport(placement)?;
    }
    let (mut group, mut step) = (criterion.benchmark_group("hit_tests"), Step::new());
    group.throughput(Throughput::Elements(COUNT as u64));
    for (name, height, drop, length) in [("shot", 3.0, 0.07, 100.0), ("jab", 1.2, 0.0, 0.3)] {
        let ray = |_| {
            let direction = random.vector(1.0).with_y(0.0).normalize().with_y(-drop);
            Ray::new(random.vector(0.7 * side).with_y(height), direction).within(length)
        };
        let rays: Vec<Ray> = (0..COUNT).map(ray).collect();
        let mut batch = |_| {
            workload.crowd.update(1.0 / 60.0, &mut step).expect("the step is valid");
            let start = Instant::now();
            black_box(rays.iter().filter_map(|&ray| workload.crowd.raycast(ray)).count());
            start.elapsed()
        };
        group.bench_function(name, |bench| {
            bench.iter_custom(|runs| (0..runs).map(&mut batch).sum())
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
    hit_tests(&mut criterion, Workload::combat(20 * COUNT)?)?;
    criterion.bench_function("compile_combat", |bench| bench.iter(|| Workload::combat(0)));
    criterion.final_summary();
    Ok(())
}
