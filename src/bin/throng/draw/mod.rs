//! Turns a scene into a picture: writes its frame, poses it, and draws it.

mod offscreen;
mod options;

use throng::program::{Frame, Outputs};
use throng::render::{Renderer, Target, TriangleCount, View};
pub use throng::support::picture::Picture;
use throng::support::picture::{Attachments, Shape, detail_for};
use throng::{Library, cpu, gpu};

use crate::adapter::{self, Backend, Gpu};
use crate::failure::{Outcome, printable, warn};
use crate::scene::Scene;
pub use offscreen::Offscreen;
pub use options::{CameraOptions, Quality, SceneOptions, Settings, Size, Skinning, seconds};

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
            Self::Pose => "Evaluate, upload",
            Self::Prepare => "Encode culling, shadows",
            Self::Draw => "Encode draws",
        }
    }
}

pub struct SceneRenderer {
    gpu: Gpu,
    frame: Frame,
    on_cpu: cpu::Evaluator,
    on_gpu: gpu::Evaluator,
    /// With what it was made for. There is none before the first picture.
    renderer: Option<(Target, Renderer)>,
    attachments: Option<Attachments>,
}

impl SceneRenderer {
    pub fn new(gpu: &Gpu) -> Outcome<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            frame: Frame::new(),
            on_cpu: cpu::Evaluator::new(),
            on_gpu: gpu::Evaluator::new(&gpu.device)?,
            renderer: None,
            attachments: None,
        })
    }

    /// Compiles a kernel for any frame on another thread while `load` runs, so that no picture
    /// waits for the compiler. If it falls back to the CPU evaluator, it changes `settings` to say so.
    pub fn compile_during(
        &mut self,
        settings: &mut Settings,
        load: impl FnOnce() -> Outcome,
    ) -> Outcome {
        if settings.backend == Some(Backend::Cpu) {
            return load();
        }
        let compilation = self.on_gpu.compile_ahead(settings.skinning.outputs());
        let (loaded, compiled) = std::thread::scope(|scope| {
            let compiling = scope.spawn(|| compilation.run());
            (load(), compiling.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let compiled = compiled.map_err(Into::into).and(self.gpu.check());
        if adapter::unless_unusable(settings.backend, compiled)?.is_none() {
            settings.backend = Some(Backend::Cpu);
        }
        loaded
    }

    /// Records one picture, calling `finished` after each stage. If it falls back to the CPU
    /// evaluator, it changes `settings` to say so.
    pub fn draw_scene(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        scene: &mut Scene,
        picture: &Picture,
        settings: &mut Settings,
        mut finished: impl FnMut(Stage, &mut wgpu::CommandEncoder),
    ) -> Outcome {
        let Gpu { device, queue, .. } = &self.gpu;
        let (shape, view) = plan(picture, *settings);
        let target = shape.target;
        let renderer = match &mut self.renderer {
            Some((made_for, renderer)) if *made_for == target => renderer,
            stale => &mut stale.insert((target, Renderer::new(device, queue, target)?)).1,
        };
        scene.write_frame(&detail_for(&view, settings.detail_levels), &mut self.frame)?;
        finished(Stage::WriteFrame, encoder);

        let outputs = settings.skinning.outputs();
        let posed = match settings.backend {
            Some(Backend::Cpu) => None,
            asked => {
                let encoded = self.on_gpu.encode(encoder, &self.frame, outputs);
                let checked =
                    encoded.map_err(Into::into).and_then(|it| self.gpu.check().map(|()| it));
                adapter::unless_unusable(asked, checked)?
            }
        };
        let output = match posed {
            Some(output) => output,
            None => {
                settings.backend = Some(Backend::Cpu);
                let poses = self.on_cpu.evaluate(&self.frame, Outputs::default())?;
                self.on_gpu.upload(encoder, &self.frame, poses, outputs)?
            }
        };
        finished(Stage::Pose, encoder);

        renderer.prepare(encoder, &view, &output, scene.streaks())?;
        finished(Stage::Prepare, encoder);

        self.attachments.take_if(|attachments| attachments.shape != shape);
        let attachments = self.attachments.get_or_insert_with(|| Attachments::new(device, shape));
        attachments.draw(encoder, picture, |pass| renderer.render(pass));
        finished(Stage::Draw, encoder);
        Ok(())
    }

    /// Records a read-back of the last picture's triangle count, if there has been a picture.
    pub fn count_triangles(
        &self,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Outcome<Option<TriangleCount>> {
        Ok(self.renderer.as_ref().map(|(_, it)| it.count_triangles(encoder)).transpose()?)
    }
}

/// The attachments and the view of a picture.
fn plan(picture: &Picture, settings: Settings) -> (Shape, View) {
    let (shape, mut view) = picture.plan(settings.quality == Some(Quality::Quick));
    if !settings.detail_levels {
        view.mesh_error = 0.0;
    }
    view.culling = settings.culling;
    (shape, view)
}

/// Says which kinds will never show, which would otherwise look like a fault.
pub fn warn_of_the_invisible(library: &Library) {
    for kind in library.kinds() {
        if let (Ok(info), Ok(asset)) = (library.info(kind), library.asset(kind))
            && asset.meshes().is_empty()
        {
            warn(format_args!("`{}` has no mesh to draw", printable(&info.name)));
        }
    }
}
