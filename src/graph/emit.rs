//! Turns a character's state into a pose program. It reads no variable and changes nothing.
//!
//! A node that lets the pose below show through, such as a montage that is fading in, pushes only
//! its own pose and says how opaque that is. The pose below is copied only for a state or montage
//! with a mask of its own. Whatever is not visible pushes nothing.

use super::montages::Play;
use super::state::State;
use super::tape::{Clock, Head, Player, Point, Reader};
use crate::asset::ClipId;
use crate::blueprint::compiled::{Driver, Graph, Layer, Mask, Node, NodeId, Switch, Take, Takes};
use crate::program::{Blend, BlendMode, ProgramBuilder, Sample};

/// A stack of poses, or of anything else that blends with their weights.
pub(crate) trait Stack {
    fn depth(&self) -> usize;
    fn push_below(&mut self, below: Below);
    fn sample<const N: usize>(&mut self, samples: [Sample; N]);
    fn blend(&mut self, blend: Blend);
}

/// What shows where a node does not.
#[derive(Clone, Copy)]
pub(crate) enum Below {
    Rest,
    /// Nothing is added.
    Identity,
    /// The pose at this place of the stack.
    Pose(usize),
}

impl Stack for ProgramBuilder<'_> {
    #[inline]
    fn depth(&self) -> usize {
        self.depth()
    }

    fn push_below(&mut self, below: Below) {
        match below {
            Below::Rest => self.rest(),
            Below::Identity => self.identity(),
            Below::Pose(index) => self.copy(index),
        }
    }

    #[inline(always)]
    fn sample<const N: usize>(&mut self, samples: [Sample; N]) {
        self.sample_unchecked(samples);
    }

    #[inline(always)]
    fn blend(&mut self, blend: Blend) {
        self.blend_unchecked(blend);
    }
}

/// Pushes the character's composed pose. Procedural steps can follow it.
#[inline]
pub(crate) fn emit(graph: &Graph, state: State, stack: &mut impl Stack) {
    let (mut records, plays) = state.split();
    let visible = plays.iter().filter(|play| play.visible != 0);
    let busy_slots = visible.fold(0, |slots, play| slots | 1 << play.slot);
    let mut emitter = Emitter { graph, plays, busy_slots, stack };
    let opacity = emitter.node(graph.root, &mut records, Below::Rest);
    emitter.make_opaque(opacity, Below::Rest);
}

/// Clips and timelines are added together, so they are numbered alike.
fn clip_of(take: &Take) -> ClipId {
    ClipId(take.timeline)
}

/// How much of a pushed pose shows over the one below. With none, nothing was pushed.
type Opacity = Option<f32>;

struct Emitter<'a, S> {
    graph: &'a Graph,
    plays: &'a [Play],
    /// The slots that have a visible montage, by bit.
    busy_slots: u64,
    stack: &'a mut S,
}

impl<S: Stack> Emitter<'_, S> {
    #[inline(always)]
    fn node(&mut self, id: NodeId, records: &mut Reader, below: Below) -> Opacity {
        match self.graph.node(id) {
            Node::Empty => None,
            Node::Clip(node) => self.players(&node.takes, records.take_all(records.0.len().min(1))),
            Node::Space(node) => {
                let count = records.take::<Point>()?.players;
                self.players(&node.takes, records.take_all(count as usize))
            }
            Node::Switch(switch) => self.switch(switch, records, below),
            Node::Layers(layers) => self.layers(layers, records, below),
            Node::Slot(slot) => self.slot(*slot, below),
        }
    }

    #[inline(never)]
    fn players(&mut self, takes: &Takes, players: &[Player]) -> Opacity {
        let sample = |player: &Player| {
            let clip = clip_of(&takes.all[usize::from(player.take)]);
            Sample { clip, time: player.time as f32, weight: player.weight }
        };
        match players {
            // A node's players are all visible, or all hidden.
            [] | [Player { visible: 0, .. }, ..] => return None,
            [only] => self.stack.sample([sample(only)]),
            [first, second] => self.stack.sample([sample(first), sample(second)]),
            [first, second, third, ..] => {
                self.stack.sample([sample(first), sample(second), sample(third)])
            }
        }
        Some(1.0)
    }

    #[inline(never)]
    fn switch(&mut self, switch: &Switch, records: &mut Reader, below: Below) -> Opacity {
        let head = records.take::<Head>()?;
        if matches!(switch.driver, Driver::Machine(_)) {
            records.take::<Clock>();
        }
        let current = &switch.branches[usize::from(head.branch)];
        match (head.fades, &current.mask) {
            (0, None) => self.node(current.node, records, below),
            _ => self.crossfade(switch, head, records, below),
        }
    }

    #[inline(never)]
    fn crossfade(
        &mut self,
        switch: &Switch,
        head: Head,
        records: &mut Reader,
        below: Below,
    ) -> Opacity {
        let (mut mix, mut left) = (None, 1.0_f32);
        let mut add = |index: u16, share: f32, records: &mut Reader| {
            let branch = &switch.branches[usize::from(index)];
            let own = self.masked(branch.mask.as_ref(), below, |emitter| {
                emitter.node(branch.node, records, below)
            });
            mix = self.mixed(mix, own.map(|opacity| opacity * share));
        };
        for (fade, mut records) in records.take_fades(head.fades) {
            add(fade.branch, fade.weight(), &mut records);
            left -= fade.weight();
        }
        add(head.branch, left.max(0.0), records);
        mix
    }

    #[inline(never)]
    fn slot(&mut self, slot: u8, below: Below) -> Opacity {
        let mut mix = None;
        for play in self.plays.iter().filter(|play| play.slot == slot && play.visible != 0) {
            let clip = clip_of(play.take(self.graph));
            self.masked(self.graph.mask(play.mask), below, |emitter| {
                emitter.stack.sample([Sample { clip, time: play.time as f32, weight: 1.0 }]);
                Some(1.0)
            });
            mix = self.mixed(mix, Some(play.shown));
        }
        mix.map(|total| total.min(1.0))
    }

    #[inline(never)]
    fn layers(&mut self, layers: &[Layer], records: &mut Reader, below: Below) -> Opacity {
        let mut base = None;
        let busy_slots = self.busy_slots;
        for layer in layers.iter().filter(|layer| !layer.is_dormant(busy_slots)) {
            let weight = records.take_weight(layer);
            if weight <= 0.0 || layer.slot & !busy_slots != 0 {
                continue;
            }
            if base.is_none() && layer.is_plain() {
                base = self.node(layer.node, records, below).map(|opacity| opacity * weight);
                continue;
            }
            self.make_opaque(base.replace(1.0), below);
            let under = match layer.mode {
                BlendMode::Override => Below::Pose(self.stack.depth() - 1),
                BlendMode::Additive => Below::Identity,
            };
            if let Some(opacity) = self.node(layer.node, records, under) {
                let mask = layer.mask.map(|mask| mask.id);
                self.stack.blend(Blend {
                    mode: layer.mode,
                    space: layer.space,
                    mask,
                    weight: weight * opacity,
                });
            }
        }
        base
    }

    /// Emits `pose`, over a copy of what is below if it has a mask.
    #[inline]
    fn masked(
        &mut self,
        mask: Option<&Mask>,
        below: Below,
        pose: impl FnOnce(&mut Self) -> Opacity,
    ) -> Opacity {
        let Some(mask) = mask else { return pose(self) };
        self.stack.push_below(below);
        if let Some(weight) = pose(self) {
            self.stack.blend(Blend { mask: Some(mask.id), weight, ..Blend::default() });
        }
        Some(1.0)
    }

    /// Blends a part that was just pushed into the mix under it.
    #[inline]
    fn mixed(&mut self, mix: Opacity, part: Opacity) -> Opacity {
        let (Some(before), Some(part)) = (mix, part) else { return mix.or(part) };
        let weight = if part > 0.0 { part / (before + part) } else { 0.0 };
        self.stack.blend(Blend { weight, ..Blend::default() });
        Some(before + part)
    }

    /// Leaves a pose on top that has what is below wherever it showed through.
    #[inline]
    fn make_opaque(&mut self, opacity: Opacity, below: Below) {
        match opacity {
            None => self.stack.push_below(below),
            Some(opacity) if opacity < 1.0 - 1e-6 => {
                self.stack.push_below(below);
                self.stack.blend(Blend { weight: 1.0 - opacity, ..Blend::default() });
            }
            Some(_) => {}
        }
    }
}
