//! Skinned surfaces: rings lofted along a path, and sheets stretched between points.

use std::f32::consts::TAU;

use glam::{Affine3A, FloatExt, Vec2, Vec3};

use super::recipe::MIRROR;
use super::skeleton::Skeleton;
use crate::math::unit_at;

/// A colouring, in linear RGB.
#[derive(Clone, Copy, Default)]
pub(super) struct Paint {
    pub top: Vec3,
    /// Where the surface faces the ground.
    pub underside: Vec3,
    /// How blotchy it is, from 0 to 1.
    pub mottle: f32,
    /// How much of a character's tint it takes, from 0 to 1.
    pub dye: f32,
    pub glows: bool,
}

impl Paint {
    fn lerp(self, to: Self, fraction: f32) -> Self {
        let top = self.top.lerp(to.top, fraction);
        // The tint's share follows the brighter paint, or a pale fringe would show where the two meet.
        let dyed = |paint: Self| paint.dye * paint.top.element_sum();
        Self {
            top,
            underside: self.underside.lerp(to.underside, fraction),
            mottle: self.mottle.lerp(to.mottle, fraction),
            dye: dyed(self).lerp(dyed(to), fraction) / top.element_sum().max(1e-6),
            glows: self.glows,
        }
    }
}

/// A point of a surface or of its path.
#[derive(Clone, Default)]
pub(super) struct Point {
    pub position: Vec3,
    /// On a path, the half-width and half-depth of the ring around it.
    pub radii: Vec2,
    pub paint: Paint,
    /// Joints with their weights. A joint may appear more than once.
    pub weights: Vec<(usize, f32)>,
}

impl Point {
    pub fn lerp(&self, to: &Self, fraction: f32) -> Self {
        let ours = self.weights.iter().map(|&(joint, weight)| (joint, weight * (1.0 - fraction)));
        let theirs = to.weights.iter().map(|&(joint, weight)| (joint, weight * fraction));
        Self {
            position: self.position.lerp(to.position, fraction),
            radii: self.radii.lerp(to.radii, fraction),
            paint: self.paint.lerp(to.paint, fraction),
            weights: ours.chain(theirs).filter(|&(_, weight)| weight > 0.0).collect(),
        }
    }

    pub fn at(&self, position: Vec3, radii: Vec2) -> Self {
        Self { position, radii, ..self.clone() }
    }
}

/// The outline of a ring.
#[derive(Clone, Copy)]
pub(super) enum Section {
    /// An ellipse with this many sides.
    Round(usize),
    /// A rectangle with its corners cut.
    Bevelled,
}

impl Section {
    fn outline(self, radii: Vec2) -> Vec<Vec2> {
        match self {
            Self::Round(sides) => {
                let corner = |side| unit_at(TAU * side as f32 / sides as f32) * radii;
                (0..sides).map(corner).collect()
            }
            Self::Bevelled => {
                let Vec2 { x, y } = radii;
                let cut = bevel(radii);
                let half =
                    [(x, y - cut), (x - cut, y), (cut - x, y), (-x, y - cut)].map(Vec2::from);
                half.into_iter().chain(half.map(|corner| -corner)).collect()
            }
        }
    }
}

fn bevel(radii: Vec2) -> f32 {
    0.35 * radii.min_element()
}

#[derive(Clone, Default)]
pub(super) struct Surface {
    pub points: Vec<Point>,
    pub triangles: Vec<[usize; 3]>,
    /// Spheres that roughly fill it, which shade what lies near.
    pub bulk: Vec<(Vec3, f32)>,
}

impl Surface {
    /// A closed skin over a ring at each point of `path`, which has at least two.
    pub fn loft(path: &[Point], section: Section) -> Self {
        let bulk = path.iter().map(|point| (point.position, point.radii.min_element())).collect();
        let mut surface = Self { bulk, ..Self::default() };
        let path = match section {
            Section::Round(_) => path.to_vec(),
            Section::Bevelled => with_bevelled_ends(path),
        };
        let last = path.len() - 1;
        let tangent = |ring: usize| {
            let (before, after) = (&path[ring.saturating_sub(1)], &path[last.min(ring + 1)]);
            (after.position - before.position).normalize()
        };
        let mut across = if tangent(0).x.abs() > 0.8 { Vec3::Z } else { Vec3::X };
        for (ring, point) in path.iter().enumerate() {
            across = across.reject_from_normalized(tangent(ring)).normalize();
            let deep = tangent(ring).cross(across);
            surface.points.extend(section.outline(point.radii).into_iter().map(|corner| {
                point.at(point.position + across * corner.x + deep * corner.y, Vec2::ZERO)
            }));
        }
        let sides = surface.points.len() / path.len();
        surface.stitch(path.len(), sides, sides);
        let dome = if let Section::Round(_) = section { 0.3 } else { 0.0 };
        for (ring, outward) in [(0, -dome), (last, dome)] {
            let Point { position, radii, .. } = path[ring];
            let tip = position + tangent(ring) * outward * radii.min_element();
            surface.cap(path[ring].at(tip, Vec2::ZERO), ring * sides, sides, ring == last);
        }
        surface
    }

    /// A membrane with two faces over a grid of points, given row by row.
    pub fn sheet(rows: Vec<Vec<Point>>, thickness: f32) -> Self {
        let (height, width) = (rows.len(), rows[0].len());
        let mut surface = Self { points: rows.concat(), ..Self::default() };
        surface.stitch(height, width, width - 1);
        let normals = surface.normals();
        let back: Vec<Point> = (surface.points.iter().zip(normals))
            .map(|(point, normal)| point.at(point.position - normal * thickness, Vec2::ZERO))
            .collect();
        let behind = surface.triangles.iter().map(|&[a, b, c]| [a, c, b].map(|i| i + back.len()));
        surface.triangles.extend(behind.collect::<Vec<_>>());
        surface.points.extend(back);
        surface
    }

    pub fn transformed(mut self, transform: Affine3A) -> Self {
        let positions = self.points.iter_mut().map(|point| &mut point.position);
        for position in positions.chain(self.bulk.iter_mut().map(|(centre, _)| centre)) {
            *position = transform.transform_point3(*position);
        }
        self
    }

    /// The same surface on the other side of the body.
    pub fn mirrored(&self, skeleton: &Skeleton) -> Self {
        let mut mirrored = self.clone().transformed(Affine3A::from_scale(MIRROR));
        for (joint, _) in mirrored.points.iter_mut().flat_map(|point| &mut point.weights) {
            *joint = skeleton.opposite(*joint);
        }
        mirrored.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        mirrored
    }

    /// Weighted by area, so that broad faces stay flat and bevels catch the light.
    pub fn normals(&self) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.points.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|corner| self.points[corner].position);
            triangle.iter().for_each(|&corner| sums[corner] += (b - a).cross(c - a));
        }
        sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect()
    }

    /// Joins each row of `width` points to the next with `quads` quads.
    fn stitch(&mut self, rows: usize, width: usize, quads: usize) {
        for (row, column) in (0..rows - 1).flat_map(|row| (0..quads).map(move |c| (row, c))) {
            let (a, b) = (row * width + column, row * width + (column + 1) % width);
            self.triangles.extend([[a, b, b + width], [a, b + width, a + width]]);
        }
    }

    fn cap(&mut self, centre: Point, first: usize, sides: usize, faces_on: bool) {
        let hub = self.points.len();
        self.points.push(centre);
        self.triangles.extend((0..sides).map(|side| {
            let (a, b) = (first + side, first + (side + 1) % sides);
            if faces_on { [a, b, hub] } else { [b, a, hub] }
        }));
    }
}

fn with_bevelled_ends(path: &[Point]) -> Vec<Point> {
    let end = |tip: &Point, inner: &Point| {
        let cut = bevel(tip.radii).min(0.3 * tip.position.distance(inner.position));
        let shoulder = tip.position.move_towards(inner.position, cut);
        [tip.at(tip.position, tip.radii - cut), tip.at(shoulder, tip.radii)]
    };
    let last = path.len() - 1;
    let closing = end(&path[last], &path[last - 1]).into_iter().rev();
    end(&path[0], &path[1]).into_iter().chain(path[1..last].to_vec()).chain(closing).collect()
}

/// A Catmull-Rom curve through `path`, with `steps` points for each of its spans.
pub(super) fn smoothed(path: &[Point], steps: usize) -> Vec<Point> {
    let last = path.len() - 1;
    let between = |span: usize, t: f32| {
        let around = [span.saturating_sub(1), span, span + 1, last.min(span + 2)];
        let s = 1.0 - t;
        let (before, after) = (-0.5 * t * s * s, -0.5 * t * t * s);
        let eased = t * t * (3.0 - 2.0 * t);
        let shares = [before, 1.0 - eased - after, eased - before, after];
        let terms = || around.into_iter().map(|index| &path[index]).zip(shares);
        let position = terms().map(|(point, share)| point.position * share).sum();
        let radii: Vec2 = terms().map(|(point, share)| point.radii * share).sum();
        Point { position, radii: radii.abs(), ..path[span].lerp(&path[span + 1], t) }
    };
    let inner = (0..last * steps).map(|i| between(i / steps, (i % steps) as f32 / steps as f32));
    inner.chain([path[last].clone()]).collect()
}
