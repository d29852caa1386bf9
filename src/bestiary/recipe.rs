//! The text that monsters are described in: statements made of words, each followed by numbers.
//!
//! A statement starts at the left margin and runs on over indented lines. `#` starts a comment,
//! and a comma after a word or number is ignored.

use std::path::Path;

use glam::{Quat, Vec3};

use crate::error::{Diagnostic, Result};
use crate::math::rotation_about;

/// A recipe's file name and text.
pub(super) type File<'a> = (&'a str, &'a str);

/// A value, or what is wrong with the statement that it comes from.
pub(super) type Parsed<T = ()> = std::result::Result<T, String>;

/// A word and the numbers after it.
pub(super) struct Term<'a> {
    pub word: &'a str,
    pub numbers: Vec<f32>,
}

impl Term<'_> {
    pub fn number(&self, index: usize, default: f32) -> f32 {
        self.numbers.get(index).copied().unwrap_or(default)
    }

    /// Three numbers starting at `first`. Missing ones are 0.
    pub fn vector(&self, first: usize) -> Vec3 {
        Vec3::from_array([0, 1, 2].map(|axis| self.number(first + axis, 0.0)))
    }
}

/// Hands each statement of `files` to `execute`, as its first term and the rest.
pub(super) fn read<'a>(
    files: &[File<'a>],
    mut execute: impl FnMut(&Term<'a>, &[Term<'a>]) -> Parsed,
) -> Result<()> {
    for (name, text) in files {
        for (line, terms) in statements(text) {
            execute(&terms[0], &terms[1..]).map_err(|cause| {
                Diagnostic::new(terms[0].word, cause).at(line, 1).in_file(Path::new(name))
            })?;
        }
    }
    Ok(())
}

fn statements(text: &str) -> Vec<(usize, Vec<Term<'_>>)> {
    let mut statements: Vec<(usize, Vec<Term>)> = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        let content = content.split('#').next().unwrap_or_default();
        let mut starts = !content.starts_with(' ');
        for word in content.split_whitespace().map(|word| word.trim_end_matches(',')) {
            let term = Term { word, numbers: Vec::new() };
            match (statements.last_mut(), word.parse()) {
                (Some((_, terms)), Ok(number)) if !starts => {
                    terms.last_mut().into_iter().for_each(|last| last.numbers.push(number));
                }
                (Some((_, terms)), _) if !starts => terms.push(term),
                _ => statements.push((line, vec![term])),
            }
            starts = false;
        }
    }
    statements
}

/// The same name on the other side of the body: `hand_l` for `hand_r`, and the reverse.
pub(super) fn opposite(name: &str) -> String {
    match (name.strip_suffix("_l"), name.strip_suffix("_r")) {
        (Some(stem), _) => format!("{stem}_r"),
        (_, Some(stem)) => format!("{stem}_l"),
        _ => name.to_owned(),
    }
}

/// Reflects a point from one side of the body to the other.
pub(super) const MIRROR: Vec3 = Vec3::new(-1.0, 1.0, 1.0);

/// The rotation of (pitch forward, yaw left, roll right), in degrees.
pub(super) fn rotation(degrees: Vec3) -> Quat {
    if degrees == Vec3::ZERO {
        return Quat::IDENTITY;
    }
    let radians = degrees * 1f32.to_radians();
    rotation_about(Vec3::Y, radians.y)
        * rotation_about(Vec3::X, radians.x)
        * rotation_about(Vec3::Z, radians.z)
}

/// Expands braces as a shell does: `{a,b}_{c,d}` is `a_c`, `a_d`, `b_c` and `b_d`.
pub(super) fn expand(pattern: &str) -> Vec<String> {
    let braces =
        pattern.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    let Some((head, (choices, tail))) = braces else { return vec![pattern.to_owned()] };
    choices.split(',').flat_map(|choice| expand(&format!("{head}{choice}{tail}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_runs_on_over_indented_lines() {
        let found = statements("# note\nnod 1.5\n  at .5, head -20 # down\n\nrest");
        let words: Vec<_> = found[0].1.iter().map(|t| (t.word, t.numbers.clone())).collect();
        assert_eq!(words, [("nod", vec![1.5]), ("at", vec![0.5]), ("head", vec![-20.0])]);
        assert_eq!((found[0].0, found[1].0, found.len()), (2, 5, 2));
    }

    #[test]
    fn braces_expand_to_every_combination() {
        assert_eq!(expand("{a,b}+x+{c,d}"), ["a+x+c", "a+x+d", "b+x+c", "b+x+d"]);
    }
}
