//! What any engine has already: a device, a pipeline and a target. None of it knows of Throng.

use std::error::Error;

use throng::bytemuck;
use throng::glam::Vec4;
use throng::wgpu::util::{BufferInitDescriptor, DeviceExt};
use throng::wgpu::{self, BufferUsages, TextureUsages};

const SIDE: u32 = 128;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Float;

pub struct Host {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    target: wgpu::Texture,
}

impl Host {
    pub fn new(shader: &str) -> Result<Self, Box<dyn Error>> {
        let settings = wgpu::InstanceDescriptor::new_without_display_handle().with_env();
        let adapter = wgpu::Instance::new(settings).request_adapter(&Default::default());
        let device = pollster::block_on(adapter)?.request_device(&Default::default());
        let (device, queue) = pollster::block_on(device)?;
        let source = wgpu::ShaderSource::Wgsl(shader.into());
        let module =
            &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        Ok(Self { device, queue, pipeline, target })
    }

    pub fn buffer(&self, items: &[impl bytemuck::Pod], usage: BufferUsages) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    pub fn bind(&self, buffers: [wgpu::BufferBinding; 5]) -> wgpu::BindGroup {
        let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(buffer),
        });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        })
    }

    pub fn begin_pass<'a>(&self, encoder: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass
    }

    /// Submits `encoder`, and waits for the picture.
    pub fn finish(&self, mut encoder: wgpu::CommandEncoder) -> Result<Vec<Vec4>, Box<dyn Error>> {
        let blank = vec![Vec4::ZERO; (SIDE * SIDE) as usize];
        let buffer = &self.buffer(&blank, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(16 * SIDE), ..Default::default() };
        let copy = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(self.target.as_image_copy(), copy, self.target.size());
        encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::pod_collect_to_vec(&buffer.get_mapped_range(..)?))
    }
}
