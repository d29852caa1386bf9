//! Seeded damage to good files: each result is refused by name, or loads and poses finitely.

use serde_json::{Value, json};
use throng::import::{self, Loaded};

use super::builder::{Gltf, image, write};
use super::posed::Stage;
use super::{blocky, encodings};
use crate::support::random::Random;

const ROUNDS: usize = 600;

/// Replaces one value, at any depth.
fn damage(random: &mut Random, value: &mut Value) {
    let mut inner: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    if !inner.is_empty() && random.below(12) > 0 {
        let chosen = random.below(inner.len());
        return damage(random, inner[chosen]);
    }
    let numbers = [0.0, 1.0, 2.0, 3.0, 7.0, -1.0, 0.5, 65_536.0, 4e9, 1e11, 1e39, 1e-39];
    let others = json!([null, "", [], {}, true]);
    *value = if random.chance(0.7) {
        random.pick(&numbers).into()
    } else {
        others[random.below(5)].clone()
    };
}

/// Counts what loads, so that a test cannot pass by breaking everything.
fn survives(loaded: throng::Result<Loaded>, name: &str) -> usize {
    let model = match loaded {
        Ok(loaded) => loaded.model,
        Err(error) => {
            assert!(error.to_string().contains(name), "no file is named in: {error}");
            return 0;
        }
    };
    let clip = (!model.animations.is_empty()).then_some(0);
    let Ok(stage) = Stage::new(model, clip) else { return 0 };
    let vertices = stage.at(clip, 0.4).vertices;
    assert!(vertices.iter().all(|vertex| vertex.position.is_finite() && vertex.normal.is_finite()));
    1
}

fn good_files() -> [Gltf; 3] {
    let mut rich = encodings::textured(&image("png", [2, 2], [9; 3]));
    rich.primitive()["targets"] = json!([{ "POSITION": 0 }]);
    rich.track(2, "weights", "STEP", &[0.0, 1.0], &[0.0, 1.0]);
    rich.track(0, "rotation", "CUBICSPLINE", &[0.0, 1.0], &[0.0, 0.6, 0.0, 0.8].repeat(6));
    [rich, encodings::meshopt_triangle("KHR_meshopt_compression"), encodings::draco_triangle()]
}

#[test]
fn damaged_json_in_a_glb() {
    let mut random = Random::new(1);
    for good in good_files() {
        let round = |_| {
            let mut file = good.clone();
            (0..=random.below(2)).for_each(|_| damage(&mut random, &mut file.json));
            if file.json.is_object() {
                survives(import::from_glb(&file.glb(), "a.glb"), "a.glb")
            } else {
                0
            }
        };
        assert!((1..ROUNDS).contains(&(0..ROUNDS).map(round).sum()));
    }
}

#[test]
fn damaged_bytes_in_a_glb() {
    let mut random = Random::new(2);
    for good in good_files() {
        let round = |round| {
            let mut glb = good.glb();
            let reach = if round % 4 == 0 { glb.len() } else { good.bin.len() };
            for _ in 0..=random.below(3) {
                let at = glb.len() - 1 - random.below(reach);
                glb[at] = [0, 0x7f, 0xff, random.below(256) as u8][random.below(4)];
            }
            survives(import::from_glb(&glb, "a.glb"), "a.glb")
        };
        assert!((1..ROUNDS).contains(&(0..ROUNDS).map(round).sum()));
    }
}

#[test]
fn damaged_files_of_a_pack() {
    let (folder, mut random) = (blocky::pack(), Random::new(3));
    let files = [
        "Common/NPC/Model.blockymodel",
        "Common/NPC/Land/Idle.blockyanim",
        "Common/NPC/Water/Idle.blockyanim",
        blocky::SERVER_MODEL,
    ];
    let pack_name = folder.path().file_name().unwrap().to_str().unwrap();
    for name in files {
        let good = std::fs::read(folder.path().join(name)).unwrap();
        let round = |_| {
            let mut json = serde_json::from_slice(&good).unwrap();
            damage(&mut random, &mut json);
            write(&folder, name, json.to_string());
            survives(
                import::load(folder.path().join(blocky::SERVER_MODEL), &Default::default()),
                pack_name,
            )
        };
        assert!((1..ROUNDS / 3).contains(&(0..ROUNDS / 3).map(round).sum()));
        write(&folder, name, good);
    }
}
