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
        Self::until(from, from + distance, duration, looping)
    }

    /// `end` is on an axis that runs on past both ends of the clip.
    #[inline]
    pub fn until(from: f64, end: f64, duration: f64, looping: bool) -> Self {
        if (0.0..duration).contains(&end) || end == from {
            return Self { from, to: end, wraps: 0 };
        }
        Self::past_an_end(from, end, duration, looping)
    }

    #[cold]
    fn past_an_end(from: f64, end: f64, duration: f64, looping: bool) -> Self {
        let wraps = if looping && duration > 0.0 { (end / duration).floor() } else { 0.0 };
        Self { from, to: (end - wraps * duration).max(0.0).min(duration), wraps: wraps as i64 }
    }

    /// How far it went. Negative in reverse.
    pub fn distance(&self, duration: f64) -> f64 {
        self.to - self.from + self.wraps as f64 * duration
    }
}
