//! Measures an inertialized switch, and keeps the offsets that characters are decaying.
//!
//! A step that switches is taken twice: as it was decided, and on a copy of the old state that
//! only moves on. The difference between the two poses, and between their velocities, is stored.
//! That is done once a step however many switches it had, and always on the whole rig.

use std::sync::Arc;

use super::{Subject, own, own_mut};
use crate::asset::Asset;
use crate::blueprint::compiled::Graph;
use crate::cpu::{Moments, Poser};
use crate::graph::state::{Header, State, StateMut};
use crate::graph::step::Stepper;
use crate::graph::{emit as compose, tape};
use crate::program::{InertialOffsets, Program, ProgramBuilder};
use crate::{Placement, Result};

/// The offsets of a block of characters. It is empty until one of them switches.
#[derive(Debug, Default)]
pub(crate) struct Inertia {
    /// By seat.
    pub live: Vec<Option<Arc<InertialOffsets>>>,
    /// Those that are over. Frames and snapshots may still share some, and the rest are used again.
    spare: Vec<Arc<InertialOffsets>>,
}

impl Inertia {
    #[inline]
    pub fn of(&self, seat: usize) -> Option<&Arc<InertialOffsets>> {
        self.live.get(seat)?.as_ref()
    }

    /// Gives a seat `offsets`, or none.
    pub fn set(&mut self, seat: usize, offsets: Option<Arc<InertialOffsets>>) {
        if offsets.is_some() {
            self.live.resize(self.live.len().max((seat + 1).next_power_of_two()), None);
        }
        if let Some(live) = self.live.get_mut(seat) {
            self.spare.extend(std::mem::replace(live, offsets));
        }
    }

    /// The same with offsets from outside the pool, which lets one go so that it does not grow.
    pub fn adopt(&mut self, seat: usize, offsets: Option<Arc<InertialOffsets>>) {
        let grows = offsets.is_some();
        self.set(seat, offsets);
        self.spare.truncate(self.spare.len().saturating_sub(grows.into()));
    }

    /// Offsets that nothing else refers to. The pool doubles when it has none, so it soon stops.
    fn take(&mut self, asset: &Asset) -> Arc<InertialOffsets> {
        if let Some(free) = self.spare.iter_mut().position(|own| Arc::get_mut(own).is_some()) {
            return self.spare.swap_remove(free);
        }
        // What a snapshot keeps for long is left to it.
        self.spare.drain(..self.spare.len().saturating_sub(4 * self.live.len()));
        let (live, mut blank) = (self.live.iter().flatten().count(), InertialOffsets::default());
        blank.set(asset, 0.0, std::iter::empty());
        let more = (live + self.spare.len()).min(self.live.len()) + 1;
        self.spare.reserve(more + live + 1);
        self.spare.extend((0..more).map(|_| Arc::new(blank.clone())));
        Arc::new(blank)
    }
}

/// Seconds until nothing is left of a character's offsets.
#[inline]
pub(crate) fn time_left(graph: &Graph, words: &[u32]) -> f32 {
    graph.procedural.inertia.map_or(0.0, |at| tape::read(own(graph, words), at))
}

/// Sets [`time_left`], which never goes under 0.
fn set_time_left(graph: &Graph, words: &mut [u32], left: f32) {
    if let Some(at) = graph.procedural.inertia {
        tape::write(
            own_mut(graph, words),
            at,
            if left > crate::graph::fade::INSTANT { left } else { 0.0 },
        );
    }
}

#[inline]
pub(super) fn emit(subject: Subject, pose: &mut ProgramBuilder) {
    if let Some(offsets) = subject.offsets {
        let left = time_left(subject.graph, subject.state.words);
        if left > 0.0 {
            pose.inertialize(offsets, (offsets.duration() - left).max(0.0));
        }
    }
}

/// A copy of a character's state, which can be moved on to see what is coming.
#[derive(Debug, Default)]
pub(crate) struct Shadow {
    header: Option<Header>,
    words: Vec<u32>,
    tape: Vec<u32>,
    next_tape: Vec<u32>,
}

impl Shadow {
    #[inline]
    pub fn copy(&mut self, state: State) {
        self.header = Some(*state.header);
        self.words.clear();
        self.words.extend_from_slice(state.words);
        self.tape.clear();
        self.tape.extend_from_slice(state.tape);
    }

    /// It must have copied a state.
    pub fn state(&self) -> State<'_> {
        let header = self.header.as_ref().expect("a shadow is copied before it is read");
        State { header, words: &self.words, tape: &self.tape }
    }

    /// Moves its clips, fades and offsets on by `dt` of its own time, and decides nothing.
    pub fn coast(&mut self, graph: &Graph, stepper: &mut Stepper, placement: &Placement, dt: f32) {
        let Some(header) = &mut self.header else { return };
        let state = StateMut { header, words: &mut self.words, tape: &self.tape };
        self.next_tape.clear();
        stepper.coast(graph, state, placement, dt, &mut self.next_tape);
        std::mem::swap(&mut self.tape, &mut self.next_tape);
        let left = time_left(graph, &self.words) - dt;
        set_time_left(graph, &mut self.words, left);
    }

    /// Moves all of it on by `dt` of the crowd's time.
    pub fn look_ahead(&mut self, graph: &Graph, stepper: &mut Stepper, passage: super::Passage) {
        let Some(header) = &mut self.header else { return };
        let state = &mut StateMut { header, words: &mut self.words, tape: &[] };
        let dt = crate::graph::step::own_time(graph, state, passage.placement, passage.dt);
        super::advance(graph, state.header, state.words, super::Passage { dt, ..passage });
        self.coast(graph, stepper, passage.placement, dt);
    }
}

/// A character that has just taken a step.
pub(crate) struct Stepped<'a> {
    pub state: StateMut<'a>,
    pub old_tape: &'a [u32],
    pub placement: &'a Placement,
    /// How much of its own time passed.
    pub dt: f32,
    /// How long its switch lasts, or 0 if it made none.
    pub inertialize: f32,
}

/// One thread's working memory for captures, with what a step changes in place.
#[derive(Debug, Default)]
pub(crate) struct Before {
    header: Option<Header>,
    /// The echoes and paces.
    memory: Vec<u32>,
    shadow: Shadow,
    /// The displayed pose and the incoming one, each now and a moment ahead.
    programs: [[Program; 2]; 2],
    poser: Poser,
}

impl Before {
    #[inline]
    pub fn remember(&mut self, graph: &Graph, state: State) {
        self.header = Some(*state.header);
        self.memory.clear();
        self.memory.extend_from_slice(&state.words[graph.echo_word(0)..graph.procedural_word()]);
    }

    /// Decays a seat's offsets over the step since [`remember`](Self::remember), or replaces them if
    /// it switched.
    #[inline(never)]
    pub fn settle(
        &mut self,
        graph: &Graph,
        stepper: &mut Stepper,
        stepped: Stepped,
        inertia: &mut Inertia,
        seat: usize,
    ) {
        let Stepped { state, old_tape, placement, dt, inertialize } = stepped;
        // The switch was at the step's start, and its pose is first seen at the step's end.
        let mut left = inertialize - dt;
        if inertialize == 0.0 {
            left = time_left(graph, state.words) - dt;
        } else if left > 0.0
            && let Some(header) = &self.header
        {
            self.shadow.copy(State { header, words: state.words, tape: old_tape });
            self.shadow.words[graph.echo_word(0)..graph.procedural_word()]
                .copy_from_slice(&self.memory);
            self.shadow.coast(graph, stepper, placement, dt);
            let mut offsets = inertia.take(&graph.asset);
            let incoming =
                Subject { graph, state: state.as_ref(), placement, offsets: inertia.of(seat) };
            // A pose that cannot be written is reported when a frame is.
            let captured = self.capture(incoming, stepper, left, Arc::make_mut(&mut offsets));
            inertia.set(seat, captured.ok().map(|()| offsets));
        }
        set_time_left(graph, state.words, left);
        if time_left(graph, state.words) == 0.0 {
            inertia.set(seat, None);
        }
    }

    /// Measures the shadow, with the live offsets, against `incoming` without them.
    #[cold]
    fn capture(
        &mut self,
        incoming: Subject,
        stepper: &mut Stepper,
        duration: f32,
        into: &mut InertialOffsets,
    ) -> Result<()> {
        let Subject { graph, placement, .. } = incoming;
        let write = |shadow: &Shadow, offsets, program: &mut Program| {
            let mut pose = program.begin(&graph.asset);
            compose(graph, shadow.state(), &mut pose);
            emit(Subject { graph, state: shadow.state(), placement, offsets }, &mut pose);
            pose.finish()
        };
        for ([now, ahead], offsets) in self.programs.iter_mut().zip([incoming.offsets, None]) {
            write(&self.shadow, offsets, now)?;
            self.shadow.coast(graph, stepper, placement, Moments::AHEAD);
            write(&self.shadow, offsets, ahead)?;
            self.shadow.copy(incoming.state);
        }
        let [displayed, incoming] =
            self.programs.each_ref().map(|[now, ahead]| Moments { now, ahead });
        let captured = self.poser.capture(&graph.asset, displayed, incoming, duration, into);
        // The pool can only use the old offsets again once these let go of them.
        self.programs[0].iter_mut().for_each(|program| program.offsets = None);
        captured
    }
}
