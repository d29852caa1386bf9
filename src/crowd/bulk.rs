//! Calls that move a whole crowd, or set its update periods.

use glam::Vec3;
use rayon::prelude::*;

use super::block::Block;
use super::schedule::{Places, checked_period, each, has};
use super::{CharacterId, Crowd, Library, Step, is_worth_sharing};
use crate::graph::expression::Reads;
use crate::{Error, Placement, Result};

impl Crowd {
    /// Moves each character by its root motion in `step`, as [`RootMotion::apply`](crate::RootMotion::apply)
    /// does, on all of rayon's threads.
    ///
    /// A character that has been despawned since the update is left out, and so is one whose
    /// position would overflow.
    pub fn apply_root_motion(&mut self, step: &Step) {
        if step.revision != self.library.revision {
            return self.apply_root_motion_by_id(step);
        }
        self.each_block(|library, index, block, attached| {
            let watchful = block.watchful(library);
            for &(id, motion, place) in step.root_motions_of(index) {
                let place = usize::from(place);
                let Some(record) = block.records.get(place).filter(|own| own.id == id) else {
                    continue;
                };
                let placement = motion.apply(record.placement);
                if placement.position.is_finite() && !has(attached, place) {
                    block.move_to(library, place, placement, watchful);
                }
            }
            block.grounded &= !step.moved_in(index);
        });
    }

    /// Sets each character's height to that of the [ground](Self::set_ground) under it, on all of
    /// rayon's threads. With no ground it does nothing.
    pub fn stand_on_ground(&mut self) {
        self.each_block(|library, _, block, attached| {
            let Some(ground) = library.ground.as_deref() else { return };
            let raised = |Placement { position, .. }: &Placement| {
                let height = ground.height_at(position.x, position.z);
                if height.is_finite() { height } else { position.y }
            };
            let free = block.schedule.occupied & !attached;
            let (moved, watchful) = (free & !block.grounded, block.watchful(library));
            for place in each(moved & !watchful) {
                let placement = &mut block.records[place].placement;
                placement.position.y = raised(placement);
            }
            for place in each(moved & watchful) {
                let mut placement = block.records[place].placement;
                placement.position.y = raised(&placement);
                block.character_mut(library, place).move_to(placement);
            }
            block.grounded = free;
        });
    }

    /// Moves many characters, as [`set_placement`](super::CharacterMut::set_placement) does. It is
    /// quickest in the order of [`characters`](Self::characters).
    ///
    /// If any id is stale or any placement is not valid, nothing changes.
    pub fn set_placements(&mut self, placements: &[(CharacterId, Placement)]) -> Result<()> {
        for &(id, placement) in placements {
            self.address(id)?;
            placement.check()?;
        }
        let (library, blocks) = (&self.library, &mut self.blocks[..]);
        for &(id, placement) in placements {
            let address = self.addresses[id.index()];
            blocks[address.block as usize]
                .character_mut(library, address.place.into())
                .move_to(placement);
        }
        Ok(())
    }

    /// Sets each character's [update period](super::CharacterMut::set_update_period) by its distance
    /// from the nearest of `points`, such as the players.
    ///
    /// Each band is a distance in world units and the period from there on, in order of distance.
    /// A character nearer than the first band gets period 1. With no points, all are in the last band.
    /// Periods stay as they are until the next call, so a host can call this a few times a second.
    ///
    /// ```
    /// # fn near(crowd: &mut throng::Crowd, players: &[throng::glam::Vec3]) -> throng::Result<()> {
    /// crowd.set_update_periods(players, &[(25.0, 4), (60.0, 20)])
    /// # }
    /// ```
    #[doc(alias("UpdateRateOptimization", "URO", "SignificanceManager"))]
    pub fn set_update_periods(&mut self, points: &[Vec3], bands: &[(f32, u32)]) -> Result<()> {
        let is_ordered =
            bands.iter().all(|band| band.0 >= 0.0) && bands.is_sorted_by_key(|band| band.0);
        if !(is_ordered && points.iter().all(|point| point.is_finite())) {
            let cause = "update periods need finite points, and bands at rising distances from 0";
            return Err(Error::Argument(cause.into()));
        }
        bands.iter().try_for_each(|band| checked_period(band.1).map(drop))?;
        self.follow_sockets();
        self.each_block(|library, _, block, _| {
            for place in each(block.schedule.occupied) {
                let position = block.records[place].placement.position;
                let squares = points.iter().map(|point| point.distance_squared(position));
                let nearest = squares.fold(f32::INFINITY, |a, b| if b < a { b } else { a });
                let passed = bands.partition_point(|band| band.0 * band.0 <= nearest);
                let period = bands[..passed].last().map_or(1, |band| band.1 as u16);
                block.character_mut(library, place).change_period(period);
            }
        });
        Ok(())
    }

    /// Calls `change` with each block that has characters, its index, and those that are attached.
    fn each_block(&mut self, change: impl Fn(&Library, usize, &mut Block, Places) + Sync) {
        let (library, (blocks, attachments)) = (&self.library, self.blocks.with_attachments());
        let change = |(index, block): (usize, &mut Block)| {
            if block.schedule.occupied != 0 {
                change(library, index, block, attachments.in_block(index));
            }
        };
        match is_worth_sharing(blocks.len()) {
            true => blocks.par_iter_mut().enumerate().for_each(change),
            false => blocks.iter_mut().enumerate().for_each(change),
        }
    }
}

impl Block {
    /// The characters for which a move changes more than their placement.
    #[inline]
    pub(super) fn watchful(&self, library: &Library) -> Places {
        let (graph, schedule) = (&library.entries[self.kind].graph, &self.schedule);
        let dependencies = &graph.dependencies;
        if (graph.vocabulary.reads | dependencies.appearance).intersects(Reads::PLACEMENT) {
            return schedule.occupied;
        }
        let needs_turn = if dependencies.follows_placement { !schedule.has_turn } else { 0 };
        schedule.asleep() & (schedule.still | needs_turn)
    }

    /// The scale must be the same as before.
    #[inline(always)]
    fn move_to(&mut self, library: &Library, place: usize, placement: Placement, watchful: Places) {
        match has(watchful, place) {
            true => self.character_mut(library, place).move_to(placement),
            false => self.records[place].placement = placement,
        }
    }
}
