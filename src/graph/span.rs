//! A clip's movement in one step.

/// From one time of a clip to another, perhaps by way of its ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub from: f64,
    pub to: f64,
    /// How often it started over. Negative in reverse.
    pub wraps: i64,
}

impl Span {
    pub const fn at(time: f64) -> Self {
        Self { from: time, to: time, wraps: 0 }
    }

    #[inline]
    pub fn new(from: f64, distance: f64, duration: f64, looping: bool) -> Self {
        let mut span = Self::at(from);
        span.go_to(from + distance, duration, looping);
        span
    }

    /// Moves on one that has gone nowhere yet. `end` is on an axis that runs on past both ends of
    /// the clip.
    #[inline(always)]
    pub fn go_to(&mut self, end: f64, duration: f64, looping: bool) {
        self.to = end;
        if !(0.0..duration).contains(&end) && end != self.from {
            self.wrap(duration, looping);
        }
    }

    #[cold]
    fn wrap(&mut self, duration: f64, looping: bool) {
        let wraps = if looping && duration > 0.0 { (self.to / duration).floor() } else { 0.0 };
        (self.to, self.wraps) = ((self.to - wraps * duration).max(0.0).min(duration), wraps as i64);
    }

    /// How far it went. Negative in reverse.
    pub fn distance(&self, duration: f64) -> f64 {
        self.to - self.from + self.wraps as f64 * duration
    }
}
