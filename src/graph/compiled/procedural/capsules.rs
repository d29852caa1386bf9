//! Hit capsules: those that a blueprint gives, or else one fitted to what each joint moves.

use std::collections::BTreeMap;

use glam::{Mat3, Vec3};

use crate::asset::{Asset, JointDetail, JointId, largest_scale, most};
use crate::graph::compiled::Graph;

/// The share of a joint's surface that lies within its capsule's radius of the axis. The rest is
/// spikes and corners, which would make it much fatter than the body looks.
const ENCLOSED: f32 = 0.75;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    pub joint: JointId,
    /// In the joint's space, as is the radius.
    pub ends: [Vec3; 2],
    pub radius: f32,
    /// An index into the blueprint's parts.
    pub part: Option<usize>,
    /// The asset's parts, by bit, that hide it when all are hidden.
    pub meshes: u64,
}

impl Capsule {
    pub fn is_hidden(&self, hidden_parts: u64) -> bool {
        self.meshes != 0 && self.meshes & !hidden_parts == 0
    }
}

#[derive(Debug)]
pub(crate) struct Capsules {
    pub all: Vec<Capsule>,
    /// How many of the rig's first joints hold all that they follow.
    pub joints: usize,
    /// How far from the model's origin they can get, within the kind's bounds.
    pub radius: f32,
}

impl Capsules {
    pub(super) fn new(graph: &Graph) -> Self {
        let given = &graph.procedural.given_capsules;
        let parts = || graph.procedural.parts.iter().map(|part| graph.mesh_sets[part.meshes]);
        let mut all = if given.is_empty() { fit_all(&graph.asset) } else { given.clone() };
        for capsule in &mut all {
            match capsule.part {
                Some(part) => capsule.meshes = parts().nth(part).unwrap_or(0),
                None => capsule.part = parts().position(|meshes| meshes & capsule.meshes != 0),
            }
        }
        let furthest = |capsule: &Capsule| {
            let ball = |end| graph.bounds().extents.of_ball(capsule.joint, end, capsule.radius);
            capsule.ends.map(ball)
        };
        Self {
            joints: all.iter().map(|capsule| capsule.joint.index() + 1).max().unwrap_or(0),
            radius: all.iter().flat_map(furthest).fold(0.0, most),
            all,
        }
    }
}

fn fit_all(asset: &Asset) -> Vec<Capsule> {
    let capsule = |((joint, part), points): ((JointId, u8), Vec<Vec3>)| {
        let (rest, (ends, radius)) = (asset.rig().rest_matrix(joint), fit(&points));
        let ends = ends.map(|end| rest.inverse().transform_point3(end));
        let radius = radius / largest_scale(&rest);
        let usable = ends.iter().all(|end| end.is_finite()) && radius.is_normal();
        usable.then_some(Capsule { joint, ends, radius, part: None, meshes: 1 << part })
    };
    surfaces(asset).into_iter().filter_map(capsule).collect()
}

/// Points of the surface at rest, by the joint that moves them most and the part that they are of.
/// The smallest joints, such as fingers, count as their parents.
fn surfaces(asset: &Asset) -> BTreeMap<(JointId, u8), Vec<Vec3>> {
    let bindings = &asset.bindings[JointDetail::Medium as usize];
    let mut surfaces = BTreeMap::<_, Vec<_>>::new();
    for mesh in asset.meshes() {
        let influences = &asset.geometry.influences[mesh.first_vertex..];
        let place = |(&position, influences): (&Vec3, &crate::asset::Influences)| {
            let binding = &bindings[usize::from(influences.entries[0])];
            let rest = asset.rig().rest_matrix(binding.joint) * binding.offset;
            (binding.joint, rest.transform_point3(position))
        };
        let vertices: Vec<_> = mesh.source.positions.iter().zip(influences).map(place).collect();
        let mut add = |joint, point| surfaces.entry((joint, mesh.part)).or_default().push(point);
        vertices.iter().for_each(|&(joint, point)| add(joint, point));
        // Two joints share an edge between them, or a coarse limb would have a gap at each bend.
        for &[a, b, c] in mesh.source.indices.as_chunks::<3>().0 {
            for edge in [[a, b], [b, c], [c, a]] {
                let [(first, from), (second, to)] = edge.map(|index| vertices[index as usize]);
                if first != second {
                    [first, second].into_iter().for_each(|joint| add(joint, from.midpoint(to)));
                }
            }
        }
    }
    surfaces
}

/// The ends and radius of a capsule along the direction in which `points` spread most.
fn fit(points: &[Vec3]) -> ([Vec3; 2], f32) {
    let axis = main_axis(points);
    let (across, around) = axis.any_orthonormal_pair();
    let span = |direction: Vec3| {
        let places = points.iter().map(|point| point.dot(direction));
        places.fold((f32::MAX, f32::MIN), |(low, high), place| (low.min(place), high.max(place)))
    };
    let middle = |direction: Vec3| direction * (span(direction).0.midpoint(span(direction).1));
    let center = middle(axis) + middle(across) + middle(around);
    let off_axis = |point: &Vec3| (*point - center).reject_from_normalized(axis).length();
    let mut distances: Vec<f32> = points.iter().map(off_axis).collect();
    let rank = ((points.len() - 1) as f32 * ENCLOSED) as usize;
    let radius = *distances.select_nth_unstable_by(rank, f32::total_cmp).1;
    // Caps that ended just where the points do would leave a notch between neighbours.
    let half = ((span(axis).1 - span(axis).0) / 2.0 - 0.7 * radius).max(0.0);
    ([center - axis * half, center + axis * half], radius)
}

/// The covariance's first eigenvector, by squaring it until nothing else is left.
fn main_axis(points: &[Vec3]) -> Vec3 {
    let mean = points.iter().sum::<Vec3>() / points.len() as f32;
    let outer =
        |offset: Vec3| Mat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
    let mut spread: Mat3 = points.iter().map(|&point| outer(point - mean)).sum();
    for _ in 0..6 {
        spread /= spread.x_axis.x + spread.y_axis.y + spread.z_axis.z;
        spread *= spread;
    }
    let columns = [spread.x_axis, spread.y_axis, spread.z_axis];
    let longest = columns.into_iter().max_by(|a, b| a.length().total_cmp(&b.length()));
    longest.and_then(Vec3::try_normalize).unwrap_or(Vec3::Y)
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn a_slanted_tube_gets_its_own_axis_and_radius() {
        let slant = Quat::from_rotation_z(0.7);
        let ring = |y: f32| {
            (0..12).map(move |i| {
                Quat::from_rotation_y((30.0 * i as f32).to_radians()) * Vec3::new(0.1, y, 0.0)
            })
        };
        let points: Vec<Vec3> = ring(1.0).chain(ring(2.0)).map(|point| slant * point).collect();
        let (ends, radius) = fit(&points);
        assert!((radius - 0.1).abs() < 0.005, "{radius}");
        let [low, high] = [1.07, 1.93].map(|y| slant * Vec3::Y * y);
        assert!(ends[0].distance(low) < 0.01 && ends[1].distance(high) < 0.01, "{ends:?}");
    }
}
