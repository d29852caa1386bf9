//! Files that a host supplies in place of the file system.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

/// Where a host keeps its files, such as an archive. [`LoadOptions::with_files`](super::LoadOptions::with_files)
/// has every blueprint, model, buffer, texture and clip read from it.
///
/// Paths continue from the one that the host asked to load. They have `/` between their parts, and
/// no `.` or inner `..`. One starts with `..` or `/` only if the host's own path or a blueprint
/// leads there: what a model names stays under its folder, as it does on disk.
///
/// ```
/// use std::{io, sync::Arc};
/// use throng::import::{Files, LoadOptions};
///
/// struct Archive;
///
/// impl Files for Archive {
///     fn read(&self, path: &str) -> io::Result<Vec<u8>> {
///         match path {
///             "art/grunt.toml" => Ok(b"format = 1\nmodel = 'grunt.glb'".into()),
///             _ => Err(io::ErrorKind::NotFound.into()),
///         }
///     }
/// }
///
/// let options = LoadOptions::default().with_files(Arc::new(Archive));
/// let error = throng::blueprint::Source::load("art/grunt.toml", &options).unwrap_err();
/// assert!(error.to_string().contains("no such file: art/grunt.glb"));
/// ```
pub trait Files: Send + Sync {
    /// A file's bytes. Loading also asks for files that may not exist, which give
    /// [`NotFound`](io::ErrorKind::NotFound).
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The whole path of every file under `folder`, at any depth. The top folder is `""`.
    ///
    /// Only folders of clips, blocky models, and names in the wrong case need it. By default there
    /// are no folders.
    fn list(&self, folder: &str) -> Vec<String> {
        let _ = folder;
        Vec::new()
    }
}

/// [`Files`] that are in memory. It notes those that it lacks, so a host that reads asynchronously
/// can fetch them and load again.
///
/// ```
/// use std::sync::Arc;
/// use throng::blueprint::Source;
/// use throng::import::{LoadOptions, MemoryFiles};
///
/// # async fn fetch(path: &str) -> Option<Vec<u8>> { None }
/// async fn load(path: &str) -> throng::Result<Source> {
///     let files = Arc::new(MemoryFiles::new());
///     let options = LoadOptions::default().with_files(files.clone());
///     loop {
///         let source = Source::load(path, &options);
///         let missing = files.take_missing();
///         if missing.is_empty() {
///             return source;
///         }
///         for path in missing {
///             if let Some(bytes) = fetch(&path).await {
///                 files.insert(&path, bytes);
///             }
///         }
///     }
/// }
/// ```
#[derive(Debug, Default)]
pub struct MemoryFiles {
    files: Mutex<BTreeMap<String, Vec<u8>>>,
    /// Each path that was lacking, with whether the host has been told.
    missing: Mutex<IndexMap<String, bool>>,
}

impl MemoryFiles {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or replaces it.
    pub fn insert(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        lock(&self.files).insert(normalize(Path::new(path)), bytes.into());
    }

    /// The files that were asked for and are not here. Each is given only once, so a host that
    /// cannot get one leaves it out, and the next load reports it.
    pub fn take_missing(&self) -> Vec<String> {
        let (files, mut missing) = (lock(&self.files), lock(&self.missing));
        let untold = missing.iter_mut().filter(|(path, _)| !files.contains_key(*path));
        let tell = |(path, is_told): (&String, _)| {
            (!std::mem::replace(is_told, true)).then(|| path.clone())
        };
        untold.filter_map(tell).collect()
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let found = lock(&self.files).get(path).cloned();
        found.ok_or_else(|| {
            lock(&self.missing).entry(path.to_owned()).or_insert(false);
            io::ErrorKind::NotFound.into()
        })
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let is_under = |path: &&String| *path != folder && Path::new(path).starts_with(folder);
        lock(&self.files).keys().filter(is_under).cloned().collect()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A path as [`Files`] are given it.
pub(super) fn normalize(path: &Path) -> String {
    let (text, mut parts) = (path.to_string_lossy(), Vec::new());
    let is_absolute = text.starts_with(['/', '\\']);
    for part in text.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => _ = parts.pop(),
            ".." if is_absolute => {}
            _ => parts.push(part),
        }
    }
    [if is_absolute { "/" } else { "" }, &parts.join("/")].concat()
}

/// A host's files during one load, which asks the host for each only once.
pub(super) struct HostFiles {
    pub files: Arc<dyn Files>,
    read: Mutex<HashMap<String, Arc<io::Result<Vec<u8>>>>>,
    listed: Mutex<HashMap<String, Arc<[PathBuf]>>>,
}

impl HostFiles {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self { files, read: Mutex::default(), listed: Mutex::default() }
    }

    pub fn read(&self, path: &Path) -> Arc<io::Result<Vec<u8>>> {
        let ask = |path: &String| Arc::new(self.files.read(path));
        Arc::clone(lock(&self.read).entry(normalize(path)).or_insert_with_key(ask))
    }

    /// Whether there is a file, even one that cannot be read.
    pub fn is_file(&self, path: &Path) -> bool {
        use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
        let is_absent =
            |error: &io::Error| [NotFound, IsADirectory, NotADirectory].contains(&error.kind());
        !(*self.read(path)).as_ref().is_err_and(is_absent)
    }

    /// The files under a folder, as paths that start from it.
    pub fn list(&self, folder: &Path) -> Arc<[PathBuf]> {
        let ask = |folder: &String| {
            let below = |path: String| {
                let path = PathBuf::from(normalize(Path::new(&path)));
                super::files::below(&path, Path::new(folder))
                    .filter(|rest| *rest != "")
                    .map(Path::to_owned)
            };
            self.files.list(folder).into_iter().filter_map(below).collect()
        };
        Arc::clone(lock(&self.listed).entry(normalize(folder)).or_insert_with_key(ask))
    }

    /// The one file or folder that is `path` but for the case of its parts below `base`.
    pub fn in_any_case(&self, base: &Path, path: &Path) -> Option<PathBuf> {
        let [base, path] = [base, path].map(|own| PathBuf::from(normalize(own)));
        let (top, rest) =
            base.ancestors().find_map(|top| Some((top, super::files::below(&path, top)?)))?;
        let (listed, rest) = (self.list(top), rest.to_str()?);
        let starts = listed.iter().filter_map(|file| file.to_str()?.split_at_checked(rest.len()));
        let whole_parts = starts.filter(|(_, after)| after.is_empty() || after.starts_with('/'));
        let mut matches =
            whole_parts.map(|own| own.0).filter(|start| start.eq_ignore_ascii_case(rest));
        let first = matches.next()?;
        matches.all(|other| other == first).then(|| normalize(&top.join(first)).into())
    }
}
