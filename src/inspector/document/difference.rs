//! Finds the fewest changes to a blueprint's text that make it say what an edited blueprint does.
//!
//! Editors change a typed [`Blueprint`] and know nothing of text. Both versions are compared here
//! as plain values, so every key of the format is covered, whichever way the file spells it.

use crate::blueprint::Blueprint;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::outline::Step;
use super::splice::Change;

/// The changes, to be applied in order. `written` is what the text holds, which leaves out defaults.
pub fn changes(old: &Value, new: &Value, written: &Value) -> Vec<(Vec<Step>, Change)> {
    let mut differ = Differ { root: new, path: Vec::new(), found: Vec::new() };
    differ.compare(old, new, Some(written));
    differ.found
}

struct Differ<'a> {
    root: &'a Value,
    path: Vec<Step>,
    found: Vec<(Vec<Step>, Change)>,
}

impl Differ<'_> {
    fn inside<T>(&mut self, step: Step, then: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let result = then(self);
        self.path.pop();
        result
    }

    fn note(&mut self, change: Change) {
        self.found.push((self.path.clone(), change));
    }

    fn compare(&mut self, old: &Value, new: &Value, written: Option<&Value>) {
        let change = match (old, new, written) {
            _ if old == new => return,
            (_, Value::Null, None) => return,
            (_, Value::Null, _) => Change::Remove,
            (_, _, None) if self.is_default() => return,
            (_, _, None) => Change::Insert(self.without_defaults(new)),
            (Value::Object(old), Value::Object(new), Some(Value::Object(written))) => {
                return self.compare_tables(old, new, written);
            }
            (Value::Array(old), Value::Array(new), Some(Value::Array(written)))
                if written.len() == old.len() =>
            {
                return self.compare_lists(old, new, written);
            }
            _ => Change::Replace(self.without_defaults(new)),
        };
        self.note(change);
    }

    fn compare_tables(
        &mut self,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
        written: &Map<String, Value>,
    ) {
        // A new key in the place of one that has gone is that one, renamed.
        let pairs = old.keys().zip(new.keys()).filter(|_| old.len() == new.len());
        let renamed: Vec<_> = pairs
            .filter(|&(from, to)| {
                written.contains_key(from) && !new.contains_key(from) && !old.contains_key(to)
            })
            .collect();
        for (key, value) in new {
            let former = renamed.iter().find(|pair| pair.1 == key).map_or(key, |pair| pair.0);
            if former != key {
                self.inside(Step::Key(former.clone()), |it| it.note(Change::Rename(key.clone())));
            }
            let before = old.get(former).unwrap_or(&Value::Null);
            self.inside(Step::Key(key.clone()), |it| {
                it.compare(before, value, written.get(former))
            });
        }
        for key in old.keys().filter(|&key| written.contains_key(key) && !new.contains_key(key)) {
            if renamed.iter().all(|pair| pair.0 != key) {
                self.inside(Step::Key(key.clone()), |it| it.note(Change::Remove));
            }
        }
    }

    fn compare_lists(&mut self, old: &[Value], new: &[Value], written: &[Value]) {
        let (mut from, mut to) = (0, 0);
        for (kept_from, kept_to) in align(old, new).into_iter().chain([(old.len(), new.len())]) {
            for (index, item) in new.iter().enumerate().take(kept_to).skip(to) {
                self.inside(Step::Index(index), |it| it.compare(&Value::Null, item, None));
            }
            self.inside(Step::Index(kept_to), |it| {
                (from..kept_from).for_each(|_| it.note(Change::Remove));
                if let Some((old, new)) = old.get(kept_from).zip(new.get(kept_to)) {
                    it.compare(old, new, written.get(kept_from));
                }
            });
            (from, to) = (kept_from + 1, kept_to + 1);
        }
    }

    fn without_defaults(&mut self, value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                let lean =
                    |(index, item)| self.inside(Step::Index(index), |it| it.without_defaults(item));
                items.iter().enumerate().map(lean).collect()
            }
            Value::Object(table) => {
                let lean = |(key, value): (&String, &Value)| {
                    self.inside(Step::Key(key.clone()), |it| {
                        (!value.is_null() && !it.is_default())
                            .then(|| (key.clone(), it.without_defaults(value)))
                    })
                };
                Value::Object(table.iter().filter_map(lean).collect())
            }
            other => other.clone(),
        }
    }

    /// Whether the blueprint means the same with the key at the path left out.
    fn is_default(&self) -> bool {
        let read = |keep| Blueprint::deserialize(&excerpt(self.root, &self.path, 0, keep)).ok();
        matches!(self.path.last(), Some(Step::Key(_)))
            && read(false).is_some_and(|without| read(true) == Some(without))
    }
}

/// The smallest part of a blueprint that holds `path`. Unless `keep`, the key at `path` is left out.
fn excerpt(value: &Value, path: &[Step], depth: usize, keep: bool) -> Value {
    match (path.split_first(), value) {
        (Some((Step::Index(index), rest)), _) => {
            vec![excerpt(&value[index], rest, depth + 1, keep)].into()
        }
        (Some((Step::Key(key), rest)), Value::Object(table)) => {
            // Sections and their entries stand alone. Deeper keys may need those beside them.
            let others = table.iter().filter(|(other, _)| depth >= 2 && *other != key);
            let own = (keep || !rest.is_empty())
                .then(|| (key.clone(), excerpt(&value[key], rest, depth + 1, keep)));
            Value::Object(
                others.map(|(key, value)| (key.clone(), value.clone())).chain(own).collect(),
            )
        }
        _ => value.clone(),
    }
}

/// Pairs old items with new ones, in order, so that as much as possible stays as it was.
fn align(old: &[Value], new: &[Value]) -> Vec<(usize, usize)> {
    let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[same..], &new[same..]);
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for from in (0..old.len()).rev() {
        for to in (0..new.len()).rev() {
            let paired = best[from + 1][to + 1] + likeness(&old[from], &new[to]);
            best[from][to] = paired.max(best[from + 1][to]).max(best[from][to + 1]);
        }
    }
    let mut pairs: Vec<_> = (0..same).map(|index| (index, index)).collect();
    let (mut from, mut to) = (0, 0);
    while from < old.len() && to < new.len() {
        if best[from][to] == best[from + 1][to + 1] + likeness(&old[from], &new[to]) {
            pairs.push((same + from, same + to));
            (from, to) = (from + 1, to + 1);
        } else if best[from][to] == best[from + 1][to] {
            from += 1;
        } else {
            to += 1;
        }
    }
    pairs
}

fn likeness(old: &Value, new: &Value) -> usize {
    const SAME: usize = 1000;
    let fields = old.as_object().into_iter().flatten();
    if old == new {
        SAME
    } else {
        1 + fields.filter(|&(key, value)| new.get(key) == Some(value)).count()
    }
}
