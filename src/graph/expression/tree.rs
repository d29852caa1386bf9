//! A checked expression, as the compiler looks into it and builds on it.
//!
//! Types have been checked and then forgotten: truths, integers and tags are all numbers here, and
//! a vector is three expressions.

use super::{Formula, Reads};

/// A helper that an expression calls.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    /// Makes the formula for a call with these arguments.
    pub build: fn(&[Expr]) -> Formula,
    /// What the helper reads besides its arguments.
    pub reads: Reads,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Constant(f64),
    /// The word with this index, as a float.
    Float(u16),
    /// The word with this index, as an integer, a truth or a tag.
    Whole(u16),
    Trigger(u64),
    Tag(u64),
    Ending(u64),
    Input(Input),
    /// From 0 to 1, with this salt.
    Random(u32),
    /// Whether the word with this index is, or is not, this value. Most conditions are just that.
    Is(u16, i32, bool),
    Binary(Operator, Box<[Expr; 2]>),
    /// `condition ? then : otherwise`
    Choice(Box<[Expr; 3]>),
    Call(Function, Box<[Expr]>),
}

/// A value that needs no declaring.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Input {
    Dt,
    StateTime,
    TimeLeft,
    Position(usize),
    Facing(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Expr {
    pub const FALSE: Self = Self::Constant(0.0);
    pub const TRUE: Self = Self::Constant(1.0);

    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        match (operator, &left, &right) {
            (Operator::Equal | Operator::NotEqual, &Self::Whole(word), &Self::Constant(value))
                if value == f64::from(value as i32) =>
            {
                Self::Is(word, value as i32, operator == Operator::Equal)
            }
            _ => Self::Binary(operator, Box::new([left, right])),
        }
    }

    /// The condition that one of `conditions` holds, if there are any.
    pub fn any(conditions: Vec<Self>) -> Option<Self> {
        Self::joined(Operator::Or, conditions)
    }

    /// Joins `parts` in a balanced tree, so that a long list cannot make a deep one.
    pub fn joined(operator: Operator, mut parts: Vec<Self>) -> Option<Self> {
        if parts.len() < 2 {
            return parts.pop();
        }
        let right = Self::joined(operator, parts.split_off(parts.len() / 2))?;
        Some(Self::binary(operator, Self::joined(operator, parts)?, right))
    }

    pub fn constant(&self) -> Option<f32> {
        if let Self::Constant(value) = *self { Some(value as f32) } else { None }
    }

    /// Calls `visit` with this expression and each part of it.
    pub fn each_part(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match self {
            Self::Binary(_, sides) => sides.iter().for_each(|side| side.each_part(visit)),
            Self::Choice(parts) => parts.iter().for_each(|part| part.each_part(visit)),
            Self::Call(_, arguments) => arguments.iter().for_each(|part| part.each_part(visit)),
            _ => {}
        }
    }

    pub fn reads_time_left(&self) -> bool {
        let mut reads = false;
        self.each_part(&mut |part| reads |= matches!(part, Self::Input(Input::TimeLeft)));
        reads
    }

    /// Everything that the expression reads but tags and endings, which change only in updates.
    pub fn reads(&self) -> Reads {
        let mut reads = Reads::NONE;
        self.each_part(&mut |part| {
            reads |= match *part {
                Self::Float(word) | Self::Whole(word) | Self::Is(word, ..) => Reads::word(word),
                Self::Trigger(_) => Reads::TRIGGERS,
                Self::Input(Input::Dt) => Reads::DT,
                Self::Input(Input::StateTime | Input::TimeLeft) => Reads::CLOCK,
                Self::Input(Input::Position(_) | Input::Facing(_)) => Reads::PLACEMENT,
                Self::Random(_) => Reads::RANDOM,
                Self::Call(function, _) => function.reads,
                _ => Reads::NONE,
            }
        });
        reads
    }

    /// Whether this is `damp` or `approach` from the value of `word` toward a target of its own.
    pub fn converges(&self, word: u16) -> bool {
        let Self::Call(Function { reads: Reads::DT, .. }, arguments) = self else { return false };
        let others: Reads = arguments[1..].iter().map(Self::reads).collect();
        matches!(arguments[0], Self::Float(current) if current == word)
            && !others.intersects(Reads::word(word) | Reads::VOLATILE)
    }

    /// The triggers that it reads.
    pub fn triggers(&self) -> u64 {
        let mut triggers = 0;
        self.each_part(&mut |part| {
            triggers |= if let Self::Trigger(bit) = part { *bit } else { 0 }
        });
        triggers
    }
}

impl Operator {
    #[inline(always)]
    pub(crate) fn apply(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Or => ((left != 0.0) | (right != 0.0)).into(),
            Self::And => left * right,
            Self::Equal => (left == right).into(),
            Self::NotEqual => (left != right).into(),
            Self::Less => (left < right).into(),
            Self::AtMost => (left <= right).into(),
            Self::Greater => (left > right).into(),
            Self::AtLeast => (left >= right).into(),
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide | Self::Remainder if right == 0.0 => 0.0,
            Self::Divide => left / right,
            Self::Remainder => left.rem_euclid(right),
        }
    }
}
