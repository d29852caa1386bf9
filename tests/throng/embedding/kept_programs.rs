//! Programs that are many frames old: the three evaluators and the queries agree on them, whatever
//! the host skips, discards or replaces, and only what changed is uploaded.

use std::collections::HashSet;

use throng::glam::{Affine3A, Vec3};
use throng::program::{Frame, Outputs};
use throng::support::hills;
use throng::*;

use super::{driver, frame_of, puppet};
use crate::evaluators::worst_difference;
use crate::support::gpu::Gpu;
use crate::support::random::Random;

const DT: f32 = 1.0 / 60.0;
const TOLERANCE: f32 = 1e-4;

/// Puppets that walk, fade, fight and fall on warped strides, with nothing that keeps them awake.
const WALKER: &str = r#"
format = 1
root_motion = { joint = "root" }
variables = { speed = 0.0, fallen = false }
masks.upper = { from = "spine" }
sockets.hand = { joint = "arm", at = [0.3, 0, 0] }
sockets.toe = { joint = "foot_l", at = [0, 0, 0.1] }
clips.Hit = { additive = { reference = "first_frame" } }
layers = [
  { pose = "locomotion" },
  { slot = "action", mask = "upper", space = "mesh" },
  { slot = "flinch", blend = "additive" },
]
steps = [{ type = "legs", legs = [["thigh_l", "shin_l", "foot_l"], ["thigh_r", "shin_r", "foot_r"]], stride = 1.3 }]

[nodes]
fall = { type = "clip", clip = "Fall", looping = false }
move = { type = "blend_space", start = "random", axes = [{ input = "speed" }], samples = [{ clip = "Walk", at = 1 }, { clip = "Run", at = 3 }] }

[nodes.locomotion]
type = "state_machine"
states = { idle = "Idle", move = "move", down = "fall" }
transitions = [
  { from = "idle", to = "move", when = "speed > 0.5", crossfade = 0.5, curve = "smooth" },
  { from = "move", to = "idle", when = "speed <= 0.5", inertialize = 0.4 },
  { from = "*", to = "down", when = "fallen", crossfade = 0.3, curve = "ease_out", priority = 1 },
  { from = "down", to = "move", when = "!fallen", inertialize = 0.5 },
]

[montages]
swing = { clip = "Swing", slot = "action", blend_in = 0.3, blend_out = 0.3 }
flinch = { clip = "Hit", slot = "flinch", blend_in = 0.15, blend_out = 0.15 }
"#;

/// A crowd at period 20, with the frame and the evaluators that a host would keep for it.
struct Host {
    crowd: Crowd,
    ids: Vec<CharacterId>,
    detail: Detail,
    frame: Frame,
    gpu: Gpu,
    evaluator: gpu::Evaluator,
    simd: cpu::Evaluator,
}

fn outputs() -> Outputs {
    Outputs::default().with_bounds()
}

impl Host {
    fn new(blueprint: &str, count: u64) -> Self {
        let mut crowd = puppet::stage(blueprint);
        crowd.set_ground(Some(hills::generate(30.0, 1.0).unwrap().into()));
        let kind = crowd.library().kinds().next().unwrap();
        let mut spawn = |seed: u64| {
            let placement = Placement::new(Vec3::X * (seed % 20) as f32, seed as f32);
            crowd.spawn(kind, Spawn::at(placement).seed(seed).update_period(20)).unwrap()
        };
        let (ids, gpu) = ((0..count).map(&mut spawn).collect(), Gpu::new());
        let (detail, frame, simd) = (Detail::default(), Frame::new(), cpu::Evaluator::new());
        Self { crowd, ids, detail, frame, evaluator: gpu.evaluator(), gpu, simd }
    }

    fn set<T: Value>(&mut self, id: CharacterId, name: &str, value: T) {
        let kind = self.crowd.character(id).unwrap().kind();
        let variable = self.crowd.library().variable(kind, name).unwrap();
        self.crowd.character_mut(id).unwrap().set(variable, value).unwrap();
    }

    fn set_all<T: Value + Copy>(&mut self, name: &str, value: T) {
        self.ids.clone().into_iter().for_each(|id| self.set(id, name, value));
    }

    /// Gives about one walker in fifty a new order.
    fn give_orders(&mut self, random: &mut Random) {
        for id in self.ids.clone() {
            match random.below(250) {
                0 | 1 => self.set(id, "speed", random.pick(&[0.0, 1.2, 2.5_f32])),
                2 => self.set(id, "fallen", random.chance(0.4)),
                3 | 4 => {
                    let kind = self.crowd.character(id).unwrap().kind();
                    let name = random.pick(&["swing", "flinch"]);
                    let montage = self.crowd.library().montage(kind, name).unwrap();
                    self.crowd.character_mut(id).unwrap().play(montage).unwrap();
                }
                _ => {}
            }
        }
    }

    /// Returns how many were stepped.
    fn update(&mut self, dt: f32) -> usize {
        let mut step = Step::new();
        self.crowd.update(dt, &mut step).unwrap();
        self.crowd.apply_root_motion(&step);
        self.crowd.stand_on_ground();
        step.stepped()
    }

    fn write(&mut self) {
        self.crowd.write_frame(&self.detail, &mut self.frame).unwrap();
    }

    /// Records the frame, and returns the encoder with the bytes that it uploads.
    fn encode(&mut self) -> (wgpu::CommandEncoder, u64) {
        self.write();
        let mut encoder = self.gpu.encoder();
        let output = self.evaluator.encode(&mut encoder, &self.frame, outputs()).unwrap();
        let bytes = output.upload_bytes();
        (encoder, bytes)
    }

    /// Checks the kept frame against a new one, and both fast evaluators against the reference.
    #[track_caller]
    fn check(&mut self, when: impl std::fmt::Debug) -> cpu::Poses {
        self.write();
        let mut fresh = Frame::new();
        self.crowd.write_frame(&self.detail, &mut fresh).unwrap();
        assert!(self.frame == fresh, "{when:?}: the kept frame is stale");
        let (poses, _) = self.gpu.evaluate(&mut self.evaluator, &self.frame, outputs());
        let simd = self.simd.evaluate(&self.frame, outputs()).unwrap();
        for (name, poses) in [("GPU", &poses), ("SIMD", simd)] {
            let worst = worst_difference(&fresh, poses, outputs());
            assert!(worst < TOLERANCE, "{when:?}: {name} differs by {worst:e}");
        }
        poses
    }

    /// The same, and that queries find the walkers' sockets where the GPU draws them.
    #[track_caller]
    fn check_with_queries(&mut self, when: impl std::fmt::Debug) {
        let (poses, library) = (self.check(&when), self.crowd.library());
        let drawn = self.frame.instances().zip(poses.iter());
        for (character, (instance, pose)) in self.crowd.characters().zip(drawn) {
            for name in ["hand", "toe"] {
                let socket = library.socket(character.kind(), name).unwrap();
                let matrix = pose.palette()[library.palette_index(socket).unwrap()];
                let drawn = instance.placement.to_affine() * Affine3A::from(matrix);
                let gap = drawn.translation.distance(character.socket(socket).unwrap().translation);
                let allowed = TOLERANCE * self.frame.assets()[0].diagonal();
                assert!(gap < allowed, "{when:?}: {name} of {} is {gap} off", instance.slot);
            }
        }
    }
}

#[test]
fn old_programs_are_right_after_skipped_frames_discarded_encoders_and_a_new_device() {
    let (mut host, random) = (Host::new(WALKER, 60), &mut Random::new(1));
    let (mut other_frame, mut stepped) = (Frame::new(), 0);
    for frame in 0..300 {
        host.give_orders(random);
        stepped += host.update(DT);
        match random.below(8) {
            0 | 1 => {}
            2 => host.write(),
            3 => drop(host.encode()),
            4 => {
                let encoders = [host.encode().0, host.encode().0];
                encoders.into_iter().for_each(|encoder| host.gpu.run(encoder));
            }
            5 => std::mem::swap(&mut host.frame, &mut other_frame),
            _ => host.check_with_queries(frame),
        }
        if frame == 150 {
            host.gpu = Gpu::new();
            host.evaluator = host.gpu.evaluator();
        }
        if frame == 220 {
            host.crowd.set_ground(Some(hills::generate(30.0, 3.0).unwrap().into()));
        }
    }
    assert!(stepped < 300 * 60 / 4, "{stepped} steps leave few programs old");
}

#[test]
fn kept_programs_follow_spawns_despawns_restores_and_every_call_of_the_host() {
    let (mut host, random) = (Host::new(puppet::BLUEPRINT, 0), &mut Random::new(2));
    let mut saved = host.crowd.snapshot();
    for frame in 0..200 {
        if frame % 12 == 0 {
            driver::meddle(&mut host.crowd, 140, random);
            host.crowd.set_update_periods(&[Vec3::ZERO], &[(4.0, 4), (8.0, 20)]).unwrap();
        }
        match frame {
            100 => saved = host.crowd.snapshot(),
            150 => host.crowd.restore(&saved).unwrap(),
            _ => {}
        }
        host.update(DT);
        if frame >= 60 && random.chance(0.3) {
            host.check(frame);
        }
    }
}

#[test]
fn a_sleeper_that_is_resized_has_its_new_size_in_each_of_two_frames() {
    let (mut host, mut other_frame) = (Host::new(WALKER, 1), Frame::new());
    (0..5).for_each(|_| _ = host.update(DT));
    host.check("before");
    let mut character = host.crowd.character_mut(host.ids[0]).unwrap();
    character.set_placement(Placement { scale: 2.0, ..character.as_ref().placement() }).unwrap();
    for _ in 0..4 {
        std::mem::swap(&mut host.frame, &mut other_frame);
        host.write();
        let mut encoder = host.gpu.encoder();
        let output = host.evaluator.encode(&mut encoder, &host.frame, outputs()).unwrap();
        host.gpu.run(encoder);
        assert_eq!(host.gpu.read::<f32>(output.chunks().next().unwrap().instances())[3], 2.0);
    }
}

#[test]
fn palettes_from_the_cpu_can_be_uploaded_between_frames_of_kept_programs() {
    let (mut host, random) = (Host::new(WALKER, 30), &mut Random::new(4));
    host.set_all("speed", 2.0_f32);
    for frame in 0..40 {
        host.give_orders(random);
        host.update(DT);
        let posed = host.check(frame);
        let mut encoder = host.gpu.encoder();
        let output = host.evaluator.upload(&mut encoder, &host.frame, &posed, outputs()).unwrap();
        let mut read_back = output.read_back(&mut encoder).unwrap();
        host.gpu.run(encoder);
        let uploaded = read_back.poses().unwrap().unwrap();
        assert!(worst_difference(&host.frame, &uploaded, outputs()) < TOLERANCE, "frame {frame}");
    }
}

#[test]
fn after_a_week_a_sleeper_is_posed_where_its_clip_has_got_to() {
    let mut host = Host::new(WALKER, 3);
    let mut twin = Host::new(WALKER, 3);
    // `Idle` lasts 2 s, so whole hours leave it where it was.
    for _ in 0..7 * 24 {
        host.update(3600.0);
    }
    for frame in 0..50 {
        host.update(DT);
        twin.update(DT);
        host.check_with_queries(frame);
        let worst = worst_difference(&frame_of(&twin.crowd), &host.check(frame), outputs());
        assert!(worst < TOLERANCE, "frame {frame} differs from a new crowd's by {worst:e}");
    }
}

#[test]
fn a_walker_uploads_its_placement_and_a_corpse_one_word() {
    const COUNT: u64 = 640;
    let mut host = Host::new(WALKER, COUNT);
    let least_upload = |host: &mut Host| {
        (0..150).for_each(|_| _ = host.update(DT));
        let uploads = (0..4).map(|_| {
            host.update(DT);
            let (encoder, bytes) = host.encode();
            host.gpu.run(encoder);
            bytes
        });
        uploads.min().unwrap() / COUNT
    };
    host.set_all("speed", 2.0_f32);
    // 28 bytes each, 2 for their workgroups, and the records of the twentieth whose turn it is.
    let walking = least_upload(&mut host);
    assert!((28..48).contains(&walking), "{walking} bytes");
    host.set_all("fallen", true);
    let dead = least_upload(&mut host);
    assert!((4..8).contains(&dead), "{dead} bytes");
    assert_eq!(host.frame.posed_instances().count(), 0);
    host.check_with_queries("at rest");
}

#[test]
fn characters_on_one_pose_of_a_clip_share_its_palette() {
    let (mut host, random) = (Host::new(WALKER, 600), &mut Random::new(3));
    let mut level = DetailLevel::new(0.0);
    level.shared = true;
    level.joints = asset::JointDetail::Low;
    host.set_all("speed", 3.0_f32);
    (0..60).for_each(|_| _ = host.update(DT));
    host.detail.levels = vec![level];
    drop(host.encode());
    host.check("first shown after a discard");
    assert!(host.frame.instances().all(|it| it.detail == asset::JointDetail::Full));

    let mut encoder = host.gpu.encoder();
    let output = host.evaluator.encode(&mut encoder, &host.frame, outputs()).unwrap();
    host.gpu.run(encoder);
    let instances: Vec<[u32; 20]> = host.gpu.read(output.chunks().next().unwrap().instances());
    let palettes: HashSet<u32> = instances.iter().map(|instance| instance[12]).collect();
    // `Run` lasts 0.6 s, which is 19 or 20 poses with both of its ends.
    assert_eq!(instances.len(), 600);
    assert!((15..=20).contains(&palettes.len()), "{} palettes", palettes.len());

    // The level's edge sweeps over the crowd, so characters gain and lose palettes of their own.
    for frame in 0..90 {
        host.give_orders(random);
        host.update(DT);
        host.detail.levels[0].distance = (frame % 30) as f32 / 3.0;
        match frame % 6 {
            0 => drop(host.check(frame)),
            1 => drop(host.encode()),
            _ => {}
        }
    }
}
