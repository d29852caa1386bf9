//! The names by which a blueprint's parts refer to each other, and edits that keep those references valid.

mod entries;

pub use entries::{Table, all_layers, all_layers_mut, clear_lost_links, group_of, weapon_tags};

use super::layout;
use crate::blueprint::{Blueprint, Layer, Named, Names, Node, State, StateMachine, Transition};

/// The name of the top stack of layers, which no node can have.
pub const TOP: &str = "";

pub fn layers<'a>(blueprint: &'a Blueprint, node: &str) -> Option<&'a Vec<Layer>> {
    match blueprint.nodes.get(node) {
        Some(Node::Layers(stack)) => Some(&stack.layers),
        _ => (node == TOP).then_some(&blueprint.layers),
    }
}

pub fn layers_mut<'a>(blueprint: &'a mut Blueprint, node: &str) -> Option<&'a mut Vec<Layer>> {
    match blueprint.nodes.get_mut(node) {
        Some(Node::Layers(stack)) => Some(&mut stack.layers),
        _ => (node == TOP).then_some(&mut blueprint.layers),
    }
}

pub fn machine_mut<'a>(blueprint: &'a mut Blueprint, node: &str) -> Option<&'a mut StateMachine> {
    if let Node::StateMachine(machine) = blueprint.nodes.get_mut(node)? {
        Some(machine)
    } else {
        None
    }
}

pub fn pose_of(state: &State) -> &str {
    match state {
        State::Pose(pose) => pose,
        State::Table(table) => &table.pose,
    }
}

/// Points one input of a node at another pose.
pub fn rewire(blueprint: &mut Blueprint, node: &str, input: usize, pose: &str) {
    let pose = pose.to_owned();
    if let Some(layer) = layers_mut(blueprint, node).and_then(|layers| layers.get_mut(input)) {
        (layer.pose, layer.slot) = (Some(pose), None);
        return;
    }
    let slot = match blueprint.nodes.get_mut(node) {
        Some(Node::Select(select)) if input == select.cases.len() => {
            Some(select.default.get_or_insert_default())
        }
        Some(node) => poses_mut(node).into_iter().nth(input),
        None => node.strip_prefix('@').and_then(|link| {
            blueprint
                .stances
                .values_mut()
                .filter_map(|stance| stance.poses.get_mut(link))
                .nth(input)
        }),
    };
    if let Some(slot) = slot {
        *slot = pose;
    }
}

fn poses_mut(node: &mut Node) -> Vec<&mut String> {
    fn of_state(state: &mut State) -> &mut String {
        match state {
            State::Pose(pose) => pose,
            State::Table(table) => &mut table.pose,
        }
    }
    match node {
        Node::Select(select) => select.cases.values_mut().chain(&mut select.default).collect(),
        Node::StateMachine(machine) => machine.states.values_mut().map(of_state).collect(),
        Node::Layers(stack) => {
            stack.layers.iter_mut().filter_map(|layer| layer.pose.as_mut()).collect()
        }
        _ => Vec::new(),
    }
}

/// Every place where a pose is named.
pub fn all_poses(blueprint: &mut Blueprint) -> impl Iterator<Item = &mut String> {
    let Blueprint { layers, nodes, stances, .. } = blueprint;
    let supplied = stances
        .values_mut()
        .flat_map(|stance| stance.poses.values_mut().chain(stance.replace.values_mut()));
    let top = layers.iter_mut().filter_map(|layer| layer.pose.as_mut());
    top.chain(nodes.values_mut().flat_map(poses_mut)).chain(supplied)
}

/// Keeps the entry's place. Does nothing if the new name is taken.
pub fn rename_key<T>(table: &mut Named<T>, old: &str, new: &str) {
    if let Some(index) = table.get_index_of(old) {
        let _ = table.replace_index(index, new.to_owned());
    }
}

pub fn rename_node(blueprint: &mut Blueprint, old: &str, new: &str) {
    rename_key(&mut blueprint.nodes, old, new);
    layout::replace_node(blueprint, old, Some(new));
    all_poses(blueprint).filter(|pose| *pose == old).for_each(|pose| *pose = new.to_owned());
    blueprint.stances.values_mut().for_each(|stance| rename_key(&mut stance.replace, old, new));
    let is_shared = is_playable(blueprint, old);
    let takes_clips = matches!(blueprint.nodes.get(new), Some(Node::Clip(_)));
    for profile in blueprint.profiles.values_mut() {
        if !is_shared {
            rename_key(&mut profile.clips, old, new);
        } else if takes_clips && let Some(clips) = profile.clips.get(old).cloned() {
            profile.clips.entry(new.into()).or_insert(clips);
        }
    }
}

/// Whether a montage or a set has this name, and so needs what profiles list under it.
fn is_playable(blueprint: &Blueprint, name: &str) -> bool {
    blueprint.montages.contains_key(name) || blueprint.sets.contains_key(name)
}

/// Inputs that named the node are left empty.
pub fn delete_node(blueprint: &mut Blueprint, name: &str) {
    blueprint.nodes.shift_remove(name);
    layout::replace_node(blueprint, name, None);
    for stance in blueprint.stances.values_mut() {
        stance.replace.retain(|from, to| from != name && to != name);
    }
    if !is_playable(blueprint, name) {
        blueprint.profiles.values_mut().for_each(|profile| drop(profile.clips.shift_remove(name)));
    }
    all_poses(blueprint).filter(|pose| *pose == name).for_each(String::clear);
}

/// `stem`, or that with the first number that makes it new.
pub fn fresh_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names =
        [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

pub fn has_stop(machine: &StateMachine, name: &str) -> bool {
    machine.states.contains_key(name)
        || machine.conduits.contains_key(name)
        || machine.aliases.contains_key(name)
}

/// Changes a list of names, and leaves a single one written as it was.
pub fn change_names(names: &mut Names, change: impl FnOnce(&mut Vec<String>)) {
    let mut list = names.as_slice().to_vec();
    change(&mut list);
    if list != names.as_slice() {
        *names = if let [only] = &list[..] { only.as_str().into() } else { Names::Many(list) };
    }
}

pub fn rename_stop(blueprint: &mut Blueprint, node: &str, old: &str, new: &str) {
    layout::replace_box(blueprint, node, old, Some(new));
    let Some(machine) = machine_mut(blueprint, node) else { return };
    let rename = |name: &mut String| {
        if name == old {
            new.clone_into(name);
        }
    };
    rename_key(&mut machine.states, old, new);
    rename_key(&mut machine.conduits, old, new);
    rename_key(&mut machine.aliases, old, new);
    machine.aliases.values_mut().flatten().chain(&mut machine.entry).for_each(rename);
    for transition in &mut machine.transitions {
        rename(&mut transition.to);
        change_names(&mut transition.from, |from| from.iter_mut().for_each(rename));
    }
}

/// Also removes the transitions that only it had. A machine's last state is never removed.
pub fn delete_stop(blueprint: &mut Blueprint, node: &str, name: &str) {
    let Some(machine) = machine_mut(blueprint, node).filter(|own| !own.states.keys().eq([name]))
    else {
        return;
    };
    machine.states.shift_remove(name);
    machine.conduits.shift_remove(name);
    machine.aliases.shift_remove(name);
    machine.entry.take_if(|entry| entry == name);
    machine.aliases.values_mut().for_each(|members| members.retain(|member| member != name));
    machine.transitions.retain_mut(|transition| {
        change_names(&mut transition.from, |from| from.retain(|source| source != name));
        transition.to != name && !transition.from.as_slice().is_empty()
    });
    layout::replace_box(blueprint, node, name, None);
}

/// Adds a state that starts with the pose of the state `like`, and gives its name.
pub fn add_state(machine: &mut StateMachine, like: &str) -> String {
    let name = fresh_name("state", |name| has_stop(machine, name));
    let pose =
        machine.states.get(like).or(machine.states.values().next()).map_or("", pose_of).into();
    machine.states.insert(name.clone(), pose);
    name
}

/// Adds a transition with a rule that is harmless until it is edited, and gives its index.
pub fn connect(machine: &mut StateMachine, from: &str, to: &str) -> usize {
    let mut transition = Transition::default();
    (transition.from, transition.to) = (from.into(), to.into());
    transition.when =
        Some(if machine.states.contains_key(from) { "time_left < 0.2" } else { "false" }.into());
    transition.crossfade = Some(0.2);
    machine.transitions.push(transition);
    machine.transitions.len() - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_node_leaves_a_montage_of_its_name_the_profiles_clips() {
        let text = r#"
            format = 1
            layers = [{ pose = "wave" }, { slot = "arm" }]
            nodes.wave = { type = "clip", clip = "Wave" }
            montages.wave = { clip = "Wave", slot = "arm" }
            profiles.proud.clips.wave = "Salute"
        "#;
        let mut blueprint = Blueprint::parse(text, "guard.toml").unwrap();
        rename_node(&mut blueprint, "wave", "greet");
        assert!(blueprint.profiles["proud"].clips.keys().eq(["wave", "greet"]));
        rename_node(&mut blueprint, "greet", "hail");
        assert!(blueprint.profiles["proud"].clips.keys().eq(["wave", "hail"]));
    }
}
