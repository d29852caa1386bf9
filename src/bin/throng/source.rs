//! Loads what a command calls `SOURCE`: a model file, a blueprint, a cooked file, or a built-in monster's name.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use throng::blueprint::Source;
use throng::import::LoadOptions;
use throng::{Crowd, Kind, bestiary};

use crate::failure::{Failure, Outcome, warn};
use crate::names::suggest;

/// `--assets`, which holds for every source of the run, even one dropped on the window.
static ASSETS: OnceLock<PathBuf> = OnceLock::new();

pub fn use_assets(folder: PathBuf) -> Outcome {
    if !folder.is_dir() {
        return Err(Failure::file(&folder, "--assets needs a folder, and there is none here"));
    }
    ASSETS.get_or_init(|| folder);
    Ok(())
}

pub fn options() -> LoadOptions {
    let mut options = LoadOptions::default();
    options.assets = ASSETS.get().cloned();
    options
}

/// Reads a source and adds it to `crowd`.
pub fn load(crowd: &mut Crowd, source: &Path) -> Outcome<Kind> {
    add(crowd, open(source)?)
}

/// Compiles a source into `crowd`, and prints its warnings.
pub fn add(crowd: &mut Crowd, source: Source) -> Outcome<Kind> {
    let kind = crowd.add(source)?;
    crowd.library().info(kind)?.warnings.iter().for_each(warn);
    Ok(kind)
}

/// Reads a source without compiling it.
pub fn open(source: &Path) -> Outcome<Source> {
    let Some(name) = built_in(source)? else { return Ok(Source::load(source, &options())?) };
    Ok(bestiary::source(name)?)
}

/// The built-in monster that `source` names, or none if it is to be read as a file. A file wins
/// over a monster of the same name.
pub fn built_in(source: &Path) -> Outcome<Option<&'static str>> {
    let is_bare_word = source.extension().is_none() && source.components().count() == 1;
    let Some(word) = source.to_str().filter(|_| is_bare_word && !source.is_file()) else {
        return Ok(None);
    };
    bestiary::NAMES.iter().copied().find(|&name| name == word).map(Some).ok_or_else(|| {
        let cause = "there is no such file or built-in monster";
        Failure::file(source, format_args!("{cause} ({})", suggest(word, bestiary::NAMES)))
    })
}
