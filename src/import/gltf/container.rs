//! Tells GLB from text, and both from the formats that people bring in their place.

use crate::error::{Diagnostic, Result};
use crate::import::{FBX_TO_GLB, TO_GLB, fault};

/// How other files start, what they are, and what to do with them.
const STRANGERS: [(&[u8], &str, &str); 5] = [
    (b"Kaydara FBX", "FBX", FBX_TO_GLB),
    (b"; FBX", "FBX", FBX_TO_GLB),
    (b"BLENDER", "a Blender project", TO_GLB),
    (b"PK\x03\x04", "a zip archive", "unpack it, and load the model inside"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the model with `git lfs pull`"),
];

/// The JSON of a file, and its binary chunk if it is a GLB with one.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    if let Some((_, what, mend)) = STRANGERS.iter().find(|(start, ..)| bytes.starts_with(start)) {
        return Err(Diagnostic::new("", format!("it is {what}, not glTF")).with_mend(*mend).into());
    }
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let (Some(version), Some(declared)) = (word(bytes, 4), word(bytes, 8)) else {
        return Err(fault("GLB header", "the file is cut off"));
    };
    if version != 2 {
        return Err(super::wrong_version(&version.to_string()));
    }
    let held = bytes.len();
    if declared > held {
        let cause = format!("the file is cut off: it declares {declared} bytes and holds {held}");
        return Err(fault("GLB header", cause));
    }
    let rest = bytes.get(12..declared);
    let rest = rest.ok_or_else(|| fault("GLB header", format!("{declared} bytes is too short")))?;
    chunks(rest)
}

fn chunks(mut rest: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let (mut json, mut binary) = (None, None);
    while let (Some(length), Some(kind)) = (word(rest, 0), rest.get(4..8)) {
        let (data, after) = rest[8..].split_at_checked(length).ok_or_else(|| {
            fault("GLB chunk", format!("it is cut off: {length} bytes pass the end of the file"))
        })?;
        match kind {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        rest = after;
    }
    Ok((json.ok_or_else(|| fault("GLB", "it has no JSON chunk"))?, binary))
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
