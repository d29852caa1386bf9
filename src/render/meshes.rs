//! An asset's drawing data on the GPU: vertex materials, index buffers and textures.

use std::ops::Range;

use glam::Vec3;
use indexmap::IndexMap;
use rayon::prelude::*;
use wgpu::BufferUsages;

use super::levels::{self, ERRORS, LEVELS};
use super::materials::{self, Binder, Layouts, MappedVertex, VertexMaterial};
use super::simplify::RestShape;
use super::upload;
use crate::asset::{Asset, AssetMesh, Material};
use crate::gpu::Memory;
use crate::{Error, Result};

/// What meshes must share to be drawn as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DrawKey {
    pub part: u8,
    pub texture: Option<usize>,
    /// Its material, if that is [mapped](materials).
    pub mapped: Option<usize>,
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
        let (materials, colors) = vertex_materials(asset);
        let shape = RestShape::new(asset, &colors);
        let simplified: Vec<_> = (triangles_by_key(asset, &shape).into_par_iter())
            .map(|(key, triangles)| (key, levels::build(asset, &shape, &triangles)))
            .collect();

        let mut binder = Binder::new(memory, queue, layouts, asset.textures());
        let (mut submeshes, mut indices) = (Vec::new(), Vec::new());
        for (key, levels) in simplified {
            let maps =
                key.mapped.map(|index| binder.mapped(&asset.materials()[index])).transpose()?;
            let levels = levels.map(|level| {
                let start = indices.len() as u32;
                indices.extend(level);
                start..indices.len() as u32
            });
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
            let packed = VertexMaterial::new(&mesh.source, &material, vertex);
            // The square root is near enough to how the eye spaces colours.
            (packed, packed.drawn_color(texture).map(f32::sqrt))
        })
    };
    asset.meshes().iter().flat_map(of_mesh).unzip()
}

fn triangles_by_key(asset: &Asset, shape: &RestShape) -> Vec<(DrawKey, Vec<u32>)> {
    let mut groups: IndexMap<DrawKey, Vec<u32>> = IndexMap::new();
    for mesh in asset.meshes().iter().filter(|mesh| !mesh.source.indices.is_empty()) {
        let material @ Material { texture, alpha_cutoff, double_sided, .. } =
            material_of(asset, mesh);
        let mapped = mesh.source.material.filter(|_| materials::is_mapped(&material));
        let key = DrawKey {
            part: mesh.part,
            texture,
            mapped,
            alpha_test: alpha_cutoff > 0.0,
            double_sided,
        };
        let triangles = mesh.source.indices.as_chunks::<3>().0.iter().flat_map(|triangle| {
            let [a, b, c] = triangle.map(|index| index + mesh.first_vertex as u32);
            if shape.is_mirrored(a) { [a, c, b] } else { [a, b, c] }
        });
        groups.entry(key).or_default().extend(triangles);
    }
    groups.into_iter().collect()
}
