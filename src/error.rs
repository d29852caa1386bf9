//! What can go wrong, and how it is told.

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A call that fails changes nothing.
///
/// Match on the variant. Its text is for people, and may be reworded.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model, blueprint or snapshot cannot be used. Holds everything found wrong with it.
    #[error("{}", one_per_line(.0))]
    Input(Vec<Diagnostic>),
    /// An argument is out of range, not finite, or names nothing.
    #[error("{}", Printable(.0))]
    Argument(String),
    /// The handle's character has been despawned, or its target no longer exists.
    #[error("the handle is stale: what it named no longer exists")]
    StaleHandle,
    /// The handle belongs to another kind of character or another crowd, or the id to another asset.
    #[error("the handle belongs to another kind of character")]
    WrongKind,
    /// A pose program is malformed.
    #[error("invalid pose program: {0}")]
    Program(String),
    /// The host or the device has no memory for the results. A smaller frame may still work.
    #[error("out of memory for {0}")]
    OutOfMemory(String),
    /// The device is lost. A new evaluator on a new device carries on with the same poses.
    #[error("GPU: the device is lost")]
    DeviceLost,
    /// The device's limits cannot hold the work, or a read-back will never arrive.
    #[error("GPU: {0}")]
    Gpu(String),
}

impl Error {
    /// Names `file` in each diagnostic that names none yet.
    pub(crate) fn in_file(self, file: &Path) -> Self {
        match self {
            Self::Input(found) => Self::Input(found.into_iter().map(|d| d.in_file(file)).collect()),
            other => other,
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(vec![diagnostic])
    }
}

fn one_per_line(diagnostics: &[Diagnostic]) -> String {
    let lines: Vec<String> = diagnostics.iter().map(Diagnostic::to_string).collect();
    lines.join("\n")
}

/// One mistake or warning about an input: where it is, what is wrong and how to mend it.
///
/// It prints as `file:line:column: place: cause (mend)`, with control characters escaped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file at fault, unless the input was built in code.
    pub file: Option<PathBuf>,
    /// Line and column in a text file, both counted from 1.
    pub position: Option<(usize, usize)>,
    /// The part at fault, such as `accessor 3` or `nodes.move.samples[2]`. Empty for the whole.
    pub place: String,
    /// What is wrong.
    pub cause: String,
    /// The likely mend.
    pub mend: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { place: place.into(), cause: cause.into(), ..Self::default() }
    }

    /// Names `file`, unless one is named already.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    pub(crate) fn at(self, line: usize, column: usize) -> Self {
        Self { position: Some((line, column)), ..self }
    }

    pub(crate) fn with_mend(self, mend: impl Into<String>) -> Self {
        Self { mend: Some(mend.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}:", Printable(&file.to_string_lossy()))?;
        }
        if let Some((line, column)) = self.position {
            write!(f, "{line}:{column}:")?;
        }
        if self.file.is_some() || self.position.is_some() {
            f.write_char(' ')?;
        }
        if !self.place.is_empty() {
            write!(f, "{}: ", Printable(&self.place))?;
        }
        write!(f, "{}", Printable(&self.cause))?;
        match &self.mend {
            Some(mend) => write!(f, " ({})", Printable(mend)),
            None => Ok(()),
        }
    }
}

/// Text from a user's file, shown so that it cannot drive a terminal.
pub(crate) struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if is_unprintable(c) { write!(f, "{}", c.escape_default()) } else { f.write_char(c) }
        })
    }
}

/// Whether a character can drive a terminal, break a line or reorder the text around it.
pub fn is_unprintable(c: char) -> bool {
    let is_direction_mark = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
    let breaks_or_reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || is_direction_mark || breaks_or_reorders
}
