//! The page of clips: one clip's tracks and curves to edit while it previews on the character, and
//! below them where each playing clip has got to.

mod curves;
mod transport;

use egui::{Align2, Color32, CursorIcon, Id, Rangef, Rect, Response, Stroke, Ui, Vec2, pos2, vec2};

use super::canvas::Canvas;
use super::edit_context::{EditContext, Item, Page};
use super::fields;
use super::marks::{Span, Track};
use super::rounding::{round_step, snap, ticks};
use crate::inspector::theme;
pub use curves::simplified;

const LANE: f32 = 24.0;
const NAMES_WIDTH: f32 = 170.0;
const COLOURS: [Color32; 4] = [theme::SELECTED, theme::VIOLET, theme::RED, theme::GREEN];

pub fn show(ui: &mut Ui, id: Id, edit_context: &mut EditContext, open: Option<&str>) {
    let mut chosen = open.unwrap_or_default().to_owned();
    ui.horizontal(|ui| {
        ui.name_inputs("Clip", |ui| fields::pick(ui, &mut chosen, &edit_context.clip_names()));
        match open {
            Some(clip) => transport::show(ui, edit_context, clip),
            None => drop(ui.weak("Choose any clip to preview it, or click one that is playing.")),
        }
    });
    let curves = open
        .and_then(|clip| edit_context.blueprint.clips.get(clip))
        .map_or(0, |clip| clip.curves.len());
    let lanes = open.map_or(0, |_| 7) + 1 + edit_context.live.trace.clips.len();
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.set_min_height(
            ui.available_height().max(LANE * lanes as f32 + curves::HEIGHT * curves as f32),
        );
        let canvas = Canvas::fixed(ui, id);
        if canvas.background.clicked() {
            edit_context.place.selected = None;
        }
        let mut sheet =
            TimelinePage { top: canvas.background.rect.min.y + 2.0, canvas, edit_context };
        if let Some(clip) = open.filter(|clip| sheet.edit_context.duration(clip).is_some()) {
            sheet.tracks(clip);
        }
        if let Some(clicked) = sheet.playing() {
            chosen = clicked;
        }
    });
    if chosen != open.unwrap_or_default() {
        edit_context.place.open(Page::Clips(Some(chosen)));
    }
}

impl EditContext<'_> {
    /// A clip's length in seconds. That of an unused one is known once the model has been read.
    pub fn duration(&self, clip: &str) -> Option<f32> {
        let entry = self.blueprint.clips.get(clip);
        let name = entry.and_then(|entry| entry.animation.as_deref()).unwrap_or(clip);
        let animations = &self.live.info.animations;
        let by_index = name.strip_prefix('#').and_then(|index| index.parse().ok());
        let index = by_index.or_else(|| animations.iter().position(|own| own.name == name))?;
        let stored = animations.get(index).and_then(|own| own.clips.first());
        let stored = stored.map(|&clip| self.live.asset.own_clip(clip).duration());
        stored
            .or(self.checker.findings.durations.get(index).copied())
            .or(self.preview.duration(clip))
    }
}

/// A strip that stands for the length of a clip.
#[derive(Clone, Copy)]
struct Lane {
    rect: Rect,
    duration: f32,
}

impl Lane {
    fn x(self, time: f32) -> f32 {
        egui::remap_clamp(time, 0.0..=self.duration, self.rect.x_range())
    }

    /// In round numbers.
    fn time(self, x: f32) -> f32 {
        let time = egui::remap(x, self.rect.x_range(), 0.0..=self.duration);
        snap(time, round_step(self.duration, 400.0)).clamp(0.0, self.duration)
    }

    fn extent(self, span: &Span) -> Rect {
        Rect::from_x_y_ranges(
            self.x(span.from)..=self.x(span.to.max(span.from)),
            self.rect.y_range(),
        )
    }
}

struct TimelinePage<'a, 'd> {
    canvas: Canvas,
    edit_context: &'a mut EditContext<'d>,
    /// Of the next lane.
    top: f32,
}

impl TimelinePage<'_, '_> {
    /// Starts a row, and gives the room for its name and its lane.
    fn row(&mut self, name: &str, colour: Color32, clip: &str) -> (Rect, Lane) {
        self.row_of_height(LANE, name, colour, clip)
    }

    fn row_of_height(
        &mut self,
        height: f32,
        name: &str,
        colour: Color32,
        clip: &str,
    ) -> (Rect, Lane) {
        let row = Rect::from_x_y_ranges(
            self.canvas.background.rect.x_range(),
            self.top..=self.top + height,
        );
        self.top += height;
        let (names, rect) =
            row.shrink2(vec2(10.0, 2.0)).split_left_right_at_x(row.min.x + NAMES_WIDTH);
        let names = names.with_max_x(names.max.x - 10.0);
        self.canvas.text(names, Align2::LEFT_CENTER, name, colour);
        (names, Lane { rect, duration: self.edit_context.duration(clip).unwrap_or(1.0).max(1e-3) })
    }

    fn tracks(&mut self, clip: &str) {
        let (live, ruler) = (self.edit_context.live, self.ruler(clip));
        Track::ALL.into_iter().for_each(|track| self.track(clip, track));
        self.curves(clip);
        let heights = Rangef::new(ruler.rect.max.y, self.top);
        for playing in live.trace.clips.iter().filter(|playing| playing.clip == clip) {
            self.playhead(ruler.x(playing.time as f32), heights);
        }
        if self.edit_context.preview.is_on {
            let x = ruler.x(self.edit_context.preview.time);
            let head = [vec2(-5.0, -7.0), vec2(5.0, -7.0), Vec2::ZERO]
                .map(|arm| pos2(x, heights.min) + arm);
            self.canvas.polygon(&head, theme::TEXT, Stroke::NONE);
            self.canvas.line(&[pos2(x, heights.min), pos2(x, heights.max)], (1.0, theme::TEXT));
        }
        self.new_curve_buttons(clip);
        self.top += LANE / 2.0;
    }

    /// The row of times, which scrubs the preview.
    fn ruler(&mut self, clip: &str) -> Lane {
        let (_, ruler) = self.row("seconds", theme::FAINT, clip);
        self.canvas.rect(ruler.rect, 2.0, theme::HEADER, Stroke::NONE);
        for tick in ticks(0.0, ruler.duration) {
            let (x, rect) = (ruler.x(tick), ruler.rect);
            self.canvas
                .line(&[pos2(x, rect.max.y - 5.0), pos2(x, rect.max.y)], (1.0, theme::FAINT));
            if x + 24.0 < rect.max.x {
                self.canvas.text(
                    rect.with_min_x(x + 3.0),
                    Align2::LEFT_CENTER,
                    &tick.to_string(),
                    theme::FAINT,
                );
            }
        }
        let grip = self.canvas.widget(ruler.rect.expand2(vec2(8.0, 2.0)), "ruler", "Ruler");
        let grip = grip.on_hover_cursor(CursorIcon::ResizeHorizontal);
        if let Some(pointer) = grip.interact_pointer_pos() {
            self.edit_context.preview.scrub(ruler.time(pointer.x));
        }
        ruler
    }

    /// A small button at the right of a row's name. `slot` counts from the right.
    fn button(&mut self, names: Rect, slot: f32, button: egui::Button) -> Response {
        let right = names.max.x - slot * 26.0;
        let width = if slot == 0.0 { 20.0 } else { 44.0 };
        let rect =
            Rect::from_center_size(pos2(right - width / 2.0, names.center().y), vec2(width, 18.0));
        self.canvas.ui.put(rect, button.small().wrap_mode(egui::TextWrapMode::Extend))
    }

    fn track(&mut self, clip: &str, track: Track) {
        let (names, lane) = self.row(track.key(), COLOURS[track as usize], clip);
        self.canvas.rect(lane.rect, 2.0, theme::CARD, Stroke::NONE);
        let strip = self.canvas.widget(lane.rect, track, &format!("{} track", track.noun()));
        let mut spans = self.edit_context.marks(clip, track);
        for (index, span) in spans.iter_mut().enumerate() {
            let item = Item::Mark(clip.into(), track, index);
            let extent = self.mark(lane, track, span, self.edit_context.is_selected(&item));
            let caption = lane.rect.with_min_x(extent.min.x + 8.0);
            self.canvas.text(caption, Align2::LEFT_CENTER, &span.name, theme::TEXT);
            if let Some(time) = self.drag(lane, track, index, span) {
                self.edit_context.select(item);
                self.edit_context.preview.scrub(time);
            }
        }
        let add = self
            .button(names, 0.0, egui::Button::new("+"))
            .accessible_name(format!("Add {}", track.noun()));
        let at_playhead = add
            .on_hover_text("Adds one at the playhead. So does a double click on the track.")
            .clicked();
        let x = self.canvas.pointer().filter(|_| strip.double_clicked()).map(|at| at.x);
        if let Some(x) = x.or(at_playhead.then(|| lane.x(self.edit_context.preview.time))) {
            let name = spans.last().map_or(track.noun(), |last| &last.name).into();
            let (from, to) = match track {
                Track::Windows => (lane.time(x.min(lane.rect.max.x - 12.0)), lane.time(x + 80.0)),
                _ => (lane.time(x), lane.time(x)),
            };
            self.edit_context.select(Item::Mark(clip.into(), track, spans.len()));
            self.edit_context.preview.scrub(from);
            spans.push(Span { name, from, to });
        }
        self.edit_context.set_marks(clip, track, spans);
        if track.can_be_automatic() {
            let button =
                egui::Button::new("auto").selected(self.edit_context.is_automatic(clip, track));
            let response = self.button(names, 1.0, button);
            let response = response.accessible_name(format!("automatic {}", track.noun()));
            if response.on_hover_text("Puts one wherever a foot lands").clicked() {
                self.edit_context.make_automatic(clip, track);
            }
        }
    }

    fn mark(&self, lane: Lane, track: Track, span: &Span, is_selected: bool) -> Rect {
        let (extent, colour) = (lane.extent(span), COLOURS[track as usize]);
        let outline = if is_selected { Stroke::new(2.0, theme::TEXT) } else { Stroke::NONE };
        if track == Track::Windows {
            self.canvas.rect(
                extent.expand2(vec2(1.0, -1.0)),
                2.0,
                colour.gamma_multiply(0.5),
                outline,
            );
        } else {
            let corners =
                [-Vec2::Y, Vec2::X, Vec2::Y, -Vec2::X].map(|arm| extent.center() + arm * 6.0);
            self.canvas.polygon(&corners, colour, outline);
        }
        extent
    }

    /// Lets a mark be moved, and a window be stretched by its ends. Gives the time of the part
    /// that is being touched.
    fn drag(&self, lane: Lane, track: Track, index: usize, span: &mut Span) -> Option<f32> {
        let (extent, name) = (lane.extent(span), format!("{} {}", track.noun(), span.name));
        let grip = |rect: Rect, part: &str| {
            self.canvas.widget(rect, (track, index, part), &format!("{part}{name}"))
        };
        let held =
            |grip: &Response| self.canvas.pointer().filter(|_| grip.dragged()).map(|at| at.x);
        let whole = grip(extent.expand2(vec2(7.0, 0.0)), "").on_hover_cursor(CursorIcon::Grab);
        if let Some(x) = held(&whole) {
            let (length, last) = (span.to - span.from, lane.rect.max.x - extent.width());
            span.from = lane.time((x - extent.width() / 2.0).min(last));
            span.to = snap(span.from + length, 1e-4).min(lane.duration);
        }
        let touched = |grip: &Response, time| (grip.clicked() || grip.dragged()).then_some(time);
        if track == Track::Windows {
            let [start, end] =
                [(extent.min.x, "start of "), (extent.max.x, "end of ")].map(|(x, part)| {
                    grip(Rect::from_x_y_ranges(x - 5.0..=x + 5.0, extent.y_range()), part)
                        .on_hover_cursor(CursorIcon::ResizeHorizontal)
                });
            span.from = held(&start).map_or(span.from, |x| lane.time(x.min(extent.max.x - 6.0)));
            span.to = held(&end).map_or(span.to, |x| lane.time(x.max(extent.min.x + 6.0)));
            return touched(&end, span.to).or(touched(&(start | whole), span.from));
        }
        touched(&whole, span.from)
    }

    fn playhead(&self, x: f32, heights: Rangef) {
        self.canvas.line(&[pos2(x, heights.min), pos2(x, heights.max)], (2.0, theme::LIT));
    }

    /// Gives the clip that was clicked.
    fn playing(&mut self) -> Option<String> {
        let (live, mut clicked) = (self.edit_context.live, None);
        self.row("playing", theme::FAINT, "");
        for (index, playing) in live.trace.clips.iter().enumerate() {
            let (names, lane) = self.row(
                playing.clip,
                if playing.visible { theme::TEXT } else { theme::FAINT },
                playing.clip,
            );
            let weight = if playing.visible { playing.weight } else { 0.0 };
            self.canvas.rect(
                lane.rect,
                2.0,
                theme::CARD.lerp_to_gamma(theme::LIT_FILL, weight * 0.6),
                Stroke::NONE,
            );
            for track in Track::ALL {
                for span in self.edit_context.marks(playing.clip, track) {
                    self.mark(lane, track, &span, false);
                }
            }
            let curves = live
                .info
                .blueprint
                .clips
                .get(playing.clip)
                .into_iter()
                .flat_map(|clip| clip.curves.values());
            curves.for_each(|curve| {
                self.plot(lane, curve.keys(), curves::range_of(curve.keys(), true))
            });
            self.playhead(lane.x(playing.time as f32), lane.rect.y_range());
            let covered = if playing.visible { "" } else { "covered · " };
            let note = format!(
                "{covered}{:.2} of {:.2} s · ×{:.2}",
                playing.time, lane.duration, playing.weight
            );
            self.canvas.text(
                lane.rect.shrink2(vec2(6.0, 0.0)),
                Align2::RIGHT_CENTER,
                &note,
                theme::FAINT,
            );
            if self
                .canvas
                .widget(names | lane.rect, ("playing", index), &format!("playing {}", playing.clip))
                .clicked()
            {
                clicked = Some(playing.clip.to_owned());
            }
        }
        clicked
    }
}
