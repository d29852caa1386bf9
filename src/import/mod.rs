//! Reads model files into [`Model`]s: glTF, GLB and VRM.
//!
//! Nothing in a file is trusted. What loads has passed [`Model`]'s checks, and what does not is
//! refused with the file, the part and the cause.
//!
//! ```no_run
//! let loaded = throng::import::load("knight.glb")?;
//! for warning in &loaded.warnings {
//!     eprintln!("warning: {warning}");
//! }
//! println!("{} clips", loaded.model.animations.len());
//! # Ok::<(), throng::Error>(())
//! ```

mod budget;
pub(crate) mod files;
mod gltf;
mod picture;
mod text;

use std::path::Path;

use crate::asset::Model;
use crate::error::{Diagnostic, Error, Result};
use files::Folder;
pub use text::read_text;

/// A model that has passed its checks, and what was odd about its file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// In the file's own units and numbering.
    pub model: Model,
    /// What was left out or mended.
    pub warnings: Vec<Diagnostic>,
}

impl Loaded {
    fn checked(mut self) -> Result<Self> {
        self.model.check()?;
        self.warnings.dedup();
        Ok(self)
    }

    fn in_file(mut self, file: &Path) -> Self {
        self.warnings = self.warnings.into_iter().map(|found| found.in_file(file)).collect();
        self
    }
}

/// Loads a model file. The files it refers to must lie under its own folder.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    let path = path.as_ref();
    naming(path, files::read(path).and_then(|bytes| gltf::import(&bytes, &Folder::around(path))))
}

/// Loads a GLB, VRM or self-contained glTF from memory. Messages call it `name`.
pub fn from_glb(bytes: &[u8], name: impl AsRef<Path>) -> Result<Loaded> {
    naming(name.as_ref(), gltf::import(bytes, &Folder::none()))
}

/// Checks what an importer made, and names `file` in every message about it.
fn naming(file: &Path, imported: Result<Loaded>) -> Result<Loaded> {
    match imported.and_then(Loaded::checked) {
        Ok(loaded) => Ok(loaded.in_file(file)),
        Err(error) => Err(error.in_file(file)),
    }
}

fn fault(place: impl Into<String>, cause: impl Into<String>) -> Error {
    Diagnostic::new(place, cause).into()
}

const FBX_TO_GLB: &str = "convert it to .glb: in Blender, File > Import > FBX, then File > Export > \
                          glTF 2.0; or run `FBX2glTF --binary` on it";
