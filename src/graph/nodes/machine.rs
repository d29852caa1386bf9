//! The rules of a state machine, and the search for the transitions that it takes in one update.
//!
//! A machine drives a [`Switch`](super::Switch), which holds its states and does its crossfades.

use bytemuck::{Pod, Zeroable};

use crate::graph::active::{Group, heaviest_sample};
use crate::graph::expression::{Condition, Scope};
use crate::graph::options::Curve;
use crate::graph::sleep::Forecast;

/// States and conduits are numbered together, the states first.
#[derive(Debug)]
pub(crate) struct Machine {
    pub entry: u16,
    pub transitions: Vec<Transition>,
    /// The transitions out of each state and conduit.
    pub exits: Vec<Exits>,
    /// The transitions out of each large group of states: `*`, or an alias. Listing them for every
    /// member would cost the square of the machine's size.
    pub groups: Vec<Vec<u16>>,
    /// The rule of each conduit, and the triggers that the rule reads.
    pub conduits: Vec<(Condition, u64)>,
    pub max_transitions: u32,
    /// For each state, whether a rule out of it reads `time_left`.
    pub reads_time_left: Vec<bool>,
}

/// Transitions are numbered, and listed, highest priority first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exits {
    pub own: Vec<u16>,
    /// The large groups that the state is in. It takes their transitions too, except to itself.
    pub groups: Vec<u32>,
}

#[derive(Debug)]
pub(crate) struct Transition {
    pub to: u16,
    pub rule: Condition,
    /// The triggers that the transition consumes, for the rest of its machine's update.
    pub triggers: u64,
    pub change: TransitionBlend,
}

/// How one pose gives way to another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TransitionBlend {
    /// Seconds. `None` uses the fade of the incoming clip.
    pub crossfade: Option<f32>,
    pub curve: Curve,
    pub inertialize: f32,
    pub restart: bool,
}

/// A switch's decision to show a branch.
#[derive(Clone, Copy)]
pub(super) struct Decision {
    pub to: u16,
    pub change: TransitionBlend,
    /// The triggers that the decision consumed.
    pub triggers: u64,
}

/// What a machine's rules can read of its current state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Clock {
    pub state_time: f64,
    pub time_left: f32,
}

impl Clock {
    /// `time_left` is unknown until the state has played for one update.
    pub const ENTERED: Self = Self { state_time: 0.0, time_left: f32::MAX };

    #[inline(always)]
    pub(super) fn after(self, seconds: f64) -> Self {
        Self { state_time: self.state_time + seconds, ..self }
    }
}

impl Machine {
    /// The transitions out of a state or conduit, highest priority first.
    #[inline(always)]
    fn exits(&self, from: usize) -> impl Iterator<Item = &Transition> + Clone {
        let Exits { own, groups } = &self.exits[from];
        let (mut own, mut least) = (&own[..], 0);
        std::iter::from_fn(move || {
            let exit = match groups.is_empty() {
                true => *own.split_off_first()?,
                false => self.first_exit(from, least)?,
            };
            least = exit + 1;
            Some(&self.transitions[usize::from(exit)])
        })
    }

    /// The first transition out of a state that is numbered `least` or more.
    #[inline(never)]
    fn first_exit(&self, state: usize, least: u16) -> Option<u16> {
        fn from(exits: &[u16], least: u16) -> impl Iterator<Item = u16> {
            exits[exits.partition_point(|&exit| exit < least)..].iter().copied()
        }
        let Exits { own, groups } = &self.exits[state];
        let leaves = |&exit: &u16| usize::from(self.transitions[usize::from(exit)].to) != state;
        let shared = groups
            .iter()
            .filter_map(|&group| from(&self.groups[group as usize], least).find(leaves));
        shared.chain(from(own, least).next()).min()
    }

    /// Whether no rule out of `state` holds, as is so in nearly every update.
    #[inline(always)]
    pub(super) fn stays(&self, scope: &mut Scope, state: u16, clock: Clock) -> bool {
        // Only rules read these two, so they need not be put back.
        scope.state_time = clock.state_time as f32;
        scope.time_left = clock.time_left;
        !self.exits(state.into()).any(|exit| exit.rule.holds(scope))
    }

    /// Follows transitions up to the cap, and calls `pass` with the state left and the state
    /// entered by each. States in between never show, so the last transition's blend is used.
    #[inline]
    pub(super) fn decide(
        &self,
        scope: &Scope,
        mut state: u16,
        clock: Clock,
        mut pass: impl FnMut(u16, u16),
    ) -> Option<Decision> {
        let mut scope =
            Scope { state_time: clock.state_time as f32, time_left: clock.time_left, ..*scope };
        let mut last: Option<Decision> = None;
        for _ in 0..self.max_transitions {
            let Some(mut decision) = self.way_out(state, &scope, &mut 0) else { break };
            pass(state, decision.to);
            let repeats = decision.to == state;
            decision.change.restart |= repeats;
            decision.triggers |= last.map_or(0, |earlier| earlier.triggers);
            state = decision.to;
            last = Some(decision);
            let triggers = scope.triggers & !decision.triggers;
            scope = Scope { triggers, state_time: 0.0, time_left: f32::MAX, ..scope };
            if repeats {
                break;
            }
        }
        last
    }

    /// Notes what the rules out of `state` read, and wakes when a clock passes a value that they
    /// compare it with. The state's players are the last of the forecast, from `first` on.
    pub(super) fn forecast(&self, forecast: &mut Forecast, state: u16, clock: Clock, first: usize) {
        if self.decide(&forecast.scope, state, clock, |_, _| {}).is_some() {
            return forecast.wake_next_update();
        }
        let speed = match self.reads_time_left[usize::from(state)] {
            true => time_left_speed(forecast, first),
            false => 0.0,
        };
        let mut note = |rule: &Condition| {
            forecast.decisions |= rule.reads();
            for time in &rule.state_times {
                let ahead = time.value(&forecast.scope) - f64::from(clock.state_time as f32);
                forecast.wake_within(if ahead >= 0.0 { ahead } else { f64::INFINITY });
            }
            for time in rule.times_left.iter().filter(|_| speed != 0.0) {
                let ahead = (f64::from(clock.time_left) - time) / speed;
                forecast.wake_within(if ahead >= 0.0 { ahead } else { f64::INFINITY });
            }
        };
        let states = self.exits.len() - self.conduits.len();
        let exits = self.exits(state.into());
        exits.clone().for_each(|exit| note(&exit.rule));
        if exits.clone().any(|exit| usize::from(exit.to) >= states) {
            self.conduits.iter().for_each(|conduit| note(&conduit.0));
            let onward = (states..self.exits.len()).flat_map(|conduit| self.exits(conduit));
            onward.for_each(|exit| note(&exit.rule));
        }
    }

    /// The first open path from a state or conduit to a state. `tried` has a bit for each conduit
    /// that has already been searched.
    fn way_out(&self, from: u16, scope: &Scope, tried: &mut u64) -> Option<Decision> {
        let states = self.exits.len() - self.conduits.len();
        self.exits(from.into()).find_map(|&Transition { to, ref rule, triggers, change }| {
            if !rule.holds(scope) {
                return None;
            }
            let Some(conduit) = usize::from(to).checked_sub(states) else {
                return Some(Decision { to, change, triggers });
            };
            let (rule, conduit_triggers) = &self.conduits[conduit];
            let was_tried = *tried >> conduit & 1 != 0;
            *tried |= 1 << conduit;
            if was_tried || !rule.holds(scope) {
                return None;
            }
            let onward = self.way_out(to, scope, tried)?;
            let restart = change.restart || onward.change.restart;
            // A conduit that leads back to the current state means "stay".
            if onward.to == from && !restart {
                return None;
            }
            let change = if onward.change.crossfade.is_some() { onward.change } else { change };
            let triggers = triggers | conduit_triggers | onward.triggers;
            Some(Decision {
                to: onward.to,
                change: TransitionBlend { restart, ..change },
                triggers,
            })
        })
    }
}

/// How fast `time_left` falls for a state whose players are the last of the forecast, from `first`
/// on. Wakes before that speed changes.
fn time_left_speed(forecast: &mut Forecast, first: usize) -> f64 {
    let players = &forecast.players[first..forecast.ramps.len()];
    let Some((index, sample)) = heaviest_sample(players) else { return 0.0 };
    let has_rivals = players.iter().filter(|player| player.group != Group::MONTAGE).count() > 1;
    let may_change =
        has_rivals && forecast.ramps[first..].iter().any(|own| !own.weight.is_constant());
    let (player, rate) = (&players[index], forecast.rates[first + index][sample]);
    let sample = &player.samples[sample];
    // `time_left` is 0 for just the one update in which a loop wraps.
    if may_change || sample.range.wraps != 0 {
        forecast.wake_next_update();
    }
    forecast.wake_within(forecast.graph.timeline(sample.timeline).until_end(sample.range.to, rate));
    if player.rate == 0.0 { 0.0 } else { rate / player.rate }
}
