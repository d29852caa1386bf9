//! FBX and BVH files against the shapes that other programs gave them.
//!
//! These formats fix no numbering, so each reference point needs some vertex near it, each reference
//! joint needs its namesake near it, and the boxes around both must agree.

use std::path::{Path, PathBuf};

use serde_json::Value;
use throng::glam::Vec3;
use throng::import;

use crate::support::cli::json_lines;

/// As a share of the reference box's diagonal.
const TOLERANCE: f32 = 2e-3;

/// Each FBX and BVH in the folder `interchange`, which lies beside the corpus.
fn models() -> Vec<PathBuf> {
    super::files_in(super::folder().with_file_name("interchange"), &[".fbx", ".bvh"])
}

fn point(numbers: &Value, first: usize) -> Vec3 {
    Vec3::from_array(std::array::from_fn(|axis| numbers[first + axis].as_f64().unwrap() as f32))
}

fn points(list: &Value) -> impl Iterator<Item = Vec3> {
    list.as_array().into_iter().flatten().map(|numbers| point(numbers, 0))
}

/// The largest distance between a reference and what `throng pose --json` printed.
fn error(case: &Value, pose: &Value) -> f32 {
    let meshes = pose["meshes"].as_array().unwrap();
    let mut posed: Vec<Vec3> = meshes.iter().flat_map(|mesh| points(&mesh["positions"])).collect();
    let nearest =
        |wanted: Vec3| posed.iter().map(|own| own.distance(wanted)).fold(f32::MAX, f32::min);
    let mut errors: Vec<f32> = points(&case["points"]).map(nearest).collect();
    for (name, wanted) in case["joints"].as_object().into_iter().flatten() {
        let (node, _) =
            pose["names"].as_object().unwrap().iter().find(|own| own.1 == name).unwrap();
        posed.push(point(&pose["nodes"][node], 12));
        errors.push(posed[posed.len() - 1].distance(point(wanted, 0)));
    }
    let corners = [Vec3::min, Vec3::max].map(|pick| posed.iter().copied().reduce(pick).unwrap());
    errors.extend(points(&case["box"]).zip(corners).map(|(a, b)| (a - b).abs().max_element()));
    errors.into_iter().fold(0.0, f32::max)
}

fn check(model: &Path, backend: &str) {
    let reference = std::fs::read(format!("{}.shape.json", model.display())).unwrap();
    let reference: Value = serde_json::from_slice(&reference).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let name = format!("a.{}", model.extension().unwrap().display());
    std::fs::copy(model, folder.path().join(&name)).unwrap();
    let clips = import::load(model, &Default::default()).unwrap().model.animations;
    for cases in reference["cases"].as_array().unwrap().chunk_by(|a, b| a["clip"] == b["clip"]) {
        let named = clips.iter().position(|clip| cases[0]["clip"] == clip.name);
        let clip = named.or(cases[0]["clip"].as_u64().map(|index| index as usize)).unwrap();
        let times: String = cases.iter().map(|case| format!(" --time {}", case["time"])).collect();
        let poses =
            json_lines(&folder, &format!("pose {name} --backend {backend} --clip {clip}{times}"));
        assert_eq!(poses.len(), cases.len());
        for (case, pose) in cases.iter().zip(&poses) {
            let share =
                error(case, pose) / point(&case["box"][0], 0).distance(point(&case["box"][1], 0));
            assert!(share < TOLERANCE, "{model:?}, {} at {}: {share}", case["clip"], case["time"]);
        }
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn fbx_and_bvh_match_their_references_on_the_cpu() {
    models().iter().for_each(|model| check(model, "cpu"));
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn fbx_and_bvh_match_their_references_on_the_gpu() {
    models().iter().for_each(|model| check(model, "gpu"));
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_real_file_that_is_cut_off_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    for model in models() {
        let (bytes, cut) =
            (std::fs::read(&model).unwrap(), folder.path().join(model.file_name().unwrap()));
        for tenths in [0, 1, 3, 5, 7, 9] {
            std::fs::write(&cut, &bytes[..bytes.len() * tenths / 10]).unwrap();
            let Err(error) = import::load(&cut, &Default::default()) else {
                panic!("{tenths} tenths of {model:?} loaded");
            };
            assert!(error.to_string().contains(cut.to_str().unwrap()), "{error}");
        }
    }
}
