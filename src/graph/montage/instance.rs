//! A montage instance: the state of one request, and how it advances and ends.

use bytemuck::{Pod, Zeroable};

use crate::graph::compiled::{ClipVariant, Graph, Montage, MontageParams, NONE, Symbol};
use crate::graph::expression::Rng;
use crate::graph::fade::{Fade, TIME_EPSILON};
use crate::graph::marks::end_windows;
use crate::graph::options::RootMotionPolicy;
use crate::graph::time_range::TimeRange;
use crate::graph::{EventKind, GraphEvent};

/// One request, from when it is made until it has faded out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct MontageInstance {
    /// Seconds into the clip, or before it starts, how far in it will start.
    pub time: f64,
    /// Never 0.
    pub id: u32,
    pub cause: u32,
    /// The plays left, this one too. `u32::MAX` is for ever, and 0 uses the clip's default.
    pub repeat: u32,
    pub speed: f32,
    /// The weight asked for.
    pub weight: f32,
    /// Seconds. Negative uses the clip's default, as with `blend_out`.
    pub blend_in: f32,
    pub blend_out: f32,
    pub age: f32,
    /// Seconds left of the requested duration. May be infinite.
    pub left: f32,
    /// The current weight, with fades.
    pub shown: f32,
    /// Only used once it is leaving.
    pub fade: Fade,
    pub montage: u16,
    /// An index into the montage's clip variants, or `NONE` until one is picked.
    pub variant: u16,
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
    /// Seconds of the slot's time in a second of the character's. Known only while that sleeps.
    pub time_scale: f32,
}

impl MontageInstance {
    /// The request has not started.
    pub const WAITING: u8 = 0;
    pub const PLAYING: u8 = 1;
    /// The end event has fired, and the montage is fading out.
    pub const LEAVING: u8 = 2;
    /// The montage reached its own end in this update.
    pub(in crate::graph) const ENDING: u8 = 3;
    /// The instance is dropped at the end of this update.
    pub(in crate::graph) const GONE: u8 = 4;

    /// A request. Its id is a hash of its contents and the update count, not of the order of calls.
    pub fn request(montage: u16, params: MontageParams, during: u16, cause: u32, rng: Rng) -> Self {
        let MontageParams { slot, mask, weight, speed, priority, .. } = params;
        let instance = Self {
            time: params.start.into(),
            repeat: params.repeat.unwrap_or(0),
            blend_in: params.blend_in.unwrap_or(-1.0),
            blend_out: params.blend_out.unwrap_or(-1.0),
            left: params.duration,
            variant: NONE,
            root_motion: params.root_motion as u8,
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
        let hashed = &bytemuck::bytes_of(&instance)[..std::mem::offset_of!(Self, time_scale)];
        let contents: [u64; 10] = bytemuck::pod_read_unaligned(hashed);
        Self { id: contents.into_iter().fold(rng, Rng::with).bits().max(1), ..instance }
    }

    pub fn montage<'g>(&self, graph: &'g Graph) -> &'g Montage {
        &graph.montages[usize::from(self.montage)]
    }

    /// The clip that plays. The instance must have started.
    pub fn variant<'g>(&self, graph: &'g Graph) -> &'g ClipVariant {
        &self.montage(graph).clip_variants.all[usize::from(self.variant)]
    }

    pub fn group(&self, graph: &Graph) -> u8 {
        graph.slots[usize::from(self.slot)].group
    }

    pub fn root_motion(&self) -> RootMotionPolicy {
        use RootMotionPolicy::{Blend, Ignore, Own};
        [Blend, Own, Ignore][usize::from(self.root_motion)]
    }

    pub fn event(&self, graph: &Graph, kind: EventKind, detail: Symbol) -> GraphEvent {
        let (weight, request, cause) = (self.shown, self.id, self.cause);
        GraphEvent {
            weight,
            request,
            cause,
            ..GraphEvent::new(kind, self.montage(graph).name, detail)
        }
    }

    /// Fires the end events of the open windows and of the montage.
    pub(in crate::graph) fn end(
        &mut self,
        graph: &Graph,
        kind: EventKind,
        detail: Symbol,
        events: &mut Vec<GraphEvent>,
    ) {
        let event = GraphEvent { fading_out: true, ..self.event(graph, kind, detail) };
        end_windows(
            graph.timeline(self.variant(graph).timeline),
            std::mem::take(&mut self.windows),
            event,
            events,
        );
        events.push(event);
    }

    /// The range from the current time to the end of the last repeat.
    fn rest_of_clip(&self, duration: f64) -> TimeRange {
        let loops = i64::from(self.repeat) - 1;
        match self.speed < 0.0 {
            false => TimeRange { from: self.time, to: duration, wraps: loops },
            true => TimeRange { from: self.time, to: 0.0, wraps: -loops },
        }
    }

    /// The range from the current time to where the montage ends, unless it loops for ever.
    pub(in crate::graph) fn range_left(&self, graph: &Graph) -> Option<TimeRange> {
        if self.status == Self::ENDING || self.speed == 0.0 {
            return Some(TimeRange::at(self.time));
        }
        let duration = graph.timeline(self.variant(graph).timeline).duration;
        let allowed = f64::from(self.left) * f64::from(self.speed);
        let whole = (self.repeat != u32::MAX).then(|| self.rest_of_clip(duration));
        let cut =
            || allowed.is_finite().then(|| TimeRange::new(self.time, allowed, duration, true));
        whole.filter(|whole| whole.distance(duration).abs() <= allowed.abs()).or_else(cut)
    }

    /// The word that holds how far the montage's warp has carried the character, if it has one.
    pub(in crate::graph) fn warp_word(&self, graph: &Graph) -> Option<usize> {
        let warp = self.montage(graph).warp.as_ref()?;
        warp.has_record().then(|| graph.warp_word(warp.record))
    }

    /// Seconds until the last repeat of a clip of this `duration` ends.
    pub(super) fn until_clip_ends(&self, duration: f64) -> f32 {
        let ahead = self.rest_of_clip(duration).distance(duration).abs();
        match self.repeat {
            u32::MAX => f32::INFINITY,
            _ if ahead == 0.0 => 0.0,
            _ => (ahead / f64::from(self.speed).abs()) as f32,
        }
    }

    /// Advances the clip. Returns its range, the part of `dt` used, and the time until it ends.
    fn advance_clip(&mut self, graph: &Graph, dt: f32) -> (TimeRange, f32, f32) {
        let duration = graph.timeline(self.variant(graph).timeline).duration;
        let (from, speed, loops) = (self.time, f64::from(self.speed), i64::from(self.repeat) - 1);
        let until_end = self.until_clip_ends(duration);
        let reaches_end = until_end <= dt + TIME_EPSILON;
        let range = if reaches_end {
            self.rest_of_clip(duration)
        } else {
            TimeRange::new(from, speed * f64::from(dt), duration, true)
        };
        self.time = range.to;
        if self.repeat != u32::MAX {
            self.repeat -= range.wraps.unsigned_abs().min(loops as u64) as u32;
        }
        (range, dt.min(until_end), if reaches_end { 0.0 } else { until_end - dt })
    }
}

/// A montage instance during an update.
#[derive(Clone, Copy, Debug)]
pub(in crate::graph) struct ActiveMontage {
    pub instance: MontageInstance,
    pub range: TimeRange,
    /// The highest weight during the update, which is the weight of its events.
    pub peak: f32,
    /// The weight of its root motion.
    pub root_share: f32,
    /// The fraction of the update for which it played.
    pub lasted: f32,
    pub fading_out: bool,
    /// Whether it started in this step.
    pub fresh: bool,
}

impl ActiveMontage {
    pub fn new(instance: MontageInstance) -> Self {
        Self {
            instance,
            range: TimeRange::default(),
            peak: 0.0,
            root_share: 0.0,
            lasted: 1.0,
            fading_out: false,
            fresh: false,
        }
    }

    pub fn is_active(&self) -> bool {
        !matches!(self.instance.status, MontageInstance::WAITING | MontageInstance::GONE)
    }

    pub fn is_in(&self, slot: u8) -> bool {
        self.instance.slot == slot && self.is_active()
    }

    pub(super) fn advance(&mut self, graph: &Graph, dt: f32, decides: bool) {
        let (montage, instance) = (self.instance.montage(graph), &mut self.instance);
        if instance.status == MontageInstance::LEAVING {
            instance.fade.elapsed += dt;
            (self.range, instance.shown) =
                (instance.advance_clip(graph, dt).0, instance.fade.weight());
            instance.status =
                if instance.shown > 0.0 { MontageInstance::LEAVING } else { MontageInstance::GONE };
            (self.peak, self.root_share, self.fading_out) = (instance.shown, instance.shown, true);
            return;
        }
        // An inertialized end is a switch, which looking ahead must not make.
        let lingers = !decides && dt > 0.0 && montage.inertialize > 0.0;
        if lingers {
            instance.left = f32::INFINITY;
        }
        let (allowed, holds) = (dt.min(instance.left), montage.hold || lingers);
        let (range, played, until_end) = instance.advance_clip(graph, allowed);
        (instance.age, instance.left) = (instance.age + allowed, instance.left - allowed);
        let until_end = if holds { instance.left } else { until_end.min(instance.left) };
        let played = if holds { allowed } else { played };
        let weight_at = |age: f32, until_end: f32| {
            let rising = montage.curve.progress(age, instance.blend_in);
            instance.weight * rising.min(montage.curve.progress(until_end, instance.blend_out))
        };
        let ends = until_end <= TIME_EPSILON;
        let midway = weight_at(instance.age - allowed + played / 2.0, until_end + played / 2.0);
        let shown = if ends { 0.0 } else { weight_at(instance.age, until_end) };
        self.peak = shown.max(if until_end < instance.blend_out || ends {
            midway.max(instance.shown)
        } else {
            0.0
        });
        (self.root_share, self.lasted) =
            if ends && dt > 0.0 { (midway, played / dt) } else { (shown, 1.0) };
        (self.range, self.fading_out, instance.shown) =
            (range, until_end < instance.blend_out, shown);
        instance.status = if ends { MontageInstance::ENDING } else { MontageInstance::PLAYING };
    }
}
