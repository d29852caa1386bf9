//! Clips as the graph sees them: their marks and curves, and how one is picked from several.

use std::ops::Range;

use glam::Vec2;

use super::Symbol;
use crate::asset::ClipId;

pub(crate) type TimelineId = u16;

/// A clip of the asset, with what the blueprint says happens along it.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    pub clip: ClipId,
    pub duration: f64,
    pub name: Symbol,
    /// Whether root motion has been taken out of it.
    pub travels: bool,
    /// Along X and Z, where that motion is steady, as in most walks: then no key need be read.
    pub velocity: Option<Vec2>,
    /// A bit for each name among `markers`.
    pub marker_names: u64,
    /// In order of time, all before the clip's end.
    pub markers: Vec<Marker>,
    /// From each marker to the next, starting with the stretch that comes round from the last.
    pub beats: Vec<Beat>,
    /// In order of time.
    pub marks: Vec<Mark>,
    pub windows: Vec<Window>,
    /// Each curve's index in the vocabulary, with its keys in order of time.
    pub curves: Vec<(usize, Vec<[f32; 2]>)>,
}

impl Timeline {
    pub fn find_beats(&mut self) {
        let shifted = |marker: &Marker, by: f64| Marker { time: marker.time + by, ..*marker };
        let before = self.markers.last().map(|last| shifted(last, -self.duration));
        let after = self.markers.first().map(|first| shifted(first, self.duration));
        let ends = self.markers.iter().copied().chain(after);
        let starts = before.into_iter().chain(self.markers.iter().copied());
        let beat = |(start, end): (Marker, Marker)| Beat {
            start: start.time,
            end: end.time,
            names: 1 + start.name.ilog2() * 64 + end.name.ilog2(),
        };
        self.beats = starts.zip(ends).map(beat).collect();
    }

    /// The whole clip as one beat.
    #[inline]
    pub fn whole(&self) -> Beat {
        Beat { start: 0.0, end: self.duration, names: 0 }
    }

    #[inline]
    pub fn beat_at(&self, time: f64) -> Beat {
        self.beats.iter().copied().find(|beat| time < beat.end).unwrap_or(self.whole())
    }
}

/// The stretch of a clip between two markers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Beat {
    pub start: f64,
    pub end: f64,
    /// The same for all beats whose markers have the same names.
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
pub(crate) struct Take {
    pub timeline: TimelineId,
    pub speed: f32,
    pub looping: bool,
    /// Its share of the picks.
    pub odds: f32,
    /// How long the fade into it lasts where nothing else says.
    pub fade: f32,
    /// Fires on each play and each loop, unless empty.
    pub sound: Symbol,
}

impl Take {
    pub fn of(timeline: TimelineId, looping: bool) -> Self {
        Self { timeline, speed: 1.0, looping, odds: 1.0, fade: 0.0, sound: Symbol::EMPTY }
    }
}

/// The takes of a node or a montage, and which of them each character picks from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Takes {
    pub all: Vec<Take>,
    pub shared: Range<usize>,
    /// By profile. An empty or missing range leaves the choice to the stance.
    pub by_profile: Vec<Range<usize>>,
    /// By stance. An empty or missing range means the shared ones.
    pub by_stance: Vec<Range<usize>>,
}

impl Takes {
    pub fn shared(all: Vec<Take>) -> Self {
        Self { shared: 0..all.len(), all, ..Self::default() }
    }

    pub fn add(&mut self, takes: Vec<Take>) -> Range<usize> {
        let start = self.all.len();
        self.all.extend(takes);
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
        let odds = |take: usize| self.all[take].odds;
        let mut left = roll * candidates.clone().map(odds).sum::<f32>();
        let landed = candidates.clone().find(|&take| {
            left -= odds(take);
            left < 0.0
        });
        landed.or_else(|| candidates.last())
    }
}
