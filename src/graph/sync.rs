//! Keeps one clip in step with another.
//!
//! Two clips are compared in *beats*: the stretches between the markers that they share, or with
//! none, the whole clip. A follower goes as many beats as its leader, and so can never jump. If it
//! is not at the leader's place, as when a clip with other markers led before, it closes the gap by
//! playing up to half again as fast, or half as fast.

use super::span::Span;
use crate::blueprint::compiled::{Beat, Marker, Timeline};

/// The share of a step's movement that may go to catching up.
const CATCH_UP: f64 = 0.5;

/// A leader's step, measured once for all who follow it.
pub(super) struct Lead<'a> {
    clip: &'a Timeline,
    span: Span,
    /// For followers that share none of its markers, and for those that share all.
    by_length: Progress,
    by_markers: Progress,
}

/// A step within one beat, in shares of that beat.
#[derive(Clone, Copy)]
struct Progress {
    /// NaN if the step leaves the beat.
    reached: f64,
    moved: f64,
    names: u32,
}

impl Progress {
    #[inline(always)]
    fn new(beat: Beat, span: Span) -> Self {
        let is_within = (span.wraps == 0) & (beat.start <= span.to) & (span.to < beat.end);
        let length = if is_within { beat.end - beat.start } else { f64::NAN };
        let (reached, moved) = ((span.to - beat.start) / length, (span.to - span.from) / length);
        Self { reached, moved, names: beat.names }
    }
}

impl<'a> Lead<'a> {
    #[inline(always)]
    pub fn new(clip: &'a Timeline, span: Span) -> Self {
        let by_length = Progress::new(clip.whole(), span);
        let by_markers = match clip.marker_names {
            0 => by_length,
            _ => Progress::new(clip.beat_at(span.from), span),
        };
        Self { clip, span, by_length, by_markers }
    }

    /// Moves on a span of `follower` that has gone nowhere yet.
    #[inline(always)]
    pub fn follow(&self, follower: &Timeline, span: &mut Span, looping: bool) {
        let time = span.from;
        let (beat, progress) = match self.clip.marker_names & follower.marker_names {
            0 => (follower.whole(), self.by_length),
            _ if self.clip.marker_names == follower.marker_names => {
                (follower.beat_at(time), self.by_markers)
            }
            _ => return follow_across_beats(self.clip, self.span, follower, span, looping),
        };
        // Most steps keep both clips in step within one beat, which is simple proportion.
        let length = beat.end - beat.start;
        let (target, moved) = (beat.start + progress.reached * length, progress.moved * length);
        if beat.names == progress.names && (target - time - moved).abs() <= CATCH_UP * moved.abs() {
            return span.go_to(target, follower.duration, looping);
        }
        follow_across_beats(self.clip, self.span, follower, span, looping)
    }
}

#[cold]
fn follow_across_beats(
    leader: &Timeline,
    span: Span,
    follower: &Timeline,
    own: &mut Span,
    looping: bool,
) {
    if leader.duration <= 0.0
        || follower.duration <= 0.0
        || (span.from == span.to && span.wraps == 0)
    {
        return;
    }
    let (leads, follows) = Beats::of_both(leader, follower);
    let place = leads.place(span.to);
    let moved = place.beats() - leads.place(span.from).beats() + span.wraps as f64 * leads.count();
    let expected = follows.place(own.from).beats() + moved;
    let slack = CATCH_UP * moved.abs();
    let end = match follows.nearest_like(leads.names(place), place.fraction, expected) {
        Some(target) if (target.beats() - expected).abs() <= slack => target,
        Some(target) => Place::at(expected + slack.copysign(target.beats() - expected)),
        None => Place::at(expected),
    };
    own.go_to(follows.time(end), follower.duration, looping);
}

/// The time in `follower` that is in step with `time` in `leader`.
pub(crate) fn same_place(leader: &Timeline, time: f64, follower: &Timeline, looping: bool) -> f64 {
    if leader.duration <= 0.0 || follower.duration <= 0.0 {
        return 0.0;
    }
    let (leads, follows) = Beats::of_both(leader, follower);
    let place = leads.place(time);
    let alike = follows.place(time / leader.duration * follower.duration);
    let end = follows.nearest_like(leads.names(place), place.fraction, alike.beats());
    let mut span = Span::at(-1.0);
    span.go_to(follows.time(end.unwrap_or(alike)), follower.duration, looping);
    span.to.max(0.0)
}

/// A beat, counted on past the clip's ends, and how far through it.
#[derive(Clone, Copy)]
struct Place {
    beat: i64,
    fraction: f64,
}

impl Place {
    fn at(beats: f64) -> Self {
        Self { beat: beats.floor() as i64, fraction: beats - beats.floor() }
    }

    fn beats(self) -> f64 {
        self.beat as f64 + self.fraction
    }
}

/// One clip's beats.
#[derive(Clone, Copy)]
struct Beats<'a> {
    markers: &'a [Marker],
    /// The names of the markers that count.
    shared: u64,
    count: i64,
    duration: f64,
}

/// Stands in where no marker is shared.
const WHOLE_CLIP: &[Marker] = &[Marker { time: 0.0, name: 1 }];

impl<'a> Beats<'a> {
    fn of_both(first: &'a Timeline, second: &'a Timeline) -> (Self, Self) {
        let shared = first.marker_names & second.marker_names;
        (Self::of(first, shared), Self::of(second, shared))
    }

    #[inline]
    fn of(clip: &'a Timeline, shared: u64) -> Self {
        let (markers, shared) =
            if shared == 0 { (WHOLE_CLIP, 1) } else { (&clip.markers[..], shared) };
        let count = match shared == clip.marker_names {
            true => markers.len(),
            false => markers.iter().filter(|marker| marker.name & shared != 0).count(),
        };
        Self { markers, shared, count: count as i64, duration: clip.duration }
    }

    fn count(self) -> f64 {
        self.count as f64
    }

    fn counted(self) -> impl Iterator<Item = &'a Marker> {
        self.markers.iter().filter(move |marker| marker.name & self.shared != 0)
    }

    /// The markers that begin and end a beat.
    #[inline]
    fn ends(self, beat: i64) -> (Marker, Marker) {
        let (cycle, index) = match (-1..self.count).contains(&beat) {
            true => (beat.min(0), beat - beat.min(0) * self.count),
            false => (beat.div_euclid(self.count), beat.rem_euclid(self.count)),
        };
        let marker = |index: i64, cycle: f64| {
            let marker = match self.count as usize == self.markers.len() {
                true => &self.markers[index as usize],
                false => self.counted().nth(index as usize).unwrap_or(&self.markers[0]),
            };
            Marker { time: marker.time + cycle * self.duration, name: marker.name }
        };
        let is_last = index + 1 == self.count;
        let next = if is_last { 0 } else { index + 1 };
        (marker(index, cycle as f64), marker(next, cycle as f64 + f64::from(is_last)))
    }

    #[inline]
    fn beat(self, time: f64) -> i64 {
        self.counted().map(|marker| i64::from(marker.time <= time)).sum::<i64>() - 1
    }

    #[inline]
    fn place(self, time: f64) -> Place {
        let beat = self.beat(time);
        let (start, end) = self.ends(beat);
        Place { beat, fraction: (time - start.time) / (end.time - start.time) }
    }

    #[inline]
    fn time(self, place: Place) -> f64 {
        let (start, end) = self.ends(place.beat);
        start.time + place.fraction * (end.time - start.time)
    }

    #[inline]
    fn names(self, place: Place) -> (u64, u64) {
        let (start, end) = self.ends(place.beat);
        (start.name, end.name)
    }

    /// Of the places at `fraction` between markers with these names, the nearest to `beats`.
    #[inline]
    fn nearest_like(self, names: (u64, u64), fraction: f64, beats: f64) -> Option<Place> {
        let ideal = beats - fraction;
        let nearest = (ideal + 0.5_f64.copysign(ideal)) as i64;
        let side = if ideal >= nearest as f64 { 1 } else { -1 };
        // Outwards from the nearest beat: 0, 1, -1, 2, -2 and so on.
        let offsets =
            (0..self.count).map(|turn| if turn % 2 == 1 { (turn + 1) / 2 } else { -turn / 2 });
        let mut places =
            offsets.map(|offset| Place { beat: nearest.saturating_add(side * offset), fraction });
        places.find(|&place| self.names(place) == names)
    }
}
