//! The renderer, judged by its pictures.

mod agreement;
#[cfg(feature = "cli")]
mod commands;
mod scenery;
mod studio;
mod surfaces;
