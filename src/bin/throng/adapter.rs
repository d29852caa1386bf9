//! Finds a GPU, or says what to install.

use std::sync::{Arc, OnceLock};

use clap::ValueEnum;

use crate::failure::{Failure, Outcome, note, warn};

const WHAT_TO_INSTALL: &str = if cfg!(target_os = "linux") {
    "install your GPU's Vulkan driver, or the software one (on Debian and Ubuntu: \
     `apt install mesa-vulkan-drivers libvulkan1`)"
} else {
    "install or update your GPU's driver"
};

/// Timestamps time the stages, and the kernel marks its shared storage coherent where it can.
const OPTIONAL_FEATURES: wgpu::Features =
    wgpu::Features::TIMESTAMP_QUERY.union(wgpu::Features::MEMORY_DECORATION_COHERENT);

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
        if lacks_dxc(adapter.get_info().backend, adapter.features()) {
            warn(
                "Direct3D 12 needs DXC: without dxcompiler.dll beside the program, a kernel may take minutes to compile",
            );
        }
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("throng"),
            required_features: adapter.features() & OPTIONAL_FEATURES,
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

    /// Whether the adapter runs on the CPU, so that its timings say nothing about a GPU.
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
        self.fault.get().map_or(Ok(()), |fault| Err(throng::Error::Gpu(fault.clone()).into()))
    }
}

/// The result of work on the GPU evaluator. If the device cannot run the kernel and no `--backend`
/// was `asked` for, this says so and gives `None`, and the caller uses the CPU evaluator.
///
/// A lost device counts, because that is how wgpu reports a kernel that a Vulkan driver refuses.
pub fn unless_unusable<T>(asked: Option<Backend>, result: Outcome<T>) -> Outcome<Option<T>> {
    match result {
        Err(Failure::Library(why @ (throng::Error::Gpu(_) | throng::Error::DeviceLost)))
            if asked.is_none() =>
        {
            note(format_args!("using the CPU evaluator: {why}"));
            Ok(None)
        }
        result => result.map(Some),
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
    let best = pollster::block_on(instance.request_adapter(&options))
        .map_err(|_| Failure::Run(format!("no GPU adapter was found; {WHAT_TO_INSTALL}")))?;
    if !lacks_dxc(best.get_info().backend, best.features()) {
        return Ok(best);
    }
    let others = pollster::block_on(instance.enumerate_adapters(!wgpu::Backends::DX12));
    let usable = |other: &wgpu::Adapter| surface.is_none_or(|it| other.is_surface_supported(it));
    let best_type = best.get_info().device_type;
    let rank = |other: &wgpu::Adapter| {
        let device_type = other.get_info().device_type;
        (device_type != best_type, device_type == wgpu::DeviceType::Cpu)
    };
    Ok(others.into_iter().filter(usable).min_by_key(rank).unwrap_or(best))
}

/// Whether an adapter is Direct3D 12 with the old FXC compiler, which takes minutes over a kernel.
/// wgpu does not name its compiler, but only DXC has the shader model that these features need.
fn lacks_dxc(backend: wgpu::Backend, features: wgpu::Features) -> bool {
    let of_shader_model_6 = wgpu::Features::SHADER_INT64 | wgpu::Features::SUBGROUP;
    backend == wgpu::Backend::Dx12 && !features.intersects(of_shader_model_6)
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
        on_error.get_or_init(|| format!("the device reported an error: {error}"));
    }));
    device.set_device_lost_callback(move |_, why| {
        on_loss.get_or_init(|| format!("the device was lost: {why}"));
    });
    fault
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_direct3d_without_shader_model_6_lacks_dxc() {
        assert!(lacks_dxc(wgpu::Backend::Dx12, wgpu::Features::TIMESTAMP_QUERY));
        assert!(!lacks_dxc(wgpu::Backend::Dx12, wgpu::Features::SUBGROUP));
        assert!(!lacks_dxc(wgpu::Backend::Vulkan, wgpu::Features::empty()));
    }

    #[test]
    fn a_kernel_that_does_not_compile_is_an_error_only_if_the_gpu_was_asked_for() {
        let failed = |error: throng::Error| Err::<(), _>(Failure::from(error));
        let refused = || failed(throng::Error::Gpu("the kernel does not compile".into()));
        assert!(matches!(unless_unusable(None, refused()), Ok(None)));
        assert!(unless_unusable(Some(Backend::Gpu), refused()).is_err());
        assert!(matches!(unless_unusable(None, failed(throng::Error::DeviceLost)), Ok(None)));
        assert!(unless_unusable(None, failed(throng::Error::StaleHandle)).is_err());
    }
}
