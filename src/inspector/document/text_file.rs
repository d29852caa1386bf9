//! One file of a document: its text, and what the disk is known to hold.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Result;
use crate::support::files::{self, error_in};
use crate::support::{Encoding, unix_lines};

#[derive(Clone)]
pub struct TextFile {
    pub path: PathBuf,
    pub text: String,
    /// What the file held when it was last read or written.
    saved: String,
    encoding: Encoding,
}

impl TextFile {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).map_err(|cause| error_in(path, cause))?;
        let (text, encoding) = Encoding::decode(&bytes).map_err(|cause| error_in(path, cause))?;
        let text = text.into_owned();
        Ok(Self { path: path.to_owned(), saved: text.clone(), text, encoding })
    }

    /// What the text spells, with no defaults and nothing inherited.
    pub fn values(&self) -> Result<Value> {
        toml::from_str(&unix_lines(&self.text)).map_err(|cause| error_in(&self.path, cause))
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.text != self.saved
    }

    /// Whether the unsaved edits change nothing but where boxes and cards are.
    pub fn only_moves_boxes(&self) -> bool {
        let [saved, edited] = [&self.saved, &self.text].map(|text| {
            let mut table: toml::Table = toml::from_str(&unix_lines(text)).ok()?;
            table.remove("layout");
            Some(table)
        });
        saved == edited
    }

    /// Whether something else has changed or removed the file.
    pub fn is_outdated(&self) -> bool {
        !fs::read(&self.path).is_ok_and(|bytes| bytes == self.encoding.encode(&self.saved))
    }

    /// Fails where [`save`](Self::save) plainly would.
    pub fn check_saving(&self) -> Result<()> {
        if self.is_outdated() {
            return Err(self.not_saved(OVERTAKEN));
        }
        match fs::metadata(&self.path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            true => Err(self.not_saved("it is read-only")),
            false => Ok(()),
        }
    }

    /// Writes the file, unless something else has changed it.
    pub fn save(&mut self) -> Result<()> {
        let [saved, text] = [&self.saved, &self.text].map(|text| self.encoding.encode(text));
        match files::replace_unchanged(&self.path, &saved, &text) {
            Ok(true) => self.saved.clone_from(&self.text),
            Ok(false) => return Err(self.not_saved(OVERTAKEN)),
            Err(cause) => return Err(self.not_saved(cause)),
        }
        Ok(())
    }

    fn not_saved(&self, cause: impl std::fmt::Display) -> crate::Error {
        error_in(&self.path, format_args!("not saved: {cause}"))
    }

    /// Writes the text to a new file beside its own, and says which.
    pub fn save_aside(&self) -> Result<PathBuf> {
        let mut names =
            (1..).map(|number| self.path.with_extension(format!("edited{number}.toml")));
        let path = names.find(|path| !path.exists()).unwrap_or_default();
        files::create(&path, &self.encoding.encode(&self.text))
            .map_err(|cause| error_in(&path, cause))?;
        Ok(path)
    }
}

const OVERTAKEN: &str = "something else has changed it";
