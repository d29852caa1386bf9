//! Lets the inspector draw one character in another pose: a moment of its past, or a clip.
//!
//! Only frames change. Updates, events, root motion, queries and snapshots never see a stand-in.

use std::sync::Arc;

use super::detail::ViewCuller;
use super::schedule::has;
use super::{Character, CharacterId, CompiledKind, Crowd, DetailLevel, Kind, Library, Spawn};
use crate::asset::ClipId;
use crate::program::{Frame, HeightField, Instance, Program};
use crate::{Placement, Result};

/// What is drawn in place of a character.
#[derive(Debug)]
pub(crate) struct StandIn {
    pub id: CharacterId,
    /// For the character's own asset.
    pub program: Program,
    /// How the character looked, and where. `None` draws it where it is, with its present meshes.
    pub past: Option<Instance>,
    /// Whether its pose is a clip's, and not one that the character had.
    pub is_preview: bool,
}

impl Character<'_> {
    /// Draws this character in place of one of the same kind in another crowd.
    pub(crate) fn stand_in_for(&self, id: CharacterId) -> Result<StandIn> {
        let mut program = Program::new();
        self.write_program(&mut program)?;
        let instance = self.instance(DetailLevel::new(0.0));
        Ok(StandIn {
            id,
            program,
            is_preview: false,
            past: Some(Instance { placement: self.drawn_placement(), ..instance }),
        })
    }
}

impl Library {
    pub(crate) fn ground(&self) -> Option<&HeightField> {
        self.ground.as_deref()
    }

    /// How the graph stores the clip that its blueprint calls `name`, if it uses it.
    pub(crate) fn stored_clip(&self, kind: Kind, name: &str) -> Option<ClipId> {
        let entry = self.entry(kind).ok()?;
        let name = entry.symbols.find(name)?;
        Some(entry.graph.timelines.iter().find(|timeline| timeline.name == name)?.clip)
    }
}

impl Crowd {
    /// A crowd on the same ground with one new character of a kind, to restore snapshots into.
    pub(crate) fn with_one_of(&self, kind: Kind) -> Result<(Self, CharacterId)> {
        let entry = self.library.entry(kind)?;
        let mut crowd = Self::new();
        let kind = crowd.add_compiled(&CompiledKind {
            graph: Arc::clone(&entry.graph),
            info: Arc::clone(&entry.info),
            symbols: Arc::clone(&entry.symbols),
            meanings: Arc::clone(&entry.meanings),
        });
        crowd.set_ground(self.library.ground.clone());
        let id = crowd.spawn(kind, Spawn::at(Placement::IDENTITY))?;
        Ok((crowd, id))
    }

    /// Adds the attached characters to a frame that has all the others, and swaps the stand-in in.
    #[cold]
    pub(super) fn finish_with_stand_in(
        &self,
        stand_in: &StandIn,
        culler: &ViewCuller,
        frame: &mut Frame,
    ) -> Result<()> {
        let fits = |&(block, _): &(usize, usize)| {
            self.library.assets[self.blocks[block].kind].id == stand_in.program.asset
        };
        let Some((block, place)) = self.address(stand_in.id).ok().filter(fits) else {
            return self.write_attached(culler, frame);
        };
        if has(self.blocks.attachments.in_block(block), place) {
            self.write_attached(culler, frame)?;
            self.swap_in(stand_in, (block, place), frame)
        } else {
            // Swapping first puts whatever it carries on the stand-in's sockets.
            self.swap_in(stand_in, (block, place), frame)?;
            self.write_attached(culler, frame)
        }
    }

    fn swap_in(
        &self,
        stand_in: &StandIn,
        (block, place): (usize, usize),
        frame: &mut Frame,
    ) -> Result<()> {
        let batch = &mut frame.batches_mut()[block];
        let drawn = batch.find(place).map(|index| batch.entries.remove(index).placement());
        let Some(placement) = stand_in.past.map(|past| past.placement).or(drawn) else {
            return Ok(());
        };
        let own =
            self.blocks[block].character(&self.library, place).instance(DetailLevel::new(0.0));
        let Instance { tint, hidden_parts, .. } = stand_in.past.unwrap_or(own);
        batch.keep(
            place,
            0,
            &Instance { placement, tint, hidden_parts, ..own },
            &stand_in.program,
        )?;
        batch.push_kept(place, &placement, 0.0);
        batch.sort_by_place();
        Ok(())
    }
}
