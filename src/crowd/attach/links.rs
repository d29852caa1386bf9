//! Who is attached to whom. A character goes by its *number*: its place, counted through all blocks.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Attach;
use crate::crowd::CharacterId;
use crate::crowd::block::{BLOCK_SIZE, CharacterRecord};
use crate::crowd::schedule::{Places, each};
use crate::limits;
use crate::program::new_owner;

pub(super) fn number_of(block: usize, place: usize) -> u32 {
    (block * BLOCK_SIZE + place) as u32
}

/// A number's block, and its place there.
pub(super) fn split(number: u32) -> (usize, usize) {
    (number as usize / BLOCK_SIZE, number as usize % BLOCK_SIZE)
}

/// What ties one character to its parent.
#[derive(Debug)]
pub(super) struct Link {
    pub id: CharacterId,
    pub attach: Attach,
    /// The parent's number.
    pub parent: u32,
    /// How many links lead up to a character that is not attached, this one included.
    pub depth: usize,
    /// Its record with the placement that its socket gives it, once that has been asked for.
    placed: OnceLock<CharacterRecord>,
}

impl Link {
    pub fn new(id: CharacterId, attach: Attach, parent: u32) -> Self {
        Self { id, attach, parent, depth: 0, placed: OnceLock::new() }
    }
}

impl Clone for Link {
    fn clone(&self) -> Self {
        Self { placed: OnceLock::new(), ..*self }
    }
}

/// A crowd's links. It holds no memory until there is one.
#[derive(Debug, Default)]
pub(in crate::crowd) struct Attachments {
    /// By the number of the attached character. Their order affects nothing.
    links: IndexMap<u32, Link, FxBuildHasher>,
    /// Each parent's number, with that of a character that is attached to it.
    followers: BTreeSet<(u32, u32)>,
    /// The attached characters of each block, up to the last block that has had any.
    places: Vec<Places>,
    /// Whether any link may have a placement cached.
    has_placed: AtomicBool,
    /// Equal only in copies that have the same links.
    revision: u64,
}

impl Attachments {
    /// None if they make a cycle or too long a chain, or if a character has two.
    pub(super) fn of(links: impl IntoIterator<Item = (u32, Link)>) -> Option<Self> {
        let mut all = Self::default();
        for (own, link) in links {
            all.link(own).is_none().then_some(())?;
            all.add(own, link);
        }
        for index in 0..all.links.len() {
            let depth =
                all.lineage(all.links[index].parent).take(limits::ATTACHED_DEPTH + 1).count();
            all.links[index].depth =
                Some(depth).filter(|&depth| depth <= limits::ATTACHED_DEPTH)?;
        }
        Some(all)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// The attached characters of a block.
    #[inline]
    pub fn in_block(&self, block: usize) -> Places {
        self.places.get(block).copied().unwrap_or(0)
    }

    pub(super) fn link(&self, own: u32) -> Option<&Link> {
        self.links.get(&own)
    }

    /// The links can be gone through by an index up to this.
    pub(super) fn len(&self) -> usize {
        self.links.len()
    }

    pub(super) fn at(&self, index: usize) -> (u32, &Link) {
        self.links.get_index(index).map(|(&own, link)| (own, link)).expect("an index is a link's")
    }

    pub(super) fn index_of(&self, own: u32) -> Option<usize> {
        self.links.get_index_of(&own)
    }

    /// Every link, by its character's number.
    pub(super) fn sorted(&self) -> impl Iterator<Item = (u32, &Link)> {
        let blocks = self.places.iter().enumerate();
        let numbers =
            blocks.flat_map(|(block, &all)| each(all).map(move |at| number_of(block, at)));
        numbers.map(|own| (own, &self.links[&own]))
    }

    pub(super) fn followers(&self, parent: u32) -> impl Iterator<Item = u32> {
        self.followers.range((parent, 0)..=(parent, u32::MAX)).map(|pair| pair.1)
    }

    /// A character, and then each one that carries it.
    pub(super) fn lineage(&self, own: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(own), |&below| Some(self.link(below)?.parent))
    }

    /// The links in the longest chain that hangs from a character.
    pub(super) fn height(&self, own: u32) -> usize {
        self.followers(own).map(|follower| 1 + self.height(follower)).max().unwrap_or(0)
    }

    /// Replaces any link that the character has. The new one must make no cycle.
    pub(super) fn insert(&mut self, own: u32, link: Link) {
        self.remove(own);
        let depth = self.lineage(link.parent).count();
        self.add(own, link);
        self.each_from(own, |link, below| link.depth = depth + below);
    }

    fn add(&mut self, own: u32, link: Link) {
        let (block, place) = split(own);
        self.places.resize(self.places.len().max(block + 1), 0);
        self.places[block] |= 1 << place;
        self.followers.insert((link.parent, own));
        self.links.insert(own, link);
        self.revision = new_owner();
    }

    pub(super) fn remove(&mut self, own: u32) {
        let Some(link) = self.links.swap_remove(&own) else { return };
        let (block, place) = split(own);
        self.places[block] &= !(1 << place);
        self.followers.remove(&(link.parent, own));
        self.each_from(own, |link, below| link.depth = below);
        self.revision = new_owner();
    }

    /// Calls `change` with the link of a character and of each that it carries, and with how many
    /// links below the character that is.
    fn each_from(&mut self, own: u32, mut change: impl FnMut(&mut Link, usize)) {
        walk(&self.followers, own, 0, &mut |number, below| {
            self.links.get_mut(&number).into_iter().for_each(|link| change(link, below));
        });
    }

    /// The cached record of a link, which `place` works out if there is none.
    pub(super) fn placed<'a>(
        &self,
        link: &'a Link,
        place: impl FnOnce() -> CharacterRecord,
    ) -> &'a CharacterRecord {
        link.placed.get_or_init(|| {
            self.has_placed.store(true, Relaxed);
            place()
        })
    }

    /// Forgets every cached placement.
    #[inline]
    pub fn forget_all(&mut self) {
        if std::mem::take(self.has_placed.get_mut()) {
            self.links.values_mut().for_each(|link| link.placed = OnceLock::new());
        }
    }

    /// Forgets the placements that depend on a character, and tells `moved` whose those are.
    pub fn forget_from(&mut self, own: u32, mut moved: impl FnMut(u32)) {
        walk(&self.followers, own, 0, &mut |number, _| {
            if let Some(link) = self.links.get_mut(&number) {
                link.placed.take();
                moved(number);
            }
        });
    }

    /// Gives it the links of `source`. That costs nothing if it has them already.
    pub fn copy_from(&mut self, source: &Self) {
        self.forget_all();
        if self.revision != source.revision {
            self.links.clone_from(&source.links);
            self.followers.clone_from(&source.followers);
            self.places.clone_from(&source.places);
            self.revision = source.revision;
        }
    }
}

/// Calls `see` with a character and each that it carries, and how many links down that is.
fn walk(
    followers: &BTreeSet<(u32, u32)>,
    own: u32,
    below: usize,
    see: &mut impl FnMut(u32, usize),
) {
    see(own, below);
    for &(_, follower) in followers.range((own, 0)..=(own, u32::MAX)) {
        walk(followers, follower, below + 1, see);
    }
}
