//! Why something that the user asked for could not be done.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::Error;
use crate::error::Printable;
use crate::support::files::error_in;

pub type Outcome<T = ()> = Result<T, Failure>;

/// It is shown in the panels, and never reaches the host.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Failure(#[from] Error);

impl Failure {
    /// A failure to do with the file at `path`.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self(error_in(path, cause))
    }
}

/// Writes a line on standard error, about edits that did not reach their file.
pub fn note(message: impl Display) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr().lock(), "{message}");
}

/// Text from a user's file, escaped so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    Printable(text).to_string()
}
