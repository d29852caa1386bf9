//! What the commands that write files share.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::failure::{Failure, Outcome};

/// Fails if the file exists, and leaves no half of one behind.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let written =
        File::create_new(path).map(|mut file| file.write_all(bytes).and(file.sync_all()))?;
    written.or_else(|error| fs::remove_file(path).and(Err(error)))
}

/// Fails if a file plainly cannot be written there, so that no work is spent on it first.
pub fn check_destination(path: &Path) -> Outcome {
    if path.parent().is_some_and(|folder| folder != Path::new("") && !folder.is_dir()) {
        return Err(Failure::file(path, "its folder does not exist"));
    }
    if path.is_dir() { Err(Failure::file(path, "it is a folder")) } else { Ok(()) }
}

/// Whether a file's name ends in this extension, in any case.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
