//! Full animation graphs for crowds.
//!
//! The CPU resolves each character's graph of layers, state machines, blend spaces and montages into
//! a small *pose program*. An evaluator then samples, blends and skins all of them at once: on the
//! GPU in one dispatch, or on the CPU with SIMD.
//!
//! ```text
//! model + blueprint ──> Crowd ── update ──> Step: events, root motion
//!                         ├───── sockets, rays, snapshots
//!                         └───── write_frame ──> Frame ──> gpu::Evaluator or cpu::Evaluator
//! ```
//!
//! The host owns the clock, the device and where characters stand. Throng never submits or waits,
//! and moves a body only when it is told to.
//!
//! # A first crowd
//!
//! A *kind* of character is a model and a *blueprint*, the TOML file that describes its graph.
//! [`Crowd::load`] reads both from disk. This uses a built-in monster instead.
//!
//! ```
//! # #[cfg(feature = "bestiary")] {
//! use throng::glam::Vec3;
//! use throng::program::{Frame, Outputs};
//! use throng::{Crowd, Detail, Placement, Spawn, Step, bestiary, cpu};
//!
//! let mut crowd = Crowd::new();
//! let charger = crowd.add(bestiary::source("charger")?)?;
//!
//! // Names are looked up once, and become handles.
//! let charging = crowd.library().variable::<bool>(charger, "charging")?;
//! for seed in 0..100 {
//!     let placement = Placement::new(Vec3::X * 3.0 * seed as f32, 0.0);
//!     let id = crowd.spawn(charger, Spawn::at(placement).seed(seed))?;
//!     crowd.character_mut(id)?.set(charging, true)?;
//! }
//!
//! // These keep their memory, so a steady frame allocates nothing.
//! let (mut step, mut frame, mut evaluator) = (Step::new(), Frame::new(), cpu::Evaluator::new());
//! for _ in 0..60 {
//!     crowd.update(1.0 / 30.0, &mut step)?;
//!     crowd.apply_root_motion(&step);
//!     crowd.write_frame(&Detail::default(), &mut frame)?;
//!     assert_eq!(evaluator.evaluate(&frame, Outputs::default())?.len(), 100);
//! }
//! assert!(crowd.characters().all(|charger| charger.placement().position.z > 0.0));
//! # }
//! # Ok::<(), throng::Error>(())
//! ```
//!
//! # Where to look
//!
//! | to | use |
//! | --- | --- |
//! | drive a character | [`CharacterMut`], with handles from the [`Library`], and [`Request`] |
//! | hear of footsteps, damage windows and ended montages | [`Step::events`] |
//! | find a muzzle, or test a shot | [`Character::socket`], [`Crowd::raycast`] |
//! | draw with your own renderer | `gpu::Evaluator`, `gpu::SKINNING_WGSL` |
//! | draw with ours | `render::Renderer` |
//! | spend less on far and unseen characters | [`Crowd::set_update_periods`], [`Detail`] |
//! | roll back, replicate or save | [`Crowd::snapshot`], [`Crowd::snapshot_character`] |
//! | change a blueprint while it runs, and see what it is doing | [`Crowd::reload`], [`trace`] |
//! | debug a character and edit its blueprint, in your own game | `inspector::Inspector` |
//! | write a blueprint, in TOML or in code | [`blueprint`] |
//! | bring a model from a file, or from your own arrays | [`import`], [`asset::Model`] |
//! | cook kinds, load them in the background, and remove them | [`blueprint::Source::cook`], [`CompiledKind`], [`Crowd::remove`] |
//! | read from your own archives | [`import::Files`] |
//! | keep your own graph, and use only the evaluators | [`program`] |
//!
//! # Conventions
//!
//! - +Y is up, and a character faces +Z. Lengths are in its model's units until a [`Placement`]
//!   scales them, and times are seconds. Angles are radians in Rust and degrees in blueprints, unless
//!   an item says otherwise.
//! - Bad input and bad handles give an [`Error`], never a panic, and the call changes nothing.
//! - A struct that may gain fields is `#[non_exhaustive]`: start from its `new` or `default`, and
//!   assign the fields that differ.
//! - The same inputs and seeds give the same bits, on any number of threads.
//!
//! # Features
//!
//! | feature | adds |
//! | --- | --- |
//! | none | graphs, importers, queries, snapshots and the CPU evaluator: all that a server needs |
//! | `gpu` | the module `gpu`, on wgpu 30 |
//! | `render` | the module `render`: culling, shadows and drawing |
//! | `gpu-31`, `render-31` | `gpu_31` and `render_31`: the same two modules, on wgpu 31 |
//! | `bestiary` | the module `bestiary`: the built-in monsters |
//! | `fbx` | FBX files in [`import`], through the C library ufbx |
//! | `inspector` | the module `inspector`: panels that debug and edit, on egui 0.38 |
//! | `cli`, the default | the `throng` program. A host sets `default-features = false`. |
//!
//! All but `fbx` and `cli` also build for `wasm32-unknown-unknown`, where the GPU is WebGPU.

mod crowd;
mod error;
mod graph;
pub mod limits;
#[cfg(feature = "gpu")]
mod major_30;
#[cfg(feature = "gpu-31")]
mod major_31;
mod math;
mod prefetch;

pub mod asset;
#[cfg(feature = "bestiary")]
pub mod bestiary;
pub mod blueprint;
pub mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod import;
#[cfg(feature = "inspector")]
pub mod inspector;
pub mod program;
#[cfg(feature = "render")]
pub mod render;
#[doc(hidden)]
pub mod support;

/// What a character's graph is doing, by name, for debuggers and tools.
///
/// Nothing is recorded: [`Character::trace`], [`Character::wiring`] and [`Character::targets`] read
/// it from the character's state when they are asked.
///
/// ```
/// # fn print(character: throng::Character) {
/// for clip in character.trace().clips.iter().filter(|clip| clip.visible) {
///     println!("{} at {:.2} s x{:.2}", clip.clip, clip.time, clip.weight);
/// }
/// # }
/// ```
pub mod trace {
    pub use crate::crowd::{
        Target, Trace, TracedClip, TracedLayer, TracedRequest, TracedState, TracedStep, Wire,
        WiredSample, Wiring,
    };
}

pub use crowd::{
    Attach, Character, CharacterId, CharacterMut, Checkpoint, CompiledKind, Crowd, Curve, Detail,
    DetailLevel, Event, Expression, Hit, HitCapsule, Kind, Library, Mask, Montage, OverrideStep,
    Part, Profile, Ray, Request, RequestId, Slot, Socket, Spawn, Step, Tag, Trigger, Value,
    Variable, VariableValue, Variant, Velocity,
};
pub use error::{Diagnostic, Error, Result};
pub use graph::{EventKind, MontageProgress, RootMotion};
#[cfg(feature = "render")]
use major_30::PLAIN_TEXTURE;
#[cfg(all(test, feature = "gpu"))]
use major_30::translates;
#[cfg(all(feature = "gpu-31", not(doctest)))]
pub use major_31::gpu as gpu_31;
#[cfg(all(feature = "render-31", not(doctest)))]
pub use major_31::render as render_31;
pub use math::{Bounds, Placement, Transform};

/// Casts palettes and skinned vertices to bytes.
pub use bytemuck;
/// The widgets that the inspector is made of.
#[cfg(feature = "inspector")]
pub use egui;
/// The vectors, quaternions and matrices of the API.
pub use glam;
/// The ordered map behind [`blueprint::Named`].
pub use indexmap;
/// The device, encoders and buffers of the API.
#[cfg(feature = "gpu")]
pub use wgpu;
/// The same for `gpu_31` and `render_31`.
#[cfg(feature = "gpu-31")]
pub use wgpu_31;
