//! Casts a ray against the crowd: first at a sphere around each character, then at the capsules of
//! the few whose spheres it enters before it has hit something.

use std::cell::Cell;

use glam::{Vec3, Vec4};

use super::block::Block;
use super::{Character, CharacterId, Crowd, HitCapsule, Library, Part};
use crate::asset::JointId;

/// A half-line in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    origin: Vec3,
    /// Of unit length, or zero if it was given none.
    direction: Vec3,
    length: f32,
}

impl Ray {
    /// From `origin` along `direction`, of any length. One that is zero or not finite hits nothing.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction: direction.normalize_or_zero(), length: f32::INFINITY }
    }

    /// The same ray, ending after `distance`.
    #[must_use]
    pub fn within(self, distance: f32) -> Self {
        Self { length: distance, ..self }
    }

    /// How far along it enters a sphere: 0 from inside.
    #[inline]
    fn enters_sphere(&self, center: Vec3, radius: f32) -> Option<f32> {
        let to_center = center - self.origin;
        let along = to_center.dot(self.direction);
        let depth = radius * radius - (to_center - self.direction * along).length_squared();
        let half_chord = (depth >= 0.0).then(|| depth.sqrt())?;
        (along + half_chord >= 0.0).then(|| (along - half_chord).max(0.0))
    }

    /// Which of four spheres its line passes through, by bit.
    #[inline]
    fn crosses_four(&self, &[x, y, z, radius]: &[Vec4; 4]) -> u32 {
        let (way, [x, y, z]) =
            (self.direction, [x - self.origin.x, y - self.origin.y, z - self.origin.z]);
        let [x, y, z] = [y * way.z - z * way.y, z * way.x - x * way.z, x * way.y - y * way.x];
        (x * x + y * y + z * z).cmple(radius * radius).bitmask()
    }

    /// A capsule is a tube and the spheres at its ends.
    fn enters_capsule(&self, capsule: &HitCapsule) -> Option<f32> {
        let ends = [capsule.from, capsule.to].map(|end| self.enters_sphere(end, capsule.radius));
        ends.into_iter().chain([self.enters_tube(capsule)]).flatten().min_by(f32::total_cmp)
    }

    fn enters_tube(&self, &HitCapsule { from, to, radius, .. }: &HitCapsule) -> Option<f32> {
        let axis = (to - from).try_normalize()?;
        // Seen along the axis, the tube is a circle.
        let flat = |vector: Vec3| vector.reject_from_normalized(axis);
        let across = Self::new(flat(self.origin - from), flat(self.direction));
        let distance = match across.enters_sphere(Vec3::ZERO, radius)? {
            0.0 => 0.0,
            entry => entry / flat(self.direction).length(),
        };
        let height = (self.origin + self.direction * distance - from).dot(axis);
        (0.0..=from.distance(to)).contains(&height).then_some(distance)
    }
}

/// Where a ray first meets a character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Whom it hits.
    pub character: CharacterId,
    /// The joint whose capsule it hits, of its kind's [`Rig`](crate::asset::Rig).
    pub joint: JointId,
    /// The part that the capsule belongs to.
    pub part: Option<Part>,
    /// In world space. For a ray that starts inside a capsule, its origin.
    pub point: Vec3,
    /// Out of the capsule, of unit length.
    pub normal: Vec3,
    /// From the ray's origin.
    pub distance: f32,
}

thread_local! {
    /// The characters whose spheres a ray enters, and how far along.
    static CANDIDATES: Cell<Vec<(f32, CharacterId)>> = const { Cell::new(Vec::new()) };
}

impl Crowd {
    /// The first hit capsule that `ray` meets, as characters are posed now.
    pub fn raycast(&self, ray: Ray) -> Option<Hit> {
        self.raycast_among(ray, |_| true)
    }

    /// Like [`raycast`](Self::raycast), but it passes through characters for which `can_hit` is
    /// false. That is asked, nearest first, only of those that would otherwise be posed.
    pub fn raycast_among(
        &self,
        ray: Ray,
        mut can_hit: impl FnMut(Character) -> bool,
    ) -> Option<Hit> {
        if ray.direction == Vec3::ZERO || !ray.origin.is_finite() {
            return None;
        }
        let mut candidates = CANDIDATES.take();
        candidates.clear();
        self.blocks
            .iter()
            .for_each(|block| block.find_candidates(&self.library, ray, &mut candidates));
        candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut nearest: Option<Hit> = None;
        for &(entry, id) in &candidates {
            let ray = ray.within(nearest.map_or(ray.length, |hit| hit.distance));
            if entry > ray.length {
                break;
            }
            let character = self.character(id).ok().filter(|&character| can_hit(character));
            nearest = character.and_then(|character| character.hit_by(ray)).or(nearest);
        }
        CANDIDATES.set(candidates);
        nearest
    }
}

impl Block {
    fn find_candidates(&self, library: &Library, ray: Ray, found: &mut Vec<(f32, CharacterId)>) {
        let spheres = self.spheres(library);
        let entry = |sphere: Vec4| {
            ray.enters_sphere(sphere.truncate(), sphere.w).filter(|&entry| entry <= ray.length)
        };
        if entry(spheres.around).is_none() {
            return;
        }
        for (four, records) in spheres.fours.iter().zip(self.records.chunks(4)) {
            let mut crossed = ray.crosses_four(four);
            while crossed != 0 {
                let lane = crossed.trailing_zeros() as usize;
                let entry = entry(Vec4::from(four.map(|part| part[lane])));
                found.extend(
                    entry
                        .filter(|_| records[lane].is_taken())
                        .map(|entry| (entry, records[lane].id)),
                );
                crossed &= crossed - 1;
            }
        }
    }
}

impl Character<'_> {
    fn hit_by(&self, ray: Ray) -> Option<Hit> {
        let near = Ray { origin: ray.origin - self.record.placement.position, ..ray };
        let mut nearest: Option<(f32, HitCapsule)> = None;
        let test = |capsule: HitCapsule| {
            let limit = nearest.map_or(ray.length, |(distance, _)| distance);
            let entry = near.enters_capsule(&capsule).filter(|&distance| distance <= limit);
            nearest = entry.map(|distance| (distance, capsule)).or(nearest);
        };
        self.each_capsule(self.about_position(), test).ok()?;
        let (distance, HitCapsule { joint, part, from, to, .. }) = nearest?;
        let offset = near.origin + ray.direction * distance - from;
        let axis = (to - from).normalize_or_zero();
        let core = axis * offset.dot(axis).max(0.0).min(from.distance(to));
        let (point, normal) =
            (ray.origin + ray.direction * distance, (offset - core).normalize_or(-ray.direction));
        Some(Hit { character: self.id(), joint, part, point, normal, distance })
    }
}
