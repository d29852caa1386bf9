//! Plays and draws the battle, a frame at a time.

use std::sync::Arc;

use throng::glam::Vec2;
use throng::program::{Frame, Outputs};
use throng::render::Renderer;
use throng::support::gpu_clock::{self, GpuClock};
use throng::support::orbit::Orbit;
use throng::support::picture::{Attachments, Picture, detail_for};
use throng::{Error, gpu, wgpu};
use wasm_bindgen::prelude::*;

use crate::Outcome;
use crate::canvas::Canvas;
use crate::checks::PoseCheck;
use crate::game::Game;
use crate::stopwatch::{StageTimes, Stopwatch};

/// The renderer culls by bounds, and skins in its vertex shader.
fn outputs() -> Outputs {
    Outputs::default().with_bounds()
}

/// The battle on a canvas.
#[wasm_bindgen]
pub struct Viewer {
    /// Whether pictures are made for a software adapter to keep up with.
    #[wasm_bindgen(js_name = isQuick)]
    pub is_quick: bool,
    game: Game,
    orbit: Orbit,
    canvas: Canvas,
    frame: Frame,
    evaluator: gpu::Evaluator,
    /// Both are made for the first picture, and again for one of another quality or size.
    renderer: Option<Renderer>,
    attachments: Option<Attachments>,
    clock: Option<GpuClock>,
    /// Each frame holds a clone until the GPU has finished it.
    in_flight: Arc<()>,
    size: Vec2,
}

#[wasm_bindgen]
impl Viewer {
    /// Starts a battle of `count` characters, and puts the camera back.
    pub fn restart(&mut self, count: usize, seed: u32) -> Outcome {
        self.game.restart(count, seed.into())?;
        self.orbit = self.game.battle.viewpoint();
        Ok(())
    }

    /// Plays `dt` seconds.
    pub fn advance(&mut self, dt: f32, times: &StageTimes) -> Outcome {
        let eye = self.orbit.camera(self.size, &self.game.ground).eye;
        let mut stopwatch = Stopwatch::start(times);
        Ok(self.game.advance(dt, eye, |stage| stopwatch.end(stage))?)
    }

    /// Draws a picture of this many pixels. Gives false if the GPU has run out of memory, in which
    /// case a smaller battle may still work.
    pub fn draw(&mut self, width: u32, height: u32, times: &StageTimes) -> Outcome<bool> {
        let texture = self.canvas.acquire([width, height])?;
        self.size = Vec2::new(texture.texture.width() as f32, texture.texture.height() as f32);
        let (target, mut encoder) =
            (texture.texture.create_view(&Default::default()), self.canvas.encoder());
        match self.record(&mut encoder, &target, Stopwatch::start(times)) {
            Err(Error::OutOfMemory(_)) => return Ok(false),
            recorded => recorded?,
        }
        let frame = Arc::clone(&self.in_flight);
        encoder.on_submitted_work_done(move || drop(frame));
        self.canvas.queue.submit([encoder.finish()]);
        self.canvas.queue.present(texture);

        let gpu_times = self.clock.as_mut().and_then(GpuClock::read).into_iter().flatten();
        for (stage, milliseconds) in gpu_clock::STAGE_NAMES.into_iter().zip(gpu_times) {
            times.record(stage, milliseconds.into());
        }
        Ok(true)
    }

    /// How many frames the GPU has yet to finish.
    #[wasm_bindgen(getter, js_name = framesInFlight)]
    pub fn frames_in_flight(&self) -> usize {
        Arc::strong_count(&self.in_flight) - 1
    }

    /// How many characters there are.
    #[wasm_bindgen(getter)]
    pub fn characters(&self) -> usize {
        self.game.crowd.len()
    }

    /// How many of them the last frame posed.
    #[wasm_bindgen(getter)]
    pub fn posed(&self) -> usize {
        self.frame.posed_instances().count()
    }

    /// The first error since the last call that the browser raised outside the library's calls.
    #[wasm_bindgen(js_name = takeGpuError)]
    pub fn take_gpu_error(&self) -> Option<String> {
        self.canvas.errors.try_iter().reduce(|first, _| first)
    }

    /// Circles the camera's target, in degrees.
    pub fn turn(&mut self, yaw: f32, pitch: f32) {
        self.orbit.turn(Vec2::new(yaw, pitch));
    }

    /// Moves the camera's target over the ground, in multiples of its distance.
    pub fn pan(&mut self, right: f32, forward: f32) {
        self.orbit.pan(Vec2::new(right, forward), &self.game.ground);
    }

    /// Brings the camera `factor` times nearer.
    pub fn zoom(&mut self, factor: f32) {
        self.orbit.zoom(factor);
    }

    /// Reads back the palettes of the last picture, from the evaluator that drew it.
    #[wasm_bindgen(js_name = checkPalettes)]
    pub fn check_palettes(&mut self) -> Outcome<PoseCheck> {
        PoseCheck::start(&self.canvas, &mut self.evaluator, self.frame.clone(), outputs())
    }

    /// Skins a sample of the last picture's characters in a new evaluator, and reads them back.
    #[wasm_bindgen(js_name = checkVertices)]
    pub fn check_vertices(&self) -> Outcome<PoseCheck> {
        const SAMPLE: usize = 100;
        let (mut frame, mut indices) = (self.frame.clone(), 0..);
        let stride = frame.len().div_ceil(SAMPLE);
        frame.retain(|_| indices.next().is_some_and(|index: usize| index.is_multiple_of(stride)));
        let mut evaluator = gpu::Evaluator::new(&self.canvas.device)?;
        let outputs = outputs().with_vertices().with_previous_palettes();
        PoseCheck::start(&self.canvas, &mut evaluator, frame, outputs)
    }
}

impl Viewer {
    pub(crate) fn new(game: Game, canvas: Canvas) -> Outcome<Self> {
        let mut evaluator = gpu::Evaluator::new(&canvas.device)?;
        // The browser compiles it while the page loads, so that no later frame waits for a kernel.
        evaluator.compile_ahead(outputs()).run()?;
        Ok(Self {
            is_quick: false,
            orbit: game.battle.viewpoint(),
            clock: GpuClock::new(&canvas.device, &canvas.queue),
            game,
            canvas,
            frame: Frame::new(),
            evaluator,
            renderer: None,
            attachments: None,
            in_flight: Arc::default(),
            size: Vec2::ONE,
        })
    }

    fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        mut stopwatch: Stopwatch,
    ) -> throng::Result<()> {
        let (Canvas { device, queue, .. }, game) = (&self.canvas, &self.game);
        let camera = self.orbit.camera(self.size, &game.ground);
        let picture = Picture { target, corner: Vec2::ZERO, camera };
        let (shape, view) = picture.plan(self.is_quick);
        let outdated = self.attachments.take_if(|attachments| attachments.shape != shape);
        self.renderer.take_if(|_| outdated.is_some_and(|old| old.shape.target != shape.target));
        let attachments = self.attachments.get_or_insert_with(|| Attachments::new(device, shape));
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            none => none.insert(Renderer::new(device, queue, shape.target)?),
        };
        let mut marks = 0..;
        let mut finished = |stage, encoder: &mut wgpu::CommandEncoder| {
            if let Some((clock, mark)) = self.clock.as_mut().zip(marks.next()) {
                clock.mark(encoder, mark);
            }
            stopwatch.end(stage);
        };

        game.crowd.write_frame(&detail_for(&view, true), &mut self.frame)?;
        finished("Write frame", encoder);
        let output = self.evaluator.encode(encoder, &self.frame, outputs())?;
        finished("Evaluate, upload", encoder);
        renderer.prepare(encoder, &view, &output, game.battle.streaks())?;
        finished("Encode culling, shadows", encoder);
        attachments.draw(encoder, &picture, |pass| renderer.render(pass));
        finished("Encode draws", encoder);
        Ok(())
    }
}
