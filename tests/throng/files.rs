//! Every command that writes a file replaces the old one whole, or not at all.

use std::fs;
use std::os::unix::process::CommandExt;

use crate::support::cli::{expect, throng};

/// Makes every write past a file's first bytes fail, as on a full disk.
fn limit_file_size() -> std::io::Result<()> {
    let limit = libc::rlimit { rlim_cur: 100, rlim_max: 100 };
    // SAFETY: both calls are allowed between `fork` and `exec`, and `limit` is live.
    let status = unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        libc::setrlimit(libc::RLIMIT_FSIZE, &limit)
    };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

#[test]
fn a_write_that_fails_part_way_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let old = ["a.png", "a.svg"].map(|name| folder.path().join(name));
    old.iter().for_each(|path| fs::write(path, "old").unwrap());
    for (line, named) in [
        ("render flyer --count 0 --size 32x32 --quality quick --out a.png", "a.png"),
        ("bench --workload single --count 1 --frames 1 --backend cpu --out a.svg", "a.svg"),
        ("new flyer --out .", "flyer.glb"),
    ] {
        let mut command = throng(&folder, line);
        // SAFETY: the closure makes only system calls that are safe after `fork`.
        unsafe { command.pre_exec(limit_file_size) };
        expect(command.env("MESA_SHADER_CACHE_DISABLE", "true"), 1, named);
        assert!(old.iter().all(|path| fs::read(path).unwrap() == b"old"), "{line}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "{line}");
    }
}
