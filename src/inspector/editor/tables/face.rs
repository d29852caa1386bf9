//! The page of the face: what picks its expression, and how it blinks and talks.

use egui::Ui;
use indexmap::IndexSet;

use crate::blueprint::{Blink, Face, FaceRule, Names, Number, Talk};
use crate::inspector::editor::edit_context::EditContext;
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::lists::{self, or_none};
use crate::inspector::editor::references::Table;

/// The curves that an expression can mix.
pub fn curve_names(edit_context: &EditContext) -> Vec<String> {
    let targets = edit_context.live.asset.morph_targets().iter().map(|target| &target.name);
    let own = edit_context.blueprint.face.iter().flat_map(|face| face.curves.keys());
    let names: IndexSet<_> = targets.chain(own).filter(|name| !name.is_empty()).cloned().collect();
    names.into_iter().collect()
}

/// Everything that can stand where an expression is expected.
pub fn expression_names(edit_context: &EditContext) -> Vec<String> {
    let rows = Table::Expressions.names(edit_context.blueprint).into_iter();
    rows.chain(curve_names(edit_context)).collect::<IndexSet<_>>().into_iter().collect()
}

pub fn show(ui: &mut Ui, edit_context: &mut EditContext) {
    let options = or_none(&expression_names(edit_context));
    let (names, face) = (&options[1..], &mut edit_context.blueprint.face);
    if names.is_empty() {
        ui.weak("The model has no named morph targets for a face to move.");
    }
    if face.is_none() && ui.button("Add a face").clicked() {
        *face = Some(Face::default());
    }
    let (Some(face), first) = (face, names.first().cloned().unwrap_or_default()) else { return };
    ui.strong("Rules: the first that holds picks the expression");
    let new = |_: &[_]| FaceRule { when: "false".into(), expression: first.clone() };
    lists::items(ui, "rule", &mut face.rules, 0, new, |ui, _, rule| {
        fields::pick(ui, &mut rule.expression, names);
        ui.label("when");
        fields::text(ui, &mut rule.when);
    });
    lists::names_row(ui, "At rest", &mut face.rest, &options);
    row(ui, "Fade", |ui| fields::seconds(ui, &mut face.fade));
    ui.strong("Weights that follow the variables");
    lists::keyed(
        ui,
        "weight of",
        &mut face.weights,
        names,
        |_| Number::default(),
        |ui, _, weight| fields::number(ui, weight),
    );
    ui.separator();
    blink(ui, &mut face.blink, &options);
    ui.separator();
    let new = || {
        let usual = Talk::default();
        let expression =
            if names.contains(&usual.expression) { usual.expression } else { first.clone() };
        Talk { during: "false".into(), expression, rate: usual.rate }
    };
    if let Some(talk) = lists::switch(ui, "Talks", &mut face.talk, new) {
        row(ui, "While", |ui| fields::text(ui, &mut talk.during));
        row(ui, "Mouth", |ui| fields::pick(ui, &mut talk.expression, names));
        row(ui, "Rate", |ui| lists::rate(ui, &mut talk.rate));
    }
}

fn blink(ui: &mut Ui, blink: &mut Blink, options: &[String]) {
    row(ui, "Blinks by", |ui| {
        if let Some(names) =
            lists::switch(ui, "its own choice", &mut blink.expression, Names::default)
        {
            lists::names(ui, "Blinks by", names, options);
        }
    });
    row(ui, "Wait", |ui| fields::seconds(ui, &mut blink.wait));
    row(ui, "Spread", |ui| fields::seconds(ui, &mut blink.spread));
    row(ui, "Duration", |ui| fields::seconds(ui, &mut blink.duration));
}
