//! Where in the blueprint each item of the editor is, as the compiler's messages say it.

use super::edit_context::{Item, Page, Place};
use super::forms::ClipPart;
use super::inherited;
use super::marks::Track;
use super::mistakes::is_within;
use super::references::{TOP, Table};
use super::tables::Section;
use crate::blueprint::{Blueprint, Node};
use crate::inspector::document::Step;

/// The path to the values that an item's form edits.
pub fn path_of(item: &Item, blueprint: &Blueprint) -> Vec<Step> {
    let (keys, index): (&[&str], _) = match item {
        Item::Node(name) if name == TOP => (&["layers"], None),
        Item::Node(name) if name.starts_with('@') => (&["stances"], None),
        Item::Node(name) => (&["nodes", name], None),
        Item::Layer(node, index) if node == TOP => (&["layers"], Some(index)),
        Item::Layer(node, index) => (&["nodes", node, "layers"], Some(index)),
        Item::State(node, name) => {
            (&["nodes", node, table_of_box(blueprint, node, name), name], None)
        }
        Item::Transition(node, index) => (&["nodes", node, "transitions"], Some(index)),
        Item::Sample(node, index) => (&["nodes", node, "samples"], Some(index)),
        Item::Mark(clip, track, index) => (&["clips", clip, track.key()], Some(index)),
        Item::Clip(clip, ClipPart::Whole) => (&["clips", clip], None),
        Item::Clip(clip, ClipPart::Curve(curve) | ClipPart::Key(curve, _)) => {
            (&["clips", clip, "curves", curve], None)
        }
        Item::Step(index) => (&["steps"], Some(index)),
        Item::Entry(table, name) => (&[table.keys(), &[name]].concat(), None),
        Item::Linking => (&["linking"], None),
        Item::IdleBreaks => (&["idle_breaks"], None),
    };
    let mut path = inherited::path_of(keys.iter().copied());
    path.extend(index.copied().map(Step::Index));
    path
}

fn table_of_box(blueprint: &Blueprint, node: &str, name: &str) -> &'static str {
    match blueprint.nodes.get(node) {
        Some(Node::StateMachine(own)) if own.conduits.contains_key(name) => "conduits",
        Some(Node::StateMachine(own)) if own.aliases.contains_key(name) => "aliases",
        _ => "states",
    }
}

/// The same as a place, such as `nodes.brain.transitions[0]`.
pub fn of_item(item: &Item, blueprint: &Blueprint) -> String {
    let steps = path_of(item, blueprint).into_iter().map(|step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Index(index) => format!("[{index}]"),
    });
    steps.collect::<String>().split_off(1)
}

/// The page and the smallest item that hold a place.
pub fn holding(place: &str, blueprint: &Blueprint) -> Option<Place> {
    let pages = [
        (&["event_graph", "variables"][..], Page::EventGraph),
        (&["settings", "root_motion", "extends"], Page::Section(Section::Settings)),
        (&["face"], Page::Section(Section::Face)),
    ];
    let page = pages.into_iter().find(|(keys, _)| keys.iter().any(|key| is_within(place, key)));
    if let Some((_, page)) = page.filter(|_| !is_within(place, "face.expressions")) {
        return Some(Place::at(page));
    }
    let all =
        items(blueprint).into_iter().map(|(page, item)| (of_item(&item, blueprint), page, item));
    let (_, page, item) =
        all.filter(|own| is_within(place, &own.0)).max_by_key(|own| own.0.len())?;
    let mut found = match page {
        Page::Node(_) => Place::default(),
        _ => Place::at(page.clone()),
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
    items.extend(
        (0..blueprint.steps.len()).map(|index| (Page::Node(TOP.into()), Item::Step(index))),
    );
    for section in Section::ALL {
        let entries = |&table: &Table| {
            table.names(blueprint).into_iter().map(move |name| Item::Entry(table, name))
        };
        let own =
            section.tables().iter().flat_map(entries).chain(section.single().map(|own| own.0));
        items.extend(own.map(|item| (Page::Section(section), item)));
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
