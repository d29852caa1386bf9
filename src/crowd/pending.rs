//! Events that happen between updates, which the next update reports.

use std::sync::Arc;

use super::CharacterId;
use crate::graph::GraphEvent;
use crate::graph::compiled::Symbols;

/// An event from a despawn, a restore or a reload. It carries its names, since its kind may be
/// removed before it is reported.
#[derive(Clone, Debug)]
pub(super) struct PendingEvent {
    pub character: CharacterId,
    pub fired: GraphEvent,
    pub symbols: Arc<Symbols>,
}

impl PendingEvent {
    /// The events of one kind, whose names are `symbols`.
    pub fn all(
        symbols: &Arc<Symbols>,
        events: impl IntoIterator<Item = (CharacterId, GraphEvent)>,
    ) -> impl Iterator<Item = Self> {
        let pending = |(character, fired)| Self { character, fired, symbols: Arc::clone(symbols) };
        events.into_iter().map(pending)
    }
}
