//! The plugin as a game uses it. The picture tests need a GPU or a software driver, and never skip.

#[path = "../../../../examples/common/mod.rs"]
mod boxer;
mod driving;
mod loading;
mod pictures;
mod reference;
mod studio;
mod support;
mod surfaces;
