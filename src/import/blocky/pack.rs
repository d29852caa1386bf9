//! Server model JSON: a model, its texture and attachments, and its `AnimationSets`.
//!
//! Paths start at the pack's `Common` folder, and `Parent` names another such file under `Server`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::model::Assembly;
use crate::error::{Diagnostic, Result};
use crate::import::budget::Budget;
use crate::import::files::{FileSystem, Folder, folder_of, has_extension, stem};
use crate::import::text::{or_default, parse_json};
use crate::import::{Loaded, fault, listed, picture};

/// How many folders deep a `Parent` is looked for.
const DEPTH: usize = 8;

/// A named set of clips. Playing the set picks one of them.
#[derive(Clone, Debug)]
pub(crate) struct AnimationSet {
    pub name: String,
    /// Each entry, with the index of its clip in the model's animations.
    pub entries: Vec<(usize, SetEntry)>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct SetEntry {
    animation: String,
    pub speed: Option<f32>,
    pub blending_duration: Option<f32>,
    pub looping: Option<bool>,
    pub sound_event_id: Option<String>,
    pub weight: Option<f32>,
    /// In percent of the clip's length.
    #[serde(default, deserialize_with = "or_default")]
    pub footstep_intervals: Vec<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ServerModel {
    parent: Option<String>,
    model: Option<String>,
    texture: Option<String>,
    default_attachments: Option<Vec<Attachment>>,
    #[serde(deserialize_with = "or_default")]
    animation_sets: IndexMap<String, Set>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Attachment {
    model: String,
    texture: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Set {
    #[serde(default, deserialize_with = "or_default")]
    animations: Vec<SetEntry>,
}

pub(in crate::import) fn import_server_model(
    files: &FileSystem,
    json: &[u8],
    path: &Path,
    assets: Option<&Path>,
) -> Result<Loaded> {
    let real = files.real(path).unwrap_or_else(|| path.to_owned());
    let is_server =
        |folder: &&Path| folder.file_name().is_some_and(|n| n.eq_ignore_ascii_case("Server"));
    let server = real.ancestors().skip(1).find(is_server);
    let root = assets.or(server.and_then(Path::parent)).unwrap_or(folder_of(path));
    let common = Some(files.resolve(root, "Common")).filter(|folder| files.is_folder(folder));
    let mut pack = Pack {
        folder: Folder::new(files, common.as_deref().unwrap_or(root)),
        budget: Budget::new(json.len()),
        loaded: Loaded::default(),
        clips: HashMap::new(),
    };
    let file = pack.inherit(parse_json(json)?, &real, server)?;
    pack.assemble(&file)?;
    for (name, set) in file.animation_sets {
        pack.add_set(name, set)?;
    }
    Ok(pack.loaded)
}

struct Pack {
    folder: Folder,
    budget: Budget,
    loaded: Loaded,
    /// The animation that each file became.
    clips: HashMap<PathBuf, usize>,
}

impl Pack {
    fn warn(&mut self, place: &str, cause: String) {
        self.loaded.warnings.push(Diagnostic::new(place, cause));
    }

    /// Takes each key that `file` lacks from its ancestors.
    fn inherit(
        &mut self,
        mut file: ServerModel,
        path: &Path,
        server: Option<&Path>,
    ) -> Result<ServerModel> {
        let (folder, depth) = server.map_or((folder_of(path), 0), |server| (server, DEPTH));
        let mut candidates = None;
        let mut seen = vec![path.to_owned()];
        while let Some(name) = file.parent.take() {
            let is_json = |path: &Path| has_extension(path, "json");
            let candidates =
                candidates.get_or_insert_with(|| self.folder.files.under(folder, depth, is_json));
            // Roles and items under `Server` reuse the models' names.
            let named = candidates.iter().filter(|path| stem(path) == name);
            let Some(parent) = named.min_by_key(|path| !path.iter().any(|part| part == "Models"))
            else {
                self.warn(
                    "Parent",
                    format!("\"{name}\" is not in the pack, so nothing is inherited"),
                );
                break;
            };
            if seen.contains(parent) {
                return Err(fault(
                    "Parent",
                    format!("\"{name}\" inherits from itself, in a cycle"),
                ));
            }
            seen.push(parent.clone());
            self.loaded.files.push(parent.clone());
            let mut base: ServerModel =
                parse_json(&self.folder.files.read(parent)?).map_err(|e| e.in_file(parent))?;
            base.animation_sets.extend(file.animation_sets);
            file = ServerModel {
                model: file.model.or(base.model),
                texture: file.texture.or(base.texture),
                default_attachments: file.default_attachments.or(base.default_attachments),
                ..base
            };
        }
        Ok(file)
    }

    fn assemble(&mut self, file: &ServerModel) -> Result<()> {
        let unusable = |cause: String| {
            Diagnostic::new("Model", cause).with_mend("--assets names the pack's Common folder")
        };
        let written = file.model.as_deref();
        let written = written.ok_or_else(|| fault("", "it names no Model, and inherits none"))?;
        let mut assembly = Assembly::default();
        let body = self.folder.find(written).map_err(unusable)?;
        self.add_part(&mut assembly, &body, file.texture.as_deref())?;
        for attachment in file.default_attachments.iter().flatten() {
            match self.folder.find(&attachment.model) {
                Ok(path) => self.add_part(&mut assembly, &path, attachment.texture.as_deref())?,
                Err(cause) => self.warn("DefaultAttachments", cause),
            }
        }
        self.loaded.model = assembly.finish();
        self.loaded.model.check().map_err(|error| error.in_file(&body))
    }

    fn add_part(
        &mut self,
        assembly: &mut Assembly,
        path: &Path,
        image: Option<&str>,
    ) -> Result<()> {
        let decoded =
            image.map(|written| picture::decode(&self.folder.read(written)?, &self.budget));
        let texture =
            decoded.and_then(|image| image.map_err(|cause| self.warn("Texture", cause)).ok());
        self.loaded.files.push(path.to_owned());
        self.loaded.files.extend(image.and_then(|written| self.folder.find(written).ok()));
        let json = self.folder.files.read(path)?;
        // One attachment can be listed any number of times, and its meshes are larger than its text.
        self.budget.spend(json.len(), 16).map_err(|cause| fault("DefaultAttachments", cause))?;
        assembly.add(&json, texture).map_err(|error| error.in_file(path))
    }

    fn add_set(&mut self, name: String, set: Set) -> Result<()> {
        let place = format!("AnimationSets.{name}");
        let (mut entries, mut missing) = (Vec::new(), Vec::new());
        for entry in &set.animations {
            match self.folder.find(&entry.animation) {
                Ok(path) => entries.push((self.clip(path)?, entry.clone())),
                Err(_) => missing.push(entry.animation.as_str()),
            }
        }
        if !missing.is_empty() {
            self.warn(&place, format!("the pack lacks {}", listed(&missing)));
        }
        if !entries.is_empty() {
            self.loaded.sets.push(AnimationSet { name, entries });
        }
        Ok(())
    }

    fn clip(&mut self, path: PathBuf) -> Result<usize> {
        let real = self.folder.files.real(&path).unwrap_or_else(|| path.clone());
        if let Some(&known) = self.clips.get(&real) {
            return Ok(known);
        }
        let index = self.loaded.add_blocky_clip(&self.folder.files, &path, &self.budget)?;
        self.clips.insert(real, index);
        Ok(index)
    }
}
