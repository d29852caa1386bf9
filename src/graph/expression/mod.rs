//! Expressions over a character's variables, as they run.
//!
//! The blueprint compiler checks text into an [`Expr`]. A number then runs as a [`Formula`], and a
//! truth as a [`Condition`].

mod condition;
mod formula;
pub(crate) mod functions;
mod reads;
mod scope;
mod tree;
mod vocabulary;

pub(crate) use condition::Condition;
pub(crate) use formula::{Formula, vector};
pub(crate) use functions::{damping, wrap};
pub(crate) use reads::Reads;
pub(crate) use scope::{Rng, Scope};
pub(crate) use tree::{Expr, Input, Operator};
pub(crate) use vocabulary::{Declared, Vocabulary, bit};
pub use vocabulary::{VariableInfo, VariableType};
