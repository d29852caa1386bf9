//! The ground that feet are planted on.

use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::error::{Error, Result};
use crate::limits;

/// The ground under one foot, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    /// Any point on it. One near the foot keeps the most precision.
    pub point: Vec3,
    /// Pointing up, of any length.
    pub normal: Vec3,
}

impl Plane {
    pub(crate) fn is_valid(&self) -> bool {
        self.point.is_finite() && self.normal.length_squared().is_finite()
    }
}

/// Terrain as a grid of heights in world space, bilinear between them and level beyond the edge.
#[derive(Clone, Debug)]
pub struct HeightField {
    /// Unique in this process, so that evaluators know what they have cached.
    pub(crate) id: u64,
    origin: Vec2,
    spacing: f32,
    columns: usize,
    /// The column and the row of the last height.
    last: Vec2,
    heights: Vec<f32>,
}

impl HeightField {
    /// A grid whose first height lies at `origin` (x and z). Rows of `columns` heights run along +X,
    /// and follow each other along +Z, all `spacing` apart.
    pub fn new(origin: Vec2, spacing: f32, columns: usize, heights: Vec<f32>) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let count = heights.len();
        let refuse = |cause: String| Err(Error::Argument(format!("a height field {cause}")));
        if columns < 2 || count / 2 < columns || !count.is_multiple_of(columns) {
            return refuse(format!(
                "needs at least 2 whole rows of at least 2 heights, not {count} heights in {columns} columns"
            ));
        }
        if count > limits::HEIGHTS {
            return refuse(format!("of {count} heights is over the limit of {}", limits::HEIGHTS));
        }
        if !(origin.is_finite()
            && spacing.is_normal()
            && spacing > 0.0
            && heights.iter().all(|height| height.is_finite()))
        {
            return refuse("needs finite numbers and a positive spacing".into());
        }
        let last = Vec2::new((columns - 1) as f32, (count / columns - 1) as f32);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Ok(Self { id, origin, spacing, columns, last, heights })
    }

    /// The x and z of the first height.
    pub fn origin(&self) -> Vec2 {
        self.origin
    }

    /// The distance between neighbouring heights.
    pub fn spacing(&self) -> f32 {
        self.spacing
    }

    /// Heights along X.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Heights along Z.
    pub fn rows(&self) -> usize {
        self.heights.len() / self.columns
    }

    /// Row after row.
    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// The ground's y at a place.
    #[inline(always)]
    pub fn height_at(&self, x: f32, z: f32) -> f32 {
        let place = ((Vec2::new(x, z) - self.origin) / self.spacing).min(self.last).max(Vec2::ZERO);
        let cell = place.min(self.last - 1.0);
        let (column, row) = (cell.x as i32, cell.y as i32);
        let along = place - Vec2::new(column as f32, row as f32);
        let first = row as usize * self.columns + column as usize;
        let row =
            |at: usize| self.heights[at] + (self.heights[at + 1] - self.heights[at]) * along.x;
        row(first) + (row(first + self.columns) - row(first)) * along.y
    }

    /// The ground's unit normal at a place, taken across one cell so that it never jumps.
    pub fn normal_at(&self, x: f32, z: f32) -> Vec3 {
        let half = self.spacing / 2.0;
        let fall_x = self.height_at(x - half, z) - self.height_at(x + half, z);
        let fall_z = self.height_at(x, z - half) - self.height_at(x, z + half);
        Vec3::new(fall_x, self.spacing, fall_z).normalize_or(Vec3::Y)
    }
}
