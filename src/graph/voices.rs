//! Voices: the clips that are playing in one step, and how they move on.

use super::Fired;
use super::marks::Crossing;
use super::montages::Playing;
use super::span::Span;
use super::state::Echo;
use super::step::Run;
use super::sync::{follow, same_place};
use super::tape::{self, Clock, Player};
use super::walk::Flow;
use crate::blueprint::compiled::{Graph, Symbol, Take, TimelineId};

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
    /// The index of the voice that it follows, which may be its own. None until it has moved on.
    pub leader: Option<u32>,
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
pub(super) enum Group {
    Alone,
    /// The other samples of the blend space whose first voice has this index.
    Space(u32),
    Named(u16),
    /// Nothing. It is a montage, which has moved on already.
    Montage,
}

impl Voice {
    #[inline]
    pub fn of_player(
        player: Player,
        take: &Take,
        rate: f64,
        group: Group,
        flow: Flow,
        fresh: bool,
    ) -> Self {
        let span = Span { from: player.time, to: player.time, wraps: 0 };
        let Take { sound, timeline, looping, .. } = *take;
        Self {
            flow,
            span,
            rate,
            group,
            at: 0,
            leader: None,
            sound,
            timeline,
            looping,
            fresh,
            joins: false,
        }
    }

    pub fn of_montage(graph: &Graph, index: usize, playing: &Playing, flow: Flow) -> Self {
        let Take { sound, timeline, .. } = *playing.play.take(graph);
        let (span, rate, at) = (playing.span, playing.play.speed.into(), index as u32);
        let group = Group::Montage;
        Self {
            flow,
            span,
            rate,
            group,
            at,
            leader: None,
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
            let voice = &mut self.work.voices[index];
            match voice.group {
                Group::Montage => continue,
                Group::Alone => self.lead(index),
                _ if voice.leader.is_none() => self.advance_group(index),
                _ => {}
            }
            self.settle(index);
        }
        for group in 0..self.graph.sync_groups.len() {
            if self.work.voices.iter().all(|voice| voice.group != Group::Named(group as u16)) {
                self.remember(
                    self.graph.echo_word(group),
                    Echo { time: 0.0, timeline: 0, live: 0 },
                );
            }
        }
        for (at, voices) in &self.work.clocks {
            let own = self.work.voices[voices.clone()]
                .iter()
                .filter(|voice| voice.group != Group::Montage);
            let heaviest = heaviest(own, |voice| (!voice.flow.fading_out, voice.flow.weight));
            let time_left = heaviest.map_or(0.0, |voice| voice.time_left(self.graph));
            let clock = Clock { time_left, ..tape::read(self.tape, *at) };
            tape::write(self.tape, *at, clock);
        }
    }

    #[inline]
    fn lead(&mut self, index: usize) {
        let voice = &mut self.work.voices[index];
        let duration = self.graph.timeline(voice.timeline).duration;
        let distance = voice.rate * f64::from(self.scope.dt);
        voice.span = Span::new(voice.span.from, distance, duration, voice.looping);
        voice.leader = Some(index as u32);
    }

    /// Moves on every voice of the group whose first voice has this index.
    fn advance_group(&mut self, first: usize) {
        let (graph, group) = (self.graph, self.work.voices[first].group);
        let members = self
            .work
            .voices
            .iter()
            .enumerate()
            .skip(first)
            .filter(|(_, voice)| voice.group == group);
        // A single pose has no pace to set, and a hidden clip would silence those that show.
        let claim = |(_, voice): &(usize, &Voice)| {
            (
                graph.timeline(voice.timeline).duration > 0.0,
                voice.flow.shows != 0,
                voice.flow.weight,
            )
        };
        let leader = heaviest(members, claim).map_or(first, |(index, _)| index);
        self.join(first, leader);
        self.lead(leader);
        let Voice { span, timeline, .. } = self.work.voices[leader];
        for voice in &mut self.work.voices[first..] {
            if voice.group == group && voice.leader.is_none() {
                let own = graph.timeline(voice.timeline);
                voice.span =
                    follow(graph.timeline(timeline), span, own, voice.span.from, voice.looping);
                voice.leader = Some(leader as u32);
            }
        }
        if let Group::Named(group) = group {
            self.remember(graph.echo_word(group.into()), Echo { time: span.to, timeline, live: 1 });
        }
    }

    /// Puts a group's new voices where the group was, or if it is new too, where its leader starts.
    #[inline]
    fn join(&mut self, first: usize, leader: usize) {
        let (graph, group) = (self.graph, self.work.voices[first].group);
        for index in first..self.work.voices.len() {
            if !(self.work.voices[index].fresh && self.work.voices[index].group == group) {
                continue;
            }
            let echo = match group {
                Group::Named(group) => Some(self.recall::<Echo>(graph.echo_word(group.into()))),
                _ => None,
            };
            let Voice { span, timeline, .. } = self.work.voices[leader];
            let echo = echo.filter(|echo| echo.live != 0);
            let (timeline, time) =
                echo.map_or((timeline, span.from), |echo| (echo.timeline, echo.time));
            let voice = &mut self.work.voices[index];
            if echo.is_some() || index != leader {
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
        let timeline = self.graph.timeline(voice.timeline);
        let mut player: Player = tape::read(self.tape, voice.at as usize);
        let leads = voice.flow.shows != 0 && voice.leader == Some(index as u32);
        if !timeline.marks.is_empty() || voice.sound != Symbol::EMPTY {
            let Flow { weight, fading_out, shows, .. } = voice.flow;
            let crossing = Crossing {
                span: voice.span,
                reverse: voice.rate < 0.0,
                from_start: voice.fresh && !voice.joins,
                audible: leads && weight >= self.graph.event_threshold,
                opens_windows: true,
                sound_at_start: if voice.fresh && (shows != 0 || weight == 0.0) {
                    voice.sound
                } else {
                    Symbol::EMPTY
                },
                sound_at_loop: voice.sound,
                source: Fired { weight, fading_out, ..Fired::GONE },
            };
            crossing.fire(timeline, &mut player.windows, &mut self.work.events);
        }
        player.time = voice.span.to;
        player.visible = (voice.flow.shows != 0).into();
        tape::write(self.tape, voice.at as usize, player);
    }
}

/// The first of the items with the greatest key.
#[inline]
fn heaviest<T, K: PartialOrd>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Option<T> {
    items.reduce(|best, next| if key(&next) > key(&best) { next } else { best })
}
