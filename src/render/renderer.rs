//! The public `Renderer`, which prepares and draws each of its parts in order.

use super::cascades::{self, SMALLEST_MAP};
use super::characters::Characters;
use super::cull::Culling;
use super::gpu::{Memory, Output};
use super::ground::Ground;
use super::lighting::Lighting;
use super::sky::Sky;
use super::streaks::Streaks;
use super::upload::Uploads;
use super::{Streak, TriangleCount, View, faults, wgpu};
use crate::{Error, Result};

/// The pass that a [`Renderer`] draws into, and the kind of shadows that it draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// Gets tone-mapped colour: sRGB in 8-bit and 10-bit formats, and linear in any other.
    pub color: wgpu::TextureFormat,
    /// Nearer is greater, so the pass clears it to 0.
    pub depth: wgpu::TextureFormat,
    /// Samples a pixel.
    pub samples: u32,
    /// Texels along a side of each shadow map, 256 or more.
    pub shadow_size: u32,
    /// Whether shadows' edges are filtered, which takes nine look-ups a pixel instead of one.
    pub soft_shadows: bool,
}

impl Target {
    /// With a 32-bit float depth buffer, one sample a pixel and soft shadows from maps of 2,048.
    pub fn new(color: wgpu::TextureFormat) -> Self {
        Self {
            color,
            depth: wgpu::TextureFormat::Depth32Float,
            samples: 1,
            shadow_size: 2048,
            soft_shadows: true,
        }
    }

    fn check(&self, device: &wgpu::Device) -> Result<()> {
        let largest = device.limits().max_texture_dimension_2d;
        let cause = if !self.color.has_color_aspect() || !self.depth.has_depth_aspect() {
            format!("{:?} and {:?} are not a colour and a depth format", self.color, self.depth)
        } else if !matches!(self.samples, 1 | 2 | 4 | 8 | 16) {
            format!("a pixel cannot have {} samples", self.samples)
        } else if !(SMALLEST_MAP..=largest).contains(&self.shadow_size) {
            format!("shadow maps are {SMALLEST_MAP} to {largest} a side, not {}", self.shadow_size)
        } else {
            return Ok(());
        };
        Err(Error::Argument(cause))
    }
}

/// Draws posed characters with their shadows, their frame's ground, and the sky.
///
/// It never submits or waits. An asset's meshes and textures are uploaded when a frame first names
/// it, and freed when one no longer does. They are simplified then too, unless the asset is that of
/// a [`CompiledKind`](crate::CompiledKind).
pub struct Renderer {
    memory: Memory,
    /// Only for textures, which never change once they are written.
    queue: wgpu::Queue,
    target: Target,
    lighting: Lighting,
    characters: Characters,
    ground: Ground,
    sky: Sky,
    streaks: Streaks,
    /// What the last `prepare` was for, if it succeeded.
    prepared: Option<View>,
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").finish_non_exhaustive()
    }
}

impl Renderer {
    /// A renderer for passes like `target`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, target: Target) -> Result<Self> {
        target.check(device)?;
        let memory = Memory::new(device);
        // What can be drawn into, blended and multisampled differs from one device to the next.
        let refused = |error| Error::Argument(format!("the device refuses the target: {error}"));
        faults::guarded(&memory, "the renderer's textures", refused, || {
            let lighting = Lighting::new(&memory, queue, target.shadow_size)?;
            Ok(Self {
                memory: memory.clone(),
                queue: queue.clone(),
                target,
                characters: Characters::new(device, queue, &lighting, target),
                ground: Ground::new(&memory, &lighting, target)?,
                sky: Sky::new(device, &lighting, target),
                streaks: Streaks::new(&memory, &lighting, target)?,
                lighting,
                prepared: None,
            })
        })
    }

    /// Records the culling and the shadow maps of one picture, after the evaluator's own work.
    ///
    /// `output` must have bounds. If it has vertices they are drawn as they are, and otherwise the
    /// vertex shader skins them from the palettes.
    ///
    /// After [`Error::OutOfMemory`] the encoder is still valid, and a smaller frame may work. After
    /// [`Error::DeviceLost`], make a new renderer on a new device.
    pub fn prepare(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        output: &Output,
        streaks: &[Streak],
    ) -> Result<()> {
        self.prepared = None;
        self.report_late_error(output)?;
        view.check()?;
        let Self { memory, queue, lighting, characters, ground, .. } = self;
        let cascades = cascades::fit(view, self.target.shadow_size);
        let cascades = cascades.as_ref().map_or(&[][..], |cascades| cascades);
        faults::checked(memory, "the picture's buffers", || {
            let mut uploads = Uploads { memory, encoder };
            // This upload comes first because it is what finds a lost device.
            lighting.prepare(&mut uploads, view, cascades)?;
            ground.set(memory, queue, output.frame().ground())?;
            characters.set_assets(memory, output.frame().assets())?;
            ground.prepare(&mut uploads, &view.camera)?;
            self.streaks.prepare(&mut uploads, streaks)?;
            let culling = Culling::new(view, cascades, ground.lowest_visible(view.camera.eye));
            characters.prepare(&mut uploads, output, culling)
        })?;
        for cascade in 0..cascades.len() {
            characters.draw(&mut lighting.shadow_pass(encoder, cascade), 1 + cascade);
        }
        self.prepared = Some(*view);
        Ok(())
    }

    /// Fails with an error that a browser has raised since an earlier call. Any buffer or texture may
    /// then be invalid, so the renderer starts again.
    fn report_late_error(&mut self, output: &Output) -> Result<()> {
        let Some(error) = self.memory.scopes.late_error() else { return Ok(()) };
        if !matches!(error, Error::DeviceLost) {
            // The evaluator's uploads were in the encoders that the error made invalid.
            output.memory.scopes.note_dropped_frames();
            *self = Self::new(&self.memory.device, &self.queue, self.target)?;
        }
        Err(error)
    }

    /// Records a read-back of how many triangles the characters of the last prepared picture take.
    pub fn count_triangles(&self, encoder: &mut wgpu::CommandEncoder) -> Result<TriangleCount> {
        let lists = if self.prepared.is_some() { self.characters.draw_lists() } else { &[] };
        TriangleCount::record(&self.memory, encoder, lists)
    }

    /// Draws the picture last prepared, before the evaluator's next frame overwrites its poses.
    /// After a `prepare` that failed, it draws nothing.
    pub fn render(&self, pass: &mut wgpu::RenderPass) {
        let Some(view) = &self.prepared else { return };
        pass.set_bind_group(0, &self.lighting.group, &[]);
        self.characters.draw(pass, 0);
        self.ground.draw(pass);
        if view.sky {
            self.sky.draw(pass);
        }
        self.streaks.draw(pass);
    }
}
