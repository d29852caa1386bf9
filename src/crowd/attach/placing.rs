//! Works out where attached characters are, from their parents' poses in full detail.

use std::cell::Cell;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::Attach;
use super::links::{Link, number_of, split};
use crate::Placement;
use crate::crowd::block::{BLOCK_SIZE, CharacterRecord};
use crate::crowd::hit::Blocks;
use crate::crowd::schedule::has;
use crate::crowd::{Character, Crowd, Library, is_worth_sharing};
use crate::graph::compiled::Graph;
use crate::graph::expression::Reads;
use crate::math::rotation_of;

thread_local! {
    static PLACEMENTS: Cell<Vec<Option<Placement>>> = Cell::default();
}

/// Lends `work` a list for the placement of each link, which this thread keeps between calls.
pub(super) fn with_placements<T>(work: impl FnOnce(&mut Vec<Option<Placement>>) -> T) -> T {
    // It is taken out, since rayon may run another crowd's work on this thread meanwhile.
    let mut placements = PLACEMENTS.take();
    let result = work(&mut placements);
    PLACEMENTS.set(placements);
    result
}

impl Attach {
    /// Where it puts `character`, if the parent is `drawn` there with its socket at `in_model`.
    pub(super) fn placement(
        &self,
        character: &Character,
        drawn: Placement,
        in_model: Affine3A,
    ) -> Placement {
        let axes = drawn.rotation * rotation_of(&in_model).unwrap_or_default();
        let from_parent = drawn.rotation * Vec3::from(in_model.translation) + axes * self.position;
        let handle = self.handle_at_rest(character);
        let rotation = axes * self.rotation * rotation_of(&handle).unwrap_or_default().conjugate();
        let (rotation, scale) = (rotation.normalize(), character.record.placement.scale);
        let to_handle = rotation * Vec3::from(handle.translation) * scale * character.record.size;
        let position = drawn.position + (from_parent * drawn.scale - to_handle);
        let placement = Placement { position, rotation, scale };
        // Only an overflow makes it invalid.
        if placement.is_valid() { placement } else { Placement { scale, ..drawn } }
    }

    /// The model-space matrix of what `character` is held by.
    pub(super) fn handle_at_rest(&self, character: &Character) -> Affine3A {
        let (entry, rig) = (character.entry, character.entry.graph.asset.rig());
        let socket = self.handle.and_then(|handle| entry.socket(handle).ok());
        socket.map_or(Affine3A::IDENTITY, |own| rig.rest_matrix(own.joint) * own.offset)
    }
}

impl Blocks {
    /// The character at a place, standing where its socket is if it is attached.
    #[inline]
    pub(in crate::crowd) fn placed<'a>(
        &'a self,
        library: &'a Library,
        (block, place): (usize, usize),
    ) -> Character<'a> {
        let mut character = self[block].character(library, place);
        if has(self.attachments.in_block(block), place) {
            character.record = self.placed_record(library, number_of(block, place));
        }
        character
    }

    #[inline(never)]
    fn placed_record<'a>(&'a self, library: &'a Library, own: u32) -> &'a CharacterRecord {
        let (block, place) = split(own);
        let character = self[block].character(library, place);
        let Some(link) = self.attachments.link(own) else { return character.record };
        self.attachments.placed(link, || {
            let placement = self.on_socket(&character, link).unwrap_or(character.record.placement);
            CharacterRecord { placement, ..*character.record }
        })
    }

    fn on_socket(&self, character: &Character, link: &Link) -> Option<Placement> {
        let parent = self.placed(character.library, split(link.parent));
        let socket = parent.entry.socket(link.attach.socket).ok()?;
        let in_model = parent.pose(&[socket.joint], |found| found[0] * socket.offset).ok()?;
        Some(link.attach.placement(character, parent.drawn_placement(), in_model))
    }

    /// The epoch that frames give a character. It changes when any that carries it is teleported.
    pub(super) fn drawn_epoch(&self, own: u32) -> u32 {
        let lineage = self.attachments.lineage(own).map(split);
        lineage.map(|(block, place)| self[block].records[place].epoch).fold(0, u32::wrapping_add)
    }

    /// Replaces `placements` with what `place` gives for each link, on all of rayon's threads.
    pub(super) fn place_links(
        &self,
        placements: &mut Vec<Option<Placement>>,
        place: impl Fn(u32, &Link) -> Option<Placement> + Sync,
    ) {
        let links = 0..self.attachments.len();
        let place = |index| {
            let (own, link) = self.attachments.at(index);
            place(own, link)
        };
        if is_worth_sharing(links.len() / BLOCK_SIZE) {
            links.into_par_iter().with_min_len(BLOCK_SIZE).map(place).collect_into_vec(placements);
        } else {
            placements.clear();
            placements.extend(links.map(place));
        }
    }
}

impl Crowd {
    /// Moves the record of a character to its socket, if it is attached.
    #[inline]
    pub(in crate::crowd) fn follow_socket(&mut self, (block, place): (usize, usize)) {
        if has(self.blocks.attachments.in_block(block), place) {
            self.move_record(block, place);
        }
    }

    #[inline(never)]
    fn move_record(&mut self, block: usize, place: usize) {
        let placement = self.blocks.placed(&self.library, (block, place)).placement();
        self.blocks.one_mut(block, place).character_mut(&self.library, place).move_to(placement);
    }

    /// The same for every attached character.
    pub(in crate::crowd) fn follow_sockets(&mut self) {
        self.follow_sockets_of(|_| true);
    }

    /// The same for those whose updates read where they are.
    pub(in crate::crowd) fn follow_sockets_for_update(&mut self) {
        self.follow_sockets_of(|graph| {
            let dependencies = &graph.dependencies;
            dependencies.follows_placement || dependencies.appearance.intersects(Reads::PLACEMENT)
        });
    }

    fn follow_sockets_of(&mut self, is_wanted: fn(&Graph) -> bool) {
        if self.blocks.attachments.is_empty() {
            return;
        }
        let Self { library, blocks, .. } = self;
        with_placements(|placements| {
            // All are found before any is moved, so that the order of the links does not matter.
            blocks.place_links(placements, |own, _| {
                let graph = &library.entries[blocks[split(own).0].kind].graph;
                is_wanted(graph).then(|| blocks.placed(library, split(own)).placement())
            });
            for (index, placement) in placements.iter().enumerate() {
                let Some(placement) = *placement else { continue };
                let (block, place) = split(blocks.attachments.at(index).0);
                blocks[block].character_mut(library, place).move_to(placement);
            }
        });
    }
}
