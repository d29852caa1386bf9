//! Starter blueprints, `"auto"`, and the sets of a server model.

use std::path::Path;

use serde_json::json;
use tempfile::tempdir;
use throng::blueprint::{self, Blueprint, Mark, Node, Position, Source, State};
use throng::glam::{Quat, Vec3};
use throng::{Crowd, EventKind, Placement, Spawn, Step, import};

use super::blocky;
use super::builder::{Gltf, assert_mentions, write};
use super::figure::{ARM, Figure, HIPS, PLAIN};

fn soldier() -> Gltf {
    let mut file = PLAIN.file();
    for name in [
        "Rig|Sit_Idle",
        "Rig|Idle",
        "Rig|Block_Hit",
        "Rig|HitReact",
        "Rig|Sword_Attack",
        "Rig|Death01",
    ] {
        file.clip(name);
        file.turn(ARM, Quat::from_rotation_z(1.0));
    }
    let strides = [
        ("Crouch_Walk", Vec3::Z * 0.5),
        ("Walk", Vec3::Z),
        ("Run", Vec3::Z * 3.0),
        ("Strafe_Left", Vec3::X * 2.0),
        ("Walk_Back", Vec3::NEG_Z),
    ];
    strides.into_iter().for_each(|(name, velocity)| file.stride(name, velocity));
    file
}

/// What a blueprint for `model` comes to once it has compiled with no warning.
fn compiled(model: &Gltf, text: &str) -> throng::Result<Blueprint> {
    let mut crowd = Crowd::new();
    let kind =
        crowd.add(Source::new("a", Blueprint::parse(text, "a.toml")?, model.load().model)?)?;
    let info = crowd.library().info(kind).unwrap();
    assert_eq!(info.warnings, [], "{text}");
    Ok(info.blueprint.clone())
}

fn starter(model: &Gltf) -> Blueprint {
    compiled(model, &blueprint::starter(model.load(), "a.glb", None).unwrap()).unwrap()
}

fn place(at: &Position) -> &[f32] {
    match at {
        Position::Along(speed) => std::slice::from_ref(speed),
        Position::Axes(axes) => axes,
        other => panic!("{other:?} was not measured"),
    }
}

fn samples(blueprint: &Blueprint) -> Vec<(&str, &[f32])> {
    let Node::BlendSpace(space) = &blueprint.nodes["move"] else { panic!("no blend space") };
    space.samples.iter().map(|sample| (sample.clip.as_str(), place(&sample.at))).collect()
}

#[track_caller]
fn assert_marks(found: &[Mark], wanted: &[(&str, f32)]) {
    let is_near = |(mark, &(name, at)): (&Mark, &(&str, f32))| {
        mark.name == name && (mark.at - at).abs() < 0.021
    };
    assert!(found.len() == wanted.len() && found.iter().zip(wanted).all(is_near), "{found:?}");
}

fn idle(blueprint: &Blueprint) -> &State {
    let base = blueprint.layers[0].pose.as_ref().unwrap();
    let Node::StateMachine(machine) = &blueprint.nodes[base] else { panic!("no machine") };
    &machine.states["idle"]
}

#[test]
fn roles_are_guessed_from_the_plainest_names() {
    let blueprint = starter(&soldier());
    assert_eq!(idle(&blueprint), &"Rig|Idle".into());
    assert_eq!(blueprint.montages["attack"].clip, "Rig|Sword_Attack".into());
    assert_eq!(blueprint.montages["hit"].clip, "Rig|HitReact".into());
    assert!(
        matches!(&blueprint.nodes["die"], Node::Clip(die) if die.clip == "Rig|Death01".into() && !die.looping)
    );
    assert_eq!(blueprint.masks["upper"].from.as_slice(), ["mixamorig:Spine"]);
}

#[test]
fn samples_and_markers_lie_where_the_feet_put_them() {
    let blueprint = starter(&soldier());
    let wanted = [
        ("Walk", &[0.0, 1.0][..]),
        ("Run", &[0.0, 3.0]),
        ("Strafe_Left", &[-90.0, 2.0]),
        ("Walk_Back", &[180.0, 1.0]),
    ];
    assert_eq!(samples(&blueprint), wanted);
    assert_marks(blueprint.clips["Run"].markers.as_slice(), &[("left", 0.25), ("right", 0.75)]);
}

#[test]
fn a_clip_that_travels_gets_root_motion_and_the_same_speed() {
    let mut file = PLAIN.file();
    file.stride("Walk", Vec3::Z * 2.0);
    file.slide(HIPS, Vec3::Y * 1.1, Vec3::new(0.0, 1.1, 2.0));
    let blueprint = starter(&file);
    assert_eq!(samples(&blueprint), [("Walk", &[2.0][..])]);
    assert!(blueprint.clips["Walk"].root_motion.is_some());
}

#[test]
fn any_model_gets_a_blueprint_that_compiles() {
    let mut odd_names = soldier();
    for (clip, name) in
        ["move", "die", "idle", "idle", "attack \"\\\n\u{7f}]] x = 1", "", "locomotion", "walk é.1"]
            .into_iter()
            .enumerate()
    {
        odd_names.json["animations"][clip]["name"] = name.into();
    }
    odd_names.json["nodes"][3]["name"] = "mixamorig:Spine".into();
    assert_eq!(idle(&starter(&odd_names)), &"#2".into());
    assert_eq!(idle(&starter(&Gltf::rising())), &"clip".into());
    assert_eq!(idle(&starter(&Gltf::new(json!([{}])))), &"".into());
    assert_eq!(starter(&PLAIN.file()).masks["left_arm"].from.as_slice(), ["mixamorig:LeftArm"]);
    let away = blueprint::starter(Figure { facing: 90.0, ..PLAIN }.file().load(), "a.glb", None);
    assert_mentions(&away.unwrap(), &["\nturn = -90"]);
}

const AUTO: &str = r#"format = 1
    variables = { speed = 0, direction = 0 }
    masks = { upper = { from = "auto" }, legs = { from = "auto" } }
    layers = [{ pose = "locomotion" }, { slot = "arms", mask = "upper" }]
    montages.attack = { clip = "auto", slot = "arms" }
    [clips.Walk]
    markers = "auto"
    notifies = "auto"
    curves.lift = { joint = "mixamorig:LeftFoot", measure = "height" }
    [nodes.locomotion]
    type = "state_machine"
    states = { idle = "auto", move = "move" }
    transitions = [{ from = "idle", to = "move", when = "speed > 0" }]
    [nodes.move]
    type = "blend_space"
    axes = [{ input = "speed" }, { input = "direction", wrap = [-180, 180] }]
    samples = [{ clip = "Walk", at = "auto" }, { clip = "Strafe_Left", at = "auto", speed = 2 }]
"#;

#[test]
fn auto_measures_and_guesses_at_load() {
    let blueprint = compiled(&soldier(), AUTO).unwrap();
    assert_eq!(samples(&blueprint), [("Walk", &[1.0, 0.0][..]), ("Strafe_Left", &[4.0, -90.0])]);
    let walk = &blueprint.clips["Walk"];
    assert_marks(walk.markers.as_slice(), &[("left", 0.25), ("right", 0.75)]);
    assert_marks(walk.notifies.as_slice(), &[("step", 0.25), ("step", 0.75)]);
    let lift = |time: f32| walk.curves["lift"].keys().iter().find(|key| key[0] >= time).unwrap()[1];
    assert!((lift(0.1) - 0.2).abs() < 1e-4 && lift(0.5).abs() < 1e-4);
    assert_eq!(
        blueprint.masks["legs"].from.as_slice(),
        ["mixamorig:LeftUpLeg", "mixamorig:RightUpLeg"]
    );
    assert_eq!(
        (idle(&blueprint), &blueprint.montages["attack"].clip),
        (&"Rig|Idle".into(), &"Rig|Sword_Attack".into())
    );
}

#[test]
fn what_auto_cannot_find_is_a_mistake_with_its_line() {
    let text = AUTO
        .replace("legs =", "wings =")
        .replace(".attack", ".juggle")
        .replace("LeftFoot", "LeftFot");
    let message = compiled(&soldier(), &text).unwrap_err().to_string();
    assert_mentions(
        &message,
        &["a.toml:3:", "`wings`", "a.toml:5:", "`juggle`", "a.toml:9:", "`mixamorig:LeftFoot`"],
    );
}

#[test]
fn a_repeated_name_is_a_mistake_only_where_a_blueprint_uses_it() {
    let mut file = soldier();
    file.json["animations"][0]["name"] = "Walk".into();
    file.json["nodes"][3]["name"] = "mixamorig:Spine".into();
    compiled(&file, "format = 1\nlayers = [{ pose = 'Run' }]").unwrap();
    let text = "format = 1\nmasks.top.from = 'mixamorig:Spine'\nlayers = [{ pose = 'Walk', mask = 'top' }]";
    assert_mentions(&compiled(&file, text).unwrap_err().to_string(), &["2 joints", "2 animations"]);
}

fn first_sounds_and_notifies(source: &Path) -> Vec<(usize, String)> {
    let (mut crowd, mut step) = (Crowd::new(), Step::new());
    let kind = crowd.add(Source::load(source, &Default::default()).unwrap()).unwrap();
    crowd.spawn(kind, Spawn::at(Placement::IDENTITY)).unwrap();
    let mut heard = Vec::new();
    for tenth in 0..4 {
        crowd.update(0.1, &mut step).unwrap();
        let marks = step
            .events()
            .filter(|event| matches!(event.kind, EventKind::Sound | EventKind::Notify));
        heard.extend(marks.map(|event| (tenth, event.name.to_owned())));
    }
    heard
}

#[test]
fn a_server_model_plays_its_sets_bare_and_from_its_starter() {
    let (pack, out) = (blocky::pack(), tempdir().unwrap());
    let model = pack.path().join(blocky::SERVER_MODEL);
    let text = blueprint::starter(
        import::load(&model, &Default::default()).unwrap(),
        model.to_str().unwrap(),
        None,
    )
    .unwrap();
    for source in [&model, &write(&out, "imp.toml", text)] {
        // At speed 2, the middle of its second comes after a quarter.
        assert_eq!(first_sounds_and_notifies(source), [(0, "é.hum".into()), (2, "step".into())]);
    }
}
