//! Makes the smaller levels of a texture, and uploads them all.

use std::sync::LazyLock;

use wgpu::util::{DeviceExt, TextureDataOrder};

use crate::asset::Wrap;

/// An image with four bytes a texel, top row first.
#[derive(Clone)]
pub(super) struct Image {
    pub width: u32,
    pub height: u32,
    pub texels: Vec<[u8; 4]>,
    /// Whether it holds sRGB colour with straight alpha, and not four unrelated numbers.
    pub is_color: bool,
}

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f32 / 255.0 {
        dark @ ..0.04045 => dark / 12.92,
        bright => ((bright + 0.055) / 1.055).powf(2.4),
    })
});

/// The linear value of an sRGB byte.
pub(super) fn to_linear(byte: u8) -> f32 {
    LINEAR[usize::from(byte)]
}

fn to_srgb(linear: f32) -> u8 {
    let above = LINEAR.partition_point(|&value| value < linear).clamp(1, 255);
    let nearer_below = linear - LINEAR[above - 1] < LINEAR[above] - linear;
    (above - usize::from(nearer_below)) as u8
}

impl Image {
    /// Uploads every level that the device can hold.
    pub fn upload(self, device: &wgpu::Device, queue: &wgpu::Queue) -> wgpu::TextureView {
        let format = if self.is_color {
            wgpu::TextureFormat::Rgba8UnormSrgb
        } else {
            wgpu::TextureFormat::Rgba8Unorm
        };
        let largest = device.limits().max_texture_dimension_2d;
        let levels: Vec<Self> = std::iter::successors(Some(self), Self::halved)
            .filter(|level| level.width.max(level.height) <= largest)
            .collect();
        let texels: Vec<[u8; 4]> = levels.iter().flat_map(|level| &level.texels).copied().collect();
        let size = [levels[0].width, levels[0].height];
        upload(device, queue, format, size, levels.len() as u32, texels.as_flattened())
    }

    fn halved(&self) -> Option<Self> {
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        let texel = |x: u32, y: u32| {
            self.texels[(y.min(self.height - 1) * self.width + x.min(self.width - 1)) as usize]
        };
        let mean = if self.is_color { mean_color } else { mean_bytes };
        let texels = (0..width * height).map(|i| {
            let (x, y) = (i % width * 2, i / width * 2);
            mean([texel(x, y), texel(x + 1, y), texel(x, y + 1), texel(x + 1, y + 1)])
        });
        (self.texels.len() > 1).then(|| Self { width, height, texels: texels.collect(), ..*self })
    }
}

fn mean_bytes(texels: [[u8; 4]; 4]) -> [u8; 4] {
    std::array::from_fn(|c| ((texels.iter().map(|t| u32::from(t[c])).sum::<u32>() + 2) / 4) as u8)
}

/// Averages in linear light, by alpha, so that the colour of cut-out texels does not bleed.
fn mean_color(texels: [[u8; 4]; 4]) -> [u8; 4] {
    let weight = |texel: &[u8; 4]| f32::from(texel[3]) + 0.01;
    let total: f32 = texels.iter().map(weight).sum();
    let channel = |c| texels.iter().map(|t| to_linear(t[c]) * weight(t)).sum::<f32>() / total;
    [to_srgb(channel(0)), to_srgb(channel(1)), to_srgb(channel(2)), mean_bytes(texels)[3]]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn black_and_white_average_to_half_the_light() {
        let (black, white) = ([0, 0, 0, 255], [255; 4]);
        assert_eq!(mean_color([black, white, black, white]), [188, 188, 188, 255]);
    }

    #[test]
    fn cut_out_texels_lend_no_colour() {
        let (red, hole) = ([255, 0, 0, 255], [0, 0, 0, 0]);
        assert_eq!(mean_color([red, hole, hole, hole]), [255, 0, 0, 64]);
    }
}
