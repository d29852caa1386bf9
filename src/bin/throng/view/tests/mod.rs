//! The overlay and the viewport, driven through egui with no window.

#[allow(dead_code, reason = "the library's own tests use the rest")]
#[path = "../../../../inspector/tests/guard.rs"]
mod guard;
mod inspection;
#[allow(dead_code, reason = "the library's own tests use the rest")]
#[path = "../../../../inspector/tests/session.rs"]
mod session;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::accesskit::Role;
use egui::{Key, pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use super::viewer::Viewer;
use crate::adapter::Backend;
use crate::draw::{Settings, Skinning};
use crate::scene::STEP;
use crate::scene::tests::small_scene;

fn harness() -> (Harness<'static, Viewer>, TempDir) {
    let (scene, folder) = small_scene(16, 0);
    let orbit = scene.viewpoint();
    let viewer = Viewer::new(scene, orbit, Settings::default(), "no adapter".into());
    let builder = Harness::builder().with_size([1280.0, 720.0]);
    (builder.build_ui_state(|ui, viewer: &mut Viewer| drop(viewer.ui(ui)), viewer), folder)
}

fn click(harness: &mut Harness<Viewer>, label: &str) {
    harness.get_by_label(label).click();
    harness.run_steps(2);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

fn drop_file(harness: &mut Harness<Viewer>, path: PathBuf) {
    harness.input_mut().dropped_files.push(Arc::new(Dropped(path)));
    harness.run_steps(3);
}

#[test]
fn buttons_choose_the_evaluator_and_the_skinning_path() {
    let (mut harness, _folder) = harness();
    click(&mut harness, "CPU");
    click(&mut harness, "Compute");
    let Settings { backend, skinning, .. } = harness.state().settings;
    assert_eq!((backend, skinning), (Some(Backend::Cpu), Skinning::Compute));
}

#[test]
fn pause_stops_time_and_step_moves_it_once() {
    let (mut harness, _folder) = harness();
    click(&mut harness, "Pause");
    assert_eq!(harness.state_mut().playback.tick(0.1), None);
    click(&mut harness, "Step");
    assert_eq!([0.1; 2].map(|dt| harness.state_mut().playback.tick(dt)), [Some(STEP), None]);
    harness.key_press(Key::Space);
    harness.run_steps(2);
    harness.state_mut().playback.speed = 0.5;
    assert_eq!(harness.state_mut().playback.tick(0.1), Some(0.05));
}

#[test]
fn the_slider_resizes_the_crowd() {
    let (mut harness, _folder) = harness();
    // Its middle is halfway from 1 to 100,000 on a logarithmic scale.
    harness.get_by_role_and_label(Role::Slider, "Crowd").click();
    harness.run_steps(2);
    assert!((250..=400).contains(&harness.state().scene.crowd.len()));
}

#[test]
fn a_dropped_file_joins_the_crowd_and_a_broken_one_is_reported() {
    let (mut harness, folder) = harness();
    drop_file(&mut harness, folder.path().join("body.glb"));
    assert_eq!(harness.state().scene.crowd.len(), 18);

    std::fs::write(folder.path().join("cut.glb"), "glTF").unwrap();
    drop_file(&mut harness, folder.path().join("cut.glb"));
    harness.get_by_label_contains("cut.glb");
    harness.state_mut().scene.play(1.0).unwrap();
    assert_eq!(harness.state().scene.crowd.len(), 18);
}

#[test]
fn dragging_the_scene_orbits_the_camera() {
    let (mut harness, _folder) = harness();
    let before = harness.state().orbit;
    harness.hover_at(pos2(640.0, 400.0));
    harness.drag_at(pos2(640.0, 400.0));
    harness.hover_at(pos2(600.0, 420.0));
    harness.drop_at(pos2(600.0, 420.0));
    harness.run_steps(2);
    let after = harness.state().orbit;
    assert!(after.yaw > before.yaw && after.pitch > before.pitch);
    assert_eq!((after.target, after.distance), (before.target, before.distance));
}
