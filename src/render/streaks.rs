//! Tracers, flames and flashes.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::Target;
use super::gpu::Memory;
use super::lighting::Lighting;
use super::pipeline::{self, LIGHT_WGSL, PassKind, PipelineDescriptor};
use super::upload::{DynamicBuffer, Uploads};
use super::wgpu;
use crate::{Error, Result};

pub(super) const SHADER: [&str; 2] = [LIGHT_WGSL, include_str!("../../shaders/render/streak.wgsl")];

/// A glowing capsule, such as a tracer. With both ends in one place it is a flash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Streak(Packed);

/// A streak as the shader reads it.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Packed {
    start: Vec3,
    radius: f32,
    end: Vec3,
    color: Vec3,
}

impl Streak {
    /// A streak between two points of the world. `color` is linear RGB, and may exceed 1.
    pub fn new(start: Vec3, end: Vec3, radius: f32, color: Vec3) -> Self {
        Self(Packed { start, radius, end, color })
    }
}

pub(super) struct Streaks {
    pipeline: wgpu::RenderPipeline,
    instances: DynamicBuffer,
    /// What `instances` holds.
    packed: Vec<Packed>,
}

impl Streaks {
    pub fn new(memory: &Memory, lighting: &Lighting, target: Target) -> Result<Self> {
        let device = &memory.device;
        let descriptor = PipelineDescriptor {
            shader: &pipeline::shader(device, "throng streaks", &SHADER),
            vertex: "streak_vertex",
            fragment: Some("streak_fragment"),
            overrides: &[],
            groups: &[&lighting.layout],
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<Packed>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![
                    0 => Float32x3, 1 => Float32, 2 => Float32x3, 3 => Float32x3
                ],
            })],
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            pass: PassKind::Additive(target),
        };
        let instances = DynamicBuffer::new(memory, "throng streaks", wgpu::BufferUsages::VERTEX)?;
        Ok(Self { pipeline: descriptor.build(device), instances, packed: Vec::new() })
    }

    pub fn prepare(&mut self, uploads: &mut Uploads, streaks: &[Streak]) -> Result<()> {
        if size_of_val(streaks) as u64 > uploads.memory.binding_bytes {
            return Err(Error::Gpu(format!("{} streaks do not fit in a buffer", streaks.len())));
        }
        self.instances.reserve(uploads.memory, size_of_val(streaks) as u64)?;
        self.packed.clear();
        self.packed.extend(streaks.iter().map(|streak| streak.0));
        uploads.write(&mut self.instances, &self.packed)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        if !self.packed.is_empty() {
            pass.set_pipeline(&self.pipeline);
            pass.set_vertex_buffer(0, self.instances.buffer.slice(..));
            pass.draw(0..8, 0..self.packed.len() as u32);
        }
    }
}
