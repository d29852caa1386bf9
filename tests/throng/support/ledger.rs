//! Checks that whatever an event begins, another ends.

use std::collections::HashMap;

use throng::{CharacterId, Crowd, EventKind, Step};

/// Counts the windows, montages and states that have begun and not yet ended.
#[derive(Default)]
pub struct Ledger(HashMap<(CharacterId, EventKind, String), i32>);

impl Ledger {
    #[track_caller]
    pub fn note(&mut self, step: &Step) {
        use EventKind::*;
        for event in step.events() {
            let (opener, change, detail) = match event.kind {
                WindowBegin | StateEntered => (event.kind, 1, event.detail),
                WindowEnd => (WindowBegin, -1, event.detail),
                StateExited => (StateEntered, -1, event.detail),
                MontageStarted => (MontageStarted, 1, ""),
                MontageEnded | MontageInterrupted => (MontageStarted, -1, ""),
                _ => continue,
            };
            let name = format!("{} {detail} {:?}", event.name, event.request);
            let open = self.0.entry((event.character, opener, name)).or_default();
            *open += change;
            assert!(*open >= 0, "{event:?} ends what never began");
        }
    }

    /// Despawns everyone, after which nothing may be left open.
    #[track_caller]
    pub fn close(mut self, crowd: &mut Crowd) {
        for id in crowd.characters().map(|character| character.id()).collect::<Vec<_>>() {
            crowd.despawn(id).unwrap();
        }
        let mut step = Step::new();
        crowd.update(0.0, &mut step).unwrap();
        self.note(&step);
        assert!(self.0.len() > 5, "too little happened: {:?}", self.0);
        self.0.retain(|_, open| *open != 0);
        assert!(self.0.is_empty(), "these never ended: {:?}", self.0);
    }
}
