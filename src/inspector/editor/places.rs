//! Where in the blueprint each item of the editor is, as the compiler's messages say it.

use super::edit_context::{Item, Page, Place};
use super::forms::ClipPart;
use super::marks::Track;
use super::mistakes::is_within;
use super::references::TOP;
use crate::blueprint::{Blueprint, Node};

/// The place of the values that an item's form edits.
pub fn of_item(item: &Item, blueprint: &Blueprint) -> String {
    match item {
        Item::Node(name) if name == TOP => "layers".into(),
        Item::Node(name) if name.starts_with('@') => "stances".into(),
        Item::Node(name) => format!("nodes.{name}"),
        Item::Layer(node, index) if node == TOP => format!("layers[{index}]"),
        Item::Layer(node, index) => format!("nodes.{node}.layers[{index}]"),
        Item::State(node, name) => {
            let table = match blueprint.nodes.get(node) {
                Some(Node::StateMachine(own)) if own.conduits.contains_key(name) => "conduits",
                Some(Node::StateMachine(own)) if own.aliases.contains_key(name) => "aliases",
                _ => "states",
            };
            format!("nodes.{node}.{table}.{name}")
        }
        Item::Transition(node, index) => format!("nodes.{node}.transitions[{index}]"),
        Item::Sample(node, index) => format!("nodes.{node}.samples[{index}]"),
        Item::Mark(clip, track, index) => format!("clips.{clip}.{}[{index}]", track.key()),
        Item::Clip(clip, ClipPart::Whole) => format!("clips.{clip}"),
        Item::Clip(clip, ClipPart::Curve(curve) | ClipPart::Key(curve, _)) => {
            format!("clips.{clip}.curves.{curve}")
        }
    }
}

/// The page and the smallest item that hold a place.
pub fn holding(place: &str, blueprint: &Blueprint) -> Option<Place> {
    if is_within(place, "event_graph") || is_within(place, "variables") {
        return Some(Place { trail: vec![Page::EventGraph], selected: None });
    }
    let all =
        items(blueprint).into_iter().map(|(page, item)| (of_item(&item, blueprint), page, item));
    let (_, page, item) =
        all.filter(|own| is_within(place, &own.0)).max_by_key(|own| own.0.len())?;
    let mut found = match page {
        Page::Node(_) => Place::default(),
        _ => Place { trail: vec![page.clone()], selected: None },
    };
    found.open(page);
    found.selected = Some(item);
    Some(found)
}

/// Every item, with the page that shows it.
fn items(blueprint: &Blueprint) -> Vec<(Page, Item)> {
    let top = (0..blueprint.layers.len())
        .map(|index| (Page::Node(TOP.into()), Item::Layer(TOP.into(), index)));
    let mut items: Vec<_> = top.collect();
    for (name, node) in &blueprint.nodes {
        let numbered = |count, item: fn(String, usize) -> Item| {
            (0..count).map(move |index| item(name.clone(), index))
        };
        let mut own = vec![Item::Node(name.clone())];
        match node {
            Node::Layers(stack) => own.extend(numbered(stack.layers.len(), Item::Layer)),
            Node::BlendSpace(space) => own.extend(numbered(space.samples.len(), Item::Sample)),
            Node::StateMachine(machine) => {
                let boxes = machine
                    .states
                    .keys()
                    .chain(machine.conduits.keys())
                    .chain(machine.aliases.keys());
                own.extend(boxes.map(|state| Item::State(name.clone(), state.clone())));
                own.extend(numbered(machine.transitions.len(), Item::Transition));
            }
            _ => {}
        }
        items.extend(own.into_iter().map(|item| (Page::Node(name.clone()), item)));
    }
    for (name, clip) in &blueprint.clips {
        let parts = clip.curves.keys().cloned().map(ClipPart::Curve).chain([ClipPart::Whole]);
        let marks = Track::ALL.into_iter().flat_map(|track| {
            (0..track.spans(clip).len()).map(move |index| Item::Mark(name.clone(), track, index))
        });
        let own = parts.map(|part| Item::Clip(name.clone(), part)).chain(marks);
        items.extend(own.map(|item| (Page::Clips(Some(name.clone())), item)));
    }
    items
}
