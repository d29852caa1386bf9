//! Restores that tell the host of the windows, montages and states that they end and begin.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::crowd::{CharacterId, Crowd, PendingEvent};
use crate::graph::compiled::{Symbol, Symbols};
use crate::graph::{Command, GraphEvent, end_all};
use crate::{EventKind, Result};

/// Something that a character has going on, as the event that would end it.
struct Open {
    character: CharacterId,
    end: GraphEvent,
    /// For a montage, the clip that it plays.
    clip: Symbol,
    /// The names of its kind.
    symbols: Arc<Symbols>,
}

impl Open {
    /// What must be equal for it to count as the same before and after a restore.
    fn key(&self) -> (CharacterId, EventKind, [&str; 2], u32) {
        // After a restore, an id may be that of a character of another kind.
        let names = [self.end.name, self.end.detail].map(|name| self.symbols.name(name));
        (self.character, self.end.kind, names, self.end.request)
    }

    fn pending(&self, fired: GraphEvent) -> PendingEvent {
        PendingEvent { character: self.character, fired, symbols: Arc::clone(&self.symbols) }
    }

    /// The event that begins it. A request that is waiting has none.
    fn beginning(&self) -> Option<GraphEvent> {
        let (kind, detail) = match self.end.kind {
            EventKind::StateExited => (EventKind::StateEntered, self.end.detail),
            EventKind::MontageInterrupted => (EventKind::MontageStarted, self.clip),
            EventKind::WindowEnd => (EventKind::WindowBegin, self.end.detail),
            _ => return None,
        };
        let weight = if self.end.request == 0 { 1.0 } else { self.end.weight };
        Some(GraphEvent { kind, detail, weight, fading_out: false, ..self.end })
    }
}

impl Crowd {
    /// Like [`restore_character`](Self::restore_character), but the next update ends the windows,
    /// montages and states that this drops, and begins those that it adds.
    ///
    /// What goes on through the restore has no event. A waiting request that it drops is refused as
    /// `stopped`. Use it for a proxy whose events open and close things in the game.
    pub fn restore_character_with_events(
        &mut self,
        id: CharacterId,
        snapshot: &[u8],
    ) -> Result<()> {
        let before = self.open(&[id])?;
        self.restore_character(id, snapshot)?;
        self.report_changes(&before, &self.open(&[id])?);
        Ok(())
    }

    /// Like [`restore`](Self::restore), with the events of
    /// [`restore_character_with_events`](Self::restore_character_with_events) for every character.
    ///
    /// The events that this crowd has waiting for its next update are kept, in place of the
    /// snapshot's. So the events of a host that does not roll back its own state stay paired.
    pub fn restore_with_events(&mut self, snapshot: &[u8]) -> Result<()> {
        let everyone = |crowd: &Self| crowd.characters().map(|own| own.id()).collect::<Vec<_>>();
        let (before, waiting) = (self.open(&everyone(self))?, self.pending_events.clone());
        self.restore(snapshot)?;
        self.pending_events = waiting;
        self.report_changes(&before, &self.open(&everyone(self))?);
        Ok(())
    }

    fn open(&self, characters: &[CharacterId]) -> Result<Vec<Open>> {
        let (mut open, mut ends) = (Vec::new(), Vec::new());
        for &id in characters {
            let ((block, place), character) = (self.address(id)?, self.character(id)?);
            let (graph, montages) = (&character.entry.graph, character.state.montages());
            end_all(graph, character.state, &mut ends);
            for (to, command) in &self.blocks[block].commands {
                if let Command::Play(request) = command
                    && usize::from(*to) == place
                {
                    ends.push(request.event(graph, EventKind::RequestRefused, Symbol::STOPPED));
                }
            }
            open.extend(ends.drain(..).map(|end| {
                let is_montage = end.kind == EventKind::MontageInterrupted;
                let playing = montages.iter().find(|own| is_montage && own.id == end.request);
                let clip = playing.map(|own| graph.timeline(own.variant(graph).timeline).name);
                let symbols = Arc::clone(&character.entry.symbols);
                Open { character: id, end, clip: clip.unwrap_or_default(), symbols }
            }));
        }
        Ok(open)
    }

    fn report_changes(&mut self, before: &[Open], after: &[Open]) {
        let requests: FxHashSet<_> =
            after.iter().map(|own| (own.character, own.end.request)).collect();
        // A request that was waiting and now plays has not been refused.
        let has_ended = |own: &&Open| {
            own.end.kind != EventKind::RequestRefused
                || !requests.contains(&(own.character, own.end.request))
        };
        let ended = missing_from(before, after).filter(has_ended);
        self.pending_events.extend(ended.map(|own| own.pending(own.end)));
        let begun =
            missing_from(after, before).filter_map(|own| Some(own.pending(own.beginning()?)));
        let first = self.pending_events.len();
        self.pending_events.extend(begun);
        // A window begins after the montage that it is of.
        self.pending_events[first..].sort_by_key(|own| own.fired.kind == EventKind::WindowBegin);
    }
}

/// Those of `these` that have no counterpart among `others`. Each of those stands for only one.
fn missing_from<'a>(
    these: &'a [Open],
    others: &'a [Open],
) -> impl Iterator<Item = &'a Open> + use<'a> {
    let mut unmatched = FxHashMap::<_, usize>::default();
    others.iter().for_each(|other| *unmatched.entry(other.key()).or_default() += 1);
    these.iter().filter(move |own| match unmatched.get_mut(&own.key()) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    })
}
