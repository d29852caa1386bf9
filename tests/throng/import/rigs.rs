//! Retargeting between rigs as exporters really save them: posed, turned, or with loose limbs.
//!
//! Every rig here has one body, so the right result is where that body's own walk puts each joint.

use serde_json::json;
use throng::blueprint::Source;
use throng::glam::{Affine3A, Mat4, Quat, Vec3};
use throng::support::{RestPose, retargeted};

use super::bodies::Body;
use super::builder::{Gltf, assert_mentions};
use super::posed::{Stage, assert_near};
use super::retarget::{open, project};

fn fitted(model: &Gltf, clips: &Gltf) -> Source {
    open(&project(model, clips, "clip_files = ['clips']")).unwrap()
}

/// Checks that each joint of `body` is within `tolerance` of where its own walk has it.
#[track_caller]
fn assert_walks(body: &Body, source: &Source, tolerance: f32) {
    let stage = Stage::new(source.model.clone(), [0]).unwrap();
    for time in [0.0, 0.25, 0.375, 0.75] {
        let (posed, wanted) = (stage.at(Some(0), time), body.walking(time));
        for (node, joint) in body.0.iter().enumerate() {
            let error = posed.origin(node).distance(wanted[node].translation.into());
            assert!(error < tolerance, "{} is {error} off at {time} s", joint.name);
        }
    }
}

#[track_caller]
fn assert_retargets(body: &Body, clips: &Gltf, rest_pose: RestPose, tolerance: f32) {
    let source = fitted(&body.file(), clips);
    assert_eq!((retargeted(&source)[0].rest_pose, &source.warnings[..]), (rest_pose, &[][..]));
    assert_walks(body, &source, tolerance);
}

fn saved_mid_stride(body: &Body) -> Gltf {
    body.walk(body.saved_as(&body.walking(0.3)))
}

fn model() -> Body {
    Body::rigify().with_odd_axes()
}

#[test]
fn a_file_saved_in_a_pose_takes_its_rest_pose_from_its_skin() {
    let body = Body::mixamo().with_odd_axes();
    let quantised =
        Affine3A::from_scale_rotation_translation(Vec3::splat(1e-3), Quat::IDENTITY, Vec3::ONE);
    for space in [Affine3A::IDENTITY, quantised] {
        let mut clips = saved_mid_stride(&body);
        body.bind(&mut clips, body.0.len() - 1, space);
        assert_retargets(&model(), &clips, RestPose::Skin, 2e-3);
    }
}

#[test]
fn a_file_saved_in_a_pose_with_no_skin_or_part_of_one_gets_an_estimate() {
    let body = Body::mixamo();
    let mut partly_bound = saved_mid_stride(&body);
    body.bind(&mut partly_bound, 3, Affine3A::IDENTITY);
    for clips in [saved_mid_stride(&body), partly_bound] {
        assert_retargets(&model(), &clips, RestPose::Estimated, 0.02);
    }
    // Here no axis tells how the head or the forearms were turned, so they keep their mean.
    assert_retargets(&model(), &saved_mid_stride(&body.with_odd_axes()), RestPose::Estimated, 0.04);
}

#[test]
fn the_models_own_skeleton_saved_in_a_pose_plays_as_it_was_made() {
    let body = Body::mixamo().with_odd_axes();
    assert_retargets(&body, &saved_mid_stride(&body), RestPose::Model, 1e-3);
}

#[test]
fn a_channel_that_is_not_keyed_stays_as_its_file_was_saved() {
    let body = Body::mixamo();
    let mut clips = body.saved_as(&body.walking(0.25));
    clips.turn(body.node("Head"), Quat::IDENTITY);
    let posed = Stage::new(fitted(&body.file(), &clips).model, [0]).unwrap().at(Some(0), 0.5);
    let hand = body.node("LeftHand");
    assert_near(posed.origin(hand), body.walking(0.25)[hand].translation);
}

#[test]
fn a_model_saved_in_a_pose_takes_its_rest_pose_from_its_skin() {
    let (body, source) = (model(), Body::mixamo());
    let mut posed = body.saved_as(&body.walking(0.3));
    body.bind_all(&mut posed);
    assert_walks(&body, &fitted(&posed, &source.walk(source.file())), 2e-3);
}

#[test]
fn a_turned_armature_does_not_turn_the_model() {
    let source = Body::mixamo().with_odd_axes();
    let turns = [Vec3::Y * 180.0, Vec3::Y * 90.0, Vec3::Y * -30.0, Vec3::X * 90.0];
    for turn in turns.map(|degrees| Quat::from_scaled_axis(degrees.map(f32::to_radians))) {
        for (body, saved) in [
            (&source, source.file()),
            (&model(), source.file()),
            (&source, source.saved_as(&source.walking(0.3))),
        ] {
            let mut clips = source.walk(saved);
            clips.json["nodes"][0]["rotation"] = json!(turn.to_array());
            assert_walks(body, &fitted(&body.file(), &clips), 2e-3);
        }
    }
}

#[test]
fn a_creature_whose_armature_is_turned_moves_in_the_models_frame() {
    let nodes = json!([
        { "name": "Armature", "children": [1] },
        { "name": "body", "children": [2] },
        { "name": "snout", "translation": [0, 0, 1] },
    ]);
    let (model, mut clips) = (Gltf::new(nodes.clone()), Gltf::new(nodes));
    clips.json["nodes"][0]["rotation"] = json!([0, 1, 0, 0]);
    clips.slide(1, Vec3::ZERO, Vec3::Z);
    let posed = Stage::new(fitted(&model, &clips).model, [0]).unwrap().at(Some(0), 1.0);
    assert_near(posed.origin(2), [0.0, 0.0, 2.0]);
}

#[test]
fn a_creature_saved_in_mid_leap_takes_its_rest_pose_from_its_skin() {
    let creature = |body: f32, snout: [f32; 3]| {
        Gltf::new(json!([
            { "name": "body", "children": [1], "translation": [0, body, 0] },
            { "name": "snout", "translation": snout },
        ]))
    };
    let mut clips = creature(3.0, [0.0, 0.0, 1.0]);
    let bound = [Vec3::Y, Vec3::Y + Vec3::Z].map(|joint| Mat4::from_translation(-joint));
    let matrices = clips.floats("MAT4", bytemuck::cast_slice(&bound));
    clips.push("skins", json!({ "joints": [0, 1], "inverseBindMatrices": matrices }));
    clips.slide(0, Vec3::Y, Vec3::Y * 3.0);
    let stage = Stage::new(fitted(&creature(0.5, [0.0, 0.6, 0.8]), &clips).model, [0]).unwrap();
    assert_near(stage.at(Some(0), 0.0).origin(0), [0.0, 0.5, 0.0]);
    assert_near(stage.at(Some(0), 1.0).origin(0), [0.0, 2.5, 0.0]);
}

#[test]
fn limbs_that_hang_from_the_root_stay_on_the_body() {
    let (loose, mixamo) = (model().with_loose_limbs(), Body::mixamo());
    for (body, source) in
        [(&loose, &mixamo), (&mixamo, &loose), (&loose, &Body::rigify()), (&model(), &loose)]
    {
        assert_retargets(body, &source.walk(source.file()), RestPose::Nodes, 2e-3);
    }
}

#[test]
fn rigify_controls_are_not_taken_for_the_body_and_loose_bones_follow_it() {
    let (mut body, source) = (model().with_loose_limbs(), Body::mixamo());
    body.add("Breast", "DEF-breast.L", Some("Spine1"), Vec3::new(0.02, 1.35, 0.1));
    let deforming = body.clone();
    body.joint("Breast").parent = Some(0);
    for (name, parent, y) in
        [("hips", "Armature", 1.0), ("ORG-spine.003", "hips", 1.3), ("head", "ORG-spine.003", 1.62)]
    {
        body.add(name, name, Some(parent), Vec3::Y * y);
    }
    let copy = Some(body.node("ORG-spine.003"));
    ["LeftArm", "RightArm"].into_iter().for_each(|arm| body.joint(arm).parent = copy);
    let mut file = body.file();
    body.bind_all(&mut file);
    file.skinned_triangle(&[([body.node("Breast") as u8 - 1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])]);
    file.push("nodes", json!({ "mesh": 0, "skin": 0 }));
    assert_walks(&deforming, &fitted(&file, &source.walk(source.file())), 2e-3);
}

#[test]
fn shared_rigify_names_do_not_hide_the_hips_or_the_head() {
    let mut source = Body::rigify();
    for (role, name) in [("Hips", "DEF-hips"), ("Neck", "DEF-neck"), ("Head", "DEF-head")] {
        source.joint(role).name = name.into();
    }
    let clips = source.walk(source.file());
    assert_retargets(&model(), &clips, RestPose::Nodes, 2e-3);
    let pairs = retargeted(&fitted(&model().file(), &clips))[0].joints.clone();
    for (theirs, ours) in [("DEF-hips", "DEF-spine"), ("DEF-head", "DEF-spine.006")] {
        assert!(pairs.contains(&(theirs.into(), ours.into())), "{pairs:?}");
    }
}

#[test]
fn sides_that_are_swapped_in_the_names_are_told_by_the_toes() {
    let (mut body, source) = (model(), Body::mixamo());
    for joint in &mut body.0 {
        joint.name = joint.name.replace(".L", ".x").replace(".R", ".L").replace(".x", ".R");
    }
    assert_retargets(&body, &source.walk(source.file()), RestPose::Nodes, 2e-3);
}

#[test]
fn a_biped_hangs_its_thighs_from_the_spine_and_its_clavicles_from_the_neck() {
    let (mut body, source) = (Body::mixamo().with_odd_axes(), Body::rigify());
    let [spine, neck] = ["Spine", "Neck"].map(|role| Some(body.node(role)));
    for side in ["Left", "Right"] {
        body.joint(&format!("{side}UpLeg")).parent = spine;
        body.joint(&format!("{side}Shoulder")).parent = neck;
        body.joint(&format!("{side}Hand")).name = format!("{side}hand");
    }
    assert_retargets(&body, &source.walk(source.file()), RestPose::Nodes, 2e-3);
    assert_retargets(&source, &body.walk(body.file()), RestPose::Nodes, 2e-3);
}

#[test]
fn ik_feet_stay_on_legs_of_three_parts() {
    let (mut body, source) = (Body::rigify(), Body::mixamo());
    for (side, x) in [("Left", 0.1), ("Right", -0.1)] {
        let letter = &side[..1];
        let [thigh, shin, foot] = ["UpLeg", "Leg", "Foot"].map(|bone| format!("{side}{bone}"));
        body.joint(&foot).name = format!("DEF-FootBack.{letter}");
        body.add(
            &format!("{side}Control"),
            &format!("Foot.{letter}"),
            Some("Armature"),
            Vec3::new(x, 0.1, 0.0),
        );
        body.add(
            &format!("{side}Mid"),
            &format!("DEF-MidLeg.{letter}"),
            Some(&thigh),
            Vec3::new(x, 0.7, 0.2),
        );
        body.joint(&shin).parent = Some(body.0.len() - 1);
    }
    let stage = Stage::new(fitted(&body.file(), &source.walk(source.file())).model, [0]).unwrap();
    for time in [0.25, 0.75] {
        let (posed, foot) = (stage.at(Some(0), time), source.node("LeftFoot"));
        assert_near(posed.origin(body.node("LeftControl")), source.walking(time)[foot].translation);
    }
}

#[test]
fn a_lost_head_has_a_warning_apart_from_fingers() {
    let (mut body, mut source) = (Body::mixamo(), Body::mixamo());
    ["Neck", "Head"].into_iter().for_each(|role| body.joint(role).name = role[..2].into());
    source.add("Finger", "LeftHandIndex1", Some("LeftHand"), Vec3::new(0.8, 1.46, 0.0));
    let warnings = fitted(&body.file(), &source.walk(source.file())).warnings;
    let [head, rest] = [0, 1].map(|index| warnings[index].to_string());
    assert_mentions(&head, &["Wave.glb", "its head", "mixamorig:Head", "joints ="]);
    assert!(
        rest.contains("Index1") && !rest.contains("Head") && !head.contains("Index1"),
        "{rest}"
    );
}

#[test]
fn a_clip_keeps_its_length_where_its_longest_track_is_lost() {
    let model = Gltf::new(json!([{ "name": "base" }]));
    let mut clips = Gltf::new(json!([{ "name": "base", "children": [1] }, { "name": "tail" }]));
    clips.track(0, "scale", "LINEAR", &[1.0, 1.5], &[1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
    clips.track(1, "translation", "LINEAR", &[0.0, 3.0], &[0.0; 6]);
    let stage = Stage::new(fitted(&model, &clips).model, [0]).unwrap();
    assert_eq!(stage.asset.clips().next().unwrap().1.duration(), 3.0);
    assert_near(stage.at(Some(0), 1.25).node(0).x_axis.into(), [1.5, 0.0, 0.0]);
}

#[test]
fn morph_tracks_that_fan_out_count_against_the_import_budget() {
    let file = |meshes: usize| {
        let mut file = Gltf::new(vec![json!({ "mesh": 0 }); meshes].into());
        file.triangle();
        file.primitive()["targets"] = json!([{ "POSITION": 0 }]);
        file.json["meshes"][0]["extras"] = json!({ "targetNames": ["smile"] });
        file
    };
    let (mut clips, keys) = (file(1), Vec::from_iter((0..50_000).map(|key| key as f32)));
    clips.track(0, "weights", "LINEAR", &keys, &keys);
    let refusal = open(&project(&file(1_000), &clips, "clip_files = ['clips']")).map(drop);
    assert_mentions(&refusal.unwrap_err().to_string(), &["Wave.glb", "limit of 256 MiB"]);
    assert_eq!(fitted(&file(3), &clips).model.animations[0].tracks.len(), 3);
}
