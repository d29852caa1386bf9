//! A blueprint that is open for editing, with the files that it extends.
//!
//! The text is what is kept, undone and saved. An edited [`Blueprint`] is compared with the one
//! that the texts spell, and only what differs is spliced in, so comments, order, line ends and
//! encoding all stay.

mod difference;
mod format;
mod inheritance;
mod outline;
mod splice;
#[cfg(test)]
mod tests;
mod text_file;

use std::cell::RefCell;
use std::error::Error;
use std::path::{Path, PathBuf};

pub use inheritance::{Inheritance, Override};
pub use outline::Step;

use crate::blueprint::{Blueprint, extends};
use crate::import::FileSystem;
use crate::inspector::failure::{Failure, Outcome};
use crate::support::unix_lines;
use inheritance::Routed;
use splice::Change;
use text_file::TextFile;

/// The other texts of some files, each with its file's index.
type Revision = Vec<(usize, String)>;

pub struct Document {
    contents: Contents,
    earlier: Vec<Revision>,
    later: Vec<Revision>,
}

/// A file that has been written.
pub struct Saved {
    pub path: PathBuf,
    /// Whether nothing changed in it but where boxes and cards are.
    pub only_moves_boxes: bool,
}

/// Texts, and what they spell.
#[derive(Clone)]
struct Contents {
    /// The blueprint's own, then each that it has extended since it was opened.
    files: Vec<TextFile>,
    /// The index of the file at each depth.
    chain: Vec<usize>,
    blueprint: Blueprint,
    inheritance: Inheritance,
}

impl Contents {
    /// Opens whatever else the first of `files` extends.
    fn read(files: Vec<TextFile>, target: usize) -> crate::Result<Self> {
        let (path, text) = (files[0].path.clone(), unix_lines(&files[0].text).to_string());
        let (files, chain) = (RefCell::new(files), RefCell::new(vec![0]));
        let read_text = |path: &Path| {
            let mut files = files.borrow_mut();
            let index = files.iter().position(|file| file.path == path).unwrap_or(files.len());
            if index == files.len() {
                files.push(TextFile::open(path)?);
            }
            chain.borrow_mut().push(index);
            Ok(unix_lines(&files[index].text).to_string())
        };
        let blueprint =
            Blueprint::parse_what_fits(&text, &path, FileSystem::default(), &read_text)?;
        if !blueprint.origin.mistakes.is_empty() {
            return Err(crate::Error::Input(blueprint.origin.mistakes));
        }
        let (files, chain) = (files.into_inner(), chain.into_inner());
        let named = |&index: &usize| {
            let file: &TextFile = &files[index];
            let shown = file.path.strip_prefix(blueprint.origin.folder()).unwrap_or(&file.path);
            Ok((shown.display().to_string(), file.values()?))
        };
        let inheritance = Inheritance {
            files: chain.iter().map(named).collect::<crate::Result<_>>()?,
            target: target.min(chain.len() - 1),
        };
        Ok(Self { files, chain, blueprint, inheritance })
    }

    /// Leaves `blueprint` and `chain` as they were.
    fn apply(&mut self, (depth, path, change): Routed) -> Result<(), Box<dyn Error>> {
        let file = &mut self.files[self.chain[depth]];
        splice::apply(&mut file.text, &path, &change)?;
        self.inheritance.files[depth].1 = file.values()?;
        Ok(())
    }

    fn says(&self, edited: &Blueprint) -> serde_json::Result<bool> {
        let mut own = self.blueprint.clone();
        if self.inheritance.has_parents() {
            // A parent may still have a place for a box that has gone.
            own.layout.clone_from(&edited.layout);
        }
        Ok(serde_json::to_value(own)? == serde_json::to_value(edited)?)
    }

    fn read_again(self) -> crate::Result<Self> {
        Self::read(self.files, self.inheritance.target)
    }
}

impl Document {
    pub fn open(path: &Path) -> Outcome<Self> {
        let contents = Contents::read(vec![TextFile::open(path)?], 0)?;
        Ok(Self { contents, earlier: Vec::new(), later: Vec::new() })
    }

    pub fn path(&self) -> &Path {
        &self.contents.files[0].path
    }

    pub fn blueprint(&self) -> &Blueprint {
        &self.contents.blueprint
    }

    pub fn inheritance(&self) -> &Inheritance {
        &self.contents.inheritance
    }

    /// Sends later edits to the file at this depth.
    pub fn set_target(&mut self, depth: usize) {
        self.contents.inheritance.target = depth.min(self.contents.chain.len() - 1);
    }

    fn unsaved(&self) -> impl Iterator<Item = &TextFile> {
        self.contents.files.iter().filter(|file| file.has_unsaved_edits())
    }

    pub fn has_unsaved_edits(&self) -> bool {
        self.unsaved().next().is_some()
    }

    /// Whether the unsaved edits change nothing but where boxes and cards are.
    pub fn only_moves_boxes(&self) -> bool {
        self.unsaved().all(TextFile::only_moves_boxes)
    }

    /// Whether something else has changed or removed any of its files.
    pub fn is_outdated(&self) -> bool {
        self.contents.files.iter().any(TextFile::is_outdated)
    }

    /// A file that something else has changed under unsaved edits.
    pub fn overtaken(&self) -> Option<&Path> {
        self.unsaved().find(|file| file.is_outdated()).map(|file| &*file.path)
    }

    /// Reads again each changed file that has no unsaved edits. Earlier edits of those files can
    /// then no longer be undone, since that would undo the change too.
    pub fn catch_up(&mut self) -> Outcome {
        let (mut contents, mut changed) = (self.contents.clone(), Vec::new());
        for (index, file) in contents.files.iter_mut().enumerate() {
            if !file.has_unsaved_edits() && file.is_outdated() {
                *file = TextFile::open(&file.path)?;
                changed.push(index);
            }
        }
        self.contents = contents.read_again()?;
        for revisions in [&mut self.earlier, &mut self.later] {
            let is_stale =
                |revision: &Revision| revision.iter().any(|own| changed.contains(&own.0));
            revisions.drain(..revisions.iter().rposition(is_stale).map_or(0, |last| last + 1));
        }
        Ok(())
    }

    /// Makes the texts say what `edited` does, as one step to undo.
    pub fn edit(&mut self, edited: &Blueprint) -> Outcome {
        self.revise(|mut contents| {
            let (old, new) =
                (serde_json::to_value(&contents.blueprint)?, serde_json::to_value(edited)?);
            let mut removals = Vec::new();
            for (path, change) in difference::changes(&old, &new, &contents.inheritance.merged()) {
                for routed in contents.inheritance.route(path, change)? {
                    if let (depth, path, Change::Remove) = &routed {
                        removals.push((*depth, path.clone()));
                    }
                    contents.apply(routed)?;
                }
            }
            let mut contents = contents.read_again()?;
            if contents.says(edited)? {
                return Ok(contents);
            }
            for (depth, path) in removals {
                if let Some(refill) = contents.inheritance.refill(depth, &path) {
                    contents.apply(refill)?;
                }
            }
            let contents = contents.read_again()?;
            match contents.says(edited)? {
                true => Ok(contents),
                false => Err("the text would say something else; make it in a text editor".into()),
            }
        })
    }

    /// Takes an override out, so that its value is inherited again.
    pub fn revert(&mut self, path: &[Step]) -> Outcome {
        self.revise(|mut contents| {
            if let Some(routed) = contents.inheritance.revert(path) {
                contents.apply(routed)?;
            }
            Ok(contents.read_again()?)
        })
    }

    /// Makes the blueprint extend another file, or with an empty path, none.
    pub fn extend(&mut self, parent: &str) -> Outcome {
        self.revise(|mut contents| {
            let change = match contents.inheritance.extends() {
                _ if parent.is_empty() => Change::Remove,
                "" => Change::Insert(parent.into()),
                _ => Change::Replace(parent.into()),
            };
            contents.apply((0, vec![Step::Key(extends::KEY.into())], change))?;
            Ok(contents.read_again()?)
        })
    }

    fn revise(
        &mut self,
        revise: impl FnOnce(Contents) -> Result<Contents, Box<dyn Error>>,
    ) -> Outcome {
        let revised = revise(self.contents.clone()).map_err(|cause| {
            Failure::file(self.path(), format_args!("that edit cannot be written: {cause}"))
        })?;
        let undo = self.replace(revised);
        if !undo.is_empty() {
            self.earlier.push(undo);
            self.later.clear();
        }
        Ok(())
    }

    /// Gives the revision that leads back.
    fn replace(&mut self, contents: Contents) -> Revision {
        let old = std::mem::replace(&mut self.contents, contents).files.into_iter().enumerate();
        let changed = old.filter(|(index, old)| old.text != self.contents.files[*index].text);
        changed.map(|(index, old)| (index, old.text)).collect()
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.later.is_empty()
    }

    pub fn undo(&mut self) -> Outcome {
        let Some(revision) = self.earlier.pop() else { return Ok(()) };
        self.go_to(revision).map(|back| self.later.push(back))
    }

    pub fn redo(&mut self) -> Outcome {
        let Some(revision) = self.later.pop() else { return Ok(()) };
        self.go_to(revision).map(|back| self.earlier.push(back))
    }

    fn go_to(&mut self, revision: Revision) -> Outcome<Revision> {
        let mut contents = self.contents.clone();
        revision.into_iter().for_each(|(index, text)| contents.files[index].text = text);
        Ok(self.replace(contents.read_again()?))
    }

    /// Writes each edited file, and lists it in `saved`. If something else has changed one of them,
    /// none is written.
    pub fn save(&mut self, saved: &mut Vec<Saved>) -> Outcome {
        self.unsaved().try_for_each(TextFile::check_saving)?;
        for file in self.contents.files.iter_mut().rev().filter(|file| file.has_unsaved_edits()) {
            let only_moves_boxes = file.only_moves_boxes();
            file.save()?;
            saved.push(Saved { path: file.path.clone(), only_moves_boxes });
        }
        Ok(())
    }

    /// Writes each edited text to a new file beside its own, and says which, or why not.
    pub fn save_aside(&self) -> Vec<Outcome<PathBuf>> {
        self.unsaved().map(|file| Ok(file.save_aside()?)).collect()
    }
}
