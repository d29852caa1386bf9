//! The evaluators' tests and the renderer's quick ones, compiled again for wgpu 31.
//!
//! This crate takes the library's name and re-exports it, so that in those tests `throng::gpu`,
//! `throng::render` and `throng::wgpu` mean their twins on wgpu 31.

#![allow(dead_code, reason = "some helpers serve only tests that are left out here")]

extern crate self as throng;
extern crate throng as library;

use std::any::Any;

use library::{gpu_31 as gpu, render_31 as render, wgpu_31 as wgpu, *};

#[path = "../throng/evaluators/mod.rs"]
mod evaluators;

#[path = "../throng/render"]
mod pictures {
    mod device;
    mod levels;
    mod materials;
    mod scenery;
    mod studio;
    mod surfaces;
}

#[path = "../throng/support"]
mod support {
    pub mod allocations;
    pub mod alone;
    pub mod gpu;

    pub use library::support::{deviation, random};
}

/// A plain 2D texture. Its descriptor is the one thing that the tests write differently for wgpu 30.
fn texture(
    device: &wgpu::Device,
    format: wgpu::TextureFormat,
    size: wgpu::Extent3d,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

#[test]
fn with_both_features_gpu_still_takes_a_device_of_wgpu_30() {
    let instance = library::wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, _queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    assert!(library::gpu::Evaluator::new(&device).is_ok());
    assert_ne!(device.type_id(), support::gpu::Gpu::new().device.type_id());
}
