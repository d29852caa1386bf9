//! Keeps a retargeted humanoid's trunk and head out of the floor, however much larger they are.

use std::collections::HashMap;

use glam::{Affine3A, Vec3};

use super::pairing::Pairing;
use crate::import::analysis::{Humanoid, Skeleton};
use crate::math::Bounds;

const TRUNK: [&str; 6] = ["hips", "spine", "chest", "upperChest", "neck", "head"];
/// A ball's radius as a share of its flesh's thinnest width. Under a half, so that it can nestle.
const FIRMNESS: f32 = 0.2;

/// The core of the flesh on one of the target's bones.
struct Ball {
    node: usize,
    /// In the node's space.
    centre: Vec3,
    radius: f32,
}

pub(super) struct Bulk {
    balls: Vec<Ball>,
    /// The source's trunk.
    bones: Vec<usize>,
}

impl Bulk {
    pub fn new(pairing: &Pairing, [theirs, ours]: &[Humanoid; 2]) -> Self {
        let (to, flesh) = (pairing.to, flesh(pairing.to));
        let ball = |node: usize| {
            let Bounds { min, max } = flesh.get(&node)?;
            let (middle, radius) = (min.midpoint(*max), FIRMNESS * (max - min).min_element());
            let centre = to.rest[node].inverse().transform_point3(middle);
            (centre.is_finite() && middle.y > radius).then_some(Ball { node, centre, radius })
        };
        Self {
            balls: TRUNK.iter().filter_map(|name| ball(ours.bone(name)?)).collect(),
            bones: TRUNK.iter().filter_map(|name| theirs.bone(name)).collect(),
        }
    }

    /// How far the target's trunk is above the floor. Where the source's own dips below, as in
    /// swimming, the floor is that much lower.
    pub fn clearance(&self, source: &[Affine3A], target: &[Affine3A], ratio: f32) -> f32 {
        let dip = self.bones.iter().map(|&node| source[node].translation.y).fold(0.0, f32::min);
        let bottom = |ball: &Ball| target[ball.node].transform_point3(ball.centre).y - ball.radius;
        self.balls.iter().map(bottom).fold(f32::MAX, f32::min) - dip * ratio
    }
}

/// At rest, the box around the skinned vertices that each node moves most.
fn flesh(rig: &Skeleton) -> HashMap<usize, Bounds> {
    let mut boxes = HashMap::new();
    for mesh in &rig.model.meshes {
        let Some(skin) = mesh.skin.map(|skin| &rig.model.skins[skin]) else { continue };
        for (vertex, &position) in mesh.positions.iter().enumerate() {
            let weighted = mesh.influences_of(vertex).iter().filter(|(_, weight)| *weight > 0.0);
            let Some(&(joint, _)) = weighted.max_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
            let (node, inverse_bind) = skin.joints[usize::from(joint)];
            let bounds = boxes.entry(node).or_insert(Bounds::EMPTY);
            *bounds = bounds.with((rig.rest[node] * inverse_bind).transform_point3(position));
        }
    }
    boxes
}
