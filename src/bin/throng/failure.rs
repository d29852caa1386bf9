//! How a command fails, and how the program speaks on standard error.
//!
//! Commands print results with `writeln!(io::stdout().lock(), ..)?`, never `println!`, which
//! panics when the reader has gone away.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// What a command, or a step of one, comes to.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a command stopped early.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The library refused the input or the work.
    #[error(transparent)]
    Library(#[from] throng::Error),
    /// The run failed for a reason of the program's own.
    #[error("{0}")]
    Run(String),
    /// The arguments parse, but make no sense together.
    #[error("{0}")]
    Usage(String),
    /// Standard output cannot be written. For any other file, use [`Failure::file`].
    #[error("cannot write to standard output: {0}")]
    Stdout(#[from] io::Error),
}

impl Failure {
    /// A failure to do with the file at `path`.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::Run(format!("{}: {cause}", printable(&path.to_string_lossy())))
    }

    /// Tells the user, and gives the exit status.
    pub fn report(&self) -> ExitCode {
        // A reader such as `head` has all that it wants.
        if matches!(self, Self::Stdout(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        note(format_args!("error: {self}"));
        ExitCode::from(if matches!(self, Self::Usage(_)) { 2 } else { 1 })
    }
}

/// Writes a line on standard error.
pub fn note(message: impl Display) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(io::stderr().lock(), "{message}");
}

/// Writes a warning on standard error.
pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Text from a user's file or arguments, escaped so that it cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut diagnostic = throng::Diagnostic::default();
    diagnostic.cause = text.to_owned();
    diagnostic.to_string()
}
