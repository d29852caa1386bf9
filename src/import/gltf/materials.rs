//! Materials and their textures. A texture that fails is only a warning.

use std::collections::{BTreeSet, HashMap};

use glam::{Affine2, Vec2};

use super::buffers::Buffers;
use super::item;
use super::schema::{self, Document, TextureUse};
use crate::asset::{Material, Texture, TextureMap, Wrap};
use crate::error::Diagnostic;
use crate::import::text::Whole;
use crate::import::{Loaded, picture};

const NEAREST: Whole = Whole(9728);
const CLAMP_TO_EDGE: Whole = Whole(33071);
const MIRRORED_REPEAT: Whole = Whole(33648);

/// Decodes the textures of the materials that meshes use.
pub(super) fn add_textures(buffers: &Buffers, Loaded { model, warnings, .. }: &mut Loaded) {
    // Exporters write a texture for each material even where they share an image.
    let mut decoded = HashMap::new();
    let mut texture = |used: &TextureUse| {
        let source = Source::of(buffers.document, used.index);
        *decoded.entry(source.clone()).or_insert_with(|| {
            let texture = source.and_then(|source| source.decode(buffers)).map_err(|cause| {
                let place = format!("texture {}", used.index.0);
                warnings.push(Diagnostic::new(place, format!("it is left out: {cause}")));
            });
            model.textures.push(texture.ok()?);
            Some(model.textures.len() - 1)
        })
    };
    let materials = &buffers.document.materials;
    let used = || model.meshes.iter().filter_map(|mesh| mesh.material);
    // Base colours go first, so that other maps cannot spend the budget that they need.
    for (index, json) in used().filter_map(|index| Some((index, materials.get(index)?))) {
        model.materials[index].texture =
            json.surface().base_color_texture.as_ref().and_then(&mut texture);
    }
    let mut misplaced = Vec::new();
    for index in used().collect::<BTreeSet<_>>() {
        let Some(json) = materials.get(index) else { continue };
        let (sets, material) = (UvSets::of(json), &mut model.materials[index]);
        let maps = json.maps().map(|used| {
            let map = sets.map(used?, texture(used?)?);
            misplaced.extend(map.is_none().then_some(index));
            map
        });
        [
            material.metallic_roughness_map,
            material.normal_map,
            material.occlusion_map,
            material.emissive_map,
        ] = maps;
        // Such a factor is usually 1, so without its map the whole surface would glow.
        if json.emissive_texture.is_some() && material.emissive_map.is_none() {
            material.emissive = [0.0; 3];
        }
    }
    let cause = "a map is left out: it needs a third set of texture coordinates";
    warnings.extend(misplaced.iter().map(|at| Diagnostic::new(format!("material {at}"), cause)));
}

pub(super) fn untextured(material: &schema::Material) -> Material {
    let (surface, extensions) = (material.surface(), &material.extensions);
    let base_color = surface.base_color_factor.unwrap_or([1.0; 4]);
    let strength = extensions.emissive_strength.emissive_strength.unwrap_or(1.0);
    // Glossy and toon materials have no metalness, so glTF's default of 1 is not meant.
    let is_metal_roughness = extensions.glossy.is_none() && extensions.mtoon.is_none();
    let glossiness = extensions.glossy.as_ref().and_then(|glossy| glossy.glossiness_factor);
    Material {
        name: material.name.clone(),
        base_color,
        alpha_cutoff: match material.alpha_mode.as_deref() {
            Some("MASK") => material.alpha_cutoff.unwrap_or(0.5),
            // Crowds are not sorted, so blending becomes a cut at half the material's opacity.
            Some("BLEND") => (0.5 * base_color[3]).max(0.01),
            _ => 0.0,
        },
        double_sided: material.double_sided,
        unlit: extensions.unlit.is_some(),
        metallic: surface.metallic_factor.unwrap_or(is_metal_roughness.into()),
        roughness: surface.roughness_factor.or(glossiness.map(|gloss| 1.0 - gloss)).unwrap_or(1.0),
        normal_scale: material.normal_texture.as_ref().and_then(|map| map.scale).unwrap_or(1.0),
        occlusion_strength: (material.occlusion_texture.as_ref())
            .and_then(|map| map.strength)
            .unwrap_or(1.0),
        emissive: material.emissive_factor.map(|part| part * strength),
        ..Material::default()
    }
}

/// Whether a material is MToon, which ignores vertex colours.
pub(super) fn is_mtoon(document: &Document, Whole(index): Whole) -> bool {
    let old_shader = &document.extensions["VRM"]["materialProperties"][index]["shader"];
    let material = document.materials.get(index);
    old_shader == "VRM/MToon" || material.is_some_and(|json| json.extensions.mtoon.is_some())
}

/// Which of the file's `TEXCOORD_n` become a mesh's two sets.
pub(super) struct UvSets {
    /// The base colour's.
    pub first: usize,
    /// The base colour's transform, which is applied to the first set.
    pub transform: Affine2,
    pub second: usize,
}

impl UvSets {
    pub fn of(material: &schema::Material) -> Self {
        let base = material.surface().base_color_texture.as_ref();
        let (first, transform) = base.map_or((0, Affine2::IDENTITY), coordinates);
        let sets = Self { first, transform, second: usize::from(first == 0) };
        let mut maps = material.maps().into_iter().flatten().map(coordinates);
        let other = maps.find(|&(set, transform)| sets.relative_to_first(set, transform).is_none());
        Self { second: other.map_or(sets.second, |(set, _)| set), ..sets }
    }

    /// The transform from the first set to a map's coordinates, if there is one.
    fn relative_to_first(&self, set: usize, transform: Affine2) -> Option<Affine2> {
        let relative = match transform == self.transform {
            true => Affine2::IDENTITY,
            false => transform * self.transform.inverse(),
        };
        (set == self.first && relative.is_finite()).then_some(relative)
    }

    fn map(&self, used: &TextureUse, texture: usize) -> Option<TextureMap> {
        let (set, transform) = coordinates(used);
        match self.relative_to_first(set, transform) {
            Some(transform) => Some(TextureMap { texture, uses_second_uvs: false, transform }),
            None if set == self.second => {
                Some(TextureMap { texture, uses_second_uvs: true, transform })
            }
            None => None,
        }
    }
}

/// The `TEXCOORD_n` that a texture uses, and their transform.
fn coordinates(used: &TextureUse) -> (usize, Affine2) {
    let transform = &used.extensions.transform;
    let (scale, offset) = (transform.scale.map_or(Vec2::ONE, Vec2::from), transform.offset.into());
    let mapping = Affine2::from_scale_angle_translation(scale, -transform.rotation, offset);
    (transform.tex_coord.unwrap_or(used.tex_coord).0, mapping)
}

/// An image with its sampler.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Source {
    image: Whole,
    nearest: bool,
    wrap: [Wrap; 2],
}

impl Source {
    fn of(document: &Document, texture: Whole) -> Result<Self, String> {
        let texture = item("texture", &document.textures, texture)?;
        let sampler = texture.sampler.and_then(|index| document.samplers.get(index.0));
        let wrap = |mode| match mode {
            CLAMP_TO_EDGE => Wrap::Clamp,
            MIRRORED_REPEAT => Wrap::MirroredRepeat,
            _ => Wrap::Repeat,
        };
        Ok(Self {
            image: (texture.source.or(texture.extensions.webp.source))
                .ok_or("it has no PNG, JPEG or WebP image")?,
            nearest: sampler.is_some_and(|sampler| sampler.mag_filter == NEAREST),
            wrap: sampler.map(|own| [own.wrap_s, own.wrap_t].map(wrap)).unwrap_or_default(),
        })
    }

    fn decode(self, buffers: &Buffers) -> Result<Texture, String> {
        let image = item("image", &buffers.document.images, self.image)?;
        let texture = match (image.buffer_view, &image.uri) {
            (Some(view), _) => picture::decode(buffers.view(view)?.0, &buffers.budget)?,
            (None, Some(uri)) => picture::decode(&buffers.fetch(uri)?, &buffers.budget)?,
            (None, None) => return Err("its image has no data".into()),
        };
        Ok(Texture { nearest: self.nearest, ..texture }.wrapped(self.wrap))
    }
}
