//! Tests that measure or limit memory, and so need a process to themselves.

use std::process::Command;

const IS_CHILD: &str = "THRONG_TEST_IS_ALONE";

/// Runs `test` in a new process, where it is the only one. `name` must be that of the calling test.
pub fn alone(name: &str, test: impl FnOnce()) {
    if std::env::var_os(IS_CHILD).is_some() {
        return test();
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output =
        child.args([name, "--nocapture", "--include-ignored"]).env(IS_CHILD, "1").output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    print!("{out}");
    // Unlike `eprint!`, this is not hidden when the test passes.
    std::io::Write::write_all(&mut std::io::stderr(), errors.as_bytes()).unwrap();
    assert!(output.status.success() && out.contains(" 1 passed"), "it failed: {}", output.status);
}

/// Calls `work` while this process may map only `spare` more bytes.
#[cfg(all(target_os = "linux", feature = "gpu"))]
pub fn with_spare_memory<T>(spare: u64, work: impl FnOnce() -> T) -> T {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
    let mapped = 1024 * size.trim_end_matches("kB").trim().parse::<u64>().unwrap();
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut usual) }, 0);
    // SAFETY: the pointer is to a live `rlimit`.
    let set = |limit| assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    set(libc::rlimit { rlim_cur: mapped + spare, ..usual });
    let result = work();
    set(usual);
    result
}

/// Fails unless [`with_spare_memory`] makes the device report that it has run out of memory.
#[cfg(all(target_os = "linux", feature = "gpu"))]
pub fn assert_runs_out_safely(gpu: &super::gpu::Gpu) {
    use throng::wgpu;

    let is_software = gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu;
    assert!(is_software, "only a software driver can safely be run out of memory");
    let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let (size, usage) = (200 << 20, wgpu::BufferUsages::STORAGE);
    let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    with_spare_memory(48 << 20, || gpu.device.create_buffer(&descriptor));
    // Lavapipe 26.2 takes a failed `mmap` for memory, so that whoever writes to the buffer crashes.
    let is_reported = pollster::block_on(scope.pop()).is_some();
    assert!(is_reported, "this driver hands out memory that it failed to get");
}
