//! Reports the running part of a character's graph, with its weights. Traces and debuggers use
//! this, and so does ending the windows and states of a node that stops.

use super::compiled::{Graph, Symbol, Timeline};
use super::cursor::Cursor;
use super::fade::Fade;
use super::marks::end_windows;
use super::montage::MontageInstance;
use super::nodes::{Clock, Layer, NodeId, SampleState, Switch};
use super::state::State;
use super::{EventKind, GraphEvent};

/// Where in the graph something was seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub node: NodeId,
    /// How many nodes enclose the node.
    pub depth: usize,
    /// The index of the enclosing top-level layer.
    pub layer: usize,
    /// The item's own weight, times those of the enclosing layers and branches.
    pub weight: f32,
    pub fading_out: bool,
}

impl Site {
    fn top(node: NodeId) -> Self {
        Self { node, depth: 0, layer: 0, weight: 1.0, fading_out: false }
    }

    pub(super) fn part(self, share: f32) -> Self {
        Self { weight: self.weight * share, ..self }
    }
}

/// Something that is running. A parent is seen before its children.
#[derive(Clone, Copy)]
pub(crate) enum Seen<'a> {
    /// A layer with its own weight, which may be 0.
    Layer(&'a Layer, f32),
    /// A switch's branch by index: one that is fading out, or the current one with a machine's clock.
    Branch(&'a Switch, u16, Option<Fade>, Option<Clock>),
    /// A blend space's position.
    Point([f32; 2]),
    Sample(&'a Timeline, SampleState),
    /// The slot with this index. Its montages are in [`State::montages`].
    Slot(u8),
}

pub(super) struct Visitor<'a, 's> {
    pub graph: &'a Graph,
    pub see: &'s mut dyn FnMut(Site, Seen<'a>),
}

impl Visitor<'_, '_> {
    /// Visits a child of the node at `parent`.
    pub fn child(&mut self, parent: Site, node: NodeId, state: &mut Cursor) {
        self.node(Site { node, depth: parent.depth + 1, ..parent }, state);
    }

    fn node(&mut self, site: Site, state: &mut Cursor) {
        self.graph.node(site.node).visit(self, site, state);
    }
}

pub(crate) fn visit<'a>(graph: &'a Graph, state: State, see: &mut impl FnMut(Site, Seen<'a>)) {
    Visitor { graph, see }.node(Site::top(graph.root), &mut state.split().0);
}

/// Ends every window, state and montage of a character, as when it is despawned.
pub(crate) fn end_all(graph: &Graph, state: State, events: &mut Vec<GraphEvent>) {
    let (mut cursor, montages) = state.split();
    if state.header.started {
        end_node(graph, graph.root, &mut cursor, events);
    }
    for mut instance in montages.iter().copied() {
        match instance.status {
            MontageInstance::PLAYING => {
                instance.end(graph, EventKind::MontageInterrupted, Symbol::EMPTY, events)
            }
            MontageInstance::WAITING => {
                events.push(instance.event(graph, EventKind::RequestRefused, Symbol::STOPPED))
            }
            _ => {}
        }
    }
}

/// Reads past the state of a node that stops running, and ends its windows and states.
pub(super) fn end_node(
    graph: &Graph,
    node: NodeId,
    state: &mut Cursor,
    events: &mut Vec<GraphEvent>,
) {
    let see = &mut |_, seen| match seen {
        Seen::Sample(timeline, sample) => {
            end_windows(timeline, sample.windows, GraphEvent::GONE, events)
        }
        Seen::Branch(switch, state, None, Some(_)) => {
            let name = switch.branches[usize::from(state)].name;
            events.push(GraphEvent::new(EventKind::StateExited, name, switch.name));
        }
        _ => {}
    };
    Visitor { graph, see }.node(Site::top(node), state);
}
