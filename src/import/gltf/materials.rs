//! Base colours and their textures. A texture that fails is only a warning.

use std::collections::HashMap;

use glam::{Affine2, Vec2};

use super::buffers::Buffers;
use super::item;
use super::schema::{self, Document};
use crate::asset::{Material, Texture};
use crate::error::Diagnostic;
use crate::import::text::Whole;
use crate::import::{Loaded, picture};

const NEAREST: Whole = Whole(9728);
const CLAMP_TO_EDGE: Whole = Whole(33071);

pub(super) fn add_textures(buffers: &Buffers, Loaded { model, warnings, .. }: &mut Loaded) {
    let materials = &buffers.document.materials;
    // Exporters write a texture for each material even where they share an image.
    let mut decoded = HashMap::new();
    for index in model.meshes.iter().filter_map(|mesh| mesh.material) {
        let used = materials.get(index).and_then(|m| m.surface().base_color_texture.as_ref());
        let Some(used) = used else { continue };
        let source = Source::of(buffers.document, used.index);
        let texture = decoded.entry(source.clone()).or_insert_with(|| {
            let texture = source.and_then(|source| source.decode(buffers)).map_err(|cause| {
                let place = format!("texture {}", used.index.0);
                warnings.push(Diagnostic::new(place, format!("it is left out: {cause}")));
            });
            model.textures.push(texture.ok()?);
            Some(model.textures.len() - 1)
        });
        model.materials[index].texture = *texture;
    }
}

pub(super) fn untextured(material: &schema::Material) -> Material {
    let base_color = material.surface().base_color_factor.unwrap_or([1.0; 4]);
    Material {
        base_color,
        texture: None,
        alpha_cutoff: match material.alpha_mode.as_deref() {
            Some("MASK") => material.alpha_cutoff.unwrap_or(0.5),
            // Crowds are not sorted, so blending becomes a cut at half the material's opacity.
            Some("BLEND") => (0.5 * base_color[3]).max(0.01),
            _ => 0.0,
        },
        double_sided: material.double_sided,
        unlit: material.extensions.unlit.is_some(),
    }
}

/// The set of texture coordinates that a material's texture uses, and their transform.
pub(super) fn uv_mapping(document: &Document, material: Option<Whole>) -> (usize, Affine2) {
    let material = material.and_then(|index| document.materials.get(index.0));
    let Some(used) = material.and_then(|m| m.surface().base_color_texture.as_ref()) else {
        return (0, Affine2::IDENTITY);
    };
    let transform = &used.extensions.transform;
    let (scale, offset) = (transform.scale.map_or(Vec2::ONE, Vec2::from), transform.offset.into());
    let mapping = Affine2::from_scale_angle_translation(scale, -transform.rotation, offset);
    (transform.tex_coord.unwrap_or(used.tex_coord).0, mapping)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Source {
    image: Whole,
    nearest: bool,
    clamp: bool,
}

impl Source {
    fn of(document: &Document, texture: Whole) -> Result<Self, String> {
        let texture = item("texture", &document.textures, texture)?;
        let sampler = texture.sampler.and_then(|index| document.samplers.get(index.0));
        Ok(Self {
            image: (texture.source.or(texture.extensions.webp.source))
                .ok_or("it has no PNG, JPEG or WebP image")?,
            nearest: sampler.is_some_and(|sampler| sampler.mag_filter == NEAREST),
            clamp: sampler.is_some_and(|s| [s.wrap_s, s.wrap_t] == [CLAMP_TO_EDGE; 2]),
        })
    }

    fn decode(self, buffers: &Buffers) -> Result<Texture, String> {
        let image = item("image", &buffers.document.images, self.image)?;
        let texture = match (image.buffer_view, &image.uri) {
            (Some(view), _) => picture::decode(buffers.view(view)?.0, &buffers.budget)?,
            (None, Some(uri)) => picture::decode(&buffers.fetch(uri)?, &buffers.budget)?,
            (None, None) => return Err("its image has no data".into()),
        };
        Ok(Texture { nearest: self.nearest, clamp: self.clamp, ..texture })
    }
}
