//! The nodes that play clips. They only weigh them: time moves on once all voices are known.

use glam::Vec2;

use super::step::Run;
use super::sync::same_place;
use super::tape::{self, Player, Point, Reader};
use super::voices::{Group, Voice};
use super::walk::{Cover, Flow};
use super::{Fired, marks};
use crate::blueprint::compiled::{ClipNode, Mix, NONE, Playback, Reach, SpaceNode, Start, Take};
use crate::blueprint::expression::{damping, wrap};

impl<'a> Run<'a> {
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
        let group = if node.playback.sync == NONE {
            Group::Alone
        } else {
            Group::Named(node.playback.sync)
        };
        let rate = f64::from(speed) * f64::from(take.speed);
        self.add_voice(Voice::of_player(player, take, rate, group, flow, before.is_none()), player);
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
        let sync = node.playback.sync;
        let group = if sync == NONE {
            Group::Space(self.work.voices.len() as u32)
        } else {
            Group::Named(sync)
        };
        tape::push(self.tape, Point { at, players: mix.shares().len() as u32 });
        let speed = node.playback.speed.number(&self.scope);
        let cadence = self.cadence(node, &mix);
        for &(sample, weight) in mix.shares() {
            let take = &node.takes.all[usize::from(sample)];
            let player =
                players.clone().find(|player| player.take == sample).unwrap_or_else(|| {
                    let time = self.joining_time(node, take, players.clone().next(), speed);
                    Player { time, weight, windows: 0, take: sample, visible: 0 }
                });
            let player = Player { weight, ..player };
            let rate = f64::from(speed) * cadence(take);
            let flow = flow.part(weight, Reach::ALL);
            self.add_voice(
                Voice::of_player(player, take, rate, group, flow, before.is_none()),
                player,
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
            if before.is_none() || axis.half_life == 0.0 {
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
    fn end_left_out(&mut self, node: &SpaceNode, players: impl Iterator<Item = Player>, mix: &Mix) {
        for player in players.filter(|player| player.windows != 0) {
            if mix.shares().iter().all(|share| share.0 != player.take) {
                let timeline =
                    self.graph.timeline(node.takes.all[usize::from(player.take)].timeline);
                marks::end_windows(timeline, player.windows, Fired::GONE, &mut self.work.events);
            }
        }
    }

    /// A sample that gains weight joins in step with the one that led.
    fn joining_time(
        &self,
        node: &SpaceNode,
        take: &Take,
        leader: Option<Player>,
        speed: f32,
    ) -> f64 {
        let Some(leader) = leader else { return self.start_time(&node.playback, take, speed) };
        let led = self.graph.timeline(node.takes.all[usize::from(leader.take)].timeline);
        same_place(led, leader.time, self.graph.timeline(take.timeline), take.looping)
    }

    /// The rate at which each sample takes the weighted mean of their times for a stride, so that
    /// the pace changes smoothly with the weights whichever leads.
    #[inline]
    fn cadence(&self, node: &SpaceNode, mix: &Mix) -> impl Fn(&Take) -> f64 + use<'a> {
        let graph = self.graph;
        let shares = || {
            mix.shares()
                .iter()
                .map(|&(sample, weight)| (&node.takes.all[usize::from(sample)], weight))
        };
        let by_markers = shares().all(|(take, _)| graph.timeline(take.timeline).marker_names != 0);
        let stride = move |take: &Take| {
            let timeline = graph.timeline(take.timeline);
            if by_markers {
                timeline.duration / timeline.markers.len() as f64
            } else {
                timeline.duration
            }
        };
        let (mut moving, mut time) = (0.0, 0.0);
        for (take, weight) in shares().filter(|(take, _)| stride(take) > 0.0) {
            moving += f64::from(weight);
            time += f64::from(weight) * stride(take) / f64::from(take.speed);
        }
        let strides_a_second = if time > 0.0 { moving / time } else { 0.0 };
        move |take| stride(take) * strides_a_second
    }

    #[inline]
    fn add_voice(&mut self, voice: Voice, player: Player) {
        self.work.voices.push(Voice { at: self.tape.len() as u32, ..voice });
        tape::push(self.tape, player);
    }
}
