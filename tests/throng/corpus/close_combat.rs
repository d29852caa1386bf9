//! Reaching, getting up and riding on real rigs: a humanoid, a horse, and a wolf with loose paws.

use throng::asset::Model;
use throng::cpu::Evaluator;
use throng::glam::{Affine3A, Quat, Vec3};
use throng::program::Outputs;
use throng::{Attach, Detail, DetailLevel, Placement, Spawn, Transform, import};

use super::folder;
use crate::procedural::{Actor, DT};
use crate::support::crowds::add;

const HUMANOID: &str = "quaternius-animation-library/AnimationLibrary_Godot_Standard.gltf";
const HORSE: &str = "mesh2motion/horse-animations.glb";

fn model(file: &str) -> Model {
    import::load(folder().join(file), &Default::default()).unwrap().model
}

fn bones(actor: &Actor, [shoulder, elbow, wrist]: [&str; 3]) -> [f32; 2] {
    [shoulder, wrist].map(|end| actor.position(end).distance(actor.position(elbow)))
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn limbs_follow_a_goal_all_the_way_round_their_shoulders() {
    for (file, clip, limb) in [
        (HUMANOID, "Idle_Loop", ["DEF-upper_arm.L", "DEF-forearm.L", "DEF-hand.L"]),
        (HUMANOID, "A_TPose", ["DEF-upper_arm.R", "DEF-forearm.R", "DEF-hand.R"]),
        (HORSE, "Idle", ["front_leg_upper_l", "front_leg_lower_l", "front_leg_ankle_l"]),
        (
            "quaternius-animals/Wolf.glb",
            "AnimalArmature|Idle",
            ["FrontUpperLeg.L", "FrontLowerLeg.L", "IKFrontLeg.L"],
        ),
    ] {
        let text = format!(
            "variables = {{ goal = [0, 0, 0], on = false }}\nlayers = [{{ pose = '{clip}' }}]
            steps = [{{ type = 'reach', joints = {limb:?}, target = 'goal', weight = 'on', fade = 0 }}]"
        );
        let mut actor = Actor::of(&text, model(file));
        let (lengths, shoulder) = (bones(actor.step(DT), limb), actor.position(limb[0]));
        let (length, mut before) = (lengths[0] + lengths[1], None::<Vec3>);
        actor.set("on", true).step(0.0);
        for degrees in 0..=360 {
            let way =
                Quat::from_rotation_y((degrees as f32).to_radians()) * Vec3::new(0.0, -0.3, 0.65);
            let goal = shoulder + way * length;
            assert!(actor.set("goal", goal).position(limb[2]).distance(goal) < 1e-4 * length);
            let found = bones(&actor, limb);
            assert!((0..2).all(|bone| (found[bone] - lengths[bone]).abs() < 1e-4 * length));
            let elbow = actor.position(limb[1]);
            // The goal moves by about a hundredth of the limb.
            let moved = elbow.distance(before.replace(elbow).unwrap_or(elbow)) / length;
            assert!(moved < 0.05, "{} jumps {moved} at {degrees}", limb[1]);
        }
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_humanoid_gets_up_from_a_ragdoll_with_no_jump_and_no_stretch() {
    let arm = ["DEF-upper_arm.L", "DEF-forearm.L", "DEF-hand.L"];
    let limbs = ["upper_arm", "forearm", "hand", "thigh", "shin", "foot"];
    let limbs = limbs.iter().flat_map(|limb| ["L", "R"].map(|side| format!("DEF-{limb}.{side}")));
    let trunk =
        ["hips", "spine.001", "spine.002", "spine.003", "head"].map(|own| format!("DEF-{own}"));
    let joints: Vec<String> = limbs.chain(trunk).collect();
    let mut corpse = Actor::of("layers = [{ pose = 'Death01' }]", model(HUMANOID));
    corpse.place(Placement::new(Vec3::X * 0.3, 0.8)).step(0.0).step(2.3);
    for inertializes in [true, false] {
        let text = format!(
            "variables.limp = true\nlayers = [{{ pose = 'Idle_Loop' }}, {{ slot = 'body' }}]
            montages.rise = {{ clip = 'Crouch_Idle_Loop', slot = 'body', inertialize = 0.8 }}
            steps = [{{ type = 'override', joints = {joints:?}, weight = 'limp', fade = 0.8 }}]"
        );
        let mut actor = Actor::of(&text, model(HUMANOID));
        let lengths = bones(&actor, arm);
        for name in &joints {
            let (scale, rotation, translation) =
                corpse.matrix(name).to_scale_rotation_translation();
            let (joint, target) = (actor.socket(name), Transform { translation, rotation, scale });
            actor.character_mut().override_joint(joint, target, 1.0).unwrap();
        }
        let mut head = actor.step(DT).set("limp", false).position("DEF-head");
        assert!(head.y < 0.3);
        if inertializes {
            actor.play("rise");
        }
        for update in 0..50 {
            let moved = actor.step(DT).position("DEF-head").distance(head);
            assert!(moved < 0.07, "the head jumps {moved} in update {update}");
            head = actor.position("DEF-head");
            let found = bones(&actor, arm);
            assert!((0..2).all(|bone| (found[bone] - lengths[bone]).abs() < 1e-3), "{found:?}");
        }
        assert!(head.y > 0.7);
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_rider_is_drawn_in_the_saddle_of_a_galloping_horse_at_a_reduced_rate() {
    let mut horse = Actor::of(
        "layers = [{ pose = 'Run' }]\nsockets.saddle = { joint = 'spine_2', at = [0, 0.1, 0.2] }",
        model(HORSE),
    );
    let leg = |side, x| {
        let joints = ["thigh", "shin", "foot"].map(|own| format!("DEF-{own}.{side}"));
        format!(
            "{{ type = 'reach', name = '{side}', joints = {joints:?}, socket = 'Rig', at = [{x}, -0.05, -0.1] }}"
        )
    };
    let text = format!(
        "layers = [{{ pose = 'Driving_Loop' }}]\nsteps = [{}, {}]",
        leg("L", 0.4),
        leg("R", -0.4)
    );
    let kind = add(&mut horse.crowd, &text, model(HUMANOID)).unwrap();
    let rider = horse.crowd.spawn(kind, Spawn::default()).unwrap();
    let saddle = horse.socket("saddle");
    // The spine's axes lie along the bone, so the rider is turned back to the model's.
    let rig = horse.crowd.library().asset(horse.kind).unwrap().rig();
    let spine = rig.joint(rig.find("spine_2").unwrap()).unwrap().rest_matrix;
    let upright = spine.to_scale_rotation_translation().1.conjugate();
    let lowered = upright * Vec3::new(0.0, -0.2, 0.3);
    horse.crowd.attach(rider, Attach::to(horse.id, saddle).offset(lowered, upright)).unwrap();

    let (mut detail, mut evaluator) = (Detail::default(), Evaluator::new());
    detail.levels.push(DetailLevel::new(0.0));
    detail.levels[0].period = 4;
    let (entry, mut by_query) = (horse.crowd.library().palette_index(saddle).unwrap(), 0.0_f32);
    for _ in 0..24 {
        let frame = horse.step(DT).frame(&detail);
        let poses = evaluator.evaluate(&frame, Outputs::default()).unwrap();
        let seat = Affine3A::from(poses.get(0).unwrap().palette()[entry]).transform_point3(lowered);
        assert!(frame.instances().nth(1).unwrap().placement.position.distance(seat) < 1e-4);
        by_query =
            by_query.max(horse.crowd.character(rider).unwrap().placement().position.distance(seat));
    }
    assert!(by_query > 0.02, "a copy of the socket would be only {by_query} off");
}
