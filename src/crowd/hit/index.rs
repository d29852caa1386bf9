//! The spatial index of a crowd, which the first query after a change builds.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, OnceLock, PoisonError};

use glam::Vec4;

use super::cache::{CachedPose, CapsuleCache};
use super::tree::Tree;
use crate::crowd::attach::Attachments;
use crate::crowd::block::{BLOCK_SIZE, Block};
use crate::crowd::{Character, Library};
use crate::prefetch::prefetch;

/// A crowd's blocks, with what queries have cached about them.
///
/// Any mutable access to the blocks discards the cache, so it cannot be stale.
/// [`one_mut`](Self::one_mut) discards only the share of one character and of those that it carries.
#[derive(Debug, Default)]
pub(in crate::crowd) struct Blocks {
    blocks: Vec<Block>,
    pub attachments: Attachments,
    index: OnceLock<Box<Index>>,
    /// A discarded index, whose memory the next one uses.
    spare: Mutex<Option<Box<Index>>>,
}

impl Deref for Blocks {
    type Target = Vec<Block>;

    #[inline]
    fn deref(&self) -> &Vec<Block> {
        &self.blocks
    }
}

impl DerefMut for Blocks {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<Block> {
        self.discard_index();
        &mut self.blocks
    }
}

impl Blocks {
    /// Forgets every cached bound and pose.
    #[inline]
    pub fn discard_index(&mut self) {
        self.attachments.forget_all();
        if let Some(index) = self.index.take() {
            self.spare = Mutex::new(Some(index));
        }
    }

    /// The blocks to change, with their links to read.
    pub fn with_attachments(&mut self) -> (&mut [Block], &Attachments) {
        self.discard_index();
        (&mut self.blocks, &self.attachments)
    }

    /// A block in which only the character at `place` will be changed, added or removed.
    #[inline]
    pub fn one_mut(&mut self, block: usize, place: usize) -> &mut Block {
        let place = (block * BLOCK_SIZE + place) as u32;
        if self.index.get_mut().is_some_and(|index| !index.mark_changed(place)) {
            self.discard_index();
        }
        if !self.attachments.is_empty() {
            self.forget_carried(place);
        }
        &mut self.blocks[block]
    }

    #[inline(never)]
    fn forget_carried(&mut self, place: u32) {
        let (mut index, mut is_worth_keeping) = (self.index.get_mut(), true);
        self.attachments.forget_from(place, |moved| {
            is_worth_keeping =
                is_worth_keeping && index.as_mut().is_none_or(|index| index.mark_changed(moved));
        });
        if !is_worth_keeping {
            self.discard_index();
        }
    }

    pub(super) fn index(&self, library: &Library) -> &Index {
        self.index.get_or_init(|| {
            let spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner).take();
            let mut index = spare.unwrap_or_default();
            index.build(self, library);
            index
        })
    }

    /// Starts loading the record of the character at a place.
    #[inline]
    pub(super) fn prefetch(&self, place: u32) {
        let records = &self.blocks[place as usize / BLOCK_SIZE].records;
        records.get(place as usize % BLOCK_SIZE).into_iter().for_each(prefetch);
    }

    /// The character at a place, which counts through all blocks.
    #[inline]
    pub(super) fn character<'a>(
        &'a self,
        library: &'a Library,
        place: u32,
    ) -> Option<Character<'a>> {
        let (block, place) = (place as usize / BLOCK_SIZE, place as usize % BLOCK_SIZE);
        let is_taken = self.blocks[block].records.get(place)?.is_taken();
        is_taken.then(|| self.placed(library, (block, place)))
    }
}

#[derive(Debug, Default)]
pub(super) struct Index {
    /// Its items are places.
    pub tree: Tree,
    /// For each of the tree's spheres.
    pub poses: Vec<CachedPose>,
    pub capsules: CapsuleCache,
    /// The characters that have changed since the tree was built, which every query goes through.
    pub changed: Vec<Changed>,
    /// For each block, the places that are among those, by bit.
    changed_places: Vec<u128>,
    /// What the tree is built from.
    spheres: Vec<Vec4>,
    places: Vec<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Changed {
    pub place: u32,
    /// Its bounding sphere, from the first query after the change. NaN if the place is free.
    pub sphere: OnceLock<Vec4>,
    pub pose: CachedPose,
}

impl Index {
    fn build(&mut self, blocks: &Blocks, library: &Library) {
        self.spheres.clear();
        self.places.clear();
        for (index, block) in blocks.iter().enumerate() {
            for (place, _) in block.records.iter().enumerate().filter(|(_, own)| own.is_taken()) {
                let character = blocks.placed(library, (index, place));
                self.spheres.push(character.subject().sphere_around_capsules());
                self.places.push((index * BLOCK_SIZE + place) as u32);
            }
        }
        self.tree.build(&self.spheres, &self.places);
        self.poses.clear();
        self.poses.resize_with(self.places.len(), CachedPose::default);
        self.capsules.clear();
        self.changed.clear();
        self.changed_places.clear();
        self.changed_places.resize(blocks.len(), 0);
    }

    #[inline]
    pub fn has_changed(&self, place: u32) -> bool {
        self.changed_places[place as usize / BLOCK_SIZE] >> (place as usize % BLOCK_SIZE) & 1 == 1
    }

    /// Returns false if so many have changed that a new tree is cheaper than going through them.
    fn mark_changed(&mut self, place: u32) -> bool {
        let fresh = Changed { place, ..Changed::default() };
        if !self.has_changed(place) {
            self.changed_places[place as usize / BLOCK_SIZE] |= 1 << (place as usize % BLOCK_SIZE);
            self.changed.push(fresh);
        } else if let Some(known) = self.changed.iter_mut().rfind(|known| known.place == place) {
            *known = fresh;
        }
        self.changed.len() <= 32 + 2 * self.places.len().isqrt()
    }
}
