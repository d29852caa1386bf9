//! Connects egui to the window and the device.

use winit::event::WindowEvent;
use winit::window::Window;

use crate::adapter::Gpu;

pub struct Gui {
    input: egui_winit::State,
    renderer: egui_wgpu::Renderer,
    shapes: Vec<egui::ClippedPrimitive>,
    pixels_per_point: f32,
    /// Textures that the last frame used for the last time.
    retired: Vec<egui::TextureId>,
}

impl Gui {
    pub fn new(gpu: &Gpu, window: &Window, format: wgpu::TextureFormat) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        let scale = window.scale_factor() as f32;
        let largest = gpu.device.limits().max_texture_dimension_2d as usize;
        let root = egui::ViewportId::ROOT;
        Self {
            input: egui_winit::State::new(context, root, window, Some(scale), None, Some(largest)),
            renderer: egui_wgpu::Renderer::new(&gpu.device, format, Default::default()),
            shapes: Vec::new(),
            pixels_per_point: scale,
            retired: Vec::new(),
        }
    }

    pub fn handle(&mut self, window: &Window, event: &WindowEvent) {
        // The scene is a widget too, so nobody else needs to know whether the event was taken.
        let _ = self.input.on_window_event(window, event);
    }

    /// Lays out one frame, to be drawn by [`Self::draw`].
    pub fn run(&mut self, gpu: &Gpu, window: &Window, ui: impl FnMut(&mut egui::Ui)) {
        let context = self.input.egui_ctx().clone();
        let mut output = context.run_ui(self.input.take_egui_input(window), ui);
        self.input.handle_platform_output(window, output.platform_output);
        self.pixels_per_point = output.pixels_per_point;
        self.shapes = context.tessellate(output.shapes, output.pixels_per_point);

        for id in self.retired.drain(..) {
            self.renderer.free_texture(&id);
        }
        self.retired.extend(output.textures_delta.free.drain());
        for (id, changes) in output.textures_delta.set.drain() {
            for change in &changes {
                self.renderer.update_texture(&gpu.device, &gpu.queue, id, change);
            }
        }
    }

    /// Draws the last frame over `picture`.
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        picture: &wgpu::TextureView,
    ) {
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [picture.texture().width(), picture.texture().height()],
            pixels_per_point: self.pixels_per_point,
        };
        self.renderer.update_buffers(&gpu.device, &gpu.queue, encoder, &self.shapes, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("panels"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: picture,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
            })],
            ..Default::default()
        });
        self.renderer.render(&mut pass.forget_lifetime(), &self.shapes, &screen);
    }
}
