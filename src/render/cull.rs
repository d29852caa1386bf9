//! Turns a chunk's characters into indirect draws, on the GPU.
//!
//! There is a draw for each asset, view, submesh and detail level, however many characters there are.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use wgpu::{BindingResource, BufferUsages};

use super::View;
use super::cascades::{CASCADES, Cascade, MARGIN_TEXELS};
use super::gpu::{Chunk, Memory, SKINNING_WGSL};
use super::meshes::AssetMeshes;
use super::pipeline::{self, READ, UNIFORM, WRITE};
use super::upload::{DynamicBuffer, Uploads};
use super::wgpu;
use crate::asset::drawing::LEVELS;
use crate::{Error, Result};

pub(super) const SHADER: [&str; 2] =
    [SKINNING_WGSL, include_str!("../../shaders/render/cull.wgsl")];
const WORKGROUP: u32 = 64;
/// The camera's view, then each cascade's.
const VIEWS: usize = 1 + CASCADES;
/// The sine of the sun's elevation, under which shadows count as endless.
const LOWEST_SUN: f32 = 1e-3;
/// A floor so far down that shadows are endless.
const NO_FLOOR: f32 = -1e18;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Volume {
    pub planes: [Vec4; 10],
    pub sweep: Vec3,
    pub floor: f32,
    pub tolerance: f32,
    _padding: [u32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Culling {
    pub volumes: [Volume; VIEWS],
    pub eye: Vec3,
    pub tolerance: f32,
    pub views: u32,
    pub characters: u32,
    pub draws: u32,
    _padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct AssetDraws {
    pub errors: [f32; LEVELS - 1],
    pub first_draw: u32,
    pub submeshes: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Draw {
    pub index_count: u32,
    pub instance_count: u32,
    pub first_index: u32,
    pub base_vertex: i32,
    /// Stays 0, since anything else needs an optional feature. `first_visible` stands in for it.
    pub first_instance: u32,
    pub first_visible: u32,
    pub filled: u32,
    pub part: u32,
}

impl Draw {
    /// Gives every vertex of a draw its `first_visible`, when bound at the draw's own offset.
    pub const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: 0,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &[wgpu::VertexAttribute {
            format: wgpu::VertexFormat::Uint32,
            offset: std::mem::offset_of!(Self, first_visible) as u64,
            shader_location: 3,
        }],
    };
}

impl Culling {
    /// Nothing that shows is under the height `lowest`, so shadows end there.
    pub fn new(view: &View, cascades: &[Cascade], lowest: Option<f32>) -> Self {
        let to_sun = view.light.to_sun.normalize();
        let floor = lowest.filter(|_| to_sun.y > LOWEST_SUN);
        let floor = floor.map_or(NO_FLOOR, |height| height - view.camera.eye.y);
        let everywhere = Volume { planes: [Vec4::W; 10], ..Volume::zeroed() };
        let mut volumes = [everywhere; VIEWS];
        volumes[0].planes[..6].copy_from_slice(&view.camera.planes(0.0, f32::MAX));
        for (volume, cascade) in volumes[1..].iter_mut().zip(cascades) {
            volume.planes = cascade.planes;
            volume.sweep = -to_sun / to_sun.y.max(LOWEST_SUN);
            volume.floor = floor - cascade.texel * MARGIN_TEXELS;
            // Half a texel, because texels are so large that a whole one would lose limbs.
            volume.tolerance = cascade.texel * view.mesh_error * 0.5;
        }
        if !view.culling {
            volumes.iter_mut().for_each(|volume| volume.planes = everywhere.planes);
        }
        Self {
            volumes,
            eye: view.camera.eye,
            tolerance: view.camera.pixel_angle() * view.mesh_error,
            views: 1 + cascades.len() as u32,
            ..Self::zeroed()
        }
    }
}

/// One chunk's draws, and the characters in each.
pub(super) struct DrawList {
    pub draws: DynamicBuffer,
    pub visible: DynamicBuffer,
    culling: DynamicBuffer,
    assets: DynamicBuffer,
    levels: DynamicBuffer,
    /// For each asset. One with no character in the chunk has no submeshes.
    asset_table: Vec<AssetDraws>,
    draw_table: Vec<Draw>,
}

impl DrawList {
    pub fn new(memory: &Memory) -> Result<Self> {
        let storage = |label| DynamicBuffer::new(memory, label, BufferUsages::STORAGE);
        let draw_usage = BufferUsages::STORAGE
            | BufferUsages::INDIRECT
            | BufferUsages::VERTEX
            | BufferUsages::COPY_SRC;
        Ok(Self {
            draws: DynamicBuffer::new(memory, "throng draws", draw_usage)?,
            visible: storage("throng visible")?,
            culling: DynamicBuffer::new(memory, "throng culling", BufferUsages::UNIFORM)?,
            assets: storage("throng assets")?,
            levels: storage("throng levels")?,
            asset_table: Vec::new(),
            draw_table: Vec::new(),
        })
    }

    /// How much of `draws` is in use.
    pub fn draw_bytes(&self) -> u64 {
        size_of_val(&self.draw_table[..]) as u64
    }

    /// Whether the chunk has anything of an asset to draw.
    pub fn has(&self, asset: usize) -> bool {
        self.asset_table.get(asset).is_some_and(|draws| draws.submeshes > 0)
    }

    /// Where the draws of a submesh's levels lie in `draws`, for one view.
    pub fn offsets(&self, asset: usize, view: usize, submesh: usize) -> impl Iterator<Item = u64> {
        let draws = self.asset_table[asset];
        let first =
            draws.first_draw as usize + (view * draws.submeshes as usize + submesh) * LEVELS;
        (first..first + LEVELS)
            .filter(|&draw| self.draw_table[draw].index_count > 0)
            .map(|draw| (draw * size_of::<Draw>()) as u64)
    }

    /// Lists the chunk's draws, all empty, and returns how many entries `visible` may need.
    fn lay_out<'a>(
        &mut self,
        chunk: &Chunk,
        meshes: impl Iterator<Item = &'a AssetMeshes>,
        views: u32,
    ) -> u64 {
        self.asset_table.clear();
        self.draw_table.clear();
        let mut entries = 0;
        for (asset, instances) in meshes.zip(chunk.asset_instances()) {
            let characters = instances.len() as u64;
            let submeshes = if characters > 0 { &asset.submeshes[..] } else { &[] };
            self.asset_table.push(AssetDraws {
                errors: asset.errors,
                first_draw: self.draw_table.len() as u32,
                submeshes: submeshes.len() as u32,
            });
            for submesh in (0..views).flat_map(|_| submeshes) {
                self.draw_table.extend(submesh.levels.iter().map(|indices| Draw {
                    index_count: indices.len() as u32,
                    first_index: indices.start,
                    part: submesh.key.part.into(),
                    ..Draw::zeroed()
                }));
                entries += characters;
            }
        }
        entries
    }
}

pub(super) struct Culler {
    layout: wgpu::BindGroupLayout,
    /// `count`, `place` and `scatter`.
    steps: [wgpu::ComputePipeline; 3],
}

impl Culler {
    pub fn new(device: &wgpu::Device) -> Self {
        let types = [UNIFORM, READ, READ, READ, WRITE, WRITE, WRITE];
        let layout = pipeline::layout(device, wgpu::ShaderStages::COMPUTE, &types);
        let module = pipeline::shader(device, "throng cull", &SHADER);
        let steps = ["count", "place", "scatter"].map(|entry| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&pipeline::pipeline_layout(device, &[&layout])),
                module: &module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                cache: None,
            })
        });
        Self { layout, steps }
    }

    /// Records the work that fills `list`. `meshes` has one for each of the frame's assets.
    pub fn encode<'a>(
        &self,
        uploads: &mut Uploads,
        list: &mut DrawList,
        chunk: &Chunk,
        bounds: wgpu::BufferBinding,
        meshes: impl Iterator<Item = &'a AssetMeshes>,
        culling: Culling,
    ) -> Result<()> {
        let (memory, device) = (uploads.memory, &uploads.memory.device);
        let visible_bytes = 4 * (1 + list.lay_out(chunk, meshes, culling.views));
        let (characters, draws) = (chunk.len() as u32, list.draw_table.len() as u32);
        if visible_bytes.max(list.draw_bytes()) > memory.binding_bytes {
            let cause = format!("{characters} characters have too many parts and textures to draw");
            return Err(Error::Gpu(cause));
        }
        uploads.write(&mut list.culling, &[Culling { characters, draws, ..culling }])?;
        uploads.write(&mut list.assets, &list.asset_table)?;
        uploads.write(&mut list.draws, &list.draw_table)?;
        list.levels.reserve(memory, 4 * u64::from(characters))?;
        list.visible.reserve(memory, visible_bytes)?;
        uploads.encoder.clear_buffer(&list.visible.buffer, 0, Some(4));

        let resources = [
            list.culling.binding(),
            list.assets.binding(),
            BindingResource::Buffer(chunk.instances()),
            BindingResource::Buffer(bounds),
            list.draws.binding(),
            list.visible.binding(),
            list.levels.binding(),
        ];
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("throng cull"), ..Default::default() };
        let mut pass = uploads.encoder.begin_compute_pass(&descriptor);
        pass.set_bind_group(0, &pipeline::bind(device, &self.layout, resources), &[]);
        let widest = device.limits().max_compute_workgroups_per_dimension;
        for (step, threads) in self.steps.iter().zip([characters, draws, characters]) {
            let groups = threads.div_ceil(WORKGROUP);
            pass.set_pipeline(step);
            pass.dispatch_workgroups(groups.min(widest), groups.div_ceil(widest), 1);
        }
        Ok(())
    }
}
