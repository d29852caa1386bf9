//! Finds where a model faces, from its body and from where its walk takes it.

use glam::Vec3;

use crate::asset::Model;
use crate::blueprint::auto::roles::Roles;
use crate::blueprint::auto::turn;
use crate::import::analysis::{self, Gait, Humanoid, Skeleton};
use crate::math::Bounds;

/// Turns a model to face +Z, and returns the degrees that it took.
pub(super) fn turn_forward(model: &mut Model) -> f32 {
    let by_body = -yaw_of_body(&Skeleton::new(model));
    turn(model, by_body);
    // Legs are told apart by side, so travel is measured after the body has been turned.
    let by_travel = direction_of_travel(&Skeleton::new(model)).unwrap_or(0.0);
    turn(model, by_travel);
    180.0 - (180.0 - by_body - by_travel).rem_euclid(360.0)
}

/// In whole degrees about +Y from +Z.
fn yaw_of_body(skeleton: &Skeleton) -> f32 {
    let yaw = |forward: Vec3| libm::atan2f(forward.x, forward.z).to_degrees();
    match Humanoid::of(skeleton) {
        Some(body) => yaw(body.facing(skeleton) * Vec3::Z).round(),
        None => forward_of_creature(skeleton).map_or(0.0, |forward| quarter(yaw(forward))),
    }
}

fn quarter(degrees: f32) -> f32 {
    (degrees / 90.0).round() * 90.0
}

/// The head is at the front and the tail at the back. Names of sides count for less, since riggers
/// swap them.
fn forward_of_creature(skeleton: &Skeleton) -> Option<Vec3> {
    let centre = |words: &[&str]| {
        let is_named = |&node: &usize| words.is_empty() || skeleton.words[node].has(words);
        let nodes = skeleton.bones().filter(|&node| skeleton.is_body(node)).filter(is_named);
        let sum: Vec3 = nodes.clone().map(|node| skeleton.position(node)).sum();
        Some(sum.with_y(0.0) / nodes.count() as f32).filter(|centre| centre.is_finite())
    };
    let size = Bounds::around(skeleton.bones().map(|node| skeleton.position(node))).diagonal();
    let clear = |vector: Vec3, share: f32| (vector.length() > share * size).then_some(vector);
    let by_sides = centre(&["l", "left"]).zip(centre(&["r", "right"]));
    let by_sides = by_sides.and_then(|(left, right)| clear((left - right).cross(Vec3::Y), 0.03));
    let [head, tail] = [["head"], ["tail"]].map(|words| centre(&words).or(centre(&[])));
    let by_ends = head? - tail?;
    // A tail may be curled to one side, so only what lies along the spine counts.
    clear(by_sides.map_or(by_ends, |axis| by_ends.project_onto(axis)), 0.15).or(by_sides)
}

/// Where every forward walk and run goes, in whole quarters to the right of +Z, if they agree.
fn direction_of_travel(skeleton: &Skeleton) -> Option<f32> {
    let legs = analysis::legs(skeleton);
    let forward = Roles::new(skeleton.model).travels().into_iter().filter(|own| own.is_forward());
    let gaits = forward.map(|own| Gait::of(skeleton, &legs, &skeleton.model.animations[own.clip]));
    let directions: Vec<f32> =
        gaits.filter(|gait| gait.speed() > 0.0).map(|gait| gait.direction()).collect();
    let first = quarter(*directions.first()?);
    directions.iter().all(|own| libm::cosf((own - first).to_radians()) > 0.9).then_some(first)
}
