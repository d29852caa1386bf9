//! A surface to draw diagrams on, which can be panned and zoomed.

use egui::emath::TSTransform;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, AsIdSalt, Color32, FontId, Id, Pos2, Rect, Response, Sense, Stroke, Ui, UiBuilder, Vec2,
};

use crate::inspector::theme;

/// Below this text is hard to read, so a larger diagram is panned instead of being shrunk to fit.
const SMALLEST_FIT: f32 = 0.8;
const TEXT_SIZE: f32 = 12.5;

pub struct Canvas {
    pub ui: Ui,
    /// Clicks and drags that nothing on the canvas took.
    pub background: Response,
    to_screen: TSTransform,
    id: Id,
}

impl Canvas {
    /// Takes the rest of `ui`, for a drawing in screen points.
    pub fn fixed(ui: &mut Ui, id: Id) -> Self {
        let background = ui.allocate_rect(ui.available_rect_before_wrap(), Sense::click_and_drag());
        background.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Canvas, true, "Canvas"));
        let mut ui = ui.new_child(UiBuilder::new().max_rect(background.rect));
        ui.shrink_clip_rect(background.rect);
        ui.painter().rect_filled(background.rect, 3, theme::PAPER);
        Self { ui, background, to_screen: TSTransform::IDENTITY, id }
    }

    /// Takes the rest of `ui`, and frames `content` until the user moves the view. What does not
    /// fit is cut off away from `anchor`.
    pub fn movable(ui: &mut Ui, id: Id, content: Rect, anchor: Align2) -> Self {
        let mut canvas = Self::fixed(ui, id);
        let (background, room) = (&canvas.background, canvas.background.rect.shrink(8.0));
        let moved = ui.data(|data| data.get_temp::<TSTransform>(id));
        let mut view = moved
            .map_or_else(|| fit(content, room, anchor), |view| offset(room.min.to_vec2()) * view);
        let before = view;
        view.translation += background.drag_delta();
        if let Some(pointer) = ui.pointer_hover_pos().filter(|_| background.contains_pointer()) {
            let zoom =
                ui.input(|input| (input.smooth_scroll_delta.y * 0.003).exp() * input.zoom_delta());
            let scaling = (view.scaling * zoom).clamp(0.25, 2.5);
            if scaling != view.scaling {
                view = TSTransform::new(
                    pointer.to_vec2() - (view.inverse() * pointer).to_vec2() * scaling,
                    scaling,
                );
            }
        }
        canvas.to_screen = view;
        if view != before {
            canvas.hold_view();
        }
        canvas
    }

    /// Stops framing the content, so that it stays put while it is edited.
    pub fn hold_view(&self) {
        let view = offset(-self.background.rect.shrink(8.0).min.to_vec2()) * self.to_screen;
        self.ui.data_mut(|data| data.insert_temp(self.id, view));
    }

    /// Has the canvas with this id frame its content again.
    pub fn reframe(ui: &Ui, id: Id) {
        ui.data_mut(|data| data.remove::<TSTransform>(id));
    }

    pub fn zoom(&self) -> f32 {
        self.to_screen.scaling
    }

    /// Where the pointer is in the diagram.
    pub fn pointer(&self) -> Option<Pos2> {
        self.ui.pointer_latest_pos().map(|at| self.to_screen.inverse() * at)
    }

    /// Whether the pointer is on the canvas, and not beside it.
    pub fn has_pointer(&self) -> bool {
        self.ui.pointer_latest_pos().is_some_and(|at| self.background.rect.contains(at))
    }

    /// Makes part of the diagram answer to the pointer, and to screen readers as `label`.
    pub fn widget(&self, rect: Rect, salt: impl AsIdSalt, label: &str) -> Response {
        let response =
            self.ui.interact(self.to_screen * rect, self.id.with(salt), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, label));
        response
    }

    pub fn rect(&self, rect: Rect, radius: f32, fill: Color32, stroke: impl Into<Stroke>) {
        let (rect, radius) = (self.to_screen * rect, radius * self.zoom());
        self.ui.painter().rect(rect, radius, fill, stroke, egui::StrokeKind::Inside);
    }

    pub fn circle(&self, center: Pos2, radius: f32, fill: Color32, stroke: impl Into<Stroke>) {
        self.ui.painter().circle(self.to_screen * center, radius * self.zoom(), fill, stroke);
    }

    pub fn line(&self, points: &[Pos2], stroke: impl Into<Stroke>) {
        self.ui.painter().line(self.on_screen(points), stroke.into());
    }

    pub fn dashes(&self, points: &[Pos2], stroke: impl Into<Stroke>) {
        self.ui.painter().extend(egui::Shape::dashed_line(
            &self.on_screen(points),
            stroke,
            4.0,
            3.0,
        ));
    }

    /// A convex one.
    pub fn polygon(&self, points: &[Pos2], fill: Color32, stroke: impl Into<Stroke>) {
        self.ui.painter().add(egui::Shape::convex_polygon(
            self.on_screen(points),
            fill,
            stroke.into(),
        ));
    }

    /// A curve that leaves `from` to the right, and reaches `to` from the left.
    pub fn wire(&self, from: Pos2, to: Pos2, stroke: impl Into<Stroke>) {
        let reach = Vec2::X * ((to.x - from.x).abs() * 0.5).max(16.0);
        let points = [from, from + reach, to - reach, to].map(|point| self.to_screen * point);
        let curve = egui::epaint::CubicBezierShape::from_points_stroke(
            points,
            false,
            Color32::TRANSPARENT,
            stroke.into(),
        );
        self.ui.painter().add(curve);
    }

    /// One line, cut short to fit `within`. Gives the room that it took.
    pub fn text(&self, within: Rect, align: Align2, text: &str, colour: Color32) -> Rect {
        // Sizes go in steps, so that zooming does not fill the font atlas.
        let font = FontId::proportional((TEXT_SIZE * self.zoom() * 2.0).round() / 2.0);
        let mut job = LayoutJob::simple_singleline(text.to_owned(), font, colour);
        job.wrap = TextWrapping::truncate_at_width(within.width().max(1.0) * self.zoom());
        let galley = self.ui.painter().layout_job(job);
        let place = align.align_size_within_rect(galley.size(), self.to_screen * within);
        self.ui.painter().galley(place.min, galley, colour);
        self.to_screen.inverse() * place
    }

    fn on_screen(&self, points: &[Pos2]) -> Vec<Pos2> {
        points.iter().map(|&point| self.to_screen * point).collect()
    }
}

fn offset(by: Vec2) -> TSTransform {
    TSTransform::from_translation(by)
}

fn fit(content: Rect, room: Rect, anchor: Align2) -> TSTransform {
    let scaling =
        (room.size() / content.size().max(Vec2::splat(1.0))).min_elem().clamp(SMALLEST_FIT, 1.0);
    let size = content.size() * scaling;
    let shown = Rect::from_center_size(room.center(), size.min(room.size()));
    TSTransform::new(
        anchor.align_size_within_rect(size, shown).min - content.min * scaling,
        scaling,
    )
}
