//! The page of montages, listed by their slots, and those by their groups.

use egui::{Button, Label, RichText, Ui};
use indexmap::IndexMap;

use super::{add_slot_layer, entry};
use crate::blueprint::{LayerBlend, Montage};
use crate::inspector::editor::edit_context::{EditContext, Request};
use crate::inspector::editor::references::{Table, all_layers, group_of};
use crate::inspector::theme;

const NAME_WIDTH: f32 = 170.0;

pub fn show(ui: &mut Ui, edit_context: &mut EditContext) {
    let mut groups = IndexMap::<String, Vec<String>>::new();
    for slot in Table::Slots.names(edit_context.blueprint) {
        groups.entry(group_of(edit_context.blueprint, &slot).into()).or_default().push(slot);
    }
    if groups.is_empty() {
        ui.weak("There are no montages yet.");
    }
    for (group, slots) in groups {
        egui::Frame::new().stroke((1.0, theme::CARD)).corner_radius(3).inner_margin(4).show(
            ui,
            |ui| {
                ui.set_min_width(ui.available_width());
                if slots != [&*group] {
                    ui.strong(format!("group {group}"));
                }
                slots.iter().for_each(|name| slot(ui, edit_context, name));
            },
        );
    }
}

fn slot(ui: &mut Ui, edit_context: &mut EditContext, name: &str) {
    let layer =
        all_layers(edit_context.blueprint).find(|layer| layer.slot.as_deref() == Some(name));
    let note = layer.map(|layer| {
        let blend = if layer.blend == LayerBlend::Additive { "additive slot" } else { "slot" };
        layer.mask.as_ref().map_or(blend.into(), |mask| format!("{blend} · mask {mask}"))
    });
    ui.horizontal(|ui| {
        theme::weight_bar(ui, edit_context.live.slot_weight(name), true);
        entry(ui, edit_context, Table::Slots, name, NAME_WIDTH);
        match note {
            Some(note) => drop(ui.weak(note)),
            None => {
                ui.colored_label(theme::RED, "No layer has this slot.");
                if !name.is_empty() && ui.small_button("Add its layer").clicked() {
                    add_slot_layer(edit_context.blueprint, name);
                }
            }
        }
    });
    let own = edit_context.blueprint.montages.iter().filter(|(_, montage)| montage.slot == name);
    for (name, note) in own.map(|(name, own)| (name.clone(), note_on(own))).collect::<Vec<_>>() {
        ui.horizontal(|ui| {
            ui.add_space(32.0);
            play_button(ui, edit_context, &name, false);
            entry(ui, edit_context, Table::Montages, &name, NAME_WIDTH);
            ui.add(Label::new(RichText::new(note).weak()).truncate());
        });
    }
}

fn note_on(montage: &Montage) -> String {
    let notes = [
        Some(montage.clip.as_slice().join(", ")).filter(|clips| !clips.is_empty()),
        (montage.priority != 0).then(|| format!("priority {}", montage.priority)),
        montage.when.as_ref().map(|when| format!("when {when}")),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Plays a montage, or stops it while it plays. With `is_long`, the button says that it also saves.
pub fn play_button(ui: &mut Ui, edit_context: &mut EditContext, name: &str, is_long: bool) {
    let is_playing = edit_context.live.trace.requests.iter().any(|request| request.montage == name);
    let (text, request): (_, fn(String) -> Request) = match () {
        () if is_playing => ("Stop", Request::Stop),
        () if is_long && edit_context.is_unsaved => ("Save and play", Request::Play),
        () => ("Play", Request::Play),
    };
    let button =
        ui.add(Button::new(text).small().selected(is_playing).min_size([38.0, 0.0].into()));
    let button = match is_long {
        true => button,
        false => button.accessible_name(format!("{text} montage {name}")),
    };
    if button.on_hover_text("Edits are saved first, since the crowd follows the file").clicked() {
        edit_context.place.request = Some(request(name.into()));
    }
}
