//! The crowd's clock, and how far a sleeping character's state lags behind it.

/// Ticks in a second. Any `f32` time step of 1/4096 s or more is a whole number of ticks.
const TICKS: f64 = (1_u64 << 36) as f64;

/// A timer is replayed update by update over at most this many updates.
const LONGEST_REPLAY: u32 = 4_096;

/// A moment between two updates. Both counts wrap, so only differences have meaning, and those are
/// exact however long the crowd has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(crate) struct Instant {
    pub ticks: u64,
    pub updates: u32,
}

impl Instant {
    /// The moment after one more update of `dt` seconds.
    pub fn next(self, dt: f32) -> Self {
        Self { ticks: self.ticks_after(dt), updates: self.updates.wrapping_add(1) }
    }

    /// A step is cut short at about a year, so that wrapping comparisons stay valid.
    #[inline]
    pub fn ticks_after(self, seconds: f32) -> u64 {
        self.ticks.wrapping_add(((f64::from(seconds) * TICKS) as u64).min(1 << 61))
    }

    #[inline]
    pub fn has_reached(self, ticks: u64) -> bool {
        self.ticks.wrapping_sub(ticks) as i64 >= 0
    }

    #[inline]
    pub fn seconds_since(self, ticks: u64) -> f64 {
        // The signed conversion is one instruction.
        (self.ticks.wrapping_sub(ticks) & i64::MAX as u64) as i64 as f64 * TICKS.recip()
    }

    #[inline]
    pub fn since(self, earlier: Self) -> Lag {
        let updates = self.updates.wrapping_sub(earlier.updates);
        Lag { seconds: self.seconds_since(earlier.ticks), updates }
    }

    /// The exact difference, as snapshots hold it. Subtracting that again gives `other` back.
    pub fn minus(self, other: Self) -> Self {
        Self {
            ticks: self.ticks.wrapping_sub(other.ticks),
            updates: self.updates.wrapping_sub(other.updates),
        }
    }
}

/// The updates that a character has slept through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lag {
    pub seconds: f64,
    pub updates: u32,
}

impl Lag {
    pub const NONE: Self = Self { seconds: 0.0, updates: 0 };

    #[inline]
    pub fn is_none(self) -> bool {
        self.updates == 0
    }

    /// The length of each update, if all may have had the same.
    #[inline]
    fn even_step(self) -> Option<f32> {
        let step = (self.seconds / f64::from(self.updates)) as f32;
        (f64::from(step) * f64::from(self.updates) == self.seconds).then_some(step)
    }

    /// The same updates at a time scale, rounded as each update would have rounded its own `dt`.
    #[inline]
    pub fn scaled(self, scale: f32) -> Self {
        if scale == 1.0 || self.is_none() {
            return self;
        }
        let seconds = match self.even_step() {
            Some(step) => f64::from((step * scale).min(f32::MAX)) * f64::from(self.updates),
            None => self.seconds * f64::from(scale),
        };
        Self { seconds: seconds.min(f32::MAX.into()), ..self }
    }

    /// Adds `amount(dt)` to `value` for each update. An `f32` timer rounds in every update, so with
    /// a fixed time step the additions are replayed, and the timer expires in the very same update.
    #[inline]
    pub fn accumulate(self, value: f32, amount: impl Fn(f32) -> f32) -> f32 {
        match self.even_step().filter(|_| self.updates <= LONGEST_REPLAY && value.is_finite()) {
            Some(step) => {
                let amount = amount(step);
                (0..self.updates).fold(value, |value, _| value + amount)
            }
            None => value + amount(self.seconds as f32),
        }
    }

    /// What is left of a timer, which stops at 0.
    #[inline]
    pub fn count_down(self, timer: f32) -> f32 {
        if timer > 0.0 { self.accumulate(timer, |dt| -dt).max(0.0) } else { timer }
    }

    #[inline]
    pub fn count_up(self, timer: f32) -> f32 {
        self.accumulate(timer, |dt| dt)
    }
}
