//! Times stages on the GPU, where the device has timestamps, without ever waiting for it.

use std::sync::mpsc::{Receiver, channel};

use super::timestamps::Timestamps;

/// The stages that are timed. A mark comes before each, and one after the last.
pub const STAGES: usize = 3;
/// The stages' names.
pub const STAGE_NAMES: [&str; STAGES] = ["GPU pose", "GPU cull, shadows", "GPU draw"];

/// Times a frame now and then.
#[derive(Debug)]
pub struct GpuClock {
    marks: Timestamps<{ STAGES + 1 }>,
    /// Does nothing. Metal writes zero for the timestamps of a pass that has no work in it.
    idle: wgpu::ComputePipeline,
    /// Tells when the marks have come back. While they are awaited, frames go untimed.
    reading: Option<Receiver<()>>,
}

impl GpuClock {
    /// None if the device has no timestamps.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Option<Self> {
        let marks = Timestamps::new(device, queue)?;
        let label = Some("timestamp");
        let source = wgpu::ShaderSource::Wgsl("@compute @workgroup_size(1) fn idle() {}".into());
        let idle = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        Some(Self { marks, idle, reading: None })
    }

    /// Notes when the GPU gets this far. Mark `STAGES` is the last, and sends them all back.
    pub fn mark(&mut self, encoder: &mut wgpu::CommandEncoder, mark: usize) {
        if self.reading.is_some() {
            return;
        }
        // Only passes can write timestamps on every backend.
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("timestamp"),
            timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                query_set: &self.marks.queries,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(mark as u32),
            }),
        });
        pass.set_pipeline(&self.idle);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        if mark == STAGES {
            let (sender, receiver) = channel();
            // Nobody listens once the window has closed.
            self.marks.send(encoder, move || sender.send(()).unwrap_or_default());
            self.reading = Some(receiver);
        }
    }

    /// Each stage's milliseconds in a recent frame, if one has come back since the last call.
    pub fn read(&mut self) -> Option<[f32; STAGES]> {
        self.reading.as_ref()?.try_recv().ok()?;
        self.reading = None;
        let marks = self.marks.take()?;
        Some(std::array::from_fn(|stage| (marks[stage + 1] - marks[stage]) as f32))
    }
}
