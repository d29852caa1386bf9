//! glTF, GLB and VRM, with meshopt, Draco and images.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| throng_fuzz::pack(throng::import::from_glb(
    bytes, "fuzz"
)));
