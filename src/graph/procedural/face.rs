//! A face in motion: expressions that fade into each other, blinks, and a mouth that talks.

use std::f64::consts::TAU;

use super::{Subject, TickContext};
use crate::graph::compiled::procedural::{
    Expression, ExpressionState, Face, FaceState, Morphs, RestFaces, VISEMES,
};
use crate::graph::expression::{Condition, Scope};
use crate::graph::lag::Lag;
use crate::graph::words::{self, words_in};
use crate::program::{ProgramBuilder, WeightOffset};

/// The least time that a face at rest is held for, and the most that is added to it at random.
const MOOD_TIME: [f32; 2] = [4.0, 6.0];
/// How long a mouth takes to start or stop flapping.
const TALK_FADE: f32 = 0.1;
/// A sum of such weights stays finite.
const HEAVIEST: f32 = WeightOffset::LARGEST;
/// Keeps a face's rolls apart from the graph's, whose salts count up from 1.
const SALT: u32 = 0xface_0000;

pub(crate) fn expression_states<'a>(face: &Face, own: &'a [u32]) -> &'a [ExpressionState] {
    let words = &own[face.at + words_in::<FaceState>()..];
    bytemuck::cast_slice(&words[..face.expressions.len() * words_in::<ExpressionState>()])
}

pub(crate) fn expression_states_mut<'a>(
    face: &Face,
    own: &'a mut [u32],
) -> &'a mut [ExpressionState] {
    let words = &mut own[face.at + words_in::<FaceState>()..];
    bytemuck::cast_slice_mut(&mut words[..face.expressions.len() * words_in::<ExpressionState>()])
}

/// Has one expression win over the rules for `seconds`, at `weight`, in place of any that did.
pub(crate) fn script(face: &Face, own: &mut [u32], expression: usize, weight: f32, seconds: f32) {
    let state = FaceState { scripted_weight: weight, ..words::read(own, face.at) };
    words::write(own, face.at, state);
    for (index, expression_state) in expression_states_mut(face, own).iter_mut().enumerate() {
        expression_state.scripted = if index == expression { seconds } else { 0.0 };
    }
}

pub(crate) fn set_visemes(face: &Face, own: &mut [u32], visemes: [f32; VISEMES.len()]) {
    let state = FaceState { visemes, ..words::read(own, face.at) };
    words::write(own, face.at, state);
}

/// Returns whether a weight is still fading, or is about to.
pub(super) fn advance(
    face: &Face,
    profile: u16,
    scope: &Scope,
    own: &mut [u32],
    tick: TickContext,
) -> bool {
    let mut state: FaceState = words::read(own, face.at);
    keep_time(face, &mut state, |roll| scope.rng().unit(SALT + roll), tick);
    let has_visemes = { state.visemes } != [0.0; VISEMES.len()];
    let flaps = !has_visemes && face.talk.as_ref().is_some_and(|talk| talk.during.holds(scope));
    state.talking = tick.approach(state.talking, flaps.into(), TALK_FADE);
    let mut is_fading = state.talking != f32::from(flaps);
    words::write(own, face.at, state);

    let expression_states = expression_states_mut(face, own);
    let scripted = expression_states.iter().position(|state| state.scripted > 0.0);
    let full = if scripted.is_some() { state.scripted_weight } else { 1.0 };
    let chosen = scripted.or_else(|| first_that_holds(&face.rules, scope).copied()).or_else(|| {
        let rest = rest_faces(face, profile);
        let faces = first_that_holds(&rest.cases, scope).unwrap_or(&rest.otherwise);
        faces.get((state.mood * faces.len() as f32) as usize).copied()
    });
    for (index, expression_state) in expression_states.iter_mut().enumerate() {
        let target = if chosen == Some(index) { full } else { 0.0 };
        if expression_state.weight != target || expression_state.scripted > 0.0 {
            expression_state.weight = tick.approach(expression_state.weight, target, face.fade);
            let was_scripted = expression_state.scripted > 0.0;
            expression_state.scripted = (expression_state.scripted - tick.dt).max(0.0);
            is_fading |= expression_state.weight != target
                || (was_scripted && expression_state.scripted == 0.0);
        }
    }
    is_fading
}

fn rest_faces(face: &Face, profile: u16) -> &RestFaces {
    &face.rest[usize::from(profile).min(face.rest.len() - 1)]
}

fn first_that_holds<'a, T>(cases: &'a [(Condition, T)], scope: &Scope) -> Option<&'a T> {
    cases.iter().find(|case| case.0.holds(scope)).map(|case| &case.1)
}

pub(super) fn catch_up(face: &Face, own: &mut [u32], lag: Lag) {
    let mut state: FaceState = words::read(own, face.at);
    state.clock += lag.seconds;
    state.blink_left = lag.count_down(state.blink_left);
    state.mood_left = lag.count_down(state.mood_left);
    words::write(own, face.at, state);
    for state in expression_states_mut(face, own) {
        state.scripted = lag.count_down(state.scripted);
    }
}

/// Seconds until a blink starts or ends, the mood changes, or a scripted expression ends.
pub(super) fn deadline(face: &Face, profile: u16, own: &[u32]) -> f32 {
    let state: FaceState = words::read(own, face.at);
    let until_blink = state.blink_left - face.blink.duration;
    let blink = if until_blink >= 0.0 { until_blink } else { state.blink_left };
    let blink = (!face.blink.expressions.is_empty()).then_some(blink);
    let rest = rest_faces(face, profile);
    let has_moods = rest.otherwise.len() > 1 || rest.cases.iter().any(|case| case.1.len() > 1);
    let scripted = expression_states(face, own).iter().map(|state| state.scripted);
    let timers = scripted.filter(|&left| left > 0.0).chain(blink);
    timers.chain(has_moods.then_some(state.mood_left)).fold(f32::INFINITY, f32::min)
}

/// Whether the face blinks, talks or pulses.
pub(super) fn moves(face: &Face, scope: &Scope, own: &[u32]) -> bool {
    let state: FaceState = words::read(own, face.at);
    let is_blinking = !face.blink.expressions.is_empty() && state.blink_left <= face.blink.duration;
    let mut pulses = false;
    each_expression(face, scope, own, 0.0, |expression, _| pulses |= !expression.pulse.is_empty());
    is_blinking || pulses || state.talking > 0.0
}

fn keep_time(face: &Face, state: &mut FaceState, roll: impl Fn(u32) -> f32, tick: TickContext) {
    let blink = &face.blink;
    if tick.fresh {
        state.clock = (60.0 * roll(0)).into();
        state.blink_left = blink.duration + (blink.wait + blink.spread) * roll(1);
    }
    state.clock += f64::from(tick.dt);
    state.blink_left -= tick.dt;
    if state.blink_left <= 0.0 {
        state.blink_left = blink.duration + blink.wait + blink.spread * roll(2);
    }
    state.mood_left -= tick.dt;
    if state.mood_left <= 0.0 {
        (state.mood, state.mood_left) = (roll(3), MOOD_TIME[0] + MOOD_TIME[1] * roll(4));
    }
}

/// Calls `see` with each expression that shows `age` seconds after the last update, and its
/// weight. One may be seen twice.
pub(crate) fn each_expression<'f>(
    face: &'f Face,
    scope: &Scope,
    own: &[u32],
    age: f64,
    mut see: impl FnMut(&'f Expression, f32),
) {
    let (state, mut free_to_blink): (FaceState, _) = (words::read(own, face.at), 1.0_f32);
    let chosen = expression_states(face, own)
        .iter()
        .map(|expression_state| expression_state.weight)
        .zip(0..);
    let driven = face.weights.iter().map(|(weight, index)| (weight.number(scope), *index));
    let visemes =
        { state.visemes }.into_iter().zip(face.visemes).filter_map(|(w, index)| Some((w, index?)));
    let flap = face.talk.iter().filter(|_| state.talking > 0.0).map(|talk| {
        // A second, slower wave makes one syllable differ from the next.
        let stress = 0.55 + 0.45 * wave(state.clock + age, talk.rate * 0.37);
        (state.talking * stress * wave(state.clock + age, talk.rate), talk.expression)
    });
    for (weight, index) in
        chosen.chain(driven).chain(visemes).chain(flap).filter(|own| own.0 != 0.0)
    {
        let expression = &face.expressions[index];
        free_to_blink -= weight.abs() * f32::from(expression.suppresses_blink);
        see(expression, weight);
    }
    let shut = lids((state.blink_left - age as f32) / face.blink.duration) * free_to_blink.max(0.0);
    for &index in face.blink.expressions.iter().filter(|_| shut > 0.0) {
        see(&face.expressions[index], shut);
    }
}

pub(super) fn emit(face: &Face, scope: &Scope, own: &[u32], age: f64, pose: &mut ProgramBuilder) {
    let clock = words::read::<FaceState>(own, face.at).clock + age;
    each_expression(face, scope, own, age, |expression, weight| {
        show(&expression.morphs, weight, pose);
        if !expression.pulse.is_empty() {
            show(&expression.pulse, weight * wave(clock, expression.pulse_rate), pose);
        }
    });
}

pub(super) fn show(morphs: &Morphs, weight: f32, pose: &mut ProgramBuilder) {
    for &(target, full) in morphs {
        let weight = weight * full;
        pose.add_weight(
            target,
            if weight.is_nan() { 0.0 } else { weight.clamp(-HEAVIEST, HEAVIEST) },
        );
    }
}

/// The morph targets that each curve moves, and its value with what is left of its inertial offset.
#[inline]
pub(super) fn curve_weights<'a>(subject: Subject<'a>) -> impl Iterator<Item = (&'a Morphs, f32)> {
    let curves = subject.graph.procedural.curve_morphs.iter().enumerate();
    curves.map(move |(index, (word, morphs))| {
        let left = subject.inertia().and_then(|(offsets, elapsed)| {
            Some(offsets.curves.get(index)?.left(elapsed, offsets.duration()))
        });
        (morphs, f32::from_bits(subject.state.words[*word]) + left.unwrap_or(0.0))
    })
}

/// The most that a character's face, inertial offsets and curves move any vertex along any axis now.
pub(crate) fn morph_reach(subject: &Subject) -> f32 {
    let Subject { graph, state, placement, .. } = *subject;
    let (targets, mut reach) = (graph.asset.morph_targets(), 0.0);
    let mut add = |morphs: &Morphs, weight: f32| {
        for &(target, full) in morphs {
            // The asset's own reach already counts its expressions.
            let extent = targets.get(target).map_or(0.0, |own| own.extent);
            reach += (weight * full).abs().min(HEAVIEST) * extent;
        }
    };
    curve_weights(*subject).for_each(|(morphs, weight)| add(morphs, weight));
    if let Some(face) = &graph.procedural.face {
        let (scope, own) =
            (state.header.scope(state.words, placement), super::own(graph, state.words));
        each_expression(face, &scope, own, state.age(), |expression, weight| {
            add(&expression.morphs, weight);
            add(&expression.pulse, weight);
        });
    }
    if let Some((offsets, elapsed)) = subject.inertia() {
        for (offset, target) in offsets.weights.iter().zip(targets) {
            reach += offset.left(elapsed, offsets.duration()).abs() * target.extent;
        }
    }
    reach
}

/// From 0 to 1 and back, `rate` times a second.
fn wave(clock: f64, rate: f32) -> f32 {
    0.5 - 0.5 * libm::cos((clock * f64::from(rate)).fract() * TAU) as f32
}

/// How shut the eyes are with this share of a blink left: quickly down, a moment, slowly up.
fn lids(left: f32) -> f32 {
    let shut = ((1.0 - left) / 0.3).min(left / 0.55).clamp(0.0, 1.0);
    shut * shut * (3.0 - 2.0 * shut)
}
