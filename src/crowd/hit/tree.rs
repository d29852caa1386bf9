//! A bounding volume hierarchy over spheres, built in linear time.
//!
//! Spheres are grouped by the cell of a grid that their centers are in, those groups by the cells of
//! a coarser grid, and so on. Cells are hashed, so empty space and far outliers cost nothing. Each
//! node has the box of what it really holds, so the grids affect only speed.

use std::ops::Range;

use glam::{Vec3A, Vec4};
use rustc_hash::FxHashMap;

/// The side of the finest cells, in radii of a typical sphere.
const CELL_RADII: f32 = 2.0;
/// How many cells of one grid lie along a side of a cell of the next.
const CELLS_A_SIDE: f32 = 4.0;
/// Grouping stops at this many nodes.
const MOST_ROOTS: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub min: Vec3A,
    pub max: Vec3A,
    /// Indices into the tree's spheres if it is a leaf, and otherwise into its nodes.
    pub children: Range<u32>,
    pub is_leaf: bool,
}

#[derive(Debug, Default)]
pub(super) struct Tree {
    /// Centers and radii, leaf after leaf.
    pub spheres: Vec<Vec4>,
    /// What each of those stands for.
    pub items: Vec<u32>,
    pub nodes: Vec<Node>,
    /// Indices into the nodes.
    pub roots: Range<u32>,
    grid: Grid,
    /// The nodes that have no parent yet, and the next level's.
    levels: [Vec<Node>; 2],
}

impl Tree {
    /// Builds it anew over finite `spheres`, each of which stands for one of `items`.
    pub fn build(&mut self, spheres: &[Vec4], items: &[u32]) {
        let [level, next] = &mut self.levels;
        let mut side = CELL_RADII * typical_radius(spheres);
        self.grid.group(spheres.iter().map(|&sphere| Vec3A::from_vec4(sphere)), side);
        self.spheres.clear();
        self.spheres.extend(self.grid.order.iter().map(|&index| spheres[index as usize]));
        self.items.clear();
        self.items.extend(self.grid.order.iter().map(|&index| items[index as usize]));
        level.clear();
        level.extend(self.grid.groups().map(|group| {
            let boxes = self.spheres[indices(&group)].iter().map(|&sphere| box_around(sphere));
            Node::around(boxes, group, true)
        }));

        self.nodes.clear();
        while level.len() > MOST_ROOTS {
            side *= CELLS_A_SIDE;
            self.grid.group(level.iter().map(|node| node.min * 0.5 + node.max * 0.5), side);
            next.clear();
            for group in self.grid.groups() {
                let members = self.grid.order[indices(&group)].iter();
                let members = members.map(|&index| level[index as usize].clone());
                if group.len() == 1 {
                    next.extend(members);
                    continue;
                }
                let first = self.nodes.len();
                self.nodes.extend(members);
                let boxes = self.nodes[first..].iter().map(|node| (node.min, node.max));
                next.push(Node::around(boxes, first as u32..self.nodes.len() as u32, false));
            }
            std::mem::swap(level, next);
        }
        self.roots = self.nodes.len() as u32..(self.nodes.len() + level.len()) as u32;
        self.nodes.append(level);
    }
}

pub(super) fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Node {
    fn around(
        boxes: impl Iterator<Item = (Vec3A, Vec3A)>,
        children: Range<u32>,
        is_leaf: bool,
    ) -> Self {
        let (min, max) = boxes.fold((Vec3A::MAX, Vec3A::MIN), |(min, max), (low, high)| {
            (min.min(low), max.max(high))
        });
        // Far from the origin, the corners were rounded.
        let margin = min.abs().max(max.abs()) * f32::EPSILON;
        let (min, max) = ((min - margin).max(Vec3A::MIN), (max + margin).min(Vec3A::MAX));
        Self { min, max, children, is_leaf }
    }
}

fn box_around(sphere: Vec4) -> (Vec3A, Vec3A) {
    (Vec3A::from_vec4(sphere - sphere.w), Vec3A::from_vec4(sphere + sphere.w))
}

/// About the geometric mean, which a few giants do not move. A float's bits follow its logarithm.
fn typical_radius(spheres: &[Vec4]) -> f32 {
    let sum: u64 = spheres.iter().map(|sphere| u64::from(sphere.w.to_bits())).sum();
    f32::from_bits((sum / spheres.len().max(1) as u64) as u32).max(1e-30)
}

/// Sorts points by the cell that they are in.
#[derive(Debug, Default)]
struct Grid {
    group_of_cell: FxHashMap<[u32; 3], u32>,
    group_of_point: Vec<u32>,
    /// Where each group ends in `order`.
    ends: Vec<u32>,
    /// The points' indices, group after group.
    order: Vec<u32>,
}

impl Grid {
    fn group(&mut self, points: impl Iterator<Item = Vec3A>, side: f32) {
        // Adding this rounds a small number to a whole one.
        const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

        let cells_a_unit = side.recip();
        self.group_of_cell.clear();
        self.group_of_point.clear();
        self.ends.clear();
        for point in points {
            let cell = (point * cells_a_unit + ROUNDER).to_array().map(f32::to_bits);
            let group = *self.group_of_cell.entry(cell).or_insert_with(|| {
                self.ends.push(0);
                self.ends.len() as u32 - 1
            });
            self.ends[group as usize] += 1;
            self.group_of_point.push(group);
        }
        // A counting sort: each count becomes its group's start, and moves to its end as it fills.
        let mut total = 0;
        for count in &mut self.ends {
            total += std::mem::replace(count, total);
        }
        self.order.resize(self.group_of_point.len(), 0);
        for (point, &group) in self.group_of_point.iter().enumerate() {
            let next = &mut self.ends[group as usize];
            self.order[*next as usize] = point as u32;
            *next += 1;
        }
    }

    /// Each group's range of `order`.
    fn groups(&self) -> impl Iterator<Item = Range<u32>> {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end))
    }
}
