//! Writes TOML in which names from users' files stay text.

use crate::blueprint::Mark;

#[derive(Default)]
pub(super) struct Text(pub String);

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0.extend([line.as_ref(), "\n"]);
    }

    pub fn marks(&mut self, key: &str, marks: &[Mark]) {
        let mark = |mark: &Mark| format!("{{ name = {}, at = {:?} }}", quoted(&mark.name), mark.at);
        if !marks.is_empty() {
            self.line(format!("{key} = {}", list(marks.iter().map(mark))));
        }
    }
}

/// A TOML string on one line, which is safe in a comment too.
pub(super) fn quoted(name: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04X}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("\"{}\"", name.chars().map(escaped).collect::<String>())
}

/// A quoted name as a key, which is bare where it can be.
pub(super) fn key(quoted: &str) -> &str {
    let inner = &quoted[1..quoted.len() - 1];
    let is_bare = inner.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_bare { inner } else { quoted }
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}
