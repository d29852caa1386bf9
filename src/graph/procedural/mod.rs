//! What follows a character's layers: inertialization, then its steps in order, then its face.
//!
//! [`advance`] moves their state on after each step of the graph, and [`finish`] appends their
//! instructions to the character's program. Only a switch that inertializes needs a pose to do so.

mod face;
pub(super) mod inertia;
mod legs;
mod overrides;
mod reach;
mod release;
mod turn;

use std::sync::Arc;

use glam::{Quat, Vec2};

pub(crate) use face::{
    each_expression, expression_states, expression_states_mut, morph_reach, script, set_visemes,
};
pub(crate) use inertia::{Inertia, InertiaCapture, Updated, time_left};
pub(crate) use legs::{planes, set_planes};
pub(crate) use overrides::{override_overshoot, place};
pub(crate) use reach::goal as reach_goal;
pub(crate) use turn::aim;

use super::lag::Lag;
use super::state::{Header, State};
use super::words;
use crate::Placement;
use crate::graph::compiled::Graph;
use crate::graph::compiled::procedural::{Action, Part, PoseStep};
use crate::graph::expression::Scope;
use crate::program::{self, HeightField, InertialOffsets, ProgramBuilder};

/// A character, with what its pose depends on besides its state.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub graph: &'a Graph,
    pub state: State<'a>,
    pub placement: &'a Placement,
    pub offsets: Option<&'a Arc<InertialOffsets>>,
}

/// How much procedural work a program includes. A distant character needs less.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProceduralLod {
    /// Multiplies leg IK and stride warping.
    pub legs: f32,
    pub face: bool,
}

impl ProceduralLod {
    pub const ALL: Self = Self { legs: 1.0, face: true };
}

/// The inputs of one character's procedural update.
#[derive(Clone, Copy)]
pub(crate) struct TickContext<'a> {
    /// Seconds of the character's own time.
    pub dt: f32,
    /// Whether this is the first update, in which every value starts at its target.
    pub fresh: bool,
    pub placement: &'a Placement,
    pub ground: Option<&'a HeightField>,
}

impl TickContext<'_> {
    /// `value` moved toward `target` by no more than a whole `fade` allows.
    fn approach(&self, value: f32, target: f32, fade: f32) -> f32 {
        let reach = if self.fresh || fade == 0.0 { f32::MAX } else { self.dt / fade };
        target.clamp(value - reach, value + reach)
    }

    /// The share of a gap that closes now.
    fn damping(&self, half_life: f32) -> f32 {
        if self.fresh { 1.0 } else { crate::graph::expression::damping(self.dt, half_life) }
    }
}

/// The words that this module keeps, which are a character's last.
#[inline]
pub(crate) fn own<'a>(graph: &Graph, words: &'a [u32]) -> &'a [u32] {
    &words[graph.procedural_word()..]
}

pub(crate) fn own_mut<'a>(graph: &Graph, words: &'a mut [u32]) -> &'a mut [u32] {
    &mut words[graph.procedural_word()..]
}

/// Moves a character's steps and face on, from the variables and tags that its step has left.
///
/// Returns the most that any angle moved, in radians, or infinity if a weight is still fading.
#[inline]
pub(crate) fn advance(graph: &Graph, header: &Header, words: &mut [u32], tick: TickContext) -> f32 {
    let mut change = 0.0_f32;
    let (readable, own) = words.split_at_mut(graph.procedural_word());
    let scope = Scope { dt: tick.dt, ..header.scope(readable, tick.placement) };
    for step in &graph.procedural.steps {
        change = change.max(advance_step(graph, header, step, &scope, own, tick));
    }
    match &graph.procedural.face {
        Some(face) if face::advance(face, header.profile, &scope, own, tick) => f32::INFINITY,
        _ => change,
    }
}

/// Runs the timers of the face and of inertialization over updates that were slept through.
#[inline]
pub(super) fn catch_up(graph: &Graph, words: &mut [u32], lag: Lag) {
    inertia::set_time_left(graph, words, lag.count_down(time_left(graph, words)));
    if let Some(face) = &graph.procedural.face {
        face::catch_up(face, own_mut(graph, words), lag);
    }
}

/// Seconds until one of those timers needs an update.
#[inline]
pub(super) fn deadline(graph: &Graph, header: &Header, words: &[u32]) -> f32 {
    let inertia = Some(time_left(graph, words)).filter(|&left| left > 0.0);
    let face = graph.procedural.face.as_ref();
    let face = face.map(|face| face::deadline(face, header.profile, own(graph, words)));
    inertia.into_iter().chain(face).fold(f32::INFINITY, f32::min)
}

/// Whether the face or inertial offsets change the pose between updates.
#[inline]
pub(super) fn moves(graph: &Graph, scope: &Scope, words: &[u32]) -> bool {
    time_left(graph, words) > 0.0 || face_moves(graph, scope)
}

/// Whether the face blinks, talks or pulses, which no program does by itself.
#[inline]
pub(super) fn face_moves(graph: &Graph, scope: &Scope) -> bool {
    let face = graph.procedural.face.as_ref();
    face.is_some_and(|face| face::moves(face, scope, own(graph, scope.words)))
}

/// Has a character that was teleported stand on its new ground at once.
pub(crate) fn arrive(
    graph: &Graph,
    header: &Header,
    words: &mut [u32],
    placement: &Placement,
    ground: Option<&HeightField>,
) {
    let (readable, own) = words.split_at_mut(graph.procedural_word());
    let (scope, tick) = (
        header.scope(readable, placement),
        TickContext { dt: 0.0, fresh: true, placement, ground },
    );
    for step in graph.procedural.steps.iter().filter(|step| matches!(step.action, Action::Legs(_)))
    {
        advance_step(graph, header, step, &scope, own, tick);
    }
}

#[inline(always)]
fn advance_step(
    graph: &Graph,
    header: &Header,
    step: &PoseStep,
    scope: &Scope,
    own: &mut [u32],
    tick: TickContext,
) -> f32 {
    let upright = || sized(graph, header, tick.placement);
    let mut target = step.weight.number(scope).clamp(0.0, 1.0);
    let change = match &step.action {
        Action::Legs(legs) => {
            let (is_on_ground, lean) = legs::advance(legs, target, scope, own, tick, &upright());
            target *= f32::from(is_on_ground);
            lean
        }
        Action::Turn(turn) => {
            let goal = (target > 0.0)
                .then(|| turn::goal(turn, scope, own, leaning(graph, own, upright())));
            turn::advance(turn, goal.map_or(Vec2::ZERO, |goal| goal * target), own, tick)
        }
        Action::Override(joints) => {
            overrides::change_released(joints, own, |_| 0.0);
            0.0
        }
        Action::Reach(_) => 0.0,
    };
    if words::read::<u32>(own, step.at) == target.to_bits() {
        return change;
    }
    let weight = tick.approach(weight(step, own), target, step.fade);
    words::write(own, step.at, weight);
    if weight == target { change } else { f32::INFINITY }
}

pub(crate) fn weight(step: &PoseStep, own: &[u32]) -> f32 {
    words::read::<f32>(own, step.at).clamp(0.0, 1.0)
}

/// A turn's yaw and pitch, in degrees.
pub(crate) fn angles(step: &PoseStep, own: &[u32]) -> Option<[f32; 2]> {
    let Action::Turn(turn) = &step.action else { return None };
    Some(turn::sum(turn.joints.iter().map(|joint| joint.at), own).to_array().map(f32::to_degrees))
}

/// What a step that plants feet multiplies their stride by.
pub(crate) fn stride(step: &PoseStep, own: &[u32]) -> Option<f32> {
    let Action::Legs(legs) = &step.action else { return None };
    Some(legs::stride_scale(legs, own, weight(step, own)))
}

/// Appends the steps and the face, which follow the composed pose and its inertialization.
#[inline]
pub(super) fn finish(
    subject: Subject,
    lod: ProceduralLod,
    has_field: bool,
    pose: &mut ProgramBuilder,
) {
    let Subject { graph, state, placement, .. } = subject;
    let procedural = &graph.procedural;
    if lod.face {
        face::curve_weights(subject).for_each(|(morphs, weight)| face::show(morphs, weight, pose));
    }
    if procedural.fields.is_empty() {
        return;
    }
    emit_steps(subject, &procedural.steps, lod, has_field, pose);
    if let Some(face) = procedural.face.as_ref().filter(|_| lod.face) {
        let scope = state.header.scope(state.words, placement);
        face::emit(face, &scope, own(graph, state.words), state.age(), pose);
    }
}

#[inline(always)]
fn emit_steps(
    subject: Subject,
    steps: &[PoseStep],
    lod: ProceduralLod,
    has_field: bool,
    pose: &mut ProgramBuilder,
) {
    let Subject { graph, state, placement, .. } = subject;
    let own = own(graph, state.words);
    for step in steps {
        let weight = weight(step, own);
        match &step.action {
            Action::Legs(legs) => legs::emit(legs, own, weight * lod.legs, has_field, pose),
            Action::Turn(turn) => turn::emit(turn, own, pose),
            Action::Override(joints) if weight > 0.0 => {
                overrides::emit(joints, own, weight, drawn(graph, state, placement), pose);
            }
            Action::Reach(reach) if weight > 0.0 => {
                let goal = reach::goal(reach, &state.header.scope(state.words, placement));
                pose.reach(&reach.limb, program::Reach { weight, ..goal });
            }
            Action::Override(_) | Action::Reach(_) => {}
        }
    }
}

/// Where a character is drawn: its placement, at its variant's size, leaning with the ground.
#[inline]
pub(crate) fn drawn(graph: &Graph, state: State, placement: &Placement) -> Placement {
    let upright = sized(graph, state.header, placement);
    if graph.procedural.steps.is_empty() {
        upright
    } else {
        leaning(graph, own(graph, state.words), upright)
    }
}

#[inline]
pub(crate) fn sized(graph: &Graph, header: &Header, placement: &Placement) -> Placement {
    let scale = placement.scale * graph.variants[usize::from(header.variant)].scale;
    Placement { scale: scale.clamp(f32::MIN_POSITIVE, f32::MAX), ..*placement }
}

fn leaning(graph: &Graph, own: &[u32], upright: Placement) -> Placement {
    let leaning = graph.procedural.legs().find(|legs| legs.lean > 0.0);
    let lean = leaning.map_or(Quat::IDENTITY, |legs| legs::lean(legs, own));
    Placement { rotation: upright.rotation * lean, ..upright }
}

/// The asset's parts, by bit, that the host or the blueprint's `parts` hide.
#[inline(always)]
pub(crate) fn hidden_parts(graph: &Graph, scope: &Scope) -> u64 {
    let mut bits = 0;
    for part in &graph.procedural.parts {
        let own = own(graph, scope.words);
        bits |= if hides(part, scope, own) { graph.mesh_sets[part.meshes] } else { 0 };
    }
    bits
}

pub(crate) fn is_hidden(graph: &Graph, scope: &Scope, part: usize) -> bool {
    hides(&graph.procedural.parts[part], scope, own(graph, scope.words))
}

#[inline(always)]
fn hides(part: &Part, scope: &Scope, own: &[u32]) -> bool {
    own[part.at] != 0 || part.hidden.holds(scope)
}
