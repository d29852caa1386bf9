//! Fits the sun's shadow maps to slices of the camera's view.

use glam::camera::rh::{proj::directx, view::look_to_mat4};
use glam::{Mat4, Vec3, Vec4};

use super::View;

pub(super) const CASCADES: usize = 3;
pub(super) const SMALLEST_MAP: u32 = 256;
/// The share of a cascade's depth over which it fades into the next, as in `light.wgsl`.
const FADE: f32 = 0.12;
/// How far from its point a look-up can read: the filter's radius plus the normal offset.
pub(super) const MARGIN_TEXELS: f32 = 8.0;

/// One shadow map. Everything is relative to the eye.
pub(super) struct Cascade {
    pub clip_from_point: Mat4,
    /// The view depth at which it ends.
    pub end: f32,
    /// The size of a texel, in world units.
    pub texel: f32,
    /// Inward planes around the map and around its slice of the view. A caster matters only if its
    /// shadow reaches the inside of each.
    pub planes: [Vec4; 10],
}

/// The cascades for maps of `size` texels a side, nearest first, unless shadows are off.
pub(super) fn fit(view: &View, size: u32) -> Option<[Cascade; CASCADES]> {
    (view.shadow_distance > 0.0).then(|| {
        let focus = view.camera.eye.distance(view.camera.target);
        let last = view.shadow_distance.max(focus * 4.0);
        let first = (focus * 1.6).min(last / 6.0);
        let middle = (first * last).sqrt();
        [(0.0, first), (first, middle), (middle, last)]
            .map(|(from, to)| fit_slice(view, from * (1.0 - FADE), to, last, size))
    })
}

/// A map around the slice's bounding sphere, whose size does not change as the camera turns, and
/// which moves in whole texels, so that shadows do not shimmer. It takes in casters up to `reach`
/// towards the sun.
fn fit_slice(view: &View, from: f32, to: f32, reach: f32, size: u32) -> Cascade {
    let [right, up, forward] = view.camera.axes();
    let spread = (right + up).length_squared();
    let depth = ((from + to) * 0.5 * (1.0 + spread)).min(to);
    let radius = ((to - depth).powi(2) + to * to * spread).sqrt();
    let texel = 2.0 * radius / (size as f32 - 2.0 * (MARGIN_TEXELS + 1.0));
    let half = texel * size as f32 * 0.5;

    let to_sun = view.light.to_sun.normalize();
    let light_from_world = look_to_mat4(Vec3::ZERO, -to_sun, to_sun.any_orthonormal_vector());
    let eye_in_texel = light_from_world.transform_vector3(view.camera.eye) % texel;
    let center = light_from_world.transform_vector3(forward * depth) + eye_in_texel;
    let center = (center / texel).round() * texel - eye_in_texel;

    let clip_from_point = directx::orthographic(-half, half, -half, half, -half - reach, half)
        * Mat4::from_translation(-center)
        * light_from_world;
    let [x, y, w] = [0, 1, 3].map(|row| clip_from_point.row(row));
    let mut planes = [Vec4::W; 10];
    planes[..4].copy_from_slice(&[w + x, w - x, w + y, w - y]);
    let slice = view.camera.planes(from, to).map(|plane| plane + Vec4::W * texel * MARGIN_TEXELS);
    planes[4..].copy_from_slice(&slice);
    Cascade { clip_from_point, end: to, texel, planes }
}

#[cfg(test)]
mod tests {
    use glam::Vec2;

    use super::super::Camera;
    use super::*;

    fn view(eye: Vec3) -> View {
        View::new(Camera::new(eye, eye + Vec3::new(3.0, -5.0, -12.0), Vec2::new(160.0, 90.0)))
    }

    #[test]
    fn whatever_shades_a_visible_point_is_in_its_cascade() {
        let view = view(Vec3::new(40.0, 9.0, -7.0));
        let [right, up, forward] = view.camera.axes();
        let mut from = 0.0;
        for cascade in fit(&view, 1024).unwrap() {
            for corner in [right + up, right - up, up - right, -right - up] {
                for (depth, towards_sun) in [(from, 0.0), (from, 90.0), (cascade.end, 90.0)] {
                    let caster = (forward + corner) * depth + view.light.to_sun * towards_sun;
                    let clip = cascade.clip_from_point.transform_point3(caster);
                    assert!(
                        clip.x.abs() < 1.0 && clip.y.abs() < 1.0 && (0.0..1.0).contains(&clip.z)
                    );
                    let shaded = (forward + corner) * depth;
                    assert!(cascade.planes.iter().all(|p| p.dot(shaded.extend(1.0)) >= 0.0));
                }
            }
            from = cascade.end;
        }
    }

    #[test]
    fn maps_move_in_whole_texels() {
        let texel_of_origin = |eye: Vec3| {
            let [near, ..] = fit(&view(eye), 1024).unwrap();
            near.clip_from_point.transform_point3(-eye).truncate() * 512.0
        };
        let moved = texel_of_origin(Vec3::new(0.25, 2.0, 0.5)) - texel_of_origin(Vec3::Y);
        assert!(moved.length() > 1.0 && moved.abs_diff_eq(moved.round(), 0.01), "{moved}");
    }
}
