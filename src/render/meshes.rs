//! An asset's drawing data on the GPU: vertex materials, index buffers and textures.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use indexmap::IndexMap;
use rayon::prelude::*;
use wgpu::{BindingResource, BufferUsages};

use super::levels::{self, ERRORS, LEVELS};
use super::mipmaps::{self, Image};
use super::simplify::RestShape;
use super::{pipeline, upload};
use crate::asset::{Asset, AssetMesh, Material, Texture};
use crate::gpu::Memory;
use crate::{Error, Result};

/// Material values stored in each vertex, so that meshes which differ only in them share a draw.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct VertexMaterial {
    uv: Vec2,
    color: [u16; 4],
    /// The alpha cutoff, how much of the tint it takes, and whether it is unlit.
    flags: [u8; 4],
}

impl VertexMaterial {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Unorm16x4, 2 => Unorm8x4],
    };

    fn new(mesh: &AssetMesh, material: &Material, vertex: usize) -> Self {
        let own = mesh.source.colors.get(vertex).map_or(Vec4::ONE, |&color| color.into());
        let color = own * Vec4::from(material.base_color);
        let tinted = if material.alpha_cutoff > 0.0 { 1.0 } else { own.w };
        let flags = [material.alpha_cutoff, tinted, material.unlit.into(), 0.0];
        Self {
            uv: mesh.source.uvs.get(vertex).copied().unwrap_or_default(),
            color: color.to_array().map(|channel| (channel * 65535.0).round() as u16),
            flags: flags.map(|share| (share * 255.0).ceil() as u8),
        }
    }

    /// The colour that it is drawn in, roughly.
    fn drawn_color(&self, texture: Option<&Texture>) -> Vec3 {
        let own = Vec3::from_array(std::array::from_fn(|c| f32::from(self.color[c]) / 65535.0));
        texture.map_or(own, |texture| {
            let along =
                |uv: f32, side: u32| (uv.rem_euclid(1.0) * side as f32) as usize % side as usize;
            let (x, y) = (along(self.uv.x, texture.width), along(self.uv.y, texture.height));
            let texel = &texture.rgba[(y * texture.width as usize + x) * 4..];
            own * Vec3::from_array(std::array::from_fn(|c| mipmaps::to_linear(texel[c])))
        })
    }
}

/// What meshes must share to be drawn as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DrawKey {
    pub part: u8,
    pub texture: Option<usize>,
    /// Whether alpha can cut holes in it, which costs the GPU its early depth test.
    pub alpha_test: bool,
    pub double_sided: bool,
}

/// The triangles of one [`DrawKey`].
pub(super) struct Submesh {
    pub key: DrawKey,
    /// Each detail level's range of the index buffer.
    pub levels: [Range<u32>; LEVELS],
    pub texture: wgpu::BindGroup,
}

/// Every mesh of one asset, ready to draw.
pub(super) struct AssetMeshes {
    pub materials: wgpu::Buffer,
    /// Numbered among all the asset's vertices.
    pub indices: wgpu::Buffer,
    pub submeshes: Vec<Submesh>,
    /// The error of each level after the first, in model units.
    pub errors: [f32; LEVELS - 1],
}

impl AssetMeshes {
    /// `layout` is for a texture and its sampler.
    pub fn new(
        memory: &Memory,
        queue: &wgpu::Queue,
        layout: &wgpu::BindGroupLayout,
        asset: &Asset,
    ) -> Result<Self> {
        let device = &memory.device;
        let (materials, colors) = vertex_materials(asset);
        let shape = RestShape::new(asset, &colors);
        let simplified: Vec<_> = (triangles_by_key(asset, &shape).into_par_iter())
            .map(|(key, triangles)| (key, levels::build(asset, &shape, &triangles)))
            .collect();

        let mut textures = IndexMap::new();
        let (mut submeshes, mut indices) = (Vec::new(), Vec::new());
        for (key, levels) in simplified {
            let texture = textures.entry(key.texture).or_insert_with(|| {
                bind_texture(device, queue, layout, key.texture.map(|i| &asset.textures()[i]))
            });
            let levels = levels.map(|level| {
                let start = indices.len() as u32;
                indices.extend(level);
                start..indices.len() as u32
            });
            submeshes.push(Submesh { key, levels, texture: texture.clone() });
        }
        let bytes = size_of_val(&indices[..]).max(size_of_val(&materials[..])) as u64;
        if bytes > device.limits().max_buffer_size {
            return Err(Error::Gpu(format!(
                "a model's {bytes} bytes of mesh do not fit in a buffer"
            )));
        }
        Ok(Self {
            materials: upload::constant(
                memory,
                "throng materials",
                BufferUsages::VERTEX,
                &materials,
            )?,
            indices: upload::constant(memory, "throng indices", BufferUsages::INDEX, &indices)?,
            submeshes,
            errors: ERRORS.map(|share| share * asset.diagonal()),
        })
    }
}

fn material_of(asset: &Asset, mesh: &AssetMesh) -> Material {
    mesh.source.material.map(|index| asset.materials()[index].clone()).unwrap_or_default()
}

/// Each vertex's material values, and the colour that it is drawn in.
fn vertex_materials(asset: &Asset) -> (Vec<VertexMaterial>, Vec<Vec3>) {
    let of_mesh = |mesh| {
        let material = material_of(asset, mesh);
        let texture = material.texture.map(|index| &asset.textures()[index]);
        (0..mesh.source.positions.len()).map(move |vertex| {
            let packed = VertexMaterial::new(mesh, &material, vertex);
            // The square root is near enough to how the eye spaces colours.
            (packed, packed.drawn_color(texture).map(f32::sqrt))
        })
    };
    asset.meshes().iter().flat_map(of_mesh).unzip()
}

fn triangles_by_key(asset: &Asset, shape: &RestShape) -> Vec<(DrawKey, Vec<u32>)> {
    let mut groups: IndexMap<DrawKey, Vec<u32>> = IndexMap::new();
    for mesh in asset.meshes().iter().filter(|mesh| !mesh.source.indices.is_empty()) {
        let Material { texture, alpha_cutoff, double_sided, .. } = material_of(asset, mesh);
        let key =
            DrawKey { part: mesh.part, texture, alpha_test: alpha_cutoff > 0.0, double_sided };
        let triangles = mesh.source.indices.as_chunks::<3>().0.iter().flat_map(|triangle| {
            let [a, b, c] = triangle.map(|index| index + mesh.first_vertex as u32);
            if shape.is_mirrored(a) { [a, c, b] } else { [a, b, c] }
        });
        groups.entry(key).or_default().extend(triangles);
    }
    groups.into_iter().collect()
}

fn bind_texture(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    layout: &wgpu::BindGroupLayout,
    texture: Option<&Texture>,
) -> wgpu::BindGroup {
    let white = Texture { width: 1, height: 1, rgba: vec![255; 4], nearest: true, clamp: true };
    let &Texture { width, height, ref rgba, nearest, clamp } = texture.unwrap_or(&white);
    let image = Image { width, height, texels: rgba.as_chunks().0.to_vec(), is_color: true };
    let (view, sampler) = (image.upload(device, queue), mipmaps::sampler(device, nearest, clamp));
    let resources = [BindingResource::TextureView(&view), BindingResource::Sampler(&sampler)];
    pipeline::bind(device, layout, resources)
}
