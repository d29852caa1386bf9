//! Posed capsules, kept from one query to the next until their characters change.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{Vec3A, Vec4};

use super::shapes::Capsule;

/// Capsules are spread over this many locks, so that threads seldom wait for each other.
const SHARDS: usize = 32;
/// A full shard keeps no more, which holds the whole cache to 32 MiB.
const SHARD_CAPSULES: usize = 1 << 15;
/// A stored box counts this many steps from its bounding sphere's center to its surface.
const BOX_STEPS: f32 = 126.0;

/// What queries have learned of one character's pose. Any thread would store the same values.
#[derive(Debug, Default)]
pub(super) struct CachedPose {
    /// The two corners of a box around its capsules, a byte an axis, or 0 if it has none yet.
    bounds: AtomicU64,
    /// One more than where its capsules start in their shard, or 0. The shard's lock orders it.
    capsules: AtomicU32,
}

impl CachedPose {
    /// The corners of its box, relative to the center of its bounding `sphere`.
    #[inline]
    pub fn bounds(&self, sphere: Vec4) -> Option<(Vec3A, Vec3A)> {
        let bits = self.bounds.load(Relaxed);
        let corner = |steps: [i8; 4]| {
            Vec3A::from_vec4(Vec4::from_array(steps.map(f32::from)) * (sphere.w / BOX_STEPS))
        };
        let [min, max]: [[i8; 4]; 2] = bytemuck::cast(bits);
        (bits != 0).then(|| (corner(min), corner(max)))
    }

    /// Keeps a box that holds the one given, as far as that lies within the sphere.
    #[inline]
    pub fn set_bounds(&self, sphere: Vec4, (min, max): (Vec3A, Vec3A)) {
        // The casts saturate and round toward zero, so a step and a half outward covers them.
        let corner = |corner: Vec3A, outward: f32| {
            let [x, y, z] = (corner * (BOX_STEPS / sphere.w) + outward).to_array();
            [x as i8, y as i8, z as i8, 1]
        };
        self.bounds.store(bytemuck::cast([corner(min, -1.5), corner(max, 1.5)]), Relaxed);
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
