//! Reading a blueprint's text, and remembering where in it each thing was written.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::report::{Report, child};
use super::{Blueprint, shape};
use crate::import::{self, FileSystem, Loaded, files};
use crate::{Diagnostic, Error, Result, limits};

/// Where a blueprint came from. It takes no part in comparing blueprints.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub file: Option<PathBuf>,
    /// Where the files that it names are.
    pub files: FileSystem,
    /// Line and column by place, such as `nodes.move.samples[2]`.
    positions: HashMap<String, (usize, usize)>,
    /// What was wrong with the text. The faulty parts were left out, so that checking can go on.
    pub mistakes: Vec<Diagnostic>,
    /// The keys of the entries left out, which are not to be reported again as unknown.
    pub dropped_keys: HashSet<String>,
    /// For each item left out of each list, how many before it stayed.
    pub dropped_items: HashMap<String, Vec<usize>>,
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Origin {
    /// Where the blueprint's paths start.
    pub fn folder(&self) -> &Path {
        self.file.as_deref().map_or(Path::new("."), files::folder_of)
    }

    /// The file or folder that the blueprint means by a path.
    pub fn resolve(&self, written: &str) -> PathBuf {
        self.files.resolve(self.folder(), written)
    }

    /// Reads a model other than the blueprint's own.
    pub fn load(&self, written: &str) -> Result<Loaded> {
        import::load_from(&self.files, &self.resolve(written), None)
    }

    /// Gives a diagnostic the file and the line of its place, or of what encloses that.
    pub fn locate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let place = &diagnostic.place;
        let enclosing = place.rmatch_indices(['.', '[']).map(|(end, _)| &place[..end]);
        let places = [place.as_str()].into_iter().chain(enclosing).chain([""]);
        let position = places.filter_map(|place| self.positions.get(place).copied()).next();
        diagnostic.position = diagnostic.position.or(position);
        diagnostic.file = diagnostic.file.or_else(|| self.file.clone());
        diagnostic
    }

    /// A place in the blueprint as it is numbered in the text, counting the items left out.
    pub fn as_written(&self, place: &str) -> String {
        let mut written = String::new();
        let mut rest = place;
        while let Some((list, tail)) = rest.split_once('[') {
            let Some((Ok(index), tail)) =
                tail.split_once(']').map(|(i, t)| (i.parse::<usize>(), t))
            else {
                break;
            };
            written += list;
            let dropped = self.dropped_items.get(&written).map_or(&[][..], Vec::as_slice);
            let index = index + dropped.partition_point(|&kept_before| kept_before <= index);
            written += &format!("[{index}]");
            rest = tail;
        }
        written + rest
    }

    /// Lets `alias` be found where `place` was written.
    pub fn also_at(&mut self, alias: String, place: &str) {
        if let Some(&position) = self.positions.get(place) {
            self.positions.insert(alias, position);
        }
    }
}

impl Blueprint {
    /// Reads a blueprint's text. Messages call it `file`, and its paths start from that file.
    ///
    /// This checks keys and the types of values. Names are checked when it is added to a crowd.
    ///
    /// ```
    /// use throng::blueprint::Blueprint;
    ///
    /// let error = Blueprint::parse("format = 1\nmodle = 'a.glb'", "grunt.toml").unwrap_err();
    /// assert!(error.to_string().starts_with("grunt.toml:2:1: modle: unknown key"));
    /// ```
    pub fn parse(text: &str, file: impl AsRef<Path>) -> Result<Self> {
        let blueprint = Self::parse_what_fits(text, file.as_ref())?;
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
    pub(crate) fn parse_what_fits(text: &str, file: &Path) -> Result<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut reader = Reader::new(text, file);
        let mut document = reader.document()?;
        let mut origin = reader.origin;
        shape::conform(&mut document, &mut origin);
        let mut mistakes = std::mem::take(&mut origin.mistakes);
        let parsed = serde_path_to_error::deserialize::<_, Self>(document).map_err(|error| {
            mistakes.push(Diagnostic::new(error.path().to_string(), error.inner().to_string()));
        });
        origin.mistakes = mistakes.into_iter().map(|found| origin.locate(found)).collect();
        match parsed {
            Ok(blueprint) => Ok(Self { origin, ..blueprint }),
            Err(()) => Err(Report::new(&origin).into_error()),
        }
    }
}

/// Turns TOML into plain values, noting each one's position.
struct Reader<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The length of all places so far. Each repeats the keys above it, so they can dwarf the text.
    place_bytes: usize,
    origin: Origin,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, file: &Path) -> Self {
        let after_breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let mut origin = Origin { file: Some(file.to_owned()), ..Origin::default() };
        origin.positions.insert(String::new(), (1, 1));
        Self {
            text,
            line_starts: [0].into_iter().chain(after_breaks).collect(),
            place_bytes: 0,
            origin,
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

    fn refuse(&self, diagnostic: Diagnostic) -> Error {
        self.origin.locate(diagnostic).into()
    }

    fn document(&mut self) -> Result<Value> {
        if self.text.len() > limits::BLUEPRINT_BYTES {
            let cause = format!("is longer than the limit of {} bytes", limits::BLUEPRINT_BYTES);
            return Err(self.refuse(Diagnostic::new("", cause)));
        }
        let table = DeTable::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        let document = self.table(table.get_ref(), "", 0)?;
        match document.get("format").map(Value::as_f64) {
            Some(Some(1.0) | None) => {}
            Some(Some(other)) => {
                let cause = format!("this release reads format 1, not {other}");
                return Err(self.refuse(Diagnostic::new("format", cause)));
            }
            None => self.origin.mistakes.push(
                Diagnostic::new("", "the format is not stated")
                    .with_mend("begin the file with `format = 1`"),
            ),
        }
        Ok(document)
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let (line, column) = self.position(error.span().map_or(0, |span| span.start));
        let mut found = Diagnostic::new("", error.message()).at(line, column);
        if error.message().contains("escape") || error.message().contains("unicode value") {
            found = found.with_mend("write a path with forward slashes, or in 'single quotes'");
        } else if self.text.lines().nth(line - 1).is_some_and(|text| text.contains('\u{a0}')) {
            found = found.with_mend("the line has a no-break space: type a plain one");
        }
        self.refuse(found)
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
        self.origin.positions.insert(place.clone(), self.position(offset));
        if depth > limits::GRAPH_DEPTH {
            let cause = format!("nests deeper than the limit of {}", limits::GRAPH_DEPTH);
            return Err(self.refuse(Diagnostic::new(place, cause)));
        }
        self.place_bytes += place.len();
        if self.place_bytes > limits::EXPANSION * limits::BLUEPRINT_BYTES {
            let (line, column) = self.position(offset);
            let found = Diagnostic::new("", "its keys are too long for so many values under them");
            return Err(self.refuse(found.at(line, column).with_mend("shorten the names")));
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
