//! Places locomotion clips in a blend space, by speed and direction.

use crate::blueprint::auto::measure::{direction, rounded};
use crate::blueprint::auto::roles::Travel;
use crate::import::analysis::{Gait, Leg, Skeleton};
use crate::math::Bounds;

/// Samples nearer than this in degrees, and than this share in speed, would compete.
pub(super) const SAME_DIRECTION: f32 = 20.0;
const SAME_SPEED: f32 = 0.05;

pub(super) struct Sample {
    pub travel: Travel,
    pub gait: Gait,
    pub degrees: f32,
    /// In the model's units a second.
    pub speed: f32,
    /// Why the speed is not the measured one, if it is not.
    pub guess: Option<&'static str>,
}

pub(super) fn place(skeleton: &Skeleton, legs: &[Leg], travels: Vec<Travel>) -> Vec<Sample> {
    // A fish or a snake has next to no height.
    let length = Bounds::around(skeleton.bones().map(|node| skeleton.position(node))).diagonal();
    let size = Some(skeleton.height().max(0.5 * length)).filter(|size| size.is_normal());
    let measure = |travel: Travel| {
        let gait = Gait::of(skeleton, legs, &skeleton.model.animations[travel.clip]);
        let goes_astray = travel.is_forward() && gait.direction().abs() > 60.0;
        let (degrees, speed, guess) = match gait.speed() > 0.0 && !goes_astray {
            true => (direction(&gait), gait.speed(), None),
            false => {
                let speed = travel.heights_a_second * size.unwrap_or(1.0);
                (travel.bearing, speed, Some("no foot could be measured"))
            }
        };
        Sample { travel, gait, degrees, speed: rounded(speed), guess }
    };
    let mut measured: Vec<Sample> = travels.into_iter().map(measure).collect();
    keep_gaits_in_order(&mut measured);

    let mut samples = Vec::<Sample>::new();
    for sample in measured {
        let is_apart = |other: &Sample| {
            (other.degrees - sample.degrees).abs() > SAME_DIRECTION
                || (other.speed - sample.speed).abs() > SAME_SPEED * sample.speed
        };
        if samples.iter().all(is_apart) {
            samples.push(sample);
        }
    }
    samples
}

/// Keeps a run above a walk, whatever their feet say. The samples of one bearing come together,
/// from the slowest gait to the fastest.
fn keep_gaits_in_order(samples: &mut [Sample]) {
    let mut gaits: Vec<&mut Sample> =
        samples.iter_mut().filter(|sample| !sample.travel.is_strafe).collect();
    for gaits in gaits.chunk_by_mut(|a, b| a.travel.bearing == b.travel.bearing) {
        let pace = |sample: &Sample| sample.speed / sample.travel.heights_a_second;
        let is_in_order =
            |slow: &Sample, fast: &Sample| fast.speed > slow.speed * (1.0 + 2.0 * SAME_SPEED);
        // A guess gives way to what was measured.
        for next in (1..gaits.len()).rev() {
            if gaits[next - 1].guess.is_some() && !is_in_order(gaits[next - 1], gaits[next]) {
                let speed = pace(gaits[next]) * gaits[next - 1].travel.heights_a_second;
                gaits[next - 1].speed = rounded(speed);
            }
        }
        for next in 1..gaits.len() {
            if !is_in_order(gaits[next - 1], gaits[next]) {
                gaits[next].speed =
                    rounded(pace(gaits[next - 1]) * gaits[next].travel.heights_a_second);
                gaits[next].guess.get_or_insert("its feet move no faster than the gait below");
            }
        }
    }
}
