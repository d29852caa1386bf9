//! The tables whose entries have names, and the renaming and deleting of those entries.

use indexmap::IndexSet;
use serde_json::Value;

use super::{all_poses, change_names, rename_key};
use crate::blueprint::{
    Blueprint, InterruptedBy, Layer, Named, Names, Node, PoseStep, StanceChoice, State, Variable,
    Weapon,
};

/// Where sets play if they name no slot.
const SET_SLOT: &str = "sets";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    Montages,
    Slots,
    Masks,
    Stances,
    Weapons,
    Profiles,
    Variants,
    Sockets,
    Expressions,
}

impl Table {
    /// The keys that lead to it.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Montages => &["montages"],
            Self::Slots => &["slots"],
            Self::Masks => &["masks"],
            Self::Stances => &["stances"],
            Self::Weapons => &["weapons"],
            Self::Profiles => &["profiles"],
            Self::Variants => &["variants"],
            Self::Sockets => &["sockets"],
            Self::Expressions => &["face", "expressions"],
        }
    }

    /// What one of its entries is called.
    pub fn noun(self) -> &'static str {
        self.keys().last().map_or("", |plural| &plural[..plural.len() - 1])
    }

    pub fn names(self, blueprint: &Blueprint) -> Vec<String> {
        fn keys<T>(table: &Named<T>) -> Vec<String> {
            table.keys().cloned().collect()
        }
        match self {
            Self::Montages => keys(&blueprint.montages),
            Self::Slots => slot_names(blueprint),
            Self::Masks => keys(&blueprint.masks),
            Self::Stances => keys(&blueprint.stances),
            Self::Weapons => keys(&blueprint.weapons),
            Self::Profiles => keys(&blueprint.profiles),
            Self::Variants => keys(&blueprint.variants),
            Self::Sockets => keys(&blueprint.sockets),
            Self::Expressions => {
                blueprint.face.iter().flat_map(|it| keys(&it.expressions)).collect()
            }
        }
    }

    /// Whether an entry cannot be given this name.
    pub fn is_taken(self, blueprint: &Blueprint, name: &str) -> bool {
        self.names(blueprint).iter().any(|own| own == name)
            || (self == Self::Montages && blueprint.sets.contains_key(name))
    }

    /// Renames an entry, or with no `new` name deletes it, and updates whatever refers to it.
    pub fn replace(self, blueprint: &mut Blueprint, old: &str, new: Option<&str>) {
        let change = Change { old, new };
        match self {
            Self::Montages => change.montage(blueprint),
            Self::Slots => change.slot(blueprint),
            Self::Masks => change.mask(blueprint),
            Self::Stances => change.stance(blueprint),
            Self::Weapons => change.weapon(blueprint),
            Self::Profiles => {
                change.key(&mut blueprint.profiles);
                blueprint.variants.values_mut().for_each(|it| change.option(&mut it.profile));
            }
            Self::Variants => change.key(&mut blueprint.variants),
            Self::Sockets => change.socket(blueprint),
            Self::Expressions => change.expression(blueprint),
        }
    }
}

/// Every layer, in whichever stack or part.
pub fn all_layers(blueprint: &Blueprint) -> impl Iterator<Item = &Layer> {
    let nested = blueprint.nodes.values().flat_map(|node| match node {
        Node::Layers(stack) => stack.layers.as_slice(),
        _ => &[],
    });
    blueprint.layers.iter().chain(nested).chain(blueprint.parts.values().flat_map(|it| &it.layer))
}

pub fn all_layers_mut(blueprint: &mut Blueprint) -> impl Iterator<Item = &mut Layer> {
    let Blueprint { layers, nodes, parts, .. } = blueprint;
    let nested = nodes.values_mut().flat_map(|node| match node {
        Node::Layers(stack) => stack.layers.as_mut_slice(),
        _ => &mut [],
    });
    layers.iter_mut().chain(nested).chain(parts.values_mut().flat_map(|it| &mut it.layer))
}

/// The slots that layers have, then those that are only named.
fn slot_names(blueprint: &Blueprint) -> Vec<String> {
    let named = blueprint.montages.values().map(|montage| &montage.slot);
    let names = all_layers(blueprint).flat_map(|layer| &layer.slot).chain(named);
    let names: IndexSet<_> = names.chain(blueprint.slots.keys()).collect();
    names.into_iter().cloned().collect()
}

pub fn group_of<'a>(blueprint: &'a Blueprint, slot: &'a str) -> &'a str {
    blueprint.slots.get(slot).and_then(|slot| slot.group.as_deref()).unwrap_or(slot)
}

/// The tags of the variable that says which weapon is held.
pub fn weapon_tags(blueprint: &mut Blueprint) -> Option<&mut Vec<String>> {
    match blueprint.variables.get_mut(blueprint.linking.as_ref()?.weapon.as_ref()?)? {
        Variable::Tag(tags) => Some(tags),
        _ => None,
    }
}

/// A renaming, or with no new name, a deletion.
#[derive(Clone, Copy)]
struct Change<'a> {
    old: &'a str,
    new: Option<&'a str>,
}

impl Change<'_> {
    fn key<T>(self, table: &mut Named<T>) {
        match self.new {
            Some(new) => rename_key(table, self.old, new),
            None => drop(table.shift_remove(self.old)),
        }
    }

    /// Says whether the reference is still good.
    fn name(self, name: &mut String) -> bool {
        let refers = name == self.old;
        if let Some(new) = self.new.filter(|_| refers) {
            new.clone_into(name);
        }
        !refers || self.new.is_some()
    }

    fn option(self, name: &mut Option<String>) {
        name.take_if(|name| !self.name(name));
    }

    fn names(self, names: &mut Names) {
        change_names(names, |names| names.retain_mut(|name| self.name(name)));
    }

    fn montage(self, blueprint: &mut Blueprint) {
        self.key(&mut blueprint.montages);
        for montage in blueprint.montages.values_mut() {
            if let InterruptedBy::Montages(names) = &mut montage.interrupted_by {
                names.retain_mut(|name| self.name(name));
            }
        }
        blueprint.stances.values_mut().for_each(|stance| self.key(&mut stance.montages));
        // A clip node of the same name still needs what profiles list under it.
        let is_shared = matches!(blueprint.nodes.get(self.old), Some(Node::Clip(_)));
        for profile in blueprint.profiles.values_mut() {
            if !is_shared {
                self.key(&mut profile.clips);
            } else if let Some((new, clips)) = self.new.zip(profile.clips.get(self.old).cloned()) {
                profile.clips.entry(new.into()).or_insert(clips);
            }
        }
        rewrite_expressions(blueprint, &|text| self.montage_calls(text));
    }

    /// Updates the calls of `playing`, `ended` and `interrupted`. Those of a deleted montage
    /// become `false`.
    fn montage_calls(self, text: &str) -> String {
        let (mut rewritten, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('(') {
            let function = before.trim_end();
            let start = function.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
            let is_test = ["playing", "ended", "interrupted"].contains(&&function[start..]);
            let Some(tail) = self.past_argument(after).filter(|_| is_test) else {
                rewritten.extend([before, "("]);
                rest = after;
                continue;
            };
            rewritten += &match self.new {
                Some(new) if new.contains('\'') => format!("{before}(\"{new}\")"),
                Some(new) => format!("{before}('{new}')"),
                None => format!("{}false", &before[..start]),
            };
            rest = tail;
        }
        rewritten + rest
    }

    /// What follows a call, if `text` starts with the old name as its last argument.
    fn past_argument(self, text: &str) -> Option<&str> {
        ["'", "\"", ""].into_iter().find_map(|quote| {
            let rest = text.trim_start().strip_prefix(quote)?.strip_prefix(self.old)?;
            rest.strip_prefix(quote)?.trim_start().strip_prefix(')')
        })
    }

    /// A deleted slot takes its layers and its montages along.
    fn slot(self, blueprint: &mut Blueprint) {
        let is_own = |layer: &Layer| layer.slot.as_deref() == Some(self.old);
        if self.new.is_none() {
            let own = blueprint.montages.iter().filter(|(_, montage)| montage.slot == self.old);
            for name in own.map(|own| own.0.clone()).collect::<Vec<_>>() {
                Table::Montages.replace(blueprint, &name, None);
            }
            let nested = blueprint.nodes.values_mut().filter_map(|node| match node {
                Node::Layers(stack) => Some(&mut stack.layers),
                _ => None,
            });
            // A stack keeps its last layer, which then shows nothing.
            for layers in nested.chain([&mut blueprint.layers]) {
                if layers.iter().all(is_own) {
                    layers.truncate(1);
                } else {
                    layers.retain(|layer| !is_own(layer));
                }
            }
        }
        for layer in all_layers_mut(blueprint).filter(|layer| is_own(layer)) {
            self.option(&mut layer.slot);
            layer.pose = layer.slot.is_none().then(String::new);
        }
        // Slots that joined it by its name stay with it.
        if self.new.is_some() && blueprint.slots.get(self.old).is_none_or(|own| own.group.is_none())
        {
            blueprint.slots.values_mut().for_each(|slot| self.option(&mut slot.group));
        }
        self.key(&mut blueprint.slots);
        blueprint.montages.values_mut().for_each(|montage| _ = self.name(&mut montage.slot));
        for set in blueprint.sets.values_mut() {
            if set.slot.as_deref().unwrap_or(SET_SLOT) == self.old {
                set.slot = self.new.map(String::from);
            }
        }
        blueprint.idle_breaks.take_if(|breaks| !self.name(&mut breaks.slot));
    }

    fn mask(self, blueprint: &mut Blueprint) {
        self.key(&mut blueprint.masks);
        all_layers_mut(blueprint).for_each(|layer| self.option(&mut layer.mask));
        blueprint.montages.values_mut().for_each(|montage| self.option(&mut montage.mask));
        for node in blueprint.nodes.values_mut() {
            let Node::StateMachine(machine) = node else { continue };
            for state in machine.states.values_mut() {
                if let State::Table(table) = state {
                    self.option(&mut table.mask);
                }
            }
        }
    }

    /// The children of a deleted stance take its parent.
    fn stance(self, blueprint: &mut Blueprint) {
        let parent = blueprint.stances.get(self.old).and_then(|own| own.parent.clone());
        self.key(&mut blueprint.stances);
        let for_children = Change { new: self.new.or(parent.as_deref()), ..self };
        blueprint.stances.values_mut().for_each(|stance| for_children.option(&mut stance.parent));
        blueprint.linking.iter_mut().for_each(|linking| self.option(&mut linking.default));
        for choices in blueprint.weapons.values_mut().flat_map(|it| [&mut it.drawn, &mut it.stowed])
        {
            choices.retain_mut(|choice| {
                let (StanceChoice::Any(stance) | StanceChoice::Styled { stance, .. }) = choice;
                self.name(stance)
            });
        }
        // A tag that linked it by its name is the game's, so that becomes a weapon.
        let is_linked =
            weapon_tags(blueprint).is_some_and(|tags| tags.iter().any(|tag| tag == self.old));
        if let Some(new) = self.new.filter(|_| is_linked) {
            let choices = vec![StanceChoice::Any(new.into())];
            let weapon = Weapon { drawn: choices.clone(), stowed: choices };
            blueprint.weapons.entry(self.old.into()).or_insert(weapon);
        }
        if self.new.is_none() {
            clear_lost_links(blueprint);
        }
    }

    /// A weapon is named by a tag, which is declared if it is new.
    fn weapon(self, blueprint: &mut Blueprint) {
        self.key(&mut blueprint.weapons);
        if let Some((new, tags)) = self.new.zip(weapon_tags(blueprint))
            && tags.iter().all(|tag| tag != new)
        {
            tags.push(new.into());
        }
    }

    /// What used a deleted socket uses its joint.
    fn socket(self, blueprint: &mut Blueprint) {
        let joint = blueprint.sockets.get(self.old).map(|socket| socket.joint.clone());
        self.key(&mut blueprint.sockets);
        let change = Change { new: self.new.or(joint.as_deref()), ..self };
        blueprint.attachments.values_mut().for_each(|own| _ = change.name(&mut own.socket));
        for step in &mut blueprint.steps {
            if let PoseStep::Reach(reach) = step {
                change.option(&mut reach.socket);
            }
        }
    }

    fn expression(self, blueprint: &mut Blueprint) {
        let Some(face) = &mut blueprint.face else { return };
        self.key(&mut face.expressions);
        self.key(&mut face.weights);
        face.rules.retain_mut(|rule| self.name(&mut rule.expression));
        face.talk.take_if(|talk| !self.name(&mut talk.expression));
        let own = face.blink.expression.iter_mut().chain([&mut face.rest]);
        let worn = blueprint.profiles.values_mut().flat_map(|profile| {
            profile.faces_when.iter_mut().map(|when| &mut when.faces).chain([&mut profile.faces])
        });
        own.chain(worn).for_each(|names| self.names(names));
    }
}

/// Empties the inputs that name a linked pose which no stance supplies.
pub fn clear_lost_links(blueprint: &mut Blueprint) {
    let links: IndexSet<String> =
        blueprint.stances.values().flat_map(|stance| stance.poses.keys().cloned()).collect();
    let is_lost = |pose: &str| pose.strip_prefix('@').is_some_and(|link| !links.contains(link));
    all_poses(blueprint).filter(|pose| is_lost(pose)).for_each(String::clear);
}

/// Passes every text that may be an expression through `rewrite`. Some keys are conditions too.
fn rewrite_expressions(blueprint: &mut Blueprint, rewrite: &dyn Fn(&str) -> String) {
    fn walk(value: Value, rewrite: &dyn Fn(&str) -> String) -> Value {
        match value {
            Value::String(text) => rewrite(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| walk(item, rewrite)).collect(),
            Value::Object(table) => table
                .into_iter()
                .map(|(key, value)| (rewrite(&key), walk(value, rewrite)))
                .collect(),
            other => other,
        }
    }
    let values = serde_json::to_value(&*blueprint).map(|values| walk(values, rewrite));
    if let Ok(rewritten) = values.and_then(serde_json::from_value) {
        *blueprint = Blueprint { origin: std::mem::take(&mut blueprint.origin), ..rewritten };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_that_name_the_montage_are_rewritten() {
        let text =
            "playing('a') || !ended( a ) && curve('a') > a + interrupted(\"ab\") + replaying(a)";
        let tail = " && curve('a') > a + interrupted(\"ab\") + replaying(a)";
        let rewritten = |new| Change { old: "a", new }.montage_calls(text);
        assert_eq!(rewritten(Some("b c")), format!("playing('b c') || !ended('b c'){tail}"));
        assert_eq!(rewritten(None), format!("false || !false{tail}"));
    }

    #[test]
    fn a_renamed_stance_is_still_linked_by_the_tag_of_its_old_name() {
        let parse = |rest: &str| {
            let start = "format = 1\nvariables.held = ['calm', 'axe']\nlinking.weapon = 'held'";
            Blueprint::parse(&format!("{start}\n{rest}"), "guard.toml").unwrap()
        };
        let mut blueprint = parse("stances = { calm = {}, axe = {}, big = { parent = 'axe' } }");
        Table::Stances.replace(&mut blueprint, "axe", Some("armed"));
        let expected = "stances = { calm = {}, armed = {}, big = { parent = 'armed' } }
            weapons.axe = { drawn = ['armed'], stowed = ['armed'] }";
        assert_eq!(blueprint, parse(expected));
    }
}
