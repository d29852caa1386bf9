//! The textures that a picture passes through on its way to its target.

use glam::Vec2;
use wgpu::util::{TextureBlitter, TextureBlitterBuilder};
use wgpu::{TextureUsages, TextureView};

use super::Picture;
use crate::render::Target;

/// What a set of attachments is made for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// What the renderer is made for.
    pub target: Target,
    /// That of the texture that the picture ends up in.
    pub size: wgpu::Extent3d,
    /// Under 1, the picture is drawn this much smaller and then stretched.
    pub scale: f32,
}

/// A depth buffer, and the textures for antialiasing or for a smaller picture.
pub struct Attachments {
    /// What they were made for.
    pub shape: Shape,
    device: wgpu::Device,
    depth: TextureView,
    multisampled: Option<TextureView>,
    smaller: Option<(TextureView, TextureBlitter)>,
}

impl std::fmt::Debug for Attachments {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Attachments").field("shape", &self.shape).finish_non_exhaustive()
    }
}

impl Attachments {
    /// Allocates the textures.
    pub fn new(device: &wgpu::Device, shape: Shape) -> Self {
        let Shape { target, size, scale } = shape;
        let [width, height] =
            [size.width, size.height].map(|side| (side as f32 * scale).ceil() as u32);
        let attachment = |format, samples, usage| {
            let usage = usage | TextureUsages::RENDER_ATTACHMENT;
            texture(device, format, wgpu::Extent3d { width, height, ..size }, samples, usage)
                .create_view(&Default::default())
        };
        let multisampled = || attachment(target.color, target.samples, TextureUsages::empty());
        let smaller = || {
            let blitter = TextureBlitterBuilder::new(device, target.color);
            let blitter = blitter.sample_type(wgpu::FilterMode::Linear).build();
            (attachment(target.color, 1, TextureUsages::TEXTURE_BINDING), blitter)
        };
        Self {
            shape,
            device: device.clone(),
            depth: attachment(target.depth, target.samples, TextureUsages::empty()),
            multisampled: (target.samples > 1).then(multisampled),
            smaller: (scale < 1.0).then(smaller),
        }
    }

    /// Clears the picture's target, and has `render` fill the picture's part of it.
    pub fn draw(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        picture: &Picture,
        render: impl FnOnce(&mut wgpu::RenderPass),
    ) {
        let drawn = self.smaller.as_ref().map_or(picture.target, |(smaller, _)| smaller);
        let size_of = |view: &TextureView| {
            Vec2::new(view.texture().width() as f32, view.texture().height() as f32)
        };
        // Whole texels make this a little different from the shape's scale.
        let scale = size_of(drawn) / size_of(picture.target);
        let (corner, size) = (picture.corner * scale, picture.camera.size * scale);
        let mut pass = self.pass(encoder, drawn);
        pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
        render(&mut pass);
        drop(pass);
        if let Some((smaller, blitter)) = &self.smaller {
            blitter.copy(&self.device, encoder, smaller, picture.target);
        }
    }

    /// Starts a pass that clears `picture` and leaves its result there.
    fn pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        picture: &TextureView,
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
    usage: TextureUsages,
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
