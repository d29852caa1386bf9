//! The helpers that expressions can call. Angles are degrees.

use glam::Vec3;

use super::{ARGUMENTS, Function, Scope};

/// What a helper gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gives {
    Float,
    Int,
    Bool,
    /// An integer if every argument is one.
    Number,
    /// A number, or applied to each axis of vectors, a vector.
    EachAxis,
}

pub(super) struct Helper {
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
    function: Function,
) -> Helper {
    Helper { name, parameters, default: None, gives, function }
}

impl Helper {
    const fn or(self, default: f32) -> Self {
        Self { default: Some(default), ..self }
    }
}

pub(super) const HELPERS: &[Helper] = &[
    helper("abs", &["x"], Gives::Number, |a, _| a[0].abs()),
    helper("min", &["a", "b"], Gives::Number, |a, _| a[0].min(a[1])),
    helper("max", &["a", "b"], Gives::Number, |a, _| a[0].max(a[1])),
    helper("clamp", &["x", "least", "most"], Gives::Number, |a, _| a[0].max(a[1]).min(a[2])),
    helper("floor", &["x"], Gives::Int, |a, _| a[0].floor()),
    helper("ceil", &["x"], Gives::Int, |a, _| a[0].ceil()),
    helper("round", &["x"], Gives::Int, |a, _| a[0].round()),
    helper("sign", &["x"], Gives::Int, |a, _| f64::from(a[0] > 0.0) - f64::from(a[0] < 0.0)),
    helper("sqrt", &["x"], Gives::Float, |a, _| a[0].max(0.0).sqrt()),
    helper("sin", &["angle"], Gives::Float, |a, _| a[0].to_radians().sin()),
    helper("cos", &["angle"], Gives::Float, |a, _| a[0].to_radians().cos()),
    helper("atan2", &["y", "x"], Gives::Float, |a, _| a[0].atan2(a[1]).to_degrees()),
    helper("wrap_angle", &["angle"], Gives::Float, |a, _| wrap(a[0] as f32, 360.0).into()),
    helper("lerp", &["a", "b", "t"], Gives::EachAxis, lerp),
    helper("remap", &["x", "from", "to", "new_from", "new_to"], Gives::Float, remap),
    helper("damp", &["current", "target", "half_life"], Gives::EachAxis, |a, scope| {
        a[0] + (a[1] - a[0]) * f64::from(damping(scope.dt, a[2] as f32))
    }),
    helper("approach", &["current", "target", "rate"], Gives::Float, |a, scope| {
        let reach = a[2].abs() * f64::from(scope.dt);
        a[1].max(a[0] - reach).min(a[0] + reach)
    }),
    helper("length", &["v"], Gives::Float, length),
    helper("dot", &["v1", "v2"], Gives::Float, |a, _| a[0] * a[3] + a[1] * a[4] + a[2] * a[5]),
    helper("ground_speed", &["velocity"], Gives::Float, |a, _| (a[0] * a[0] + a[2] * a[2]).sqrt()),
    helper("direction", &["velocity"], Gives::Float, direction),
    helper("moving", &["speed", "threshold"], Gives::Bool, |a, _| (a[0] > a[1]).into()).or(0.2),
    helper("stride_scale", &["speed", "authored", "floor"], Gives::Float, |a, _| {
        if a[1] > 0.0 { (a[0] / a[1]).max(a[2]) } else { a[2] }
    })
    .or(1.0),
];

pub(super) fn lerp(a: &[f64; ARGUMENTS], _: &Scope) -> f64 {
    a[0] + (a[1] - a[0]) * a[2]
}

pub(super) fn length(a: &[f64; ARGUMENTS], _: &Scope) -> f64 {
    (a[0] * a[0] + a[1] * a[1] + a[2] * a[2]).sqrt()
}

fn remap(&[x, from, to, new_from, new_to, _]: &[f64; ARGUMENTS], _: &Scope) -> f64 {
    let fraction = if from == to { (x >= to).into() } else { (x - from) / (to - from) };
    new_from + (new_to - new_from) * fraction.clamp(0.0, 1.0)
}

/// A character that faces +Z with +Y up has -X on its right.
fn direction(a: &[f64; ARGUMENTS], scope: &Scope) -> f64 {
    let world = Vec3::new(a[0] as f32, 0.0, a[2] as f32);
    let own = scope.placement.rotation.conjugate() * world;
    if world == Vec3::ZERO { 0.0 } else { (0.0 - own.x).atan2(own.z).to_degrees().into() }
}

/// The share of a gap that closes in `dt`, if half of it closes in `half_life`.
pub(crate) fn damping(dt: f32, half_life: f32) -> f32 {
    if half_life > 0.0 { 1.0 - (-dt / half_life).exp2() } else { 1.0 }
}

/// `value` moved by whole periods to within half a period of 0.
#[inline]
pub(crate) fn wrap(value: f32, period: f32) -> f32 {
    if value.abs() <= period / 2.0 {
        return value;
    }
    (value + period / 2.0).rem_euclid(period) - period / 2.0
}
