//! Snapshots and hot reload, which both carry characters over by name.
//!
//! Each character is saved and restored by [`graph::snapshot`](crate::graph::snapshot). A restore
//! builds all the new state beside the old, and swaps it in only if all of it matches. A reload
//! saves from the old graph and restores into the new one, with no bytes in between.

mod envelope;
mod events;
mod layout;
mod reload;

use envelope::Subject;
pub(super) use envelope::{damaged, refusal};

use super::block::Block;
use super::frame::PROGRAM;
use super::update::WORKSPACE;
use super::{CharacterId, Crowd, Library, PendingEvent};
use crate::Result;
use crate::graph::compiled::{Graph, Symbols};
use crate::graph::snapshot::{self, Restored, saved};
use crate::graph::{Instant, procedural};

impl Crowd {
    /// Saves every character, for rollback, replication or a saved game.
    ///
    /// The bytes are versioned and checksummed. They hold state by name, and no blueprint, model or
    /// ground, so later releases can read them, as can a crowd whose blueprints have grown.
    ///
    /// ```
    /// # use throng::{Crowd, Step};
    /// # let (mut crowd, mut step) = (Crowd::new(), Step::new());
    /// let before = crowd.snapshot();
    /// crowd.update(0.1, &mut step)?;
    /// crowd.restore(&before)?;
    /// assert_eq!(crowd.snapshot(), before);
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn snapshot(&self) -> Vec<u8> {
        envelope::seal(Subject::Crowd, &self.save(&self.save_groups()))
    }

    /// Replaces every character with those of a [`snapshot`](Self::snapshot).
    ///
    /// Their ids and those of their requests are as they were. The same calls then give the same
    /// frames, events, root motion and new ids, bit for bit within one release. A
    /// character that is drawn at a reduced rate is posed afresh in the next frame. To motion vectors
    /// the restore is ordinary movement, so [`teleport`](super::CharacterMut::teleport) those that jump.
    ///
    /// Kinds are matched by name, and must have been added. A snapshot that is damaged, or that uses
    /// a name or a type which the crowd lacks, is refused and changes nothing.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<()> {
        self.rebuild(&envelope::open(Subject::Crowd, snapshot)?)
    }

    /// Saves one character: all but its id, and what it is [attached](Self::attach) to.
    pub fn snapshot_character(&self, id: CharacterId) -> Result<Vec<u8>> {
        let (block, place) = self.address(id)?;
        let placement = self.blocks.placed(&self.library, (block, place)).placement().into();
        let block = &self.blocks[block];
        let kind = self.library.entries[block.kind].info.name.as_str();
        let saved = saved::Character { placement, ..block.save(&self.library, place) };
        Ok(envelope::seal(Subject::Character, &(kind, saved)))
    }

    /// Puts a character in the state of a [`snapshot_character`](Self::snapshot_character), which may
    /// be of another character or crowd if the kinds have the same name.
    ///
    /// No event tells of what this cuts short, unlike
    /// [`restore_character_with_events`](Self::restore_character_with_events). To motion vectors it
    /// is ordinary movement, so follow a jump with [`teleport`](super::CharacterMut::teleport). It
    /// fails as [`restore`](Self::restore) does.
    pub fn restore_character(&mut self, id: CharacterId, snapshot: &[u8]) -> Result<()> {
        let (block, place) = self.address(id)?;
        let block = self.blocks.one_mut(block, place);
        let (kind, saved): (&str, _) = envelope::open(Subject::Character, snapshot)?;
        let own = &self.library.entries[block.kind].info.name;
        if kind != own {
            return Err(refusal(format!("it is of the kind `{kind}`, not `{own}`")).into());
        }
        let restored = restore_exactly(&self.library, block.kind, &saved)?;
        let identity = (id, block.records[place].epoch);
        let (entry, mut events) = (&self.library.entries[block.kind], Vec::new());
        block.install(&entry.graph, place, identity, restored, self.library.now, &mut events);
        self.pending_events.extend(PendingEvent::all(&entry.symbols, events));
        Ok(())
    }
}

impl Block {
    fn save<'a>(&self, library: &'a Library, place: usize) -> saved::Character<'a> {
        let character = self.character(library, place);
        let commands = self.commands.iter().filter(|entry| usize::from(entry.0) == place);
        let commands = commands.map(|entry| entry.1);
        let entry = &library.entries[self.kind];
        snapshot::save(
            &entry.symbols,
            &entry.graph,
            character.subject(),
            character.tint,
            commands,
            self.schedule.save(place, library.now),
        )
    }
}

fn restore(
    graph: &Graph,
    symbols: &Symbols,
    saved: &saved::Character,
    now: Instant,
    is_reload: bool,
) -> Restored {
    WORKSPACE.with_borrow_mut(|work| {
        snapshot::restore(graph, symbols, saved, now, is_reload, &mut work.updater)
    })
}

/// Restores a character into a kind, unless it would lose something or could not be posed.
fn restore_exactly(library: &Library, kind: usize, saved: &saved::Character) -> Result<Restored> {
    let entry = &library.entries[kind];
    let restored = restore(&entry.graph, &entry.symbols, saved, library.now, false);
    if let Some(mismatch) = &restored.mismatch {
        let mistake = refusal(format!("`{}` has no {mismatch}", entry.info.name));
        return Err(mistake.with_mend("restore it with its own blueprint, then reload").into());
    }
    PROGRAM.with_borrow_mut(|program| {
        let (graph, state, offsets) = (&entry.graph, restored.state(), restored.offsets.as_ref());
        let subject = procedural::Subject { graph, state, placement: &restored.placement, offsets };
        let written = subject.write_still(procedural::ProceduralLod::ALL, true, program);
        written.map_err(|_| damaged("a character has no valid pose"))
    })?;
    Ok(restored)
}
