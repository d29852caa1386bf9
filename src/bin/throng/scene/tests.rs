//! The seeded driver, on a small blueprint over the model of a built-in monster.

use std::collections::HashSet;

use tempfile::TempDir;
use throng::{EventKind, bestiary};

use super::*;
use crate::scenes;

const BLUEPRINT: &str = r#"
format = 1
model = "body.glb"
variables = { speed = 0.0, dead = false }
layers = [{ pose = "life" }, { slot = "arms" }]
montages.wave = { clip = "CLIP", slot = "arms" }

[nodes.life]
type = "state_machine"
states = { idle = "CLIP", move = "CLIP", dead = "CLIP" }
transitions = [
  { from = "idle", to = "move", when = "speed > 30", crossfade = 0.1 },
  { from = "move", to = "idle", when = "speed <= 30", crossfade = 0.1 },
  { from = "*", to = "dead", when = "dead", crossfade = 0.1, priority = 1 },
]
"#;

/// A scene of `count` characters, and the folder that holds their `body.toml`.
pub fn small_scene(count: usize, seed: u64) -> (Scene, TempDir) {
    scene_of(BLUEPRINT, count, seed)
}

fn scene_of(text: &str, count: usize, seed: u64) -> (Scene, TempDir) {
    let (folder, glb) = (tempfile::tempdir().unwrap(), bestiary::glb("titan").unwrap());
    let model = throng::import::from_glb(&glb, "body.glb").unwrap().model;
    let blueprint = folder.path().join("body.toml");
    std::fs::write(folder.path().join("body.glb"), glb).unwrap();
    std::fs::write(&blueprint, text.replace("CLIP", &model.animations[0].name)).unwrap();
    (scenes::scene(&[blueprint], SceneLayout { count, seed, relief: 1.0 }).unwrap(), folder)
}

fn frame_after(seconds: f32, seed: u64) -> Frame {
    let ((mut scene, _folder), mut frame) = (small_scene(20, seed), Frame::new());
    scene.play(seconds).unwrap();
    scene.write_frame(&Detail::default(), &mut frame).unwrap();
    frame
}

#[test]
fn a_seed_decides_the_whole_run() {
    assert!(frame_after(3.0, 7) == frame_after(3.0, 7));
    assert!(frame_after(3.0, 7) != frame_after(3.0, 8));
}

#[test]
fn every_state_and_montage_is_reached_on_many_different_frames() {
    let (mut scene, _folder) = small_scene(100, 0);
    let (mut reached, mut frames_with_a_start) = (HashSet::new(), 0);
    for _ in 0..600 {
        scene.advance(STEP).unwrap();
        let starts = scene.step.events().filter(|event| {
            matches!(event.kind, EventKind::StateEntered | EventKind::MontageStarted)
        });
        let names: Vec<String> = starts.map(|event| event.name.to_owned()).collect();
        frames_with_a_start += usize::from(!names.is_empty());
        reached.extend(names);
    }
    assert_eq!(reached, ["idle", "move", "dead", "wave"].map(String::from).into());
    assert!(frames_with_a_start > 200);
}

#[test]
fn the_dead_are_replaced_and_everyone_stands_on_the_ground() {
    let (mut scene, _folder) = small_scene(100, 0);
    let first: Vec<_> = scene.crowd.characters().map(|character| character.id()).collect();
    scene.play(20.0).unwrap();
    assert!(first.iter().any(|&id| scene.crowd.character(id).is_err()));
    assert_eq!(scene.crowd.len(), 100);
    for at in scene.crowd.characters().map(|character| character.placement().position) {
        assert_eq!(at.y, scene.ground.height_at(at.x, at.z));
    }
}

#[test]
fn a_count_past_the_limit_is_refused_and_changes_nothing() {
    let (mut scene, _folder) = small_scene(3, 0);
    assert!(scene.resize(limits::CHARACTERS + 1).unwrap_err().to_string().contains("limit"));
    assert_eq!((scene.count(), scene.crowd.len()), (3, 3));
}

#[test]
fn the_last_state_of_a_machine_that_is_left_is_not_taken_for_death() {
    let text = r#"
        format = 1
        model = "body.glb"
        layers = [{ pose = "life" }]

        [nodes.life]
        type = "state_machine"
        entry = "air"
        states = { air = "jump", down = "CLIP" }
        transitions = [
          { from = "air", to = "down", when = "state_time > 0.5", crossfade = 0.1 },
          { from = "down", to = "air", when = "state_time > 60" },
        ]

        [nodes.jump]
        type = "state_machine"
        entry = "up"
        states = { up = "CLIP", down = "CLIP" }
        transitions = [{ from = "up", to = "down", when = "state_time > 0.1" }]"#;
    let (mut scene, _folder) = scene_of(text, 1, 0);
    let id = scene.crowd.characters().next().unwrap().id();
    scene.play(6.0).unwrap();
    assert!(scene.crowd.character(id).is_ok());
}
