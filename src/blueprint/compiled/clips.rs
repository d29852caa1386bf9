//! Clips as the graph sees them: their marks and curves, and how one is picked from several.

use std::ops::Range;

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
    /// A bit for each name among `markers`.
    pub marker_names: u64,
    /// In order of time, all before the clip's end.
    pub markers: Vec<Marker>,
    /// In order of time.
    pub marks: Vec<Mark>,
    pub windows: Vec<Window>,
    /// Each curve's index in the vocabulary, with its keys in order of time.
    pub curves: Vec<(usize, Vec<[f32; 2]>)>,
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
