//! Reads model files into [`Model`]s: glTF, GLB, VRM, FBX, BVH, `.blockymodel` and server model
//! JSON. FBX needs the feature `fbx`.
//!
//! Nothing in a file is trusted. What loads has passed [`Model`]'s checks, and what does not is
//! refused with the file, the part and the cause.
//!
//! ```no_run
//! use throng::import::{self, LoadOptions};
//!
//! let loaded = import::load("knight.glb", &LoadOptions::default())?;
//! for warning in &loaded.warnings {
//!     eprintln!("warning: {warning}");
//! }
//! println!("{} clips", loaded.model.animations.len());
//! # Ok::<(), throng::Error>(())
//! ```

pub(crate) mod analysis;
mod blocky;
mod budget;
mod bvh;
pub(crate) mod encoding;
#[cfg(feature = "fbx")]
mod fbx;
pub(crate) mod files;
mod gltf;
mod host_files;
pub(crate) mod mirror;
mod picture;
pub(crate) mod rebind;
pub(crate) mod retarget;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::asset::{Animation, Model};
use crate::error::{Diagnostic, Error, Result};
pub(crate) use blocky::{AnimationSet, SetEntry};
pub(crate) use budget::Budget;
pub(crate) use files::FileSystem;
use files::Folder;
pub use host_files::{Files, MemoryFiles};
pub use mirror::mirrored;
pub(crate) use retarget::{Retarget, Retargeted, bind_pose};
pub use text::read_text;

/// A model that has passed its checks, and what was odd about its file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// In the file's own units and numbering, except that FBX is in metres with +Y up.
    pub model: Model,
    /// What was left out or mended.
    pub warnings: Vec<Diagnostic>,
    /// Every file that it was read from, the model's own first.
    pub files: Vec<PathBuf>,
    /// A server model's `AnimationSets`.
    pub(crate) sets: Vec<AnimationSet>,
    /// One for each file of clips that has joined the model.
    pub(crate) retargeted: Vec<Retargeted>,
}

impl Loaded {
    fn checked(mut self) -> Result<Self> {
        self.model.check()?;
        // Packing warns of a mesh that could get none.
        self.model.add_missing_tangents(&mut Vec::new());
        self.warnings.dedup();
        Ok(self)
    }

    /// A clip is named after its file, and after its folders too where that name is taken.
    fn unused_clip_name(&self, file: &Path) -> String {
        let mut name = files::stem(file);
        let mut folders = file.iter().rev().skip(1);
        while self.model.animations.iter().any(|clip| clip.name == name) {
            name = format!("{}/{name}", folders.next().unwrap_or_default().to_string_lossy());
        }
        name
    }

    /// Adds the clip in a `.blockyanim` file, and returns its index.
    fn add_blocky_clip(
        &mut self,
        files: &FileSystem,
        path: &Path,
        budget: &Budget,
    ) -> Result<usize> {
        self.files.push(path.to_owned());
        let name = self.unused_clip_name(path);
        let (clip, warnings) = read_blocky_clip(files, path, &mut self.model, &name, budget)?;
        self.warnings.extend(warnings);
        self.model.animations.push(clip);
        Ok(self.model.animations.len() - 1)
    }

    fn in_file(mut self, file: &Path) -> Self {
        self.warnings = self.warnings.into_iter().map(|found| found.in_file(file)).collect();
        self
    }
}

/// How files are read. By default, those that a model refers to must lie under its own folder, or
/// its pack's.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Another folder that they may lie under. For a server model JSON, it is the pack's `Common`
    /// folder, where its paths start. It stands in for a blueprint's key of this name.
    pub assets: Option<PathBuf>,
    pub(crate) files: FileSystem,
}

impl LoadOptions {
    /// Reads every file from `files`, and none from disk.
    #[must_use]
    pub fn with_files(self, files: Arc<dyn Files>) -> Self {
        Self { files: FileSystem::of_host(files), ..self }
    }
}

/// Loads a model file.
pub fn load(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Loaded> {
    load_from(&options.files.fresh(), path.as_ref(), options.assets.as_deref())
}

/// Loads a model file, as one part of a larger load.
pub(crate) fn load_from(files: &FileSystem, path: &Path, assets: Option<&Path>) -> Result<Loaded> {
    // A host need not list its folders.
    if let Some(missing) = assets.filter(|folder| files.is_disk() && !files.is_folder(folder)) {
        return Err(fault("", "no such folder of assets").in_file(missing));
    }
    read(files, path, assets, Textures::Decode)
}

/// Loads a file for its clips alone, so without decoding its textures.
pub(crate) fn load_clips(files: &FileSystem, path: &Path, assets: Option<&Path>) -> Result<Loaded> {
    read(files, path, assets, Textures::Skip)
}

/// Fits a `.blockyanim` to `model`, which gains a shape for each texture offset in it.
pub(crate) fn load_blocky_clip(
    files: &FileSystem,
    path: &Path,
    model: &mut Model,
) -> Result<(Animation, Vec<Diagnostic>)> {
    read_blocky_clip(files, path, model, &files::stem(path), &Budget::new(0))
}

fn read_blocky_clip(
    files: &FileSystem,
    path: &Path,
    model: &mut Model,
    name: &str,
    budget: &Budget,
) -> Result<(Animation, Vec<Diagnostic>)> {
    let bound = blocky::bind_clip(model, &files.read(path)?, name, budget);
    let (clip, warnings) = bound.map_err(|error| error.in_file(path))?;
    Ok((clip, warnings.into_iter().map(|found| found.in_file(path)).collect()))
}

#[derive(Clone, Copy, PartialEq)]
enum Textures {
    Decode,
    Skip,
}

fn read(
    files: &FileSystem,
    path: &Path,
    assets: Option<&Path>,
    textures: Textures,
) -> Result<Loaded> {
    let mut loaded = naming(path, import(files, path, assets, textures))?;
    loaded.files.insert(0, path.to_owned());
    Ok(loaded)
}

fn import(
    files: &FileSystem,
    path: &Path,
    assets: Option<&Path>,
    textures: Textures,
) -> Result<Loaded> {
    let bytes = files.read(path)?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let refuse = |mend| {
        Err(Diagnostic::new("", format!(".{extension} files are not read")).with_mend(mend).into())
    };
    let folder = Folder::new(files, files::folder_of(path)).allowing(assets);
    let as_gltf = || gltf::import(&bytes, &folder, textures);
    #[cfg(feature = "fbx")]
    let as_fbx = || fbx::import(&bytes, &files::stem(path), &folder, textures);
    #[cfg(not(feature = "fbx"))]
    let as_fbx = || {
        let mend = "turn it on, or export the model from Blender as .glb";
        Err(Diagnostic::new("", "reading FBX needs the feature `fbx`").with_mend(mend).into())
    };
    gltf::refuse_if_no_model(&bytes)?;
    match extension.as_str() {
        _ if bytes.starts_with(b"glTF") => as_gltf(),
        _ if bytes.starts_with(COOKED_START) => {
            let mend = "give its source here, or name it NAME.throng and load it as a kind";
            Err(Diagnostic::new("", "it is a cooked kind, not a model").with_mend(mend).into())
        }
        _ if FBX_STARTS.iter().any(|start| bytes.starts_with(start)) => as_fbx(),
        "fbx" => as_fbx(),
        "bvh" => bvh::import(&bytes, &files::stem(path)),
        "blockymodel" => blocky::import_model(files, &bytes, path),
        "blockyanim" => blocky::import_clip(&bytes, &files::stem(path)),
        "json" if !gltf::is_document(&bytes) => {
            blocky::import_server_model(files, &bytes, path, assets)
        }
        "bbmodel" => refuse("in Blockbench, export it as .glb or .blockymodel"),
        "blend" | "dae" | "obj" | "usd" | "usda" | "usdc" | "usdz" | "pmx" => refuse(TO_GLB),
        _ => as_gltf(),
    }
}

/// Loads a GLB, VRM or self-contained glTF from memory. Messages call it `name`.
pub fn from_glb(bytes: &[u8], name: impl AsRef<Path>) -> Result<Loaded> {
    naming(name.as_ref(), gltf::import(bytes, &Folder::none(), Textures::Decode))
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

/// How a cooked file starts.
pub(crate) const COOKED_START: &[u8; 4] = b"THRC";
/// How binary and text FBX files start.
const FBX_STARTS: [&[u8]; 2] = [b"Kaydara FBX", b"; FBX"];
const TO_GLB: &str = "open it in Blender, and use File > Export > glTF 2.0 to make a .glb";

/// Names for a message: quoted, and cut short where there are very many.
fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 64;
    let quoted: Vec<String> = names.iter().take(SHOWN).map(|name| format!("\"{name}\"")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}
