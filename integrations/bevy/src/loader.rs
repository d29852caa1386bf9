//! Loads kinds through Bevy's asset sources.
//!
//! Throng reads synchronously and Bevy does not. So a load runs in rounds: each notes the files and
//! folders that Throng asked for in vain, and those are fetched for the next.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::{AssetReaderError, Reader};
use bevy::asset::{AssetLoader, AssetPath, AssetServerMode, LoadContext, ReadAssetBytesError};
use bevy::prelude::*;
use bevy::tasks::futures_lite::StreamExt;
use throng::blueprint::Source;
use throng::import::{Files, LoadOptions};

use crate::kind::{ThrongKind, on_one_core};

/// A listing goes this many folders down and has at most this many entries, so that a cycle of links ends.
const DEEPEST_FOLDER: usize = 16;
const MOST_ENTRIES: usize = 1 << 18;

#[derive(TypePath)]
pub(crate) struct KindLoader {
    /// A `LoadContext` cannot list folders.
    pub server: AssetServer,
    pub is_drawn: bool,
}

impl AssetLoader for KindLoader {
    type Asset = ThrongKind;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<ThrongKind> {
        let path = text_of(context.path().path());
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let fetched = Arc::new(Fetched::default());
        fetched.store().files.insert(path.clone(), Ok(bytes));
        let options = LoadOptions::default().with_files(fetched.clone());
        let source = loop {
            let source = on_one_core(|| Source::load(&path, &options));
            if !self.fetch_wanted(&fetched, context).await? {
                break source;
            }
        };
        // The kind keeps these `Files`, but asks them for nothing more.
        *fetched.store() = Store::default();
        Ok(ThrongKind::compile(source?, self.is_drawn)?)
    }

    /// A typed load needs no extension, so `toml` and `glb` are left to other loaders.
    fn extensions(&self) -> &[&str] {
        &["throng"]
    }
}

impl KindLoader {
    /// Returns whether it learned anything that could change the load.
    async fn fetch_wanted(&self, fetched: &Fetched, context: &mut LoadContext<'_>) -> Result<bool> {
        let Wanted { files, folders } = std::mem::take(&mut fetched.store().wanted);
        let mut has_news = false;
        for file in files {
            let bytes = read(context, &file).await;
            has_news |= !bytes.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
            fetched.store().files.insert(file, bytes);
        }
        for folder in folders {
            let listed = match beside(context, &folder) {
                Some(folder) => self.list(folder).await?,
                None => Vec::new(),
            };
            has_news |= !listed.is_empty();
            fetched.store().folders.insert(folder, listed);
        }
        Ok(has_news)
    }

    /// The files under a folder. A source that cannot list, such as a web server, has none.
    async fn list(&self, top: AssetPath<'static>) -> Result<Vec<String>> {
        let source = self.server.get_source(top.source())?;
        let reader = match self.server.mode() {
            AssetServerMode::Unprocessed => source.reader(),
            AssetServerMode::Processed => source.processed_reader()?,
        };
        let (mut files, mut entries) = (Vec::new(), 0);
        let mut pending = vec![(top.path().to_owned(), 0)];
        while let Some((folder, depth)) = pending.pop() {
            let Ok(mut paths) = reader.read_directory(&folder).await else { continue };
            while let Some(path) = paths.next().await {
                entries += 1;
                if entries > MOST_ENTRIES {
                    let cause = format!("the folder `{top}` has over {MOST_ENTRIES} entries");
                    return Err(format!("{cause} (give the kind a folder of its own)").into());
                }
                match reader.is_directory(&path).await {
                    Ok(true) if depth < DEEPEST_FOLDER => pending.push((path, depth + 1)),
                    Ok(false) => files.push(text_of(&path)),
                    _ => {}
                }
            }
        }
        Ok(files)
    }
}

/// Reads a file, and has Bevy reload the kind when it changes.
async fn read(context: &mut LoadContext<'_>, path: &str) -> io::Result<Vec<u8>> {
    let outside = || io::Error::new(ErrorKind::PermissionDenied, "it is outside the assets folder");
    let path = beside(context, path).ok_or_else(outside)?;
    context.read_asset_bytes(path).await.map_err(|error| match error {
        ReadAssetBytesError::EmptyPath(_)
        | ReadAssetBytesError::AssetReaderError(AssetReaderError::NotFound(_)) => {
            ErrorKind::NotFound.into()
        }
        ReadAssetBytesError::AssetReaderError(AssetReaderError::Io(error)) => copy_of(&error),
        ReadAssetBytesError::Io { source, .. } => source,
        other => io::Error::other(other.to_string()),
    })
}

/// A path in the source of the file that is loading. None if it leads out of that source, unless the
/// app has allowed that file to.
fn beside(context: &LoadContext, path: &str) -> Option<AssetPath<'static>> {
    let source = context.path().source().clone_owned();
    let path = AssetPath::from_path_buf(PathBuf::from(path)).with_source(source);
    (!path.is_unapproved() || context.path().is_unapproved()).then_some(path)
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

fn copy_of(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), error.to_string())
}

/// What has been fetched for one load.
#[derive(Default)]
struct Fetched(Mutex<Store>);

#[derive(Default)]
struct Store {
    files: HashMap<String, io::Result<Vec<u8>>>,
    folders: HashMap<String, Vec<String>>,
    wanted: Wanted,
}

#[derive(Default)]
struct Wanted {
    files: BTreeSet<String>,
    folders: BTreeSet<String>,
}

impl Fetched {
    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for Fetched {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut store = self.store();
        if let Some(read) = store.files.get(path) {
            return read.as_ref().cloned().map_err(copy_of);
        }
        store.wanted.files.insert(path.to_owned());
        Err(ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let mut store = self.store();
        if let Some(listed) = store.folders.get(folder) {
            return listed.clone();
        }
        store.wanted.folders.insert(folder.to_owned());
        Vec::new()
    }
}
