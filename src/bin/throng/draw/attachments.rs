//! The depth and multisampled colour textures that a picture is drawn into.

use throng::render::Target;

pub struct Attachments {
    size: wgpu::Extent3d,
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
}

impl Attachments {
    pub fn new(device: &wgpu::Device, target: Target, size: wgpu::Extent3d) -> Self {
        let attachment = |format| {
            let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
            texture(device, format, size, target.samples, usage).create_view(&Default::default())
        };
        let multisampled = (target.samples > 1).then(|| attachment(target.color));
        Self { size, depth: attachment(target.depth), multisampled }
    }

    pub fn size(&self) -> wgpu::Extent3d {
        self.size
    }

    /// Starts a pass that clears `picture` and leaves its result there.
    pub fn pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        picture: &wgpu::TextureView,
    ) -> wgpu::RenderPass<'a> {
        let (view, resolve_target, store) = match &self.multisampled {
            Some(multisampled) => (multisampled, Some(picture), wgpu::StoreOp::Discard),
            None => (picture, None, wgpu::StoreOp::Store),
        };
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store };
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("picture"),
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(0.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}

/// A plain 2D texture.
pub fn texture(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
    size: wgpu::Extent3d,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("attachment"),
        size,
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    })
}
