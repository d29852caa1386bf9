//! Mirrored clips, against the reflection of poses that are worked out in scene space.

use throng::asset::{Interpolation, Model, MorphTarget, Track, Values};
use throng::blueprint::{Blueprint, Marks, Source};
use throng::glam::{Affine3A, Quat, Vec3};
use throng::{Crowd, Spawn, import};

use super::bodies::Body;
use super::builder::Gltf;
use crate::graph::{Solo, assert_near};
use crate::support::crowds::add;

const MIRRORED: &str = "clips.other = { animation = 'Walk', mirror = true }";

fn solo(text: &str, model: Model) -> Solo {
    let mut crowd = Crowd::new();
    let kind = add(&mut crowd, text, model).unwrap_or_else(|error| panic!("{error}"));
    Solo::of(crowd, kind, Spawn::default())
}

/// Checks that each joint moves from its bind pose as the image of its twin does.
#[track_caller]
fn assert_mirrors(body: &Body, model: Model) {
    let mut solo = solo(&format!("{MIRRORED}\nlayers = [{{ pose = 'other' }}]"), model);
    assert_eq!(solo.crowd.library().info(solo.kind).unwrap().warnings, []);
    let (flip, rest) = (Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)), body.at_rest());
    for time in [0.125, 0.25, 0.375, 0.5, 0.625] {
        let walking = body.walking(time);
        solo.step(0.125);
        for (node, joint) in body.0.iter().enumerate().skip(1) {
            let twin = body.node(&match joint.role.strip_prefix("Left") {
                Some(bone) => format!("Right{bone}"),
                None => joint.role.replace("Right", "Left"),
            });
            let expected = flip * walking[twin] * rest[twin].inverse() * flip * rest[node];
            let found = solo.joint(&joint.name);
            assert!(
                found.abs_diff_eq(expected, 4e-3),
                "{} at {time}: {found} is not {expected}",
                joint.role
            );
        }
    }
}

fn walker(body: &Body) -> Model {
    body.walk(body.file()).load().model
}

#[test]
fn each_joint_moves_as_the_image_of_its_twin_whatever_its_axes_and_name() {
    let mut nameless = Body::mixamo().with_odd_axes();
    nameless.0.iter_mut().zip(0..).for_each(|(joint, index)| joint.name = format!("bone{index}"));
    for body in [Body::mixamo(), Body::rigify().with_odd_axes(), nameless] {
        assert_mirrors(&body, walker(&body));
    }
}

#[test]
fn twins_may_hang_from_different_joints() {
    let mut body = Body::mixamo().with_odd_axes();
    body.joint("LeftArm").parent = Some(0);
    assert_mirrors(&body, walker(&body));
}

#[test]
fn a_model_that_was_saved_in_a_pose_is_mirrored_about_its_bind_pose() {
    let body = Body::mixamo().with_odd_axes();
    let mut file = body.saved_as(&body.walking(0.2));
    let unbound = body.walk(file.clone()).load().model;
    body.bind_all(&mut file);
    assert_mirrors(&body, body.walk(file).load().model);

    let solo = solo(&format!("{MIRRORED}\nlayers = [{{ pose = 'other' }}]"), unbound);
    let warnings = &solo.crowd.library().info(solo.kind).unwrap().warnings;
    assert!(warnings[0].to_string().contains("clips.other.mirror: the rig is not symmetric"));
}

#[test]
fn a_side_that_is_made_by_a_negative_scale_is_mirrored_too() {
    let nodes = serde_json::json!([
        { "name": "chest", "children": [1, 3] },
        { "name": "arm_l", "translation": [1, 0, 0], "children": [2] },
        { "name": "hand_l", "translation": [1, 0, 0] },
        { "name": "arm_r", "translation": [-1, 0, 0], "scale": [-1, 1, 1], "children": [4] },
        { "name": "hand_r", "translation": [1, 0, 0] },
    ]);
    let mut file = Gltf::new(nodes);
    file.clip("Walk");
    file.track(1, "rotation", "LINEAR", &[0.0], &Quat::from_rotation_z(0.5).to_array());
    file.track(1, "scale", "LINEAR", &[0.0], &[2.0, 1.0, 1.0]);
    file.track(2, "translation", "LINEAR", &[0.0], &[1.5, 0.0, 0.25]);
    let solo = solo(&format!("{MIRRORED}\nlayers = [{{ pose = 'other' }}]"), file.load().model);
    let expected = Vec3::new(-1.0 - 3.0 * 0.5_f32.cos(), 3.0 * 0.5_f32.sin(), 0.25);
    assert!(Vec3::from(solo.joint("hand_r").translation).abs_diff_eq(expected, 2e-3));
    assert!(Vec3::from(solo.joint("hand_l").translation).abs_diff_eq(Vec3::X * 2.0, 2e-3));
}

#[test]
fn markers_change_sides_whether_written_inherited_or_measured() {
    let written = "[{ name = 'foot_l', at = 0.1 }, { name = 'foot_r', at = 0.4 }]";
    let blueprints = [
        format!("clips.Walk.markers = {written}\n{MIRRORED}"),
        format!(
            "clips.Walk.markers = {written}\n{}",
            MIRRORED.replace('}', &format!(", markers = {written} }}"))
        ),
    ];
    let in_step = "layers = [{ pose = 'lead' }, { pose = 'follow', weight = 0.25 }]
        nodes.lead = { type = 'clip', clip = 'Walk', sync = 'feet' }
        nodes.follow = { type = 'clip', clip = 'other', sync = 'feet' }";
    for clips in blueprints {
        let mut solo = solo(&format!("{clips}\n{in_step}"), walker(&Body::mixamo()));
        // Halfway from left to right is 0.25 in the clip, and between 0.4 and 1.1 in its image.
        assert_near(solo.run(3.25).time("other"), 0.75);
    }
    let measured = format!(
        "clips.Walk.markers = 'auto'\n{}\n{in_step}",
        MIRRORED.replace('}', ", markers = 'auto' }")
    );
    let mut solo = solo(&measured, walker(&Body::mixamo()));
    assert!(
        matches!(&solo.crowd.library().info(solo.kind).unwrap().blueprint.clips["other"].markers, Marks::Listed(own) if own.len() == 2)
    );
    assert!(
        (solo.run(3.25).time("other") - 0.75).abs() < 0.03,
        "the walk's steps are half a second apart"
    );
}

#[test]
fn a_measured_curve_is_of_the_image() {
    let text = "format = 1\n[clips.other]\nanimation = 'Walk'\nmirror = true
        curves.reach = { joint = 'mixamorig:RightHand', measure = 'x' }";
    let (body, blueprint) = (Body::mixamo(), Blueprint::parse(text, "test.toml").unwrap());
    let source = Source::new("test", blueprint, walker(&body)).unwrap();
    let keys = source.blueprint.clips["other"].curves["reach"].keys();
    let [time, x] = keys[keys.len() / 4];
    assert!((x + body.walking(time)[body.node("LeftHand")].translation.x).abs() < 5e-3);
}

#[test]
fn morph_targets_change_sides_by_name() {
    let mut model = crate::graph::model();
    let node = model.meshes[0].node;
    for name in ["jawOpen", "eyeBlinkLeft", "eyeBlinkRight"] {
        let mut target = MorphTarget::default();
        target.name = name.into();
        model.meshes[0].morph_targets.push(target);
    }
    let keyed =
        |index| Track::new(node, Interpolation::Step, vec![0.0], Values::Morph(index, vec![1.0]));
    model.animations[0].tracks = vec![keyed(0), keyed(1)];
    let image = import::mirrored(&model, 0).unwrap();
    assert!(matches!(
        image.tracks.iter().map(|track| &track.values).collect::<Vec<_>>()[..],
        [Values::Morph(0, _), Values::Morph(2, _)]
    ));
    assert!(import::mirrored(&model, 99).is_err());
}

#[test]
fn an_image_counts_as_a_use_of_its_animation_and_has_no_name_of_its_own() {
    let model = walker(&Body::mixamo());
    let solo = solo(&format!("{MIRRORED}\nlayers = [{{ pose = 'other' }}]"), model.clone());
    let uses = &solo.crowd.library().info(solo.kind).unwrap().animations;
    assert_eq!((uses.len(), uses[0].clips.len()), (1, 1));
    let error = add(&mut Crowd::new(), &format!("{MIRRORED}\nlayers = [{{ pose = '#1' }}]"), model);
    assert!(error.unwrap_err().to_string().contains("`#1`"));
}
