//! The last seconds of one character: its snapshots to scrub through, and its events.

use std::collections::VecDeque;

use throng::glam::Vec3;
use throng::{CharacterId, Crowd, EventKind, Step};

use crate::failure::Outcome;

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
    /// How many moments before the last the character has been put back.
    steps_back: usize,
}

impl History {
    /// Notes a step of `dt` seconds that has just been taken.
    pub fn record(&mut self, crowd: &Crowd, id: CharacterId, step: &Step, dt: f32) -> Outcome {
        self.present += f64::from(dt);
        let (time, position) = (self.present, crowd.character(id)?.placement().position);
        self.moments.push_back(HistoryEntry {
            time,
            position,
            snapshot: crowd.snapshot_character(id)?,
        });
        let stale = self.moments.partition_point(|moment| moment.time < time - REACH);
        self.moments.drain(..stale.max(self.moments.len().saturating_sub(MOST_MOMENTS)));
        self.events.extend(step.events().filter(|event| event.character == id).map(|event| {
            PastEvent {
                time,
                kind: event.kind,
                name: event.name.into(),
                detail: event.detail.into(),
                weight: event.weight,
            }
        }));
        self.events.drain(..self.events.len().saturating_sub(MOST_EVENTS));
        Ok(())
    }

    /// Forgets the snapshots, which a reloaded graph would show wrongly.
    pub fn forget_moments(&mut self) {
        self.moments.clear();
        self.steps_back = 0;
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
            self.present - self.now(),
            self.moments.front().map_or(0.0, |first| self.present - first.time),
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
            .take_while(|moment| self.present - moment.time <= age + 1e-6)
            .count()
    }

    /// Puts the character as it was so many steps before the present.
    pub fn show(&mut self, crowd: &mut Crowd, id: CharacterId, steps_back: usize) -> Outcome {
        let steps_back = steps_back.min(self.moments.len().saturating_sub(1));
        if steps_back != self.steps_back {
            self.steps_back = steps_back;
            crowd.restore_character(
                id,
                &self.moments[self.moments.len() - 1 - steps_back].snapshot,
            )?;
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
