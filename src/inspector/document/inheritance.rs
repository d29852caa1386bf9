//! Which file of a chain of `extends` has each value, and which file an edit goes to.
//!
//! Files are numbered by *depth*: 0 is the blueprint itself, and 1 the file that it extends.

use serde_json::{Map, Value};

use super::format;
use super::outline::Step;
use super::splice::Change;
use crate::blueprint::extends;

/// Tables that describe one thing. Any other at the top of a file holds entries by name.
const SINGLE: [&str; 4] = ["root_motion", "linking", "idle_breaks", "face"];

#[derive(Clone)]
pub struct Inheritance {
    /// The name and the values of each file, by depth.
    pub(super) files: Vec<(String, Value)>,
    /// The depth of the file that takes edits. Deeper files are overridden, and never changed.
    pub target: usize,
}

/// A value that takes the place of an inherited one, or that is added to an inherited entry.
pub struct Override {
    pub path: Vec<Step>,
    /// The depth of the file that has it.
    pub depth: usize,
    /// Its key and its value.
    pub text: String,
    /// What it is without the override, unless that is the default.
    pub inherited: Option<String>,
}

/// A change to the file at a depth.
pub type Routed = (usize, Vec<Step>, Change);

impl Inheritance {
    /// That of a blueprint with no file.
    pub const NONE: &Self = &Self { files: Vec::new(), target: 0 };

    /// Whether the blueprint extends another.
    pub fn has_parents(&self) -> bool {
        self.files.len() > 1
    }

    /// The files' names, by depth.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| &*file.0)
    }

    pub fn name(&self, depth: usize) -> &str {
        self.names().nth(depth).unwrap_or_default()
    }

    /// What the blueprint's own `extends` says.
    pub fn extends(&self) -> &str {
        self.files.first().and_then(|own| own.1[extends::KEY].as_str()).unwrap_or_default()
    }

    /// The values of all files, laid over each other.
    pub(super) fn merged(&self) -> Value {
        let mut merged = Value::Null;
        for (_, values) in self.files.iter().rev() {
            extends::merge(&mut merged, values.clone(), "", &mut |_, _| ());
        }
        merged
    }

    /// The depth and the value of each file that spells `path`, the nearest first. Those in which
    /// it is displaced, or something above it has been replaced, are left out.
    fn writers(&self, path: &[Step]) -> Vec<(usize, &Value)> {
        let mut writers: Vec<_> = self.files.iter().map(|file| &file.1).enumerate().collect();
        for step in path {
            let merging =
                writers.windows(2).take_while(|pair| extends::merges(pair[1].1, pair[0].1));
            writers.truncate(1 + merging.count());
            if let (Step::Key(section), Step::Key(key)) = (&path[0], step) {
                let displaces = |table| extends::displaced(section, table).contains(&&**key);
                let last = writers.iter().position(|own| own.1.as_object().is_some_and(displaces));
                writers.truncate(last.map_or(usize::MAX, |last| last + 1));
            }
            writers.retain_mut(|(_, value)| {
                let inner = match step {
                    Step::Key(key) => value.get(key),
                    Step::Index(index) => value.get(index),
                };
                inner.map(|inner| *value = inner).is_some()
            });
        }
        writers
    }

    /// The depth of the deepest file that has `path`.
    pub fn source(&self, path: &[Step]) -> Option<usize> {
        self.writers(path).last().map(|writer| writer.0)
    }

    /// The overrides at and under `path`.
    pub fn overrides(&self, path: &[Step]) -> Vec<Override> {
        let writers = self.writers(path);
        let Some(&(depth, value)) = writers.first() else { return Vec::new() };
        let inherited = writers.get(1).map(|writer| writer.1);
        if inherited.is_some_and(|inherited| extends::merges(inherited, value)) {
            let nearer = writers[..writers.len() - 1].iter();
            let keys =
                nearer.flat_map(|writer| writer.1.as_object()).flat_map(|table| table.keys());
            let mut keys: indexmap::IndexSet<&str> = keys.map(String::as_str).collect();
            keys.retain(|key| {
                !path.is_empty() || !["format", "layout", extends::KEY].contains(key)
            });
            let under = |key: &str| self.overrides(&[path, &[Step::Key(key.into())]].concat());
            return keys.into_iter().flat_map(under).collect();
        }
        let table = &path[..path.len().saturating_sub(1)];
        if inherited.is_none() && !(is_entry(table) && self.source(table) > Some(depth)) {
            return Vec::new();
        }
        let text = format!("{} = {}", format::dotted(path), format::inline(value));
        vec![Override {
            path: path.to_vec(),
            depth,
            text,
            inherited: inherited.map(format::inline),
        }]
    }

    /// The change that takes the override at `path` out, with any table that held nothing else.
    pub(super) fn revert(&self, mut path: &[Step]) -> Option<Routed> {
        let depth = self.writers(path).first()?.0;
        while let [table @ .., _] = path
            && !table.is_empty()
            && self.writers(table).iter().any(|(own, value)| {
                *own == depth && value.as_object().is_some_and(|table| table.len() == 1)
            })
        {
            path = table;
        }
        Some((depth, path.to_vec(), Change::Remove))
    }

    /// The changes to single files that make one change to the merged values.
    pub(super) fn route(&self, path: Vec<Step>, change: Change) -> Result<Vec<Routed>, String> {
        let target = self.target;
        // A list is inherited whole, so it is copied before anything in it is overridden.
        let list = path.iter().position(|step| matches!(step, Step::Index(_)));
        let unit = &path[..list.unwrap_or(path.len())];
        let writers = self.writers(unit);
        let Some(&(nearest, value)) = writers.first() else {
            return Ok(vec![(self.depth_for_new(unit), path, change)]);
        };
        let source = writers[writers.len() - 1];
        let refuse = |verb: &str| {
            let (key, file) = (format::dotted(unit), self.name(source.0));
            Err(format!(
                "`{key}` comes from {file}. To {verb} it there, choose that file under \"Edits go to\""
            ))
        };
        let set = |value| match nearest <= target {
            true => Ok(vec![(nearest, path.clone(), Change::Replace(value))]),
            false => Ok(vec![(target, path.clone(), Change::Insert(value))]),
        };
        match change {
            _ if list.is_some() => {
                let copy = (target, unit.to_vec(), Change::Insert(value.clone()));
                let own = (nearest.min(target), path.clone(), change);
                Ok((nearest > target).then_some(copy).into_iter().chain([own]).collect())
            }
            Change::Insert(value) | Change::Replace(value) => set(value),
            Change::Remove | Change::Rename(_) if source.0 <= target => {
                Ok(writers.iter().map(|writer| (writer.0, path.clone(), change.clone())).collect())
            }
            Change::Remove | Change::Rename(_) if can_stay_inherited(&path) => {
                let own = writers.iter().filter(|writer| writer.0 <= target);
                let mut routed: Vec<_> =
                    own.map(|writer| (writer.0, path.clone(), Change::Remove)).collect();
                if let Change::Rename(key) = change {
                    let renamed = [&path[..path.len() - 1], &[Step::Key(key)]].concat();
                    routed.push((target, renamed, Change::Insert(value.clone())));
                }
                Ok(routed)
            }
            // Some flags and lists are left out where they are false or empty.
            Change::Remove if is_optional_key(&path) && *value == Value::Bool(true) => {
                set(false.into())
            }
            Change::Remove if is_optional_key(&path) && value[0].is_object() => {
                set(Value::Array(vec![]))
            }
            Change::Remove => refuse("remove"),
            Change::Rename(_) => refuse("rename"),
        }
    }

    /// What to write back after `path` was removed from the file at `depth`, if what held it went too.
    /// That is an entry of dotted keys, or a list of sections that hid an inherited one.
    pub(super) fn refill(&self, depth: usize, path: &[Step]) -> Option<Routed> {
        let (last, holder) = path.split_last()?;
        let nearest = self.writers(holder).first().map(|writer| writer.0);
        let empty = match last {
            Step::Key(_) if is_entry(holder) && nearest.is_none() => Value::Object(Map::new()),
            Step::Index(_) if nearest > Some(depth) => Value::Array(Vec::new()),
            _ => return None,
        };
        Some((depth, holder.to_vec(), Change::Insert(empty)))
    }

    /// A new key goes to the target, unless it belongs to an entry that only nearer files have.
    fn depth_for_new(&self, path: &[Step]) -> usize {
        let table = &path[..path.len().saturating_sub(1)];
        self.source(table)
            .filter(|_| is_entry(table))
            .map_or(self.target, |own| own.min(self.target))
    }
}

/// Whether the table at `path` describes one thing, or is a part of one.
fn is_entry(path: &[Step]) -> bool {
    match path {
        [Step::Key(key)] => SINGLE.contains(&&**key),
        _ => !path.is_empty(),
    }
}

/// Whether an inherited value does no harm where it is: the place of a box that has gone, or a way
/// to blend that the other way displaces.
fn can_stay_inherited(path: &[Step]) -> bool {
    match path {
        [Step::Key(section), ..] if section == "layout" => true,
        [.., Step::Key(key)] => {
            is_optional_key(path) && ["crossfade", "inertialize"].contains(&&**key)
        }
        _ => false,
    }
}

/// Whether `path` is a key of an entry, and not itself an entry by name.
fn is_optional_key(path: &[Step]) -> bool {
    is_entry(&path[..path.len().saturating_sub(1)])
}
