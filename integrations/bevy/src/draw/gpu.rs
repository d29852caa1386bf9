//! The render world's side: evaluates each frame on Bevy's device, and binds the results.

use std::thread::JoinHandle;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::MainWorld;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{PendingCommandBuffers, RenderDevice, RenderQueue};
use bevy::render::storage::{GpuShaderBuffer, RenderChangedShaderBuffers};
use throng::gpu::Evaluator;
use throng::program::{Frame, Outputs};
use throng::{Placement, bytemuck, wgpu};

use super::skinning::BUFFERS;

/// Large enough to bind as an array of any of the shader's types.
const LEAST_BYTES: u64 = 256;

/// What the main world hands over. Each world has one, and they are swapped in every frame.
#[derive(Resource, Default)]
pub(super) struct Work {
    pub frame: Frame,
    pub has_motion_vectors: bool,
    pub reserved_characters: usize,
}

pub(super) fn extract(mut main_world: ResMut<MainWorld>, mut work: ResMut<Work>) {
    std::mem::swap(&mut *main_world.resource_mut::<Work>(), &mut *work);
}

/// What belongs to one device. Bevy makes another when it recovers from a lost one.
#[derive(Resource)]
pub(super) struct Gpu {
    /// None if the device cannot run the kernel.
    evaluator: Option<Evaluator>,
    /// Each general kernel that has been asked for, with the thread that compiles it.
    compilers: Vec<(Outputs, JoinHandle<()>)>,
    /// All zeros, so a shader finds nobody in it.
    blank: wgpu::Buffer,
    previous: PreviousPlacements,
}

impl FromWorld for Gpu {
    fn from_world(world: &mut World) -> Self {
        let device = world.resource::<RenderDevice>().wgpu_device();
        let evaluator = Evaluator::new(device);
        let blank = storage_buffer(device, "throng blank", LEAST_BYTES);
        Self {
            evaluator: evaluator.inspect_err(|error| error!("no crowd can be drawn: {error}")).ok(),
            compilers: Vec::new(),
            previous: PreviousPlacements::new(blank.clone()),
            blank,
        }
    }
}

impl Drop for Gpu {
    /// A driver can crash if the process exits while it is compiling.
    fn drop(&mut self) {
        self.compilers.drain(..).for_each(|(_, thread)| _ = thread.join());
    }
}

impl Gpu {
    /// Records the frame. Returns the geometry, programs and palettes, unless nobody was posed.
    fn encode(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        work: &Work,
    ) -> Option<[wgpu::Buffer; 3]> {
        let (evaluator, frame) = (self.evaluator.as_mut()?, &work.frame);
        let outputs = Outputs::default().with_slot_table();
        let outputs =
            if work.has_motion_vectors { outputs.with_previous_palettes() } else { outputs };
        if !frame.assets().is_empty() && !self.compilers.iter().any(|own| own.0 == outputs) {
            let compilation = evaluator.compile_ahead(outputs);
            // If this fails, `encode` compiles what it needs and reports the reason.
            self.compilers.push((outputs, std::thread::spawn(|| _ = compilation.run())));
        }
        if work.reserved_characters >= frame.len().max(1)
            && let Err(error) = evaluator.reserve(frame.assets(), work.reserved_characters, outputs)
        {
            error_once!("`ThrongSettings::reserved_characters` cannot be applied: {error}");
        }
        let output = evaluator.encode(encoder, frame, outputs);
        let output =
            output.inspect_err(|error| error_once!("the crowd was not posed: {error}")).ok()?;
        // A material has one set of buffers.
        let chunk = output.chunks().max_by_key(|chunk| chunk.len())?;
        if chunk.len() < frame.len() {
            let (drawn, all) = (chunk.len(), frame.len());
            error_once!("only {drawn} of {all} characters fit in one of this device's buffers");
        }
        Some([chunk.geometry(), chunk.programs(), chunk.palettes()].map(|own| own.buffer.clone()))
    }
}

/// Where each slot stood in the last frame, for motion vectors.
struct PreviousPlacements {
    buffer: wgpu::Buffer,
    /// By slot: the frame that it was last posed in, its epoch then, and its placement.
    last: Vec<(u64, u32, Placement)>,
    /// By slot, as the shader's `Placement`.
    upload: Vec<[Vec4; 2]>,
    frame: u64,
}

impl PreviousPlacements {
    fn new(buffer: wgpu::Buffer) -> Self {
        Self { buffer, last: Vec::new(), upload: Vec::new(), frame: 1 }
    }

    /// A character that is new or has been teleported gets its current placement.
    fn follow(&mut self, work: &Work, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.frame += 1;
        if !work.has_motion_vectors || work.frame.is_empty() {
            return;
        }
        for instance in work.frame.instances() {
            let slot = instance.slot as usize;
            if self.last.len() <= slot {
                self.last.resize(slot + 1, default());
                self.upload.resize(slot + 1, default());
            }
            let now = (self.frame, instance.epoch, instance.placement);
            let (frame, epoch, before) = std::mem::replace(&mut self.last[slot], now);
            let continues = frame + 1 == self.frame && epoch == instance.epoch;
            let Placement { position, rotation, scale } =
                if continues { before } else { instance.placement };
            self.upload[slot] = [position.extend(scale), rotation.into()];
        }
        let bytes: &[u8] = bytemuck::cast_slice(&self.upload);
        // The first buffer is the blank one, which must stay blank.
        if self.buffer.size() <= (bytes.len() as u64).max(LEAST_BYTES) {
            let size = (bytes.len() as u64 + LEAST_BYTES).next_power_of_two();
            self.buffer = storage_buffer(device, "throng previous placements", size);
        }
        queue.write_buffer(&self.buffer, 0, bytes);
    }
}

fn storage_buffer(device: &wgpu::Device, label: &str, size: u64) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
    let label = Some(label);
    device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
}

#[derive(SystemParam)]
pub(super) struct Bindings<'w> {
    buffers: ResMut<'w, RenderAssets<GpuShaderBuffer>>,
    changed: ResMut<'w, RenderChangedShaderBuffers>,
}

impl Bindings<'_> {
    /// Has Bevy build the materials' bind groups again if any of `buffers` is new.
    fn set(&mut self, buffers: [wgpu::Buffer; 4]) {
        for (handle, buffer) in BUFFERS.iter().zip(buffers) {
            if self.buffers.get(handle).is_none_or(|bound| *bound.buffer != buffer) {
                let (label, buffer_usage) = ("throng".into(), buffer.usage());
                let own =
                    GpuShaderBuffer { buffer: buffer.into(), label, buffer_usage, had_data: false };
                self.buffers.insert(handle, own);
                self.changed.insert(handle.id());
            }
        }
    }
}

pub(super) fn evaluate(
    mut gpu: ResMut<Gpu>,
    work: Res<Work>,
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
    mut pending: ResMut<PendingCommandBuffers>,
    mut bindings: Bindings,
) {
    let descriptor = wgpu::CommandEncoderDescriptor { label: Some("throng") };
    let mut encoder = device.create_command_encoder(&descriptor);
    let posed = gpu.encode(&mut encoder, &work);
    pending.push_encoder(encoder, "throng");
    gpu.previous.follow(&work, device.wgpu_device(), &queue);
    let [geometry, programs, palettes] =
        posed.unwrap_or_else(|| [(); 3].map(|()| gpu.blank.clone()));
    bindings.set([geometry, programs, palettes, gpu.previous.buffer.clone()]);
}
