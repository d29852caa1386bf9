//! The step that plants feet. The IK itself is the evaluators': this decides how much, and on what.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

use super::TickContext;
use crate::graph::compiled::procedural::{Legs, LegsState};
use crate::graph::expression::Scope;
use crate::graph::words::{self, words_in};
use crate::program::{Footing, Ground, HeightField, Plane, ProgramBuilder};
use crate::{Placement, limits};

/// A character is off the ground when every foot's is further than this share of a leg's length.
const OFF_GROUND: f32 = 0.5;
/// The half-life of a change of lean, which smooths a body's way over steps.
const LEAN_HALF_LIFE: f32 = 0.08;
const LONGEST_STRIDE: f32 = 4.0;

/// Returns whether the character is on the ground, and how much the slope of its lean changed.
#[inline]
pub(super) fn advance(
    legs: &Legs,
    weight: f32,
    scope: &Scope,
    own: &mut [u32],
    tick: TickContext,
    upright: &Placement,
) -> (bool, f32) {
    let under = |foot| ground_under(legs, foot, planes(legs, own), tick.ground, upright);
    let mut legs_state: LegsState = words::read(own, legs.at);
    let slope_before = legs_state.slope;
    let off = if legs.lean > 0.0 {
        let (mut heights, mut up) = ([0.0; limits::LEGS], Vec3::ZERO);
        let heights = &mut heights[..legs.feet.len()];
        for (foot, height) in heights.iter_mut().enumerate() {
            let normal;
            (*height, normal) = under(foot);
            up += normal;
        }
        let (off, up) = (is_off(legs, heights.iter().copied()), upright.rotation.conjugate() * up);
        let wanted = if off { Vec2::ZERO } else { slope(legs, heights, up) * legs.lean * weight };
        legs_state.slope = legs_state.slope.lerp(wanted, tick.damping(LEAN_HALF_LIFE));
        // Snapping lets a body that stands still come to rest.
        if legs_state.slope.abs_diff_eq(wanted, 1e-6) {
            legs_state.slope = wanted;
        }
        off
    } else {
        weight > 0.0 && is_off(legs, (0..legs.feet.len()).map(|foot| under(foot).0))
    };
    legs_state.stretch = legs.stride.number(scope).clamp(0.0, LONGEST_STRIDE) - 1.0;
    legs_state.direction = legs.direction.number(scope).to_radians();
    words::write(own, legs.at, legs_state);
    (!off, (legs_state.slope - slope_before).abs().max_element())
}

/// The height of the ground under a foot's rest position, in model space, and its world normal.
#[inline(always)]
fn ground_under(
    legs: &Legs,
    foot: usize,
    planes: Option<&[Plane]>,
    field: Option<&HeightField>,
    upright: &Placement,
) -> (f32, Vec3) {
    let at = upright.position + upright.rotation * legs.feet[foot] * upright.scale;
    let plane = match (planes, field) {
        (Some(planes), _) => planes[foot],
        (None, Some(field)) => Plane {
            point: at.with_y(field.height_at(at.x, at.z)),
            normal: if legs.lean > 0.0 { field.normal_at(at.x, at.z) } else { Vec3::Y },
        },
        (None, None) => return (0.0, Vec3::ZERO),
    };
    let steepness = plane.normal.dot(upright.rotation * Vec3::Y).max(0.05);
    ((plane.point - at).dot(plane.normal) / (steepness * upright.scale), plane.normal)
}

/// The first foot nearly always settles it, and then the others are not asked.
#[inline(always)]
fn is_off(legs: &Legs, mut heights: impl Iterator<Item = f32>) -> bool {
    let gap = OFF_GROUND * legs.length;
    match heights.next() {
        Some(first) if first < -gap => heights.all(|height| height < -gap),
        Some(first) if first > 2.0 * gap => heights.all(|height| height > 2.0 * gap),
        _ => false,
    }
}

/// The slope that fits the ground under the feet best, up to 45°. Along an axis that the feet do
/// not spread over, the ground's own normal decides.
fn slope(legs: &Legs, heights: &[f32], up: Vec3) -> Vec2 {
    let middle = legs.feet.iter().sum::<Vec3>().xz() / legs.feet.len() as f32;
    let mut spread = Vec2::splat((0.1 * legs.length).powi(2));
    let mut rise = -up.xz() / up.y.max(0.05) * spread;
    for (foot, height) in legs.feet.iter().zip(heights) {
        let offset = foot.xz() - middle;
        (rise, spread) = (rise + offset * *height, spread + offset * offset);
    }
    Some((rise / spread).clamp_length_max(1.0))
        .filter(|slope| slope.is_finite())
        .unwrap_or_default()
}

pub(super) fn lean(legs: &Legs, own: &[u32]) -> Quat {
    let slope = words::read::<LegsState>(own, legs.at).slope;
    let up = Vec3::new(-slope.x, 1.0, -slope.y).normalize_or(Vec3::Y);
    Quat::from_xyzw(up.z, 0.0, -up.x, 1.0 + up.y).normalize()
}

pub(super) fn stride_scale(legs: &Legs, own: &[u32], weight: f32) -> f32 {
    1.0 + words::read::<LegsState>(own, legs.at).stretch * weight
}

#[inline]
pub(super) fn emit(
    legs: &Legs,
    own: &[u32],
    weight: f32,
    has_field: bool,
    pose: &mut ProgramBuilder,
) {
    let ground = match planes(legs, own) {
        Some(planes) => Ground::Planes(planes),
        None if has_field => Ground::Field,
        None => Ground::Flat,
    };
    let stride_scale = stride_scale(legs, own, weight);
    if weight > 0.0 && (ground != Ground::Flat || stride_scale != 1.0) {
        let mut footing = Footing { weight, stride_scale, ..Footing::on(ground) };
        if stride_scale != 1.0 {
            let (right, forward) = libm::sincosf(words::read::<LegsState>(own, legs.at).direction);
            footing.heading = Vec3::new(-right, 0.0, forward);
        }
        pose.plant_feet(legs.id, footing);
    }
}

pub(crate) fn planes<'a>(legs: &Legs, own: &'a [u32]) -> Option<&'a [Plane]> {
    let planes: &[Plane] =
        bytemuck::cast_slice(&own[legs.planes_at..][..legs.feet.len() * words_in::<Plane>()]);
    (planes[0].normal != Vec3::ZERO).then_some(planes)
}

/// Keeps a plane for each foot, or with none at all, forgets them. Normals must not be zero.
pub(crate) fn set_planes<'a>(
    all: impl Iterator<Item = &'a Legs>,
    own: &mut [u32],
    planes: &[Plane],
) {
    let mut planes =
        planes.iter().map(|plane| Plane { normal: plane.normal.normalize(), ..*plane });
    for legs in all {
        for foot in 0..legs.feet.len() {
            let plane = planes.next().unwrap_or(bytemuck::Zeroable::zeroed());
            words::write(own, legs.planes_at + foot * words_in::<Plane>(), plane);
        }
    }
}
