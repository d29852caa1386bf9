//! Checks calls: those of the plain helpers, and the few that take names or give vectors.

use super::check::{Checker, Typed};
use super::parse::Syntax;
use crate::graph::expression::VariableType::{Bool, Float, Int, Vector};
use crate::graph::expression::functions::{Gives, HELPERS, Helper, LENGTH, LERP};
use crate::graph::expression::{Expr, Operator, Reads, Vocabulary, bit};

/// The calls that are not in [`HELPERS`], each with how it is written.
pub(in crate::blueprint) const SPECIAL: [(&str, &str); 7] = [
    ("random", "random()` or `random(least, most)"),
    ("vec", "vec(x, y, z)"),
    ("normalize", "normalize(v)"),
    ("curve", "curve('name')"),
    ("playing", "playing('montage')"),
    ("ended", "ended('montage')"),
    ("interrupted", "interrupted('montage')"),
];

impl Checker<'_, '_> {
    pub(super) fn call(&mut self, name: &str, arguments: &[Syntax]) -> Option<Typed> {
        if let Some(helper) = HELPERS.iter().find(|helper| helper.name == name) {
            return self.helper(helper, arguments);
        }
        match (name, arguments) {
            ("random", []) => Some(Typed::scalar(Float, Expr::Random(self.vocabulary.salt()))),
            ("random", [_, _]) => {
                let mut values = self.numbers(name, arguments)?;
                values.push(Expr::Random(self.vocabulary.salt()));
                Some(Typed::scalar(Float, Expr::Call(LERP, values.into())))
            }
            ("vec", [_, _, _]) => {
                let axes = self.numbers(name, arguments)?;
                Some(Typed::vector(|axis| axes[axis].clone()))
            }
            ("normalize", [vector]) => {
                let vector = self.operand(vector, Vector, name)?;
                let length = Expr::Call(LENGTH, vector.parts.clone().into());
                let along =
                    |axis| Expr::binary(Operator::Divide, vector.axis(axis), length.clone());
                Some(Typed::vector(along))
            }
            ("curve", [Syntax::Quoted(curve) | Syntax::Name(curve)]) => {
                let curve =
                    self.report.find(self.place, "curve", curve, &self.vocabulary.curves)?;
                self.vocabulary.reads |= Reads::CURVES;
                Some(Typed::scalar(Float, Expr::Float(self.vocabulary.curve_word(curve) as u16)))
            }
            (
                "playing" | "ended" | "interrupted",
                [Syntax::Quoted(montage) | Syntax::Name(montage)],
            ) => self.montage_test(name, montage),
            _ => self.no_such_call(name),
        }
    }

    fn no_such_call(&mut self, name: &str) -> Option<Typed> {
        if let Some((_, usage)) = SPECIAL.iter().find(|special| special.0 == name) {
            return self
                .mistake(format!("wrong arguments to `{name}`"), format!("write `{usage}`"));
        }
        let known = HELPERS.iter().map(|helper| helper.name).chain(SPECIAL.map(|known| known.0));
        self.report.unknown(self.place, "function", name, known);
        None
    }

    fn numbers(&mut self, name: &str, arguments: &[Syntax]) -> Option<Vec<Expr>> {
        arguments.iter().map(|number| Some(self.operand(number, Float, name)?.axis(0))).collect()
    }

    fn montage_test(&mut self, test: &str, montage: &str) -> Option<Typed> {
        self.report.find(self.place, "montage", montage, &self.vocabulary.montages)?;
        let test = if test == "playing" {
            Expr::Tag(self.vocabulary.hold(&Vocabulary::playing_tag(montage)))
        } else {
            let ending = (montage.to_owned(), test == "interrupted");
            Expr::Ending(bit(self.vocabulary.endings.insert_full(ending).0))
        };
        Some(Typed::scalar(Bool, test))
    }

    fn helper(&mut self, helper: &Helper, arguments: &[Syntax]) -> Option<Typed> {
        let Helper { name, parameters, gives, function, .. } = *helper;
        let default = helper.default.filter(|_| arguments.len() + 1 == parameters.len());
        let default = default.map(Syntax::Float);
        if arguments.len() != parameters.len() && default.is_none() {
            let usage = format!("write `{name}({})`", parameters.join(", "));
            return self.mistake(format!("wrong number of arguments to `{name}`"), usage);
        }
        let checked =
            arguments.iter().chain(&default).zip(parameters).map(|(syntax, parameter)| {
                let value = self.check(syntax)?;
                let is_vector =
                    parameter.starts_with('v') || (gives == Gives::EachAxis && value.ty == Vector);
                let what = format!("the `{parameter}` of `{name}`");
                self.expect(value, if is_vector { Vector } else { Float }, &what)
            });
        let values: Vec<Typed> = checked.collect::<Vec<_>>().into_iter().collect::<Option<_>>()?;
        self.vocabulary.reads |= function.reads;
        if name == "moving" {
            self.note_threshold(&values[0].axis(0), &values[1].axis(0));
        }
        let ty = match gives {
            Gives::EachAxis if values.iter().any(|value| value.ty == Vector) => {
                let along = |axis| values.iter().map(|value| value.axis(axis)).collect();
                return Some(Typed::vector(|axis| Expr::Call(function, along(axis))));
            }
            Gives::Number if values.iter().all(|value| value.ty == Int) => Int,
            Gives::Int => Int,
            Gives::Bool => Bool,
            _ => Float,
        };
        let flattened = values.into_iter().flat_map(|value| value.parts).collect();
        Some(Typed::scalar(ty, Expr::Call(function, flattened)))
    }
}
