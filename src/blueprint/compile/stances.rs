//! Stances: their lines of descent, the linked poses they supply, and the weapons that choose them.

use std::cmp::Reverse;

use super::Compiler;
use super::nodes::{Context, EMPTY};
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, Stance, StanceChoice};
use crate::graph::compiled::{Linking, StanceOption};
use crate::graph::expression::{Expr, Operator, VariableType};
use crate::graph::nodes::{Branch, Chooser, Driver, NodeId};
use crate::limits;

/// How long a change of stance blends for, unless the blueprint says.
const CROSSFADE: f32 = 0.2;

impl<'a> Compiler<'a> {
    /// The first thing that `find` sees in a stance or its ancestors, and the stance's name.
    pub(super) fn inherited<T>(
        &self,
        stance: usize,
        find: impl Fn(&'a Stance) -> Option<T>,
    ) -> Option<(&'a String, T)> {
        self.lineages[stance].iter().find_map(|&ancestor| {
            let (name, ancestor) = self.blueprint.stances.get_index(ancestor)?;
            Some((name, find(ancestor)?))
        })
    }

    /// What the context's stance uses in place of `name`, and where it says so.
    pub(super) fn replaced(&self, name: &str, context: Context) -> (String, Option<String>) {
        let lineage = context.stance.map_or(&[][..], |stance| &self.lineages[stance]);
        let eldest_first =
            lineage.iter().rev().filter_map(|&i| self.blueprint.stances.get_index(i));
        eldest_first.fold((name.to_owned(), None), |so_far, (stance, Stance { replace, .. })| {
            match replace.get_key_value(name).or_else(|| replace.get_key_value(&so_far.0)) {
                Some((old, new)) => (new.clone(), Some(format!("stances.{stance}.replace.{old}"))),
                None => so_far,
            }
        })
    }

    fn default_stance(&mut self) -> usize {
        let named = self.blueprint.linking.as_ref().and_then(|linking| linking.default.as_ref());
        named.and_then(|name| self.stance("linking.default", name)).unwrap_or(0)
    }

    fn stance(&mut self, place: &str, name: &str) -> Option<usize> {
        self.report.find(place, "stance", name, self.blueprint.stances.keys())
    }

    /// The node for `"@pose"`. Stances that give the same node share a branch, so it plays on.
    pub(super) fn link(&mut self, place: &str, pose: &str, context: Context) -> NodeId {
        let stances = &self.blueprint.stances;
        let supplied = stances.values().flat_map(|stance| stance.poses.keys());
        if self.report.find(place, "linked pose", pose, supplied).is_none() {
            return EMPTY;
        }
        let default = self.default_stance();
        let (mut branches, mut branch_of) = (Vec::<Branch>::new(), Vec::new());
        for (stance, name) in stances.keys().enumerate() {
            let find = |stance| self.inherited(stance, |stance| stance.poses.get(pose));
            let Some((giver, given)) = find(stance).or_else(|| find(default)) else {
                let cause = format!("the stance `{name}` has no pose `{pose}`");
                let mend = "give it to the default stance, as \"\" if it is to show nothing";
                self.report.error(place, cause, mend);
                return EMPTY;
            };
            let place = format!("stances.{giver}.poses.{pose}");
            let branch =
                self.branch(&place, name, given, Context { stance: Some(stance), ..context });
            let same = branches.iter().position(|other| other.node == branch.node);
            branch_of.push(same.unwrap_or(branches.len()) as u16);
            branches.extend(same.is_none().then_some(branch));
        }
        if let [only] = &branches[..] {
            return only.node;
        }
        let format::Linking { crossfade, curve, inertialize, .. } =
            self.blueprint.linking.clone().unwrap_or_default();
        let mut change = self.change("linking", crossfade, curve, inertialize);
        change.crossfade.get_or_insert(CROSSFADE);
        let name = format!("@{pose}");
        let node =
            self.switch(&name, branches, Driver::Choice(Chooser::Stance { branch_of }, change));
        self.add_node(place, &name, node, context)
    }

    pub(super) fn linking(&mut self) -> Option<Linking> {
        let blueprint = self.blueprint;
        self.lineages = (0..blueprint.stances.len()).map(|stance| self.lineage(stance)).collect();
        let written = blueprint.linking.clone().unwrap_or_default();
        let (weapon, tags) = self.weapon_variable(written.weapon.as_ref());
        let options = |tag: &String| match (
            blueprint.weapons.get(tag),
            blueprint.stances.get_index_of(tag),
        ) {
            (Some(weapon), _) => [("stowed", &weapon.stowed), ("drawn", &weapon.drawn)]
                .map(|(key, choices)| self.options(&child("weapons", tag), key, choices)),
            (None, stance) => {
                let option =
                    |stance| StanceOption { style: Expr::TRUE.into(), stance: stance as u16 };
                [stance; 2].map(|stance| Vec::from_iter(stance.map(option)))
            }
        };
        let linking = Linking {
            options: tags.iter().map(options).collect(),
            stances: blueprint.stances.keys().map(|name| self.symbols.intern(name)).collect(),
            default: self.default_stance() as u16,
            drawn: self
                .condition("linking.drawn", written.drawn.as_ref())
                .unwrap_or(Expr::TRUE)
                .into(),
            weapon: weapon.into(),
        };
        (!blueprint.stances.is_empty()).then_some(linking)
    }

    /// The value that names the weapon, and the tags that it can be.
    fn weapon_variable(&mut self, name: Option<&String>) -> (Expr, Vec<String>) {
        let weapons = &self.blueprint.weapons;
        if name.is_none() && !weapons.is_empty() {
            let mend = "add `weapon = \"...\"` under [linking], naming a tag variable";
            self.report.error("weapons", "no variable says which weapon is held", mend);
        }
        let typed =
            name.and_then(|name| self.checker("linking.weapon").of_type(name, VariableType::Tag));
        let Some(typed) = typed else { return (Expr::FALSE, Vec::new()) };
        for weapon in weapons.keys() {
            self.report.find(&child("weapons", weapon), "tag", weapon, &typed.tags);
        }
        (typed.axis(0), typed.tags)
    }

    fn options(&mut self, place: &str, key: &str, choices: &[StanceChoice]) -> Vec<StanceOption> {
        let option = |(index, choice): (usize, &StanceChoice)| {
            let place = item(place, key, index);
            let (stance, style) = match choice {
                StanceChoice::Any(stance) => (stance, &[][..]),
                StanceChoice::Styled { stance, style } => (stance, style.as_slice()),
            };
            let all_held = Expr::joined(Operator::And, self.tag_tests(&place, style));
            let stance = self.stance(&place, stance)? as u16;
            Some((
                style.len(),
                StanceOption { style: all_held.unwrap_or(Expr::TRUE).into(), stance },
            ))
        };
        let mut options: Vec<_> = choices.iter().enumerate().filter_map(option).collect();
        options.sort_by_key(|(tags, _)| Reverse(*tags));
        options.into_iter().map(|(_, option)| option).collect()
    }

    fn lineage(&mut self, stance: usize) -> Vec<usize> {
        let stances = &self.blueprint.stances;
        let mut lineage = vec![stance];
        while let Some((name, Stance { parent: Some(parent), .. })) =
            stances.get_index(lineage[lineage.len() - 1])
        {
            let place = format!("stances.{name}.parent");
            let Some(parent) = self.stance(&place, parent) else { break };
            if lineage.contains(&parent) {
                self.report.error(&place, "the stance is its own ancestor", "remove one `parent`");
                break;
            }
            if !self.report.within(&place, "ancestors", lineage.len(), limits::GRAPH_DEPTH) {
                break;
            }
            lineage.push(parent);
        }
        lineage
    }

    /// Checks the keys of every stance, and what no link has made it compile.
    pub(super) fn check_stances(&mut self) {
        let blueprint = self.blueprint;
        let unused = Context { is_unused: true, ..Context::default() };
        for (name, stance) in &blueprint.stances {
            for (old, new) in &stance.replace {
                let place = format!("stances.{name}.replace.{old}");
                self.pose(&place, old, unused);
                self.pose(&place, new, unused);
            }
            for (key, pose) in &stance.poses {
                let place = format!("stances.{name}.poses.{key}");
                if !self.nodes.is_used(&format!("@{key}")) && !self.report.has_errors() {
                    let mend = format!("write \"@{key}\" where a pose is expected, or remove it");
                    self.report.warn(&place, "the graph never calls this pose", mend);
                }
                self.pose(&place, pose, unused);
            }
            for montage in stance.montages.keys() {
                let place = format!("stances.{name}.montages.{montage}");
                self.report.find(&place, "montage", montage, blueprint.montages.keys());
            }
        }
    }
}
