//! Devices for tests. With no adapter a test fails: it never skips.

use std::sync::OnceLock;

use throng::cpu::Poses;
use throng::program::{Frame, Outputs};
use throng::{gpu, wgpu};

/// A device on which any validation message panics, as wgpu's default is.
#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

fn adapter() -> &'static wgpu::Adapter {
    static ADAPTER: OnceLock<wgpu::Adapter> = OnceLock::new();
    ADAPTER.get_or_init(|| {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle().with_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
        adapter.expect(
            "GPU tests need an adapter: scripts/test installs lavapipe, the software Vulkan driver",
        )
    })
}

impl Gpu {
    /// A new device with the default limits. A device of its own keeps a test's callbacks on its thread.
    pub fn new() -> Self {
        Self::with_limits(wgpu::Limits::default())
    }

    pub fn with_limits(required_limits: wgpu::Limits) -> Self {
        let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter().request_device(&descriptor)).unwrap();
        Self { device, queue }
    }

    pub fn evaluator(&self) -> gpu::Evaluator {
        gpu::Evaluator::new(&self.device).unwrap()
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Submits `encoder` and waits for it.
    pub fn run(&self, encoder: wgpu::CommandEncoder) {
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    }

    /// The frame's results, and how many chunks they took.
    pub fn evaluate(
        &self,
        evaluator: &mut gpu::Evaluator,
        frame: &Frame,
        outputs: Outputs,
    ) -> (Poses, usize) {
        let mut encoder = self.encoder();
        let output = evaluator.encode(&mut encoder, frame, outputs).unwrap();
        let (mut read_back, chunks) =
            (output.read_back(&mut encoder).unwrap(), output.chunks().len());
        self.run(encoder);
        (read_back.poses().unwrap().unwrap(), chunks)
    }

    /// The bytes that the device has allocated once its work has ended.
    pub fn allocated_bytes(&self) -> usize {
        self.run(self.encoder());
        let report = self.device.generate_allocator_report();
        report.expect("wgpu reports allocations on Vulkan and Direct3D").total_allocated_bytes
            as usize
    }

    /// What a binding holds now.
    pub fn read<T: bytemuck::Pod>(&self, binding: wgpu::BufferBinding) -> Vec<T> {
        let size = binding.size.map_or(binding.buffer.size() - binding.offset, u64::from);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let copy = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = self.encoder();
        encoder.copy_buffer_to_buffer(binding.buffer, binding.offset, &copy, 0, size);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., Result::unwrap);
        self.run(encoder);
        bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..).unwrap())
    }
}
