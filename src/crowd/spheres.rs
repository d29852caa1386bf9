//! The rays' broad phase: a sphere around each character of a block, packed for one quick pass.

use std::sync::OnceLock;

use glam::{Vec3, Vec4};

use super::Library;
use super::block::{BLOCK_SIZE, Block};
use crate::math::Bounds;

/// A block's spheres, from the first ray after any of its characters may have changed.
#[derive(Debug, Default)]
pub(super) struct SphereCache(OnceLock<Spheres>);

impl SphereCache {
    #[inline]
    pub fn forget(&mut self) {
        if self.0.get().is_some() {
            self.0 = OnceLock::new();
        }
    }
}

#[derive(Debug)]
pub(super) struct Spheres {
    /// The centre and radius of one that holds all the others.
    pub around: Vec4,
    /// The x, y, z and radius of each place's, four places at a time. A free place's may be anything.
    pub fours: [[Vec4; 4]; BLOCK_SIZE / 4],
}

impl Block {
    pub fn spheres(&self, library: &Library) -> &Spheres {
        self.spheres.0.get_or_init(|| {
            let margin = library.entries[self.kind].graph.capsules().margin;
            let (mut fours, mut bounds, mut widest) =
                ([[Vec4::NAN; 4]; BLOCK_SIZE / 4], Bounds::EMPTY, 0.0_f32);
            for place in (0..self.records.len()).filter(|&place| self.records[place].is_taken()) {
                let (center, radius) = (
                    self.records[place].placement.position,
                    self.character(library, place).radius(margin),
                );
                for (four, part) in
                    fours[place / 4].iter_mut().zip(center.extend(radius).to_array())
                {
                    four[place % 4] = part;
                }
                (bounds, widest) = (bounds.with(center), widest.max(radius));
            }
            let center: Vec3 = bounds.min / 2.0 + bounds.max / 2.0;
            Spheres { around: center.extend(bounds.diagonal() / 2.0 + widest), fours }
        })
    }
}
