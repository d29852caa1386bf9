//! Clips from other files, shared or retargeted.

use std::f32::consts::FRAC_PI_2;

use serde_json::json;
use tempfile::{TempDir, tempdir};
use throng::blueprint::Source;
use throng::glam::{Quat, Vec3};
use throng::{Crowd, Placement, Spawn, Step};

use super::blocky;
use super::builder::{Gltf, assert_mentions, write};
use super::figure::{ARM, FOOT, FOREARM, Figure, HAND, HIPS, PLAIN, RIGHT, THIGH};
use super::paths::encodings;
use super::posed::{Posed, Stage, assert_near};

const STRANGER: Figure =
    Figure { mixamo: false, thigh: 0.2, shin: 0.3, droop: 45.0, odd_axes: true, facing: 0.0 };

/// A folder with `a.toml`, its model, and a file of clips.
pub fn project(model: &Gltf, clips: &Gltf, rest: &str) -> TempDir {
    let folder = tempdir().unwrap();
    write(&folder, "model.glb", model.glb());
    write(&folder, "clips/Wave.glb", clips.glb());
    write(&folder, "a.toml", format!("format = 1\nmodel = 'model.glb'\n{rest}"));
    folder
}

pub fn open(folder: &TempDir) -> throng::Result<Source> {
    Source::load(folder.path().join("a.toml"), &Default::default())
}

fn last_clip_at(source: Source, time: f32) -> Posed {
    let clip = source.model.animations.len().checked_sub(1);
    Stage::new(source.model, clip).unwrap().at(clip, time)
}

fn retargeted(model: &Gltf, clips: &Gltf, time: f32) -> Posed {
    last_clip_at(open(&project(model, clips, "clip_files = ['clips/Wave.glb']")).unwrap(), time)
}

fn bone(posed: &Posed, from: usize, to: usize) -> Vec3 {
    (posed.origin(to) - posed.origin(from)).normalize()
}

/// The left forearm swings from pointing left to pointing forward.
fn wave() -> Gltf {
    let mut file = PLAIN.file();
    file.clip("mixamo.com");
    file.turn(FOREARM, Quat::from_rotation_y(-FRAC_PI_2));
    file
}

#[test]
fn the_same_rig_shares_clips_whatever_the_order_of_its_nodes() {
    let model = Gltf::new(
        json!([{ "name": "tip", "translation": [1, 0, 0] }, { "name": "arm", "children": [0] }]),
    );
    let mut clips = Gltf::new(
        json!([{ "name": "arm", "children": [1] }, { "name": "tip", "translation": [1, 0, 0] }, { "name": "tail" }]),
    );
    clips.track(0, "translation", "STEP", &[0.0, 0.123], &[0.0, 0.0, 0.0, 0.0, 5.0, 0.0]);
    clips.turn(1, Quat::IDENTITY);
    clips.turn(2, Quat::IDENTITY);
    assert_near(retargeted(&model, &clips, 0.122).origin(0), [1.0, 0.0, 0.0]);
    assert_near(retargeted(&model, &clips, 0.124).origin(0), [1.0, 5.0, 0.0]);
    let source = open(&project(&model, &clips, "clip_files = ['clips']")).unwrap();
    assert_mentions(&source.warnings[0].to_string(), &["Wave.glb", "\"tail\""]);
}

#[test]
fn a_clip_keeps_its_name_or_takes_its_files_if_it_has_none() {
    for (written, wanted) in [
        ("mixamo.com", "Wave"),
        ("Armature|Take 001|Layer0", "Wave"),
        ("", "Wave"),
        ("Hello", "Hello"),
    ] {
        let mut clips = wave();
        clips.json["animations"][0]["name"] = written.into();
        let source = open(&project(&PLAIN.file(), &clips, "clip_files = ['clips']")).unwrap();
        assert_eq!(source.model.animations[0].name, wanted);
    }
}

#[test]
fn a_source_lists_every_file_that_it_read() {
    let (folder, clips) = (project(&PLAIN.file(), &wave(), "clip_files = ['b.gltf']"), wave());
    write(&folder, "b.bin", &clips.bin);
    write(&folder, "b.gltf", clips.text(Some("b.bin")));
    let files = open(&folder).unwrap().files;
    let names: Vec<_> = files.iter().filter_map(|file| file.file_name()).collect();
    assert_eq!(names, ["a.toml", "model.glb", "b.gltf", "b.bin"]);
}

#[test]
fn a_clip_replaces_its_namesake_unless_it_has_a_prefix() {
    let mut model = PLAIN.file();
    model.stride("Wave", Vec3::Z);
    let replaced = open(&project(&model, &wave(), "clip_files = ['clips']")).unwrap();
    assert_mentions(&replaced.warnings[0].to_string(), &["a.toml:3", "replace", "prefix"]);
    assert_near(bone(&last_clip_at(replaced, 1.0), FOREARM, HAND), Vec3::Z);
    let both = open(&project(&model, &wave(), "clip_files = [{ file = 'clips', prefix = 'x/' }]"))
        .unwrap();
    assert_eq!([0, 1].map(|clip| &both.model.animations[clip].name), ["Wave", "x/Wave"]);
}

#[test]
fn limbs_point_as_the_sources_do_whatever_the_names_axes_and_rest_pose() {
    for model in [STRANGER, Figure { mixamo: true, ..STRANGER }, Figure { droop: 60.0, ..PLAIN }] {
        let posed = retargeted(&model.file(), &wave(), 1.0);
        assert_near(bone(&posed, ARM, FOREARM), Vec3::X);
        assert_near(bone(&posed, FOREARM, HAND), Vec3::Z);
        assert_near(bone(&posed, ARM + RIGHT, HAND + RIGHT), Vec3::NEG_X);
    }
}

#[test]
fn limbs_gain_no_twist() {
    let rest = STRANGER.file().at(0.0);
    let posed = retargeted(&STRANGER.file(), &wave(), 1.0);
    // What faced forward on the forearm, swung a quarter to the right, faces right.
    let front = (posed.node(FOREARM) * rest.node(FOREARM).inverse()).transform_vector3(Vec3::Z);
    assert_near(front, Vec3::NEG_X);
}

#[test]
fn a_clip_exported_resting_in_a_pose_still_plays_as_it_was_made() {
    let mut clips = wave();
    clips.json["nodes"][FOREARM]["rotation"] =
        json!(Quat::from_rotation_x(1.0).mul_quat(Quat::from_rotation_z(1.0)).to_array());
    let posed = retargeted(&PLAIN.file(), &clips, 1.0);
    assert_near(posed.node(FOREARM).y_axis.into(), Vec3::Y);
    assert_near(bone(&posed, FOREARM, HAND), Vec3::Z);
}

#[test]
fn a_model_that_faces_away_moves_in_its_own_frame_and_can_be_turned_round() {
    let model = Figure { facing: 180.0, ..STRANGER }.file();
    assert_near(bone(&retargeted(&model, &wave(), 1.0), FOREARM, HAND), Vec3::NEG_Z);
    let turned = open(&project(&model, &wave(), "clip_files = ['clips']\nturn = 180")).unwrap();
    assert_near(bone(&last_clip_at(turned, 1.0), FOREARM, HAND), Vec3::Z);
}

#[test]
fn feet_stay_on_the_ground_in_a_squat_whatever_the_thigh_and_shin() {
    let mut clips = PLAIN.file();
    for thigh in [THIGH, THIGH + RIGHT] {
        clips.turn(thigh, Quat::from_rotation_x(-FRAC_PI_2));
        clips.turn(thigh + 1, Quat::from_rotation_x(FRAC_PI_2));
    }
    clips.slide(HIPS, Vec3::Y * 1.1, Vec3::Y * 0.6);
    let posed = retargeted(&STRANGER.file(), &clips, 1.0);
    assert_near(posed.origin(FOOT), [0.1, 0.1, 0.2]);
    assert_near(posed.origin(HIPS), [0.0, 0.4, 0.0]);
}

#[test]
fn a_bulky_body_is_not_buried_in_a_headstand() {
    let (mut model, mut clips) = (PLAIN.file(), PLAIN.file());
    // With no inverse binds this is flesh a unit across, which ends a unit above the head.
    model.skinned_triangle(&[([3, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])]);
    model.push("nodes", json!({ "mesh": 0, "skin": 0 }));
    model.json["nodes"][HAND]["translation"] = json!([0.4, 0, 0]);
    clips.turn(HIPS, Quat::from_rotation_x(3.1));
    clips.slide(HIPS, Vec3::Y * 1.1, Vec3::Y * 0.8);
    assert!(retargeted(&model, &clips, 1.0).node(3).transform_point3(Vec3::splat(0.5)).y > 0.19);
}

/// Joints `length` apart along +Y, each with axes of its own if `odd_axes`.
fn chain(joints: usize, length: f32, odd_axes: bool) -> Gltf {
    let axes = |joint: usize| match joint > 0 && odd_axes {
        true => Quat::from_scaled_axis(Vec3::new(1.0, joint as f32 % 5.0, 2.0)),
        false => Quat::IDENTITY,
    };
    let node = |joint: usize| {
        let above = axes(joint.saturating_sub(1)).inverse();
        json!({
            "name": format!("link{joint}"),
            "children": Vec::from_iter((joint + 1..joints).take(1)),
            "translation": (above * Vec3::Y * length).to_array(),
            "rotation": (above * axes(joint)).to_array(),
        })
    };
    Gltf::new((0..joints).map(node).collect())
}

#[test]
fn a_tail_keeps_its_own_keys_whatever_its_axes() {
    let mut clips = chain(5, 1.0, false);
    clips.turn(1, Quat::from_rotation_z(FRAC_PI_2));
    let flick = [Quat::IDENTITY, Quat::from_rotation_x(FRAC_PI_2)];
    clips.track(3, "rotation", "STEP", &[0.0, 0.5], bytemuck::cast_slice(&flick));
    clips.push("skins", json!({ "joints": [0, 1, 2, 3, 4] }));
    let at = |time| retargeted(&chain(5, 2.0, true), &clips, time);
    let halfway = Vec3::new(-1.0, 1.0, 0.0).normalize();
    assert_near(bone(&at(0.5), 1, 3), halfway);
    assert!(bone(&at(0.499), 3, 4).distance(halfway) < 0.01);
    assert_near(bone(&at(0.501), 3, 4), Vec3::Z);
}

#[test]
fn a_long_chain_gets_no_more_keys_than_it_brings() {
    let (joints, mut clips) = (2_048, chain(2_048, 1.0, false));
    let sway = [0.0, 0.01, 0.0].map(Quat::from_rotation_z);
    for joint in 0..joints {
        let times = [0.0, (1 + joint) as f32 / 100.0, 30.0];
        clips.track(joint, "rotation", "LINEAR", &times, bytemuck::cast_slice(&sway));
    }
    let folder = project(&chain(joints, 2.0, false), &clips, "clip_files = ['clips']");
    let tracks = &open(&folder).unwrap().model.animations[0].tracks;
    let below_root = tracks.iter().filter(|track| track.node > 0);
    assert_eq!(below_root.map(|track| track.times.len()).sum::<usize>(), 3 * (joints - 1));
}

#[test]
fn a_long_chain_that_slides_gets_no_more_keys_than_it_brings() {
    let (joints, mut clips) = (512, chain(512, 1.0, false));
    let bob = [Vec3::Y, Vec3::new(0.25, 1.0, 0.0), Vec3::Y];
    for joint in 1..joints {
        let times = [0.0, joint as f32 / 100.0, 30.0];
        clips.track(joint, "translation", "LINEAR", &times, bytemuck::cast_slice(&bob));
    }
    let source =
        open(&project(&chain(joints, 2.0, true), &clips, "clip_files = ['clips']")).unwrap();
    let keys: usize = source.model.animations[0].tracks.iter().map(|track| track.times.len()).sum();
    assert!(keys <= 5 * joints, "{keys}");
    // The first joint is then at the top of its bob, and the second halfway there.
    assert_near(last_clip_at(source, 0.01).origin(2), [0.75, 6.0, 0.0]);
}

#[test]
fn joints_that_only_one_chain_has_between_its_pairs_are_carried() {
    let (mut model, mut clips) = (chain(5, 2.0, true), chain(5, 1.0, false));
    for (file, name) in [(&mut model, "ours"), (&mut clips, "theirs")] {
        file.json["nodes"][2]["name"] = name.into();
    }
    [2, 3].into_iter().for_each(|joint| clips.turn(joint, Quat::from_rotation_z(FRAC_PI_2 / 2.0)));
    assert_near(bone(&retargeted(&model, &clips, 1.0), 3, 4), Vec3::NEG_X);
}

#[test]
fn a_joint_map_pairs_what_names_do_not() {
    let model = Gltf::new(
        json!([{ "name": "stem", "children": [1] }, { "name": "bud", "translation": [0, 2, 0] }]),
    );
    let mut clips = Gltf::new(
        json!([{ "name": "a", "children": [1] }, { "name": "b", "translation": [0, 1, 0] }]),
    );
    clips.turn(0, Quat::from_rotation_z(FRAC_PI_2));
    clips.slide(0, Vec3::ZERO, Vec3::Z);
    let with = |joints: &str| {
        open(&project(
            &model,
            &clips,
            &format!("clip_files = [{{ file = 'clips', joints = {{ {joints} }} }}]"),
        ))
    };
    assert_near(
        last_clip_at(with("a = 'stem', b = 'bud'").unwrap(), 1.0).origin(1),
        [-2.0, 0.0, 2.0],
    );
    let refusal = |joints| with(joints).map(drop).unwrap_err().to_string();
    assert_mentions(&refusal("a = 'stme'"), &["a.toml:3", "stme", "did you mean \"stem\""]);
    assert_mentions(&refusal(""), &["a.toml:3", "none of its joints", "joints = "]);
}

#[test]
fn a_vrma_drives_bones_and_expressions_through_their_vrm_names() {
    let declare = |file: &mut Gltf, extension: &str, happy| {
        let bones =
            [("hips", HIPS), ("leftUpperArm", ARM), ("leftLowerArm", FOREARM), ("leftHand", HAND)];
        let bones: serde_json::Value =
            bones.into_iter().map(|(name, node)| (name, json!({ "node": node }))).collect();
        file.json["nodes"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|node| node["name"] = "".into());
        let vrm = json!({ "humanoid": { "humanBones": bones }, "expressions": { "preset": { "happy": happy } } });
        file.json["extensions"] = json!({ extension: vrm });
    };
    let (mut model, mut clips) = (Figure { odd_axes: true, ..PLAIN }.file(), wave());
    model.triangle();
    model.primitive()["targets"] = json!([{ "POSITION": 0 }]);
    let face = model.push("nodes", json!({ "mesh": 0 }));
    declare(
        &mut model,
        "VRMC_vrm",
        json!({ "morphTargetBinds": [{ "node": face, "index": 0, "weight": 0.5 }] }),
    );
    let happy = clips.push("nodes", json!({}));
    clips.slide(happy, Vec3::ZERO, Vec3::X);
    declare(&mut clips, "VRMC_vrm_animation", json!({ "node": happy }));
    let posed = retargeted(&model, &clips, 1.0);
    assert_near(bone(&posed, FOREARM, HAND), Vec3::Z);
    assert_near(posed.vertex(0), [1.5, 0.0, 0.0]);
}

#[test]
fn a_blockyanim_is_a_clip_file_and_a_set_can_name_it() {
    let folder = tempdir().unwrap();
    write(&folder, "m/Imp.blockymodel", blocky::model().to_string());
    write(&folder, "far/Hop.v2.blockyanim", blocky::bounce("linear", true).to_string());
    for rest in [
        "clip_files = ['far/Hop.v2.blockyanim']",
        "[sets.Idle]\nAnimations = [{ Animation = 'far/Hop.v2.blockyanim' }]",
    ] {
        write(&folder, "a.toml", format!("format = 1\nmodel = 'm/Imp.blockymodel'\n{rest}"));
        assert_near(last_clip_at(open(&folder).unwrap(), 0.25).origin(0), [0.0, 14.0, 0.0]);
    }
}

#[test]
fn a_blueprint_reads_the_same_however_it_was_saved() {
    let folder = project(&STRANGER.file(), &wave(), "");
    let text = "format = 1.0\nmodel = '.\\Model.glb'\n# é\nclip_files = [{ file = 'clips\\Wave.glb', prefix = 'é.' }]\nturn = 0\n";
    for bytes in encodings(text) {
        write(&folder, "a.toml", bytes);
        let source = open(&folder).unwrap();
        assert_eq!(source.model.animations[0].name, "é.Wave");
        assert_near(bone(&last_clip_at(source, 1.0), FOREARM, HAND), Vec3::Z);
    }
}

#[test]
fn mistakes_in_clip_files_are_named() {
    let cases = [
        ("'gone.glb'", "no such file"),
        ("'model.glb'", "no clips"),
        ("{ file = 'clips', clips = ['Wav'] }", "`Wave`"),
    ];
    for (entry, wanted) in cases {
        let folder = project(&PLAIN.file(), &wave(), &format!("clip_files = [{entry}]"));
        assert_mentions(&open(&folder).map(drop).unwrap_err().to_string(), &[wanted]);
    }
}

#[test]
fn retargeted_root_motion_is_right_across_wraps_interruption_and_a_blocking_host() {
    let mut clips = wave();
    clips.json["animations"][0]["name"] = "Stand".into();
    clips.clip("Charge");
    clips.slide(0, Vec3::ZERO, Vec3::Z * 4.0);
    let blueprint = "clip_files = ['clips']\nroot_motion = { joint = 'base' }
        layers = [{ pose = 'Stand' }, { slot = 'act' }]
        montages.charge = { clip = 'Charge', slot = 'act', looping = true }
        montages.halt = { clip = 'Stand', slot = 'act' }";
    let folder = project(&STRANGER.file(), &clips, blueprint);
    let (mut crowd, mut step) = (Crowd::new(), Step::new());
    let kind = crowd.load(folder.path().join("a.toml")).unwrap();
    let [free, blocked] =
        [(); 2].map(|()| crowd.spawn(kind, Spawn::at(Placement::IDENTITY)).unwrap());
    let mut travel = |montage: &str, steps: usize| {
        let montage = crowd.library().montage(kind, montage).unwrap();
        for id in [free, blocked] {
            crowd.character_mut(id).unwrap().play(montage).unwrap();
        }
        let mut totals = [Vec3::ZERO; 2];
        for _ in 0..steps {
            crowd.update(0.3, &mut step).unwrap();
            for (id, motion) in step.root_motions() {
                totals[usize::from(id == blocked)] += motion.translation;
                let mut character = crowd.character_mut(id).unwrap();
                if id == free {
                    character.set_placement(motion.apply(character.as_ref().placement())).unwrap();
                }
            }
        }
        totals
    };
    // Its legs are half as long, so it covers 2 a second.
    travel("charge", 9).into_iter().for_each(|total| assert_near(total, [0.0, 0.0, 5.4]));
    travel("halt", 2).into_iter().for_each(|total| assert_near(total, Vec3::ZERO));
}
