//! Where each header, key and value of a TOML text is written.

use std::ops::Range;

use toml_edit::{Document, InlineTable, Item, Table, TomlError, Value};

/// One step down from a table or a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `[a.b]` or `[[a.b]]`.
    Header,
    /// `a.b = value`, at the start of a line.
    Line,
    /// Something between brackets or braces.
    Member,
}

pub struct Entry {
    pub path: Vec<Step>,
    pub form: Form,
    /// Where the last keys of its path are spelt out.
    pub keys: Vec<Range<usize>>,
    /// A header counts as its own value.
    pub value: Range<usize>,
}

impl Entry {
    pub fn start(&self) -> usize {
        self.keys.first().map_or(self.value.start, |key| key.start.min(self.value.start))
    }

    /// Where it spells out the last key of `path`, if it does.
    pub fn key_span(&self, path: &[Step]) -> Option<Range<usize>> {
        let after = keys_of(self.path.strip_prefix(path)?).count();
        self.keys.iter().rev().nth(after).cloned()
    }
}

pub fn keys_of(path: &[Step]) -> impl Iterator<Item = &str> {
    path.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
}

/// Every entry, in the order of the text.
pub fn outline(text: &str) -> Result<Vec<Entry>, TomlError> {
    let mut walk = Walk { text, path: Vec::new(), entries: Vec::new() };
    walk.table(Document::parse(text)?.as_table(), 0);
    walk.entries.sort_by_key(Entry::start);
    Ok(walk.entries)
}

struct Walk<'a> {
    text: &'a str,
    path: Vec<Step>,
    entries: Vec<Entry>,
}

impl Walk<'_> {
    fn inside(&mut self, step: Step, walk: impl FnOnce(&mut Self)) {
        self.path.push(step);
        walk(self);
        self.path.pop();
    }

    /// `dots` is how many keys each of the table's own is written after.
    fn table(&mut self, table: &Table, dots: usize) {
        for (key, item) in table {
            self.inside(Step::Key(key.into()), |walk| match item {
                Item::Table(table) if table.is_dotted() => walk.table(table, dots + 1),
                Item::Table(table) => walk.section(table),
                Item::ArrayOfTables(tables) => {
                    for (index, table) in tables.iter().enumerate() {
                        walk.inside(Step::Index(index), |walk| walk.section(table));
                    }
                }
                Item::Value(value) => walk.value(value, Form::Line, dots + 1),
                Item::None => {}
            });
        }
    }

    fn section(&mut self, table: &Table) {
        if let Some(header) = table.span().filter(|_| !table.is_implicit()) {
            let name = self.text[..header.end].trim_end_matches(']');
            let keys = last_keys(name, keys_of(&self.path).count());
            let path = self.path.clone();
            self.entries.push(Entry { path, form: Form::Header, keys, value: header });
        }
        self.table(table, 0);
    }

    fn value(&mut self, value: &Value, form: Form, keys: usize) {
        if let Some(table) = value.as_inline_table().filter(|table| table.is_dotted()) {
            return self.members(table, keys);
        }
        let Some(span) = value.span() else { return };
        let keys = last_keys(self.text[..span.start].trim_end().trim_end_matches('='), keys);
        self.entries.push(Entry { path: self.path.clone(), form, keys, value: span });
        if let Some(table) = value.as_inline_table() {
            self.members(table, 0);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.inside(Step::Index(index), |walk| walk.value(item, Form::Member, 0));
        }
    }

    fn members(&mut self, table: &InlineTable, dots: usize) {
        for (key, value) in table {
            self.inside(Step::Key(key.into()), |walk| walk.value(value, Form::Member, dots + 1));
        }
    }
}

/// The dotted keys that `text` ends with. The parser only remembers where a key first appears.
fn last_keys(mut text: &str, count: usize) -> Vec<Range<usize>> {
    let mut keys = Vec::new();
    for _ in 0..count {
        text = text.trim_end().trim_end_matches('.').trim_end();
        let start = match text.chars().next_back() {
            Some(quote @ ('"' | '\'')) => {
                let mut quotes = text.rmatch_indices(quote).skip(1).map(|(at, _)| at);
                quotes.find(|&at| !text[..at].ends_with('\\')).unwrap_or(0)
            }
            _ => text.trim_end_matches(is_bare).len(),
        };
        keys.insert(0, start..text.len());
        text = &text[..start];
    }
    keys
}

/// Whether a key may hold this with no quotes.
pub fn is_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
