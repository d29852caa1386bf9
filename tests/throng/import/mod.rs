//! Importers, on small files that the tests build.

mod blocky;
pub mod bodies;
mod broken;
pub mod builder;
mod bvh;
#[cfg(feature = "cli")]
mod commands;
mod encodings;
mod expressions;
mod extends;
#[cfg(feature = "fbx")]
mod fbx;
mod figure;
mod hierarchy;
mod host_files;
mod keys;
mod materials;
mod mirror;
mod mutation;
mod outfits;
mod paths;
pub mod posed;
mod retarget;
mod rigs;
mod skinning;
mod starter;
mod vrm;
