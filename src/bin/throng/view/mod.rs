//! `throng view`: the crowd in a window.

mod gui;
mod inspection;
mod overlay;
mod playback;
#[cfg(test)]
mod tests;
mod timings;
mod viewer;
mod viewport;
mod window;

use std::path::Path;

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use crate::draw::{self, CameraOptions, Quality, SceneOptions, Settings, Size};
use crate::failure::{Outcome, note};
use crate::scene::Scene;
use crate::{render, scenes};
use viewer::Viewer;
use window::Window;

/// Where the picture goes when there is no display.
const FALLBACK: &str = "throng.png";
/// Crowds that a software adapter can keep moving. Sources are seen from nearer, so they cost more.
const SOFTWARE_BATTLE: usize = 100;
const SOFTWARE_CROWD: usize = 30;
const BATTLE_CROWD: usize = 10_000;
/// Seconds played before the window shows, so that nobody is caught starting in unison.
const WARM_UP: f32 = 1.5;

#[derive(clap::Args)]
#[group(id = "view")]
pub struct Args {
    #[command(flatten)]
    scene: SceneOptions,
    /// The window's size [default: 1280x720]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// Opens the inspector on one character of the first source, alone
    #[arg(long)]
    inspect: bool,
    #[command(flatten)]
    camera: CameraOptions,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(args: Args) -> Outcome {
    if !has_display() {
        let Args { scene, size, camera, settings, .. } = args;
        render::run(render::Args::still(scene, size, camera, settings, Path::new(FALLBACK)))?;
        note(format_args!("there is no display, so the picture is in {FALLBACK}"));
        return Ok(());
    }
    let count = if args.scene.sources.is_empty() { SOFTWARE_BATTLE } else { SOFTWARE_CROWD };
    // Mistakes in the sources are reported before any window opens.
    let scene = scenes::scene(&args.scene.sources, args.scene.layout(count, 1.0))?;
    draw::warn_of_the_invisible(scene.crowd.library());
    let mut app = App { args, waiting: Some(scene), running: None, outcome: Ok(()) };
    EventLoop::new().and_then(|events| events.run_app(&mut app)).map_err(window::cannot_open)?;
    app.outcome
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
}

struct App {
    args: Args,
    /// The scene, until there is a window for it.
    waiting: Option<Scene>,
    running: Option<(Window, Viewer)>,
    outcome: Outcome,
}

impl App {
    fn open(&mut self, event_loop: &ActiveEventLoop, mut scene: Scene) -> Outcome {
        let Args { scene: options, size, inspect, camera, settings } = &self.args;
        let mut window = Window::open(event_loop, size.unwrap_or(Size::HD))?;
        let mut adapter = window.gpu.name();
        let usual = if window.gpu.is_software() { Quality::Quick } else { Quality::Fine };
        let mut settings = Settings { quality: settings.quality.or(Some(usual)), ..*settings };
        let is_software = window.gpu.is_software();
        if is_software {
            adapter += ", a software adapter";
            note(format_args!("drawing on {adapter}: expect a few frames a second"));
        }
        window.scene_renderer.compile_during(&mut settings, || {
            if !is_software && options.count.is_none() {
                scene.resize(if options.sources.is_empty() {
                    BATTLE_CROWD
                } else {
                    render::CROWD
                })?;
            }
            let orbit = camera.adjust(scene.viewpoint(), Some(&scene.ground));
            scene.observer = Some(orbit.camera(Size::HD.to_vec2(), &scene.ground).eye);
            scene.play(options.time.unwrap_or(WARM_UP))
        })?;
        if window.gpu.check().is_err() {
            // Compiling the kernel has lost the device, and the CPU evaluator needs one to draw with.
            drop(window);
            window = Window::open(event_loop, size.unwrap_or(Size::HD))?;
        }
        let orbit = camera.adjust(scene.viewpoint(), Some(&scene.ground));
        let mut viewer = Viewer::new(scene, orbit, settings, adapter);
        if *inspect {
            viewer.inspection.start_alone(&mut viewer.scene, &mut viewer.orbit)?;
        }
        self.running = Some((window, viewer));
        Ok(())
    }

    fn stop_on_failure(&mut self, event_loop: &ActiveEventLoop, outcome: Outcome) {
        if outcome.is_err() {
            self.outcome = outcome;
            self.running = None;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(scene) = self.waiting.take() {
            let outcome = self.open(event_loop, scene);
            self.stop_on_failure(event_loop, outcome);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if matches!(event, WindowEvent::CloseRequested | WindowEvent::Destroyed) {
            event_loop.exit();
        } else if let Some((window, viewer)) = &mut self.running {
            let outcome = window.handle(&event, viewer);
            self.stop_on_failure(event_loop, outcome);
        }
    }

    fn about_to_wait(&mut self, _: &ActiveEventLoop) {
        if let Some((window, _)) = &self.running {
            window.request_redraw();
        }
    }

    /// The surface must go while its display is still open.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.running = None;
    }
}
