//! A cooked file whose checksum is right, whatever it holds: opened, and run for a moment.

#![no_main]

use throng::CompiledKind;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((contents, _)) = bytes.split_last_chunk::<4>() else { return };
    let sealed = [contents, &crc32fast::hash(contents).to_le_bytes()].concat();
    let _ = CompiledKind::from_cooked(&sealed, "fuzz.throng").and_then(|kind| throng_fuzz::play(&kind));
});
