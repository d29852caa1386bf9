//! The textures on the device. Each is uploaded once for each way that it is read, however many
//! assets have it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::mipmaps;
use super::wgpu;
use crate::asset::{Image, Shared, Texture};

pub(super) struct Textures {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// By the image's id, or none for white, and by whether it is read as sRGB.
    uploaded: FxHashMap<(Option<u64>, bool), (wgpu::TextureView, wgpu::Sampler)>,
}

impl Textures {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self { device: device.clone(), queue: queue.clone(), uploaded: FxHashMap::default() }
    }

    /// An image, or for none a white texel.
    pub fn get(
        &mut self,
        image: Option<&Shared<Image>>,
        is_color: bool,
    ) -> (wgpu::TextureView, wgpu::Sampler) {
        let upload = || {
            let white = Image::new(Texture::white());
            let image = image.map_or(&white, |image| image);
            (
                mipmaps::upload_image(&self.device, &self.queue, image, is_color),
                mipmaps::sampler(&self.device, image.texture.nearest, image.texture.wrap_modes()),
            )
        };
        self.uploaded.entry((image.map(Shared::id), is_color)).or_insert_with(upload).clone()
    }

    /// Forgets all but these images. A bind group keeps those that it has.
    pub fn retain<'a>(&mut self, images: impl Iterator<Item = &'a Shared<Image>>) {
        let wanted: FxHashSet<u64> = images.map(Shared::id).collect();
        self.uploaded.retain(|(id, _), _| id.is_none_or(|id| wanted.contains(&id)));
    }

    /// Forgets every texture, as when one of them may be invalid.
    pub fn clear(&mut self) {
        self.uploaded.clear();
    }
}
