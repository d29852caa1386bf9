//! A clip's movement in one step.

/// From one time of a clip to another, perhaps by way of its ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TimeRange {
    pub from: f64,
    pub to: f64,
    /// How often the clip wrapped. Negative in reverse.
    pub wraps: i64,
}

impl TimeRange {
    pub const fn at(time: f64) -> Self {
        Self { from: time, to: time, wraps: 0 }
    }

    #[inline]
    pub fn new(from: f64, distance: f64, duration: f64, looping: bool) -> Self {
        let mut range = Self::at(from);
        range.go_to(from + distance, duration, looping);
        range
    }

    /// Extends an empty range to `end`, which may lie past either end of the clip.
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

    /// Seconds of the clip covered. Negative in reverse.
    pub fn distance(&self, duration: f64) -> f64 {
        self.to - self.from + self.wraps as f64 * duration
    }
}
