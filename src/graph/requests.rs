//! Decides which of a step's requests play.
//!
//! Stops come first, and apply to what was requested before this step. Requests are then taken by
//! priority, then by their montage's place in the blueprint, then by id. None of these depends on
//! the order in which they were made.

use std::cmp::Reverse;

use super::EventKind;
use super::fade::Fade;
use super::montages::{Play, Playing};
use super::step::Run;
use crate::blueprint::Interruption;
use crate::blueprint::compiled::{NONE, Role, Symbol, Yields};
use crate::blueprint::expression::Scope;

/// What the host has asked of a character since its last step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Command {
    Play(Play),
    /// Stops the montage with this index.
    Stop(u16),
}

impl Run<'_> {
    #[inline]
    pub fn take_requests(&mut self, commands: &[Command]) {
        for index in 0..self.work.plays.len() {
            self.check_stop(index, commands);
        }
        for command in commands {
            if let Command::Play(play) = command {
                self.work.plays.push(Playing::new(*play));
            }
        }
        self.request_automatic();
        self.request_idle_break();
        if self.work.plays.iter().any(|playing| playing.play.status == Play::WAITING) {
            self.arbitrate();
        }
    }

    fn check_stop(&mut self, index: usize, commands: &[Command]) {
        let play = &self.work.plays[index].play;
        let is_stopped = commands
            .iter()
            .any(|command| matches!(command, Command::Stop(m) if *m == play.montage));
        let is_cancelled = play.montage(self.graph).role == Role::IdleBreak;
        let kind = match play.status {
            Play::WAITING if is_stopped => return self.refuse(index, Symbol::STOPPED),
            Play::PLAYING if is_stopped => EventKind::MontageInterrupted,
            Play::PLAYING if self.may_go_on(play) => return,
            Play::PLAYING if is_cancelled => EventKind::MontageInterrupted,
            Play::PLAYING => EventKind::MontageEnded,
            _ => return,
        };
        let fade = Fade::new(play.shown, play.blend_out, play.montage(self.graph).curve, 0);
        self.inertialize = self.inertialize.max(play.montage(self.graph).inertialize);
        self.blends += u16::from(fade.duration > 0.0);
        self.dismiss(index, kind, Symbol::EMPTY, fade);
    }

    fn may_go_on(&self, play: &Play) -> bool {
        let own = play.montage(self.graph).during.as_ref();
        own.is_none_or(|condition| condition.holds(&self.scope))
            && (play.during == NONE || self.scope.words[usize::from(play.during)] != 0)
    }

    /// Ends a montage before its time.
    fn dismiss(&mut self, index: usize, kind: EventKind, detail: Symbol, fade: Fade) {
        let play = &mut self.work.plays[index].play;
        play.end(self.graph, kind, detail, &mut self.work.events);
        (play.status, play.fade) = (Play::LEAVING, fade);
        let montage = play.montage(self.graph);
        self.header.endings |=
            if kind == EventKind::MontageEnded { montage.ended } else { montage.interrupted };
        self.update_montage_tags();
    }

    fn refuse(&mut self, index: usize, reason: Symbol) {
        let play = &mut self.work.plays[index].play;
        play.status = Play::GONE;
        self.work.events.push(play.event(self.graph, EventKind::RequestRefused, reason));
    }

    #[inline]
    fn request_automatic(&mut self) {
        if !self.graph.any_automatic.holds(&self.scope) {
            self.header.conditions = 0;
            return;
        }
        for (bit, automatic) in self.graph.automatic.iter().enumerate() {
            let holds = automatic.when.holds(&self.scope);
            if holds && self.header.conditions >> bit & 1 == 0 {
                self.request(automatic.montage, NONE);
            }
            // A trigger or an ending is a new occasion each time, even in two steps running.
            let lasting = Scope { triggers: 0, endings: 0, ..self.scope };
            let lasts = holds && automatic.when.holds(&lasting);
            self.header.conditions = self.header.conditions & !(1 << bit) | u64::from(lasts) << bit;
        }
    }

    /// The blueprint's own request for a montage.
    pub fn request(&mut self, montage: u16, take: u16) {
        let terms = self.graph.montages[usize::from(montage)].terms;
        let mut play = Play::request(montage, terms, NONE, 0, self.scope.dice());
        play.take = take;
        self.work.plays.push(Playing::new(play));
    }

    #[inline(never)]
    fn arbitrate(&mut self) {
        // Those that have started stay in front, in the order they started.
        let plays = &mut self.work.plays;
        let mut started = 0;
        for index in 0..plays.len() {
            if plays[index].play.status != Play::WAITING {
                plays[started..=index].rotate_right(1);
                started += 1;
            }
        }
        plays[started..].sort_unstable_by_key(|Playing { play, .. }| {
            (Reverse(play.priority), play.montage, play.id)
        });
        plays.dedup_by_key(|playing| (playing.play.id, playing.play.status));
        let mut claimed_groups = 0_u64;
        for index in started..self.work.plays.len() {
            let group = 1 << self.work.plays[index].play.group(self.graph);
            match self.consider(index) {
                Err(reason) => self.refuse(index, reason),
                Ok(_) if claimed_groups & group != 0 => self.refuse(index, Symbol::OUTRANKED),
                Ok(play) => {
                    claimed_groups |= group;
                    self.start(index, play);
                }
            }
        }
    }

    /// The montage that is playing in the group of `play`.
    fn incumbent(&self, play: &Play) -> Option<usize> {
        let rivals = |other: &Play| {
            other.status == Play::PLAYING && other.group(self.graph) == play.group(self.graph)
        };
        self.work.plays.iter().position(|other| rivals(&other.play))
    }

    /// The request as it would start, or why it cannot.
    fn consider(&self, index: usize) -> Result<Play, Symbol> {
        let mut play = self.work.plays[index].play;
        let montage = play.montage(self.graph);
        if montage.blocked.as_ref().is_some_and(|blocked| blocked.holds(&self.scope))
            || !self.may_go_on(&play)
        {
            return Err(Symbol::BLOCKED);
        }
        if play.take == NONE {
            let candidates =
                montage.takes.candidates(self.header.profile.into(), self.header.stance.into());
            play.take = montage
                .takes
                .pick(candidates, self.scope.dice().unit(play.id))
                .ok_or(Symbol::NO_CLIP)? as u16;
        }
        if self
            .incumbent(&play)
            .is_some_and(|other| !self.gives_way(&self.work.plays[other].play, &play))
        {
            return Err(Symbol::OUTRANKED);
        }
        let take = play.take(self.graph);
        let duration = self.graph.timeline(take.timeline).duration;
        play.speed = (play.speed * take.speed).clamp(f32::MIN, f32::MAX);
        play.time = if play.speed < 0.0 {
            (duration - play.time).max(0.0)
        } else {
            play.time.min(duration)
        };
        if play.repeat == 0 {
            play.repeat = if take.looping { u32::MAX } else { 1 };
        }
        for blend in [&mut play.blend_in, &mut play.blend_out] {
            *blend = if *blend < 0.0 { take.fade } else { *blend };
        }
        play.status = Play::PLAYING;
        Ok(play)
    }

    fn gives_way(&self, playing: &Play, newcomer: &Play) -> bool {
        match &playing.montage(self.graph).yields_to {
            Yields::Rank(Interruption::Equal) => newcomer.priority >= playing.priority,
            Yields::Rank(Interruption::Higher) => newcomer.priority > playing.priority,
            Yields::Rank(Interruption::Nothing) => false,
            Yields::Montages(montages) => montages.contains(&newcomer.montage),
        }
    }

    /// Starts `play`, unless it must wait for room to fade out what it interrupts.
    fn start(&mut self, index: usize, play: Play) {
        let (graph, incumbent) = (self.graph, self.incumbent(&play));
        let montage = play.montage(graph);
        let in_group =
            |other: &Play| other.status == Play::LEAVING && other.group(graph) == play.group(graph);
        let crowds =
            incumbent.is_some() || self.work.plays.iter().any(|other| in_group(&other.play));
        if crowds && play.blend_in > 0.0 && !self.reserve_blend() {
            return self.work.events.push(play.event(
                graph,
                EventKind::BlendDelayed,
                Symbol::EMPTY,
            ));
        }
        for other in self.work.plays.iter_mut().filter(|other| in_group(&other.play)) {
            other.play.fade.hasten(play.blend_in, montage.curve);
        }
        if let Some(other) = incumbent {
            let fade =
                Fade::new(self.work.plays[other].play.shown, play.blend_in, montage.curve, 0);
            self.dismiss(other, EventKind::MontageInterrupted, montage.name, fade);
            // With no fade from the newcomer, one that stops inertialized does so here too.
            let own = self.work.plays[other].play.montage(graph).inertialize;
            self.inertialize = self.inertialize.max(if play.blend_in > 0.0 { 0.0 } else { own });
        }
        self.work.plays[index] = Playing { fresh: true, ..Playing::new(play) };
        self.inertialize = self.inertialize.max(montage.inertialize);
        let clip = graph.timeline(play.take(graph).timeline).name;
        self.work.events.push(play.event(graph, EventKind::MontageStarted, clip));
        self.update_montage_tags();
    }
}
