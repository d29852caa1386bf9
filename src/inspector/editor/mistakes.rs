//! Shows the compiler's findings at the fields that they are about.
//!
//! A form is drawn [`within`] its item's place, such as `nodes.brain.transitions[0]`. Each field then
//! finds its own place among the values there, by the text that it shows and by its row's label. So
//! a form says nothing about mistakes or completions itself.

use std::sync::{Arc, Mutex, PoisonError};

use egui::{Color32, Id, Label, Response, RichText, Sense, StrokeKind, Ui};

use super::checker::Checker;
use super::completions::{Words, keys_of};
use crate::Diagnostic;
use crate::blueprint::draft::Findings;
use crate::inspector::theme;

/// The most mistakes that one list shows.
const LISTED: usize = 30;

/// What the fields of one form share.
struct Form {
    place: String,
    words: Arc<Words>,
    /// The findings within `place` that no row has shown yet.
    unshown: Vec<Finding>,
    /// The key that the label of the row being drawn stands for.
    key: String,
    /// The findings at that row's fields. `None` outside a row.
    of_row: Option<Vec<Finding>>,
}

#[derive(Clone)]
struct Finding {
    diagnostic: Diagnostic,
    colour: Color32,
}

fn form_id() -> Id {
    Id::unique("throng form")
}

/// `None` outside [`within`].
fn with_form<R>(ui: &Ui, read: impl FnOnce(&mut Form) -> R) -> Option<R> {
    let form: Arc<Mutex<Form>> = ui.data(|data| data.get_temp(form_id()))?;
    Some(read(&mut form.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// Whether `place` is `outer`, or inside it.
pub fn is_within(place: &str, outer: &str) -> bool {
    place.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Draws fields that edit values at `place`, and below them the findings there that have no field.
pub fn within<R>(
    ui: &mut Ui,
    checker: &Checker,
    place: Option<String>,
    fields: impl FnOnce(&mut Ui) -> R,
) -> R {
    let Some(place) = place else { return fields(ui) };
    let Findings { mistakes, warnings, .. } = &*checker.findings;
    let all = mistakes
        .iter()
        .map(|it| (it, theme::RED))
        .chain(warnings.iter().map(|it| (it, theme::LIT)));
    let here = all.filter(|(found, _)| is_within(&found.place, &place));
    let unshown =
        here.map(|(found, colour)| Finding { diagnostic: found.clone(), colour }).collect();
    let form = Form {
        place,
        words: Arc::clone(&checker.words),
        unshown,
        key: String::new(),
        of_row: None,
    };
    ui.data_mut(|data| data.insert_temp(form_id(), Arc::new(Mutex::new(form))));
    let result = fields(ui);
    let rest = with_form(ui, |form| (std::mem::take(&mut form.unshown), form.place.len()));
    ui.data_mut(|data| data.remove::<Arc<Mutex<Form>>>(form_id()));
    let (rest, known) = rest.unwrap_or_default();
    ui.scope(|ui| {
        for Finding { diagnostic, colour } in rest.iter().take(LISTED) {
            let place = diagnostic.place[known..].trim_start_matches('.');
            ui.add(message(place, diagnostic, *colour));
        }
    });
    result
}

/// Draws one line of fields, and below it the findings about them.
pub fn below<R>(ui: &mut Ui, label: &str, line: impl FnOnce(&mut Ui) -> R) -> R {
    let key = label.trim().to_lowercase().replace(' ', "_");
    with_form(ui, |form| (form.key, form.of_row) = (key, Some(Vec::new())));
    let result = line(ui);
    let found = with_form(ui, |form| {
        let (key, mut found) =
            (std::mem::take(&mut form.key), form.of_row.take().unwrap_or_default());
        let place = format!("{}.{key}", form.place);
        found.extend(form.unshown.extract_if(.., |own| is_within(&own.diagnostic.place, &place)));
        found
    });
    for Finding { diagnostic, colour } in found.into_iter().flatten() {
        ui.add(message("", &diagnostic, colour));
    }
    result
}

impl Form {
    /// The places that hold this text. If the row's label names one of them, it is that one.
    fn places_of<'a>(&'a self, shown: &str) -> Vec<&'a str> {
        let values = self.words.values.iter();
        let mut places: Vec<&str> = values
            .filter(|(place, text)| text == shown && is_within(place, &self.place))
            .map(|it| &*it.0)
            .collect();
        if places.iter().any(|place| keys_of(place)[0] == self.key) {
            places.retain(|place| keys_of(place)[0] == self.key);
        }
        places
    }
}

/// The place of the value that a field shows, and the words that could complete it.
pub fn place_of(ui: &Ui, shown: &str) -> Option<(Option<String>, Arc<Words>)> {
    with_form(ui, |form| {
        (form.places_of(shown).first().map(|&place| place.into()), Arc::clone(&form.words))
    })
}

/// Outlines a field that shows a value with a finding, and has its row tell of that.
pub fn mark(ui: &Ui, field: &Response, shown: &str) {
    let found = with_form(ui, |form| {
        if form.unshown.is_empty() {
            return None;
        }
        let places: Vec<String> = form.places_of(shown).into_iter().map(String::from).collect();
        // A finding that is placed at the table around a value names that value.
        let names_it = |cause: &str| {
            cause.contains(&format!("`{shown}`")) || cause.starts_with(&format!("{shown} "))
        };
        let is_about = |Finding { diagnostic, .. }: &Finding| {
            places.iter().any(|place| {
                let around = place
                    .strip_prefix(&diagnostic.place)
                    .filter(|_| is_within(place, &diagnostic.place));
                is_within(&diagnostic.place, place)
                    || around.is_some_and(|rest| !rest.contains('.') || names_it(&diagnostic.cause))
            })
        };
        let first = form.unshown.iter().find(|own| is_about(own)).cloned();
        if let Some(of_row) = &mut form.of_row {
            of_row.extend(form.unshown.extract_if(.., |own| is_about(own)));
        }
        first
    });
    if let Some(Finding { colour, .. }) = found.flatten() {
        ui.painter().rect_stroke(field.rect, 2, (1.5, colour), StrokeKind::Outside);
    }
}

/// The compiler's own words, after the place if there is one.
fn message(place: &str, found: &Diagnostic, colour: Color32) -> Label {
    let found = Diagnostic { file: None, position: None, place: place.into(), ..found.clone() };
    Label::new(RichText::new(found.to_string()).color(colour)).wrap()
}

/// A button that counts the draft's mistakes, and lists them. Gives the place of one that is clicked.
pub fn list(ui: &mut Ui, checker: &Checker) -> Option<String> {
    let mistakes = &checker.findings.mistakes;
    let count = match mistakes.len() {
        0 => return None,
        1 => "1 mistake".to_owned(),
        count => format!("{count} mistakes"),
    };
    let listed = |ui: &mut Ui| {
        ui.set_width(420.0);
        ui.label("The crowd takes up a saved file once these are mended.");
        let mut clicked = None;
        egui::ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
            for found in mistakes.iter().take(LISTED) {
                let line = ui.add(message(&found.place, found, theme::RED).sense(Sense::click()));
                if line.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                    clicked = Some(found.place.clone());
                }
            }
        });
        clicked
    };
    ui.menu_button(RichText::new(count).color(theme::RED), listed).inner?
}
