//! Rays, and their tests against spheres, boxes and capsules.
//!
//! Every query is a [`Ray`] with a radius: a sphere is one of no length, and a capsule is the space
//! that one sweeps.

use glam::{Vec3, Vec3A, Vec4};

/// Bounds are widened by this share of their distance from a ray's origin, which is more than
/// rounding can move a hit.
const ROUNDING: f32 = 2e-6;

/// A half-line in world space, or the path of a sphere along one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(super) origin: Vec3,
    /// Of unit length, or zero if it was given none.
    pub(super) direction: Vec3,
    pub(super) length: f32,
    pub(super) radius: f32,
}

impl Ray {
    /// From `origin` along `direction`, of any length. One that is zero or not finite hits nothing.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        let direction = direction.normalize_or_zero();
        Self { origin, direction, length: f32::INFINITY, radius: 0.0 }
    }

    /// The same ray, ending after `distance`.
    #[must_use]
    pub fn within(self, distance: f32) -> Self {
        Self { length: distance, ..self }
    }

    /// A sphere of `radius` swept along the same ray. A radius that is negative or not finite hits
    /// nothing.
    #[doc(alias = "sweep", alias = "sphere_cast", alias = "sphere_trace", alias = "cast_shape")]
    #[must_use]
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// The ray that sweeps every point within `radius` of a segment.
    pub(super) fn along_segment(from: Vec3, to: Vec3, radius: f32) -> Self {
        let (direction, length) = (to - from).normalize_and_length();
        Self { origin: from, direction, length: if to.is_finite() { length } else { -1.0 }, radius }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.origin.is_finite()
            && self.direction != Vec3::ZERO
            && self.length >= 0.0
            && (0.0..f32::INFINITY).contains(&self.radius)
    }

    /// The same ray in a space whose origin is at `position`.
    pub(super) fn relative_to(self, position: Vec3) -> Self {
        Self { origin: self.origin - position, ..self }
    }

    pub(super) fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// Which of four bounding spheres it may touch, by bit. Then for each, how far along its center
    /// is, and the square of half the chord. The spheres are given as their x, y, z and radius.
    #[inline(always)]
    pub(super) fn may_touch_spheres(&self, [x, y, z, radius]: [Vec4; 4]) -> (u32, [Vec4; 2]) {
        let (origin, way) = (self.origin, self.direction);
        let [x, y, z] = [x - origin.x, y - origin.y, z - origin.z];
        let along = x * way.x + y * way.y + z * way.z;
        let reach = radius + self.radius + along.abs() * ROUNDING;
        let nearest = along.max(Vec4::ZERO).min(Vec4::splat(self.length));
        let [x, y, z] = [x - nearest * way.x, y - nearest * way.y, z - nearest * way.z];
        let depth = reach * reach - (x * x + y * y + z * z);
        let squared_half_chord = depth + (along - nearest) * (along - nearest);
        (depth.cmpge(Vec4::ZERO).bitmask(), [along, squared_half_chord])
    }

    /// How far along it first touches a capsule: 0 from inside.
    pub(super) fn enters(&self, capsule: &Capsule) -> Option<f32> {
        let radius = capsule.radius + self.radius;
        let ends = [capsule.from, capsule.to].map(|end| self.enters_sphere(end, radius));
        let entries = ends.into_iter().chain([self.enters_tube(capsule, radius)]).flatten();
        entries.min_by(f32::total_cmp).filter(|&distance| distance <= self.length)
    }

    fn enters_sphere(&self, center: Vec3, radius: f32) -> Option<f32> {
        let to_center = center - self.origin;
        let along = to_center.dot(self.direction);
        let depth = radius * radius - (to_center - self.direction * along).length_squared();
        let half_chord = (depth >= 0.0).then(|| depth.sqrt())?;
        (along + half_chord >= 0.0).then(|| (along - half_chord).max(0.0))
    }

    fn enters_tube(&self, &Capsule { from, to, .. }: &Capsule, radius: f32) -> Option<f32> {
        let axis = (to - from).try_normalize()?;
        // Seen along the axis, the tube is a circle.
        let flat = |vector: Vec3| vector.reject_from_normalized(axis);
        let across = Self::new(flat(self.origin - from), flat(self.direction));
        let distance = match across.enters_sphere(Vec3::ZERO, radius)? {
            0.0 => 0.0,
            entry => entry / flat(self.direction).length(),
        };
        let height = (self.at(distance) - from).dot(axis);
        (0.0..=from.distance(to)).contains(&height).then_some(distance)
    }

    /// The point of its line, within its length, that is nearest to a capsule's axis.
    ///
    /// After Ericson, "Real-Time Collision Detection", 5.1.9.
    pub(super) fn nearest_point(&self, capsule: &Capsule) -> Vec3 {
        let along =
            |point: Vec3| (point - self.origin).dot(self.direction).min(self.length).max(0.0);
        // Seen along the ray, it is a point, and the place on the axis nearest to that is plain.
        let flat = |point: Vec3| (point - self.origin).reject_from_normalized(self.direction);
        let share = share_of_segment(flat(capsule.from), flat(capsule.to), Vec3::ZERO);
        let first_guess = self.at(along(capsule.from.lerp(capsule.to, share)));
        self.at(along(capsule.nearest_on_axis(first_guess)))
    }
}

/// A ray prepared for tests against many boxes.
#[derive(Clone, Copy)]
pub(super) struct BoxTest {
    inverse_direction: Vec3A,
    radius: f32,
}

impl BoxTest {
    pub fn new(ray: &Ray) -> Self {
        // A finite inverse gives no NaN for a ray that lies in a face.
        let inverse_direction =
            Vec3A::from(ray.direction).recip().clamp(Vec3A::splat(-1e18), Vec3A::splat(1e18));
        Self { inverse_direction, radius: ray.radius }
    }

    /// A distance before which the ray cannot touch a bounding box, or none if it cannot within
    /// `length`. The box's corners are relative to the ray's origin.
    #[inline(always)]
    pub fn may_touch(&self, min: Vec3A, max: Vec3A, length: f32) -> Option<f32> {
        let margin = self.radius + min.abs().max(max.abs()).max_element() * ROUNDING;
        let low = (min - margin) * self.inverse_direction;
        let high = (max + margin) * self.inverse_direction;
        let entry = low.min(high).max(Vec3A::ZERO).max_element();
        (entry <= low.max(high).min(Vec3A::splat(length)).min_element()).then_some(entry)
    }

    /// The same for the nearest of four boxes, given as the x, y and z of their lowest and highest
    /// corners. Those are relative to a point at `center` from the ray's origin.
    #[inline(always)]
    pub fn may_touch_any(
        &self,
        center: Vec3A,
        [min, max]: [[Vec4; 3]; 2],
        length: f32,
    ) -> Option<f32> {
        let margin = self.radius + center.abs().max_element() * ROUNDING;
        let (mut entry, mut exit) = (Vec4::ZERO, Vec4::splat(length));
        for axis in 0..3 {
            let inverse = self.inverse_direction.to_array()[axis];
            let center = center.to_array()[axis];
            let low = (min[axis] + (center - margin)) * inverse;
            let high = (max[axis] + (center + margin)) * inverse;
            entry = entry.max(low.min(high));
            exit = exit.min(low.max(high));
        }
        let touched = entry.cmple(exit) & min[0].cmple(max[0]);
        touched.any().then(|| Vec4::select(touched, entry, Vec4::INFINITY).min_element())
    }
}

/// Every point within `radius` of a segment.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::crowd) struct Capsule {
    pub from: Vec3,
    /// 0 if it is hidden.
    pub radius: f32,
    pub to: Vec3,
    /// The radius of a sphere about its middle that holds it.
    pub reach: f32,
}

impl Capsule {
    pub(super) fn nearest_on_axis(&self, point: Vec3) -> Vec3 {
        self.from.lerp(self.to, share_of_segment(self.from, self.to, point))
    }

    /// The center and radius of a sphere that holds it.
    #[inline(always)]
    pub(super) fn bounding_sphere(&self) -> Vec4 {
        let [from, to] = [self.from.extend(self.radius), self.to.extend(self.reach)];
        Vec4::select(glam::BVec4A::new(true, true, true, false), from.midpoint(to), to)
    }
}

/// How far along a segment, from 0 to 1, its point nearest to `point` is.
fn share_of_segment(from: Vec3, to: Vec3, point: Vec3) -> f32 {
    let share = (point - from).dot(to - from) / from.distance_squared(to);
    if share > 0.0 { share.min(1.0) } else { 0.0 }
}

/// Calls `see` with the index of each bounding sphere that `ray` may touch, and a distance before
/// which it does not.
#[inline(always)]
pub(super) fn each_sphere_touched<T>(
    ray: &Ray,
    items: &[T],
    sphere: impl Fn(&T) -> Vec4,
    mut see: impl FnMut(usize, f32),
) {
    let (fours, rest) = items.as_chunks::<4>();
    for first in (0..items.len()).step_by(4) {
        let [a, b, c, d] = match fours.get(first / 4) {
            Some([a, b, c, d]) => [sphere(a), sphere(b), sphere(c), sphere(d)],
            None => std::array::from_fn(|lane| rest.get(lane).map_or(Vec4::NAN, &sphere)),
        };
        let parts = glam::Mat4::from_cols(a, b, c, d).transpose();
        let (mut touched, [along, squared_half_chord]) =
            ray.may_touch_spheres([parts.x_axis, parts.y_axis, parts.z_axis, parts.w_axis]);
        while touched != 0 {
            let lane = touched.trailing_zeros() as usize;
            let entry = along.to_array()[lane] - squared_half_chord.to_array()[lane].sqrt();
            see(first + lane, entry.max(0.0));
            touched &= touched - 1;
        }
    }
}
