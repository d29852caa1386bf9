//! Motion warping: bends a montage's root motion so that it ends on a point of the world.
//!
//! What is left of the clip is laid back from the target, which gives the place where the character
//! would have to be for the clip alone to arrive. Each step follows that path, and closes the gap to
//! it by the step's share of the [progress](crate::graph::compiled::RootPath) that is left. That
//! needs no history: short steps add up to a long one, and the last step closes the whole gap,
//! wherever the target and the host have moved by then.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{RootMotion, Travel, turned};
use crate::Placement;
use crate::graph::compiled::{Facing, Graph, Warp};
use crate::graph::context::UpdateContext;
use crate::graph::expression::{Scope, vector, wrap};
use crate::graph::montage::{ActiveMontage, MontageInstance};
use crate::graph::options::RootMotionPolicy;
use crate::graph::procedural::sized;
use crate::graph::time_range::TimeRange;
use crate::math::rotation_about;

/// Points nearer than this share of the model's diagonal give no direction to face in.
const SAME_POINT: f32 = 1e-3;

/// A moment of a montage: the loops from the one that it is in, and a time in the clip.
#[derive(Clone, Copy)]
struct Moment {
    wraps: i64,
    time: f64,
}

impl Moment {
    fn ends_of(range: TimeRange) -> [Self; 2] {
        [Self { wraps: 0, time: range.from }, Self { wraps: range.wraps, time: range.to }]
    }

    fn until(self, end: Self) -> TimeRange {
        TimeRange { from: self.time, to: end.time, wraps: end.wraps.saturating_sub(self.wraps) }
    }
}

/// A playing montage that has a warp.
pub(super) struct Warping<'a> {
    graph: &'a Graph,
    instance: &'a MontageInstance,
    warp: &'a Warp,
    duration: f64,
}

impl<'a> Warping<'a> {
    pub fn of(graph: &'a Graph, instance: &'a MontageInstance) -> Option<Self> {
        let warp = instance.montage(graph).warp.as_deref()?;
        let duration = graph.timeline(instance.variant(graph).timeline).duration;
        let owns = instance.root_motion() == RootMotionPolicy::Own;
        owns.then_some(Self { graph, instance, warp, duration })
    }

    /// Whether the montage comes to one moment before the other.
    fn is_before(&self, first: Moment, second: Moment) -> bool {
        first.until(second).distance(self.duration) * f64::from(self.instance.speed) > 0.0
    }

    fn earlier(&self, first: Moment, second: Moment) -> Moment {
        if self.is_before(second, first) { second } else { first }
    }

    /// Where the bending starts and where it arrives, within all that is `left` of the montage.
    fn stretch(&self, left: TimeRange) -> Option<[Moment; 2]> {
        let [now, mut end] = Moment::ends_of(left);
        let (rounding, speed) = (Warp::ROUNDING.min(self.duration / 2.0), self.instance.speed);
        if speed > 0.0 && end.time <= rounding {
            end = Moment { wraps: end.wraps.saturating_sub(1), time: self.duration };
        } else if speed < 0.0 && end.time >= self.duration - rounding {
            end = Moment { wraps: end.wraps.saturating_add(1), time: 0.0 };
        }
        let in_last_play = |time: f64| Moment { time: time.min(self.duration), ..end };
        let Warp { from, to, .. } = *self.warp;
        let (first, last) = if speed < 0.0 { (to, from) } else { (from, to) };
        let start = first.map(in_last_play).filter(|&own| self.is_before(now, own)).unwrap_or(now);
        let arrival = last.map_or(end, |time| self.earlier(end, in_last_play(time)));
        self.is_before(start, arrival).then_some([start, arrival])
    }

    fn authored(&self, from: Moment, to: Moment) -> Travel {
        Travel::over(self.graph, self.instance.variant(self.graph).timeline, from.until(to))
    }

    /// The travel over `step`, which begins all that is `left` of the montage.
    ///
    /// `placement` has the variant's size. `moved` is how far the warp has carried the character, in
    /// world space.
    pub fn travel(
        &self,
        step: TimeRange,
        left: TimeRange,
        scope: &Scope,
        placement: Placement,
        moved: &mut Vec3,
    ) -> Travel {
        let [now, next] = Moment::ends_of(step);
        let Some([start, arrival]) = self.stretch(left).filter(|own| self.is_before(own[0], next))
        else {
            return self.authored(now, next);
        };
        let (before, until) = (self.authored(now, start), self.earlier(arrival, next));
        let placement = RootMotion::from(before).apply(placement);
        let (rest, part) = (self.authored(start, arrival), self.authored(start, until));

        let path = &self.warp.paths[usize::from(self.instance.variant)];
        let progress = |to: Moment| {
            start.until(to).wraps as f64 + (path.progress(to.time) - path.progress(start.time))
        };
        let share = (progress(until) / progress(arrival)) as f32;
        let share = if share.is_finite() { share.clamp(0.0, 1.0) } else { 1.0 };

        let goal = self.goal(scope, placement, *moved, path.is_vertical);
        let turn = self
            .heading(scope, placement, goal, *moved)
            .map_or(0.0, |yaw| wrap(yaw - rest.yaw, TAU));
        let bent = Travel {
            offset: turned(part.offset, turn) + (goal.xz() - turned(rest.offset, turn)) * share,
            rise: part.rise + (goal.y - rest.rise) * share,
            yaw: part.yaw + turn * share,
        };
        let total =
            *moved + placement.rotation * RootMotion::from(bent).translation * placement.scale;
        *moved = if total.is_finite() { total } else { *moved };
        before.then(bent).then(self.authored(until, next))
    }

    /// Where to arrive, in model space.
    fn goal(&self, scope: &Scope, placement: Placement, moved: Vec3, is_vertical: bool) -> Vec3 {
        let to_model = placement.rotation.conjugate();
        let mut goal = to_model * (vector(&self.warp.target, scope) - placement.position);
        goal.y = if is_vertical { goal.y } else { 0.0 };
        if let Some(most) = self.warp.max_distance {
            let moved = to_model * moved;
            let whole = goal + moved;
            if whole.length() > most {
                // The division keeps the squares of a very far target finite.
                goal = (whole / whole.abs().max_element()).normalize_or_zero() * most - moved;
            }
        }
        goal / placement.scale
    }

    /// The yaw to arrive with at `goal`, in model space.
    fn heading(&self, scope: &Scope, placement: Placement, goal: Vec3, moved: Vec3) -> Option<f32> {
        let to_model = placement.rotation.conjugate();
        let way: Vec2 = match self.warp.facing.as_ref()? {
            Facing::Yaw(degrees) => {
                (to_model * rotation_about(Vec3::Y, degrees.number(scope).to_radians()) * Vec3::Z)
                    .xz()
            }
            Facing::Point(axes) => {
                let seen = to_model * (vector(axes, scope) - placement.position) / placement.scale;
                // A character that is to face its own target faces it from where the warp began, so
                // that passing the target does not turn it round.
                let from_start = seen + to_model * moved / placement.scale;
                let least = SAME_POINT * self.graph.asset.diagonal();
                [(seen - goal).xz(), from_start.xz()]
                    .into_iter()
                    .find(|way| way.length() > least)?
            }
        };
        Some(libm::atan2f(way.x, way.y))
    }
}

/// Whether a playing montage has still to arrive. Until then it needs every update, since its
/// motion depends on where the host has put the character.
#[inline]
pub(in crate::graph) fn is_ahead(graph: &Graph, instance: &MontageInstance) -> bool {
    Warping::of(graph, instance).and_then(|own| own.stretch(instance.range_left(graph)?)).is_some()
}

/// The travel of the montage that owns this update's root motion.
#[inline(never)]
pub(super) fn step(context: &mut UpdateContext, owner: &ActiveMontage) -> Travel {
    let (graph, instance, range) = (context.graph, &owner.instance, owner.range);
    let Some((warping, after)) = Warping::of(graph, instance).zip(instance.range_left(graph))
    else {
        return Travel::over(graph, instance.variant(graph).timeline, range);
    };
    let left = TimeRange { to: after.to, wraps: range.wraps.saturating_add(after.wraps), ..range };
    let placement = sized(graph, context.header, context.scope.placement);
    let word = instance.warp_word(graph);
    let mut moved = word.map_or(Vec3::ZERO, |word| context.read_word(word));
    let travel = warping.travel(range, left, &context.scope, placement, &mut moved);
    if let Some(word) = word {
        context.write_word(word, moved);
    }
    travel
}
