//! Models, and the immutable assets that are packed from them.
//!
//! A [`Model`] is plain data from a file or a host. An [`AssetBuilder`] checks it and packs it into
//! an [`Asset`], which every character of a kind shares.

mod animation;
mod builder;
mod check;
mod clip;
pub(crate) mod cooked;
pub(crate) mod drawing;
pub(crate) mod expressions;
mod extents;
mod geometry;
mod image;
mod legs;
mod material;
mod model;
mod palette;
mod rig;
mod shared;
mod strides;
mod tangents;

use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

pub(crate) use animation::Key;
pub use animation::{Animation, Interpolation, Track, Values};
pub use builder::AssetBuilder;
pub(crate) use check::within_limit;
pub use clip::{Additive, Clip, ClipId, ClipOptions, Reference, RootPose, Space};
pub(crate) use clip::{StoredChannel, StoredClip, map_keys, packed};
pub use drawing::MeshLevel;
pub(crate) use extents::{Extent, Extents, JointRange, OffsetUnits, most};
pub use geometry::{AssetMesh, AssetMorph};
pub(crate) use geometry::{Geometry, Influences, MorphOffset};
pub(crate) use image::{Image, Images};
pub(crate) use legs::{DEEPEST_SINK, LOCKED_KNEE, Legs, PackedLeg, STRAIGHTEST_LEG};
pub use legs::{Leg, LegsId};
pub use material::{Material, Texture, TextureMap, Wrap};
pub use model::{Expression, ExpressionOverride, Mesh, Model, MorphTarget, Node, Skin};
pub(crate) use palette::{Binding, Hull, PaletteBuilder};
pub use rig::{Joint, JointDetail, JointId, Rig};
pub(crate) use rig::{StoredRig, largest_scale};
pub(crate) use shared::Shared;
pub(crate) use strides::{GAIT_STEPS, LOW, LegStrides, Stride, StrideCurve, body_velocity};

use crate::error::{Diagnostic, Error, Result};
use crate::math::BLOCK;

/// A scale this near to 1 differs from it only by rounding.
pub(crate) const UNIT_SCALE_TOLERANCE: f32 = 5e-7;

/// A mask of one [`Asset`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MaskId(pub(crate) u16);

/// A rig with its clips, masks and meshes, packed for the evaluators.
///
/// Its ids are indices. One of another asset is an error if this one has no such index, and
/// otherwise names whatever is there.
///
/// Assets that have the same meshes, or a texture or a clip in common, keep one copy between them.
#[derive(Debug)]
pub struct Asset {
    /// Unique in this process, so that evaluators know what they have cached.
    pub(crate) id: u64,
    rig: Rig,
    pub(crate) clips: Vec<Clip>,
    /// Its legs, and then its masks.
    pub(crate) words: Vec<u32>,
    /// The masks' words. Each mask is padded to whole blocks.
    pub(crate) masks: Range<usize>,
    pub(crate) legs: Vec<Legs>,
    /// Of each leg whose stride can be warped.
    pub(crate) strides: Vec<LegStrides>,
    /// The palette's entries at each [`JointDetail`].
    pub(crate) bindings: [Vec<Binding>; 3],
    pub(crate) hulls: Vec<Hull>,
    skin_entries: Vec<Vec<u32>>,
    pub(crate) geometry: Shared<Geometry>,
    /// Whether its scales can bend normals, so that skinning must use cofactors.
    pub(crate) shears: bool,
    /// Whether any joint has a scale other than 1, at rest or in a clip.
    pub(crate) scales: bool,
    /// Whether any clip has a track that keeps its own times.
    pub(crate) timed_keys: bool,
    pub(crate) expressions: Vec<expressions::PackedExpression>,
    /// How many morph targets and expressions it has.
    pub(crate) weights: usize,
    /// Whether any clip keys the weight of a morph target or an expression.
    pub(crate) keys_morphs: bool,
    /// For each joint.
    pub(crate) ranges: Vec<JointRange>,
    /// For each block of joints.
    pub(crate) offset_units: Vec<OffsetUnits>,
    /// The most that morph targets move a vertex along any axis: at rest or in a plain clip, and
    /// then in an additive one.
    pub(crate) morph_reach: [f32; 2],
    radius: f32,
    materials: Vec<Material>,
    /// The model's textures.
    pub(crate) images: Images,
    /// A copy of those in one list, if [`Self::textures`] has been asked for it.
    textures: OnceLock<Shared<Vec<Texture>>>,
    drawing: OnceLock<Shared<drawing::Drawing>>,
    /// A cooked file's detail levels, until `drawing` is made of them.
    stored_levels: Mutex<Option<Shared<Vec<drawing::MeshLevels>>>>,
    warnings: Vec<Diagnostic>,
}

impl Asset {
    /// What holds a removed kind's index among a frame's assets: one joint, and nothing else.
    pub(crate) fn vacant() -> Arc<Self> {
        static VACANT: LazyLock<Arc<Asset>> = LazyLock::new(|| {
            let model = Model { nodes: vec![Node::default()], ..Model::default() };
            AssetBuilder::new(model).and_then(AssetBuilder::build).expect("one node is a model")
        });
        Arc::clone(&VACANT)
    }

    /// Its skeleton.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// One of its clips.
    pub fn clip(&self, clip: ClipId) -> Result<&Clip> {
        self.clips.get(clip.index()).ok_or(Error::WrongKind)
    }

    /// A clip that is known to be of this asset.
    #[inline]
    pub(crate) fn own_clip(&self, clip: ClipId) -> &Clip {
        &self.clips[clip.index()]
    }

    /// The stored keys of the clip with this index.
    #[inline(always)]
    pub(crate) fn packed_clip(&self, index: u32) -> packed::PackedClip<'_> {
        self.clips[index as usize].packed(&self.rig)
    }

    /// Every clip, in the order they were added.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = (ClipId, &Clip)> {
        self.clips.iter().enumerate().map(|(index, clip)| (ClipId(index as u16), clip))
    }

    /// A mask's weight for each joint.
    pub(crate) fn mask(&self, mask: MaskId) -> &[f32] {
        &self.padded_mask(mask)[..self.rig.len()]
    }

    pub(crate) fn padded_mask(&self, mask: MaskId) -> &[f32] {
        let stride = self.rig.blocks() * BLOCK;
        packed::read_slice(&self.words[self.masks.clone()][usize::from(mask.0) * stride..], stride)
    }

    pub(crate) fn has_mask(&self, mask: MaskId) -> bool {
        usize::from(mask.0) * self.rig.blocks() * BLOCK < self.masks.len()
    }

    /// Its meshes, in the model's order, which is also that of a character's skinned vertices.
    pub fn meshes(&self) -> &[AssetMesh] {
        &self.geometry.meshes
    }

    /// The morph targets of all its meshes, sorted by node and then by index.
    pub fn morph_targets(&self) -> &[AssetMorph] {
        &self.geometry.morphs
    }

    /// The model's materials.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// One of the model's textures, by the index that a [`Material`] has.
    pub fn texture(&self, index: usize) -> Option<&Texture> {
        self.images.get(index).map(|image| &image.texture)
    }

    /// The model's textures. If there are several, the first call copies them into one list, which
    /// [`texture`](Self::texture) avoids.
    pub fn textures(&self) -> &[Texture] {
        let copy = || self.images.iter().map(|image| image.texture.clone()).collect();
        match &self.images[..] {
            [only] => std::slice::from_ref(&only.texture),
            _ => self.textures.get_or_init(|| Shared::new(copy())),
        }
    }

    /// How many vertices its meshes have in all.
    pub fn vertex_count(&self) -> usize {
        self.geometry.influences.len()
    }

    /// How many matrices a character's palette has.
    pub fn palette_len(&self) -> usize {
        self.hulls.len()
    }

    /// For each joint of one of the model's skins, its index in the palette.
    pub fn skin_palette(&self, skin: usize) -> Option<&[u32]> {
        self.skin_entries.get(skin).map(Vec::as_slice)
    }

    /// The diagonal of the box around the model at rest, which errors are measured against.
    pub fn diagonal(&self) -> f32 {
        self.rig.diagonal
    }

    /// The radius of a sphere about the model's origin that holds it in any blend of its clips,
    /// with one additive clip on top.
    pub fn radius(&self) -> f32 {
        self.radius
    }

    /// What was mended or lost in packing.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}
