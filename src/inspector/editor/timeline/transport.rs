//! The controls that play and step the preview of the open clip.

use egui::{Button, DragValue, Key, Ui};

use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::forms::ClipPart;
use crate::inspector::theme;

/// How many steps of the arrow keys make a second.
const FRAME_RATE: f32 = 30.0;

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, clip: &str) {
    edit_context.preview.show_clip(clip);
    let duration = edit_context.duration(clip).unwrap_or(0.0);
    if ui.button("Options").on_hover_text("Mirrors it, makes it additive, or copies it").clicked() {
        edit_context.select(Item::Clip(clip.into(), ClipPart::Whole));
    }
    let preview = &mut *edit_context.preview;
    ui.checkbox(&mut preview.is_on, "Preview")
        .on_hover_text("Shows this clip in place of the character's own pose");
    let is_playing = preview.is_on && preview.is_playing;
    let play =
        Button::new(if is_playing { "Stop" } else { "Play" }).min_size(egui::vec2(40.0, 0.0));
    if ui
        .add(play)
        .accessible_name(if is_playing { "Stop the clip" } else { "Play the clip" })
        .clicked()
    {
        (preview.is_playing, preview.is_on) = (!is_playing, true);
    }
    for (text, name, key, change) in
        [("‹", "Frame back", Key::ArrowLeft, -1.0), ("›", "Frame forth", Key::ArrowRight, 1.0)]
    {
        let is_pressed =
            !ui.egui_wants_keyboard_input() && ui.input(|input| input.key_pressed(key));
        let button =
            ui.button(text).accessible_name(name).on_hover_text(format!("{name}: {}", key.name()));
        if button.clicked() || is_pressed {
            preview.scrub(
                (((preview.time * FRAME_RATE).round() + change) / FRAME_RATE).clamp(0.0, duration),
            );
        }
    }
    let mut time = preview.time;
    let field = DragValue::new(&mut time)
        .range(0.0..=duration)
        .clamp_existing_to_range(false)
        .speed(0.002)
        .fixed_decimals(3)
        .suffix(" s");
    let field = ui.add(field).accessible_name("Clip time");
    if field.changed() || field.gained_focus() {
        preview.scrub(time);
    }
    let speed = DragValue::new(&mut preview.speed).range(0.05..=4.0).speed(0.01).prefix("×");
    ui.add(speed).accessible_name("Preview speed");
    match &preview.problem {
        Some(problem) if preview.is_on && !preview.is_busy() => {
            let text = egui::RichText::new(format!("No preview: {problem}")).color(theme::RED);
            ui.add(egui::Label::new(text).truncate());
        }
        _ if preview.is_busy() => drop(ui.weak("Preparing…")),
        _ => drop(ui.weak(format!("of {duration:.2} s"))),
    }
}
