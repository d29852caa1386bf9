//! Fading a ragdoll, letting it go into an inertialized montage, and morph weights across a switch.

use std::f32::consts::FRAC_PI_2;

use throng::asset::{Animation, Interpolation, Track, Values};
use throng::glam::{Affine3A, Quat};
use throng::*;

use super::*;

/// The joints that have bodies. The spine and the neck have none.
const BODIES: [&str; 9] =
    ["pelvis", "chest", "head", "upperarm_l", "forearm_l", "hand_l", "thigh_l", "shin_l", "foot_l"];

fn blueprint(fade: f32) -> String {
    format!(
        "variables = {{ limp = 1.0, yaw = 0.0 }}
        layers = [{{ pose = '' }}, {{ slot = 'body' }}]
        montages.get_up = {{ clip = 'walk', slot = 'body', inertialize = 0.4 }}
        steps = [
          {{ type = 'legs' }},
          {{ type = 'gaze', yaw = 'yaw' }},
          {{ type = 'override', joints = {BODIES:?}, weight = 'limp', fade = {fade} }},
        ]"
    )
}

/// Takes the rest pose onto its back, 2 along X and with its pelvis 0.1 above the ground.
fn fall() -> Affine3A {
    Affine3A::from_rotation_translation(Quat::from_rotation_x(-FRAC_PI_2), Vec3::new(2.0, 0.1, 1.0))
}

fn lay_down(actor: &mut Actor, weight: impl Fn(&str) -> f32) {
    for name in BODIES {
        let rig = actor.crowd.library().asset(actor.kind).unwrap().rig();
        let rest = rig.joint(rig.find(name).unwrap()).unwrap().rest_matrix;
        let (scale, rotation, translation) = (fall() * rest).to_scale_rotation_translation();
        let (joint, target) = (actor.socket(name), Transform { translation, rotation, scale });
        actor.character_mut().override_joint(joint, target, weight(name)).unwrap();
    }
}

fn let_go(actor: &mut Actor) {
    for joint in BODIES.map(|name| actor.socket(name)) {
        actor.character_mut().override_joint(joint, Transform::IDENTITY, 0.0).unwrap();
    }
}

fn fallen(fade: f32, period: u32) -> Actor {
    let mut actor = Actor::new(&blueprint(fade));
    lay_down(actor.respawn(Spawn::default().update_period(period)), |_| 1.0);
    assert_close(actor.run(1.0).position("head"), [2.0, 0.1, -0.7], 1e-5);
    actor
}

#[track_caller]
fn assert_bones_at_length(actor: &Actor) {
    for (from, to, length) in [
        ("spine", "chest", 0.2),
        ("neck", "head", 0.1),
        ("upperarm_l", "forearm_l", 0.3),
        ("forearm_l", "hand_l", 0.3),
        ("thigh_l", "shin_l", 0.45),
        ("shin_l", "foot_l", 0.45),
    ] {
        let found = actor.position(from).distance(actor.position(to));
        assert!((found - length).abs() < 1e-4, "{to} is {found} from {from}");
    }
}

/// Where the joints under the root are.
fn body(actor: &Actor) -> Vec<Vec3> {
    actor.positions().split_off(1)
}

#[track_caller]
fn assert_within(found: &[Vec3], expected: &[Vec3], tolerance: f32) {
    found.iter().zip(expected).for_each(|(&a, &b)| assert_close(a, b, tolerance));
}

#[test]
fn a_ragdoll_at_half_weight_is_the_whole_body_half_fallen() {
    let (mut by_step, mut by_host) = (fallen(0.0, 1), fallen(0.0, 1));
    by_step.set("limp", 0.5).step(DT);
    lay_down(&mut by_host, |_| 0.5);
    // The pelvis is halfway from (0, 1, 0) to (2, 0.1, 0), and the body has tipped by 45 degrees.
    let (pelvis, up) = (Vec3::new(1.0, 0.55, 0.0), Vec3::new(0.0, 1.0, -1.0).normalize());
    for actor in [by_step, by_host] {
        assert_close(actor.position("head"), pelvis + up * 0.7, 1e-5);
        assert_close(actor.position("foot_l"), pelvis - up * 0.9 + Vec3::X * 0.15, 1e-5);
        assert_bones_at_length(&actor);
    }
}

#[test]
fn bones_keep_their_lengths_as_a_ragdoll_fades_into_another_pose() {
    let mut actor = Actor::new(&blueprint(0.5).replace("pose = ''", "pose = 'walk'"));
    lay_down(&mut actor, |_| 1.0);
    actor.step(DT).set("limp", 0.0);
    for _ in 0..32 {
        assert_bones_at_length(actor.step(DT));
        let foot = actor.position("foot_l");
        assert!(actor.crowd.raycast(Ray::new(foot, Vec3::X).within(0.0)).is_some());
    }
}

#[test]
fn a_joint_at_full_weight_is_on_its_target_whatever_those_above_it_have() {
    let mut actor = fallen(0.0, 1);
    for (weight, tolerance) in [(1.0, 1e-5), (0.999, 0.01)] {
        lay_down(&mut actor, |name| if name == "hand_l" { weight } else { 0.3 });
        assert_close(actor.position("hand_l"), [2.8, 0.1, -0.5], tolerance);
    }
}

#[test]
fn a_ragdoll_that_is_let_go_gets_up_from_the_pose_that_was_shown() {
    let by_step: fn(&mut Actor) = |actor| _ = actor.set("limp", 0.0);
    for (release, fade, period) in [
        (let_go as fn(&mut Actor), 0.0, 1),
        (let_go, 0.2, 20),
        (by_step, 0.0, 20),
        (by_step, 0.2, 1),
    ] {
        let (mut actor, mut plain) = (fallen(fade, period), Actor::new(&blueprint(fade)));
        let mut before = body(&actor);
        let under_pelvis = Placement::new(Vec3::X * 2.0, 0.7);
        release(actor.place(under_pelvis));
        assert_within(&body(actor.play("get_up").step(DT)), &before, 1e-4);
        for _ in 0..30 {
            assert_bones_at_length(actor.step(DT));
            assert_within(&body(&actor), &before, 0.16);
            before = body(&actor);
        }
        assert_within(
            &before,
            &body(plain.place(under_pelvis).play("get_up").run(31.0 * DT)),
            1e-3,
        );
    }
}

#[test]
fn earlier_steps_are_not_applied_twice_to_a_ragdoll_that_gets_up() {
    let mut actor = fallen(0.0, 1);
    actor.crowd.set_ground(Some(feet::slope(10.0)));
    let head = actor.set("yaw", 60.0).run(1.0).matrix("head");
    let before = body(&actor);
    let_go(&mut actor);
    // In so short an update, the steps have hardly begun to come back.
    assert_within(&body(actor.play("get_up").step(1e-4)), &before, 1e-3);
    assert!(actor.matrix("head").abs_diff_eq(head, 2e-3));
}

#[test]
fn a_switch_in_the_middle_of_a_fade_takes_the_rest_of_it_over() {
    let mut actor = fallen(2.0, 1);
    let before = body(actor.set("limp", 0.0).run(0.5));
    assert_within(&body(actor.play("get_up").step(DT)), &before, 1e-4);
    assert!((actor.character().trace().inertializing - (1.5 - DT)).abs() < 1e-3);
}

#[test]
fn a_ragdoll_that_was_let_go_earlier_is_forgotten() {
    let mut actor = fallen(0.0, 20);
    let_go(&mut actor);
    assert_close(actor.step(DT).play("get_up").step(DT).position("head"), [0.0, 1.7, 0.0], 1e-4);
}

#[test]
fn a_snapshot_between_letting_go_and_the_update_gets_up_alike() {
    let (mut actor, mut copy) = (fallen(0.0, 1), fallen(0.0, 1));
    let_go(actor.play("get_up"));
    copy.crowd.restore(&actor.crowd.snapshot()).unwrap();
    assert_close(copy.step(DT).position("head"), [2.0, 0.1, -0.7], 1e-4);
    assert_eq!(copy.run(0.1).positions(), actor.step(DT).run(0.1).positions());
}

/// The first clip keys `smile` at 1, and has a curve that drives `frown` to 0.5.
fn smiler(period: u32) -> Actor {
    let mut model = models::biped();
    let (face, weights) = (models::node(&model, "face"), Values::Morph(0, vec![1.0; 2]));
    let track = Track::new(face, Interpolation::Linear, vec![0.0, 1.0], weights);
    model.animations.push(Animation::new("grin", vec![track]));
    let text = "variables.glad = true\nlayers = [{ pose = 'mood' }]
        nodes.mood = { type = 'select', input = 'glad', inertialize = 0.5, cases = { true = 'grin', false = 'stand' } }
        clips.grin.curves.frown = [[0, 0.5], [1, 0.5]]";
    let mut actor = Actor::of(text, model);
    actor.respawn(Spawn::default().update_period(period));
    actor
}

/// The weights of `smile` and `frown`, from where their vertices are drawn in a frame that is kept.
fn morph_weights(actor: &Actor, frame: &mut program::Frame) -> [f32; 2] {
    actor.crowd.write_frame(&Detail::default(), frame).unwrap();
    let meshes = actor.crowd.library().asset(actor.kind).unwrap().meshes();
    let face = meshes.iter().find(|mesh| mesh.source.name == "face").unwrap();
    let mut evaluator = cpu::Evaluator::reference();
    let poses = evaluator.evaluate(frame, program::Outputs::default().with_vertices()).unwrap();
    let vertices = &poses.get(0).unwrap().vertices()[face.first_vertex..];
    [0, 1].map(|vertex| (vertices[vertex].position.x - face.source.positions[vertex].x) / 0.1)
}

#[test]
fn morph_weights_decay_along_the_same_cubic_at_any_period_and_through_a_snapshot() {
    for period in [1, 20] {
        let (mut actor, mut frame) = (smiler(period), program::Frame::new());
        actor.run(0.2).set("glad", false);
        for update in 0..32 {
            let done = (update as f32 * DT / (0.5 - DT)).min(1.0);
            let left = 2.0 * done.powi(3) - 3.0 * done.powi(2) + 1.0;
            let [smile, frown] = morph_weights(actor.step(DT), &mut frame);
            assert!((smile - left).abs() < 1e-3, "{smile} is not {left} in update {update}");
            assert!((frown - left / 2.0).abs() < 1e-3, "{frown} in update {update}");
            if update == 10 {
                actor.crowd.restore(&actor.crowd.snapshot()).unwrap();
            }
        }
    }
}

#[test]
fn a_switch_back_carries_on_from_the_morph_weights_that_were_shown() {
    let ([mut actor, mut unswitched], mut frame) = ([1, 1].map(smiler), program::Frame::new());
    unswitched.run(0.2).set("glad", false).run(0.2).step(DT);
    actor.run(0.2).set("glad", false).run(0.2).set("glad", true).step(DT);
    let [found, expected] = [actor, unswitched].map(|own| morph_weights(&own, &mut frame));
    assert!((0.2..0.8).contains(&expected[0]));
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
}
