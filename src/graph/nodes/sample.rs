//! What clip nodes and blend spaces share: how playback starts, and the state of one playing clip.

use bytemuck::{Pod, Zeroable};

use crate::graph::GraphEvent;
use crate::graph::compiled::{ClipVariant, ClipVariants, Graph};
use crate::graph::emit::{Emitter, Playhead, PoseStack};
use crate::graph::expression::{Formula, Scope};
use crate::graph::snapshot::{Restorer, Saver, saved};
use crate::graph::time_range::TimeRange;
use crate::graph::visit::{Seen, Site, Visitor};

/// How a node moves through its clips.
#[derive(Debug)]
pub(crate) struct Playback {
    pub speed: Formula,
    pub start: Start,
    /// The index of the node's sync group, or `NONE`.
    pub sync: u16,
    /// The salt of the random pick of a clip. `salt + 1` is that of the random start.
    pub salt: u32,
}

#[derive(Debug)]
pub(crate) enum Start {
    /// The clip's beginning, or in reverse its end.
    Edge,
    Random,
    At(Formula),
}

impl Playback {
    pub(super) fn start_time(
        &self,
        graph: &Graph,
        scope: &Scope,
        variant: &ClipVariant,
        rate: f32,
    ) -> f64 {
        let duration = graph.timeline(variant.timeline).duration;
        match &self.start {
            Start::Edge if rate < 0.0 => duration,
            Start::Edge => 0.0,
            Start::Random => duration * f64::from(scope.rng().unit(self.salt + 1)),
            Start::At(time) => f64::from(time.number(scope)).clamp(0.0, duration),
        }
    }
}

/// One playing clip of a node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct SampleState {
    /// Seconds into the clip. Double precision keeps a loop in phase for years.
    pub time: f64,
    /// Seconds of the clip a second, as of the last time that the character went to sleep.
    pub rate: f64,
    /// The sample's weight within its node.
    pub weight: f32,
    /// The windows that are open, by bit.
    pub windows: u16,
    /// An index into the node's clip variants.
    pub variant: u8,
    /// Not 0 if the sample shows in the pose. All samples of a node agree.
    pub visible: u8,
}

impl SampleState {
    /// A visible sample with no open window.
    pub(super) fn new(variant: usize, time: f64, weight: f32) -> Self {
        Self { time, rate: 0.0, weight, windows: 0, variant: variant as u8, visible: 1 }
    }

    #[inline(always)]
    pub(super) fn variant<'a>(&self, variants: &'a ClipVariants) -> &'a ClipVariant {
        &variants.all[usize::from(self.variant)]
    }

    /// Advances the clip over `seconds` in which the node was not updated.
    #[inline]
    pub(super) fn catch_up(&mut self, graph: &Graph, variants: &ClipVariants, seconds: f64) {
        let variant = self.variant(variants);
        let duration = graph.timeline(variant.timeline).duration;
        self.time = TimeRange::new(self.time, self.rate * seconds, duration, variant.looping).to;
    }

    #[inline(always)]
    pub(super) fn playhead<S: PoseStack>(
        &self,
        emitter: &Emitter<S>,
        variants: &ClipVariants,
        weight: S::Weight,
    ) -> Playhead<S::Weight> {
        let variant = self.variant(variants);
        emitter.playhead(variant, self.time, self.rate, variant.looping, weight)
    }

    pub(super) fn visit(self, visitor: &mut Visitor, site: Site, variants: &ClipVariants) {
        let timeline = visitor.graph.timeline(self.variant(variants).timeline);
        (visitor.see)(site.part(self.weight), Seen::Sample(timeline, self));
    }

    pub(super) fn save<'a>(self, saver: &Saver<'a>, variants: &ClipVariants) -> saved::Player<'a> {
        let player =
            saver.player(variants, self.variant.into(), self.time, self.windows, self.visible);
        saved::Player { rate: self.rate, ..player }
    }

    pub(super) fn restore(
        restorer: &mut Restorer,
        variants: &ClipVariants,
        variant: usize,
        weight: f32,
        saved: &saved::Player,
    ) -> Self {
        let (time, windows) = restorer.resume(&variants.all[variant], saved, GraphEvent::GONE);
        let visible = (!saved.hidden).into();
        Self { rate: saved.rate, windows, visible, ..Self::new(variant, time, weight) }
    }
}
