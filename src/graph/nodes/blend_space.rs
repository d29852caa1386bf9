//! The node that mixes up to three clips by a position on one or two axes, and plays them in step.
//!
//! Its state is a [`Point`], then a [`SampleState`] for each sample that has weight.
//! During a [glide](super::glide) the trailing samples follow, and then the weight that each shows.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use super::NodeType;
use super::glide::Glide;
use super::sample::{Playback, SampleState};
use super::simplices::{Mix, Simplices};
use crate::graph::active::{ActiveSample, Group};
use crate::graph::blend::{BlendContext, Occlusion};
use crate::graph::compiled::{ClipVariants, Graph, Timeline};
use crate::graph::context::UpdateContext;
use crate::graph::cursor::Cursor;
use crate::graph::emit::{Below, Emitter, Opacity, Playhead, PoseStack, Weight};
use crate::graph::expression::Reads;
use crate::graph::expression::{Formula, Scope, damping, wrap};
use crate::graph::ramp::Ramp;
use crate::graph::sleep::{BlendRamps, Forecast};
use crate::graph::snapshot::{Restorer, Resume, Saver, saved};
use crate::graph::sync::same_place;
use crate::graph::time_range::TimeRange;
use crate::graph::visit::{Seen, Site, Visitor};
use crate::graph::words::{self, words_in};
use crate::graph::{GraphEvent, marks};

#[derive(Debug)]
pub(crate) struct BlendSpaceNode {
    /// One for each sample.
    pub clip_variants: ClipVariants,
    pub playback: Playback,
    pub axes: Vec<Axis>,
    pub simplices: Simplices,
    /// One for each sample.
    pub timings: Vec<SampleTiming>,
}

/// What a sample contributes to the playback rate of its blend space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SampleTiming {
    /// The clip's duration, and the mean length of its sync intervals, which is 0 with no markers.
    pub seconds: [f64; 2],
    /// The inverse of the sample's speed, or 0 if the clip is a single pose.
    pub slowness: f64,
}

#[derive(Debug)]
pub(crate) struct Axis {
    pub input: Formula,
    pub half_life: f32,
    /// The value that becomes 0 on the normalised axis.
    pub least: f32,
    /// The span that becomes 1, and the period if the axis wraps.
    pub span: f32,
    pub wraps: bool,
}

impl Axis {
    #[inline]
    pub fn normalised(&self, value: f32) -> f32 {
        let along = (value - self.least) / self.span;
        match along {
            _ if !self.wraps => along,
            // The common case, within one period of the range, needs no call to `floor`.
            -1.0..1.0 => along + f32::from(along < 0.0),
            _ => along - along.floor(),
        }
    }

    #[inline(always)]
    fn input(&self, scope: &Scope) -> f32 {
        self.input.number(scope).clamp(-1e30, 1e30)
    }

    /// The axis's input, smoothed from the position `before`.
    #[inline(always)]
    fn smoothed(&self, before: Option<f32>, context: &UpdateContext) -> f32 {
        let input = self.input(&context.scope);
        let Some(before) = before.filter(|&before| self.half_life > 0.0 && before != input) else {
            return input;
        };
        let gap = if self.wraps { wrap(input - before, self.span) } else { input - before };
        let left = gap * (1.0 - damping(context.time.input_dt, self.half_life));
        if left.abs() < self.span * 1e-6 { input } else { input - left }
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Point {
    /// The position in the blend space, in the axes' own units.
    at: [f32; 2],
    /// Seconds left of the glide, or 0.
    glide: f32,
    samples: u16,
    trailing: u16,
}

/// A blend space's state.
#[derive(Clone, Copy)]
struct SpaceState<'a> {
    point: Point,
    /// Those that have weight, then those that trail.
    samples: &'a [SampleState],
    /// One for each sample during a glide, and otherwise empty.
    shown: &'a [f32],
}

impl BlendSpaceNode {
    #[inline(always)]
    fn read<'a>(&self, state: &mut Cursor<'a>) -> Option<SpaceState<'a>> {
        let point: Point = state.read()?;
        let samples = state.read_slice(usize::from(point.samples + point.trailing));
        let shown = if point.glide > 0.0 { state.read_slice(samples.len()) } else { &[] };
        Some(SpaceState { point, samples, shown })
    }

    /// The samples that play at a position, which is in the axes' own units.
    #[inline(always)]
    fn mix_at(&self, at: [f32; 2]) -> Mix {
        let along =
            |index: usize| self.axes.get(index).map_or(0.0, |axis| axis.normalised(at[index]));
        self.simplices.mix_at(Vec2::new(along(0), along(1)))
    }

    fn timeline<'g>(&self, graph: &'g Graph, variant: u8) -> &'g Timeline {
        graph.timeline(self.clip_variants.all[usize::from(variant)].timeline)
    }

    #[inline(always)]
    fn position(&self, context: &UpdateContext, before: Option<Point>) -> [f32; 2] {
        let [x, y] = before.map_or([None; 2], |point| [Some(point.at[0]), Some(point.at[1])]);
        match &self.axes[..] {
            _ if !context.decides
                && let Some(point) = before =>
            {
                point.at
            }
            [] => [0.0; 2],
            [only] => [only.smoothed(x, context), y.unwrap_or(0.0)],
            [first, second, ..] => [first.smoothed(x, context), second.smoothed(y, context)],
        }
    }

    /// A sample that gains weight starts in step with the heaviest of those that `played`.
    #[cold]
    fn joining(
        &self,
        graph: &Graph,
        scope: &Scope,
        variant: u8,
        played: &[SampleState],
        speed: f32,
    ) -> SampleState {
        let timeline = |variant| self.timeline(graph, variant);
        let rank =
            |own: &&SampleState| (timeline(own.variant).duration > 0.0, own.weight.to_bits());
        let own = &self.clip_variants.all[usize::from(variant)];
        let time = match played.iter().max_by_key(rank) {
            Some(leader) => {
                same_place(timeline(leader.variant), leader.time, timeline(variant), own.looping)
            }
            None => self.playback.start_time(graph, scope, own, speed),
        };
        SampleState::new(variant.into(), time, 0.0)
    }

    #[inline]
    fn axis_reads(&self) -> Reads {
        self.axes.iter().map(|axis| axis.input.reads()).collect()
    }

    #[inline(always)]
    fn playhead<S: PoseStack>(
        &self,
        emitter: &Emitter<S>,
        state: &SpaceState,
        index: usize,
    ) -> Playhead<S::Weight> {
        let sample = &state.samples[index];
        let weight = match state.shown.get(index) {
            None => Weight::constant(sample.weight),
            Some(&shown) => Weight::changing(shown, emitter.age, || {
                Ramp::linear(shown, sample.weight, state.point.glide)
            }),
        };
        sample.playhead(emitter, &self.clip_variants, weight)
    }

    /// Adds a saved glide to the samples that end the node state from `start` on, unless the
    /// blueprint has changed under it.
    fn restore_glide(&self, restorer: &mut Restorer, start: usize, saved: &saved::Space) {
        let trailing = saved.trailing.iter().filter_map(|player| {
            let variant = restorer.required_variant(&self.clip_variants, player.clip)?;
            let time = player.time.min(self.timeline(restorer.graph, variant as u8).duration);
            Some(SampleState { rate: player.rate, ..SampleState::new(variant, time, 0.0) })
        });
        let trailing: Vec<SampleState> = trailing.collect();
        let shown = saved.players.iter().chain(&saved.trailing).map(|player| player.shown);
        if restorer.has_changed || (shown.clone().sum::<f32>() - 1.0).abs() > 1e-3 {
            return;
        }
        let nodes = &mut restorer.new.nodes;
        nodes.extend_from_slice(bytemuck::cast_slice(&trailing));
        nodes.extend(shown.map(f32::to_bits));
        let point = point_before(nodes, start);
        point.glide = saved.glide;
        point.trailing = trailing.len() as u16;
    }

    /// The states of the samples with these `shares`, when they are not those that `played`. It ends
    /// the windows of those that are dropped.
    #[cold]
    fn rearrange(
        &self,
        context: &mut UpdateContext,
        shares: &[(u8, f32)],
        played: &[SampleState],
        speed: f32,
    ) -> [SampleState; 3] {
        let mut samples = [SampleState::zeroed(); 3];
        for (sample, &(variant, _)) in samples.iter_mut().zip(shares) {
            let same = played.iter().find(|own| own.variant == variant).copied();
            let joining = || self.joining(context.graph, &context.scope, variant, played, speed);
            *sample = same.unwrap_or_else(joining);
        }
        let is_dropped = |own: &&SampleState| shares.iter().all(|kept| kept.0 != own.variant);
        for sample in played.iter().filter(|own| own.windows != 0).filter(is_dropped) {
            let timeline = self.timeline(context.graph, sample.variant);
            let events = &mut context.work.events;
            marks::end_windows(timeline, sample.windows, GraphEvent::GONE, events);
        }
        samples
    }

    /// Adds the player of the samples with these `shares`, and appends their states.
    #[inline(always)]
    fn play<const N: usize>(
        &self,
        context: &mut UpdateContext,
        blend: BlendContext,
        shares: [(u8, f32); N],
        played: &[SampleState],
        speed: f32,
    ) {
        // A point that stays within one triangle or edge keeps its samples, in their order.
        let is_same = played.len() == N && (0..N).all(|i| played[i].variant == shares[i].0);
        let before =
            if is_same { played } else { &self.rearrange(context, &{ shares }, played, speed) };
        let before = &before[..N];

        let UpdateContext { graph, header, scope, nodes, work, fading_out, full_weight, .. } =
            context;
        let (index, group) = (work.players.count(), Group::new(self.playback.sync));
        let fresh = played.is_empty();
        let player = work.players.add(blend, group, nodes.len(), fresh, *fading_out, *full_weight);
        let (mut blended, mut windows) = (BlendedRate::default(), 0);
        for index in 0..N {
            let (sample, weight) = (&before[index], shares[index].1);
            let variant = sample.variant(&self.clip_variants);
            player.samples[index] = ActiveSample::new(variant, TimeRange::at(sample.time), weight);
            blended.add(index, &self.timings[usize::from(sample.variant)], weight);
            windows |= sample.windows;
        }
        player.count = N;
        player.heaviest = blended.heaviest;
        player.has_open_window = windows != 0;
        player.has_marks = self.clip_variants.has_marks;
        let lead = usize::from(before[blended.heaviest].variant);
        player.rate = blended.rate(&self.timings[lead], speed);
        // Outside a sync group the leader is already known, so the samples can advance at once.
        if group == Group::OWN {
            if fresh || header.sleep.has_drifted {
                player.align(graph, (player.lead().timeline, player.lead().range.from), true);
            }
            player.advance_samples(N, graph, scope.dt, index);
        }
        let start = nodes.len();
        nodes.extend_from_slice(bytemuck::cast_slice(before));
        let states = words::records_mut::<SampleState>(nodes, start, N);
        (0..N).for_each(|index| states[index].weight = player.samples[index].weight);
        player.store_times(states);
    }
}

impl NodeType for BlendSpaceNode {
    #[inline(never)]
    fn update(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        let state = self.read(old);
        let before = state.map(|own| own.point);
        let mut caught_up = None;
        if let Some(SpaceState { point, samples, shown }) = state
            && (point.glide > 0.0 || !context.time.lag.is_none())
        {
            caught_up =
                Some(Glide::catch_up(context, &self.clip_variants, samples, shown, point.glide));
        }
        let mut glide = caught_up.as_ref().map_or(0.0, |own| own.left);
        let stored =
            caught_up.as_ref().map_or(state.map_or(&[][..], |own| own.samples), Glide::samples);
        let played = &stored[..before.map_or(0, |point| point.samples.into())];
        let speed = self.playback.speed.number(&context.scope);
        let at = self.position(context, before);
        if context.smoothing > 0.0
            && before.is_some_and(|point| point.at != at && played[0].visible != 0)
            && context.time.stale.intersects(self.axis_reads() | Reads::SMOOTHED_AXES)
        {
            glide = context.smoothing;
        }
        let mix = match before.is_some_and(|point| point.at == at) {
            true => Mix::of(played, |sample| (sample.variant, sample.weight)),
            false => self.mix_at(at),
        };
        let point = Point { at, glide, samples: mix.shares().len() as u16, trailing: 0 };
        words::push(context.nodes, point);
        let start = context.nodes.len();
        // With the number of samples known, the loops over them unroll.
        match *mix.shares() {
            [a, b, c] => self.play(context, blend, [a, b, c], played, speed),
            [a, b] => self.play(context, blend, [a, b], played, speed),
            _ => self.play(context, blend, [mix.shares()[0]], played, speed),
        }
        if let Some(caught_up) = caught_up.as_mut().filter(|_| glide > 0.0) {
            let trailing = caught_up.write({ mix }.shares(), context.nodes, |sample| {
                sample.catch_up(context.graph, &self.clip_variants, context.scope.dt.into())
            });
            point_before(context.nodes, start).trailing = trailing as u16;
        }
        Occlusion::FULL
    }

    #[inline(never)]
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        _: Below,
    ) -> Opacity<S> {
        let own = self.read(state).filter(|own| own.samples[0].visible != 0)?;
        macro_rules! push {
            ($($index:literal)*) => {{
                let playheads = [$(self.playhead(emitter, &own, $index)),*];
                emitter.stack.sample(playheads)
            }};
        }
        match own.samples.len() {
            1 => push!(0),
            2 => push!(0 1),
            3 => push!(0 1 2),
            4 => push!(0 1 2 3),
            5 => push!(0 1 2 3 4),
            _ => push!(0 1 2 3 4 5),
        }
        Some(Weight::constant(1.0))
    }

    fn forecast(&self, forecast: &mut Forecast, state: &mut Cursor, blend: &BlendRamps) -> Ramp {
        let reads = self.playback.speed.reads() | self.axis_reads();
        let is_timed = forecast.player(blend, &self.clip_variants, reads);
        let Some(SpaceState { point, samples, .. }) = self.read(state) else { return Ramp::ONE };
        forecast.is_gliding |= point.glide > 0.0 && samples[0].visible != 0;
        for (axis, at) in self.axes.iter().zip(point.at) {
            if axis.half_life > 0.0 && axis.input(&forecast.scope) != at {
                forecast.is_smoothing = true;
                if is_timed && !axis.input.reads().intersects(forecast.waiting) {
                    forecast.wake_next_update();
                }
            }
        }
        Ramp::ONE
    }

    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, state: &mut Cursor) {
        let Some(SpaceState { point, samples, .. }) = self.read(state) else { return };
        (visitor.see)(site, Seen::Point(point.at));
        let playing = &samples[..point.samples.into()];
        playing.iter().for_each(|sample| sample.visit(visitor, site, &self.clip_variants));
    }

    fn save<'a>(&self, saver: &Saver<'a>, state: &mut Cursor) -> Option<saved::Node<'a>> {
        let SpaceState { point, samples, shown } = self.read(state)?;
        let mut all = samples.iter().enumerate().map(|(index, sample)| saved::Player {
            shown: shown.get(index).copied().unwrap_or(0.0),
            ..sample.save(saver, &self.clip_variants)
        });
        let players = all.by_ref().take(point.samples.into()).collect();
        // A trailing sample shows whenever the others do.
        let trailing = all.map(|player| saved::Player { hidden: false, ..player }).collect();
        Some(saved::Node::Space(saved::Space {
            at: point.at,
            players,
            glide: point.glide,
            trailing,
        }))
    }

    /// The blueprint's samples may have moved, so the weights are computed again.
    fn restore(&self, restorer: &mut Restorer, saved: &saved::Node) -> Resume {
        let saved::Node::Space(saved) = saved else { return Resume::WrongType };
        let (graph, variants) = (restorer.graph, &self.clip_variants);
        let mut found = [None; 3];
        for (variant, player) in found.iter_mut().zip(&saved.players) {
            *variant = restorer.required_variant(variants, player.clip);
        }
        let mut known = found.iter().zip(&saved.players);
        let Some((leader, time)) = known.find_map(|(variant, own)| Some(((*variant)?, own.time)))
        else {
            return Resume::Restart;
        };
        let leader = self.timeline(graph, leader as u8);
        let mix = self.mix_at(saved.at);
        let point = Point { at: saved.at, samples: mix.shares().len() as u16, ..Point::zeroed() };
        words::push(&mut restorer.new.nodes, point);
        let start = restorer.new.nodes.len();
        let mut is_kept = [false; 3];
        for &(variant, weight) in mix.shares() {
            let own = usize::from(variant);
            let sample = match found.iter().position(|&found| found == Some(own)) {
                Some(index) => {
                    is_kept[index] = true;
                    SampleState::restore(restorer, variants, own, weight, &saved.players[index])
                }
                None => {
                    let (timeline, looping) =
                        (self.timeline(graph, variant), variants.all[own].looping);
                    let time = same_place(leader, time.min(leader.duration), timeline, looping);
                    restorer.has_changed = true;
                    SampleState { visible: 0, ..SampleState::new(own, time, weight) }
                }
            };
            words::push(&mut restorer.new.nodes, sample);
        }
        for (player, _) in saved.players.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
            restorer.end_windows(player, GraphEvent::GONE);
        }
        if saved.glide > 0.0 && saved.players.len() == mix.shares().len() {
            self.restore_glide(restorer, start, saved);
        }
        Resume::Done
    }
}

/// The point of the blend space whose samples are at `start`.
fn point_before(nodes: &mut [u32], start: usize) -> &mut Point {
    &mut words::records_mut(nodes, start - words_in::<Point>(), 1)[0]
}

/// The playback rate of a mix. One stride takes the weighted mean of the samples' stride times, so
/// the rate changes smoothly with the weights, whichever sample leads.
#[derive(Default)]
struct BlendedRate {
    /// The total weight of the samples that are not single poses.
    moving: f64,
    /// Their weighted stride times, measured by whole clips and by sync intervals.
    times: [f64; 2],
    any_unmarked: bool,
    /// The index of the heaviest of them.
    heaviest: usize,
    heaviest_weight: f64,
}

impl BlendedRate {
    #[inline(always)]
    fn add(
        &mut self,
        index: usize,
        &SampleTiming { seconds, slowness }: &SampleTiming,
        weight: f32,
    ) {
        let weight = if slowness > 0.0 { f64::from(weight) } else { 0.0 };
        let is_heaviest = weight > self.heaviest_weight;
        self.heaviest = select_unpredictable(is_heaviest, index, self.heaviest);
        self.heaviest_weight = if is_heaviest { weight } else { self.heaviest_weight };
        self.moving += weight;
        self.times[0] += weight * slowness * seconds[0];
        self.times[1] += weight * slowness * seconds[1];
        self.any_unmarked |= seconds[1] == 0.0;
    }

    /// The rate of the sample with this `timing`, in seconds of its clip a second.
    #[inline(always)]
    fn rate(&self, timing: &SampleTiming, speed: f32) -> f64 {
        let (time, seconds) = match self.any_unmarked {
            true => (self.times[0], timing.seconds[0]),
            false => (self.times[1], timing.seconds[1]),
        };
        f64::from(speed) * seconds * if time > 0.0 { self.moving / time } else { 0.0 }
    }
}
