//! Uploads a texture with all its levels, and makes its sampler.

use super::wgpu;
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
    upload(device, queue, format, sizes[0], &levels)
}

/// A sampled texture with these `levels`, the largest first.
pub(super) fn upload(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    format: wgpu::TextureFormat,
    [width, height]: [u32; 2],
    levels: &[&[u8]],
) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("throng image"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: levels.len() as u32,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        ..super::PLAIN_TEXTURE
    };
    let texture = device.create_texture(&descriptor);
    for (mip_level, texels) in (0..).zip(levels) {
        let size = descriptor.size.mip_level_size(mip_level, descriptor.dimension);
        let bytes_per_row = Some(texels.len() as u32 / size.height);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        let level = wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() };
        queue.write_texture(level, texels, layout, size);
    }
    texture.create_view(&Default::default())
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
