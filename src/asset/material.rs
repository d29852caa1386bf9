//! How surfaces look: glTF's metal-roughness materials, and their textures.

use glam::Affine2;

/// How a mesh's surface looks, in the terms of glTF. Each map multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// May be empty, or shared with other materials.
    pub name: String,
    /// Linear RGBA.
    pub base_color: [f32; 4],
    /// The sRGB base colour, at [`Mesh::uvs`](super::Mesh::uvs): an index into
    /// [`Model::textures`](super::Model::textures).
    pub texture: Option<usize>,
    /// Texels with less alpha than this are not drawn. 0 for an opaque material.
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether it shows its colour whatever the light.
    pub unlit: bool,
    /// From 0 for a dielectric to 1 for a metal.
    pub metallic: f32,
    /// From 0 for a mirror to 1 for a matt surface.
    pub roughness: f32,
    /// Linear, with roughness in green and metalness in blue.
    pub metallic_roughness_map: Option<TextureMap>,
    /// Linear normals in tangent space, with green toward the top of the image.
    pub normal_map: Option<TextureMap>,
    /// Multiplies the x and y of the normal map's normals.
    pub normal_scale: f32,
    /// Linear, with the share of ambient light that arrives in red.
    pub occlusion_map: Option<TextureMap>,
    /// From 0, which ignores the occlusion map, to 1.
    pub occlusion_strength: f32,
    /// The linear RGB that the surface gives off. It may exceed 1.
    pub emissive: [f32; 3],
    /// sRGB.
    pub emissive_map: Option<TextureMap>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: [1.0; 4],
            texture: None,
            alpha_cutoff: 0.0,
            double_sided: false,
            unlit: false,
            metallic: 0.0,
            roughness: 1.0,
            metallic_roughness_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            emissive: [0.0; 3],
            emissive_map: None,
        }
    }
}

impl Material {
    /// The metal-roughness, normal, occlusion and emissive maps.
    pub(crate) fn maps(&self) -> [Option<TextureMap>; 4] {
        [self.metallic_roughness_map, self.normal_map, self.occlusion_map, self.emissive_map]
    }

    /// Whether it is drawn with a map besides its base colour.
    pub(crate) fn is_mapped(&self) -> bool {
        !self.unlit && self.maps().iter().any(Option::is_some)
    }

    /// The texture of its base colour and then of each of its maps, with whether that is sRGB.
    pub(crate) fn texture_uses(&self) -> [(Option<usize>, bool); 5] {
        let [surface, normal, occlusion, emissive] =
            self.maps().map(|map| map.map(|map| map.texture));
        [
            (self.texture, true),
            (surface, false),
            (normal, false),
            (occlusion, false),
            (emissive, true),
        ]
    }
}

/// A texture of a [`Material`], and where a mesh samples it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureMap {
    /// An index into [`Model::textures`](super::Model::textures).
    pub texture: usize,
    /// Whether it uses [`Mesh::second_uvs`](super::Mesh::second_uvs), and not `uvs`.
    pub uses_second_uvs: bool,
    /// From those coordinates to the texture's.
    pub transform: Affine2,
}

impl TextureMap {
    /// A texture that is sampled where the base colour is.
    pub fn new(texture: usize) -> Self {
        Self { texture, uses_second_uvs: false, transform: Affine2::IDENTITY }
    }
}

/// A decoded image.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// Four bytes a texel with straight alpha, top row first. Colours are sRGB, and other maps
    /// are linear.
    pub rgba: Vec<u8>,
    /// Whether texels stay square when magnified, as pixel art wants.
    pub nearest: bool,
    /// Whether coordinates outside 0 to 1 take the edge's colour on both axes, whatever `wrap` says.
    pub clamp: bool,
    /// What lies outside 0 to 1, across the image and then down it.
    pub wrap: [Wrap; 2],
}

impl Texture {
    /// The same image with these wrap modes.
    pub(crate) fn wrapped(self, wrap: [Wrap; 2]) -> Self {
        Self { wrap, clamp: wrap == [Wrap::Clamp; 2], ..self }
    }

    /// Its wrap modes, with `clamp` applied.
    pub(crate) fn wrap_modes(&self) -> [Wrap; 2] {
        if self.clamp { [Wrap::Clamp; 2] } else { self.wrap }
    }
}

/// What a [`Texture`] shows at coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image again, mirrored every other time.
    MirroredRepeat,
    /// The colour at the edge.
    Clamp,
}
