//! Collects pictures into a file: one PNG, a strip of them side by side, or a GIF.

use std::io::Cursor;
use std::path::Path;

use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, DynamicImage, ImageFormat, RgbaImage, imageops};

use crate::draw::Size;
use crate::failure::{Failure, Outcome};
use crate::files;

/// A GIF's delays are in hundredths of a second, which this divides.
const GIF_RATE: u32 = 25;
const LONGEST_GIF: f32 = 120.0;
const STRIP_COLUMNS: u32 = 6;
/// Between a strip's frames, in pixels.
const GUTTER: u32 = 2;
const LARGEST_STRIP: u64 = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
pub enum ImageFile {
    Still,
    /// With this many frames.
    Strip(u32),
    Gif,
}

impl ImageFile {
    /// What goes in a file named `out`.
    pub fn choose(out: &Path, strip: Option<u32>, seconds: Option<f32>) -> Outcome<Self> {
        let usage = |message: &str| Err(Failure::Usage(message.into()));
        let extension = out.extension().unwrap_or_default().to_ascii_lowercase();
        match (extension.to_str(), strip, seconds) {
            (Some("png"), None, None) => Ok(Self::Still),
            (Some("png"), None, Some(_)) => usage("--seconds needs --strip, or a .gif to write"),
            (Some("png"), Some(frames), _) => Ok(Self::Strip(frames)),
            (Some("gif"), Some(_), _) => usage("--strip needs a .png to write"),
            (Some("gif"), None, Some(seconds)) if seconds > LONGEST_GIF => {
                usage(&format!("a .gif can be up to {LONGEST_GIF} seconds long"))
            }
            (Some("gif"), None, _) => Ok(Self::Gif),
            _ => usage("--out must end in .png or .gif"),
        }
    }

    /// How many frames cover `seconds`, and the time between them. A strip shows both ends, and a
    /// GIF leaves out the last so that it can loop.
    pub fn frames(self, seconds: f32) -> (u32, f32) {
        match self {
            Self::Still => (1, 0.0),
            Self::Strip(frames) => (frames, seconds / (frames - 1).max(1) as f32),
            Self::Gif => {
                let frames = (seconds.min(LONGEST_GIF) * GIF_RATE as f32).round().max(1.0);
                (frames as u32, 1.0 / GIF_RATE as f32)
            }
        }
    }

    /// Writes `pictures`, all of one `size`. A failed picture leaves an existing file as it was.
    pub fn write(
        self,
        out: &Path,
        size: Size,
        pictures: impl Iterator<Item = Outcome<RgbaImage>>,
    ) -> Outcome {
        let bytes = match self {
            Self::Still => png(out, sheet(1, size, pictures)?),
            Self::Strip(frames) => png(out, sheet(frames, size, pictures)?),
            Self::Gif => gif(out, pictures),
        };
        files::replace(out, &bytes?).map_err(|error| Failure::file(out, error))
    }
}

/// Lays the pictures out like text, in rows of equal length.
fn sheet(
    frames: u32,
    size: Size,
    pictures: impl Iterator<Item = Outcome<RgbaImage>>,
) -> Outcome<RgbaImage> {
    let rows = frames.div_ceil(STRIP_COLUMNS);
    let columns = frames.div_ceil(rows);
    let (across, down) = (size.width + GUTTER, size.height + GUTTER);
    let (width, height) = (columns * across - GUTTER, rows * down - GUTTER);
    if u64::from(width) * u64::from(height) > LARGEST_STRIP {
        let cause =
            format!("a strip of {width}x{height} is over the limit of {LARGEST_STRIP} pixels");
        return Err(Failure::Usage(cause));
    }
    let mut sheet = RgbaImage::new(width, height);
    for (index, picture) in (0..).zip(pictures) {
        let (x, y) = (index % columns * across, index / columns * down);
        imageops::replace(&mut sheet, &picture?, x.into(), y.into());
    }
    Ok(sheet)
}

fn png(out: &Path, picture: RgbaImage) -> Outcome<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    let opaque = DynamicImage::from(picture).into_rgb8();
    opaque.write_to(&mut bytes, ImageFormat::Png).map_err(|error| Failure::file(out, error))?;
    Ok(bytes.into_inner())
}

fn gif(out: &Path, pictures: impl Iterator<Item = Outcome<RgbaImage>>) -> Outcome<Vec<u8>> {
    let failed = |error| Failure::file(out, error);
    let mut bytes = Vec::new();
    let mut encoder = GifEncoder::new_with_speed(&mut bytes, 10);
    encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
    for picture in pictures {
        let delay = Delay::from_numer_denom_ms(1000, GIF_RATE);
        encoder.encode_frame(image::Frame::from_parts(picture?, 0, 0, delay)).map_err(failed)?;
    }
    drop(encoder);
    Ok(bytes)
}
