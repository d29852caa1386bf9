//! Hot reload: loads changed files into the running crowd, and reports those with errors.

use egui::Ui;
use indexmap::IndexMap;
use throng::blueprint::{KindInfo, Source};
use throng::{Kind, Library};

use super::theme;
use super::watch::Watch;
use crate::failure::{Failure, Outcome, note, printable, warn};
use crate::scene::Scene;

#[derive(Default)]
pub struct Reloader {
    watches: IndexMap<Kind, Watch>,
}

impl Reloader {
    pub fn watch(&mut self, kind: Kind, info: &KindInfo) -> &mut Watch {
        self.watches.entry(kind).or_insert_with(|| Watch::new(&info.files))
    }

    /// Gives a kind whose files have changed, with what they hold.
    pub fn poll(
        &mut self,
        library: &Library,
        elapsed: f32,
    ) -> Option<(Kind, throng::Result<Source>)> {
        library.kinds().find_map(|kind| {
            Some((kind, self.watch(kind, library.info(kind).ok()?).poll(elapsed)?))
        })
    }

    /// Swaps a kind for its new version. If that is broken, the old one plays on.
    pub fn take_up(
        &mut self,
        scene: &mut Scene,
        kind: Kind,
        source: throng::Result<Source>,
    ) -> Outcome {
        let watch = self.watch(kind, scene.crowd.library().info(kind)?);
        source.iter().for_each(|source| watch.follow(&source.files));
        let outcome = source.map_err(Failure::from).and_then(|source| scene.reload(kind, source));
        let (info, told) = (scene.crowd.library().info(kind)?, watch.problem.take());
        let Err(failure) = outcome else {
            note(format_args!("reloaded {}", printable(&info.name)));
            info.warnings.iter().for_each(warn);
            return Ok(());
        };
        if let Failure::Library(error) = &failure {
            watch.await_mend(error);
        }
        watch.problem = Some(failure.to_string());
        if watch.problem != told {
            note(format_args!("error: {failure}"));
        }
        Ok(())
    }

    /// Shows the errors of broken files along the bottom of `scene`, for as long as they are broken.
    pub fn show_problems(&self, ui: &Ui, scene: egui::Rect) {
        let problems: Vec<&String> =
            self.watches.values().filter_map(|watch| watch.problem.as_ref()).collect();
        if problems.is_empty() {
            return;
        }
        let area =
            egui::Area::new(ui.make_persistent_id("broken files")).pivot(egui::Align2::LEFT_BOTTOM);
        area.fixed_pos(scene.left_bottom() + egui::vec2(10.0, -10.0)).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).stroke((1.0, theme::RED)).show(ui, |ui| {
                ui.set_width((scene.width() - 36.0).max(120.0));
                ui.strong("Not reloaded. The last good version is playing.");
                egui::ScrollArea::vertical().max_height(scene.height() / 3.0).show(ui, |ui| {
                    problems
                        .into_iter()
                        .for_each(|problem| drop(ui.colored_label(theme::RED, problem)));
                });
            });
        });
    }
}
