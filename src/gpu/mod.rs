//! Evaluates frames on the host's wgpu device, in one compute dispatch.
//!
//! The evaluator records into the host's encoder, and never submits or waits. Whatever it keeps is a
//! cache of what frames carry, so a new one on a new device carries on with the same poses.

mod class;
mod dispatch;
mod inputs;
mod kernel;
mod lasting;
#[cfg(test)]
pub(crate) mod layout_tests;
mod library;
mod memory;
mod output;
mod pages;
mod plan;
mod read_back;
mod survey;
mod upload;

use class::Class;
use dispatch::Dispatches;
use inputs::Inputs;
use kernel::{Pipelines, Variant};
pub use kernel::{SKINNING_WGSL, Tuning};
use lasting::Lasting;
use library::Library;
pub(crate) use memory::Memory;
#[cfg(feature = "render")]
pub(crate) use memory::caught;
pub use output::{Chunk, Output};
use pages::Pages;
use plan::Plan;
pub use read_back::ReadBack;
use wgpu::CommandEncoder;

use crate::asset::JointDetail;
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
    serial: u32,
    library: Option<Library>,
    lasting: Option<Lasting>,
    pages: Pages,
    classes: Vec<Class>,
    plan: Plan,
    dispatches: Dispatches,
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
                52 * tuning.threads + 512,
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
            pipelines: Pipelines::new(device),
            memory,
            tuning,
            needs: Needs::default(),
            serial: 0,
            library: None,
            lasting: None,
            classes: Vec::new(),
            plan: Plan::default(),
            dispatches: Dispatches::default(),
        })
    }

    /// Records the upload and the evaluation of `frame`.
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
        self.serial = self.serial.checked_add(1).unwrap_or(1);
        let variant = self.variant(frame, poses.is_some(), outputs);
        let (memory, assets) = (&self.memory, frame.assets());
        let library = self.library.take().filter(|library| library.holds(assets));
        let library =
            self.library.insert(library.map_or_else(|| Library::new(memory, assets), Ok)?);
        let lasting = self.lasting.take().filter(|lasting| lasting.suits(memory, frame));
        let lasting = self.lasting.insert(lasting.map_or_else(|| Lasting::new(memory, frame), Ok)?);
        let offset_bytes =
            if poses.is_some() { 0 } else { lasting.update(memory, encoder, frame)? };
        if self.pages.keeps_previous != outputs.previous_palettes {
            self.pages = Pages::new(memory, outputs.previous_palettes);
        }

        self.classes.clear();
        for (asset, &depth) in assets.iter().zip(&library.depths) {
            self.classes
                .extend(JointDetail::ALL.map(|detail| Class::new(asset, detail, depth, &variant)));
        }
        let inputs = Inputs {
            frame,
            poses,
            classes: &self.classes,
            lasting,
            variant,
            serial: self.serial,
            binding_bytes: memory.binding_bytes,
            most_groups: memory.device.limits().max_compute_workgroups_per_dimension.into(),
        };
        let planned = self
            .plan
            .make(&inputs, &mut self.pages)
            .and_then(|()| self.pages.reserve(memory, encoder));
        // Otherwise a frame too large for the device would leave every later one asking for as much.
        planned.inspect_err(|_| self.pages = Pages::new(memory, outputs.previous_palettes))?;

        let plans = self.plan.chunks();
        self.dispatches.upload(memory, encoder, &inputs, &self.plan, &self.pages)?;
        self.dispatches.run(memory, encoder, &inputs, plans, library, &mut self.pipelines)?;
        Ok(Output {
            memory,
            frame,
            variant,
            geometry: &library.geometry,
            plans,
            surveys: &self.plan.surveys,
            buffers: &self.dispatches.buffers,
            upload_bytes: offset_bytes
                + plans.iter().map(|plan| plan.usage.upload_bytes()).sum::<u64>(),
        })
    }

    fn variant(&mut self, frame: &Frame, given_palettes: bool, outputs: Outputs) -> Variant {
        if given_palettes {
            return Variant { tuning: self.tuning, outputs, given_palettes, ..Variant::default() };
        }
        self.needs =
            frame.batches().iter().fold(self.needs, |needs, batch| needs.union(batch.needs));
        let large_rigs =
            frame.assets().iter().any(|asset| asset.rig().len() > self.tuning.threads as usize);
        Variant { tuning: self.tuning, needs: self.needs, outputs, large_rigs, given_palettes }
    }
}
