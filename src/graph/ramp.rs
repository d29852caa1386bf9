//! Weights as functions of the time since a character's last update.

use std::ops::{Add, Mul, Sub};

use super::options::Curve;

/// A weight that goes from one value to another along a curve, and then stays there.
///
/// Arithmetic on ramps is exact where the result is a ramp. Where it is not, as for the product of
/// two fades, the result is [`Self::UNKNOWN`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ramp {
    pub from: f32,
    pub to: f32,
    /// Seconds of `duration` that had passed at the last update.
    pub elapsed: f32,
    pub duration: f32,
    pub curve: Curve,
}

impl Ramp {
    pub const ZERO: Self = Self::constant(0.0);
    pub const ONE: Self = Self::constant(1.0);
    pub const UNKNOWN: Self = Self::constant(f32::NAN);

    #[inline(always)]
    pub const fn constant(value: f32) -> Self {
        Self { from: value, to: value, elapsed: 0.0, duration: 0.0, curve: Curve::Linear }
    }

    /// A straight line that starts at the last update.
    #[inline]
    pub fn linear(from: f32, to: f32, duration: f32) -> Self {
        Self { from, to, elapsed: 0.0, duration, curve: Curve::Linear }
    }

    /// False for [`Self::UNKNOWN`].
    #[inline(always)]
    pub fn is_constant(&self) -> bool {
        self.from == self.to
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        self.from == 0.0 && self.to == 0.0
    }

    #[inline]
    pub fn is_known(&self) -> bool {
        !self.to.is_nan()
    }

    /// The value `age` seconds after the last update.
    #[inline]
    pub fn at(&self, age: f32) -> f32 {
        if self.is_constant() {
            return self.to;
        }
        self.from + (self.to - self.from) * self.curve.progress(self.elapsed + age, self.duration)
    }

    /// The least and the greatest value from the last update until `age`.
    pub fn bounds(&self, age: f32) -> (f32, f32) {
        let (first, last) = (self.at(0.0), self.at(age));
        if first < last { (first, last) } else { (last, first) }
    }

    /// The same ramp where time passes `scale` times as fast.
    #[inline]
    pub fn at_speed(self, scale: f32) -> Self {
        match scale {
            1.0 => self,
            _ if (self.duration / scale).is_finite() => {
                Self { elapsed: self.elapsed / scale, duration: self.duration / scale, ..self }
            }
            _ => Self::constant(self.at(0.0)),
        }
    }

    #[inline(always)]
    pub fn scaled(self, factor: f32) -> Self {
        match factor {
            0.0 => Self::ZERO,
            _ => Self { from: self.from * factor, to: self.to * factor, ..self },
        }
    }

    /// Kept between 0 and 1.
    #[inline]
    pub fn clamped(self) -> Self {
        if self.is_constant() {
            return Self::constant(self.to.clamp(0.0, 1.0));
        }
        match self.bounds(f32::INFINITY) {
            (-1e-6.., ..=1.000_001) => self,
            (1.0.., _) => Self::ONE,
            _ => Self::UNKNOWN,
        }
    }

    #[cold]
    fn sum_of_fades(self, other: Self) -> Self {
        let timing = |ramp: Self| (ramp.elapsed, ramp.duration, ramp.curve);
        let (from, to) = (self.from + other.from, self.to + other.to);
        match timing(self) == timing(other) {
            // The two sides of a crossfade add up to a constant, but for rounding.
            true if (from - to).abs() <= 1e-6 => Self::constant(to),
            true => Self { from, to, ..self },
            false => Self::UNKNOWN,
        }
    }
}

impl Add for Ramp {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (from, to) = (self.from + other.from, self.to + other.to);
        match (self.is_constant(), other.is_constant()) {
            (_, true) => Self { from, to, ..self },
            (true, _) => Self { from, to, ..other },
            _ => self.sum_of_fades(other),
        }
    }
}

impl Sub for Ramp {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add(other.scaled(-1.0))
    }
}

impl Mul for Ramp {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        match (self.is_constant(), other.is_constant()) {
            (_, true) => self.scaled(other.to),
            (true, _) => other.scaled(self.to),
            _ => Self::UNKNOWN,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_is_exact_or_unknown() {
        let fade = Ramp { from: 0.8, to: 0.0, elapsed: 0.1, duration: 0.4, curve: Curve::EaseIn };
        let rest = Ramp::ONE - fade;
        assert!((rest.scaled(0.5).at(0.1) - 0.2).abs() < 1e-6);
        assert!((fade + rest).is_constant() && (fade * Ramp::ZERO).is_zero());
        assert!(!(fade * rest).is_known() && !(fade + Ramp::linear(0.0, 1.0, 0.4)).is_known());
    }
}
