//! The small window of controls over the scene.

use egui::{Key, Slider, Ui};

use super::playback::Playback;
use super::timings::Timings;
use crate::adapter::Backend;
use crate::draw::{Quality, Settings, Skinning};

/// The slider's top, unless the command line asked for more.
const LARGEST_CROWD: usize = 100_000;
const HELP: &str = "Click a character to inspect it. \
                    Drag to orbit, right-drag or WASD to move, scroll to zoom, double-click to \
                    look there. Drop a model or a blueprint here to add it.";

pub struct Overlay {
    adapter: String,
    /// What the slider shows, which the crowd follows once it is let go.
    count: usize,
    /// What last went wrong, shown until dismissed.
    pub problem: Option<String>,
    pub timings: Timings,
}

/// What the overlay shows and changes.
pub struct Controls<'a> {
    pub playback: &'a mut Playback,
    pub settings: &'a mut Settings,
    pub count: &'a mut usize,
    pub characters: usize,
    /// How many had their graphs stepped in the last update, and were posed in the last frame.
    pub stepped: usize,
    pub posed: usize,
    /// Whether the scene is too narrow for it, so that it starts folded.
    pub is_cramped: bool,
}

impl Overlay {
    pub fn new(adapter: String) -> Self {
        Self { adapter, count: 0, problem: None, timings: Timings::default() }
    }

    /// Shows it in the top left corner of `scene`.
    pub fn show(&mut self, context: &egui::Context, scene: egui::Rect, controls: Controls) {
        let Controls { playback, settings, count, characters, stepped, posed, is_cramped } =
            controls;
        if !context.egui_wants_keyboard_input() {
            playback_keys(context, playback);
        }
        let frame = egui::Frame::window(&context.global_style()).multiply_with_opacity(0.93);
        egui::Window::new("Throng")
            .id(egui::Id::unique(("overlay", is_cramped, self.problem.is_some())))
            .default_open(!is_cramped || self.problem.is_some())
            .frame(frame)
            .fixed_pos(scene.min + egui::vec2(10.0, 10.0))
            .default_width(250.0)
            .resizable(false)
            .show(context, |ui| {
                let rate = self.timings.frames_per_second();
                ui.strong(format!("{characters} characters, {rate:.1} frames a second"));
                ui.label(format!("{stepped} stepped, {posed} posed"));
                ui.small(&self.adapter);
                ui.separator();
                egui::Grid::new("controls").num_columns(2).show(ui, |ui| {
                    self.count_row(ui, count);
                    settings_rows(ui, settings);
                    playback_rows(ui, playback);
                });
                ui.separator();
                self.timings.show(ui);
                ui.separator();
                ui.small(HELP);
                self.show_problem(ui);
            });
    }

    fn count_row(&mut self, ui: &mut Ui, count: &mut usize) {
        let label = ui.label("Crowd");
        let slider = Slider::new(&mut self.count, 1..=LARGEST_CROWD.max(*count))
            .logarithmic(true)
            .clamping(egui::SliderClamping::Edits)
            .update_while_editing(false);
        let response = ui.add(slider).labelled_by(label.id);
        if response.drag_stopped() || (response.changed() && !response.is_pointer_button_down_on())
        {
            *count = self.count;
        } else if !response.is_pointer_button_down_on() {
            self.count = *count;
        }
        ui.end_row();
    }

    fn show_problem(&mut self, ui: &mut Ui) {
        if let Some(problem) = &self.problem {
            ui.separator();
            egui::ScrollArea::vertical()
                .max_height(160.0)
                .show(ui, |ui| ui.colored_label(ui.visuals().error_fg_color, problem));
            if ui.button("Dismiss").clicked() {
                self.problem = None;
            }
        }
    }
}

fn row(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui)) {
    ui.label(label);
    ui.horizontal(contents);
    ui.end_row();
}

fn settings_rows(ui: &mut Ui, settings: &mut Settings) {
    row(ui, "Evaluator", |ui| {
        for (backend, label) in [(Backend::Gpu, "GPU"), (Backend::Cpu, "CPU")] {
            let is_chosen = settings.backend.unwrap_or(Backend::Gpu) == backend;
            if ui.selectable_label(is_chosen, label).clicked() {
                settings.backend = Some(backend);
            }
        }
    });
    row(ui, "Skinning", |ui| {
        ui.selectable_value(&mut settings.skinning, Skinning::Vertex, "Vertex shader");
        ui.selectable_value(&mut settings.skinning, Skinning::Compute, "Compute");
    });
    row(ui, "Picture", |ui| {
        ui.selectable_value(&mut settings.quality, Some(Quality::Fine), "Fine");
        ui.selectable_value(&mut settings.quality, Some(Quality::Quick), "Quick");
    });
    row(ui, "Savings", |ui| {
        ui.checkbox(&mut settings.culling, "Culling");
        ui.checkbox(&mut settings.detail_levels, "Detail levels");
    });
}

fn playback_rows(ui: &mut Ui, playback: &mut Playback) {
    row(ui, "Time", |ui| {
        ui.toggle_value(&mut playback.paused, "Pause").on_hover_text("Space");
        if ui.button("Step").on_hover_text("Full stop").clicked() {
            playback.step();
        }
    });
    let label = ui.label("Speed");
    let speed = Slider::new(&mut playback.speed, 0.05..=4.0).logarithmic(true).suffix("×");
    ui.add(speed).labelled_by(label.id);
    ui.end_row();
}

fn playback_keys(context: &egui::Context, playback: &mut Playback) {
    playback.paused ^= context.input(|input| input.key_pressed(Key::Space));
    if context.input(|input| input.key_pressed(Key::Period)) {
        playback.step();
    }
}
