//! Root motion: the travel of the visible clips in a step, mixed by their weights.

use std::cmp::Reverse;

use glam::{Quat, Vec2, Vec3};

use super::chords::{Chord, Group, Voice};
use super::montages::Play;
use super::span::Span;
use super::step::Run;
use super::sync::Lead;
use crate::Placement;
use crate::asset::{Clip, RootPose};
use crate::blueprint::compiled::{Graph, TimelineId};
use crate::blueprint::{RootMotionMode, RootMotionPolicy};

/// A mix of clips that turn is a curve of its own, so a long step is cut into pieces this short.
const PIECES_A_SECOND: f32 = 60.0;
const MOST_PIECES: f32 = 4_096.0;

/// How far a character's animation carried it in one step, in the frame it had before the step.
///
/// The same travel has been taken out of its pose. The host applies it, or what part of it
/// collisions allow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RootMotion {
    /// Along the ground, before the placement's scale.
    pub translation: Vec3,
    /// Radians about +Y.
    pub yaw: f32,
}

impl RootMotion {
    /// Where a character at `placement` ends up if nothing is in its way.
    #[must_use]
    pub fn apply(self, placement: Placement) -> Placement {
        let position = placement.position + placement.rotation * self.translation * placement.scale;
        Placement {
            position,
            rotation: (placement.rotation * self.rotation()).normalize(),
            ..placement
        }
    }

    /// The yaw as a quaternion.
    pub fn rotation(self) -> Quat {
        Quat::from_rotation_y(self.yaw)
    }
}

/// A rigid movement on the ground plane.
#[derive(Clone, Copy, Default)]
struct Travel {
    /// Along X and Z.
    offset: Vec2,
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
    if yaw.abs() < 0.125 { series } else { Vec2::from_angle(-yaw) }.rotate(offset)
}

impl Travel {
    #[inline(always)]
    fn at(clip: &Clip, time: f64) -> Self {
        let RootPose { x, z, yaw } = clip.root_at(time as f32);
        Self { offset: Vec2::new(x, z), yaw }
    }

    fn then(self, next: Self) -> Self {
        Self { offset: self.offset + turned(next.offset, self.yaw), yaw: self.yaw + next.yaw }
    }

    /// What must follow this to arrive where `end` does.
    #[inline(always)]
    fn to(self, end: Self) -> Self {
        Self { offset: turned(end.offset - self.offset, -self.yaw), yaw: end.yaw - self.yaw }
    }

    fn repeated(self, times: u64) -> Self {
        if times == 0 {
            return Self::default();
        }
        let half = self.repeated(times / 2);
        if times % 2 == 1 { half.then(half).then(self) } else { half.then(half) }
    }

    #[inline]
    fn over(graph: &Graph, timeline: TimelineId, span: Span) -> Self {
        let timeline = graph.timeline(timeline);
        if let Some(velocity) = timeline.velocity {
            return Self { offset: velocity * span.distance(timeline.duration) as f32, yaw: 0.0 };
        }
        let clip = graph.asset.own_clip(timeline.clip);
        match span.wraps {
            0 => Self::at(clip, span.from).to(Self::at(clip, span.to)),
            _ => Self::over_ends(clip, timeline.duration, span),
        }
    }

    #[cold]
    fn over_ends(clip: &Clip, duration: f64, span: Span) -> Self {
        let at = |time| Self::at(clip, time);
        let [start, end] = if span.wraps < 0 { [duration, 0.0] } else { [0.0, duration] }.map(at);
        let whole_loops = start.to(end).repeated(span.wraps.unsigned_abs() - 1);
        at(span.from).to(end).then(whole_loops).then(start.to(at(span.to)))
    }
}

/// The request whose travel alone moves the character, if one asks for that.
pub(crate) fn displacement_owner(plays: impl Iterator<Item = Play>) -> Option<Play> {
    let plays = plays.filter(|play| matches!(play.status, Play::PLAYING | Play::ENDING));
    let owners = plays.filter(|play| play.root_motion() == RootMotionPolicy::Own);
    owners.min_by_key(|play| (Reverse(play.priority), play.montage, play.id))
}

impl Run<'_> {
    #[inline]
    pub fn root_motion(&self) -> RootMotion {
        if !self.graph.travels || self.graph.root_motion == RootMotionMode::None {
            return RootMotion::default();
        }
        let plays = &self.work.plays;
        let owner = displacement_owner(plays.iter().map(|playing| playing.play));
        let Travel { offset, yaw } =
            match owner.and_then(|owner| plays.iter().find(|own| own.play.id == owner.id)) {
                Some(owner) => {
                    Travel::over(self.graph, owner.play.take(self.graph).timeline, owner.span)
                }
                None => self.mixed_travel(),
            };
        let motion = RootMotion { translation: Vec3::new(offset.x, 0.0, offset.y), yaw };
        if offset.is_finite() && yaw.is_finite() { motion } else { RootMotion::default() }
    }

    fn mixed_travel(&self) -> Travel {
        let pieces = (self.scope.dt * PIECES_A_SECOND + 0.9).min(MOST_PIECES) as u32;
        if pieces <= 1 {
            return self.mix(|_, voice| voice.span);
        }
        let (mut movers, mut last) = (0, None);
        self.each_mover(|_, voice, share| (movers, last) = (movers + 1, Some((*voice, share))));
        match last {
            None => Travel::default(),
            Some((only, 1.0)) if movers == 1 => Travel::over(self.graph, only.timeline, only.span),
            _ => (0..pieces).fold(Travel::default(), |so_far, piece| {
                so_far.then(self.mix(|chord, voice| self.piece(chord, voice, piece, pieces)))
            }),
        }
    }

    /// Calls `see` with each voice that moves the character, and its share.
    #[inline(always)]
    fn each_mover(&self, mut see: impl FnMut(&Chord, &Voice, f32)) {
        let everything = self.graph.root_motion == RootMotionMode::Everything;
        for chord in self.work.chords.iter() {
            if chord.flow.root > 0.0 && (everything || chord.group == Group::MONTAGE) {
                for voice in chord.voices() {
                    if self.graph.timeline(voice.timeline).travels {
                        see(chord, voice, chord.flow.root * voice.weight);
                    }
                }
            }
        }
    }

    /// Each clip's offset is taken halfway through its own turn, and put halfway through the mix's.
    #[inline]
    fn mix(&self, span: impl Fn(&Chord, &Voice) -> Span) -> Travel {
        let mut mix = Travel::default();
        self.each_mover(|chord, voice, share| {
            let own = Travel::over(self.graph, voice.timeline, span(chord, voice));
            mix.offset += turned(own.offset, -own.yaw / 2.0) * share;
            mix.yaw += own.yaw * share;
        });
        Travel { offset: turned(mix.offset, mix.yaw / 2.0), ..mix }
    }

    /// Where a voice went in one of the step's equal pieces.
    fn piece(&self, chord: &Chord, voice: &Voice, piece: u32, pieces: u32) -> Span {
        let [before, after] = [piece, piece + 1].map(|done| match done {
            0 => Span::at(voice.span.from),
            _ if done == pieces => voice.span,
            _ => self.part_way(chord, voice, f64::from(done) / f64::from(pieces)),
        });
        Span { from: before.to, to: after.to, wraps: after.wraps.saturating_sub(before.wraps) }
    }

    fn part_way(&self, chord: &Chord, voice: &Voice, fraction: f64) -> Span {
        let timeline = self.graph.timeline(voice.timeline);
        let distance = match self.work.chords.get(chord.leader) {
            None => voice.span.distance(timeline.duration),
            Some(leader) if std::ptr::eq(leader.lead(), voice) => {
                chord.rate * f64::from(self.scope.dt)
            }
            Some(leader) => {
                let span = self.part_way(leader, leader.lead(), fraction);
                let lead = Lead::new(self.graph.timeline(leader.lead().timeline), span);
                let mut own = Span::at(voice.span.from);
                lead.follow(timeline, &mut own, voice.looping);
                return own;
            }
        };
        Span::new(voice.span.from, distance * fraction, timeline.duration, voice.looping)
    }
}
