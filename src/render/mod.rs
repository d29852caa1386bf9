//! Draws a crowd straight from the evaluator's buffers, with no read-back.
//!
//! A [`Renderer`] is wgpu middleware. [`Renderer::prepare`] records culling and the sun's shadow
//! maps in the host's encoder, and [`Renderer::render`] draws into the host's pass, beside whatever
//! else the host draws there.
//!
//! `render` is on wgpu 30. With the feature `render-31`, `render_31` is the same module on wgpu 31.
//!
//! ```no_run
//! use throng::glam::{Vec2, Vec3};
//! use throng::program::{Frame, Outputs};
//! use throng::render::{Camera, Renderer, Target, View};
//! use throng::{gpu, wgpu};
//!
//! # fn draw(device: &wgpu::Device, queue: &wgpu::Queue, frame: &Frame) -> throng::Result<()> {
//! let mut evaluator = gpu::Evaluator::new(device)?;
//! let mut renderer = Renderer::new(device, queue, Target::new(wgpu::TextureFormat::Bgra8UnormSrgb))?;
//!
//! let mut encoder = device.create_command_encoder(&Default::default());
//! let output = evaluator.encode(&mut encoder, frame, Outputs::default().with_bounds())?;
//! let camera = Camera::new(Vec3::new(0.0, 6.0, 14.0), Vec3::Y, Vec2::new(1280.0, 720.0));
//! renderer.prepare(&mut encoder, &View::new(camera), &output, &[])?;
//! # let descriptor = wgpu::RenderPassDescriptor::default();
//! // The pass clears its depth to 0, since nearer is greater.
//! renderer.render(&mut encoder.begin_render_pass(&descriptor));
//! # Ok(())
//! # }
//! ```

mod camera;
mod cascades;
mod characters;
mod cull;
mod faults;
mod ground;
#[cfg(test)]
mod layout_tests;
mod lighting;
mod materials;
mod meshes;
mod mipmaps;
mod noise;
mod patches;
mod pipeline;
mod renderer;
mod sky;
mod streaks;
mod textures;
mod triangles;
mod upload;
mod view;

pub use camera::Camera;
pub use renderer::{Renderer, Target};
pub use streaks::Streak;
pub use triangles::TriangleCount;
pub use view::{Light, View};

use super::{PLAIN_TEXTURE, gpu, wgpu};
