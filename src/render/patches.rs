//! Covers the ground in view with square patches, which grow with distance from the eye.

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};

use super::Camera;

/// Cells along a patch's side.
const CELLS: u16 = 12;
/// A patch splits in four when the eye is nearer than this many of its sides.
const SPLIT_DISTANCE: f32 = 1.8;
/// The finest patches divide the field's cells, to follow the curve of its bilinear heights.
const FINEST: f32 = 0.25;
/// Doublings from the finest patches to those that reach the horizon.
const DOUBLINGS: i32 = 12;

/// The mesh that every patch shares: corners in cells, and triangles. Around it hangs a skirt,
/// at a y of -1, which hides the cracks where patches of different sizes meet.
pub(super) fn mesh() -> (Vec<Vec3>, Vec<u16>) {
    let side = CELLS + 3;
    let corner = |index: u16| {
        let at = Vec2::new(f32::from(index % side), f32::from(index / side)) - 1.0;
        let inside = at.clamp(Vec2::ZERO, Vec2::splat(f32::from(CELLS)));
        Vec3::new(inside.x, if at == inside { 0.0 } else { -1.0 }, inside.y)
    };
    let cells = (0..side - 1).flat_map(|z| (0..side - 1).map(move |x| z * side + x));
    let indices = cells.flat_map(|at| [0, side, 1, 1, side, side + 1].map(|step| at + step));
    ((0..side * side).map(corner).collect(), indices.collect())
}

/// What the choice of patches needs to know of a height field.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub origin: Vec2,
    pub spacing: f32,
    pub lowest: f32,
    pub highest: f32,
}

/// Lists the patches that `camera` may see, nearest first: each one's lowest x and z, and the size
/// of its cells. `altitude` is the eye's height above the ground.
pub(super) fn choose(extent: Extent, camera: &Camera, altitude: f32, patches: &mut Vec<Vec3>) {
    let finest = extent.spacing * FINEST * f32::from(CELLS);
    let side = finest * 2f32.powi(DOUBLINGS);
    let nearest_corner = ((camera.eye.xz() - extent.origin) / side).round();
    let quadtree =
        Quadtree { extent, eye: camera.eye, altitude, planes: camera.planes(0.0, f32::MAX) };
    patches.clear();
    for quarter in QUARTERS {
        let low = extent.origin + (nearest_corner - quarter) * side;
        quadtree.visit(low, side, DOUBLINGS, patches);
    }
    let distance = |patch: &Vec3| quadtree.distance(patch.xy(), patch.z * f32::from(CELLS));
    patches.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
}

const QUARTERS: [Vec2; 4] = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];

struct Quadtree {
    extent: Extent,
    eye: Vec3,
    altitude: f32,
    planes: [Vec4; 6],
}

impl Quadtree {
    fn visit(&self, low: Vec2, side: f32, splits_left: i32, patches: &mut Vec<Vec3>) {
        if !self.may_show(low, side) {
            return;
        }
        // Far enough from the origin, rounding puts its quarters all in one place.
        let is_finest = splits_left == 0 || (low + side * 0.5).cmpeq(low).any();
        if is_finest || self.distance(low, side) > side * SPLIT_DISTANCE {
            return patches.push(low.extend(side / f32::from(CELLS)));
        }
        for quarter in QUARTERS {
            self.visit(low + quarter * side * 0.5, side * 0.5, splits_left - 1, patches);
        }
    }

    fn distance(&self, low: Vec2, side: f32) -> f32 {
        let eye = self.eye.xz();
        (eye - eye.max(low).min(low + side)).extend(self.altitude).length()
    }

    fn may_show(&self, low: Vec2, side: f32) -> bool {
        let min = Vec3::new(low.x, self.extent.lowest, low.y) - self.eye;
        let max = Vec3::new(low.x + side, self.extent.highest, low.y + side) - self.eye;
        self.planes.iter().all(|plane| {
            let deepest = Vec3::select(plane.truncate().cmpgt(Vec3::ZERO), max, min);
            plane.dot(deepest.extend(1.0)) >= 0.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_stop_splitting_where_floats_cannot_tell_them_apart() {
        let extent = Extent { origin: Vec2::ZERO, spacing: 1.0, lowest: 0.0, highest: 0.0 };
        // A whole number of the largest patches away, so that the eye is over a corner of each.
        let below = Vec3::new(3.0, 0.0, 3.0) * (1_u64 << 42) as f32;
        let camera = Camera::new(below + Vec3::Y, below, Vec2::splat(100.0));
        let mut patches = Vec::new();
        choose(extent, &camera, 1.0, &mut patches);
        assert_eq!(patches.len(), 4);
    }
}
