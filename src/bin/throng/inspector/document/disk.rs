//! A blueprint's bytes: their encoding, and replacing them on disk in one step.

use std::path::Path;
use std::{fs, io};

use crate::files::create;

/// How a file stores its text.
#[derive(Clone, Copy, Default)]
pub struct Encoding {
    units: Units,
    has_mark: bool,
}

#[derive(Clone, Copy, Default)]
enum Units {
    #[default]
    Utf8,
    Utf16Little,
    Utf16Big,
}

const MARK: &str = "\u{feff}";

impl Encoding {
    /// The text with its line ends as they are, if the bytes are UTF-8 or UTF-16.
    pub fn decode(bytes: &[u8]) -> Option<(String, Self)> {
        let utf16 = |unit: fn([u8; 2]) -> u16| {
            let (pairs, []) = bytes.as_chunks() else { return None };
            char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>().ok()
        };
        let (text, units) = match bytes {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => {
                (utf16(u16::from_le_bytes)?, Units::Utf16Little)
            }
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => (utf16(u16::from_be_bytes)?, Units::Utf16Big),
            _ => (str::from_utf8(bytes).ok()?.to_owned(), Units::Utf8),
        };
        let encoding = Self { units, has_mark: text.starts_with(MARK) };
        Some((text.strip_prefix(MARK).unwrap_or(&text).to_owned(), encoding))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = [if self.has_mark { MARK } else { "" }, text].concat();
        match self.units {
            Units::Utf8 => text.into_bytes(),
            Units::Utf16Little => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Big => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// Puts `new` in the file's place, unless the file no longer holds `expected`. Says whether it did.
///
/// A reader sees all of the old bytes or all of the new. A link stays a link.
pub fn replace(path: &Path, expected: &[u8], new: &[u8]) -> io::Result<bool> {
    let path = fs::canonicalize(path)?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let temporary = path.with_extension(format!("{}.tmp", std::process::id()));
    create(&temporary, new)?;
    // Looking last leaves another writer the least time to come between.
    let replaced = fs::set_permissions(&temporary, permissions).and_then(|()| {
        match fs::read(&path)? == expected {
            true => fs::rename(&temporary, &path).map(|()| true),
            false => Ok(false),
        }
    });
    if !matches!(replaced, Ok(true)) {
        let _ = fs::remove_file(&temporary);
    }
    replaced
}
