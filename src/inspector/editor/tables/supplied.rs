//! What an entry supplies: the poses and clips of a stance, the stances of a weapon, and the clips
//! and faces of a profile.

use egui::Ui;
use indexmap::IndexSet;

use super::expression_names;
use crate::blueprint::{Blueprint, FacesWhen, Names, Node, StanceChoice};
use crate::inspector::editor::edit_context::EditContext;
use crate::inspector::editor::fields::{self, row};
use crate::inspector::editor::lists::{self, or_none};
use crate::inspector::editor::references::{Table, clear_lost_links};

pub fn show(ui: &mut Ui, edit_context: &mut EditContext, table: Table, name: &str) {
    match table {
        Table::Stances => stance(ui, edit_context, name),
        Table::Weapons => weapon(ui, edit_context.blueprint, name),
        Table::Profiles => profile(ui, edit_context, name),
        _ => None,
    };
}

fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.strong(text);
}

/// What plays under `key` where nothing takes its place, which a new row starts from.
fn shared_clips(blueprint: &Blueprint, key: &str) -> Names {
    match (blueprint.montages.get(key), blueprint.nodes.get(key)) {
        (Some(montage), _) => montage.clip.clone(),
        (_, Some(Node::Clip(player))) => player.clip.clone(),
        _ => Names::default(),
    }
}

fn stance(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let (mut poses, clips) = (edit_context.pose_names(), or_none(&edit_context.clip_names()));
    poses.retain(|pose| !pose.starts_with('@'));
    let blueprint = &mut *edit_context.blueprint;
    let mut stance = blueprint.stances.get(name)?.clone();
    let links: IndexSet<_> =
        blueprint.stances.values().flat_map(|own| own.poses.keys().cloned()).collect();
    let links = Vec::from_iter(links);

    heading(ui, "Clips of montages");
    let (montages, shared) =
        (Table::Montages.names(blueprint), |key: &str| shared_clips(blueprint, key));
    lists::keyed(ui, "clip for", &mut stance.montages, &montages, shared, |ui, label, own| {
        lists::names(ui, label, own, &clips)
    });
    heading(ui, "Linked poses, which the graph calls as @name");
    let pick = |ui: &mut Ui, _: &str, pose: &mut String| fields::pick(ui, pose, &poses);
    lists::keyed(ui, "pose for", &mut stance.poses, &links, |_| String::new(), pick);
    let new_link =
        row(ui, "New link", |ui| fields::name(ui, "", |name| links.iter().any(|own| own == name)));
    heading(ui, "Replaced wherever its poses use them");
    lists::keyed(ui, "replacement for", &mut stance.replace, &poses[1..], str::to_owned, pick);

    let has_lost_a_pose = stance.poses.len() < blueprint.stances[name].poses.len();
    blueprint.stances[name] = stance;
    if has_lost_a_pose {
        clear_lost_links(blueprint);
    }
    // Any stance that lacks a pose takes the default stance's.
    let default = blueprint.linking.as_ref().and_then(|linking| linking.default.clone());
    for (index, (own, stance)) in blueprint.stances.iter_mut().enumerate() {
        if own == name || default.as_ref().map_or(index == 0, |default| default == own) {
            stance.poses.extend(new_link.clone().map(|link| (link, String::new())));
        }
    }
    Some(())
}

fn weapon(ui: &mut Ui, blueprint: &mut Blueprint, name: &str) -> Option<()> {
    let stances = Table::Stances.names(blueprint);
    let weapon = blueprint.weapons.get_mut(name)?;
    ui.weak("The stance with the most style tags, all held, is linked.");
    for (title, noun, choices) in [
        ("In hand", "drawn stance", &mut weapon.drawn),
        ("Put away", "stowed stance", &mut weapon.stowed),
    ] {
        heading(ui, title);
        let new = |_: &[_]| StanceChoice::Any(stances.first().cloned().unwrap_or_default());
        lists::items(ui, noun, choices, 0, new, |ui, label, choice| {
            let before = match choice.clone() {
                StanceChoice::Any(stance) => (stance, Names::default()),
                StanceChoice::Styled { stance, style } => (stance, style),
            };
            let (mut stance, mut style) = before.clone();
            fields::pick(ui, &mut stance, &stances);
            ui.label("style");
            ui.name_inputs(format!("style of {label}"), |ui| fields::tags(ui, &mut style));
            if (&stance, &style) != (&before.0, &before.1) {
                *choice = match style.as_slice() {
                    [] => StanceChoice::Any(stance),
                    _ => StanceChoice::Styled { stance, style },
                };
            }
        });
    }
    Some(())
}

fn profile(ui: &mut Ui, edit_context: &mut EditContext, name: &str) -> Option<()> {
    let (clips, faces) =
        (or_none(&edit_context.clip_names()), or_none(&expression_names(edit_context)));
    let blueprint = &mut *edit_context.blueprint;
    let mut profile = blueprint.profiles.get(name)?.clone();
    let players = blueprint.nodes.iter().filter(|(_, node)| matches!(node, Node::Clip(_)));
    let keys =
        blueprint.montages.keys().chain(blueprint.sets.keys()).chain(players.map(|own| own.0));
    let keys = Vec::from_iter(keys.cloned().collect::<IndexSet<_>>());

    heading(ui, "Clips of montages, sets and clip nodes");
    let shared = |key: &str| shared_clips(blueprint, key);
    lists::keyed(ui, "clip for", &mut profile.clips, &keys, shared, |ui, label, own| {
        lists::names(ui, label, own, &clips)
    });
    if blueprint.face.is_some() {
        heading(ui, "Faces at rest");
        lists::names_row(ui, "Faces", &mut profile.faces, &faces);
        ui.weak("The first condition that holds brings other faces.");
        let new = |_: &[_]| FacesWhen { when: "false".into(), faces: Names::default() };
        lists::items(ui, "condition", &mut profile.faces_when, 0, new, |ui, label, own| {
            lists::names(ui, &format!("faces of {label}"), &mut own.faces, &faces);
            ui.label("when");
            fields::text(ui, &mut own.when);
        });
    }
    blueprint.profiles[name] = profile;
    Some(())
}
