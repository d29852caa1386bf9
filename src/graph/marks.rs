//! Fires the notifies, sounds and windows that a clip crosses.
//!
//! A step covers the time it arrives at and not the one it leaves, so each crossing fires once
//! however steps fall. Only a clip's first step also covers the time it starts from.

use super::compiled::{Mark, Marked, Symbol, Timeline};
use super::time_range::TimeRange;
use super::{EventKind, GraphEvent};

/// One clip's movement in an update, and which of its marks may fire.
pub(super) struct Crossing {
    pub range: TimeRange,
    pub reverse: bool,
    pub from_start: bool,
    /// If not, nothing fires but the ends of the windows that are open.
    pub audible: bool,
    pub opens_windows: bool,
    /// The most marks that whole loops may fire.
    pub loop_marks: usize,
    pub sound_at_start: Symbol,
    pub sound_at_loop: Symbol,
    /// The template for the events.
    pub source: GraphEvent,
}

impl Crossing {
    #[inline]
    pub fn fire(&self, timeline: &Timeline, open: &mut u16, events: &mut Vec<GraphEvent>) {
        let mut firing = Firing { crossing: self, timeline, open, events };
        firing.sound(self.sound_at_start);
        if self.audible {
            firing.cross();
        } else {
            end_windows(timeline, std::mem::take(open), self.source, events);
        }
    }
}

/// A quick test that spares most steps a [`Crossing`].
#[inline]
pub(super) fn may_fire(timeline: &Timeline, range: TimeRange) -> bool {
    if timeline.marks.is_empty() {
        return !timeline.windows.is_empty();
    }
    let is_touched = |mark: &Mark| (mark.time - range.from) * (mark.time - range.to) <= 0.0;
    let touches = timeline.marks.iter().fold(false, |any, mark| any | is_touched(mark));
    touches || !timeline.windows.is_empty() || range.wraps != 0
}

#[inline]
pub(super) fn end_windows(
    timeline: &Timeline,
    open: u16,
    source: GraphEvent,
    events: &mut Vec<GraphEvent>,
) {
    let windows = timeline.windows.iter().enumerate().filter(|(index, _)| open >> index & 1 != 0);
    for (_, window) in windows {
        events.push(GraphEvent {
            kind: EventKind::WindowEnd,
            name: window.name,
            detail: timeline.name,
            ..source
        });
    }
}

struct Firing<'a> {
    crossing: &'a Crossing,
    timeline: &'a Timeline,
    open: &'a mut u16,
    events: &'a mut Vec<GraphEvent>,
}

impl Firing<'_> {
    fn cross(&mut self) {
        let Crossing { range, reverse, from_start, sound_at_loop, .. } = *self.crossing;
        // The clip may have started inside a window, or have just become leader or visible.
        for (index, window) in self.timeline.windows.iter().enumerate() {
            let (ahead, behind) =
                if reverse { (window.from, window.to) } else { (window.to, window.from) };
            let is_inside =
                (window.from < range.from && range.from < window.to) || range.from == behind;
            self.set_window(index, is_inside && range.from != ahead);
        }
        let duration = self.timeline.duration;
        let (start, end) = if reverse { (duration, 0.0) } else { (0.0, duration) };
        let (mut from, mut inclusive) = (range.from, from_start);
        let events_a_loop = self.timeline.marks.len() + usize::from(sound_at_loop != Symbol::EMPTY);
        // Every whole loop leaves the same windows open, so leaving some out keeps them paired.
        let most_loops = self.crossing.loop_marks.checked_div(events_a_loop).unwrap_or(0);
        let loops = range.wraps.unsigned_abs();
        for _ in 0..if loops <= most_loops as u64 { loops } else { loops.min(2) } {
            self.stretch(from, end, inclusive);
            self.sound(sound_at_loop);
            (from, inclusive) = (start, true);
        }
        self.stretch(from, range.to, inclusive);
    }

    #[inline]
    fn stretch(&mut self, from: f64, to: f64, inclusive: bool) {
        let marks = self.timeline.marks.iter();
        let (least, most) = if from < to { (from, to) } else { (to, from) };
        let crossed = marks.filter(|mark| {
            least <= mark.time && mark.time <= most && (inclusive || mark.time != from)
        });
        match self.crossing.reverse {
            false => crossed.for_each(|mark| self.mark(mark)),
            true => crossed.rev().for_each(|mark| self.mark(mark)),
        }
    }

    fn mark(&mut self, mark: &Mark) {
        match mark.what {
            Marked::Notify(name) => self.push(EventKind::Notify, name),
            Marked::Sound(name) => self.push(EventKind::Sound, name),
            Marked::WindowFrom(index) => self.set_window(index, !self.crossing.reverse),
            Marked::WindowTo(index) => self.set_window(index, self.crossing.reverse),
        }
    }

    fn set_window(&mut self, index: usize, open: bool) {
        if (*self.open >> index & 1 != 0) != open && (self.crossing.opens_windows || !open) {
            *self.open ^= 1 << index;
            let kind = if open { EventKind::WindowBegin } else { EventKind::WindowEnd };
            self.push(kind, self.timeline.windows[index].name);
        }
    }

    #[inline]
    fn sound(&mut self, sound: Symbol) {
        if sound != Symbol::EMPTY {
            self.push(EventKind::Sound, sound);
        }
    }

    fn push(&mut self, kind: EventKind, name: Symbol) {
        self.events.push(GraphEvent {
            kind,
            name,
            detail: self.timeline.name,
            ..self.crossing.source
        });
    }
}
