//! A model as a file or a host describes it, before it is checked and packed.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use super::cooked::CookedModel;
use super::{Animation, Material, Texture};
use crate::math::Transform;

/// A rigged model in the numbering and units of its source.
///
/// The importers make one from a file, and a host can fill one from its own arrays. Nothing is
/// trusted until an [`AssetBuilder`](super::AssetBuilder) has checked it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Model {
    /// The hierarchy, in any order.
    pub nodes: Vec<Node>,
    /// The skins that meshes refer to.
    pub skins: Vec<Skin>,
    /// One for each primitive under each node.
    pub meshes: Vec<Mesh>,
    /// The materials that meshes refer to.
    pub materials: Vec<Material>,
    /// The textures that materials refer to.
    pub textures: Vec<Texture>,
    /// Animations of `nodes`.
    pub animations: Vec<Animation>,
    /// VRM 1.0 humanoid bone names, such as `leftUpperArm`, each with its node.
    pub humanoid: Vec<(String, usize)>,
    /// Named mixes of morph targets.
    pub expressions: Vec<Expression>,
    /// If it came from a cooked file, its vertices, textures and keys. The fields above are then
    /// only an outline.
    pub(crate) cooked: Option<Arc<CookedModel>>,
}

/// One transform of the hierarchy.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// May be empty, or shared with other nodes.
    pub name: String,
    /// An index into [`Model::nodes`].
    pub parent: Option<usize>,
    /// Where it is when no clip moves it.
    pub rest: Transform,
}

impl Node {
    /// A node at `rest` under `parent`.
    pub fn new(name: impl Into<String>, parent: Option<usize>, rest: Transform) -> Self {
        Self { name: name.into(), parent, rest }
    }
}

/// The joints that a skinned mesh's influences index.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Skin {
    /// Each joint's node, with its inverse bind matrix.
    pub joints: Vec<(usize, Affine3A)>,
}

/// One primitive under one node. Each optional array is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The source's name for the mesh. A blueprint can name it by this or by its node's name.
    pub name: String,
    /// The node it hangs from. A rigid mesh follows it; a skinned one ignores it.
    pub node: usize,
    /// Its number among the node's primitives.
    pub primitive: usize,
    /// An index into [`Model::skins`], or none for a rigid mesh.
    pub skin: Option<usize>,
    /// An index into [`Model::materials`].
    pub material: Option<usize>,
    /// In bind space, or the node's space for a rigid mesh.
    pub positions: Vec<Vec3>,
    /// Optional, and need not be unit vectors. Missing ones are made from the triangles.
    pub normals: Vec<Vec3>,
    /// Whether each triangle is shaded by its own normal, as glTF asks of a mesh with no normals.
    pub flat_shaded: bool,
    /// Optional. The bitangent is `normal.cross(xyz) * w`, where w is 1 or -1. A mesh with a normal
    /// map and no tangents gets MikkTSpace's, and may gain vertices at its end for them.
    pub tangents: Vec<Vec4>,
    /// Optional, with the origin at the texture's top left. The base colour is sampled here.
    pub uvs: Vec<Vec2>,
    /// Optional: another set, which a material's other maps may use.
    pub second_uvs: Vec<Vec2>,
    /// Optional linear RGBA, which multiplies the material's colour.
    pub colors: Vec<[f32; 4]>,
    /// For a skinned mesh, the same number for each vertex, vertex by vertex: an index into the
    /// skin's joints, and a weight. Weights need not sum to 1.
    pub influences: Vec<(u16, f32)>,
    /// Three for each counter-clockwise triangle.
    pub indices: Vec<u32>,
    /// The primitives of one node share their targets' weights, by position in this list.
    pub morph_targets: Vec<MorphTarget>,
}

impl Mesh {
    /// The influences of one vertex of a skinned mesh that has passed its checks.
    pub(crate) fn influences_of(&self, vertex: usize) -> &[(u16, f32)] {
        let count = self.influences.len() / self.positions.len();
        &self.influences[vertex * count..][..count]
    }
}

/// A displacement of a mesh's vertices, applied before skinning.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// May be empty.
    pub name: String,
    /// The weight when no clip sets one.
    pub rest_weight: f32,
    /// One offset for each vertex, or none.
    pub positions: Vec<Vec3>,
    /// One offset for each vertex, or none.
    pub normals: Vec<Vec3>,
}

/// A named mix of morph targets, such as a VRM preset.
///
/// The weights that clips and a face give it are summed and clamped to 0..1. Expressions that share
/// a morph target add up on it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Expression {
    /// Presets have their VRM 1.0 names.
    pub name: String,
    /// A mesh's node, the index of one of its morph targets, and that target's full weight.
    pub targets: Vec<(usize, usize, f32)>,
    /// Whether the eyes stay still while it shows. With no `override_blink`, it means
    /// [`ExpressionOverride::Blend`].
    pub suppresses_blink: bool,
    /// Whether it shows fully above a weight of 0.5, and otherwise not at all.
    pub is_binary: bool,
    /// What it does to `aa`, `ih`, `ou`, `ee` and `oh`.
    pub override_mouth: ExpressionOverride,
    /// What it does to `blink`, `blinkLeft` and `blinkRight`.
    pub override_blink: ExpressionOverride,
    /// What it does to `lookUp`, `lookDown`, `lookLeft` and `lookRight`.
    pub override_look_at: ExpressionOverride,
}

/// What an [`Expression`] does to a group of others while it shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpressionOverride {
    /// Nothing.
    #[default]
    None,
    /// They do not show.
    Block,
    /// They fade by as much as it shows.
    Blend,
}
