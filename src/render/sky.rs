//! The sky's pipeline.

use super::Target;
use super::lighting::Lighting;
use super::pipeline::{self, LIGHT_WGSL, PassKind, PipelineDescriptor};
use super::wgpu;

pub(super) const SHADER: [&str; 2] = [LIGHT_WGSL, include_str!("../../shaders/render/sky.wgsl")];

pub(super) struct Sky(wgpu::RenderPipeline);

impl Sky {
    pub fn new(device: &wgpu::Device, lighting: &Lighting, target: Target) -> Self {
        let descriptor = PipelineDescriptor {
            shader: &pipeline::shader(device, "throng sky", &SHADER),
            vertex: "sky_vertex",
            fragment: Some("sky_fragment"),
            overrides: &[],
            groups: &[&lighting.layout],
            buffers: &[],
            primitive: Default::default(),
            pass: PassKind::Opaque(target),
        };
        Self(descriptor.build(device))
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.0);
        pass.draw(0..3, 0..1);
    }
}
