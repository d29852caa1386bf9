//! Compiles `gpu` and `render` a second time, on wgpu 31.
//!
//! Their files reach wgpu and each other only through `super`, which is the crate's root for wgpu 30
//! and this module for wgpu 31.

#![allow(clippy::duplicate_mod, reason = "one source serves each major version of wgpu")]

use wgpu_31 as wgpu;

// Their examples are written for wgpu 30, and are tested there.
#[cfg(not(doctest))]
#[path = "gpu/mod.rs"]
pub mod gpu;
#[cfg(all(feature = "render-31", not(doctest)))]
#[path = "render/mod.rs"]
pub mod render;

/// A 2D texture of one level, from which a descriptor takes the fields that it does not set.
#[cfg(feature = "render-31")]
const PLAIN_TEXTURE: wgpu::TextureDescriptor = wgpu::TextureDescriptor {
    label: None,
    size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: 1 },
    mip_level_count: 1,
    sample_count: 1,
    dimension: wgpu::TextureDimension::D2,
    format: wgpu::TextureFormat::Rgba8Unorm,
    usage: wgpu::TextureUsages::empty(),
    view_formats: &[],
    texture_binding_view_dimension: None,
};

/// Whether a shader translates to the platform's language. wgpu 31 brings no other translator.
#[cfg(test)]
fn translates(module: &wgpu::naga::Module, info: &wgpu::naga::valid::ModuleInfo) -> bool {
    #[cfg(not(target_vendor = "apple"))]
    let written = wgpu::naga::back::spv::write_vec(module, info, &Default::default(), None);
    #[cfg(target_vendor = "apple")]
    let written =
        wgpu::naga::back::msl::write_string(module, info, &Default::default(), &Default::default());
    written.is_ok()
}
