//! A machine's transitions as arrows, and which of them are being taken.

use crate::blueprint::{StateMachine, Transition};
use egui::{Color32, Pos2, Rect, Stroke, Vec2, vec2};

use crate::inspector::editor::canvas::Canvas;
use crate::inspector::live::Live;
use crate::inspector::theme;
use crate::support::transitions::{leaves, stands_for};

/// Between arrows that join the same two boxes.
const LANE: f32 = 15.0;
/// An instant switch stays lit for this many seconds, so that it can be seen.
const FLASH: f32 = 0.15;

/// The course of the arrow that is `lane`th of `lanes` between two boxes, or round one.
pub fn course(from: Rect, to: Rect, lane: usize, lanes: usize) -> Vec<Pos2> {
    if from == to {
        let (corner, reach) = (from.center_top(), 14.0 + LANE * lane as f32);
        return [vec2(-18.0, 0.0), vec2(-18.0, -reach), vec2(18.0, -reach), vec2(18.0, 0.0)]
            .map(|by| corner + by)
            .into();
    }
    let heading = (to.center() - from.center()).normalized();
    // Lanes are counted from the same side whichever way their arrows go.
    let side = if (heading.x, heading.y) > (0.0, 0.0) { heading.rot90() } else { -heading.rot90() };
    let shift = side * LANE * (lane as f32 - (lanes - 1) as f32 / 2.0);
    vec![edge(from, shift, heading), edge(to, shift, -heading)]
}

/// Where a ray from beside the middle of a box leaves it.
fn edge(rect: Rect, shift: Vec2, heading: Vec2) -> Pos2 {
    let reach = |axis: usize| {
        ((rect.size()[axis] / 2.0).copysign(heading[axis]) - shift[axis]) / heading[axis]
    };
    let distance = [0, 1]
        .into_iter()
        .filter(|&axis| heading[axis].abs() > 1e-4)
        .map(reach)
        .fold(f32::MAX, f32::min);
    rect.center() + shift + heading * (distance.clamp(0.0, rect.width()) + 1.0)
}

pub fn draw(canvas: &Canvas, course: &[Pos2], colour: Color32, progress: Option<f32>) {
    let [.., before, tip] = *course else { return };
    let heading = (tip - before).normalized();
    let colour = if progress.is_some() { theme::LIT } else { colour };
    canvas.line(course, (1.5, colour));
    if let Some(progress) = progress {
        canvas.line(&[before, before.lerp(tip, progress)], (5.0, theme::LIT));
    }
    let (base, wing) = (tip - heading * 9.0, heading.rot90() * 4.5);
    canvas.polygon(&[tip, base + wing, base - wing], colour, Stroke::NONE);
}

/// Where an arrow's knob goes: short of the middle, where crossing arrows tend to meet.
pub fn knob(course: &[Pos2]) -> Pos2 {
    let middle = course.len() / 2;
    course[middle - 1].lerp(course[middle], 0.42)
}

/// A transition that is being taken.
pub struct ActiveTransition {
    from: String,
    to: String,
    /// The crossfade's progress, if there is a crossfade.
    progress: Option<f32>,
    age: f32,
}

impl ActiveTransition {
    pub fn of(live: &Live, machine: &str) -> Option<Self> {
        let state = live.state_of(machine)?;
        let leaving = || live.wires_of(machine).filter(|wire| wire.leaving.is_some());
        let from = live.state_before(machine).or_else(|| Some(leaving().last()?.input))?;
        let progress =
            leaving().filter(|wire| wire.input == from).last().and_then(|wire| wire.leaving);
        Some(Self { from: from.into(), to: state.state.into(), progress, age: state.time as f32 })
    }

    /// How far it has got, if it goes along the arrow of `transition` that starts at `source`.
    pub fn along(
        &self,
        machine: &StateMachine,
        transition: &Transition,
        source: &str,
    ) -> Option<f32> {
        let joins = |from: &str, to: &str| {
            machine.transitions.iter().any(|it| it.to == to && leaves(machine, it, from))
        };
        let is_detour =
            |conduit: &str| machine.conduits.contains_key(conduit) && !joins(&self.from, &self.to);
        let (starts, ends) = (stands_for(machine, source, &self.from), transition.to == self.to);
        let is_taken = (starts && ends)
            || (starts && is_detour(&transition.to) && joins(&transition.to, &self.to))
            || (ends && is_detour(source) && joins(&self.from, source));
        let timed = self.age / transition.inertialize.unwrap_or(FLASH);
        self.progress.or((timed < 1.0).then_some(timed)).filter(|_| is_taken)
    }
}
