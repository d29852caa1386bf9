//! Writes the records of the nodes that were running, and ends those that are no more.

use super::super::saved::{self, Nth};
use super::{Fit, Fitted};
use crate::EventKind;
use crate::blueprint::compiled::{
    Chooser, Driver, Layer, Node, NodeId, SpaceNode, Switch, Symbol, Take, Takes, Weight,
};
use crate::graph::tape::{self, Clock, Head, Player, Point};
use crate::graph::{Fade, Fired, State, same_place};

impl Fit<'_> {
    pub(super) fn node(&mut self, id: NodeId, saved: &saved::Node) {
        let resumed = match (self.graph.node(id), saved) {
            (Node::Empty | Node::Slot(_), saved::Node::Still) => Some(()),
            (_, saved::Node::Still) => None,
            (Node::Clip(node), saved::Node::Clip(player)) => self.clip(&node.takes, player),
            (Node::Space(node), saved::Node::Space(space)) => self.space(node, space),
            (Node::Switch(switch), saved::Node::Switch(saved)) => self.switch(switch, saved),
            (Node::Layers(layers), saved::Node::Layers(saved)) => {
                return self.layers(layers, saved);
            }
            _ => {
                let name = self.symbols.name(self.graph.node_names[usize::from(id)]);
                self.misfit("node of the saved type in the place of", name);
                None
            }
        };
        if resumed.is_none() {
            self.end_node(saved);
            let Fitted { header, words, tape, placement, events, .. } = &mut self.new;
            self.stepper.start(self.graph, id, State { header, words, tape: &[] }, placement, tape);
            events.append(&mut self.stepper.events);
            self.has_changed = true;
        }
    }

    pub(super) fn take(&self, takes: &Takes, clip: Nth) -> Option<usize> {
        self.find(takes.all.iter().map(|take| self.graph.timeline(take.timeline).name), clip)
    }

    pub(super) fn required_take(&mut self, takes: &Takes, clip: Nth) -> Option<usize> {
        let graph = self.graph;
        let names = takes.all.iter().map(|take| graph.timeline(take.timeline).name);
        self.require("such use of the clip", names, clip)
    }

    /// The time and the open windows of a clip that goes on. `source` is for the windows that end.
    pub(super) fn resume(
        &mut self,
        take: &Take,
        saved: &saved::Player,
        source: Fired,
    ) -> (f64, u16) {
        let timeline = self.graph.timeline(take.timeline);
        let mut open = 0;
        for &window in &saved.windows {
            match self.require("window", timeline.windows.iter().map(|own| own.name), window) {
                Some(index) if open >> index & 1 == 0 => open |= 1 << index,
                _ => self.tell(source, EventKind::WindowEnd, window.0, saved.clip.0),
            }
        }
        (saved.time.min(timeline.duration), open)
    }

    fn player(&mut self, takes: &Takes, take: usize, weight: f32, saved: &saved::Player) -> Player {
        let (time, windows) = self.resume(&takes.all[take], saved, Fired::GONE);
        Player { time, weight, windows, take: take as u8, visible: (!saved.hidden).into() }
    }

    fn clip(&mut self, takes: &Takes, saved: &saved::Player) -> Option<()> {
        let take = self.required_take(takes, saved.clip)?;
        let player = self.player(takes, take, 1.0, saved);
        tape::push(&mut self.new.tape, player);
        Some(())
    }

    /// Its samples may have moved, so their weights are worked out again.
    fn space(&mut self, node: &SpaceNode, saved: &saved::Space) -> Option<()> {
        let (graph, takes) = (self.graph, &node.takes);
        let mut samples = [None; 3];
        for (sample, player) in samples.iter_mut().zip(&saved.players) {
            *sample = self.required_take(takes, player.clip);
        }
        let known = samples.iter().zip(&saved.players);
        let (leader, time) =
            known.clone().find_map(|(sample, own)| Some(((*sample)?, own.time)))?;
        let led = graph.timeline(takes.all[leader].timeline);
        let mix = node.mix_at(saved.at);
        tape::push(&mut self.new.tape, Point { at: saved.at, players: mix.shares().len() as u32 });
        let mut goes_on = [false; 3];
        for &(sample, weight) in mix.shares() {
            let player = match samples.iter().position(|&own| own == Some(sample.into())) {
                Some(index) => {
                    goes_on[index] = true;
                    self.player(takes, sample.into(), weight, &saved.players[index])
                }
                None => {
                    let Take { timeline, looping, .. } = takes.all[usize::from(sample)];
                    let time =
                        same_place(led, time.min(led.duration), graph.timeline(timeline), looping);
                    self.has_changed = true;
                    Player { time, weight, windows: 0, take: sample, visible: 0 }
                }
            };
            tape::push(&mut self.new.tape, player);
        }
        for (player, _) in saved.players.iter().zip(goes_on).filter(|(_, goes_on)| !goes_on) {
            self.end_windows(player, Fired::GONE);
        }
        Some(())
    }

    fn switch(&mut self, switch: &Switch, saved: &saved::Switch) -> Option<()> {
        let is_machine = matches!(switch.driver, Driver::Machine(_));
        if self.symbols.name(switch.name) != saved.name || is_machine != saved.clock.is_some() {
            self.misfit("such use of the node", saved.name);
            return None;
        }
        let mut head = Head { branch: self.branch(switch, saved.current.name)?, fades: 0 };
        let head_at = self.new.tape.len();
        tape::push(&mut self.new.tape, head);
        if let Some(saved::Clock { state_time, time_left }) = saved.clock {
            let time_left = time_left.unwrap_or(Clock::ENTERED.time_left);
            tape::push(&mut self.new.tape, Clock { state_time, time_left });
        }
        for (fade, leaving) in &saved.leaving {
            self.blends += 1;
            let has_room = self.blends <= saved::MOST_BLENDS;
            let Some(branch) = self.branch(switch, leaving.name).filter(|_| has_room) else {
                self.end_node(&leaving.node);
                continue;
            };
            tape::push(&mut self.new.tape, fade.restored(branch));
            let length_at = self.new.tape.len();
            self.new.tape.push(0);
            self.node(switch.branches[usize::from(branch)].node, &leaving.node);
            self.new.tape[length_at] = (self.new.tape.len() - length_at - 1) as u32;
            head.fades += 1;
        }
        tape::write(&mut self.new.tape, head_at, head);
        self.node(switch.branches[usize::from(head.branch)].node, &saved.current.node);
        Some(())
    }

    fn branch(&mut self, switch: &Switch, name: Nth) -> Option<u16> {
        // Stances share branches, and which of them gives a branch its name depends on their order.
        if let (Driver::Choice(Chooser::Stance { branch_of }, _), Some(linking)) =
            (&switch.driver, &self.graph.linking)
        {
            return Some(branch_of[self.require("stance", linking.stances.iter().copied(), name)?]);
        }
        let names = switch.branches.iter().map(|branch| branch.name);
        self.require("state or case", names, name).map(|index| index as u16)
    }

    fn layers(&mut self, layers: &[Layer], saved: &[saved::Layer]) {
        let mut matched = vec![None; layers.len()];
        for own in saved {
            match self.find(layers.iter().map(|layer| layer.name), own.name) {
                Some(index) if matched[index].is_none() => matched[index] = Some(own),
                _ if matches!(own.node, saved::Node::Still) => {}
                _ => {
                    self.misfit("layer", own.name.0);
                    self.end_node(&own.node);
                }
            }
        }
        for (layer, own) in layers.iter().zip(matched) {
            let node = own.map_or(&saved::Node::Still, |own| &own.node);
            match self.weight(layer, own.and_then(|own| own.weight)) > 0.0 {
                true => self.node(layer.node, node),
                false => self.end_node(node),
            }
        }
    }

    fn weight(&mut self, layer: &Layer, saved: Option<f32>) -> f32 {
        let Fitted { header, words, placement, tape, .. } = &mut self.new;
        match &layer.weight {
            Weight::Fixed(weight) => *weight,
            Weight::Driven { target, .. } => {
                let wanted = || target.number(&header.scope(words, placement)).clamp(0.0, 1.0);
                let weight = saved.unwrap_or_else(wanted);
                tape::push(tape, weight);
                weight
            }
        }
    }

    /// Ends the windows and states of a node that stops running.
    fn end_node(&mut self, saved: &saved::Node) {
        match saved {
            saved::Node::Still => return,
            saved::Node::Clip(player) => self.end_windows(player, Fired::GONE),
            saved::Node::Space(space) => {
                space.players.iter().for_each(|player| self.end_windows(player, Fired::GONE));
            }
            saved::Node::Switch(switch) => {
                switch.leaving.iter().for_each(|(_, branch)| self.end_node(&branch.node));
                if switch.clock.is_some() {
                    let source = Fired::new(EventKind::StateExited, Symbol::EMPTY, Symbol::EMPTY);
                    self.tell(source, source.kind, switch.current.name.0, switch.name);
                }
                self.end_node(&switch.current.node);
            }
            saved::Node::Layers(layers) => {
                layers.iter().for_each(|layer| self.end_node(&layer.node))
            }
        }
        self.has_changed = true;
    }

    pub(super) fn end_windows(&mut self, player: &saved::Player, source: Fired) {
        for window in &player.windows {
            self.tell(source, EventKind::WindowEnd, window.0, player.clip.0);
        }
    }

    /// A crowd never forgets a name, so it knows all those of a graph that it has run.
    pub(super) fn tell(&mut self, source: Fired, kind: EventKind, name: &str, detail: &str) {
        let [name, detail] =
            [name, detail].map(|name| self.symbols.find(name).unwrap_or(Symbol::EMPTY));
        self.new.events.push(Fired { kind, name, detail, ..source });
    }
}

impl saved::Fade {
    pub(super) fn restored(&self, branch: u16) -> Fade {
        let mut fade = Fade::new(self.from, self.duration, self.curve, branch);
        fade.elapsed = self.elapsed;
        fade
    }
}
