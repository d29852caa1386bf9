//! A bare `.blockymodel` names neither its texture nor its clips, so they are looked for nearby.

use std::path::{Path, PathBuf};

use super::model::Assembly;
use crate::asset::Texture;
use crate::error::{Diagnostic, Error, Result};
use crate::import::budget::Budget;
use crate::import::files::{FileSystem, folder_of, has_extension, stem};
use crate::import::{Loaded, picture};

/// How many folders deep clips are looked for under `Animations`.
const DEPTH: usize = 4;

pub(in crate::import) fn import_model(
    files: &FileSystem,
    json: &[u8],
    path: &Path,
) -> Result<Loaded> {
    let budget = Budget::new(json.len());
    let mut loaded = Loaded::default();
    let texture = texture(files, path, &budget, &mut loaded.files).map_err(|cause| {
        let mend = format!("name it {}.png, or load the server model's JSON", stem(path));
        loaded.warnings.push(Diagnostic::new("texture", cause).with_mend(mend));
    });
    let mut assembly = Assembly::default();
    assembly.add(json, texture.ok())?;
    loaded.model = assembly.finish();
    loaded.model.check()?;
    for clip in clips(files, folder_of(path)) {
        if let Err(Error::Input(found)) = loaded.add_blocky_clip(files, &clip, &budget) {
            loaded.warnings.extend(found);
        }
    }
    Ok(loaded)
}

fn texture(
    files: &FileSystem,
    model: &Path,
    budget: &Budget,
    read: &mut Vec<PathBuf>,
) -> Result<Texture, String> {
    let images = files.under(folder_of(model), 0, |path| has_extension(path, "png"));
    let names = [stem(model), format!("{}_Texture", stem(model)), "Texture".into()];
    let named = |name: &String| images.iter().find(|path| stem(path).eq_ignore_ascii_case(name));
    let only = images.first().filter(|_| images.len() == 1);
    let path =
        names.iter().find_map(named).or(only).ok_or("no PNG beside it is plainly its own")?;
    read.push(path.clone());
    picture::decode(&files.read(path).map_err(|error| error.to_string())?, budget)
}

/// The clips beside the model, or else under an `Animations` folder beside it or beside its folder.
fn clips(files: &FileSystem, folder: &Path) -> Vec<PathBuf> {
    let is_clip = |path: &Path| has_extension(path, "blockyanim");
    let mut clips = files.under(folder, 0, is_clip);
    let folders = ["Animations", "../Animations"].map(|name| files.resolve(folder, name));
    if clips.is_empty() {
        let mut found = folders.iter().map(|folder| files.under(folder, DEPTH, is_clip));
        clips = found.find(|clips| !clips.is_empty()).unwrap_or_default();
    }
    clips
}
