//! What a running expression can read.

use crate::Placement;

/// What an expression can read.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// The character's variables and curves.
    pub words: &'a [u32],
    pub placement: &'a Placement,
    pub triggers: u64,
    /// The tags that states and montages hold.
    pub tags: u64,
    /// The montages that have just ended or been interrupted.
    pub endings: u64,
    pub seed: u64,
    pub steps: u32,
    pub dt: f32,
    pub state_time: f32,
    pub time_left: f32,
}

impl Scope<'_> {
    pub fn rng(&self) -> Rng {
        Rng::new(self.seed, self.steps)
    }

    #[inline(always)]
    pub(super) fn float(&self, word: u16) -> f32 {
        f32::from_bits(self.words[usize::from(word)])
    }

    #[inline(always)]
    pub(super) fn whole(&self, word: u16) -> i32 {
        self.words[usize::from(word)] as i32
    }
}

/// One character's randomness for one step. Each use has its own salt, so order cannot matter.
#[derive(Clone, Copy)]
pub(crate) struct Rng(u64);

impl Rng {
    pub fn new(seed: u64, step: u32) -> Self {
        Self(seed).with(step.into())
    }

    /// Another generator, independent of these. It is SplitMix64's finaliser.
    pub fn with(self, salt: u64) -> Self {
        let mut bits = self.0.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ salt;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ (bits >> 31))
    }

    pub fn bits(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// From 0 up to, but never, 1.
    pub fn unit(self, salt: u32) -> f32 {
        (self.with(salt.into()).bits() >> 8) as f32 / (1 << 24) as f32
    }
}
