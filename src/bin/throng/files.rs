//! Careful ways to write a user's files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Fails if the file exists, and leaves no half of one behind.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let written =
        File::create_new(path).map(|mut file| file.write_all(bytes).and(file.sync_all()))?;
    written.or_else(|error| fs::remove_file(path).and(Err(error)))
}
