//! What every drawing shader binds first: the camera, the light, the shadow maps and the noise.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec4};
use wgpu::{BindingResource, BindingType, BufferUsages, ShaderStages};

use super::cascades::{CASCADES, Cascade};
use super::gpu::Memory;
use super::mipmaps;
use super::pipeline::{self, SAMPLER, SHADOW_FORMAT, UNIFORM};
use super::upload::{DynamicBuffer, Uploads};
use super::{View, faults, noise, wgpu};
use crate::Result;
use crate::asset::{Image, Texture, Wrap};

/// `Globals` in `light.wgsl`, where the `w` of most vectors is a separate scalar field.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Globals {
    pub clip_from_point: Mat4,
    pub shadow_from_point: [Mat4; CASCADES],
    pub cascade_ends: Vec4,
    pub cascade_texels: Vec4,
    pub eye: Vec4,
    pub forward: Vec4,
    pub right: Vec4,
    pub up: Vec4,
    pub to_sun: Vec4,
    pub sun: Vec4,
    pub zenith: Vec4,
    pub horizon: Vec4,
    pub bounce: Vec4,
}

impl Globals {
    fn new(View { camera, light, .. }: &View, cascades: &[Cascade]) -> Self {
        let [right, up, forward] = camera.axes();
        let mut globals = Self {
            clip_from_point: camera.clip_from_point(),
            eye: camera.eye.extend(camera.pixel_angle()),
            forward: forward.extend(light.exposure),
            right: right.extend(light.haze),
            up: up.extend(light.clouds),
            to_sun: light.to_sun.normalize().extend(0.0),
            sun: light.sun.extend(0.0),
            zenith: light.zenith.extend(0.0),
            horizon: light.horizon.extend(0.0),
            bounce: light.bounce.extend(0.0),
            ..Self::zeroed()
        };
        for (index, cascade) in cascades.iter().enumerate() {
            globals.shadow_from_point[index] = cascade.clip_from_point;
            globals.cascade_ends[index] = cascade.end;
            globals.cascade_texels[index] = cascade.texel;
        }
        globals
    }
}

/// One cascade's shadow map, and a copy of the globals that has the sun's projection.
struct ShadowMap {
    depth: wgpu::TextureView,
    globals: DynamicBuffer,
    group: wgpu::BindGroup,
}

pub(super) struct Lighting {
    /// Group 0 of pipelines that draw the picture.
    pub layout: wgpu::BindGroupLayout,
    /// Group 0 of pipelines that draw a shadow map.
    pub shadow_layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
    globals: DynamicBuffer,
    /// One for each cascade.
    maps: Vec<ShadowMap>,
}

impl Lighting {
    pub fn new(memory: &Memory, queue: &wgpu::Queue, shadow_size: u32) -> Result<Self> {
        let device = &memory.device;
        let depth_array = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let types = [UNIFORM, depth_array, comparison, pipeline::texture(true), SAMPLER];
        let layout = pipeline::layout(device, ShaderStages::VERTEX_FRAGMENT, &types);
        let shadow_layout = pipeline::layout(device, ShaderStages::VERTEX, &[UNIFORM]);

        let shadows =
            faults::checked(memory, "the shadow maps", || Ok(shadow_texture(device, shadow_size)))?;
        let globals = DynamicBuffer::new(memory, "throng globals", BufferUsages::UNIFORM)?;
        let (width, height, rgba) = (noise::SIZE, noise::SIZE, noise::texels().into_flattened());
        let noise = Image::new(Texture { width, height, rgba, ..Texture::default() });
        let group = pipeline::bind(
            device,
            &layout,
            [
                globals.binding(),
                BindingResource::TextureView(&shadows.create_view(&Default::default())),
                BindingResource::Sampler(&shadow_sampler(device)),
                BindingResource::TextureView(&mipmaps::upload_image(device, queue, &noise, false)),
                BindingResource::Sampler(&mipmaps::sampler(device, false, [Wrap::Repeat; 2])),
            ],
        );
        let map = |layer| {
            let globals = DynamicBuffer::new(memory, "throng cascade", BufferUsages::UNIFORM)?;
            let group = pipeline::bind(device, &shadow_layout, [globals.binding()]);
            let depth = shadows.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            });
            Ok(ShadowMap { depth, globals, group })
        };
        let maps = (0..CASCADES).map(map).collect::<Result<_>>()?;
        Ok(Self { layout, shadow_layout, group, globals, maps })
    }

    pub fn prepare(
        &mut self,
        uploads: &mut Uploads,
        view: &View,
        cascades: &[Cascade],
    ) -> Result<()> {
        let globals = Globals::new(view, cascades);
        uploads.write(&mut self.globals, &[globals])?;
        for (map, &Cascade { clip_from_point, .. }) in self.maps.iter_mut().zip(cascades) {
            uploads.write(&mut map.globals, &[Globals { clip_from_point, ..globals }])?;
        }
        Ok(())
    }

    /// Starts a pass that clears a cascade's map, with group 0 bound.
    pub fn shadow_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        cascade: usize,
    ) -> wgpu::RenderPass<'a> {
        let map = &self.maps[cascade];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("throng shadows"),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &map.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Store,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &map.group, &[]);
        pass
    }
}

fn shadow_texture(device: &wgpu::Device, size: u32) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("throng shadow maps"),
        size: wgpu::Extent3d { width: size, height: size, depth_or_array_layers: CASCADES as u32 },
        format: SHADOW_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        ..super::PLAIN_TEXTURE
    })
}

fn shadow_sampler(device: &wgpu::Device) -> wgpu::Sampler {
    device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        compare: Some(wgpu::CompareFunction::LessEqual),
        ..Default::default()
    })
}
