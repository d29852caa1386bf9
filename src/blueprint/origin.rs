//! Which files a blueprint came from, and where in them each thing was written.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::report::child;
use crate::import::{self, FileSystem, Loaded, files};
use crate::{Diagnostic, Result};

/// Line and column by place, such as `nodes.move.samples[2]`.
pub(super) type Positions = HashMap<String, (usize, usize)>;

/// Where a blueprint came from. It takes no part in comparing blueprints.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub file: Option<PathBuf>,
    /// Where the files that it names are.
    pub files: FileSystem,
    /// The file that it extends, the one which that extends, and so on.
    pub parents: Vec<PathBuf>,
    /// For each place, how many `extends` away it was written, and at which line and column.
    positions: HashMap<String, (usize, (usize, usize))>,
    /// What was wrong with the text. The faulty parts were left out, so that checking can go on.
    pub mistakes: Vec<Diagnostic>,
    /// The keys of the entries left out, which are not to be reported again as unknown.
    pub dropped_keys: HashSet<String>,
    /// For each item left out of each list, how many before it stayed.
    pub dropped_items: HashMap<String, Vec<usize>>,
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Origin {
    pub fn of(file: &Path, files: FileSystem) -> Self {
        Self { file: Some(file.to_owned()), files, ..Self::default() }
    }

    /// Notes the positions in the file that is `depth` times extended, over any at the same places.
    pub(super) fn remember(&mut self, depth: usize, positions: Positions) {
        self.positions.extend(positions.into_iter().map(|(place, at)| (place, (depth, at))));
    }

    /// Drops the positions of the value at `place`, and of all inside it.
    pub(super) fn forget(&mut self, place: &str, value: &Value) {
        self.positions.remove(place);
        for (key, inner) in value.as_object().into_iter().flatten() {
            self.forget(&child(place, key), inner);
        }
        for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
            self.forget(&format!("{place}[{index}]"), inner);
        }
    }

    /// The parent that has `place` or what encloses it, unless the blueprint has it itself, and the
    /// position there.
    fn find(&self, place: &str) -> Option<(Option<&PathBuf>, (usize, usize))> {
        let enclosing = place.rmatch_indices(['.', '[']).map(|(end, _)| &place[..end]);
        let mut places = [place].into_iter().chain(enclosing).chain([""]);
        let &(depth, position) = places.find_map(|place| self.positions.get(place))?;
        Some((depth.checked_sub(1).map(|depth| &self.parents[depth]), position))
    }

    /// The folder of the file in which `place` was written.
    pub fn folder_at(&self, place: &str) -> &Path {
        self.find(place)
            .and_then(|found| found.0)
            .map_or(self.folder(), |own| files::folder_of(own))
    }

    /// Where the blueprint's paths start.
    pub fn folder(&self) -> &Path {
        self.file.as_deref().map_or(Path::new("."), files::folder_of)
    }

    /// The file or folder that the blueprint means by a path.
    pub fn resolve(&self, written: &str) -> PathBuf {
        self.files.resolve(self.folder(), written)
    }

    /// Reads a model other than the blueprint's own.
    pub fn load(&self, written: &str) -> Result<Loaded> {
        import::load_from(&self.files, &self.resolve(written), None)
    }

    /// Gives a diagnostic the file and the line of its place, or of what encloses that.
    pub fn locate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let (parent, position) = self.find(&diagnostic.place).unzip();
        diagnostic.position = diagnostic.position.or(position);
        if diagnostic.file.is_none() {
            diagnostic.file = parent.flatten().or(self.file.as_ref()).cloned();
            // A parent may be right for one model and wrong for another.
            if let (Some(Some(_)), Some(own)) = (parent, &self.file) {
                diagnostic.cause += &format!(" (inherited by {})", own.display());
            }
        }
        diagnostic
    }

    /// A place in the blueprint as it is numbered in the text, counting the items left out.
    pub fn as_written(&self, place: &str) -> String {
        let mut written = String::new();
        let mut rest = place;
        while let Some((list, tail)) = rest.split_once('[') {
            let Some((Ok(index), tail)) =
                tail.split_once(']').map(|(i, t)| (i.parse::<usize>(), t))
            else {
                break;
            };
            written += list;
            let dropped = self.dropped_items.get(&written).map_or(&[][..], Vec::as_slice);
            let index = index + dropped.partition_point(|&kept_before| kept_before <= index);
            written += &format!("[{index}]");
            rest = tail;
        }
        written + rest
    }

    /// Lets `alias` be found where `place` was written.
    pub fn also_at(&mut self, alias: String, place: &str) {
        if let Some(&position) = self.positions.get(place) {
            self.positions.insert(alias, position);
        }
    }
}
