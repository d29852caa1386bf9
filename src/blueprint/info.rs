//! What a compiled kind holds, for tools and for hosts that drive any kind.

use std::path::PathBuf;

use super::{Blueprint, VariableInfo};
use crate::Diagnostic;
use crate::asset::ClipId;

/// A description of one kind of character.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KindInfo {
    /// The name it was added under, or its file's without the extension.
    pub name: String,
    /// What it was compiled from, with whatever was generated for it.
    pub blueprint: Blueprint,
    /// In the blueprint's order.
    pub variables: Vec<VariableInfo>,
    /// Its montages, then its animation sets.
    pub montages: Vec<MontageInfo>,
    /// The first is the default.
    pub variants: Vec<String>,
    /// In the blueprint's order.
    pub profiles: Vec<String>,
    /// In the blueprint's order.
    pub stances: Vec<String>,
    /// The curves of all its clips.
    pub curves: Vec<String>,
    /// From the bottom up.
    pub layers: Vec<String>,
    /// Those that the graph uses.
    pub blend_spaces: Vec<String>,
    /// One for each of the model's animations, in its order.
    pub animations: Vec<AnimationUse>,
    /// Every file that it was read from, the one that was asked for first.
    pub files: Vec<PathBuf>,
    /// What is odd about its blueprint or model, though usable.
    pub warnings: Vec<Diagnostic>,
}

/// Something that a character can be asked to play.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MontageInfo {
    /// As the blueprint has it.
    pub name: String,
    /// Where it plays.
    pub slot: String,
    /// Whether it is an animation set.
    pub is_set: bool,
    /// Whether it may go on until it is stopped or interrupted.
    pub endless: bool,
}

/// How a graph uses one of its model's animations. With no `clips` it is unused.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AnimationUse {
    /// As the model has it.
    pub name: String,
    /// Each way that it is stored in the asset.
    pub clips: Vec<ClipId>,
    /// Whether a clip node, a montage, a set or an idle break plays it.
    pub one_off: bool,
    /// Whether a blend space has it as a sample.
    pub blend_sample: bool,
    /// Whether it is stored as a difference.
    pub additive: bool,
    /// The layers that it can show in, as indices into [`KindInfo::layers`].
    pub layers: Vec<usize>,
}
