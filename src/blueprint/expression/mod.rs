//! Expressions over a character's variables, in the form that runs.
//!
//! Types are checked when compiling and then forgotten: truths, integers and tags are all numbers
//! here, and a vector is three expressions.

mod calls;
mod check;
mod functions;
mod parse;
mod vocabulary;

pub(crate) use check::Checker;
pub(crate) use functions::{damping, wrap};
pub use vocabulary::{VariableInfo, VariableType};
pub(crate) use vocabulary::{Vocabulary, bit};

use glam::Vec3;

use crate::Placement;

/// What an expression can read.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    /// The character's variables and curves.
    pub words: &'a [u32],
    pub placement: &'a Placement,
    pub triggers: u64,
    /// The tags that states and montages hold.
    pub tags: u64,
    /// The montages that have just ended or been interrupted.
    pub endings: u64,
    pub dice: Dice,
    pub dt: f32,
    pub state_time: f32,
    pub time_left: f32,
}

/// One character's randomness for one step. Each use has its own salt, so order cannot matter.
#[derive(Clone, Copy)]
pub(crate) struct Dice(u64);

impl Dice {
    pub fn new(seed: u64, step: u32) -> Self {
        Self(seed).with(step.into())
    }

    /// Other dice, independent of these. It is SplitMix64's finaliser.
    pub fn with(self, salt: u64) -> Self {
        let mut bits = self.0.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ salt;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(bits ^ (bits >> 31))
    }

    pub fn bits(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// From 0 up to, but never, 1.
    pub fn unit(self, salt: u32) -> f32 {
        (self.with(salt.into()).bits() >> 8) as f32 / (1 << 24) as f32
    }
}

/// The most numbers that a function takes, counting a vector as three.
const ARGUMENTS: usize = 6;

type Function = fn(&[f64; ARGUMENTS], &Scope) -> f64;

/// The tag is a byte of its own, since decoding one that is packed into a niche costs more than
/// most operations.
#[derive(Clone, Debug)]
#[repr(u8)]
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

    /// Its value. What has no finite answer, such as a division by zero, gives 0.
    #[inline(always)]
    pub fn number(&self, scope: &Scope) -> f32 {
        let value = self.value(scope) as f32;
        if value.is_finite() { value } else { 0.0 }
    }

    #[inline]
    pub fn whole(&self, scope: &Scope) -> i32 {
        self.value(scope) as i32
    }

    #[inline(always)]
    pub fn holds(&self, scope: &Scope) -> bool {
        self.value(scope) != 0.0
    }

    pub fn constant(&self) -> Option<f32> {
        if let Self::Constant(value) = *self { Some(value as f32) } else { None }
    }

    /// Most expressions and operands are a constant or a variable, which take no call. Three cases
    /// are few enough to be tested in turn, which predicts far better than a jump table.
    #[inline(always)]
    fn value(&self, scope: &Scope) -> f64 {
        match *self {
            Self::Constant(value) => value,
            Self::Float(word) => f32::from_bits(scope.words[usize::from(word)]).into(),
            Self::Whole(word) => (scope.words[usize::from(word)] as i32).into(),
            _ => self.computed(scope),
        }
    }

    fn computed(&self, scope: &Scope) -> f64 {
        match self {
            Self::Constant(_) | Self::Float(_) | Self::Whole(_) => self.value(scope),
            &Self::Is(word, value, is) => {
                ((scope.words[usize::from(word)] as i32 == value) == is).into()
            }
            Self::Tag(bit) => (scope.tags & bit != 0).into(),
            Self::Trigger(bit) => (scope.triggers & bit != 0).into(),
            Self::Ending(bit) => (scope.endings & bit != 0).into(),
            Self::Input(input) => input.read(scope).into(),
            Self::Random(salt) => scope.dice.unit(*salt).into(),
            // Both sides of `&&` and `||` are cheaper to work out than a branch is to mispredict.
            Self::Binary(operator, sides) => {
                operator.apply(sides[0].value(scope), sides[1].value(scope))
            }
            Self::Choice(parts) => parts[if parts[0].holds(scope) { 1 } else { 2 }].value(scope),
            Self::Call(function, arguments) => {
                let mut values = [0.0; ARGUMENTS];
                for (value, argument) in values.iter_mut().zip(arguments) {
                    *value = argument.value(scope);
                }
                function(&values, scope)
            }
        }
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

    /// The triggers that it reads.
    pub fn triggers(&self) -> u64 {
        let mut triggers = 0;
        self.each_part(&mut |part| {
            triggers |= if let Self::Trigger(bit) = part { *bit } else { 0 }
        });
        triggers
    }
}

impl Input {
    fn read(self, scope: &Scope) -> f32 {
        match self {
            Self::Dt => scope.dt,
            Self::StateTime => scope.state_time,
            Self::TimeLeft => scope.time_left,
            Self::Position(axis) => scope.placement.position[axis],
            Self::Facing(axis) => (scope.placement.rotation * Vec3::Z)[axis],
        }
    }
}

impl Operator {
    #[inline(always)]
    fn apply(self, left: f64, right: f64) -> f64 {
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
