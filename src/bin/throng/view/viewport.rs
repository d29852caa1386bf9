//! The part of the window that shows the scene: it steers the camera, and converts between the
//! world and egui's points.

use egui::{Key, PointerButton, Pos2, Sense};
use throng::glam::{Vec2, Vec3};
use throng::program::HeightField;
use throng::render::Camera;

use crate::scene::Orbit;

const DEGREES_PER_POINT: f32 = 0.3;

/// The scene's place in one frame of the window.
pub struct Viewport {
    /// Clicks and drags that no panel took. Its `rect` is where the scene is drawn.
    pub response: egui::Response,
    /// Its size is in pixels.
    pub camera: Camera,
    pixels_per_point: f32,
}

impl Viewport {
    /// Takes all of `ui` that the panels have left, and moves `orbit` as the user asks.
    pub fn show(ui: &mut egui::Ui, orbit: &mut Orbit, ground: &HeightField) -> Self {
        let response = ui.allocate_rect(ui.available_rect_before_wrap(), Sense::click_and_drag());
        steer_by_pointer(&response, orbit, ground);
        if !ui.ctx().egui_wants_keyboard_input() {
            ui.input(|input| steer_by_keys(input, orbit, ground));
        }
        let pixels_per_point = ui.pixels_per_point();
        let size = (to_glam(response.rect.size()) * pixels_per_point).round().max(Vec2::ONE);
        Self { response, camera: orbit.camera(size, ground), pixels_per_point }
    }

    /// The top left corner, in pixels of the window.
    pub fn corner(&self) -> Vec2 {
        (to_glam(self.response.rect.min.to_vec2()) * self.pixels_per_point).round()
    }

    /// Where a point of the world shows, unless it is behind the camera.
    pub fn project(&self, world: Vec3) -> Option<Pos2> {
        let at = (self.camera.project(world)? + self.corner()) / self.pixels_per_point;
        Some(Pos2::new(at.x, at.y))
    }

    /// The unit direction from the camera's eye through a point of the window.
    pub fn ray(&self, at: Pos2) -> Vec3 {
        self.camera.ray(to_glam(at.to_vec2()) * self.pixels_per_point - self.corner())
    }
}

fn to_glam(vector: egui::Vec2) -> Vec2 {
    Vec2::new(vector.x, vector.y)
}

fn steer_by_pointer(response: &egui::Response, orbit: &mut Orbit, ground: &HeightField) {
    let drag = to_glam(response.drag_delta()) * Vec2::new(-1.0, 1.0);
    let shift = response.ctx.input(|input| input.modifiers.shift);
    if response.dragged_by(PointerButton::Primary) && !shift {
        orbit.turn(drag * DEGREES_PER_POINT);
    } else if response.dragged() {
        orbit.pan(drag / response.rect.height().max(1.0), ground);
    }
    if response.hovered() {
        let wheel = |input: &egui::InputState| (input.smooth_scroll_delta.y * 0.004).exp();
        orbit.zoom(response.ctx.input(|input| wheel(input) * input.zoom_delta()));
    }
}

fn steer_by_keys(input: &egui::InputState, orbit: &mut Orbit, ground: &HeightField) {
    let axis = |less, more| f32::from(input.key_down(more)) - f32::from(input.key_down(less));
    let heading = Vec2::new(axis(Key::A, Key::D), axis(Key::S, Key::W));
    if heading != Vec2::ZERO && !input.modifiers.command {
        orbit.pan(heading * input.stable_dt.min(0.2), ground);
    }
}
