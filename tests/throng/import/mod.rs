//! Importers, on small files that the tests build.

mod blocky;
mod broken;
mod builder;
mod encodings;
mod hierarchy;
mod keys;
mod mutation;
mod paths;
pub mod posed;
mod skinning;
mod vrm;
