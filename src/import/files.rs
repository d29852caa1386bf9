//! Reads files: only regular ones, and of those that a model names, only ones near it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use crate::error::{Diagnostic, Result};
use crate::limits;

/// Reads a file that the caller chose.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    read_regular(path).map_err(|cause| Diagnostic::new("", cause).in_file(path).into())
}

pub(super) fn read_regular(path: &Path) -> Result<Vec<u8>, String> {
    let explain = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => "no such file".to_owned(),
        _ => format!("it cannot be read: {error}"),
    };
    // Opening a pipe would block, and a device may never end.
    let metadata = fs::metadata(path).map_err(explain)?;
    if !metadata.is_file() {
        return Err("it is not a regular file".into());
    }
    if metadata.len() > limits::FILE_BYTES as u64 {
        return Err(format!("it is over the limit of {} MiB a file", limits::FILE_BYTES >> 20));
    }
    fs::read(path).map_err(explain)
}

/// The folder that holds `file`.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `base` joined with a path as someone wrote it, perhaps on Windows: with backslashes, or in
/// another case than the file has.
pub(crate) fn resolve(base: &Path, written: &str) -> PathBuf {
    let written = PathBuf::from(written.replace('\\', "/"));
    let base = if base == Path::new(".") { Path::new("") } else { base };
    let exact = base.join(&written);
    if exact.exists() {
        return exact;
    }
    let step = |folder: PathBuf, part: Component| {
        let next = folder.join(part);
        if next.exists() { Some(next) } else { only_match(&folder, part) }
    };
    written.components().try_fold(base.to_owned(), step).unwrap_or(exact)
}

fn only_match(folder: &Path, name: Component) -> Option<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let entries = fs::read_dir(folder).ok()?.flatten();
    let mut matches = entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name));
    matches.next().filter(|_| matches.next().is_none()).map(|entry| entry.path())
}

/// Where the paths in a file start, and how far they may reach.
pub(super) struct Folder {
    base: PathBuf,
    /// With links resolved. Empty for an input that came from memory.
    allowed: Vec<PathBuf>,
}

impl Folder {
    /// Refuses every path.
    pub fn none() -> Self {
        Self { base: PathBuf::new(), allowed: Vec::new() }
    }

    pub fn new(base: &Path) -> Self {
        Self { base: base.to_owned(), allowed: Vec::new() }.allowing(Some(base))
    }

    pub fn around(file: &Path) -> Self {
        Self::new(folder_of(file))
    }

    pub fn allowing(mut self, folder: Option<&Path>) -> Self {
        self.allowed.extend(folder.and_then(|folder| folder.canonicalize().ok()));
        self
    }

    /// The file that `written` names, if it exists and may be read.
    pub fn find(&self, written: &str) -> Result<PathBuf, String> {
        if self.allowed.is_empty() {
            return Err(format!("\"{written}\": a model loaded from memory cannot read files"));
        }
        let path = resolve(&self.base, written);
        let real = path.canonicalize().map_err(|_| format!("\"{written}\": no such file"))?;
        if !self.allowed.iter().any(|folder| real.starts_with(folder)) {
            return Err(format!(
                "\"{written}\" lies outside the model's folder; move it there, or allow its \
                 folder with --assets"
            ));
        }
        Ok(path)
    }

    /// The file that `written` names from here, or else from a folder that is allowed.
    #[cfg(feature = "fbx")]
    pub fn search(&self, written: &str) -> Option<PathBuf> {
        let from = |base: &PathBuf| {
            Self { base: base.clone(), allowed: self.allowed.clone() }.find(written).ok()
        };
        [&self.base].into_iter().chain(&self.allowed).filter_map(from).find(|path| path.is_file())
    }

    pub fn read(&self, written: &str) -> Result<Vec<u8>, String> {
        read_regular(&self.find(written)?).map_err(|cause| format!("\"{written}\": {cause}"))
    }
}

/// A file's name without its folder or its last extension.
pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The wanted files down to `depth` folders below `folder`, in order. Links are not followed.
pub(crate) fn under(folder: &Path, depth: usize, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![(folder.to_owned(), depth)]);
    while let Some((folder, depth)) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && depth > 0 => pending.push((entry.path(), depth - 1)),
                Ok(kind) if kind.is_file() && wanted(&entry.path()) => found.push(entry.path()),
                _ => {}
            }
        }
    }
    found.sort();
    found
}
