//! A texture of an asset, with its mip-maps.

use std::ops::Deref;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};

use super::Texture;
use super::shared::{Content, Digest, Shared};

/// A texture that has passed its checks.
#[derive(Debug)]
pub(crate) struct Image {
    pub texture: Texture,
    /// The levels after the first, one after another: as plain numbers, and as sRGB colour.
    mipmaps: [OnceLock<Vec<u8>>; 2],
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        self.texture == other.texture
    }
}

impl Content for Image {
    fn digest(&self, digest: &mut Digest) {
        digest.sample(&self.texture.rgba);
    }
}

impl Content for Vec<Texture> {
    fn digest(&self, digest: &mut Digest) {
        self.iter().for_each(|texture| digest.sample(&texture.rgba));
    }
}

impl Image {
    pub fn new(texture: Texture) -> Self {
        Self { texture, mipmaps: Default::default() }
    }

    /// The levels after the first, one after another. The first call makes them.
    ///
    /// `is_color` says that texels are sRGB colour with straight alpha, and not four unrelated numbers.
    pub fn mipmaps(&self, is_color: bool) -> &[u8] {
        self.mipmaps[usize::from(is_color)].get_or_init(|| self.make_mipmaps(is_color))
    }

    /// The same from its texels, whatever a cooked file has given it.
    pub fn make_mipmaps(&self, is_color: bool) -> Vec<u8> {
        let mut levels = Vec::with_capacity(self.texture.mipmap_bytes());
        let mut last: Option<Vec<[u8; 4]>> = None;
        for (from, to) in self.texture.sizes().zip(self.texture.sizes().skip(1)) {
            let larger = last.as_deref().unwrap_or(self.texture.rgba.as_chunks().0);
            let level = halve(larger, from, to, is_color);
            levels.extend_from_slice(level.as_flattened());
            last = Some(level);
        }
        levels
    }

    pub fn has_mipmaps(&self, is_color: bool) -> bool {
        self.mipmaps[usize::from(is_color)].get().is_some()
    }

    /// Takes the result of [`mipmaps`](Self::mipmaps) from a cooked file, unless it has one.
    pub fn set_mipmaps(&self, is_color: bool, levels: Vec<u8>) {
        _ = self.mipmaps[usize::from(is_color)].set(levels);
    }

    /// The size and the texels of every level.
    #[cfg(any(feature = "render", feature = "render-31"))]
    pub fn levels(&self, is_color: bool) -> impl Iterator<Item = ([u32; 2], &[u8])> {
        let mut rest = self.mipmaps(is_color);
        let smaller =
            self.texture.sizes().skip(1).map_while(move |size| rest.split_off(..bytes_in(size)));
        self.texture.sizes().zip([&self.texture.rgba[..]].into_iter().chain(smaller))
    }
}

impl Texture {
    /// One white texel.
    pub(crate) fn white() -> Self {
        Self { width: 1, height: 1, rgba: vec![255; 4], ..Self::default() }
    }

    /// The width and height of each level, down to one texel.
    fn sizes(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let halved =
            |size: &[u32; 2]| (*size != [1, 1]).then(|| size.map(|side| (side / 2).max(1)));
        std::iter::successors(Some([self.width, self.height]), halved)
    }

    /// The size of all its levels after the first.
    pub(crate) fn mipmap_bytes(&self) -> usize {
        self.sizes().skip(1).map(bytes_in).sum()
    }
}

/// An asset's textures. Those of a cooked file may be decompressed only when they are first read.
#[derive(Clone, Debug)]
pub(crate) struct Images(Arc<LazyLock<Vec<Shared<Image>>, MakeImages>>);

type MakeImages = Box<dyn FnOnce() -> Vec<Shared<Image>> + Send + UnwindSafe>;

impl Images {
    pub fn new(images: Vec<Shared<Image>>) -> Self {
        Self::later(|| images)
    }

    pub fn later(make: impl FnOnce() -> Vec<Shared<Image>> + Send + UnwindSafe + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(make))))
    }
}

impl Deref for Images {
    type Target = [Shared<Image>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

fn bytes_in([width, height]: [u32; 2]) -> usize {
    4 * width as usize * height as usize
}

fn halve(texels: &[[u8; 4]], from: [u32; 2], to: [u32; 2], is_color: bool) -> Vec<[u8; 4]> {
    let texel =
        |x: u32, y: u32| texels[(y.min(from[1] - 1) * from[0] + x.min(from[0] - 1)) as usize];
    let mean = if is_color { mean_color } else { mean_bytes };
    let halved = (0..to[0] * to[1]).map(|i| {
        let (x, y) = (i % to[0] * 2, i / to[0] * 2);
        mean([texel(x, y), texel(x + 1, y), texel(x, y + 1), texel(x + 1, y + 1)])
    });
    halved.collect()
}

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f32 / 255.0 {
        dark @ ..0.04045 => dark / 12.92,
        bright => libm::powf((bright + 0.055) / 1.055, 2.4),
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
