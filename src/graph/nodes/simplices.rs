//! The triangles and edges of a blend space, and the weights of a point among them.
//!
//! Everything is on normalised axes. An axis that wraps has a period of 1: the samples are
//! repeated along it before they are triangulated, so triangles cross the seam like any others.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};

use crate::graph::expression::Rng;

/// A sample with less weight than this is not played.
const FAINTEST: f32 = 1e-5;

/// Cells along each side of the grid that finds a point's triangle.
const CELLS: usize = 16;

/// Up to three samples, with weights that sum to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mix {
    shares: [(u8, f32); 3],
    count: usize,
}

impl Mix {
    /// The mix of up to three `items`, each of which has a sample and its weight.
    #[inline(always)]
    pub fn of<T>(items: &[T], share: impl Fn(&T) -> (u8, f32)) -> Self {
        let at = |index: usize| items.get(index).map_or((0, 0.0), &share);
        Self { shares: [at(0), at(1), at(2)], count: items.len() }
    }

    #[inline(always)]
    fn new<const N: usize>(samples: [u8; N], weights: [f32; N]) -> Self {
        let mut is_plain = true;
        for corner in 0..N {
            is_plain &= weights[corner] > FAINTEST && samples[corner] != samples[(corner + 1) % N];
        }
        if !is_plain {
            // Copying it field by field lets the plain mix below stay in registers.
            let Self { shares: [a, b, c], count } = Self::merged(samples, weights);
            return Self { shares: [(a.0, a.1), (b.0, b.1), (c.0, c.1)], count };
        }
        let mut mix = Self::default();
        (0..N).for_each(|corner| mix.push(samples[corner], weights[corner]));
        mix
    }

    fn merged<const N: usize>(samples: [u8; N], weights: [f32; N]) -> Self {
        let mut mix = Self::default();
        let present = || samples.into_iter().zip(weights).filter(|share| share.1 > FAINTEST);
        let total: f32 = present().map(|share| share.1).sum();
        for (sample, weight) in present() {
            // Round a wrapping axis, one sample can be two corners.
            match mix.shares[..mix.count].iter_mut().find(|share| share.0 == sample) {
                Some(share) => share.1 += weight / total,
                None => mix.push(sample, weight / total),
            }
        }
        mix
    }

    #[inline]
    fn push(&mut self, sample: u8, weight: f32) {
        self.shares[self.count] = (sample, weight);
        self.count += 1;
    }

    #[inline]
    pub fn shares(&self) -> &[(u8, f32)] {
        &self.shares[..self.count]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle {
    pub samples: [u8; 3],
    pub corners: [Vec2; 3],
    /// Dotted with a point's offset from the first corner, these give the other two's weights.
    gradients: [Vec2; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub samples: [u8; 2],
    pub ends: [Vec2; 2],
    /// Dotted with a point's offset from the first end, this gives the second's weight.
    gradient: Vec2,
}

#[derive(Debug)]
pub(crate) struct Simplices {
    pub triangles: Vec<Triangle>,
    /// The hull, or with no triangles the line through the samples, in order. Never empty.
    pub edges: Vec<Edge>,
    /// Row by row, the triangle that covers the middle of each cell of the unit square, or is
    /// nearest to it. `u16::MAX` if none reaches into the cell.
    likeliest: Vec<u16>,
    /// The other triangles that reach into each cell, the likelier first.
    candidates: Vec<u16>,
    /// Where each cell's candidates start, and where the last one's end.
    cells: Vec<u32>,
    /// With no triangles, how far along the first edge's direction each later edge begins.
    joins: Vec<Vec4>,
}

#[derive(Clone, Copy)]
struct Vertex {
    sample: u8,
    at: Vec2,
    /// Where it is before it is repeated.
    home: Vec2,
}

impl HasPosition for Vertex {
    type Scalar = f64;

    /// A grid has many Delaunay triangulations. Nudging each sample, and all its repeats alike,
    /// leaves one, so both sides of a seam agree.
    fn position(&self) -> Point2<f64> {
        let [x, y] = [0, 1].map(|axis| {
            let nudge = 1e-7 * f64::from(Rng::new(self.sample.into(), 0).unit(axis as u32));
            let periods = (self.at[axis] - self.home[axis]).round();
            4.0 + f64::from(periods) + f64::from(self.home[axis]) + nudge
        });
        Point2::new(x, y)
    }
}

impl Simplices {
    /// `points` are distinct, and from 0 to 1 on both axes.
    pub fn new(points: &[Vec2], wraps: [bool; 2]) -> Self {
        let [across, up] = wraps.map(|wraps| if wraps { -2..=2 } else { 0..=0 });
        let shifts = across.flat_map(|x| up.clone().map(move |y| Vec2::new(x as f32, y as f32)));
        let repeated = shifts.flat_map(|shift| {
            let numbered = points.iter().zip(0..=u8::MAX);
            numbered.map(move |(&home, sample)| Vertex { sample, at: home + shift, home })
        });
        let vertices: Vec<Vertex> = repeated.collect();
        let faces = triangulate(&vertices);
        let lines = if faces.is_empty() { along_line(vertices) } else { hull(&faces) };
        let in_period = |corners: &[Vertex]| {
            (0..2).filter(|&axis| wraps[axis]).all(|axis| {
                corners.iter().any(|corner| corner.at[axis] >= 0.0)
                    && corners.iter().any(|corner| corner.at[axis] <= 1.0)
            })
        };
        let faces = faces.iter().map(|face| face.map(|corner| corner.1));
        let mut edges: Vec<Edge> = lines.iter().filter(|l| in_period(*l)).map(Edge::new).collect();
        if edges.is_empty() {
            edges.push(Edge::new(&[Vertex { sample: 0, at: points[0], home: points[0] }; 2]));
        }
        let triangles: Vec<_> = faces.filter(|face| in_period(face)).map(Triangle::new).collect();
        let (mut likeliest, mut candidates) = (Vec::new(), Vec::new());
        let (mut cells, mut joins) = (vec![0], Vec::new());
        if triangles.is_empty() {
            let start =
                |edge: Option<&Edge>| edge.map_or(f32::MAX, |own| edges[0].along(own.ends[0]));
            let four = |four: &[Edge]| Vec4::from([0, 1, 2, 3].map(|index| start(four.get(index))));
            joins.extend(edges[1..].chunks(4).map(four));
        } else {
            for cell in 0..CELLS * CELLS {
                let mut found = in_cell(&triangles, cell).into_iter();
                likeliest.push(found.next().unwrap_or(u16::MAX));
                candidates.extend(found);
                cells.push(candidates.len() as u32);
            }
        }
        Self { triangles, edges, likeliest, candidates, cells, joins }
    }

    #[inline(always)]
    pub fn mix_at(&self, point: Vec2) -> Mix {
        let index = |at: f32| usize::from((at * CELLS as f32) as u8).min(CELLS - 1);
        let cell = index(point.y) * CELLS + index(point.x);
        // From farther away, all edges would seem equally near.
        let point = point.clamp(Vec2::splat(-1e4), Vec2::splat(1e4));
        if self.triangles.is_empty() {
            // Lines are short, and these tests do not wait for each other as a search's would.
            let (along, mut passed) = (Vec4::splat(self.edges[0].along(point)), 0);
            for four in &self.joins {
                passed += four.cmplt(along).bitmask().trailing_ones() as usize;
            }
            return self.edges[passed].mix_at(point);
        }
        let likeliest = self.triangles.get(usize::from(self.likeliest[cell]));
        match likeliest.and_then(|triangle| triangle.mix_at(point)) {
            Some(mix) => mix,
            None => self.search(point, cell),
        }
    }

    #[inline(always)]
    fn search(&self, point: Vec2, cell: usize) -> Mix {
        for &index in &self.candidates[self.cells[cell] as usize..self.cells[cell + 1] as usize] {
            if let Some(mix) = self.triangles[usize::from(index)].mix_at(point) {
                return mix;
            }
        }
        self.nearest_edge(point).mix_at(point)
    }

    #[inline(never)]
    fn nearest_edge(&self, point: Vec2) -> &Edge {
        let distance = |edge: &Edge| {
            let on_edge = edge.ends[0].lerp(edge.ends[1], edge.along(point).clamp(0.0, 1.0));
            let [x, y] = [0, 1].map(|axis| f64::from(on_edge[axis]) - f64::from(point[axis]));
            (x * x + y * y).to_bits()
        };
        self.edges.iter().min_by_key(|edge| distance(edge)).unwrap_or(&self.edges[0])
    }
}

fn in_cell(triangles: &[Triangle], cell: usize) -> Vec<u16> {
    let at = |x: f32, y: f32| {
        (Vec2::new((cell % CELLS) as f32 + x, (cell / CELLS) as f32 + y)) / CELLS as f32
    };
    let corners = [at(0.0, 0.0), at(1.0, 0.0), at(0.0, 1.0), at(1.0, 1.0)];
    // A triangle misses the cell if all four corners lie beyond one of its sides.
    let reaches = |triangle: &Triangle| {
        let most =
            corners.iter().fold(Vec3::MIN, |most, &corner| most.max(triangle.weights(corner)));
        most.min_element() >= -FAINTEST
    };
    let mut found: Vec<u16> = (0..triangles.len() as u16)
        .filter(|&index| reaches(&triangles[usize::from(index)]))
        .collect();
    let depth = |index: &u16| triangles[usize::from(*index)].weights(at(0.5, 0.5)).min_element();
    found.sort_by(|a, b| depth(b).total_cmp(&depth(a)));
    found
}

/// A triangle's corners, each with its number in the triangulation.
type Face = [(usize, Vertex); 3];

/// The Delaunay triangles, less the slivers that nudging made of collinear samples.
fn triangulate(vertices: &[Vertex]) -> Vec<Face> {
    let mesh = DelaunayTriangulation::<Vertex>::bulk_load(vertices.to_vec()).unwrap_or_default();
    let faces = mesh.inner_faces().map(|face| face.vertices().map(|v| (v.index(), *v.data())));
    let has_area = |[(_, a), (_, b), (_, c)]: &Face| {
        let (ab, ac) = (b.at - a.at, c.at - a.at);
        ab.perp_dot(ac).abs() > 1e-5 * ab.length().max(ac.length())
    };
    faces.filter(has_area).collect()
}

/// The edges that only one face has.
fn hull(faces: &[Face]) -> Vec<[Vertex; 2]> {
    let mut single = BTreeMap::new();
    for (from, to) in faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        if single.remove(&(to.0, from.0)).is_none() {
            single.insert((from.0, to.0), [from.1, to.1]);
        }
    }
    single.into_values().collect()
}

fn along_line(mut vertices: Vec<Vertex>) -> Vec<[Vertex; 2]> {
    let offsets = vertices.iter().map(|vertex| vertex.at - vertices[0].at);
    let direction = offsets.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
    vertices.sort_by(|a, b| a.at.dot(direction).total_cmp(&b.at.dot(direction)));
    vertices.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

impl Triangle {
    #[inline]
    fn weights(&self, point: Vec2) -> Vec3 {
        let offset = point - self.corners[0];
        let (second, third) = (self.gradients[0].dot(offset), self.gradients[1].dot(offset));
        Vec3::new(1.0 - second - third, second, third)
    }

    /// None if the point is outside it.
    #[inline(always)]
    fn mix_at(&self, point: Vec2) -> Option<Mix> {
        let weights = self.weights(point);
        match weights.min_element() >= -FAINTEST {
            true => Some(Mix::new(self.samples, weights.into())),
            false => None,
        }
    }

    fn new(corners: [Vertex; 3]) -> Self {
        let (second, third) = (corners[1].at - corners[0].at, corners[2].at - corners[0].at);
        let area = second.perp_dot(third);
        Self {
            samples: corners.map(|corner| corner.sample),
            corners: corners.map(|corner| corner.at),
            gradients: [-third.perp(), second.perp()].map(|normal| normal / area),
        }
    }
}

impl Edge {
    /// Where a point lies beside it, from 0 at its first end to 1 at its second.
    #[inline]
    fn along(&self, point: Vec2) -> f32 {
        self.gradient.dot(point - self.ends[0])
    }

    #[inline(always)]
    fn mix_at(&self, point: Vec2) -> Mix {
        let along = self.along(point).clamp(0.0, 1.0);
        Mix::new(self.samples, [1.0 - along, along])
    }

    fn new(ends: &[Vertex; 2]) -> Self {
        let along = ends[1].at - ends[0].at;
        Self {
            samples: ends.map(|end| end.sample),
            ends: ends.map(|end| end.at),
            gradient: along / along.length_squared().max(f32::MIN_POSITIVE),
        }
    }
}
