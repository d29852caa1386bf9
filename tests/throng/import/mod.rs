//! Importers, on small files that the tests build.

mod blocky;
mod broken;
mod builder;
#[cfg(feature = "cli")]
mod commands;
mod encodings;
mod figure;
mod hierarchy;
mod keys;
mod mutation;
mod paths;
pub mod posed;
mod retarget;
mod skinning;
mod starter;
mod vrm;
