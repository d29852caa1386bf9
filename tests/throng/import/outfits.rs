//! Outfits, against vertices that are skinned in scene space.

use serde_json::json;
use tempfile::TempDir;
use throng::cpu::Evaluator;
use throng::glam::{Affine3A, Quat, Vec3};
use throng::program::Outputs;
use throng::{Crowd, Result, Spawn};

use super::bodies::Body;
use super::builder::{Gltf, TRIANGLE, assert_mentions, write};
use crate::graph::Solo;
use crate::support::crowds::frame_of;

/// Adds a triangle that the joints of two roles share evenly. `file` has a skin of all the joints.
fn add_mesh(body: &Body, file: &mut Gltf, name: &str, roles: [&str; 2]) {
    let [first, second] = roles.map(|role| body.node(role) as u8 - 1);
    file.skinned_triangle(&[([first, second, 0, 0], [0.5, 0.5, 0.0, 0.0])]);
    let mesh = file.json["meshes"].as_array().unwrap().len() - 1;
    file.push("nodes", json!({ "name": name, "mesh": mesh, "skin": 0 }));
}

const SLEEVE: [&str; 2] = ["LeftForeArm", "LeftHand"];

/// A file with the meshes `body`, `sleeve` and `boot`.
fn wardrobe(body: &Body, mut file: Gltf) -> Gltf {
    body.bind_all(&mut file);
    add_mesh(body, &mut file, "body", ["Hips", "Spine"]);
    add_mesh(body, &mut file, "sleeve", SLEEVE);
    add_mesh(body, &mut file, "boot", ["RightLeg", "RightFoot"]);
    file
}

fn dressed(wardrobe: &Gltf, text: &str) -> Result<Solo> {
    let (folder, body) = (TempDir::new().unwrap(), Body::mixamo());
    let mut own = body.file();
    body.bind_all(&mut own);
    add_mesh(&body, &mut own, "body", ["Neck", "Head"]);
    write(&folder, "own.glb", body.walk(own).glb());
    write(&folder, "wardrobe.glb", wardrobe.glb());
    let text = format!("format = 1\nmodel = 'own.glb'\nlayers = [{{ pose = 'Walk' }}]\n{text}");
    let mut crowd = Crowd::new();
    let kind = crowd.load(write(&folder, "test.toml", text))?;
    Ok(Solo::of(crowd, kind, Spawn::default()))
}

fn warnings(solo: &Solo) -> String {
    let warnings = solo.crowd.library().info(solo.kind).unwrap().warnings.iter();
    warnings.map(ToString::to_string).collect()
}

/// Checks the last mesh, a quarter of a second into the walk.
#[track_caller]
fn assert_follows(solo: &mut Solo, roles: [&str; 2]) {
    let (body, frame) = (Body::mixamo(), frame_of(&solo.step(0.25).crowd));
    let mut evaluator = Evaluator::new();
    let poses = evaluator.evaluate(&frame, Outputs::default().with_vertices()).unwrap();
    let skinned = poses.get(0).unwrap().vertices();
    let moves = roles
        .map(|role| body.node(role))
        .map(|own| body.walking(0.25)[own] * body.at_rest()[own].inverse());
    for (found, corner) in skinned[skinned.len() - 3..].iter().zip(TRIANGLE.chunks(3)) {
        let [first, second] = moves.map(|own| own.transform_point3(Vec3::from_slice(corner)));
        let expected = first.midpoint(second);
        assert!(found.position.abs_diff_eq(expected, 3e-3), "{} is not {expected}", found.position);
    }
}

const COAT: &str = "outfits.coat = { model = 'wardrobe.glb', meshes = 'sleeve' }";

#[test]
fn an_outfit_bends_with_the_rig_whatever_its_file_s_axes_units_and_pose() {
    let (plain, odd) = (Body::mixamo(), Body::mixamo().with_odd_axes());
    let mut unprefixed = odd.clone();
    unprefixed.0.iter_mut().for_each(|joint| joint.name = joint.role.to_lowercase());
    let elsewhere = Affine3A::from_scale_rotation_translation(
        Vec3::splat(100.0),
        Quat::from_rotation_y(2.0),
        Vec3::X,
    );
    let moved: Vec<_> = odd.at_rest().into_iter().map(|rest| elsewhere * rest).collect();
    let files = [
        wardrobe(&plain, plain.file()),
        wardrobe(&plain, plain.saved_as(&plain.walking(0.6))),
        wardrobe(&odd, odd.file()),
        wardrobe(&odd, odd.saved_as(&odd.walking(0.6))),
        wardrobe(&odd, odd.saved_as(&moved)),
        wardrobe(&unprefixed, unprefixed.file()),
    ];
    for file in files {
        let mut solo = dressed(&file, COAT).unwrap();
        assert_follows(&mut solo, SLEEVE);
        assert_eq!(warnings(&solo), "");
    }
}

#[test]
fn a_joint_that_the_rig_lacks_follows_the_one_above_it() {
    let mut body = Body::mixamo().with_odd_axes();
    body.joint("LeftHand").name = "cuff".into();
    let mut solo = dressed(&wardrobe(&body, body.file()), COAT).unwrap();
    assert_follows(&mut solo, ["LeftForeArm"; 2]);
    assert_mentions(&warnings(&solo), &["outfits.coat", "lacks 1 of its joints, such as `cuff`"]);
}

#[test]
fn mistakes_in_outfits_are_told() {
    let (body, other) = (Body::mixamo(), Body::rigify());
    let file = wardrobe(&body, body.file());
    let refusal = |file: &Gltf, text: &str| dressed(file, text).map(drop).unwrap_err().to_string();
    assert_mentions(
        &refusal(&file, &COAT.replace("sleeve", "sleve")),
        &["outfits.coat.meshes", "`sleeve`?"],
    );
    assert_mentions(&refusal(&file, &COAT.replace("'sleeve'", "[]")), &["nothing to show"]);
    assert_mentions(&refusal(&file, &COAT.replace("wardrobe", "lost")), &["lost.glb"]);
    assert_mentions(
        &refusal(&wardrobe(&other, other.file()), COAT),
        &["outfits.coat", "DEF-forearm.L"],
    );
}

#[test]
fn an_attachment_warns_that_it_makes_a_skinned_mesh_rigid() {
    let body = Body::mixamo();
    let text =
        "attachments.coat = { socket = 'mixamorig:Hips', model = 'wardrobe.glb', mesh = 'sleeve' }";
    let solo = dressed(&wardrobe(&body, body.file()), text).unwrap();
    assert_mentions(&warnings(&solo), &["attachments.coat", "`sleeve` is skinned", "[outfits]"]);
}

#[test]
fn parts_and_variants_show_outfits_and_a_character_changes_its_variant() {
    let body = Body::mixamo();
    let text = "root_motion.joint = 'mixamorig:Hips'\noutfits.armor.model = 'wardrobe.glb'\nparts.boot = {}
        variants = { bare.meshes = 'body', knight = { meshes = 'armor', scale = 2, tint = [1, 0, 0] } }";
    let mut solo = dressed(&wardrobe(&body, body.file()), text).unwrap();
    let library = solo.crowd.library();
    let (knight, boot) =
        (library.variant(solo.kind, "knight").unwrap(), library.part(solo.kind, "boot").unwrap());
    let parts: Vec<u8> =
        library.asset(solo.kind).unwrap().meshes().iter().map(|mesh| mesh.part).collect();
    let drawn = |solo: &Solo| {
        let instance = frame_of(&solo.crowd).instances().next().unwrap();
        let shown = parts.iter().map(|part| u8::from(instance.hidden_parts >> part & 1 == 0));
        (shown.collect::<Vec<_>>(), instance.placement.scale, instance.tint[1])
    };
    solo.character_mut().set_update_period(50).unwrap();
    assert_eq!(drawn(solo.run(1.0)), (vec![1, 0, 0, 0], 1.0, 255));

    solo.character_mut().set_variant(knight).unwrap();
    assert_eq!(drawn(&solo), (vec![0, 1, 1, 1], 2.0, 0));
    solo.character_mut().set_hidden(boot, true).unwrap();
    let snapshot = solo.crowd.snapshot();
    solo.crowd.restore(&snapshot).unwrap();
    assert_eq!(solo.character().variant(), knight);
    assert_eq!(drawn(solo.run(1.0)), (vec![0, 1, 1, 0], 2.0, 0));
    assert!((solo.placement.position.z - 3.0).abs() < 5e-3, "it walks 1, and then 2");
}
