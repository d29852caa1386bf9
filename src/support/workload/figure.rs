//! The benchmarks' humanoid: a rig, 32 clips in which every joint turns, and 2,000 vertices.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec3};

use crate::Transform;
use crate::asset::{Animation, Interpolation, Mesh, Model, Node, Skin, Track, Values};

const CLIPS: usize = 32;
const RATE: f32 = 30.0;
const RINGS: usize = 200;
const RING_VERTICES: usize = 10;

/// 67 joints, or with a face and a skirt, 112. Nodes are depth first.
pub fn figure(dressed: bool) -> Model {
    let mut model = Model { nodes: skeleton(dressed), ..Model::default() };
    let mut places: Vec<Vec3> = Vec::new();
    for node in &model.nodes {
        places
            .push(node.parent.map_or(Vec3::ZERO, |parent| places[parent]) + node.rest.translation);
    }
    let joints =
        places.iter().map(|&place| Affine3A::from_translation(-place)).enumerate().collect();
    model.skins.push(Skin { joints });
    model.meshes.push(tubes(&model.nodes, &places));
    model.animations = (0..CLIPS).map(|clip| animation(&model.nodes, clip)).collect();
    model
}

fn skeleton(dressed: bool) -> Vec<Node> {
    let mut nodes = vec![Node::new("root", None, Transform::IDENTITY)];
    // Adds joints one under another, and returns the last.
    let mut chain = |parent: usize, prefix: &str, joints: &[(&str, [f32; 3])]| {
        joints.iter().fold(parent, |parent, &(name, offset)| {
            nodes.push(Node::new(
                format!("{prefix}{name}"),
                Some(parent),
                Transform::from_translation(offset.into()),
            ));
            nodes.len() - 1
        })
    };
    let pelvis = chain(0, "", &[("pelvis", [0.0, 0.95, 0.0])]);
    let sides = [("left_", 1.0), ("right_", -1.0)];
    for (side, x) in sides {
        let thigh = [
            ("hip", [0.1 * x, -0.05, 0.0]),
            ("knee", [0.0, -0.41, 0.06]),
            ("ankle", [0.0, -0.41, -0.06]),
        ];
        let ankle = chain(pelvis, side, &thigh);
        chain(ankle, side, &[("ball", [0.0, -0.06, 0.12]), ("toe", [0.0, 0.0, 0.06])]);
    }
    for panel in 0..if dressed { 4 } else { 0 } {
        let out = Quat::from_rotation_y(panel as f32 * TAU / 4.0) * Vec3::new(0.0, -0.1, 0.04);
        chain(
            pelvis,
            &format!("skirt{panel}_"),
            &["a", "b", "c", "d", "e", "f"].map(|name| (name, out.into())),
        );
    }
    let chest =
        chain(pelvis, "", &["spine", "belly", "chest"].map(|name| (name, [0.0, 0.14, 0.0])));
    let head = chain(chest, "", &[("neck", [0.0, 0.15, 0.0]), ("head", [0.0, 0.1, 0.0])]);
    for feature in 0..if dressed { 23 } else { 2 } {
        chain(
            head,
            "",
            &[(
                &format!("face{feature}"),
                [0.03 * (feature % 5) as f32 - 0.06, 0.02 * (feature / 5) as f32, 0.09],
            )],
        );
    }
    for (side, x) in sides {
        let arm = [
            ("clavicle", [0.05 * x, 0.1, 0.0]),
            ("shoulder", [0.13 * x, 0.0, 0.0]),
            ("elbow", [0.28 * x, 0.0, 0.0]),
            ("hand", [0.26 * x, 0.0, 0.0]),
        ];
        let hand = chain(chest, side, &arm);
        for finger in 0..5 {
            let knuckle = [0.08 * x, 0.0, 0.02 * finger as f32 - 0.04];
            let bone = [0.03 * x, 0.0, 0.0];
            chain(
                hand,
                &format!("{side}finger{finger}"),
                &[("a", knuckle), ("b", bone), ("c", bone), ("d", bone)],
            );
        }
    }
    nodes
}

/// Rings about the bones. Each vertex follows its joint, two above it, and the next node.
fn tubes(nodes: &[Node], places: &[Vec3]) -> Mesh {
    let mut mesh = Mesh { skin: Some(0), ..Mesh::default() };
    for ring in 0..RINGS {
        let along = 2.0 + ring as f32 / RINGS as f32 * (nodes.len() - 2) as f32;
        let joint = along as usize;
        let parent = nodes[joint].parent.unwrap_or(0);
        let joints =
            [parent, joint, nodes[parent].parent.unwrap_or(0), (joint + 1).min(nodes.len() - 1)];
        let bone = places[joint] - places[parent];
        for around in 0..RING_VERTICES {
            let angle = around as f32 / RING_VERTICES as f32 * TAU;
            let normal = Quat::from_axis_angle(bone.normalize(), angle)
                * bone.normalize().any_orthonormal_vector();
            mesh.positions
                .push(places[parent] + bone * along.fract() + normal * 0.2 * bone.length());
            mesh.normals.push(normal);
            let weights =
                [1.0, 0.1 + along.fract(), 0.2 + 0.1 * angle.sin(), 0.1 + 0.05 * angle.cos()];
            let total: f32 = weights.iter().sum();
            mesh.influences.extend(
                joints
                    .into_iter()
                    .zip(weights)
                    .map(|(joint, weight)| (joint as u16, weight / total)),
            );
        }
    }
    mesh
}

/// A loop of 1 to 2 s in which each joint swings about an axis of its own, and the first two travel.
fn animation(nodes: &[Node], clip: usize) -> Animation {
    let intervals = 30 + clip * 30 / (CLIPS - 1);
    let times: Vec<f32> = (0..=intervals).map(|frame| frame as f32 / RATE).collect();
    let phases = || (0..=intervals).map(|frame| frame as f32 / intervals as f32 * TAU);
    let mut tracks = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let scatter =
            |step: f32| ((clip * nodes.len() + index + 1) as f32 * step).fract() * 2.0 - 1.0;
        let axis = Vec3::new(scatter(0.819), scatter(0.671), scatter(0.549)).normalize_or(Vec3::X);
        let swing = |phase: f32| {
            0.2 * scatter(0.414)
                + (0.3 + 0.1 * scatter(0.732)) * (phase + 3.0 * scatter(0.618)).sin()
        };
        let mut add =
            |values| tracks.push(Track::new(index, Interpolation::Linear, times.clone(), values));
        add(Values::Rotation(
            phases().map(|phase| Quat::from_axis_angle(axis, swing(phase))).collect(),
        ));
        if index < 2 {
            add(Values::Translation(
                phases().map(|phase| node.rest.translation + axis * 0.1 * swing(phase)).collect(),
            ));
        }
    }
    Animation::new(format!("clip{clip}"), tracks)
}
