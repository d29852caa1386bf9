//! Finds a GPU, or says what to install.

use std::sync::{Arc, OnceLock};

use clap::ValueEnum;

use crate::failure::{Failure, Outcome, note};

const WHAT_TO_INSTALL: &str = if cfg!(target_os = "linux") {
    "install your GPU's Vulkan driver, or the software one (on Debian and Ubuntu: \
     `apt install mesa-vulkan-drivers libvulkan1`)"
} else {
    "install or update your GPU's driver"
};

/// Which evaluator poses the characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    /// The compute kernel.
    Gpu,
    /// SIMD and threads.
    Cpu,
}

impl Backend {
    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
        }
    }
}

/// An open device, with wgpu's default limits.
#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first thing that went wrong on the device, which wgpu tells by callback.
    fault: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the best adapter, for work with no window.
    pub fn open() -> Outcome<Self> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        Self::open_on(&instance(descriptor), None)
    }

    /// The device that `--backend` asks for, or none for the CPU. With no `--backend`, a missing
    /// adapter is announced instead of being an error.
    pub fn for_backend(backend: Option<Backend>) -> Outcome<Option<Self>> {
        match backend {
            Some(Backend::Cpu) => Ok(None),
            Some(Backend::Gpu) => Self::open().map(Some),
            None => Ok(Self::open()
                .inspect_err(|why| note(format_args!("using the CPU evaluator: {why}")))
                .ok()),
        }
    }

    /// Opens the best adapter that can draw to `surface`. `WGPU_ADAPTER_NAME` chooses another.
    pub fn open_on(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Outcome<Self> {
        let adapter = choose_adapter(instance, surface)?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("throng"),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
                let name = adapter.get_info().name;
                Failure::Run(format!("cannot open the GPU {name}: {error}; {WHAT_TO_INSTALL}"))
            })?;
        let fault = watch_for_faults(&device);
        Ok(Self { adapter, device, queue, fault })
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Whether the adapter is a CPU in disguise, whose timings say nothing about a GPU.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// A plain buffer of `size` bytes.
    pub fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let (label, mapped_at_creation) = (Some("throng"), false);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation,
        })
    }

    /// Starts recording commands.
    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    /// Submits `encoder` and waits for the device to finish it.
    pub fn run(&self, encoder: wgpu::CommandEncoder) -> Outcome {
        self.queue.submit([encoder.finish()]);
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check()?;
        waited.map(drop).map_err(|error| Failure::Run(format!("the GPU did not finish: {error}")))
    }

    /// Fails if the device has been lost or has reported an error.
    pub fn check(&self) -> Outcome {
        self.fault.get().map_or(Ok(()), |fault| Err(Failure::Run(fault.clone())))
    }
}

/// An instance set up by wgpu's usual environment variables, such as `WGPU_BACKEND`.
pub fn instance(descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    wgpu::Instance::new(descriptor.with_env())
}

/// With no desktop session, the layer of Mesa that looks for the desktop's GPU has nothing to find,
/// and prints what reads like an error of ours. This turns it off there.
///
/// # Safety
/// It sets an environment variable, so no other thread may be running.
pub unsafe fn keep_mesa_quiet() {
    let wanted_by = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(target_os = "linux") && wanted_by.into_iter().all(is_unset) {
        // SAFETY: the caller promises that nothing else reads the environment meanwhile.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn choose_adapter(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface>,
) -> Outcome<wgpu::Adapter> {
    if let Some(wanted) = std::env::var("WGPU_ADAPTER_NAME").ok().filter(|name| !name.is_empty()) {
        return adapter_named(instance, &wanted);
    }
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env()
            .unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    };
    pollster::block_on(instance.request_adapter(&options))
        .map_err(|_| Failure::Run(format!("no GPU adapter was found; {WHAT_TO_INSTALL}")))
}

fn adapter_named(instance: &wgpu::Instance, wanted: &str) -> Outcome<wgpu::Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    match names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase())) {
        Some(index) => Ok(adapters.swap_remove(index)),
        None => Err(Failure::Run(format!(
            "no GPU adapter matches WGPU_ADAPTER_NAME={wanted:?}; the adapters are {names:?}"
        ))),
    }
}

/// Replaces wgpu's panic on an uncaptured error with a message that the next check returns.
fn watch_for_faults(device: &wgpu::Device) -> Arc<OnceLock<String>> {
    let fault = Arc::new(OnceLock::new());
    let (on_error, on_loss) = (fault.clone(), fault.clone());
    device.on_uncaptured_error(Arc::new(move |error| {
        on_error.get_or_init(|| format!("the GPU reported an error: {error}"));
    }));
    device.set_device_lost_callback(move |_, why| {
        on_loss.get_or_init(|| format!("the GPU was lost: {why}"));
    });
    fault
}
