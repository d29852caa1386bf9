//! The curves of a `.blockyanim`, turned into tracks that span the whole clip.
//!
//! Positions and stretches are cubic between keys, so they carry over exactly. An eased rotation
//! is not, and is sampled.

use glam::{Quat, Vec3};

use super::schema::{Components, Key};
use crate::asset::{Interpolation, Key as _, Track, Values};

pub(super) const FRAMES_A_SECOND: f32 = 60.0;
/// The most samples between two eased keys, which are otherwise sampled at every frame.
pub(super) const EASE_SAMPLES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Timing {
    /// In frames.
    pub duration: f32,
    pub looping: bool,
}

#[derive(Clone, Copy)]
struct Point<T> {
    frame: f32,
    value: T,
    smooth: bool,
}

/// The part of a clip between two keys, which may lie beyond its ends.
struct Span<T> {
    from: Point<T>,
    to: Point<T>,
    /// The values that shape a smooth curve: before `from`, and after `to`.
    neighbours: [T; 2],
    /// The frames of it that lie within the clip.
    start: f32,
    end: f32,
}

impl<T> Span<T> {
    fn length(&self) -> f32 {
        (self.to.frame - self.from.frame).max(1e-6)
    }

    fn fraction(&self, frame: f32) -> f32 {
        ((frame - self.from.frame) / self.length()).clamp(0.0, 1.0)
    }
}

/// Spans that cover the clip end to end. There is at least one key, and so at least one span.
fn spans<T: Copy>(
    keys: &[Key<Components>],
    Timing { duration, looping }: Timing,
    value: impl Fn(Components) -> T,
) -> Vec<Span<T>> {
    let point = |key: &Key<Components>| Point {
        frame: key.time,
        value: value(key.delta),
        smooth: key.interpolation_type.as_deref() == Some("smooth"),
    };
    let mut points: Vec<_> = keys.iter().map(point).collect();
    points.sort_by(|a, b| a.frame.total_cmp(&b.frame));
    let last = points.len() - 1;
    let (before, after) = if looping && last >= 2 { (last - 1, 1) } else { (0, last) };
    let between = |from: usize, to: usize, shifts: [f32; 2]| {
        let neighbours =
            [from.checked_sub(1).unwrap_or(before), if to < last { to + 1 } else { after }];
        let shifted = |key: usize, by| Point { frame: points[key].frame + by, ..points[key] };
        let (from, to) = (shifted(from, shifts[0]), shifted(to, shifts[1]));
        let (start, end) = (from.frame.max(0.0), to.frame.min(duration));
        Span { from, to, neighbours: neighbours.map(|key| points[key].value), start, end }
    };
    let hold = |key: usize, start: f32, end: f32| {
        let point = Point { smooth: false, ..points[key] };
        let (start, end) = (start.max(0.0), end.min(duration));
        Span { from: point, to: point, neighbours: [point.value; 2], start, end }
    };
    let (first_frame, last_frame) = (points[0].frame, points[last].frame);
    let (head, tail) = if looping && last > 0 && last_frame - first_frame < duration {
        (between(last, 0, [-duration, 0.0]), between(last, 0, [0.0, duration]))
    } else {
        (hold(0, 0.0, first_frame), hold(last, last_frame, duration))
    };
    let inner = (0..last).map(|key| between(key, key + 1, [0.0; 2]));
    let mut spans: Vec<_> = [head].into_iter().chain(inner).chain([tail]).collect();
    spans.retain(|span| span.start < span.end);
    if spans.is_empty() { vec![hold(0, 0.0, 0.0)] } else { spans }
}

/// The value at `frame`, and its rate a second.
fn cubic(span: &Span<Vec3>, frame: f32) -> (Vec3, Vec3) {
    let (from, to, [before, after]) = (span.from.value, span.to.value, span.neighbours);
    let (t, step) = (span.fraction(frame), to - from);
    let smooth = span.from.smooth || span.to.smooth;
    let (leaving, arriving) =
        if smooth { ((to - before) * 0.5, (after - from) * 0.5) } else { (step, step) };
    let (square, cube) = (3.0 * step - 2.0 * leaving - arriving, leaving + arriving - 2.0 * step);
    let slope = leaving + t * (2.0 * square + 3.0 * t * cube);
    (from + t * (leaving + t * (square + t * cube)), slope * (FRAMES_A_SECOND / span.length()))
}

/// A position or stretch track.
pub(super) fn vectors(
    node: usize,
    keys: &[Key<Components>],
    timing: Timing,
    value: impl Fn(Components) -> Vec3,
    channel: fn(Vec<Vec3>) -> Values,
) -> Track {
    let (mut times, mut values) = (Vec::new(), Vec::new());
    for span in spans(keys, timing, value) {
        let ((start, leaving), (end, arriving)) =
            (cubic(&span, span.start), cubic(&span, span.end));
        let joins = values.len() >= 3 && start.abs_diff_eq(values[values.len() - 2], 1e-4);
        if joins {
            values.pop();
            values.push(leaving);
        } else {
            times.push(span.start / FRAMES_A_SECOND);
            values.extend([Vec3::ZERO, start, leaving]);
        }
        times.push(span.end / FRAMES_A_SECOND);
        values.extend([arriving, end, Vec3::ZERO]);
    }
    Track::new(node, Interpolation::Cubic, times, channel(values))
}

fn ease(t: f32) -> f32 {
    let s = 1.0 - t;
    let (early, late, end) = (s * s * t, s * t * t, t * t * t);
    (0.15 * early + 5.7 * late + end) / (2.0 * s * s * s + 3.0 * early + 6.0 * late + end)
}

/// An orientation track.
pub(super) fn rotations(
    node: usize,
    keys: &[Key<Components>],
    timing: Timing,
    rest: Quat,
) -> Track {
    let (mut times, mut values) = (Vec::new(), Vec::<Quat>::new());
    for span in spans(keys, timing, |delta| rest * delta.rotation()) {
        let (eased, frames) = (span.from.smooth && span.to.smooth, span.end - span.start);
        let steps = if eased { (frames.ceil() as usize).clamp(1, EASE_SAMPLES) } else { 1 };
        for step in 0..=steps {
            let frame = (span.start + frames * step as f32 / steps as f32).min(span.end);
            let t = span.fraction(frame);
            let value = span.from.value.interpolate(span.to.value, if eased { ease(t) } else { t });
            if step > 0 || !values.last().is_some_and(|last| last.abs_diff_eq(value, 1e-5)) {
                times.push(frame / FRAMES_A_SECOND);
                values.push(value);
            }
        }
    }
    Track::new(node, Interpolation::Linear, times, Values::Rotation(values))
}
