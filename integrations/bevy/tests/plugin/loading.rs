//! Kinds that come through the `AssetServer`.

use std::fs;
use std::path::Path;

use bevy::asset::{AssetLoadFailedEvent, LoadState};
use bevy::prelude::*;
use bevy_throng::*;
use tempfile::TempDir;
use throng::bestiary;
use throng::blueprint::Source;

use crate::support::{Game, server};

const CHILD: &str = "format = 1\nextends = '../base/charger.toml'\n";
const COOKED: &[u8] = include_bytes!("../../../../tests/fixtures/cooked-1/puppet.throng");

fn write(folder: &Path, path: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// A blueprint whose parent and model are in another folder.
fn assets() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "base/charger.toml", bestiary::blueprint("charger").unwrap());
    write(folder.path(), "base/charger.glb", bestiary::glb("charger").unwrap());
    write(folder.path(), "kinds/bull.toml", CHILD);
    folder
}

/// Spawns a character at once, and waits for its kind.
fn load(app: &mut App, path: &'static str) -> Result<Entity, String> {
    let kind: Handle<ThrongKind> = app.world().resource::<AssetServer>().load(path);
    let (entity, mut failure) = (app.spawn_at(&kind, Transform::IDENTITY), None);
    app.until(|app| {
        if let LoadState::Failed(error) = app.world().resource::<AssetServer>().load_state(&kind) {
            failure = Some(error.to_string());
        }
        failure.is_some() || app.entity(entity).contains::<InCrowd>()
    });
    failure.map_or(Ok(entity), Err)
}

#[test]
fn a_blueprint_a_bare_model_and_cooked_files_load() {
    let folder = assets();
    let source = Source::load(folder.path().join("kinds/bull.toml"), &default()).unwrap();
    write(folder.path(), "bull.throng", source.cook(default()).unwrap().0);
    write(folder.path(), "released.throng", COOKED);
    let mut app = server(Some(folder.path()));

    let bulls = ["kinds/bull.toml", "bull.throng"].map(|path| load(&mut app, path).unwrap());
    for bull in bulls {
        let kind = app.entity(bull).get::<ThrongCharacter>().unwrap().kind().clone();
        app.entity(bull).insert((ThrongCharacter::new(kind).seed(3), ApplyRootMotion));
    }
    app.update();
    bulls.into_iter().for_each(|bull| app.throng().set(bull, "charging", true).unwrap());
    app.frames(100);
    let ends = bulls.map(|bull| *app.entity(bull).get::<Transform>().unwrap());
    assert!(ends[0].translation.z > 1.0 && ends[0] == ends[1], "{ends:?}");

    let bare = load(&mut app, "base/charger.glb").unwrap();
    app.throng().play(bare, "gore").unwrap();
    let puppet = load(&mut app, "released.throng").unwrap();
    app.throng().set(puppet, "guarding", true).unwrap();
}

#[test]
fn a_folder_of_clips_and_a_name_in_the_wrong_case_are_found() {
    let folder = assets();
    let clips = bestiary::glb("charger").unwrap();
    let at = clips.windows(6).position(|window| window == b"\"gore\"").unwrap();
    write(folder.path(), "moves/extra.glb", [&clips[..at], b"\"toss\"", &clips[at + 6..]].concat());
    let blueprint = "format = 1\nmodel = 'BASE/Charger.glb'\nclip_files = ['moves']
        layers = [{ pose = 'toss' }]";
    write(folder.path(), "tosser.toml", blueprint);
    let mut app = server(Some(folder.path()));
    let tosser = load(&mut app, "tosser.toml").unwrap();
    assert_eq!(app.throng().character(tosser).unwrap().trace().clips[0].clip, "toss");
}

#[test]
fn a_bad_file_fails_with_its_place_and_cause() {
    let outer = tempfile::tempdir().unwrap();
    let folder = &outer.path().join("assets");
    write(outer.path(), "secret.glb", bestiary::glb("charger").unwrap());
    write(folder, "charger.glb", bestiary::glb("charger").unwrap());
    let with_model =
        |model: &str| format!("format = 1\nmodel = '{model}'\nlayers = [{{ pose = 'gorr' }}]");
    write(folder, "typo.toml", with_model("charger.glb"));
    write(folder, "lonely.toml", with_model("gone.glb"));
    write(folder, "nosy.toml", with_model("../secret.glb"));
    write(folder, "circle.toml", "format = 1\nextends = 'circle.toml'");
    write(folder, "cut.throng", &COOKED[..COOKED.len() / 2]);
    let mut app = server(Some(folder));
    let cases = [
        ("typo.toml", &["typo.toml:3:", "gorr", "gore"][..]),
        ("lonely.toml", &["lonely.toml:2:", "no such file: gone.glb"]),
        ("nosy.toml", &["secret.glb", "outside the assets folder"]),
        ("circle.toml", &["circle.toml:2:", "extends"]),
        ("cut.throng", &["cut.throng: ", "damaged"]),
    ];
    for (path, words) in cases {
        let error = load(&mut app, path).unwrap_err();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
    assert!(app.throng().crowd().is_empty());
}

#[test]
fn an_edit_to_any_file_reloads_the_kind_under_its_characters() {
    let folder = assets();
    let mut app = server(Some(folder.path()));
    let bull = load(&mut app, "kinds/bull.toml").unwrap();
    app.throng().set(bull, "speed", 2.5).unwrap();
    let id = app.throng().character(bull).unwrap().id();

    write(folder.path(), "kinds/bull.toml", format!("{CHILD}variables.rage = 3.0"));
    app.until(|app| app.throng().get::<f32>(bull, "rage").is_ok());
    let parent = bestiary::blueprint("charger").unwrap();
    write(
        folder.path(),
        "base/charger.toml",
        parent.replace("[variables]", "[variables]\nfear = 4.0"),
    );
    app.until(|app| app.throng().get::<f32>(bull, "fear").is_ok());

    write(folder.path(), "base/charger.glb", "not a model");
    let has_failed = |app: &mut App| {
        let mut failures =
            app.world_mut().resource_mut::<Messages<AssetLoadFailedEvent<ThrongKind>>>();
        failures.drain().any(|failure| failure.error.to_string().contains("charger.glb"))
    };
    app.until(has_failed);
    app.frames(2);
    let values = ["speed", "rage", "fear"].map(|name| app.throng().get::<f32>(bull, name).unwrap());
    assert_eq!((values, app.throng().character(bull).unwrap().id()), ([2.5, 3.0, 4.0], id));

    // This edit waits for the model, which is then the only file to change.
    write(folder.path(), "kinds/bull.toml", format!("{CHILD}variables.calm = 1.0"));
    app.until(has_failed);
    write(folder.path(), "base/charger.glb", bestiary::glb("charger").unwrap());
    app.until(|app| app.throng().get::<f32>(bull, "calm").is_ok());
}
