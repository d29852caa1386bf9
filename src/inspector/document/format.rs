//! Writes keys and values as TOML, the way that blueprints are usually written.

use serde_json::{Map, Value};

use super::outline::{Step, is_bare, keys_of};

pub fn key(key: &str) -> String {
    if !key.is_empty() && key.chars().all(is_bare) { key.to_owned() } else { string(key) }
}

pub fn dotted(path: &[Step]) -> String {
    keys_of(path).map(key).collect::<Vec<_>>().join(".")
}

/// JSON's escapes are TOML's too, but TOML also forbids a bare DEL.
fn string(text: &str) -> String {
    Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// On one line.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Number(number) if number.is_f64() => {
            // A blueprint's numbers have single precision, which needs fewer digits.
            let number = number.as_f64().unwrap_or_default() as f32;
            if number.abs() < 1e9 { format!("{}", number + 0.0) } else { format!("{number:e}") }
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(table) if table.is_empty() => "{}".into(),
        Value::Object(table) => {
            let pairs =
                table.iter().map(|(name, value)| format!("{} = {}", key(name), inline(value)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// As the value of a line. A list of tables gets a line for each, so that later edits stay small.
pub fn multiline(value: &Value) -> String {
    match value.as_array().filter(|items| items.first().is_some_and(Value::is_object)) {
        Some(items) => {
            let lines: String = items.iter().map(|item| format!("  {},\n", inline(item))).collect();
            format!("[\n{lines}]")
        }
        None => inline(value),
    }
}

/// The lines under a header.
pub fn body(table: &Map<String, Value>) -> String {
    table.iter().map(|(name, value)| format!("{} = {}\n", key(name), multiline(value))).collect()
}
