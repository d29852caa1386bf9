//! Turns a scene into a picture: writes its frame, poses it, and draws it.

mod attachments;
mod offscreen;
mod options;

use throng::glam::Vec2;
use throng::program::{Frame, Outputs};
use throng::render::{Camera, Renderer, Target, View};
use throng::{Detail, cpu, gpu};

use crate::adapter::{Backend, Gpu};
use crate::failure::Outcome;
use crate::scene::Scene;
use attachments::Attachments;
pub use offscreen::Offscreen;
pub use options::{CameraOptions, SceneOptions, Settings, Size, Skinning, seconds};

/// How much work a pixel gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Quality {
    /// Antialiased, with large shadow maps.
    Fine,
    /// For a software adapter that has to keep up with a user.
    Quick,
}

/// The stages of a picture, in order.
#[derive(Clone, Copy)]
pub enum Stage {
    WriteFrame,
    Pose,
    Prepare,
    Draw,
}

impl Stage {
    /// What the CPU does in it.
    pub fn name(self) -> &'static str {
        match self {
            Self::WriteFrame => "Write frame",
            Self::Pose => "Pose, upload",
            Self::Prepare => "Encode culling, shadows",
            Self::Draw => "Encode draws",
        }
    }
}

/// Where a scene is drawn, and from where it is seen.
pub struct Picture<'a> {
    pub target: &'a wgpu::TextureView,
    /// The top left of the camera's picture in `target`, in pixels.
    pub corner: Vec2,
    pub camera: Camera,
}

pub struct Painter {
    device: wgpu::Device,
    target: Target,
    frame: Frame,
    on_cpu: cpu::Evaluator,
    on_gpu: gpu::Evaluator,
    renderer: Renderer,
    attachments: Option<Attachments>,
}

impl Painter {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, quality: Quality) -> Outcome<Self> {
        let mut target = Target::new(format);
        (target.samples, target.shadow_size) = match quality {
            Quality::Fine => (4, 2048),
            Quality::Quick => (1, 1024),
        };
        Ok(Self {
            device: gpu.device.clone(),
            target,
            frame: Frame::new(),
            on_cpu: cpu::Evaluator::new(),
            on_gpu: gpu::Evaluator::new(&gpu.device)?,
            renderer: Renderer::new(&gpu.device, &gpu.queue, target)?,
            attachments: None,
        })
    }

    /// Records one picture, calling `finished` after each stage.
    pub fn paint(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &mut Scene,
        picture: &Picture,
        settings: Settings,
        mut finished: impl FnMut(Stage, &mut wgpu::CommandEncoder),
    ) -> Outcome {
        let view = view_for(picture.camera, settings);
        scene.write_frame(&detail_for(&view, settings), &mut self.frame)?;
        finished(Stage::WriteFrame, encoder);

        let outputs = match settings.skinning {
            Skinning::Vertex => Outputs::default().with_bounds(),
            Skinning::Compute => Outputs::default().with_bounds().with_vertices(),
        };
        let output = match settings.backend {
            Backend::Gpu => self.on_gpu.encode(encoder, &self.frame, outputs)?,
            Backend::Cpu => {
                let poses = self.on_cpu.evaluate(&self.frame, Outputs::default())?;
                self.on_gpu.upload(encoder, &self.frame, poses, outputs)?
            }
        };
        finished(Stage::Pose, encoder);

        self.renderer.prepare(encoder, &view, &output, scene.streaks())?;
        finished(Stage::Prepare, encoder);

        self.draw(encoder, picture);
        finished(Stage::Draw, encoder);
        Ok(())
    }

    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, picture: &Picture) {
        let size = picture.target.texture().size();
        self.attachments.take_if(|attachments| attachments.size() != size);
        let attachments = self
            .attachments
            .get_or_insert_with(|| Attachments::new(&self.device, self.target, size));
        let mut pass = attachments.pass(encoder, picture.target);
        let (corner, extent) = (picture.corner, picture.camera.size);
        pass.set_viewport(corner.x, corner.y, extent.x, extent.y, 0.0, 1.0);
        self.renderer.render(&mut pass);
    }
}

fn view_for(camera: Camera, settings: Settings) -> View {
    let mut view = View::new(camera);
    view.culling = settings.culling;
    if !settings.detail_levels {
        view.mesh_error = 0.0;
    }
    view
}

/// Who is posed, and how finely.
fn detail_for(_view: &View, _settings: Settings) -> Detail {
    Detail::default()
}
