//! Montages that have been requested: their records, and how they move on and end.

use bytemuck::{Pod, Zeroable};

use super::chords::Group;
use super::fade::{Fade, INSTANT};
use super::marks::{Crossing, end_windows};
use super::span::Span;
use super::state::Pace;
use super::step::{Run, scaled};
use super::{EventKind, Fired, tape};
use crate::blueprint::RootMotionPolicy;
use crate::blueprint::compiled::{Graph, Montage, NONE, Symbol, Take, Terms};
use crate::blueprint::expression::Dice;

/// One request, from when it is made until it has faded out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Play {
    /// Seconds into the clip, or before it starts, how far in it will start.
    pub time: f64,
    /// Never 0.
    pub id: u32,
    pub cause: u32,
    /// The plays left, this one too. `u32::MAX` is for ever, and 0 is for the take to say.
    pub repeat: u32,
    pub speed: f32,
    /// The weight asked for.
    pub weight: f32,
    /// Negative is for the take to say, as with `blend_out`.
    pub blend_in: f32,
    pub blend_out: f32,
    pub age: f32,
    /// What is left of its duration.
    pub left: f32,
    /// Its weight now.
    pub shown: f32,
    /// Only used once it is leaving.
    pub fade: Fade,
    pub montage: u16,
    /// An index into its montage's takes, or `NONE` until one is picked.
    pub take: u16,
    /// An index, or `NONE`.
    pub mask: u16,
    /// The word of a boolean that it lasts while, or `NONE`.
    pub during: u16,
    pub windows: u16,
    pub priority: i16,
    pub slot: u8,
    pub status: u8,
    root_motion: u8,
    /// Not 0 if some of it shows in the pose.
    pub visible: u8,
}

impl Play {
    /// It has not started.
    pub const WAITING: u8 = 0;
    pub const PLAYING: u8 = 1;
    /// Its end has been told, and it is fading out.
    pub const LEAVING: u8 = 2;
    /// It reached its own end in this step.
    pub(super) const ENDING: u8 = 3;
    /// Nothing more is to come of it.
    pub(super) const GONE: u8 = 4;

    /// A request. Its id follows from what it asks for and when, so the order of calls is no matter.
    pub fn request(montage: u16, terms: Terms, during: u16, cause: u32, dice: Dice) -> Self {
        let Terms { slot, mask, weight, speed, priority, .. } = terms;
        let play = Self {
            time: terms.start.into(),
            repeat: terms.repeat.unwrap_or(0),
            blend_in: terms.blend_in.unwrap_or(-1.0),
            blend_out: terms.blend_out.unwrap_or(-1.0),
            left: terms.duration,
            take: NONE,
            root_motion: terms.root_motion as u8,
            cause,
            speed,
            weight,
            montage,
            mask,
            during,
            priority,
            slot,
            ..Self::zeroed()
        };
        let contents: [u64; 10] = bytemuck::cast(play);
        Self { id: contents.into_iter().fold(dice, Dice::with).bits().max(1), ..play }
    }

    pub fn montage<'g>(&self, graph: &'g Graph) -> &'g Montage {
        &graph.montages[usize::from(self.montage)]
    }

    /// It must have started.
    pub fn take<'g>(&self, graph: &'g Graph) -> &'g Take {
        &self.montage(graph).takes.all[usize::from(self.take)]
    }

    pub fn group(&self, graph: &Graph) -> u8 {
        graph.slots[usize::from(self.slot)].group
    }

    pub fn root_motion(&self) -> RootMotionPolicy {
        use RootMotionPolicy::{Blend, Ignore, Own};
        [Blend, Own, Ignore][usize::from(self.root_motion)]
    }

    pub fn event(&self, graph: &Graph, kind: EventKind, detail: Symbol) -> Fired {
        let (weight, request, cause) = (self.shown, self.id, self.cause);
        Fired { weight, request, cause, ..Fired::new(kind, self.montage(graph).name, detail) }
    }

    /// Tells of its end, and that of its windows.
    pub(super) fn end(
        &mut self,
        graph: &Graph,
        kind: EventKind,
        detail: Symbol,
        events: &mut Vec<Fired>,
    ) {
        let event = Fired { fading_out: true, ..self.event(graph, kind, detail) };
        end_windows(
            graph.timeline(self.take(graph).timeline),
            std::mem::take(&mut self.windows),
            event,
            events,
        );
        events.push(event);
    }

    /// Moves its clip on, and gives how much of `dt` that took and the time until the clip ends.
    fn move_on(&mut self, graph: &Graph, dt: f32) -> (Span, f32, f32) {
        let duration = graph.timeline(self.take(graph).timeline).duration;
        let (from, speed, loops) = (self.time, f64::from(self.speed), i64::from(self.repeat) - 1);
        let last = match speed < 0.0 {
            false => Span { from, to: duration, wraps: loops },
            true => Span { from, to: 0.0, wraps: -loops },
        };
        let ahead = last.distance(duration).abs();
        let until_end = match self.repeat {
            u32::MAX => f32::INFINITY,
            _ if ahead == 0.0 => 0.0,
            _ => (ahead / speed.abs()) as f32,
        };
        let reaches_end = until_end <= dt + INSTANT;
        let span =
            if reaches_end { last } else { Span::new(from, speed * f64::from(dt), duration, true) };
        self.time = span.to;
        if self.repeat != u32::MAX {
            self.repeat -= span.wraps.unsigned_abs().min(loops as u64) as u32;
        }
        (span, dt.min(until_end), if reaches_end { 0.0 } else { until_end - dt })
    }
}

/// A request during a step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Playing {
    pub play: Play,
    pub span: Span,
    /// The most weight that it had in the step, which is what its events go by.
    pub peak: f32,
    /// The weight of its travel.
    pub root_share: f32,
    /// The share of the step that it played for.
    pub lasted: f32,
    pub fading_out: bool,
    /// Whether it started in this step.
    pub fresh: bool,
}

impl Playing {
    pub fn new(play: Play) -> Self {
        Self {
            play,
            span: Span::default(),
            peak: 0.0,
            root_share: 0.0,
            lasted: 1.0,
            fading_out: false,
            fresh: false,
        }
    }

    pub fn has_moved(&self) -> bool {
        !matches!(self.play.status, Play::WAITING | Play::GONE)
    }

    pub fn is_in(&self, slot: u8) -> bool {
        self.play.slot == slot && self.has_moved()
    }

    fn advance(&mut self, graph: &Graph, dt: f32, decides: bool) {
        let (montage, play) = (self.play.montage(graph), &mut self.play);
        if play.status == Play::LEAVING {
            play.fade.elapsed += dt;
            (self.span, play.shown) = (play.move_on(graph, dt).0, play.fade.weight());
            play.status = if play.shown > 0.0 { Play::LEAVING } else { Play::GONE };
            (self.peak, self.root_share, self.fading_out) = (play.shown, play.shown, true);
            return;
        }
        // An inertialized end is a switch, which looking ahead must not make.
        let lingers = !decides && dt > 0.0 && montage.inertialize > 0.0;
        if lingers {
            play.left = f32::INFINITY;
        }
        let (allowed, holds) = (dt.min(play.left), montage.hold || lingers);
        let (span, played, until_end) = play.move_on(graph, allowed);
        (play.age, play.left) = (play.age + allowed, play.left - allowed);
        let until_end = if holds { play.left } else { until_end.min(play.left) };
        let played = if holds { allowed } else { played };
        let weight_at = |age: f32, until_end: f32| {
            let rising = montage.curve.progress(age, play.blend_in);
            play.weight * rising.min(montage.curve.progress(until_end, play.blend_out))
        };
        let ends = until_end <= INSTANT;
        let midway = weight_at(play.age - allowed + played / 2.0, until_end + played / 2.0);
        let shown = if ends { 0.0 } else { weight_at(play.age, until_end) };
        self.peak = shown.max(if until_end < play.blend_out || ends {
            midway.max(play.shown)
        } else {
            0.0
        });
        (self.root_share, self.lasted) =
            if ends && dt > 0.0 { (midway, played / dt) } else { (shown, 1.0) };
        (self.span, self.fading_out, play.shown) = (span, until_end < play.blend_out, shown);
        play.status = if ends { Play::ENDING } else { Play::PLAYING };
    }
}

impl Run<'_> {
    #[inline]
    pub fn advance_montages(&mut self) {
        for index in 0..self.work.plays.len() {
            if !self.work.plays[index].has_moved() {
                continue;
            }
            let slot = self.work.plays[index].play.slot;
            let dt = self.slot_time(slot.into());
            let playing = &mut self.work.plays[index];
            playing.advance(self.graph, dt, self.decides);
            self.busy_slots |= u64::from(playing.has_moved()) << slot;
            if playing.play.status == Play::ENDING {
                let montage = playing.play.montage(self.graph);
                self.scope.endings |= montage.ended;
                self.inertialize = self.inertialize.max(montage.inertialize);
            }
        }
        self.update_montage_tags();
        let mut paced = self.header.paced_slots;
        while paced != 0 {
            let slot = paced.trailing_zeros() as usize;
            let mut pace: Pace = self.recall(self.graph.pace_word(slot));
            pace.pass(self.scope.dt);
            self.remember(self.graph.pace_word(slot), pace);
            self.header.paced_slots ^= u64::from(pace.left == 0.0) << slot;
            paced &= paced - 1;
        }
    }

    /// How much time passes in a slot.
    fn slot_time(&self, slot: usize) -> f32 {
        let mut dt = self.scope.dt;
        if self.header.paced_slots >> slot & 1 != 0 {
            dt = self.recall::<Pace>(self.graph.pace_word(slot)).pass(dt);
        }
        scaled(dt, self.graph.slots[slot].time_scale.number(&self.scope))
    }

    #[inline]
    pub fn update_montage_tags(&mut self) {
        let playing = self.work.plays.iter().filter(|playing| playing.play.status == Play::PLAYING);
        self.header.montage_tags =
            playing.fold(0, |tags, playing| tags | playing.play.montage(self.graph).tags);
        self.scope.tags = self.header.state_tags | self.header.montage_tags;
    }

    /// Fires each montage's marks now that the walk has shown where it is visible, and puts those
    /// that go on at the end of the tape.
    #[inline]
    pub fn finish_montages(&mut self) {
        self.header.plays = 0;
        for index in 0..self.work.plays.len() {
            if self.work.plays[index].has_moved() {
                self.fire_montage_marks(index);
            }
            let play = &mut self.work.plays[index].play;
            match play.status {
                Play::ENDING => play.end(
                    self.graph,
                    EventKind::MontageEnded,
                    Symbol::EMPTY,
                    &mut self.work.events,
                ),
                Play::GONE => {}
                status => {
                    tape::push(self.tape, *play);
                    self.header.plays += 1;
                    self.header.blends += u16::from(status == Play::LEAVING);
                }
            }
        }
    }

    fn fire_montage_marks(&mut self, index: usize) {
        let Playing { play, span, fresh, fading_out, .. } = &mut self.work.plays[index];
        let own = self
            .work
            .chords
            .iter()
            .filter(|chord| chord.group == Group::MONTAGE && chord.at == index);
        let visible = own.filter(|chord| chord.flow.shows != 0);
        let weight: f32 = visible.clone().map(|chord| chord.flow.weight).sum();
        play.visible = (weight > 0.0 && play.shown > 0.0).into();
        let take = play.take(self.graph);
        let fading_out =
            *fading_out || (weight > 0.0 && visible.clone().all(|chord| chord.fading_out));
        let crossing = Crossing {
            span: *span,
            reverse: play.speed < 0.0,
            from_start: *fresh,
            audible: weight > 0.0 && weight >= self.graph.event_threshold,
            opens_windows: play.status != Play::LEAVING,
            sound_at_start: if *fresh { take.sound } else { Symbol::EMPTY },
            sound_at_loop: take.sound,
            source: Fired {
                weight,
                fading_out,
                ..play.event(self.graph, EventKind::Notify, Symbol::EMPTY)
            },
        };
        crossing.fire(self.graph.timeline(take.timeline), &mut play.windows, &mut self.work.events);
    }
}
