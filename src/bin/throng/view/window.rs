//! The window, its surface, and the work of one frame.

use std::sync::Arc;
use std::time::Instant;

use throng::support::gpu_clock::{self, GpuClock};
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::ActiveEventLoop;

use super::gui::Gui;
use super::viewer::Viewer;
use super::viewport::Viewport;
use crate::adapter::{self, Gpu};
use crate::draw::{Picture, SceneRenderer, Size, Skinning, Stage};
use crate::failure::{Failure, Outcome};

pub struct Window {
    pub gpu: Gpu,
    window: Arc<winit::window::Window>,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    /// In pixels, as last told. Asking winit instead panics once the window has been destroyed.
    size: [u32; 2],
    was_suboptimal: bool,
    gui: Gui,
    pub scene_renderer: SceneRenderer,
    clock: Option<GpuClock>,
    last_frame: Instant,
}

impl Window {
    pub fn open(event_loop: &ActiveEventLoop, size: Size) -> Outcome<Self> {
        let attributes = winit::window::Window::default_attributes()
            .with_title("Throng")
            .with_inner_size(LogicalSize::new(size.width, size.height));
        let window = Arc::new(event_loop.create_window(attributes).map_err(cannot_open)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance =
            adapter::instance(wgpu::InstanceDescriptor::new_with_display_handle(display));
        // With no driver there is no surface either, and the missing driver is what to report.
        let surface = instance.create_surface(window.clone());
        let gpu = Gpu::open_on(&instance, surface.as_ref().ok())?;
        let surface = surface.map_err(cannot_open)?;
        let configuration = configuration_for(&surface, &gpu)?;
        Ok(Self {
            gui: Gui::new(&gpu, &window, configuration.format),
            scene_renderer: SceneRenderer::new(&gpu)?,
            clock: GpuClock::new(&gpu.device, &gpu.queue),
            last_frame: Instant::now(),
            was_suboptimal: false,
            size: window.inner_size().into(),
            gpu,
            window,
            instance,
            surface,
            configuration,
        })
    }

    pub fn request_redraw(&self) {
        self.window.request_redraw();
    }

    pub fn handle(&mut self, event: &WindowEvent, viewer: &mut Viewer) -> Outcome {
        self.gui.handle(&self.window, event);
        match event {
            WindowEvent::Resized(size) => self.size = (*size).into(),
            WindowEvent::RedrawRequested => self.redraw(viewer)?,
            _ => {}
        }
        Ok(())
    }

    fn redraw(&mut self, viewer: &mut Viewer) -> Outcome {
        let Some(texture) = self.acquire()? else {
            // A hidden window has no refresh to wait for, and would spin.
            std::thread::sleep(std::time::Duration::from_millis(10));
            return Ok(());
        };
        let started = Instant::now();
        let elapsed = (started - std::mem::replace(&mut self.last_frame, started)).as_secs_f32();
        viewer.overlay.timings.next_frame(elapsed);
        viewer.advance(elapsed);
        viewer.overlay.timings.record("Update", started.elapsed().as_secs_f32() * 1e3);

        let mut viewport = None;
        self.gui.run(&self.gpu, &self.window, |ui| viewport = Some(viewer.ui(ui)));
        let target = texture.texture.create_view(&Default::default());
        let mut encoder = self.gpu.encoder();
        if let Some(viewport) = viewport {
            let drawn = self.draw_scene(&mut encoder, viewer, &viewport, &target);
            if drawn.is_err() {
                // The likeliest cause is too many skinned vertices. If not, the overlay still shows.
                viewer.settings.skinning = Skinning::Vertex;
            }
            viewer.report(drawn);
        }
        self.gui.draw(&self.gpu, &mut encoder, &target);
        self.gpu.queue.submit([encoder.finish()]);
        self.window.pre_present_notify();
        self.gpu.queue.present(texture);

        let gpu_times = self.clock.as_mut().and_then(GpuClock::read).into_iter().flatten();
        for (stage, milliseconds) in gpu_clock::STAGE_NAMES.into_iter().zip(gpu_times) {
            viewer.overlay.timings.record(stage, milliseconds);
        }
        self.gpu.check()
    }

    /// Draws the scene, timing each stage on the CPU and marking its end for the GPU.
    fn draw_scene(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        viewer: &mut Viewer,
        viewport: &Viewport,
        target: &wgpu::TextureView,
    ) -> Outcome {
        let picture = Picture { target, corner: viewport.corner(), camera: viewport.camera };
        let mut since = Instant::now();
        let finished = |stage: Stage, encoder: &mut wgpu::CommandEncoder| {
            viewer.overlay.timings.record(stage.name(), since.elapsed().as_secs_f32() * 1e3);
            if let Some(clock) = &mut self.clock {
                clock.mark(encoder, stage as usize);
            }
            since = Instant::now();
        };
        self.scene_renderer.draw_scene(
            encoder,
            &mut viewer.scene,
            &picture,
            &mut viewer.settings,
            finished,
        )
    }

    /// The texture to draw this frame into, unless the window cannot show one just now.
    fn acquire(&mut self) -> Outcome<Option<wgpu::SurfaceTexture>> {
        use wgpu::CurrentSurfaceTexture as Current;
        let largest = self.gpu.device.limits().max_texture_dimension_2d;
        let size = self.size.map(|side| side.min(largest));
        if size.contains(&0) {
            return Ok(None);
        }
        if size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&self.gpu.device, &self.configuration);
            self.gpu.check()?;
        }
        match self.surface.get_current_texture() {
            Current::Success(texture) => {
                self.was_suboptimal = false;
                return Ok(Some(texture));
            }
            Current::Suboptimal(texture) => {
                // The surface is configured again before the next frame, but only once, because
                // some stay suboptimal whatever their configuration.
                if !std::mem::replace(&mut self.was_suboptimal, true) {
                    self.configuration.width = 0;
                }
                return Ok(Some(texture));
            }
            Current::Timeout | Current::Occluded => return Ok(None),
            Current::Validation => self.gpu.check()?,
            Current::Outdated => {}
            Current::Lost => {
                self.surface =
                    self.instance.create_surface(self.window.clone()).map_err(cannot_open)?;
            }
        }
        self.configuration.width = 0;
        Ok(None)
    }
}

/// A configuration with no size yet, in a format that egui can blend its colours in.
fn configuration_for(surface: &wgpu::Surface, gpu: &Gpu) -> Outcome<wgpu::SurfaceConfiguration> {
    let mut configuration = surface
        .get_default_config(&gpu.adapter, 0, 0)
        .ok_or_else(|| cannot_open(format!("{} cannot draw to it", gpu.name())))?;
    let formats = surface.get_capabilities(&gpu.adapter).formats;
    configuration.format =
        egui_wgpu::preferred_framebuffer_format(&formats).map_err(cannot_open)?;
    configuration.present_mode = wgpu::PresentMode::AutoVsync;
    Ok(configuration)
}

pub fn cannot_open(cause: impl std::fmt::Display) -> Failure {
    let cause = cause.to_string();
    // winit starts with a place in its own source, on the machine that built it.
    let plain = cause.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    let cause = plain.map_or(cause.as_str(), |(_, cause)| cause);
    Failure::Run(format!("cannot open a window: {cause} (`throng render` needs none)"))
}
