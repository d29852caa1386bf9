//! How much is spent on far characters.

use bevy::prelude::*;
use throng::{Detail, DetailLevel};

use crate::Throng;

/// Update periods are set once in this many frames.
const FRAMES_BETWEEN_PERIODS: u32 = 8;

/// How characters are spared by their distance. The default is hard to notice at 60 frames a second.
#[derive(Resource, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ThrongSettings {
    /// Distances from the nearest [`ThrongFocus`] in rising order, each with the
    /// [update period](throng::Crowd::set_update_periods) from there on. With none, the plugin sets
    /// no periods.
    pub update_periods: Vec<(f32, u32)>,
    /// How finely characters are posed, by their distance from the camera. A lens narrower than
    /// 45 degrees stretches the distances.
    pub detail_levels: Vec<DetailLevel>,
    /// A character is drawn with its simplest mesh whose error is under this many pixels.
    pub mesh_error: f32,
    /// The GPU's buffers are allocated ahead for this many characters. They grow if there are more.
    pub reserved_characters: usize,
}

impl ThrongSettings {
    /// Updates, poses and draws everyone in full, at any distance.
    pub fn full_detail() -> Self {
        Self {
            update_periods: Vec::new(),
            detail_levels: Vec::new(),
            mesh_error: 0.0,
            reserved_characters: 0,
        }
    }
}

impl Default for ThrongSettings {
    fn default() -> Self {
        Self {
            update_periods: vec![(25.0, 4), (60.0, 20)],
            detail_levels: Detail::seen_from(Vec3::ZERO).levels,
            mesh_error: 1.0,
            ..Self::full_detail()
        }
    }
}

/// Marks a camera or a player that distances are measured from. With none, every active 3D camera is.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform)]
pub struct ThrongFocus;

#[derive(Default)]
pub(crate) struct Periods {
    frames_left: u32,
    are_set: bool,
}

pub(crate) fn set_periods(
    mut throng: ResMut<Throng>,
    settings: Res<ThrongSettings>,
    marked: Query<&GlobalTransform, With<ThrongFocus>>,
    cameras: Query<(&GlobalTransform, &Camera), With<Camera3d>>,
    mut periods: Local<Periods>,
) {
    if periods.frames_left > 0 && !settings.is_changed() {
        periods.frames_left -= 1;
        return;
    }
    periods.frames_left = FRAMES_BETWEEN_PERIODS - 1;
    let active = cameras.iter().filter(|(_, camera)| camera.is_active && marked.is_empty());
    let focuses = marked.iter().chain(active.map(|(transform, _)| transform));
    let points: Vec<Vec3> = focuses.map(GlobalTransform::translation).collect();
    let bands = if points.is_empty() { &[][..] } else { &settings.update_periods };
    // When the plugin stops setting periods, it returns them to 1 once.
    let were_set = std::mem::replace(&mut periods.are_set, !bands.is_empty());
    if (were_set || periods.are_set)
        && let Err(error) = throng.crowd.set_update_periods(&points, bands)
    {
        error_once!("`ThrongSettings::update_periods` cannot be applied: {error}");
    }
}
