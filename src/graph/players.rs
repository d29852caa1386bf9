//! The nodes that play clips. Those in a sync group move on later, once all its voices are known.

use std::hint::select_unpredictable;

use glam::Vec2;

use super::span::Span;
use super::step::Run;
use super::sync::same_place;
use super::tape::{self, Player, Point, Reader};
use super::voices::{Group, Voice};
use super::walk::{Cover, Flow};
use super::{Fired, marks};
use crate::blueprint::compiled::{ClipNode, Mix, Playback, Reach, SpaceNode, Start, Stride, Take};
use crate::blueprint::expression::{damping, wrap};

impl Run<'_> {
    /// The take that a clip node would play if it started in this step.
    pub fn pick(&self, node: &ClipNode) -> usize {
        let candidates =
            node.takes.candidates(self.header.profile.into(), self.header.stance.into());
        node.takes.pick(candidates, self.scope.dice.unit(node.playback.salt)).unwrap_or(0)
    }

    fn start_time(&self, playback: &Playback, take: &Take, rate: f32) -> f64 {
        let duration = self.graph.timeline(take.timeline).duration;
        match &playback.start {
            Start::Edge if rate < 0.0 => duration,
            Start::Edge => 0.0,
            Start::Random => duration * f64::from(self.scope.dice.unit(playback.salt + 1)),
            Start::At(time) => f64::from(time.number(&self.scope)).clamp(0.0, duration),
        }
    }

    #[inline]
    pub fn clip(&mut self, node: &ClipNode, old: &mut Reader, flow: Flow) -> Cover {
        let speed = node.playback.speed.number(&self.scope);
        let before = old.take::<Player>();
        let player = before.unwrap_or_else(|| {
            let index = self.pick(node);
            let take = &node.takes.all[index];
            let time = self.start_time(&node.playback, take, speed * take.speed);
            Player { time, weight: 1.0, windows: 0, take: index as u8, visible: 0 }
        });
        let take = &node.takes.all[usize::from(player.take)];
        let rate = f64::from(speed) * f64::from(take.speed);
        let mut voice = self.voice(take, player.time, rate, flow, before.is_none());
        match Group::named(node.playback.sync) {
            Some(group) => voice.group = group,
            None => voice.lead(self.graph, self.scope.dt, self.work.voices.len()),
        }
        self.add(voice, player);
        Cover::FULL
    }

    pub fn blend_space(&mut self, node: &SpaceNode, old: &mut Reader, flow: Flow) -> Cover {
        let before = old.take::<Point>();
        let players = old.take_all::<Player>(before.map_or(0, |point| point.players as usize));
        let at = self.position(node, before);
        let mut mix = Mix::default();
        if before.is_some_and(|point| point.at == at) {
            players.clone().for_each(|player| mix.push(player.take, player.weight));
        } else {
            let normalised =
                |index: usize| node.axes.get(index).map_or(0.0, |axis| axis.normalised(at[index]));
            mix = node.simplices.mix_at(Vec2::new(normalised(0), normalised(1)));
            self.end_left_out(node, players.clone(), &mix);
        }
        tape::push(self.tape, Point { at, players: mix.shares().len() as u32 });
        let speed = node.playback.speed.number(&self.scope);
        let (measure, strides_a_second, heaviest) = cadence(node, &mix);
        let (first, group) = (self.work.voices.len(), Group::named(node.playback.sync));
        for &(sample, weight) in mix.shares() {
            let take = &node.takes.all[usize::from(sample)];
            let (time, windows) = match players.clone().find(|player| player.take == sample) {
                Some(player) => (player.time, player.windows),
                None => (self.joining_time(node, take, players.clone(), speed), 0),
            };
            let stride = node.strides[usize::from(sample)].seconds[measure];
            let rate = f64::from(speed) * stride * strides_a_second;
            let voice =
                self.voice(take, time, rate, flow.part(weight, Reach::ALL), before.is_none());
            let player = Player { time, weight, windows, take: sample, visible: 0 };
            self.add(Voice { group: group.unwrap_or(Group::OWN), ..voice }, player);
        }
        if group.is_none() {
            // Nothing outside the space can change who leads, so it need not wait for the walk's end.
            self.advance_together(
                first..self.work.voices.len(),
                first + heaviest,
                before.is_none(),
            );
        }
        Cover::FULL
    }

    #[inline]
    fn position(&self, node: &SpaceNode, before: Option<Point>) -> [f32; 2] {
        let mut at = before.map_or([0.0; 2], |point| point.at);
        if before.is_some() && !self.decides {
            return at;
        }
        for (at, axis) in at.iter_mut().zip(&node.axes) {
            let input = axis.input.number(&self.scope).clamp(-1e30, 1e30);
            if before.is_none() || axis.half_life == 0.0 || *at == input {
                *at = input;
                continue;
            }
            let gap = if axis.wraps { wrap(input - *at, axis.span) } else { input - *at };
            let left = gap * (1.0 - damping(self.scope.dt, axis.half_life));
            *at = if left.abs() < axis.span * 1e-6 { input } else { input - left };
        }
        at
    }

    /// Ends the windows of the samples that no longer have weight.
    #[inline]
    fn end_left_out(&mut self, node: &SpaceNode, players: impl Iterator<Item = Player>, mix: &Mix) {
        for player in players.filter(|player| player.windows != 0) {
            if mix.shares().iter().all(|share| share.0 != player.take) {
                let timeline =
                    self.graph.timeline(node.takes.all[usize::from(player.take)].timeline);
                marks::end_windows(timeline, player.windows, Fired::GONE, &mut self.work.events);
            }
        }
    }

    /// A sample that gains weight joins in step with the heaviest of those that played.
    #[cold]
    fn joining_time(
        &self,
        node: &SpaceNode,
        take: &Take,
        players: impl Iterator<Item = Player>,
        speed: f32,
    ) -> f64 {
        let timeline = |player: &Player| {
            self.graph.timeline(node.takes.all[usize::from(player.take)].timeline)
        };
        match players
            .max_by_key(|player| (timeline(player).duration > 0.0, player.weight.to_bits()))
        {
            Some(leader) => same_place(
                timeline(&leader),
                leader.time,
                self.graph.timeline(take.timeline),
                take.looping,
            ),
            None => self.start_time(&node.playback, take, speed),
        }
    }

    /// A voice for the next record of the tape.
    #[inline(always)]
    fn voice(&self, take: &Take, time: f64, rate: f64, flow: Flow, fresh: bool) -> Voice {
        let Take { sound, timeline, looping, .. } = *take;
        let (span, at) = (Span { from: time, to: time, wraps: 0 }, self.tape.len() as u32);
        let (group, leader, joins) = (Group::OWN, Voice::UNMOVED, false);
        Voice { flow, span, rate, group, at, leader, sound, timeline, looping, fresh, joins }
    }

    #[inline(always)]
    fn add(&mut self, voice: Voice, player: Player) {
        self.work.voices.push(voice);
        tape::push(self.tape, Player { visible: 1, ..player });
    }
}

/// Which of a sample's lengths is a stride, the rate at which a mix takes the weighted mean of its
/// samples' times for one, and the heaviest of those that move. So the pace changes smoothly with
/// the weights, whichever leads.
#[inline]
fn cadence(node: &SpaceNode, mix: &Mix) -> (usize, f64, usize) {
    let (mut moving, mut times, mut all_marked) = (0.0, [0.0; 2], true);
    let (mut most, mut heaviest) = (0.0, 0);
    for (index, &(sample, weight)) in mix.shares().iter().enumerate() {
        let Stride { seconds, slowness } = node.strides[usize::from(sample)];
        let weight = if slowness > 0.0 { f64::from(weight) } else { 0.0 };
        heaviest = select_unpredictable(weight > most, index, heaviest);
        (moving, most) = (moving + weight, weight.max(most));
        times = [0, 1].map(|measure| times[measure] + weight * slowness * seconds[measure]);
        all_marked &= seconds[1] > 0.0;
    }
    let time = if all_marked { times[1] } else { times[0] };
    (all_marked.into(), if time > 0.0 { moving / time } else { 0.0 }, heaviest)
}
