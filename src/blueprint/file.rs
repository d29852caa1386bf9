//! Reading a blueprint's text.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::extends::{self, ReadText};
use super::origin::Positions;
use super::report::{Report, child};
use super::{Blueprint, shape};
use crate::import::FileSystem;
use crate::{Diagnostic, Error, Result, limits};

impl Blueprint {
    /// Reads a blueprint's text. Messages call it `file`, and its paths start from that file.
    ///
    /// This checks keys and the types of values. Names are checked when it is added to a crowd. A
    /// file that it `extends` is read from the disk, and merged in.
    ///
    /// ```
    /// use throng::blueprint::Blueprint;
    ///
    /// let error = Blueprint::parse("format = 1\nmodle = 'a.glb'", "grunt.toml").unwrap_err();
    /// assert!(error.to_string().starts_with("grunt.toml:2:1: modle: unknown key"));
    /// ```
    pub fn parse(text: &str, file: impl AsRef<Path>) -> Result<Self> {
        let disk = FileSystem::default;
        let read_text = |parent: &Path| disk().read_text(parent);
        let blueprint = Self::parse_what_fits(text, file.as_ref(), disk(), &read_text)?;
        match blueprint.origin.mistakes.as_slice() {
            [] => Ok(blueprint),
            mistakes => Err(Error::Input(mistakes.to_vec())),
        }
    }

    /// The JSON Schema of the format, for editors.
    pub fn schema() -> String {
        format!("{:#}", shape::schema())
    }

    /// Like [`parse`](Self::parse), but leaves the mistakes that it can get past in the origin.
    /// What it extends is found in `files`, and read by `read_text`.
    pub(crate) fn parse_what_fits(
        text: &str,
        file: &Path,
        files: FileSystem,
        read_text: ReadText,
    ) -> Result<Self> {
        let (mut values, mut origin) =
            extends::flatten(Document::parse(text, file)?, files, read_text)?;
        if values.get("format").is_none() {
            let found = Diagnostic::new("", "the format is not stated");
            origin.mistakes.push(found.with_mend("begin the file with `format = 1`"));
        }
        shape::conform(&mut values, &mut origin);
        // A misspelt `extends` has been reported, and given its right name.
        values.as_object_mut().map(|table| table.shift_remove(extends::KEY));
        let mut mistakes = std::mem::take(&mut origin.mistakes);
        let parsed = serde_path_to_error::deserialize::<_, Self>(values).map_err(|error| {
            mistakes.push(Diagnostic::new(error.path().to_string(), error.inner().to_string()));
        });
        origin.mistakes = mistakes.into_iter().map(|found| origin.locate(found)).collect();
        match parsed {
            Ok(blueprint) => Ok(Self { origin, ..blueprint }),
            Err(()) => Err(Report::new(&origin).into_error()),
        }
    }
}

/// One file's plain values, and where each was written.
pub(super) struct Document {
    pub file: PathBuf,
    pub bytes: usize,
    pub values: Value,
    pub positions: Positions,
}

impl Document {
    pub fn parse(text: &str, file: &Path) -> Result<Self> {
        let mut reader = Reader::new(text.strip_prefix('\u{feff}').unwrap_or(text), file);
        Ok(Self { values: reader.values()?, ..reader.document })
    }

    /// An error at a place of this file.
    pub fn refuse(&self, mut found: Diagnostic) -> Error {
        found.position = found.position.or_else(|| self.positions.get(&found.place).copied());
        found.in_file(&self.file).into()
    }
}

/// Turns TOML into plain values, noting each one's position.
struct Reader<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The length of all places so far. Each repeats the keys above it, so they can dwarf the text.
    place_bytes: usize,
    document: Document,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, file: &Path) -> Self {
        let after_breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let (file, positions) = (file.to_owned(), [(String::new(), (1, 1))].into());
        Self {
            text,
            line_starts: [0].into_iter().chain(after_breaks).collect(),
            place_bytes: 0,
            document: Document { file, bytes: text.len(), values: Value::Null, positions },
        }
    }

    fn position(&self, offset: usize) -> (usize, usize) {
        /// Past this, columns count bytes, so that one long line cannot cost quadratic time.
        const COUNTED: usize = 1024;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let before = self.text.get(start..offset).filter(|before| before.len() < COUNTED);
        (line, before.map_or(offset - start, |before| before.chars().count()) + 1)
    }

    fn values(&mut self) -> Result<Value> {
        if self.text.len() > limits::BLUEPRINT_BYTES {
            let cause = format!("is longer than the limit of {} bytes", limits::BLUEPRINT_BYTES);
            return Err(self.document.refuse(Diagnostic::new("", cause)));
        }
        let table = DeTable::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        let values = self.table(table.get_ref(), "", 0)?;
        if let Some(other) = values["format"].as_f64().filter(|&format| format != 1.0) {
            let cause = format!("this release reads format 1, not {other}");
            return Err(self.document.refuse(Diagnostic::new("format", cause)));
        }
        Ok(values)
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let (line, column) = self.position(error.span().map_or(0, |span| span.start));
        let mut found = Diagnostic::new("", error.message()).at(line, column);
        if error.message().contains("escape") || error.message().contains("unicode value") {
            found = found.with_mend("write a path with forward slashes, or in 'single quotes'");
        } else if self.text.lines().nth(line - 1).is_some_and(|text| text.contains('\u{a0}')) {
            found = found.with_mend("the line has a no-break space: type a plain one");
        }
        self.document.refuse(found)
    }

    fn table(&mut self, table: &DeTable, place: &str, depth: usize) -> Result<Value> {
        let entries = table.iter().map(|(key, value)| {
            let value = self.value(value, child(place, key.get_ref()), key.span().start, depth)?;
            Ok((key.get_ref().to_string(), value))
        });
        entries.collect::<Result<_>>().map(Value::Object)
    }

    fn value(
        &mut self,
        value: &Spanned<DeValue>,
        place: String,
        offset: usize,
        depth: usize,
    ) -> Result<Value> {
        self.document.positions.insert(place.clone(), self.position(offset));
        if depth > limits::GRAPH_DEPTH {
            let cause = format!("nests deeper than the limit of {}", limits::GRAPH_DEPTH);
            return Err(self.document.refuse(Diagnostic::new(place, cause)));
        }
        self.place_bytes += place.len();
        if self.place_bytes > limits::EXPANSION * limits::BLUEPRINT_BYTES {
            let (line, column) = self.position(offset);
            let found = Diagnostic::new("", "its keys are too long for so many values under them");
            return Err(self
                .document
                .refuse(found.at(line, column).with_mend("shorten the names")));
        }
        // What JSON cannot hold becomes null, which no key accepts.
        Ok(match value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(truth) => (*truth).into(),
            DeValue::Integer(whole) => {
                i64::from_str_radix(whole.as_str(), whole.radix()).ok().into()
            }
            DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
            DeValue::Datetime(_) => Value::Null,
            DeValue::Table(table) => self.table(table, &place, depth + 1)?,
            DeValue::Array(items) => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    self.value(item, format!("{place}[{index}]"), item.span().start, depth + 1)
                });
                Value::Array(items.collect::<Result<_>>()?)
            }
        })
    }
}
