//! Hit capsules: those that a blueprint gives, or else one fitted to what each joint moves.

use std::collections::BTreeMap;

use glam::{Mat3, Vec3};

use super::Action;
use crate::asset::{Asset, JointDetail, JointId, PackedLeg, largest_scale, most};
use crate::graph::compiled::Graph;

/// The share of a joint's surface that lies within its capsule's radius of the axis. The rest is
/// spikes and corners, which would make it much fatter than the body looks.
const ENCLOSED: f32 = 0.75;
/// A capsule whose middle is above this share of the height at rest is of the head.
const HEAD_HEIGHT: f32 = 0.85;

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
    pub region: Region,
    /// If IK moves it with a thigh or a shin, the joints at that bone's ends. If with a foot, the
    /// ankle twice.
    pub leg_bone: Option<[JointId; 2]>,
}

/// Capsules that share a bounding box. The head is apart so that a ray can pass over the shoulders.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Region {
    Head,
    Body,
    Legs,
}

pub(crate) const REGIONS: usize = Region::Legs as usize + 1;

impl Capsule {
    /// A capsule of no part, which never hides.
    pub fn new(joint: JointId, ends: [Vec3; 2], radius: f32) -> Self {
        Self { joint, ends, radius, part: None, meshes: 0, region: Region::Body, leg_bone: None }
    }

    pub fn is_hidden(&self, hidden_parts: u64) -> bool {
        self.meshes != 0 && self.meshes & !hidden_parts == 0
    }
}

#[derive(Debug)]
pub(crate) struct Capsules {
    pub all: Vec<Capsule>,
    /// How many of the rig's first joints hold all that they follow, and the legs.
    pub joints: usize,
    /// How far from the model's origin they can get, within the kind's bounds.
    pub radius: f32,
    /// Whether one step plants legs, and neither its legs nor a later turn move each other.
    pub legs_are_separate: bool,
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
        assign_regions(&graph.asset, &mut all);
        let furthest = |capsule: &Capsule| {
            let ball = |end| graph.bounds().extents.of_ball(capsule.joint, end, capsule.radius);
            capsule.ends.map(ball)
        };
        Self {
            joints: (all.iter().map(|capsule| capsule.joint))
                .chain(graph.asset.legs.iter().map(|set| set.last_joint))
                .max()
                .map_or(0, |last| last.index() + 1),
            radius: all.iter().flat_map(furthest).fold(0.0, most),
            legs_are_separate: legs_are_separate(graph),
            all,
        }
    }
}

fn assign_regions(asset: &Asset, capsules: &mut [Capsule]) {
    let rig = asset.rig();
    let height = |capsule: &Capsule| {
        let [from, to] = capsule.ends;
        rig.rest_matrix(capsule.joint).transform_point3(from.midpoint(to)).y
    };
    let top = capsules.iter().map(height).fold(0.0, f32::max);
    let bones = asset.all_legs().flat_map(|leg| {
        let [hip, knee, ankle] = leg.joints();
        [[hip, knee], [knee, ankle], [ankle, ankle]]
    });
    let bones: BTreeMap<JointId, _> = bones.map(|bone| (bone[0], bone)).collect();
    for capsule in capsules {
        capsule.leg_bone =
            rig.lineage(Some(capsule.joint)).find_map(|own| bones.get(&own)).copied();
        capsule.region = match capsule.leg_bone {
            Some(_) => Region::Legs,
            None if height(capsule) > HEAD_HEIGHT * top => Region::Head,
            None => Region::Body,
        };
    }
}

fn legs_are_separate(graph: &Graph) -> bool {
    let (asset, rig) = (&graph.asset, graph.asset.rig());
    let [set] = &asset.legs[..] else { return false };
    let legs = asset.legs_of(set);
    // The topmost joints that IK moves: hips, and ankles that are not below their knees.
    let loose = legs.iter().filter(|leg| leg.ankle_mount != PackedLeg::ANKLE_ON_KNEE);
    let mut moved: Vec<JointId> = legs.iter().map(|leg| leg.joints()[0]).collect();
    moved.extend(loose.map(|leg| leg.joints()[2]));
    let is_separate = |joint: JointId, others: &[JointId]| {
        others.iter().all(|&other| !rig.is_under(joint, other) && !rig.is_under(other, joint))
    };
    let steps = graph.procedural.steps.iter().map(|step| &step.action);
    let mut later = steps.skip_while(|action| !matches!(action, Action::Legs(_)));
    (0..moved.len()).all(|index| is_separate(moved[index], &moved[..index]))
        && later.all(|action| match action {
            Action::Turn(turn) => turn.joints.iter().all(|own| is_separate(own.joint, &moved)),
            _ => true,
        })
}

fn fit_all(asset: &Asset) -> Vec<Capsule> {
    let capsule = |((joint, part), points): ((JointId, u8), Vec<Vec3>)| {
        let (rest, (ends, radius)) = (asset.rig().rest_matrix(joint), fit(&points));
        let ends = ends.map(|end| rest.inverse().transform_point3(end));
        let radius = radius / largest_scale(&rest);
        let usable = ends.iter().all(|end| end.is_finite()) && radius.is_normal();
        usable.then_some(Capsule { meshes: 1 << part, ..Capsule::new(joint, ends, radius) })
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
