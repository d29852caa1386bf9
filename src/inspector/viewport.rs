//! Converts between the host's world and the part of the window that shows it.

use egui::{Pos2, Response, remap};
use glam::{Mat4, Vec3, Vec4Swizzles};

use crate::{CharacterId, Crowd, Ray};

pub struct Viewport<'a> {
    /// Its `rect` is where the world is drawn.
    pub response: &'a Response,
    pub clip_from_world: Mat4,
}

impl Viewport<'_> {
    /// Where a point of the world shows, unless it is behind the camera.
    pub fn project(&self, world: Vec3) -> Option<Pos2> {
        let clip = self.clip_from_world * world.extend(1.0);
        let at = (clip.xy() / clip.w * glam::vec2(1.0, -1.0) + 1.0) / 2.0;
        (clip.w > 0.0 && at.is_finite()).then(|| self.response.rect.lerp_inside([at.x, at.y]))
    }

    /// The start and the unit direction of the line of sight through a point of the window.
    ///
    /// Only the rows for x, y and w are read, so it holds for any convention of depth.
    pub fn ray(&self, at: Pos2) -> Option<(Vec3, Vec3)> {
        let (rect, row) = (self.response.rect, |index| self.clip_from_world.row(index));
        let across = row(0) - row(3) * remap(at.x, rect.x_range(), -1.0..=1.0);
        let up = row(1) - row(3) * remap(at.y, rect.y_range(), 1.0..=-1.0);
        let direction = up.xyz().cross(across.xyz()).try_normalize()?;
        let is_orthographic = row(3).xyz() == Vec3::ZERO;
        let front = if is_orthographic { row(2) } else { row(3) };
        let planes = glam::Mat3::from_cols(across.xyz(), up.xyz(), front.xyz()).transpose();
        let meet = |depth: f32| planes.inverse() * -Vec3::new(across.w, up.w, front.w - depth);
        let ray = if is_orthographic {
            let starts = [-1.0, 0.0, 1.0].map(meet).into_iter();
            (starts.min_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))?, direction)
        } else {
            (meet(0.0), direction * direction.dot(front.xyz()).signum())
        };
        Some(ray).filter(|ray| ray.0.is_finite())
    }

    /// The direction in which the camera sees a point of the world.
    pub fn sight(&self, world: Vec3) -> Option<Vec3> {
        Some(self.ray(self.project(world)?)?.1)
    }

    /// The character under a click. A thin or distant one is hard to hit, so a near miss counts too.
    pub fn clicked(&self, crowd: &Crowd) -> Option<CharacterId> {
        let click = self.response.interact_pointer_pos().filter(|_| self.response.clicked())?;
        let (eye, direction) = self.ray(click)?;
        let hit = crowd.raycast(Ray::new(eye, direction)).map(|hit| hit.character);
        let misses = crowd.characters().filter_map(|character| {
            let (placement, asset) =
                (character.placement(), crowd.library().asset(character.kind()).ok()?);
            let reach = asset.diagonal() * placement.scale / 3.0;
            let to_middle = placement.position + Vec3::Y * reach - eye;
            let miss = to_middle.reject_from_normalized(direction).length() / reach;
            (miss < 1.0 && to_middle.dot(direction) > 0.0).then_some((miss, character.id()))
        });
        hit.or_else(|| Some(misses.min_by(|a, b| a.0.total_cmp(&b.0))?.1))
    }
}
