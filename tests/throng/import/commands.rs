//! `throng pose`, `inspect` and `new`, run as a user runs them.

use std::process::Output;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use throng::glam::Vec3;

use super::blocky;
use super::bodies::Body;
use super::builder::{Gltf, assert_mentions, write};
use super::posed::assert_near;
use crate::support::cli::{expect, json_lines, throng};

fn run(folder: &TempDir, line: &str) -> Output {
    throng(folder, line).output().unwrap()
}

#[track_caller]
fn assert_fails(folder: &TempDir, line: &str, status: i32, wanted: &[&str]) {
    let output = run(folder, line);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), wanted);
}

fn first_vertex(pose: &Value) -> Vec3 {
    serde_json::from_value::<[f32; 3]>(pose["meshes"][0]["positions"][0].clone()).unwrap().into()
}

/// `a.glb` with four clips, and `a.toml`, which uses three of them.
fn project() -> TempDir {
    let (folder, mut file) = (tempdir().unwrap(), Gltf::rising());
    for (name, to) in [("slide", Vec3::Z), ("nudge", Vec3::X), ("spare", Vec3::Y)] {
        file.clip(name);
        file.track(
            1,
            "translation",
            "LINEAR",
            &[1.0, 2.0],
            bytemuck::cast_slice(&[Vec3::ZERO, to]),
        );
    }
    write(&folder, "a.glb", file.glb());
    let blueprint = "format = 1\nmodel = 'a.glb'\nvariables.x = 0\nclips.nudge.additive = {}
        nodes.mix = { type = 'blend_space', axes = [{ input = 'x' }], samples = [{ clip = 'clip', at = 0 }, { clip = 'slide', at = 1 }] }
        layers = [{ pose = 'mix' }, { slot = 'over' }, { slot = 'add', blend = 'additive' }]
        montages = { go = { clip = 'slide', slot = 'over' }, nudge = { clip = 'nudge', slot = 'add' } }";
    write(&folder, "a.toml", blueprint);
    folder
}

#[test]
fn pose_samples_a_clip_on_its_own_time_axis_on_both_evaluators() {
    let folder = project();
    for backend in ["cpu", "gpu"] {
        let poses = json_lines(
            &folder,
            &format!("pose a.glb --clip slide --time -3 --time 1.25 --time 9 --backend {backend}"),
        );
        for (pose, z) in poses.iter().zip([0.0, 0.25, 1.0]) {
            assert_near(first_vertex(pose), [1.0, 0.0, z]);
            assert!((pose["nodes"]["1"][14].as_f64().unwrap() - f64::from(z)).abs() < 1e-3);
        }
        assert_eq!(
            (poses.len(), &poses[1]["time"], &poses[1]["backend"]),
            (3, &json!(1.25), &json!(backend))
        );
    }
}

#[test]
fn pose_rests_a_bare_model_and_runs_a_blueprint() {
    let folder = project();
    assert_near(
        first_vertex(&json_lines(&folder, "pose a.glb --time 0.5 --backend cpu")[0]),
        [1.0, 0.0, 0.0],
    );
    let poses = json_lines(
        &folder,
        "pose a.toml --time 0.75 --time 0.11 --dt 0.25 --at 0.36:play:nudge --backend cpu",
    );
    assert_near(first_vertex(&poses[0]), [1.39, 1.5, 0.0]);
    assert_near(first_vertex(&poses[1]), [1.0, 0.22, 0.0]);
    assert_near(
        first_vertex(&json_lines(&folder, "pose a.toml --clip 3 --time 2 --backend cpu")[0]),
        [1.0, 1.0, 0.0],
    );
}

#[test]
fn clip_means_the_same_to_pose_and_to_render() {
    let (folder, mut file) = (tempdir().unwrap(), Gltf::rising());
    for name in ["twin", "twin", "1"] {
        file.clip(name);
        file.track(1, "translation", "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    }
    write(&folder, "a.glb", file.glb());
    let blueprint =
        "format = 1\nmodel = 'a.glb'\nclips.own.animation = '#1'\nlayers = [{ pose = 'own' }]";
    write(&folder, "a.toml", blueprint);
    for command in ["pose a.toml --backend cpu", "render a.toml --size 8x8 --out a.png"] {
        // The blueprint does not use the last two.
        for clip in ["own", "1", "#1", "clip", "2"] {
            assert!(run(&folder, &format!("{command} --clip {clip}")).status.success(), "{clip}");
        }
        assert_fails(&folder, &format!("{command} --clip twin"), 1, &["a.toml", "give an index"]);
        assert_fails(&folder, &format!("{command} --clip 4"), 1, &["a.toml", "it has 4"]);
    }
}

#[test]
fn bad_input_exits_1_and_bad_usage_2() {
    let folder = project();
    write(&folder, "cut.glb", &Gltf::rising().glb()[..99]);
    assert_fails(&folder, "pose a.glb --clip slid", 1, &["a.glb", "did you mean `slide`"]);
    assert_fails(&folder, "pose a.glb --time nan", 2, &["--time"]);
    assert_fails(&folder, "pose a.toml --time 1e30", 2, &["--time", "--dt"]);
    assert_fails(&folder, "pose a.toml --clip slide --variant big", 2, &["--variant"]);
    assert_fails(&folder, "pose a.glb --variant big", 1, &["big"]);
    assert_fails(&folder, "inspect cut.glb", 1, &["cut.glb", "cut off"]);
    assert_fails(&folder, "new gone.glb --out out", 1, &["gone.glb", "no such file"]);
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_misspelt_command_and_a_flag_before_a_command_are_bad_usage() {
    let folder = project();
    assert_fails(&folder, "inspct a.glb", 2, &["did you mean `inspect`"]);
    assert_fails(&folder, "--count 3 render a.glb --out a.png", 2, &["--count", "after `render`"]);
}

#[test]
fn inspect_counts_each_animation_once_and_tells_what_sources_share() {
    let folder = project();
    write(&folder, "b.glb", Gltf::rising().glb());
    let report = &json_lines(&folder, "inspect a.toml b.glb")[0];
    let counts = json!({ "total": 4, "clips": 1, "blend_samples": 1, "both": 1, "unused": 1, "additive": 1 });
    assert_eq!(report["animations"], counts);
    assert_eq!([&report["joints"], &report["layers"], &report["blend_spaces"]], [2, 3, 1]);
    assert_eq!(report["raw_bytes"], 3 * 31 * 2 * 40);
    assert_eq!(report["in_several_layers"], json!(["slide"]));
    assert_eq!(report["shared"], json!([{ "source": "b.glb", "animations": ["clip"] }]));
    assert!(
        report["clip_bytes"].as_u64().unwrap() > 0 && report["max_error"].as_f64().unwrap() < 5e-4
    );
}

#[test]
fn names_cannot_drive_the_terminal() {
    let (folder, mut file) = (tempdir().unwrap(), Gltf::rising());
    file.json["animations"][0]["name"] = "\u{1b}[2J".into();
    file.json["nodes"][1]["name"] = "\u{1b}[2J".into();
    write(&folder, "a.glb", file.glb());
    for line in ["inspect a.glb", "pose a.glb --backend cpu"] {
        let printed = String::from_utf8(run(&folder, line).stdout).unwrap();
        assert!(printed.contains("[2J") && !printed.contains('\u{1b}'), "{printed}");
    }
}

#[test]
fn new_writes_a_blueprint_that_works_and_overwrites_nothing() {
    let folder = project();
    assert!(run(&folder, "new a.glb --out deep/er").status.success());
    assert_eq!(json_lines(&folder, "inspect deep/er/a.toml")[0]["warnings"], json!([]));
    let written = std::fs::read_to_string(folder.path().join("deep/er/a.toml")).unwrap();
    assert_mentions(&written, &["model = \"../../a.glb\""]);
    let before = std::fs::read(folder.path().join("a.toml")).unwrap();
    assert_fails(&folder, "new a.glb --out .", 1, &["a.toml", "exists"]);
    assert_eq!(std::fs::read(folder.path().join("a.toml")).unwrap(), before);
}

#[test]
#[cfg(unix)]
fn new_names_a_model_with_an_odd_name_rightly_or_not_at_all() {
    let folder = tempdir().unwrap();
    for name in ["\"'\u{1b}é#.glb", "a\\b.glb"] {
        std::fs::write(folder.path().join(name), Gltf::rising().glb()).unwrap();
    }
    assert!(run(&folder, "new \"'\u{1b}é#.glb --out .").status.success());
    assert_eq!(json_lines(&folder, "inspect \"'\u{1b}é#.toml")[0]["joints"], 2);
    assert_fails(&folder, "new a\\b.glb --out .", 1, &["rename"]);
}

#[test]
fn new_makes_a_graph_from_a_folder_of_clips_and_inspect_shows_the_pairs() {
    let (folder, source) = (tempdir().unwrap(), Body::mixamo());
    write(&folder, "hero.glb", Body::rigify().file().glb());
    let mut clip = source.walk(source.file());
    clip.json["animations"][0]["name"] = "mixamo.com".into();
    for name in ["Idle", "moves/Walking", "Falling Idle", "Jump", "fight/Punching", "fight/Dying"] {
        write(&folder, &format!("anims/{name}.glb"), clip.glb());
    }
    expect(&mut throng(&folder, "new hero.glb --out bare"), 0, "--clips");
    assert_fails(&folder, "new hero.glb --clips anim --out hero", 1, &["anim", "no such"]);
    assert_eq!(run(&folder, "new hero.glb --clips anims/ --out hero").stderr, b"");
    let report = &json_lines(&folder, "inspect hero/hero.toml")[0];
    assert_eq!([&report["animations"]["total"], &report["animations"]["unused"]], [6, 0]);
    assert_eq!(report["variables"], json!(["speed", "jumping", "falling", "dead"]));
    let file = &report["clip_files"][0];
    assert_eq!((&file["clips"], &file["rest_pose"]), (&json!(["Falling Idle"]), &json!("nodes")));
    let hips = json!({ "from": "mixamorig:Hips", "to": "DEF-spine" });
    assert!(file["joints"].as_array().unwrap().contains(&hips), "{file}");
    let printed = expect(&mut throng(&folder, "inspect hero/hero.toml"), 0, "");
    assert_mentions(&printed, &["mixamorig:Head", "drives DEF-spine.006"]);
    assert_eq!(
        json_lines(&folder, "pose hero/hero.toml --backend cpu")[0]["names"]["1"],
        "DEF-spine"
    );
}

#[test]
fn new_writes_a_built_in_monsters_own_files() {
    let folder = tempdir().unwrap();
    assert!(run(&folder, "new charger --out .").status.success());
    let reports = json_lines(&folder, "inspect charger.toml charger");
    assert_eq!(reports[0]["clips"], reports[1]["clips"]);
}

#[test]
fn assets_names_the_common_folder_of_a_server_model() {
    let folder = blocky::pack();
    let sets = json!({ "Hop": { "Animations": [{ "Animation": "NPC/Land/Idle.blockyanim" }] } });
    write(
        &folder,
        "loose/Imp.json",
        json!({ "Model": "NPC/Model.blockymodel", "AnimationSets": sets }).to_string(),
    );
    assert_fails(&folder, "inspect loose/Imp.json", 1, &["--assets"]);
    assert_eq!(
        json_lines(&folder, "inspect loose/Imp.json --assets Common")[0]["montages"],
        json!(["Hop"])
    );
    assert!(run(&folder, "--assets Common inspect loose/Imp.json").status.success());
    assert_fails(&folder, "inspect loose/Imp.json --assets Comon", 1, &["Comon", "folder"]);
    assert!(run(&folder, "new loose/Imp.json --assets Common --out out").status.success());
    assert_eq!(json_lines(&folder, "inspect out/Imp.toml")[0]["montages"], json!(["Hop"]));
}
