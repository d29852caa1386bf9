//! Prints JSON that is safe to show on a terminal.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

/// Writes `value` as one line of JSON.
pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Escaping))?;
    writeln!(out)
}

/// Also escapes the characters that JSON allows raw, but that drive a terminal or reorder text.
struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.chars().try_for_each(|c| match throng::support::is_unprintable(c) {
            true => write!(out, "\\u{:04x}", u32::from(c)),
            false => out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes()),
        })
    }
}

/// The shortest decimal that is this float, where widening it would print 0.1 as 0.10000000149.
pub fn number(value: f32) -> serde_json::Value {
    value.to_string().parse::<f64>().ok().into()
}

/// Where a character stands, and how it is turned.
pub fn placement(placement: throng::Placement) -> serde_json::Value {
    serde_json::json!({
        "position": placement.position.to_array().map(number),
        "rotation": placement.rotation.to_array().map(number),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_direction_marks_are_escaped_in_keys_and_values() {
        let value = serde_json::json!({"a\u{9b}": "é\u{202e}\u{7f}\u{2028}\u{200f}\n"});
        let mut line = Vec::new();
        write_line(&mut line, &value).unwrap();
        let expected = r#"{"a\u009b":"é\u202e\u007f\u2028\u200f\n"}"#;
        assert_eq!(str::from_utf8(&line).unwrap().trim_end(), expected);
        assert_eq!(serde_json::from_slice::<serde_json::Value>(&line).unwrap(), value);
    }
}
