//! The tabs that list what a character is doing, and take the user's orders.

mod montages;
mod variables;

use crate::blueprint::{LayerBlend, LayerSpace};
use crate::program::Program;
use egui::{Grid, Label, RichText, Ui};

use super::editor::Editor;
use super::gizmos::Gizmos;
use super::live::Live;
use super::orders::Orders;
use super::theme;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Layers,
    Variables,
    Montages,
    Events,
    Program,
    Scene,
}

impl Tab {
    const ALL: [Self; 6] =
        [Self::Layers, Self::Variables, Self::Montages, Self::Events, Self::Program, Self::Scene];

    pub fn show(
        &mut self,
        ui: &mut Ui,
        live: &Live,
        orders: &mut Orders,
        editor: &mut Editor,
        gizmos: &mut Gizmos,
    ) {
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for tab in Self::ALL {
                ui.selectable_value(self, tab, format!("{tab:?}"));
            }
        });
        egui::ScrollArea::both().id_salt(*self as u8).auto_shrink(false).show(
            ui,
            |ui| match self {
                Self::Layers => layers(ui, live, editor),
                Self::Variables => variables::show(ui, live, orders),
                Self::Montages => montages::show(ui, live, orders),
                Self::Events => events(ui, live),
                Self::Program => program(ui, live),
                Self::Scene => gizmos.options(ui, live),
            },
        );
    }
}

/// A table whose rows are as low as their text.
fn dense_table(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui)) {
    ui.style_mut().override_font_id = Some(egui::FontId::proportional(12.0));
    ui.spacing_mut().interact_size.y = 14.0;
    Grid::new(name)
        .striped(true)
        .spacing([8.0, 0.0])
        .min_col_width(0.0)
        .min_row_height(14.0)
        .show(ui, rows);
}

fn layers(ui: &mut Ui, live: &Live, editor: &mut Editor) {
    dense_table(ui, "layers", |ui| {
        for (index, (layer, written)) in
            live.trace.layers.iter().zip(&live.info.blueprint.layers).enumerate()
        {
            let weight =
                layer.weight * written.slot.as_ref().map_or(1.0, |slot| live.slot_weight(slot));
            let is_shown = live.shows_layer(index);
            let text = |text: &str| {
                RichText::new(text).color(if is_shown { theme::TEXT } else { theme::FAINT })
            };
            if ui.link(text(layer.name)).clicked() {
                editor.select_layer(index);
            }
            theme::weight_bar(ui, weight, is_shown);
            let mode = if written.blend == LayerBlend::Additive { "additive" } else { "override" };
            ui.label(text(&format!(
                "{mode}{}",
                if written.space == LayerSpace::Mesh { ", mesh" } else { "" }
            )));
            ui.label(text(layer.mask.unwrap_or_default()));
            let clips = live.trace.clips.iter().filter(|clip| clip.layer == index);
            let heaviest = clips.max_by(|a, b| a.weight.total_cmp(&b.weight));
            let covered = if is_shown { "" } else { " (covered)" };
            ui.label(text(
                &heaviest.map_or(String::new(), |clip| format!("{}{covered}", clip.clip)),
            ));
            ui.end_row();
        }
        for step in &live.trace.steps {
            ui.label(step.name);
            theme::weight_bar(ui, step.weight, true);
            ui.label("step");
            ui.label("");
            let angles =
                step.angles.map(|[yaw, pitch]| format!("yaw {yaw:.0}°, pitch {pitch:.0}°"));
            ui.label(
                angles
                    .or(step.stride.map(|stride| format!("stride ×{stride:.2}")))
                    .unwrap_or_default(),
            );
            ui.end_row();
        }
    });
}

fn events(ui: &mut Ui, live: &Live) {
    if live.history.events().next().is_none() {
        ui.weak("Nothing has happened to it since it was picked.");
    }
    dense_table(ui, "events", |ui| {
        for event in live.history.events().take(60) {
            ui.weak(format!("{:.2} s ago", live.history.now() - event.time));
            ui.label(event.kind.as_str());
            ui.strong(&event.name).on_hover_text(format!("weight {:.2}", event.weight));
            ui.label(&event.detail);
            ui.end_row();
        }
    });
}

fn program(ui: &mut Ui, live: &Live) {
    let mut program = Program::new();
    let text = match live.character.write_program(&mut program) {
        Ok(()) => program.display(live.asset).to_string(),
        Err(error) => error.to_string(),
    };
    ui.add(Label::new(RichText::new(text).monospace().size(11.0).color(theme::TEXT)).wrap());
}
