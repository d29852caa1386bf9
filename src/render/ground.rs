//! Draws a height field.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use wgpu::{BindingResource, BufferUsages, TextureFormat};

use super::gpu::Memory;
use super::lighting::Lighting;
use super::patches::{self, Extent};
use super::pipeline::{self, LIGHT_WGSL, PassKind, PipelineDescriptor, SAMPLER, UNIFORM};
use super::upload::{DynamicBuffer, Uploads};
use super::{Camera, Target, faults, mipmaps, wgpu};
use crate::asset::Wrap;
use crate::program::HeightField;
use crate::{Error, Result};

pub(super) const SHADER: [&str; 2] = [LIGHT_WGSL, include_str!("../../shaders/render/ground.wgsl")];

/// A height field's textures.
struct GroundTextures {
    source: Arc<HeightField>,
    extent: Extent,
    group: wgpu::BindGroup,
}

pub(super) struct Ground {
    pipeline: wgpu::RenderPipeline,
    layout: wgpu::BindGroupLayout,
    corners: wgpu::Buffer,
    indices: wgpu::Buffer,
    field: Option<GroundTextures>,
    patches: Vec<Vec3>,
    instances: DynamicBuffer,
}

impl Ground {
    pub fn new(memory: &Memory, lighting: &Lighting, target: Target) -> Result<Self> {
        let device = &memory.device;
        let types = [UNIFORM, pipeline::texture(false), pipeline::texture(true), SAMPLER];
        let layout = pipeline::layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, &types);
        let vectors = |step_mode, attributes| {
            let array_stride = size_of::<Vec3>() as u64;
            Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
        };
        let descriptor = PipelineDescriptor {
            shader: &pipeline::shader(device, "throng ground", &SHADER),
            vertex: "ground_vertex",
            fragment: Some("ground_fragment"),
            overrides: &[],
            groups: &[&lighting.layout, &layout],
            buffers: &[
                vectors(wgpu::VertexStepMode::Vertex, &wgpu::vertex_attr_array![0 => Float32x3]),
                vectors(wgpu::VertexStepMode::Instance, &wgpu::vertex_attr_array![1 => Float32x3]),
            ],
            primitive: pipeline::triangles(false),
            pass: PassKind::Opaque(target),
        };
        let (corners, indices) = patches::mesh();
        Ok(Self {
            pipeline: descriptor.build(device),
            corners: memory.constant("throng patch", BufferUsages::VERTEX, &corners)?,
            indices: memory.constant("throng patch", BufferUsages::INDEX, &indices)?,
            field: None,
            patches: Vec::new(),
            instances: DynamicBuffer::new(memory, "throng patches", BufferUsages::VERTEX)?,
            layout,
        })
    }

    /// Makes `source` the field to draw, and uploads it if it is new.
    pub fn set(
        &mut self,
        memory: &Memory,
        queue: &wgpu::Queue,
        source: Option<&Arc<HeightField>>,
    ) -> Result<()> {
        if source.map(Arc::as_ptr) != self.field.as_ref().map(|field| Arc::as_ptr(&field.source)) {
            let upload = |source| {
                faults::checked(memory, "the ground's textures", || {
                    GroundTextures::new(memory, queue, &self.layout, source)
                })
            };
            self.field = source.map(upload).transpose()?;
        }
        Ok(())
    }

    pub fn prepare(&mut self, uploads: &mut Uploads, camera: &Camera) -> Result<()> {
        if let Some(field) = &self.field {
            let altitude = camera.eye.y - field.source.height_at(camera.eye.x, camera.eye.z);
            patches::choose(field.extent, camera, altitude, &mut self.patches);
            uploads.write(&mut self.instances, &self.patches)?;
        }
        Ok(())
    }

    /// The height under which the ground hides everything from `eye`, if there is one.
    pub fn lowest_visible(&self, eye: Vec3) -> Option<f32> {
        let field = self.field.as_ref()?;
        (eye.y > field.source.height_at(eye.x, eye.z)).then_some(field.extent.lowest)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        if let Some(field) = &self.field {
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(1, &field.group, &[]);
            pass.set_vertex_buffer(0, self.corners.slice(..));
            pass.set_vertex_buffer(1, self.instances.buffer.slice(..));
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
            let index_count = self.indices.size() as usize / size_of::<u16>();
            pass.draw_indexed(0..index_count as u32, 0, 0..self.patches.len() as u32);
        }
    }
}

impl GroundTextures {
    fn new(
        memory: &Memory,
        queue: &wgpu::Queue,
        layout: &wgpu::BindGroupLayout,
        source: &Arc<HeightField>,
    ) -> Result<Self> {
        let device = &memory.device;
        let (origin, spacing, heights) = (source.origin(), source.spacing(), source.heights());
        let size = [source.columns(), source.rows()].map(|side| side as u32);
        let largest = device.limits().max_texture_dimension_2d;
        if size.iter().any(|&side| side > largest) {
            return Err(Error::Gpu(format!("ground can be drawn up to {largest} heights a side")));
        }
        let texture = |format, bytes| mipmaps::upload(device, queue, format, size, &[bytes]);
        let normal_map = normal_map(source);
        let grid = [origin.x, origin.y, spacing, 0.0];
        let grid = memory.constant("throng field", BufferUsages::UNIFORM, &grid)?;
        let resources = [
            grid.as_entire_binding(),
            BindingResource::TextureView(&texture(
                TextureFormat::R32Float,
                bytemuck::cast_slice(heights),
            )),
            BindingResource::TextureView(&texture(
                TextureFormat::Rgba8Unorm,
                normal_map.as_flattened(),
            )),
            BindingResource::Sampler(&mipmaps::sampler(device, false, [Wrap::Clamp; 2])),
        ];
        let lowest = heights.iter().copied().fold(f32::MAX, f32::min);
        let highest = heights.iter().copied().fold(f32::MIN, f32::max);
        Ok(Self {
            source: source.clone(),
            extent: Extent { origin, spacing, lowest, highest },
            group: pipeline::bind(device, layout, resources),
        })
    }
}

/// For each height, its normal's x and z, and how far it lies below its surroundings.
fn normal_map(field: &HeightField) -> Vec<[u8; 4]> {
    let texel = |(index, height): (usize, &f32)| {
        let cell = Vec2::new((index % field.columns()) as f32, (index / field.columns()) as f32);
        let around = |cells: f32| {
            [Vec2::NEG_X, Vec2::X, Vec2::NEG_Y, Vec2::Y].map(|direction| {
                let at = field.origin() + (cell + direction * cells) * field.spacing();
                field.height_at(at.x, at.y)
            })
        };
        let [west, east, north, south] = around(1.0);
        let normal = Vec3::new(west - east, 2.0 * field.spacing(), north - south).normalize();
        let hollow = (around(6.0).iter().sum::<f32>() / 4.0 - height) / field.spacing() * 2.0;
        [normal.x, normal.z, hollow, 0.0].map(|value| (128.0 + value * 127.5) as u8)
    };
    field.heights().iter().enumerate().map(texel).collect()
}
