//! A biped and a quadruped made of boxes, whose measurements can be read off here.
//!
//! Legs are straight at rest: two bones of 0.45 from a hip 1 high to an ankle 0.1 high.

use std::f32::consts::TAU;

use throng::Transform;
use throng::asset::*;
use throng::glam::{Affine3A, Quat, Vec3};

pub const LEG: f32 = 0.9;
pub const ANKLE: f32 = 0.1;
/// Each of these morph targets moves its own vertex of the face 0.1 along X.
pub const MORPHS: [&str; 5] = ["smile", "frown", "blink", "aa", "Angry"];

/// A name, its parent's, where it is, and the far end of its box, which is 0.16 thick.
type Bone = (String, String, [f32; 3], [f32; 3]);

fn bone(name: &str, parent: &str, at: [f32; 3], end: [f32; 3]) -> Bone {
    (name.into(), parent.into(), at, end)
}

fn leg(side: &str, parent: &str, x: f32, z: f32) -> [Bone; 3] {
    let [thigh, shin, foot] = ["thigh", "shin", "foot"].map(|name| format!("{name}_{side}"));
    [
        bone(&thigh, parent, [x, 1.0, z], [x, 0.55, z]),
        bone(&shin, &thigh, [x, 0.55, z], [x, ANKLE, z]),
        bone(&foot, &shin, [x, ANKLE, z], [x, ANKLE, z + 0.3]),
    ]
}

/// Besides its body it has the meshes `face`, on its head, and `plate`, in front of its chest.
pub fn biped() -> Model {
    let mut bones = vec![
        bone("pelvis", "root", [0.0, 1.0, 0.0], [0.0, 1.2, 0.0]),
        bone("spine", "pelvis", [0.0, 1.2, 0.0], [0.0, 1.4, 0.0]),
        bone("chest", "spine", [0.0, 1.4, 0.0], [0.0, 1.6, 0.0]),
        bone("neck", "chest", [0.0, 1.6, 0.0], [0.0, 1.7, 0.0]),
        bone("head", "neck", [0.0, 1.7, 0.0], [0.0, 2.0, 0.0]),
    ];
    for (side, x) in [("l", 1.0), ("r", -1.0)] {
        let [arm, forearm, hand] =
            ["upperarm", "forearm", "hand"].map(|name| format!("{name}_{side}"));
        bones.push(bone(&arm, "chest", [0.2 * x, 1.5, 0.0], [0.5 * x, 1.5, 0.0]));
        bones.push(bone(&forearm, &arm, [0.5 * x, 1.5, 0.0], [0.8 * x, 1.5, 0.0]));
        bones.push(bone(&hand, &forearm, [0.8 * x, 1.5, 0.0], [1.0 * x, 1.5, 0.0]));
        bones.extend(leg(side, "pelvis", 0.15 * x, 0.0));
    }
    let mut model = skinned(&bones);
    let mut face = rigid(&mut model, "face", "head", [0.0, 0.1, 0.05], [0.0, 0.2, 0.05]);
    for (index, name) in MORPHS.into_iter().enumerate() {
        let mut target = MorphTarget::default();
        target.name = name.into();
        target.positions = vec![Vec3::ZERO; 8];
        target.positions[index] = Vec3::X * 0.1;
        face.morph_targets.push(target);
    }
    let plate = rigid(&mut model, "plate", "chest", [0.0, -0.1, 0.3], [0.0, 0.2, 0.3]);
    model.meshes.extend([face, plate]);
    add_gaits(&mut model, &["l", "r"]);
    for (name, rate, size) in [("sway", 1.0, 0.2), ("dance", 2.0, -0.5), ("wave", 1.0, 0.7)] {
        let tracks = ["spine", "upperarm_l", "forearm_l", "upperarm_r"].map(|joint| {
            let turn =
                |time: f32| Quat::from_rotation_z(size * (1.0 - 0.5 * (TAU * rate * time).cos()));
            track(&model, joint, Values::Rotation(keys(turn)))
        });
        model.animations.push(Animation::new(name, tracks.into()));
    }
    let spin = keys(|time| Quat::from_rotation_y(time * 2.0));
    model
        .animations
        .push(Animation::new("spin", vec![track(&model, "chest", Values::Rotation(spin))]));
    model
}

/// It is 1.6 from its hind legs to its front ones.
pub fn quadruped() -> Model {
    let mut bones = vec![
        bone("pelvis", "root", [0.0, 1.0, -0.8], [0.0, 1.0, 0.0]),
        bone("chest", "pelvis", [0.0, 1.0, 0.8], [0.0, 1.0, 0.0]),
    ];
    for (side, x, z) in [("fl", 0.3, 0.8), ("fr", -0.3, 0.8), ("br", -0.3, -0.8), ("bl", 0.3, -0.8)]
    {
        bones.extend(leg(side, if z > 0.0 { "chest" } else { "pelvis" }, x, z));
    }
    let mut model = skinned(&bones);
    add_gaits(&mut model, &["fl", "fr", "br", "bl"]);
    model
}

pub fn node(model: &Model, name: &str) -> usize {
    model.nodes.iter().position(|node| node.name == name).unwrap()
}

fn skinned(bones: &[Bone]) -> Model {
    let (mut model, mut skin, mut body) = (Model::default(), Skin::default(), Mesh::default());
    model.nodes.push(Node::new("root", None, Transform::IDENTITY));
    skin.joints.push((0, Affine3A::IDENTITY));
    for (name, parent, at, end) in bones {
        let (parent, at) = (node(&model, parent), Vec3::from(*at));
        let offset = skin.joints[parent].1.transform_point3(at);
        skin.joints.push((model.nodes.len(), Affine3A::from_translation(-at)));
        body.influences.extend([(model.nodes.len() as u16, 1.0); 8]);
        model.nodes.push(Node::new(name, Some(parent), Transform::from_translation(offset)));
        add_box(&mut body, at, Vec3::from(*end));
    }
    (body.name, body.skin, body.node) = ("body".into(), Some(0), model.nodes.len());
    model.nodes.push(Node::new("body", None, Transform::IDENTITY));
    model.skins.push(skin);
    model.meshes.push(body);
    model
}

fn rigid(model: &mut Model, name: &str, joint: &str, from: [f32; 3], to: [f32; 3]) -> Mesh {
    let mut mesh = Mesh::default();
    (mesh.name, mesh.node) = (name.into(), model.nodes.len());
    model.nodes.push(Node::new(name, Some(node(model, joint)), Transform::IDENTITY));
    add_box(&mut mesh, from.into(), to.into());
    mesh
}

fn add_box(mesh: &mut Mesh, from: Vec3, to: Vec3) {
    let (first, (u, v)) =
        (mesh.positions.len() as u32, (to - from).normalize().any_orthonormal_pair());
    for end in [from, to] {
        mesh.positions.extend([u + v, u - v, -u - v, v - u].map(|corner| end + corner * 0.08));
    }
    for side in 0..4 {
        let next = (side + 1) % 4;
        mesh.indices.extend([side, next, side + 4, next, next + 4, side + 4].map(|i| first + i));
    }
}

/// A second at 60 keys a second.
fn keys<T>(at: impl Fn(f32) -> T) -> Vec<T> {
    (0..=60).map(|key| at(key as f32 / 60.0)).collect()
}

fn track(model: &Model, joint: &str, values: Values) -> Track {
    Track::new(node(model, joint), Interpolation::Linear, keys(|time| time), values)
}

/// How a clip of one second walks. Each foot is down for half of it: the first from 0, and the next
/// from 0.5. The hips are 0.1 lower than at rest.
#[derive(Clone, Copy)]
pub struct Gait {
    pub speed: f32,
    /// In degrees to the right of forward.
    pub course: f32,
    /// A planted foot's speed strays from the ground's by up to this share.
    pub slip: f32,
}

impl Gait {
    pub const WALK: Self = Self { speed: 1.0, course: 0.0, slip: 0.0 };

    pub fn add_to(self, model: &mut Model, name: &str, sides: &[&str]) {
        let crouch = model.nodes[node(model, "pelvis")].rest.translation - Vec3::Y * 0.1;
        let mut tracks = vec![track(model, "pelvis", Values::Translation(keys(|_| crouch)))];
        for (index, side) in sides.iter().enumerate() {
            for (place, joint) in ["thigh", "shin", "foot"].into_iter().enumerate() {
                let turns = keys(|time| self.turns((time + index as f32 / 2.0).fract())[place]);
                tracks.push(track(model, &format!("{joint}_{side}"), Values::Rotation(turns)));
            }
        }
        model.animations.push(Animation::new(name, tracks));
    }

    /// Of thigh, shin and foot.
    fn turns(self, phase: f32) -> [Quat; 3] {
        let stray = self.slip * (2.0 * TAU * phase).sin() / (2.0 * TAU);
        let forward = self.speed * ((phase - 0.5).abs() - 0.25 + stray);
        let down = 0.8 - self.speed * 0.15 * (-(TAU * phase).sin()).max(0.0);
        let (swing, bend) = (forward.atan2(down), (forward.hypot(down) / LEG).acos());
        let [thigh, shin, foot] =
            [-swing - bend, 2.0 * bend, swing - bend].map(Quat::from_rotation_x);
        [Quat::from_rotation_y(-self.course.to_radians()) * thigh, shin, foot]
    }
}

fn add_gaits(model: &mut Model, sides: &[&str]) {
    Gait { speed: 0.0, ..Gait::WALK }.add_to(model, "stand", sides);
    Gait::WALK.add_to(model, "walk", sides);
}
