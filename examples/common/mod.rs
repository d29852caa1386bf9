//! The character of the examples, built from plain arrays as a host with its own formats would.

use throng::Transform;
use throng::asset::{Animation, Interpolation, Mesh, Model, Node, Skin, Track, Values};
use throng::glam::{Affine3A, Quat, Vec3};

/// A name, a parent, a place, and the far corner of the panel that is drawn from there.
type Joint = (&'static str, Option<usize>, [f32; 3], [f32; 3]);

const JOINTS: [Joint; 6] = [
    ("root", None, [0.0; 3], [0.0; 3]),
    ("chest", Some(0), [0.0, 0.9, 0.0], [0.0, 0.6, 0.2]),
    ("head", Some(1), [0.0, 1.5, 0.0], [0.0, 0.3, 0.2]),
    ("arm", Some(1), [-0.25, 1.4, 0.0], [0.0, -0.7, 0.1]),
    ("left_leg", Some(0), [0.1, 0.9, 0.0], [0.0, -0.9, 0.15]),
    ("right_leg", Some(0), [-0.1, 0.9, 0.0], [0.0, -0.9, 0.15]),
];

/// A flat figure that faces +Z, with the animations Idle, Walk, Punch and Flinch in that order.
pub fn model() -> Model {
    let (mut model, mut skin, mut mesh) = (Model::default(), Skin::default(), Mesh::default());
    for (joint, (name, parent, place, corner)) in JOINTS.into_iter().enumerate() {
        let (place, corner) = (Vec3::from(place), Vec3::from(corner));
        let translation = place - parent.map_or(Vec3::ZERO, |parent| JOINTS[parent].2.into());
        model.nodes.push(Node::new(name, parent, Transform::from_translation(translation)));
        skin.joints.push((joint, Affine3A::from_translation(-place)));
        mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|index| 4 * joint as u32 + index));
        let panel = [Vec3::ZERO, corner.with_y(0.0), corner, corner.with_z(0.0)];
        mesh.positions.extend(panel.map(|offset| place + offset));
        mesh.influences.extend([(joint as u16, 1.0); 4]);
    }
    mesh.skin = Some(0);
    (model.skins, model.meshes) = (vec![skin], vec![mesh]);

    let travel = Values::Translation(vec![Vec3::ZERO, Vec3::Z * 1.5]);
    let travel = Track::new(0, Interpolation::Linear, vec![0.0, 1.0], travel);
    model.animations = vec![
        Animation::new("Idle", vec![swing(1, 2.0, [0.0, 3.0])]),
        Animation::new(
            "Walk",
            vec![travel, swing(4, 1.0, [-25.0, 25.0]), swing(5, 1.0, [25.0, -25.0])],
        ),
        Animation::new("Punch", vec![swing(3, 0.6, [0.0, -90.0])]),
        Animation::new("Flinch", vec![swing(1, 0.4, [0.0, -20.0])]),
    ];
    model
}

/// Turns a joint about X from one angle to another and back.
fn swing(joint: usize, seconds: f32, [from, to]: [f32; 2]) -> Track {
    let keys = [from, to, from].map(|degrees| Quat::from_rotation_x(degrees.to_radians()));
    let times = vec![0.0, seconds / 2.0, seconds];
    Track::new(joint, Interpolation::Linear, times, Values::Rotation(keys.into()))
}
