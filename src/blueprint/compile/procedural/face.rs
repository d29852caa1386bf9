//! The face: its curves, its table of expressions, and what picks among them.

use indexmap::IndexMap;

use super::Compiler;
use crate::asset::expressions::BLINK;
use crate::blueprint::report::{child, item};
use crate::blueprint::{self as format, Named};
use crate::graph::compiled::procedural::{
    Blink, Expression, ExpressionState, Face, FaceState, Morphs, Procedural, RestFaces, Talk,
    VISEMES,
};
use crate::limits;

/// VRM's names, which a morph target also answers to if its own differs only in case.
const PRESETS: [&str; 13] = [
    "happy",
    "angry",
    "sad",
    "relaxed",
    "surprised",
    "aa",
    "ih",
    "ou",
    "ee",
    "oh",
    "blink",
    "blinkLeft",
    "blinkRight",
];

/// What each curve moves, and whether it keeps the eyes from blinking.
type Curves = IndexMap<String, (Morphs, bool)>;
type Table = IndexMap<String, Expression>;

impl Compiler<'_> {
    pub(super) fn face(&mut self, procedural: &mut Procedural) {
        let curves = self.face_curves();
        for (index, name) in self.vocabulary.curves.iter().enumerate() {
            let word = self.vocabulary.curve_word(index);
            procedural.curve_morphs.extend(curves.get(name).map(|curve| (word, curve.0.clone())));
        }
        let Some(written) = &self.blueprint.face else { return self.check_faceless() };
        let count = written.expressions.len() + curves.len();
        if !self.report.within("face", "expressions and curves", count, limits::ENTRIES) {
            return;
        }
        if self.asset.morph_targets().is_empty() {
            let mend = "remove it, or export the model with its shape keys";
            self.report.warn("face", "the model has no morph targets for a face to move", mend);
        }
        let table = self.table(written, &curves);
        let at = procedural.add_field("face".into(), size_of::<FaceState>() / 4);
        for name in table.keys() {
            procedural.add_field(child("face.expressions", name), size_of::<ExpressionState>() / 4);
        }
        let mut rules = Vec::new();
        for (index, rule) in written.rules.iter().enumerate() {
            let at = |key| child(&item("face", "rules", index), key);
            let test = self.tag_test(&at("when"), &rule.when).into();
            rules.extend(
                self.expression(&at("expression"), &rule.expression, &table).map(|e| (test, e)),
            );
        }
        let mut weights = Vec::new();
        for (name, weight) in &written.weights {
            let place = child("face.weights", name);
            let weight = self.number_in(&place, weight, [0.0, 1.0]);
            weights
                .extend(self.expression(&place, name, &table).map(|found| (weight.into(), found)));
        }
        procedural.face = Some(Face {
            rest: self.rest_faces(written, &table),
            fade: self.report.not_negative("face.fade", written.fade),
            blink: self.blink(&written.blink, &table),
            talk: written.talk.as_ref().and_then(|talk| self.talk(talk, &table)),
            visemes: VISEMES.map(|viseme| table.get_index_of(viseme)),
            expressions: table.into_values().collect(),
            rules,
            weights,
            at,
        });
    }

    fn check_faceless(&mut self) {
        for (name, profile) in &self.blueprint.profiles {
            let key = match (profile.faces.as_slice(), &profile.faces_when[..]) {
                ([], []) => continue,
                ([], _) => "faces_when",
                _ => "faces",
            };
            let cause = "the kind has no face to wear them on";
            self.report.error(&format!("profiles.{name}.{key}"), cause, "add a `[face]` table");
        }
    }

    /// The named morph targets, the model's expressions, and the blueprint's own curves.
    fn face_curves(&mut self) -> Curves {
        let (targets, mut curves) = (self.asset.morph_targets(), Curves::new());
        for (index, target) in targets.iter().enumerate().filter(|own| !own.1.name.is_empty()) {
            curves.entry(target.name.clone()).or_default().0.push((index, 1.0));
        }
        let morph_targets = curves.clone();
        for preset in PRESETS {
            let alike = morph_targets.iter().find(|own| own.0.eq_ignore_ascii_case(preset));
            if let Some((_, curve)) = alike {
                curves.entry(preset.into()).or_insert_with(|| curve.clone());
            }
        }
        // The asset applies overrides to its own blinks. Any other blink is held back by the face.
        let expressions = &self.asset.model().expressions;
        let is_asset_blink =
            |name: &str| BLINK.contains(&name) && expressions.iter().any(|own| own.name == name);
        let named = self.blueprint.face.as_ref().and_then(|face| face.blink.expression.as_ref());
        let asset_blinks = match named {
            Some(names) => names.as_slice().iter().all(|name| is_asset_blink(name)),
            None if curves.contains_key("blink") => is_asset_blink("blink"),
            None => BLINK.into_iter().any(is_asset_blink),
        };
        for (index, expression) in (targets.len()..).zip(expressions) {
            let stops_blink = expression.suppresses_blink && !asset_blinks;
            curves.insert(expression.name.clone(), (vec![(index, 1.0)], stops_blink));
        }
        let own =
            self.blueprint.face.iter().flat_map(|face| &face.curves).take(limits::ENTRIES + 1);
        for (name, weights) in own {
            let morphs =
                self.mix(&child("face.curves", name), "morph target", weights, &morph_targets);
            curves.insert(name.clone(), (morphs, false));
        }
        curves
    }

    /// What `weights` of some `curves` come to, with each morph target once.
    fn mix(&mut self, place: &str, what: &str, weights: &Named<f32>, curves: &Curves) -> Morphs {
        let mut mix = IndexMap::<usize, f32>::new();
        for (name, &weight) in weights {
            let place = child(place, name);
            let weight = self.report.finite(&place, weight);
            let Some((morphs, _)) = curves.get(name) else {
                self.report.unknown(&place, what, name, curves.keys());
                continue;
            };
            morphs
                .iter()
                .for_each(|&(target, full)| *mix.entry(target).or_default() += weight * full);
        }
        mix.into_iter().collect()
    }

    fn table(&mut self, written: &format::Face, curves: &Curves) -> Table {
        let mut table = Table::new();
        for (name, row) in &written.expressions {
            let at = |key| child(&child("face.expressions", name), key);
            let pulse = row.pulse.iter().map(|pulse| (pulse.curve.clone(), pulse.weight)).collect();
            let rate =
                row.pulse.as_ref().map(|pulse| self.report.positive(&at("pulse.rate"), pulse.rate));
            let expression = Expression {
                name: self.symbols.intern(name),
                morphs: self.mix(&at("curves"), "face curve", &row.curves, curves),
                suppresses_blink: !row.blink,
                pulse: self.mix(&at("pulse"), "face curve", &pulse, curves),
                pulse_rate: rate.unwrap_or(0.0),
            };
            table.insert(name.clone(), expression);
        }
        for (name, (morphs, suppresses_blink)) in curves {
            table.entry(name.clone()).or_insert_with(|| Expression {
                name: self.symbols.intern(name),
                morphs: morphs.clone(),
                suppresses_blink: *suppresses_blink,
                pulse: Morphs::new(),
                pulse_rate: 0.0,
            });
        }
        table
    }

    fn expression(&mut self, place: &str, name: &str, table: &Table) -> Option<usize> {
        self.report.find(place, "expression", name, table.keys())
    }

    fn expressions(&mut self, place: &str, names: &[String], table: &Table) -> Vec<usize> {
        names.iter().filter_map(|name| self.expression(place, name, table)).collect()
    }

    fn rest_faces(&mut self, written: &format::Face, table: &Table) -> Vec<RestFaces> {
        let shared = self.expressions("face.rest", written.rest.as_slice(), table);
        let mut rest = Vec::new();
        for (name, profile) in &self.blueprint.profiles {
            let place = child("profiles", name);
            let otherwise = match profile.faces.as_slice() {
                [] => shared.clone(),
                own => self.expressions(&child(&place, "faces"), own, table),
            };
            let count = profile.faces_when.len();
            self.report.within(&child(&place, "faces_when"), "cases", count, limits::ENTRIES);
            let cases = profile.faces_when.iter().take(limits::ENTRIES).enumerate();
            let cases = cases.map(|(index, case)| {
                let at = |key| child(&item(&place, "faces_when", index), key);
                let test = self.tag_test(&at("when"), &case.when).into();
                (test, self.expressions(&at("faces"), case.faces.as_slice(), table))
            });
            rest.push(RestFaces { cases: cases.collect(), otherwise });
        }
        rest.push(RestFaces { cases: Vec::new(), otherwise: shared });
        rest
    }

    fn blink(&mut self, written: &format::Blink, table: &Table) -> Blink {
        let usual =
            if table.contains_key("blink") { &["blink"][..] } else { &["blinkLeft", "blinkRight"] };
        Blink {
            expressions: match &written.expression {
                Some(names) => self.expressions("face.blink.expression", names.as_slice(), table),
                None => usual.iter().filter_map(|&name| table.get_index_of(name)).collect(),
            },
            wait: self.report.not_negative("face.blink.wait", written.wait),
            spread: self.report.not_negative("face.blink.spread", written.spread),
            duration: self.report.positive("face.blink.duration", written.duration),
        }
    }

    fn talk(&mut self, written: &format::Talk, table: &Table) -> Option<Talk> {
        Some(Talk {
            during: self.tag_test("face.talk.while", &written.during).into(),
            rate: self.report.positive("face.talk.rate", written.rate),
            expression: self.expression("face.talk.expression", &written.expression, table)?,
        })
    }
}
