//! Runs a compiled graph for one character. It works out weights and times, never poses.
//!
//! A character's state is a [`Header`], a few words of variables, and a *tape* with a record for
//! each node that is running. A step reads the old tape and writes a new one, so what is not
//! running costs neither time nor memory. It goes in this order:
//!
//! 1. The event graph derives variables, and the stance is chosen.
//! 2. Requests are ranked and started, and montages move on.
//! 3. The graph is walked: machines decide, fades move on, and each node that plays clips becomes a
//!    *chord* that knows its weight and how much of it the layers above leave visible.
//! 4. Sync groups move on, now that their leaders are known, and visible clips fire their marks.
//! 5. Root motion and curves are mixed.
//!
//! [`procedural`] then moves its steps and face on. [`emit`] turns a state into a pose program, and
//! [`visit`] shows it to whoever asks.

mod advance;
mod chords;
mod curves;
mod emit;
mod events;
mod fade;
mod idle;
mod machine;
mod marks;
mod montages;
mod players;
pub(crate) mod procedural;
mod requests;
mod resume;
mod root_motion;
mod span;
mod state;
mod step;
mod switch;
mod sync;
pub(crate) mod tape;
mod visit;
mod walk;

pub(crate) use emit::emit;
pub use events::EventKind;
pub(crate) use events::Fired;
pub(crate) use fade::Fade;
pub(crate) use montages::Play;
pub(crate) use requests::Command;
pub use root_motion::RootMotion;
pub(crate) use root_motion::displacement_owner;
pub(crate) use state::{Echo, Header, Pace, State, StateMut};
pub(crate) use step::{Inputs, Stepper, begin};
pub(crate) use sync::same_place;
pub(crate) use visit::{Seen, end_all, visit};
