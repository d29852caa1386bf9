//! A blueprint file that is open for editing.
//!
//! The text is what is kept, undone and saved. An edited [`Blueprint`] is compared with the one
//! that the text spells, and only what differs is spliced in, so comments, order, line ends and
//! encoding all stay.

mod difference;
mod format;
mod outline;
mod splice;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use crate::blueprint::Blueprint;
use crate::support::{Encoding, unix_lines};

use crate::inspector::failure::{Failure, Outcome};
use crate::support::files;

pub struct Document {
    path: PathBuf,
    encoding: Encoding,
    /// What the file held when it was last read or written.
    saved: String,
    text: String,
    blueprint: Blueprint,
    earlier: Vec<String>,
    later: Vec<String>,
}

impl Document {
    pub fn open(path: &Path) -> Outcome<Self> {
        let bytes = fs::read(path).map_err(|cause| Failure::file(path, cause))?;
        let (text, encoding) =
            Encoding::decode(&bytes).map_err(|cause| Failure::file(path, cause))?;
        let text = text.into_owned();
        Ok(Self {
            blueprint: Blueprint::parse(&unix_lines(&text), path)?,
            path: path.to_owned(),
            encoding,
            saved: text.clone(),
            text,
            earlier: Vec::new(),
            later: Vec::new(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.text != self.saved
    }

    /// Whether something else has changed or removed the file.
    pub fn is_outdated(&self) -> bool {
        !fs::read(&self.path).is_ok_and(|bytes| bytes == self.encoding.encode(&self.saved))
    }

    /// Makes the text say what `edited` does, as one step to undo.
    pub fn edit(&mut self, edited: &Blueprint) -> Outcome {
        let (text, blueprint) = self.rewritten(edited).map_err(|cause| {
            Failure::file(&self.path, format_args!("that edit cannot be written: {cause}"))
        })?;
        if text != self.text {
            self.earlier.push(std::mem::replace(&mut self.text, text));
            self.later.clear();
            self.blueprint = blueprint;
        }
        Ok(())
    }

    fn rewritten(&self, edited: &Blueprint) -> Result<(String, Blueprint), Box<dyn Error>> {
        let (old, new) = (serde_json::to_value(&self.blueprint)?, serde_json::to_value(edited)?);
        let written = toml::Value::Table(toml::from_str(&unix_lines(&self.text))?);
        let mut text = self.text.clone();
        for (path, change) in difference::changes(&old, &new, &written) {
            splice::apply(&mut text, &path, &change)?;
        }
        let blueprint = Blueprint::parse(&unix_lines(&text), &self.path)?;
        match serde_json::to_value(&blueprint)? == new {
            true => Ok((text, blueprint)),
            false => Err("the text would say something else; make it in a text editor".into()),
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.later.is_empty()
    }

    pub fn undo(&mut self) -> Outcome {
        let Some(text) = self.earlier.pop() else { return Ok(()) };
        self.later.push(std::mem::replace(&mut self.text, text));
        self.read_text()
    }

    pub fn redo(&mut self) -> Outcome {
        let Some(text) = self.later.pop() else { return Ok(()) };
        self.earlier.push(std::mem::replace(&mut self.text, text));
        self.read_text()
    }

    fn read_text(&mut self) -> Outcome {
        self.blueprint = Blueprint::parse(&unix_lines(&self.text), &self.path)?;
        Ok(())
    }

    /// Writes the file, unless something else has changed it.
    pub fn save(&mut self) -> Outcome {
        let [saved, text] = [&self.saved, &self.text].map(|text| self.encoding.encode(text));
        match files::replace_unchanged(&self.path, &saved, &text) {
            Ok(true) => self.saved.clone_from(&self.text),
            Ok(false) => {
                return Err(Failure::file(&self.path, "not saved: something else has changed it"));
            }
            Err(cause) => {
                return Err(Failure::file(&self.path, format_args!("not saved: {cause}")));
            }
        }
        Ok(())
    }

    /// Writes the text to a new file beside its own, and says which.
    pub fn save_aside(&self) -> Outcome<PathBuf> {
        let mut names =
            (1..).map(|number| self.path.with_extension(format!("edited{number}.toml")));
        let path = names.find(|path| !path.exists()).unwrap_or_default();
        files::create(&path, &self.encoding.encode(&self.text))
            .map_err(|cause| Failure::file(&path, cause))?;
        Ok(path)
    }
}
