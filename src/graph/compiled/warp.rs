//! Compiled motion warps.

use std::sync::Arc;

use glam::Vec3;

use crate::asset::Clip;
use crate::graph::expression::Formula;

/// A clip that travels less than this share of the model's diagonal plays on the spot.
const ON_THE_SPOT: f64 = 0.05;
/// The share of a path that is spread evenly over time. It is too small to be seen to slide, and it
/// lets a clip that has come to rest still follow a target that moves.
const BY_TIME: f64 = 1e-4;

#[derive(Debug)]
pub(crate) struct Warp {
    /// In world space.
    pub target: [Formula; 3],
    pub facing: Option<Facing>,
    /// Seconds into the last play of the clip. None is the montage's own start or end.
    pub from: Option<f64>,
    pub to: Option<f64>,
    pub max_distance: Option<f32>,
    /// Which of a character's records holds how far it has gone, if it [needs one](Self::has_record).
    pub record: usize,
    /// One for each of the montage's clip variants.
    pub paths: Vec<Arc<RootPath>>,
}

impl Warp {
    /// A last repeat of fewer seconds than this is only the rounding of the montage's timer.
    pub const ROUNDING: f64 = 2e-3;

    /// Whether it depends on where it began.
    pub fn has_record(&self) -> bool {
        self.max_distance.is_some() || matches!(self.facing, Some(Facing::Point(_)))
    }
}

#[derive(Debug)]
pub(crate) enum Facing {
    /// In world space.
    Point([Formula; 3]),
    /// Degrees about +Y from the world's +Z.
    Yaw(Formula),
}

/// How far along its way a clip's root is. A warp bends the clip in step with that, so a character
/// is moved while its clip travels, and not while its feet are planted.
#[derive(Debug)]
pub(crate) struct RootPath {
    /// Times in order, each with the share of the distance that is covered by then.
    keys: Vec<[f64; 2]>,
    duration: f64,
    /// Whether the clip's height is root motion, and so is warped.
    pub is_vertical: bool,
}

impl RootPath {
    pub fn new(clip: &Clip, is_vertical: bool, diagonal: f32) -> Self {
        let (mut keys, mut distance, mut last) = (Vec::new(), 0.0_f64, None);
        for time in clip.root_times() {
            let root = clip.root_at(time);
            let position = Vec3::new(root.x, root.y, root.z);
            distance +=
                last.replace(position).map_or(0.0, |last| f64::from(position.distance(last)));
            keys.push([time.into(), distance]);
        }
        if !(distance.is_finite() && distance > ON_THE_SPOT * f64::from(diagonal)) {
            keys = Vec::new();
        }
        keys.iter_mut().for_each(|key| key[1] /= distance);
        Self { keys, duration: clip.duration().into(), is_vertical }
    }

    /// It rises from 0 at the clip's start to 1 at its end, and never stands still.
    pub fn progress(&self, time: f64) -> f64 {
        let (before, after) = self.keys.split_at(self.keys.partition_point(|key| key[0] <= time));
        let by_time = time / self.duration;
        let by_distance = match (before.last(), after.first()) {
            (Some(from), Some(to)) => {
                from[1] + (to[1] - from[1]) * (time - from[0]) / (to[0] - from[0])
            }
            (last, first) => last.or(first).map_or(by_time, |key| key[1]),
        };
        by_distance * (1.0 - BY_TIME) + by_time * BY_TIME
    }
}
