//! A BVH file.

#![no_main]

use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join("clip.bvh");
    std::fs::write(&path, bytes).unwrap();
    throng_fuzz::pack(throng::import::load(path, &Default::default()));
});
