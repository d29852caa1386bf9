//! Draws pictures with no window, and reads them back.

use image::RgbaImage;
use throng::glam::Vec2;
use throng::support::picture;

use super::{Picture, SceneRenderer, Settings, Size};
use crate::adapter::Gpu;
use crate::failure::{Failure, Outcome};
use crate::scene::{Orbit, Scene};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

pub struct Offscreen {
    gpu: Gpu,
    scene_renderer: SceneRenderer,
    size: Size,
    target: wgpu::TextureView,
    pixels: wgpu::Buffer,
    /// The most characters' triangles that any picture has drawn, its shadow maps included.
    pub triangles: u64,
}

impl Offscreen {
    pub fn new(gpu: Gpu, size: Size) -> Outcome<Self> {
        let extent =
            wgpu::Extent3d { width: size.width, height: size.height, ..Default::default() };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let texture = picture::texture(&gpu.device, FORMAT, extent, 1, usage);
        let bytes = u64::from(padded_row(size)) * u64::from(size.height);
        let pixels = gpu.buffer(bytes, wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ);
        let scene_renderer = SceneRenderer::new(&gpu)?;
        gpu.check()?;
        Ok(Self {
            gpu,
            scene_renderer,
            size,
            target: texture.create_view(&Default::default()),
            pixels,
            triangles: 0,
        })
    }

    /// Draws one picture. If compiling the kernel loses the device, and `settings` fall back to the
    /// CPU evaluator, it draws on a new device.
    pub fn capture(
        &mut self,
        scene: &mut Scene,
        orbit: Orbit,
        settings: &mut Settings,
    ) -> Outcome<RgbaImage> {
        let asked = settings.backend;
        let picture = self.draw(scene, orbit, settings);
        if settings.backend == asked || self.gpu.check().is_ok() {
            return picture;
        }
        *self = Self { triangles: self.triangles, ..Self::new(Gpu::open()?, self.size)? };
        self.draw(scene, orbit, settings)
    }

    fn draw(
        &mut self,
        scene: &mut Scene,
        orbit: Orbit,
        settings: &mut Settings,
    ) -> Outcome<RgbaImage> {
        let camera = orbit.camera(self.size.to_vec2(), &scene.ground);
        let picture = Picture { target: &self.target, corner: Vec2::ZERO, camera };
        let mut encoder = self.gpu.encoder();
        self.scene_renderer.draw_scene(&mut encoder, scene, &picture, settings, |_, _| ())?;
        let mut triangles = self.scene_renderer.count_triangles(&mut encoder)?;

        let bytes_per_row = Some(padded_row(self.size));
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        let texture = self.target.texture();
        let destination = wgpu::TexelCopyBufferInfo { buffer: &self.pixels, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        // A failure to map shows below, when the bytes are asked for.
        encoder.map_buffer_on_submit(&self.pixels, wgpu::MapMode::Read, .., drop);
        self.gpu.run(encoder)?;
        if let Some(count) = &mut triangles {
            self.triangles = self.triangles.max(count.total()?.unwrap_or(0));
        }
        self.read()
    }

    fn read(&self) -> Outcome<RgbaImage> {
        let bytes = (self.pixels.get_mapped_range(..))
            .map_err(|error| Failure::Run(format!("cannot read the picture back: {error}")))?;
        let mut image = RgbaImage::new(self.size.width, self.size.height);
        let rows = image.chunks_exact_mut(self.size.width as usize * 4);
        for (row, padded) in rows.zip(bytes.chunks_exact(padded_row(self.size) as usize)) {
            row.copy_from_slice(&padded[..row.len()]);
        }
        drop(bytes);
        self.pixels.unmap();
        Ok(image)
    }
}

fn padded_row(size: Size) -> u32 {
    (size.width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}
