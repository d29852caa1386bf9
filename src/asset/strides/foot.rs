//! Follows feet through a clip: when they are down, and how the ground moves under them.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};

use crate::asset::packed::PackedClip;
use crate::asset::{JointId, Rig};

/// Steps that a clip is cut into. The speed found depends a little on it, and the one that a
/// starter blueprint is given must be the one that strides are warped by.
pub(crate) const GAIT_STEPS: usize = 120;
/// A foot is low within this share of its lift from its lowest.
pub(crate) const LOW: f32 = 0.2;
/// A foot that stays this share of its leg above the others never comes down.
const HELD_UP: f32 = 0.15;
/// A clip loops if its feet end within this share of a leg of where they began.
const LOOP_GAP: f32 = 0.25;

/// The body's velocity over its feet while they are down, from each foot's lift at each step, as a
/// share of its whole lift, and the body's velocity over it then.
///
/// Feet go back low and come forward high, which gives the direction. The speed is the median of
/// those that are low and going back, since a swinging foot may skim the ground too.
pub(crate) fn body_velocity(steps: impl Iterator<Item = (f32, Vec2)> + Clone) -> Vec2 {
    let heading: Vec2 = steps.clone().map(|(lift, velocity)| velocity * (1.0 - lift)).sum();
    let down: Vec<_> = steps.filter(|(lift, v)| *lift <= LOW && v.dot(heading) > 0.0).collect();
    let median = |axis: usize| {
        let mut speeds: Vec<f32> = down.iter().map(|(_, velocity)| velocity[axis]).collect();
        speeds.sort_by(f32::total_cmp);
        speeds.get(speeds.len() / 2).copied().unwrap_or(0.0)
    };
    Vec2::new(median(0), median(1))
}

pub(super) struct Foot {
    hip: JointId,
    /// The ankle, and the lowest joint under it, which may be the ankle again.
    ends: [JointId; 2],
    /// Of its leg.
    pub length: f32,
}

impl Foot {
    pub fn new(rig: &Rig, [hip, knee, ankle]: [JointId; 3]) -> Self {
        let at = |joint| rig.rest_matrix(joint).translation;
        let under = rig.joints().filter(|&joint| joint != ankle && rig.is_under(joint, ankle));
        let toe = under.min_by(|&a, &b| at(a).y.total_cmp(&at(b).y)).unwrap_or(ankle);
        let length = at(knee).distance(at(hip)) + at(knee).distance(at(ankle));
        Self { hip, ends: [ankle, toe], length }
    }
}

/// One foot's way through a clip. Distances are for a step, and `pace` is the body's.
#[derive(Default)]
pub(super) struct Trail {
    /// Its ankle and toe, in model space but with heights from those at rest.
    points: Vec<[Vec3; 2]>,
    /// From its hip to its ankle.
    spans: Vec<Vec3>,
    leg_length: f32,
    floor: f32,
    /// How far its lower end rises above the floor.
    lift: f32,
}

impl Trail {
    /// `positions` are in frames.
    pub fn of_all(
        rig: &Rig,
        feet: &[Foot],
        clip: PackedClip,
        positions: impl Iterator<Item = f32>,
    ) -> Vec<Self> {
        let ends = feet.iter().flat_map(|foot| [foot.hip, foot.ends[1]]);
        let mut joints: Vec<JointId> = ends.flat_map(|end| rig.lineage(Some(end))).collect();
        joints.sort();
        joints.dedup();
        let mut matrices = vec![Affine3A::IDENTITY; rig.len()];
        let mut trails: Vec<Self> =
            feet.iter().map(|foot| Self { leg_length: foot.length, ..Self::default() }).collect();
        for position in positions {
            for &joint in &joints {
                let local = clip.sample(rig, joint, clip.interval(position)).to_affine();
                matrices[joint.index()] =
                    rig.parent(joint).map_or(local, |parent| matrices[parent.index()] * local);
            }
            let place = |joint: JointId| {
                Vec3::from(matrices[joint.index()].translation)
                    - Vec3::Y * rig.rest_matrix(joint).translation.y
            };
            for (trail, foot) in trails.iter_mut().zip(feet) {
                let [hip, ankle] = [foot.hip, foot.ends[0]].map(|joint| matrices[joint.index()]);
                trail.points.push(foot.ends.map(place));
                trail.spans.push((ankle.translation - hip.translation).into());
            }
        }
        let ground = trails.iter().flat_map(Self::heights).fold(f32::MAX, f32::min);
        for trail in &mut trails {
            let lowest = trail.heights().fold(f32::MAX, f32::min);
            trail.floor =
                if lowest > ground + HELD_UP * trail.leg_length { ground } else { lowest };
            trail.lift = (trail.heights().fold(lowest, f32::max) - trail.floor).max(1e-12);
        }
        trails
    }

    /// Whether the clip loops, and its planted feet keep going back rather than stand and wait.
    pub fn are_steady(trails: &[Self], pace: Vec2) -> bool {
        let loops = |trail: &Self| {
            trail.points[0][0].distance(trail.points[trail.len()][0]) < LOOP_GAP * trail.leg_length
        };
        let lag = |trail: &Self| -> f32 {
            let of_step = |step| trail.planted(step, pace) * (trail.advance(step, pace) - 0.5);
            (0..trail.len()).map(of_step).sum()
        };
        trails.iter().all(loops) && trails.iter().map(lag).sum::<f32>() < 0.0
    }

    /// How many steps it has.
    pub fn len(&self) -> usize {
        self.points.len() - 1
    }

    /// Where the ankle is at the start of each step, and at the end of the last.
    pub fn places(&self) -> impl Iterator<Item = Vec2> {
        self.points.iter().map(|[ankle, _]| ankle.xz())
    }

    /// What [`body_velocity`] takes.
    pub fn steps(&self) -> impl Iterator<Item = (f32, Vec2)> + Clone {
        (0..self.len()).map(|step| (self.lifted(step), -self.lower_end(step).1))
    }

    /// How surely it is on the ground, from 0 to 1.
    pub fn down(&self, step: usize) -> f32 {
        (2.0 - 2.0 * self.lifted(step) / LOW).clamp(0.0, 1.0)
    }

    /// The same, but 0 while it skims forward.
    pub fn planted(&self, step: usize, pace: Vec2) -> f32 {
        self.down(step) * (3.0 - 2.0 * self.advance(step, pace)).clamp(0.0, 1.0)
    }

    /// How far the ankle gets over the ground, as a share of how far the body does.
    pub fn advance(&self, step: usize, pace: Vec2) -> f32 {
        1.0 + self.moves(step)[0].dot(pace) / pace.length_squared()
    }

    /// How far both ends slide over the ground. A foot that rolls on one of them does not.
    pub fn slip(&self, step: usize, pace: Vec2) -> Vec2 {
        let [ankle, toe] = self.moves(step).map(|by| by + pace);
        ankle.min(toe).max(Vec2::ZERO) + ankle.max(toe).min(Vec2::ZERO)
    }

    /// The least move along `heading` that keeps the ankle in its leg's reach with these `shifts`, or
    /// else the one that leaves it as far out of reach ahead as behind.
    pub fn move_into_reach(&self, heading: Vec2, shifts: impl Iterator<Item = Vec2>) -> Vec2 {
        let (mut least, mut most) = (f32::MIN, f32::MAX);
        for (span, shift) in self.spans.iter().zip(shifts) {
            let along = span.xz().dot(heading);
            let slack = (self.leg_length * self.leg_length - span.length_squared()).max(0.0);
            let (reach, at) = ((along * along + slack).sqrt(), along + shift.dot(heading));
            (least, most) = (least.max(-reach - at), most.min(reach - at));
        }
        heading * if least <= most { 0_f32.clamp(least, most) } else { least.midpoint(most) }
    }

    fn moves(&self, step: usize) -> [Vec2; 2] {
        [0, 1].map(|end| (self.points[step + 1][end] - self.points[step][end]).xz())
    }

    /// Its height and its move.
    fn lower_end(&self, step: usize) -> (f32, Vec2) {
        let [ankle, toe] =
            [0, 1].map(|end| self.points[step][end].y.midpoint(self.points[step + 1][end].y));
        (ankle.min(toe), self.moves(step)[usize::from(toe < ankle)])
    }

    fn heights(&self) -> impl Iterator<Item = f32> {
        (0..self.len()).map(|step| self.lower_end(step).0)
    }

    /// As a share of its whole lift.
    fn lifted(&self, step: usize) -> f32 {
        (self.lower_end(step).0 - self.floor) / self.lift
    }
}
