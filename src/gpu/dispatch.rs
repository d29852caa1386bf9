//! Records a plan: each chunk's upload, then one compute pass with a dispatch for each.

use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferUsages, CommandEncoder, ComputePipeline};

use super::inputs::Inputs;
use super::library::Library;
use super::memory::Memory;
use super::output::ChunkBuffers;
use super::pages::Pages;
use super::plan::{ChunkPlan, FIRST_INSTANCE, Plan};
use super::upload::ChunkHeader;
use crate::error::Result;

#[derive(Debug, Default)]
pub(super) struct Dispatches {
    /// Those of the last frame's chunks.
    pub buffers: Vec<ChunkBuffers>,
    /// The same chunks' upload and vertex buffers, and spare ones.
    owned: Vec<[Option<Buffer>; 2]>,
    /// Each chunk's bind group, with what it binds.
    bound: Vec<([Buffer; 8], BindGroup)>,
    /// Dispatches run in order, so all share it.
    scratch: Option<Buffer>,
    pub timestamps: Option<(wgpu::QuerySet, u32)>,
}

impl Dispatches {
    pub fn upload(
        &mut self,
        memory: &Memory,
        encoder: &mut CommandEncoder,
        inputs: &Inputs,
        plan: &Plan,
        pages: &Pages,
    ) -> Result<()> {
        let (plans, layouts) = (plan.chunks(), &plan.layouts);
        // One spare lets a crowd hover about a limit without reallocating.
        self.owned
            .resize_with(self.owned.len().clamp(plans.len(), plans.len() + 1), Default::default);
        self.buffers.clear();
        for (plan, [upload, vertices]) in plans.iter().zip(&mut self.owned) {
            let (palettes, records) = pages.buffers(plan.page);
            let size = plan.usage.upload_bytes();
            let buffers = ChunkBuffers {
                upload: memory
                    .reserve(upload, "throng programs", size, BufferUsages::UNIFORM)?
                    .clone(),
                vertices: memory
                    .reserve(
                        vertices,
                        "throng vertices",
                        plan.usage.vertex_bytes(),
                        BufferUsages::VERTEX,
                    )?
                    .clone(),
                previous: pages.previous_offset(palettes),
                palettes: palettes.clone(),
                records: records.clone(),
            };
            let header = header(inputs, plan, &buffers);
            let staging =
                memory.stage(encoder, size, |out| plan.write(inputs, layouts, header, out))?;
            encoder.copy_buffer_to_buffer(&staging, 0, &buffers.upload, 0, size);
            self.buffers.push(buffers);
        }
        Ok(())
    }

    /// Makes a bind group for each chunk whose buffers have changed.
    pub fn bind(
        &mut self,
        memory: &Memory,
        inputs: &Inputs,
        plans: &[ChunkPlan],
        library: &Library,
        layout: &BindGroupLayout,
    ) -> Result<()> {
        let cells = plans.iter().map(|plan| plan.usage.cells).max().unwrap_or(0);
        let scratch = memory.reserve(
            &mut self.scratch,
            "throng scratch",
            cells * inputs.variant.scratch_joint_bytes(),
            BufferUsages::empty(),
        )?;
        self.bound.truncate(plans.len());
        for (index, chunk) in self.buffers.iter().enumerate() {
            let resident = &inputs.resident.buffer;
            let storage = [
                &library.keys,
                &library.geometry,
                &chunk.upload,
                resident,
                &chunk.palettes,
                &chunk.records,
                &chunk.vertices,
                scratch,
            ];
            if self.bound.get(index).is_none_or(|(bound, _)| bound.each_ref() != storage) {
                let bound = (storage.map(Buffer::clone), bind(&memory.device, layout, storage));
                self.bound.splice(index..self.bound.len().min(index + 1), [bound]);
            }
        }
        Ok(())
    }

    /// Records the compute pass. A frame of nobody has no `kernel`.
    pub fn run(
        &mut self,
        encoder: &mut CommandEncoder,
        plans: &[ChunkPlan],
        kernel: Option<ComputePipeline>,
    ) {
        let timestamps = self.timestamps.take();
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("throng evaluate"),
            timestamp_writes: timestamps.as_ref().map(|(query_set, first)| {
                wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: Some(*first),
                    end_of_pass_write_index: Some(first + 1),
                }
            }),
        });
        let Some(kernel) = kernel else { return };
        pass.set_pipeline(&kernel);
        for (plan, (_, bind_group)) in plans.iter().zip(&self.bound) {
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(plan.usage.groups as u32, 1, 1);
        }
    }
}

fn header(inputs: &Inputs, plan: &ChunkPlan, buffers: &ChunkBuffers) -> ChunkHeader {
    let header = ChunkHeader {
        previous: buffers.previous as u32,
        serial: inputs.serial,
        groups: plan.usage.first_group() as u32,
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

/// Binds the storage buffers in the order of `shaders/bindings.wgsl`, and then the chunk's header.
fn bind(device: &wgpu::Device, layout: &BindGroupLayout, storage: [&Buffer; 8]) -> BindGroup {
    let header = wgpu::BufferBinding {
        buffer: storage[2],
        offset: 0,
        size: wgpu::BufferSize::new(4 * FIRST_INSTANCE as u64),
    };
    let bindings =
        (0..).zip(storage.map(Buffer::as_entire_buffer_binding).into_iter().chain([header]));
    let entries: Vec<_> = bindings
        .map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(buffer),
        })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("throng kernel"),
        layout,
        entries: &entries,
    })
}
