//! The flags that `view` and `render` share.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{ArgAction, Args, ValueEnum};
use throng::glam::{Vec2, Vec3};
use throng::program::{HeightField, Outputs};

use crate::adapter::Backend;
use crate::scene::{Orbit, SceneLayout};

/// What is played.
#[derive(Args, Clone)]
pub struct SceneOptions {
    /// Model files, blueprints (.toml) or built-in monsters' names [default: the battle]
    #[arg(value_name = "SOURCE")]
    pub sources: Vec<PathBuf>,
    /// How many characters
    #[arg(long, value_name = "N")]
    pub count: Option<usize>,
    /// Seconds to play before the first picture
    #[arg(long, value_name = "T", value_parser = seconds)]
    pub time: Option<f32>,
    /// Chooses another run of the same scene
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How hilly the ground under the characters is, from 0 (flat) to 4
    #[arg(long, value_name = "FACTOR", value_parser = within(0.0..=4.0))]
    pub hills: Option<f32>,
}

impl SceneOptions {
    /// What the flags ask for, with these defaults.
    pub fn layout(&self, count: usize, relief: f32) -> SceneLayout {
        SceneLayout {
            count: self.count.unwrap_or(count),
            seed: self.seed,
            relief: self.hills.unwrap_or(relief),
        }
    }
}

/// Changes to the scene's own viewpoint.
#[derive(Args, Clone)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// The camera's bearing from its target; at 0 it sees a character from the front
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, value_parser = within(-360.0..=360.0))]
    yaw: Option<f32>,
    /// The camera's height over its target
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true, value_parser = within(-90.0..=90.0))]
    pitch: Option<f32>,
    /// From the camera to its target
    #[arg(long, value_name = "METRES", value_parser = within(0.1..=5000.0))]
    distance: Option<f32>,
    /// What the camera looks at; Y is the height above the ground
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    target: Option<Vec3>,
}

impl CameraOptions {
    /// `orbit`, with whatever the flags change. There is no `ground` for a target that is measured
    /// from a character.
    pub fn adjust(&self, orbit: Orbit, ground: Option<&HeightField>) -> Orbit {
        let above_ground =
            |at: Vec3| at + Vec3::Y * ground.map_or(0.0, |ground| ground.height_at(at.x, at.z));
        Orbit {
            target: self.target.map_or(orbit.target, above_ground),
            yaw: self.yaw.unwrap_or(orbit.yaw),
            pitch: self.pitch.unwrap_or(orbit.pitch),
            distance: self.distance.unwrap_or(orbit.distance),
        }
    }
}

/// Where vertices are skinned.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Skinning {
    /// In the vertex shader, from the palettes: the least memory
    Vertex,
    /// By the evaluator, once for the picture and all its shadows
    Compute,
}

impl Skinning {
    /// What the evaluator must compute for this path.
    pub fn outputs(self) -> Outputs {
        match self {
            Self::Vertex => Outputs::default().with_bounds(),
            Self::Compute => Outputs::default().with_bounds().with_vertices(),
        }
    }
}

/// How much work a picture gets.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Quality {
    /// Antialiased, with soft shadows
    Fine,
    /// Fewer pixels and triangles, and hard shadows, so that a software adapter can keep up
    Quick,
}

/// How a picture is made.
#[derive(Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Drawing")]
pub struct Settings {
    /// The evaluator that poses the characters [default: gpu, or cpu if the kernel cannot run]
    #[arg(long, value_enum)]
    pub backend: Option<Backend>,
    /// Where vertices are skinned
    #[arg(long, value_enum, default_value_t = Skinning::Vertex)]
    pub skinning: Skinning,
    /// How much work a picture gets [default: fine, but quick in a window on a software adapter]
    #[arg(long, value_enum)]
    pub quality: Option<Quality>,
    /// Pose and draw even the characters that cannot show
    #[arg(long = "no-culling", action = ArgAction::SetFalse)]
    pub culling: bool,
    /// Pose and draw distant characters in full
    #[arg(long = "no-detail-levels", action = ArgAction::SetFalse)]
    pub detail_levels: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (backend, skinning) = (None, Skinning::Vertex);
        Self { backend, skinning, quality: None, culling: true, detail_levels: true }
    }
}

/// A picture's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const HD: Self = Self { width: 1280, height: 720 };
    /// The largest texture of a device with the default limits.
    const LONGEST_SIDE: u32 = 8192;

    pub fn to_vec2(self) -> Vec2 {
        Vec2::new(self.width as f32, self.height as f32)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side =
            |text: &str| text.parse().ok().filter(|side| (1..=Self::LONGEST_SIDE).contains(side));
        (text.split_once(['x', 'X']))
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }))
            .ok_or_else(|| format!("expected WIDTHxHEIGHT, each 1 to {}", Self::LONGEST_SIDE))
    }
}

/// Parses a time of up to an hour.
pub fn seconds(text: &str) -> Result<f32, String> {
    let seconds = crate::script::seconds(text)?;
    if seconds <= 3600.0 { Ok(seconds as f32) } else { Err("expected 3600 seconds at most".into()) }
}

fn within(range: RangeInclusive<f32>) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        (text.trim().parse().ok().filter(|number| range.contains(number)))
            .ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}

fn point(text: &str) -> Result<Vec3, String> {
    let numbers: Vec<f32> = text.split(',').map(within(-1e4..=1e4)).collect::<Result<_, _>>()?;
    <[f32; 3]>::try_from(numbers).map(Vec3::from).map_err(|_| "expected three numbers".into())
}
