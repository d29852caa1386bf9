//! Adds attached characters to a frame that has all the others.
//!
//! Each is put on the socket of the very program that its parent has in the frame. So it follows a
//! held pose, a shared one or a rig with fewer joints, and the two never drift apart.

use std::cell::RefCell;

use glam::Vec3;
use rayon::prelude::*;

use super::links::{Link, number_of, split};
use super::placing::with_placements;
use crate::cpu::Poser;
use crate::crowd::block::{Block, CharacterRecord};
use crate::crowd::detail::ViewCuller;
use crate::crowd::frame::{BlockWriter, PROGRAM};
use crate::crowd::schedule::each;
use crate::crowd::{Character, Crowd, is_worth_sharing};
use crate::graph::expression::Reads;
use crate::program::{Batch, Frame};
use crate::{Placement, Result};

thread_local! {
    /// With room for a program at its age.
    static POSER: RefCell<(Poser, Vec<u32>)> = RefCell::default();
}

impl Crowd {
    /// Parents come before those that they carry, a link of the chains at a time.
    pub(in crate::crowd) fn write_attached(
        &self,
        culler: &ViewCuller,
        frame: &mut Frame,
    ) -> Result<()> {
        let attachments = &self.blocks.attachments;
        let depths = (0..attachments.len()).map(|index| attachments.at(index).1.depth);
        for depth in 1..=depths.max().unwrap_or(0) {
            with_placements(|placements| {
                self.blocks.place_links(placements, |own, link| {
                    (link.depth == depth).then(|| self.drawn_on_parent(own, link, culler, frame))?
                });
                let write = |(index, (block, batch)): (usize, (&Block, &mut Batch))| {
                    self.write_placed(index, block, batch, placements, culler)
                };
                let batches = frame.batches_mut();
                match is_worth_sharing(self.blocks.len()) {
                    true => self.blocks.par_iter().zip(batches).enumerate().try_for_each(write),
                    false => self.blocks.iter().zip(batches).enumerate().try_for_each(write),
                }
            })?;
        }
        Ok(())
    }

    /// Adds a block's characters that have one of the links' `placements`.
    fn write_placed(
        &self,
        index: usize,
        block: &Block,
        batch: &mut Batch,
        placements: &[Option<Placement>],
        culler: &ViewCuller,
    ) -> Result<()> {
        let (library, attachments) = (&self.library, &self.blocks.attachments);
        let written = batch.entries.len();
        PROGRAM.with_borrow_mut(|program| {
            let mut writer = BlockWriter { library, block, batch, program };
            each(attachments.in_block(index)).try_for_each(|place| {
                let own = number_of(index, place);
                let placement = attachments.index_of(own).and_then(|link| placements[link]);
                let Some(placement) = placement else { return Ok(()) };
                let epoch = self.blocks.drawn_epoch(own);
                let record = CharacterRecord { placement, epoch, ..block.records[place] };
                writer.write_attached(place, &record, culler)
            })
        })?;
        if batch.entries.len() > written {
            batch.sort_by_place();
        }
        Ok(())
    }

    /// Where a character is drawn, unless it cannot be seen.
    fn drawn_on_parent(
        &self,
        own: u32,
        link: &Link,
        culler: &ViewCuller,
        frame: &Frame,
    ) -> Option<Placement> {
        let stored = |number| {
            let (block, place) = split(number);
            self.blocks[block].character(&self.library, place)
        };
        let (character, parent) = (stored(own), stored(link.parent));
        let (block, place) = split(link.parent);
        let batch = &frame.batches()[block];
        let Some(index) = batch.find(place) else {
            let may_be_seen = link.depth > 1 || may_be_seen_on(&parent, &character, link, culler);
            return may_be_seen.then(|| self.blocks.placed(&self.library, split(own)).placement());
        };
        let socket = parent.entry.socket(link.attach.socket).ok()?;
        POSER.with_borrow_mut(|(poser, words)| {
            let drawn = frame.character(batch, index, words);
            let placement = drawn.placement;
            let in_model = poser.drawn_joint(drawn, socket.joint) * socket.offset;
            Some(link.attach.placement(&character, placement, in_model))
        })
    }
}

/// Whether a character can be seen in any pose of its parent, which is not itself attached.
fn may_be_seen_on(
    parent: &Character,
    character: &Character,
    link: &Link,
    culler: &ViewCuller,
) -> bool {
    let Ok(socket) = parent.entry.socket(link.attach.socket) else { return true };
    // Its bounds would depend on where it is.
    if character.entry.graph.dependencies.appearance.intersects(Reads::PLACEMENT) {
        return true;
    }
    let size = |own: &Character| own.record.placement.scale * own.record.size;
    let away = parent.subject().furthest(socket.joint, Vec3::from(socket.offset.translation))
        + link.attach.position.length() * size(parent)
        + link.attach.handle_at_rest(character).translation.length() * size(character);
    let center = parent.record.placement.position;
    character.subject().may_be_seen(|radius| culler.sees(center, away + radius))
}
