//! The model of these tests.
//!
//! Its joints are `root`, with `legs` and `spine` under it, then `chest` and `arm` in a chain, all
//! at the origin. Most clips lift every joint but the root by an amount of their own, so a joint's
//! lift shows which clips are in its pose and with what weight.
//!
//! | clip | seconds | does |
//! | --- | --- | --- |
//! | A, B, C, D, E | 1, 2, 0.5, 1, 1 | lifts by 1, 2, 4, 8, 16 |
//! | Pose | 0 | lifts by 32 |
//! | Rise | 1 | lifts by 1 at first and 3 at last |
//! | Kick | 1 | keys only the legs, lifting them by 64 |
//! | Bend | 1 | turns the spine from 0 to 90 degrees about Z, and doubles its size |
//! | Lean | 1 | holds the root at 90 degrees about Z |
//! | Stride, Side | 1, 0.5 | carries the root 2 along +Z, or 1 along +X |
//! | Arc | 1 | carries the root a quarter of the way round a circle of radius 2, turning left |

use std::f32::consts::FRAC_PI_2;

use throng::Transform;
use throng::asset::{Animation, Interpolation, Mesh, Model, Node, Skin, Track, Values};
use throng::glam::{Affine3A, Quat, Vec3};

pub const JOINTS: [(&str, Option<usize>); 5] =
    [("root", None), ("legs", Some(0)), ("spine", Some(0)), ("chest", Some(2)), ("arm", Some(3))];

pub fn track(node: usize, times: &[f32], values: Values) -> Track {
    Track::new(node, Interpolation::Linear, times.to_vec(), values)
}

fn lift(name: &str, seconds: f32, from: f32, to: f32) -> Animation {
    let values = Values::Translation(vec![Vec3::Y * from, Vec3::Y * to]);
    let track = |node| match seconds {
        0.0 => track(node, &[0.0], Values::Translation(vec![Vec3::Y * from])),
        _ => track(node, &[0.0, seconds], values.clone()),
    };
    Animation::new(name, (1..JOINTS.len()).map(track).collect())
}

fn carry(name: &str, seconds: f32, to: Vec3) -> Animation {
    Animation::new(name, vec![track(0, &[0.0, seconds], Values::Translation(vec![Vec3::ZERO, to]))])
}

fn arc() -> Animation {
    let times: Vec<f32> = (0..=60).map(|frame| frame as f32 / 60.0).collect();
    let angles = || times.iter().map(|time| time * FRAC_PI_2);
    let places =
        angles().map(|angle| 2.0 * Vec3::new(1.0 - angle.cos(), 0.0, angle.sin())).collect();
    let turns = angles().map(Quat::from_rotation_y).collect();
    Animation::new(
        "Arc",
        vec![
            track(0, &times, Values::Translation(places)),
            track(0, &times, Values::Rotation(turns)),
        ],
    )
}

pub fn model() -> Model {
    let mut model = Model::default();
    model.nodes = JOINTS.map(|(name, parent)| Node::new(name, parent, Transform::IDENTITY)).into();
    let mut skin = Skin::default();
    skin.joints = (0..JOINTS.len()).map(|node| (node, Affine3A::IDENTITY)).collect();
    model.skins.push(skin);
    for name in ["body", "heavy_body", "helmet", "gun"] {
        let mut mesh = Mesh::default();
        (mesh.name, mesh.node, mesh.skin) = (name.into(), model.nodes.len(), Some(0));
        (mesh.positions, mesh.indices) = (Vec3::AXES.into(), vec![0, 1, 2]);
        mesh.influences = vec![(1, 1.0), (3, 1.0), (4, 1.0)];
        model.nodes.push(Node::new(name, None, Transform::IDENTITY));
        model.meshes.push(mesh);
    }
    let (second, quarter) = ([0.0, 1.0], Quat::from_rotation_z(FRAC_PI_2));
    let bend = vec![
        track(2, &second, Values::Rotation(vec![Quat::IDENTITY, quarter])),
        track(2, &second, Values::Scale(vec![Vec3::ONE, Vec3::splat(2.0)])),
    ];
    model.animations = vec![
        lift("A", 1.0, 1.0, 1.0),
        lift("B", 2.0, 2.0, 2.0),
        lift("C", 0.5, 4.0, 4.0),
        lift("D", 1.0, 8.0, 8.0),
        lift("E", 1.0, 16.0, 16.0),
        lift("Pose", 0.0, 32.0, 32.0),
        lift("Rise", 1.0, 1.0, 3.0),
        Animation::new(
            "Kick",
            vec![track(1, &second, Values::Translation(vec![Vec3::Y * 64.0; 2]))],
        ),
        Animation::new("Bend", bend),
        Animation::new("Lean", vec![track(0, &second, Values::Rotation(vec![quarter; 2]))]),
        carry("Stride", 1.0, Vec3::Z * 2.0),
        carry("Side", 0.5, Vec3::X),
        arc(),
    ];
    model
}
