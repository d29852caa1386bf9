//! Tells GLB from text glTF, and both from other formats that were given by mistake.

use crate::error::{Diagnostic, Result};
use crate::import::{FBX_STARTS, TO_GLB, fault};

/// How files that hold no model that we read start, what they are, and what to do with them.
const OTHER_FORMATS: [(&[u8], &str, &str); 3] = [
    (b"BLENDER", "a Blender project", TO_GLB),
    (b"PK\x03\x04", "a zip archive", "unpack it, and load the model inside"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the model with `git lfs pull`"),
];

/// Refuses a file that is known by its first bytes to be something else than a model.
pub(in crate::import) fn refuse_if_no_model(bytes: &[u8]) -> Result<()> {
    match OTHER_FORMATS.iter().find(|(start, ..)| bytes.starts_with(start)) {
        Some((_, what, mend)) => {
            let cause = format!("it is {what}, not a model that can be read");
            Err(Diagnostic::new("", cause).with_mend(*mend).into())
        }
        None => Ok(()),
    }
}

/// The JSON of a file, and its binary chunk if it is a GLB with one.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    refuse_if_no_model(bytes)?;
    if FBX_STARTS.iter().any(|start| bytes.starts_with(start)) {
        let mend = "read it from a file, with `import::load`";
        return Err(Diagnostic::new("", "it is FBX, not glTF").with_mend(mend).into());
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
