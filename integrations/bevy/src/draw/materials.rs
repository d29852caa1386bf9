//! Turns Throng's materials and textures into Bevy's.

use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, Face, TextureDimension, TextureFormat};
use throng::CompiledKind;
use throng::asset::{Asset, AssetMesh, Material, TextureMap, Wrap};

/// Each material that the asset is drawn with, and the indices of its meshes.
///
/// Base colours go into the vertices, so materials that differ only in those are one.
pub(super) fn group_by_material(asset: &Asset) -> Vec<(Material, Vec<usize>)> {
    let mut groups: Vec<(Material, Vec<usize>)> = Vec::new();
    let drawn = asset.meshes().iter().enumerate().filter(|own| !own.1.source.indices.is_empty());
    for (index, mesh) in drawn {
        let mut material = material_of(asset, mesh).cloned().unwrap_or_default();
        let alpha = if material.alpha_cutoff > 0.0 { material.base_color[3] } else { 1.0 };
        material.base_color = [1.0, 1.0, 1.0, alpha];
        material.name.clear();
        match groups.iter_mut().find(|group| group.0 == material) {
            Some(group) => group.1.push(index),
            None => groups.push((material, vec![index])),
        }
    }
    groups
}

pub(super) fn material_of<'a>(asset: &'a Asset, mesh: &AssetMesh) -> Option<&'a Material> {
    asset.materials().get(mesh.source.material?)
}

/// Where a map is sampled: whether at the second set of coordinates, and their transform.
pub(super) type Mapping = (bool, Affine2);

/// What a material needs of its mesh's vertices.
#[derive(Debug)]
pub(super) struct Attributes {
    pub has_uvs: bool,
    pub has_tangents: bool,
    pub is_opaque: bool,
    /// What Bevy's second set of coordinates holds, if any map is not sampled where the base colour is.
    pub second: Option<Mapping>,
}

/// A `StandardMaterial` whose images are not yet assets.
#[derive(Debug)]
pub(super) struct MaterialSource {
    base: StandardMaterial,
    /// Indices into an [`ImageList`]: base colour, metal-roughness, normal, occlusion and emissive.
    images: [Option<usize>; 5],
    pub attributes: Attributes,
}

impl MaterialSource {
    pub fn new(compiled: &CompiledKind, material: &Material, list: &mut ImageList) -> Self {
        let maps = [
            (material.texture.map(TextureMap::new), Reading::Color),
            (material.metallic_roughness_map, Reading::Numbers),
            (material.normal_map, Reading::Normals(material.normal_scale)),
            (material.occlusion_map, Reading::Occlusion(material.occlusion_strength)),
            (material.emissive_map, Reading::Color),
        ];
        let images = maps.map(|(map, reading)| list.add(compiled.asset(), map?.texture, reading));
        let mappings = maps.map(|(map, _)| {
            let mapping = map.map(|map| (map.uses_second_uvs, map.transform));
            mapping.filter(|&own| own != (false, Affine2::IDENTITY))
        });
        let second = mappings.into_iter().flatten().next();
        if mappings.into_iter().flatten().any(|own| Some(own) != second) {
            let name = &compiled.info().name;
            warn!("{name:?} has a material whose maps need over two sets of texture coordinates");
        }
        let [
            _,
            metallic_roughness_channel,
            normal_map_channel,
            occlusion_channel,
            emissive_channel,
        ] = mappings.map(|own| own.map_or(UvChannel::Uv0, |_| UvChannel::Uv1));
        let is_opaque = material.alpha_cutoff <= 0.0;
        let base = StandardMaterial {
            base_color: LinearRgba::from_f32_array(material.base_color).into(),
            metallic: material.metallic,
            perceptual_roughness: material.roughness,
            emissive: LinearRgba::from_f32_array_no_alpha(material.emissive),
            unlit: material.unlit,
            double_sided: material.double_sided,
            cull_mode: (!material.double_sided).then_some(Face::Back),
            alpha_mode: match is_opaque {
                true => AlphaMode::Opaque,
                false => AlphaMode::Mask(material.alpha_cutoff),
            },
            metallic_roughness_channel,
            normal_map_channel,
            occlusion_channel,
            emissive_channel,
            ..default()
        };
        let has_uvs = images.iter().any(Option::is_some);
        let has_tangents = material.normal_map.is_some();
        Self { base, images, attributes: Attributes { has_uvs, has_tangents, is_opaque, second } }
    }

    /// `images` are those of the list that it was made with.
    pub fn finish(self, images: &[Handle<Image>]) -> StandardMaterial {
        let [color, surface, normal, occlusion, emissive] =
            self.images.map(|index| index.map(|index| images[index].clone()));
        StandardMaterial {
            base_color_texture: color,
            metallic_roughness_texture: surface,
            normal_map_texture: normal,
            occlusion_texture: occlusion,
            emissive_texture: emissive,
            ..self.base
        }
    }
}

/// How a texture is read. Bevy has no normal scale or occlusion strength, so those go into the texels.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reading {
    Color,
    Numbers,
    Normals(f32),
    Occlusion(f32),
}

impl Reading {
    fn apply(self, texels: &mut [[u8; 4]]) {
        let byte = |share: f32| (share * 255.0).round() as u8;
        match self {
            Self::Color | Self::Numbers => {}
            Self::Normals(scale) => texels.iter_mut().for_each(|texel| {
                let normal =
                    Vec3::from_array([0, 1, 2].map(|at| f32::from(texel[at]))) / 127.5 - 1.0;
                let scaled = (normal * Vec3::new(scale, scale, 1.0)).normalize_or(Vec3::Z);
                texel[..3].copy_from_slice(&(scaled * 0.5 + 0.5).to_array().map(byte));
            }),
            Self::Occlusion(strength) => texels.iter_mut().for_each(|texel| {
                texel[0] = byte(1.0 + strength * (f32::from(texel[0]) / 255.0 - 1.0));
            }),
        }
    }
}

/// The images of one kind.
#[derive(Default)]
pub(super) struct ImageList {
    keys: Vec<(usize, Reading)>,
    pub images: Vec<Image>,
}

impl ImageList {
    fn add(&mut self, asset: &Asset, texture: usize, reading: Reading) -> Option<usize> {
        let reading = match reading {
            Reading::Normals(1.0) | Reading::Occlusion(1.0) => Reading::Numbers,
            other => other,
        };
        self.keys.iter().position(|&key| key == (texture, reading)).or_else(|| {
            self.images.push(image(asset, texture, reading)?);
            self.keys.push((texture, reading));
            Some(self.keys.len() - 1)
        })
    }
}

fn image(asset: &Asset, index: usize, reading: Reading) -> Option<Image> {
    let (texture, is_color) = (asset.texture(index)?, reading == Reading::Color);
    let mut texels = [&texture.rgba, asset.mipmaps(index, is_color)?].concat();
    reading.apply(texels.as_chunks_mut().0);
    let size = Extent3d { width: texture.width, height: texture.height, depth_or_array_layers: 1 };
    let format = if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let usages = RenderAssetUsages::default();
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, usages);
    image.texture_descriptor.mip_level_count = size.max_mips(TextureDimension::D2);
    image.data = Some(texels);
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        _ if texture.clamp => ImageAddressMode::ClampToEdge,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        Wrap::MirroredRepeat => ImageAddressMode::MirrorRepeat,
        _ => ImageAddressMode::Repeat,
    });
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if texture.nearest {
            ImageFilterMode::Nearest
        } else {
            ImageFilterMode::Linear
        },
        ..ImageSamplerDescriptor::linear()
    });
    Some(image)
}
