//! Drives the whole viewer as a user would, with a pointer and keys but no window.

mod debugging;
mod editing;
mod reloading;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use serde_json::json;
use tempfile::TempDir;
use throng::Character;
use throng::trace::Trace;

use crate::draw::Settings;
use crate::scene::{STEP, SceneLayout};
use crate::scenes;
use crate::view::Viewer;

const GUARD: &str = r#"# A guard.
format = 1
model = "guard.gltf"
layers = [{ pose = "brain" }, { slot = "arm", mask = "top" }]

[variables]
speed = 0.0   # metres a second
doubled = 0.0

[event_graph]
update = ["doubled = speed * 2"]

[masks]
top = { from = "head" }

[clips.Swing]
windows = [{ name = "damage", from = 0.1, to = 0.9 }]

[nodes.move]
type = "blend_space"
axes = [{ input = "speed" }]
samples = [
  { clip = "Walk", at = 1.0 },  # a stroll
  { clip = "Run",  at = 5.0 },
]

[nodes.brain]
type = "state_machine"
states = { idle = "Idle", move = "move" }
transitions = [
  # Setting off.
  { from = "idle", to = "move", when = "speed > 0.2", crossfade = 0.5 },
  { from = "move", to = "idle", when = "speed <= 0.2" },
]

[montages]
swing = { clip = "Swing", slot = "arm" }
"#;

/// Writes a square on two joints, with four clips of one length that raise the upper joint.
fn write_model(folder: &Path, seconds: f32) {
    let corners = [
        -0.5, 0.0, 0.0, 0.5, 0.0, 0.0, -0.5, 1.0, 0.0, 0.5, 0.0, 0.0, 0.5, 1.0, 0.0, -0.5, 1.0, 0.0,
    ];
    let numbers = [&corners[..], &[0.0, seconds], &[0.0, 0.0, 0.0, 0.0, 0.1, 0.0]].concat();
    let accessor = |first: usize, count: usize, shape| json!({ "bufferView": 0, "byteOffset": first * 4, "componentType": 5126, "count": count, "type": shape });
    let clips = ["Idle", "Walk", "Run", "Swing"].map(|name| {
        let channel = json!({ "sampler": 0, "target": { "node": 1, "path": "translation" } });
        json!({ "name": name, "samplers": [{ "input": 1, "output": 2 }], "channels": [channel] })
    });
    let model = json!({
        "asset": { "version": "2.0" },
        "nodes": [{ "name": "root", "children": [1] }, { "name": "head", "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "animations": clips,
        "accessors": [accessor(0, 6, "VEC3"), accessor(18, 2, "SCALAR"), accessor(20, 2, "VEC3")],
        "bufferViews": [{ "buffer": 0, "byteLength": numbers.len() * 4 }],
        "buffers": [{ "uri": "guard.bin", "byteLength": numbers.len() * 4 }],
    });
    fs::write(folder.join("guard.bin"), bytemuck::cast_slice::<f32, u8>(&numbers)).unwrap();
    if !folder.join("guard.gltf").exists() {
        fs::write(folder.join("guard.gltf"), model.to_string()).unwrap();
    }
}

struct Session {
    window: Harness<'static, Viewer>,
    folder: TempDir,
}

impl Session {
    /// A crowd, with nobody picked yet.
    fn crowd(folder: TempDir, source: PathBuf, count: usize) -> Self {
        let scene = scenes::scene(&[source], SceneLayout { count, seed: 0, relief: 0.0 }).unwrap();
        let orbit = scene.viewpoint();
        let viewer = Viewer::new(scene, orbit, Settings::default(), "no adapter".into());
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(STEP);

        let window = builder.build_ui_state(|ui, viewer: &mut Viewer| drop(viewer.ui(ui)), viewer);
        let mut session = Self { window, folder };
        session.viewer().advance(0.0);
        session
    }

    fn guards(count: usize) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("guard.toml");
        write_model(folder.path(), 1.0);
        fs::write(&path, GUARD).unwrap();
        Self::crowd(folder, path, count)
    }

    fn alone(mut self) -> Self {
        let Viewer { inspector, scene, orbit, .. } = self.viewer();
        inspector.preview(scene, orbit).unwrap();
        self.play(1);
        self
    }

    fn viewer(&mut self) -> &mut Viewer {
        self.window.state_mut()
    }

    fn character(&self) -> Character<'_> {
        let viewer = self.window.state();
        viewer.scene.crowd.character(viewer.inspector.subject.as_ref().unwrap().id).unwrap()
    }

    fn trace(&self) -> Trace<'_> {
        self.character().trace()
    }

    fn path(&self) -> PathBuf {
        let library = self.window.state().scene.crowd.library();
        library.info(library.kinds().next().unwrap()).unwrap().files[0].clone()
    }

    /// Plays so many steps. Nothing else moves the scene's time.
    fn play(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.viewer().advance(STEP));
        self.settle();
    }

    fn settle(&mut self) {
        self.window.run_steps(3);
        assert_eq!(self.window.state().overlay.problem, None);
    }

    fn rect(&self, label: &str) -> Rect {
        self.window.get_all_by_label(label).next().unwrap().rect()
    }

    fn shows(&self, text: &str) -> bool {
        self.window.query_all_by_label_contains(text).next().is_some()
    }

    fn click_at(&mut self, at: Pos2, times: usize) {
        self.window.hover_at(at);
        for pressed in [true, false].repeat(times) {
            let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
            self.window.event(Event::PointerButton { pos: at, button, pressed, modifiers });
        }
        // Enough time passes that the next click is not taken for part of this one.
        self.window.step();
        let later = self.window.ctx.input(|input| input.time) + 1.0;
        self.window.input_mut().time = Some(later);
        self.window.step();
        self.window.input_mut().time = None;
        self.settle();
    }

    fn click(&mut self, label: &str) {
        self.click_at(self.rect(label).center(), 1);
    }

    fn double_click(&mut self, label: &str) {
        self.click_at(self.rect(label).center(), 2);
    }

    fn drag(&mut self, label: &str, to: Pos2) {
        let from = self.rect(label).center();
        self.window.hover_at(from);
        self.window.drag_at(from);
        [0.5, 1.0, 1.0].into_iter().for_each(|along| self.window.hover_at(from.lerp(to, along)));
        self.window.drop_at(to);
        self.settle();
    }

    /// Types over the last field with this label.
    fn fill(&mut self, label: &str, text: &str) {
        let field = self.window.get_all_by_label(label).last().unwrap();
        field.focus();
        self.settle();
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.window.event(Event::Text(text.into()));
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn choose(&mut self, label: &str, option: &str) {
        self.click_at(
            self.window.get_by_role_and_label(egui::Role::ComboBox, label).rect().center(),
            1,
        );
        self.click_at(
            self.window.get_by_role_and_label(egui::Role::Button, option).rect().center(),
            1,
        );
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn set(&mut self, variable: &str, value: &str) {
        self.click("Variables");
        self.fill(&format!("Set {variable}"), value);
    }

    /// Saves, waits for the crowd to follow, and gives the file's text.
    fn save(&mut self) -> String {
        self.click("Save");
        self.await_reload();
        fs::read_to_string(self.path()).unwrap()
    }

    fn await_reload(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            let Viewer { inspector, scene, .. } = self.viewer();
            inspector.reload(scene, 1.0).unwrap();
            let library = scene.crowd.library();
            let is_busy =
                |kind| inspector.reloader.watch(kind, library.info(kind).unwrap()).is_busy();
            if !library.kinds().any(is_busy) {
                return self.settle();
            }
            assert!(Instant::now() < deadline, "the reload never ended");
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn weight_of(&self, clip: &str) -> f32 {
        self.trace().clips.iter().filter(|it| it.clip == clip).map(|it| it.weight).sum()
    }
}

/// [`GUARD`] with these replacements, each of which must find its place.
fn guard_with(replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(GUARD.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    })
}
