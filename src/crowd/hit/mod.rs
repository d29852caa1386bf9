//! Hit tests: rays, sweeps and overlaps against the characters' capsules.
//!
//! The first query after a change builds a [`tree`] of spheres that hold the characters in any pose.
//! A [`search`] goes through it nearest first, finds the [`outline`] of those that it reaches, and
//! poses those whose outline it touches. The [`cache`] keeps both for the next query. None of that
//! affects a result.

mod cache;
mod index;
mod outline;
mod search;
mod shapes;
mod tree;

use glam::Vec3;
use rayon::prelude::*;

pub(super) use index::Blocks;
pub(super) use outline::Outline;
pub(super) use shapes::Capsule;
pub use shapes::Ray;
use shapes::each_sphere_touched;

use super::{Character, CharacterId, Crowd, Part};
use crate::asset::JointId;

/// A thread takes no fewer rays of a batch than this.
const RAYS_A_JOB: usize = 16;

/// Where a query meets a character.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Whom it hits.
    pub character: CharacterId,
    /// The joint whose capsule it hits, of its kind's [`Rig`](crate::asset::Rig).
    pub joint: JointId,
    /// The part that the capsule belongs to.
    pub part: Option<Part>,
    /// On the capsule, in world space. If the query's center is inside the capsule, that center.
    pub point: Vec3,
    /// Out of the capsule, of unit length.
    pub normal: Vec3,
    /// For a ray, how far along it is when it touches. For an overlap, how far `point` is from the
    /// sphere's center or the capsule's axis.
    pub distance: f32,
}

impl Crowd {
    /// The first hit capsule that `ray` meets, as characters are posed now.
    ///
    /// [`Ray::with_radius`] makes this, and the other casts, sweep a sphere.
    #[doc(alias = "line_trace", alias = "cast_ray")]
    pub fn raycast(&self, ray: Ray) -> Option<Hit> {
        self.raycast_among(ray, |_| true)
    }

    /// Like [`raycast`](Self::raycast), but it passes through characters for which `can_hit` is
    /// false. That is asked at most once of each character near the ray, before it is posed.
    pub fn raycast_among(&self, ray: Ray, can_hit: impl FnMut(Character) -> bool) -> Option<Hit> {
        let mut nearest: Option<Hit> = None;
        self.search(ray, can_hit, |character, capsules| {
            let length = |nearest: Option<Hit>| nearest.map_or(ray.length, |hit| hit.distance);
            let hit = character.cast(ray.within(length(nearest)), capsules);
            nearest = nearest.into_iter().chain(hit).min_by(nearest_first);
            length(nearest)
        });
        nearest
    }

    /// Replaces `hits` with where `ray` first meets each character on its way, nearest first.
    #[doc(alias = "multi_line_trace", alias = "sphere_cast_all")]
    pub fn raycast_all(&self, ray: Ray, hits: &mut Vec<Hit>) {
        self.collect(ray, hits, |character, capsules| character.cast(ray, capsules));
    }

    /// Replaces `hits` with the first hit of each of `rays`, cast on all of rayon's threads.
    pub fn raycast_batch(&self, rays: &[Ray], hits: &mut Vec<Option<Hit>>) {
        self.raycast_batch_among(rays, |_, _| true, hits);
    }

    /// Like [`raycast_batch`](Self::raycast_batch), but each ray passes through the characters for
    /// which `can_hit` is false. That is given the ray's index.
    pub fn raycast_batch_among(
        &self,
        rays: &[Ray],
        can_hit: impl Fn(usize, Character) -> bool + Sync,
        hits: &mut Vec<Option<Hit>>,
    ) {
        let cast =
            |(index, &ray): (usize, &Ray)| self.raycast_among(ray, |own| can_hit(index, own));
        if super::is_worth_sharing(rays.len() / RAYS_A_JOB) {
            rays.par_iter().enumerate().with_min_len(RAYS_A_JOB).map(cast).collect_into_vec(hits);
        } else {
            hits.clear();
            hits.extend(rays.iter().enumerate().map(cast));
        }
    }

    /// Replaces `hits` with each character that reaches into a sphere, at its point nearest to the
    /// center, nearest first.
    ///
    /// ```
    /// # fn explode(crowd: &throng::Crowd, center: throng::glam::Vec3) {
    /// let (radius, mut hits) = (6.0, Vec::new());
    /// crowd.overlap_sphere(center, radius, &mut hits);
    /// for hit in &hits {
    ///     println!("{:?} takes {} of the blast", hit.character, 1.0 - hit.distance / radius);
    /// }
    /// # }
    /// ```
    pub fn overlap_sphere(&self, center: Vec3, radius: f32, hits: &mut Vec<Hit>) {
        self.overlap_capsule(center, center, radius, hits);
    }

    /// Replaces `hits` with each character that comes within `radius` of a segment, at its point
    /// nearest to that, nearest first.
    pub fn overlap_capsule(&self, from: Vec3, to: Vec3, radius: f32, hits: &mut Vec<Hit>) {
        let shape = Ray::along_segment(from, to, radius);
        self.collect(shape, hits, |character, capsules| character.overlap(shape, capsules));
    }

    fn collect(
        &self,
        ray: Ray,
        hits: &mut Vec<Hit>,
        test: impl Fn(&Character, &[Capsule]) -> Option<Hit>,
    ) {
        hits.clear();
        let add = |character: &Character, capsules: &[Capsule]| {
            hits.extend(test(character, capsules));
            ray.length
        };
        self.search(ray, |_| true, add);
        hits.sort_unstable_by(nearest_first);
    }
}

/// Ties go by id, so that a result does not depend on the order of the search.
fn nearest_first(a: &Hit, b: &Hit) -> std::cmp::Ordering {
    a.distance.total_cmp(&b.distance).then(a.character.cmp(&b.character))
}

impl Character<'_> {
    /// Where `ray` first meets one of its `capsules`, which are relative to its position.
    fn cast(&self, ray: Ray, capsules: &[Capsule]) -> Option<Hit> {
        let near = ray.relative_to(self.placement().position);
        let (distance, index) = least(&near, capsules, |capsule| near.enters(capsule))?;
        let (gap, normal) = gap_and_normal(&capsules[index], near.at(distance), -ray.direction);
        let point = ray.at(distance) - normal * gap.clamp(0.0, ray.radius);
        Some(self.hit(index, point, normal, distance))
    }

    /// The point of its `capsules` that is nearest to the axis of `shape`, if that is within it.
    fn overlap(&self, shape: Ray, capsules: &[Capsule]) -> Option<Hit> {
        let position = self.placement().position;
        let near = shape.relative_to(position);
        let gap = |capsule: &Capsule| gap_and_normal(capsule, near.nearest_point(capsule), Vec3::Y);
        let within = |capsule: &Capsule| Some(gap(capsule).0).filter(|&gap| gap <= shape.radius);
        let (_, index) = least(&near, capsules, within)?;
        let (gap, normal) = gap(&capsules[index]);
        let distance = gap.max(0.0);
        let point = position + (near.nearest_point(&capsules[index]) - normal * distance);
        Some(self.hit(index, point, normal, distance))
    }

    fn hit(&self, capsule: usize, point: Vec3, normal: Vec3, distance: f32) -> Hit {
        let (joint, part) = self.entry.joint_and_part(capsule);
        Hit { character: self.id(), joint, part, point, normal, distance }
    }
}

/// The least that `measure` gives for the capsules near `ray`, and the last capsule that gives it.
fn least(
    ray: &Ray,
    capsules: &[Capsule],
    measure: impl Fn(&Capsule) -> Option<f32>,
) -> Option<(f32, usize)> {
    let mut least: Option<(f32, usize)> = None;
    each_sphere_touched(ray, capsules, Capsule::bounding_sphere, |index, _| {
        if capsules[index].radius > 0.0
            && let Some(value) = measure(&capsules[index])
            && least.is_none_or(|(least, _)| value <= least)
        {
            least = Some((value, index));
        }
    });
    least
}

/// How far `point` is outside a capsule, and the way out. On the axis that is `otherwise`.
fn gap_and_normal(capsule: &Capsule, point: Vec3, otherwise: Vec3) -> (f32, Vec3) {
    let offset = point - capsule.nearest_on_axis(point);
    (offset.length() - capsule.radius, offset.normalize_or(otherwise))
}
