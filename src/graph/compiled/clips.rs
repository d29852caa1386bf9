//! Clips as the graph sees them: their marks and curves, and how one is picked from several.

use std::ops::Range;

use glam::Vec2;

use super::Symbol;
use crate::asset::ClipId;

pub(crate) type TimelineId = u16;

/// A clip of the asset, with what the blueprint says happens along it.
///
/// The fields that updates read most often come first, where they share a cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Timeline {
    pub duration: f64,
    /// A bit for each name among `markers`.
    pub marker_names: u64,
    /// In order of time.
    pub marks: Vec<Mark>,
    pub windows: Vec<Window>,
    /// From each marker to the next, starting with the stretch that comes round from the last.
    pub intervals: Vec<SyncInterval>,
    /// Each curve's index in the vocabulary, with its keys in order of time.
    pub curves: Vec<(usize, Vec<[f32; 2]>)>,
    /// Along X and Z, where its root motion is steady, as in most walks: then no key need be read.
    pub velocity: Option<Vec2>,
    pub clip: ClipId,
    /// Whether root motion has been taken out of it.
    pub travels: bool,
    pub name: Symbol,
    /// In order of time, all before the clip's end.
    pub markers: Vec<Marker>,
}

impl Timeline {
    /// Seconds until a clip that plays at `rate` reaches the end that it is heading for.
    #[inline]
    pub fn until_end(&self, time: f64, rate: f64) -> f64 {
        match rate {
            0.0 => f64::INFINITY,
            ..0.0 => time / -rate,
            _ => (self.duration - time) / rate,
        }
    }

    pub fn find_sync_intervals(&mut self) {
        let shifted = |marker: &Marker, by: f64| Marker { time: marker.time + by, ..*marker };
        let before = self.markers.last().map(|last| shifted(last, -self.duration));
        let after = self.markers.first().map(|first| shifted(first, self.duration));
        let ends = self.markers.iter().copied().chain(after);
        let starts = before.into_iter().chain(self.markers.iter().copied());
        let interval = |(start, end): (Marker, Marker)| SyncInterval {
            start: start.time,
            end: end.time,
            names: 1 + start.name.ilog2() * 64 + end.name.ilog2(),
        };
        self.intervals = starts.zip(ends).map(interval).collect();
    }

    /// The whole clip as one interval.
    #[inline]
    pub fn whole(&self) -> SyncInterval {
        SyncInterval { start: 0.0, end: self.duration, names: 0 }
    }

    #[inline]
    pub fn interval_at(&self, time: f64) -> SyncInterval {
        self.intervals.iter().copied().find(|interval| time < interval.end).unwrap_or(self.whole())
    }
}

/// The stretch of a clip between two markers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SyncInterval {
    pub start: f64,
    pub end: f64,
    /// The same for all intervals whose markers have the same names.
    pub names: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Marker {
    pub time: f64,
    /// The bit of its name.
    pub name: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub time: f64,
    pub what: Marked,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Marked {
    Notify(Symbol),
    Sound(Symbol),
    /// The earlier edge of the window with this index.
    WindowFrom(usize),
    WindowTo(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub name: Symbol,
    pub from: f64,
    pub to: f64,
}

/// One way to play a clip.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClipVariant {
    pub timeline: TimelineId,
    pub speed: f32,
    pub looping: bool,
    /// The relative chance of being picked.
    pub odds: f32,
    /// The default crossfade into the clip, in seconds.
    pub fade: f32,
    /// Fires on each play and each loop, unless empty.
    pub sound: Symbol,
}

impl ClipVariant {
    /// Clips and timelines are added together, so they are numbered alike.
    #[inline(always)]
    pub fn clip(&self) -> ClipId {
        ClipId(self.timeline)
    }

    pub fn of(timeline: TimelineId, looping: bool) -> Self {
        Self { timeline, speed: 1.0, looping, odds: 1.0, fade: 0.0, sound: Symbol::EMPTY }
    }
}

/// The clip variants of a node or a montage, and which of them each character picks from.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClipVariants {
    pub all: Vec<ClipVariant>,
    pub shared: Range<usize>,
    /// By profile. An empty or missing range leaves the choice to the stance.
    pub by_profile: Vec<Range<usize>>,
    /// By stance. An empty or missing range means the shared ones.
    pub by_stance: Vec<Range<usize>>,
    /// For a node, whether the time of any of these clips affects events, root motion or rules.
    pub has_effects: bool,
    /// For a node, whether any of them has a mark, a window or a sound.
    pub has_marks: bool,
}

impl ClipVariants {
    pub fn shared(all: Vec<ClipVariant>) -> Self {
        Self { shared: 0..all.len(), all, ..Self::default() }
    }

    pub fn add(&mut self, variants: Vec<ClipVariant>) -> Range<usize> {
        let start = self.all.len();
        self.all.extend(variants);
        start..self.all.len()
    }

    pub fn candidates(&self, profile: usize, stance: usize) -> Range<usize> {
        let own = [self.by_profile.get(profile), self.by_stance.get(stance)];
        own.into_iter().flatten().find(|range| !range.is_empty()).unwrap_or(&self.shared).clone()
    }

    /// The one of `candidates` that a `roll` from 0 to 1 lands on.
    pub fn pick(
        &self,
        candidates: impl Iterator<Item = usize> + Clone,
        roll: f32,
    ) -> Option<usize> {
        let odds = |variant: usize| self.all[variant].odds;
        let mut left = roll * candidates.clone().map(odds).sum::<f32>();
        let landed = candidates.clone().find(|&variant| {
            left -= odds(variant);
            left < 0.0
        });
        landed.or_else(|| candidates.last())
    }
}
