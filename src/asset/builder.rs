//! Turns a [`Model`] into an [`Asset`].

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::check::within_limit;
use super::clip::{Baked, Baker};
use super::cooked::Measured;
use super::expressions::PackedExpression;
use super::extents::{self, Extents, JointRange, OffsetUnits};
use super::geometry::{Geometry, MeshBinding};
use super::legs::{self, Legs};
use super::packed::ClipTrack;
use super::palette::PaletteBuilder;
use super::rig::largest_scale;
use super::strides;
use super::{
    Asset, AssetMorph, Binding, ClipId, ClipOptions, Image, Images, JointId, Key, Leg, LegsId,
    MaskId, Model, Reference, Rig, Shared, UNIT_SCALE_TOLERANCE,
};
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::math::BLOCK;

/// A stored clip that errs by more than this share of the diagonal is warned of.
const NOTABLE_ERROR: f32 = 5e-4;

/// Chooses the clips, masks, legs, sockets and parts of an [`Asset`], and packs them.
///
/// ```
/// use throng::Transform;
/// use throng::asset::{Animation, AssetBuilder, ClipOptions, Interpolation, Model, Node, Track, Values};
/// use throng::glam::Vec3;
///
/// let mut model = Model::default();
/// model.nodes.push(Node::new("lift", None, Transform::IDENTITY));
/// let rise = Values::Translation(vec![Vec3::ZERO, Vec3::Y]);
/// let track = Track::new(0, Interpolation::Linear, vec![0.0, 2.0], rise);
/// model.animations.push(Animation::new("rise", vec![track]));
///
/// let mut builder = AssetBuilder::new(model)?;
/// let clip = builder.add_clip(0, ClipOptions::default())?;
/// assert_eq!(builder.build()?.clip(clip)?.duration(), 2.0);
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct AssetBuilder {
    model: Model,
    rig: Rig,
    geometry: Geometry,
    palette: PaletteBuilder,
    skin_entries: Vec<Vec<u32>>,
    clips: Vec<(usize, ClipOptions)>,
    masks: Vec<u32>,
    legs: Vec<Legs>,
    /// The packed legs. Masks join them in `build`.
    words: Vec<u32>,
    parts: Vec<u8>,
    warnings: Vec<Diagnostic>,
}

impl AssetBuilder {
    /// Checks `model` and finds its rig.
    pub fn new(mut model: Model) -> Result<Self> {
        model.check()?;
        let mut warnings = Vec::new();
        let (rig, mut palette, mut skin_entries, geometry);
        if let Some(cooked) = &model.cooked {
            cooked.check_unchanged(&model)?;
            (rig, palette) = (cooked.rig.clone(), cooked.palette.clone());
            skin_entries = cooked.skin_entries.clone();
            geometry = Geometry { morphs: cooked.geometry.morphs.clone(), ..Geometry::default() };
        } else {
            model.add_missing_tangents(&mut warnings);
            for node in &mut model.nodes {
                node.rest.rotation = node.rest.rotation.normalized();
            }
            (rig, palette) = (Rig::new(&model)?, PaletteBuilder::default());
            (skin_entries, geometry) = (Vec::new(), Geometry::with_morphs_of(&model));
        }
        for skin in &model.skins[skin_entries.len()..] {
            let entry = |&(node, inverse_bind)| palette.node_entry(&rig, node, inverse_bind);
            skin_entries.push(skin.joints.iter().map(entry).collect());
        }
        // These come before any socket, so that kinds with different sockets share their meshes.
        for mesh in model.meshes.iter().filter(|mesh| mesh.skin.is_none() && model.cooked.is_none())
        {
            palette.node_entry(&rig, mesh.node, Affine3A::IDENTITY);
        }
        Ok(Self {
            parts: vec![0; model.meshes.len()],
            model,
            rig,
            geometry,
            palette,
            skin_entries,
            clips: Vec::new(),
            masks: Vec::new(),
            legs: Vec::new(),
            words: Vec::new(),
            warnings,
        })
    }

    /// The matrices of the palette so far.
    pub(crate) fn bindings(&self) -> &[Binding] {
        &self.palette.bindings
    }

    /// What a cooked model has measured, if the clips added so far are just those that it has.
    pub(crate) fn measured(&self) -> Option<&Measured> {
        let cooked = self.model.cooked.as_ref()?;
        let stored = cooked.clips.iter().map(|own| (own.clip.animation, own.clip.options));
        stored.eq(self.clips.iter().copied()).then_some(&cooked.measured)
    }

    /// The model it was given.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The rig that the asset will have.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The morph targets that the asset will have.
    pub fn morph_targets(&self) -> &[AssetMorph] {
        &self.geometry.morphs
    }

    /// Adds one of the model's animations as a clip. One animation can be added in several ways.
    pub fn add_clip(&mut self, animation: usize, options: ClipOptions) -> Result<ClipId> {
        let (reference, time) = match options.additive.map(|additive| additive.reference) {
            Some(Reference::Pose { animation, time }) => (animation, time),
            _ => (animation, 0.0),
        };
        let (named, count) = (animation.max(reference), self.model.animations.len());
        if named >= count {
            return Err(Error::Argument(format!(
                "there is no animation {named}: the model has {count}"
            )));
        }
        if !time.is_finite() {
            return Err(Error::Argument("the time of a reference pose must be finite".into()));
        }
        if options.root_motion.is_some_and(|joint| joint.index() >= self.rig.len()) {
            return Err(Error::WrongKind);
        }
        within_limit("clips", self.clips.len() + 1, limits::CLIPS).map_err(Error::Argument)?;
        if let Some(cooked) = &self.model.cooked {
            cooked.clip(animation, options)?;
        }
        self.clips.push((animation, options));
        Ok(ClipId(self.clips.len() as u16 - 1))
    }

    /// Adds a mask: a weight from 0 to 1 for each joint, in the order of [`Rig::joints`].
    pub fn add_mask(&mut self, weights: &[f32]) -> Result<MaskId> {
        if weights.len() != self.rig.len()
            || !weights.iter().all(|weight| (0.0..=1.0).contains(weight))
        {
            let joints = self.rig.len();
            return Err(Error::Argument(format!(
                "a mask needs a weight from 0 to 1 for each of {joints} joints"
            )));
        }
        let count = self.masks.len() / (self.rig.blocks() * BLOCK);
        within_limit("masks", count + 1, limits::MASKS).map_err(Error::Argument)?;
        self.masks.extend(weights.iter().map(|weight| weight.to_bits()));
        self.masks.resize(self.masks.len().next_multiple_of(BLOCK), 0);
        Ok(MaskId(count as u16))
    }

    /// Adds legs for IK to plant, and the pelvis that sinks to keep them in reach.
    pub fn add_legs(&mut self, pelvis: JointId, legs: &[Leg]) -> Result<LegsId> {
        within_limit("sets of legs", self.legs.len() + 1, limits::MASKS)
            .map_err(Error::Argument)?;
        self.legs.push(legs::pack(&self.rig, pelvis, legs, &mut self.words)?);
        Ok(LegsId(self.legs.len() as u16 - 1))
    }

    /// Has the steps of `legs` measured in every clip, which warping their stride needs.
    pub fn measure_strides(&mut self, legs: LegsId) -> Result<()> {
        self.legs.get_mut(usize::from(legs.0)).ok_or(Error::WrongKind)?.strides = Some(0);
        Ok(())
    }

    /// Adds a matrix to the palette that follows `joint` at `offset`, and returns its index.
    pub fn add_socket(&mut self, joint: JointId, offset: Affine3A) -> Result<usize> {
        if joint.index() >= self.rig.len() {
            return Err(Error::WrongKind);
        }
        if !offset.is_finite() {
            return Err(Error::Argument("a socket's offset must be finite".into()));
        }
        Ok(self.palette.entry(joint, offset) as usize)
    }

    /// Puts one of the model's meshes in a part that characters can hide. All start in part 0.
    pub fn set_part(&mut self, mesh: usize, part: u8) -> Result<()> {
        within_limit("parts", usize::from(part) + 1, limits::PARTS).map_err(Error::Argument)?;
        *self
            .parts
            .get_mut(mesh)
            .ok_or_else(|| Error::Argument(format!("there is no mesh {mesh}")))? = part;
        Ok(())
    }

    /// Packs the meshes, and the clips in parallel.
    pub fn build(mut self) -> Result<Arc<Asset>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let mut warnings = self.pack_meshes()?;
        let is_measured = self.measured().is_some();
        let Self { model, rig, geometry, palette, mut words, .. } = self;
        let cooked = model.cooked.as_deref();
        let geometry =
            cooked.map_or_else(|| Shared::new(geometry), |own| own.geometry_in(&self.parts));
        let hulls = geometry.hulls(palette.bindings.len());
        let baker = Baker {
            model: &model,
            rig: &rig,
            geometry: &geometry,
            bindings: &palette.bindings,
            hulls: &hulls,
        };
        let baked: Vec<Baked> = match cooked {
            Some(cooked) => self
                .clips
                .iter()
                .map(|own| cooked.clip(own.0, own.1).cloned())
                .collect::<Result<_>>()?,
            None => self.clips.par_iter().map(|own| baker.bake(own.0, own.1)).collect(),
        };

        let ranges = JointRange::of_all(&rig, &baked);
        let expressions: Vec<_> =
            model.expressions.iter().map(|own| PackedExpression::new(own, &geometry)).collect();
        let morph_reach = extents::morph_reach(&geometry.morphs, &expressions, &baked);
        let full_morphs: f32 = geometry.morphs.iter().map(|morph| morph.extent).sum();
        let radius = Extents::new(&rig, &ranges, 1).of_meshes(
            &palette.bindings,
            &hulls,
            full_morphs.max(morph_reach[0] + morph_reach[1]),
        );
        if !radius.is_finite() {
            return Err(Diagnostic::new(
                "",
                "its clips' scales multiply to more than a float holds",
            )
            .into());
        }
        let masks = words.len()..words.len() + self.masks.len();
        words.extend(self.masks);
        let (mut clips, mut bytes) = (Vec::new(), 0);
        for Baked { clip, .. } in baked {
            if clip.max_error() > NOTABLE_ERROR {
                let cause = format!(
                    "it is stored with an error of up to {:.1e} of the model's size",
                    clip.max_error()
                );
                warnings.push(Diagnostic::new(format!("clip \"{}\"", clip.name()), cause));
            }
            bytes += clip.bytes();
            within_limit("bytes of clips", bytes, limits::CLIP_BYTES)
                .map_err(|cause| Diagnostic::new("", cause))?;
            clips.push(clip);
        }
        let known = cooked.filter(|_| is_measured).map_or(&[][..], |own| &own.measured.legs);
        legs::aim_knees(&rig, &self.legs, &clips, known, &mut words);
        let strides = strides::measure(&rig, &mut self.legs, &clips, known, &words);

        let rest_matrices =
            palette.bindings.iter().map(|binding| rig.rest_matrix(binding.joint) * binding.offset);
        let mut rest_matrices =
            rest_matrices.chain(rig.joints().map(|joint| rig.rest_matrix(joint)));
        let tracks = || clips.iter().flat_map(|it| it.packed(&rig).tracks);
        let is_unit = |scale: Vec3| scale.abs_diff_eq(Vec3::ONE, UNIT_SCALE_TOLERANCE);
        let (materials, images) = match cooked {
            Some(cooked) => (cooked.materials.clone(), cooked.images.clone()),
            None => {
                let images = model.textures.into_iter().map(Image::new).map(Shared::new);
                (model.materials, Images::new(images.collect()))
            }
        };
        Ok(Arc::new(Asset {
            scales: tracks().any(|track| track.channel == ClipTrack::SCALE)
                || !rig.rest.iter().all(|local| is_unit(local.scale)),
            timed_keys: tracks().any(|track| track.storage != ClipTrack::FRAMED),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            shears: clips.iter().any(|clip| clip.shears)
                || rest_matrices.any(|matrix| shears(&matrix)),
            weights: geometry.morphs.len() + expressions.len(),
            keys_morphs: clips.iter().any(|clip| clip.morph_weights(0.0).next().is_some()),
            bindings: palette.for_each_detail(&rig),
            skin_entries: self.skin_entries,
            expressions,
            legs: self.legs,
            strides,
            materials,
            images,
            textures: OnceLock::new(),
            drawing: OnceLock::new(),
            stored_levels: cooked.and_then(|own| own.levels.clone()).into(),
            offset_units: OffsetUnits::of_all(&rig, &ranges),
            ranges,
            morph_reach,
            rig,
            clips,
            words,
            masks,
            hulls,
            geometry,
            radius,
            warnings,
        }))
    }

    fn pack_meshes(&mut self) -> Result<Vec<Diagnostic>> {
        let mut warnings = std::mem::take(&mut self.warnings);
        let unpacked = if self.model.cooked.is_some() {
            Vec::new()
        } else {
            std::mem::take(&mut self.model.meshes)
        };
        for (mesh, &part) in unpacked.into_iter().zip(&self.parts) {
            let binding = match mesh.skin {
                Some(skin) => MeshBinding::Skinned(&self.skin_entries[skin]),
                None => MeshBinding::Rigid(self.palette.node_entry(
                    &self.rig,
                    mesh.node,
                    Affine3A::IDENTITY,
                )),
            };
            self.geometry.add(mesh, binding, part, &mut warnings);
        }
        if self.palette.bindings.is_empty() {
            self.palette.entry(JointId(0), Affine3A::IDENTITY);
        }
        within_limit("palette matrices", self.palette.bindings.len(), limits::PALETTE)
            .and(within_limit(
                "morph targets in all",
                self.geometry.morphs.len(),
                limits::MODEL_MORPH_TARGETS,
            ))
            .map_err(|cause| Diagnostic::new("", cause))?;
        Ok(warnings)
    }
}

/// Whether `matrix` does more to directions than turn them and stretch them all alike.
fn shears(matrix: &Affine3A) -> bool {
    matrix.matrix3.determinant() <= 0.998 * largest_scale(matrix).powi(3)
}
