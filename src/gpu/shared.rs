//! The palettes that far characters share: every pose of each clip that any of them has shown.
//!
//! They are posed when a clip is first shown, as the characters of a frame of their own.

use std::sync::Arc;

use super::pages::{Allocation, RowSize};
use super::progress::{Delivery, Progress};
use crate::asset::{Asset, ClipId};
use crate::error::Result;
use crate::program::{Frame, Instance, MovingSample, Program, Ramp};

#[derive(Clone, Copy, Debug)]
struct SharedClip {
    clip: ClipId,
    /// That of its first pose. The others follow.
    allocation: Allocation,
    size: RowSize,
    delivery: Delivery,
}

#[derive(Debug, Default)]
pub(super) struct SharedPoses {
    /// By asset, and then by clip.
    clips: Vec<Vec<Option<SharedClip>>>,
}

impl SharedPoses {
    /// Where the first pose of a clip is, if it has been given room.
    #[inline]
    pub fn find(&self, asset: u32, clip: ClipId) -> Option<Allocation> {
        Some(self.clips.get(asset as usize)?.get(clip.index())?.as_ref()?.allocation)
    }

    pub fn insert(&mut self, asset: u32, clip: ClipId, size: RowSize, allocation: Allocation) {
        self.clips.resize(self.clips.len().max(asset as usize + 1), Vec::new());
        let clips = &mut self.clips[asset as usize];
        clips.resize(clips.len().max(clip.index() + 1), None);
        clips[clip.index()] =
            Some(SharedClip { clip, allocation, size, delivery: Delivery::default() });
    }

    /// Forgets an asset's clips, and returns their room.
    pub fn remove(&mut self, asset: usize) -> impl Iterator<Item = (RowSize, Allocation)> + use<> {
        let clips = self.clips.get_mut(asset).map(std::mem::take).unwrap_or_default();
        clips.into_iter().flatten().map(|shared| (shared.size, shared.allocation))
    }

    /// Has every clip posed again, as when its buffer has been replaced.
    pub fn forget_poses(&mut self) {
        for shared in self.clips.iter_mut().flatten().flatten() {
            shared.delivery = Delivery::default();
        }
    }

    /// A frame with a character for each pose that the device may lack, if there is any.
    pub fn missing(&mut self, assets: &[Arc<Asset>], progress: Progress) -> Result<Option<Frame>> {
        let (mut missing, mut program) = (None, Program::new());
        for (index, (clips, asset)) in self.clips.iter_mut().zip(assets).enumerate() {
            for shared in clips.iter_mut().flatten() {
                if shared.delivery.has_arrived(progress) {
                    continue;
                }
                let frame = missing.get_or_insert_with(|| {
                    let mut frame = Frame::new();
                    frame.begin(assets, 1);
                    frame
                });
                let weight = Ramp::constant(1.0);
                let clip = shared.clip;
                let sample = MovingSample { clip, time: 0.0, rate: 0.0, looping: false, weight };
                program.write_shared(asset, sample)?;
                frame.push_shared_poses(&Instance::new(0, index), &program)?;
            }
        }
        Ok(missing)
    }
}
