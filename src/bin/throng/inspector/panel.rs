//! Lays out the inspector's panel: bars above, the editor's page, and below it the form and the tabs.

use egui::{Align, Frame, Layout, Panel, Ui};
use throng::{Kind, Library};

use super::editor::Editor;
use super::live::Live;
use super::{Inspector, theme};
use crate::failure::Outcome;
use crate::scene::{Orbit, Scene};

/// The panel's first share of the window's width.
const WIDTH: f32 = 0.62;
/// Tall enough for seventeen layers.
const TABS_HEIGHT: f32 = 276.0;

/// What the user asks of the top bar.
enum PanelAction {
    Inspect { kind: Kind, alone: bool },
    Close,
}

impl Inspector {
    /// Takes the right of `ui`, if a character is being inspected.
    pub fn panel(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        orbit: &mut Orbit,
        paused: &mut bool,
    ) -> Outcome {
        self.keep_a_subject(scene);
        if !self.is_open() {
            return Ok(());
        }
        let width = ui.available_width();
        let panel = Panel::right("inspector").default_size(width * WIDTH).max_size(width * 0.9);
        let action = panel.show(ui, |ui| self.contents(ui, scene, paused)).inner?;
        let travel = self.subject.as_mut().map(|subject| subject.travel(scene));
        orbit.target += travel.filter(|_| !self.lets_go).unwrap_or_default();
        match action {
            Some(PanelAction::Inspect { kind, alone }) => self.turn_to(scene, orbit, kind, alone),
            Some(PanelAction::Close) => self.release(scene),
            None => Ok(()),
        }
    }

    fn contents(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        paused: &mut bool,
    ) -> Outcome<Option<PanelAction>> {
        let Self { subject: Some(subject), editors, reloader, gizmos, tab, lets_go } = self else {
            return Ok(None);
        };
        ui.visuals_mut().weak_text_color = Some(theme::FAINT);
        let (kind, alone) = (subject.kind, subject.is_alone());
        let top_bar = |ui: &mut Ui| {
            let turn = whom(ui, scene.crowd.library(), kind, alone);
            *lets_go ^= ui
                .selectable_label(!*lets_go, "Follow")
                .on_hover_text("Moves the camera with it")
                .clicked();
            let closes = ui.button("Close").clicked();
            ui.separator();
            subject
                .scrubber(ui, scene, paused)
                .map(|()| closes.then_some(PanelAction::Close).or(turn))
        };
        let action = ui.horizontal(top_bar).inner?;
        ui.separator();

        let library = scene.crowd.library();
        let live = Live::new(library, scene.crowd.character(subject.id)?, &subject.history)?;
        let editor = editors.entry(kind).or_insert_with(|| Editor::new(live.info));
        ui.horizontal(|ui| editor.toolbar(ui, &live));
        // Notices come and go, which must not change the ids of what follows.
        ui.scope(|ui| editor.file.notices(ui, live.info));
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
                        standing(ui, &live, reloader.watch(kind, live.info).is_busy());
                    });
                });
                Frame::new().inner_margin(egui::vec2(6.0, 0.0)).show(ui, |ui| {
                    tab.show(ui, &live, &mut subject.orders, editor, gizmos);
                });
            },
        );
        editor.page(ui, &live);
        Ok(action)
    }
}

fn whom(ui: &mut Ui, library: &Library, kind: Kind, alone: bool) -> Option<PanelAction> {
    let mut wanted = (kind, alone);
    let name = |kind| library.info(kind).map_or("", |info| &info.name);
    let list = egui::ComboBox::from_id_salt("kind").selected_text(name(kind)).truncate();
    let kinds = |ui: &mut Ui| {
        library.kinds().for_each(|it| drop(ui.selectable_value(&mut wanted.0, it, name(it))))
    };
    ui.name_inputs("Kind", |ui| list.show_ui(ui, kinds));
    ui.toggle_value(&mut wanted.1, "Alone")
        .on_hover_text("Previews one with no crowd, and nobody but you to direct it");
    (wanted != (kind, alone)).then_some(PanelAction::Inspect { kind: wanted.0, alone: wanted.1 })
}

/// Whether the kind is being reloaded, and the compiler's warnings.
fn standing(ui: &mut Ui, live: &Live, is_reloading: bool) {
    ui.with_layout(Layout::top_down(Align::Min), |ui| {
        if is_reloading {
            ui.colored_label(theme::LIT, "Reloading…");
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
