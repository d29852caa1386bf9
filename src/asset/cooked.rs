//! A model whose slow work has been done: what a cooked file becomes once it has been checked.
//!
//! It rides in a [`Model`] that is only an *outline*: nodes, skins and names, with no vertices,
//! textures or motion. The compiler reads the outline as it does any model, and an [`AssetBuilder`](super::AssetBuilder)
//! takes from here what it would otherwise pack and measure.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use bytemuck::NoUninit;
use glam::Vec3;

use super::clip::Baked;
use super::drawing::MeshLevels;
use super::palette::PaletteBuilder;
use super::strides::StrideCurve;
use super::{
    Animation, Asset, ClipOptions, Geometry, Images, Interpolation, JointId, Material, Mesh, Model,
    Node, PackedLeg, Rig, Shared, Track, Values,
};
use crate::error::{Diagnostic, Error, Result};
use crate::math::Bounds;

/// The outcome of checking stored data: what is wrong with it, if anything.
pub(crate) type Check<T = ()> = std::result::Result<T, &'static str>;

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Whether every float in `items` is finite, and stays so when it is squared.
pub(crate) fn are_usable<T: NoUninit>(items: &[T]) -> bool {
    bytemuck::cast_slice::<T, f32>(items).iter().all(|number| number.abs() <= 1e18)
}

#[derive(Debug)]
pub(crate) struct CookedModel {
    /// As it was cooked, so that a change is noticed.
    pub outline: Model,
    /// The same for the keys of the blueprint that changed the model.
    pub model_keys: String,
    pub rig: Rig,
    /// The matrices of its skins and rigid meshes.
    pub palette: PaletteBuilder,
    pub skin_entries: Vec<Vec<u32>>,
    pub geometry: Shared<Geometry>,
    /// By node, the box around the vertices that it moves most, which tells where a foot points.
    pub vertex_bounds: HashMap<usize, Bounds>,
    pub materials: Vec<Material>,
    pub images: Images,
    /// For each mesh.
    pub levels: Option<Shared<Vec<MeshLevels>>>,
    /// Whether what only drawing needs was left out.
    pub is_for_server: bool,
    pub clips: Vec<Baked>,
    pub measured: Measured,
}

/// What was measured of all the clips together. It serves only an asset with just those clips, and
/// whatever it lacks is measured again.
#[derive(Debug, Default)]
pub(crate) struct Measured {
    pub legs: Vec<MeasuredLegs>,
    pub winding: Option<MeasuredWinding>,
}

/// The joints whose blends can change sides, and two sets of their bits for each clip and the rest pose.
pub(crate) type MeasuredWinding = (Vec<JointId>, Vec<[u8; 2]>);

/// One set of legs.
#[derive(Debug)]
pub(crate) struct MeasuredLegs {
    /// Each leg's hip, knee and ankle.
    pub joints: Vec<[JointId; 3]>,
    pub poles: Vec<Vec3>,
    /// For each clip, a curve for each leg or none. Empty if strides were not measured.
    pub strides: Vec<Vec<StrideCurve>>,
}

impl MeasuredLegs {
    pub fn of_all(asset: &Asset) -> Vec<Self> {
        let of_set = |set| {
            let legs = asset.legs_of(set);
            let of_clip = |first: usize, clip: usize| {
                let curves =
                    asset.strides[first..][..legs.len()].iter().map(|leg| &leg.curves[clip]);
                curves.filter(|curve| !curve.keys.is_empty()).cloned().collect()
            };
            let strides = |first| (0..asset.clips.len()).map(|clip| of_clip(first, clip)).collect();
            Self {
                joints: legs.iter().map(PackedLeg::joints).collect(),
                poles: legs.iter().map(|leg| leg.pole).collect(),
                strides: set.strides.map(strides).unwrap_or_default(),
            }
        };
        asset.legs.iter().map(of_set).collect()
    }

    pub(super) fn are(&self, legs: &[PackedLeg]) -> bool {
        legs.iter().map(PackedLeg::joints).eq(self.joints.iter().copied())
    }
}

impl CookedModel {
    /// Refuses a model that is no longer its outline. It may have gained skins of the same joints.
    pub(super) fn check_unchanged(&self, model: &Model) -> Result<()> {
        let Model { nodes, skins, meshes, animations, humanoid, expressions, .. } = &self.outline;
        let is_same = (&model.nodes, &model.meshes, &model.animations)
            == (nodes, meshes, animations)
            && (&model.humanoid, &model.expressions) == (humanoid, expressions)
            && model.skins.starts_with(skins)
            && model.materials.len() + model.textures.len() == 0;
        let fits =
            |(node, is_joint): (usize, bool)| !is_joint || self.rig.joint_of_node(node).is_some();
        if is_same && model.joints().into_iter().enumerate().all(fits) {
            return Ok(());
        }
        let problem = Diagnostic::new("", "a cooked model cannot be changed");
        Err(problem.with_mend("change its source, and cook it again").into())
    }

    pub(super) fn clip(&self, animation: usize, options: ClipOptions) -> Result<&Baked> {
        let is_wanted =
            |own: &&Baked| (own.clip.animation, own.clip.options) == (animation, options);
        self.clips.iter().find(is_wanted).ok_or_else(|| {
            let name = &self.outline.animations[animation].name;
            Error::Argument(format!("`{name}` is not in the cooked file in this form: only the clips that its blueprint plays are"))
        })
    }

    /// Its meshes, each in the part that `parts` says.
    pub(super) fn geometry_in(&self, parts: &[u8]) -> Shared<Geometry> {
        if self.geometry.meshes.iter().map(|mesh| &mesh.part).eq(parts) {
            return self.geometry.clone();
        }
        let mut geometry = Geometry::clone(&self.geometry);
        geometry.meshes.iter_mut().zip(parts).for_each(|(mesh, &part)| mesh.part = part);
        Shared::new(geometry)
    }
}

impl Model {
    /// The same names, hierarchy and lengths of animations, with no vertices, materials or motion.
    pub(crate) fn outline(&self) -> Self {
        // One track of each node is enough to show that it is animated.
        let mut seen = HashSet::new();
        let of_animation = |animation: &Animation| {
            let mut is_new = |own: &Track| {
                seen.insert((own.node, (!own.moves_node()).then(|| discriminant(&own.values))))
            };
            let kept = animation
                .tracks
                .iter()
                .enumerate()
                .filter(|(index, own)| is_new(own) || *index == 0);
            let still = kept.map(|(_, own)| {
                Track::still(own.node, own.property(), animation.span(), &self.nodes)
            });
            Animation::new(&animation.name, still.flatten().collect())
        };
        Self {
            nodes: self.nodes.clone(),
            skins: self.skins.clone(),
            meshes: self.meshes.iter().map(Mesh::outline).collect(),
            animations: self.animations.iter().map(of_animation).collect(),
            humanoid: self.humanoid.clone(),
            expressions: self.expressions.clone(),
            ..Self::default()
        }
    }
}

impl Mesh {
    pub(crate) fn outline(&self) -> Self {
        let Self { node, primitive, skin, .. } = *self;
        Self { name: self.name.clone(), node, primitive, skin, ..Self::default() }
    }
}

impl Track {
    /// What it keys: 0 for a node's transform, 1 for a morph target and 2 for an expression.
    pub(crate) fn property(&self) -> u8 {
        match self.values {
            Values::Morph(..) => 1,
            Values::Expression(..) => 2,
            _ => 0,
        }
    }

    /// A track of an outline, which stays at rest. None if there is no such node or property.
    pub(crate) fn still(
        node: usize,
        property: u8,
        (start, end): (f32, f32),
        nodes: &[Node],
    ) -> Option<Self> {
        let values = match property {
            0 => Values::Rotation(vec![nodes.get(node)?.rest.rotation; 2]),
            1 => Values::Morph(0, vec![0.0; 2]),
            2 => Values::Expression(0, vec![0.0; 2]),
            _ => return None,
        };
        Some(Self::new(node, Interpolation::Step, vec![start, end], values))
    }
}
