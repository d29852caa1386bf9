//! Posed capsules, kept from one query to the next until their characters change.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{Vec3, Vec3A, Vec4};

use super::outline::Outline;
use super::shapes::Capsule;
use crate::graph::compiled::procedural::REGIONS;

/// Capsules are spread over this many locks, so that threads seldom wait for each other.
const SHARDS: usize = 32;
/// A full shard keeps no more, which holds the whole cache to 32 MiB.
const SHARD_CAPSULES: usize = 1 << 15;
/// A stored corner has this many bits an axis.
const CORNER_BITS: u32 = 10;
const CORNER_MAX: u32 = (1 << CORNER_BITS) - 1;
/// The steps of those from a bounding sphere's center to its surface.
const STEPS: f32 = 510.0;
/// The stored value of that center.
const CENTER: f32 = 512.0;
/// Marks a corner that has been stored.
const KNOWN: u32 = 1 << 31;

/// What queries have learned of one character's pose. Whatever any thread stores is true of it, so
/// a mix of their stores is too.
#[derive(Debug, Default)]
#[repr(align(32))]
pub(super) struct CachedPose {
    /// The lowest corner of each box of its outline, and then the highest.
    corners: [[AtomicU32; REGIONS]; 2],
    /// One more than where its capsules start in their shard, or 0. The shard's lock orders it.
    capsules: AtomicU32,
}

impl CachedPose {
    /// The x, y and z of the lowest and highest corners of its outline, a box a lane, relative to
    /// the center of its bounding `sphere`. An empty box has them the wrong way round.
    #[inline(always)]
    pub fn outline(&self, sphere: Vec4) -> Option<[[Vec4; 3]; 2]> {
        let load = |[head, body, legs]: &[AtomicU32; REGIONS]| {
            [head.load(Relaxed), body.load(Relaxed), legs.load(Relaxed), legs.load(Relaxed)]
        };
        let corners = [load(&self.corners[0]), load(&self.corners[1])];
        if corners.as_flattened().iter().fold(KNOWN, |all, corner| all & corner) == 0 {
            return None;
        }
        let mut planes = [[Vec4::ZERO; 3]; 2];
        for (planes, corners) in planes.iter_mut().zip(corners) {
            for (plane, shift) in planes.iter_mut().zip([0, CORNER_BITS, 2 * CORNER_BITS]) {
                let steps = corners.map(|corner| (corner >> shift & CORNER_MAX) as i32 as f32);
                *plane = (Vec4::from_array(steps) - CENTER) * (sphere.w * (1.0 / STEPS));
            }
        }
        Some(planes)
    }

    /// Keeps boxes that hold the `outline` of a character at `position`, as far as that lies within
    /// its `sphere`.
    pub fn set_outline(&self, sphere: Vec4, position: Vec3, outline: &Outline) {
        let (shift, scale) = (Vec3A::from(position) - Vec3A::from_vec4(sphere), STEPS / sphere.w);
        // The casts round down. The rest of the margins covers rounding in the outline.
        let pack = |steps: Vec3A| {
            let [x, y, z] = steps.to_array().map(|steps| steps as i32 as u32);
            KNOWN | x | y << CORNER_BITS | z << (2 * CORNER_BITS)
        };
        let last = Vec3A::splat(CORNER_MAX as f32);
        for (region, &[min, max]) in outline.0.iter().enumerate() {
            let min = ((min + shift) * scale + (CENTER - 1.0)).max(Vec3A::ZERO).min(last);
            let max = ((max + shift) * scale + (CENTER + 2.0)).min(last).max(Vec3A::ZERO);
            self.corners[0][region].store(pack(min), Relaxed);
            self.corners[1][region].store(pack(max), Relaxed);
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct CapsuleCache([Shard; SHARDS]);

/// Aligned so that no two locks share a cache line.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Shard(Mutex<Vec<Capsule>>);

impl CapsuleCache {
    pub fn clear(&mut self) {
        for shard in &mut self.0 {
            shard.0.get_mut().unwrap_or_else(PoisonError::into_inner).clear();
        }
    }

    fn shard(&self, place: u32) -> MutexGuard<'_, Vec<Capsule>> {
        self.0[place as usize % SHARDS].0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `read` with the `count` capsules of the character at `place`, if they are kept.
    #[inline]
    pub fn read<T>(
        &self,
        place: u32,
        pose: &CachedPose,
        count: usize,
        read: impl FnOnce(&[Capsule]) -> T,
    ) -> Option<T> {
        let start = pose.capsules.load(Relaxed).checked_sub(1)? as usize;
        Some(read(&self.shard(place)[start..start + count]))
    }

    /// Keeps the capsules of the character at `place`, if there is room.
    pub fn keep(&self, place: u32, pose: &CachedPose, capsules: &[Capsule]) {
        let mut shard = self.shard(place);
        if shard.len() + capsules.len() <= SHARD_CAPSULES {
            pose.capsules.store(shard.len() as u32 + 1, Relaxed);
            shard.extend_from_slice(capsules);
        }
    }
}
