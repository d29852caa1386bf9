//! Lets a character skip updates whose results are known in advance.
//!
//! Between two decisions of its graph, a character's clips run at fixed rates and its weights follow
//! [ramps](super::ramp). After an update, [`Updater::plan`](super::Updater::plan) records those
//! rates and finds the *deadline*: the first moment at which a mark, a fade, a timer or a rule needs
//! another update. Until then the state is left as it is, and *lags* behind the crowd's clock.
//! Whatever reads the state adds the lag, and the next update begins by [catching up](catch_up).

pub(crate) mod catch_up;
mod forecast;
mod plan;
mod players;

pub(super) use forecast::{BlendRamps, Forecast};
pub(super) use plan::Planner;
pub(crate) use plan::{Plan, PlanInputs};

use super::expression::Reads;
use super::lag::Instant;

/// How up to date a character's state is, and what catching up needs to know.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sleep {
    /// The variables that are still moving toward a value.
    pub changing: Reads,
    /// The variables that follow from a float or vector which the host has changed. Only these may
    /// wait for the character's turn where they affect events or root motion.
    pub waiting: Reads,
    /// The moment that node state, montages and timers describe.
    pub nodes_at: Instant,
    /// The moment that variables and the host's time scales describe.
    pub variables_at: Instant,
    /// Seconds of the character's own time in a second of the crowd's.
    pub time_scale: f32,
    /// How many [`Mover`](super::root_motion::Mover)s are at the end of the node state.
    pub movers: u16,
    /// Whether the host has changed a float or vector since the last update.
    pub has_new_floats: bool,
    /// Whether hidden followers in a sync group have been left to drift from their leader.
    pub has_drifted: bool,
}

impl Sleep {
    pub const fn new(now: Instant) -> Self {
        Self {
            changing: Reads::NONE,
            waiting: Reads::NONE,
            nodes_at: now,
            variables_at: now,
            time_scale: 1.0,
            movers: 0,
            has_new_floats: false,
            has_drifted: false,
        }
    }
}
