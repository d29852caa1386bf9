//! Hot reload: loads changed files into the running crowd, and reports those with errors.

use indexmap::IndexMap;

use super::provenance::Provenance;
use super::theme;
use super::watch::{Reading, Watch};
use crate::blueprint::KindInfo;
use crate::import::LoadOptions;
use crate::{Crowd, Kind, Result};

#[derive(Default)]
pub struct Reloader {
    watches: IndexMap<Kind, Watch>,
}

impl Reloader {
    pub fn watch(&mut self, kind: Kind, info: &KindInfo) -> &mut Watch {
        let files = Provenance::of(info).file().map_or(&[][..], |_| &info.files);
        self.watches.entry(kind).or_insert_with(|| Watch::new(files))
    }

    /// Reloads nothing for the last change to a file.
    pub fn overlook(&mut self, path: &std::path::Path) {
        self.watches.values_mut().for_each(|watch| watch.overlook(path));
    }

    /// Whether the host has asked for hot reload.
    pub fn is_used(&self) -> bool {
        !self.watches.is_empty()
    }

    pub fn is_busy(&self) -> bool {
        self.watches.values().any(Watch::is_busy)
    }

    /// Gives a kind whose files have changed, and whether it was swapped for its new version. If that
    /// is broken, the old one plays on, and the error is given unless it has been already.
    pub fn poll(
        &mut self,
        crowd: &mut Crowd,
        options: &LoadOptions,
        elapsed: f32,
    ) -> Option<(Kind, Result<bool>)> {
        let library = crowd.library();
        self.watches.retain(|&kind, _| library.info(kind).is_ok());
        let (kind, Reading { files, compiled }) = library.kinds().find_map(|kind| {
            let watch = self.watch(kind, library.info(kind).ok()?);
            Some((kind, watch.poll(elapsed, |path| Reading::start(crowd, kind, path, options))?))
        })?;
        let watch = self.watches.get_mut(&kind)?;
        files.iter().for_each(|files| watch.follow(files));
        let told = watch.problem.take();
        let outcome =
            compiled.map(|compiled| crowd.finish_reload(kind, compiled)).or_else(|error| {
                watch.await_mend(&error);
                watch.problem = Some(error.to_string());
                if watch.problem == told { Ok(false) } else { Err(error) }
            });
        Some((kind, outcome))
    }

    /// Shows the errors of broken files along the bottom of the world, for as long as they are broken.
    pub fn show_problems(&self, world: &egui::Response) {
        let scene = world.rect;
        let problems: Vec<&String> =
            self.watches.values().filter_map(|watch| watch.problem.as_ref()).collect();
        if problems.is_empty() {
            return;
        }
        let area = egui::Area::new(world.id.with("broken files")).pivot(egui::Align2::LEFT_BOTTOM);
        area.fixed_pos(scene.left_bottom() + egui::vec2(10.0, -10.0)).show(&world.ctx, |ui| {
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
