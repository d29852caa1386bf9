//! Lays out the inspector's panels: bars above, the editor's page, and below it the form and the tabs.

use std::sync::Arc;

use egui::{Align, Frame, Layout, Panel, Ui};

use super::editor::Editor;
use super::live::Live;
use super::subject::{self, Subject};
use super::{Inspector, theme};
use crate::crowd::StandIn;
use crate::{CharacterId, Crowd, Kind, Result};

/// Tall enough for seventeen layers.
const TABS_HEIGHT: f32 = 276.0;

impl Inspector {
    pub(super) fn panels(&mut self, ui: &mut Ui, crowd: &Crowd, paused: Option<&mut bool>) {
        theme::apply(ui);
        self.stand_in = None;
        let editor =
            self.subject.as_ref().and_then(|it| self.editors.get_mut(&it.kind)).map(|it| &mut it.0);
        let wanted =
            ui.horizontal(|ui| top_bar(ui, crowd, self.subject.as_mut(), editor, paused)).inner;
        ui.separator();
        match self.contents(ui, crowd).and(wanted) {
            Ok(wanted) => self.select(wanted),
            Err(error) => drop(ui.colored_label(theme::RED, error.to_string())),
        }
    }

    fn contents(&mut self, ui: &mut Ui, crowd: &Crowd) -> Result<()> {
        let Self { subject: Some(subject), editors, reloader, gizmos, tab, .. } = self else {
            ui.weak("Click a character, or choose a kind.");
            return Ok(());
        };
        let (kind, live) = (subject.kind, subject::shown(&subject.history, crowd, subject.id)?);
        let (editor, _) =
            editors.entry(kind).or_insert_with(|| (Editor::new(live.info), live.asset.id));
        editor.checker.follow(ui, &live, &editor.file.draft, &self.options);
        editor.toolbar(ui, &live);
        // Notices come and go, which must not change the ids of what follows.
        ui.scope(|ui| editor.file.notices(ui, live.info, &self.options));
        let reloading = match editor.file.written {
            Some(_) if !reloader.is_used() => Some("Saved. It shows once the game reloads it."),
            _ => reloader.is_busy().then_some("Reloading…"),
        };
        let bottom = Panel::bottom("details")
            .resizable(true)
            .frame(Frame::new().inner_margin(egui::vec2(0.0, 4.0)));
        bottom.default_size(TABS_HEIGHT).max_size((ui.available_height() - 120.0).max(60.0)).show(
            ui,
            |ui| {
                let left =
                    Panel::left("form").frame(Frame::new().inner_margin(egui::vec2(4.0, 0.0)));
                left.default_size(ui.available_width() * 0.46).show(ui, |ui| {
                    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                        editor.form(ui, &live);
                        standing(ui, &live, reloading);
                    });
                });
                Frame::new().inner_margin(egui::vec2(6.0, 0.0)).show(ui, |ui| {
                    tab.show(ui, &live, &mut subject.orders, editor, gizmos);
                });
            },
        );
        editor.page(ui, &live, &mut subject.orders);
        let past =
            subject.history.past().map(|_| live.character.stand_in_for(subject.id)).transpose()?;
        let stand_in = match editor.preview.pose(ui, &live, &editor.file.draft, &self.options) {
            Some(program) => Some(StandIn {
                id: subject.id,
                program,
                past: past.and_then(|it| it.past),
                is_preview: true,
            }),
            None => past,
        };
        self.stand_in = stand_in.map(Arc::new);
        Ok(())
    }
}

/// Gives the character that the user wants.
fn top_bar(
    ui: &mut Ui,
    crowd: &Crowd,
    subject: Option<&mut Subject>,
    editor: Option<&mut Editor>,
    paused: Option<&mut bool>,
) -> Result<Option<CharacterId>> {
    let (kind, place) = subject.as_ref().map(|it| (it.kind, it.position)).unzip();
    let other = other_kind(ui, crowd, kind)
        .and_then(|kind| subject::nearest(crowd, kind, place.unwrap_or_default()));
    let Some(subject) = subject else { return Ok(other) };
    let closes = ui.button("Close").clicked();
    // The count comes and goes, which must not change the ids of what follows.
    ui.scope(|ui| editor.into_iter().for_each(|editor| editor.mistakes(ui)));
    ui.separator();
    subject.scrubber(ui, crowd, paused)?;
    Ok(other.or(Some(subject.id)).filter(|_| !closes))
}

/// Lists the kinds that have characters, and gives the one that the user turns to.
fn other_kind(ui: &mut Ui, crowd: &Crowd, kind: Option<Kind>) -> Option<Kind> {
    let (library, mut wanted) = (crowd.library(), kind);
    let name = |kind| library.info(kind).map_or("", |info| &info.name);
    let list =
        egui::ComboBox::from_id_salt("kind").selected_text(kind.map_or("Kind", name)).truncate();
    let kinds = |ui: &mut Ui| {
        let present: rustc_hash::FxHashSet<Kind> = crowd.characters().map(|it| it.kind()).collect();
        for kind in library.kinds().filter(|kind| present.contains(kind)) {
            ui.selectable_value(&mut wanted, Some(kind), name(kind));
        }
    };
    ui.name_inputs("Kind", |ui| list.show_ui(ui, kinds));
    wanted.filter(|_| wanted != kind)
}

/// Whether the kind is being reloaded, and the compiler's warnings.
fn standing(ui: &mut Ui, live: &Live, reloading: Option<&str>) {
    ui.with_layout(Layout::top_down(Align::Min), |ui| {
        if let Some(reloading) = reloading {
            ui.colored_label(theme::LIT, reloading);
        }
        if !live.info.warnings.is_empty() {
            let header =
                egui::CollapsingHeader::new(format!("Warnings: {}", live.info.warnings.len()))
                    .id_salt("warnings");
            header.show(ui, |ui| {
                live.info.warnings.iter().for_each(|warning| drop(ui.label(warning.to_string())))
            });
        }
    });
}
