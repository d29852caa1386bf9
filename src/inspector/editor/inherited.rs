//! Shows what a blueprint inherits and overrides, and lets the user choose which file takes edits.

use egui::{Button, Label, RichText, Ui};

use super::edit_context::{EditContext, Request};
use super::fields::{self, row};
use crate::inspector::document::{Inheritance, Override, Step};
use crate::inspector::theme;

pub fn path_of<'a>(keys: impl IntoIterator<Item = &'a str>) -> Vec<Step> {
    keys.into_iter().map(|key| Step::Key(key.into())).collect()
}

/// Gives the depth of the file that the user chooses to edit.
pub fn target(ui: &mut Ui, inheritance: &Inheritance) -> usize {
    let (mut target, caption) = (inheritance.target, "Edits go to");
    let colour = if target > 0 { theme::VIOLET } else { theme::TEXT };
    let shown = RichText::new(inheritance.name(target)).color(colour);
    let list = egui::ComboBox::from_id_salt(caption).selected_text(shown).width(120.0).truncate();
    let options = |ui: &mut Ui| {
        for (depth, name) in inheritance.names().enumerate() {
            ui.selectable_value(&mut target, depth, name);
        }
    };
    ui.name_inputs(caption, |ui| list.show_ui(ui, options)).response.on_hover_text(
        "What that file inherits is overridden in it. A change to a parent reaches all that extend it.",
    );
    ui.weak(caption);
    target
}

/// The file that something comes from, unless that is the blueprint's own.
pub fn source<'a>(inheritance: &'a Inheritance, path: &[Step]) -> Option<&'a str> {
    inheritance.source(path).filter(|&depth| depth > 0).map(|depth| inheritance.name(depth))
}

/// One line that says where the subject of a form is written, with a menu of its overrides.
pub fn summary(ui: &mut Ui, edit_context: &mut EditContext, path: &[Step]) {
    let inheritance = edit_context.inheritance;
    // A list is inherited whole.
    let path = path.split(|step| matches!(step, Step::Index(_))).next().unwrap_or_default();
    let (depth, overrides) = (inheritance.source(path).unwrap_or(0), inheritance.overrides(path));
    ui.horizontal(|ui| {
        if !overrides.is_empty() {
            let caption =
                RichText::new(format!("Overrides: {}", overrides.len())).color(theme::LIT);
            ui.menu_button(caption, |ui| {
                ui.set_width(380.0);
                list(ui, edit_context, overrides);
            });
        }
        let (file, target) = (inheritance.name(depth), inheritance.name(inheritance.target));
        let text = match depth {
            0 => RichText::new("Not inherited").weak(),
            _ if depth <= inheritance.target => format!("From {file}, which edits change").into(),
            _ => format!("From {file}; edits override it in {target}").into(),
        };
        ui.add(Label::new(if depth > 0 { text.color(theme::VIOLET) } else { text }).truncate());
    });
}

fn list(ui: &mut Ui, edit_context: &mut EditContext, overrides: Vec<Override>) {
    let inheritance = edit_context.inheritance;
    for Override { path, depth, text, inherited } in overrides {
        ui.horizontal(|ui| {
            let (file, key) =
                (inheritance.name(depth), text.split(" = ").next().unwrap_or_default());
            let button = ui
                .add_enabled(depth <= inheritance.target, Button::new("Revert").small())
                .accessible_name(format!("Revert {key}"))
                .on_hover_text(format!("Back to {}", inherited.as_deref().unwrap_or("the default")))
                .on_disabled_hover_text(format!("Choose {file} under \"Edits go to\" first"));
            if button.clicked() {
                edit_context.place.request = Some(Request::Revert(path));
            }
            if depth > 0 {
                ui.colored_label(theme::VIOLET, file);
            }
            ui.add(Label::new(text).truncate());
        });
    }
}

/// The file that the blueprint extends, and all of its overrides.
pub fn section(ui: &mut Ui, edit_context: &mut EditContext) {
    let inheritance = edit_context.inheritance;
    let written = inheritance.extends();
    let parent = row(ui, "Extends", |ui| {
        let clears = ui.add_enabled(!written.is_empty(), Button::new("Nothing")).clicked();
        fields::name(ui, written, |path| path == written).or(clears.then(String::new))
    });
    if let Some(parent) = parent {
        edit_context.place.request = Some(Request::Extend(parent));
    }
    if inheritance.has_parents() {
        ui.weak(inheritance.names().collect::<Vec<_>>().join(" extends "));
        list(ui, edit_context, inheritance.overrides(&[]));
    } else {
        ui.weak("The path of a blueprint to inherit from, such as humanoid.toml.");
    }
}
