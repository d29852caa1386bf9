//! The form of whatever is selected, or else of the open node.

mod clip;
mod entry;
mod layer;
mod machine;
mod montage;
mod node;
mod step;

use egui::{Button, Ui};

use super::edit_context::{EditContext, Item, Page};
use super::fields::{self, row};
use super::marks::Track;
use super::references::{self, TOP, layers_mut, machine_mut};
use super::{inherited, layout, mistakes, places, space, steps};
use crate::blueprint::{Auto, Node, Position};
pub use clip::ClipPart;
pub use montage::first_vector;

pub fn show(ui: &mut Ui, edit_context: &mut EditContext) {
    let open = match edit_context.place.page() {
        Page::Node(name) => Some(Item::Node(name.clone())),
        Page::Clips(Some(clip)) => Some(Item::Clip(clip.clone(), ClipPart::Whole)),
        _ => None,
    };
    let item = edit_context.place.selected.clone().or(open);
    let path = match (&item, edit_context.place.page()) {
        (Some(item), _) => Some(places::path_of(item, edit_context.blueprint)),
        (None, Page::EventGraph) => Some(inherited::path_of(["event_graph"])),
        _ => None,
    };
    if let Some(path) = path.filter(|_| edit_context.inheritance.has_parents()) {
        inherited::summary(ui, edit_context, &path);
    }
    // Each item has fields of its own, so that what is typed into one never lands in another.
    let (checker, place) = (
        edit_context.checker,
        item.as_ref().map(|item| places::of_item(item, edit_context.blueprint)),
    );
    let form = |ui: &mut Ui| match &item {
        Some(Item::Node(name)) => node::show(ui, edit_context, name),
        Some(Item::Layer(node, index)) => layer::show(ui, edit_context, node, *index),
        Some(Item::State(node, name)) => machine::state_box(ui, edit_context, node, name),
        Some(Item::Transition(node, index)) => machine::transition(ui, edit_context, node, *index),
        Some(Item::Sample(node, index)) => sample(ui, edit_context, node, *index),
        Some(Item::Mark(clip, track, index)) => mark(ui, edit_context, clip, *track, *index),
        Some(Item::Clip(name, part)) => clip::show(ui, edit_context, name, part),
        Some(Item::Step(index)) => step::show(ui, edit_context, *index),
        Some(Item::Entry(table, name)) => entry::show(ui, edit_context, *table, name),
        Some(Item::Linking) => Some(entry::linking(ui, edit_context.blueprint)),
        Some(Item::IdleBreaks) => Some(entry::idle_breaks(ui, edit_context)),
        None => None,
    };
    let shown = ui.push_id(format!("{item:?}"), |ui| mistakes::within(ui, checker, place, form));
    match (shown.inner, item) {
        (Some(FormAction::Delete), Some(item)) => delete(edit_context, &item),
        (Some(_), _) => {}
        (None, _) => drop(ui.weak("Click something above to edit it.")),
    }
}

/// What the user asks to do with the item in a form.
enum FormAction {
    Keep,
    Delete,
}

fn title(ui: &mut Ui, title: &str) -> FormAction {
    title_with(ui, title, |_| ())
}

/// `rest` fills the rest of the line.
fn title_with(ui: &mut Ui, title: &str, rest: impl FnOnce(&mut Ui)) -> FormAction {
    let line = |ui: &mut Ui| {
        ui.strong(title);
        let deletes = ui.small_button("Delete").on_hover_text("Del").clicked();
        rest(ui);
        if deletes { FormAction::Delete } else { FormAction::Keep }
    };
    ui.horizontal(line).inner
}

/// The row that moves an item of a list. Gives its new index.
fn order<T>(ui: &mut Ui, list: &mut [T], index: usize) -> Option<usize> {
    let to = row(ui, "Order", |ui| {
        let earlier =
            ui.add_enabled(index > 0, Button::new("Earlier")).clicked().then(|| index - 1);
        let later = ui.add_enabled(index + 1 < list.len(), Button::new("Later")).clicked();
        later.then_some(index + 1).or(earlier)
    })?;
    list.swap(index, to);
    Some(to)
}

pub fn delete(edit_context: &mut EditContext, item: &Item) {
    fn remove<T>(list: Option<&mut Vec<T>>, index: usize, least: usize) {
        if let Some(list) = list.filter(|list| index < list.len() && list.len() > least) {
            list.remove(index);
        }
    }
    let blueprint = &mut *edit_context.blueprint;
    match item {
        Item::Node(name) if blueprint.nodes.contains_key(name) => {
            references::delete_node(blueprint, name)
        }
        Item::Node(_) | Item::Linking | Item::IdleBreaks => {}
        Item::Clip(name, part) => clip::delete(edit_context, name, part),
        Item::Layer(node, index) => remove(layers_mut(blueprint, node), *index, 1),
        Item::State(node, name) => references::delete_stop(blueprint, node, name),
        Item::Step(index) if *index < blueprint.steps.len() => {
            let key = steps::key(steps::name(&blueprint.steps.remove(*index)));
            layout::replace_box(blueprint, TOP, &key, None);
        }
        Item::Step(_) => {}
        Item::Entry(table, name) => table.replace(blueprint, name, None),
        Item::Transition(node, index) => {
            remove(machine_mut(blueprint, node).map(|it| &mut it.transitions), *index, 0)
        }
        Item::Sample(node, index) => {
            if let Some(Node::BlendSpace(space)) = blueprint.nodes.get_mut(node) {
                remove(Some(&mut space.samples), *index, 1);
            }
        }
        Item::Mark(clip, track, index) => {
            let mut spans = edit_context.marks(clip, *track);
            remove(Some(&mut spans), *index, 0);
            edit_context.set_marks(clip, *track, spans);
        }
    }
    edit_context.place.selected = None;
}

fn sample(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    node: &str,
    index: usize,
) -> Option<FormAction> {
    let clips = edit_context.clip_names();
    let Node::BlendSpace(space) = edit_context.blueprint.nodes.get_mut(node)? else { return None };
    let before =
        space.samples.get(index).map(|_| space::place_of(edit_context.live, node, space, index))?;
    let (form_action, axes, sample) =
        (title(ui, "Sample"), space.axes.len(), &mut space.samples[index]);
    row(ui, "Clip", |ui| fields::pick(ui, &mut sample.clip, &clips));
    row(ui, "At", |ui| {
        let (mut at, was_automatic) = (before, matches!(sample.at, Position::Auto(_)));
        for axis in 0..axes.min(2) {
            ui.add(fields::amount(&mut at[axis], -1e9, 0.05));
        }
        let toggles = ui.selectable_label(was_automatic, "auto").clicked();
        if toggles && !was_automatic {
            sample.at = Position::Auto(Auto::Auto);
        } else if toggles || at != before {
            sample.at = space::position(at, axes);
        }
    });
    row(ui, "Speed", |ui| ui.add(fields::amount(&mut sample.speed, 0.01, 0.01)));
    Some(form_action)
}

fn mark(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    clip: &str,
    track: Track,
    index: usize,
) -> Option<FormAction> {
    let mut spans = edit_context.marks(clip, track);
    let span = spans.get_mut(index)?;
    let form_action = title(ui, &format!("A {} of {clip}", track.noun()));
    row(ui, "Name", |ui| fields::text(ui, &mut span.name));
    if track == Track::Windows {
        row(ui, "From", |ui| fields::seconds(ui, &mut span.from));
        row(ui, "To", |ui| fields::seconds(ui, &mut span.to));
    } else {
        row(ui, "At", |ui| fields::seconds(ui, &mut span.from));
    }
    edit_context.set_marks(clip, track, spans);
    Some(form_action)
}
