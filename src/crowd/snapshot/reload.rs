//! Swaps a kind's blueprint and model under its running characters.

use super::layout::map_each;
use super::restore;
use crate::Result;
use crate::blueprint::Source;
use crate::crowd::block::Block;
use crate::crowd::schedule::each;
use crate::crowd::{CompiledKind, Crowd, Kind, PendingEvent};
use crate::graph::compiled::Symbols;

impl Crowd {
    /// Gives a kind another blueprint and model while its characters run.
    ///
    /// They keep their variables, states, clip times and montages by name, and whatever is new starts
    /// as it would at a spawn. The next update tells of the windows, montages and states that were
    /// running and are no more. The kind keeps its name. Handles stay valid, and one whose name has
    /// gone gives [`Error::StaleHandle`](crate::Error::StaleHandle) until the name is back.
    ///
    /// If `source` has mistakes, nothing changes and the old blueprint plays on.
    ///
    /// ```no_run
    /// # use throng::{blueprint::Source, import::LoadOptions};
    /// # let mut crowd = throng::Crowd::new();
    /// let grunt = crowd.load("grunt.toml")?;
    /// // The file is edited.
    /// crowd.reload(grunt, Source::load("grunt.toml", &LoadOptions::default())?)?;
    /// # Ok::<(), throng::Error>(())
    /// ```
    pub fn reload(&mut self, kind: Kind, mut source: Source) -> Result<()> {
        let old = self.library.entry(kind)?;
        source.name.clone_from(&old.info.name);
        let compiled = CompiledKind::compile(source, Symbols::clone(&old.symbols))?;
        self.swap_kind(kind, compiled);
        Ok(())
    }

    /// `compiled` must have been compiled with the kind's names.
    pub(in crate::crowd) fn swap_kind(&mut self, kind: Kind, compiled: CompiledKind) {
        let entry = self.library.new_entry(kind, compiled);
        let kind = kind.index as usize;
        self.follow_sockets();
        let reloaded = map_each(&self.blocks, |(_, old)| {
            (old.kind == kind).then(|| {
                let (graph, now) = (&entry.graph, self.library.now);
                let mut new = Block { places: old.places, ..Block::new(kind, graph) };
                let mut events = Vec::new();
                for place in each(old.schedule.occupied) {
                    let restored =
                        restore(graph, &entry.symbols, &old.save(&self.library, place), now, true);
                    // Last frame's palette may be that of another rig.
                    let identity =
                        (old.records[place].id, old.records[place].epoch.wrapping_add(1));
                    new.install(graph, place, identity, restored, now, &mut events);
                }
                (new, events)
            })
        });
        for (block, reloaded) in self.blocks.iter_mut().zip(reloaded) {
            if let Some((new, events)) = reloaded {
                *block = new;
                self.pending_events.extend(PendingEvent::all(&entry.symbols, events));
            }
        }
        self.library.install(entry);
        self.drop_lost_attachments();
        self.library.revision += 1;
    }
}
