//! Expressions over a character's variables.
//!
//! Text is parsed and checked into an [`Expr`]. What runs is a [`Formula`] made from that, or for a
//! truth a [`Condition`].

mod calls;
mod check;
mod condition;
mod formula;
mod functions;
mod parse;
mod scope;
mod tree;
mod vocabulary;

pub(crate) use check::Checker;
pub(crate) use condition::Condition;
pub(crate) use formula::Formula;
pub(crate) use functions::{damping, wrap};
pub(crate) use scope::{Dice, Scope};
pub(crate) use tree::{Expr, Input, Operator};
pub use vocabulary::{VariableInfo, VariableType};
pub(crate) use vocabulary::{Vocabulary, bit};
