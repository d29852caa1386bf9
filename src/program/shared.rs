//! Programs whose poses are shared: one clip, shown at one of a fixed set of moments.
//!
//! Such a program's age is not in seconds. It is the number of the pose, so that every evaluator
//! picks the same one, and can keep one palette for all the characters that show it.

use super::motion::{MotionHead, within};
use super::{MovingSample, Program, Ramp, Sample};
use crate::asset::{Asset, ClipId, JointDetail};
use crate::error::Result;

const POSES_A_SECOND: f32 = 30.0;
/// A longer clip would need too many palettes, so its characters are posed one by one.
const MOST_SECONDS: f32 = 30.0;

/// The clip that a program shows from shared poses, and how it plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SharedSample {
    pub clip: ClipId,
    /// The number of the pose at the clip's end. Poses are evenly spaced, from 0.
    pub last_pose: u16,
    looping: bool,
    /// In poses at age 0, and in poses a second.
    position: f32,
    rate: f32,
}

impl SharedSample {
    /// The number of the pose that is nearest at `age`, in seconds.
    #[inline]
    pub(super) fn pose_at(&self, age: f32) -> f32 {
        let position = within(self.position + self.rate * age, self.last_pose.into(), self.looping);
        (position + 0.5) as u32 as f32
    }
}

impl Program {
    /// Writes the whole program that shows `sample` alone, on every joint, with morph targets at rest.
    pub(crate) fn write_shared(&mut self, asset: &Asset, sample: MovingSample) -> Result<()> {
        let clip = asset.own_clip(sample.clip);
        let mut pose = self.begin(asset);
        pose.program.morph_stack.ignore_keys();
        if clip.duration() > MOST_SECONDS {
            pose.sample_moving(&[MovingSample { weight: Ramp::constant(1.0), ..sample }]);
            return pose.finish();
        }
        pose.program.least_detail = JointDetail::Full;
        let last_pose = (clip.duration() * POSES_A_SECOND).ceil().max(1.0);
        let frames = clip.duration() * clip.rate;
        pose.sample_unchecked([Sample::new(sample.clip, 0.0, 1.0)]);
        let position_word = pose.program.words.len() - 2;
        pose.add_motion(MotionHead::PLAY, position_word, &[frames / last_pose, frames]);

        let poses_a_second = last_pose / clip.duration().max(1e-6);
        pose.program.shared = Some(SharedSample {
            clip: sample.clip,
            last_pose: last_pose as u16,
            looping: sample.looping,
            position: sample.time * poses_a_second,
            rate: sample.rate * poses_a_second,
        });
        pose.finish()
    }
}
