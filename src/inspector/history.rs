//! The last seconds of one character: its snapshots to scrub through, and its events.
//!
//! A past moment is restored into a crowd of its own, so the game never sees it.

use std::collections::VecDeque;

use glam::Vec3;

use crate::{Character, CharacterId, Crowd, EventKind, Kind, Library, Result, Step};

/// How far back one can scrub, in seconds.
const REACH: f64 = 10.0;
/// However slowly time runs, no more is kept than this.
const MOST_MOMENTS: usize = 4000;
const MOST_EVENTS: usize = 300;

struct HistoryEntry {
    time: f64,
    position: Vec3,
    snapshot: Vec<u8>,
}

pub struct PastEvent {
    pub time: f64,
    pub kind: EventKind,
    pub name: String,
    pub detail: String,
    pub weight: f32,
}

/// Its times count from when it began.
#[derive(Default)]
pub struct History {
    moments: VecDeque<HistoryEntry>,
    events: VecDeque<PastEvent>,
    present: f64,
    /// How many moments before the last the character is shown.
    steps_back: usize,
    /// The character at that moment, unless it is the last.
    replay: Option<(Crowd, CharacterId)>,
}

impl History {
    /// Notes a step of `dt` seconds that has just been taken. While the past shows, the moments
    /// stay as they are, so that none slides away from under the pointer.
    pub fn record(&mut self, crowd: &Crowd, character: Character, step: &Step, dt: f32) {
        self.present += f64::from(dt);
        let (id, time) = (character.id(), self.present);
        if self.steps_back == 0
            && let Ok(snapshot) = crowd.snapshot_character(id)
        {
            let position = character.placement().position;
            self.moments.push_back(HistoryEntry { time, position, snapshot });
            let stale = self.moments.partition_point(|moment| moment.time < time - REACH);
            self.moments.drain(..stale.max(self.moments.len().saturating_sub(MOST_MOMENTS)));
        }
        self.events.extend(step.events().filter(|event| event.character == id).map(|event| {
            PastEvent {
                time,
                kind: event.kind,
                name: event.name.into(),
                detail: event.detail.into(),
                weight: event.weight,
            }
        }));
        match self.steps_back {
            1.. => self.events.truncate(2 * MOST_EVENTS),
            0 => drop(self.events.drain(..self.events.len().saturating_sub(MOST_EVENTS))),
        }
    }

    /// Forgets the snapshots, which a reloaded graph would show wrongly.
    pub fn forget_moments(&mut self) {
        self.moments.clear();
        self.return_to_present();
    }

    pub fn return_to_present(&mut self) {
        (self.steps_back, self.replay) = (0, None);
    }

    /// The character as it was, if the past shows.
    pub fn past(&self) -> Option<(&Library, Character<'_>)> {
        let (crowd, id) = self.replay.as_ref()?;
        Some((crowd.library(), crowd.character(*id).ok()?))
    }

    /// The time of the last moment, which ages count back from.
    fn last(&self) -> f64 {
        self.moments.back().map_or(self.present, |moment| moment.time)
    }

    fn shown(&self) -> impl DoubleEndedIterator<Item = &HistoryEntry> {
        self.moments.range(..self.moments.len() - self.steps_back)
    }

    /// The time that the character shows.
    pub fn now(&self) -> f64 {
        self.shown().next_back().map_or(self.present, |moment| moment.time)
    }

    /// Seconds back to the moment that shows, and to the earliest.
    pub fn ages(&self) -> (f64, f64) {
        (
            self.last() - self.now(),
            self.moments.front().map_or(0.0, |first| self.last() - first.time),
        )
    }

    pub fn steps_back(&self) -> usize {
        self.steps_back
    }

    /// How many steps back the first moment is that is at most `age` seconds old.
    pub fn steps_to(&self, age: f64) -> usize {
        self.moments
            .iter()
            .rev()
            .skip(1)
            .take_while(|moment| self.last() - moment.time <= age + 1e-6)
            .count()
    }

    /// Shows the character as it was so many steps before the last.
    pub fn show(&mut self, crowd: &Crowd, kind: Kind, steps_back: usize) -> Result<()> {
        let steps_back = steps_back.min(self.moments.len().saturating_sub(1));
        if steps_back == self.steps_back {
            return Ok(());
        }
        let replay = self.replay.take();
        self.steps_back = 0;
        if steps_back > 0 {
            let (mut replay, id) = replay.map_or_else(|| crowd.with_one_of(kind), Ok)?;
            replay.restore_character(
                id,
                &self.moments[self.moments.len() - 1 - steps_back].snapshot,
            )?;
            (self.steps_back, self.replay) = (steps_back, Some((replay, id)));
        }
        Ok(())
    }

    /// Up to the moment that shows, the latest first.
    pub fn events(&self) -> impl Iterator<Item = &PastEvent> {
        let now = self.now();
        self.events.iter().rev().skip_while(move |event| event.time > now)
    }

    /// Where it has been, up to the moment that shows.
    pub fn path(&self) -> impl Iterator<Item = Vec3> {
        self.shown().map(|moment| moment.position)
    }
}
