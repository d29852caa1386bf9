//! Voices: the clips that are playing in one step, and how they move on.

use std::mem::offset_of;
use std::ops::Range;

use super::Fired;
use super::marks::{Crossing, may_fire};
use super::montages::Playing;
use super::span::Span;
use super::state::Echo;
use super::step::Run;
use super::sync::{follow, same_place};
use super::tape::{self, Clock, Player};
use super::walk::Flow;
use crate::blueprint::compiled::{Graph, NONE, Symbol, Take, TimelineId};

#[derive(Clone, Copy, Debug)]
pub(super) struct Voice {
    pub flow: Flow,
    /// It goes nowhere until the voice has moved on.
    pub span: Span,
    /// Seconds of its clip in a second, were it to lead.
    pub rate: f64,
    pub group: Group,
    /// Where its player is on the tape, or the index of its montage.
    pub at: u32,
    /// The index of the voice that it follows, which may be its own.
    pub leader: u32,
    pub sound: Symbol,
    pub timeline: TimelineId,
    pub looping: bool,
    /// Whether it begins in this step.
    pub fresh: bool,
    /// Whether it begins part-way, where its group has already been.
    pub joins: bool,
}

/// What a voice plays in step with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Group(u32);

impl Group {
    /// Only the other clips of its own node, which has moved it on already.
    pub const OWN: Self = Self(u32::MAX);
    /// Nothing. It is a montage, which has moved on already.
    pub const MONTAGE: Self = Self(u32::MAX - 1);

    /// The sync group with this index, unless that is `NONE`.
    pub fn named(index: u16) -> Option<Self> {
        (index != NONE).then_some(Self(index.into()))
    }

    fn echo_word(self, graph: &Graph) -> Option<usize> {
        (self.0 < NONE.into()).then(|| graph.echo_word(self.0 as usize))
    }
}

impl Voice {
    /// The leader of a voice that has not moved on, and of a montage.
    pub const UNMOVED: u32 = u32::MAX;

    /// Moves it on at its own rate. It has, or will have, this index.
    #[inline]
    pub fn lead(&mut self, graph: &Graph, dt: f32, index: usize) {
        let (distance, duration) =
            (self.rate * f64::from(dt), graph.timeline(self.timeline).duration);
        (self.span, self.leader) =
            (Span::new(self.span.from, distance, duration, self.looping), index as u32);
    }

    pub fn of_montage(graph: &Graph, index: usize, playing: &Playing, flow: Flow) -> Self {
        let Take { sound, timeline, .. } = *playing.play.take(graph);
        let (span, rate, at) = (playing.span, playing.play.speed.into(), index as u32);
        let group = Group::MONTAGE;
        Self {
            flow,
            span,
            rate,
            group,
            at,
            leader: Self::UNMOVED,
            sound,
            timeline,
            looping: true,
            fresh: false,
            joins: false,
        }
    }

    /// How long its clip has left at its rate. For a loop, 0 in the step that it starts over.
    fn time_left(&self, graph: &Graph) -> f32 {
        let duration = graph.timeline(self.timeline).duration;
        let ahead = if self.rate < 0.0 { self.span.to } else { duration - self.span.to };
        if ahead <= 0.0 || self.span.wraps != 0 {
            return 0.0;
        }
        ((ahead / self.rate.abs()) as f32).min(f32::MAX)
    }
}

impl Run<'_> {
    #[inline]
    pub fn advance_voices(&mut self) {
        for index in 0..self.work.voices.len() {
            let voice = &self.work.voices[index];
            if voice.group == Group::MONTAGE {
                continue;
            }
            if voice.leader == Voice::UNMOVED {
                self.advance_group(index);
            }
            self.settle(index);
        }
        for group in 0..self.graph.sync_groups.len() {
            if self.work.voices.iter().all(|voice| voice.group != Group(group as u32)) {
                self.remember(
                    self.graph.echo_word(group),
                    Echo { time: 0.0, timeline: 0, live: 0 },
                );
            }
        }
        for (at, voices) in &self.work.clocks {
            let own = self.work.voices[voices.clone()]
                .iter()
                .filter(|voice| voice.group != Group::MONTAGE);
            let heaviest =
                own.max_by_key(|voice| (!voice.flow.fading_out, voice.flow.weight.to_bits()));
            let time_left = heaviest.map_or(0.0, |voice| voice.time_left(self.graph));
            let clock = Clock { time_left, ..tape::read(self.tape, *at) };
            tape::write(self.tape, *at, clock);
        }
    }

    /// Moves on every voice of the sync group whose first voice has this index.
    fn advance_group(&mut self, first: usize) {
        let (graph, group) = (self.graph, self.work.voices[first].group);
        let (mut best, mut leader, mut last, mut any_fresh) = (0, first, first, false);
        for (index, voice) in self.work.voices.iter().enumerate().skip(first) {
            if voice.group == group {
                // A single pose has no pace to set, and a hidden clip would silence those that show.
                let moves = u64::from(graph.timeline(voice.timeline).duration > 0.0);
                let claim = moves << 33
                    | u64::from(voice.flow.shows != 0) << 32
                    | u64::from(voice.flow.weight.to_bits());
                leader = std::hint::select_unpredictable(claim > best, index, leader);
                (best, last, any_fresh) = (best.max(claim), index, any_fresh | voice.fresh);
            }
        }
        self.advance_together(first..last + 1, leader, any_fresh);
        let Voice { span, timeline, .. } = self.work.voices[leader];
        if let Some(word) = group.echo_word(graph) {
            self.remember(word, Echo { time: span.to, timeline, live: 1 });
        }
    }

    /// Moves on `leader`, and in step with it those of `voices` that are in its group.
    #[inline]
    pub fn advance_together(&mut self, voices: Range<usize>, leader: usize, any_fresh: bool) {
        if any_fresh {
            self.join(voices.clone(), leader);
        }
        let (graph, all) = (self.graph, &mut self.work.voices[..]);
        all[leader].lead(graph, self.scope.dt, leader);
        let Voice { span, timeline, group, .. } = all[leader];
        // This steps over the leader without a branch, since who leads is anyone's guess.
        for other in voices.start..voices.end - 1 {
            let voice = &mut all[other + usize::from(other >= leader)];
            if voice.group == group {
                let own = graph.timeline(voice.timeline);
                voice.span =
                    follow(graph.timeline(timeline), span, own, voice.span.from, voice.looping);
                voice.leader = leader as u32;
            }
        }
    }

    /// Puts a group's new voices where the group was, or if it is new too, where its leader starts.
    #[cold]
    fn join(&mut self, voices: Range<usize>, leader: usize) {
        let (graph, Voice { group, span, timeline, .. }) = (self.graph, self.work.voices[leader]);
        let echo = group
            .echo_word(graph)
            .map(|word| self.recall::<Echo>(word))
            .filter(|echo| echo.live != 0);
        let (timeline, time) =
            echo.map_or((timeline, span.from), |echo| (echo.timeline, echo.time));
        for index in voices {
            let voice = &mut self.work.voices[index];
            if voice.fresh && voice.group == group && (echo.is_some() || index != leader) {
                let own = graph.timeline(voice.timeline);
                voice.span.from = same_place(graph.timeline(timeline), time, own, voice.looping);
                voice.joins = echo.is_some();
            }
        }
    }

    /// Fires a voice's marks, and writes where it got to on the tape.
    #[inline]
    fn settle(&mut self, index: usize) {
        let voice = &self.work.voices[index];
        let (timeline, at) = (self.graph.timeline(voice.timeline), voice.at as usize);
        let Flow { weight, fading_out, shows, .. } = voice.flow;
        if shows == 0 || voice.sound != Symbol::EMPTY || may_fire(timeline, voice.span) {
            let mut player = Player { visible: (shows != 0).into(), ..tape::read(self.tape, at) };
            let sounds = voice.fresh && (shows != 0 || weight == 0.0);
            let crossing = Crossing {
                span: voice.span,
                reverse: voice.rate < 0.0,
                from_start: voice.fresh && !voice.joins,
                audible: shows != 0
                    && voice.leader == index as u32
                    && weight >= self.graph.event_threshold,
                opens_windows: true,
                sound_at_start: if sounds { voice.sound } else { Symbol::EMPTY },
                sound_at_loop: voice.sound,
                source: Fired { weight, fading_out, ..Fired::GONE },
            };
            crossing.fire(timeline, &mut player.windows, &mut self.work.events);
            tape::write(self.tape, at, player);
        }
        tape::write(self.tape, at + offset_of!(Player, time) / 4, voice.span.to);
    }
}
