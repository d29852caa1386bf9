//! A model as a file or a host describes it, before it is checked and packed.

use glam::{Affine3A, Vec2, Vec3};

use super::Animation;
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
}

/// One transform of the hierarchy.
#[derive(Clone, Debug, Default)]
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
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Skin {
    /// Each joint's node, with its inverse bind matrix.
    pub joints: Vec<(usize, Affine3A)>,
}

/// One primitive under one node. Each optional array is empty, or as long as `positions`.
#[derive(Clone, Debug, Default)]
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
    /// Optional, with the origin at the texture's top left.
    pub uvs: Vec<Vec2>,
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
#[derive(Clone, Debug, Default)]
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
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Expression {
    /// Presets have their VRM 1.0 names.
    pub name: String,
    /// A mesh's node, the index of one of its morph targets, and that target's full weight.
    pub targets: Vec<(usize, usize, f32)>,
    /// Whether the eyes stay still while it shows.
    pub suppresses_blink: bool,
}

/// How a mesh's surface looks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// Linear RGBA.
    pub base_color: [f32; 4],
    /// An index into [`Model::textures`].
    pub texture: Option<usize>,
    /// Texels with less alpha than this are not drawn. 0 for an opaque material.
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether it shows its colour whatever the light.
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            texture: None,
            alpha_cutoff: 0.0,
            double_sided: false,
            unlit: false,
        }
    }
}

/// A decoded base colour image.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Texture {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// sRGB with straight alpha, four bytes a texel, top row first.
    pub rgba: Vec<u8>,
    /// Whether texels stay square when magnified, as pixel art wants.
    pub nearest: bool,
    /// Whether coordinates outside 0 to 1 take the edge's colour instead of repeating.
    pub clamp: bool,
}
