//! What an evaluator leaves on the device, for a renderer to bind.

use std::num::NonZeroU64;

use wgpu::{Buffer, BufferBinding};

use super::batch_layout::BatchLayout;
use super::group::{GroupShape, SHAPES_AN_ASSET};
use super::kernel::Variant;
use super::memory::Memory;
use super::pages::MATRIX_BYTES;
use super::plan::{ChunkPlan, FIRST_INSTANCE, INSTANCE_WORDS};
use super::wgpu;
use crate::program::{Frame, Outputs};

/// The buffers of one chunk.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ChunkBuffers {
    pub geometry: Buffer,
    pub upload: Buffer,
    pub palettes: Buffer,
    pub records: Buffer,
    pub vertices: Buffer,
    /// Matrices from a palette to last frame's, or 0.
    pub previous: u64,
}

/// The results of one frame, valid for commands recorded after it and before the evaluator's next.
///
/// Buffers can be replaced from one frame to the next, so compare them before reusing a bind group,
/// or [reserve](super::Evaluator::reserve) them.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    pub(crate) memory: &'a Memory,
    pub(super) frame: &'a Frame,
    pub(super) variant: Variant,
    pub(super) geometry: &'a Buffer,
    pub(super) plans: &'a [ChunkPlan],
    pub(super) layouts: &'a [BatchLayout],
    pub(super) buffers: &'a [ChunkBuffers],
    pub(super) shapes: &'a [GroupShape],
    pub(super) upload_bytes: u64,
}

impl<'a> Output<'a> {
    /// One for each dispatch. There is more than one only past a limit of the device.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = Chunk<'a>> + use<'a> {
        let (layouts, outputs) = (self.layouts, self.variant.outputs);
        self.plans.iter().zip(self.buffers).map(move |(plan, buffers)| Chunk {
            plan,
            layouts,
            buffers,
            outputs,
        })
    }

    /// The [`Chunk::geometry`] of every chunk, as long as all the assets fit in one binding.
    pub fn geometry(&self) -> BufferBinding<'a> {
        self.geometry.as_entire_buffer_binding()
    }

    /// The frame that was evaluated.
    pub fn frame(&self) -> &'a Frame {
        self.frame
    }

    /// For people: the optional instructions that the kernel was compiled with. It has only those
    /// that this evaluator's frames have used.
    pub fn kernel_instructions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.variant.instructions().into_iter().filter_map(|(name, used)| used.then_some(name))
    }

    /// The bytes uploaded for this frame. Assets and the ground, which upload once, do not count.
    pub fn upload_bytes(&self) -> u64 {
        self.upload_bytes
    }
}

/// The characters of one dispatch, and the storage buffers that hold their results.
///
/// The structs named here are in [`SKINNING_WGSL`](super::SKINNING_WGSL).
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    pub(super) plan: &'a ChunkPlan,
    layouts: &'a [BatchLayout],
    pub(super) buffers: &'a ChunkBuffers,
    outputs: Outputs,
}

impl<'a> Chunk<'a> {
    /// How many characters it has: at least one.
    #[expect(clippy::len_without_is_empty, reason = "no chunk is empty")]
    pub fn len(&self) -> usize {
        self.plan.usage.characters as usize
    }

    /// For each of the frame's assets, which of [`instances`](Self::instances) are of it.
    pub fn asset_instances(&self) -> impl Iterator<Item = std::ops::Range<u32>> + use<'a> {
        self.plan.counts.chunks(SHAPES_AN_ASSET).scan(0, |next, details| {
            let first = *next;
            *next += details.iter().sum::<usize>() as u32;
            Some(first..*next)
        })
    }

    /// The slot of each of [`instances`](Self::instances).
    pub fn slots(&self) -> impl Iterator<Item = u32> + use<'a> {
        let layouts = self.layouts;
        self.plan.runs.iter().flat_map(|run| run.members(layouts)).map(|(member, _)| member.slot)
    }

    /// `array<ThrongInstance>`, sorted by asset. Each says where its results are in the other buffers.
    pub fn instances(&self) -> BufferBinding<'a> {
        let size = NonZeroU64::new((4 * self.len() * INSTANCE_WORDS) as u64);
        BufferBinding { buffer: &self.buffers.upload, offset: 4 * FIRST_INSTANCE as u64, size }
    }

    /// Its assets' vertices and morph targets, which only the skinning include reads.
    pub fn geometry(&self) -> BufferBinding<'a> {
        self.buffers.geometry.as_entire_buffer_binding()
    }

    /// The pose programs, from which the skinning include takes morph weights. Its layout is private.
    pub fn programs(&self) -> BufferBinding<'a> {
        self.buffers.upload.as_entire_buffer_binding()
    }

    /// `array<mat3x4<f32>>`. Each holds the three rows of a matrix from bind space to model space, so
    /// a point is `vec4(position, 1.0) * matrix`.
    pub fn palettes(&self) -> BufferBinding<'a> {
        whole_elements(&self.buffers.palettes, 0, MATRIX_BYTES)
    }

    /// Last frame's palettes at the same indices, if they were asked for. They equal this frame's
    /// for a character whose held pose has not changed, or that is at rest, shared, new, in a new epoch, or was not in the last frame.
    pub fn previous_palettes(&self) -> Option<BufferBinding<'a>> {
        let offset = self.buffers.previous * MATRIX_BYTES;
        self.outputs
            .previous_palettes
            .then(|| whole_elements(&self.buffers.palettes, offset, MATRIX_BYTES))
    }

    /// `array<ThrongBounds>`, if bounds were asked for.
    pub fn bounds(&self) -> Option<BufferBinding<'a>> {
        self.outputs.bounds.then(|| self.buffers.records.as_entire_buffer_binding())
    }

    /// `array<f32>`, if vertices were asked for: the model-space position and then the normal of each
    /// vertex of each of the asset's meshes. It can also be a vertex buffer.
    pub fn vertices(&self) -> Option<BufferBinding<'a>> {
        self.outputs.vertices.then(|| self.buffers.vertices.as_entire_buffer_binding())
    }
}

fn whole_elements(buffer: &Buffer, offset: u64, stride: u64) -> BufferBinding<'_> {
    BufferBinding {
        buffer,
        offset,
        size: NonZeroU64::new((buffer.size() - offset) / stride * stride),
    }
}
