//! Limbs that reach. The biped's left arm is two bones of 0.3 along +X from [`SHOULDER`], and the
//! clip `wave` folds the forearm upwards.

use std::f32::consts::TAU;

use throng::asset::{Animation, Interpolation, Model, Track, Values};
use throng::cpu::Evaluator;
use throng::glam::{Affine3A, Quat};
use throng::program::{Frame, Limb, Outputs, Program, Reach};
use throng::*;

use super::*;

const SHOULDER: Vec3 = Vec3::new(0.2, 1.5, 0.0);
const ARM: [&str; 3] = ["upperarm_l", "forearm_l", "hand_l"];

fn blueprint(pose: &str, keys: &str) -> String {
    format!(
        "variables = {{ goal = [0, 0, 0], angles = [0, 0, 0], weight = 1.0 }}
        layers = [{{ pose = '{pose}' }}, {{ slot = 'action' }}]
        montages.wave = {{ clip = 'wave', slot = 'action' }}
        sockets.palm = {{ joint = 'hand_l' }}
        sockets.grip = {{ joint = 'neck', at = [0.1, -0.2, 0.3], rotation = [0, 90, 0] }}
        steps = [{{ type = 'reach', joints = {ARM:?}, weight = 'weight', fade = 0, {keys} }}]"
    )
}

fn reacher(pose: &str) -> Actor {
    Actor::new(&blueprint(pose, "target = 'goal'"))
}

/// The shoulder, the elbow and the wrist, once the bones are seen to have this `length`.
#[track_caller]
fn arm(actor: &Actor, length: f32) -> [Vec3; 3] {
    let joints = ARM.map(|joint| actor.position(joint));
    for bone in joints.windows(2) {
        assert!((bone[0].distance(bone[1]) - length).abs() < 1e-5, "{joints:?}");
    }
    joints
}

#[test]
fn a_wrist_is_put_on_a_point_of_the_world_with_its_elbow_where_clips_bend_it() {
    let placement = Placement { scale: 2.0, ..Placement::new(Vec3::new(5.0, 1.0, -3.0), 1.0) };
    let in_world = |point| placement.to_affine().transform_point3(SHOULDER + point);
    let mut actor = reacher("");
    // Each half of the arm is a triangle with sides of 0.18, 0.24 and 0.3.
    for way in [Vec3::X, Vec3::Z, Vec3::new(0.6, 0.0, -0.8)] {
        actor.place(placement).set("goal", in_world(way * 0.36)).step(DT);
        assert_close(arm(&actor, 0.6)[2], in_world(way * 0.36), 1e-5);
    }
    actor.set("goal", in_world(Vec3::X * 0.36));
    assert_close(arm(&actor, 0.6)[1], in_world(Vec3::new(0.18, -0.24, 0.0)), 1e-5);

    let mut targets = Vec::new();
    actor.crowd.character(actor.id).unwrap().targets(&mut targets).unwrap();
    assert_eq!((targets[0].step, targets[0].at), ("reach", in_world(Vec3::X * 0.36)));
    let down_on_elbow =
        Ray::new(in_world(Vec3::new(0.18, -0.24, 1.0)), placement.rotation * -Vec3::Z);
    assert!(actor.crowd.raycast(down_on_elbow).is_some());
}

#[test]
fn weight_is_a_share_of_the_turns_and_at_zero_costs_nothing() {
    let mut actor = reacher("");
    actor.set("goal", SHOULDER + Vec3::new(0.5, 0.0, 0.866) * 50.0).set("weight", 0.5).step(DT);
    // Half of a swing of 60 degrees.
    assert_close(arm(&actor, 0.3)[2], SHOULDER + Vec3::new(0.866, 0.0, 0.5) * 0.6, 0.003);
    assert_eq!(actor.set("weight", 0.0).step(DT).program(), "rest\n");
}

#[test]
fn a_limb_points_at_what_it_cannot_reach_however_far_that_is() {
    let mut actor = reacher("");
    for distance in [0.61, 1e3, f32::MAX] {
        let way = Vec3::new(0.0, 0.6, 0.8);
        actor.set("goal", SHOULDER + way * distance).step(DT);
        assert_close(arm(&actor, 0.3)[2], SHOULDER + way * 0.6, 2e-4);
    }
    assert_close(arm(actor.set("goal", SHOULDER), 0.3)[2], SHOULDER, 0.011);
    for scale in [f32::MIN_POSITIVE, 1.0] {
        let placement = Placement { scale, ..Placement::new(Vec3::MIN, 0.0) };
        actor.place(placement).set("goal", Vec3::MAX).positions();
    }
}

/// Moves the goal along `path` from the shoulder, in steps of about 5 mm. A flip would move the
/// elbow by 0.4.
#[track_caller]
fn assert_never_flips(actor: &mut Actor, path: impl Fn(f32) -> Vec3) {
    let (shoulder, mut before) = (actor.position(ARM[0]), None::<Vec3>);
    for step in 0..=500 {
        let offset = path(step as f32 / 500.0);
        let [_, elbow, wrist] = arm(actor.set("goal", shoulder + offset), 0.3);
        if (0.12..0.599).contains(&offset.length()) {
            assert_close(wrist, shoulder + offset, 1e-4);
        }
        let moved = elbow.distance(before.replace(elbow).unwrap_or(elbow));
        assert!(moved < 0.04, "the elbow jumps {moved} at {offset}");
        let fold = actor.matrix(ARM[0]).inverse().transform_vector3(wrist - elbow);
        assert!(fold.y > 0.0 && fold.z.abs() < 1e-4, "the forearm folds to {fold} at {offset}");
    }
}

#[test]
fn an_elbow_never_flips_as_its_goal_goes_behind_out_of_reach_or_through_the_shoulder() {
    for pose in ["", "wave"] {
        let mut actor = reacher(pose);
        actor.step(DT);
        for (u, v) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::Y), (Vec3::Y, Vec3::X)] {
            let round = |share: f32| u * (TAU * share).cos() + v * (TAU * share).sin();
            assert_never_flips(&mut actor, |share| round(share) * 0.4 + u.cross(v) * 0.004);
            assert_never_flips(&mut actor, |share| u * (0.7 - 1.4 * share));
        }
    }
}

#[test]
fn an_elbow_that_is_locked_past_straight_folds_the_right_way_and_a_bent_one_keeps_its_plane() {
    let backwards = Quat::from_rotation_z(-0.2);
    for (held, elbow) in [(backwards, Vec3::NEG_Y), (Quat::from_rotation_y(-0.6), Vec3::NEG_Z)] {
        let mut model = models::biped();
        let (node, turn) = (models::node(&model, ARM[1]), Values::Rotation(vec![held]));
        let track = Track::new(node, Interpolation::Linear, vec![0.0], turn);
        model.animations.push(Animation::new("held", vec![track]));
        let mut actor = Actor::of(&blueprint("held", "target = 'goal'"), model);
        actor.set("goal", SHOULDER + Vec3::X * 0.36).step(DT);
        assert_close(arm(&actor, 0.3)[1], SHOULDER + Vec3::X * 0.18 + elbow * 0.24, 1e-3);
    }
}

#[test]
fn with_no_clip_to_tell_elbows_point_back_and_knees_forward() {
    let mut model = models::biped();
    model.animations.retain(|clip| clip.name == "spin");
    let text = "layers = [{ pose = '' }]\nsteps = [
      { type = 'reach', joints = ['upperarm_r', 'forearm_r', 'hand_r'], target = 'vec(-0.56, 1.5, 0)' },
      { type = 'reach', name = 'step', joints = ['thigh_l', 'shin_l', 'foot_l'], target = 'vec(0.15, 0.46, 0)' },
    ]";
    let actor = Actor::of(text, model);
    assert_close(actor.position("forearm_r"), [-0.38, 1.5, -0.24], 1e-5);
    assert_close(actor.position("shin_l"), [0.15, 0.73, 0.36], 1e-5);
}

#[test]
fn a_wrist_stays_on_a_socket_and_takes_its_axes() {
    for (rotation, turn) in
        [("true", Quat::IDENTITY), ("[90, 0, 0]", Quat::from_rotation_x(TAU / 4.0))]
    {
        let mut actor =
            Actor::new(&blueprint("dance", &format!("socket = 'grip', rotation = {rotation}")));
        actor.place(Placement::new(Vec3::X, 2.0));
        for _ in 0..10 {
            let wanted = actor.step(0.05).matrix("grip") * Affine3A::from_quat(turn);
            arm(&actor, 0.3);
            assert!(actor.matrix("hand_l").abs_diff_eq(wanted, 1e-5));
        }
    }
}

#[test]
fn a_goal_can_be_moved_along_the_axes_of_its_socket() {
    let actor = Actor::new(&blueprint("", "socket = 'grip', at = [0, 0, 0.2]"));
    assert_close(arm(&actor, 0.3)[2], [0.3, 1.4, 0.3], 1e-5);
}

#[test]
fn a_wrist_takes_a_rotation_of_the_world_or_else_turns_with_its_forearm() {
    let mut actor = Actor::new(&blueprint("", "target = 'goal', rotation = 'angles'"));
    actor.place(Placement::new(Vec3::ZERO, 0.5)).set("goal", Vec3::new(0.3, 1.3, 0.3));
    let hand = actor.set("angles", Vec3::new(90.0, 90.0, 0.0)).step(DT).matrix("hand_l");
    assert_close(hand.x_axis.into(), Vec3::NEG_Z, 1e-5);
    assert_close(hand.y_axis.into(), Vec3::X, 1e-5);

    let mut actor = reacher("");
    let hand = actor.set("goal", SHOULDER + Vec3::X * 0.36).step(DT).matrix("hand_l");
    assert_close(hand.x_axis.into(), [0.6, 0.8, 0.0], 1e-5);
}

fn with_chest_scale(scale: Vec3) -> Model {
    let mut model = models::biped();
    let chest = models::node(&model, "chest");
    model.nodes[chest].rest.scale = scale;
    model
}

#[test]
fn a_limb_under_a_mirrored_or_stretched_joint_still_reaches() {
    for scale in [Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.5, 0.8, 1.2)] {
        let mut actor = Actor::of(&blueprint("sway", "target = 'goal'"), with_chest_scale(scale));
        let goal = actor.step(DT).position(ARM[0]) + Vec3::new(0.1, 0.2, 0.3);
        assert_close(actor.set("goal", goal).position(ARM[2]), goal, 1e-5);
    }
}

#[test]
fn a_wrist_outside_its_limb_is_carried_along() {
    let mut model = models::biped();
    let hand = models::node(&model, "hand_l");
    model.nodes[hand].parent = Some(models::node(&model, "root"));
    model.nodes[hand].rest.translation = SHOULDER + Vec3::X * 0.6;
    let mut actor = Actor::of(&blueprint("", "target = 'goal'"), model);
    let goal = SHOULDER + Vec3::new(0.1, 0.3, 0.2);
    let [_, elbow, wrist] = arm(actor.set("goal", goal).step(DT), 0.3);
    assert_close(wrist, goal, 1e-5);
    assert_close(actor.matrix("hand_l").x_axis.into(), (wrist - elbow) / 0.3, 1e-5);
}

#[test]
fn a_hand_is_drawn_on_its_goal_while_its_character_sleeps_moves_or_holds_a_pose() {
    let mut held = Detail::default();
    held.levels.push(DetailLevel::new(0.0));
    held.levels[0].period = 4;
    for (pose, detail) in [("", Detail::default()), ("sway", Detail::default()), ("sway", held)] {
        let (mut actor, mut frame, mut evaluator) = (reacher(pose), Frame::new(), Evaluator::new());
        actor.respawn(Spawn::default().update_period(20));
        let palm = actor.crowd.library().palette_index(actor.socket("palm")).unwrap();
        let mut stepped = 0;
        for update in 0..100 {
            // A held pose keeps the goal that it was written with, so this one changes at its turns.
            let goal = Vec3::new(0.4, 1.4, 0.2 + 0.002 * ((update + 1) / 24) as f32);
            actor.set("goal", goal).step(DT);
            stepped += actor.step.stepped();
            actor.place(Placement::new(Vec3::Z * 0.002 * update as f32, 0.003 * update as f32));
            actor.crowd.write_frame(&detail, &mut frame).unwrap();
            let poses = evaluator.evaluate(&frame, Outputs::default()).unwrap();
            let drawn = frame.instances().next().unwrap().placement.to_affine()
                * Affine3A::from(poses.get(0).unwrap().palette()[palm]);
            assert_close(drawn.translation.into(), goal, 1e-4);
            assert_close(actor.position("palm"), goal, 1e-4);
        }
        assert!(stepped < 12, "{stepped}");
    }
}

#[test]
fn a_fading_reach_survives_a_snapshot() {
    let text = blueprint("sway", "target = 'goal'").replace("fade = 0", "fade = 0.5");
    let [mut actor, mut copy] = [&text; 2].map(|text| Actor::new(text));
    actor.set("goal", Vec3::new(0.3, 1.3, 0.3)).step(DT).set("weight", 0.0).run(0.2);
    copy.crowd.restore(&actor.crowd.snapshot()).unwrap();
    assert!(copy.program().contains("reach hand_l x0.60"), "{}", copy.program());
    assert_eq!(copy.run(0.1).positions(), actor.run(0.1).positions());
}

#[test]
fn a_program_refuses_a_reach_that_makes_no_sense() {
    let actors = [reacher(""), reacher("")];
    let [asset, other] = actors.each_ref().map(|own| own.crowd.library().asset(own.kind).unwrap());
    let [shoulder, elbow, wrist] = ARM.map(|name| asset.rig().find(name).unwrap());
    assert!(Limb::new(asset, elbow, shoulder, wrist).is_err());
    let [limb, foreign] = [asset, other].map(|own| Limb::new(own, shoulder, elbow, wrist).unwrap());
    for (limb, reach, cause) in [
        (foreign, Reach::to(Vec3::ONE), "not of this asset"),
        (limb, Reach::to(Vec3::NAN), "not finite"),
        (limb, Reach::on(elbow, Vec3::ONE), "a joint that it moves"),
    ] {
        let mut program = Program::new();
        let mut pose = program.begin(asset);
        pose.rest();
        pose.reach(&limb, reach);
        assert!(pose.finish().unwrap_err().to_string().contains(cause));
    }
}
