//! Notices when a kind's files change, and reads them again off the window's thread.
//!
//! It compares sizes and times a few times a second. Unlike notifications, that works on any file
//! system, and whether an editor writes a file in place, renames a new one over it, or follows a link.

use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use indexmap::IndexMap;
use throng::blueprint::Source;
use throng::{Error, Result};

use crate::source;

/// Seconds between checks. A file must stay unchanged this long, so that it is not read half written.
const INTERVAL: f32 = 0.2;

type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

#[derive(Default)]
pub struct Watch {
    /// The source itself first.
    files: IndexMap<PathBuf, Stamp>,
    since_look: f32,
    has_changed: bool,
    reading: Option<JoinHandle<Result<Source>>>,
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

    pub fn is_busy(&self) -> bool {
        self.has_changed || self.reading.is_some()
    }

    /// Gives what the files hold, once they have changed and been read.
    pub fn poll(&mut self, elapsed: f32) -> Option<Result<Source>> {
        if let Some(reading) = self.reading.take_if(|reading| reading.is_finished()) {
            return Some(reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        self.since_look += elapsed;
        if self.since_look < INTERVAL || self.reading.is_some() {
            return None;
        }
        self.since_look = 0.0;
        let before = self.files.clone();
        self.files.iter_mut().for_each(|(path, known)| *known = stamp(path));
        if self.files != before {
            self.has_changed = true;
        } else if std::mem::take(&mut self.has_changed) {
            let path = self.files.first()?.0.clone();
            self.reading = Some(thread::spawn(move || Source::load(path, &source::options())));
        }
        None
    }
}
