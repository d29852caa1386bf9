//! The WebGPU device, and the canvas that it draws on.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use throng::wgpu;
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;

use crate::Outcome;

pub struct Canvas {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The messages of errors that no scope caught.
    pub errors: Receiver<String>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
}

impl Canvas {
    pub async fn open(element: HtmlCanvasElement) -> Outcome<Self> {
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(wgpu::SurfaceTarget::Canvas(element))?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let (sender, errors) = channel();
        device.on_uncaptured_error(Arc::new(move |error| _ = sender.send(error.to_string())));
        let configuration = surface
            .get_default_config(&adapter, 0, 0)
            .ok_or_else(|| JsError::new("the GPU cannot draw on a canvas"))?;
        Ok(Self { device, queue, errors, surface, configuration })
    }

    /// The texture for this frame, of `size` pixels or the nearest that the device allows.
    pub fn acquire(&mut self, size: [u32; 2]) -> Outcome<wgpu::SurfaceTexture> {
        let largest = self.device.limits().max_texture_dimension_2d;
        let size = size.map(|side| side.clamp(1, largest));
        if size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(&self.device, &self.configuration);
        }
        match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(texture) => Ok(texture),
            other => Err(JsError::new(&format!("the canvas cannot be drawn on: {other:?}"))),
        }
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }
}
