//! Montages: clips that are played on request in a slot, over the rest of the graph.

mod advance;
mod forecast;
mod idle;
mod instance;
mod requests;

pub(super) use advance::{advance, finish};
pub(super) use forecast::forecast;
pub(super) use instance::ActiveMontage;
pub(crate) use instance::MontageInstance;
pub(crate) use requests::Command;
pub(super) use requests::take_requests;
