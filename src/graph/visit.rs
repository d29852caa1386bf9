//! Shows the running part of a character's graph, with its weights, to whoever wants to know.

use super::fade::Fade;
use super::marks::end_windows;
use super::montages::Play;
use super::state::State;
use super::tape::{Clock, Head, Player, Point, Reader};
use super::{EventKind, Fired};
use crate::blueprint::compiled::{
    Driver, Graph, Layer, Node, NodeId, Switch, Symbol, Takes, Timeline,
};

/// Where in the graph something was seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub node: NodeId,
    /// How many nodes it is inside.
    pub depth: usize,
    /// The index of the top-level layer that it is in.
    pub layer: usize,
    /// The product of the weights of the layers and branches that it is in, and its own.
    pub weight: f32,
    pub fading_out: bool,
}

/// Something running. Each is seen before whatever is inside it.
#[derive(Clone, Copy)]
pub(crate) enum Seen<'a> {
    /// A layer with its own weight, which may be 0.
    Layer(&'a Layer, f32),
    /// A switch's branch by index: one that is fading out, or the current one with a machine's clock.
    Branch(&'a Switch, u16, Option<Fade>, Option<Clock>),
    /// A blend space's position.
    Point([f32; 2]),
    Player(&'a Timeline, Player),
    /// The slot with this index, whose montages are not on this part of the tape.
    Slot(u8),
}

pub(crate) fn visit<'a>(graph: &'a Graph, state: State, see: &mut impl FnMut(Site, Seen<'a>)) {
    Visitor { graph, see }.node(Site::top(graph.root), &mut state.split().0);
}

/// Ends everything that a character has begun, as when it is despawned.
pub(crate) fn end_all(graph: &Graph, state: State, events: &mut Vec<Fired>) {
    let (mut records, plays) = state.split();
    if state.header.started {
        end_node(graph, graph.root, &mut records, events);
    }
    for mut play in plays.iter().copied() {
        match play.status {
            Play::PLAYING => play.end(graph, EventKind::MontageInterrupted, Symbol::EMPTY, events),
            Play::WAITING => {
                events.push(play.event(graph, EventKind::RequestRefused, Symbol::STOPPED))
            }
            _ => {}
        }
    }
}

/// Reads past a node's records, if it has any, and ends its windows and states.
pub(super) fn end_node(graph: &Graph, node: NodeId, records: &mut Reader, events: &mut Vec<Fired>) {
    let see = &mut |_, seen| match seen {
        Seen::Player(timeline, player) => {
            end_windows(timeline, player.windows, Fired::GONE, events)
        }
        Seen::Branch(switch, state, None, Some(_)) => {
            events.push(Fired::new(
                EventKind::StateExited,
                switch.branches[usize::from(state)].name,
                switch.name,
            ));
        }
        _ => {}
    };
    Visitor { graph, see }.node(Site::top(node), records);
}

impl Site {
    fn top(node: NodeId) -> Self {
        Self { node, depth: 0, layer: 0, weight: 1.0, fading_out: false }
    }

    fn part(self, share: f32) -> Self {
        Self { weight: self.weight * share, ..self }
    }

    fn inside(self, node: NodeId) -> Self {
        Self { node, depth: self.depth + 1, ..self }
    }
}

struct Visitor<'a, 's, F> {
    graph: &'a Graph,
    see: &'s mut F,
}

impl<'a, F: FnMut(Site, Seen<'a>)> Visitor<'a, '_, F> {
    fn node(&mut self, site: Site, records: &mut Reader) {
        match self.graph.node(site.node) {
            Node::Empty => {}
            Node::Clip(node) => self.players(site, &node.takes, records, 1),
            Node::Space(node) => {
                let Some(Point { at, players }) = records.take() else { return };
                (self.see)(site, Seen::Point(at));
                self.players(site, &node.takes, records, players);
            }
            Node::Switch(switch) => self.switch(site, switch, records),
            Node::Layers(layers) => self.layers(site, layers, records),
            Node::Slot(slot) => (self.see)(site, Seen::Slot(*slot)),
        }
    }

    fn players(&mut self, site: Site, takes: &Takes, records: &mut Reader, count: u32) {
        for player in (0..count).map_while(|_| records.take::<Player>()) {
            let timeline = self.graph.timeline(takes.all[usize::from(player.take)].timeline);
            (self.see)(site.part(player.weight), Seen::Player(timeline, player));
        }
    }

    fn switch(&mut self, site: Site, switch: &'a Switch, records: &mut Reader) {
        let Some(head) = records.take::<Head>() else { return };
        let clock = matches!(switch.driver, Driver::Machine(_)).then(|| records.take()).flatten();
        let mut branch = |site: Site, index: u16, fade, clock, records: &mut Reader| {
            (self.see)(site, Seen::Branch(switch, index, fade, clock));
            self.node(site.inside(switch.branches[usize::from(index)].node), records);
        };
        let mut left = 1.0_f32;
        for (fade, mut records) in records.take_fades(head.fades) {
            let site = Site { fading_out: true, ..site.part(fade.weight()) };
            branch(site, fade.branch, Some(fade), None, &mut records);
            left -= fade.weight();
        }
        branch(site.part(left.max(0.0)), head.branch, None, clock, records);
    }

    fn layers(&mut self, site: Site, layers: &'a [Layer], records: &mut Reader) {
        for (index, layer) in layers.iter().enumerate() {
            let weight = records.take_weight(layer);
            let site = Site {
                layer: if site.depth == 0 { index } else { site.layer },
                ..site.part(weight)
            };
            (self.see)(site, Seen::Layer(layer, weight));
            if weight > 0.0 {
                self.node(site.inside(layer.node), records);
            }
        }
    }
}
