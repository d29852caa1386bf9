//! The form of whatever is selected, or else of the open node.

mod clip;
mod machine;
mod node;

use crate::blueprint::{Auto, LayerBlend, LayerSpace, Node, Position};
use egui::{Button, Ui};

use super::edit_context::{EditContext, Item, Page};
use super::fields::{self, row};
use super::marks::Track;
use super::references::{self, layers_mut, machine_mut};
use super::{mistakes, places, space};
pub use clip::ClipPart;

pub fn show(ui: &mut Ui, edit_context: &mut EditContext) {
    let open = match edit_context.place.page() {
        Page::Node(name) => Some(Item::Node(name.clone())),
        Page::Clips(Some(clip)) => Some(Item::Clip(clip.clone(), ClipPart::Whole)),
        _ => None,
    };
    let item = edit_context.place.selected.clone().or(open);
    // Each item has fields of its own, so that what is typed into one never lands in another.
    let (checker, place) = (
        edit_context.checker,
        item.as_ref().map(|item| places::of_item(item, edit_context.blueprint)),
    );
    let form = |ui: &mut Ui| match &item {
        Some(Item::Node(name)) => node::show(ui, edit_context, name),
        Some(Item::Layer(node, index)) => layer(ui, edit_context, node, *index),
        Some(Item::State(node, name)) => machine::state_box(ui, edit_context, node, name),
        Some(Item::Transition(node, index)) => machine::transition(ui, edit_context, node, *index),
        Some(Item::Sample(node, index)) => sample(ui, edit_context, node, *index),
        Some(Item::Mark(clip, track, index)) => mark(ui, edit_context, clip, *track, *index),
        Some(Item::Clip(name, part)) => clip::show(ui, edit_context, name, part),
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
    let line = |ui: &mut Ui| {
        ui.strong(title);
        if ui.small_button("Delete").on_hover_text("Del").clicked() {
            FormAction::Delete
        } else {
            FormAction::Keep
        }
    };
    ui.horizontal(line).inner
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
        Item::Node(_) => {}
        Item::Clip(name, part) => clip::delete(edit_context, name, part),
        Item::Layer(node, index) => remove(layers_mut(blueprint, node), *index, 1),
        Item::State(node, name) => machine_mut(blueprint, node)
            .into_iter()
            .for_each(|it| references::delete_stop(it, name)),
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

fn layer(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    node: &str,
    index: usize,
) -> Option<FormAction> {
    let (poses, masks): (_, Vec<_>) =
        (edit_context.pose_names(), edit_context.blueprint.masks.keys().cloned().collect());
    let layers = layers_mut(edit_context.blueprint, node)?;
    let (count, layer) = (layers.len(), layers.get_mut(index)?);
    let form_action = title(ui, &format!("Layer {index}"));
    row(ui, "Name", |ui| fields::optional_text(ui, &mut layer.name, "that of its pose or slot"));
    row(ui, "Shows", |ui| {
        if ui.selectable_label(layer.slot.is_none(), "pose").clicked()
            && layer.slot.take().is_some()
        {
            layer.pose = Some(String::new());
        }
        if ui.selectable_label(layer.slot.is_some(), "slot").clicked()
            && layer.pose.take().is_some()
        {
            layer.slot = Some("slot".into());
        }
        match (&mut layer.slot, &mut layer.pose) {
            (Some(slot), _) => fields::text(ui, slot),
            (_, Some(pose)) => fields::pick(ui, pose, &poses),
            _ => {}
        }
    });
    row(ui, "Weight", |ui| fields::number(ui, &mut layer.weight));
    row(ui, "Fade", |ui| fields::seconds(ui, &mut layer.fade));
    row(ui, "Mask", |ui| fields::pick_optional(ui, &mut layer.mask, &masks));
    let blends = [(LayerBlend::Override, "override"), (LayerBlend::Additive, "additive")];
    row(ui, "Blend", |ui| fields::choice(ui, &mut layer.blend, &blends));
    row(ui, "Space", |ui| {
        fields::choice(
            ui,
            &mut layer.space,
            &[(LayerSpace::Local, "local"), (LayerSpace::Mesh, "mesh")],
        )
    });
    let moved = row(ui, "Order", |ui| {
        let earlier =
            ui.add_enabled(index > 0, Button::new("Earlier")).clicked().then(|| index - 1);
        ui.add_enabled(index + 1 < count, Button::new("Later"))
            .clicked()
            .then_some(index + 1)
            .or(earlier)
    });
    if let Some(to) = moved {
        layers.swap(index, to);
        edit_context.select(Item::Layer(node.into(), to));
    }
    Some(form_action)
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
