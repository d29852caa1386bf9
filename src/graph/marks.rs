//! Fires the notifies, sounds and windows that a clip crosses.
//!
//! A step covers the time it arrives at and not the one it leaves, so each crossing fires once
//! however steps fall. Only a clip's first step also covers the time it starts from.

use super::span::Span;
use super::{EventKind, Fired};
use crate::blueprint::compiled::{Mark, Marked, Symbol, Timeline};
use crate::limits;

pub(super) struct Crossing {
    pub span: Span,
    pub reverse: bool,
    pub from_start: bool,
    /// If not, nothing fires but the ends of the windows that are open.
    pub audible: bool,
    pub opens_windows: bool,
    pub sound_at_start: Symbol,
    pub sound_at_loop: Symbol,
    /// What its events have in common.
    pub source: Fired,
}

impl Crossing {
    #[inline]
    pub fn fire(&self, timeline: &Timeline, open: &mut u16, events: &mut Vec<Fired>) {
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
pub(super) fn may_fire(timeline: &Timeline, span: Span) -> bool {
    let is_touched = |mark: &Mark| (mark.time - span.from) * (mark.time - span.to) <= 0.0;
    let touches = timeline.marks.iter().fold(false, |any, mark| any | is_touched(mark));
    touches || !timeline.windows.is_empty() || (span.wraps != 0 && !timeline.marks.is_empty())
}

#[inline]
pub(super) fn end_windows(timeline: &Timeline, open: u16, source: Fired, events: &mut Vec<Fired>) {
    let windows = timeline.windows.iter().enumerate().filter(|(index, _)| open >> index & 1 != 0);
    for (_, window) in windows {
        events.push(Fired {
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
    events: &'a mut Vec<Fired>,
}

impl Firing<'_> {
    fn cross(&mut self) {
        let Crossing { span, reverse, from_start, sound_at_loop, .. } = *self.crossing;
        // It may have started inside a window, or only now be leading or visible.
        for (index, window) in self.timeline.windows.iter().enumerate() {
            let (ahead, behind) =
                if reverse { (window.from, window.to) } else { (window.to, window.from) };
            let is_inside =
                (window.from < span.from && span.from < window.to) || span.from == behind;
            self.set_window(index, is_inside && span.from != ahead);
        }
        let duration = self.timeline.duration;
        let (start, end) = if reverse { (duration, 0.0) } else { (0.0, duration) };
        let (mut from, mut inclusive) = (span.from, from_start);
        for _ in 0..span.wraps.unsigned_abs().min(limits::LOOPS_A_STEP as u64) {
            self.stretch(from, end, inclusive);
            self.sound(sound_at_loop);
            (from, inclusive) = (start, true);
        }
        self.stretch(from, span.to, inclusive);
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
        self.events.push(Fired { kind, name, detail: self.timeline.name, ..self.crossing.source });
    }
}
