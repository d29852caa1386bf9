//! The inspector's colours, and the small widgets that its panels share.

use egui::{Color32, CornerRadius, Rect, Response, Sense, Ui, vec2};

pub const PAPER: Color32 = Color32::from_rgb(18, 20, 24);
pub const CARD: Color32 = Color32::from_rgb(44, 48, 57);
pub const HEADER: Color32 = Color32::from_rgb(58, 66, 84);
pub const LINE: Color32 = Color32::from_rgb(96, 103, 118);
pub const TEXT: Color32 = Color32::from_rgb(232, 234, 238);
pub const FAINT: Color32 = Color32::from_rgb(158, 164, 176);
/// Whatever has weight in the pose.
pub const LIT: Color32 = Color32::from_rgb(255, 178, 64);
/// The same, as a fill under text.
pub const LIT_FILL: Color32 = Color32::from_rgb(140, 88, 18);
pub const SELECTED: Color32 = Color32::from_rgb(110, 190, 255);
pub const GREEN: Color32 = Color32::from_rgb(104, 200, 130);
pub const VIOLET: Color32 = Color32::from_rgb(186, 150, 250);
pub const RED: Color32 = Color32::from_rgb(250, 120, 110);

/// The canvas's colours are for a dark background, so the panels bring one to a light theme.
pub fn apply(ui: &mut Ui) {
    if !ui.visuals().dark_mode {
        *ui.visuals_mut() = egui::Visuals::dark();
        ui.painter().rect_filled(ui.max_rect().expand(2.0), 2, ui.visuals().panel_fill);
    }
    ui.visuals_mut().weak_text_color = Some(FAINT);
}

/// The colour of a connection. Any weight at all shows.
pub fn lit(weight: f32) -> Color32 {
    if weight > 0.0 { LINE.lerp_to_gamma(LIT, 0.35 + 0.65 * weight.min(1.0)) } else { LINE }
}

/// The left part of `rect`.
pub fn part_of(rect: Rect, share: f32) -> Rect {
    rect.with_max_x(rect.min.x + rect.width() * share.clamp(0.0, 1.0))
}

/// A weight as a bar with its number. One that is not `shown` in the pose is grey.
pub fn weight_bar(ui: &mut Ui, weight: f32, shown: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(44.0, 13.0), Sense::hover());
    let painter = ui.painter();
    painter.rect_filled(rect, CornerRadius::same(2), PAPER);
    if weight > 0.0 {
        painter.rect_filled(part_of(rect, weight), 2, if shown { LIT_FILL } else { HEADER });
        let font = egui::FontId::proportional(11.0);
        painter.text(
            rect.center(),
            egui::Align2::CENTER_CENTER,
            format!("{weight:.2}"),
            font,
            TEXT,
        );
    }
    response
}
