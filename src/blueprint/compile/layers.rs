//! Stacks of layers, and the slots that they place in the graph.

use super::Compiler;
use super::nodes::{Context, EMPTY};
use crate::asset::Space;
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, LayerBlend, LayerSpace, Number};
use crate::graph::compiled::Slot;
use crate::graph::expression::Expr;
use crate::graph::nodes::{Layer, Node, NodeId, SlotNode, Weight};
use crate::limits;
use crate::program::BlendMode;

/// A slot that some layer has.
pub(super) struct PlacedSlot {
    pub name: String,
    pub additive: Option<Space>,
}

impl Compiler<'_> {
    pub(super) fn layers(
        &mut self,
        place: &str,
        layers: &[format::Layer],
        context: Context,
    ) -> Node {
        self.report.within(&child(place, "layers"), "layers", layers.len(), limits::LAYERS);
        let layers = layers.iter().take(limits::LAYERS).enumerate();
        Node::Layers(
            layers
                .map(|(i, layer)| self.layer(&item(place, "layers", i), layer, context))
                .collect(),
        )
    }

    pub(super) fn layer(&mut self, place: &str, layer: &format::Layer, context: Context) -> Layer {
        let space = match layer.space {
            LayerSpace::Local => Space::Local,
            LayerSpace::Mesh => Space::Mesh,
        };
        let (mode, context) = match layer.blend {
            LayerBlend::Override => (BlendMode::Override, context),
            LayerBlend::Additive => {
                (BlendMode::Additive, Context { additive: Some(space), ..context })
            }
        };
        let (node, slot) = match (&layer.pose, &layer.slot) {
            (Some(pose), None) => (self.pose(&child(place, "pose"), pose, context), 0),
            (None, Some(slot)) => self.place_slot(&child(place, "slot"), slot, context),
            _ => {
                self.report.error(
                    place,
                    "a layer needs a `pose` or a `slot`",
                    "give it one, not both",
                );
                (EMPTY, 0)
            }
        };
        let name = layer.name.as_ref().or(layer.pose.as_ref()).or(layer.slot.as_ref());
        let weight = self.layer_weight(place, layer);
        Layer {
            name: self.symbols.intern(name.map_or("", String::as_str)),
            stateless_slot: if matches!(weight, Weight::Fixed(_)) { slot } else { 0 },
            weight,
            mask: self.mask(place, layer.mask.as_ref()),
            node,
            slot,
            mode,
            space,
        }
    }

    fn layer_weight(&mut self, place: &str, layer: &format::Layer) -> Weight {
        let fade = self.report.not_negative(&child(place, "fade"), layer.fade);
        let place = child(place, "weight");
        match &layer.weight {
            Number::Constant(weight) => Weight::Fixed(self.report.unit(&place, *weight)),
            driven => Weight::Driven { target: self.weight(&place, driven).into(), fade },
        }
    }

    /// The slot's node and its bit.
    fn place_slot(&mut self, place: &str, name: &str, context: Context) -> (NodeId, u64) {
        let known = self.slots.iter().position(|slot| slot.name == name);
        let index = known.unwrap_or(self.slots.len());
        if context.is_unused || !self.report.within(place, "slots", index + 1, limits::SIGNALS) {
            return (EMPTY, 0);
        }
        if known.is_none() {
            self.slots.push(PlacedSlot { name: name.to_owned(), additive: context.additive });
        } else if self.slots[index].additive != context.additive {
            let cause = format!("the slot `{name}` is also on a layer of another blend or space");
            self.report.error(place, cause, "give this one a name of its own");
        }
        (self.add_node(place, name, Node::Slot(SlotNode(index as u8)), context), 1 << index)
    }

    /// The slots of the whole graph, with their options.
    pub(super) fn slots(&mut self) -> Vec<Slot> {
        let options = &self.blueprint.slots;
        let names: Vec<String> = self.slots.iter().map(|slot| slot.name.clone()).collect();
        for name in options.keys() {
            self.report.find(&child("slots", name), "slot", name, &names);
        }
        let group_of = |name: &String| {
            options.get(name).and_then(|slot| slot.group.as_ref()).unwrap_or(name).clone()
        };
        let groups: Vec<String> = names.iter().map(group_of).collect();
        let slot = |(index, name): (usize, &String)| {
            let first = groups.iter().position(|group| *group == groups[index]).unwrap_or(index);
            let additive = self.slots[index].additive;
            if additive.is_some() != self.slots[first].additive.is_some() {
                let (adds, covers) =
                    if additive.is_some() { (index, first) } else { (first, index) };
                let (adds, covers) = (&names[adds], &names[covers]);
                let cause = format!(
                    "the additive slot `{adds}` is grouped with the override slot `{covers}`"
                );
                let at = if options.contains_key(adds) { adds } else { covers };
                let mend = "give it a group of its own, or its montages will cut the other's short";
                self.report.error(&child(&child("slots", at), "group"), cause, mend);
            }
            let place = child(&child("slots", name), "time_scale");
            let scale = options
                .get(name)
                .map_or(Expr::TRUE, |slot| self.number(&place, &slot.time_scale))
                .into();
            Slot {
                name: self.symbols.intern(name),
                group: first as u8,
                additive,
                time_scale: scale,
            }
        };
        names.iter().enumerate().map(slot).collect()
    }
}
