//! Starter blueprints, `"auto"`, and the sets of a server model.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;

use serde_json::json;
use tempfile::tempdir;
use throng::blueprint::{self, Blueprint, Mark, Node, Position, Source, State};
use throng::glam::{Quat, Vec3};
use throng::{Crowd, EventKind, Placement, Spawn, Step, import};

use super::blocky;
use super::bodies::Body;
use super::builder::{Gltf, assert_mentions, write};
use super::figure::{ARM, Figure, HIPS, PLAIN};
use crate::graph::Solo;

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

#[test]
fn a_rigid_model_gets_masks_only_of_parts_that_are_joints() {
    let mut file = Gltf::new(json!([
        { "name": "root", "children": [1] },
        { "name": "spine", "mesh": 0, "children": [2] },
        { "name": "head", "mesh": 0, "translation": [0, 1, 0] },
    ]));
    file.triangle();
    file.turn(1, Quat::from_rotation_z(1.0));
    assert!(starter(&file).masks.is_empty());
    file.turn(2, Quat::from_rotation_z(1.0));
    assert_eq!(starter(&file).masks["head"].from.as_slice(), ["head"]);
}

#[test]
fn facing_comes_from_the_body_and_its_motion_whatever_the_names_of_the_sides() {
    let swap_sides = |mut file: Gltf| {
        for node in file.json["nodes"].as_array_mut().unwrap() {
            let name = node["name"].as_str().unwrap().replace("Left", "#").replace("Right", "Left");
            node["name"] = name.replace('#', "Right").into();
        }
        file
    };
    let turn = |file: &Gltf| {
        let text = blueprint::starter(file.load(), "a.glb", None).unwrap();
        Blueprint::parse(&text, "a.toml").unwrap().turn
    };
    let mut sideways = Body::mixamo().file();
    sideways.json["nodes"][0]["rotation"] = json!(Quat::from_rotation_y(FRAC_PI_2).to_array());
    let beast = Gltf::new(json!([
        { "name": "Body", "children": [1, 2] },
        { "name": "Head", "translation": [-1, 0.5, 0] },
        { "name": "Tail", "translation": [1, 0, 0] },
    ]));
    // The soldier has no toes, so only its walk tells.
    let files =
        [swap_sides(soldier()), swap_sides(Body::mixamo().file()), swap_sides(sideways), beast];
    assert_eq!(files.each_ref().map(turn), [0.0, 0.0, -90.0, 90.0]);
}

#[test]
fn the_upper_mask_takes_arms_that_hang_beside_the_spine() {
    let mut body = Body::mixamo();
    let hips = body.node("Hips");
    ["LeftShoulder", "RightShoulder"]
        .into_iter()
        .for_each(|role| body.joint(role).parent = Some(hips));
    let wanted = ["mixamorig:Spine", "mixamorig:LeftShoulder", "mixamorig:RightShoulder"];
    assert_eq!(starter(&body.walk(body.file())).masks["upper"].from.as_slice(), wanted);
}

#[test]
fn a_fish_idles_by_swimming() {
    let mut fish = Gltf::new(json!([{ "children": [1] }, { "translation": [0, 0, -1] }]));
    for name in ["Out_Of_Water", "Swimming_Fast", "Swimming_Impulse", "Swimming_Normal"] {
        fish.clip(name);
        fish.turn(0, Quat::from_rotation_y(0.2));
    }
    let blueprint = starter(&fish);
    assert_eq!(idle(&blueprint), &"Swimming_Normal".into());
    assert_eq!(samples(&blueprint), [("Swimming_Normal", &[1.0][..]), ("Swimming_Fast", &[2.0])]);
}

#[test]
fn a_run_is_never_placed_below_a_walk() {
    for (walk, run, wanted) in
        [(1.4, 0.5, [1.4, 4.4]), (0.0, 0.44, [0.14, 0.44]), (7.0, 0.0, [7.0, 22.0])]
    {
        let mut file = PLAIN.file();
        file.stride("Run", Vec3::Z * run);
        file.stride("Walk", Vec3::Z * walk);
        assert_eq!(samples(&starter(&file)), [("Walk", &wanted[..1]), ("Run", &wanted[1..])]);
    }
}

#[test]
fn a_starter_jumps_falls_and_lands() {
    let mut file = PLAIN.file();
    for name in
        ["Jump_Idle", "Jump_Full", "Jump_Land", "Jump_Start", "Standing Idle", "Falling Back Death"]
    {
        file.clip(name);
        file.turn(ARM, Quat::from_rotation_z(1.0));
    }
    let text = blueprint::starter(file.load(), "a.glb", None).unwrap();
    let (blueprint, mut crowd) = (Blueprint::parse(&text, "a.toml").unwrap(), Crowd::new());
    let kind = crowd.add(Source::new("a", blueprint, file.load().model).unwrap()).unwrap();
    let mut solo = Solo::of(crowd, kind, Spawn::default());
    let mut shown = |variable: &str, value: bool, seconds: f32| {
        let Solo { crowd, id, .. } = solo.set(variable, value).run(seconds);
        let clips = crowd.character(*id).unwrap().trace().clips;
        clips.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap().clip.to_string()
    };
    assert_eq!(shown("jumping", true, 0.4), "Jump_Start");
    assert_eq!(shown("jumping", true, 1.0), "Jump_Idle");
    assert_eq!(shown("jumping", false, 0.4), "Jump_Land");
    assert_eq!(shown("jumping", false, 1.0), "Standing Idle");
    assert_eq!(shown("falling", true, 0.4), "Jump_Idle");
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
