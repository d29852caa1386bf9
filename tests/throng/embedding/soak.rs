//! Memory stays flat while characters come and go for a long time.

use throng::program::{Frame, Outputs};
use throng::{Detail, Step, wgpu};

use super::driver::{advance, meddle};
use super::puppet;
use crate::evaluators::worst_difference;
use crate::support::allocations::live_bytes;
use crate::support::alone::alone;
use crate::support::gpu::Gpu;
use crate::support::random::Random;

const STEPS: usize = 100_000;
/// The crowd swells and dwindles once in this many steps.
const TIDE: usize = 2_000;

/// Any validation message panics, as on every test's device.
#[test]
fn a_hundred_thousand_steps_keep_host_and_gpu_memory_flat() {
    alone("a_hundred_thousand_steps_keep_host_and_gpu_memory_flat", || {
        let (gpu, random) = (Gpu::new(), &mut Random::new(9));
        let (mut crowd, mut evaluator) = (puppet::stage(puppet::BLUEPRINT), gpu.evaluator());
        crate::graph::add(&mut crowd, &crate::graph::generate::blueprint(random)).unwrap();
        let (mut step, mut frame) = (Step::new(), Frame::new());
        let outputs = Outputs::default().with_bounds().with_previous_palettes();
        let mut used = Vec::with_capacity(STEPS / TIDE);
        for tick in 1..=STEPS {
            meddle(&mut crowd, if tick % TIDE < 50 { 40 } else { 2 }, random);
            advance(&mut crowd, 1.0 / 30.0, &mut step);
            crowd.write_frame(&Detail::default(), &mut frame).unwrap();
            let mut encoder = gpu.encoder();
            evaluator.encode(&mut encoder, &frame, outputs).unwrap();
            gpu.queue.submit([encoder.finish()]);
            if tick % 4 == 0 {
                gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
            }
            if tick % TIDE == 0 {
                let report = gpu.device.generate_allocator_report();
                used.push([
                    live_bytes(),
                    report.map_or(0, |all| all.total_allocated_bytes as usize),
                ]);
            }
        }
        assert!(
            worst_difference(&frame, &gpu.evaluate(&mut evaluator, &frame, outputs).0, outputs)
                < 1e-4
        );

        // wgpu reports allocations on every backend but Metal.
        let is_measured = used.iter().all(|[_, on_gpu]| *on_gpu > 0);
        assert!(is_measured || gpu.device.adapter_info().backend == wgpu::Backend::Metal);

        // Pools reach their size early. After that, a leak of two bytes a step would show.
        for (which, name) in ["host", "GPU"].into_iter().enumerate() {
            let most = |tides: &[[usize; 2]]| tides.iter().map(|used| used[which]).max().unwrap();
            let (early, late) = (most(&used[..15]), most(&used[15..]));
            println!("{name} memory: at most {early} bytes in the first 30,000 steps, then {late}");
            assert!(late < early + 2 * (STEPS - 15 * TIDE), "{name} memory grows: {used:?}");
        }
    });
}
