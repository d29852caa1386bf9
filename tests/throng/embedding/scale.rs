//! The largest crowds that are promised.

use throng::cpu::{Evaluator, Poses};
use throng::program::{Frame, Outputs};

use crate::support::allocations::live_bytes;
use crate::support::alone::alone;
use crate::support::workload::Workload;

fn combat(count: usize) -> Frame {
    let (mut workload, mut frame) = (Workload::combat(count).unwrap(), Frame::new());
    (0..2).for_each(|_| workload.advance(&mut frame).unwrap());
    assert_eq!(frame.len(), count);
    frame
}

/// Compares the poses of the characters that are `chosen` with those that `judge` gives them.
fn assert_agrees(frame: &Frame, poses: &Poses, mut judge: Evaluator, chosen: impl Fn(u32) -> bool) {
    let mut sample = frame.clone();
    sample.retain(|instance| chosen(instance.slot));
    let expected = judge.evaluate(&sample, Outputs::default()).unwrap();
    let found = frame.instances().zip(poses.iter()).filter(|(instance, _)| chosen(instance.slot));
    assert!(poses.len() == frame.len() && !expected.is_empty());
    let tolerance = 1e-4 * frame.assets()[0].diagonal();
    for ((instance, found), expected) in found.zip(expected.iter()) {
        let mut rows = found
            .palette()
            .iter()
            .zip(expected.palette())
            .flat_map(|(a, b)| a.rows.into_iter().zip(b.rows));
        assert!(rows.all(|(a, b)| a.abs_diff_eq(b, tolerance)), "slot {} is wrong", instance.slot);
    }
}

#[test]
fn a_million_characters_update_and_evaluate_on_the_cpu() {
    let (frame, mut evaluator) = (combat(1_000_000), Evaluator::new());
    let poses = evaluator.evaluate(&frame, Outputs::default()).unwrap();
    assert_agrees(&frame, poses, Evaluator::reference(), |slot| slot % 999 == 0);
}

#[cfg(feature = "gpu")]
#[test]
fn a_hundred_thousand_characters_are_right_on_a_device_with_the_default_limits() {
    let (frame, gpu) = (combat(100_000), crate::support::gpu::Gpu::new());
    let (poses, chunks) = gpu.evaluate(&mut gpu.evaluator(), &frame, Outputs::default());
    assert_eq!(chunks, 3, "322 MB of palettes, in bindings of 128 MiB");
    assert_agrees(&frame, &poses, Evaluator::new(), |_| true);
    assert_agrees(&frame, &poses, Evaluator::reference(), |slot| slot % 101 == 0);
}

#[test]
fn a_kind_with_joint_names_of_its_own_costs_the_same_however_many_came_before() {
    alone("a_kind_with_joint_names_of_its_own", || {
        let mut crowd = throng::Crowd::new();
        let mut bytes_of = |kinds: std::ops::Range<usize>| {
            let before = live_bytes();
            for kind in kinds {
                let mut model = super::puppet::model();
                model.animations.truncate(1);
                model.nodes.iter_mut().for_each(|node| node.name += &kind.to_string());
                crate::support::crowds::add(&mut crowd, "layers = [{ pose = 'Idle' }]", model)
                    .unwrap();
            }
            live_bytes() - before
        };
        let (first, second) = (bytes_of(0..256), bytes_of(256..512));
        assert!(second < first + first / 10, "{first} bytes, and then {second}");
    });
}
