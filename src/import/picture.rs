//! Decodes PNG, JPEG and WebP images.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::budget::Budget;
use crate::asset::Texture;
use crate::limits;

/// Whether `bytes` start as an image that [`decode`] reads.
#[cfg(feature = "fbx")]
pub(super) fn is_supported(bytes: &[u8]) -> bool {
    image::guess_format(bytes).is_ok_and(|format| format.reading_enabled())
}

pub(super) fn decode(bytes: &[u8], budget: &Budget) -> Result<Texture, String> {
    let broken = |error: image::ImageError| format!("it is no usable PNG, JPEG or WebP: {error}");
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let decoder = reader.map_err(|error| error.to_string())?.into_decoder().map_err(broken)?;
    let (width, height) = decoder.dimensions();
    let limit = limits::TEXTURE_SIDE as u32;
    if !(1..=limit).contains(&width) || !(1..=limit).contains(&height) {
        return Err(format!("it is {width} x {height}, and the limit is {limit} x {limit}"));
    }
    budget.spend(width as usize * height as usize, 4)?;
    let rgba = DynamicImage::from_decoder(decoder).map_err(broken)?.into_rgba8().into_raw();
    Ok(Texture { width, height, rgba, ..Texture::default() })
}
