//! What montages do while a character sleeps, and when they need it to wake.

use super::idle::is_idle;
use super::instance::MontageInstance;
use crate::graph::compiled::Graph;
use crate::graph::expression::Scope;
use crate::graph::lag::Lag;
use crate::graph::options::Curve;
use crate::graph::ramp::Ramp;
use crate::graph::root_motion::warp;
use crate::graph::sleep::Forecast;
use crate::graph::state::{Header, TimeScale};
use crate::graph::time_range::TimeRange;
use crate::graph::words;

impl MontageInstance {
    /// Records how fast time will pass in the instance's slot.
    pub(in crate::graph) fn plan(&mut self, graph: &Graph, header: &Header, scope: &Scope) {
        if self.status == Self::WAITING {
            return;
        }
        let slot = usize::from(self.slot);
        let mut scale = graph.slots[slot].time_scale.number(scope).max(0.0);
        if header.scaled_slots >> slot & 1 != 0 {
            scale *= words::read::<TimeScale>(scope.words, graph.slot_scale_word(slot)).scale;
        }
        self.time_scale = scale.min(f32::MAX);
    }

    /// Seconds of the clip in a second of the character's time.
    pub(in crate::graph) fn rate(&self, graph: &Graph) -> f64 {
        let duration = graph.timeline(self.variant(graph).timeline).duration;
        let is_over = duration == 0.0 || self.until_clip_ends(duration) == 0.0;
        if is_over { 0.0 } else { f64::from(self.speed) * f64::from(self.time_scale) }
    }

    pub(in crate::graph) fn loops_for_ever(&self) -> bool {
        self.repeat == u32::MAX
    }

    /// Seconds of the slot's time until a playing montage ends.
    pub(in crate::graph) fn until_end(&self, graph: &Graph) -> f32 {
        let duration = graph.timeline(self.variant(graph).timeline).duration;
        let holds = self.montage(graph).hold;
        if holds { self.left } else { self.left.min(self.until_clip_ends(duration)) }
    }

    /// The weight from the last update on, in the character's time.
    pub(in crate::graph) fn ramp(&self, graph: &Graph) -> Ramp {
        if self.status == Self::LEAVING {
            return { self.fade }.ramp().at_speed(self.time_scale);
        }
        let (curve, until_end) = (self.montage(graph).curve, self.until_end(graph));
        let is_rising = curve.progress(self.age, self.blend_in) < 1.0;
        let ramp = match (is_rising, until_end < self.blend_out) {
            (false, false) => return Ramp::constant(self.shown),
            (true, true) => return Ramp::UNKNOWN,
            (true, false) => Ramp {
                from: 0.0,
                to: self.weight,
                elapsed: self.age,
                duration: self.blend_in,
                curve,
            },
            (false, true) => Ramp {
                from: self.weight,
                to: 0.0,
                elapsed: self.blend_out - until_end,
                duration: self.blend_out,
                // Blending out runs the curve backwards.
                curve: match curve {
                    Curve::EaseIn => Curve::EaseOut,
                    Curve::EaseOut => Curve::EaseIn,
                    symmetric => symmetric,
                },
            },
        };
        ramp.at_speed(self.time_scale)
    }

    /// Advances the instance over updates that were slept through.
    pub(in crate::graph) fn catch_up(&mut self, graph: &Graph, lag: Lag) {
        if self.status == Self::WAITING {
            return;
        }
        let ramp = self.ramp(graph);
        if ramp.is_known() {
            self.shown = ramp.at(lag.seconds as f32).clamp(0.0, 1.0);
        }
        let lag = lag.scaled(self.time_scale);
        let duration = graph.timeline(self.variant(graph).timeline).duration;
        let distance = f64::from(self.speed) * lag.seconds;
        self.time = TimeRange::new(self.time, distance, duration, self.loops_for_ever()).to;
        if self.status == Self::LEAVING {
            self.fade.elapsed = lag.count_up(self.fade.elapsed);
            return;
        }
        // Once the montage has blended in, the rounding of its age no longer matters.
        self.age = match self.age < self.blend_in {
            true => lag.count_up(self.age),
            false => self.age + lag.seconds as f32,
        };
        self.left = lag.count_down(self.left);
    }
}

/// Notes when montages, slot time scales and the idle timer need an update.
pub(in crate::graph) fn forecast(forecast: &mut Forecast, header: &Header) {
    let graph = forecast.graph;
    for instance in forecast.montages.iter().map(|active| &active.instance) {
        match instance.status {
            MontageInstance::PLAYING | MontageInstance::LEAVING => {}
            // A request waits, or has just ended and so made room for one.
            MontageInstance::WAITING | MontageInstance::ENDING => {
                return forecast.wake_next_update();
            }
            _ => continue,
        }
        forecast.decisions |= graph.slots[usize::from(instance.slot)].time_scale.reads();
        forecast.fade(instance.ramp(graph));
        if instance.status == MontageInstance::PLAYING {
            if warp::is_ahead(graph, instance) {
                return forecast.wake_next_update();
            }
            if let Some(during) = &instance.montage(graph).during {
                forecast.decisions |= during.reads();
            }
            let until_blend_out = instance.until_end(graph) - instance.blend_out;
            if until_blend_out >= 0.0 && instance.time_scale > 0.0 {
                forecast.wake_within((until_blend_out / instance.time_scale).into());
            }
        }
        if !instance.loops_for_ever() {
            let clip = graph.timeline(instance.variant(graph).timeline);
            forecast.wake_within(clip.until_end(instance.time, instance.rate(graph)));
        }
    }
    let mut slots = header.scaled_slots;
    while slots != 0 {
        let word = graph.slot_scale_word(slots.trailing_zeros() as usize);
        forecast.wake_within(words::read::<TimeScale>(forecast.scope.words, word).left.into());
        slots &= slots - 1;
    }
    if let Some(breaks) = &graph.idle_breaks {
        match (is_idle(graph, breaks, &forecast.scope, forecast.montages), header.idle_left >= 0.0)
        {
            (true, true) => forecast.wake_within(header.idle_left.into()),
            (false, false) => {}
            _ => forecast.wake_next_update(),
        }
    }
}
