//! Files that a host supplies. None of these paths is on disk.

use std::io;
use std::sync::{Arc, Mutex};

use throng::blueprint::Source;
use throng::import::{self, Files, LoadOptions, MemoryFiles};
use throng::{CompiledKind, Result};

use super::blocky::{self, SERVER_MODEL};
use super::builder::{Gltf, assert_mentions};
use super::posed::{Posed, assert_near};

/// Files that cannot be listed. It notes what it is asked for.
#[derive(Default)]
struct Archive {
    files: Vec<(&'static str, Vec<u8>)>,
    asked: Mutex<Vec<String>>,
}

impl Files for Archive {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.asked.lock().unwrap().push(path.into());
        if path.ends_with("scratched.bin") {
            return Err(io::Error::other("the disc is scratched"));
        }
        let found = self.files.iter().find(|file| file.0 == path);
        found.map(|file| file.1.clone()).ok_or(io::ErrorKind::NotFound.into())
    }
}

fn options(files: Arc<dyn Files>) -> LoadOptions {
    LoadOptions::default().with_files(files)
}

fn in_memory(files: &[(&str, Vec<u8>)]) -> LoadOptions {
    let memory = MemoryFiles::new();
    files.iter().for_each(|(path, bytes)| memory.insert(path, bytes.clone()));
    options(Arc::new(memory))
}

/// A blueprint whose model, clip file and attachment each have a buffer of their own.
fn game() -> Vec<(&'static str, Vec<u8>)> {
    let mut file = Gltf::rising();
    file.json["nodes"][0]["name"] = "root".into();
    file.json["nodes"][1]["name"] = "lift".into();
    let blueprint = "format = 1\nmodel = '../art/./body.gltf'\nclip_files = ['..\\art\\rise.gltf']\n\
        layers = [{ pose = 'rise' }]\nattachments.flag = { socket = 'lift', model = 'props/flag.gltf' }";
    vec![
        ("game/kinds/grunt.toml", blueprint.into()),
        ("game/art/body.gltf", file.text(Some("data/body.bin")).into()),
        ("game/art/data/body.bin", file.bin.clone()),
        ("game/art/rise.gltf", file.text(Some("rise.bin")).into()),
        ("game/art/rise.bin", file.bin.clone()),
        ("game/kinds/props/flag.gltf", file.text(Some("flag.bin")).into()),
        ("game/kinds/props/flag.bin", file.bin),
    ]
}

#[track_caller]
fn assert_is_whole(source: Result<Source>) -> CompiledKind {
    let kind = CompiledKind::new(source.unwrap()).unwrap();
    assert_eq!(kind.asset().meshes().len(), 2);
    assert!(kind.asset().clips().map(|(_, clip)| clip.name()).eq(["rise"]));
    kind
}

#[test]
fn loading_asks_the_host_once_for_each_file_and_compiling_for_none() {
    let archive = Arc::new(Archive { files: game(), ..Archive::default() });
    let source = Source::load("game/kinds/grunt.toml", &options(archive.clone()));
    let paths: Vec<_> = game().into_iter().map(|file| file.0).collect();
    assert_eq!(std::mem::take(&mut *archive.asked.lock().unwrap()), paths);
    let _kind = assert_is_whole(source);
    assert!(archive.asked.lock().unwrap().is_empty());
    assert_eq!(Arc::strong_count(&archive), 1, "the kind keeps the archive alive");
}

#[test]
fn a_host_that_fetches_what_is_missing_gets_everything_or_an_error() {
    let fetch_all = |remote: &[(&str, Vec<u8>)]| {
        let files = Arc::new(MemoryFiles::new());
        let options = options(files.clone());
        loop {
            let source = Source::load("game/kinds/grunt.toml", &options);
            let missing = files.take_missing();
            if missing.is_empty() {
                return source;
            }
            for (path, bytes) in
                remote.iter().filter(|own| missing.iter().any(|path| path == own.0))
            {
                files.insert(path, bytes.clone());
            }
        }
    };
    assert_is_whole(fetch_all(&game()));
    let refusal = fetch_all(&game()[..4]).unwrap_err().to_string();
    assert_mentions(&refusal, &["game/art/rise.gltf", "rise.bin", "no such file"]);
}

#[test]
fn a_model_cannot_make_the_host_read_outside_its_folder() {
    let file = Gltf::rising();
    for model in ["a.gltf", "model/a.gltf"] {
        for uri in ["../outside.bin", "%2E%2E/outside.bin", "sub/../../outside.bin", "/outside.bin"]
        {
            let files =
                vec![(model, file.text(Some(uri)).into()), ("outside.bin", file.bin.clone())];
            let archive = Arc::new(Archive { files, ..Archive::default() });
            let refusal = import::load(model, &options(archive.clone())).unwrap_err().to_string();
            assert_mentions(&refusal, &["a.gltf", "outside the model's folder"]);
            let asked = archive.asked.lock().unwrap();
            assert!(asked.iter().all(|path| path == model || path.contains("%2E")), "{asked:?}");
        }
    }
}

#[test]
fn a_failure_of_the_host_is_told_with_its_file() {
    let files = vec![("a.gltf", Gltf::rising().text(Some("scratched.bin")).into())];
    let archive = Arc::new(Archive { files, ..Archive::default() });
    let refusal = import::load("a.gltf", &options(archive)).unwrap_err().to_string();
    assert_mentions(&refusal, &["a.gltf", "scratched.bin", "the disc is scratched"]);
}

#[test]
fn the_disk_is_never_read() {
    let on_disk = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/throng/procedural/pennant.gltf");
    assert!(import::load(on_disk, &LoadOptions::default()).is_ok());
    assert_mentions(
        &import::load(on_disk, &in_memory(&[])).unwrap_err().to_string(),
        &["no such file"],
    );
}

#[test]
fn listed_files_give_folders_of_clips_and_names_in_another_case() {
    let mut files = game();
    files[0].1 = "format = 1\nmodel = '../ART/Body.gltf'\nclip_files = ['../art']\n\
        layers = [{ pose = 'rise' }]"
        .into();
    let source = Source::load(files[0].0, &in_memory(&files)).unwrap();
    assert!(source.model.animations.iter().any(|clip| clip.name == "rise"));
    let loaded = import::load("game/art/body.gltf", &in_memory(&files)).unwrap();
    assert_near(Posed::first_clip(loaded, 0.5).vertex(0), [1.0, 1.0, 0.0]);
}

#[test]
fn a_pack_of_blocky_files_loads_as_it_does_from_disk() {
    let (folder, memory) = (blocky::pack(), Arc::new(MemoryFiles::new()));
    let on_disk = import::load(folder.path().join(SERVER_MODEL), &LoadOptions::default()).unwrap();
    let root = folder.path().canonicalize().unwrap();
    for file in &on_disk.files {
        let path = file.canonicalize().unwrap();
        memory.insert(
            path.strip_prefix(&root).unwrap().to_str().unwrap(),
            std::fs::read(file).unwrap(),
        );
    }
    let hosted = import::load(SERVER_MODEL, &options(memory)).unwrap();
    assert_eq!(hosted.files.len(), on_disk.files.len());
    assert_eq!(hosted.model.animations.len(), 2);
    assert!(
        hosted.model.meshes == on_disk.model.meshes
            && hosted.model.textures == on_disk.model.textures
    );
}
