//! Where the user has put boxes and cards. It is kept in the blueprint's `layout`, by page.

use egui::{PointerButton, Pos2, Response};

use super::references::rename_key;
use crate::blueprint::Blueprint;

pub fn get(blueprint: &Blueprint, page: &str, key: &str) -> Option<Pos2> {
    Some(Pos2::from(*blueprint.layout.get(page)?.get(key)?))
}

/// `at` is rounded once the drag that moves it `has_ended`.
pub fn put(blueprint: &mut Blueprint, page: &str, key: &str, at: Pos2, has_ended: bool) {
    let at = if has_ended { at.round() } else { at };
    blueprint.layout.entry(page.into()).or_default().insert(key.into(), at.into());
}

/// Whether a drag moves its box, and does not pull a wire out of it. Which of the two it is stays
/// as it began, whenever Shift is let go.
pub fn is_moving(response: &Response) -> bool {
    let context = &response.ctx;
    if response.drag_started() {
        let moves = context.input(|input| input.modifiers.shift)
            || !response.dragged_by(PointerButton::Primary);
        context.data_mut(|data| data.insert_temp(response.id, moves));
    }
    (response.dragged() || response.drag_stopped())
        && context.data(|data| data.get_temp(response.id)) == Some(true)
}

/// Renames one box or card of a page, or with no `new` key forgets it.
pub fn replace_box(blueprint: &mut Blueprint, page: &str, old: &str, new: Option<&str>) {
    let Some(places) = blueprint.layout.get_mut(page).filter(|places| places.contains_key(old))
    else {
        return;
    };
    places.shift_remove(new.unwrap_or(old));
    new.into_iter().for_each(|new| rename_key(places, old, new));
    if places.is_empty() {
        blueprint.layout.shift_remove(page);
    }
}

/// Does the same for a node's own page, and for its cards on all others. A card's key is made of
/// names with slashes between them.
pub fn replace_node(blueprint: &mut Blueprint, old: &str, new: Option<&str>) {
    blueprint.layout.shift_remove(new.unwrap_or(old));
    new.into_iter().for_each(|new| rename_key(&mut blueprint.layout, old, new));
    let is_machine = |page: &String| {
        matches!(blueprint.nodes.get(page), Some(crate::blueprint::Node::StateMachine(_)))
    };
    let pages = blueprint.layout.iter().filter(|(page, _)| !is_machine(page));
    let cards = pages
        .flat_map(|(page, places)| places.keys().map(|key| (page.clone(), format!("/{key}/"))));
    let name = format!("/{old}/");
    for (page, key) in cards.filter(|(_, key)| key.contains(&name)).collect::<Vec<_>>() {
        let renamed = new.map(|new| key.replace(&name, &format!("/{new}/")));
        let inner = |key: &str| key[1..key.len() - 1].to_owned();
        replace_box(blueprint, &page, &inner(&key), renamed.as_deref().map(inner).as_deref());
    }
}
