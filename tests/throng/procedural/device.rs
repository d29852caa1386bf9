//! The crowd's queries and frames against what the GPU draws.

use throng::glam::Affine3A;
use throng::program::Outputs;
use throng::*;

use super::*;
use crate::support::gpu::Gpu;

/// Takes step number `frame` of a walk up a slope, with a switch every so often.
fn perform(actor: &mut Actor, frame: i32) {
    let time = frame as f32 * DT;
    let position = Vec3::new(time, feet::slope(25.0).height_at(time, 0.0), 0.0);
    actor.place(Placement::new(position, time)).set("pose", frame / 31 % 3);
    actor.set("yaw", 40.0 * time.sin()).set("stride", 1.3).set("limp", 0.5);
    if frame == 40 {
        let hand = actor.play("wave").socket("hand_r");
        actor
            .character_mut()
            .override_joint(hand, Transform::from_translation(Vec3::ONE), 1.0)
            .unwrap();
    }
    actor.step(DT);
}

fn performer() -> Actor {
    let mut actor = Actor::new(EVERYTHING);
    actor.crowd.set_ground(Some(feet::slope(25.0)));
    actor
}

#[test]
fn a_socket_is_where_the_gpu_draws_it_and_bounds_hold_every_vertex() {
    let (mut actor, gpu) = (performer(), Gpu::new());
    let (mut evaluator, outputs) =
        (gpu.evaluator(), Outputs::default().with_vertices().with_bounds());
    let diagonal = actor.crowd.library().asset(actor.kind).unwrap().diagonal();
    let mut with_everything = 0;
    for frame in 0..100 {
        perform(&mut actor, frame);
        let frame = actor.frame(&Detail::default());
        let (poses, _) = gpu.evaluate(&mut evaluator, &frame, outputs);
        let (pose, placement) =
            (poses.get(0).unwrap(), frame.instances().next().unwrap().placement);
        for name in ["grip", "heel", "hat"] {
            let index = actor.crowd.library().palette_index(actor.socket(name)).unwrap();
            let drawn = placement.to_affine() * Affine3A::from(pose.palette()[index]);
            assert_close(actor.position(name), drawn.translation, 1e-4 * diagonal);
        }
        let Bounds { min, max } = pose.bounds().unwrap();
        for vertex in pose.vertices() {
            assert_close(vertex.position.clamp(min, max), vertex.position, 1e-5);
        }
        let program = actor.program();
        let wanted = ["inertialize", "mask 0 in mesh space", "height field", "by up to", "turn"];
        with_everything += usize::from(wanted.iter().all(|words| program.contains(words)));
    }
    assert!(with_everything >= 9, "only {with_everything} frames had everything at once");
}

#[test]
fn evaluating_only_frame_100_gives_the_pose_of_evaluating_every_frame() {
    let gpu = Gpu::new();
    let last_pose = |first_evaluated: i32| {
        let (mut actor, mut evaluator, mut vertices) = (performer(), gpu.evaluator(), Vec::new());
        for frame in 1..=100 {
            perform(&mut actor, frame);
            if frame >= first_evaluated {
                let outputs = Outputs::default().with_vertices();
                let (poses, _) =
                    gpu.evaluate(&mut evaluator, &actor.frame(&Detail::default()), outputs);
                vertices = poses.get(0).unwrap().vertices().to_vec();
            }
        }
        assert!(actor.character().trace().inertializing > 0.0);
        vertices
    };
    assert_eq!(last_pose(100), last_pose(1));
}
