//! The forms of a machine's states, conduits, aliases and transitions.

use crate::blueprint::{State, StateMachine, StateTable};
use egui::{DragValue, Ui};

use super::{FormAction, title};
use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::references::{self, change_names, has_stop, machine_mut};
use crate::support::transitions::{self, ANY};

pub fn state_box(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    node: &str,
    name: &str,
) -> Option<FormAction> {
    let (poses, masks): (_, Vec<_>) =
        (edit_context.pose_names(), edit_context.blueprint.masks.keys().cloned().collect());
    let machine =
        machine_mut(edit_context.blueprint, node).filter(|machine| has_stop(machine, name))?;
    let sorts = [
        (machine.states.contains_key(name), "State"),
        (machine.conduits.contains_key(name), "Conduit"),
    ];
    let form_action = title(ui, sorts.iter().find(|sort| sort.0).map_or("Alias", |sort| sort.1));
    let renamed = row(ui, "Name", |ui| fields::name(ui, name, |name| has_stop(machine, name)));
    let mut opened = None;
    if let Some(own) = machine.states.get_mut(name) {
        opened = state(ui, own, &poses, &masks);
    } else if let Some(rule) = machine.conduits.get_mut(name) {
        row(ui, "Rule", |ui| fields::text(ui, rule));
    } else if let Some(members) = machine.aliases.get_mut(name) {
        row(ui, "States", |ui| {
            fields::pick_many(ui, members, machine.states.keys().map(String::as_str))
        });
    }
    let chosen = ways(ui, machine, name);
    if let Some(new) = renamed {
        references::rename_stop(edit_context.blueprint, node, name, &new);
        edit_context.select(Item::State(node.into(), new));
    }
    if let Some(index) = chosen {
        edit_context.select(Item::Transition(node.into(), index));
    }
    edit_context.open_pose(&opened.unwrap_or_default());
    Some(form_action)
}

/// Gives its pose, if the user asks to open that.
fn state(ui: &mut Ui, state: &mut State, poses: &[String], masks: &[String]) -> Option<String> {
    let mut table =
        if let State::Table(table) = state { table.clone() } else { StateTable::default() };
    table.pose = references::pose_of(state).into();
    let opens = row(ui, "Pose", |ui| {
        fields::pick(ui, &mut table.pose, poses);
        ui.button("Open").clicked()
    });
    row(ui, "Mask", |ui| fields::pick_optional(ui, &mut table.mask, masks));
    row(ui, "Tags", |ui| fields::tags(ui, &mut table.tags));
    let is_short =
        matches!(state, State::Pose(_)) && table.mask.is_none() && table.tags.as_slice().is_empty();
    let opened = opens.then(|| table.pose.clone());
    *state = if is_short { State::Pose(table.pose) } else { State::Table(table) };
    opened
}

/// Lists the transitions out of a state, conduit or alias in the order that they are tried, then those into it. Gives
/// the one that was clicked.
fn ways(ui: &mut Ui, machine: &StateMachine, state_box: &str) -> Option<usize> {
    let mut ways: Vec<_> = machine.transitions.iter().enumerate().collect();
    ways.retain(|(_, way)| way.to == state_box || transitions::leaves(machine, way, state_box));
    ways.sort_by_key(|(_, way)| (way.to == state_box, std::cmp::Reverse(way.priority)));
    ui.separator();
    let mut chosen = None;
    for (index, way) in ways {
        let other = if way.to == state_box {
            format!("from {}", way.from.as_slice().join(", "))
        } else {
            format!("to {}", way.to)
        };
        let text = format!("{other}: {}", way.when.as_deref().unwrap_or("always"));
        if ui.add(egui::Button::selectable(false, text).truncate()).clicked() {
            chosen = Some(index);
        }
    }
    chosen
}

pub fn transition(
    ui: &mut Ui,
    edit_context: &mut EditContext,
    node: &str,
    index: usize,
) -> Option<FormAction> {
    let StateMachine { states, conduits, aliases, transitions, .. } =
        machine_mut(edit_context.blueprint, node)?;
    let way = transitions.get_mut(index)?;
    let form_action = title(ui, "Transition");
    let targets: Vec<String> = states.keys().chain(conduits.keys()).cloned().collect();
    let sources = targets.iter().chain(aliases.keys()).map(String::as_str).chain([ANY]);
    row(ui, "From", |ui| change_names(&mut way.from, |from| fields::pick_many(ui, from, sources)));
    row(ui, "To", |ui| fields::pick(ui, &mut way.to, &targets));
    row(ui, "Rule", |ui| fields::optional_text(ui, &mut way.when, "always"));
    row(ui, "Priority", |ui| ui.add(DragValue::new(&mut way.priority).speed(0.05)));
    fields::blend(ui, &mut way.crossfade, &mut way.curve, &mut way.inertialize);
    row(ui, "Restart", |ui| ui.checkbox(&mut way.restart, "even if it is still fading out"));
    Some(form_action)
}
