//! Evaluates frames on the host's wgpu device, where one dispatch poses and skins every character.
//!
//! The evaluator records into the host's encoder, and never submits or waits. Whatever it keeps is a
//! cache of what frames carry, so a new one on a new device carries on with the same poses.
//!
//! `gpu` is on wgpu 30. With the feature `gpu-31`, `gpu_31` is the same module on wgpu 31.

#![cfg_attr(
    target_arch = "wasm32",
    allow(clippy::arc_with_non_send_sync, reason = "wgpu's types are `Sync` on other targets")
)]

mod batch_layout;
mod dispatch;
mod group;
mod heap;
mod inputs;
mod kernel;
#[cfg(test)]
pub(crate) mod layout_tests;
mod library;
mod memory;
mod output;
mod pages;
mod pipelines;
mod plan;
mod progress;
mod read_back;
mod reserve;
mod resident;
mod scopes;
mod shared;
mod upload;

use std::sync::Arc;

use dispatch::{Dispatches, Recorder};
use group::GroupShape;
use heap::RecordHeap;
use inputs::{Inputs, Sharing};
use kernel::Variant;
pub use kernel::{SKINNING_WGSL, Tuning};
use library::Library;
pub(crate) use memory::Memory;
pub use output::{Chunk, Output};
use pages::Pages;
pub use pipelines::Compilation;
use pipelines::Pipelines;
use progress::{FrameCounter, Progress};
pub use read_back::ReadBack;
pub use reserve::Reserved;
use resident::ResidentCache;
use wgpu::CommandEncoder;

use super::wgpu;
use crate::asset::Asset;
use crate::cpu::Poses;
use crate::error::{Error, Result};
use crate::program::{Frame, Needs, Outputs};

/// Samples, blends and skins the characters of a frame on a GPU.
///
/// Keep one for each crowd, and submit its encoders in the order they were recorded. Discarding one
/// does no harm.
///
/// ```no_run
/// use throng::program::{Frame, Outputs};
/// use throng::{gpu, wgpu};
///
/// # fn draw(device: &wgpu::Device, queue: &wgpu::Queue, frame: &Frame) -> throng::Result<()> {
/// let mut evaluator = gpu::Evaluator::new(device)?;
/// let mut encoder = device.create_command_encoder(&Default::default());
/// let output = evaluator.encode(&mut encoder, frame, Outputs::default())?;
/// for chunk in output.chunks() {
///     let (instances, palettes) = (chunk.instances(), chunk.palettes());
///     // Bind them and draw, in the same encoder.
/// }
/// queue.submit([encoder.finish()]);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Evaluator {
    memory: Memory,
    tuning: Tuning,
    pipelines: Pipelines,
    /// All that any frame has needed, so that a feature which comes and goes compiles only once.
    needs: Needs,
    frames: FrameCounter,
    /// What the last frame was asked for.
    outputs: Outputs,
    library: Option<Library>,
    resident: Option<ResidentCache>,
    heap: Option<RecordHeap>,
    pages: Pages,
    shapes: Vec<GroupShape>,
    dispatches: Dispatches,
    /// Those that pose shared palettes, in a frame that shows new ones.
    shared_dispatches: Dispatches,
}

impl Evaluator {
    /// An evaluator on `device`, which needs no optional feature and no more than the default limits.
    pub fn new(device: &wgpu::Device) -> Result<Self> {
        let limits = device.limits();
        let threads =
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        Self::with_tuning(
            device,
            Tuning { threads: threads.clamp(32, Tuning::default().threads), ..Tuning::default() },
        )
    }

    /// The same with another shape of kernel.
    pub fn with_tuning(device: &wgpu::Device, tuning: Tuning) -> Result<Self> {
        if !(32..=256).contains(&tuning.threads) || !(2..=64).contains(&tuning.radix) {
            return Err(Error::Argument(
                "a kernel needs 32 to 256 threads and a radix of 2 to 64".into(),
            ));
        }
        let (limits, memory) = (device.limits(), Memory::new(device));
        let needed = [
            ("storage buffers a stage", limits.max_storage_buffers_per_shader_stage.into(), 8),
            (
                "threads a workgroup",
                limits
                    .max_compute_invocations_per_workgroup
                    .min(limits.max_compute_workgroup_size_x)
                    .into(),
                tuning.threads,
            ),
            (
                "bytes of workgroup memory",
                limits.max_compute_workgroup_storage_size.into(),
                52 * (tuning.threads + 1) + 512,
            ),
            ("bytes a binding", memory.binding_bytes, 4096),
        ];
        if let Some((what, has, needs)) =
            needed.into_iter().find(|&(_, has, needs)| has < u64::from(needs))
        {
            return Err(Error::Gpu(format!(
                "the kernel needs {needs} {what}, but the device allows {has}"
            )));
        }
        Ok(Self {
            pages: Pages::new(&memory, false),
            pipelines: Pipelines::new(&memory)?,
            memory,
            tuning,
            needs: Needs::default(),
            frames: FrameCounter::default(),
            outputs: Outputs::default(),
            library: None,
            resident: None,
            heap: None,
            shapes: Vec::new(),
            dispatches: Dispatches::default(),
            shared_dispatches: Dispatches::default(),
        })
    }

    /// Returns the work of compiling a general kernel for `outputs`, to be run on another thread.
    ///
    /// Once that has run, [`encode`](Self::encode) never waits for the driver's compiler, whatever
    /// kinds are added and whatever they do. It uses the general kernel while a thread of the
    /// evaluator's own compiles a faster one, which holds only what the frames have used.
    ///
    /// ```no_run
    /// # fn start(evaluator: &mut throng::gpu::Evaluator) -> throng::Result<()> {
    /// let compilation = evaluator.compile_ahead(Default::default());
    /// let compiling = std::thread::spawn(|| compilation.run());
    /// // Load the level meanwhile.
    /// compiling.join().expect("compiling does not panic")
    /// # }
    /// ```
    pub fn compile_ahead(&mut self, outputs: Outputs) -> Compilation {
        self.pipelines.compile_ahead(Variant::general(self.tuning, outputs))
    }

    /// Records the upload and the evaluation of `frame`.
    ///
    /// A frame that needs more than any before it compiles a kernel first, unless
    /// [`compile_ahead`](Self::compile_ahead) has.
    pub fn encode<'a>(
        &'a mut self,
        encoder: &mut CommandEncoder,
        frame: &'a Frame,
        outputs: Outputs,
    ) -> Result<Output<'a>> {
        self.record(encoder, frame, None, outputs)
    }

    /// Like [`encode`](Self::encode), with the palettes that the CPU evaluator made for `frame`.
    /// Bounds and vertices are still computed on the GPU.
    pub fn upload<'a>(
        &'a mut self,
        encoder: &mut CommandEncoder,
        frame: &'a Frame,
        poses: &Poses,
        outputs: Outputs,
    ) -> Result<Output<'a>> {
        let wanted = frame.instances().map(|instance| frame.assets()[instance.asset].palette_len());
        if !wanted.eq(poses.iter().map(|pose| pose.palette().len())) {
            return Err(Error::Argument("the poses are not those of this frame".into()));
        }
        self.record(encoder, frame, Some(poses), outputs)
    }

    /// Has the next frame's compute pass write its start and end to queries `first` and `first + 1`
    /// of a timestamp query set.
    pub fn time_next_frame(&mut self, queries: &wgpu::QuerySet, first: u32) {
        self.dispatches.timestamps = Some((queries.clone(), first));
    }

    fn record<'a>(
        &'a mut self,
        encoder: &mut CommandEncoder,
        frame: &'a Frame,
        poses: Option<&Poses>,
        outputs: Outputs,
    ) -> Result<Output<'a>> {
        self.report_late_error()?;
        let progress = self.start_frame(frame, outputs);
        let wanted = self.variant(frame, poses.is_some(), outputs);
        let kernel = (!frame.is_empty()).then(|| self.pipelines.get(wanted)).transpose()?;
        let variant = kernel.as_ref().map_or(wanted, |kernel| kernel.variant);

        let (memory, assets) = (&self.memory, frame.assets());
        let library = Library::holding(self.library.take(), memory, assets)?;
        let library = self.library.insert(library);
        library.record(encoder, progress);
        let resident = self.resident.take().filter(|resident| resident.suits(memory, frame));
        let resident =
            self.resident.insert(resident.map_or_else(|| ResidentCache::new(memory, frame), Ok)?);
        let heap = RecordHeap::for_frame(self.heap.take(), memory, frame)?;
        let heap = self.heap.insert(heap);
        let mut upload_bytes =
            if poses.is_some() { 0 } else { resident.update(memory, encoder, frame, progress)? };

        self.shapes.clear();
        for (asset, placed) in assets.iter().zip(&library.assets) {
            self.shapes.extend(GroupShape::all_of(asset, placed.depth, &variant));
        }
        let shares = poses.is_none() && !outputs.vertices && kernel.is_some();
        let inputs = Inputs {
            frame,
            poses,
            shapes: &self.shapes,
            library,
            resident,
            variant,
            sharing: if shares { Sharing::Read } else { Sharing::Off },
            progress,
            binding_bytes: memory.binding_bytes,
            page_matrices: self.pages.page_matrices,
            most_groups: memory.device.limits().max_compute_workgroups_per_dimension.into(),
        };
        let pages = &mut self.pages;
        let mut recorder =
            Recorder { memory, encoder, pipelines: &self.pipelines, kernel, pages, heap };
        upload_bytes += self.dispatches.record(&mut recorder, &inputs)?;
        if shares && let Some(missing) = recorder.pages.shared.missing(assets, progress)? {
            let inputs = Inputs { frame: &missing, sharing: Sharing::Write, ..inputs };
            upload_bytes += self.shared_dispatches.record(&mut recorder, &inputs)?;
        }
        self.frames.finish(encoder);
        Ok(Output {
            memory,
            frame,
            variant,
            geometry: library.geometry(0),
            plans: self.dispatches.plan.chunks(),
            layouts: &self.dispatches.plan.layouts,
            buffers: &self.dispatches.buffers,
            shapes: &self.shapes,
            upload_bytes,
        })
    }

    /// Fails with an error that a browser has raised since an earlier frame. Any buffer or kernel may
    /// then be invalid, and any upload lost, so the evaluator starts again.
    fn report_late_error(&mut self) -> Result<()> {
        let error = self.memory.scopes.late_error();
        let is_spoiled = error.is_some() || self.memory.scopes.has_dropped_frames();
        if is_spoiled && !matches!(error, Some(Error::DeviceLost)) {
            *self = Self::with_tuning(&self.memory.device, self.tuning)?;
        }
        error.map_or(Ok(()), Err)
    }

    /// Counts a frame, and forgets the palettes that will not do for it.
    fn start_frame(&mut self, frame: &Frame, outputs: Outputs) -> Progress {
        let Some(progress) = self.frames.next() else {
            // All that is remembered by a frame's serial number starts again.
            self.frames = FrameCounter::default();
            self.pages = Pages::new(&self.memory, outputs.previous_palettes);
            self.library = None;
            self.heap = None;
            self.resident = None;
            return self.start_frame(frame, outputs);
        };
        self.follow(frame.assets(), outputs);
        progress
    }

    /// Forgets the palettes that are of other assets or outputs.
    fn follow(&mut self, assets: &[Arc<Asset>], outputs: Outputs) {
        if self.pages.keeps_previous != outputs.previous_palettes {
            self.pages = Pages::new(&self.memory, outputs.previous_palettes);
        }
        self.pages.follow(assets);
        if std::mem::replace(&mut self.outputs, outputs) != outputs {
            self.pages.shared.forget_poses();
        }
    }

    fn variant(&mut self, frame: &Frame, given_palettes: bool, outputs: Outputs) -> Variant {
        let is_large = |asset: &Arc<Asset>| {
            let joints = if given_palettes { 0 } else { asset.rig().len() };
            let entries = if outputs.vertices { asset.palette_len() } else { 0 };
            joints.max(entries) > self.tuning.threads as usize
        };
        let large_rigs = frame.assets().iter().any(is_large);
        let mut needs = Needs::default();
        if !given_palettes {
            needs = frame.batches().iter().fold(self.needs, |all, batch| all.union(batch.needs));
            self.needs = needs;
        }
        Variant { tuning: self.tuning, needs, outputs, large_rigs, given_palettes }
    }
}
