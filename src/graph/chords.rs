//! Chords: the nodes and montages that are playing in one step, each with a voice for every clip.

use std::ops::{Deref, DerefMut};

use super::span::Span;
use super::sync::Lead;
use super::walk::Flow;
use crate::blueprint::compiled::{Graph, NONE, Symbol, Take, TimelineId};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Voice {
    /// It goes nowhere until its chord has moved on.
    pub span: Span,
    /// Its share of its chord.
    pub weight: f32,
    pub sound: Symbol,
    pub timeline: TimelineId,
    pub looping: bool,
}

impl Voice {
    #[inline(always)]
    pub fn new(take: &Take, span: Span, weight: f32) -> Self {
        Self { span, weight, sound: take.sound, timeline: take.timeline, looping: take.looping }
    }
}

/// A clip, a blend space or a montage. Its voices play in step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chord {
    pub flow: Flow,
    pub voices: [Voice; 3],
    pub count: usize,
    /// The voice that would lead it: the heaviest of those that move.
    pub heaviest: usize,
    /// Seconds of that voice's clip in a second, were it to lead.
    pub rate: f64,
    pub group: Group,
    /// Where its players are on the tape, or the index of its montage.
    pub at: usize,
    /// The index of the chord that it follows, which may be its own.
    pub leader: usize,
    pub fading_out: bool,
    /// Whether it begins in this step.
    pub fresh: bool,
    /// Whether it begins part-way, where its group has already been.
    pub joins: bool,
    /// Whether any of its voices has begun a window.
    pub is_open: bool,
}

/// What a chord plays in step with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Group(u32);

impl Group {
    /// Nothing. Its node has moved it on already.
    pub const OWN: Self = Self(NONE as u32);
    /// Nothing. It is a montage, which has moved on already.
    pub const MONTAGE: Self = Self(u32::MAX);

    /// The sync group with this index, or for `NONE`, [`Self::OWN`].
    pub fn new(index: u16) -> Self {
        Self(index.into())
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Chord {
    /// The leader of a chord that has not moved on, and of a montage.
    pub const UNMOVED: usize = usize::MAX;

    #[inline(always)]
    pub fn voices(&self) -> &[Voice] {
        &self.voices[..self.count]
    }

    #[inline(always)]
    pub fn lead(&self) -> &Voice {
        &self.voices[self.heaviest]
    }

    /// Moves it on at its own rate. It has this index.
    #[inline(always)]
    pub fn advance(&mut self, graph: &Graph, dt: f32, index: usize) {
        let voice = &mut self.voices[self.heaviest];
        let (clip, distance) = (graph.timeline(voice.timeline), self.rate * f64::from(dt));
        voice.span.go_to(voice.span.from + distance, clip.duration, voice.looping);
        self.leader = index;
        if self.count > 1 {
            let lead = Lead::new(clip, voice.span);
            // This steps over the leader without a branch, since who leads is anyone's guess.
            for other in 0..self.count - 1 {
                follow(graph, &lead, &mut self.voices[other + usize::from(other >= self.heaviest)]);
            }
        }
    }

    /// Moves it on in step with the chord at `leader`.
    #[inline(always)]
    pub fn follow(&mut self, graph: &Graph, lead: &Lead, leader: usize) {
        self.leader = leader;
        for voice in &mut self.voices[..self.count] {
            follow(graph, lead, voice);
        }
    }

    /// How long a voice's clip has left. For a loop, 0 in the step that it starts over.
    pub fn time_left(&self, graph: &Graph, voice: &Voice) -> f32 {
        let duration = graph.timeline(voice.timeline).duration;
        let ahead = if self.rate < 0.0 { voice.span.to } else { duration - voice.span.to };
        if ahead <= 0.0 || voice.span.wraps != 0 {
            return 0.0;
        }
        ((ahead / self.rate.abs()) as f32).min(f32::MAX)
    }
}

#[inline(always)]
fn follow(graph: &Graph, lead: &Lead, voice: &mut Voice) {
    lead.follow(graph.timeline(voice.timeline), &mut voice.span, voice.looping);
}

/// One step's chords. They are large, so each is filled in where it lies.
#[derive(Default)]
pub(super) struct Chords {
    all: Vec<Chord>,
    used: usize,
}

impl Chords {
    pub fn clear(&mut self) {
        self.used = 0;
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.used
    }

    /// Adds a chord of one voice. The caller gives that voice, the rate, and any more voices.
    #[inline(always)]
    pub fn add(
        &mut self,
        flow: Flow,
        group: Group,
        at: usize,
        fresh: bool,
        fading_out: bool,
    ) -> &mut Chord {
        if self.used >= self.all.len() {
            self.grow();
        }
        self.used += 1;
        let chord = &mut self.all[self.used - 1];
        (chord.flow, chord.group, chord.at, chord.leader) = (flow, group, at, Chord::UNMOVED);
        (chord.count, chord.heaviest, chord.fading_out) = (1, 0, fading_out);
        (chord.fresh, chord.joins, chord.is_open) = (fresh, false, false);
        chord
    }

    #[cold]
    fn grow(&mut self) {
        self.all.push(Chord::default());
    }
}

impl Deref for Chords {
    type Target = [Chord];

    #[inline(always)]
    fn deref(&self) -> &[Chord] {
        &self.all[..self.used]
    }
}

impl DerefMut for Chords {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Chord] {
        &mut self.all[..self.used]
    }
}
