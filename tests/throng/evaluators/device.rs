//! The GPU evaluator as a guest on the host's device: limits, encoders, history and loss.

use throng::cpu::PaletteMatrix;
use throng::program::*;
use throng::{Error, gpu, wgpu};

use super::generate::{self, Subject};
use super::*;
use crate::support::gpu::Gpu;
use crate::support::random::Random;

#[track_caller]
fn assert_right(frame: &Frame, poses: &Poses, outputs: Outputs) {
    let worst = worst_difference(frame, poses, outputs);
    assert!(worst < 1e-4, "{worst:e}");
}

/// Characters that all inertialize, each with offsets of its own.
fn switching(random: &mut Random, subject: &Subject, count: u32) -> Frame {
    let write = |_| {
        program(&subject.asset, |pose| {
            pose.rest();
            pose.inertialize(&subject.offsets(random), 0.1);
        })
    };
    let programs: Vec<Program> = (0..count).map(write).collect();
    frame_of(
        &subject.asset,
        &(0..).map(|slot| Instance::new(slot, 0)).zip(&programs).collect::<Vec<_>>(),
    )
}

#[test]
fn a_crowd_past_a_binding_or_dispatch_limit_is_split_into_chunks() {
    let random = &mut Random::new(7);
    let subjects = [Subject::new(random, 9), Subject::new(random, 30)];
    let frames = [generate::crowd(random, &subjects, 300), switching(random, &subjects[1], 120)];
    let small_binding =
        wgpu::Limits { max_storage_buffer_binding_size: 1 << 16, ..Default::default() };
    let few_groups = wgpu::Limits { max_compute_workgroups_per_dimension: 5, ..Default::default() };
    let outputs = Outputs::default().with_bounds().with_vertices().with_previous_palettes();
    for gpu in [small_binding, few_groups].map(Gpu::with_limits) {
        let mut evaluator = gpu.evaluator();
        for frame in &frames {
            let (poses, chunks) = gpu.evaluate(&mut evaluator, frame, outputs);
            assert!(chunks > 2);
            assert_right(frame, &poses, outputs);
        }
    }
}

#[test]
fn what_cannot_be_split_is_an_error_that_spoils_no_later_frame() {
    let random = &mut Random::new(8);
    let gpu = Gpu::with_limits(wgpu::Limits {
        max_storage_buffer_binding_size: 1 << 15,
        ..Default::default()
    });
    let [large, small] = [400, 4].map(|joints| Subject::new(random, joints));
    let (mut evaluator, resting) = (gpu.evaluator(), program(&small.asset, |pose| pose.rest()));
    let too_large = evaluator
        .encode(&mut gpu.encoder(), &switching(random, &large, 1), Outputs::default())
        .map(drop);
    assert!(matches!(too_large, Err(Error::Gpu(cause)) if cause.contains("limit")));
    let twice = frame_of(&small.asset, &[(Instance::new(3, 0), &resting); 2]);
    assert!(matches!(
        evaluator.encode(&mut gpu.encoder(), &twice, Outputs::default()),
        Err(Error::Argument(_))
    ));
    let frame = switching(random, &small, 5);
    assert_right(
        &frame,
        &gpu.evaluate(&mut evaluator, &frame, Outputs::default()).0,
        Outputs::default(),
    );
}

#[test]
fn an_empty_frame_has_no_chunks() {
    let gpu = Gpu::new();
    let (poses, chunks) = gpu.evaluate(&mut gpu.evaluator(), &Frame::new(), Outputs::default());
    assert_eq!((poses.len(), chunks), (0, 0));
}

#[test]
fn nothing_is_posed_or_read_back_until_the_host_submits() {
    let (random, gpu) = (&mut Random::new(14), Gpu::new());
    let subject = Subject::new(random, 12);
    let (frame, mut evaluator) = (switching(random, &subject, 6), gpu.evaluator());
    let mut encoder = gpu.encoder();
    let output = evaluator.encode(&mut encoder, &frame, Outputs::default()).unwrap();
    let mut read_back = output.read_back(&mut encoder).unwrap();
    let chunk = output.chunks().next().unwrap();
    // Reading waits for everything that has been submitted.
    assert!(gpu.read::<u32>(chunk.palettes()).iter().all(|&word| word == 0));
    assert!(read_back.poses().unwrap().is_none());
    gpu.run(encoder);
    assert_right(&frame, &read_back.poses().unwrap().unwrap(), Outputs::default());
}

#[test]
fn two_frames_and_two_crowds_encoded_before_one_submit_are_all_right() {
    let (random, gpu) = (&mut Random::new(9), Gpu::new());
    let [one, other] = [12, 20].map(|joints| Subject::new(random, joints));
    let frames =
        [switching(random, &one, 9), switching(random, &one, 30), switching(random, &other, 9)];
    let (mut evaluator, mut encoder) = (gpu.evaluator(), gpu.encoder());
    let read_backs = frames.each_ref().map(|frame| {
        evaluator
            .encode(&mut encoder, frame, Outputs::default())
            .unwrap()
            .read_back(&mut encoder)
            .unwrap()
    });
    gpu.run(encoder);
    for (frame, mut read_back) in frames.iter().zip(read_backs) {
        assert_right(frame, &read_back.poses().unwrap().unwrap(), Outputs::default());
    }
}

#[test]
fn offsets_upload_once_and_again_if_that_encoder_was_discarded() {
    let (random, gpu) = (&mut Random::new(10), Gpu::new());
    let subject = Subject::new(random, 40);
    let (frame, mut evaluator) = (switching(random, &subject, 10), gpu.evaluator());
    let mut discarded = gpu.encoder();
    let output = evaluator.encode(&mut discarded, &frame, Outputs::default()).unwrap();
    let (first_upload, mut never) =
        (output.upload_bytes(), output.read_back(&mut discarded).unwrap());
    assert!(never.poses().unwrap().is_none());
    drop(discarded);
    assert!(never.poses().is_err());

    assert_right(
        &frame,
        &gpu.evaluate(&mut evaluator, &frame, Outputs::default()).0,
        Outputs::default(),
    );
    let steady_upload =
        evaluator.encode(&mut gpu.encoder(), &frame, Outputs::default()).unwrap().upload_bytes();
    assert_eq!(first_upload - steady_upload, 10 * 40 * 18 * 4);
}

#[test]
fn offsets_stop_uploading_though_the_device_is_always_a_frame_behind() {
    let (random, gpu) = (&mut Random::new(12), Gpu::new());
    let subject = Subject::new(random, 40);
    let (frame, mut evaluator) = (switching(random, &subject, 10), gpu.evaluator());
    let mut in_flight = None;
    let uploads = [(); 4].map(|()| {
        let mut encoder = gpu.encoder();
        let bytes =
            evaluator.encode(&mut encoder, &frame, Outputs::default()).unwrap().upload_bytes();
        if let Some(earlier) = in_flight.replace(encoder) {
            gpu.run(earlier);
        }
        bytes
    });
    let offsets = 10 * 40 * 18 * 4;
    assert_eq!(uploads.map(|bytes| bytes - uploads[3]), [offsets, offsets, 0, 0]);
    assert_right(
        &frame,
        &gpu.evaluate(&mut evaluator, &frame, Outputs::default()).0,
        Outputs::default(),
    );
}

#[test]
fn a_frame_that_threads_plan_and_write_together_is_right() {
    let random = &mut Random::new(13);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let subjects = [Subject::new(random, 3), Subject::new(random, 6)];
    let frames = [(); 2].map(|()| generate::crowd(random, &subjects, 9_000));
    let outputs = Outputs::default().with_bounds();
    let small = wgpu::Limits { max_storage_buffer_binding_size: 1 << 21, ..Default::default() };
    for gpu in [Gpu::new(), Gpu::with_limits(small)] {
        let mut evaluator = gpu.evaluator();
        for frame in [&frames[0], &frames[0], &frames[1]] {
            assert_right(
                frame,
                &pool.install(|| gpu.evaluate(&mut evaluator, frame, outputs).0),
                outputs,
            );
        }
    }
}

#[test]
fn after_a_lost_device_a_new_evaluator_gives_the_same_poses() {
    let (random, lost) = (&mut Random::new(11), Gpu::new());
    let subject = Subject::new(random, 12);
    let (frame, mut evaluator) = (switching(random, &subject, 6), lost.evaluator());
    let (before, _) = lost.evaluate(&mut evaluator, &frame, Outputs::default());
    lost.device.destroy();
    lost.device.poll(wgpu::PollType::Poll).ok();
    assert!(matches!(
        evaluator.encode(&mut lost.encoder(), &frame, Outputs::default()),
        Err(Error::DeviceLost)
    ));
    let gpu = Gpu::new();
    let (after, _) = gpu.evaluate(&mut gpu.evaluator(), &frame, Outputs::default());
    assert!(
        before.iter().zip(after.iter()).all(|(before, after)| before.palette() == after.palette())
    );
}

#[test]
fn after_compiling_ahead_a_frame_with_new_instructions_runs_on_the_general_kernel() {
    let (random, gpu, outputs) = (&mut Random::new(15), Gpu::new(), Outputs::default());
    let mut evaluator = gpu.evaluator();
    let compilation = evaluator.compile_ahead(outputs);
    std::thread::spawn(|| compilation.run()).join().unwrap().unwrap();

    let subject = Subject::new(random, 12);
    let frame = switching(random, &subject, 6);
    let mut instructions = || {
        let mut encoder = gpu.encoder();
        let output = evaluator.encode(&mut encoder, &frame, outputs).unwrap();
        let compiled_in: Vec<_> = output.kernel_instructions().collect();
        let mut read_back = output.read_back(&mut encoder).unwrap();
        gpu.run(encoder);
        assert_right(&frame, &read_back.poses().unwrap().unwrap(), outputs);
        compiled_in
    };
    assert_eq!(instructions(), ["MESH_SPACE", "INERTIA", "JOINT_STEPS", "FEET", "REACH"]);
    let wait = |_| std::thread::sleep(std::time::Duration::from_millis(100));
    assert!((0..6_000).map(wait).any(|()| instructions() == ["INERTIA"]), "no lean kernel came");
}

/// Follows the character in slot 1, whose only joint is at x = its clip's time.
struct Slider {
    gpu: Gpu,
    evaluator: gpu::Evaluator,
    asset: Arc<Asset>,
    instance: Instance,
    /// Others that join it, and make the buffers grow.
    others: u32,
}

impl Slider {
    fn new() -> Self {
        let mut model = chain(1);
        model.animations.push(Animation::new(
            "",
            vec![linear(0, &[0.0, 16.0], Values::Translation(vec![Vec3::ZERO, Vec3::X * 16.0]))],
        ));
        let mut builder = throng::asset::AssetBuilder::new(model).unwrap();
        builder.add_clip(0, Default::default()).unwrap();
        let gpu = Gpu::new();
        Self {
            evaluator: gpu.evaluator(),
            gpu,
            asset: builder.build().unwrap(),
            instance: Instance::new(1, 0),
            others: 0,
        }
    }

    fn frame(&self, x: f32) -> Frame {
        let program = program(&self.asset, |pose| pose.sample(&at(&self.asset, 0, x)));
        let others = (2..2 + self.others).map(|slot| Instance::new(slot, 0));
        frame_of(
            &self.asset,
            &[self.instance]
                .into_iter()
                .chain(others)
                .map(|instance| (instance, &program))
                .collect::<Vec<_>>(),
        )
    }

    /// Its x last frame and now.
    fn step(&mut self, x: f32) -> [f32; 2] {
        let (frame, mut encoder) = (self.frame(x), self.gpu.encoder());
        let output = self
            .evaluator
            .encode(&mut encoder, &frame, Outputs::default().with_previous_palettes())
            .unwrap();
        self.gpu.run(encoder);
        let chunk = output.chunks().next().unwrap();
        assert_eq!(chunk.slots().next(), Some(1));
        let palette = self.gpu.read::<u32>(chunk.instances())[12] as usize;
        [chunk.previous_palettes().unwrap(), chunk.palettes()]
            .map(|binding| self.gpu.read::<PaletteMatrix>(binding)[palette].rows[0].w.round())
    }

    fn discard(&mut self, x: f32) {
        let frame = self.frame(x);
        self.evaluator
            .encode(&mut self.gpu.encoder(), &frame, Outputs::default().with_previous_palettes())
            .unwrap();
    }
}

#[test]
fn previous_palettes_lag_by_a_frame_and_never_streak() {
    let mut slider = Slider::new();
    assert_eq!(slider.step(1.0), [1.0, 1.0], "new");
    assert_eq!(slider.step(2.0), [1.0, 2.0], "moving");
    slider.others = 500;
    assert_eq!(slider.step(3.0), [2.0, 3.0], "in a crowd that grew");
    slider.instance.epoch += 1;
    assert_eq!(slider.step(4.0), [4.0, 4.0], "teleported, or another in its slot");
    slider.instance.slot = 0;
    let absent = slider.frame(0.0);
    slider.gpu.evaluate(
        &mut slider.evaluator,
        &absent,
        Outputs::default().with_previous_palettes(),
    );
    slider.instance.slot = 1;
    assert_eq!(slider.step(5.0), [5.0, 5.0], "not posed last frame");
    slider.discard(6.0);
    assert_eq!(slider.step(7.0), [7.0, 7.0], "after a discarded frame");
}

#[test]
fn a_held_character_is_skipped_only_if_the_device_has_its_pose() {
    let mut slider = Slider::new();
    slider.instance.held = true;
    assert_eq!(slider.step(1.0), [1.0, 1.0]);
    assert_eq!(slider.step(2.0), [1.0, 2.0]);
    assert_eq!(slider.step(2.0), [2.0, 2.0]);
    slider.discard(3.0);
    assert_eq!(slider.step(3.0), [3.0, 3.0]);
    slider.others = 500;
    slider.discard(3.0);
    assert_eq!(slider.step(3.0), [3.0, 3.0]);
}
