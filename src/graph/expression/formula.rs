//! Numbers that are worked out at run time.
//!
//! Each operation becomes a closure that holds its operands, so nothing is decoded while it runs.

use std::fmt;

use glam::Vec3;

use super::{Condition, Expr, Input, Operator, Reads, Scope};

/// Most formulas and operands are a constant or a variable, which take no call.
#[repr(u8)]
pub(crate) enum Formula {
    Constant(f64),
    /// The word with this index, as a float.
    Float(u16),
    Computed(Box<dyn Fn(&Scope) -> f64 + Send + Sync>, Reads),
}

impl Formula {
    /// Its value. What has no finite answer, such as a division by zero, gives 0.
    #[inline(always)]
    pub fn number(&self, scope: &Scope) -> f32 {
        let value = match self {
            Self::Float(word) => scope.float(*word),
            _ => self.value(scope) as f32,
        };
        if value.abs() <= f32::MAX { value } else { 0.0 }
    }

    #[inline]
    pub fn whole(&self, scope: &Scope) -> i32 {
        self.value(scope) as i32
    }

    #[inline]
    pub fn reads(&self) -> Reads {
        match *self {
            Self::Constant(_) => Reads::NONE,
            Self::Float(word) => Reads::word(word),
            Self::Computed(_, reads) => reads,
        }
    }

    pub fn constant(&self) -> Option<f32> {
        if let Self::Constant(value) = *self { Some(value as f32) } else { None }
    }

    #[inline(always)]
    pub fn value(&self, scope: &Scope) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Float(word) => scope.float(*word).into(),
            Self::Computed(compute, _) => compute(scope),
        }
    }

    fn new(expr: &Expr) -> Self {
        match expr {
            &Expr::Constant(value) => Self::Constant(value),
            &Expr::Float(word) => Self::Float(word),
            &Expr::Whole(word) => computed(move |scope| scope.whole(word)),
            &Expr::Input(input) => read(input),
            &Expr::Random(salt) => computed(move |scope| scope.rng().unit(salt)),
            Expr::Is(..)
            | Expr::Tag(_)
            | Expr::Trigger(_)
            | Expr::Ending(_)
            | Expr::Binary(Operator::And | Operator::Or, _) => {
                let condition = Condition::from(expr);
                computed(move |scope| condition.holds(scope))
            }
            Expr::Binary(operator, sides) => binary(*operator, &sides[..]),
            Expr::Choice(parts) => {
                let condition = Condition::from(&parts[0]);
                let (then, otherwise) = (Self::new(&parts[1]), Self::new(&parts[2]));
                computed(move |scope| {
                    if condition.holds(scope) { &then } else { &otherwise }.value(scope)
                })
            }
            Expr::Call(function, arguments) => (function.build)(arguments),
        }
    }
}

impl From<&Expr> for Formula {
    fn from(expr: &Expr) -> Self {
        match Self::new(expr) {
            Self::Computed(compute, _) => Self::Computed(compute, expr.reads()),
            plain => plain,
        }
    }
}

impl From<Expr> for Formula {
    fn from(expr: Expr) -> Self {
        Self::from(&expr)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "{value}"),
            Self::Float(word) => write!(f, "word {word}"),
            Self::Computed(..) => f.write_str("computed"),
        }
    }
}

/// The value of a formula for each axis.
pub(crate) fn vector(axes: &[Formula; 3], scope: &Scope) -> Vec3 {
    axes.each_ref().map(|axis| axis.number(scope)).into()
}

/// Applies `function` to the values of `arguments`, of which there are `N`.
pub(super) fn call<const N: usize, T: Into<f64>>(
    arguments: &[Expr],
    function: impl Fn([f64; N], &Scope) -> T + Send + Sync + 'static,
) -> Formula {
    let arguments: [Formula; N] = std::array::from_fn(|index| Formula::new(&arguments[index]));
    computed(move |scope| {
        let mut values = [0.0; N];
        for (value, argument) in values.iter_mut().zip(&arguments) {
            *value = argument.value(scope);
        }
        function(values, scope)
    })
}

fn computed<T: Into<f64>>(compute: impl Fn(&Scope) -> T + Send + Sync + 'static) -> Formula {
    Formula::Computed(Box::new(move |scope| compute(scope).into()), Reads::NONE)
}

fn read(input: Input) -> Formula {
    match input {
        Input::Dt => computed(|scope| scope.dt),
        Input::StateTime => computed(|scope| scope.state_time),
        Input::TimeLeft => computed(|scope| scope.time_left),
        Input::Position(axis) => computed(move |scope| scope.placement.position[axis]),
        Input::Facing(axis) => computed(move |scope| (scope.placement.rotation * Vec3::Z)[axis]),
    }
}

fn binary(operator: Operator, sides: &[Expr]) -> Formula {
    // Evaluates `$then` with `$read` as a function of the scope that gives the operand's value.
    macro_rules! with_operand {
        ($expr:expr, $read:ident => $then:expr) => {
            match Formula::new($expr) {
                Formula::Constant(value) => {
                    let $read = move |_: &Scope| value;
                    $then
                }
                Formula::Float(word) => {
                    let $read = move |scope: &Scope| f64::from(scope.float(word));
                    $then
                }
                Formula::Computed($read, _) => $then,
            }
        };
    }
    // A closure for each operator and each pair of kinds of operand, in which those are constants.
    macro_rules! one_of {
        ($($name:ident)*) => {
            with_operand!(&sides[0], left => with_operand!(&sides[1], right => match operator {
                $(Operator::$name => {
                    computed(move |scope| Operator::$name.apply(left(scope), right(scope)))
                })*
            }))
        };
    }
    one_of!(Or And Equal NotEqual Less AtMost Greater AtLeast Add Subtract Multiply Divide Remainder)
}
