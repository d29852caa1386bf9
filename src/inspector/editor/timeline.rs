//! The page of clips: one clip's tracks to edit, and below it where each playing clip has got to.

use egui::{Align2, Color32, CursorIcon, Id, Rangef, Rect, Response, Stroke, Ui, Vec2, pos2, vec2};

use super::canvas::Canvas;
use super::edit_context::{EditContext, Item, Page};
use super::fields;
use super::marks::{Span, Track};
use super::rounding::{round_step, snap, ticks};
use crate::inspector::theme;

const LANE: f32 = 24.0;
const NAMES_WIDTH: f32 = 170.0;
const COLOURS: [Color32; 4] = [theme::SELECTED, theme::VIOLET, theme::RED, theme::GREEN];

pub fn show(ui: &mut Ui, id: Id, edit_context: &mut EditContext, open: Option<&str>) {
    let mut chosen = open.unwrap_or_default().to_owned();
    ui.horizontal(|ui| {
        ui.name_inputs("Clip", |ui| fields::pick(ui, &mut chosen, &edit_context.clip_names()));
        ui.weak(match open.map(|clip| edit_context.live.duration(clip)) {
            None => "Choose a clip, or click one that is playing.",
            Some(None) => "The running graph does not play this clip, so its length is not known.",
            Some(_) => "Drag a mark to move it. Double-click a track to add one.",
        });
    });
    let curves = open
        .and_then(|clip| edit_context.live.info.blueprint.clips.get(clip))
        .map_or(0, |clip| clip.curves.len());
    let lanes = open.map_or(0, |_| 6 + curves) + 1 + edit_context.live.trace.clips.len();
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.set_min_height(ui.available_height().max(LANE * lanes as f32));
        let canvas = Canvas::fixed(ui, id);
        let mut sheet =
            TimelinePage { top: canvas.background.rect.min.y + 2.0, canvas, edit_context };
        if let Some(clip) = open {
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
        let row = Rect::from_x_y_ranges(
            self.canvas.background.rect.x_range(),
            self.top..=self.top + LANE,
        );
        self.top += LANE;
        let (names, rect) =
            row.shrink2(vec2(10.0, 2.0)).split_left_right_at_x(row.min.x + NAMES_WIDTH);
        let names = names.with_max_x(names.max.x - 10.0);
        self.canvas.text(names, Align2::LEFT_CENTER, name, colour);
        (
            names,
            Lane { rect, duration: self.edit_context.live.duration(clip).unwrap_or(1.0).max(1e-3) },
        )
    }

    fn tracks(&mut self, clip: &str) {
        let (live, (_, ruler)) = (self.edit_context.live, self.row("seconds", theme::FAINT, clip));
        for tick in ticks(0.0, ruler.duration) {
            let at = Rect::from_center_size(
                pos2(ruler.x(tick), ruler.rect.center().y),
                vec2(60.0, LANE),
            );
            self.canvas.text(at, Align2::CENTER_CENTER, &tick.to_string(), theme::FAINT);
        }
        Track::ALL.into_iter().for_each(|track| self.track(clip, track));
        for (name, curve) in
            live.info.blueprint.clips.get(clip).into_iter().flat_map(|clip| &clip.curves)
        {
            let (_, lane) = self.row(&format!("curve {name}"), theme::TEXT, clip);
            self.canvas.rect(lane.rect, 2.0, theme::CARD, Stroke::NONE);
            self.curve(lane, curve.keys());
        }
        for playing in live.trace.clips.iter().filter(|playing| playing.clip == clip) {
            self.playhead(ruler.x(playing.time as f32), Rangef::new(ruler.rect.max.y, self.top));
        }
        self.top += LANE / 2.0;
    }

    fn track(&mut self, clip: &str, track: Track) {
        let (names, lane) =
            self.row(&format!("{track:?}").to_lowercase(), COLOURS[track as usize], clip);
        self.canvas.rect(lane.rect, 2.0, theme::CARD, Stroke::NONE);
        let strip = self.canvas.widget(lane.rect, track, &format!("{} track", track.noun()));
        let mut spans = self.edit_context.marks(clip, track);
        for (index, span) in spans.iter_mut().enumerate() {
            let item = Item::Mark(clip.into(), track, index);
            let extent = self.mark(lane, track, span, self.edit_context.is_selected(&item));
            let caption = lane.rect.with_min_x(extent.min.x + 8.0);
            self.canvas.text(caption, Align2::LEFT_CENTER, &span.name, theme::TEXT);
            if self.drag(lane, track, index, span) {
                self.edit_context.select(item);
            }
        }
        if let Some(pointer) = self.canvas.pointer().filter(|_| strip.double_clicked()) {
            let (name, from) =
                (spans.last().map_or(track.noun(), |last| &last.name).into(), lane.time(pointer.x));
            let to = if track == Track::Windows { lane.time(pointer.x + 80.0) } else { from };
            self.edit_context.select(Item::Mark(clip.into(), track, spans.len()));
            spans.push(Span { name, from, to });
        }
        self.edit_context.set_marks(clip, track, spans);
        if track.can_be_automatic() {
            let button = egui::Button::new("auto")
                .small()
                .selected(self.edit_context.is_automatic(clip, track));
            let response = self.canvas.ui.put(names.with_min_x(names.max.x - 44.0), button);
            let response = response.accessible_name(format!("automatic {}", track.noun()));
            if response.on_hover_text("On saving, one goes wherever a foot lands").clicked() {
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

    /// Lets a mark be moved, and a window be stretched by its ends. Says whether it was touched.
    fn drag(&self, lane: Lane, track: Track, index: usize, span: &mut Span) -> bool {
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
        let mut grips = whole;
        if track == Track::Windows {
            let [start, end] =
                [(extent.min.x, "start of "), (extent.max.x, "end of ")].map(|(x, part)| {
                    grip(Rect::from_x_y_ranges(x - 5.0..=x + 5.0, extent.y_range()), part)
                        .on_hover_cursor(CursorIcon::ResizeHorizontal)
                });
            span.from = held(&start).map_or(span.from, |x| lane.time(x.min(extent.max.x - 6.0)));
            span.to = held(&end).map_or(span.to, |x| lane.time(x.max(extent.min.x + 6.0)));
            grips |= start | end;
        }
        grips.clicked() || grips.drag_started()
    }

    fn curve(&self, lane: Lane, keys: &[[f32; 2]]) {
        let (Some(first), Some(last)) = (keys.first(), keys.last()) else { return };
        let (least, most) = keys
            .iter()
            .fold((0.0, 1e-6), |(least, most), key| (key[1].min(least), key[1].max(most)));
        let keys = [[0.0, first[1]]]
            .into_iter()
            .chain(keys.iter().copied())
            .chain([[lane.duration, last[1]]]);
        let heights = lane.rect.max.y - 2.0..=lane.rect.min.y + 2.0;
        let points = keys.map(|[time, value]| {
            pos2(lane.x(time), egui::remap(value, least..=most, heights.clone()))
        });
        self.canvas.line(&points.collect::<Vec<_>>(), (1.5, theme::TEXT));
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
            curves.for_each(|curve| self.curve(lane, curve.keys()));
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
