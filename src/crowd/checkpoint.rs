//! Copies of a crowd's memory, for rollback.
//!
//! Characters are plain data, so a checkpoint is a few copies for each block. Both directions reuse
//! the memory that is already there.

use std::sync::{Arc, Weak};

use rayon::prelude::*;

use super::attach::Attachments;
use super::block::{Block, CharacterRecord};
use super::held::Held;
use super::pairs::Pairs;
use super::pending::PendingEvent;
use super::{Address, Crowd, Kind, is_worth_sharing};
use crate::graph::Instant;
use crate::graph::compiled::Graph;
use crate::program::new_owner;
use crate::{Error, Result};

/// A crowd's state in memory, which is far quicker to save and restore than a
/// [snapshot](Crowd::snapshot). It cannot be stored, and fits only the crowd that saved it.
///
/// Use each one again and again: it allocates only while it grows.
///
/// ```
/// # use throng::{Checkpoint, Crowd, Step};
/// # let (mut crowd, mut step) = (Crowd::new(), Step::new());
/// let mut history: [Checkpoint; 8] = Default::default();
/// for tick in 0..100 {
///     crowd.save_checkpoint(&mut history[tick % 8]);
///     crowd.update(1.0 / 60.0, &mut step)?;
/// }
/// // An input arrives late, for tick 95.
/// crowd.restore_checkpoint(&history[95 % 8])?;
/// # Ok::<(), throng::Error>(())
/// ```
#[derive(Debug, Default)]
#[doc(alias("rollback", "SaveState"))]
pub struct Checkpoint {
    /// The id of the library that it was saved with. `None` until it has been saved.
    library: Option<u32>,
    /// The id of the ground.
    ground: Option<u64>,
    now: Instant,
    blocks: Vec<Block>,
    /// For each block, its kind and the graph that wrote its state.
    kinds: Vec<(Kind, Weak<Graph>)>,
    attachments: Attachments,
    addresses: Vec<Address>,
    free_indices: Vec<u32>,
    free_places: Vec<Vec<(u32, u8)>>,
    pending_events: Vec<PendingEvent>,
    pairs: Pairs,
}

impl Checkpoint {
    /// One that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Crowd {
    /// Copies into `checkpoint` all that a [`snapshot`](Self::snapshot) holds.
    pub fn save_checkpoint(&self, checkpoint: &mut Checkpoint) {
        let Self {
            library,
            blocks,
            addresses,
            free_indices,
            free_places,
            pending_events,
            pairs,
            #[cfg(feature = "inspector")]
                stand_in: _,
        } = self;
        checkpoint.library = Some(library.id);
        checkpoint.ground = library.ground.as_ref().map(|ground| ground.id);
        checkpoint.now = library.now;
        copy_blocks(&mut checkpoint.blocks, blocks, Block::save_from);
        let entries = blocks.iter().map(|block| &library.entries[block.kind]);
        checkpoint.kinds.clear();
        checkpoint.kinds.extend(entries.map(|entry| (entry.kind, Arc::downgrade(&entry.graph))));
        checkpoint.attachments.copy_from(&blocks.attachments);
        checkpoint.addresses.clone_from(addresses);
        checkpoint.free_indices.clone_from(free_indices);
        checkpoint.free_places.clone_from(free_places);
        checkpoint.pending_events.clone_from(pending_events);
        checkpoint.pairs.copy_from(pairs);
    }

    /// Puts every character back as it was at [`save_checkpoint`](Self::save_checkpoint), with the
    /// same effects as [`restore`](Self::restore). The kinds and the ground stay as they are now.
    ///
    /// A checkpoint that this crowd has not saved gives [`Error::Argument`]. One that has
    /// characters of a kind that has since been removed or reloaded gives [`Error::StaleHandle`].
    pub fn restore_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        if checkpoint.library != Some(self.library.id) {
            return Err(Error::Argument("the checkpoint was not saved by this crowd".into()));
        }
        let mut gone = Vec::new();
        for (block, (kind, graph)) in checkpoint.blocks.iter().zip(&checkpoint.kinds) {
            let entry = self.library.entry(*kind);
            if !entry.is_ok_and(|entry| Arc::as_ptr(&entry.graph) == graph.as_ptr()) {
                if block.schedule.occupied != 0 {
                    return Err(Error::StaleHandle);
                }
                gone.push(block.kind);
            }
        }

        let Self {
            library,
            blocks,
            addresses,
            free_indices,
            free_places,
            pending_events,
            pairs,
            #[cfg(feature = "inspector")]
                stand_in: _,
        } = self;
        library.now = checkpoint.now;
        copy_blocks(blocks, &checkpoint.blocks, Block::restore_from);
        blocks.attachments.copy_from(&checkpoint.attachments);
        addresses.clone_from(&checkpoint.addresses);
        free_indices.clone_from(&checkpoint.free_indices);
        free_places.clone_from(&checkpoint.free_places);
        pending_events.clone_from(&checkpoint.pending_events);
        pairs.copy_from(&checkpoint.pairs);
        gone.sort_unstable();
        gone.dedup();
        gone.into_iter().for_each(|kind| self.remove_blocks(kind));
        self.free_places.resize_with(self.library.entries.len(), Vec::new);
        if self.library.ground.as_ref().map(|ground| ground.id) != checkpoint.ground {
            self.follow_new_ground();
        }
        Ok(())
    }
}

fn copy_blocks(targets: &mut Vec<Block>, sources: &[Block], copy: fn(&mut Block, &Block)) {
    targets.resize_with(sources.len(), Block::default);
    let copy = |(target, source)| copy(target, source);
    match is_worth_sharing(sources.len()) {
        true => targets.par_iter_mut().zip(sources).for_each(copy),
        false => targets.iter_mut().zip(sources).for_each(copy),
    }
}

impl Block {
    fn save_from(&mut self, live: &Self) {
        self.copy_state(live);
        self.records.clone_from(&live.records);
        self.owner = live.owner;
    }

    /// Frames keep programs by a block's owner and a record's version. So a version never goes
    /// back, and only a character whose program has not changed since keeps its own.
    fn restore_from(&mut self, saved: &Self) {
        self.copy_state(saved);
        if self.owner != saved.owner || self.records.len() != saved.records.len() {
            self.records.clone_from(&saved.records);
            self.owner = new_owner();
            self.held = Held::default();
            return;
        }
        for (own, saved) in self.records.iter_mut().zip(&saved.records) {
            let version = own.version.wrapping_add((own.version != saved.version).into());
            *own = CharacterRecord { version, ..*saved };
        }
        self.held.forget_all();
    }

    /// Copies all but the records and what frames know of them.
    fn copy_state(&mut self, source: &Self) {
        let Self {
            kind,
            places,
            schedule,
            states,
            stride,
            words,
            node_states,
            commands,
            grounded,
            inertia,
            records: _,
            held: _,
            owner: _,
        } = source;
        self.kind = *kind;
        self.places = *places;
        self.stride = *stride;
        self.grounded = *grounded;
        self.schedule.copy_from(schedule);
        self.states.clone_from(states);
        self.words.clone_from(words);
        self.node_states.clone_from(node_states);
        self.commands.clone_from(commands);
        self.inertia.copy_from(inertia);
    }
}
