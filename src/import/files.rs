//! Reads files: only regular ones, and of those that a model names, only ones near it.

use std::io::{self, ErrorKind};
use std::panic::AssertUnwindSafe;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use super::host_files::{Files, HostFiles, normalize};
use crate::error::{Diagnostic, Result};
use crate::limits;

/// The disk, or else a host's [`Files`]. Every read and look-up of a load goes through one.
#[derive(Default)]
pub(crate) struct FileSystem(AssertUnwindSafe<Option<Arc<HostFiles>>>);

impl Clone for FileSystem {
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(self.0.clone()))
    }
}

impl PartialEq for FileSystem {
    fn eq(&self, other: &Self) -> bool {
        let address = |own: &Self| own.host().map(|host| Arc::as_ptr(&host.files).addr());
        address(self) == address(other)
    }
}

impl fmt::Debug for FileSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_disk() { "Disk" } else { "Host" })
    }
}

impl FileSystem {
    pub fn of_host(files: Arc<dyn Files>) -> Self {
        Self(AssertUnwindSafe(Some(Arc::new(HostFiles::new(files)))))
    }

    /// The same files, with nothing remembered of them.
    pub fn fresh(&self) -> Self {
        self.host().map_or_else(Self::default, |host| Self::of_host(Arc::clone(&host.files)))
    }

    fn host(&self) -> Option<&HostFiles> {
        self.0.as_deref()
    }

    pub fn is_disk(&self) -> bool {
        self.0.is_none()
    }

    /// Reads a file that the caller chose.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.read_regular(path).map_err(|cause| Diagnostic::new("", cause).in_file(path).into())
    }

    pub(super) fn read_regular(&self, path: &Path) -> Result<Vec<u8>, String> {
        let explain = |error: &io::Error| match error.kind() {
            ErrorKind::NotFound => "no such file".to_owned(),
            _ => format!("it cannot be read: {error}"),
        };
        let within_limit = |bytes: u64| match bytes > limits::FILE_BYTES as u64 {
            true => Err(format!("it is over the limit of {} MiB a file", limits::FILE_BYTES >> 20)),
            false => Ok(()),
        };
        if let Some(host) = self.host() {
            let read = host.read(path);
            let bytes = (*read).as_ref().map_err(explain)?;
            return within_limit(bytes.len() as u64).map(|()| bytes.clone());
        }
        // Opening a pipe would block, and a device may never end.
        let metadata = fs::metadata(path).map_err(|error| explain(&error))?;
        if !metadata.is_file() {
            return Err("it is not a regular file".into());
        }
        within_limit(metadata.len())?;
        fs::read(path).map_err(|error| explain(&error))
    }

    /// A file's length in bytes, or 0 if it cannot be read.
    pub fn size(&self, path: &Path) -> usize {
        match self.host() {
            Some(host) => (*host.read(path)).as_ref().map_or(0, Vec::len),
            None => path.metadata().map_or(0, |metadata| metadata.len() as usize),
        }
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.host().map_or_else(|| path.is_dir(), |host| !host.list(path).is_empty())
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.host().map_or_else(|| path.exists(), |host| self.is_folder(path) || host.is_file(path))
    }

    /// The one name of a file or folder, with links resolved. On disk it must exist.
    pub fn real(&self, path: &Path) -> Option<PathBuf> {
        if self.is_disk() { path.canonicalize().ok() } else { Some(normalize(path).into()) }
    }

    /// `base` joined with a path as someone wrote it, perhaps on Windows: with backslashes, or in
    /// another case than the file has.
    pub fn resolve(&self, base: &Path, written: &str) -> PathBuf {
        let written = PathBuf::from(written.replace('\\', "/"));
        let base = if base == Path::new(".") { Path::new("") } else { base };
        let exact = base.join(&written);
        if let Some(host) = self.host() {
            // Asking whether a file exists reads it, so the listing comes first.
            return host.in_any_case(base, &exact).unwrap_or_else(|| normalize(&exact).into());
        }
        if exact.exists() {
            return exact;
        }
        let step = |folder: PathBuf, part: Component| {
            let next = folder.join(part);
            if next.exists() { Some(next) } else { only_match(&folder, part) }
        };
        written.components().try_fold(base.to_owned(), step).unwrap_or(exact)
    }

    /// The wanted files down to `depth` folders below `folder`, in order. Links are not followed.
    pub fn under(
        &self,
        folder: &Path,
        depth: usize,
        wanted: impl Fn(&Path) -> bool,
    ) -> Vec<PathBuf> {
        let mut found = match self.host() {
            Some(host) => {
                let listed = host.list(folder);
                let near = listed.iter().filter(|path| path.iter().count() <= depth + 1);
                let whole = near.map(|path| PathBuf::from(normalize(&folder.join(path))));
                whole.filter(|path| wanted(path)).collect()
            }
            None => walk(folder, depth, wanted),
        };
        found.sort();
        found.dedup();
        found
    }
}

fn walk(folder: &Path, depth: usize, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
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
    found
}

fn only_match(folder: &Path, name: Component) -> Option<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let entries = fs::read_dir(folder).ok()?.flatten();
    let mut matches = entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name));
    matches.next().filter(|_| matches.next().is_none()).map(|entry| entry.path())
}

/// The folder that holds `file`.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The way down from `folder` to `path`, if it lies there. Both must be [real](FileSystem::real).
pub(super) fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let goes_down =
        |rest: &&Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
    path.strip_prefix(folder).ok().filter(goes_down)
}

/// Where the paths in a file start, and how far they may reach.
#[derive(Clone, Default)]
pub(super) struct Folder {
    pub files: FileSystem,
    base: PathBuf,
    /// With links resolved. Empty for an input that came from memory.
    allowed: Vec<PathBuf>,
}

impl Folder {
    /// Refuses every path.
    pub fn none() -> Self {
        Self::default()
    }

    pub fn new(files: &FileSystem, base: &Path) -> Self {
        Self { files: files.clone(), base: base.to_owned(), allowed: Vec::new() }
            .allowing(Some(base))
    }

    pub fn allowing(mut self, folder: Option<&Path>) -> Self {
        self.allowed.extend(folder.and_then(|folder| self.files.real(folder)));
        self
    }

    /// The file that `written` names, if it exists and may be read.
    pub fn find(&self, written: &str) -> Result<PathBuf, String> {
        if self.allowed.is_empty() {
            return Err(format!("\"{written}\": a model loaded from memory cannot read files"));
        }
        let missing = || format!("\"{written}\": no such file");
        let path = self.files.resolve(&self.base, written);
        let real = self.files.real(&path).ok_or_else(missing)?;
        if !self.allowed.iter().any(|folder| below(&real, folder).is_some()) {
            return Err(format!(
                "\"{written}\" lies outside the model's folder; move it there, or allow its \
                 folder with --assets"
            ));
        }
        // A host is asked only for what may be read.
        if self.files.exists(&path) { Ok(path) } else { Err(missing()) }
    }

    /// The file that `written` names from here, or else from a folder that is allowed.
    #[cfg(feature = "fbx")]
    pub fn search(&self, written: &str) -> Option<PathBuf> {
        let from = |base: &PathBuf| Self { base: base.clone(), ..self.clone() }.find(written).ok();
        let is_file = |path: &PathBuf| {
            self.files.host().map_or_else(|| path.is_file(), |host| host.is_file(path))
        };
        [&self.base].into_iter().chain(&self.allowed).filter_map(from).find(is_file)
    }

    pub fn read(&self, written: &str) -> Result<Vec<u8>, String> {
        let read = self.files.read_regular(&self.find(written)?);
        read.map_err(|cause| format!("\"{written}\": {cause}"))
    }
}

/// A file's name without its folder or its last extension.
pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
