//! Blueprints that extend others.

use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;
use throng::blueprint::{Blueprint, CookOptions, Source};
use throng::import::{LoadOptions, MemoryFiles};
use throng::{CompiledKind, Crowd, Error, Result, limits};

use super::builder::{Gltf, assert_mentions, write};

const PARENT: &str = r#"format = 1
variables = { speed = 0.0, armed = true }
layers = [{ pose = "move" }, { slot = "action", mask = "upper" }]
masks.upper = { from = "lift", weights.root = 0.5 }
nodes.move = { type = "blend_space", axes = [{ input = "speed" }], samples = [{ clip = "clip", at = 0 }] }
montages.swing = { clip = "clip", slot = "action", blend_in = 0.1, blend_out = 0.4 }
variants = { plain = {}, big = { scale = 2 } }
"#;

fn model() -> Vec<u8> {
    let mut file = Gltf::rising();
    file.json["nodes"][0]["name"] = "root".into();
    file.json["nodes"][1]["name"] = "lift".into();
    file.glb()
}

fn parse(text: &str) -> Blueprint {
    Blueprint::parse(text, "whole.toml").unwrap()
}

/// Loads the first of some files, which are in memory. Any that ends in `.glb` is the model.
fn load(files: &[(&str, &str)]) -> Result<Source> {
    let memory = MemoryFiles::new();
    for &(path, text) in files {
        memory.insert(path, if path.ends_with(".glb") { model() } else { text.into() });
    }
    Source::load(files[0].0, &LoadOptions::default().with_files(Arc::new(memory)))
}

fn refusal(files: &[(&str, &str)]) -> String {
    load(files).and_then(CompiledKind::new).unwrap_err().to_string()
}

#[test]
fn a_fade_and_inertializing_take_each_others_place() {
    let child = "extends = 'parent.toml'\nmodel = 'm.glb'\nmontages.swing.inertialize = 0.2";
    let grandchild = "extends = 'child.toml'\nmontages.swing.blend_in = 0.3";
    let files =
        [("own.toml", grandchild), ("child.toml", child), ("parent.toml", PARENT), ("m.glb", "")];
    for (first, expected) in [(1, (0.0, 0.0, Some(0.2))), (0, (0.3, 0.0, None))] {
        let source = load(&files[first..]).unwrap();
        let swing = &source.blueprint.montages["swing"];
        assert_eq!((swing.blend_in, swing.blend_out, swing.inertialize), expected);
        CompiledKind::new(source).unwrap();
    }
}

#[test]
fn tables_merge_key_by_key_and_other_values_replace() {
    let folder = TempDir::new().unwrap();
    write(&folder, "parent.toml", PARENT);
    let child = r#"extends = "parent.toml"
        variables = { rage = 1.0, speed = 2.0 }
        layers = [{ pose = "move" }]
        masks.upper.from = ["root"]
        nodes.move.samples = [{ clip = "fall", at = 1 }]
        montages.swing.blend_in = 0.3
        variants = { small = { scale = 0.5 }, big = { tint = [1, 0, 0] } }"#;
    let merged = Blueprint::parse(child, folder.path().join("child.toml")).unwrap();
    let whole = r#"format = 1
        variables = { speed = 2.0, armed = true, rage = 1.0 }
        layers = [{ pose = "move" }]
        masks.upper = { from = ["root"], weights.root = 0.5 }
        nodes.move = { type = "blend_space", axes = [{ input = "speed" }], samples = [{ clip = "fall", at = 1 }] }
        montages.swing = { clip = "clip", slot = "action", blend_in = 0.3, blend_out = 0.4 }
        variants = { plain = {}, big = { scale = 2, tint = [1, 0, 0] }, small = { scale = 0.5 } }"#;
    assert_eq!(merged, parse(whole));
    assert!(merged.variants.keys().eq(["plain", "big", "small"]));
}

#[test]
fn a_node_of_another_type_replaces_and_the_nearest_file_wins() {
    let middle = "extends = 'top.toml'\nnodes.move = { type = 'clip', clip = 'rise', speed = 2 }";
    let child =
        "extends = 'middle.toml'\nmodel = 'a.glb'\nnodes.move = { type = 'clip', speed = 3 }";
    let files = [("c.toml", child), ("middle.toml", middle), ("top.toml", PARENT), ("a.glb", "")];
    let expected = parse("format = 1\nnodes.move = { type = 'clip', clip = 'rise', speed = 3 }");
    assert_eq!(load(&files).unwrap().blueprint.nodes, expected.nodes);
}

#[test]
fn each_path_starts_from_the_file_that_has_it() {
    let top = r#"format = 1
        clip_files = ["clips/a.glb", { file = 'clips\b.glb', prefix = "b_" }]
        attachments.flag = { socket = "lift", model = "props/flag.glb" }
        sets.hop = { Animations = [{ Animation = "clips/hop.glb" }] }
        layers = [{ pose = "b_b" }, { pose = "hop" }]"#;
    let files = [
        ("game/kinds/ogre.toml", "extends = '../rigs/big/body.toml'\nturn = 180"),
        ("game/rigs/big/body.toml", "extends = '..\\shared.toml'\nmodel = 'body.glb'"),
        ("game/rigs/shared.toml", top),
        ("game/rigs/big/body.glb", ""),
        ("game/rigs/clips/a.glb", ""),
        ("game/rigs/clips/b.glb", ""),
        ("game/rigs/clips/hop.glb", ""),
        ("game/rigs/props/flag.glb", ""),
    ];
    let folder = TempDir::new().unwrap();
    for (path, text) in files {
        write(&folder, path, if path.ends_with(".glb") { model() } else { text.into() });
    }
    let on_disk = Source::load(folder.path().join(files[0].0), &LoadOptions::default());
    for source in [on_disk, load(&files)] {
        let kind = CompiledKind::new(source.unwrap()).unwrap();
        assert_eq!(kind.asset().meshes().len(), 2);
        let read: Vec<_> = kind.info().files.iter().map(|file| file.file_name()).collect();
        assert_eq!(read[0].unwrap(), "ogre.toml");
        for (path, _) in files {
            assert!(read.contains(&Path::new(path).file_name()), "{path} is not in {read:?}");
        }
    }
}

#[test]
fn one_name_in_sets_cannot_mean_two_files() {
    let set = |name| format!("sets.{name}.Animations = [{{ Animation = 'hop.glb' }}]");
    let child = format!("extends = 'rig/p.toml'\nmodel = 'hop.glb'\n{}", set("own"));
    let parent = format!("format = 1\n{}", set("shared"));
    let files =
        [("c.toml", &*child), ("rig/p.toml", &parent), ("hop.glb", ""), ("rig/hop.glb", "")];
    assert_mentions(&refusal(&files), &["c.toml:3:", "`hop.glb` is another file"]);
}

#[test]
fn a_mistake_names_the_file_and_line_that_it_is_in() {
    let parent = PARENT.replace("\"lift\"", "\"spine\"").replace("blend_out", "blend_ot");
    let child = "extends = 'p.toml'\nmodel = 'a.glb'\n\nnodes.move.axes = [{ input = 'sped' }]\n\
        layers = [{ pose = 'move' }, { slot = 'action', weight = 'x' }]";
    let source = load(&[("c.toml", child), ("p.toml", &parent), ("a.glb", "")]);
    let Err(Error::Input(found)) = source else { panic!("it loaded") };
    let found: Vec<_> = found.iter().filter(|own| !own.cause.starts_with("warning")).collect();
    let places = found.iter().map(|own| {
        (own.file.as_ref().unwrap().to_str().unwrap(), own.position.unwrap().0, own.place.as_str())
    });
    let expected = [
        ("c.toml", 4, "nodes.move.axes[0].input"),
        ("c.toml", 5, "layers[1].weight"),
        ("p.toml", 4, "masks.upper.from"),
        ("p.toml", 6, "montages.swing.blend_ot"),
    ];
    assert_eq!(places.collect::<Vec<_>>(), expected);
    assert_mentions(&found[2].cause, &["`spine`", "inherited by c.toml"]);
}

#[test]
fn a_parent_that_cannot_be_used_is_refused_where_it_is_named() {
    for (line, parent, wanted) in [
        ("extends = 'q.toml'", "", &["c.toml:2:1: extends", "no such file: q.toml"][..]),
        ("extends = ['p.toml']", "", &["c.toml:2:1: extends", "not a path"]),
        ("extends = 'a.glb'", "", &["c.toml:2:1: extends", "not a blueprint"]),
        ("extends = ''", "", &["c.toml:2:1: extends", "not a blueprint"]),
        ("extend = 'p.toml'", "", &["c.toml:2:1: extend", "did you mean `extends`"]),
        ("extends = './c.toml'", "", &["c.toml:2:1: extends", "cycle: c.toml > c.toml"]),
        ("extends = 'p.toml'", "extends = 'c.toml'", &["p.toml:1:1", "c.toml > p.toml > c.toml"]),
        ("extends = 'p.toml'", "format = 1\nlayers = [", &["p.toml:2:"]),
        ("extends = 'p.toml'", "format = 2", &["p.toml:1:1", "reads format 1, not 2"]),
        ("extends = 'p.toml'", "", &["c.toml:1:1", "the format is not stated"]),
    ] {
        let child = format!("model = 'a.glb'\n{line}");
        assert_mentions(&refusal(&[("c.toml", &child), ("p.toml", parent), ("a.glb", "")]), wanted);
    }
}

#[cfg(unix)]
#[test]
fn a_cycle_through_a_link_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = write(&folder, "a.toml", "format = 1\nextends = 'here/a.toml'");
    std::os::unix::fs::symlink(".", folder.path().join("here")).unwrap();
    assert_mentions(&Crowd::new().load(path).unwrap_err().to_string(), &["a.toml:2:1", "cycle"]);
}

#[test]
fn the_files_are_limited_in_number_and_in_their_length_together() {
    let chain = |parents: usize, padding: &str| {
        let link = |n| (format!("{n}.toml"), format!("extends = '{}.toml' #{padding}", n + 1));
        let mut files: Vec<_> = (0..parents).map(link).collect();
        files.push((format!("{parents}.toml"), "format = 1\nmodel = 'a.glb'".into()));
        files.push(("a.glb".into(), String::new()));
        load(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>())
    };
    assert!(chain(limits::GRAPH_DEPTH, "").is_ok());
    assert_mentions(&chain(limits::GRAPH_DEPTH + 1, "").unwrap_err().to_string(), &["limit of 32"]);
    let half = "-".repeat(limits::BLUEPRINT_BYTES / 2);
    assert_mentions(&chain(2, &half).unwrap_err().to_string(), &["together are longer"]);
}

#[test]
fn a_parent_reads_as_windows_saves_it() {
    let folder = TempDir::new().unwrap();
    let text = format!("\u{feff}{}", PARENT.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16] {
        write(&folder, "rigs/parent.toml", bytes);
        let merged =
            Blueprint::parse(r"extends = 'Rigs\Parent.toml'", folder.path().join("c.toml"));
        assert_eq!(merged.unwrap(), parse(PARENT));
    }
}

#[test]
fn a_cooked_file_needs_no_parent() {
    let child = "extends = 'p.toml'\nmodel = 'a.glb'\nmontages.swing.blend_in = 0.3";
    let source = load(&[("c.toml", child), ("p.toml", PARENT), ("a.glb", "")]).unwrap();
    let (bytes, _) = source.cook(CookOptions::default()).unwrap();
    let cooked = Source::from_cooked(&bytes, "c.throng").unwrap();
    let swing = &cooked.blueprint.montages["swing"];
    assert_eq!((swing.blend_in, swing.blend_out), (0.3, 0.4));
}
