//! Keeps one clip in step with another.
//!
//! Two clips are compared in *sync intervals*: the stretches between the markers that they share, or with
//! none, the whole clip. A follower goes as many intervals as its leader, and so can never jump. If it
//! is not at the leader's place, as when a clip with other markers led before, it closes the gap by
//! playing up to half again as fast, or half as fast.

use super::compiled::{Marker, SyncInterval, Timeline};
use super::time_range::TimeRange;

/// The share of a step's movement that may go to catching up.
const CATCH_UP: f64 = 0.5;
/// A follower that is within this share of a sync interval from its leader is in step.
const IN_STEP: f64 = 1e-9;

/// A leader's step, measured once for all who follow it.
pub(super) struct SyncLeader<'a> {
    clip: &'a Timeline,
    range: TimeRange,
    /// For followers that share none of its markers, and for those that share all.
    by_length: Progress,
    by_markers: Progress,
}

/// A step within one interval, in shares of that interval.
#[derive(Clone, Copy)]
struct Progress {
    /// NaN if the step leaves the interval.
    reached: f64,
    moved: f64,
    names: u32,
}

impl Progress {
    #[inline(always)]
    fn new(interval: SyncInterval, range: TimeRange) -> Self {
        let is_within =
            (range.wraps == 0) & (interval.start <= range.to) & (range.to < interval.end);
        // Dividing first lets a CPU do so before it knows where the step ends.
        let per_second = (interval.end - interval.start).recip();
        let per_second = if is_within { per_second } else { f64::NAN };
        let (reached, moved) =
            ((range.to - interval.start) * per_second, (range.to - range.from) * per_second);
        Self { reached, moved, names: interval.names }
    }
}

impl<'a> SyncLeader<'a> {
    #[inline(always)]
    pub fn new(clip: &'a Timeline, range: TimeRange) -> Self {
        let by_length = Progress::new(clip.whole(), range);
        let by_markers = match clip.marker_names {
            0 => by_length,
            _ => Progress::new(clip.interval_at(range.from), range),
        };
        Self { clip, range, by_length, by_markers }
    }

    /// Advances `range`, which is empty, through `follower` in step with the leader.
    #[inline(always)]
    pub fn follow(&self, follower: &Timeline, range: &mut TimeRange, looping: bool) {
        let time = range.from;
        let (interval, progress) = match self.clip.marker_names & follower.marker_names {
            0 => (follower.whole(), self.by_length),
            _ if self.clip.marker_names == follower.marker_names => {
                (follower.interval_at(time), self.by_markers)
            }
            _ => return follow_across_intervals(self.clip, self.range, follower, range, looping),
        };
        // Most steps keep both clips in step within one interval, which is simple proportion.
        let length = interval.end - interval.start;
        let (target, moved) = (interval.start + progress.reached * length, progress.moved * length);
        if interval.names == progress.names
            && (target - time - moved).abs() <= CATCH_UP * moved.abs()
        {
            return range.go_to(target, follower.duration, looping);
        }
        follow_across_intervals(self.clip, self.range, follower, range, looping)
    }
}

#[cold]
fn follow_across_intervals(
    leader: &Timeline,
    range: TimeRange,
    follower: &Timeline,
    own: &mut TimeRange,
    looping: bool,
) {
    if leader.duration <= 0.0
        || follower.duration <= 0.0
        || (range.from == range.to && range.wraps == 0)
    {
        return;
    }
    let (leads, follows) = SyncIntervals::of_both(leader, follower);
    let place = leads.place(range.to);
    let moved = place.intervals() - leads.place(range.from).intervals()
        + range.wraps as f64 * leads.count();
    let expected = follows.place(own.from).intervals() + moved;
    let slack = CATCH_UP * moved.abs();
    let end = match follows.nearest_like(leads.names(place), place.fraction, expected) {
        Some(target) if (target.intervals() - expected).abs() <= slack => target,
        Some(target) => Place::at(expected + slack.copysign(target.intervals() - expected)),
        None => Place::at(expected),
    };
    own.go_to(follows.time(end), follower.duration, looping);
}

/// How a follower moves with its leader from these times on: the ratio of their rates, and the
/// seconds of the leader's clip for which that ratio holds. That is 0 while the follower catches up.
#[inline]
pub(super) fn following(
    leader: &Timeline,
    time: f64,
    follower: &Timeline,
    own_time: f64,
    reverse: bool,
) -> (f64, f64) {
    if follower.duration <= 0.0 {
        return (0.0, f64::INFINITY);
    }
    if leader.marker_names & follower.marker_names == 0 {
        let ratio = follower.duration / leader.duration;
        let is_in_step = (time * ratio - own_time).abs() <= IN_STEP * follower.duration;
        return (ratio, if is_in_step { f64::INFINITY } else { 0.0 });
    }
    let (leads, follows) = SyncIntervals::of_both(leader, follower);
    let (place, own) = (leads.place(time), follows.place(own_time));
    let ratio_at = |ahead: i64| {
        let (start, end) = leads.ends(place.interval + ahead);
        let (own_start, own_end) = follows.ends(own.interval + ahead);
        let is_alike = (start.name, end.name) == (own_start.name, own_end.name);
        is_alike.then(|| (own_end.time - own_start.time) / (end.time - start.time))
    };
    let is_in_step = (place.fraction - own.fraction).abs() <= IN_STEP;
    let Some(ratio) = ratio_at(0).filter(|_| is_in_step) else { return (0.0, 0.0) };
    let is_same = |ahead| ratio_at(ahead).is_some_and(|next| (next - ratio).abs() <= IN_STEP);
    if leads.count == follows.count && (1..leads.count).all(is_same) {
        return (ratio, f64::INFINITY);
    }
    let (start, end) = leads.ends(place.interval);
    (ratio, if reverse { time - start.time } else { end.time - time })
}

/// The time in `follower` that is in step with `time` in `leader`.
pub(crate) fn same_place(leader: &Timeline, time: f64, follower: &Timeline, looping: bool) -> f64 {
    if leader.duration <= 0.0 || follower.duration <= 0.0 {
        return 0.0;
    }
    let (leads, follows) = SyncIntervals::of_both(leader, follower);
    let place = leads.place(time);
    let alike = follows.place(time / leader.duration * follower.duration);
    let end = follows.nearest_like(leads.names(place), place.fraction, alike.intervals());
    let mut range = TimeRange::at(-1.0);
    range.go_to(follows.time(end.unwrap_or(alike)), follower.duration, looping);
    range.to.max(0.0)
}

/// An interval, counted on past the clip's ends, and how far through it.
#[derive(Clone, Copy)]
struct Place {
    interval: i64,
    fraction: f64,
}

impl Place {
    fn at(intervals: f64) -> Self {
        Self { interval: intervals.floor() as i64, fraction: intervals - intervals.floor() }
    }

    fn intervals(self) -> f64 {
        self.interval as f64 + self.fraction
    }
}

/// One clip's intervals.
#[derive(Clone, Copy)]
struct SyncIntervals<'a> {
    markers: &'a [Marker],
    /// The names of the markers that count.
    shared: u64,
    count: i64,
    duration: f64,
}

/// Stands in where no marker is shared.
const WHOLE_CLIP: &[Marker] = &[Marker { time: 0.0, name: 1 }];

impl<'a> SyncIntervals<'a> {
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

    /// The markers that begin and end an interval.
    #[inline]
    fn ends(self, interval: i64) -> (Marker, Marker) {
        let (cycle, index) = match (-1..self.count).contains(&interval) {
            true => (interval.min(0), interval - interval.min(0) * self.count),
            false => (interval.div_euclid(self.count), interval.rem_euclid(self.count)),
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
    fn interval(self, time: f64) -> i64 {
        self.counted().map(|marker| i64::from(marker.time <= time)).sum::<i64>() - 1
    }

    #[inline]
    fn place(self, time: f64) -> Place {
        let interval = self.interval(time);
        let (start, end) = self.ends(interval);
        Place { interval, fraction: (time - start.time) / (end.time - start.time) }
    }

    #[inline]
    fn time(self, place: Place) -> f64 {
        let (start, end) = self.ends(place.interval);
        start.time + place.fraction * (end.time - start.time)
    }

    #[inline]
    fn names(self, place: Place) -> (u64, u64) {
        let (start, end) = self.ends(place.interval);
        (start.name, end.name)
    }

    /// Of the places at `fraction` between markers with these names, the nearest to `intervals`.
    #[inline]
    fn nearest_like(self, names: (u64, u64), fraction: f64, intervals: f64) -> Option<Place> {
        let ideal = intervals - fraction;
        let nearest = (ideal + 0.5_f64.copysign(ideal)) as i64;
        let side = if ideal >= nearest as f64 { 1 } else { -1 };
        // Outwards from the nearest interval: 0, 1, -1, 2, -2 and so on.
        let offsets =
            (0..self.count).map(|turn| if turn % 2 == 1 { (turn + 1) / 2 } else { -turn / 2 });
        let mut places = offsets
            .map(|offset| Place { interval: nearest.saturating_add(side * offset), fraction });
        places.find(|&place| self.names(place) == names)
    }
}
