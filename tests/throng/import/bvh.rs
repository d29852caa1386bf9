//! BVH files, as skeletons and as clip files.

use tempfile::tempdir;
use throng::blueprint::Source;
use throng::glam::{EulerRot, Vec3};
use throng::import::{self, Loaded};

use super::bodies::Body;
use super::builder::{assert_mentions, write};
use super::paths::encodings;
use super::posed::{Posed, Stage, assert_near};

const ARM: &str = "HIERARCHY
ROOT Bip01 Base
{
  OFFSET 9 9 9
  CHANNELS 5 Xposition Zposition Zrotation Xrotation Yrotation
  JOINT rig:é
  {
    OFFSET 0 2 0
    CHANNELS 1 Yrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.5
0 0 0 0 0 0
1 2 90 90 0 90
";

fn load(bytes: impl AsRef<[u8]>) -> throng::Result<Loaded> {
    import::load(write(&tempdir().unwrap(), "Reach.BVH", bytes), &Default::default())
}

#[track_caller]
fn assert_is_the_arm(loaded: Loaded) {
    let names: Vec<_> = loaded.model.nodes.iter().map(|node| &*node.name).collect();
    assert_eq!(names, ["Bip01 Base", "rig:é", "rig:é_end"]);
    assert_eq!(loaded.model.animations[0].name, "Reach");
    // Positions replace x and z of the offset. X turns +Y to +Z, and Z then leaves that alone.
    let posed = Posed::first_clip(loaded, 0.5);
    assert_near(posed.origin(1), [1.0, 9.0, 4.0]);
    // Y turns +X to -Z, X turns that to +Y, and Z turns that to -X.
    assert_near(posed.origin(2), [0.0, 9.0, 4.0]);
    assert_eq!(posed.warnings, "");
}

#[test]
fn a_bvh_reads_the_same_however_it_was_saved() {
    let variants = [
        ARM.replace("  ", "\t").replace("0 0", "0\t0"),
        ARM.replace('\n', " \n\n"),
        ARM.replace("\n{", " {").replace("Frames: ", "frames : ").replace("Yrotation", "YROTATION"),
        ARM.replace("1 2 90 ", "1.0e0 +2.\n90 ").trim_end().to_owned(),
    ];
    for bytes in encodings(ARM).into_iter().chain(variants.map(String::into_bytes)) {
        assert_is_the_arm(load(bytes).unwrap());
    }
}

#[test]
fn rows_past_the_count_are_a_warning_and_no_rows_are_a_skeleton() {
    let loaded = load(format!("{ARM}0 0 0 0 0 0\n")).unwrap();
    assert_mentions(&loaded.warnings[0].to_string(), &["Reach.BVH:21:", "2 frames"]);
    let (header, _) = ARM.split_once("Frames").unwrap();
    let model = load(format!("{header}Frames: 0\nFrame Time: 0")).unwrap().model;
    assert_eq!((model.nodes.len(), model.animations.len()), (3, 0));
}

#[test]
fn a_broken_bvh_is_refused_with_its_line() {
    let cases = [
        ("Frames: 2", "Frames: 4000000000", "cut off after 2 of its 4000000000 frames"),
        ("Time: 0.5", "Time: 0", ":18:13: a frame cannot last 0 seconds"),
        ("1 2 90", "1,5 2 90", ":20:1: expected a number, but found `1,5`"),
        ("1 2 90", "1 nan 90", ":20:3: expected a number"),
        ("0 0 0 0 0 0", "0 0 0 0 0", ":19:1: frame 0 does not have one number for each of 6"),
        ("1 Yrotation", "1 Wrotation", ":9:16: expected a channel"),
        ("CHANNELS 1", "CHANNELS 99999999999", ":10:5: expected a channel"),
        ("}\nMOTION", "MOTION", ":15:1: expected `OFFSET`"),
    ];
    for (good, bad, wanted) in cases {
        let message = load(ARM.replace(good, bad)).unwrap_err().to_string();
        assert_mentions(&message, &["Reach.BVH", wanted]);
    }
    // The last number is whole with one digit fewer.
    for length in 0..ARM.len() - 2 {
        assert_mentions(&load(&ARM.as_bytes()[..length]).unwrap_err().to_string(), &["Reach.BVH"]);
    }
    let deep = format!("HIERARCHY ROOT a {{{}", "JOINT a {".repeat(70_000));
    assert_mentions(&load(deep).unwrap_err().to_string(), &["limit of 65536"]);
}

/// The walk of `body` in centimetres, with its hips' offset at the origin, as capture tools write.
fn captured(body: &Body) -> String {
    fn joint(body: &Body, node: usize, text: &mut String, order: &mut Vec<usize>) {
        let own = &body.0[node];
        let offset = (own.position - body.0[own.parent.unwrap()].position) * 100.0;
        let (offset, positions) =
            if node == 1 { (Vec3::ZERO, "6 Xposition Yposition Zposition") } else { (offset, "3") };
        let keyword = if node == 1 { "ROOT" } else { "JOINT" };
        *text +=
            &format!("{keyword} {}\n{{\nOFFSET {} {} {}\n", own.role, offset.x, offset.y, offset.z);
        *text += &format!("CHANNELS {positions} Zrotation Xrotation Yrotation\n");
        order.push(node);
        for child in (0..body.0.len()).filter(|&child| body.0[child].parent == Some(node)) {
            joint(body, child, text, order);
        }
        *text += "}\n";
    }
    let (mut text, mut order) = ("HIERARCHY\n".to_owned(), Vec::new());
    joint(body, 1, &mut text, &mut order);
    text += "MOTION\nFrames: 17\nFrame Time: 0.0625\n";
    for scene in (0..17).map(|frame| body.walking(frame as f32 / 16.0)) {
        let angles = order.iter().flat_map(|&node| {
            let local = scene[body.0[node].parent.unwrap()].inverse() * scene[node];
            let (z, x, y) = local.to_scale_rotation_translation().1.to_euler(EulerRot::ZXY);
            [z, x, y].map(f32::to_degrees)
        });
        let numbers = (scene[1].translation * 100.0).to_array().into_iter().chain(angles);
        text += &(numbers.map(|number| format!("{number} ")).collect::<String>() + "\n");
    }
    text
}

#[test]
fn a_bvh_in_a_folder_of_clips_walks_a_model_on_the_floor() {
    let (folder, body) = (tempdir().unwrap(), Body::rigify().with_odd_axes());
    write(&folder, "model.glb", body.file().glb());
    write(&folder, "clips/Stroll.bvh", captured(&Body::mixamo()));
    let path = write(&folder, "a.toml", "format = 1\nmodel = 'model.glb'\nclip_files = ['clips']");
    let model = Source::load(path, &Default::default()).unwrap().model;
    assert_eq!(model.animations[0].name, "Stroll");
    let posed = Stage::new(model, [0]).unwrap().at(Some(0), 0.25);
    for (node, wanted) in body.walking(0.25).iter().enumerate() {
        assert_near(posed.origin(node), wanted.translation);
    }
}
