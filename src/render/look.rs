//! What drawing an asset takes besides its pose: colours, triangles and textures.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use indexmap::IndexMap;
use rayon::prelude::*;
use wgpu::{BindingResource, BufferUsages};

use super::levels::{ERRORS, LEVELS, RestShape};
use super::mipmaps::{self, Image};
use super::{pipeline, upload};
use crate::asset::{Asset, AssetMesh, Material, Texture};
use crate::{Error, Result};

/// A vertex's share of its material, so that meshes which differ only in this are drawn together.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Paint {
    uv: Vec2,
    color: [u16; 4],
    /// The alpha cutoff, how much of the tint it takes, and whether it is unlit.
    finish: [u8; 4],
}

impl Paint {
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Unorm16x4, 2 => Unorm8x4],
    };

    fn new(mesh: &AssetMesh, material: &Material, vertex: usize) -> Self {
        let own = mesh.source.colors.get(vertex).map_or(Vec4::ONE, |&color| color.into());
        let color = own * Vec4::from(material.base_color);
        let tinted = if material.alpha_cutoff > 0.0 { 1.0 } else { own.w };
        let finish = [material.alpha_cutoff, tinted, material.unlit.into(), 0.0];
        Self {
            uv: mesh.source.uvs.get(vertex).copied().unwrap_or_default(),
            color: color.to_array().map(|channel| (channel * 65535.0).round() as u16),
            finish: finish.map(|share| (share * 255.0).ceil() as u8),
        }
    }

    /// The colour that it is drawn in, roughly.
    fn shown(&self, texture: Option<&Texture>) -> Vec3 {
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
pub(super) struct Style {
    pub part: u8,
    pub texture: Option<usize>,
    /// Whether alpha can cut holes in it, which costs the GPU its early depth test.
    pub cut_out: bool,
    pub double_sided: bool,
}

/// The triangles of one [`Style`].
pub(super) struct Piece {
    pub style: Style,
    /// Each detail level's range of the index buffer.
    pub levels: [Range<u32>; LEVELS],
    pub texture: wgpu::BindGroup,
}

pub(super) struct Look {
    pub paints: wgpu::Buffer,
    /// Numbered among all the asset's vertices.
    pub indices: wgpu::Buffer,
    pub pieces: Vec<Piece>,
    /// The error of each level after the first, in model units.
    pub errors: [f32; LEVELS - 1],
}

impl Look {
    /// `layout` is for a texture and its sampler.
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        layout: &wgpu::BindGroupLayout,
        asset: &Asset,
    ) -> Result<Self> {
        let (paints, colors) = paint_vertices(asset);
        let shape = RestShape::new(asset, &colors);
        let simplified: Vec<_> = (triangles_by_style(asset, &shape).into_par_iter())
            .map(|(style, triangles)| (style, shape.levels(&triangles)))
            .collect();

        let mut textures = IndexMap::new();
        let (mut pieces, mut indices) = (Vec::new(), Vec::new());
        for (style, levels) in simplified {
            let texture = textures.entry(style.texture).or_insert_with(|| {
                bind_texture(device, queue, layout, style.texture.map(|i| &asset.textures()[i]))
            });
            let levels = levels.map(|level| {
                let start = indices.len() as u32;
                indices.extend(level);
                start..indices.len() as u32
            });
            pieces.push(Piece { style, levels, texture: texture.clone() });
        }
        let bytes = size_of_val(&indices[..]).max(size_of_val(&paints[..])) as u64;
        if bytes > device.limits().max_buffer_size {
            return Err(Error::Gpu(format!(
                "a model's {bytes} bytes of mesh do not fit in a buffer"
            )));
        }
        Ok(Self {
            paints: upload::constant(device, "throng paints", BufferUsages::VERTEX, &paints),
            indices: upload::constant(device, "throng indices", BufferUsages::INDEX, &indices),
            pieces,
            errors: ERRORS.map(|share| share * asset.diagonal()),
        })
    }
}

fn material_of(asset: &Asset, mesh: &AssetMesh) -> Material {
    mesh.source.material.map(|index| asset.materials()[index].clone()).unwrap_or_default()
}

/// Each vertex's paint, and the colour that it shows.
fn paint_vertices(asset: &Asset) -> (Vec<Paint>, Vec<Vec3>) {
    let of_mesh = |mesh| {
        let material = material_of(asset, mesh);
        let texture = material.texture.map(|index| &asset.textures()[index]);
        (0..mesh.source.positions.len()).map(move |vertex| {
            let paint = Paint::new(mesh, &material, vertex);
            // The square root is near enough to how the eye spaces colours.
            (paint, paint.shown(texture).map(f32::sqrt))
        })
    };
    asset.meshes().iter().flat_map(of_mesh).unzip()
}

fn triangles_by_style(asset: &Asset, shape: &RestShape) -> Vec<(Style, Vec<u32>)> {
    let mut styles: IndexMap<Style, Vec<u32>> = IndexMap::new();
    for mesh in asset.meshes().iter().filter(|mesh| !mesh.source.indices.is_empty()) {
        let Material { texture, alpha_cutoff, double_sided, .. } = material_of(asset, mesh);
        let style = Style { part: mesh.part, texture, cut_out: alpha_cutoff > 0.0, double_sided };
        let triangles = mesh.source.indices.as_chunks::<3>().0.iter().flat_map(|triangle| {
            let [a, b, c] = triangle.map(|index| index + mesh.first_vertex as u32);
            if shape.is_mirrored(a) { [a, c, b] } else { [a, b, c] }
        });
        styles.entry(style).or_default().extend(triangles);
    }
    styles.into_iter().collect()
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
