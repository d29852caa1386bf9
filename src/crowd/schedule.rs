//! Which characters of a block need an update, and when the others will.

use std::ops::Deref;

use glam::Vec2;

use crate::graph::snapshot::saved;
use crate::graph::{Instant, Plan};
use crate::prefetch::prefetch_at;
use crate::{Error, Result, limits};

/// A character wakes early by this share of its sleep and this many seconds, which covers rounding.
const EARLY: [f32; 2] = [1e-3, 1e-4];
/// A program that moves is written again after between one and two times this many seconds, so that
/// its age stays exact as an `f32`.
const REFRESH: f32 = 4.0;

/// A set of places in a block.
pub(super) type Places = u128;

/// The places in a set, in order.
#[inline(always)]
pub(super) fn each(places: Places) -> impl Iterator<Item = usize> {
    let (mut left, mut later, mut first) = (places as u64, (places >> 64) as u64, 0);
    std::iter::from_fn(move || {
        if left == 0 {
            (left, first) = (std::mem::take(&mut later), 64);
        }
        let place = (left != 0).then(|| first + left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some(place)
    })
}

/// The places of a set as a slice, for a pass that looks ahead of the place that it is at.
pub(super) struct PlaceList {
    places: [u8; Places::BITS as usize],
    count: usize,
}

impl PlaceList {
    #[inline(always)]
    pub fn new(places: Places) -> Self {
        let count = places.count_ones() as usize;
        let mut list = Self { places: std::array::from_fn(|place| place as u8), count };
        if places != Places::MAX {
            list.places.iter_mut().zip(each(places)).for_each(|(own, place)| *own = place as u8);
        }
        list
    }
}

impl Deref for PlaceList {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.places[..self.count]
    }
}

/// Those of `places` that `is_wanted` accepts.
#[inline(always)]
pub(super) fn select(places: Places, is_wanted: impl Fn(usize) -> bool) -> Places {
    let half = |first: usize| {
        let (mut left, mut wanted) = ((places >> first) as u64, 0);
        while left != 0 {
            let bit = left.trailing_zeros();
            wanted |= u64::from(is_wanted(first + bit as usize)) << bit;
            left &= left - 1;
        }
        Places::from(wanted) << first
    };
    half(0) | half(64)
}

#[inline(always)]
pub(super) fn has(places: Places, place: usize) -> bool {
    (if place < 64 { places as u64 } else { (places >> 64) as u64 }) >> (place % 64) & 1 != 0
}

pub(super) fn checked_period(period: u32) -> Result<u16> {
    match period as usize {
        1..=limits::UPDATE_PERIOD => Ok(period as u16),
        _ => Err(Error::Argument(format!(
            "an update period of {period} is outside the limit of 1 to {}",
            limits::UPDATE_PERIOD
        ))),
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    pub occupied: Places,
    /// Those whose period is over 1. The others are stepped without reading their alarms.
    has_period: Places,
    /// Those that the next update steps in any case. The sets below mean nothing for these.
    pub awake: Places,
    pub has_turn: Places,
    has_deadline: Places,
    /// Those whose pose cannot change.
    pub still: Places,
    /// Those with steady root motion, and those whose root motion comes from movers.
    pub has_velocity: Places,
    pub has_movers: Places,
    /// By place.
    pub alarms: Vec<Alarm>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Alarm {
    /// The update that reaches this tick of the crowd's clock steps the character.
    deadline: u64,
    /// So does the update that ends at this count.
    turn: u32,
    period: u16,
    /// Where the character's turn lies in its period, in 65,536ths.
    stagger: u16,
    /// Root motion along X and Z, in the model's units a second.
    pub velocity: Vec2,
}

impl Alarm {
    /// The updates until the next turn of a character that has had `steps`: from 1 to its period.
    #[inline]
    fn until_turn(&self, steps: u32) -> u32 {
        let period = u32::from(self.period);
        period - steps.wrapping_add((u32::from(self.stagger) * period) >> 16) % period
    }

    /// The same, but a turn is skipped if it comes within half a period.
    #[inline]
    fn until_useful_turn(&self, steps: u32) -> u32 {
        let (until, period) = (self.until_turn(steps), u32::from(self.period));
        if until < period / 2 { until + period } else { until }
    }
}

impl Schedule {
    /// Puts a character that is awake at a place. `index` is that of its id.
    pub fn insert(&mut self, place: usize, index: u32, period: u16) {
        // Multiples of the golden ratio spread evenly, whichever indices share a period.
        let stagger = (index.wrapping_mul(0x9e37_79b9) >> 16) as u16;
        self.alarms[place] = Alarm { stagger, ..Alarm::default() };
        self.store_period(place, period);
        self.occupied |= 1 << place;
        self.wake(place);
    }

    /// Becomes like `source`, in the memory that it has.
    pub fn copy_from(&mut self, source: &Self) {
        let mut alarms = std::mem::take(&mut self.alarms);
        alarms.clone_from(&source.alarms);
        *self = Self { alarms, ..*source };
    }

    pub fn remove(&mut self, place: usize) {
        self.occupied &= !(1 << place);
        self.awake &= !(1 << place);
    }

    #[inline]
    pub fn asleep(&self) -> Places {
        self.occupied & !self.awake
    }

    #[inline]
    pub fn wake(&mut self, place: usize) {
        self.awake |= 1 << place;
    }

    /// The characters that the update which ends at `end` must step.
    #[inline]
    pub fn due(&self, end: Instant) -> Places {
        if self.asleep() & (self.has_turn | self.has_deadline) == 0 {
            return self.awake;
        }
        let (mut turns, mut deadlines) = (0, 0);
        for (half, alarms) in self.alarms.chunks(64).enumerate() {
            let (mut turn, mut deadline) = (0_u64, 0_u64);
            for alarm in alarms.iter().rev() {
                turn = 2 * turn + u64::from(alarm.turn == end.updates);
                deadline = 2 * deadline + u64::from(end.has_reached(alarm.deadline));
            }
            turns |= Places::from(turn) << (64 * half);
            deadlines |= Places::from(deadline) << (64 * half);
        }
        self.awake | (self.occupied & (turns & self.has_turn | deadlines & self.has_deadline))
    }

    /// Puts a character that has had `steps` updates to sleep at `now`.
    #[inline]
    pub fn sleep(&mut self, place: usize, plan: &Plan, steps: u32, has_movers: bool, now: Instant) {
        let alarm = &mut self.alarms[place];
        let has_deadline = plan.deadline.is_finite() || !plan.is_still;
        let refresh = REFRESH * (1.0 + f32::from(alarm.stagger) / 65_536.0);
        let deadline = plan.deadline * (1.0 - EARLY[0]) - EARLY[1];
        alarm.deadline = now.ticks_after(deadline.clamp(0.0, refresh));
        alarm.turn = now.updates.wrapping_add(alarm.until_useful_turn(steps));
        alarm.velocity = plan.velocity;
        self.set(place, [plan.wants_turn, has_deadline, plan.is_still, has_movers]);
    }

    #[inline(always)]
    fn set(&mut self, place: usize, [has_turn, has_deadline, is_still, has_movers]: [bool; 4]) {
        let bit = 1 << place;
        let put = |places: &mut Places, is_in| {
            *places = if is_in { *places | bit } else { *places & !bit }
        };
        put(&mut self.awake, false);
        put(&mut self.has_turn, has_turn);
        put(&mut self.has_deadline, has_deadline);
        put(&mut self.still, is_still);
        put(&mut self.has_movers, has_movers);
        put(&mut self.has_velocity, self.alarms[place].velocity != Vec2::ZERO);
    }

    /// Has a character stepped at its next turn. Unless `is_prompt`, it may skip one that is close.
    #[inline]
    pub fn request_turn(&mut self, place: usize, steps: u32, is_prompt: bool, now: Instant) {
        let alarm = &mut self.alarms[place];
        let until =
            if is_prompt { alarm.until_turn(steps) } else { alarm.until_useful_turn(steps) };
        if !has(self.has_turn, place) || until < alarm.turn.wrapping_sub(now.updates) {
            alarm.turn = now.updates.wrapping_add(until);
            self.has_turn |= 1 << place;
        }
    }

    #[inline(always)]
    pub fn period(&self, place: usize) -> u16 {
        if has(self.has_period, place) { self.alarms[place].period } else { 1 }
    }

    fn store_period(&mut self, place: usize, period: u16) {
        self.alarms[place].period = period;
        self.has_period = self.has_period & !(1 << place) | Places::from(period > 1) << place;
    }

    /// Starts to load the alarm that stepping the character at `place` reads, if it reads one.
    #[inline(always)]
    pub fn prefetch(&self, place: usize) {
        if has(self.has_period, place) {
            prefetch_at(&self.alarms, place);
        }
    }

    pub fn set_period(&mut self, place: usize, period: u16, steps: u32, now: Instant) {
        self.store_period(place, period);
        if period == 1 && !has(self.still, place) {
            self.wake(place);
        } else if has(self.has_turn, place) {
            self.request_turn(place, steps, true, now);
        }
    }

    pub fn save(&self, place: usize, now: Instant) -> saved::Schedule {
        let alarm = &self.alarms[place];
        saved::Schedule {
            skips: u32::from(alarm.period) - 1,
            stagger: if alarm.period > 1 { alarm.stagger.into() } else { 0 },
            asleep: has(self.asleep(), place).then(|| saved::Asleep {
                turn: has(self.has_turn, place).then(|| alarm.turn.wrapping_sub(now.updates)),
                deadline: has(self.has_deadline, place)
                    .then(|| alarm.deadline.wrapping_sub(now.ticks)),
                velocity: alarm.velocity.into(),
                is_still: has(self.still, place),
            }),
        }
    }

    /// Like [`insert`](Self::insert). `sleeps` is `None` if the character must wake, and otherwise
    /// says whether it has movers.
    pub fn restore(
        &mut self,
        place: usize,
        index: u32,
        saved: &saved::Schedule,
        sleeps: Option<bool>,
        now: Instant,
    ) {
        self.insert(place, index, saved.skips as u16 + 1);
        let alarm = &mut self.alarms[place];
        if saved.skips > 0 {
            alarm.stagger = saved.stagger as u16;
        }
        let Some((asleep, has_movers)) = saved.asleep.as_ref().zip(sleeps) else { return };
        alarm.turn = now.updates.wrapping_add(asleep.turn.unwrap_or(0));
        alarm.deadline = now.ticks.wrapping_add(asleep.deadline.unwrap_or(0));
        alarm.velocity = asleep.velocity.into();
        self.set(
            place,
            [asleep.turn.is_some(), asleep.deadline.is_some(), asleep.is_still, has_movers],
        );
    }
}
