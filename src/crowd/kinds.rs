//! Adding kinds to a crowd, and taking them away.

use std::path::Path;

use super::schedule::each;
use super::{CompiledKind, Crowd, Kind, Step};
use crate::Result;
use crate::blueprint::Source;
use crate::graph::compiled::Symbols;
use crate::import::LoadOptions;

impl Crowd {
    /// Adds the kind in a blueprint (`.toml`), a cooked file or a bare model file.
    ///
    /// A bare model loops the clip that its integer variable `clip` picks, and has a montage for
    /// each clip. An error holds every mistake in the file.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Kind> {
        self.add(Source::load(path, &LoadOptions::default())?)
    }

    /// Compiles a source on all of rayon's threads, and adds it. A game that is running makes a
    /// [`CompiledKind`] on another thread instead.
    pub fn add(&mut self, source: Source) -> Result<Kind> {
        Ok(self.add_compiled(&CompiledKind::compile(source, Symbols::default())?))
    }

    /// Adds a kind that is already compiled. It copies no mesh, clip or graph, so it takes
    /// microseconds.
    pub fn add_compiled(&mut self, compiled: &CompiledKind) -> Kind {
        let kind = self.library.add(compiled.clone());
        self.free_places.resize_with(self.library.entries.len(), Vec::new);
        kind
    }

    /// Removes a kind, and [despawns](Self::despawn) its characters. Their ids, the kind and its
    /// handles then give [`Error::StaleHandle`](crate::Error::StaleHandle).
    ///
    /// It returns the kind, to add again or to drop. Its memory is freed once that is dropped and no
    /// frame or evaluator holds it: each lets go when it is next written or run. The order of the
    /// other characters may change.
    pub fn remove(&mut self, kind: Kind) -> Result<CompiledKind> {
        self.library.entry(kind)?;
        let own = self.blocks.iter().filter(|block| block.kind == kind.index());
        let ids =
            own.flat_map(|own| each(own.schedule.occupied).map(|place| own.records[place].id));
        for id in ids.collect::<Vec<_>>() {
            self.despawn(id)?;
        }
        self.remove_blocks(kind.index());
        let removed = self.library.remove(kind);
        self.free_places.truncate(self.library.entries.len());
        removed
    }

    /// Fills the place of each of a kind's blocks with the last block. The others stay where they
    /// are, so frames keep their programs.
    pub(super) fn remove_blocks(&mut self, kind: usize) {
        self.free_places[kind] = Vec::new();
        let mut new_numbers: Vec<u32> = (0..self.blocks.len() as u32).collect();
        let mut old_numbers = new_numbers.clone();
        for number in (0..self.blocks.len()).rev() {
            if self.blocks[number].kind == kind {
                self.blocks.swap_remove(number);
                old_numbers.swap_remove(number);
            }
        }
        let mut moved_kinds = Vec::new();
        for (new, old) in (0..).zip(old_numbers).filter(|(new, old)| new != old) {
            let block = &self.blocks[new as usize];
            for place in each(block.schedule.occupied) {
                self.addresses[block.records[place].id.index()].block = new;
            }
            new_numbers[old as usize] = new;
            moved_kinds.push(block.kind);
        }
        moved_kinds.sort_unstable();
        moved_kinds.dedup();
        for kind in moved_kinds {
            for (block, _) in &mut self.free_places[kind] {
                *block = new_numbers[*block as usize];
            }
        }
        self.renumber_attachments();
    }

    /// Applies the root motion of a step from before blocks were moved.
    #[cold]
    pub(super) fn apply_root_motion_by_id(&mut self, step: &Step) {
        for (id, motion) in step.root_motions() {
            let Ok(None) = self.attachment(id) else { continue };
            let Ok(mut character) = self.character_mut(id) else { continue };
            let placement = motion.apply(character.as_ref().placement());
            if placement.position.is_finite() {
                character.move_to(placement);
            }
        }
    }
}
