//! The forms of nodes.

use crate::blueprint::{Axis, BlendSpace, Node, Number, Player, Position, Select};
use egui::{DragValue, Ui};

use super::{FormAction, title};
use crate::inspector::editor::edit_context::{EditContext, Item, Page};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::{lists, references};

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<FormAction> {
    let (poses, clips) = (edit_context.pose_names(), edit_context.clip_names());
    let sets: Vec<String> = edit_context.blueprint.sets.keys().cloned().collect();
    let Some(node) = edit_context.blueprint.nodes.get_mut(name) else {
        return other_pose(ui, edit_context, name, &poses);
    };
    let form_action = title(ui, "Node");
    let renamed =
        row(ui, "Name", |ui| fields::name(ui, name, |name| poses.iter().any(|pose| pose == name)));
    match node {
        Node::Clip(node) => player(ui, node, &clips),
        Node::Set(node) => {
            row(ui, "Set", |ui| fields::pick(ui, &mut node.set, &sets));
            row(ui, "Sync group", |ui| fields::optional_text(ui, &mut node.sync, "none"));
        }
        Node::BlendSpace(node) => blend_space(ui, node),
        Node::Select(node) => select(ui, node, &poses),
        Node::StateMachine(node) => {
            let states: Vec<String> = node.states.keys().cloned().collect();
            let before = node.entry.as_ref().or(states.first()).cloned().unwrap_or_default();
            let mut entry = before.clone();
            row(ui, "Entry", |ui| fields::pick(ui, &mut entry, &states));
            if entry != before {
                node.entry = Some(entry);
            }
            row(ui, "At most", |ui| {
                ui.add(
                    DragValue::new(&mut node.max_transitions)
                        .speed(0.05)
                        .suffix(" transitions a step"),
                )
            });
        }
        _ => {}
    }
    if let Some(new) = renamed {
        references::rename_node(edit_context.blueprint, name, &new);
        let pages =
            edit_context.place.trail.iter_mut().filter(|page| **page == Page::Node(name.into()));
        pages.for_each(|page| *page = Page::Node(new.clone()));
        edit_context.select(Item::Node(new));
    }
    Some(form_action)
}

/// A linked pose shows what each stance supplies. A clip that is named directly has nothing to edit.
fn other_pose(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    name: &str,
    poses: &[String],
) -> Option<FormAction> {
    let link = name.strip_prefix('@')?;
    ui.strong("Linked pose, by stance");
    for (name, stance) in &mut edit_context.blueprint.stances {
        if let Some(pose) = stance.poses.get_mut(link) {
            row(ui, name, |ui| fields::pick(ui, pose, poses));
        }
    }
    Some(FormAction::Keep)
}

fn playback(
    ui: &mut Ui,
    speed: &mut Number,
    looping: &mut bool,
    start: &mut Option<Number>,
    sync: &mut Option<String>,
) {
    row(ui, "Speed", |ui| {
        ui.checkbox(looping, "looping");
        fields::number(ui, speed);
    });
    row(ui, "Start", |ui| fields::optional_number(ui, start, "a time, or random"));
    row(ui, "Sync group", |ui| fields::optional_text(ui, sync, "none"));
}

fn player(ui: &mut Ui, player: &mut Player, clips: &[String]) {
    let mut chosen = player.clip.clone();
    lists::names_row(ui, "Clip", &mut chosen, &lists::or_none(clips));
    if !chosen.as_slice().is_empty() {
        player.clip = chosen;
    }
    playback(ui, &mut player.speed, &mut player.looping, &mut player.start, &mut player.sync);
}

fn blend_space(ui: &mut Ui, space: &mut BlendSpace) {
    let mut count = space.axes.len();
    row(ui, "Axes", |ui| fields::choice(ui, &mut count, &[(1, "one"), (2, "two")]));
    if count != space.axes.len() {
        space.axes.resize_with(count, Axis::default);
        for sample in &mut space.samples {
            match &mut sample.at {
                Position::Along(along) => sample.at = Position::Axes(vec![*along, 0.0]),
                Position::Axes(axes) => axes.resize(count, 0.0),
                _ => {}
            }
        }
    }
    for (own, label) in space.axes.iter_mut().zip(["Across", "Up"]) {
        row(ui, label, |ui| fields::number(ui, &mut own.input));
        ui.push_id(label, |ui| row(ui, "  smoothing", |ui| axis_options(ui, own)));
    }
    playback(ui, &mut space.speed, &mut space.looping, &mut space.start, &mut space.sync);
}

fn axis_options(ui: &mut Ui, axis: &mut Axis) {
    fields::seconds(ui, &mut axis.smooth);
    let mut wraps = axis.wrap.is_some();
    if ui.checkbox(&mut wraps, "wraps").changed() {
        axis.wrap = wraps.then_some([-180.0, 180.0]);
    }
    for end in axis.wrap.iter_mut().flatten() {
        ui.add(fields::amount(end, -1e9, 1.0));
    }
}

fn select(ui: &mut Ui, select: &mut Select, poses: &[String]) {
    row(ui, "Input", |ui| fields::text(ui, &mut select.input));
    fields::blend(ui, &mut select.crossfade, &mut select.curve, &mut select.inertialize);
    let cases: Vec<String> = select.cases.keys().cloned().collect();
    let is_taken = |name: &str| cases.iter().any(|case| case == name);
    for (index, case) in cases.iter().enumerate() {
        let line = |ui: &mut Ui| {
            let renamed =
                ui.allocate_ui([66.0, 18.0].into(), |ui| fields::name(ui, case, is_taken)).inner;
            fields::pick(ui, &mut select.cases[case], poses);
            if let Some(new) = renamed {
                references::rename_key(&mut select.cases, case, &new);
            }
            if ui.small_button("Remove").clicked() {
                select.cases.shift_remove_index(index);
            }
        };
        ui.push_id(index, |ui| ui.horizontal(|ui| ui.name_inputs(format!("Case {case}"), line)));
    }
    row(ui, "Otherwise", |ui| {
        fields::pick_optional(ui, &mut select.default, &poses[1..]);
        if ui.small_button("Add case").clicked() {
            select
                .cases
                .insert(references::fresh_name(&cases.len().to_string(), is_taken), String::new());
        }
    });
}
