//! Full animation graphs for crowds.

mod crowd;
mod error;
mod graph;
pub mod limits;
mod math;

pub mod asset;
#[cfg(feature = "bestiary")]
pub mod bestiary;
pub mod blueprint;
pub mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod import;
pub mod program;
#[cfg(feature = "render")]
pub mod render;

pub use crowd::*;
pub use crowd::{
    DetailLevel, Expression, Hit, HitCapsule, Part, Ray, Socket, TracedStep, Velocity,
};
pub use error::{Diagnostic, Error, Result};
pub use glam;
pub use graph::{EventKind, RootMotion};
pub use math::{Bounds, Placement, Transform};
#[cfg(feature = "gpu")]
pub use wgpu;
