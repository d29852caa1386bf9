//! The lanes of a clip's curves, where keys are dragged, added and drawn freehand.

use egui::{Align2, Button, CursorIcon, Pos2, Rangef, Rect, Stroke, pos2, remap, vec2};

use super::{Lane, TimelinePage};
use crate::blueprint::{ClipCurve, Measure};
use crate::inspector::editor::edit_context::Item;
use crate::inspector::editor::forms::ClipPart;
use crate::inspector::editor::joints::nameable;
use crate::inspector::editor::references::fresh_name;
use crate::inspector::editor::rounding::{round_step, snap};
use crate::inspector::theme;

pub const HEIGHT: f32 = 64.0;
/// How far a curve may move when keys are left out, as a share of its range of values.
const TOLERANCE: f32 = 0.02;

type Keys = Vec<[f32; 2]>;

/// What is kept while the pointer is down on a curve.
#[derive(Clone, Default)]
struct Gesture {
    /// The values at the lane's edges, which must not change under the pointer.
    range: [f32; 2],
    /// What has been drawn, in order of time.
    stroke: Keys,
    /// The time that was drawn at last.
    last: Option<f32>,
}

/// The values that a lane spans. A curve that is drawn by hand has room from 0 to 1 at least.
pub fn range_of(keys: &[[f32; 2]], is_measured: bool) -> Rangef {
    let start = Rangef::new(0.0, if is_measured { 1e-6 } else { 1.0 });
    keys.iter().fold(start, |range, key| Rangef::new(key[1].min(range.min), key[1].max(range.max)))
}

/// The fewest of `keys` that stay near them all, by Douglas and Peucker's method.
pub fn simplified(keys: &[[f32; 2]], range: f32) -> Keys {
    let mut is_kept = vec![false; keys.len()];
    let mut pending = Vec::from_iter(keys.len().checked_sub(1).map(|last| (0, last)));
    while let Some((first, last)) = pending.pop() {
        (is_kept[first], is_kept[last]) = (true, true);
        let error = |index: usize| {
            (keys[index][1] - value_at(&[keys[first], keys[last]], keys[index][0])).abs()
        };
        let worst = (first + 1..last).max_by(|&a, &b| error(a).total_cmp(&error(b)));
        if let Some(worst) = worst.filter(|&worst| error(worst) > TOLERANCE * range) {
            pending.extend([(first, worst), (worst, last)]);
        }
    }
    keys.iter().zip(is_kept).filter_map(|(key, is_kept)| is_kept.then_some(*key)).collect()
}

fn value_at(keys: &[[f32; 2]], time: f32) -> f32 {
    let next = keys.partition_point(|key| key[0] <= time);
    match (next.checked_sub(1).map(|before| keys[before]), keys.get(next)) {
        (Some(from), Some(to)) if from[0] < to[0] => remap(time, from[0]..=to[0], from[1]..=to[1]),
        (from, to) => from.or(to.copied()).map_or(0.0, |key| key[1]),
    }
}

impl Lane {
    /// From the bottom to the top.
    fn heights(self) -> std::ops::RangeInclusive<f32> {
        let margin = self.rect.height() * 0.1;
        self.rect.max.y - margin..=self.rect.min.y + margin
    }

    fn point(self, [time, value]: [f32; 2], range: Rangef) -> Pos2 {
        // Halves keep the span of extreme values finite.
        let y = remap(value / 2.0, range.min / 2.0..=range.max / 2.0, self.heights());
        pos2(self.x(time), self.rect.y_range().clamp(y))
    }

    /// In round numbers. Inside the lane, the value stays within `range`.
    fn key(self, at: Pos2, range: Rangef) -> [f32; 2] {
        let value = remap(at.y, self.heights(), range);
        let value = if self.rect.y_range().contains(at.y) { range.clamp(value) } else { value };
        let value = snap(value, round_step(range.span(), 100.0));
        [self.time(at.x), if value.is_finite() { value } else { 0.0 }]
    }
}

impl TimelinePage<'_, '_> {
    pub(super) fn curves(&mut self, clip: &str) {
        let curves = self.edit_context.blueprint.clips.get(clip).map(|own| own.curves.clone());
        for (name, mut curve) in curves.unwrap_or_default() {
            self.curve(clip, &name, &mut curve);
            self.edit_context.blueprint.clips[clip].curves[&name] = curve;
        }
    }

    fn curve(&mut self, clip: &str, name: &str, curve: &mut ClipCurve) {
        let own = ClipPart::Curve(name.into());
        let is_selected = matches!(&self.edit_context.place.selected,
            Some(Item::Clip(_, ClipPart::Curve(it) | ClipPart::Key(it, _))) if it == name);
        let colour = if is_selected { theme::SELECTED } else { theme::TEXT };
        let (names, lane) = self.row_of_height(HEIGHT, name, colour, clip);
        self.canvas.rect(lane.rect, 2.0, theme::CARD, Stroke::NONE);
        let title = self.canvas.widget(names, ("curve", name), &format!("curve {name}"));
        let strip = self.canvas.widget(lane.rect, ("lane", name), &format!("lane of {name}"));
        if title.clicked() || strip.clicked() || strip.drag_started() {
            self.edit_context.select(Item::Clip(clip.into(), own));
        }
        let ClipCurve::Keys(keys) = curve else {
            let keys = self.edit_context.measured_curve(clip, name);
            return self.describe(names, lane, keys, range_of(keys, true));
        };
        let strip = strip.on_hover_cursor(CursorIcon::Crosshair);
        let gesture = self.canvas.ui.data_mut(|data| data.remove_temp::<Gesture>(strip.id));
        let mut gesture = gesture.unwrap_or_else(|| {
            let range = range_of(keys, false);
            Gesture { range: [range.min, range.max], ..Gesture::default() }
        });
        let range = Rangef::new(gesture.range[0], gesture.range[1]);
        self.describe(names, lane, keys, range);
        let is_held = self.keys(clip, name, lane, keys, range);
        if let Some(at) = self.canvas.pointer().filter(|_| strip.double_clicked()) {
            let key = lane.key(at, range);
            let index = keys.partition_point(|other| other[0] <= key[0]);
            keys.insert(index, key);
            self.edit_context.select(Item::Clip(clip.into(), ClipPart::Key(name.into(), index)));
            self.edit_context.preview.scrub(key[0]);
        }
        if strip.dragged() {
            let start = self
                .canvas
                .ui
                .input(|input| input.pointer.press_origin())
                .filter(|_| gesture.last.is_none());
            for at in start.into_iter().chain(self.canvas.pointer()) {
                gesture.draw(lane.key(lane.rect.clamp(at), range));
            }
            gesture.last.into_iter().for_each(|time| self.edit_context.preview.scrub(time));
            let points: Vec<Pos2> =
                gesture.stroke.iter().map(|&key| lane.point(key, range)).collect();
            self.canvas.line(&points, (2.0, theme::SELECTED));
        } else if let [first, .., last] = gesture.stroke[..] {
            let (start, end) = (
                keys.partition_point(|key| key[0] < first[0]),
                keys.partition_point(|key| key[0] <= last[0]),
            );
            keys.splice(start..end.max(start), simplified(&gesture.stroke, range.span()));
        }
        if is_held || strip.dragged() {
            self.canvas.ui.data_mut(|data| data.insert_temp(strip.id, gesture));
        }
    }

    /// Lets each key be dragged between its neighbours. Says whether one is held.
    fn keys(&mut self, clip: &str, name: &str, lane: Lane, keys: &mut Keys, range: Rangef) -> bool {
        let mut is_held = false;
        for index in 0..keys.len() {
            let (at, item) = (
                lane.point(keys[index], range),
                Item::Clip(clip.into(), ClipPart::Key(name.into(), index)),
            );
            let colour =
                if self.edit_context.is_selected(&item) { theme::SELECTED } else { theme::TEXT };
            self.canvas.circle(at, 3.5, colour, Stroke::NONE);
            let rect = Rect::from_center_size(at, vec2(10.0, 10.0));
            let grip =
                self.canvas.widget(rect, ("key", name, index), &format!("key {index} of {name}"));
            let grip = grip.on_hover_cursor(CursorIcon::Grab);
            if let Some(pointer) = self.canvas.pointer().filter(|_| grip.dragged()) {
                let [time, value] = lane.key(pointer, range);
                let earliest = index.checked_sub(1).map_or(0.0, |before| keys[before][0]);
                let latest = keys.get(index + 1).map_or(lane.duration, |next| next[0]);
                keys[index] = [time.min(latest).max(earliest), value];
                is_held = true;
            }
            if grip.clicked() || grip.dragged() {
                self.edit_context.select(item);
                self.edit_context.preview.scrub(keys[index][0]);
            }
        }
        is_held
    }

    /// Draws a curve with its range, and its value at the playhead.
    fn describe(&self, names: Rect, lane: Lane, keys: &[[f32; 2]], range: Rangef) {
        let value = value_at(keys, self.edit_context.preview.time);
        let texts = [
            (Align2::RIGHT_TOP, range.max, theme::FAINT),
            (Align2::RIGHT_BOTTOM, range.min, theme::FAINT),
            (Align2::LEFT_BOTTOM, value, theme::LIT),
        ];
        for (align, number, colour) in texts {
            self.canvas.text(names, align, &format!("{number:.2}"), colour);
        }
        self.plot(lane, keys, range);
    }

    pub(super) fn plot(&self, lane: Lane, keys: &[[f32; 2]], range: Rangef) {
        let (Some(first), Some(last)) = (keys.first(), keys.last()) else { return };
        let keys = [[0.0, first[1]]]
            .into_iter()
            .chain(keys.iter().copied())
            .chain([[lane.duration, last[1]]]);
        self.canvas
            .line(&keys.map(|key| lane.point(key, range)).collect::<Vec<_>>(), (1.5, theme::TEXT));
    }

    pub(super) fn new_curve_buttons(&mut self, clip: &str) {
        let (_, lane) = self.row("new curve", theme::FAINT, clip);
        let rig = self.edit_context.live.asset.rig();
        let joint = nameable(rig).last().map_or("", |joint| rig.name(joint));
        let choices = [
            (
                "Draw a curve",
                "Drag across its lane to draw, or double-click to add a key",
                ClipCurve::Keys(vec![[0.0, 0.0]]),
            ),
            (
                "Follow a joint",
                "Measures a joint's height, speed or contact",
                ClipCurve::motion(joint, Measure::Speed),
            ),
        ];
        for (index, (label, hint, curve)) in choices.into_iter().enumerate() {
            let rect = Rect::from_min_size(
                lane.rect.min + vec2(106.0 * index as f32, 0.0),
                vec2(100.0, 20.0),
            );
            if self.canvas.ui.put(rect, Button::new(label).small()).on_hover_text(hint).clicked() {
                let curves =
                    &mut self.edit_context.blueprint.clips.entry(clip.into()).or_default().curves;
                let name = fresh_name("curve", |name| curves.contains_key(name));
                curves.insert(name.clone(), curve);
                self.edit_context.select(Item::Clip(clip.into(), ClipPart::Curve(name)));
            }
        }
    }
}

impl Gesture {
    /// Draws on to a key, over whatever was drawn between it and the last.
    fn draw(&mut self, key: [f32; 2]) {
        let last = self.last.replace(key[0]).unwrap_or(key[0]);
        let passed = last.min(key[0])..=last.max(key[0]);
        self.stroke
            .retain(|&[time, _]| time != key[0] && (time == last || !passed.contains(&time)));
        self.stroke.insert(self.stroke.partition_point(|other| other[0] < key[0]), key);
    }
}
