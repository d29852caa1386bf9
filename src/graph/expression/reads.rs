//! Sets of the inputs that an expression can read.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// A set of inputs, with a bit for each word of a character's variables and curves. Words that are
/// [`Self::WORDS`] apart share a bit, so a set may include an input that is not in fact read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reads(pub u64);

impl Reads {
    /// How many bits stand for variables and curves.
    const WORDS: u16 = 56;

    pub const NONE: Self = Self(0);
    /// `position`, `facing` and `direction`.
    pub const PLACEMENT: Self = Self(1 << 56);
    pub const DT: Self = Self(1 << 57);
    pub const RANDOM: Self = Self(1 << 58);
    /// `state_time` or `time_left`, other than in a plain comparison.
    pub const CLOCK: Self = Self(1 << 59);
    /// Any trigger.
    pub const TRIGGERS: Self = Self(1 << 60);
    /// Any curve.
    pub const CURVES: Self = Self(1 << 61);
    /// The smoothed position of any blend space.
    pub const SMOOTHED_AXES: Self = Self(1 << 62);
    /// The inputs that can differ in every update, with no warning.
    pub const VOLATILE: Self = Self(Self::DT.0 | Self::RANDOM.0 | Self::CLOCK.0);

    #[inline]
    pub const fn word(word: u16) -> Self {
        Self(1 << (word % Self::WORDS))
    }

    /// The bits that stand for more than one of a character's first `count` words.
    pub fn shared_among(count: usize) -> Self {
        Self::words(0, count.saturating_sub(Self::WORDS.into()).min(Self::WORDS.into()))
    }

    /// The `count` words from `first` on.
    #[inline]
    pub fn words(first: u16, count: usize) -> Self {
        (0..count as u16).fold(Self::NONE, |all, index| all | Self::word(first + index))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The index of each bit that is set.
    #[inline]
    pub fn bits(self) -> impl Iterator<Item = usize> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let bit = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(bit)
        })
    }
}

impl BitOr for Reads {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Reads {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Reads {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Reads {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl FromIterator<Self> for Reads {
    fn from_iter<T: IntoIterator<Item = Self>>(all: T) -> Self {
        all.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}
