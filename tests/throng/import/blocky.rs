//! `.blockymodel`, `.blockyanim` and server model JSON.

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use throng::glam::{Quat, Vec2, Vec3};
use throng::import::{self, Loaded};

use super::builder::{QUARTER_TURN_Z, assert_mentions, image, write};
use super::paths::encodings;
use super::posed::{Posed, assert_near};

fn xyz(components: &[f32]) -> Value {
    ["x", "y", "z", "w"].iter().zip(components).map(|(axis, &part)| (*axis, part)).collect()
}

fn up(y: f32) -> Value {
    xyz(&[0.0, y, 0.0])
}

/// A body whose 4 x 2 x 6 box, centred 1 above its pivot, shows its front; and a bare head.
pub fn model() -> Value {
    let shape = json!({
        "type": "box", "offset": up(1.0), "settings": { "size": xyz(&[4.0, 2.0, 6.0]) },
        "textureLayout": { "front": { "offset": xyz(&[8.0, 8.0]) } },
    });
    let head = json!({ "name": "Head", "position": up(3.0) });
    json!({ "nodes": [{ "name": "Body", "position": up(10.0), "shape": shape, "children": [head] }] })
}

fn keys(interpolation: &str, keys: &[(u32, Value)]) -> Value {
    keys.iter().map(|(time, delta)| json!({ "time": time, "delta": delta, "interpolationType": interpolation })).collect()
}

/// A second of the body's tracks.
pub fn clip(hold: bool, tracks: Value) -> Value {
    json!({ "duration": 60, "holdLastKeyframe": hold, "nodeAnimations": { "Body": tracks } })
}

pub fn bounce(interpolation: &str, hold: bool) -> Value {
    clip(
        hold,
        json!({ "position": keys(interpolation, &[(10, up(0.0)), (20, up(8.0)), (50, up(4.0))]) }),
    )
}

fn load(model: &Value, clip: Option<&Value>) -> Loaded {
    let folder = tempdir().unwrap();
    write(&folder, "Texture.png", image("png", [16, 16], [9; 3]));
    clip.map(|clip| write(&folder, "Animations/Move.blockyanim", clip.to_string()));
    import::load(write(&folder, "Model.blockymodel", model.to_string()), &Default::default())
        .unwrap()
}

fn at(clip: &Value, frame: f32) -> Posed {
    Posed::first_clip(load(&model(), Some(clip)), frame / 60.0)
}

#[test]
fn children_start_from_the_centre_of_the_shape_and_stretch_is_not_inherited() {
    let mut model = model();
    model["nodes"][0]["orientation"] = xyz(&QUARTER_TURN_Z);
    model["nodes"][0]["shape"]["stretch"] = xyz(&[2.0, 3.0, 1.0]);
    let posed = Posed::first_clip(load(&model, Some(&bounce("linear", true))), 0.0);
    assert_near(posed.origin(1), [-4.0, 10.0, 0.0]);
    // The top left corner is (-4, 1 + 3, 3) before the turn.
    assert_near(posed.vertex(0), [-4.0, 6.0, 3.0]);
    assert_eq!(posed.vertices.len(), 4);
}

#[test]
fn a_face_is_mirrored_and_then_turned_about_its_corner() {
    for (mirror, angle, opposite) in [
        (false, 0, [12.0, 10.0]),
        (true, 0, [4.0, 10.0]),
        (false, 90, [6.0, 12.0]),
        (true, 270, [10.0, 12.0]),
    ] {
        let mut model = model();
        let face = &mut model["nodes"][0]["shape"]["textureLayout"]["front"];
        (face["mirror"], face["angle"]) = (json!({ "x": mirror }), angle.into());
        let uvs = &load(&model, None).model.meshes[0].uvs;
        assert_eq!([uvs[0] * 16.0, uvs[2] * 16.0], [Vec2::splat(8.0), opposite.into()]);
    }
}

#[test]
fn a_mirrored_quad_still_faces_outward() {
    let mut model = model();
    let shape = &mut model["nodes"][0]["shape"];
    (shape["type"], shape["stretch"]) = ("quad".into(), xyz(&[-1.0, 1.0, 1.0]));
    shape["settings"]["normal"] = "+X".into();
    let mesh = &load(&model, None).model.meshes[0];
    let [a, b, c] = [0, 1, 2].map(|corner| mesh.positions[mesh.indices[corner] as usize]);
    assert_near(a, [0.0, 1.0, 2.0]);
    assert_near((b - a).cross(c - a).normalize(), Vec3::NEG_X);
    assert_near(mesh.normals[0], Vec3::NEG_X);
}

#[test]
fn a_held_clip_clamps_and_a_loop_runs_across_its_end() {
    let cases = [
        (true, 0.0, 0.0),
        (true, 15.0, 4.0),
        (true, 55.0, 4.0),
        (false, 55.0, 3.0),
        (false, 5.0, 1.0),
    ];
    for (hold, frame, height) in cases {
        assert_near(at(&bounce("linear", hold), frame).origin(0), [0.0, 10.0 + height, 0.0]);
    }
}

#[test]
fn smooth_positions_are_uniform_catmull_rom() {
    // Halfway, that is (9 (b + c) - a - d) / 16. Before the first key, a hold repeats it, and a
    // loop takes the second last.
    assert_near(at(&bounce("smooth", true), 15.0).origin(0), [0.0, 10.0 + 68.0 / 16.0, 0.0]);
    assert_near(at(&bounce("smooth", false), 15.0).origin(0), [0.0, 10.0 + 60.0 / 16.0, 0.0]);
}

#[test]
fn smooth_rotations_are_eased() {
    let turn = keys("smooth", &[(0, xyz(&[0.0, 0.0, 0.0, 1.0])), (60, xyz(&QUARTER_TURN_Z))]);
    let eased = Quat::from_rotation_z(std::f32::consts::FRAC_PI_2 * 6.85 / 12.0);
    assert_near(
        at(&clip(true, json!({ "orientation": turn })), 30.0).node(0).x_axis.into(),
        eased * Vec3::X,
    );
}

pub fn blink() -> Value {
    clip(
        false,
        json!({
            "shapeStretch": keys("linear", &[(0, xyz(&[2.0, 1.0, 1.0]))]),
            "shapeVisible": keys("linear", &[(10, false.into()), (20, true.into())]),
            "shapeUvOffset": keys("linear", &[(30, xyz(&[4.0, 2.0]))]),
        }),
    )
}

#[test]
fn shapes_stretch_hide_and_shift_their_texture_without_their_children() {
    let widths = |frame| {
        let posed = at(&blink(), frame);
        assert_near(posed.origin(1), [0.0, 14.0, 0.0]);
        [0, 4].map(|first| posed.vertex(first).distance(posed.vertex(first + 3)).round())
    };
    assert_eq!(
        [9.9, 10.1, 29.9, 30.1].map(widths),
        [[8.0, 0.0], [0.0, 0.0], [8.0, 0.0], [0.0, 8.0]]
    );
    assert_eq!(load(&model(), Some(&blink())).model.meshes[1].uvs[0] * 16.0, Vec2::new(12.0, 6.0));
}

#[test]
fn namesakes_all_get_a_track_and_unknown_names_are_listed() {
    let (mut model, mut clip) = (model(), bounce("linear", true));
    model["nodes"][0]["children"][0]["name"] = "Body".into();
    clip["nodeAnimations"]["Tail"] = clip["nodeAnimations"]["Body"].clone();
    let posed = Posed::first_clip(load(&model, Some(&clip)), 20.0 / 60.0);
    assert_near(posed.origin(1), [0.0, 30.0, 0.0]);
    assert_mentions(&posed.warnings, &["Move.blockyanim", "\"Tail\""]);
}

#[test]
fn an_unknown_interpolation_is_linear_and_a_null_number_is_no_zero() {
    let posed = at(&bounce("Smooth", true), 15.0);
    assert_near(posed.origin(0), [0.0, 14.0, 0.0]);
    assert_mentions(&posed.warnings, &["\"Smooth\"", "linear"]);
    let mut clip = bounce("linear", true);
    clip["nodeAnimations"]["Body"]["position"][1]["delta"]["y"].take();
    assert_mentions(&at(&clip, 15.0).warnings, &["position[1].delta.y", "expected a number"]);
}

/// A pack whose server model is at [`SERVER_MODEL`].
pub fn pack() -> TempDir {
    let (folder, mut hat) = (tempdir().unwrap(), model());
    hat["nodes"][0]["name"] = "Head".into();
    hat["nodes"][0]["shape"]["settings"]["isPiece"] = true.into();
    hat["nodes"][0]["children"].take();
    write(&folder, "Common/NPC/Model.blockymodel", model().to_string());
    write(&folder, "Common/NPC/Hat.blockymodel", hat.to_string());
    write(&folder, "Common/NPC/Skin.png", image("png", [16, 16], [9; 3]));
    write(&folder, "Common/NPC/Land/Idle.blockyanim", bounce("linear", true).to_string());
    write(&folder, "Common/NPC/Water/Idle.blockyanim", blink().to_string());
    let sets = json!({ "Swim": { "Animations": [{ "Animation": "NPC/Water/Idle.blockyanim" }] } });
    let base =
        json!({ "Parent": "Player", "Model": "NPC/Model.blockymodel", "AnimationSets": sets });
    write(&folder, "Server/Models/Base.json", base.to_string());
    write(&folder, SERVER_MODEL, server_model());
    folder
}

pub const SERVER_MODEL: &str = "Server/Models/Imps/Imp.json";

fn server_model() -> String {
    let idle = json!({ "Animation": "NPC\\Land\\Idle.blockyanim", "Speed": 2, "SoundEventId": "é.hum", "FootstepIntervals": [50] });
    let model = json!({
        "Parent": "Base", "Texture": "NPC/Skin.png", "DefaultAttachments": [{ "Model": "NPC/Hat.blockymodel" }],
        "AnimationSets": { "Idle": { "Animations": [idle, { "Animation": "Gone.blockyanim" }] } },
    });
    format!("{model:#}")
}

#[test]
fn a_server_model_inherits_mounts_attachments_and_warns_of_what_the_pack_lacks() {
    let folder = pack();
    for bytes in encodings(&server_model()) {
        let loaded =
            import::load(write(&folder, SERVER_MODEL, bytes), &Default::default()).unwrap();
        let names: Vec<_> = loaded.model.animations.iter().map(|clip| clip.name.clone()).collect();
        assert_eq!(names, ["Idle", "Land/Idle"]);
        let posed = Posed::first_clip(loaded, 0.0);
        assert_near(posed.vertex(4), [-2.0, 16.0, 3.0]);
        assert_mentions(&posed.warnings, &["\"Player\"", "AnimationSets.Idle", "Gone.blockyanim"]);
    }
}

#[test]
fn away_from_its_pack_a_server_model_needs_the_assets_named() {
    let (pack, elsewhere) = (pack(), tempdir().unwrap());
    let path = write(&elsewhere, "Imp.json", r#"{ "Model": "NPC/Model.blockymodel" }"#);
    assert_mentions(
        &import::load(&path, &Default::default()).map(drop).unwrap_err().to_string(),
        &["Imp.json", "--assets"],
    );
    let mut options = import::LoadOptions::default();
    options.assets = Some(pack.path().join("Common"));
    let loaded = import::load(&path, &options).unwrap();
    assert_eq!(loaded.model.meshes.len(), 1);
}

#[test]
fn a_cycle_of_parents_and_a_path_out_of_the_pack_are_refused() {
    let folder = pack();
    write(&folder, "Out.blockymodel", model().to_string());
    for (base, wanted) in
        [(r#"{ "Parent": "Imp" }"#, "cycle"), (r#"{ "Model": "../Out.blockymodel" }"#, "outside")]
    {
        write(&folder, "Server/Models/Base.json", base);
        let message = import::load(folder.path().join(SERVER_MODEL), &Default::default())
            .map(drop)
            .unwrap_err()
            .to_string();
        assert_mentions(&message, &["Imp.json", wanted]);
    }
}
