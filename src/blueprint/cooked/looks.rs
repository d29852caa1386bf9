//! Materials and textures, to records and back.

use std::borrow::Cow;
use std::ops::Deref;

use glam::Affine2;

use super::values::{List, Packed, Text, unpack};
use super::{decode, each, encode, records};
use crate::Result;
use crate::asset::cooked::{Check, require};
use crate::asset::{Asset, Image, Images, Material, Shared, Texture, TextureMap, Wrap};

/// In the order of their codes.
const WRAPS: [Wrap; 3] = [Wrap::Repeat, Wrap::MirroredRepeat, Wrap::Clamp];

/// Converts between a material and its record, whose fields have the same names.
macro_rules! convert_material {
    ($from:expr, $($to:ident)::+, name: $name:expr, map: $map:expr) => {{
        let own = $from;
        $($to)::+ {
            name: $name,
            base_color: own.base_color,
            texture: own.texture,
            alpha_cutoff: own.alpha_cutoff,
            double_sided: own.double_sided,
            unlit: own.unlit,
            metallic: own.metallic,
            roughness: own.roughness,
            metallic_roughness_map: own.metallic_roughness_map.as_ref().map($map),
            normal_map: own.normal_map.as_ref().map($map),
            normal_scale: own.normal_scale,
            occlusion_map: own.occlusion_map.as_ref().map($map),
            occlusion_strength: own.occlusion_strength,
            emissive: own.emissive,
            emissive_map: own.emissive_map.as_ref().map($map),
        }
    }};
}

pub(super) fn write<'a>(asset: &'a Asset) -> (List<records::Material>, List<records::Texture<'a>>) {
    let map = |&TextureMap { texture, uses_second_uvs, transform }: &TextureMap| {
        records::TextureMap { texture, uses_second_uvs, transform: transform.to_cols_array() }
    };
    let material = |own: &Material| convert_material!(own, records::Material, name: Text(own.name.clone()), map: map);
    let drawn = asset.drawn_textures();
    let texture = |(index, image): (usize, &'a Shared<Image>)| {
        let Texture { width, height, ref rgba, nearest, clamp, wrap } = image.texture;
        let [linear_mipmaps, color_mipmaps] = [false, true].map(|is_color| {
            let is_drawn = drawn.binary_search(&(index, is_color)).is_ok();
            let levels = if is_drawn { image.make_mipmaps(is_color) } else { Vec::new() };
            let Packed { length, stored } = Packed::new(&levels);
            Packed { length, stored: stored.into_owned().into() }
        });
        let (wrap, rgba) = (wrap.map(|own| encode(&WRAPS, own)), Packed::new(rgba));
        records::Texture {
            width,
            height,
            nearest,
            clamp,
            wrap,
            rgba,
            linear_mipmaps,
            color_mipmaps,
        }
    };
    (
        asset.materials().iter().map(material).collect(),
        asset.images.iter().enumerate().map(texture).collect(),
    )
}

pub(super) fn read_material(own: records::Material) -> Material {
    let map = |own: &records::TextureMap| TextureMap {
        texture: own.texture,
        uses_second_uvs: own.uses_second_uvs,
        transform: Affine2::from_cols_array(&own.transform),
    };
    convert_material!(&own, Material, name: own.name.0.clone(), map: map)
}

/// When a cooked file's textures are decompressed, which can take longer than all the rest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Textures {
    Now,
    /// When they are first asked for. A program that draws nothing never asks.
    Later,
}

pub(super) fn read_textures(all: Vec<records::Texture>, when: Textures) -> Result<Images> {
    let stored = each("texture", all, StoredTexture::checked)?;
    if when == Textures::Now {
        return Ok(Images::new(each("texture", stored, |own| own.unpack())?));
    }
    let kept: Vec<_> = stored.into_iter().map(StoredTexture::kept).collect();
    // The checksum has been checked, so only a forger's texture can fail here.
    let unpack = |own: &StoredTexture<_>| {
        own.unpack().unwrap_or_else(|_| Shared::new(Image::new(Texture::white())))
    };
    Ok(Images::later(move || kept.iter().map(unpack).collect()))
}

/// A texture of sound sizes, whose bytes are still as they are stored.
struct StoredTexture<B> {
    /// With no texels.
    blank: Texture,
    /// The length and the stored bytes of its texels, its linear mip-maps and its colour mip-maps.
    arrays: [(usize, B); 3],
}

impl<'a> StoredTexture<Cow<'a, [u8]>> {
    fn checked(own: records::Texture<'a>) -> Check<Self> {
        let records::Texture { width, height, nearest, clamp, wrap: [across, down], .. } = own;
        let wrap = [decode(&WRAPS, across)?, decode(&WRAPS, down)?];
        let (blank, length) =
            (Texture { width, height, rgba: Vec::new(), nearest, clamp, wrap }, own.rgba.length);
        require(
            length > 0 && length as u128 == 4 * u128::from(width) * u128::from(height),
            "its size is impossible",
        )?;
        let fits = |own: &Packed| [0, blank.mipmap_bytes()].contains(&own.length);
        require(
            fits(&own.linear_mipmaps) && fits(&own.color_mipmaps),
            "its mip-maps have the wrong size",
        )?;
        let arrays =
            [own.rgba, own.linear_mipmaps, own.color_mipmaps].map(|own| (own.length, own.stored));
        Ok(Self { blank, arrays })
    }

    /// A copy that outlives the file's bytes, and that kinds share.
    fn kept(self) -> StoredTexture<Shared<Vec<u8>>> {
        let arrays = self.arrays.map(|(length, stored)| (length, Shared::new(stored.into_owned())));
        StoredTexture { blank: self.blank, arrays }
    }
}

impl<B: Deref<Target: AsRef<[u8]>>> StoredTexture<B> {
    fn unpack(&self) -> Check<Shared<Image>> {
        let read = |(length, stored): &(usize, B)| unpack((**stored).as_ref(), *length);
        let [rgba, mipmaps @ ..] = &self.arrays;
        let image = Shared::new(Image::new(Texture { rgba: read(rgba)?, ..self.blank }));
        for (is_color, levels) in [false, true].into_iter().zip(mipmaps) {
            if levels.0 > 0 && !image.has_mipmaps(is_color) {
                image.set_mipmaps(is_color, read(levels)?);
            }
        }
        Ok(image)
    }
}
