//! An asset's drawing data on the GPU: vertex materials, index buffers and textures.

use std::ops::Range;

use wgpu::BufferUsages;

use super::materials::{Binder, Layouts, MappedVertex, VertexMaterial};
use super::upload;
use crate::asset::Asset;
use crate::asset::drawing::{DrawKey, Drawing, ERRORS, LEVELS};
use crate::gpu::Memory;
use crate::{Error, Result};

/// The triangles of one [`DrawKey`].
pub(super) struct Submesh {
    pub key: DrawKey,
    /// Each detail level's range of the index buffer.
    pub levels: [Range<u32>; LEVELS],
    pub texture: wgpu::BindGroup,
    /// For a mapped material. Shadows use `texture` all the same.
    pub maps: Option<wgpu::BindGroup>,
}

/// Every mesh of one asset, ready to draw.
pub(super) struct AssetMeshes {
    pub materials: wgpu::Buffer,
    /// A [`MappedVertex`] for each vertex, if any material is mapped.
    pub mapped_vertices: Option<wgpu::Buffer>,
    /// Numbered among all the asset's vertices.
    pub indices: wgpu::Buffer,
    pub submeshes: Vec<Submesh>,
    /// The error of each level after the first, in model units.
    pub errors: [f32; LEVELS - 1],
}

impl AssetMeshes {
    pub fn new(
        memory: &Memory,
        queue: &wgpu::Queue,
        layouts: &Layouts,
        asset: &Asset,
    ) -> Result<Self> {
        let device = &memory.device;
        let (materials, Drawing { submeshes: drawn, indices, .. }) =
            (vertex_materials(asset), &**asset.drawing());
        let mut binder = Binder::new(memory, queue, layouts, &asset.images);
        let mut submeshes = Vec::new();
        for (key, levels) in drawn.iter().cloned() {
            let maps =
                key.mapped.map(|index| binder.mapped(&asset.materials()[index])).transpose()?;
            submeshes.push(Submesh { key, levels, texture: binder.plain(key.texture), maps });
        }
        let bytes = size_of_val(&indices[..]).max(size_of_val(&materials[..])) as u64;
        if bytes > device.limits().max_buffer_size {
            return Err(Error::Gpu(format!(
                "a model's {bytes} bytes of mesh do not fit in a buffer"
            )));
        }
        let mapped_vertices = submeshes.iter().any(|submesh| submesh.maps.is_some()).then(|| {
            let meshes = asset.meshes().iter().map(|mesh| &mesh.source);
            let vertices: Vec<MappedVertex> = meshes
                .flat_map(|mesh| (0..mesh.positions.len()).map(|own| MappedVertex::new(mesh, own)))
                .collect();
            upload::constant(memory, "throng tangents", BufferUsages::VERTEX, &vertices)
        });
        Ok(Self {
            mapped_vertices: mapped_vertices.transpose()?,
            materials: upload::constant(
                memory,
                "throng materials",
                BufferUsages::VERTEX,
                &materials,
            )?,
            indices: upload::constant(memory, "throng indices", BufferUsages::INDEX, indices)?,
            submeshes,
            errors: ERRORS.map(|share| share * asset.diagonal()),
        })
    }
}

/// Each vertex's material values.
fn vertex_materials(asset: &Asset) -> Vec<VertexMaterial> {
    let of_mesh = |mesh| {
        let material = asset.material_of(mesh);
        let vertices = 0..mesh.source.positions.len();
        vertices.map(move |vertex| VertexMaterial::new(&mesh.source, &material, vertex))
    };
    asset.meshes().iter().flat_map(of_mesh).collect()
}
