//! An asset's materials on the GPU: factors in the vertices, and textures in bind groups.
//!
//! Meshes that differ only in factors then share a draw. A material with a map besides its base
//! colour is *mapped*: it has a draw of its own, and reads a second vertex buffer.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use wgpu::{BindingResource, BufferUsages, ShaderStages};

use super::gpu::Memory;
use super::pipeline::{self, SAMPLER, UNIFORM};
use super::textures::Textures;
use super::wgpu;
use crate::Result;
use crate::asset::{Image, Material, Mesh, Shared, TextureMap};

/// The brightest emissive colour that a vertex holds. `character.wgsl` has it too.
const BRIGHTEST: f32 = 64.0;

/// The factors of a vertex's material.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct VertexMaterial {
    uv: Vec2,
    color: [u16; 4],
    /// The emissive colour over [`BRIGHTEST`], and whether it is flat shaded.
    emissive: [u16; 4],
    /// Metalness, roughness, whether it is unlit, and how much of the tint it takes.
    surface: [u8; 4],
    alpha_cutoff: f32,
}

impl VertexMaterial {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![
            0 => Float32x2, 1 => Unorm16x4, 2 => Unorm16x4, 4 => Unorm8x4, 5 => Float32
        ],
    };

    pub fn new(mesh: &Mesh, material: &Material, vertex: usize) -> Self {
        let own = mesh.colors.get(vertex).map_or(Vec4::ONE, |&color| color.into());
        let tinted = if material.alpha_cutoff > 0.0 { 1.0 } else { own.w };
        let surface = [material.metallic, material.roughness, material.unlit.into(), tinted];
        let emissive = (Vec3::from(material.emissive) / BRIGHTEST).extend(mesh.flat_shaded.into());
        let unorm = |shares: Vec4| shares.to_array().map(|share| (share * 65535.0).round() as u16);
        Self {
            uv: mesh.uvs.get(vertex).copied().unwrap_or_default(),
            color: unorm(own * Vec4::from(material.base_color)),
            emissive: unorm(emissive),
            surface: surface.map(|share| (share * 255.0).round() as u8),
            // An alpha that equals the cutoff is drawn, however it was rounded.
            alpha_cutoff: (material.alpha_cutoff - 1e-4).max(0.5 * material.alpha_cutoff),
        }
    }
}

/// What a vertex of a mapped material needs besides.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct MappedVertex {
    /// Zero where the mesh has none.
    tangent: [i16; 4],
    second_uv: Vec2,
}

impl MappedVertex {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![6 => Snorm16x4, 7 => Float32x2],
    };

    pub fn new(mesh: &Mesh, vertex: usize) -> Self {
        let tangent = mesh.tangents.get(vertex).copied().unwrap_or_default();
        let tangent = tangent.truncate().normalize_or_zero().extend(tangent.w);
        Self {
            tangent: tangent.to_array().map(|part| (part.clamp(-1.0, 1.0) * 32767.0) as i16),
            second_uv: mesh.second_uvs.get(vertex).copied().unwrap_or_default(),
        }
    }
}

/// The uniform of a mapped material.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Maps {
    /// Two for each of [`Material::maps`]: the rows of its transform, then whether it uses the
    /// second coordinates.
    pub rows: [Vec4; 8],
    /// The normal map's scale, or 0 if there is none, and the occlusion map's strength.
    pub strengths: Vec4,
}

impl Maps {
    fn new(material: &Material) -> Self {
        let mut rows = [Vec4::ZERO; 8];
        for (rows, map) in rows.as_chunks_mut::<2>().0.iter_mut().zip(material.maps()) {
            let Some(TextureMap { transform, uses_second_uvs, .. }) = map else { continue };
            *rows = [0, 1].map(|row| {
                let (along, offset) = (transform.matrix2.row(row), transform.translation[row]);
                Vec4::new(along.x, along.y, offset, uses_second_uvs.into())
            });
        }
        let normal_scale = material.normal_map.map_or(0.0, |_| material.normal_scale);
        Self { rows, strengths: Vec4::new(normal_scale, material.occlusion_strength, 0.0, 0.0) }
    }
}

/// The layouts of a material's bind group.
pub(super) struct Layouts {
    /// The base colour and its sampler.
    pub plain: wgpu::BindGroupLayout,
    /// The same, then each map and its sampler, then [`Maps`].
    pub mapped: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let sampled = [pipeline::texture(true), SAMPLER];
        let mapped = [sampled.repeat(5), vec![UNIFORM]].concat();
        Self {
            plain: pipeline::layout(device, ShaderStages::FRAGMENT, &sampled),
            mapped: pipeline::layout(device, ShaderStages::FRAGMENT, &mapped),
        }
    }
}

/// Makes the bind groups of one asset.
pub(super) struct Binder<'a> {
    pub memory: &'a Memory,
    pub layouts: &'a Layouts,
    pub textures: &'a mut Textures,
    pub images: &'a [Shared<Image>],
}

impl Binder<'_> {
    pub fn plain(&mut self, texture: Option<usize>) -> wgpu::BindGroup {
        let (view, sampler) = self.texture(texture, true);
        let resources = [BindingResource::TextureView(&view), BindingResource::Sampler(&sampler)];
        pipeline::bind(&self.memory.device, &self.layouts.plain, resources)
    }

    pub fn mapped(&mut self, material: &Material) -> Result<wgpu::BindGroup> {
        let sampled =
            material.texture_uses().map(|(texture, is_color)| self.texture(texture, is_color));
        let maps = [Maps::new(material)];
        let maps = self.memory.constant("throng maps", BufferUsages::UNIFORM, &maps)?;
        let resources: [BindingResource; 11] =
            std::array::from_fn(|binding| match sampled.get(binding / 2) {
                Some((view, _)) if binding % 2 == 0 => BindingResource::TextureView(view),
                Some((_, sampler)) => BindingResource::Sampler(sampler),
                None => maps.as_entire_binding(),
            });
        Ok(pipeline::bind(&self.memory.device, &self.layouts.mapped, resources))
    }

    fn texture(
        &mut self,
        index: Option<usize>,
        is_color: bool,
    ) -> (wgpu::TextureView, wgpu::Sampler) {
        self.textures.get(index.map(|index| &self.images[index]), is_color)
    }
}
