//! Smooths the weights of a blend space whose position jumps at each turn of a long update period.
//!
//! The weights that show *glide* from the old mix to the new one. Samples that have lost their
//! weight *trail* after the others until the glide ends. All this only shows: events and root motion
//! use the new weights at once.

use bytemuck::Zeroable;

use super::sample::SampleState;
use crate::graph::compiled::ClipVariants;
use crate::graph::context::UpdateContext;
use crate::graph::words;

/// The most samples that trail. Fainter ones are dropped.
const MOST_TRAILING: usize = 3;
const MOST_SAMPLES: usize = 3 + MOST_TRAILING;
/// A sample that shows less than this does not trail.
const FAINTEST: f32 = 1e-3;

/// A blend space's stored samples, caught up to the current update.
pub(super) struct Glide {
    /// Those that have weight, then those that trail.
    samples: [SampleState; MOST_SAMPLES],
    /// The weight that each shows at the end of this update.
    shown: [f32; MOST_SAMPLES],
    count: usize,
    /// Seconds that are left of the glide after this update, or 0.
    pub left: f32,
}

impl Glide {
    /// `shown` is empty unless a glide had `seconds` left at the last update.
    #[inline]
    pub fn catch_up(
        context: &UpdateContext,
        variants: &ClipVariants,
        stored: &[SampleState],
        shown: &[f32],
        seconds: f32,
    ) -> Self {
        let lag = context.time.lag.seconds;
        let elapsed = lag + f64::from(context.scope.dt);
        let left = (seconds - elapsed as f32).max(0.0);
        let mut glide = Self {
            samples: Zeroable::zeroed(),
            shown: Zeroable::zeroed(),
            count: stored.len(),
            left,
        };
        for (index, stored) in stored.iter().enumerate() {
            let sample = &mut glide.samples[index];
            *sample = *stored;
            // No player advances a trailing sample, so this covers the current update for it too.
            sample.catch_up(
                context.graph,
                variants,
                if stored.weight > 0.0 { lag } else { elapsed },
            );
            let gap =
                if left > 0.0 { (shown[index] - stored.weight) * left / seconds } else { 0.0 };
            glide.shown[index] = stored.weight + gap;
        }
        glide
    }

    #[inline]
    pub fn samples(&self) -> &[SampleState] {
        &self.samples[..self.count]
    }

    /// Appends the trailing samples, and then the weight that each sample shows, after the new
    /// samples with these `shares`. Returns how many trail.
    ///
    /// `advance` covers the current update for a sample that has only now lost its weight.
    pub fn write(
        &mut self,
        shares: &[(u8, f32)],
        nodes: &mut Vec<u32>,
        advance: impl Fn(&mut SampleState),
    ) -> usize {
        let mut shown = [0.0; MOST_SAMPLES];
        for (shown, &(variant, _)) in shown.iter_mut().zip(shares) {
            let same = self.samples().iter().position(|own| own.variant == variant);
            *shown = same.map_or(0.0, |index| std::mem::take(&mut self.shown[index]));
        }
        let mut count = shares.len();
        while count < shares.len() + MOST_TRAILING
            && let Some(heaviest) = (0..self.count)
                .filter(|&index| self.shown[index] > FAINTEST)
                .max_by_key(|&index| self.shown[index].to_bits())
        {
            let sample = &mut self.samples[heaviest];
            if sample.weight > 0.0 {
                advance(sample);
            }
            words::push(nodes, SampleState { weight: 0.0, windows: 0, ..*sample });
            shown[count] = std::mem::take(&mut self.shown[heaviest]);
            count += 1;
        }
        let total: f32 = shown.iter().sum();
        nodes.extend(shown[..count].iter().map(|own| (own / total).clamp(0.0, 1.0).to_bits()));
        count - shares.len()
    }
}
