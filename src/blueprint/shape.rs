//! Checks a document's keys and types against the format's own JSON Schema.
//!
//! Serde stops at the first mistake. This finds them all, and mends or removes each faulty part so
//! that the rest can still be deserialised and have its names checked.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::origin::Origin;
use super::report::{MENDED, child, nearest, suggestion};
use super::{Blueprint, extends};
use crate::Diagnostic;

pub(super) fn schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
        let mut schema = schemars::schema_for!(Blueprint).to_value();
        // It is no field of `Blueprint`, since parsing merges the other file in.
        schema["properties"][extends::KEY] = json!({
            "description": "A blueprint whose contents this one takes, and overrides key by key.",
            "type": "string",
        });
        schema
    });
    &SCHEMA
}

/// Whether a node can have this `type`.
pub(super) fn is_node_type(name: &str) -> bool {
    forms(&schema()["$defs"]["Node"]).iter().any(|form| form["properties"]["type"]["const"] == name)
}

/// Makes `document` fit the schema, and notes in `origin` what that took.
pub(super) fn conform(document: &mut Value, origin: &mut Origin) {
    Checker { origin }.check(schema(), document, "");
}

struct Checker<'a> {
    origin: &'a mut Origin,
}

impl Checker<'_> {
    /// Whether the value can stay.
    fn check(&mut self, schema: &'static Value, value: &mut Value, place: &str) -> bool {
        let forms = forms(schema);
        let Some(form) = forms.iter().find(|form| fits(form, value)) else {
            self.origin.mistakes.push(misfit(&forms, value, place));
            return false;
        };
        match value {
            Value::Object(table) => self.table(form, table, place),
            Value::Array(items) => self.list(form, items, place),
            Value::Number(_) => self.number(form, value, place),
            _ => true,
        }
    }

    fn table(&mut self, form: &'static Value, table: &mut Map<String, Value>, place: &str) -> bool {
        let mut faulty = Vec::new();
        let known = form["properties"].as_object().into_iter().flat_map(Map::keys);
        let unused: Vec<&str> =
            known.filter(|known| !table.contains_key(*known)).map(String::as_str).collect();
        for (mut key, mut value) in std::mem::take(table) {
            let others = &form["additionalProperties"];
            if form["properties"].get(&key).is_none() && !others.is_object() {
                let Some(meant) = self.unknown_key(&key, &unused, place) else { continue };
                key = meant.to_owned();
            }
            let schema = form["properties"].get(&key).unwrap_or(others);
            if self.check(schema, &mut value, &child(place, &key)) {
                table.insert(key, value);
            } else {
                self.origin.dropped_keys.insert(key.clone());
                faulty.push(key);
            }
        }
        let required = strings(&form["required"]);
        let missing: Vec<_> = required.filter(|key| !table.contains_key(*key)).collect();
        for key in missing.iter().filter(|key| !faulty.iter().any(|faulty| faulty == *key)) {
            let found = Diagnostic::new(place, format!("the key `{key}` is missing"));
            self.origin.mistakes.push(found.with_mend(format!("add `{key} = ...`")));
        }
        missing.is_empty()
    }

    /// Reports the key, and gives the one that was probably meant.
    fn unknown_key<'k>(&mut self, key: &str, unused: &[&'k str], place: &str) -> Option<&'k str> {
        let found = Diagnostic::new(child(place, key), "unknown key");
        if self.origin.mistakes.len() >= MENDED {
            self.origin.mistakes.push(found);
            return None;
        }
        self.origin.mistakes.push(found.with_mend(suggestion(key, unused)));
        let meant = nearest(key, unused)?;
        self.origin.also_at(child(place, meant), &child(place, key));
        Some(meant)
    }

    fn list(&mut self, form: &'static Value, items: &mut Vec<Value>, place: &str) -> bool {
        let length = form["minItems"].as_u64().filter(|_| form["minItems"] == form["maxItems"]);
        if let Some(length) = length.filter(|&length| length != items.len() as u64) {
            let found = Diagnostic::new(place, format!("has {} items", items.len()));
            self.origin.mistakes.push(found.with_mend(format!("write {length}")));
            return false;
        }
        let (mut index, mut dropped) = (0, Vec::new());
        items.retain_mut(|item| {
            let stays = self.check(&form["items"], item, &format!("{place}[{index}]"));
            dropped.extend((!stays).then_some(index - dropped.len()));
            index += 1;
            stays
        });
        if dropped.is_empty() {
            return true;
        }
        self.origin.dropped_items.insert(place.to_owned(), dropped);
        length.is_none()
    }

    fn number(&mut self, form: &Value, value: &mut Value, place: &str) -> bool {
        let number = value.as_f64().unwrap_or(f64::NAN);
        let whole = strings(&form["type"]).any(|name| name == "integer");
        let (least, most) = match form["format"].as_str() {
            Some("int32") => (i32::MIN.into(), i32::MAX.into()),
            _ if whole => (0.0, u32::MAX.into()),
            _ => (-1e30, 1e30),
        };
        let least = form["minimum"].as_f64().unwrap_or(least);
        let most = form["maximum"].as_f64().unwrap_or(most);
        if !(least..=most).contains(&number) || (whole && number.fract() != 0.0) {
            let mend = match whole {
                true => format!("write a whole number from {least} to {most}"),
                false => format!("write a number from {least:e} to {most:e}"),
            };
            let found = Diagnostic::new(place, format!("{value} is not allowed here"));
            self.origin.mistakes.push(found.with_mend(mend));
            return false;
        }
        if whole {
            *value = (number as i64).into();
        }
        true
    }
}

/// The plain alternatives that a schema allows, with references followed.
fn forms(schema: &'static Value) -> Vec<&'static Value> {
    let target = schema["$ref"].as_str().and_then(|path| self::schema().pointer(&path[1..]));
    match (target, schema["anyOf"].as_array().or(schema["oneOf"].as_array())) {
        (Some(target), _) => forms(target),
        (None, Some(alternatives)) => alternatives.iter().flat_map(forms).collect(),
        (None, None) => vec![schema],
    }
}

/// A string, or the strings of a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), |all| all).iter().filter_map(Value::as_str)
}

/// The only strings that a form allows, if it limits them.
fn words(form: &Value) -> impl Iterator<Item = &str> {
    strings(&form["const"]).chain(strings(&form["enum"]))
}

/// Whether the value was meant as this form, though its insides may be wrong.
fn fits(form: &'static Value, value: &Value) -> bool {
    let is = |kind: &str| strings(&form["type"]).any(|name| name == kind);
    match value {
        Value::Null => false,
        Value::Bool(_) => is("boolean"),
        Value::Number(_) => is("number") || is("integer"),
        Value::String(text) => {
            is("string") && (words(form).next().is_none() || words(form).any(|word| word == text))
        }
        // Lists of numbers and lists of names are told apart by their first item.
        Value::Array(items) => {
            let of_numbers = strings(&form["items"]["type"]).any(|name| name == "number");
            is("array") && !(of_numbers && items.first().is_some_and(Value::is_string))
        }
        Value::Object(table) => {
            let tag = &form["properties"]["type"]["const"];
            is("object") && (tag.is_null() || table.get("type") == Some(tag))
        }
    }
}

fn misfit(forms: &[&'static Value], value: &Value, place: &str) -> Diagnostic {
    let types: Vec<&str> =
        forms.iter().flat_map(|form| words(&form["properties"]["type"])).collect();
    if value.is_object() && !types.is_empty() {
        return match value["type"].as_str() {
            Some(name) => Diagnostic::new(child(place, "type"), format!("unknown type `{name}`"))
                .with_mend(suggestion(name, &types)),
            None => Diagnostic::new(place, "the key `type` is missing")
                .with_mend(suggestion("", &types)),
        };
    }
    let mut expected: Vec<String> = forms.iter().flat_map(|form| describe(form)).collect();
    expected.dedup();
    let found = match value {
        Value::Null => "a date, or a number that is not finite,".into(),
        Value::Array(_) => "this list".into(),
        Value::Object(_) => "a table".into(),
        simple => simple.to_string(),
    };
    Diagnostic::new(place, format!("{found} is not allowed here"))
        .with_mend(format!("write {}", expected.join(" or ")))
}

fn describe(form: &Value) -> Vec<String> {
    if words(form).next().is_some() {
        return words(form).map(|word| format!("\"{word}\"")).collect();
    }
    let phrases = strings(&form["type"]).filter_map(|name| match name {
        "boolean" => Some("true or false"),
        "number" => Some("a number"),
        "integer" => Some("a whole number"),
        "string" => Some("a string"),
        "array" => Some("a list"),
        "object" => Some("a table"),
        _ => None,
    });
    phrases.map(String::from).collect()
}
