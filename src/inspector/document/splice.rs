//! Makes one change to a TOML text, and leaves every other byte as it was.
//!
//! `toml_edit` only finds the spans. Its own writer drops CRLF, regroups dotted keys even in an
//! unedited file, and puts a new list item before its neighbour's comment.

use std::ops::Range;

use serde_json::{Map, Value};
use toml_edit::TomlError;

use super::format;
use super::outline::{Entry, Form, Step, outline};

/// What happens at a path.
#[derive(Clone, Debug)]
pub enum Change {
    /// A key goes at the end of its table, and an item at its index.
    Insert(Value),
    Replace(Value),
    Rename(String),
    Remove,
}

pub fn apply(text: &mut String, path: &[Step], change: &Change) -> Result<(), TomlError> {
    let plain = with_plain_line_ends(text);
    let entries = outline(&plain)?;
    let mut toml = TomlText { line_end: line_end(text), text, plain };
    let within = || entries.iter().filter(|entry| entry.path.starts_with(path));
    match change {
        Change::Insert(value) => toml.insert(&entries, path, value),
        Change::Replace(value) => match within().next() {
            Some(entry) if entry.path == path && entry.form != Form::Header => {
                toml.splice(entry.value.clone(), &format::inline(value));
            }
            _ => {
                apply(text, path, &Change::Remove)?;
                apply(text, path, &Change::Insert(value.clone()))?;
            }
        },
        Change::Rename(name) => {
            let key_spans = within().rev().filter_map(|entry| entry.key_span(path));
            key_spans.for_each(|key| toml.splice(key, &format::key(name)));
        }
        Change::Remove => outermost(within()).iter().rev().for_each(|entry| toml.remove(entry)),
    }
    Ok(())
}

/// The same bytes at the same offsets, but with every line ending in `\n` alone.
fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\r\n", "  \n").replace("\r\n", " \n").replace('\r', "\n")
}

/// How the first line ends, which is how new ones will.
fn line_end(text: &str) -> &'static str {
    let rest = text.trim_start_matches(|c| c != '\r' && c != '\n');
    ["\r\r\n", "\r\n", "\r"].into_iter().find(|end| rest.starts_with(end)).unwrap_or("\n")
}

/// Leaves out the entries that lie inside the value of another.
fn outermost<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<&'a Entry> {
    let mut entries: Vec<_> = entries.collect();
    entries.dedup_by(|next, kept| next.start() < kept.value.end);
    entries
}

struct TomlText<'a> {
    text: &'a mut String,
    plain: String,
    line_end: &'static str,
}

impl TomlText<'_> {
    fn splice(&mut self, range: Range<usize>, new: &str) {
        let new = new.replace('\n', self.line_end);
        self.plain.replace_range(range.clone(), &with_plain_line_ends(&new));
        self.text.replace_range(range, &new);
    }

    fn line_start(&self, at: usize) -> usize {
        self.plain[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    fn next_line(&self, at: usize) -> usize {
        self.plain[at..].find('\n').map_or(self.plain.len(), |end| at + end + 1)
    }

    /// The blanks before `at`, if nothing else is before it on its line.
    fn indent(&self, at: usize) -> Option<String> {
        let before = &self.plain[self.line_start(at)..at];
        before.trim().is_empty().then(|| before.to_owned())
    }

    /// Whether at most a comment follows `at` on its line.
    fn ends_line(&self, at: usize) -> bool {
        let rest = self.plain[at..self.next_line(at)].trim();
        rest.is_empty() || rest.starts_with('#')
    }

    /// Just past the comma that follows a member, if one does.
    fn past_comma(&self, member: &Entry) -> Option<usize> {
        let mut rest = self.plain[member.value.end..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n')?.1.trim_start();
        }
        rest.strip_prefix(',').map(|rest| self.plain.len() - rest.len())
    }

    fn add_lines(&mut self, at: usize, lines: &str) {
        let is_unfinished = at > 0 && !self.plain[..at].ends_with('\n');
        self.splice(at..at, &format!("{}{lines}", if is_unfinished { "\n" } else { "" }));
    }

    fn remove(&mut self, entry: &Entry) {
        let (start, comma) = (entry.start(), self.past_comma(entry));
        let end = comma.unwrap_or(entry.value.end);
        let before = self.plain[..start].trim_end_matches([' ', '\t']);
        let range = if entry.form == Form::Header && start > 0 {
            // The blank line that set the section off goes with it.
            let above = self.line_start(self.line_start(start).saturating_sub(1));
            let is_blank = self.plain[above..start].trim().is_empty();
            (if is_blank { above } else { self.line_start(start) })..self.next_line(end)
        } else if self.indent(start).is_some() && self.ends_line(end) {
            self.line_start(start)..self.next_line(end)
        } else if comma.is_some() && !self.ends_line(end) {
            start..self.plain.len() - self.plain[end..].trim_start().len()
        } else if comma.is_some() {
            before.len()..end
        } else {
            before.trim_end_matches(',').len()..end
        };
        self.splice(range, "");
    }

    fn insert(&mut self, entries: &[Entry], path: &[Step], value: &Value) {
        let Some((last, parent)) = path.split_last() else { return };
        let around = entries.iter().filter(|entry| parent.starts_with(&entry.path));
        let host = around.max_by_key(|entry| entry.path.len());
        let depth = host.map_or(0, |host| host.path.len());
        if let Some(host) = host.filter(|host| host.form != Form::Header) {
            let inside =
                |entry: &&Entry| entry.path.len() > depth && entry.path.starts_with(&host.path);
            let members = outermost(entries.iter().filter(inside));
            let (index, new) = match last {
                Step::Index(index) => (*index, format::inline(value)),
                Step::Key(_) => {
                    let pair =
                        format!("{} = {}", format::dotted(&path[depth..]), format::inline(value));
                    (members.len(), pair)
                }
            };
            return self.insert_member(host, &members, index, &new);
        }
        let family: Vec<_> =
            entries.iter().filter(|entry| entry.path.starts_with(parent)).collect();
        let end = family.last().map_or(self.plain.len(), |_| self.past(&family));
        let is_own_line = |entry: &&&Entry| {
            entry.form == Form::Line && entry.path.len() == depth + entry.keys.len()
        };
        let last_line = family.iter().rev().find(is_own_line);
        let has_sections =
            family.iter().any(|entry| entry.form == Form::Header && entry.path != parent);
        let takes_section = parent.is_empty() || (has_sections && last_line.is_none());
        match (last, value) {
            (Step::Index(_), Value::Object(table)) => self.insert_section(&family, path, table),
            (_, Value::Object(table)) if takes_section => {
                self.add_lines(
                    end,
                    &format!("\n[{}]\n{}", format::dotted(path), format::body(table)),
                );
            }
            _ if last_line.is_none() && depth < parent.len() => {
                let (header, key) = (format::dotted(parent), format::dotted(&path[parent.len()..]));
                self.add_lines(
                    end,
                    &format!("\n[{header}]\n{key} = {}\n", format::multiline(value)),
                );
            }
            _ => {
                let above = last_line.copied().or(host);
                let indent = above.and_then(|above| self.indent(above.start())).unwrap_or_default();
                let line = format!(
                    "{indent}{} = {}\n",
                    format::dotted(&path[depth..]),
                    format::multiline(value)
                );
                self.add_lines(above.map_or(0, |above| self.next_line(above.value.end)), &line);
            }
        }
    }

    /// The start of the line after all of `entries`.
    fn past(&self, entries: &[&Entry]) -> usize {
        self.next_line(entries.iter().map(|entry| entry.value.end).max().unwrap_or(0))
    }

    /// Adds a `[[list]]` section among the entries of that list.
    fn insert_section(&mut self, list: &[&Entry], path: &[Step], table: &Map<String, Value>) {
        let section = format!("[[{}]]\n{}", format::dotted(path), format::body(table));
        let earlier = list.iter().position(|entry| entry.path == path).unwrap_or(list.len());
        match (earlier, list.first()) {
            (0, Some(first)) => {
                self.add_lines(self.line_start(first.start()), &format!("{section}\n"))
            }
            (0, None) => self.add_lines(self.plain.len(), &format!("\n{section}")),
            _ => self.add_lines(self.past(&list[..earlier]), &format!("\n{section}")),
        }
    }

    fn insert_member(&mut self, host: &Entry, members: &[&Entry], index: usize, new: &str) {
        let inside = host.value.start + 1..host.value.end - 1;
        let Some(neighbour) = members.get(index.saturating_sub(1)).or(members.last()) else {
            let pad = if self.plain[host.value.start..].starts_with('{') { " " } else { "" };
            return match self.plain[inside.clone()].contains('\n') {
                true => self.add_lines(self.line_start(inside.end), &format!("  {new},\n")),
                false => self.splice(inside, &format!("{pad}{new}{pad}")),
            };
        };
        let (start, end, comma) =
            (neighbour.start(), neighbour.value.end, self.past_comma(neighbour));
        let on_its_line =
            members.iter().filter(|other| self.line_start(other.start()) == self.line_start(start));
        let indent = on_its_line.filter_map(|other| self.indent(other.start())).next();
        match indent.filter(|_| self.ends_line(comma.unwrap_or(end))) {
            Some(indent) if index == 0 => {
                self.add_lines(self.line_start(start), &format!("{indent}{new},\n"))
            }
            Some(indent) => {
                let line = format!("{indent}{new}{}\n", if comma.is_some() { "," } else { "" });
                self.add_lines(self.next_line(comma.unwrap_or(end)), &line);
                self.splice(end..end, if comma.is_some() { "" } else { "," });
            }
            None if index == 0 => self.splice(start..start, &format!("{new}, ")),
            None => self.splice(end..end, &format!(", {new}")),
        }
    }
}
