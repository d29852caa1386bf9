//! Gives an expression's names their meaning, checks its types, and lowers it to an [`Expr`].

use super::declare::BUILT_IN;
use super::parse::{Syntax, parse, spelling};
use crate::blueprint::report::Report;
use crate::graph::expression::{
    Declared, Expr, Input, Operator, Reads, VariableType, Vocabulary, bit,
};
use crate::limits;

/// A checked expression: one [`Expr`], or three for a vector.
#[derive(Clone)]
pub(crate) struct Typed {
    pub ty: VariableType,
    pub parts: Vec<Expr>,
    /// For a tag, the names of its values.
    pub tags: Vec<String>,
}

impl Typed {
    pub(super) fn scalar(ty: VariableType, expr: Expr) -> Self {
        Self { ty, parts: vec![expr], tags: Vec::new() }
    }

    pub(super) fn vector(axis: impl FnMut(usize) -> Expr) -> Self {
        Self { ty: VariableType::Vector, parts: (0..3).map(axis).collect(), tags: Vec::new() }
    }

    /// One axis of a vector. A number is the same along each.
    pub fn axis(&self, axis: usize) -> Expr {
        self.parts[axis % self.parts.len()].clone()
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.ty, VariableType::Float | VariableType::Int)
    }
}

fn described(ty: VariableType) -> &'static str {
    match ty {
        VariableType::Float => "a number",
        VariableType::Int => "a whole number",
        VariableType::Bool | VariableType::Trigger => "a condition",
        VariableType::Vector => "a vector",
        VariableType::Tag => "a tag",
    }
}

/// Checks the expressions at one place. `None` always means that a mistake has been reported.
pub(crate) struct Checker<'c, 'r> {
    pub vocabulary: &'c mut Vocabulary,
    pub report: &'c mut Report<'r>,
    pub place: &'c str,
    /// Whether this is a machine's rule, which can read its state's clock.
    pub in_rule: bool,
}

impl Checker<'_, '_> {
    pub fn typed(&mut self, text: &str) -> Option<Typed> {
        let syntax = self.parsed(text)?;
        self.check(&syntax)
    }

    pub fn number(&mut self, text: &str) -> Expr {
        self.of_type(text, VariableType::Float).map_or(Expr::TRUE, |typed| typed.axis(0))
    }

    pub fn condition(&mut self, text: &str) -> Expr {
        self.of_type(text, VariableType::Bool).map_or(Expr::TRUE, |typed| typed.axis(0))
    }

    pub fn of_type(&mut self, text: &str, wanted: VariableType) -> Option<Typed> {
        let typed = self.typed(text)?;
        self.expect(typed, wanted, &format!("`{text}`"))
    }

    /// A value for `target`, which for a tag variable can be a quoted tag.
    pub fn value_for(&mut self, target: &Declared, text: &str) -> Option<Typed> {
        let syntax = self.parsed(text)?;
        let value = self.beside(&syntax, &target.info.tags)?;
        let value = self.expect(value, target.info.ty, &format!("`{}`", text.trim()))?;
        if value.tags != target.info.tags {
            return self.mistake("the two tag variables differ in their tags", "quote a tag");
        }
        Some(value)
    }

    fn parsed<'t>(&mut self, text: &'t str) -> Option<Syntax<'t>> {
        parse(text).map_or_else(|(cause, mend)| self.mistake(cause, mend), Some)
    }

    pub(super) fn mistake<T>(
        &mut self,
        cause: impl Into<String>,
        mend: impl Into<String>,
    ) -> Option<T> {
        self.report.error(self.place, cause, mend);
        None
    }

    pub(super) fn expect(
        &mut self,
        found: Typed,
        wanted: VariableType,
        what: &str,
    ) -> Option<Typed> {
        use VariableType::{Bool, Float, Int, Tag, Trigger, Vector};
        let mend = match (found.ty, wanted) {
            (Int, Float) | (Bool, Trigger) => return Some(found),
            _ if found.ty == wanted => return Some(found),
            (Float | Int, Bool | Trigger) => "compare it, as in `x > 0`",
            (Bool, Float | Int) => "choose a number by it, as in `x ? 1 : 0`",
            (Float, Int) => "use `round(x)`",
            (Vector, _) => "use `length(v)` or an axis, as in `v.x`",
            (Tag, _) => "compare it, as in `x == 'tag'`",
            (_, Vector) => "use `vec(x, y, z)`",
            _ => "quote one of the variable's tags",
        };
        let (found, wanted) = (described(found.ty), described(wanted));
        self.mistake(format!("type error: {what} is {found}, where {wanted} is needed"), mend)
    }

    pub(super) fn operand(&mut self, syntax: &Syntax, ty: VariableType, of: &str) -> Option<Typed> {
        let typed = self.check(syntax)?;
        self.expect(typed, ty, &format!("an operand of `{of}`"))
    }

    pub(super) fn check(&mut self, syntax: &Syntax) -> Option<Typed> {
        use VariableType::{Bool, Float, Int, Vector};
        let typed = match syntax {
            Syntax::Int(whole) => Typed::scalar(Int, Expr::Constant((*whole).into())),
            Syntax::Float(number) => Typed::scalar(Float, Expr::Constant((*number).into())),
            Syntax::Name(name) => self.name(name)?,
            Syntax::Quoted(tag) => self.tag(tag)?,
            Syntax::Not(operand) => {
                let operand = self.operand(operand, Bool, "!")?.axis(0);
                Typed::scalar(Bool, Expr::binary(Operator::Equal, operand, Expr::FALSE))
            }
            Syntax::Negate(operand) => {
                let operand = self.check(operand)?;
                self.arithmetic(Operator::Subtract, Typed::scalar(Int, Expr::FALSE), operand)?
            }
            Syntax::Component(vector, axis) => {
                Typed::scalar(Float, self.operand(vector, Vector, ".")?.axis(*axis))
            }
            Syntax::Binary(operator, sides) => self.binary(*operator, sides)?,
            Syntax::Choice(parts) => self.choice(parts, &[])?,
            Syntax::Call(name, arguments) => self.call(name, arguments)?,
        };
        // Working on each axis copies operands, so a short text could otherwise grow without end.
        let mut size = 0;
        typed.parts.iter().for_each(|part| part.each_part(&mut |_| size += 1));
        self.report.within(self.place, "operations", size, limits::EXPRESSION_SIZE).then_some(typed)
    }

    /// Checks `syntax` where quoted names are values of a tag variable with these `tags`.
    fn beside(&mut self, syntax: &Syntax, tags: &[String]) -> Option<Typed> {
        match syntax {
            Syntax::Quoted(tag) if !tags.is_empty() => {
                let value = Expr::Constant(self.report.find(self.place, "tag", tag, tags)? as f64);
                Some(Typed { tags: tags.to_vec(), ..Typed::scalar(VariableType::Tag, value) })
            }
            Syntax::Choice(parts) => self.choice(parts, tags),
            _ => self.check(syntax),
        }
    }

    fn name(&mut self, name: &str) -> Option<Typed> {
        use VariableType::{Bool, Float, Trigger, Vector};
        if let Some(Declared { info, at }) = self.vocabulary.variables.get(name) {
            return Some(match info.ty {
                Bool => return self.tag(name),
                Float => Typed::scalar(Float, Expr::Float(*at)),
                Vector => Typed::vector(|axis| Expr::Float(at + axis as u16)),
                Trigger => Typed::scalar(Bool, Expr::Trigger(bit((*at).into()))),
                ty => Typed { tags: info.tags.clone(), ..Typed::scalar(ty, Expr::Whole(*at)) },
            });
        }
        if matches!(name, "position" | "facing") {
            self.vocabulary.reads |= Reads::PLACEMENT;
        }
        Some(match name {
            "true" => Typed::scalar(Bool, Expr::TRUE),
            "false" => Typed::scalar(Bool, Expr::FALSE),
            "dt" => Typed::scalar(Float, Expr::Input(Input::Dt)),
            "position" => Typed::vector(|axis| Expr::Input(Input::Position(axis))),
            "facing" => Typed::vector(|axis| Expr::Input(Input::Facing(axis))),
            "state_time" | "time_left" if !self.in_rule => {
                let mend = "use it in a transition or a conduit";
                return self.mistake(format!("`{name}` has no meaning here"), mend);
            }
            "state_time" => Typed::scalar(Float, Expr::Input(Input::StateTime)),
            "time_left" => Typed::scalar(Float, Expr::Input(Input::TimeLeft)),
            _ => return self.tag(name),
        })
    }

    fn tag(&mut self, name: &str) -> Option<Typed> {
        let test = self.vocabulary.tag_test(name);
        if test.is_none() {
            let variables = self.vocabulary.variables.keys().map(String::as_str);
            let known = variables.chain(self.vocabulary.tags()).chain(BUILT_IN);
            self.report.unknown(self.place, "variable", name, known);
        }
        test.map(|test| Typed::scalar(VariableType::Bool, test))
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Syntax; 2]) -> Option<Typed> {
        use Operator::{Add, And, Divide, Equal, Multiply, NotEqual, Or, Remainder, Subtract};
        let is_equality = matches!(operator, Equal | NotEqual);
        let swap = is_equality && matches!(left, Syntax::Quoted(_));
        let (left, right) = if swap { (right, left) } else { (left, right) };
        let left = self.check(left);
        let right = self.beside(right, left.as_ref().map_or(&[], |left| &left.tags));
        let (left, right) = (left?, right?);
        let ty = match operator {
            Add | Subtract | Multiply | Divide | Remainder => {
                return self.arithmetic(operator, left, right);
            }
            And | Or => VariableType::Bool,
            _ if is_equality && matches!(left.ty, VariableType::Bool | VariableType::Tag) => {
                left.ty
            }
            _ => VariableType::Float,
        };
        let what = format!("an operand of `{}`", spelling(operator));
        let (left, right) = (self.expect(left, ty, &what)?, self.expect(right, ty, &what)?);
        if left.tags != right.tags {
            return self.mistake("the two tag variables differ in their tags", "quote a tag");
        }
        let (left, right) = (left.axis(0), right.axis(0));
        if ty == VariableType::Float {
            self.note_threshold(&left, &right);
            self.note_threshold(&right, &left);
        }
        Some(Typed::scalar(VariableType::Bool, Expr::binary(operator, left, right)))
    }

    pub(super) fn note_threshold(&mut self, variable: &Expr, threshold: &Expr) {
        let (Some(info), Some(value)) = (self.vocabulary.read_by(variable), threshold.constant())
        else {
            return;
        };
        if let Err(index) = info.thresholds.binary_search_by(|known| known.total_cmp(&value)) {
            info.thresholds.insert(index, value);
        }
    }

    fn arithmetic(&mut self, operator: Operator, left: Typed, right: Typed) -> Option<Typed> {
        use VariableType::{Float, Int, Vector};
        let what = format!("an operand of `{}`", spelling(operator));
        let [left, right] = [left, right].map(|side| {
            if side.ty == Vector { Some(side) } else { self.expect(side, Float, &what) }
        });
        let (left, right) = (left?, right?);
        let along = |axis| match (left.axis(axis), right.axis(axis)) {
            (Expr::Constant(a), Expr::Constant(b)) => Expr::Constant(operator.apply(a, b)),
            (a, b) => Expr::binary(operator, a, b),
        };
        Some(match (left.ty, right.ty) {
            (Vector, _) | (_, Vector) => Typed::vector(along),
            (Int, Int) if operator != Operator::Divide => Typed::scalar(Int, along(0)),
            _ => Typed::scalar(Float, along(0)),
        })
    }

    fn choice(&mut self, parts: &[Syntax; 3], tags: &[String]) -> Option<Typed> {
        let condition = self.operand(&parts[0], VariableType::Bool, "?");
        let (then, otherwise) = (self.beside(&parts[1], tags), self.beside(&parts[2], tags));
        let (condition, then, otherwise) = (condition?.axis(0), then?, otherwise?);
        let is_mixed = then.is_number() && then.ty != otherwise.ty;
        let ty = if is_mixed { VariableType::Float } else { then.ty };
        let otherwise = self.expect(otherwise, ty, "what follows `:`")?;
        if then.tags != otherwise.tags {
            return self.mistake("the two tag variables differ in their tags", "quote a tag");
        }
        let parts = then.parts.into_iter().zip(otherwise.parts);
        let parts = parts.map(|(a, b)| Expr::Choice(Box::new([condition.clone(), a, b])));
        Some(Typed { ty, parts: parts.collect(), tags: then.tags })
    }
}
