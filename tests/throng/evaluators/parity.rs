//! On random rigs, clips, masks and programs, the fast evaluators agree with the reference.

use throng::cpu::{Evaluator, Poser, Poses};
use throng::glam::Affine3A;
use throng::program::{Frame, Instance, Outputs};

use super::generate::{self, Subject};
use super::{frame_of, worst_difference};
use crate::support::random::Random;

const TOLERANCE: f32 = 1e-4;

fn everything() -> Outputs {
    Outputs::default().with_bounds().with_vertices()
}

fn random_frame(seed: u64, sizes: &[usize], count: u32) -> Frame {
    let random = &mut Random::new(seed);
    let subjects: Vec<Subject> = sizes.iter().map(|&joints| Subject::new(random, joints)).collect();
    generate::crowd(random, &subjects, count)
}

#[track_caller]
fn check(frame: &Frame, poses: &Poses, seed: u64) {
    let worst = worst_difference(frame, poses, everything());
    assert!(worst < TOLERANCE, "seed {seed} differs by {worst:e}");
    for (pose, instance) in poses.iter().zip(frame.instances()) {
        let (bounds, rounding) =
            (pose.bounds().unwrap(), 1e-6 * frame.assets()[instance.asset].diagonal());
        let outside =
            |position| bounds.min.max(position).min(bounds.max).distance(position) > rounding;
        assert!(
            !pose.vertices().iter().any(|vertex| outside(vertex.position)),
            "seed {seed} has a vertex out of bounds"
        );
    }
}

#[test]
fn random_programs_have_every_instruction() {
    let (random, mut text) = (&mut Random::new(0), String::new());
    for _ in 0..12 {
        let subject = Subject::new(random, 12);
        for _ in 0..100 {
            text += &subject.any_program(random).display(&subject.asset).to_string();
        }
    }
    let text = text.replace("by up to 0.00", "");
    for words in [
        ["inertialize", ""],
        ["override x", "mesh space"],
        ["add x", "mesh space"],
        ["turn", ""],
        ["override joint", "mesh space"],
        ["height field", "stride x1.00"],
        ["planes", "stride x1.00"],
        ["planes", "by up to"],
        ["flat ground", "by up to"],
        ["override joint", "carried by"],
        ["reach", "in the world"],
        ["reach", " on j"],
        ["reach", "turning it"],
        ["morph", ""],
    ] {
        assert!(text.lines().any(|line| words.iter().all(|word| line.contains(word))), "{words:?}");
    }
}

#[test]
fn simd_matches_the_reference_and_bounds_hold_every_vertex() {
    let mut evaluator = Evaluator::new();
    for seed in 0..24 {
        let frame = random_frame(seed, &[1, 3, 8, 9 + seed as usize, 67, 112], 150);
        check(&frame, evaluator.evaluate(&frame, everything()).unwrap(), seed);
    }
}

#[test]
fn the_sphere_of_an_asset_holds_any_blend_of_its_clips() {
    for seed in 0..10 {
        let random = &mut Random::new(seed);
        let subject = Subject::new(random, 20);
        let programs: Vec<_> = (0..40).map(|_| subject.blends(random, 2)).collect();
        let characters: Vec<_> = (0..).map(|slot| Instance::new(slot, 0)).zip(&programs).collect();
        for pose in Evaluator::new()
            .evaluate(&frame_of(&subject.asset, &characters), everything())
            .unwrap()
            .iter()
        {
            assert!(
                pose.vertices()
                    .iter()
                    .all(|vertex| vertex.position.length() <= subject.asset.radius())
            );
        }
    }
}

#[test]
fn a_query_of_one_joint_matches_the_whole_pose() {
    let (random, mut poser) = (&mut Random::new(1), Poser::new());
    for _ in 0..6 {
        let (subject, ground) = (Subject::new(random, 40), generate::hills(random));
        let (asset, rig) = (&subject.asset, subject.asset.rig());
        for _ in 0..50 {
            let (program, mut instance, node) =
                (subject.any_program(random), Instance::new(0, 0), random.below(40));
            instance.placement = generate::placement(random);
            let mut frame = frame_of(asset, &[(instance, &program)]);
            frame.set_ground(Some(ground.clone()));
            let entry = asset.skin_palette(0).unwrap()[node] as usize;
            let whole = Evaluator::new()
                .evaluate(&frame, Outputs::default())
                .unwrap()
                .get(0)
                .unwrap()
                .palette()[entry];
            let joint = rig.anchor(node).unwrap().0;
            let alone = poser
                .joints(asset, &program, instance.placement, Some(&ground), &[joint])
                .unwrap()[0];
            let drawn = Affine3A::from(whole)
                .transform_point3a(rig.joint(joint).unwrap().rest_matrix.translation);
            assert!(drawn.distance(alone.translation) < TOLERANCE * asset.diagonal());
        }
    }
}

#[cfg(feature = "gpu")]
mod on_the_gpu {
    use throng::gpu::{self, Tuning};

    use super::*;
    use crate::support::gpu::Gpu;

    #[test]
    fn the_kernel_matches_the_reference_in_one_dispatch_of_mixed_kinds() {
        let gpu = Gpu::new();
        let mut evaluator = gpu.evaluator();
        for seed in 0..24 {
            let frame = random_frame(seed, &[1, 3, 8, 9 + seed as usize, 67, 112], 150);
            let (poses, dispatches) = gpu.evaluate(&mut evaluator, &frame, everything());
            assert_eq!(dispatches, 1);
            check(&frame, &poses, seed);
        }
    }

    #[test]
    fn the_kernel_that_leaves_out_scales_matches_the_reference() {
        let (gpu, random) = (Gpu::new(), &mut Random::new(6));
        let subjects =
            [9, 40].map(|joints| Subject::with_scales(random, joints, generate::Scales::None));
        let frame = generate::crowd(random, &subjects, 200);
        check(&frame, &gpu.evaluate(&mut gpu.evaluator(), &frame, everything()).0, 6);
    }

    #[test]
    fn rigs_larger_than_a_workgroup_share_the_dispatch_with_small_ones() {
        let (gpu, frame) =
            (Gpu::new(), random_frame(3, &[24, 256, 257, throng::limits::JOINTS], 24));
        let (poses, dispatches) = gpu.evaluate(&mut gpu.evaluator(), &frame, everything());
        assert_eq!(dispatches, 1);
        check(&frame, &poses, 3);
        check(&frame, Evaluator::new().evaluate(&frame, everything()).unwrap(), 3);
    }

    #[test]
    fn every_tuning_gives_the_same_poses() {
        let (gpu, frame) = (Gpu::new(), random_frame(4, &[5, 24, 67], 60));
        for (threads, radix) in [(64, 2), (128, 64)] {
            let mut tuning = Tuning::default();
            (tuning.threads, tuning.radix) = (threads, radix);
            let mut evaluator = gpu::Evaluator::with_tuning(&gpu.device, tuning).unwrap();
            check(&frame, &gpu.evaluate(&mut evaluator, &frame, everything()).0, 4);
        }
    }

    #[test]
    fn palettes_from_the_cpu_are_bounded_and_skinned_alike() {
        let (gpu, frame) = (Gpu::new(), random_frame(5, &[3, 24, 300], 40));
        let (mut cpu, mut evaluator, mut encoder) =
            (Evaluator::new(), gpu.evaluator(), gpu.encoder());
        let output = evaluator.upload(
            &mut encoder,
            &frame,
            cpu.evaluate(&frame, Outputs::default()).unwrap(),
            everything(),
        );
        let mut read_back = output.unwrap().read_back(&mut encoder).unwrap();
        gpu.run(encoder);
        check(&frame, &read_back.poses().unwrap().unwrap(), 5);
    }
}
