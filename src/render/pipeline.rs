//! Shorthand for the layouts, bind groups and pipelines that the renderer's parts make.

use wgpu::{BindingResource, BindingType, ShaderStages};

use super::Target;
use super::wgpu;

/// The shadow maps' format.
pub(super) const SHADOW_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// The include that every drawing shader starts with.
pub(super) const LIGHT_WGSL: &str = include_str!("../../shaders/render/light.wgsl");

pub(super) const UNIFORM: BindingType = buffer(wgpu::BufferBindingType::Uniform);
pub(super) const READ: BindingType = buffer(wgpu::BufferBindingType::Storage { read_only: true });
pub(super) const WRITE: BindingType = buffer(wgpu::BufferBindingType::Storage { read_only: false });
pub(super) const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

const fn buffer(ty: wgpu::BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(super) const fn texture(filterable: bool) -> BindingType {
    BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    }
}

/// A layout whose bindings are numbered from 0.
pub(super) fn layout(
    device: &wgpu::Device,
    visibility: ShaderStages,
    types: &[BindingType],
) -> wgpu::BindGroupLayout {
    let entry =
        |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

/// A bind group whose bindings are numbered from 0.
pub(super) fn bind<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [BindingResource; N],
) -> wgpu::BindGroup {
    let mut numbers = 0..;
    let entries = resources.map(|resource| wgpu::BindGroupEntry {
        binding: numbers.next().unwrap_or_default(),
        resource,
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub(super) fn pipeline_layout(
    device: &wgpu::Device,
    groups: &[&wgpu::BindGroupLayout],
) -> wgpu::PipelineLayout {
    let groups: Vec<_> = groups.iter().copied().map(Some).collect();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: 0,
    })
}

pub(super) fn shader(device: &wgpu::Device, label: &str, sources: &[&str]) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(sources.concat().into()),
    })
}

/// The kind of pass that a pipeline is for.
#[derive(Clone, Copy)]
pub(super) enum PassKind {
    /// Covers what is behind it in the picture.
    Opaque(Target),
    /// Adds light to the picture, and hides nothing.
    Additive(Target),
    /// Depth in a shadow map.
    Shadow,
}

/// The parts of a render pipeline that differ between the renderer's pipelines.
pub(super) struct PipelineDescriptor<'a> {
    pub shader: &'a wgpu::ShaderModule,
    pub vertex: &'a str,
    pub fragment: Option<&'a str>,
    /// Values for the shader's boolean overrides.
    pub overrides: &'a [(&'a str, bool)],
    pub groups: &'a [&'a wgpu::BindGroupLayout],
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub primitive: wgpu::PrimitiveState,
    pub pass: PassKind,
}

impl PipelineDescriptor<'_> {
    pub fn build(&self, device: &wgpu::Device) -> wgpu::RenderPipeline {
        let color = self.pass.color();
        let encode_srgb = color.as_ref().is_some_and(|color| stores_bytes_as_given(color.format));
        let soft_shadows = self.pass.target().is_some_and(|target| target.soft_shadows);
        let shared = [("ENCODE_SRGB", encode_srgb), ("SOFT_SHADOWS", soft_shadows)];
        let overrides = self.overrides.iter().copied().chain(shared);
        let constants: Vec<_> = overrides.map(|(name, on)| (name, f64::from(on))).collect();
        let options =
            wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let targets: Vec<_> = color.into_iter().map(Some).collect();
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.vertex),
            layout: Some(&pipeline_layout(device, self.groups)),
            vertex: wgpu::VertexState {
                module: self.shader,
                entry_point: Some(self.vertex),
                compilation_options: options.clone(),
                buffers: self.buffers,
            },
            fragment: self.fragment.map(|entry| wgpu::FragmentState {
                module: self.shader,
                entry_point: Some(entry),
                compilation_options: options,
                targets: &targets,
            }),
            primitive: self.primitive,
            depth_stencil: Some(self.pass.depth()),
            multisample: wgpu::MultisampleState {
                count: self.pass.target().map_or(1, |target| target.samples),
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }
}

/// Whether the format is one that displays take for sRGB, although writes to it are not encoded.
fn stores_bytes_as_given(format: wgpu::TextureFormat) -> bool {
    use wgpu::TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm};
    matches!(format, Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm)
}

impl PassKind {
    fn target(self) -> Option<Target> {
        match self {
            Self::Opaque(target) | Self::Additive(target) => Some(target),
            Self::Shadow => None,
        }
    }

    fn color(self) -> Option<wgpu::ColorTargetState> {
        let add = wgpu::BlendComponent {
            src_factor: wgpu::BlendFactor::One,
            dst_factor: wgpu::BlendFactor::One,
            operation: wgpu::BlendOperation::Add,
        };
        let blend = matches!(self, Self::Additive(_))
            .then_some(wgpu::BlendState { color: add, alpha: add });
        self.target().map(|target| wgpu::ColorTargetState { blend, ..target.color.into() })
    }

    fn depth(self) -> wgpu::DepthStencilState {
        let (format, compare) = match self.target() {
            Some(target) => (target.depth, wgpu::CompareFunction::GreaterEqual),
            None => (SHADOW_FORMAT, wgpu::CompareFunction::Less),
        };
        wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(!matches!(self, Self::Additive(_))),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }
    }
}

/// Counter-clockwise triangles.
pub(super) fn triangles(double_sided: bool) -> wgpu::PrimitiveState {
    let cull_mode = (!double_sided).then_some(wgpu::Face::Back);
    wgpu::PrimitiveState { cull_mode, ..Default::default() }
}
