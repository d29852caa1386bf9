//! Fields that are made of several others: lists, tables and optional values.

use egui::{Button, Ui};

use super::fields::{self, row};
use super::references::change_names;
use crate::blueprint::{Named, Names};

/// `options`, after an empty one.
pub fn or_none(options: &[String]) -> Vec<String> {
    [&[String::new()], options].concat()
}

/// A line for each name. Choosing "none" takes one out. `options` are as [`or_none`] gives them.
pub fn picks(ui: &mut Ui, label: &str, names: &mut Vec<String>, options: &[String]) {
    let mut shown = if names.is_empty() { vec![String::new()] } else { names.clone() };
    let (before, mut adds) = (shown.clone(), false);
    ui.vertical(|ui| {
        for (index, name) in shown.iter_mut().enumerate() {
            ui.horizontal(|ui| {
                ui.name_inputs(numbered(label, index), |ui| fields::pick(ui, name, options));
                if index + 1 == before.len() && !name.is_empty() {
                    adds = small_button(ui, "+", &format!("Add to {label}"));
                }
            });
        }
    });
    if adds {
        // Clips of one sort tend to be listed together.
        let last = options.iter().position(|option| Some(option) == before.last()).unwrap_or(0);
        let mut next = options[last..].iter().chain(options);
        shown.extend(next.find(|name| !name.is_empty() && !before.contains(name)).cloned());
    }
    if shown != before {
        shown.retain(|name| !name.is_empty());
        *names = shown;
    }
}

pub fn names(ui: &mut Ui, label: &str, names: &mut Names, options: &[String]) {
    change_names(names, |names| picks(ui, label, names, options));
}

pub fn names_row(ui: &mut Ui, label: &str, list: &mut Names, options: &[String]) {
    row(ui, label, |ui| names(ui, label, list, options));
}

/// What screen readers call one field of a list.
pub fn numbered(label: &str, index: usize) -> String {
    if index == 0 { label.into() } else { format!("{label} {}", index + 1) }
}

/// Says whether it was clicked. Screen readers call it `name`.
pub fn small_button(ui: &mut Ui, text: &str, name: &str) -> bool {
    ui.small_button(text).accessible_name(name).on_hover_text(name).clicked()
}

/// A list that always shows `caption`, and gives what is chosen from it.
pub fn chooser(ui: &mut Ui, caption: &str, options: &[String]) -> Option<String> {
    let mut chosen = format!("{caption}…");
    let before = chosen.clone();
    ui.add_enabled_ui(!options.is_empty(), |ui| {
        ui.name_inputs(caption, |ui| fields::pick(ui, &mut chosen, options))
    });
    (chosen != before).then_some(chosen)
}

/// A line for each entry of a table, then a list of the `keys` that it could also have.
pub fn keyed<T>(
    ui: &mut Ui,
    noun: &str,
    table: &mut Named<T>,
    keys: &[String],
    new: impl FnOnce(&str) -> T,
    mut value: impl FnMut(&mut Ui, &str, &mut T),
) {
    table.retain(|key, own| {
        let label = format!("{noun} {key}");
        let line = |ui: &mut Ui| {
            let removes = small_button(ui, "×", &format!("Remove {label}"));
            let layout = egui::Layout::left_to_right(egui::Align::Center);
            ui.allocate_ui_with_layout(
                [120.0, ui.spacing().interact_size.y].into(),
                layout,
                |ui| {
                    ui.set_min_width(120.0);
                    ui.add(egui::Label::new(key).truncate());
                },
            );
            ui.name_inputs(&label, |ui| value(ui, &label, own));
            !removes
        };
        ui.push_id(&label, |ui| ui.horizontal_top(line).inner).inner
    });
    let free: Vec<String> = keys.iter().filter(|key| !table.contains_key(*key)).cloned().collect();
    if let Some(key) = ui.push_id(noun, |ui| chooser(ui, &format!("Add {noun}"), &free)).inner {
        let own = new(&key);
        table.insert(key, own);
    }
}

/// A line for each item of a list, with buttons to remove and to raise it, then one to add an item.
/// At least `least` stay.
pub fn items<T>(
    ui: &mut Ui,
    noun: &str,
    list: &mut Vec<T>,
    least: usize,
    new: impl FnOnce(&[T]) -> T,
    mut item: impl FnMut(&mut Ui, &str, &mut T),
) {
    let (count, mut removed, mut raised) = (list.len(), None, None);
    ui.vertical(|ui| {
        for (index, own) in list.iter_mut().enumerate() {
            let label = format!("{noun} {}", index + 1);
            let line = |ui: &mut Ui| {
                let button = |ui: &mut Ui, is_enabled, text, verb: &str| {
                    let button = ui.add_enabled(is_enabled, Button::new(text).small());
                    let button =
                        button.accessible_name(format!("{verb} {label}")).on_hover_text(verb);
                    button.clicked().then_some(index)
                };
                removed = button(ui, count > least, "×", "Remove").or(removed);
                raised = button(ui, index > 0, "Up", "Raise").or(raised);
                ui.name_inputs(&label, |ui| item(ui, &label, own));
            };
            ui.push_id(&label, |ui| ui.horizontal_top(line));
        }
        if ui.small_button(format!("Add {noun}")).clicked() {
            let own = new(list);
            list.push(own);
        }
    });
    raised.into_iter().for_each(|index| list.swap(index - 1, index));
    removed.into_iter().for_each(|index| drop(list.remove(index)));
}

/// A tick box that gives a value or takes it away. Gives the value.
pub fn switch<'a, T>(
    ui: &mut Ui,
    text: &str,
    value: &'a mut Option<T>,
    new: impl FnOnce() -> T,
) -> Option<&'a mut T> {
    let mut is_on = value.is_some();
    if ui.checkbox(&mut is_on, text).changed() {
        *value = is_on.then(new);
    }
    value.as_mut()
}

/// A row with a number that can be left out. It then means `unset`, and starts from `usual`.
pub fn optional_amount(
    ui: &mut Ui,
    label: &str,
    value: &mut Option<f32>,
    (unset, usual): (&str, f32),
    field: impl FnOnce(&mut Ui, &mut f32),
) {
    row(ui, label, |ui| {
        let mut is_set = value.is_some();
        let text = if is_set { "" } else { unset };
        if ui.checkbox(&mut is_set, text).accessible_name(format!("Set {label}")).changed() {
            *value = is_set.then_some(usual);
        }
        if let Some(value) = value {
            field(ui, value);
        }
    });
}

/// A number from 0 to 1.
pub fn share(ui: &mut Ui, value: &mut f32) {
    ui.add(fields::amount(value, 0.0, 0.005).range(0.0..=1.0));
}

pub fn degrees(ui: &mut Ui, value: &mut f32) {
    ui.add(fields::amount(value, 0.0, 0.5).range(0.0..=180.0));
    ui.weak("degrees");
}

/// Times a second.
pub fn rate(ui: &mut Ui, value: &mut f32) {
    ui.add(fields::amount(value, 0.0, 0.02));
    ui.weak("a second");
}

/// X, Y and Z, which change by `speed` for each point that they are dragged.
pub fn vector(ui: &mut Ui, label: &str, vector: &mut [f32; 3], speed: f64) {
    for (value, axis) in vector.iter_mut().zip(["x", "y", "z"]) {
        ui.name_inputs(format!("{label} {axis}"), |ui| ui.add(fields::amount(value, -1e9, speed)));
    }
}
