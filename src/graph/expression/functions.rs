//! The helpers that expressions can call. Angles are degrees.

use glam::Vec3;

use super::formula::call;
use super::tree::Function;
use super::{Expr, Formula, Reads, Scope};

/// What a helper gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    Float,
    Int,
    Bool,
    /// An integer if every argument is one.
    Number,
    /// A number, or applied to each axis of vectors, a vector.
    EachAxis,
}

pub(crate) struct Helper {
    pub name: &'static str,
    /// As shown in messages. Parameters that start with `v` are vectors.
    pub parameters: &'static [&'static str],
    /// The value of the last parameter, if it can be left out.
    pub default: Option<f32>,
    pub gives: Gives,
    pub function: Function,
}

const fn helper(
    name: &'static str,
    parameters: &'static [&'static str],
    gives: Gives,
    build: fn(&[Expr]) -> Formula,
) -> Helper {
    Helper {
        name,
        parameters,
        default: None,
        gives,
        function: Function { build, reads: Reads::NONE },
    }
}

impl Helper {
    const fn reading(self, reads: Reads) -> Self {
        Self { function: Function { reads, ..self.function }, ..self }
    }

    const fn or(self, default: f32) -> Self {
        Self { default: Some(default), ..self }
    }
}

pub(crate) const HELPERS: &[Helper] = &[
    helper("abs", &["x"], Gives::Number, |a| call(a, |[x], _| x.abs())),
    helper("min", &["a", "b"], Gives::Number, |a| call(a, |[a, b], _| a.min(b))),
    helper("max", &["a", "b"], Gives::Number, |a| call(a, |[a, b], _| a.max(b))),
    helper("clamp", &["x", "least", "most"], Gives::Number, |a| {
        call(a, |[x, least, most], _| x.max(least).min(most))
    }),
    helper("floor", &["x"], Gives::Int, |a| call(a, |[x], _| x.floor())),
    helper("ceil", &["x"], Gives::Int, |a| call(a, |[x], _| x.ceil())),
    helper("round", &["x"], Gives::Int, |a| call(a, |[x], _| x.round())),
    helper("sign", &["x"], Gives::Int, |a| call(a, |[x], _| i8::from(x > 0.0) - i8::from(x < 0.0))),
    helper("sqrt", &["x"], Gives::Float, |a| call(a, |[x], _| x.max(0.0).sqrt())),
    helper("sin", &["angle"], Gives::Float, |a| {
        call(a, |[angle], _| libm::sin(angle.to_radians()))
    }),
    helper("cos", &["angle"], Gives::Float, |a| {
        call(a, |[angle], _| libm::cos(angle.to_radians()))
    }),
    helper("atan2", &["y", "x"], Gives::Float, |a| {
        call(a, |[y, x], _| libm::atan2(y, x).to_degrees())
    }),
    helper("wrap_angle", &["angle"], Gives::Float, |a| {
        call(a, |[angle], _| wrap(angle as f32, 360.0))
    }),
    helper("lerp", &["a", "b", "t"], Gives::EachAxis, lerp),
    helper("remap", &["x", "from", "to", "new_from", "new_to"], Gives::Float, |a| call(a, remap)),
    helper("damp", &["current", "target", "half_life"], Gives::EachAxis, |a| call(a, damp))
        .reading(Reads::DT),
    helper("approach", &["current", "target", "rate"], Gives::Float, |a| call(a, approach))
        .reading(Reads::DT),
    helper("length", &["v"], Gives::Float, length),
    helper("dot", &["v1", "v2"], Gives::Float, |a| {
        call(a, |[x1, y1, z1, x2, y2, z2], _| x1 * x2 + y1 * y2 + z1 * z2)
    }),
    helper("ground_speed", &["velocity"], Gives::Float, |a| {
        call(a, |[x, _, z], _| (x * x + z * z).sqrt())
    }),
    helper("direction", &["velocity"], Gives::Float, |a| call(a, direction))
        .reading(Reads::PLACEMENT),
    helper("moving", &["speed", "threshold"], Gives::Bool, |a| {
        call(a, |[speed, threshold], _| speed > threshold)
    })
    .or(0.2),
    helper("stride_scale", &["speed", "authored", "floor"], Gives::Float, |a| {
        call(a, stride_scale)
    })
    .or(1.0),
];

pub(crate) const LERP: Function = Function { build: lerp, reads: Reads::NONE };
pub(crate) const LENGTH: Function = Function { build: length, reads: Reads::NONE };

fn lerp(arguments: &[Expr]) -> Formula {
    call(arguments, |[a, b, t], _| a + (b - a) * t)
}

fn length(arguments: &[Expr]) -> Formula {
    call(arguments, |[x, y, z], _| (x * x + y * y + z * z).sqrt())
}

fn remap([x, from, to, new_from, new_to]: [f64; 5], _: &Scope) -> f64 {
    let fraction = if from == to { (x >= to).into() } else { (x - from) / (to - from) };
    new_from + (new_to - new_from) * fraction.clamp(0.0, 1.0)
}

fn damp([current, target, half_life]: [f64; 3], scope: &Scope) -> f64 {
    let next = current + (target - current) * f64::from(damping(scope.dt, half_life as f32));
    // A value that decays to zero would otherwise stick among the subnormals, which are slow.
    if (target - next).abs() < 1e-12 { target } else { next }
}

fn approach([current, target, rate]: [f64; 3], scope: &Scope) -> f64 {
    let reach = rate.abs() * f64::from(scope.dt);
    target.max(current - reach).min(current + reach)
}

/// A character that faces +Z with +Y up has -X on its right.
fn direction([x, _, z]: [f64; 3], scope: &Scope) -> f32 {
    let world = Vec3::new(x as f32, 0.0, z as f32);
    let own = scope.placement.rotation.conjugate() * world;
    if world == Vec3::ZERO { 0.0 } else { libm::atan2f(0.0 - own.x, own.z).to_degrees() }
}

fn stride_scale([speed, authored, floor]: [f64; 3], _: &Scope) -> f64 {
    if authored > 0.0 { (speed / authored).max(floor) } else { floor }
}

/// The share of a gap that closes in `dt`, if half of it closes in `half_life`.
#[inline]
pub(crate) fn damping(dt: f32, half_life: f32) -> f32 {
    if half_life <= 0.0 || half_life.is_nan() {
        return 1.0;
    }
    let x = dt / half_life * std::f32::consts::LN_2;
    if x > 0.25 {
        return 1.0 - libm::expf(-x);
    }
    // For the short time of one step, this series is as exact as a float.
    let squared = x * x;
    let tail = (1.0 / 120.0 - x * (1.0 / 720.0)) * squared + (1.0 / 6.0 - x * (1.0 / 24.0));
    x - squared * (0.5 - x * tail)
}

/// `value` moved by whole periods to within half a period of 0.
#[inline]
pub(crate) fn wrap(value: f32, period: f32) -> f32 {
    if value.abs() <= period / 2.0 {
        return value;
    }
    (value + period / 2.0).rem_euclid(period) - period / 2.0
}
