//! A perspective camera, and the conversions between the world and the picture.

use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec2, Vec3, Vec4};

/// A perspective camera with +Y up, and the size of its picture.
///
/// Depth is reversed and has no far plane: 1 at `near`, and 0 at infinity.
///
/// ```
/// use throng::glam::{Vec2, Vec3};
/// use throng::render::Camera;
///
/// let camera = Camera::new(Vec3::new(0.0, 2.0, 9.0), Vec3::Y, Vec2::new(800.0, 600.0));
/// let middle = camera.project(Vec3::Y).unwrap();
/// assert!(middle.abs_diff_eq(Vec2::new(400.0, 300.0), 1e-3));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is.
    pub eye: Vec3,
    /// What it looks at. Shadows are sharpest up to about this far away.
    pub target: Vec3,
    /// The picture's width and height in pixels.
    pub size: Vec2,
    /// From the bottom of the picture to the top, in radians.
    pub field_of_view: f32,
    /// Nothing nearer than this is drawn.
    pub near: f32,
}

impl Camera {
    /// A camera with a field of view of 40 degrees.
    pub fn new(eye: Vec3, target: Vec3, size: Vec2) -> Self {
        let near = (eye.distance(target) * 0.02).min(0.1);
        Self { eye, target, size, field_of_view: 40f32.to_radians(), near }
    }

    /// The matrix from world space to wgpu's clip space.
    pub fn clip_from_world(&self) -> Mat4 {
        self.clip_from_point() * Mat4::from_translation(-self.eye)
    }

    /// Where a point of the world shows, in pixels from the top left, unless it is behind the eye.
    pub fn project(&self, world: Vec3) -> Option<Vec2> {
        let clip = self.clip_from_point() * (world - self.eye).extend(1.0);
        (clip.w > 0.0).then(|| (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) * 0.5 * self.size)
    }

    /// The unit direction from the eye through a place in the picture, in pixels from the top left.
    pub fn ray(&self, pixel: Vec2) -> Vec3 {
        let at = pixel / self.size * 2.0 - 1.0;
        let [right, up, forward] = self.axes();
        (forward + right * at.x - up * at.y).normalize()
    }

    pub(super) fn is_valid(&self) -> bool {
        (self.target - self.eye).try_normalize().is_some()
            && self.size.is_finite()
            && self.size.min_element() > 0.0
            && self.field_of_view > 0.0
            && self.field_of_view < std::f32::consts::PI
            && self.near.is_finite()
            && self.near > 0.0
    }

    /// Like [`Self::clip_from_world`], for points given relative to the eye.
    pub(super) fn clip_from_point(&self) -> Mat4 {
        let [_, up, forward] = self.axes();
        let aspect = self.size.x / self.size.y;
        directx::perspective_infinite_reverse(self.field_of_view, aspect, self.near)
            * view::look_to_mat4(Vec3::ZERO, forward, up.normalize())
    }

    /// Right, up and forward. The first two reach the picture's edges at a depth of 1.
    pub(super) fn axes(&self) -> [Vec3; 3] {
        let forward = (self.target - self.eye).normalize();
        let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
        let reach = self.pixel_angle() * self.size * 0.5;
        [right * reach.x, right.cross(forward) * reach.y, forward]
    }

    /// The size of a pixel at a depth of 1.
    pub(super) fn pixel_angle(&self) -> f32 {
        (self.field_of_view * 0.5).tan() * 2.0 / self.size.y
    }

    /// The inward planes around what shows between two depths, relative to the eye.
    pub(super) fn planes(&self, from: f32, to: f32) -> [Vec4; 6] {
        let [right, up, forward] = self.axes();
        let side = |edge: Vec3| (forward * edge.length_squared() - edge).normalize().extend(0.0);
        [
            side(right),
            side(-right),
            side(up),
            side(-up),
            forward.extend(-from),
            (-forward).extend(to),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At the origin, looking along -Z with a right angle of view, on a picture twice as wide.
    fn camera() -> Camera {
        let camera = Camera::new(Vec3::ZERO, Vec3::NEG_Z, Vec2::new(200.0, 100.0));
        Camera { field_of_view: 90f32.to_radians(), ..camera }
    }

    #[test]
    fn the_top_right_corner_projects_and_casts_back() {
        let corner = Vec3::new(2.0, 1.0, -1.0);
        assert!(camera().project(corner * 7.0).unwrap().abs_diff_eq(Vec2::new(200.0, 0.0), 1e-3));
        assert!(camera().ray(Vec2::new(200.0, 0.0)).abs_diff_eq(corner.normalize(), 1e-6));
        assert_eq!(camera().project(-corner), None);
    }

    #[test]
    fn planes_enclose_exactly_what_shows() {
        let planes = camera().planes(1.0, 10.0);
        let inside = |x, y, z| planes.iter().all(|plane| plane.dot(Vec4::new(x, y, z, 1.0)) >= 0.0);
        assert!(inside(9.9, 4.9, -5.0) && inside(-9.9, -4.9, -5.0));
        assert!(!inside(10.1, 0.0, -5.0) && !inside(0.0, -5.1, -5.0));
        assert!(!inside(0.0, 0.0, -0.9) && !inside(0.0, 0.0, -10.1));
    }

    #[test]
    fn looking_straight_down_is_well_defined() {
        let camera = Camera::new(Vec3::Y, Vec3::ZERO, Vec2::splat(100.0));
        assert!(camera.clip_from_world().is_finite());
    }
}
