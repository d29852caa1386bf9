//! What the viewer shows and how it answers the user. It knows nothing of windows or devices, so
//! tests can drive it with egui alone.

use std::path::PathBuf;

use throng::glam::Vec3;
use throng::program::HeightField;

use super::inspection::Inspection;
use super::overlay::{Controls, Overlay};
use super::playback::Playback;
use super::viewport::Viewport;
use crate::draw::Settings;
use crate::failure::{Outcome, note};
use crate::scene::{Orbit, Scene};

pub struct Viewer {
    pub scene: Scene,
    pub orbit: Orbit,
    pub playback: Playback,
    pub settings: Settings,
    pub overlay: Overlay,
    pub inspection: Inspection,
}

impl Viewer {
    pub fn new(scene: Scene, orbit: Orbit, settings: Settings, adapter: String) -> Self {
        Self {
            scene,
            orbit,
            playback: Playback::default(),
            settings,
            overlay: Overlay::new(adapter),
            inspection: Inspection::new(),
        }
    }

    /// Moves the scene on, in a frame that comes `elapsed` seconds after the last.
    pub fn advance(&mut self, elapsed: f32) {
        let outcome = self.inspection.reload(&mut self.scene, elapsed);
        self.report(outcome);
        if let Some(dt) = self.playback.tick(elapsed) {
            let outcome = self.inspection.advance(&mut self.scene, dt);
            self.playback.paused |= outcome.is_err();
            self.report(outcome);
        }
    }

    /// Lays out one frame, and says where the scene goes. Panels come before the viewport, which
    /// takes the room that they leave. Whatever is drawn over the scene comes after it.
    pub fn ui(&mut self, ui: &mut egui::Ui) -> Viewport {
        let Self { scene, orbit, inspection, playback, .. } = self;
        inspection.panel(ui, scene, orbit, &mut playback.paused);
        let viewport = Viewport::show(ui, orbit, &scene.ground);
        scene.observer = Some(viewport.camera.eye);
        let outcome = inspection.over_scene(ui, &viewport, scene, orbit);
        self.report(outcome);
        self.aim(ui, &viewport);
        self.show_overlay(ui.ctx(), viewport.response.rect);
        self.take_dropped_files(ui.ctx());
        viewport
    }

    /// Tells of a failure in the window and on standard error, and carries on.
    pub fn report(&mut self, outcome: Outcome) {
        let problem = outcome.err().map(|failure| failure.to_string());
        if let Some(message) = problem.as_ref().filter(|_| problem != self.overlay.problem) {
            note(format_args!("error: {message}"));
            self.overlay.problem = problem;
        }
    }

    /// Moves the camera's target to a double click, and marks it while the camera is dragged.
    fn aim(&mut self, ui: &egui::Ui, viewport: &Viewport) {
        let response = &viewport.response;
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.double_clicked())
            && let Some(hit) =
                hit_ground(&self.scene.ground, viewport.camera.eye, viewport.ray(pointer))
        {
            self.orbit.target = hit + Vec3::Y;
        }
        if let Some(target) = viewport.project(self.orbit.target).filter(|_| response.dragged()) {
            ui.painter().circle_stroke(target, 4.0, (1.5, egui::Color32::from_white_alpha(180)));
        }
    }

    fn show_overlay(&mut self, context: &egui::Context, scene: egui::Rect) {
        let mut count = self.scene.count();
        let controls = Controls {
            playback: &mut self.playback,
            settings: &mut self.settings,
            count: &mut count,
            characters: self.scene.crowd.len(),
            stepped: self.scene.step.stepped(),
            posed: self.scene.posed,
            is_cramped: self.inspection.inspector.selected().is_some(),
        };
        self.overlay.show(context, scene, controls);
        if count != self.scene.count() {
            let outcome = self.scene.resize(count);
            self.orbit = self.scene.viewpoint();
            self.report(outcome);
        }
    }

    fn take_dropped_files(&mut self, context: &egui::Context) {
        let files = context.input_mut(|input| std::mem::take(&mut input.raw.dropped_files));
        for path in files.iter().map(|file| PathBuf::from(file.path())) {
            let outcome = self.scene.join(&path, self.orbit.target);
            self.report(outcome);
        }
    }
}

/// Where a ray first goes under the ground, if it does within sight.
fn hit_ground(ground: &HeightField, origin: Vec3, direction: Vec3) -> Option<Vec3> {
    let distances = std::iter::successors(Some(0.1), |distance| Some(distance * 1.005));
    distances
        .take_while(|&distance: &f32| distance < 5000.0)
        .map(|distance| origin + direction * distance)
        .find(|point| point.y <= ground.height_at(point.x, point.z))
}
