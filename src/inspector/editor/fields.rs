//! The fields that forms are made of. Each shows its own mistakes and completions: see [`mistakes`].

use crate::blueprint::{Curve, Names, Number};
use egui::text::CCursorRange;
use egui::{ComboBox, CompletionPopup, DragValue, Key, PopupCloseBehavior, Response, TextEdit, Ui};

use super::completions::{among, called, is_expression, is_name_character};
use super::mistakes;
use super::references::change_names;

/// A list longer than this gets a search field.
const SHORT_LIST: usize = 12;
const LABEL_WIDTH: f32 = 74.0;

/// A labelled line of a form.
pub fn row<R>(ui: &mut Ui, label: &str, fields: impl FnOnce(&mut Ui) -> R) -> R {
    let line = |ui: &mut Ui| {
        let start = ui.cursor().min.x;
        ui.label(label);
        ui.add_space((start + LABEL_WIDTH - ui.cursor().min.x).max(0.0));
        ui.name_inputs(label, fields)
    };
    ui.push_id(label, |ui| mistakes::below(ui, label, |ui| ui.horizontal(line).inner)).inner
}

/// What a text field remembers for as long as it has the keyboard.
#[derive(Clone, Default)]
struct Typing {
    text: String,
    /// The place in the blueprint that it edits.
    place: Option<String>,
    /// Whether an arrow key has chosen a completion, which Enter then accepts.
    has_chosen: bool,
}

/// A field that starts from `shown`, and keeps what is typed for as long as it has the keyboard.
/// With `names`, it edits a key and not a value, and those are its completions.
fn typed(ui: &mut Ui, shown: &str, hint: &str, names: Option<&[String]>) -> (Response, String) {
    let id = ui.next_auto_id().with("typed");
    let typing = ui.data_mut(|data| data.remove_temp::<Typing>(id));
    let has_keyboard = typing.is_some();
    let Typing { mut text, place, mut has_chosen } =
        typing.unwrap_or_else(|| Typing { text: shown.to_owned(), ..Typing::default() });
    let (found, words) =
        mistakes::place_of(ui, shown).filter(|_| has_keyboard && names.is_none()).unzip();
    let place = found.flatten().or(place);
    let in_expression = place.as_deref().is_some_and(is_expression);
    has_chosen |=
        ui.input(|input| input.key_pressed(Key::ArrowDown) || input.key_pressed(Key::ArrowUp));
    let before = text.clone();
    let popup = CompletionPopup::new(id.with("field"))
        .accept_keys(if has_chosen { &[Key::Tab, Key::Enter][..] } else { &[Key::Tab] })
        .word_boundary(
            |letter| if in_expression { !is_name_character(letter) } else { letter == ',' },
        );
    let field = TextEdit::singleline(&mut text).desired_width(f32::INFINITY);
    let output = popup.show(ui, field, |query| match (names, place.as_ref().zip(words)) {
        (Some(names), _) if has_keyboard => among(called(names, "in use"), query),
        (_, Some((place, words))) => words.complete(place, query),
        _ => Vec::new(),
    });
    let mut response = output.text_edit.response.response;
    if text != before {
        has_chosen = false;
        response.mark_changed();
    }
    if names.is_none() {
        mistakes::mark(ui, &response, shown);
    }
    if text.is_empty() {
        // With egui's own hint, screen readers would get that in place of the row's label.
        let (at, font) = (
            response.rect.left_center() + egui::vec2(4.0, 0.0),
            egui::TextStyle::Body.resolve(ui.style()),
        );
        ui.painter_at(response.rect).text(
            at,
            egui::Align2::LEFT_CENTER,
            hint,
            font,
            ui.visuals().weak_text_color(),
        );
    }
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, Typing { text: text.clone(), place, has_chosen }));
    }
    (response, text)
}

/// The text, in each frame that changes it.
fn changed(ui: &mut Ui, shown: &str, hint: &str) -> Option<String> {
    let (response, text) = typed(ui, shown, hint, None);
    response.changed().then(|| text.trim().to_owned())
}

/// Gives the new name once it is typed in full, if it is free.
pub fn name(ui: &mut Ui, name: &str, is_taken: impl Fn(&str) -> bool) -> Option<String> {
    name_among(ui, name, &[], is_taken)
}

/// The same for a name that is likely to be one of `usual`.
pub fn name_among(
    ui: &mut Ui,
    name: &str,
    usual: &[String],
    is_taken: impl Fn(&str) -> bool,
) -> Option<String> {
    name_field(ui, name, usual, is_taken).1
}

/// The same for an entry. If it `is_new`, the field takes the keyboard, and typing replaces the name.
pub fn entry_name(
    ui: &mut Ui,
    name: &str,
    is_new: bool,
    is_taken: impl Fn(&str) -> bool,
) -> Option<String> {
    let (response, renamed) = name_field(ui, name, &[], is_taken);
    if is_new {
        let mut state = TextEdit::load_state(ui.ctx(), response.id).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::select_all_str(name)));
        state.store(ui.ctx(), response.id);
        response.request_focus();
    }
    renamed
}

fn name_field(
    ui: &mut Ui,
    name: &str,
    usual: &[String],
    is_taken: impl Fn(&str) -> bool,
) -> (Response, Option<String>) {
    let (response, text) = typed(ui, name, "", Some(usual));
    let is_free = !text.is_empty() && text != "*" && !text.starts_with('@') && !is_taken(&text);
    if response.has_focus() && text != name && !is_free {
        response.show_tooltip_text("That name is not free");
    }
    let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
    let renamed = (response.lost_focus() && is_free && !is_cancelled).then_some(text);
    (response, renamed)
}

pub fn text(ui: &mut Ui, text: &mut String) {
    let (response, edited) = typed(ui, text, "", None);
    if response.changed() {
        *text = edited;
    }
}

/// `hint` says what leaving it empty means.
pub fn optional_text(ui: &mut Ui, value: &mut Option<String>, hint: &str) {
    if let Some(text) = changed(ui, value.as_deref().unwrap_or_default(), hint) {
        *value = Some(text).filter(|text| !text.is_empty());
    }
}

pub fn optional_number(ui: &mut Ui, value: &mut Option<Number>, hint: &str) {
    let shown = match &value {
        Some(Number::Constant(constant)) => constant.to_string(),
        Some(Number::Expression(expression)) => expression.clone(),
        _ => String::new(),
    };
    if let Some(text) = changed(ui, &shown, hint) {
        let constant = text.parse::<f32>().ok().filter(|constant| constant.is_finite());
        *value =
            (!text.is_empty()).then(|| constant.map_or(Number::Expression(text), Number::Constant));
    }
}

/// A constant or an expression.
pub fn number(ui: &mut Ui, value: &mut Number) {
    let mut edited = Some(value.clone());
    optional_number(ui, &mut edited, "a number or an expression");
    if let Some(edited) = edited {
        *value = edited;
    }
}

pub fn tags(ui: &mut Ui, tags: &mut Names) {
    if let Some(text) = changed(ui, &tags.as_slice().join(", "), "none") {
        // A condition can have commas of its own, between brackets.
        let mut depth = 0;
        let ends_name = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth <= 0
        };
        let names = text.split(ends_name).map(str::trim).filter(|name| !name.is_empty());
        change_names(tags, |tags| *tags = names.map(String::from).collect());
    }
}

/// A finite number, which stays as it is written until it is changed.
pub fn amount(value: &mut f32, least: f32, speed: f64) -> DragValue<'_> {
    DragValue::new(value).range(least..=1e9).clamp_existing_to_range(false).speed(speed)
}

pub fn seconds(ui: &mut Ui, value: &mut f32) {
    let shown = value.to_string();
    // With egui's own suffix, screen readers would get that in place of the row's label.
    let field = amount(value, 0.0, 0.005)
        .custom_formatter(|time, _| format!("{time:.3} s"))
        .custom_parser(|text| text.trim_end_matches(['s', ' ']).trim().parse().ok());
    let field = ui.add(field);
    mistakes::mark(ui, &field, &shown);
}

/// One of `options`, among which an empty one reads "none".
pub fn pick(ui: &mut Ui, value: &mut String, options: &[String]) {
    let caption = |name: &str| if name.is_empty() { "none".to_owned() } else { name.to_owned() };
    let id = ui.next_auto_id();
    let list = ComboBox::from_id_salt(id)
        .selected_text(caption(value))
        .width(150.0)
        .height(300.0)
        .truncate();
    let open = list.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show_ui(ui, |ui| {
        let mut search: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let mut takes_first = false;
        if options.len() > SHORT_LIST {
            let field = ui
                .add(TextEdit::singleline(&mut search).hint_text("search"))
                .accessible_name("Search");
            takes_first = ui.input(|input| input.key_pressed(Key::Enter));
            field.request_focus();
        }
        let mut found: Vec<_> = options
            .iter()
            .filter(|option| option.to_lowercase().contains(&search.to_lowercase()))
            .collect();
        found.sort_by_key(|option| **option != search);
        for option in found {
            if ui.selectable_label(value == option, caption(option)).clicked()
                | std::mem::take(&mut takes_first)
            {
                value.clone_from(option);
                ui.close();
            }
        }
        search
    });
    mistakes::mark(ui, &open.response, value);
    ui.data_mut(|data| data.insert_temp(id, open.inner.unwrap_or_default()));
}

pub fn pick_optional<'a>(
    ui: &mut Ui,
    value: &mut Option<String>,
    options: impl IntoIterator<Item = &'a String>,
) {
    let options: Vec<String> =
        [String::new()].into_iter().chain(options.into_iter().cloned()).collect();
    let mut name = value.clone().unwrap_or_default();
    pick(ui, &mut name, &options);
    if name != value.as_deref().unwrap_or_default() {
        *value = Some(name).filter(|name| !name.is_empty());
    }
}

/// Any of `options`, but at least one.
pub fn pick_many<'a>(
    ui: &mut Ui,
    chosen: &mut Vec<String>,
    options: impl IntoIterator<Item = &'a str>,
) {
    let list = ComboBox::from_id_salt(ui.next_auto_id())
        .selected_text(chosen.join(", "))
        .width(150.0)
        .truncate();
    let open = list.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show_ui(ui, |ui| {
        for option in options {
            let mut is_chosen = chosen.iter().any(|name| name == option);
            if ui.checkbox(&mut is_chosen, option).changed() {
                match is_chosen {
                    true => chosen.push(option.into()),
                    false if chosen.len() > 1 => chosen.retain(|name| name != option),
                    false => {}
                }
            }
        }
    });
    mistakes::mark(ui, &open.response, &chosen.join(", "));
}

pub fn choice<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, options: &[(T, &str)]) {
    for &(option, label) in options {
        ui.selectable_value(value, option, label);
    }
}

/// The rows that say how one pose gives way to another.
pub fn blend(
    ui: &mut Ui,
    crossfade: &mut Option<f32>,
    curve: &mut Curve,
    inertialize: &mut Option<f32>,
) {
    row(ui, "Blend", |ui| {
        let before = (inertialize.is_some(), inertialize.or(*crossfade).unwrap_or(0.0));
        let (mut is_inertial, mut time) = before;
        choice(ui, &mut is_inertial, &[(false, "crossfade"), (true, "inertialize")]);
        seconds(ui, &mut time);
        if (is_inertial, time) != before {
            (*crossfade, *inertialize) =
                ((!is_inertial).then_some(time), is_inertial.then_some(time));
        }
    });
    if inertialize.is_none() {
        self::curve(ui, curve);
    }
}

/// The row of a fade's shape.
pub fn curve(ui: &mut Ui, curve: &mut Curve) {
    let curves = [
        (Curve::Linear, "linear"),
        (Curve::Smooth, "smooth"),
        (Curve::EaseIn, "in"),
        (Curve::EaseOut, "out"),
    ];
    row(ui, "Curve", |ui| choice(ui, curve, &curves));
}
