//! Retargeting and starter blueprints on real rigs.

use std::path::Path;

use throng::asset::Model;
use throng::blueprint::{self, Source};
use throng::glam::Vec3;
use throng::{Crowd, import};

use crate::import::posed::{Posed, Stage};

const KNIGHT: &str = "kaykit-adventurers/Knight.glb";
const LIBRARY: &str = "quaternius-animation-library/AnimationLibrary_Godot_Standard.gltf";

fn with_clips(corpus: &Path, model: &str, clips: &str) -> Model {
    let (folder, [model, clips]) =
        (tempfile::tempdir().unwrap(), [model, clips].map(|file| corpus.join(file)));
    let text = format!(
        "format = 1\nmodel = {model:?}\nclip_files = [{{ file = {clips:?}, prefix = 'their ' }}]"
    );
    std::fs::write(folder.path().join("a.toml"), text).unwrap();
    Source::load(folder.path().join("a.toml"), &Default::default()).unwrap().model
}

/// Twelve poses through a clip's first second.
fn poses(model: &Model, clip: &str) -> Vec<Posed> {
    let clip = model.animations.iter().position(|animation| animation.name == clip);
    let stage = Stage::new(model.clone(), Some(clip.unwrap())).unwrap();
    (0..12).map(|step| stage.at(clip, step as f32 / 12.0)).collect()
}

fn joint(posed: &Posed, name: &str) -> Vec3 {
    let rig = posed.asset.rig();
    posed.origin(rig.joint(rig.find(name).unwrap()).unwrap().node)
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn the_librarys_clips_keep_the_knights_feet_down_and_its_limbs_in_line() {
    let corpus = super::folder();
    let (knight, library) = (
        with_clips(&corpus, KNIGHT, LIBRARY),
        import::load(corpus.join(LIBRARY), &Default::default()).unwrap().model,
    );
    let bones = [
        (["upperarm.l", "lowerarm.l"], ["DEF-upper_arm.L", "DEF-forearm.L"]),
        (["lowerarm.r", "wrist.r"], ["DEF-forearm.R", "DEF-hand.R"]),
        (["lowerleg.l", "foot.l"], ["DEF-shin.L", "DEF-foot.L"]),
    ];
    let direction =
        |posed: &Posed, [from, to]: [&str; 2]| (joint(posed, to) - joint(posed, from)).normalize();
    for clip in ["Idle_Loop", "Walk_Loop", "Crouch_Fwd_Loop", "Punch_Cross", "Pistol_Reload"] {
        for (ours, theirs) in
            poses(&knight, &format!("their {clip}")).iter().zip(&poses(&library, clip))
        {
            let lowest =
                ours.vertices.iter().map(|vertex| vertex.position.y).fold(f32::MAX, f32::min);
            let toes = joint(ours, "toes.l").y.min(joint(ours, "toes.r").y);
            assert!(lowest < 0.03 && (0.0..0.07).contains(&toes), "{clip}: {lowest}, {toes}");
            for (our_bone, their_bone) in bones {
                assert!(
                    direction(ours, our_bone).dot(direction(theirs, their_bone)) > 0.999,
                    "{clip}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn the_knights_great_head_stays_out_of_the_floor_in_the_librarys_roll() {
    let corpus = super::folder();
    for posed in poses(&with_clips(&corpus, KNIGHT, LIBRARY), "their Roll") {
        let head = posed.asset.rig().joint(posed.asset.rig().find("head").unwrap()).unwrap().node;
        assert!(posed.node(head).transform_point3(Vec3::Y * 0.45).y > 0.1);
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn the_knights_clips_move_the_mages_joints_as_they_move_its_own() {
    let corpus = super::folder();
    let (mage, knight) = (
        with_clips(&corpus, "kaykit-adventurers/Mage.glb", KNIGHT),
        import::load(corpus.join(KNIGHT), &Default::default()).unwrap().model,
    );
    for (ours, theirs) in poses(&mage, "their Running_A").iter().zip(&poses(&knight, "Running_A")) {
        for name in ["hips", "head", "handslot.r", "toes.l"] {
            assert!(joint(ours, name).distance(joint(theirs, name)) < 1e-3, "{name}");
        }
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_wolf_keeps_its_own_posture_in_a_stags_walk() {
    let wolf =
        with_clips(&super::folder(), "quaternius-animals/Wolf.glb", "quaternius-animals/Stag.gltf");
    let rest = joint(&Stage::new(wolf.clone(), None).unwrap().at(None, 0.0), "Head");
    for posed in poses(&wolf, "their Walk") {
        // With the stag's rest pose as well, the head is 0.9 away.
        assert!(joint(&posed, "Head").distance(rest) < 0.45, "{}", joint(&posed, "Head"));
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn a_quantised_copy_of_a_posed_model_gives_it_its_own_clips() {
    let [plain, quantised] =
        ["", ".quantized"].map(|kind| format!("robot-expressive/RobotExpressive{kind}.glb"));
    let robot = with_clips(&super::folder(), &plain, &quantised);
    for (ours, theirs) in poses(&robot, "Walking").iter().zip(&poses(&robot, "their Walking")) {
        for name in ["Body", "Neck", "Foot.L"] {
            assert!(joint(ours, name).distance(joint(theirs, name)) < 0.01, "{name}");
        }
    }
}

#[test]
#[ignore = "needs THRONG_CORPUS"]
fn every_model_gets_a_starter_with_no_mistake_or_warning() {
    for path in super::models() {
        let folder = tempfile::tempdir().unwrap();
        let text = blueprint::starter(
            import::load(&path, &Default::default()).unwrap(),
            path.to_str().unwrap(),
            None,
        )
        .unwrap();
        std::fs::write(folder.path().join("starter.toml"), &text).unwrap();
        let mut crowd = Crowd::new();
        let kind = crowd
            .load(folder.path().join("starter.toml"))
            .unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let mut warnings = crowd.library().info(kind).unwrap().warnings.iter();
        assert_eq!(warnings.find(|warning| warning.position.is_some()), None, "{path:?}");
    }
}
