//! The node that plays one clip, picked from its variants when it starts.
//!
//! Its state is one [`SampleState`].

use super::NodeType;
use super::sample::{Playback, SampleState};
use crate::graph::active::{ActiveSample, Group};
use crate::graph::blend::{BlendContext, Occlusion};
use crate::graph::compiled::ClipVariants;
use crate::graph::context::UpdateContext;
use crate::graph::cursor::Cursor;
use crate::graph::emit::{Below, Emitter, Opacity, PoseStack, Weight};
use crate::graph::ramp::Ramp;
use crate::graph::sleep::{BlendRamps, Forecast};
use crate::graph::snapshot::{Restorer, Resume, Saver, saved};
use crate::graph::time_range::TimeRange;
use crate::graph::visit::{Site, Visitor};
use crate::graph::words;

#[derive(Debug)]
pub(crate) struct ClipNode {
    pub clip_variants: ClipVariants,
    pub playback: Playback,
}

impl ClipNode {
    #[inline(always)]
    fn read(&self, state: &mut Cursor) -> Option<SampleState> {
        state.read()
    }

    /// The index of the variant that the node would play if it started in this update.
    pub(super) fn pick(&self, context: &UpdateContext) -> usize {
        let header = &context.header;
        let candidates = self.clip_variants.candidates(header.profile.into(), header.stance.into());
        let roll = context.scope.rng().unit(self.playback.salt);
        self.clip_variants.pick(candidates, roll).unwrap_or(0)
    }

    #[cold]
    fn start(&self, context: &UpdateContext, speed: f32) -> SampleState {
        let index = self.pick(context);
        let variant = &self.clip_variants.all[index];
        let rate = speed * variant.speed;
        let time = self.playback.start_time(context.graph, &context.scope, variant, rate);
        SampleState::new(index, time, 1.0)
    }
}

impl NodeType for ClipNode {
    #[inline(never)]
    fn update(
        &self,
        context: &mut UpdateContext,
        old: &mut Cursor,
        blend: BlendContext,
    ) -> Occlusion {
        let speed = self.playback.speed.number(&context.scope);
        let before = self.read(old);
        let mut sample = before.unwrap_or_else(|| self.start(context, speed));
        if !context.time.lag.is_none() {
            sample.catch_up(context.graph, &self.clip_variants, context.time.lag.seconds);
        }
        let variant = sample.variant(&self.clip_variants);
        let group = Group::new(self.playback.sync);
        let players = &mut context.work.players;
        let index = players.count();
        let player = players.add(
            blend,
            group,
            context.nodes.len(),
            before.is_none(),
            context.fading_out,
            context.full_weight,
        );
        player.samples[0] = ActiveSample::new(variant, TimeRange::at(sample.time), 1.0);
        player.rate = f64::from(speed) * f64::from(variant.speed);
        player.has_open_window = sample.windows != 0;
        player.has_marks = self.clip_variants.has_marks;
        if group == Group::OWN {
            player.advance(context.graph, context.scope.dt, index);
        }
        let time = player.samples[0].range.to;
        words::push(context.nodes, SampleState { time, visible: 1, ..sample });
        Occlusion::FULL
    }

    #[inline(never)]
    fn emit<S: PoseStack>(
        &self,
        emitter: &mut Emitter<S>,
        state: &mut Cursor,
        _: Below,
    ) -> Opacity<S> {
        let sample = self.read(state).filter(|sample| sample.visible != 0)?;
        let whole = Weight::constant(1.0);
        emitter.stack.sample([sample.playhead(emitter, &self.clip_variants, whole)]);
        Some(whole)
    }

    fn forecast(&self, forecast: &mut Forecast, state: &mut Cursor, blend: &BlendRamps) -> Ramp {
        self.read(state);
        forecast.player(blend, &self.clip_variants, self.playback.speed.reads());
        Ramp::ONE
    }

    fn visit<'a>(&'a self, visitor: &mut Visitor<'a, '_>, site: Site, state: &mut Cursor) {
        if let Some(sample) = self.read(state) {
            sample.visit(visitor, site, &self.clip_variants);
        }
    }

    fn save<'a>(&self, saver: &Saver<'a>, state: &mut Cursor) -> Option<saved::Node<'a>> {
        Some(saved::Node::Clip(self.read(state)?.save(saver, &self.clip_variants)))
    }

    fn restore(&self, restorer: &mut Restorer, saved: &saved::Node) -> Resume {
        let saved::Node::Clip(player) = saved else { return Resume::WrongType };
        let Some(variant) = restorer.required_variant(&self.clip_variants, player.clip) else {
            return Resume::Restart;
        };
        let sample = SampleState::restore(restorer, &self.clip_variants, variant, 1.0, player);
        words::push(&mut restorer.new.nodes, sample);
        Resume::Done
    }
}
