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
//! [`emit`], which writes a pose program, [`visit`], which serves debuggers, and [`snapshot`].

mod active;
mod advance;
mod blend;
mod bounds;
pub(crate) mod compiled;
mod context;
mod cursor;
mod curves;
mod emit;
mod events;
pub(crate) mod expression;
mod fade;
mod marks;
mod montage;
pub(crate) mod nodes;
pub(crate) mod options;
pub(crate) mod procedural;
mod root_motion;
pub(crate) mod snapshot;
mod state;
mod sync;
mod time_range;
mod update;
mod visit;
mod words;

pub(crate) use emit::emit;
pub use events::EventKind;
pub(crate) use events::GraphEvent;
pub(crate) use montage::{Command, MontageInstance};
pub use root_motion::RootMotion;
pub(crate) use root_motion::displacement_owner;
pub(crate) use state::{Header, State, StateMut, TimeScale};
pub(crate) use update::{Inputs, Updater, run_event_graph};
pub(crate) use visit::{Seen, end_all, visit};
