//! A server model JSON with its `.blockymodel`, attachment and `.blockyanim`, parted by form feeds.

#![no_main]

use std::sync::LazyLock;

const FILES: [&str; 4] = ["pack.json", "body.blockymodel", "hat.blockymodel", "clip.blockyanim"];

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.split(|&byte| byte == 0x0c);
    for name in FILES {
        std::fs::write(FOLDER.path().join(name), parts.next().unwrap_or_default()).unwrap();
    }
    throng_fuzz::pack(throng::import::load(FOLDER.path().join(FILES[0]), &Default::default()));
});
