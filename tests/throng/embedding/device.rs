//! A running crowd on a device that is small, lost, out of memory, or given encoders in odd ways.

use throng::cpu::Poses;
use throng::program::{Frame, Outputs};
use throng::{Crowd, Error, wgpu};

use super::driver::{run, tick};
use super::{frame_of, puppet};
use crate::evaluators::worst_difference;
use crate::support::gpu::Gpu;

fn outputs() -> Outputs {
    Outputs::default().with_vertices().with_bounds().with_previous_palettes()
}

#[track_caller]
fn assert_right(frame: &Frame, poses: &Poses) {
    let worst = worst_difference(frame, poses, outputs());
    assert!(worst < 1e-4, "it differs from the reference by {worst:e}");
}

fn puppets(population: usize, seed: u64) -> Crowd {
    let mut crowd = puppet::stage(puppet::BLUEPRINT);
    run(&mut crowd, population, seed..seed + 20);
    crowd
}

#[test]
fn a_crowd_is_split_to_fit_a_small_device_as_it_grows_and_shrinks() {
    let gpu = Gpu::with_limits(wgpu::Limits {
        max_storage_buffer_binding_size: 128 << 10,
        max_compute_workgroups_per_dimension: 100,
        ..Default::default()
    });
    let (mut crowd, mut evaluator) = (puppets(20, 0), gpu.evaluator());
    let chunks = [20, 200, 450, 0, 0, 0].map(|population| {
        run(&mut crowd, population, population as u64..population as u64 + 15);
        let frame = frame_of(&crowd);
        let (poses, chunks) = gpu.evaluate(&mut evaluator, &frame, outputs());
        assert_right(&frame, &poses);
        chunks
    });
    assert!(chunks[0] == 1 && chunks[2] >= 3, "450 puppets have 380 KB of vertices: {chunks:?}");
}

#[test]
fn one_evaluator_follows_an_empty_crowd_new_kinds_a_reload_and_a_rollback() {
    let (gpu, mut crowd) = (Gpu::new(), Crowd::new());
    let mut evaluator = gpu.evaluator();
    let mut check = |crowd: &Crowd| {
        let frame = frame_of(crowd);
        assert_right(&frame, &gpu.evaluate(&mut evaluator, &frame, outputs()).0);
    };
    check(&crowd);
    let kind = puppet::add(&mut crowd, "puppet", puppet::BLUEPRINT);
    run(&mut crowd, 30, 0..20);
    check(&crowd);
    let snapshot = crowd.snapshot();
    crate::graph::add(&mut crowd, "layers = [{ pose = 'Bend' }]").unwrap();
    run(&mut crowd, 60, 20..30);
    check(&crowd);
    let socketed = format!("{}\n[sockets]\nhand = {{ joint = 'arm' }}", puppet::BLUEPRINT);
    crowd.reload(kind, puppet::source("", &socketed, puppet::model())).unwrap();
    check(&crowd);
    crowd.restore(&snapshot).unwrap();
    check(&crowd);
}

#[test]
fn two_crowds_and_two_frames_of_each_share_a_submit_between_discarded_encoders() {
    let gpu = Gpu::new();
    let mut both = [0, 50].map(|seed| (puppets(40, seed), gpu.evaluator()));
    for round in 0..3 {
        let (mut encoder, mut pending) = (gpu.encoder(), Vec::new());
        for (crowd, evaluator) in &mut both {
            let discarded = tick(crowd, 40 + 30 * round, 100).frame;
            evaluator.encode(&mut gpu.encoder(), &discarded, outputs()).unwrap();
            for seed in [101, 102] {
                let frame = tick(crowd, 40, seed + 2 * round as u64).frame;
                let output = evaluator.encode(&mut encoder, &frame, outputs()).unwrap();
                pending.push((output.read_back(&mut encoder).unwrap(), frame.clone()));
            }
        }
        gpu.run(encoder);
        for (mut read_back, frame) in pending {
            assert_right(&frame, &read_back.poses().unwrap().unwrap());
        }
    }
}

#[test]
fn a_crowd_carries_on_after_its_device_is_lost() {
    let (lost, mut crowd) = (Gpu::new(), puppets(100, 0));
    let (mut evaluator, frame) = (lost.evaluator(), frame_of(&crowd));
    let (before, _) = lost.evaluate(&mut evaluator, &frame, outputs());
    lost.device.destroy();
    lost.device.poll(wgpu::PollType::Poll).ok();
    assert!(matches!(
        evaluator.encode(&mut lost.encoder(), &frame, outputs()),
        Err(Error::DeviceLost)
    ));
    let gpu = Gpu::new();
    let mut evaluator = gpu.evaluator();
    let (after, _) = gpu.evaluate(&mut evaluator, &frame_of(&crowd), outputs());
    assert!(before.iter().zip(after.iter()).all(|(a, b)| a.vertices() == b.vertices()));
    let next = tick(&mut crowd, 100, 20).frame;
    assert_right(&next, &gpu.evaluate(&mut evaluator, &next, outputs()).0);
}

/// A software driver's memory is the process's own, so a limit on that makes it really run out,
/// and no other process notices.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a software driver that reports running out of memory"]
fn running_out_of_gpu_memory_is_an_error_and_the_next_frame_is_right() {
    use crate::support::alone::{alone, assert_runs_out_safely, with_spare_memory};
    use crate::support::workload::Workload;

    alone("running_out_of_gpu_memory_is_an_error_and_the_next_frame_is_right", || {
        let gpu = Gpu::new();
        assert_runs_out_safely(&gpu);
        let [(few, _), (many, crowd)] = [50, 30_000].map(|count| {
            let (mut workload, mut frame) = (Workload::combat(count).unwrap(), Frame::new());
            workload.advance(&mut frame).unwrap();
            (frame, workload.crowd)
        });
        let (mut evaluator, before) = (gpu.evaluator(), crowd.snapshot());
        gpu.evaluate(&mut evaluator, &few, outputs());
        // Its palettes take 190 MB and its vertices 1.4 GB, so each fails at another buffer.
        for spare in [48 << 20, 400 << 20, 900 << 20] {
            let mut encoder = gpu.encoder();
            let encode = || evaluator.encode(&mut encoder, &many, outputs()).map(drop);
            let error = with_spare_memory(spare, encode).unwrap_err();
            assert!(matches!(error, Error::OutOfMemory(_)), "{error}");
            gpu.run(encoder);
            assert_right(&few, &gpu.evaluate(&mut evaluator, &few, outputs()).0);
        }
        assert!(crowd.snapshot() == before);
    });
}
