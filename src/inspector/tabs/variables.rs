//! A character's variables, to watch and to set.

use crate::blueprint::{VariableInfo, VariableType};
use egui::{DragValue, Grid, Slider, SliderClamping, Ui};

use crate::inspector::editor::pick;
use crate::inspector::live::Live;
use crate::inspector::orders::{Order, Orders, VariableValue};

pub fn show(ui: &mut Ui, live: &Live, orders: &mut Orders) {
    Grid::new("variables").striped(true).spacing([8.0, 2.0]).show(ui, |ui| {
        for variable in &live.info.variables {
            ui.label(&variable.name);
            ui.push_id(&variable.name, |ui| ui.horizontal(|ui| row(ui, live, variable, orders)));
            ui.end_row();
        }
        for (curve, value) in &live.trace.curves {
            ui.label(format!("curve {curve}"));
            ui.label(format!("{value:.2}"));
            ui.end_row();
        }
    });
    if let Some(stance) = live.character.stance() {
        ui.label(format!("Stance: {stance}"));
    }
    if !live.trace.tags.is_empty() {
        ui.label(format!("Tags: {}", live.trace.tags.join(", ")));
    }
}

fn row(ui: &mut Ui, live: &Live, variable: &VariableInfo, orders: &mut Orders) {
    let name = &variable.name;
    if variable.ty == VariableType::Trigger {
        if ui.button("Fire").accessible_name(format!("Fire {name}")).clicked() {
            orders.once.push(Order::Fire(name.clone()));
        }
        return;
    }
    let Some(before) = orders
        .held
        .get(name)
        .cloned()
        .or_else(|| VariableValue::read(live.library, live.character, variable))
    else {
        return;
    };
    let mut setting = before.clone();
    ui.add_enabled_ui(!variable.derived, |ui| {
        ui.name_inputs(format!("Set {name}"), |ui| field(ui, variable, &mut setting))
    });
    if variable.derived {
        ui.weak("derived");
    } else if setting != before {
        orders.held.insert(name.clone(), setting);
    } else if orders.held.contains_key(name) {
        let release = ui.selectable_label(true, "held").accessible_name(format!("Release {name}"));
        if release.on_hover_text("Click to give it back to the game").clicked() {
            orders.held.shift_remove(name);
        }
    }
}

fn field(ui: &mut Ui, variable: &VariableInfo, setting: &mut VariableValue) {
    // Rounding what is only shown would count as setting it.
    let shown = |value, _| format!("{value:.2}");
    match setting {
        VariableValue::Float(value) => {
            let known = variable
                .range
                .into_iter()
                .flatten()
                .chain(variable.thresholds.iter().map(|limit| limit * 1.5));
            let (least, most) =
                known.fold((0.0, 1.0), |(least, most), end| (end.min(least), end.max(most)));
            ui.add(
                Slider::new(value, least..=most)
                    .clamping(SliderClamping::Never)
                    .custom_formatter(shown),
            );
        }
        VariableValue::Int(value) => drop(ui.add(DragValue::new(value).speed(0.1))),
        VariableValue::Bool(value) => drop(ui.add(egui::Checkbox::without_text(value))),
        VariableValue::Vector(vector) => {
            for value in vector.as_mut() {
                ui.add(DragValue::new(value).speed(0.05).custom_formatter(shown));
            }
        }
        VariableValue::Tag(tag) => pick(ui, tag, &variable.tags),
    }
}
