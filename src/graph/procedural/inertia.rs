//! Measures an inertialized switch, and keeps the offsets that characters are decaying.
//!
//! An update that switches is run twice: as it was decided, and on a copy of the old state that
//! only advances. The difference between the two poses, and between their velocities, is stored.
//! That is done once a step however many switches it had, and always on the whole rig.
//!
//! The method is from David Bollo, "Inertialization: High-Performance Animation Transitions in
//! Gears of War" (GDC 2018), with a cubic in place of his quintic.

use std::sync::Arc;

use super::release::Release;
use super::{ProceduralLod, Subject, drawn, emit_steps, face, own, own_mut};
use crate::asset::Asset;
use crate::cpu::{Moments, Poser};
use crate::graph::compiled::Graph;
use crate::graph::expression::Scope;
use crate::graph::state::{Header, State, StateMut};
use crate::graph::update::Updater;
use crate::graph::winding::emit_unwound;
use crate::graph::words;
use crate::graph::{StateCopy, UpdateStart};
use crate::program::{HeightField, InertialOffsets, Program, WeightOffset};
use crate::{Placement, Result};

/// The offsets of a block of characters. It is empty until one of them switches.
#[derive(Debug, Default)]
pub(crate) struct Inertia {
    /// By place in the block.
    pub live: Vec<Option<Arc<InertialOffsets>>>,
    /// The places that have offsets, by bit, so that asking about the others reads nothing more.
    places: u128,
    /// Those that are over. Frames and snapshots may still share some, and the rest are used again.
    spare: Vec<Arc<InertialOffsets>>,
}

impl Inertia {
    #[inline]
    pub fn of(&self, place: usize) -> Option<&Arc<InertialOffsets>> {
        if self.places == 0 || self.places >> place & 1 == 0 {
            None
        } else {
            self.live[place].as_ref()
        }
    }

    /// Gives a place `offsets`, or none.
    pub fn set(&mut self, place: usize, offsets: Option<Arc<InertialOffsets>>) {
        self.places = self.places & !(1 << place) | u128::from(offsets.is_some()) << place;
        if offsets.is_some() {
            self.live.resize(self.live.len().max((place + 1).next_power_of_two()), None);
        }
        if let Some(live) = self.live.get_mut(place) {
            self.spare.extend(std::mem::replace(live, offsets));
        }
    }

    /// Like [`set`](Self::set), for offsets from outside the pool. One spare is dropped to make up.
    pub fn adopt(&mut self, place: usize, offsets: Option<Arc<InertialOffsets>>) {
        let grows = offsets.is_some();
        self.set(place, offsets);
        self.spare.truncate(self.spare.len().saturating_sub(grows.into()));
    }

    /// Gives every place the offsets that it has in `source`, which the two then share.
    pub fn copy_from(&mut self, source: &Self) {
        self.live.clone_from(&source.live);
        self.places = source.places;
        // A spare that is live again would later join the pool a second time.
        if self.places != 0 {
            self.spare.retain(|spare| Arc::strong_count(spare) == 1);
        }
    }

    /// Returns offsets that nothing else refers to. If the pool has none, it doubles in size.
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
    graph.procedural.inertia.map_or(0.0, |at| words::read(own(graph, words), at))
}

/// Sets [`time_left`], which never goes under 0.
pub(in crate::graph) fn set_time_left(graph: &Graph, words: &mut [u32], left: f32) {
    if let Some(at) = graph.procedural.inertia {
        words::write(
            own_mut(graph, words),
            at,
            if left > crate::graph::fade::TIME_EPSILON { left } else { 0.0 },
        );
    }
}

impl<'a> Subject<'a> {
    /// The offsets that are decaying at `state.now`, and the seconds since their switch.
    #[inline]
    pub(in crate::graph) fn inertia(&self) -> Option<(&'a Arc<InertialOffsets>, f32)> {
        let offsets = self.offsets?;
        let left = time_left(self.graph, self.state.words) - self.state.age() as f32;
        (left > 0.0).then(|| (offsets, (offsets.duration() - left).max(0.0)))
    }
}

/// A character just after its update, with the node state from before it.
pub(crate) struct Updated<'a> {
    pub state: StateMut<'a>,
    pub old_nodes: &'a [u32],
    pub placement: &'a Placement,
    pub ground: Option<&'a HeightField>,
    pub time: &'a UpdateStart,
    /// How long its switch lasts, or 0 if it made none.
    pub inertialize: f32,
}

/// One thread's working memory for captures, with what a step changes in place.
#[derive(Debug, Default)]
pub(crate) struct InertiaCapture {
    header: Option<Header>,
    /// The sync group states and slot time scales.
    memory: Vec<u32>,
    copy: StateCopy,
    /// The displayed pose and the incoming one, each now and a moment ahead.
    programs: [[Program; 2]; 2],
    /// Each curve that moves morph targets: displayed and incoming, then both a moment ahead.
    curves: Vec<[f32; 4]>,
    poser: Poser,
}

impl InertiaCapture {
    #[inline]
    pub fn remember(&mut self, graph: &Graph, state: State) {
        self.header = Some(*state.header);
        self.memory.clear();
        self.memory
            .extend_from_slice(&state.words[graph.sync_group_word(0)..graph.procedural_word()]);
    }

    /// Decays a character's offsets over the step since [`remember`](Self::remember), or replaces them if
    /// it switched.
    #[inline(never)]
    pub fn settle(
        &mut self,
        graph: &Graph,
        updater: &mut Updater,
        updated: Updated,
        inertia: &mut Inertia,
        place: usize,
    ) {
        let Updated { state, old_nodes, placement, ground, time, inertialize } = updated;
        let dt = time.dt;
        let release = match inertialize > 0.0 {
            true => {
                Release::find(graph, &Scope { dt, ..state.header.scope(state.words, placement) })
            }
            false => Release::default(),
        };
        // The switch was at the step's start, and its pose is first seen at the step's end.
        let mut left = inertialize.max(release.seconds) - dt;
        if inertialize == 0.0 {
            left = time_left(graph, state.words) - dt;
        } else if left > 0.0
            && let Some(header) = &self.header
        {
            self.copy.copy(State::new(header, state.words, old_nodes));
            self.copy.lag = time.lag;
            self.copy.words[graph.sync_group_word(0)..graph.procedural_word()]
                .copy_from_slice(&self.memory);
            self.copy.extrapolate(graph, updater, placement, dt);
            release.undo(graph, &mut self.copy.words);
            release.finish(graph, state.words);
            let mut offsets = inertia.take(&graph.asset);
            let incoming =
                Subject { graph, state: state.as_ref(), placement, offsets: inertia.of(place) };
            // A pose that cannot be written is reported when a frame is.
            let into = Arc::make_mut(&mut offsets);
            let captured = self.capture(incoming, ground, release, updater, left, into);
            inertia.set(place, captured.ok().map(|()| offsets));
        }
        set_time_left(graph, state.words, left);
        if time_left(graph, state.words) == 0.0 {
            inertia.set(place, None);
        }
    }

    /// Measures the copy, with the live offsets, against `incoming` without them.
    #[cold]
    fn capture(
        &mut self,
        incoming: Subject,
        ground: Option<&HeightField>,
        release: Release,
        updater: &mut Updater,
        duration: f32,
        into: &mut InertialOffsets,
    ) -> Result<()> {
        let Subject { graph, placement, .. } = incoming;
        let (steps, curves) = (&graph.procedural.steps[..release.steps], &mut self.curves);
        curves.resize(graph.procedural.curve_morphs.len(), [0.0; 4]);
        let mut write = |copy: &StateCopy, offsets, moment: usize, program: &mut Program| {
            let mut pose = program.begin(&graph.asset);
            emit_unwound(graph, copy.state(), &mut pose);
            let subject = Subject { graph, state: copy.state(), placement, offsets };
            if let Some((offsets, elapsed)) = subject.inertia() {
                pose.inertialize(offsets, elapsed);
            }
            emit_steps(subject, steps, ProceduralLod::ALL, ground.is_some(), &mut pose);
            for (moments, (_, weight)) in curves.iter_mut().zip(face::curve_weights(subject)) {
                moments[moment] = weight;
            }
            pose.finish()
        };
        let sides = self.programs.iter_mut().zip([incoming.offsets, None]);
        for (side, ([now, ahead], offsets)) in sides.enumerate() {
            write(&self.copy, offsets, side, now)?;
            self.copy.extrapolate(graph, updater, placement, Moments::AHEAD);
            write(&self.copy, offsets, 2 + side, ahead)?;
            self.copy.copy(incoming.state);
        }
        let moments = self.programs.each_ref().map(|[now, ahead]| Moments { now, ahead });
        let drawn = drawn(graph, incoming.state, placement);
        let captured = self.poser.capture_at(&graph.asset, moments, drawn, ground, duration, into);
        WeightOffset::measure(self.curves.iter().copied(), Moments::AHEAD, &mut into.curves);
        // The pool can only use the old offsets again once these let go of them.
        self.programs[0].iter_mut().for_each(|program| program.offsets = None);
        captured
    }
}
