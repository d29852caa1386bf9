//! The page of the event graph: its two lists of assignments, and the variables that they assign.

use crate::blueprint::Variable;
use egui::{Button, TextEdit, Ui};

use super::checker::Checker;
use super::edit_context::EditContext;
use super::{fields, mistakes};
use crate::inspector::live::Live;

pub fn show(ui: &mut Ui, edit_context: &mut EditContext) {
    let first = edit_context.blueprint.variables.keys().next().cloned();
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let graph = &mut edit_context.blueprint.event_graph;
        for (title, key, lines) in
            [("At spawn", "spawn", &mut graph.spawn), ("Each step", "update", &mut graph.update)]
        {
            ui.horizontal(|ui| {
                ui.strong(title);
                let add = ui
                    .add_enabled(first.is_some(), Button::new("Add"))
                    .accessible_name(format!("Add {title}"));
                lines.extend(
                    first.iter().filter(|_| add.clicked()).map(|name| format!("{name} = {name}")),
                );
            });
            list(ui, (title, key), lines, edit_context.live, edit_context.checker);
            ui.add_space(8.0);
        }
        mistakes::within(ui, edit_context.checker, Some("variables".into()), |ui| {
            ui.horizontal(|ui| declaration(ui, edit_context))
        });
    });
}

fn list(
    ui: &mut Ui,
    (title, key): (&str, &str),
    lines: &mut Vec<String>,
    live: &Live,
    checker: &Checker,
) {
    let (mut raised, mut removed) = (None, None);
    for (index, line) in lines.iter_mut().enumerate() {
        let widgets = |ui: &mut Ui| {
            ui.allocate_ui([(ui.available_width() - 190.0).max(60.0), 18.0].into(), |ui| {
                ui.style_mut().override_text_style = Some(egui::TextStyle::Monospace);
                ui.name_inputs(format!("{title} {}", index + 1), |ui| fields::text(ui, line));
            });
            raised =
                ui.add_enabled(index > 0, Button::new("Up")).clicked().then_some(index).or(raised);
            removed = ui.button("Delete").clicked().then_some(index).or(removed);
            let target = line.split('=').next().unwrap_or_default().trim();
            if let Some((_, value)) =
                live.trace.variables.iter().find(|variable| variable.0 == target)
            {
                let value =
                    value.parse::<f32>().map_or(value.clone(), |number| format!("{number:.2}"));
                ui.add(egui::Label::new(value).truncate());
            }
        };
        let place = Some(format!("event_graph.{key}[{index}]"));
        ui.push_id((key, index), |ui| {
            mistakes::within(ui, checker, place, |ui| {
                mistakes::below(ui, "", |ui| ui.horizontal(widgets))
            })
        });
    }
    if let Some(index) = raised {
        lines.swap(index - 1, index);
    }
    if let Some(index) = removed {
        lines.remove(index);
    }
}

/// An assignment's target must be declared first.
fn declaration(ui: &mut Ui, edit_context: &mut EditContext) {
    let id = ui.make_persistent_id("new variable");
    let mut name: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let label = ui.strong("New variable");
    ui.add(TextEdit::singleline(&mut name).hint_text("name").desired_width(120.0))
        .labelled_by(label.id);
    let types = [
        ("Float", Variable::Float(0.0)),
        ("Integer", 0.into()),
        ("Boolean", Variable::Bool(false)),
        ("Trigger", Variable::Trigger(Default::default())),
        ("Vector", Variable::Vector([0.0; 3])),
    ];
    for (label, variable) in types {
        let is_new = !name.is_empty() && !edit_context.blueprint.variables.contains_key(&name);
        if ui.add_enabled(is_new, Button::new(label)).clicked() {
            edit_context.blueprint.variables.insert(std::mem::take(&mut name), variable);
        }
    }
    ui.data_mut(|data| data.insert_temp(id, name));
}
