//! Compiles the kernel's variants, ahead of time if the host asks, and keeps them.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::thread::JoinHandle;

use wgpu::BufferBindingType::{self, Storage, Uniform};
use wgpu::{BindGroupLayout, ComputePipeline, Device, ShaderModule};

use super::kernel::{EXPANSION, Variant};
use super::memory::Memory;
use super::scopes::{Scopes, poll};
use super::wgpu;
use crate::error::{Error, Result};

const LABEL: Option<&str> = Some("throng kernel");
const READ: BufferBindingType = Storage { read_only: true };
const WRITTEN: BufferBindingType = Storage { read_only: false };

/// The work of compiling a kernel that can pose any frame of any kinds. It can run on any thread.
///
/// [`Evaluator::compile_ahead`](super::Evaluator::compile_ahead) makes one.
#[derive(Debug)]
#[must_use = "nothing is compiled until it is run"]
pub struct Compilation {
    cache: Arc<Cache>,
    variant: Variant,
}

impl Compilation {
    /// Compiles the kernel and hands it to the evaluator. This can take seconds.
    ///
    /// It fails with [`Error::Gpu`], which gives the driver's reason, if the kernel does not compile.
    pub fn run(self) -> Result<()> {
        if self.cache.find(|made| made == self.variant).is_none() {
            self.cache.compile(self.variant)?;
        }
        Ok(())
    }
}

/// A compiled variant.
#[derive(Clone, Debug)]
pub(super) struct Kernel {
    pub variant: Variant,
    pub pipeline: ComputePipeline,
}

/// The kernels compiled so far, which share one layout.
#[derive(Debug)]
struct Cache {
    device: Device,
    scopes: Scopes,
    layout: BindGroupLayout,
    kernels: Mutex<Vec<Kernel>>,
}

impl Cache {
    fn kernels(&self) -> MutexGuard<'_, Vec<Kernel>> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, suits: impl Fn(Variant) -> bool) -> Option<Kernel> {
        self.kernels().iter().find(|kernel| suits(kernel.variant)).cloned()
    }

    fn compile(&self, variant: Variant) -> Result<Kernel> {
        let coherent = self.device.features().contains(wgpu::Features::MEMORY_DECORATION_COHERENT);
        let pipeline = compile(&self.device, &self.scopes, &self.layout, variant.source(coherent))?;
        let kernel = Kernel { variant, pipeline };
        self.kernels().push(kernel.clone());
        Ok(kernel)
    }
}

#[derive(Debug)]
pub(super) struct Pipelines {
    cache: Arc<Cache>,
    pub expansion: ComputePipeline,
    pub expansion_layout: BindGroupLayout,
    /// Whether the host has asked that `encode` not wait for the compiler.
    compiles_ahead: bool,
    /// The latest variant that was compiled in the background, and the thread that does so.
    background: Option<(Variant, JoinHandle<()>)>,
}

impl Pipelines {
    pub fn new(Memory { device, scopes, .. }: &Memory) -> Result<Self> {
        let layout = layout_of(device, &[&[READ; 4][..], &[WRITTEN; 4], &[Uniform]].concat());
        let cache = Cache {
            device: device.clone(),
            scopes: scopes.clone(),
            layout,
            kernels: Mutex::default(),
        };
        let expansion_layout = layout_of(device, &[READ, WRITTEN, WRITTEN]);
        Ok(Self {
            cache: Arc::new(cache),
            expansion: compile(device, scopes, &expansion_layout, EXPANSION.into())?,
            expansion_layout,
            compiles_ahead: false,
            background: None,
        })
    }

    pub fn layout(&self) -> &BindGroupLayout {
        &self.cache.layout
    }

    pub fn compile_ahead(&mut self, variant: Variant) -> Compilation {
        self.compiles_ahead = true;
        Compilation { cache: Arc::clone(&self.cache), variant }
    }

    /// The kernel of `wanted`, or a more general one while that compiles in the background.
    pub fn get(&mut self, wanted: Variant) -> Result<Kernel> {
        if let Some(kernel) = self.cache.find(|made| made == wanted) {
            return Ok(kernel);
        }
        match self.cache.find(|made| self.compiles_ahead && made.covers(wanted)) {
            Some(general) => {
                self.compile_in_background(wanted);
                Ok(general)
            }
            None => self.cache.compile(wanted),
        }
    }

    /// If no thread starts or the variant does not compile, the general kernel stays in use.
    fn compile_in_background(&mut self, variant: Variant) {
        let background = self.background.as_ref();
        if background.is_some_and(|(tried, thread)| *tried == variant || !thread.is_finished()) {
            return;
        }
        let cache = Arc::clone(&self.cache);
        self.background = spawn(move || _ = cache.compile(variant)).map(|thread| (variant, thread));
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn spawn(work: impl FnOnce() + Send + 'static) -> Option<JoinHandle<()>> {
    std::thread::Builder::new().name("throng compiler".into()).spawn(work).ok()
}

/// In a browser, a device belongs to one thread.
#[cfg(target_arch = "wasm32")]
fn spawn(_work: impl FnOnce()) -> Option<JoinHandle<()>> {
    None
}

impl Drop for Pipelines {
    /// A driver can crash if the process exits while it is compiling.
    fn drop(&mut self) {
        if let Some((_, thread)) = self.background.take() {
            _ = thread.join();
        }
    }
}

/// A layout of buffers, numbered from 0.
fn layout_of(device: &Device, buffers: &[BufferBindingType]) -> BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
        count: None,
    };
    let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: LABEL,
        entries: &entries,
    })
}

/// Compiles WGSL that has one entry point. Outside an error scope, wgpu would panic on a failure.
fn compile(
    device: &Device,
    scopes: &Scopes,
    layout: &BindGroupLayout,
    source: String,
) -> Result<ComputePipeline> {
    if is_lost(device) {
        return Err(Error::DeviceLost);
    }
    let refused = |error| Error::Gpu(format!("the kernel does not compile: {error}"));
    let work = || {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module =
            device.create_shader_module(wgpu::ShaderModuleDescriptor { label: LABEL, source });
        (pipeline_of(device, layout, &module), module)
    };
    match scopes.catch(device, "the kernel's code", refused, work) {
        ((_, module), Some(Error::Gpu(why))) => Err(Error::Gpu(with_messages(why, &module))),
        (_, Some(error)) => Err(error),
        // wgpu takes some drivers' refusals for a lost device, and reports no error.
        (_, None) if is_lost(device) => Err(Error::Gpu(
            "the kernel does not compile: the driver lost the device over it".into(),
        )),
        ((pipeline, _), None) => Ok(pipeline),
    }
}

/// Adds what the shader's compiler said, which wgpu 31 leaves out of its error.
fn with_messages(mut why: String, module: &ShaderModule) -> String {
    if let Poll::Ready(info) = poll(pin!(module.get_compilation_info())) {
        for wgpu::CompilationMessage { message, .. } in info.messages {
            if !why.contains(message.trim()) {
                why += &message;
            }
        }
    }
    why
}

fn pipeline_of(
    device: &Device,
    layout: &BindGroupLayout,
    module: &ShaderModule,
) -> ComputePipeline {
    let layout = wgpu::PipelineLayoutDescriptor {
        label: LABEL,
        bind_group_layouts: &[Some(layout)],
        immediate_size: 0,
    };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: LABEL,
        layout: Some(&device.create_pipeline_layout(&layout)),
        module,
        entry_point: None,
        // No result depends on workgroup memory that the kernel has not written.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}

/// wgpu has no call that asks this, but only a lost device refuses to map a tiny new buffer.
fn is_lost(device: &Device) -> bool {
    let probe = Memory::new(device).create("throng probe", 4, wgpu::BufferUsages::COPY_SRC, true);
    probe.is_ok_and(|buffer| buffer.get_mapped_range_mut(..).is_err())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_that_does_not_compile_is_an_error_that_says_why() {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle().with_env());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, _queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let layout = layout_of(&device, &[READ]);
        for (source, reason) in [
            ("@compute @workgroup_size(1) fn main() { missing(); }", "missing"),
            ("@compute @workgroup_size(4096) fn main() {}", "4096"),
        ] {
            let failure = compile(&device, &Scopes::default(), &layout, source.into());
            assert!(
                matches!(&failure, Err(Error::Gpu(why)) if why.contains(reason)),
                "{failure:?}"
            );
        }
    }
}
