//! Where the root travels and where the feet fall.
//!
//! Each footprint is fixed on the ground, under where the root is halfway through that step. So a
//! planted foot cannot slide, whatever the root does: speed up, turn, or stagger backwards.

use std::f32::consts::PI;

use glam::{FloatExt, Quat, Vec3};

use super::controls::{Channel, Controls, Gait};
use crate::math::rotation_about;

/// A place on the ground and a facing, in radians.
#[derive(Clone, Copy, Default)]
pub(super) struct GroundPose {
    pub position: Vec3,
    pub yaw: f32,
}

impl GroundPose {
    pub fn rotation(self) -> Quat {
        rotation_about(Vec3::Y, self.yaw)
    }

    fn lerp(self, to: Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(to.position, fraction),
            yaw: self.yaw.lerp(to.yaw, fraction),
        }
    }

    fn seen_from(self, origin: Self) -> Self {
        let position = origin.rotation().inverse() * (self.position - origin.position);
        Self { position, yaw: self.yaw - origin.yaw }
    }
}

/// What a gait does with one foot at one moment.
#[derive(Default)]
pub(super) struct Footfall {
    /// Where the root would be if the foot stood at rest under it, seen from where the root is.
    pub spot: GroundPose,
    pub height: f32,
    /// Degrees, heel up.
    pub pitch: f32,
    /// How firmly the body must keep the foot within reach, from 0 to 1.
    pub contact: f32,
}

/// The root's path through a clip, and a clip's length before and after it.
pub(super) struct Path<'a> {
    frames: &'a [Controls],
    spots: Vec<GroundPose>,
}

impl<'a> Path<'a> {
    pub fn new(frames: &'a [Controls], frame_seconds: f32) -> Self {
        let last = frames.len() - 1;
        let mut spots = vec![GroundPose::default()];
        for step in 0..3 * last {
            let ends = [step, step + 1].map(|at| &frames[at.saturating_sub(last).min(last)]);
            let mean = |number| 0.5 * (ends[0].gait(number) + ends[1].gait(number));
            let GroundPose { position, yaw } = spots[step];
            let turn = mean(Gait::Spin).to_radians() * frame_seconds;
            let bearing =
                rotation_about(Vec3::Y, yaw + 0.5 * turn + mean(Gait::Heading).to_radians());
            let travel = bearing * Vec3::Z * mean(Gait::Speed) * frame_seconds;
            spots.push(GroundPose { position: position + travel, yaw: yaw + turn });
        }
        let origin = spots[last];
        Self { frames, spots: spots.into_iter().map(|spot| spot.seen_from(origin)).collect() }
    }

    /// The root at `time`, where the clip runs from 0 to 1.
    pub fn at(&self, time: f32) -> GroundPose {
        let last = self.spots.len() - 1;
        let place = ((time + 1.0) / 3.0).clamp(0.0, 1.0) * last as f32;
        self.spots[place as usize].lerp(self.spots[last.min(place as usize + 1)], place.fract())
    }

    pub fn footfall(&self, ankle: usize, time: f32, controls: &Controls) -> Footfall {
        let (cycles, duty) = (controls.gait(Gait::Cycles), controls.gait(Gait::Duty));
        if cycles == 0.0 {
            return Footfall::default();
        }
        let phase = controls.get(ankle, Channel::Phase).x;
        let count = time * cycles - phase;
        let (landed, progress) = (count.floor() + phase, count - count.floor());
        let [before, planted, next] = [-1.0, 0.0, 1.0]
            .map(|step| self.footprint((landed + step) / cycles, (landed + step + duty) / cycles));
        // A foot that has nowhere to go stays down, and only a forward step rolls from heel to toe.
        let effort = |from: GroundPose, to: GroundPose| {
            (4.0 * from.position.distance(to.position) + 2.0 * (to.yaw - from.yaw).abs()).min(1.0)
        };
        let forward = libm::cosf(controls.gait(Gait::Heading).to_radians()).max(0.0);
        let peel = controls.gait(Gait::Peel) * (0.3 + 0.7 * forward) * effort(planted, next);
        let strike = -0.35 * controls.gait(Gait::Peel) * forward;
        let root = self.at(time);
        if progress < duty {
            let stance = progress / duty;
            let settling = strike * effort(before, planted) * (1.0 - ease(stance / 0.25));
            let pitch = settling + peel * ((stance - 0.5).max(0.0) * 2.0).powi(2);
            return Footfall { spot: planted.seen_from(root), height: 0.0, pitch, contact: 1.0 };
        }
        let swing = (progress - duty) / (1.0 - duty);
        let arc = libm::sinf(PI * swing * (1.5 - 0.5 * swing)).max(0.0);
        Footfall {
            spot: planted.lerp(next, ease(swing)).seen_from(root),
            height: controls.gait(Gait::Lift) * effort(planted, next) * libm::powf(arc, 1.3),
            pitch: peel.lerp(strike * effort(planted, next), ease(swing)) + 0.6 * peel * arc,
            contact: (1.0 - 5.0 * swing.min(1.0 - swing)).max(0.0).powi(2),
        }
    }

    /// The footprint of a foot that is down between two times. A clip that starts or ends at a
    /// standstill does so with its feet under it.
    fn footprint(&self, lands: f32, leaves: f32) -> GroundPose {
        let still =
            |frame: &Controls| frame.gait(Gait::Speed) == 0.0 && frame.gait(Gait::Spin) == 0.0;
        if lands <= 1e-3 && still(&self.frames[0]) {
            self.at(0.0)
        } else if leaves >= 1.0 - 1e-3 && still(&self.frames[self.frames.len() - 1]) {
            self.at(1.0)
        } else {
            self.at(0.5 * (lands + leaves))
        }
    }
}

fn ease(fraction: f32) -> f32 {
    let t = fraction.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
