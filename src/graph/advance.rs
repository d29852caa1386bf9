//! What follows the walk: sync groups move on, marks fire, and the tape learns where clips got to.

use super::Fired;
use super::chords::{Chord, Group};
use super::marks::{Crossing, may_fire};
use super::span::Span;
use super::state::Echo;
use super::step::Run;
use super::sync::{Lead, same_place};
use super::tape::{self, Clock, Player};
use crate::blueprint::compiled::{Graph, Symbol, TimelineId};

impl Run<'_> {
    #[inline]
    pub fn advance_chords(&mut self) {
        for index in 0..self.work.chords.count() {
            let mut chord = &self.work.chords[index];
            if chord.leader == Chord::UNMOVED {
                if chord.group == Group::MONTAGE {
                    continue;
                }
                self.advance_group(index);
                chord = &self.work.chords[index];
            }
            let players = tape::records_mut::<Player>(self.tape, chord.at, chord.count);
            for (player, voice) in players.iter_mut().zip(&chord.voices) {
                (player.time, player.visible) = (voice.span.to, (chord.flow.shows != 0).into());
            }
            let (leads, lead) = (chord.leader == index, chord.lead());
            let has_news = || {
                lead.sound != Symbol::EMPTY
                    || may_fire(self.graph.timeline(lead.timeline), lead.span)
            };
            if chord.fresh || chord.is_open || (leads && has_news()) {
                fire_marks(self.graph, chord, leads, players, &mut self.work.events);
            }
        }
        for group in 0..self.graph.sync_groups.len() {
            if self.work.chords.iter().all(|chord| chord.group.index() != group) {
                self.remember(
                    self.graph.echo_word(group),
                    Echo { time: 0.0, timeline: 0, live: 0 },
                );
            }
        }
        for (at, chords) in &self.work.clocks {
            let time_left = time_left(self.graph, &self.work.chords[chords.clone()]);
            let clock = Clock { time_left, ..tape::read(self.tape, *at) };
            tape::write(self.tape, *at, clock);
        }
    }

    /// Moves on every chord of the sync group whose first chord has this index.
    fn advance_group(&mut self, first: usize) {
        let (graph, group) = (self.graph, self.work.chords[first].group);
        let (mut best, mut leader, mut any_fresh) = (0, first, false);
        for (index, chord) in (first..).zip(&self.work.chords[first..]) {
            if chord.group == group {
                // A single pose has no pace to set, and a hidden clip would silence those that show.
                let moves = u64::from(graph.timeline(chord.lead().timeline).duration > 0.0);
                let claim = moves << 33
                    | u64::from(chord.flow.shows != 0) << 32
                    | u64::from((chord.flow.weight * chord.lead().weight).to_bits());
                leader = std::hint::select_unpredictable(claim > best, index, leader);
                (best, any_fresh) = (best.max(claim), any_fresh | chord.fresh);
            }
        }
        if any_fresh {
            self.join(group, leader);
        }
        let chords = &mut self.work.chords[..];
        chords[leader].advance(graph, self.scope.dt, leader);
        let (timeline, span) = (chords[leader].lead().timeline, chords[leader].lead().span);
        let lead = Lead::new(graph.timeline(timeline), span);
        for chord in &mut chords[first..] {
            if chord.group == group && chord.leader == Chord::UNMOVED {
                chord.follow(graph, &lead, leader);
            }
        }
        self.remember(graph.echo_word(group.index()), Echo { time: span.to, timeline, live: 1 });
    }

    /// Puts a group's new chords where the group was, or if it is new too, where its leader starts.
    #[cold]
    fn join(&mut self, group: Group, leader: usize) {
        let echo: Echo = self.recall(self.graph.echo_word(group.index()));
        let (lead, joins) = (*self.work.chords[leader].lead(), echo.live != 0);
        let place =
            if joins { (echo.timeline, echo.time) } else { (lead.timeline, lead.span.from) };
        for (index, chord) in self.work.chords.iter_mut().enumerate() {
            if chord.fresh && chord.group == group {
                align(self.graph, chord, place, !joins && index == leader);
                chord.joins = joins;
            }
        }
    }
}

/// Starts a chord's voices in step with a time in some clip. If it `leads`, that is its own lead's.
#[cold]
pub(super) fn align(
    graph: &Graph,
    chord: &mut Chord,
    (clip, time): (TimelineId, f64),
    leads: bool,
) {
    for (index, voice) in chord.voices[..chord.count].iter_mut().enumerate() {
        if !(leads && index == chord.heaviest) {
            let own = graph.timeline(voice.timeline);
            voice.span = Span::at(same_place(graph.timeline(clip), time, own, voice.looping));
        }
    }
}

#[inline(never)]
fn fire_marks(
    graph: &Graph,
    chord: &Chord,
    leads: bool,
    players: &mut [Player],
    events: &mut Vec<Fired>,
) {
    let (fading_out, shows) = (chord.fading_out, chord.flow.shows);
    for (index, (voice, player)) in chord.voices.iter().zip(players).enumerate() {
        let (weight, mut windows) = (chord.flow.weight * voice.weight, player.windows);
        let sounds = chord.fresh && (shows != 0 || weight == 0.0);
        let crossing = Crossing {
            span: voice.span,
            reverse: chord.rate < 0.0,
            from_start: chord.fresh && !chord.joins,
            audible: shows != 0
                && leads
                && index == chord.heaviest
                && weight >= graph.event_threshold,
            opens_windows: true,
            sound_at_start: if sounds { voice.sound } else { Symbol::EMPTY },
            sound_at_loop: voice.sound,
            source: Fired { weight, fading_out, ..Fired::GONE },
        };
        crossing.fire(graph.timeline(voice.timeline), &mut windows, events);
        player.windows = windows;
    }
}

/// How long the heaviest clip of a state has left.
fn time_left(graph: &Graph, chords: &[Chord]) -> f32 {
    let (mut best, mut heaviest) = ((false, 0), None);
    for chord in chords.iter().filter(|chord| chord.group != Group::MONTAGE) {
        let lead = chord.lead();
        // Only a single pose can outweigh the lead, and it has no time left.
        let voice = chord.voices().iter().find(|voice| voice.weight > lead.weight).unwrap_or(lead);
        let claim = (!chord.fading_out, (chord.flow.weight * voice.weight).to_bits());
        if claim >= best {
            (best, heaviest) = (claim, Some((chord, voice)));
        }
    }
    heaviest.map_or(0.0, |(chord, voice)| chord.time_left(graph, voice))
}
