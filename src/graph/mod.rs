//! The animation graph at run time. It works out weights and times, and leaves posing to evaluators.
//!
//! A [`compiled::Graph`] is shared by all characters of a kind. Each character has a [`State`]: a
//! [`Header`], a few words of variables, and *node state*, which has a record for each running node.
//! An update reads the old node state and writes a new one, so a node that is not running costs
//! neither time nor memory. [`Updater::update`] goes in this order:
//!
//! 1. The event graph derives variables, and the stance is chosen.
//! 2. Requests are ranked and started, and montages advance ([`montage`]).
//! 3. The [`nodes`] update from the root down. Machines decide, fades advance, and each node that
//!    plays clips adds an [active player](active) with its weight and the joints where it shows.
//! 4. Sync groups advance, now that their leaders are known, and visible clips fire their marks.
//! 5. Root motion and curves are mixed.
//!
//! [`procedural`] then advances IK, gazes and the face. The other readers of node state are
//! [`program`], which writes a pose program, [`visit`], which serves debuggers, and [`snapshot`].
//! [`sleep`] lets a character skip the updates in which none of this would decide anything.

mod active;
mod advance;
mod blend;
mod bounds;
pub(crate) mod compiled;
mod context;
mod copy;
mod cursor;
mod curves;
mod emit;
mod event_graph;
mod events;
pub(crate) mod expression;
mod fade;
mod lag;
mod marks;
mod montage;
pub(crate) mod nodes;
pub(crate) mod options;
pub(crate) mod procedural;
mod program;
mod ramp;
mod root_motion;
mod sleep;
pub(crate) mod snapshot;
mod state;
mod sync;
mod time_range;
mod update;
mod visit;
pub(crate) mod winding;
mod words;

pub(crate) use copy::StateCopy;
pub(crate) use event_graph::{UpdateStart, run_event_graph};
pub use events::EventKind;
pub(crate) use events::GraphEvent;
pub(crate) use lag::Instant;
pub(crate) use montage::{Command, MontageInstance};
pub use root_motion::{MontageProgress, RootMotion};
pub(crate) use root_motion::{displacement_owner, while_asleep};
pub(crate) use sleep::catch_up::variables as catch_up_variables;
pub(crate) use sleep::{Plan, PlanInputs};
pub(crate) use state::{Header, State, StateMut, TimeScale};
pub(crate) use update::{Inputs, Updater};
pub(crate) use visit::{Seen, Site, end_all, visit};
