//! Root motion: the travel of the visible clips in a step, mixed by their weights.

mod asleep;
mod progress;
pub(super) mod warp;

use std::cmp::Reverse;

use glam::{Quat, Vec2, Vec3};

pub(crate) use asleep::while_asleep;
pub(super) use asleep::{Mover, plan};
pub use progress::MontageProgress;

use super::active::{ActivePlayer, ActiveSample, Group};
use super::compiled::{Graph, TimelineId};
use super::context::UpdateContext;
use super::montage::MontageInstance;
use super::options::{RootMotionMode, RootMotionPolicy};
use super::sync::SyncLeader;
use super::time_range::TimeRange;
use crate::Placement;
use crate::asset::{Clip, RootPose};
use crate::math::{rotation_about, unit_at};

/// A mix of clips that turn is a curve of its own, so a long step is cut into pieces this short.
const PIECES_A_SECOND: f32 = 60.0;
const MOST_PIECES: f32 = 4_096.0;

/// How far a character's animation carried it in one step, in the frame it had before the step.
///
/// The same travel has been taken out of its pose. The host applies it, or what part of it
/// collisions allow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias("deltaPosition", "RootMotionMovementParams"))]
pub struct RootMotion {
    /// Before the placement's scale. Its y is 0 unless a clip's root motion is `vertical`.
    pub translation: Vec3,
    /// Radians about +Y.
    pub yaw: f32,
}

impl RootMotion {
    /// Where a character at `placement` ends up if nothing is in its way.
    #[must_use]
    #[inline]
    pub fn apply(self, placement: Placement) -> Placement {
        let position = placement.position + placement.rotation * self.translation * placement.scale;
        let rotation = match self.yaw {
            0.0 => placement.rotation,
            _ => (placement.rotation * self.rotation()).normalize(),
        };
        Placement { position, rotation, ..placement }
    }

    /// The yaw as a quaternion.
    pub fn rotation(self) -> Quat {
        rotation_about(Vec3::Y, self.yaw)
    }
}

/// A rigid movement that keeps +Y up.
#[derive(Clone, Copy, Default)]
struct Travel {
    /// Along X and Z.
    offset: Vec2,
    rise: f32,
    yaw: f32,
}

#[inline]
fn turned(offset: Vec2, yaw: f32) -> Vec2 {
    // For the small turns of one step, these series are as exact as a float.
    let squared = yaw * yaw;
    let series = Vec2::new(
        1.0 - squared * (0.5 - squared * (1.0 / 24.0)),
        -yaw * (1.0 - squared * (1.0 / 6.0 - squared * (1.0 / 120.0))),
    );
    if yaw.abs() < 0.125 { series } else { unit_at(-yaw) }.rotate(offset)
}

impl Travel {
    #[inline(always)]
    fn at(clip: &Clip, time: f64) -> Self {
        let RootPose { x, y, z, yaw } = clip.root_at(time as f32);
        Self { offset: Vec2::new(x, z), rise: y, yaw }
    }

    fn then(self, next: Self) -> Self {
        Self {
            offset: self.offset + turned(next.offset, self.yaw),
            rise: self.rise + next.rise,
            yaw: self.yaw + next.yaw,
        }
    }

    /// What must follow this to arrive where `end` does.
    #[inline(always)]
    fn to(self, end: Self) -> Self {
        Self {
            offset: turned(end.offset - self.offset, -self.yaw),
            rise: end.rise - self.rise,
            yaw: end.yaw - self.yaw,
        }
    }

    fn repeated(self, times: u64) -> Self {
        if times == 0 {
            return Self::default();
        }
        let half = self.repeated(times / 2);
        if times % 2 == 1 { half.then(half).then(self) } else { half.then(half) }
    }

    #[inline]
    fn over(graph: &Graph, timeline: TimelineId, range: TimeRange) -> Self {
        let timeline = graph.timeline(timeline);
        if let Some(velocity) = timeline.velocity {
            let offset = velocity * range.distance(timeline.duration) as f32;
            return Self { offset, ..Self::default() };
        }
        let clip = graph.asset.own_clip(timeline.clip);
        match range.wraps {
            0 => Self::at(clip, range.from).to(Self::at(clip, range.to)),
            _ => Self::over_ends(clip, timeline.duration, range),
        }
    }

    #[cold]
    fn over_ends(clip: &Clip, duration: f64, range: TimeRange) -> Self {
        let at = |time| Self::at(clip, time);
        let [start, end] = if range.wraps < 0 { [duration, 0.0] } else { [0.0, duration] }.map(at);
        let whole_loops = start.to(end).repeated(range.wraps.unsigned_abs() - 1);
        at(range.from).to(end).then(whole_loops).then(start.to(at(range.to)))
    }
}

impl From<Travel> for RootMotion {
    #[inline]
    fn from(Travel { offset, rise, yaw }: Travel) -> Self {
        let motion = Self { translation: Vec3::new(offset.x, rise, offset.y), yaw };
        if motion.translation.is_finite() && yaw.is_finite() { motion } else { Self::default() }
    }
}

/// A weighted sum of travels. Each clip's offset is taken halfway through its own turn, and put
/// halfway through the turn of the mix.
#[derive(Default)]
struct Mix(Travel);

impl Mix {
    #[inline(always)]
    fn add(&mut self, own: Travel, share: f32) {
        self.0.offset += turned(own.offset, -own.yaw / 2.0) * share;
        self.0.rise += own.rise * share;
        self.0.yaw += own.yaw * share;
    }

    #[inline(always)]
    fn travel(self) -> Travel {
        Travel { offset: turned(self.0.offset, self.0.yaw / 2.0), ..self.0 }
    }
}

#[inline]
fn pieces(dt: f32) -> u32 {
    (dt * PIECES_A_SECOND + 0.9).min(MOST_PIECES) as u32
}

/// The request whose travel alone moves the character, if one asks for that.
pub(crate) fn displacement_owner(
    montages: impl Iterator<Item = MontageInstance>,
) -> Option<MontageInstance> {
    let montages = montages.filter(|instance| {
        matches!(instance.status, MontageInstance::PLAYING | MontageInstance::ENDING)
    });
    let owners = montages.filter(|instance| instance.root_motion() == RootMotionPolicy::Own);
    owners.min_by_key(|instance| (Reverse(instance.priority), instance.montage, instance.id))
}

#[inline(always)]
pub(super) fn mix(context: &mut UpdateContext) -> RootMotion {
    if !context.graph.travels || context.graph.root_motion == RootMotionMode::None {
        return RootMotion::default();
    }
    let montages = &context.work.montages;
    let owner = displacement_owner(montages.iter().map(|active| active.instance));
    let travel = match owner
        .and_then(|owner| montages.iter().find(|own| own.instance.id == owner.id))
    {
        Some(&owner) if owner.instance.montage(context.graph).warp.is_some() => {
            warp::step(context, &owner)
        }
        Some(owner) => {
            Travel::over(context.graph, owner.instance.variant(context.graph).timeline, owner.range)
        }
        None => mixed_travel(context),
    };
    travel.into()
}

fn mixed_travel(context: &UpdateContext) -> Travel {
    let pieces = pieces(context.scope.dt);
    if pieces <= 1 {
        return mix_ranges(context, |_, sample| sample.range);
    }
    let (mut movers, mut last) = (0, None);
    each_mover(context, |_, sample, share| (movers, last) = (movers + 1, Some((*sample, share))));
    match last {
        None => Travel::default(),
        Some((only, 1.0)) if movers == 1 => Travel::over(context.graph, only.timeline, only.range),
        _ => (0..pieces).fold(Travel::default(), |so_far, piece| {
            so_far.then(mix_ranges(context, |player, sample| {
                piece_range(context, player, sample, piece, pieces)
            }))
        }),
    }
}

/// Calls `see` with each sample that moves the character, and its share.
#[inline(always)]
fn each_mover(context: &UpdateContext, mut see: impl FnMut(&ActivePlayer, &ActiveSample, f32)) {
    let everything = context.graph.root_motion == RootMotionMode::Everything;
    for player in context.work.players.iter() {
        if player.blend.root > 0.0 && (everything || player.group == Group::MONTAGE) {
            for sample in player.samples() {
                if context.graph.timeline(sample.timeline).travels {
                    see(player, sample, player.blend.root * sample.weight);
                }
            }
        }
    }
}

#[inline]
fn mix_ranges(
    context: &UpdateContext,
    range: impl Fn(&ActivePlayer, &ActiveSample) -> TimeRange,
) -> Travel {
    let mut mix = Mix::default();
    each_mover(context, |player, sample, share| {
        mix.add(Travel::over(context.graph, sample.timeline, range(player, sample)), share);
    });
    mix.travel()
}

/// Where a sample went in one of the step's equal pieces.
fn piece_range(
    context: &UpdateContext,
    player: &ActivePlayer,
    sample: &ActiveSample,
    piece: u32,
    pieces: u32,
) -> TimeRange {
    let [before, after] = [piece, piece + 1].map(|done| match done {
        0 => TimeRange::at(sample.range.from),
        _ if done == pieces => sample.range,
        _ => part_way(context, player, sample, f64::from(done) / f64::from(pieces)),
    });
    TimeRange { from: before.to, to: after.to, wraps: after.wraps.saturating_sub(before.wraps) }
}

fn part_way(
    context: &UpdateContext,
    player: &ActivePlayer,
    sample: &ActiveSample,
    fraction: f64,
) -> TimeRange {
    let timeline = context.graph.timeline(sample.timeline);
    let distance = match context.work.players.get(player.leader) {
        None => sample.range.distance(timeline.duration),
        Some(leader) if std::ptr::eq(leader.lead(), sample) => {
            player.rate * f64::from(context.scope.dt)
        }
        Some(leader) => {
            let range = part_way(context, leader, leader.lead(), fraction);
            let lead = SyncLeader::new(context.graph.timeline(leader.lead().timeline), range);
            let mut own = TimeRange::at(sample.range.from);
            lead.follow(timeline, &mut own, sample.looping);
            return own;
        }
    };
    TimeRange::new(sample.range.from, distance * fraction, timeline.duration, sample.looping)
}
