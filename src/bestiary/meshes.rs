//! Turns a sculpted body into a model: its nodes, its skin, and meshes with shading in their colours.

use glam::{Affine3A, Vec3};

use super::sculpt::{Body, MAIN_PART, Shape};
use super::surface::Point;
use crate::asset::{Material, Mesh, Model, MorphTarget, Node, Skin};
use crate::math::Transform;

/// Joints that move one vertex.
pub(super) const INFLUENCES: usize = 4;

/// A node for each joint, then one for each part. A part has a lit mesh, a glowing one, or both.
pub(super) fn model(body: &Body) -> Model {
    let joints = || body.skeleton.joints.iter().enumerate();
    let node = |(index, joint): (usize, &super::skeleton::Joint)| {
        let rest = Transform::from_translation(body.skeleton.offset(index));
        Node::new(&joint.name, joint.parent, rest)
    };
    let binds = joints().map(|(index, joint)| (index, Affine3A::from_translation(-joint.position)));
    let mut model = Model {
        nodes: joints().map(node).collect(),
        skins: vec![Skin { joints: binds.collect() }],
        materials: [false, true].map(|unlit| Material { unlit, ..Material::default() }).into(),
        ..Model::default()
    };
    for part in distinct(body.shapes.iter().map(|shape| shape.part.as_str())) {
        let shapes = || body.shapes.iter().filter(move |shape| shape.part == part);
        let morphs = distinct(shapes().flat_map(|s| &s.morphs).map(|(name, _)| name.as_str()));
        let glows = |shape: &Shape| shape.surface.points[0].paint.glows;
        for (primitive, glowing) in distinct(shapes().map(glows)).into_iter().enumerate() {
            let target = |name: &&str| MorphTarget { name: (*name).into(), ..Default::default() };
            let mut mesh = Mesh {
                name: part.into(),
                node: model.nodes.len(),
                primitive,
                skin: Some(0),
                material: Some(glowing.into()),
                morph_targets: morphs.iter().map(target).collect(),
                ..Mesh::default()
            };
            shapes().filter(|s| glows(s) == glowing).for_each(|s| append(&mut mesh, s, body));
            model.meshes.push(mesh);
        }
        model.nodes.push(Node::new(part, None, Transform::IDENTITY));
    }
    model
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}

fn append(mesh: &mut Mesh, shape: &Shape, body: &Body) {
    let first = mesh.positions.len();
    mesh.indices.extend(shape.surface.triangles.iter().flatten().map(|&i| (first + i) as u32));
    let shown_with = |other: &&Shape| other.part == shape.part || other.part == MAIN_PART;
    let others = body.shapes.iter().filter(shown_with).filter(|o| !std::ptr::eq(*o, shape));
    let bulk: Vec<_> = others.flat_map(|other| other.surface.bulk.iter().copied()).collect();
    for (point, normal) in shape.surface.points.iter().zip(shape.surface.normals()) {
        mesh.positions.push(point.position);
        mesh.normals.push(normal);
        // On an opaque material, alpha says how much of the character's tint a vertex takes.
        mesh.colors.push(color(point, normal, &bulk).min(Vec3::ONE).extend(point.paint.dye).into());
        mesh.influences.extend(heaviest(&point.weights));
    }
    for target in &mut mesh.morph_targets {
        if let Some((_, offsets)) = shape.morphs.iter().find(|(name, _)| *name == target.name) {
            target.positions.extend(offsets);
        }
        target.positions.resize(mesh.positions.len(), Vec3::ZERO);
    }
}

fn color(point: &Point, normal: Vec3, bulk: &[(Vec3, f32)]) -> Vec3 {
    let Point { position, paint, .. } = *point;
    if paint.glows {
        return paint.top;
    }
    let blotch = (libm::sinf(position.abs().dot(Vec3::new(127.1, 311.7, 74.7))) * 437.585).fract();
    let base = paint.top.lerp(paint.underside, (0.15 - 1.3 * normal.y).clamp(0.0, 1.0));
    base * (1.0 + paint.mottle * blotch) * openness(position, normal, bulk)
}

/// Ambient occlusion: each sphere hides its solid angle's share of the sky above the point.
fn openness(position: Vec3, normal: Vec3, spheres: &[(Vec3, f32)]) -> f32 {
    let hidden = |&(centre, radius): &(Vec3, f32)| {
        let toward = centre - position;
        let distance = toward.length().max(radius).max(1e-4);
        normal.dot(toward).max(0.0) * radius * radius / distance.powi(3)
    };
    0.3 + 0.7 / (1.0 + 1.2 * spheres.iter().map(hidden).sum::<f32>())
}

fn heaviest(weights: &[(usize, f32)]) -> Vec<(u16, f32)> {
    let total = |joint| weights.iter().filter(|w| w.0 == joint).map(|w| w.1).sum::<f32>();
    let joints = distinct(weights.iter().map(|&(joint, _)| joint));
    let mut merged: Vec<_> = joints.into_iter().map(|joint| (joint as u16, total(joint))).collect();
    merged.sort_by(|a, b| b.1.total_cmp(&a.1));
    merged.resize(INFLUENCES, (0, 0.0));
    let sum: f32 = merged.iter().map(|&(_, weight)| weight).sum();
    merged.into_iter().map(|(joint, weight)| (joint, weight / sum)).collect()
}
