//! Gathers a blueprint's mistakes, so that all of them are told at once, each with its line.

use std::collections::HashSet;

use super::origin::Origin;
use crate::{Diagnostic, Error};

/// Past this many mistakes no mends are looked for, since that costs a pass over every name.
pub(super) const MENDED: usize = 200;

/// Begins the cause of a warning that is told along with mistakes.
pub(super) const WARNING: &str = "warning: ";

/// The mistakes and warnings found so far. Places are paths such as `nodes.move.samples[2]`.
pub(crate) struct Report<'a> {
    origin: &'a Origin,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    told: HashSet<(String, String)>,
}

impl<'a> Report<'a> {
    pub fn new(origin: &'a Origin) -> Self {
        let errors = origin.mistakes.clone();
        Self { origin, errors, warnings: Vec::new(), told: HashSet::new() }
    }

    /// A node is compiled once for each stance, but its mistakes are told once.
    fn first_telling(&mut self, place: &str, cause: String, mend: String) -> Option<Diagnostic> {
        let place = self.origin.as_written(place);
        let is_new = self.told.insert((place.clone(), cause.clone()));
        is_new.then(|| self.origin.locate(Diagnostic::new(place, cause).with_mend(mend)))
    }

    pub fn error(&mut self, place: &str, cause: impl Into<String>, mend: impl Into<String>) {
        let found = self.first_telling(place, cause.into(), mend.into());
        self.errors.extend(found);
    }

    pub fn warn(&mut self, place: &str, cause: impl Into<String>, mend: impl Into<String>) {
        let found = self.first_telling(place, cause.into(), mend.into());
        self.warnings.extend(found);
    }

    /// Takes over an error from outside the blueprint. What names no file is put at `place`.
    pub fn absorb(&mut self, place: &str, error: Error) {
        let Error::Input(found) = error else {
            return self.error(place, error.to_string(), "change or remove it");
        };
        let origin = self.origin;
        self.errors.extend(found.into_iter().map(|found| match found.file {
            Some(_) => found,
            None => origin.locate(Diagnostic::new(place, found.to_string())),
        }));
    }

    /// Reports that `name` is no `what`, and suggests the nearest of `known`.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        place: &str,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        if self.origin.dropped_keys.contains(name) {
            return;
        }
        let mut mend = String::from("check the name");
        if self.errors.len() < MENDED {
            let known: Vec<S> = known.into_iter().collect();
            mend = suggestion(name, &known.iter().map(S::as_ref).collect::<Vec<_>>());
        }
        self.error(place, format!("unknown {what} `{name}`"), mend);
    }

    /// The position of `name` among `known`, which is a mistake to lack.
    pub fn find<S: AsRef<str>>(
        &mut self,
        place: &str,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S> + Clone,
    ) -> Option<usize> {
        let index = known.clone().into_iter().position(|known| known.as_ref() == name);
        if index.is_none() {
            self.unknown(place, what, name, known);
        }
        index
    }

    /// Whether `count` keeps to `limit`, which is a mistake to pass.
    pub fn within(&mut self, place: &str, what: &str, count: usize, limit: usize) -> bool {
        if count > limit {
            self.error(place, format!("more {what} than the limit of {limit}"), "use fewer");
        }
        count <= limit
    }

    /// A value that must be finite.
    pub fn finite(&mut self, place: &str, value: f32) -> f32 {
        self.require(place, value, value.is_finite(), "a finite number")
    }

    /// A time, or anything else that cannot be negative.
    pub fn not_negative(&mut self, place: &str, value: f32) -> f32 {
        self.require(place, value, value.is_finite() && value >= 0.0, "0 or more")
    }

    pub fn positive(&mut self, place: &str, value: f32) -> f32 {
        self.require(place, value, value.is_finite() && value > 0.0, "more than 0")
    }

    /// A weight.
    pub fn unit(&mut self, place: &str, value: f32) -> f32 {
        self.require(place, value, (0.0..=1.0).contains(&value), "a number from 0 to 1")
    }

    fn require(&mut self, place: &str, value: f32, holds: bool, wanted: &str) -> f32 {
        if !holds {
            self.error(place, format!("{value} is not allowed here"), format!("write {wanted}"));
        }
        if holds { value } else { 1.0 }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Everything found, warnings too, in the order of the files.
    pub fn into_error(mut self) -> Error {
        self.errors.extend(
            self.warnings.into_iter().map(|warning| Diagnostic {
                cause: format!("{WARNING}{}", warning.cause),
                ..warning
            }),
        );
        sort(&mut self.errors, self.origin);
        Error::Input(self.errors)
    }

    pub fn into_warnings(mut self) -> Vec<Diagnostic> {
        sort(&mut self.warnings, self.origin);
        self.warnings
    }
}

/// By line, with what is in a parent after what is in the file that extends it.
fn sort(all: &mut [Diagnostic], origin: &Origin) {
    all.sort_by_cached_key(|found| {
        let depth = origin.parents.iter().position(|parent| Some(parent) == found.file.as_ref());
        (depth, found.position)
    });
}

/// The place of `key` in the table at `place`.
pub(crate) fn child(place: &str, key: &str) -> String {
    if place.is_empty() { key.to_owned() } else { format!("{place}.{key}") }
}

/// The place of an item of the list under `key`.
pub(crate) fn item(place: &str, key: &str, index: usize) -> String {
    format!("{}[{index}]", child(place, key))
}

/// The known name that is most like `name`, if any is close.
pub(crate) fn nearest<'k>(name: &str, known: &[&'k str]) -> Option<&'k str> {
    let start = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    let name = start(name);
    let likeness = |known: &str| {
        let known = start(known);
        let shorter = name.len().min(known.len());
        let is_part = shorter > 2 && (known.contains(&name) || name.contains(&known));
        let by_edits = strsim::normalized_damerau_levenshtein(&name, &known);
        if is_part { by_edits.max(0.5 + by_edits / 4.0) } else { by_edits }
    };
    let scored = known.iter().rev().map(|&known| (likeness(known), known));
    scored.filter(|scored| scored.0 >= 0.5).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}

/// What to tell someone who wrote `name` in place of one of `known`.
pub(crate) fn suggestion(name: &str, known: &[&str]) -> String {
    const LISTED: usize = 10;
    if let Some(meant) = nearest(name, known) {
        // An accent can be part of its letter or follow it, and both look the same.
        let is_apart = |name: &str| name.contains(|letter| matches!(letter, '\u{300}'..='\u{36f}'));
        let differs = !name.is_ascii() && !meant.is_ascii() && is_apart(name) != is_apart(meant);
        let note = if differs { " Its accents are encoded differently, so copy it" } else { "" };
        return format!("did you mean `{meant}`?{note}");
    }
    let listed: Vec<String> = known.iter().take(LISTED).map(|name| format!("`{name}`")).collect();
    match known.len() {
        0 => "there are none: declare it, or remove this".into(),
        1..=LISTED => format!("choose from {}", listed.join(", ")),
        count => format!("choose from {} and {} more", listed.join(", "), count - LISTED),
    }
}
