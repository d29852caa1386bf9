//! Uploads a texture with all its levels, and makes its sampler.

use wgpu::util::{DeviceExt, TextureDataOrder};

use crate::asset::{Image, Wrap};

/// Uploads every level of `image` that the device can hold.
pub(super) fn upload_image(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    image: &Image,
    is_color: bool,
) -> wgpu::TextureView {
    let format = if is_color {
        wgpu::TextureFormat::Rgba8UnormSrgb
    } else {
        wgpu::TextureFormat::Rgba8Unorm
    };
    let largest = device.limits().max_texture_dimension_2d;
    let fits = |([width, height], _): &([u32; 2], _)| *width.max(height) <= largest;
    let (sizes, levels): (Vec<_>, Vec<&[u8]>) = image.levels(is_color).filter(fits).unzip();
    upload(device, queue, format, sizes[0], sizes.len() as u32, &levels.concat())
}

/// A sampled texture holding `bytes`, which are its levels one after another.
pub(super) fn upload(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    format: wgpu::TextureFormat,
    [width, height]: [u32; 2],
    levels: u32,
    bytes: &[u8],
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("throng image"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    device
        .create_texture_with_data(queue, &descriptor, TextureDataOrder::LayerMajor, bytes)
        .create_view(&Default::default())
}

/// A trilinear sampler.
pub(super) fn sampler(device: &wgpu::Device, nearest: bool, wrap: [Wrap; 2]) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    // A software adapter takes many times longer over anisotropic samples.
    let anisotropic = !nearest && device.adapter_info().device_type != wgpu::DeviceType::Cpu;
    device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: if nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear },
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if anisotropic { 8 } else { 1 },
        ..Default::default()
    })
}
