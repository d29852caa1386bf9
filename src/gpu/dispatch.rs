//! Records a frame: each chunk's upload, then one compute pass that expands and poses each chunk.

use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferBinding, BufferUsages, CommandEncoder};

use super::batch_layout::BatchLayout;
use super::heap::RecordHeap;
use super::inputs::Inputs;
use super::memory::Memory;
use super::output::ChunkBuffers;
use super::pages::Pages;
use super::pipelines::{Kernel, Pipelines};
use super::plan::{ChunkPlan, FIRST_INSTANCE, Plan};
use super::upload::ChunkHeader;
use super::wgpu;
use crate::error::Result;

const HEADER_BYTES: u64 = 4 * FIRST_INSTANCE as u64;

/// What a frame is recorded with.
pub(super) struct Recorder<'a> {
    pub memory: &'a Memory,
    pub encoder: &'a mut CommandEncoder,
    pub pipelines: &'a Pipelines,
    /// None for a frame of nobody.
    pub kernel: Option<Kernel>,
    pub pages: &'a mut Pages,
    pub heap: &'a mut RecordHeap,
}

/// What one chunk keeps from frame to frame.
#[derive(Debug, Default)]
struct ChunkResources {
    upload: Option<Buffer>,
    vertices: Option<Buffer>,
    /// Each bind group, with the storage buffers that it binds.
    expansion: Option<([Buffer; 3], BindGroup)>,
    kernel: Option<([Buffer; 8], BindGroup)>,
}

#[derive(Debug, Default)]
pub(super) struct Dispatches {
    pub plan: Plan,
    /// Those of the last frame's chunks.
    pub buffers: Vec<ChunkBuffers>,
    /// Those of the same chunks, and of a spare one.
    resources: Vec<ChunkResources>,
    /// Dispatches run in order, so all share it.
    scratch: Option<Buffer>,
    pub timestamps: Option<(wgpu::QuerySet, u32)>,
}

impl Dispatches {
    /// Plans, uploads and dispatches a frame. Returns the bytes uploaded.
    pub fn record(&mut self, recorder: &mut Recorder, inputs: &Inputs) -> Result<u64> {
        let Recorder { memory, encoder, pages, heap, .. } = recorder;
        let planned =
            self.make_plan(inputs, pages, heap).and_then(|()| pages.reserve(memory, encoder));
        // Otherwise a frame too large for the device would leave every later one asking for as much.
        planned.inspect_err(|_| pages.clear())?;

        let plans = self.plan.chunks();
        let cells = plans.iter().map(|plan| plan.usage.cells).max().unwrap_or(0);
        let size = cells * inputs.variant.scratch_joint_bytes();
        let scratch =
            memory.reserve(&mut self.scratch, "throng scratch", size, BufferUsages::empty())?;
        // One spare lets a crowd hover about a limit without reallocating.
        let kept = self.resources.len().clamp(plans.len(), plans.len() + 1);
        self.resources.resize_with(kept, ChunkResources::default);
        self.buffers.clear();
        for (plan, resources) in plans.iter().zip(&mut self.resources) {
            let buffers = resources.upload(recorder, inputs, plan, &self.plan.layouts)?;
            resources.bind(recorder, inputs, plan, &buffers, scratch);
            self.buffers.push(buffers);
        }
        if plans.is_empty()
            && inputs.variant.outputs.slot_table
            && let Some(upload) = self.resources.first().and_then(|first| first.upload.as_ref())
        {
            // A host that keeps the buffer bound must find nobody in it.
            recorder.encoder.clear_buffer(upload, 0, Some(HEADER_BYTES));
        }
        let bytes = plans.iter().map(|plan| plan.usage.upload_bytes()).sum();
        self.dispatch(recorder);
        Ok(bytes)
    }

    /// Makes the first chunk's buffer of programs hold at least `size` bytes.
    pub fn reserve_first(&mut self, memory: &Memory, size: u64) -> Result<&Buffer> {
        self.resources.resize_with(self.resources.len().max(1), ChunkResources::default);
        reserve_upload(memory, &mut self.resources[0].upload, size)
    }

    /// Palettes that would outgrow their reservation are first packed again, without gaps.
    fn make_plan(
        &mut self,
        inputs: &Inputs,
        pages: &mut Pages,
        heap: &mut RecordHeap,
    ) -> Result<()> {
        self.plan.make(inputs, pages, heap)?;
        if pages.outgrow_reservation() {
            pages.clear();
            self.plan.make(inputs, pages, heap)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, recorder: &mut Recorder) {
        let timestamps = self.timestamps.take();
        let mut pass = recorder.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("throng evaluate"),
            timestamp_writes: timestamps.as_ref().map(|(query_set, first)| {
                wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(*first),
                    end_of_pass_write_index: Some(first + 1),
                }
            }),
        });
        let Some(kernel) = &recorder.kernel else { return };
        let chunks = self.plan.chunks().iter().zip(&self.resources);
        pass.set_pipeline(&recorder.pipelines.expansion);
        for (plan, resources) in chunks.clone() {
            pass.set_bind_group(0, resources.expansion.as_ref().map(|(_, group)| group), &[]);
            pass.dispatch_workgroups(plan.usage.runs as u32, 1, 1);
        }
        pass.set_pipeline(&kernel.pipeline);
        for (plan, resources) in chunks.filter(|(plan, _)| plan.usage.groups > 0) {
            pass.set_bind_group(0, resources.kernel.as_ref().map(|(_, group)| group), &[]);
            pass.dispatch_workgroups(plan.usage.groups as u32, 1, 1);
        }
    }
}

impl ChunkResources {
    fn upload(
        &mut self,
        Recorder { memory, encoder, pages, .. }: &mut Recorder,
        inputs: &Inputs,
        plan: &ChunkPlan,
        layouts: &[BatchLayout],
    ) -> Result<ChunkBuffers> {
        let (usage, (palettes, records)) = (&plan.usage, pages.buffers(plan.page));
        let (size, vertex_bytes) = (usage.buffer_bytes(), usage.vertex_bytes());
        let upload = reserve_upload(memory, &mut self.upload, size)?;
        let vertices = memory.reserve(
            &mut self.vertices,
            "throng vertices",
            vertex_bytes,
            BufferUsages::VERTEX,
        )?;
        let buffers = ChunkBuffers {
            geometry: inputs.library.geometry(plan.library_page).clone(),
            upload: upload.clone(),
            vertices: vertices.clone(),
            previous: pages.previous_offset(palettes),
            palettes: palettes.clone(),
            records: records.clone(),
        };
        let (header, size) = (header(inputs, plan, &buffers), usage.upload_bytes());
        let staging =
            memory.stage(encoder, size, |out| plan.write(inputs, layouts, header, out))?;
        encoder.copy_buffer_to_buffer(&staging, 0, upload, 0, HEADER_BYTES);
        let (groups, rest) = (4 * usage.first_group(), size - HEADER_BYTES);
        encoder.copy_buffer_to_buffer(&staging, HEADER_BYTES, upload, groups, rest);
        Ok(buffers)
    }

    /// Binds in the orders of `shaders/expand.wgsl` and `shaders/bindings.wgsl`.
    fn bind(
        &mut self,
        recorder: &Recorder,
        inputs: &Inputs,
        plan: &ChunkPlan,
        chunk: &ChunkBuffers,
        scratch: &Buffer,
    ) {
        let (device, pipelines) = (&recorder.memory.device, recorder.pipelines);
        let storage = [&chunk.geometry, &chunk.upload, &recorder.heap.buffer];
        rebind(&mut self.expansion, device, &pipelines.expansion_layout, storage, None);
        let storage = [
            inputs.library.keys(plan.library_page),
            &chunk.geometry,
            &chunk.upload,
            &inputs.resident.buffer,
            &chunk.palettes,
            &chunk.records,
            &chunk.vertices,
            scratch,
        ];
        let size = wgpu::BufferSize::new(HEADER_BYTES);
        let header = BufferBinding { buffer: &chunk.upload, offset: 0, size };
        rebind(&mut self.kernel, device, pipelines.layout(), storage, Some(header));
    }
}

fn reserve_upload<'a>(
    memory: &Memory,
    upload: &'a mut Option<Buffer>,
    size: u64,
) -> Result<&'a Buffer> {
    memory.reserve(upload, "throng programs", size, BufferUsages::UNIFORM)
}

fn header(inputs: &Inputs, plan: &ChunkPlan, buffers: &ChunkBuffers) -> ChunkHeader {
    // A held pose is posed again on new ground, and when it needs the bounds that it lacks.
    let ground_id = inputs.frame.ground().map_or(0, |ground| ground.id as u32);
    let depends_on = ground_id << 1 | u32::from(inputs.variant.outputs.bounds);
    let header = ChunkHeader {
        previous: buffers.previous as u32,
        serial: inputs.progress.serial,
        groups: plan.usage.first_group() as u32,
        runs: plan.usage.first_run() as u32,
        stamp_salt: depends_on.wrapping_mul(0x9e37_79b9) << 1,
        instances: plan.usage.characters as u32,
        slot_table: plan.usage.first_slot() as u32,
        slots: plan.usage.slots as u32,
        ..ChunkHeader::default()
    };
    inputs.frame.ground().map_or(header, |ground| ChunkHeader {
        has_ground: 1,
        ground_origin: ground.origin().to_array(),
        ground_size: [ground.columns() as u32, ground.rows() as u32],
        ground_spacing: ground.spacing(),
        ..header
    })
}

/// Makes a bind group of `storage` and then `uniform`, unless `bound` already has those buffers.
fn rebind<const N: usize>(
    bound: &mut Option<([Buffer; N], BindGroup)>,
    device: &wgpu::Device,
    layout: &BindGroupLayout,
    storage: [&Buffer; N],
    uniform: Option<BufferBinding>,
) {
    if bound.as_ref().is_some_and(|(buffers, _)| buffers.each_ref() == storage) {
        return;
    }
    let bindings = storage.map(Buffer::as_entire_buffer_binding).into_iter().chain(uniform);
    let entry = |(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(buffer),
    };
    let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
    let label = Some("throng kernel");
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries: &entries });
    *bound = Some((storage.map(Buffer::clone), group));
}
