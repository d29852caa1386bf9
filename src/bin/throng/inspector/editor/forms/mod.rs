//! The form of whatever is selected, or else of the open node.

mod machine;
mod node;

use egui::{Button, Ui};
use throng::blueprint::{Auto, LayerBlend, LayerSpace, Node, Position};

use super::desk::{Desk, Item, Page};
use super::fields::{self, row};
use super::marks::Track;
use super::references::{self, layers_mut, machine_mut};
use super::space;

pub fn show(ui: &mut Ui, desk: &mut Desk) {
    let open = if let Page::Node(name) = desk.place.page() {
        Some(Item::Node(name.clone()))
    } else {
        None
    };
    let item = desk.place.selected.clone().or(open);
    // Each item has fields of its own, so that what is typed into one never lands in another.
    let shown = ui.push_id(format!("{item:?}"), |ui| match &item {
        Some(Item::Node(name)) => node::show(ui, desk, name),
        Some(Item::Layer(node, index)) => layer(ui, desk, node, *index),
        Some(Item::Stop(node, name)) => machine::stop(ui, desk, node, name),
        Some(Item::Transition(node, index)) => machine::transition(ui, desk, node, *index),
        Some(Item::Sample(node, index)) => sample(ui, desk, node, *index),
        Some(Item::Mark(clip, track, index)) => mark(ui, desk, clip, *track, *index),
        None => None,
    });
    match (shown.inner, item) {
        (Some(Verdict::Delete), Some(item)) => delete(desk, &item),
        (Some(_), _) => {}
        (None, _) => drop(ui.weak("Click something above to edit it.")),
    }
}

/// What a form says of its item. It says nothing of one that does not exist.
enum Verdict {
    Keep,
    Delete,
}

fn title(ui: &mut Ui, title: &str) -> Verdict {
    let line = |ui: &mut Ui| {
        ui.strong(title);
        if ui.small_button("Delete").on_hover_text("Del").clicked() {
            Verdict::Delete
        } else {
            Verdict::Keep
        }
    };
    ui.horizontal(line).inner
}

pub fn delete(desk: &mut Desk, item: &Item) {
    fn remove<T>(list: Option<&mut Vec<T>>, index: usize, least: usize) {
        if let Some(list) = list.filter(|list| index < list.len() && list.len() > least) {
            list.remove(index);
        }
    }
    let blueprint = &mut *desk.blueprint;
    match item {
        Item::Node(name) if blueprint.nodes.contains_key(name) => {
            references::delete_node(blueprint, name)
        }
        Item::Node(_) => {}
        Item::Layer(node, index) => remove(layers_mut(blueprint, node), *index, 1),
        Item::Stop(node, name) => machine_mut(blueprint, node)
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
            let mut spans = desk.marks(clip, *track);
            remove(Some(&mut spans), *index, 0);
            desk.set_marks(clip, *track, spans);
        }
    }
    desk.place.selected = None;
}

fn layer(ui: &mut Ui, desk: &mut Desk, node: &str, index: usize) -> Option<Verdict> {
    let (poses, masks): (_, Vec<_>) =
        (desk.pose_names(), desk.blueprint.masks.keys().cloned().collect());
    let layers = layers_mut(desk.blueprint, node)?;
    let (count, layer) = (layers.len(), layers.get_mut(index)?);
    let verdict = title(ui, &format!("Layer {index}"));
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
        desk.select(Item::Layer(node.into(), to));
    }
    Some(verdict)
}

fn sample(ui: &mut Ui, desk: &mut Desk, node: &str, index: usize) -> Option<Verdict> {
    let clips = desk.clip_names();
    let Node::BlendSpace(space) = desk.blueprint.nodes.get_mut(node)? else { return None };
    let before =
        space.samples.get(index).map(|_| space::place_of(desk.live, node, space, index))?;
    let (verdict, axes, sample) =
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
    Some(verdict)
}

fn mark(ui: &mut Ui, desk: &mut Desk, clip: &str, track: Track, index: usize) -> Option<Verdict> {
    let mut spans = desk.marks(clip, track);
    let span = spans.get_mut(index)?;
    let verdict = title(ui, &format!("A {} of {clip}", track.noun()));
    row(ui, "Name", |ui| fields::text(ui, &mut span.name));
    if track == Track::Windows {
        row(ui, "From", |ui| fields::seconds(ui, &mut span.from));
        row(ui, "To", |ui| fields::seconds(ui, &mut span.to));
    } else {
        row(ui, "At", |ui| fields::seconds(ui, &mut span.from));
    }
    desk.set_marks(clip, track, spans);
    Some(verdict)
}
