//! The nodes that play clips. Those in a sync group move on later, once all its chords are known.

use std::hint::select_unpredictable;

use super::advance::align;
use super::chords::{Group, Voice};
use super::span::Span;
use super::step::Run;
use super::sync::same_place;
use super::tape::{self, Player, Point, Reader, words_in};
use super::walk::{Cover, Flow};
use super::{Fired, marks};
use crate::blueprint::compiled::{
    Axis, ClipNode, Graph, Mix, Playback, SpaceNode, Start, Take, Tempo,
};
use crate::blueprint::expression::{Scope, damping, wrap};

impl Run<'_> {
    /// The take that a clip node would play if it started in this step.
    pub fn pick(&self, node: &ClipNode) -> usize {
        let candidates =
            node.takes.candidates(self.header.profile.into(), self.header.stance.into());
        node.takes.pick(candidates, self.scope.dice().unit(node.playback.salt)).unwrap_or(0)
    }

    #[inline(never)]
    pub fn clip(&mut self, node: &ClipNode, old: &mut Reader, flow: Flow) -> Cover {
        let speed = node.playback.speed.number(&self.scope);
        let before = old.take::<Player>();
        let player = before.unwrap_or_else(|| self.first_player(node, speed));
        let take = &node.takes.all[usize::from(player.take)];
        let (index, group) = (self.work.chords.count(), Group::new(node.playback.sync));
        let chord =
            self.work.chords.add(flow, group, self.tape.len(), before.is_none(), self.fading_out);
        chord.voices[0] = Voice::new(take, Span::at(player.time), 1.0);
        (chord.rate, chord.is_open) =
            (f64::from(speed) * f64::from(take.speed), player.windows != 0);
        if group == Group::OWN {
            chord.advance(self.graph, self.scope.dt, index);
        }
        tape::push(self.tape, Player { visible: 1, ..player });
        Cover::FULL
    }

    #[cold]
    fn first_player(&self, node: &ClipNode, speed: f32) -> Player {
        let index = self.pick(node);
        let take = &node.takes.all[index];
        let time = start_time(self.graph, &self.scope, &node.playback, take, speed * take.speed);
        Player { time, weight: 1.0, windows: 0, take: index as u8, visible: 1 }
    }

    #[inline(never)]
    pub fn blend_space(&mut self, node: &SpaceNode, old: &mut Reader, flow: Flow) -> Cover {
        let before = old.take::<Point>();
        let played = old.take_all::<Player>(before.map_or(0, |point| point.players as usize));
        let speed = node.playback.speed.number(&self.scope);
        let at = self.position(node, before);
        let start = self.tape.len() + words_in::<Point>();
        let (point, players) = tape::grow::<Point, Player, 3>(self.tape);
        let mut count = played.len();
        if before.is_some_and(|point| point.at == at) {
            players.iter_mut().zip(played).for_each(|(player, played)| *player = *played);
        } else {
            let mix = node.mix_at(at);
            count = mix.shares().len();
            for (player, &(take, weight)) in players.iter_mut().zip(mix.shares()) {
                let same = played.iter().find(|player| player.take == take).copied();
                let joining = || joining(self.graph, &self.scope, node, take, played, speed);
                *player = Player { weight, ..same.unwrap_or_else(joining) };
            }
            if played.iter().any(|player| player.windows != 0) {
                end_left_out(self.graph, node, played, &mix, &mut self.work.events);
            }
        }
        *point = Point { at, players: count as u32 };

        let (index, group) = (self.work.chords.count(), Group::new(node.playback.sync));
        let chord = self.work.chords.add(flow, group, start, before.is_none(), self.fading_out);
        let (mut cadence, mut windows) = (Cadence::default(), 0);
        for (index, (voice, player)) in chord.voices.iter_mut().zip(&players[..count]).enumerate() {
            let sample = usize::from(player.take);
            *voice = Voice::new(&node.takes.all[sample], Span::at(player.time), player.weight);
            cadence.add(index, &node.tempos[sample], player.weight);
            windows |= player.windows;
        }
        (chord.count, chord.heaviest, chord.is_open) = (count, cadence.heaviest, windows != 0);
        chord.rate = cadence.rate(&node.tempos[usize::from(players[cadence.heaviest].take)], speed);
        self.tape.truncate(start + count * words_in::<Player>());
        if group == Group::OWN {
            // Nothing outside the space can change who leads, so it need not wait for the walk's end.
            if chord.fresh {
                align(self.graph, chord, (chord.lead().timeline, chord.lead().span.from), true);
            }
            chord.advance(self.graph, self.scope.dt, index);
        }
        Cover::FULL
    }

    #[inline(always)]
    fn position(&self, node: &SpaceNode, before: Option<Point>) -> [f32; 2] {
        let [x, y] = before.map_or([None; 2], |point| [Some(point.at[0]), Some(point.at[1])]);
        match &node.axes[..] {
            _ if !self.decides
                && let Some(point) = before =>
            {
                point.at
            }
            [] => [0.0; 2],
            [only] => [smoothed(only, x, &self.scope), y.unwrap_or(0.0)],
            [first, second, ..] => {
                [smoothed(first, x, &self.scope), smoothed(second, y, &self.scope)]
            }
        }
    }
}

/// An axis's input, or a step towards it from where it was.
#[inline(always)]
fn smoothed(axis: &Axis, before: Option<f32>, scope: &Scope) -> f32 {
    let input = axis.input.number(scope).clamp(-1e30, 1e30);
    let Some(before) = before.filter(|&before| axis.half_life > 0.0 && before != input) else {
        return input;
    };
    let gap = if axis.wraps { wrap(input - before, axis.span) } else { input - before };
    let left = gap * (1.0 - damping(scope.dt, axis.half_life));
    if left.abs() < axis.span * 1e-6 { input } else { input - left }
}

fn start_time(graph: &Graph, scope: &Scope, playback: &Playback, take: &Take, rate: f32) -> f64 {
    let duration = graph.timeline(take.timeline).duration;
    match &playback.start {
        Start::Edge if rate < 0.0 => duration,
        Start::Edge => 0.0,
        Start::Random => duration * f64::from(scope.dice().unit(playback.salt + 1)),
        Start::At(time) => f64::from(time.number(scope)).clamp(0.0, duration),
    }
}

/// A sample that gains weight joins in step with the heaviest of those that played.
#[cold]
fn joining(
    graph: &Graph,
    scope: &Scope,
    node: &SpaceNode,
    sample: u8,
    played: &[Player],
    speed: f32,
) -> Player {
    let timeline = |sample: u8| graph.timeline(node.takes.all[usize::from(sample)].timeline);
    let claim = |player: &&Player| (timeline(player.take).duration > 0.0, player.weight.to_bits());
    let take = &node.takes.all[usize::from(sample)];
    let time = match played.iter().max_by_key(claim) {
        Some(leader) => {
            same_place(timeline(leader.take), leader.time, timeline(sample), take.looping)
        }
        None => start_time(graph, scope, &node.playback, take, speed),
    };
    Player { time, weight: 0.0, windows: 0, take: sample, visible: 1 }
}

/// Ends the windows of the samples that no longer have weight.
#[cold]
fn end_left_out(
    graph: &Graph,
    node: &SpaceNode,
    played: &[Player],
    mix: &Mix,
    events: &mut Vec<Fired>,
) {
    for player in played.iter().filter(|own| mix.shares().iter().all(|share| share.0 != own.take)) {
        let timeline = graph.timeline(node.takes.all[usize::from(player.take)].timeline);
        marks::end_windows(timeline, player.windows, Fired::GONE, events);
    }
}

/// The pace of a mix, which takes the weighted mean of its samples' times for one stride. So it
/// changes smoothly with the weights, whichever leads.
#[derive(Default)]
struct Cadence {
    /// The weight of the samples that move, and their weighted times by either measure of a stride.
    moving: f64,
    times: [f64; 2],
    any_unmarked: bool,
    /// The index and the weight of the heaviest of those that move.
    heaviest: usize,
    most: f64,
}

impl Cadence {
    #[inline(always)]
    fn add(&mut self, index: usize, &Tempo { seconds, slowness }: &Tempo, weight: f32) {
        let weight = if slowness > 0.0 { f64::from(weight) } else { 0.0 };
        self.heaviest = select_unpredictable(weight > self.most, index, self.heaviest);
        self.most = if weight > self.most { weight } else { self.most };
        self.moving += weight;
        self.times[0] += weight * slowness * seconds[0];
        self.times[1] += weight * slowness * seconds[1];
        self.any_unmarked |= seconds[1] == 0.0;
    }

    /// Seconds of a sample's clip in a second.
    #[inline(always)]
    fn rate(&self, tempo: &Tempo, speed: f32) -> f64 {
        let (time, seconds) = match self.any_unmarked {
            true => (self.times[0], tempo.seconds[0]),
            false => (self.times[1], tempo.seconds[1]),
        };
        f64::from(speed) * seconds * if time > 0.0 { self.moving / time } else { 0.0 }
    }
}
