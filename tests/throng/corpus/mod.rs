//! Tests on real files by other authors. They run when `THRONG_CORPUS` names their folder.

mod blueprints;
mod clips;
mod feet;
mod goldens;

use std::io::Write;
use std::path::PathBuf;

/// The corpus folder. Without one, it says that the calling test did not run.
pub fn folder() -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("THRONG_CORPUS").filter(|value| !value.is_empty()) else {
        let test = std::thread::current().name().unwrap_or("a corpus test").to_owned();
        // Written past the harness, which hides what passing tests print.
        let _ = writeln!(std::io::stderr(), "{test} did not run: THRONG_CORPUS is not set");
        return None;
    };
    Some(std::fs::canonicalize(folder).expect("THRONG_CORPUS names a folder"))
}

/// Every file in the corpus whose name ends in one of `endings`, in order.
pub fn files(endings: &[&str]) -> Option<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![folder()?]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "the corpus has no {endings:?}");
    found.sort();
    Some(found)
}

/// Every model file in the corpus.
pub fn models() -> Option<Vec<PathBuf>> {
    files(&[".glb", ".gltf", ".vrm", ".vrma", ".blockymodel", ".blockyanim", "Kweebec_Clay.json"])
}
