//! Assets' drawing data on the GPU: vertex materials, index buffers and bind groups.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wgpu::BufferUsages;

use super::faults;
use super::gpu::Memory;
use super::materials::{Binder, Layouts, MappedVertex, VertexMaterial};
use super::textures::Textures;
use super::wgpu;
use crate::asset::Asset;
use crate::asset::drawing::{DrawKey, Drawing, ERRORS, LEVELS};
use crate::{Error, Result};

/// The meshes of a frame's assets. Assets that are drawn alike share them.
pub(super) struct MeshCache {
    /// By the id of their drawing.
    meshes: FxHashMap<u64, AssetMeshes>,
    textures: Textures,
    /// The id of each asset's drawing.
    drawings: Vec<u64>,
}

impl MeshCache {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let textures = Textures::new(device, queue);
        Self { meshes: FxHashMap::default(), textures, drawings: Vec::new() }
    }

    /// Uploads the assets that are new, and frees those that have gone.
    pub fn set_assets(
        &mut self,
        memory: &Memory,
        layouts: &Layouts,
        assets: &[Arc<Asset>],
    ) -> Result<()> {
        let drawings = assets.iter().map(|asset| asset.drawing().id());
        if drawings.clone().eq(self.drawings.iter().copied()) {
            return Ok(());
        }
        self.drawings.clear();
        let wanted: FxHashSet<u64> = drawings.clone().collect();
        self.meshes.retain(|id, _| wanted.contains(id));
        self.textures.retain(assets.iter().flat_map(|asset| asset.images.iter()));
        for (asset, id) in assets.iter().zip(drawings.clone()) {
            if !self.meshes.contains_key(&id) {
                let textures = &mut self.textures;
                let binder = Binder { memory, layouts, textures, images: &asset.images };
                let upload = || AssetMeshes::new(binder, asset);
                let meshes = faults::checked(memory, "a model's meshes and textures", upload);
                self.meshes.insert(id, meshes.inspect_err(|_| self.textures.clear())?);
            }
        }
        self.drawings.extend(drawings);
        Ok(())
    }

    /// One for each of the frame's assets.
    pub fn of_assets(&self) -> impl Iterator<Item = &AssetMeshes> {
        self.drawings.iter().map(|id| &self.meshes[id])
    }

    /// The key of every submesh.
    pub fn keys(&self) -> impl Iterator<Item = DrawKey> {
        self.meshes.values().flat_map(|meshes| &meshes.submeshes).map(|submesh| submesh.key)
    }
}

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
    fn new(mut binder: Binder, asset: &Asset) -> Result<Self> {
        let (memory, device) = (binder.memory, &binder.memory.device);
        let (materials, Drawing { submeshes: drawn, indices, .. }) =
            (vertex_materials(asset), &**asset.drawing());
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
            memory.constant("throng tangents", BufferUsages::VERTEX, &vertices)
        });
        Ok(Self {
            mapped_vertices: mapped_vertices.transpose()?,
            materials: memory.constant("throng materials", BufferUsages::VERTEX, &materials)?,
            indices: memory.constant("throng indices", BufferUsages::INDEX, indices)?,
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
