//! Tests on real files by other authors. They are ignored unless asked for, and then
//! `THRONG_CORPUS` must name their folder.

mod blueprints;
mod clips;
mod close_combat;
mod cooked;
mod feet;
mod goldens;
#[cfg(feature = "cli")]
mod interchange;

use std::path::PathBuf;

/// The corpus folder.
pub fn folder() -> PathBuf {
    let folder = std::env::var_os("THRONG_CORPUS").expect("THRONG_CORPUS is set");
    std::fs::canonicalize(folder).expect("THRONG_CORPUS names a folder")
}

/// Every file in the corpus whose name ends in one of `endings`, in order.
pub fn files(endings: &[&str]) -> Vec<PathBuf> {
    files_in(folder(), endings)
}

fn files_in(folder: PathBuf, endings: &[&str]) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![folder]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "the corpus has no {endings:?}");
    found.sort();
    found
}

/// Every model file in the corpus.
pub fn models() -> Vec<PathBuf> {
    files(&[".glb", ".gltf", ".vrm", ".vrma", ".blockymodel", ".blockyanim", "Kweebec_Clay.json"])
}
