//! Measures a looping clip: when each foot is down, and how fast the body would travel.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{Leg, Skeleton};
use crate::asset::{Animation, GAIT_STEPS as STEPS, LOW, Track, body_velocity};

/// Where a point of one node is in scene space, at even steps from a clip's first key to its last.
pub(crate) struct Path {
    pub points: Vec<Vec3>,
    /// Seconds between points.
    pub step: f32,
    pub duration: f32,
}

impl Path {
    pub fn of(skeleton: &Skeleton, clip: &Animation, node: usize, point: Vec3) -> Self {
        let (start, end) = clip.span();
        let step = (end - start) / STEPS as f32;
        let mut tracks = HashMap::<usize, Vec<&Track>>::new();
        for track in clip.tracks.iter().filter(|track| skeleton.is_under(node, track.node)) {
            tracks.entry(track.node).or_default().push(track);
        }
        let at = |time: f32| {
            skeleton.lineage(node).fold(point, |point, above| {
                let mut local = skeleton.model.nodes[above].rest;
                tracks.get(&above).into_iter().flatten().for_each(|t| t.apply(time, &mut local));
                local.to_affine().transform_point3(point)
            })
        };
        Self {
            points: (0..=STEPS).map(|index| at(start + step * index as f32)).collect(),
            step,
            duration: end - start,
        }
    }

    /// In units a second, over the step that starts at point `index`, or the last step.
    pub fn velocity(&self, index: usize) -> Vec3 {
        let index = index.min(STEPS - 1);
        let travel = self.points[index + 1] - self.points[index];
        if self.step > 0.0 { travel / self.step } else { Vec3::ZERO }
    }

    /// The height of each point above the lowest.
    pub fn lifts(&self) -> Vec<f32> {
        let lowest = self.points.iter().map(|point| point.y).fold(f32::MAX, f32::min);
        self.points.iter().map(|point| point.y - lowest).collect()
    }
}

/// A clip's speed, direction and footfalls, measured from its feet.
pub(crate) struct Gait {
    /// On the ground, as x and z in the model's units a second: the travel that keeps the feet
    /// from sliding, whether the clip is in place or moves its root.
    pub velocity: Vec2,
    /// When each stepping leg lands, in seconds from the first key and in order, with its name.
    pub footfalls: Vec<(f32, String)>,
    /// The joint that moves the body over the ground, unless the clip is in place.
    pub root_joint: Option<usize>,
}

struct Foot<'a> {
    leg: &'a Leg,
    step: f32,
    /// At each step, of its lower end: its height as a share of its whole lift, and its velocity.
    lifts: Vec<f32>,
    velocities: Vec<Vec2>,
}

impl<'a> Foot<'a> {
    fn new(skeleton: &Skeleton, clip: &Animation, leg: &'a Leg) -> Self {
        let heel = if leg.ankle == leg.toe { leg.tip } else { Vec3::ZERO };
        let ends = [(leg.ankle, heel), (leg.toe, leg.tip)].map(|(node, point)| {
            (Path::of(skeleton, clip, node, point), skeleton.rest[node].transform_point3(point).y)
        });
        let lower = |i: usize| {
            let [heel, toe] = ends.each_ref().map(|(path, rest)| {
                (path.points[i].y.midpoint(path.points[i + 1].y) - rest, path.velocity(i).xz())
            });
            if toe.0 < heel.0 { toe } else { heel }
        };
        let (heights, velocities): (Vec<f32>, _) = (0..STEPS).map(lower).unzip();
        let lowest = heights.iter().copied().fold(f32::MAX, f32::min);
        let lift = heights.iter().copied().fold(lowest, f32::max) - lowest;
        let lifts = heights.iter().map(|height| (height - lowest) / lift.max(1e-12)).collect();
        Self { leg, step: ends[0].0.step, lifts, velocities }
    }

    fn steps(&self) -> impl Iterator<Item = (f32, Vec2)> + Clone {
        self.lifts.iter().copied().zip(self.velocities.iter().copied())
    }

    /// When the foot's longest contact starts. In the clip the ground moves at `ground`, and the
    /// body travels over it at `velocity`.
    fn lands(&self, ground: Vec2, velocity: Vec2) -> Option<f32> {
        let slip =
            |i: usize| (self.velocities[i] - ground).dot(velocity) / velocity.length_squared();
        let planted = |i: usize| self.lifts[i % STEPS] <= LOW && slip(i % STEPS) < 0.7;
        let landings = (0..STEPS).filter(|&i| planted(i) && !planted(i + STEPS - 1));
        let first = landings.max_by_key(|&first| (first..).take_while(|&i| planted(i)).count())?;
        Some(first as f32 * self.step)
    }
}

impl Gait {
    pub fn of(skeleton: &Skeleton, legs: &[Leg], clip: &Animation) -> Self {
        let feet: Vec<_> = legs.iter().map(|leg| Foot::new(skeleton, clip, leg)).collect();
        let reach = skeleton.height();
        let (root_joint, travel) = travel(skeleton, legs, clip, 0.1 * reach).unzip();
        let travel = travel.unwrap_or(Vec2::ZERO);
        let steps = feet.iter().flat_map(Foot::steps).map(|(lift, own)| (lift, travel - own));
        let velocity = if feet.is_empty() { travel } else { body_velocity(steps) };
        let ground = travel - velocity;
        if !velocity.is_finite() || velocity.length() <= 0.04 * reach {
            return Self { velocity: Vec2::ZERO, footfalls: Vec::new(), root_joint: None };
        }
        let landing = |foot: &Foot| Some((foot.lands(ground, velocity)?, foot.leg.name.clone()));
        let mut footfalls: Vec<_> = feet.iter().filter_map(landing).collect();
        footfalls.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { velocity, footfalls, root_joint }
    }

    pub fn speed(&self) -> f32 {
        self.velocity.length()
    }

    /// In degrees from +Z: -90 to the character's left, 90 to its right, 180 backward.
    pub fn direction(&self) -> f32 {
        libm::atan2f(-self.velocity.x, self.velocity.y).to_degrees()
    }
}

/// The highest joint above the legs that ends over `least` from where it began, and its mean
/// ground velocity.
fn travel(
    skeleton: &Skeleton,
    legs: &[Leg],
    clip: &Animation,
    least: f32,
) -> Option<(usize, Vec2)> {
    let mut moved: Vec<usize> = clip.tracks.iter().map(|track| track.node).collect();
    moved.retain(|&node| legs.first().is_none_or(|leg| skeleton.is_under(leg.hip, node)));
    moved.sort_by_cached_key(|&node| (skeleton.lineage(node).count(), node));
    moved.dedup();
    moved.into_iter().take(3).find_map(|node| {
        let path = Path::of(skeleton, clip, node, Vec3::ZERO);
        let travel = (path.points[STEPS] - path.points[0]).xz();
        (travel.length() > least).then(|| (node, travel / path.duration))
    })
}
