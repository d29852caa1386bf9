//! The renderer, judged by its pictures.

mod agreement;
#[cfg(feature = "cli")]
mod commands;
mod device;
mod levels;
mod materials;
mod scenery;
mod streaming;
mod studio;
mod surfaces;
