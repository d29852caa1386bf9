//! New entries, each with whatever else it needs to be of use.

use super::face::curve_names;
use crate::blueprint::{
    Blueprint, Expression, Layer, Mask, Montage, Profile, Socket, Stance, StanceChoice, Variable,
    Variant, Weapon,
};
use crate::inspector::editor::edit_context::{EditContext, Item};
use crate::inspector::editor::joints::nameable;
use crate::inspector::editor::references::{Table, fresh_name, weapon_tags};

/// Gives its name.
pub fn add(edit_context: &mut EditContext, table: Table) -> String {
    let name = fresh_name(table.noun(), |name| table.is_taken(edit_context.blueprint, name));
    let (key, rig) = (name.clone(), edit_context.live.asset.rig());
    match table {
        Table::Montages => {
            let montage = montage(edit_context);
            edit_context.blueprint.montages.insert(key, montage);
        }
        Table::Slots => add_slot_layer(edit_context.blueprint, &name),
        Table::Masks => drop(edit_context.blueprint.masks.insert(key, Mask::default())),
        Table::Stances => drop(edit_context.blueprint.stances.insert(key, Stance::default())),
        Table::Weapons => return add_weapon(edit_context.blueprint, name),
        Table::Profiles => drop(edit_context.blueprint.profiles.insert(key, Profile::default())),
        Table::Variants => drop(edit_context.blueprint.variants.insert(key, Variant::default())),
        Table::Sockets => {
            let joint = nameable(rig).next().map_or("", |joint| rig.name(joint)).into();
            edit_context.blueprint.sockets.insert(key, Socket { joint, ..Socket::default() });
        }
        Table::Expressions => {
            let first = curve_names(edit_context).into_iter().take(1);
            let expression = Expression {
                curves: first.map(|curve| (curve, 1.0)).collect(),
                ..Expression::default()
            };
            edit_context.blueprint.face.get_or_insert_default().expressions.insert(key, expression);
        }
    }
    name
}

/// Puts a layer with this slot on top.
pub fn add_slot_layer(blueprint: &mut Blueprint, slot: &str) {
    // The ready machine of animation sets plays by itself only while there are no layers.
    if blueprint.layers.is_empty() && !blueprint.sets.is_empty() {
        blueprint.layers.push(Layer { pose: Some("standard".into()), ..Layer::default() });
    }
    blueprint.layers.push(Layer { slot: Some(slot.into()), ..Layer::default() });
}

/// It plays in the slot of what is selected, or else the last that is not additive, or else a new one.
fn montage(edit_context: &mut EditContext) -> Montage {
    let blueprint = &*edit_context.blueprint;
    let overriding = blueprint.layers.iter().filter(|layer| layer.blend == Default::default());
    let slot = match &edit_context.place.selected {
        Some(Item::Entry(Table::Slots, slot)) => Some(slot),
        Some(Item::Entry(Table::Montages, other)) => {
            blueprint.montages.get(other).map(|it| &it.slot)
        }
        _ => overriding.flat_map(|layer| &layer.slot).last(),
    };
    let slot = slot.cloned().unwrap_or_else(|| add(edit_context, Table::Slots));
    let clip =
        edit_context.clip_names().first().map(|clip| clip.as_str().into()).unwrap_or_default();
    Montage { clip, slot, blend_in: 0.1, blend_out: 0.2, ..Montage::default() }
}

/// A weapon is named by a tag of a variable. It takes a tag that names nothing yet, or else adds one.
fn add_weapon(blueprint: &mut Blueprint, name: String) -> String {
    if weapon_tags(blueprint).is_none() {
        let variable = fresh_name("weapon_held", |name| blueprint.variables.contains_key(name));
        blueprint.variables.insert(variable.clone(), Variable::Tag(vec!["unarmed".into()]));
        blueprint.linking.get_or_insert_default().weapon = Some(variable);
    }
    let tags = weapon_tags(blueprint).cloned().unwrap_or_default();
    let is_free = |tag: &&String| {
        !blueprint.weapons.contains_key(*tag) && !blueprint.stances.contains_key(*tag)
    };
    // The first tag is what a character starts with, which is often no weapon.
    let name = tags.iter().skip(1).find(is_free).cloned().unwrap_or(name);
    if !tags.contains(&name) {
        weapon_tags(blueprint).into_iter().for_each(|tags| tags.push(name.clone()));
    }
    let drawn =
        blueprint.stances.keys().last().cloned().map(StanceChoice::Any).into_iter().collect();
    blueprint.weapons.insert(name.clone(), Weapon { drawn, stowed: Vec::new() });
    name
}
