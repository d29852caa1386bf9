//! The settings that a host gives for one picture.

use glam::{Mat4, Vec3};

use super::Camera;
use super::cascades;
use crate::{Error, Result};

/// The camera, light and quality settings of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// Where it is seen from.
    pub camera: Camera,
    /// The sun and the air.
    pub light: Light,
    /// Whether the sky fills what nothing else covers.
    pub sky: bool,
    /// Whether characters that cannot show are left out. The picture is the same either way.
    pub culling: bool,
    /// How far a simplified mesh may deviate from the full one, in pixels. 0 draws full meshes.
    pub mesh_error: f32,
    /// How far shadows reach, at least. A camera far from its target gets more. 0 turns them off.
    pub shadow_distance: f32,
}

impl View {
    /// An afternoon under a few clouds, for a world in metres.
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            light: Light::default(),
            sky: true,
            culling: true,
            mesh_error: 1.0,
            shadow_distance: 140.0,
        }
    }

    /// Matrices from world space to the clip space of each shadow map. A character inside none of
    /// them, and outside the camera's own, need not be posed.
    pub fn shadow_volumes(&self) -> impl Iterator<Item = Mat4> + use<> {
        let point_from_world = Mat4::from_translation(-self.camera.eye);
        // The smallest maps have the widest margins, so these hold for maps of any size.
        let cascades = cascades::fit(self, cascades::SMALLEST_MAP).into_iter().flatten();
        cascades.map(move |cascade| cascade.clip_from_point * point_from_world)
    }

    pub(super) fn check(&self) -> Result<()> {
        let refuse = |what: &str| Err(Error::Argument(format!("the view's {what}")));
        if !self.camera.is_valid() {
            return refuse("camera is not finite, looks at its own eye, or has an empty picture");
        }
        if !self.light.is_valid() {
            return refuse("light is not finite, is negative, or has no direction");
        }
        if !(is_amount(self.mesh_error) && is_amount(self.shadow_distance)) {
            return refuse("mesh error and shadow distance must be finite and not negative");
        }
        Ok(())
    }
}

/// Daylight. Colours are linear RGB, in which a white surface lit by 1 shows as 1 before exposure.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Towards the sun, of any length.
    pub to_sun: Vec3,
    /// The sun's light on a surface that faces it.
    pub sun: Vec3,
    /// The sky overhead.
    pub zenith: Vec3,
    /// The sky at the horizon, and the haze.
    pub horizon: Vec3,
    /// The light that comes up from the ground.
    pub bounce: Vec3,
    /// The share of light that haze takes in each unit of distance.
    pub haze: f32,
    /// From 0 for a clear sky to 1 for an overcast one.
    pub clouds: f32,
    /// Multiplies everything before tone mapping.
    pub exposure: f32,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            to_sun: Vec3::new(-0.62, 0.6, 0.5),
            sun: Vec3::new(2.3, 1.95, 1.5),
            zenith: Vec3::new(0.16, 0.34, 0.8),
            horizon: Vec3::new(0.66, 0.76, 0.9),
            bounce: Vec3::new(0.22, 0.2, 0.14),
            haze: 0.0008,
            clouds: 0.45,
            exposure: 0.66,
        }
    }
}

impl Light {
    fn is_valid(&self) -> bool {
        let colors = [self.sun, self.zenith, self.horizon, self.bounce];
        self.to_sun.try_normalize().is_some()
            && colors.iter().flat_map(Vec3::to_array).all(is_amount)
            && [self.haze, self.clouds, self.exposure].into_iter().all(is_amount)
    }
}

fn is_amount(value: f32) -> bool {
    value.is_finite() && value >= 0.0
}
