//! Parts, joint overrides and attachments.

use throng::glam::Quat;
use throng::*;

use super::*;

const PARTS: &str = r#"
variables = { broken = false, loose = 0.0 }
layers = [{ pose = "" }]
clips.wave = { additive = { reference = "rest" } }
parts.armour = { meshes = "plate", hidden = "broken", layer = { pose = "wave", weight = "loose" } }
parts.face = {}
"#;

/// The meshes that a frame has the renderer draw.
fn drawn(actor: &Actor) -> Vec<String> {
    let hidden = actor.frame(&Detail::default()).instances().next().unwrap().hidden_parts;
    let meshes = actor.crowd.library().asset(actor.kind).unwrap().meshes().iter();
    meshes
        .filter(|mesh| hidden >> mesh.part & 1 == 0)
        .map(|mesh| mesh.source.name.clone())
        .collect()
}

#[test]
fn the_host_or_a_condition_hides_a_part_and_rays_pass_through_it() {
    let mut actor = Actor::new(PARTS);
    let [armour, face] =
        ["armour", "face"].map(|name| actor.crowd.library().part(actor.kind, name).unwrap());
    let shoot = |actor: &Actor| {
        actor.crowd.raycast(Ray::new(Vec3::new(0.0, 1.5, 5.0), Vec3::NEG_Z)).unwrap()
    };
    assert_eq!(drawn(&actor), ["body", "face", "plate"]);
    assert!(shoot(&actor).part == Some(armour) && shoot(&actor).point.z > 0.35);

    actor.character_mut().set_hidden(face, true).unwrap();
    assert_eq!(drawn(&actor), ["body", "plate"]);
    actor.character_mut().set_hidden(face, false).unwrap();
    assert_eq!(drawn(actor.set("broken", true)), ["body", "face"]);
    assert!(
        actor.character().is_hidden(armour).unwrap() && !actor.character().is_hidden(face).unwrap()
    );
    assert!(shoot(&actor).part.is_none() && shoot(&actor).point.z < 0.15);
    assert_eq!(actor.character().trace().meshes, ["body", "face"]);
}

#[test]
fn a_part_has_its_own_additive_layer() {
    let mut actor = Actor::new(PARTS);
    assert_eq!(actor.crowd.library().info(actor.kind).unwrap().layers, ["", "armour"]);
    // Half a second in, the clip turns the spine by 1.05 radians.
    let up = actor.set("loose", 1.0).run(0.5).matrix("spine").transform_vector3(Vec3::Y);
    assert_close(up, Quat::from_rotation_z(1.05) * Vec3::Y, 2e-3);
}

fn ragdoll(space: &str) -> Actor {
    let step = format!(
        "{{ type = 'override', joints = ['head', 'pelvis'], space = '{space}', weight = 'limp' }}"
    );
    let mut actor =
        Actor::new(&format!("variables.limp = 1.0\nlayers = [{{ pose = '' }}]\nsteps = [{step}]"));
    actor.place(Placement { scale: 2.0, ..Placement::new(Vec3::X * 10.0, 1.0) }).step(DT);
    actor
}

fn put(actor: &mut Actor, joint: &str, at: [f32; 3], weight: f32) -> Result<()> {
    let target = Transform {
        rotation: Quat::from_rotation_x(1.0),
        ..Transform::from_translation(at.into())
    };
    let joint = actor.socket(joint);
    actor.character_mut().override_joint(joint, target, weight)
}

#[test]
fn a_ragdoll_places_joints_in_the_world_and_can_be_hit_far_from_its_placement() {
    let mut actor = ragdoll("world");
    put(&mut actor, "head", [41.0, 0.5, 3.0], 1.0).unwrap();
    put(&mut actor, "pelvis", [40.0, 0.3, 3.0], 1.0).unwrap();
    assert_close(actor.position("head"), [41.0, 0.5, 3.0], 1e-4);
    assert_close(actor.position("pelvis"), [40.0, 0.3, 3.0], 1e-4);
    assert_close(
        actor.matrix("head").y_axis.into(),
        Quat::from_rotation_x(1.0) * Vec3::Y * 2.0,
        1e-4,
    );
    assert!(actor.crowd.raycast(Ray::new(Vec3::new(40.0, 9.0, 3.1), Vec3::NEG_Y)).is_some());
}

#[test]
fn an_override_is_weighted_by_the_host_and_by_its_step() {
    for (space, joint, at) in
        [("mesh", "pelvis", [0.0, 3.0, 0.0]), ("local", "head", [0.0, 2.1, 0.0])]
    {
        let mut actor = ragdoll(space);
        let before = actor.position(joint).y;
        put(&mut actor, joint, at, 0.5).unwrap();
        assert!((actor.position(joint).y - before - 2.0).abs() < 1e-4);
        assert!((actor.set("limp", 0.5).step(DT).position(joint).y - before - 1.0).abs() < 1e-4);
        put(&mut actor, joint, at, 0.0).unwrap();
        assert!(!actor.program().contains("joint") && actor.position(joint).y == before);
    }
}

#[test]
fn an_override_of_an_unlisted_joint_or_with_bad_numbers_is_refused() {
    let mut actor = ragdoll("world");
    assert!(put(&mut actor, "neck", [0.0; 3], 1.0).unwrap_err().to_string().contains("`neck`"));
    assert!(put(&mut actor, "head", [f32::NAN; 3], 1.0).is_err());
    assert!(put(&mut actor, "head", [0.0; 3], 2.0).is_err());
}

#[test]
fn an_attachment_follows_its_socket_and_hides_like_any_mesh() {
    let mut actor = Actor::new(
        r#"
layers = [{ pose = "dance" }]
sockets.grip = { joint = "hand_l", at = [0.1, 0, 0], rotation = [90, 0, 0] }
attachments.shield = { socket = "grip", mesh = "plate", scale = 2 }
parts.shield = {}
"#,
    );
    let (grip, plate) = (actor.run(0.4).matrix("grip"), models::biped().meshes.remove(2).positions);
    assert_close(grip.y_axis.into(), actor.matrix("hand_l").z_axis, 1e-5);
    for (posed, rest) in actor.vertices("shield", &Detail::default()).into_iter().zip(plate) {
        assert_close(posed, grip.transform_point3(rest * 2.0), 1e-4);
    }
    let shield = actor.crowd.library().part(actor.kind, "shield").unwrap();
    actor.character_mut().set_hidden(shield, true).unwrap();
    assert_eq!(drawn(&actor), ["body", "face", "plate"]);
}

#[test]
fn an_attachment_can_come_from_another_file() {
    let triangle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/throng/procedural/pennant.gltf");
    let text = format!(
        "layers = [{{ pose = '' }}]\nattachments.flag = {{ socket = 'head', model = '{triangle}' }}"
    );
    let actor = Actor::new(&text);
    assert_eq!(
        actor.crowd.library().info(actor.kind).unwrap().files,
        [std::path::Path::new(triangle)]
    );
    let vertices = actor.vertices("flag", &Detail::default());
    for (found, expected) in
        vertices.into_iter().zip([[0.0, 2.7, 0.0], [1.0, 2.7, 0.0], [0.0, 3.7, 0.0]])
    {
        assert_close(found, expected, 1e-4);
    }
}

#[test]
fn a_joint_in_two_override_steps_is_warned_of_and_can_be_set_in_either() {
    let mut actor = Actor::new(
        "layers = [{ pose = '' }]
        steps = [
          { type = 'override', name = 'early', joints = ['head'], space = 'local' },
          { type = 'override', name = 'late', joints = ['hand_l', 'head'], space = 'mesh' },
        ]",
    );
    let library = actor.crowd.library();
    let warnings = library.info(actor.kind).unwrap().warnings.iter().map(ToString::to_string);
    let warnings: Vec<_> = warnings.filter(|text| text.contains("override_joint_in")).collect();
    assert!(matches!(&warnings[..], [only] if only.contains("`early` also lists `head`")));
    let [early, late] =
        ["early", "late"].map(|name| library.override_step(actor.kind, name).unwrap());
    assert!(library.override_step(actor.kind, "lately").is_err());
    let (head, hand) = (actor.socket("head"), actor.socket("hand_l"));
    let target = Transform::from_translation(Vec3::Y * 3.0);
    actor.character_mut().override_joint(head, target, 1.0).unwrap();
    assert_close(actor.position("head"), [0.0, 4.6, 0.0], 1e-5);
    actor.character_mut().override_joint_in(late, head, target, 1.0).unwrap();
    assert_close(actor.position("head"), [0.0, 3.0, 0.0], 1e-5);
    assert!(actor.character_mut().override_joint_in(early, hand, target, 1.0).is_err());
}

#[test]
fn overrides_that_would_overflow_a_pose_are_refused_and_change_nothing() {
    let mut actor = ragdoll("local");
    let mut set = |joint, translation: f32, scale: f32| {
        let (translation, scale) = (Vec3::Y * translation, Vec3::splat(scale));
        let (joint, target) =
            (actor.socket(joint), Transform { translation, scale, ..Transform::IDENTITY });
        actor.character_mut().override_joint(joint, target, 1.0)
    };
    set("pelvis", 1.0, 200.0).unwrap();
    // The head is under the pelvis, so their scales multiply.
    for (translation, scale) in [(0.0, 1e20), (0.0, -1e20), (1e30, 1.0), (0.0, 200.0)] {
        assert!(matches!(set("head", translation, scale), Err(Error::Argument(_))), "{scale}");
    }
    assert_close(actor.position("head"), [10.0, 2.0 * (1.0 + 200.0 * 0.7), 0.0], 1e-3);
}
