//! Drives the panels in a small game as a user would, with a pointer and keys but no window.

mod biped;
mod boxer;
mod cards;
mod clips;
mod debugging;
mod editing;
mod guard;
mod hosting;
mod inheriting;
mod mistakes;
mod reloading;
mod session;
mod tables;

use std::fs;
use std::path::PathBuf;

use egui::{Key, Modifiers, Pos2, Rect};
use egui_kittest::kittest::Queryable;
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec3};
use tempfile::TempDir;

use super::Inspector;
use crate::blueprint::Source;
use crate::trace::Trace;
use crate::{Character, Crowd, Placement, Spawn, Step};
use guard::{GUARD, guard_with, write_guard, write_model};
use session::{Host, STEP};

type Session = session::Session<Game>;

/// A game whose characters stand in a row along X, and get no orders but the user's.
struct Game {
    crowd: Crowd,
    step: Step,
    inspector: Inspector,
    /// `None` if it cannot be paused.
    paused: Option<bool>,
    /// Where the world was last drawn.
    world: Rect,
}

impl Game {
    fn camera(&self) -> Mat4 {
        directx::perspective_infinite_reverse(0.7, self.world.aspect_ratio(), 0.1)
            * view::look_to_mat4(Vec3::new(0.0, 0.5, 6.0), Vec3::NEG_Z, Vec3::Y)
    }
}

impl Host for Game {
    fn ui(&mut self, ui: &mut egui::Ui) {
        if self.inspector.selected().is_some() {
            let panel = egui::Panel::right("inspector").default_size(ui.available_width() * 0.62);
            panel.show(ui, |ui| self.inspector.show(ui, &mut self.crowd, self.paused.as_mut()));
        }
        let world = ui.allocate_rect(ui.available_rect_before_wrap(), egui::Sense::click());
        self.world = world.rect;
        self.inspector.overlay(&world, &self.crowd, self.camera());
    }

    fn step(&mut self) {
        if self.paused != Some(true) {
            self.inspector.before_update(&mut self.crowd);
            self.crowd.update(STEP, &mut self.step).unwrap();
            self.crowd.apply_root_motion(&self.step);
            self.inspector.after_update(&self.crowd, &self.step, STEP);
        }
    }

    fn poll_files(&mut self) -> bool {
        // The overlay shows the errors.
        _ = self.inspector.reload(&mut self.crowd, 1.0);
        self.inspector.is_reloading()
    }

    fn is_settled(&self) -> bool {
        let shown =
            self.inspector.subject.as_ref().and_then(|it| self.inspector.editors.get(&it.kind));
        shown.is_none_or(|(editor, _)| !editor.checker.is_busy() && !editor.preview.is_busy())
    }
}

impl Session {
    /// A crowd, with nobody picked yet.
    fn of_source(folder: TempDir, source: Source, count: usize) -> Self {
        let mut crowd = Crowd::new();
        let kind = crowd.add(source).unwrap();
        for index in 0..count {
            crowd
                .spawn(kind, Spawn::at(Placement::new(Vec3::X * 2.0 * index as f32, 0.0)))
                .unwrap();
        }
        let (step, inspector) = Default::default();
        Self::open(Game { crowd, step, inspector, paused: Some(false), world: Rect::ZERO }, folder)
    }

    /// `source` is a file, or a built-in monster's name.
    fn crowd(folder: TempDir, source: PathBuf, count: usize) -> Self {
        #[cfg(feature = "bestiary")]
        if let Some(name) = source.to_str().filter(|name| crate::bestiary::NAMES.contains(name)) {
            return Self::of_source(folder, crate::bestiary::source(name).unwrap(), count);
        }
        Self::of_source(folder, Source::load(source, &Default::default()).unwrap(), count)
    }

    fn guards(count: usize) -> Self {
        let (folder, path) = write_guard(GUARD);
        Self::crowd(folder, path, count)
    }

    /// One guard with this blueprint, already selected.
    fn guard(blueprint: &str) -> Self {
        let (folder, path) = write_guard(blueprint);
        Self::crowd(folder, path, 1).alone()
    }

    /// Selects the first character.
    fn alone(mut self) -> Self {
        let Game { inspector, crowd, .. } = self.host();
        inspector.select(crowd.characters().next().map(|first| first.id()));
        self.play(1);
        self
    }

    /// The selected character, at the moment that the panels show.
    fn character(&self) -> Character<'_> {
        let game = self.window.state();
        game.inspector.subject.as_ref().unwrap().live(&game.crowd).unwrap().character
    }

    fn trace(&self) -> Trace<'_> {
        self.character().trace()
    }

    fn path(&self) -> PathBuf {
        let library = self.window.state().crowd.library();
        library.info(library.kinds().next().unwrap()).unwrap().files[0].clone()
    }

    /// Saves, waits for the crowd to follow, and gives the file's text.
    fn save(&mut self) -> String {
        self.click("Save");
        self.await_reload();
        fs::read_to_string(self.path()).unwrap()
    }

    fn weight_of(&self, clip: &str) -> f32 {
        self.trace().clips.iter().filter(|it| it.clip == clip).map(|it| it.weight).sum()
    }
}
