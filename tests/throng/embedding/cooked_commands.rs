//! `throng cook`, and its files as the source of other commands.

use tempfile::TempDir;

use crate::import::builder::{Gltf, write};
use crate::support::cli::{expect, json_lines, throng};

/// A bare model and a blueprint of it, each cooked.
fn cooked() -> TempDir {
    let (folder, mut file) = (tempfile::tempdir().unwrap(), Gltf::rising());
    file.json["animations"][0]["name"] = "rise".into();
    file.clip("sink");
    file.track(1, "translation", "LINEAR", &[1.0, 2.0], &[0.0, 0.0, 0.0, 0.0, -1.0, 0.0]);
    write(&folder, "lift.glb", file.glb());
    let blueprint = "format = 1\nmodel = 'lift.glb'\nlayers = [{ pose = 'rise' }]\n\
        clips.rise.notifies = [{ name = 'ding', at = 0.5 }]";
    write(&folder, "graph.toml", blueprint);
    expect(&mut throng(&folder, "cook lift.glb --out lift.throng"), 0, "");
    expect(&mut throng(&folder, "cook graph.toml --out graph.throng"), 0, "");
    folder
}

#[test]
fn commands_print_the_same_for_a_cooked_file_with_its_sources_gone() {
    let folder = cooked();
    let lines = [
        "pose lift.glb --clip sink --time 1.25 --backend cpu",
        "pose lift.glb --time 0 --backend cpu",
        "pose graph.toml --time 0.25 --backend cpu",
        "pose graph.toml --clip rise --time 0.75 --backend cpu",
        "trace graph.toml --seconds 1",
        "inspect graph.toml",
    ];
    let printed = |line: &str| {
        let mut values = json_lines(&folder, line);
        values.iter_mut().for_each(|value| _ = value.as_object_mut().unwrap().remove("source"));
        values
    };
    let expected = lines.map(printed);
    for source in ["lift.glb", "graph.toml"] {
        std::fs::remove_file(folder.path().join(source)).unwrap();
    }
    for (line, expected) in lines.iter().zip(expected) {
        let line = line.replace(".glb", ".throng").replace(".toml", ".throng");
        assert_eq!(printed(&line), expected, "{line}");
    }
    expect(
        &mut throng(&folder, "pose graph.throng --clip sink --time 0"),
        1,
        "does not store `sink`",
    );
}

#[test]
fn nodes_that_are_keyed_only_for_morphs_are_posed_in_a_cooked_file_too() {
    let (folder, mut file) = (tempfile::tempdir().unwrap(), Gltf::rising());
    let offsets = file.floats("VEC3", &[0.1; 9]);
    file.primitive()["targets"] = serde_json::json!([{ "POSITION": offsets }]);
    // One is a skinned mesh with no joint above it, and the other a rigid one under a joint.
    let rigid = file.push("nodes", serde_json::json!({ "mesh": 0, "translation": [3, 0, 0] }));
    file.json["nodes"][1]["children"] = serde_json::json!([rigid]);
    for node in [2, rigid] {
        file.track(node, "weights", "LINEAR", &[0.0, 1.0], &[0.0, 1.0]);
    }
    write(&folder, "face.glb", file.glb());
    expect(&mut throng(&folder, "cook face.glb --out face.throng"), 0, "");
    for source in ["face.glb", "face.throng"] {
        let posed =
            &json_lines(&folder, &format!("pose {source} --clip clip --time 0.5 --backend cpu"))[0];
        let place =
            |node: usize| [12, 13].map(|at| posed["nodes"][node.to_string()][at].as_f64().unwrap());
        assert_eq!(place(2), [0.0, 0.0], "{source}");
        assert!(place(rigid)[0] == 3.0 && (place(rigid)[1] - 1.0).abs() < 1e-3, "{source}");
    }
}

#[test]
fn a_cooked_file_is_drawn_as_its_source_is() {
    let folder = tempfile::tempdir().unwrap();
    let cooked = super::dressed::with_source(|source| super::cooked::cook(source, false));
    write(&folder, "puppet.throng", cooked);
    let mut file = Gltf::rising();
    file.json["materials"] =
        serde_json::json!([{ "doubleSided": true, "emissiveFactor": [1, 0, 0] }]);
    file.primitive()["material"] = 0.into();
    write(&folder, "lift.glb", file.glb());
    expect(&mut throng(&folder, "cook lift.glb --out lift.throng"), 0, "");
    // A crowd is drawn in no fixed order, which shows in the last bits of multisampled edges. So
    // the crowd is compared with one sample a pixel, and one character with several.
    for shot in ["--quality quick", "--solo"] {
        let picture = |source: &str| {
            let line = format!("render {source} {shot} --size 96x64 --out a.png");
            expect(&mut throng(&folder, &line), 0, "");
            std::fs::read(folder.path().join("a.png")).unwrap()
        };
        let expected = picture("lift.glb");
        assert!(picture("lift.throng") == expected, "{shot}");
        assert!(picture("puppet.throng") != expected, "{shot}");
    }
}

#[test]
fn a_failed_cook_leaves_the_file_that_was_there() {
    let folder = cooked();
    let before = std::fs::read(folder.path().join("graph.throng")).unwrap();
    write(&folder, "graph.toml", "format = 1\nmodel = 'lift.glb'\nlayers = [{ pose = 'rose' }]");
    expect(&mut throng(&folder, "cook graph.toml --out graph.throng"), 1, "graph.toml:3");
    expect(&mut throng(&folder, "cook lift.glb --out lift.glb"), 2, "must end in .throng");
    assert!(std::fs::read(folder.path().join("graph.throng")).unwrap() == before);

    write(&folder, "cut.throng", &before[..before.len() / 2]);
    expect(&mut throng(&folder, "inspect cut.throng"), 1, "cut.throng: it is damaged");
    write(&folder, "renamed.glb", before);
    expect(&mut throng(&folder, "inspect renamed.glb"), 1, "it is a cooked kind");
}
