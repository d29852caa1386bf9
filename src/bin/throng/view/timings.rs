//! The recent times of each stage of a frame, and their plot.

use std::collections::VecDeque;

use egui::Color32;
use egui_plot::{Line, Plot, PlotPoints};

/// How many frames are plotted.
const HISTORY: usize = 180;
/// How many frames the figures are averaged over.
const RECENT: usize = 12;

/// The times of one thing, in milliseconds, each with the number of its frame.
#[derive(Default)]
struct Series(VecDeque<(usize, f32)>);

impl Series {
    fn push(&mut self, frame: usize, milliseconds: f32) {
        while self.0.front().is_some_and(|&(oldest, _)| oldest + HISTORY <= frame) {
            self.0.pop_front();
        }
        self.0.push_back((frame, milliseconds));
    }

    fn recent(&self) -> f32 {
        let count = self.0.len().clamp(1, RECENT);
        self.0.iter().rev().take(count).map(|&(_, time)| time).sum::<f32>() / count as f32
    }
}

#[derive(Default)]
pub struct Timings {
    frame: usize,
    whole_frames: Series,
    /// In the order first recorded.
    stages: Vec<(&'static str, Series)>,
}

impl Timings {
    /// Starts a frame, `seconds` after the last one started.
    pub fn next_frame(&mut self, seconds: f32) {
        self.frame += 1;
        self.whole_frames.push(self.frame, seconds * 1e3);
    }

    pub fn record(&mut self, stage: &'static str, milliseconds: f32) {
        let index = self.stages.iter().position(|(name, _)| *name == stage).unwrap_or_else(|| {
            self.stages.push((stage, Series::default()));
            self.stages.len() - 1
        });
        self.stages[index].1.push(self.frame, milliseconds);
    }

    pub fn frames_per_second(&self) -> f32 {
        1e3 / self.whole_frames.recent().max(0.1)
    }

    pub fn show(&self, ui: &mut egui::Ui) {
        Plot::new("stage times")
            .height(90.0)
            .include_y(0.0)
            .include_x(self.frame as f64)
            .include_x(self.frame as f64 - HISTORY as f64)
            .show_axes([false, true])
            .show_grid([false, true])
            .show_x(false)
            .show_y(false)
            .sense(egui::Sense::hover())
            .allow_zoom(false)
            .allow_scroll(false)
            .show(ui, |plot| {
                for (index, (name, series)) in self.stages.iter().enumerate() {
                    let points = series.0.iter().map(|&(frame, time)| [frame as f64, time.into()]);
                    plot.line(Line::new(*name, points.collect::<PlotPoints>()).color(color(index)));
                }
            });
        for (index, (name, series)) in self.stages.iter().enumerate() {
            egui::Sides::new().height(12.0).show(
                ui,
                |ui| ui.colored_label(color(index), *name),
                |ui| ui.monospace(format!("{:.2} ms", series.recent())),
            );
        }
    }
}

/// Hues a golden angle apart, so that any few are distinct.
fn color(index: usize) -> Color32 {
    egui::ecolor::Hsva::new((0.08 + index as f32 * 0.382).fract(), 0.7, 0.9, 1.0).into()
}
