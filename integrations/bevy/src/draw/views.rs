//! Writes the frame, with the characters that the cameras and the shadow maps can see.

use std::f32::consts::FRAC_PI_8;

use bevy::core_pipeline::prepass::MotionVectorPrepass;
use bevy::ecs::system::SystemParam;
use bevy::light::cascade::Cascades;
use bevy::prelude::*;
use throng::program::Frame;
use throng::{Detail, limits};

use super::entities::Drawn;
use super::gpu::Work;
use crate::{Throng, ThrongFocus, ThrongSettings};

/// Scaling depth by this moves a cascade's near plane out of the way, so that it has the casters
/// between itself and the light.
const TOWARD_THE_LIGHT: f32 = 1e-6;

type View = (&'static Camera, &'static GlobalTransform, Has<ThrongFocus>, Has<MotionVectorPrepass>);

#[derive(SystemParam)]
pub(super) struct Views<'w, 's> {
    cameras: Query<'w, 's, View, With<Camera3d>>,
    suns: Query<'w, 's, (&'static DirectionalLight, &'static Cascades)>,
    points: Query<'w, 's, (&'static PointLight, &'static GlobalTransform, &'static ViewVisibility)>,
    spots: Query<'w, 's, (&'static SpotLight, &'static GlobalTransform, &'static ViewVisibility)>,
}

impl Views<'_, '_> {
    fn active(&self) -> impl Iterator<Item = (&Camera, &GlobalTransform, bool, bool)> {
        self.cameras.iter().filter(|(camera, ..)| camera.is_active)
    }

    /// From world space to the clip space of each camera and shadow map.
    fn volumes(&self) -> impl Iterator<Item = Mat4> {
        let cameras =
            self.active().map(|(camera, at, ..)| camera.clip_from_view() * at.affine().inverse());
        let suns = self.suns.iter().filter(|(light, _)| light.shadow_maps_enabled);
        let cascades = suns.flat_map(|(_, own)| own.cascades.values().flatten()).map(|cascade| {
            Mat4::from_scale(Vec3::new(1.0, 1.0, TOWARD_THE_LIGHT)) * cascade.clip_from_world
        });
        let points = self
            .points
            .iter()
            .map(|(own, at, seen)| (own.shadow_maps_enabled, own.range, at, seen));
        let spots =
            self.spots.iter().map(|(own, at, seen)| (own.shadow_maps_enabled, own.range, at, seen));
        let lamps =
            points.chain(spots).filter(|(has_shadows, .., seen)| *has_shadows && seen.get());
        let lamps = lamps.map(|(_, range, at, _)| cube_around(at.translation(), range));
        cameras.chain(cascades).chain(lamps).filter(Mat4::is_finite)
    }

    /// The eye and the zoom of the one camera that detail follows, if there is one with perspective.
    fn focus(&self) -> Option<(Vec3, f32)> {
        let is_any_marked = self.active().any(|(_, _, is_marked, _)| is_marked);
        let mut focuses = self.active().filter(|(_, _, is_marked, _)| *is_marked == is_any_marked);
        let (camera, at, ..) = focuses.next().filter(|_| focuses.next().is_none())?;
        let projection = camera.clip_from_view();
        let zoom = (projection.y_axis.y.abs() * FRAC_PI_8.tan()).max(1.0);
        (projection.w_axis.w != 1.0 && at.translation().is_finite())
            .then(|| (at.translation(), zoom))
    }
}

/// The volume within `reach` of `center` along each axis.
fn cube_around(center: Vec3, reach: f32) -> Mat4 {
    let scale = Mat4::from_scale(Vec3::new(1.0, 1.0, 0.5) / reach);
    Mat4::from_translation(Vec3::Z * 0.5) * scale * Mat4::from_translation(-center)
}

pub(super) fn write_frame(
    throng: Res<Throng>,
    settings: Res<ThrongSettings>,
    drawn: Res<Drawn>,
    views: Views,
    mut work: ResMut<Work>,
    mut detail: Local<Detail>,
) {
    work.has_motion_vectors = views.active().any(|(.., has_motion_vectors)| has_motion_vectors);
    work.reserved_characters = settings.reserved_characters;
    detail.volumes.clear();
    detail.volumes.extend(views.volumes().take(limits::VOLUMES + 1));
    if detail.volumes.len() > limits::VOLUMES {
        // With no volumes, everyone is posed.
        detail.volumes.clear();
    }
    detail.levels.clear();
    if let Some((eye, zoom)) = views.focus() {
        detail.eye = eye;
        detail.levels.extend(&settings.detail_levels);
        detail.levels.iter_mut().for_each(|level| level.distance *= zoom);
    }
    if let Err(error) = throng.crowd.write_frame(&detail, &mut work.frame) {
        error_once!("the crowd cannot be drawn (see `ThrongSettings::detail_levels`): {error}");
        work.frame = Frame::new();
    }
    let has_camera = views.active().next().is_some();
    if drawn.hidden > 0 || !has_camera {
        work.frame.retain(|instance| has_camera && drawn.shows(instance.slot));
    }
}
