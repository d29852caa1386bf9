//! Variants and profiles: what one character has that others of its kind do not.

use super::{Compiler, meshes};
use crate::blueprint::report::child;
use crate::blueprint::{self as format, Named, Names, Node};
use crate::graph::compiled::{NONE, Symbol, Variant};
use crate::graph::expression::Expr;

impl Compiler<'_> {
    pub(super) fn variants(&mut self) -> Vec<Variant> {
        let plain = Named::from([("default".to_owned(), format::Variant::default())]);
        let written =
            if self.blueprint.variants.is_empty() { &plain } else { &self.blueprint.variants };
        let mut listed = Vec::new();
        let variants: Vec<Variant> = written
            .iter()
            .map(|(name, variant)| self.variant(name, variant, &mut listed))
            .collect();
        let optional = self.mesh_sets.add(listed);
        variants.into_iter().map(|variant| Variant { optional, ..variant }).collect()
    }

    /// Adds the meshes that it names to `listed`.
    fn variant(
        &mut self,
        name: &str,
        written: &format::Variant,
        listed: &mut Vec<usize>,
    ) -> Variant {
        let place = child("variants", name);
        let at = |key| child(&place, key);
        let mut showing = |compiler: &mut Self,
                           place: String,
                           tag: Option<&String>,
                           names: &Names| {
            let (model, report) = (compiler.asset.model(), &mut compiler.report);
            let found =
                names.as_slice().iter().flat_map(|name| meshes::find(model, &place, name, report));
            let found: Vec<usize> = found.collect();
            listed.extend(&found);
            let test = tag.map_or(Expr::TRUE, |tag| compiler.tag_test(&place, tag));
            (test.into(), compiler.mesh_sets.add(found))
        };
        let mut shown = vec![showing(self, at("meshes"), None, &written.meshes)];
        shown.retain(|_| !written.meshes.as_slice().is_empty());
        for (tag, names) in &written.attachments {
            shown.push(showing(self, child(&at("attachments"), tag), Some(tag), names));
        }
        let styled = written.bodies.iter().filter(|(tag, _)| *tag != "default");
        let mut bodies: Vec<_> = styled
            .map(|(tag, names)| showing(self, child(&at("bodies"), tag), Some(tag), names))
            .collect();
        match written.bodies.get("default") {
            Some(names) => bodies.push(showing(self, at("bodies.default"), None, names)),
            None if bodies.is_empty() => {}
            None => {
                let cause = format!("the variant `{name}` has no default body");
                self.report.error(&at("bodies"), cause, "add `default = \"...\"` to its bodies");
            }
        }
        let profiles = self.blueprint.profiles.keys();
        let profile = written
            .profile
            .as_ref()
            .and_then(|own| self.report.find(&at("profile"), "profile", own, profiles));
        Variant {
            name: self.symbols.intern(name),
            optional: 0,
            bodies,
            shown,
            tint: written.tint.map(|channel| {
                (self.report.unit(&at("tint"), channel) * Variant::FULL_TINT as f32).round() as u32
            }),
            scale: self.report.positive(&at("scale"), written.scale),
            style: written
                .style
                .as_slice()
                .iter()
                .flat_map(|tag| self.style(&at("style"), tag))
                .collect(),
            profile: profile.map_or(NONE, |index| index as u16),
        }
    }

    /// The words and values that make a character hold `tag`.
    fn style(&mut self, place: &str, tag: &str) -> Vec<(u16, u32)> {
        let mut holders: Vec<_> = self.vocabulary.holders(tag).collect();
        holders.extend(self.vocabulary.flag(tag).map(|word| (word, 1)));
        if holders.is_empty() {
            self.report.unknown(
                place,
                "tag",
                tag,
                self.vocabulary.tags().filter(|known| *known != tag),
            );
        }
        holders
    }

    /// The profiles' names. Their clips have been compiled with what they replace.
    pub(super) fn profiles(&mut self) -> Vec<Symbol> {
        let blueprint = self.blueprint;
        let players = blueprint.nodes.iter().filter(|(_, node)| matches!(node, Node::Clip(_)));
        let keys = blueprint
            .montages
            .keys()
            .chain(blueprint.sets.keys())
            .chain(players.map(|node| node.0));
        for (name, profile) in &blueprint.profiles {
            for key in profile.clips.keys() {
                let place = format!("profiles.{name}.clips.{key}");
                self.report.find(&place, "montage, set or clip node", key, keys.clone());
            }
        }
        blueprint.profiles.keys().map(|name| self.symbols.intern(name)).collect()
    }
}
