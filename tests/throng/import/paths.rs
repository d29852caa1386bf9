//! Files on disk, as people name and save them.

use tempfile::tempdir;
use throng::import;

use super::builder::{Gltf, assert_mentions, write};
use super::posed::{Posed, assert_near};

#[track_caller]
fn assert_rises(path: &std::path::Path) {
    assert_near(
        Posed::first_clip(import::load(path, &Default::default()).unwrap(), 0.5).vertex(0),
        [1.0, 1.0, 0.0],
    );
}

fn refusal(path: &std::path::Path) -> String {
    import::load(path, &Default::default()).map(drop).unwrap_err().to_string()
}

/// A text in each way that editors save it.
pub fn encodings(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let (little, big) = (u16::to_le_bytes, u16::to_be_bytes);
    vec![utf16(&windows, little), utf16(&windows, big), utf16(text, little), windows.into_bytes()]
}

#[test]
fn names_may_have_spaces_escapes_accents_backslashes_and_another_case() {
    let cases = [
        ("my data.bin", "my%20data.bin"),
        ("my data.bin", "my data.bin"),
        ("é.1.bin", "%C3%A9.1.bin"),
        ("100%41.bin", "100%41.bin"),
        ("sub/data.bin", "sub\\data.bin"),
        ("Sub/Data.bin", "./sub/data.BIN"),
    ];
    for (name, uri) in cases {
        let (folder, file) = (tempdir().unwrap(), Gltf::rising());
        write(&folder, name, &file.bin);
        assert_rises(&write(&folder, "modèle v1.2.gltf", file.text(Some(uri))));
    }
}

#[test]
fn the_extension_may_be_in_capitals_or_wrong() {
    let folder = tempdir().unwrap();
    for name in ["A.GLB", "a.gltf", "a.json", "a"] {
        assert_rises(&write(&folder, name, Gltf::rising().glb()));
    }
}

#[test]
fn text_may_have_a_mark_crlf_or_be_utf16() {
    let (folder, file) = (tempdir().unwrap(), Gltf::rising());
    write(&folder, "é.bin", &file.bin);
    for bytes in encodings(&file.text(Some("é.bin"))) {
        assert_rises(&write(&folder, "a.gltf", bytes));
    }
}

#[test]
fn another_encoding_is_named_with_its_line() {
    let path = write(&tempdir().unwrap(), "gone.gltf", "");
    assert_mentions(&refusal(&path), &["gone.gltf", "no such file"]);
    let folder = tempdir().unwrap();
    assert_mentions(
        &refusal(&write(&folder, "a.gltf", b"{\n\"caf\xe9\"")),
        &["a.gltf:2:5", "UTF-8"],
    );
}

#[test]
fn only_regular_files_under_the_models_folder_are_read() {
    let (folder, file) = (tempdir().unwrap(), Gltf::rising());
    let outside = write(&folder, "outside.bin", &file.bin);
    write(&folder, "model/sub/other", "");
    let mut cases = vec![
        ("../outside.bin", "outside the model's folder"),
        ("%2E%2E/outside.bin", "outside the model's folder"),
        (outside.to_str().unwrap(), "outside the model's folder"),
        ("sub", "not a regular file"),
        ("%FF", "no such file"),
        ("scheme://host.invalid/a.bin", "not fetched"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.path().join("model/link.bin")).unwrap();
        cases.push(("link.bin", "outside the model's folder"));
    }
    for (uri, wanted) in cases {
        let path = write(&folder, "model/a.gltf", file.text(Some(uri)));
        assert_mentions(&refusal(&path), &["a.gltf", "buffer 0", wanted]);
    }
}

#[test]
fn the_caller_can_allow_another_folder() {
    let (folder, file) = (tempdir().unwrap(), Gltf::rising());
    write(&folder, "shared/a.bin", &file.bin);
    let path = write(&folder, "model/a.gltf", file.text(Some("../shared/a.bin")));
    let mut options = import::LoadOptions::default();
    options.assets = Some(folder.path().join("shared"));
    let loaded = import::load(path, &options).unwrap();
    assert_eq!(loaded.model.meshes.len(), 1);
}

#[test]
fn a_cut_off_buffer_is_named() {
    let (folder, file) = (tempdir().unwrap(), Gltf::rising());
    write(&folder, "a.bin", &file.bin[..20]);
    assert_mentions(
        &refusal(&write(&folder, "a.gltf", file.text(Some("a.bin")))),
        &["a.bin", "cut off"],
    );
}

#[test]
#[cfg(not(feature = "fbx"))]
fn an_fbx_is_told_of_its_feature() {
    let folder = tempdir().unwrap();
    for (name, bytes) in [("a.FBX", "anything"), ("renamed.glb", "Kaydara FBX Binary  \0")] {
        assert_mentions(
            &refusal(&write(&folder, name, bytes)),
            &[name, "`fbx`", "Blender", ".glb"],
        );
    }
}
