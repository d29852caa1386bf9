//! Text and JSON as editors save them.

use std::borrow::Cow;
use std::path::Path;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use super::FileSystem;
use super::encoding::{Encoding, unix_lines};
use crate::error::{Diagnostic, Result};

/// Reads UTF-8 or UTF-16, with or without a byte-order mark, and ends every line with `\n`.
///
/// This is how blueprints are read, so a tool that edits one sees the lines that messages count.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    FileSystem::default().read_text(path.as_ref())
}

impl FileSystem {
    pub fn read_text(&self, path: &Path) -> Result<String> {
        decode(&self.read(path)?).map(Cow::into_owned).map_err(|error| error.in_file(path))
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    Encoding::decode(bytes).map(|(text, _)| unix_lines(text))
}

/// Parses JSON, naming the line and the field of a mistake.
pub(super) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = decode(bytes)?;
    // Some exporters pad with zeros, where the GLB format asks for spaces.
    let text = text.trim_end_matches(['\0', '\u{1a}']);
    if text.trim().is_empty() {
        return Err(Diagnostic::new("", "it is empty").into());
    }
    let mut json = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut json)
        .map_err(|error| explain(text, error.path().to_string(), error.inner()))?;
    json.end().map_err(|error| explain(text, String::new(), &error))?;
    Ok(value)
}

fn explain(text: &str, path: String, error: &serde_json::Error) -> Diagnostic {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let cause = match error.classify() {
        serde_json::error::Category::Eof => "the JSON is cut off".to_owned(),
        serde_json::error::Category::Syntax => {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
            format!("invalid JSON: {message}, at `{}`", rest.chars().take(16).collect::<String>())
        }
        _ => message
            .replace("expected f32", "expected a number")
            .replace("expected f64", "expected a number"),
    };
    Diagnostic::new(path.trim_matches(['.', '?']), cause).at(error.line(), error.column().max(1))
}

/// An index, count or code. JSON may spell it `3` or `3.0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Whole(pub usize);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        if number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&number) {
            return Ok(Self(number as usize));
        }
        Err(D::Error::custom(format!("{number} is no whole number from 0 to {}", u32::MAX)))
    }
}

/// For `deserialize_with`: reads `null` as the default.
pub(super) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
