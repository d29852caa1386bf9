//! Writes files whole or not at all: the bytes go to a temporary file, which is then renamed.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Diagnostic, Error, Result};

/// An error to do with the file at `path`.
pub(crate) fn error_in(path: &Path, cause: impl Display) -> Error {
    Diagnostic::new("", cause.to_string()).in_file(path).into()
}

/// Writes a new file. Fails if there is one already.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    temporary_beside(path, bytes)?.persist_noclobber(path)?;
    Ok(())
}

/// Writes a file in place of any that is there. Its permissions stay, and a link stays a link.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A pipe or a device has no contents to keep, and must not be replaced by a file.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = follow_links(path)?;
    replacement_for(&path, bytes)?.persist(&path)?;
    Ok(())
}

/// Like [`replace`], unless the file no longer holds `expected`. Says whether it was replaced.
pub fn replace_unchanged(path: &Path, expected: &[u8], bytes: &[u8]) -> io::Result<bool> {
    let path = fs::canonicalize(path)?;
    let replacement = replacement_for(&path, bytes)?;
    // Comparing last leaves another writer the least time to come between.
    let is_unchanged = fs::read(&path)? == expected;
    if is_unchanged {
        replacement.persist(&path)?;
    }
    Ok(is_unchanged)
}

/// The file that `path` leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match fs::read_link(path) {
            Ok(target) => follow_links(&path.with_file_name("").join(target)),
            Err(_) => Ok(path.to_owned()),
        },
        found => found,
    }
}

/// A temporary file that holds `bytes`, with the permissions of any file at `path`.
fn replacement_for(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let permissions = fs::metadata(path).map(|metadata| metadata.permissions()).ok();
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let temporary = temporary_beside(path, bytes)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    Ok(temporary)
}

/// A file in the folder of `path` that holds `bytes`. It is removed unless it is persisted.
fn temporary_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    // `File::create_new` gives a new file's usual permissions, where `tempfile` gives private ones.
    let mut temporary = (tempfile::Builder::new().prefix(".throng-"))
        .make_in(path.with_file_name("."), |path| File::create_new(path))?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.as_file().sync_all()?;
    Ok(temporary)
}

/// Fails if a file plainly cannot be written there, so that no work is spent on it first.
pub fn check_destination(path: &Path) -> Result<()> {
    if path.parent().is_some_and(|folder| folder != Path::new("") && !folder.is_dir()) {
        return Err(error_in(path, "its folder does not exist"));
    }
    if path.is_dir() { Err(error_in(path, "it is a folder")) } else { Ok(()) }
}

/// Whether a file's name ends in this extension, in any case.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn replacing_keeps_links_and_permissions_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        symlink("file", &link).unwrap();
        replace(&link, b"old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        replace(&link, b"new").unwrap();
        assert_eq!(create(&file, b"other").unwrap_err().kind(), io::ErrorKind::AlreadyExists);

        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
        assert!(link.is_symlink());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
