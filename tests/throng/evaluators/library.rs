//! Assets come and go on a device, whatever the host discards and however large they are in all.

use throng::program::Outputs;
use throng::wgpu;

use super::generate::{self, Subject};
use super::worst_difference;
use crate::support::gpu::Gpu;
use crate::support::random::Random;

fn outputs() -> Outputs {
    Outputs::default().with_bounds().with_vertices()
}

/// Swaps, adds and drops assets at random. Returns the most geometry buffers that a frame had.
fn churn(gpu: &Gpu, seed: u64) -> usize {
    let random = &mut Random::new(seed);
    let mut idle: Vec<Subject> = (0..14).map(|nth| Subject::new(random, 4 + nth)).collect();
    let (mut evaluator, mut used, mut most) = (gpu.evaluator(), vec![idle.remove(0)], 0);
    for round in 0..40 {
        for _ in 0..random.below(4) {
            let grows = random.chance(if round < 20 { 0.8 } else { 0.3 });
            if grows && !idle.is_empty() {
                let subject = idle.swap_remove(random.below(idle.len()));
                used.insert(random.below(used.len() + 1), subject);
            } else if used.len() > 1 {
                idle.push(used.swap_remove(random.below(used.len())));
            }
        }
        let (frame, mut encoder) = (generate::crowd(random, &used, 30), gpu.encoder());
        let output = evaluator.encode(&mut encoder, &frame, outputs()).unwrap();
        let mut buffers: Vec<_> = output.chunks().map(|chunk| chunk.geometry().buffer).collect();
        buffers.sort();
        buffers.dedup();
        most = most.max(buffers.len());
        if random.chance(0.4) {
            continue;
        }
        let mut read_back = output.read_back(&mut encoder).unwrap();
        gpu.run(encoder);
        let worst = worst_difference(&frame, &read_back.poses().unwrap().unwrap(), outputs());
        assert!(worst < 1e-4, "round {round}: {worst:e}");
    }
    most
}

#[test]
fn poses_stay_right_while_assets_come_and_go_and_encoders_are_discarded() {
    assert_eq!(churn(&Gpu::new(), 1), 1);
}

#[test]
fn assets_that_outgrow_one_binding_together_are_spread_over_several() {
    let small = wgpu::Limits { max_storage_buffer_binding_size: 1 << 17, ..Default::default() };
    assert!(churn(&Gpu::with_limits(small), 2) > 1);
}
