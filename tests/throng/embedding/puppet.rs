//! The model of the fixtures' blueprint. The fixtures depend on its names and lengths, so keep them.

use throng::asset::{
    Animation, Interpolation, Mesh, Model, MorphTarget, Node, Skin, Track, Values,
};
use throng::blueprint::{Blueprint, Source};
use throng::glam::{Affine3A, Quat, Vec3};
use throng::{Crowd, Kind, Transform};

pub const BLUEPRINT: &str = include_str!("../../fixtures/format-1/puppet.toml");

/// Each joint's name, parent, and place in model space.
const JOINTS: [(&str, Option<usize>, [f32; 3]); 11] = [
    ("root", None, [0.0, 0.0, 0.0]),
    ("pelvis", Some(0), [0.0, 0.9, 0.0]),
    ("spine", Some(1), [0.0, 1.1, 0.0]),
    ("head", Some(2), [0.0, 1.6, 0.0]),
    ("arm", Some(2), [-0.3, 1.4, 0.0]),
    ("thigh_l", Some(1), [0.1, 0.9, 0.0]),
    ("shin_l", Some(5), [0.1, 0.5, 0.05]),
    ("foot_l", Some(6), [0.1, 0.1, 0.0]),
    ("thigh_r", Some(1), [-0.1, 0.9, 0.0]),
    ("shin_r", Some(8), [-0.1, 0.5, 0.05]),
    ("foot_r", Some(9), [-0.1, 0.1, 0.0]),
];

/// Each clip's name, length, and how far it carries the root along X and Z.
const CLIPS: [(&str, f32, [f32; 2]); 11] = [
    ("Idle", 2.0, [0.0, 0.0]),
    ("Look", 1.0, [0.0, 0.0]),
    ("Yawn", 1.2, [0.0, 0.0]),
    ("Walk", 1.0, [0.0, 1.5]),
    ("Run", 0.6, [0.0, 2.4]),
    ("Side", 0.9, [1.8, 0.0]),
    ("Swing", 0.8, [0.0, 0.3]),
    ("Jab", 0.5, [0.0, 0.0]),
    ("Hit", 0.4, [0.0, 0.0]),
    ("Aim", 1.0, [0.0, 0.0]),
    ("Fall", 1.0, [0.0, -0.5]),
];

fn animation(index: usize) -> Animation {
    let (name, seconds, [x, z]) = CLIPS[index];
    let track = |node, values| {
        Track::new(node, Interpolation::Linear, vec![0.0, seconds / 2.0, seconds], values)
    };
    let sway = |joint: usize| {
        let angle = 0.3 * ((7 * index + 3 * joint) as f32).sin();
        track(joint, Values::Rotation([angle, -angle, angle].map(Quat::from_rotation_x).into()))
    };
    let travel = [0.0, 0.5, 1.0].map(|along| Vec3::new(x, 0.0, z) * along);
    let tracks = (1..JOINTS.len()).map(sway).chain([track(0, Values::Translation(travel.into()))]);
    Animation::new(name, tracks.collect())
}

/// A triangle at each of `joints`.
fn mesh(name: &str, node: usize, joints: std::ops::Range<usize>, morphs: &[&str]) -> Mesh {
    let mut mesh = Mesh::default();
    (mesh.name, mesh.node, mesh.skin) = (name.into(), node, Some(0));
    for joint in joints {
        mesh.positions.extend(Vec3::AXES.map(|axis| Vec3::from(JOINTS[joint].2) + 0.1 * axis));
        mesh.influences.extend([(joint as u16, 1.0); 3]);
    }
    mesh.indices = (0..mesh.positions.len() as u32).collect();
    for (name, axis) in morphs.iter().zip(Vec3::AXES) {
        let mut morph = MorphTarget::default();
        (morph.name, morph.positions) = (name.to_string(), vec![0.02 * axis; mesh.positions.len()]);
        mesh.morph_targets.push(morph);
    }
    mesh
}

pub fn model() -> Model {
    let (mut model, mut skin) = (Model::default(), Skin::default());
    for (joint, (name, parent, place)) in JOINTS.into_iter().enumerate() {
        let place = Vec3::from(place);
        let translation = place - parent.map_or(Vec3::ZERO, |parent| JOINTS[parent].2.into());
        model.nodes.push(Node::new(name, parent, Transform::from_translation(translation)));
        skin.joints.push((joint, Affine3A::from_translation(-place)));
    }
    let face = &["blink", "aa", "smile"][..];
    for (name, joints, morphs) in [("body", 1..11, face), ("plate", 2..3, &[]), ("hat", 3..4, &[])]
    {
        model.meshes.push(mesh(name, model.nodes.len(), joints, morphs));
        model.nodes.push(Node::new(name, None, Transform::IDENTITY));
    }
    (model.skins, model.animations) = (vec![skin], (0..CLIPS.len()).map(animation).collect());
    model
}

pub fn source(name: &str, blueprint: &str, model: Model) -> Source {
    let parsed = Blueprint::parse(blueprint, "puppet.toml");
    parsed.and_then(|parsed| Source::new(name, parsed, model)).unwrap_or_else(|e| panic!("{e}"))
}

pub fn add(crowd: &mut Crowd, name: &str, blueprint: &str) -> Kind {
    crowd.add(source(name, blueprint, model())).unwrap_or_else(|error| panic!("{error}"))
}

/// A crowd with the one kind `puppet`, and nobody in it.
pub fn stage(blueprint: &str) -> Crowd {
    let mut crowd = Crowd::new();
    add(&mut crowd, "puppet", blueprint);
    crowd
}

/// The blueprint with each of these replacements made wherever it can be.
#[track_caller]
pub fn edited(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(BLUEPRINT.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "the blueprint has no `{old}`");
        text.replace(old, new)
    })
}
