//! Describes a running character by names.

mod procedural;

use glam::Vec3;

use super::saved::{self, Nth, Value};
use crate::blueprint::VariableType;
use crate::blueprint::compiled::{
    Driver, Graph, Layer, NONE, Node, NodeId, Switch, Symbol, Symbols, Takes, Weight,
};
use crate::crowd::Library;
use crate::crowd::block::Block;
use crate::graph::tape::{self, Clock, Head, Player, Point, Reader};
use crate::graph::{Command, Echo, Fade, Pace, Play, State};

pub(super) fn capture<'a>(
    library: &'a Library,
    block: &Block,
    seat: usize,
) -> saved::Character<'a> {
    let graph = &library.entries[block.kind].graph;
    let names = Names { graph, symbols: &library.symbols };
    let character = block.character(library, seat);
    let (state, placement) = (character.state, character.placement());
    let (header, (mut records, plays)) = (state.header, state.split());
    let (mut requests, mut stops) = (Vec::new(), Vec::new());
    for (_, command) in block.inbox.iter().filter(|letter| usize::from(letter.0) == seat) {
        match command {
            Command::Play(play) => requests.push(names.play(play)),
            Command::Stop(montage) => stops.push(names.montage(*montage)),
        }
    }
    let stances = graph.linking.as_ref().map_or(&[][..], |linking| &linking.stances);
    let automatic = flagged(&graph.automatic, header.conditions);
    let paced = flagged(graph.slots.iter().enumerate(), header.paced_slots);
    saved::Character {
        placement: saved::Placement {
            position: placement.position,
            rotation: placement.rotation.to_array(),
            scale: placement.scale,
        },
        shade: character.seat.tint.map(|channel| !channel),
        seed: header.seed,
        steps: header.steps,
        started: header.started,
        variant: names.of(character.variant().name),
        profile: graph.profiles.get(usize::from(header.profile)).map(|&name| names.of(name)),
        stance: stances.get(usize::from(header.stance)).map(|&name| names.of(name)),
        pace: (header.pace.left > 0.0).then(|| pace(header.pace)),
        idle_left: (header.idle_left >= 0.0).then_some(header.idle_left),
        last_fidget: (header.last_fidget != NONE).then(|| names.clip(header.last_fidget)),
        variables: variables(graph, state),
        curves: curves(graph, state.words),
        tags: flagged(&graph.vocabulary.held_tags, header.state_tags).map(String::as_str).collect(),
        endings: flagged(&graph.vocabulary.endings, header.endings)
            .map(|(montage, interrupted)| (montage.as_str(), *interrupted))
            .collect(),
        conditions: automatic.map(|automatic| names.montage(automatic.montage).0).collect(),
        slot_paces: paced
            .map(|(i, slot)| {
                (names.of(slot.name), pace(tape::read(state.words, graph.pace_word(i))))
            })
            .collect(),
        echoes: names.echoes(state.words),
        root: names.node(graph.root, &mut records),
        plays: plays.iter().copied().map(|play| names.play(&play)).collect(),
        requests,
        stops,
        procedural: names.procedural(state.words, character.offsets.map(|own| &**own)),
    }
}

/// The items whose bits are set.
fn flagged<T>(items: impl IntoIterator<Item = T>, bits: u64) -> impl Iterator<Item = T> {
    let numbered = items.into_iter().zip(0..u64::BITS - bits.leading_zeros());
    numbered.filter(move |(_, bit)| bits >> bit & 1 != 0).map(|(item, _)| item)
}

fn pace(Pace { scale, left }: Pace) -> saved::Pace {
    saved::Pace { scale, left }
}

fn fade(fade: Fade) -> saved::Fade {
    let Fade { from, elapsed, duration, .. } = fade;
    saved::Fade { from, elapsed, duration, curve: fade.curve() }
}

fn variables<'a>(graph: &'a Graph, state: State) -> Vec<(&'a str, Value<'a>)> {
    let all = graph.vocabulary.variables.iter().map(|(name, variable)| {
        let (words, at) = (state.words, usize::from(variable.at));
        let value = match variable.info.ty {
            VariableType::Float => Value::Float(tape::read(words, at)),
            VariableType::Int => Value::Int(tape::read(words, at)),
            VariableType::Bool => Value::Bool(words[at] != 0),
            VariableType::Vector => Value::Vector(tape::read::<Vec3>(words, at)),
            VariableType::Tag => Value::Tag(&variable.info.tags[words[at] as usize]),
            VariableType::Trigger => Value::Trigger(state.header.triggers >> at & 1 != 0),
        };
        (name.as_str(), value)
    });
    all.collect()
}

fn curves<'a>(graph: &'a Graph, words: &[u32]) -> Vec<(&'a str, f32)> {
    let values = graph.vocabulary.curves.iter().zip(&words[graph.vocabulary.curve_word(0)..]);
    let in_use = values.filter(|(_, bits)| **bits != 0);
    in_use.map(|(name, &bits)| (name.as_str(), f32::from_bits(bits))).collect()
}

/// Turns one graph's indices into names.
struct Names<'a> {
    graph: &'a Graph,
    symbols: &'a Symbols,
}

impl<'a> Names<'a> {
    fn of(&self, symbol: Symbol) -> &'a str {
        self.symbols.name(symbol)
    }

    fn nth(&self, names: impl Iterator<Item = Symbol> + Clone, index: usize) -> Nth<'a> {
        saved::nth(names, index).map_or(("", 0), |(name, earlier)| (self.of(name), earlier))
    }

    fn clip(&self, timeline: u16) -> &'a str {
        self.of(self.graph.timeline(timeline).name)
    }

    fn montage(&self, index: u16) -> Nth<'a> {
        self.nth(self.graph.montages.iter().map(|montage| montage.name), index.into())
    }

    fn take(&self, takes: &Takes, index: usize) -> Nth<'a> {
        self.nth(takes.all.iter().map(|take| self.graph.timeline(take.timeline).name), index)
    }

    fn echoes(&self, words: &[u32]) -> Vec<saved::Echo<'a>> {
        let echo = |(index, &group): (usize, &Symbol)| {
            let Echo { time, timeline, live } = tape::read(words, self.graph.echo_word(index));
            (live != 0).then(|| saved::Echo {
                group: self.of(group),
                clip: self.clip(timeline),
                time,
            })
        };
        self.graph.sync_groups.iter().enumerate().filter_map(echo).collect()
    }

    fn node(&self, id: NodeId, records: &mut Reader) -> saved::Node<'a> {
        let player = |takes, Player { time, windows, take, visible, .. }| {
            self.player(takes, take.into(), time, windows, visible)
        };
        let running = match self.graph.node(id) {
            Node::Empty | Node::Slot(_) => None,
            Node::Clip(node) => {
                records.take().map(|own| saved::Node::Clip(player(&node.takes, own)))
            }
            Node::Space(node) => records.take().map(|Point { at, players }| {
                let players =
                    records.take_all(players as usize).iter().map(|&own| player(&node.takes, own));
                saved::Node::Space(saved::Space { at, players: players.collect() })
            }),
            Node::Switch(switch) => records.take().map(|head| self.switch(switch, head, records)),
            Node::Layers(layers) => Some(self.layers(layers, records)),
        };
        running.unwrap_or(saved::Node::Still)
    }

    fn player(
        &self,
        takes: &Takes,
        take: usize,
        time: f64,
        open: u16,
        visible: u8,
    ) -> saved::Player<'a> {
        let windows = &self.graph.timeline(takes.all[take].timeline).windows;
        let names = windows.iter().map(|window| window.name);
        let open = flagged(0.., open.into()).map(|index| self.nth(names.clone(), index));
        saved::Player {
            clip: self.take(takes, take),
            time,
            hidden: visible == 0,
            windows: open.collect(),
        }
    }

    fn switch(&self, switch: &Switch, head: Head, records: &mut Reader) -> saved::Node<'a> {
        let clock = matches!(switch.driver, Driver::Machine(_)).then(|| records.take()).flatten();
        let branch = |index: u16, records: &mut Reader| saved::Branch {
            name: self.nth(switch.branches.iter().map(|branch| branch.name), index.into()),
            node: self.node(switch.branches[usize::from(index)].node, records),
        };
        let fades = records.take_fades(head.fades);
        saved::Node::Switch(Box::new(saved::Switch {
            name: self.of(switch.name),
            clock: clock.map(|Clock { state_time, time_left }| saved::Clock {
                state_time,
                time_left: (time_left < f32::MAX).then_some(time_left),
            }),
            leaving: fades
                .map(|(own, mut records)| (fade(own), branch(own.branch, &mut records)))
                .collect(),
            current: branch(head.branch, records),
        }))
    }

    fn layers(&self, layers: &[Layer], records: &mut Reader) -> saved::Node<'a> {
        let running = layers.iter().enumerate().filter_map(|(index, layer)| {
            let weight = records.take_weight(layer);
            let node =
                if weight > 0.0 { self.node(layer.node, records) } else { saved::Node::Still };
            let weight = matches!(layer.weight, Weight::Driven { .. }).then_some(weight);
            (weight.is_some() || !matches!(node, saved::Node::Still)).then(|| {
                let name = self.nth(layers.iter().map(|layer| layer.name), index);
                saved::Layer { name, weight, node }
            })
        });
        saved::Node::Layers(running.collect())
    }

    fn play(&self, play: &Play) -> saved::Play<'a> {
        let (graph, takes) = (self.graph, &play.montage(self.graph).takes);
        let is_waiting = play.status == Play::WAITING;
        let mut variables = graph.vocabulary.variables.values();
        let during =
            variables.find(|flag| flag.at == play.during && flag.info.ty == VariableType::Bool);
        saved::Play {
            id: play.id,
            cause: play.cause,
            montage: self.montage(play.montage),
            slot: self.of(graph.slots[usize::from(play.slot)].name),
            mask: graph.mask(play.mask).map(|mask| self.of(mask.name)),
            during: during.map(|flag| flag.info.name.as_str()),
            priority: play.priority,
            root_motion: play.root_motion(),
            weight: play.weight,
            speed: play.speed,
            repeat: play.repeat,
            blend_in: (play.blend_in >= 0.0).then_some(play.blend_in),
            blend_out: (play.blend_out >= 0.0).then_some(play.blend_out),
            left: play.left.is_finite().then_some(play.left),
            start: if is_waiting { play.time as f32 } else { 0.0 },
            picked: (is_waiting && play.take != NONE).then(|| self.take(takes, play.take.into())),
            progress: (!is_waiting).then(|| saved::Progress {
                player: self.player(takes, play.take.into(), play.time, play.windows, play.visible),
                age: play.age,
                shown: play.shown,
                leaving: (play.status == Play::LEAVING).then(|| fade(play.fade)),
            }),
        }
    }
}
