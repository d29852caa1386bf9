//! Blueprints: the file format that describes a kind of character, its checks and its compiler.
//!
//! A blueprint is TOML that deserialises into a [`Blueprint`]. Every type here has public fields
//! and a default or a constructor, so one can also be built in code:
//!
//! ```
//! use throng::blueprint::{Blueprint, Layer, Variable};
//!
//! let mut wave = Layer::default();
//! wave.pose = Some("Wave".into());
//! wave.weight = "greeting".into();
//!
//! let mut blueprint = Blueprint::default();
//! blueprint.variables.insert("greeting".into(), Variable::Float(0.0));
//! blueprint.layers.push(wave);
//! ```
//!
//! [`Source::new`] joins it to a model, and [`Crowd::add`](crate::Crowd::add) compiles the two.

pub(crate) mod auto;
mod compile;
mod cooked;
mod expression;
pub(crate) mod extends;
mod file;
mod format;
mod info;
mod load;
mod origin;
mod report;
mod shape;

pub use crate::graph::expression::{VariableInfo, VariableType};
pub use auto::starter;
pub(crate) use compile::{Compiled, compile, compile_cooked};
#[cfg(feature = "inspector")]
pub(crate) use compile::{MaskJoints, draft};
pub use cooked::CookOptions;
pub(crate) use cooked::Textures;
pub use format::{
    Additive, AnimationSet, Attachment, Auto, Axis, BlendSpace, Blink, Blueprint, Capsule,
    CapsuleEnd, Clip, ClipCurve, ClipFile, ClipFileTable, ClipRootMotion, Curve, EventGraph,
    Expression, Face, FaceRule, FacesWhen, FormatVersion, IdleBreaks, Integer, InterruptedBy,
    Interruption, Layer, LayerBlend, LayerSpace, Layers, Legs, Linking, Mark, Marks, Mask, Measure,
    Montage, Named, Names, Node, Number, Outfit, OverrideSpace, Overrides, Part, Player, PoseStep,
    Position, Profile, Pulse, Reach, ReachRotation, Reference, RootMotion, RootMotionMode,
    RootMotionPolicy, Sample, Select, SetEntry, SetPlayer, Settings, Slot, Socket, Stance,
    StanceChoice, State, StateMachine, StateTable, Talk, Transition, Trigger, Turn, TurnJoint,
    Variable, Variant, Warp, Weapon, Window,
};
pub use info::{AnimationUse, KindInfo, MontageInfo};
pub use load::Source;
pub(crate) use report::suggestion;
