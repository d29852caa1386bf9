//! Notices when a kind's files change, and reads them again off the game's thread.
//!
//! It compares sizes and times a few times a second. Unlike notifications, that works on any file
//! system, and whether an editor writes a file in place, renames a new one over it, or follows a link.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::IndexMap;

use super::job::Job;
use crate::blueprint::Source;
use crate::crowd::Recompiled;
use crate::import::LoadOptions;
use crate::{Crowd, Error, Kind, Result};

/// Seconds between checks. A file must stay unchanged this long, so that it is not read half written.
const INTERVAL: f32 = 0.2;

pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// What a kind's files hold.
pub struct Reading {
    /// All that were read, unless reading failed.
    pub files: Option<Vec<PathBuf>>,
    pub compiled: Result<Recompiled>,
}

impl Reading {
    pub fn start(
        crowd: &Crowd,
        kind: Kind,
        path: PathBuf,
        options: &LoadOptions,
    ) -> Option<Job<Self>> {
        let (recompile, options) = (crowd.recompiler(kind).ok()?, options.clone());
        Some(Job::start(move || {
            let source = Source::load(path, &options);
            let files = source.as_ref().ok().map(|source| source.files.clone());
            Self { files, compiled: source.and_then(recompile) }
        }))
    }
}

#[derive(Default)]
pub struct Watch {
    /// The source itself first.
    files: IndexMap<PathBuf, Stamp>,
    since_look: f32,
    has_changed: bool,
    reading: Option<Job<Reading>>,
    /// Why the files as they are now have not been loaded.
    pub problem: Option<String>,
}

impl Watch {
    pub fn new(files: &[PathBuf]) -> Self {
        let mut watch = Self::default();
        watch.follow(files);
        watch
    }

    /// Watches these files from now on. A change to one since it was last looked at still counts.
    pub fn follow(&mut self, files: &[PathBuf]) {
        let known = |path: &PathBuf| self.files.get(path).copied().unwrap_or_else(|| stamp(path));
        self.files = files.iter().map(|path| (path.clone(), known(path))).collect();
    }

    /// Also watches the files that an error names, and their folders, where a missing file may
    /// appear.
    pub fn await_mend(&mut self, error: &Error) {
        let Error::Input(mistakes) = error else { return };
        for file in mistakes.iter().filter_map(|mistake| mistake.file.clone()) {
            for path in [Path::new(".").join(file.with_file_name("")), file] {
                self.files.entry(path).or_insert_with_key(|path| stamp(path));
            }
        }
    }

    /// Reads a source that has just been written in full, with no wait.
    pub fn read_now(&mut self, path: PathBuf) {
        self.files.shift_insert(0, path.clone(), stamp(&path));
        (self.has_changed, self.since_look) = (true, INTERVAL);
    }

    /// Takes a file as it is now for unchanged, by whichever path it is watched.
    pub fn overlook(&mut self, path: &Path) {
        let Ok(real) = path.canonicalize() else { return };
        for (path, known) in &mut self.files {
            if path.canonicalize().is_ok_and(|own| own == real) {
                *known = stamp(path);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.has_changed || self.reading.is_some()
    }

    /// Gives what the files hold, once they have changed and been read.
    pub fn poll(
        &mut self,
        elapsed: f32,
        read: impl FnOnce(PathBuf) -> Option<Job<Reading>>,
    ) -> Option<Reading> {
        if let Some(reading) = Job::take_finished(&mut self.reading) {
            return Some(reading);
        }
        self.since_look += elapsed.max(0.0);
        if self.since_look < INTERVAL || self.reading.is_some() {
            return None;
        }
        self.since_look = 0.0;
        let before = self.files.clone();
        self.files.iter_mut().for_each(|(path, known)| *known = stamp(path));
        if self.files != before {
            self.has_changed = true;
        } else if std::mem::take(&mut self.has_changed) {
            self.reading = read(self.files.first()?.0.clone());
        }
        None
    }
}
