//! Parses and checks the text of expressions, and declares the variables that they name.

mod calls;
mod check;
mod declare;
mod parse;

pub(super) use check::Checker;
pub(super) use declare::declare;
#[cfg(feature = "inspector")]
pub(super) use {calls::SPECIAL, declare::BUILT_IN};
