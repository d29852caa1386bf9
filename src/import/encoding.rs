//! The encodings and line ends of text files: UTF-8 or UTF-16, with or without a byte-order mark.

use std::borrow::Cow;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Diagnostic, Result};

/// How a file stores its text, so that an editor can save it the same way.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    scheme: &'static encoding_rs::Encoding,
    has_mark: bool,
}

impl Encoding {
    /// The text, with its line ends as they are, and its encoding.
    pub fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, Self)> {
        // Every text format that we read starts with ASCII, which in UTF-16 has one zero byte.
        let unmarked = match bytes {
            [1..=0x7f, 0, ..] => UTF_16LE,
            [0, 1..=0x7f, ..] => UTF_16BE,
            _ => UTF_8,
        };
        let (text, scheme, is_malformed) = unmarked.decode(bytes);
        // UTF-32 reads as UTF-16 that starts with a zero.
        if is_malformed || (scheme != UTF_8 && text.starts_with('\0')) {
            let valid = text.split([char::REPLACEMENT_CHARACTER, '\0']).next().unwrap_or_default();
            let column = valid.chars().rev().take_while(|&c| c != '\n').count() + 1;
            let mistake = Diagnostic::new("", format!("the text is not valid {}", scheme.name()));
            let line = valid.matches('\n').count() + 1;
            return Err(mistake.at(line, column).with_mend("save it as UTF-8").into());
        }
        Ok((text, Self { scheme, has_mark: encoding_rs::Encoding::for_bom(bytes).is_some() }))
    }

    /// The bytes that [`Self::decode`] reads as `text`.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = [if self.has_mark { "\u{feff}" } else { "" }, text].concat();
        // `encoding_rs` does not write UTF-16.
        if self.scheme == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.scheme == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

/// The text with every line ending in `\n`.
pub fn unix_lines<'a>(text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
    let text = text.into();
    if !text.contains('\r') {
        return text;
    }
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf32_and_cut_off_utf16_are_refused_with_a_mend() {
        for bytes in [&b"\xff\xfe\0\0a\0\0\0"[..], b"\0\0\xfe\xff\0\0\0a", b"\xff\xfea\0b"] {
            let message = Encoding::decode(bytes).unwrap_err().to_string();
            assert!(message.contains("save it as UTF-8"), "{message}");
        }
    }
}
